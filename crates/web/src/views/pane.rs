//! A pane of rows. Source, PTX, SASS and the rest differ only in what the worker puts in them.

mod columns;
mod commands;
mod drawing;
mod finder;
mod gutter;
mod row;
mod tip;

use std::ops::Range;

use cubinscope_api::words::count;
use cubinscope_protocol::{ListRows, Pane, PaneDetails, PaneId, Position};
use yew::prelude::*;

use self::columns::use_columns;
use self::commands::{Commands, Search};
use self::finder::Finder;
use self::row::RowView;
use self::tip::{Hovered, Tip};
use crate::controls::{prose, use_virtual_list};
use crate::state::{CurrentFunction, Move, use_page};

const ROW_HEIGHT: u32 = 18;
/// A pane opens with so many rows above its first.
const ROWS_ABOVE: u32 = 2;
const FEWEST_DIGITS: usize = 3;

#[derive(PartialEq, Properties)]
pub struct PaneProps {
    pub details: PaneDetails,
    pub current: CurrentFunction,
    /// Whether it gets the keys that are pressed outside any pane.
    pub is_main: bool,
    /// Goes beside the title.
    pub heading: Html,
    /// Goes above the rows.
    pub notice: Html,
}

#[component]
pub fn PaneView(PaneProps { details, current, is_main, heading, notice }: &PaneProps) -> Html {
    let (page, pane, section) = (use_page(), details.pane, use_node_ref());
    let id = current.pane_id(pane);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, 0, |rows| ListRows { pane: id, rows });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let runs = current.selection().runs(pane);
    let search = use_state_eq(|| None::<Search>);
    let needle = use_state_eq(AttrValue::default);
    let hovered = use_state_eq(|| None::<Hovered>);
    let commands = Commands {
        page: page.clone(),
        current: current.clone(),
        pane,
        scroller: scroller.clone(),
        search: search.setter(),
    };

    // Only the Source pane has other rows for another file.
    let content = |id: PaneId| (id.function, id.file.filter(|_| pane == Pane::SOURCE));
    let is_loaded = window.as_ref().is_some_and(|window| content(window.query.pane) == content(id));
    let first_row = match current.file() {
        Some(file) if pane == Pane::SOURCE => file.first_row,
        _ => details.first_row,
    };
    let start = is_loaded.then_some((content(id), total, first_row));
    use_effect_with(start, {
        let (scroller, hovered) = (scroller.clone(), hovered.setter());
        move |start| {
            hovered.set(None);
            if start.is_some() {
                scroller.scroll_to(first_row.saturating_sub(ROWS_ABOVE));
            }
        }
    });
    let focus = current.selection().rows_in(pane).map(|rows| (rows.focus.clone(), rows.foremost));
    use_effect_with((start, focus.filter(|(focus, _)| !focus.is_empty())), {
        let scroller = scroller.clone();
        move |(start, focus)| {
            if let (Some(_), Some((focus, foremost))) = (start, focus) {
                scroller.reveal_with(focus.clone(), *foremost);
            }
        }
    });

    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let last = rows.clone().filter_map(|(_, row)| row.position).last();
    let digits = last.map_or(0, |position| row::number(position).len()).max(FEWEST_DIGITS);
    let columns = use_columns(details, digits, section.clone());
    let go = use_callback(current.path(), move |(position, is_jump): (Position, bool), file| {
        let (file, position) = (file.clone(), Some(position));
        page.go(if is_jump {
            Move::Follow { file, position }
        } else {
            Move::Select { file, position }
        });
    });
    let cursor = rows
        .clone()
        .find(|(_, row)| row.position.is_some() && row.position == current.selection().position);
    let cursor_id = cursor.map(|(index, _)| row::id(pane, index));
    let onkeydown = commands.onkeydown(cursor.and_then(|(_, row)| row.target));
    let rows = rows.map(|(index, row)| {
        let selected = is_loaded && contains(runs, index);
        html! { <RowView key={index} {pane} {index} row={row.clone()} {selected} {digits} columns={&columns} needle={&*needle} go={&go} act={&commands.page.act} /> }
    });
    let hover = hovered.setter();
    let onpointermove = move |event: PointerEvent| hover.set(Hovered::by(&event));
    let hover = hovered.setter();
    let unhover = Callback::from(move |()| hover.set(None));
    let onscroll = {
        let (unhover, onscroll) = (unhover.clone(), scroller.onscroll());
        move |event| {
            unhover.emit(());
            onscroll.emit(event);
        }
    };
    let set_needle = needle.setter();
    let onneedle = Callback::from(move |text| set_needle.set(text));

    let class = classes!(
        "pane",
        pane.name().to_owned(),
        is_main.then_some("main"),
        details.is_minor.then_some("minor")
    );
    html! {
        <section {class} role="region" aria-label={details.title.clone()} ref={section}>
            <div class="pane-head">
                <h2>{&details.title}</h2>
                {heading.clone()}
                {tools(runs, &commands)}
            </div>
            if let Some(search) = *search {
                <Finder key={format!("{} {}", search as u32, current.key())} {search} commands={commands.clone()} {onneedle} />
            }
            if let Some(caution) = &details.caution {
                <p class="caution">{prose(caution)}</p>
            }
            {notice.clone()}
            {gutter::headings(pane, &columns, digits, &commands.page)}
            if let Some(hovered) = &*hovered {
                <Tip key={hovered.offset} function={id.function} hovered={hovered.clone()} />
            }
            <div class="pane-body" {onpointermove} onpointerleave={unhover.reform(drop)} onpointerdown={unhover.reform(drop)} onkeydown={unhover.reform(drop)} onfocusout={unhover.reform(drop)}>
                <div
                    class="viewport"
                    role="grid"
                    tabindex="0"
                    aria-label={format!("{} rows", details.title)}
                    aria-readonly="true"
                    aria-multiselectable="true"
                    aria-rowcount={total.to_string()}
                    aria-activedescendant={cursor_id}
                    ref={scroller.viewport()}
                    {onscroll}
                    {onkeydown}
                >
                    {scroller.wrap(rows)}
                </div>
                {marks(runs, total)}
            </div>
        </section>
    }
}

fn contains(runs: &[Range<u32>], row: u32) -> bool {
    runs.get(runs.partition_point(|run| run.end <= row)).is_some_and(|run| run.contains(&row))
}

fn tools(runs: &[Range<u32>], commands: &Commands) -> Html {
    let selected: u32 = runs.iter().map(|run| run.end - run.start).sum();
    let button = |label: &'static str, title: &'static str, action: fn(&Commands)| {
        let commands = commands.clone();
        html! { <button class="tool" {title} onclick={move |_| action(&commands)}>{label}</button> }
    };
    html! {
        <div class="tools">
            if runs.len() > 1 && commands.pane != Pane::SOURCE {
                <span class="muted">{format!("{} in {} runs", count(selected), count(runs.len() as u32))}</span>
                {button("↑", "Previous selected run (N)", |commands| commands.next_run(true))}
                {button("↓", "Next selected run (n)", |commands| commands.next_run(false))}
            }
            {button("Find", "Find text (f), or go to a number (g)", |commands| commands.search.set(Some(Search::Text)))}
            {button("Copy", "Copy the selected rows, or all of them (c)", Commands::copy)}
        </div>
    }
}

/// Where the selected rows lie in the whole listing, drawn along the scroll bar.
fn marks(runs: &[Range<u32>], total: u32) -> Html {
    const STEPS: u64 = 400;
    let step = |row: u32| u64::from(row) * STEPS / u64::from(total.max(1));
    let (mut path, mut drawn_to) = (String::new(), 0);
    for run in runs {
        let (top, bottom) = (step(run.start), step(run.end).max(step(run.start) + 1));
        if bottom > drawn_to {
            path += &format!("M0 {top}H1V{bottom}H0z");
            drawn_to = bottom;
        }
    }
    html! {
        <svg class="marks" aria-hidden="true" viewBox={format!("0 0 1 {STEPS}")} preserveAspectRatio="none">
            <path d={path} />
        </svg>
    }
}
