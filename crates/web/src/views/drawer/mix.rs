//! The kinds of instruction in the function or in one of its loops, and the selected line's part of them.

use cubinscope_api::words::{count, counted, percent};
use cubinscope_api::{ClassCount, Mix, MnemonicCount};
use cubinscope_protocol::{
    CountMix, InstructionMix, ListedLoop, Pane, Position, loop_setting, setting,
};
use yew::prelude::*;

use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

#[component]
pub fn MixTab(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let position = current.selection().position.filter(|position| position.pane != Pane::SASS);
    let mix = use_query(Some(CountMix {
        function: current.function(),
        file: current.selection().file,
        position,
    }));
    let Some(mix) = mix else { return html! {} };
    let line = mix.query.position.map(|position| match position.pane {
        Pane::SOURCE => format!("Line {}", position.number),
        pane => format!(
            "{} line {}",
            current.pane(pane).map_or("", |pane| &pane.title),
            position.number
        ),
    });
    let InstructionMix { whole, selected, headline, facts, counted_loop, .. } = &mix.answer;
    let caption = match counted_loop {
        Some(_) => "One round, with both sides of each branch. Select a line to see its part.",
        None => "Instructions in the code, however often each runs. Select a line to see its part.",
    };
    html! {
        <div class="mix-tab">
            {nest(&mix.answer, current, &page)}
            <div class="mix-parts">
                <table class="mix">
                    <caption>{caption}</caption>
                    <thead>
                        <tr>
                            <th scope="col">{"Kind"}</th>
                            <td />
                            <th scope="col">{"Count"}</th>
                            <th scope="col">{"Share"}</th>
                            if let Some(line) = &line { <th scope="col">{line}</th> }
                            <th scope="col" class="mnemonics">{"Instructions"}</th>
                        </tr>
                    </thead>
                    <tbody>{for whole.classes.iter().map(|class| row(class, whole, selected.as_ref()))}</tbody>
                </table>
                <div class="mix-facts">
                    <h2>{headline}</h2>
                    <dl>
                        for fact in facts {
                            <dt>{&fact.label}</dt>
                            <dd>{&fact.value}</dd>
                        }
                    </dl>
                </div>
            </div>
        </div>
    }
}

/// The choice of what is counted. A function without loops has none.
fn nest(mix: &InstructionMix, current: &CurrentFunction, page: &Page) -> Html {
    let choice = |title: String, instructions: u64, header: Option<u32>| {
        let (page, file) = (page.clone(), current.path());
        let onclick = move |_| {
            page.go(Move::Set(setting::LOOP.to_owned(), header.map(loop_setting)));
            if header.is_some() {
                page.go(Move::Follow {
                    file: file.clone(),
                    position: header.map(Position::offset),
                });
            }
        };
        html! {
            <button class="chip" aria-pressed={(mix.counted_loop == header).to_string()} {onclick}>
                <span>{title}</span>{" "}<span>{count(instructions)}</span>
            </button>
        }
    };
    html! {
        if !mix.loops.is_empty() {
            <div class="nest" role="group" aria-label="Loops">
                {choice("Whole function".to_owned(), mix.length.into(), None)}
                for ListedLoop { header, depth, title, instructions } in &mix.loops {
                    {choice("· ".repeat(*depth as usize - 1) + title, *instructions, Some(*header))}
                }
                if mix.unlisted_loops > 0 {
                    <p class="muted">{format!("and {}", counted(mix.unlisted_loops, "more loop"))}</p>
                }
            </div>
        }
    }
}

fn row(class: &ClassCount, whole: &Mix, selected: Option<&Mix>) -> Html {
    let widest = whole.classes.first().map_or(1, |widest| widest.instructions);
    let width = |instructions: u64| format!("{:.1}%", instructions as f64 * 100.0 / widest as f64);
    let share = percent(class.instructions, whole.instructions);
    let part = selected.and_then(|mix| mix.classes.iter().find(|other| other.class == class.class));
    let in_part = part.map_or(0, |part| part.instructions);
    let mnemonic = |MnemonicCount { mnemonic, instructions }: &MnemonicCount| {
        let own = part.and_then(|part| part.mnemonics.iter().find(|it| it.mnemonic == *mnemonic));
        let times = match own.map(|own| own.instructions) {
            Some(own) if own < *instructions => {
                format!("{} of {}", count(own), count(*instructions))
            }
            _ => count(*instructions),
        };
        html! { <><span class={own.map(|_| "selected")}><code>{mnemonic}</code>{" "}{times}</span>{" "}</> }
    };
    html! {
        <tr class={format!("work-{}", class.class)}>
            <th scope="row">{&class.title}</th>
            <td class="bar">
                <svg aria-hidden="true">
                    <rect class={selected.map(|_| "unselected")} width={width(class.instructions)} height="100%" rx="2" />
                    <rect width={width(in_part)} height="100%" rx="2" />
                </svg>
            </td>
            <td>{count(class.instructions)}</td>
            <td class="muted">{if share == "0%" { "<1%" } else { &share }}</td>
            if selected.is_some() { <td><b>{part.map(|_| count(in_part))}</b></td> }
            <td class="mnemonics">{for class.mnemonics.iter().map(mnemonic)}</td>
        </tr>
    }
}
