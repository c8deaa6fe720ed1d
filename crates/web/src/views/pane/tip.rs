//! The card that explains the instruction under the pointer.

use cubinscope_protocol::{Definition, Explain, FunctionId};
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self};
use crate::state::use_query;

/// An instruction, and the element that shows it.
#[derive(Clone, PartialEq)]
pub struct Hovered {
    pub offset: u32,
    element: Element,
}

impl Hovered {
    /// A finger never leaves, so its card would stay.
    pub fn by(event: &PointerEvent) -> Option<Self> {
        if event.pointer_type() == "touch" || event.buttons() != 0 {
            return None;
        }
        let element = platform::origin(event)?.closest("[data-offset]").ok()??;
        Some(Self { offset: element.get_attribute("data-offset")?.parse().ok()?, element })
    }
}

#[derive(PartialEq, Properties)]
pub struct TipProps {
    pub function: FunctionId,
    pub hovered: Hovered,
}

#[component]
pub fn Tip(TipProps { function, hovered }: &TipProps) -> Html {
    let explained = use_query(Some(Explain { function: *function, offset: hovered.offset }));
    let card = use_node_ref();
    use_effect({
        let (card, anchor) = (card.clone(), hovered.element.clone());
        move || {
            if let Some(card) = card.cast() {
                place(&card, &anchor);
            }
        }
    });
    let Some(explanation) = explained.as_ref().and_then(|explained| explained.answer.as_ref())
    else {
        return html! {};
    };
    html! {
        <div class={classes!("tip", format!("work-{}", explanation.work.class))} role="tooltip" ref={card}>
            <p><b>{&explanation.mnemonic}</b><span class="muted">{&explanation.work.title}</span></p>
            if let Some(effect) = &explanation.effect { <p><code>{effect}</code></p> }
            <p>{prose(&explanation.text)}</p>
            <dl>
                for Definition { term, meaning } in &explanation.parts {
                    <dt>{term}</dt>
                    <dd>{prose(meaning)}</dd>
                }
            </dl>
        </div>
    }
}

/// Below the row, or above it where there is no room, and never outside the view.
fn place(card: &HtmlElement, anchor: &Element) -> Option<()> {
    const GAP: f64 = 4.0;
    let (frame, row) =
        (card.offset_parent()?.get_bounding_client_rect(), anchor.get_bounding_client_rect());
    let (width, height) = (f64::from(card.offset_width()), f64::from(card.offset_height()));
    let fits_below = row.bottom() + GAP + height <= frame.bottom();
    let top = if fits_below { row.bottom() + GAP } else { row.top() - GAP - height };
    let left = row.left().min(frame.right() - width - GAP);
    platform::set_style(card, "top", &format!("{}px", (top - frame.top()).max(0.0) as i32));
    platform::set_style(card, "left", &format!("{}px", (left - frame.left()).max(0.0) as i32));
    Some(())
}
