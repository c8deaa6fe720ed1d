//! The table, and under it the two functions that are chosen: their figures, lines and code.

use cubinscope_api::diff::{FIGURES, Sides};
use cubinscope_protocol::{
    Candidate, ChangeDetails, ChangedLine, ChangedLoop, Comparison, DescribeChange, ListCandidates,
    setting,
};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::code::{AlignedCode, Cursor};
use super::table::ChangeTable;
use super::{choose, figure, trend_class};
use crate::controls::{FilterBox, prose};
use crate::state::{Action, Page, use_growing_query, use_page};

type Functions = Sides<Option<Candidate>>;

#[derive(PartialEq, Properties)]
pub struct PairProps {
    pub comparison: Comparison,
}

#[component]
pub fn PairView(PairProps { comparison }: &PairProps) -> Html {
    let page = use_page();
    let filter: String = page.setting(setting::FILTER).unwrap_or_default();
    let unfolded = use_state_eq(Vec::<u32>::new);
    let cursor = use_state_eq(Cursor::default);
    let settled = if comparison.progress.is_none() { comparison.steps } else { 0 };
    let query = DescribeChange { unfolded: (*unfolded).clone() };
    let described = use_growing_query(Some(query), comparison.steps);
    let candidates = use_growing_query(Some(ListCandidates { filter: filter.clone() }), settled);
    let details = described.as_ref().and_then(|described| described.answer.as_ref());
    let functions = details.map(|details| details.functions.clone()).unwrap_or_default();
    // Rows mean something else in other code.
    use_effect_with((functions.clone(), page.settings.clone(), page.revision), {
        let (unfolded, cursor) = (unfolded.setter(), cursor.setter());
        move |_| {
            unfolded.set(Vec::new());
            cursor.set(Cursor::default());
        }
    });

    let go = {
        let cursor = cursor.clone();
        Callback::from(move |row| cursor.set(cursor.moved_to(row)))
    };
    let onunfold = {
        let (unfolded, cursor) = (unfolded.clone(), cursor.setter());
        Callback::from(move |start| {
            cursor.set(Cursor::Unfolded);
            unfolded.set([&unfolded[..], &[start]].concat());
        })
    };
    let no_candidates = Sides::default();
    let candidates = candidates.as_ref().map_or(&no_candidates, |found| &found.answer);
    html! {
        <>
            <div class="verdict">
                <h1 role="status">{comparison.progress.as_ref().unwrap_or(&comparison.headline)}</h1>
                if comparison.progress.is_some() {
                    <progress aria-label="Comparing" />
                }
                <FilterBox label="Filter functions" />
            </div>
            <ChangeTable filter={filter.clone()} steps={comparison.steps} columns={comparison.columns} current={functions.clone()} />
            <div class="pickers">
                {picker(&page, &functions, &candidates.before, 0)}
                {picker(&page, &functions, &candidates.after, 1)}
            </div>
            if let Some(details) = details.filter(|details| details.change.is_some()) {
                {facts(details)}
                {lines(details, &go)}
                <AlignedCode
                    unfolded={(*unfolded).clone()}
                    steps={comparison.steps}
                    runs={details.runs.clone()}
                    is_ptx={details.is_ptx}
                    cursor={*cursor}
                    {go}
                    {onunfold}
                />
            } else if comparison.progress.is_none() {
                <p class="blank" role="status">{invitation(comparison, &functions)}</p>
            }
        </>
    }
}

fn invitation(comparison: &Comparison, functions: &Functions) -> &'static str {
    match (&functions.before, &functions.after) {
        (Some(_), None) => "Choose a new function to compare this one with.",
        (None, Some(_)) => "Choose an old function to compare this one with.",
        _ if comparison.has_nothing_in_common => {
            "No names match, but you can pair functions by hand: choose an old one and a new one above."
        }
        _ => "Choose an old function and a new one above. Their names need not match.",
    }
}

fn picker(page: &Page, functions: &Functions, candidates: &[Candidate], side: usize) -> Html {
    let chosen = [functions.before.clone(), functions.after.clone()];
    let own = chosen[side].clone();
    let is_own = |other: &Candidate| {
        own.as_ref().is_some_and(|own| (&own.mangled, own.image) == (&other.mangled, other.image))
    };
    let unlisted = own.iter().filter(|_| !candidates.iter().any(is_own));
    let options: Vec<_> = unlisted.chain(candidates).cloned().collect();
    let key = options.iter().position(is_own);
    let onchange = page.act.reform({
        let options = options.clone();
        move |event: Event| {
            let position = event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok();
            let mut functions = chosen.each_ref().map(Option::as_ref);
            functions[side] = position.and_then(|position: usize| options.get(position));
            Action::Go(choose(functions))
        }
    });
    let age = ["Old", "New"][side];
    html! {
        <label class={classes!("build", age.to_lowercase())}>
            <span class="age">{age}</span>
            // A new element, since a browser keeps what the user picked over what an option says.
            <select key={format!("{key:?} of {}", options.len())} aria-label={format!("{age} function")} {onchange}>
                <option value="" selected={own.is_none()}>{"Choose a function…"}</option>
                for (position, option) in options.iter().enumerate() {
                    <option value={position.to_string()} selected={key == Some(position)}>{&option.title}</option>
                }
            </select>
        </label>
    }
}

fn facts(details: &ChangeDetails) -> Html {
    let figures = details.change.iter().flat_map(|change| FIGURES.iter().zip(&change.figures));
    html! {
        <div class="pair-facts" role="group" aria-label="Figures and remarks" tabindex="0">
            <p class={classes!("figures", details.is_listed.then_some("listed"))}>
                for (title, cell) in figures.filter(|(_, cell)| !cell.text.is_empty()) {
                    <span><span class="muted">{*title}</span>{" "}{figure(cell)}</span>
                }
            </p>
            for note in &details.notes {
                <p class={classes!("remark", trend_class(note.trend))}>{prose(&note.text)}</p>
            }
        </div>
    }
}

/// A title that leads to its row of the aligned code, if it has one.
fn title(text: String, row: Option<u32>, go: &Callback<u32>) -> Html {
    html! {
        <th scope="row">
            if let Some(row) = row {
                <button class="link" onclick={go.reform(move |_| row)}>{text}</button>
            } else {
                {text}
            }
        </th>
    }
}

/// The loops come first, since a round of one says more than any line.
fn lines(ChangeDetails { loops, lines, .. }: &ChangeDetails, go: &Callback<u32>) -> Html {
    let has_samples = lines.iter().any(|line| !line.samples.text.is_empty());
    let has_source = lines.iter().any(|line| line.source != Sides::default());
    let row = |line: &ChangedLine| {
        let Sides { before, after } = &line.source;
        html! {
            <tr>
                {title(line.title.clone(), line.row, go)}
                if has_samples {
                    <td class="measure">{figure(&line.samples)}</td>
                }
                <td class="measure">{figure(&line.instructions)}</td>
                <td>{&line.message}</td>
                if has_source {
                    <td class="source-text">
                        if before.is_some() && after.is_some() && before != after {
                            <del>{before.clone()}</del><ins>{after.clone()}</ins>
                        } else {
                            {after.clone().or(before.clone())}
                        }
                    </td>
                }
            </tr>
        }
    };
    let loop_row = |change: &ChangedLoop| {
        let indent = "· ".repeat(change.depth as usize - 1);
        html! {
            <tr>
                {title(format!("{indent}Loop {}", change.title), change.row, go)}
                if has_samples {
                    <td />
                }
                <td class="measure">{figure(&change.instructions)}</td>
                <td colspan={if has_source { "2" } else { "1" }}>
                    if !change.floor.text.is_empty() {
                        {"floor "}{figure(&change.floor)}{" cycles; "}
                    }
                    {&change.message}
                </td>
            </tr>
        }
    };
    html! {
        if !lines.is_empty() || !loops.is_empty() {
            <section class="changed-lines" aria-label="Changes by line" tabindex="0">
                <table>
                    <thead>
                        <tr>
                            <th>{"Line"}</th>
                            if has_samples {
                                <th class="measure">{"Samples"}</th>
                            }
                            <th class="measure">{"Instructions"}</th>
                            <th>{"Change"}</th>
                            if has_source {
                                <th class="source-text">{"Source"}</th>
                            }
                        </tr>
                    </thead>
                    if !loops.is_empty() {
                        <tbody class="changed-loops">{for loops.iter().map(loop_row)}</tbody>
                    }
                    <tbody>{for lines.iter().map(row)}</tbody>
                </table>
            </section>
        }
    }
}
