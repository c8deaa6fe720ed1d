//! The bar that finds text in a pane, or goes to a line or an offset.

use cubinscope_api::words::count;
use cubinscope_protocol::{FoundRow, MatchRank, Pane, SeekTo};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::commands::{Commands, Search};
use crate::platform::{self};

#[derive(PartialEq, Properties)]
pub struct FinderProps {
    pub search: Search,
    pub commands: Commands,
    /// Gets the text to highlight.
    pub onneedle: Callback<AttrValue>,
}

#[component]
pub fn Finder(FinderProps { search, commands, onneedle }: &FinderProps) -> Html {
    let (search, pane) = (*search, commands.pane);
    let input = use_node_ref();
    let result = use_state_eq(String::new);
    use_effect_with((), {
        let (input, onneedle) = (input.clone(), onneedle.clone());
        move |()| {
            platform::focus_node(&input);
            move || onneedle.emit(AttrValue::default())
        }
    });

    // `direction` is 0 while typing, when the selected row may still match.
    let seek = {
        let (commands, input, onneedle) = (commands.clone(), input.clone(), onneedle.clone());
        let result = result.setter();
        move |direction: i32| {
            let text =
                input.cast::<HtmlInputElement>().map(|input| input.value()).unwrap_or_default();
            let step = match search {
                Search::Text => {
                    onneedle.emit(text.to_ascii_lowercase().into());
                    Some(SeekTo::Text { text: text.clone(), backwards: direction < 0 })
                }
                Search::Number => parse_number(pane, &text).map(SeekTo::Number),
            };
            let result = result.clone();
            let report = Callback::from(move |found| result.set(describe(found)));
            match step.filter(|_| !text.is_empty()) {
                Some(step) => {
                    commands.seek(commands.cursor().wrapping_add_signed(direction), step, report)
                }
                None => report.emit(None),
            }
        }
    };
    let onkeydown = {
        let (seek, commands) = (seek.clone(), commands.clone());
        move |event: KeyboardEvent| match (event.key().as_str(), search) {
            ("Enter", Search::Text) => seek(if event.shift_key() { -1 } else { 1 }),
            ("Enter" | "Escape", _) => commands.close_search(),
            _ => {}
        }
    };
    let label = match (search, pane) {
        (Search::Text, _) => "Find text",
        (Search::Number, Pane::SASS) => "Go to offset (hexadecimal)",
        (Search::Number, _) => "Go to line",
    };
    let commands = commands.clone();
    html! {
        <div class="finder">
            <input type="text" aria-label={label} placeholder={label} spellcheck="false" ref={input} oninput={move |_| seek(0)} {onkeydown} />
            <span class="muted" role="status">{&*result}</span>
            <button class="tool" aria-label="Close" onclick={move |_| commands.close_search()}>{"×"}</button>
        </div>
    }
}

fn parse_number(pane: Pane, text: &str) -> Option<u32> {
    match pane {
        Pane::SASS => u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok(),
        _ => text.trim().parse().ok(),
    }
}

fn describe(found: Option<FoundRow>) -> String {
    match found.map(|found| found.rank) {
        Some(Some(MatchRank { ordinal, matches })) => {
            format!("{} of {}", count(ordinal), count(matches))
        }
        Some(None) => String::new(),
        None => "No match".to_owned(),
    }
}
