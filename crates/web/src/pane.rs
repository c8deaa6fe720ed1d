//! A pane of rows. Source, PTX and SASS differ only in what the worker puts in them.

mod columns;
mod controls;
mod drawing;
mod finder;
mod gutter;
mod row;
mod tip;

use std::ops::Range;

use cubinscope_protocol::{ListRows, Pane, Place};
use yew::prelude::*;

use crate::app::use_session;
use crate::format::{self, prose};
use crate::function::Shown;
use crate::link::Move;
use crate::virtual_list::use_virtual_list;
use columns::use_columns;
use controls::Controls;
pub use drawing::trace;
use finder::{Finder, Search};
use row::RowView;
use tip::{Hovered, Tip};

const ROW_HEIGHT: u32 = 20;

pub fn title(pane: Pane) -> &'static str {
    ["Source", "PTX", "SASS"][pane as usize]
}

pub fn class(pane: Pane) -> &'static str {
    ["source", "ptx", "sass"][pane as usize]
}

#[derive(PartialEq, Properties)]
pub struct PaneProps {
    pub pane: Pane,
    pub shown: Shown,
    /// Goes beside the title.
    pub heading: Html,
    /// Goes above the rows.
    pub notice: Html,
}

#[component]
pub fn PaneView(PaneProps { pane, shown, heading, notice }: &PaneProps) -> Html {
    let (session, pane) = (use_session(), *pane);
    let listing = shown.listing(pane);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, 0, |rows| ListRows { listing, rows });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let runs = &shown.selection().rows[pane as usize];
    let search = use_state_eq(|| None::<Search>);
    let needle = use_state_eq(AttrValue::default);
    let hovered = use_state_eq(|| None::<Hovered>);
    let controls = Controls {
        session: session.clone(),
        shown: shown.clone(),
        pane,
        scroller: scroller.clone(),
        search: search.setter(),
    };

    let first_row = match pane {
        Pane::Source => shown.file().map(|file| file.first_row),
        Pane::Ptx => shown.details().first_ptx_row,
        Pane::Sass => None,
    };
    use_effect_with((first_row, total), {
        let scroller = scroller.clone();
        move |(first_row, _)| {
            first_row.iter().for_each(|row| scroller.scroll_to(row.saturating_sub(3)))
        }
    });
    use_effect_with((runs.clone(), total), {
        let scroller = scroller.clone();
        move |(runs, _)| {
            if let (Some(first), Some(last)) = (runs.first(), runs.last()) {
                scroller.reveal(first.start..last.end);
            }
        }
    });

    let columns = use_columns(pane, &shown.details().gutters, scroller.viewport());
    let go = use_callback(shown.path(), move |(place, is_jump): (Place, bool), file| {
        let (file, place) = (file.clone(), Some(place));
        session.go(if is_jump {
            Move::Follow { file, place }
        } else {
            Move::Select { file, place }
        });
    });
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let cursor =
        rows.clone().find(|(_, row)| row.place.is_some() && row.place == shown.selection().place);
    let last = rows.clone().filter_map(|(_, row)| row.place).last();
    let digits =
        last.map_or(0, |place| row::number(place).len()).max(gutter::number_heading(pane).len());
    let cursor_id = cursor.map(|(index, _)| row::id(pane, index));
    let onkeydown = controls.onkeydown(cursor.and_then(|(_, row)| row.target));
    let rows = rows.map(|(index, row)| {
        let selected = contains(runs, index);
        html! { <RowView key={index} {pane} {index} row={row.clone()} {selected} {digits} columns={&columns} needle={&*needle} go={&go} act={&controls.session.act} /> }
    });
    let hover = hovered.setter();
    let onmousemove = move |event: MouseEvent| hover.set(Hovered::by(&event));
    let hover = hovered.setter();
    let unhover = Callback::from(move |()| hover.set(None));
    let set_needle = needle.setter();
    let onneedle = Callback::from(move |text| set_needle.set(text));

    html! {
        <>
            <div class="pane-head">
                <h2>{title(pane)}</h2>
                {heading.clone()}
                {tools(runs, &controls)}
            </div>
            if let Some(search) = *search {
                <Finder key={search as u32} {search} controls={controls.clone()} {onneedle} />
            }
            if let Some(caution) = &shown.details().cautions[pane as usize] {
                <p class="caution">{prose(caution)}</p>
            }
            {notice.clone()}
            {gutter::headings(pane, &columns, digits, &controls.session)}
            if let Some(hovered) = &*hovered {
                <Tip key={hovered.offset} function={listing.function} hovered={hovered.clone()} />
            }
            <div class="pane-body" {onmousemove} onmouseleave={unhover.reform(drop)} onkeydown={unhover.reform(drop)} onwheel={unhover.reform(drop)}>
                <div
                    class="viewport"
                    role="grid"
                    tabindex="0"
                    aria-label={format!("{} rows", title(pane))}
                    aria-readonly="true"
                    aria-multiselectable="true"
                    aria-rowcount={total.to_string()}
                    aria-activedescendant={cursor_id}
                    ref={scroller.viewport()}
                    onscroll={scroller.onscroll()}
                    {onkeydown}
                >
                    {scroller.wrap(rows)}
                </div>
                {marks(runs, total)}
            </div>
        </>
    }
}

fn contains(runs: &[Range<u32>], row: u32) -> bool {
    runs.get(runs.partition_point(|run| run.end <= row)).is_some_and(|run| run.contains(&row))
}

fn tools(runs: &[Range<u32>], controls: &Controls) -> Html {
    let selected: u32 = runs.iter().map(|run| run.end - run.start).sum();
    let button = |label: &'static str, title: &'static str, action: fn(&Controls)| {
        let controls = controls.clone();
        html! { <button class="tool" {title} onclick={move |_| action(&controls)}>{label}</button> }
    };
    html! {
        <div class="tools">
            if runs.len() > 1 && controls.pane != Pane::Source {
                <span class="muted">{format!("{} in {} runs", format::count(selected), format::count(runs.len() as u32))}</span>
                {button("↑", "Previous selected run (N)", |controls| controls.next_run(true))}
                {button("↓", "Next selected run (n)", |controls| controls.next_run(false))}
            }
            {button("Find", "Find text (f), or go to a number (g)", |controls| controls.search.set(Some(Search::Text)))}
            {button("Copy", "Copy the selected rows, or all of them (c)", Controls::copy)}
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
