//! The bar that finds text in a pane, or goes to a line, an offset or an address.

use cubinscope_api::words::count;
use cubinscope_protocol::{FindAddress, FoundRow, MatchRank, Pane, Position, SeekTo};
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::commands::{Commands, Search};
use crate::platform::{self, Failure};
use crate::state::{Action, Move};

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
            let text = typed(&input);
            if search == Search::Number && text.contains('+') {
                return result.set("Enter goes to this address".to_owned());
            }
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
        let (seek, commands, input) = (seek.clone(), commands.clone(), input.clone());
        move |event: KeyboardEvent| match (event.key().as_str(), search) {
            ("Enter", Search::Text) => seek(if event.shift_key() { -1 } else { 1 }),
            ("Enter", Search::Number) if typed(&input).contains('+') => {
                go_to_address(&commands, typed(&input));
                commands.close_search();
            }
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

fn typed(input: &NodeRef) -> String {
    input.cast::<HtmlInputElement>().map(|input| input.value()).unwrap_or_default()
}

/// Of the functions that an address fits, the one on screen, or else the only one.
fn go_to_address(commands: &Commands, address: String) {
    let (page, current) = (commands.page.clone(), commands.current.clone());
    spawn_local(async move {
        let query =
            FindAddress { arch: current.details().arch, address, current: current.function() };
        match page.client.ask(query).await {
            Ok((function, offset)) => {
                let position = Some(Position::offset(offset));
                if function.id == current.function() {
                    return page.go(Move::Follow { file: current.path(), position });
                }
                page.go(Move::to_function(&function, false));
                page.go(Move::Select { file: None, position });
            }
            Err(Failure::Refused(message)) => page.act.emit(Action::Warn(message)),
            Err(Failure::Gone) => {}
        }
    });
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
