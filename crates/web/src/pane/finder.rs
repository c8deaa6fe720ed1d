//! The bar that finds text in a pane, or goes to a line or an offset.

use cubinscope_protocol::{Found, Pane, Step};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::controls::Controls;
use crate::format::count;

#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    Text,
    Number,
}

#[derive(PartialEq, Properties)]
pub struct FinderProps {
    pub search: Search,
    pub controls: Controls,
    /// Gets the text to highlight.
    pub onneedle: Callback<AttrValue>,
}

#[component]
pub fn Finder(FinderProps { search, controls, onneedle }: &FinderProps) -> Html {
    let (search, pane) = (*search, controls.pane);
    let input = use_node_ref();
    let result = use_state_eq(String::new);
    use_effect_with((), {
        let (input, onneedle) = (input.clone(), onneedle.clone());
        move |()| {
            let _ = input.cast::<HtmlInputElement>().map(|input| input.focus());
            move || onneedle.emit(AttrValue::default())
        }
    });

    // `direction` is 0 while typing, when the selected row may still match.
    let seek = {
        let (controls, input, onneedle) = (controls.clone(), input.clone(), onneedle.clone());
        let result = result.setter();
        move |direction: i32| {
            let text =
                input.cast::<HtmlInputElement>().map(|input| input.value()).unwrap_or_default();
            let step = match search {
                Search::Text => {
                    onneedle.emit(text.to_ascii_lowercase().into());
                    Some(Step::ToText { text: text.clone(), backwards: direction < 0 })
                }
                Search::Number => parse_number(pane, &text).map(Step::ToNumber),
            };
            let result = result.clone();
            let report = Callback::from(move |found| result.set(describe(found)));
            match step.filter(|_| !text.is_empty()) {
                Some(step) => {
                    controls.seek(controls.cursor().wrapping_add_signed(direction), step, report)
                }
                None => report.emit(None),
            }
        }
    };
    let onkeydown = {
        let (seek, controls) = (seek.clone(), controls.clone());
        move |event: KeyboardEvent| match (event.key().as_str(), search) {
            ("Enter", Search::Text) => seek(if event.shift_key() { -1 } else { 1 }),
            ("Enter" | "Escape", _) => controls.close_search(),
            _ => {}
        }
    };
    let label = match (search, pane) {
        (Search::Text, _) => "Find text",
        (Search::Number, Pane::Sass) => "Go to offset (hexadecimal)",
        (Search::Number, _) => "Go to line",
    };
    let controls = controls.clone();
    html! {
        <div class="finder">
            <input type="text" aria-label={label} placeholder={label} spellcheck="false" ref={input} oninput={move |_| seek(0)} {onkeydown} />
            <span class="muted" role="status">{&*result}</span>
            <button class="tool" aria-label="Close" onclick={move |_| controls.close_search()}>{"×"}</button>
        </div>
    }
}

fn parse_number(pane: Pane, text: &str) -> Option<u32> {
    match pane {
        Pane::Sass => u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok(),
        _ => text.trim().parse().ok(),
    }
}

fn describe(found: Option<Found>) -> String {
    match found.map(|found| found.rank) {
        Some(Some((rank, matches))) => format!("{} of {}", count(rank), count(matches)),
        Some(None) => String::new(),
        None => "No match".to_owned(),
    }
}
