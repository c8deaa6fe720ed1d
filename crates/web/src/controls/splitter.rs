//! A border that a drag or the arrow keys move.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::platform::set_style;

const MIN_SIZE: i32 = 120;
const KEY_STEP: i32 = 40;

/// What a splitter resizes. It must stand right beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Border {
    BetweenPanes,
    AfterSidebar,
    AboveDrawer,
}

#[derive(PartialEq, Properties)]
pub struct SplitterProps {
    pub border: Border,
    pub label: AttrValue,
}

#[component]
pub fn Splitter(SplitterProps { border, label }: &SplitterProps) -> Html {
    let (border, is_level) = (*border, *border == Border::AboveDrawer);
    let percent = use_state_eq(|| 50);
    let shift = {
        let percent = percent.setter();
        move |splitter: &Element, pixels| percent.set(border.shift(splitter, pixels).unwrap_or(50))
    };
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        let _ = event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id());
    };
    let onpointermove = {
        let shift = shift.clone();
        move |event: PointerEvent| {
            let splitter: Element = event.target_unchecked_into();
            if splitter.has_pointer_capture(event.pointer_id()) {
                let position = splitter.get_bounding_client_rect();
                let (x, y) = (
                    event.client_x() - position.x() as i32,
                    event.client_y() - position.y() as i32,
                );
                shift(&splitter, if is_level { y } else { x });
            }
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "ArrowLeft" | "ArrowUp" => shift(&event.target_unchecked_into(), -KEY_STEP),
            "ArrowRight" | "ArrowDown" => shift(&event.target_unchecked_into(), KEY_STEP),
            _ => return,
        }
        event.prevent_default();
    };
    html! {
        <div
            class="splitter"
            role="separator"
            tabindex="0"
            aria-orientation={if is_level { "horizontal" } else { "vertical" }}
            aria-label={label}
            aria-valuenow={percent.to_string()}
            {onpointerdown}
            {onpointermove}
            {onkeydown}
        />
    }
}

impl Border {
    /// Moves the border, and returns where it now is as a percentage.
    fn shift(self, splitter: &Element, pixels: i32) -> Option<i32> {
        let parent = splitter.parent_element()?;
        let (element, size, room) = match self {
            Self::BetweenPanes => return shift_panes(splitter, pixels),
            Self::AfterSidebar => {
                let sidebar = splitter.previous_element_sibling()?;
                (sidebar.clone(), sidebar.client_width() + pixels, parent.client_width())
            }
            Self::AboveDrawer => {
                let drawer = splitter.next_element_sibling()?;
                (drawer.clone(), drawer.client_height() - pixels, parent.client_height())
            }
        };
        let size = size.min(room - 2 * MIN_SIZE).max(MIN_SIZE);
        set_style(element.unchecked_ref(), "--size", &format!("{size}px"));
        set_style(element.unchecked_ref(), "--shrink", "0");
        (size * 100).checked_div(room)
    }
}

/// Moves width from one neighbour to the other, and returns the left one's percentage of the two.
///
/// Widths are set as shares (`--share`, 1000 for an even one), so that they follow the window's size.
fn shift_panes(splitter: &Element, pixels: i32) -> Option<i32> {
    let left: HtmlElement = splitter.previous_element_sibling()?.unchecked_into();
    let right: HtmlElement = splitter.next_element_sibling()?.unchecked_into();
    let parent = splitter.parent_element()?;
    let both = left.offset_width() + right.offset_width();
    let width = (left.offset_width() + pixels).min(both - MIN_SIZE).max(MIN_SIZE);
    let panes = std::iter::successors(parent.first_element_child(), Element::next_element_sibling);
    let panes: Vec<HtmlElement> = panes.step_by(2).map(JsCast::unchecked_into).collect();
    let width_of = |pane: &HtmlElement| match pane {
        pane if *pane == left => width,
        pane if *pane == right => both - width,
        pane => pane.offset_width(),
    };
    let widths: Vec<i32> = panes.iter().map(width_of).collect();
    for (pane, width) in panes.iter().zip(widths) {
        let share = (width * 1000 * panes.len() as i32).checked_div(parent.client_width())?;
        set_style(pane, "--share", &share.to_string());
        set_style(pane, "--basis", "0px");
    }
    (width * 100).checked_div(both)
}
