//! The columns beside the rows, and the headings that show and hide them.

use cubinscope_protocol::{Cell, Pane};
use yew::prelude::*;

use super::columns::Column;
use crate::app::Session;
use crate::format::tone_class;
use crate::link::Move;
use crate::profile::stacked_bar;

pub fn number_heading(pane: Pane) -> &'static str {
    if pane == Pane::Sass { "Offset" } else { "Line" }
}

fn padded(text: &str, column: &Column) -> String {
    format!("{text:>0$}", column.width())
}

pub fn headings(pane: Pane, columns: &[Column], digits: usize, session: &Session) -> Html {
    let button = |column: &Column| {
        let Column { gutter, is_visible } = column;
        let (class, text, hint) = match is_visible {
            true if gutter.canvas.is_some() => {
                ("cell drawn", super::drawing::padded(&gutter.title, column), "Click to hide.")
            }
            true => ("cell", padded(&gutter.title, column), "Click to hide."),
            false => ("tool", format!("+ {}", gutter.title), "Click to show."),
        };
        html! {
            <button
                {class}
                aria-label={gutter.title.clone()}
                aria-pressed={is_visible.to_string()}
                title={format!("{}.\n{hint}", gutter.meaning)}
                onclick={session.mover(Move::set(&gutter.id, u8::from(!is_visible)))}
            >
                {text}
            </button>
        }
    };
    html! {
        <div class="headings" role="group" aria-label="Columns">
            <span class="gutter">
                {format!("{:>digits$}", number_heading(pane))}
                {for columns.iter().filter(|column| column.is_visible).map(button)}
            </span>
            {for columns.iter().filter(|column| !column.is_visible).map(button)}
        </div>
    }
}

pub fn cells(columns: &[Column], cells: &[Option<Cell>]) -> Html {
    let filled = columns.iter().filter(|column| column.gutter.shown).zip(cells);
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
