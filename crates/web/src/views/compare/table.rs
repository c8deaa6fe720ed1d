//! The table of functions, the most changed first.

use cubinscope_api::diff::{FIGURES, Sides};
use cubinscope_api::words::count;
use cubinscope_protocol::{Candidate, Change, ListChanges};
use yew::prelude::*;

use super::{choose, figure};
use crate::controls::{breakable, use_virtual_list};
use crate::state::use_page;

const ROW_HEIGHT: u32 = 26;

#[derive(PartialEq, Properties)]
pub struct TableProps {
    pub filter: String,
    pub steps: u32,
    pub columns: [bool; FIGURES.len()],
    pub current: Sides<Option<Candidate>>,
}

#[component]
pub fn ChangeTable(TableProps { filter, steps, columns, current }: &TableProps) -> Html {
    let page = use_page();
    let (scroller, window) =
        use_virtual_list(ROW_HEIGHT, *steps, |rows| ListChanges { filter: filter.clone(), rows });
    let open = |change: &Change| {
        choose([change.functions.before.as_ref(), change.functions.after.as_ref()])
    };
    let onkeydown = {
        let (page, scroller, window, current) =
            (page.clone(), scroller.clone(), window.clone(), current.clone());
        move |event: KeyboardEvent| {
            let step = match event.key().as_str() {
                "ArrowDown" => 1,
                "ArrowUp" => -1,
                _ => return,
            };
            let Some(window) = window.as_ref().map(|window| &window.answer) else { return };
            event.prevent_default();
            let position = window.rows.iter().position(|change| change.functions == current);
            let next = position.map_or(0, |position| position.saturating_add_signed(step));
            if let Some(change) = window.rows.get(next) {
                let row = window.start + next as u32;
                scroller.reveal(row..row + 1);
                page.go(open(change));
            }
        }
    };

    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let rows = rows.map(|(row, change)| {
        let figures = change.figures.iter().zip(FIGURES).zip(columns).filter(|(_, is_shown)| **is_shown);
        html! {
            <div
                key={row}
                class={classes!("change", change.status.name())}
                role="row"
                aria-rowindex={(row + 2).to_string()}
                aria-selected={(change.functions == *current).to_string()}
                onclick={page.go_on_event(open(change))}
            >
                <span class="title" role="gridcell" title={change.title.clone()}>{breakable(&change.title)}</span>
                <span class="status" role="gridcell">{change.status.name()}</span>
                <span class="amount" role="gridcell">{count(change.changes)}</span>
                for ((cell, title), _) in figures {
                    <span class="measure" role="gridcell" data-figure={title} title={cell.text.clone()}>{figure(cell)}</span>
                }
                <span class="finding-changes" role="gridcell">{for change.findings.iter().map(figure)}</span>
            </div>
        }
    });
    let titles = FIGURES.iter().zip(columns).filter(|(_, is_shown)| **is_shown);
    html! {
        <div
            class={classes!("changes", (total == 0).then_some("is-empty"))}
            role="grid"
            aria-label="Changed functions"
            aria-rowcount={(total + 1).to_string()}
            {onkeydown}
        >
            <div class="change head" role="row">
                <span class="title" role="columnheader">{"Function"}</span>
                <span class="status" role="columnheader">{"Status"}</span>
                <span class="amount" role="columnheader" title="Rows of aligned code that differ">{"Changes"}</span>
                for (title, _) in titles {
                    <span class="measure" role="columnheader" data-figure={*title}>{*title}</span>
                }
                <span class="finding-changes" role="columnheader">{"Findings"}</span>
            </div>
            <div class="viewport" role="rowgroup" tabindex="0" ref={scroller.viewport()} onscroll={scroller.onscroll()}>
                {scroller.wrap(rows)}
            </div>
        </div>
    }
}
