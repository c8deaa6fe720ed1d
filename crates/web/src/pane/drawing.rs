//! The gutters that are drawn: register lanes and branch arrows.

use cubinscope_protocol::{Canvas, Drawing, Row, TRACE, trace_setting};
use web_sys::Element;
use yew::prelude::*;

use super::columns::Column;
use crate::app::Action;
use crate::link::Move;
use crate::platform;

/// The action that traces the value of a register at an instruction.
pub fn trace(register: &str, offset: u32) -> Action {
    Action::Go(Move::set(TRACE, trace_setting(register, offset)))
}

/// The drawing is stretched over padded text, so that it is as wide as its heading.
pub fn padded(text: &str, column: &Column) -> String {
    format!("{text:<0$}", column.width())
}

pub fn cells(columns: &[Column], row: &Row, act: &Callback<Action>) -> Html {
    let shown = columns.iter().filter(|column| column.gutter.shown);
    let drawn = shown.filter_map(|column| Some((column, column.gutter.canvas.as_ref()?)));
    let visible = drawn.zip(&row.drawings).filter(|((column, _), _)| column.is_visible);
    let cells = visible.map(|((column, canvas), drawing)| {
        let Drawing { text, meaning, strokes } = drawing;
        html! {
            <span class={format!("cell drawn gutter-{}", column.gutter.id)} title={meaning.clone()}>
                {padded(text, column)}
                <svg aria-hidden="true" viewBox={format!("-.5 0 {} 1", canvas.units)} preserveAspectRatio="none">
                    for (class, path) in strokes {
                        <path class={class.clone()} d={path.clone()} />
                    }
                </svg>
                if let Some(place) = row.place.filter(|_| !canvas.lanes.is_empty()) {
                    {lane_picker(canvas, place.number, act)}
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
            drop(lane_at(&event).map(|(picker, name)| picker.set_attribute("title", &name)))
        }
    };
    let onclick = move |event| {
        if let Some((_, name)) = lane_at(&event).filter(|(_, name)| !name.is_empty()) {
            act.emit(trace(&name, offset));
        }
    };
    html! { <span class="lane-picker" {onmousemove} {onclick} /> }
}
