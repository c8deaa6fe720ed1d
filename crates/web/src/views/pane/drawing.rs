//! The gutters that are drawn: register lanes and branch arrows.

use cubinscope_protocol::{Canvas, Drawing, PaneRow, Stroke};
use web_sys::Element;
use yew::prelude::*;

use super::columns::GutterColumn;
use crate::platform::{self};
use crate::state::{Action, Move};

/// The drawing is stretched over padded text, so that it is as wide as its heading.
fn padded(text: &str, column: &GutterColumn) -> String {
    format!("{text:<0$}", column.letters())
}

pub fn cells(columns: &[GutterColumn], row: &PaneRow, act: &Callback<Action>) -> Html {
    let shown = columns.iter().filter(|column| column.gutter.is_shown);
    let drawn = shown.filter_map(|column| Some((column, column.gutter.canvas.as_ref()?)));
    let visible = drawn.zip(&row.drawings).filter(|((column, _), _)| column.is_visible);
    let cells = visible.map(|((column, canvas), drawing)| {
        let Drawing { text, meaning, strokes } = drawing;
        html! {
            <span class={format!("cell drawn gutter-{}", column.gutter.id)} title={meaning.clone()}>
                {padded(text, column)}
                <svg aria-hidden="true" viewBox={format!("-.5 0 {} 1", canvas.units)} preserveAspectRatio="none">
                    for Stroke { class, path } in strokes {
                        <path class={class.clone()} d={path.clone()} />
                    }
                </svg>
                if let Some(position) = row.position.filter(|_| !canvas.lanes.is_empty()) {
                    {lane_picker(canvas, position.number, act)}
                }
            </span>
        }
    });
    cells.collect()
}

/// Names the lane under the pointer, and traces it on a click, which goes on to select the row.
fn lane_picker(canvas: &Canvas, offset: u32, act: &Callback<Action>) -> Html {
    let (lanes, act) = (canvas.lanes.clone(), act.clone());
    let lane_at = move |event: &MouseEvent| -> Option<(Element, String)> {
        let picker = platform::origin(event)?;
        let bounds = picker.get_bounding_client_rect();
        let share = (f64::from(event.client_x()) - bounds.left()) / bounds.width();
        Some((picker, lanes.get((share * lanes.len() as f64) as usize)?.clone()))
    };
    let onmousemove = {
        let lane_at = lane_at.clone();
        move |event| {
            if let Some((picker, name)) = lane_at(&event) {
                let _ = picker.set_attribute("title", &name);
            }
        }
    };
    let onclick = move |event| {
        if let Some((_, name)) = lane_at(&event).filter(|(_, name)| !name.is_empty()) {
            act.emit(Action::Go(Move::trace(&name, offset)));
        }
    };
    html! { <span class="lane-picker" {onmousemove} {onclick} /> }
}
