//! The columns beside the rows, and the headings that show and hide them.

use cubinscope_protocol::{Cell, Pane};
use yew::prelude::*;

use super::columns::GutterColumn;
use crate::controls::{stacked_bar, tone_class};
use crate::state::{Move, Page};

fn number_heading(pane: Pane) -> &'static str {
    if pane == Pane::SASS { "Offset" } else { "Line" }
}

fn padded(text: &str, column: &GutterColumn) -> String {
    format!("{text:>0$}", column.letters())
}

/// The title lies over blanks that are as wide as the cells below.
fn heading(title: &str, letters: usize) -> Html {
    let blanks = " ".repeat(letters);
    html! { <>{blanks}<span class="title">{title}</span></> }
}

pub fn headings(pane: Pane, columns: &[GutterColumn], digits: usize, page: &Page) -> Html {
    let button = |column: &GutterColumn| {
        let GutterColumn { gutter, is_visible } = column;
        let (class, text, hint) = if *is_visible {
            let class = if gutter.canvas.is_some() { "cell drawn" } else { "cell" };
            (class, heading(&gutter.title, column.letters()), "Click to hide.")
        } else {
            ("tool", html! { {format!("+ {}", gutter.title)} }, "Click to show.")
        };
        html! {
            <button
                {class}
                aria-label={gutter.title.clone()}
                aria-pressed={is_visible.to_string()}
                title={format!("{}.\n{hint}", gutter.meaning)}
                onclick={page.go_on_event(Move::set(&gutter.id, u8::from(!is_visible)))}
            >
                {text}
            </button>
        }
    };
    html! {
        <div class="headings" role="group" aria-label="Columns">
            <span class="gutter">
                <span class="number">{heading(number_heading(pane), digits)}</span>
                {for columns.iter().filter(|column| column.is_visible).map(button)}
            </span>
            {for columns.iter().filter(|column| !column.is_visible).map(button)}
        </div>
    }
}

pub fn cells(columns: &[GutterColumn], cells: &[Option<Cell>]) -> Html {
    let filled = columns.iter().filter(|column| column.gutter.is_shown).zip(cells);
    let cells = filled.filter(|(column, _)| column.is_visible).map(|(column, cell)| {
        let Some(Cell { text, meaning, percent, bar, tone }) = cell else {
            return html! { <span class="cell">{padded("", column)}</span> };
        };
        html! {
            <span class={classes!("cell", format!("gutter-{}", column.gutter.id), tone_class(*tone))} title={meaning.clone()}>
                if let Some(percent) = percent {
                    <svg aria-hidden="true"><rect width={format!("{percent}%")} height="100%" /></svg>
                }
                if !bar.is_empty() { {stacked_bar(bar)} }
                {padded(text, column)}
            </span>
        }
    });
    cells.collect()
}
