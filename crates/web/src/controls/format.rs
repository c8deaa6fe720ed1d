//! Numbers and sentences as the reader sees them.

use cubinscope_protocol::Tone;
use yew::prelude::*;

use crate::state::Example;

/// Sentences in which backticks mark code.
pub fn prose(text: &str) -> Html {
    let pieces = text.split('`').enumerate();
    pieces
        .map(|(index, piece)| match index % 2 {
            0 => html! { {piece} },
            _ => html! { <code>{piece}</code> },
        })
        .collect()
}

/// An example's question and its answer.
pub fn caption(example: &Example) -> Html {
    html! { <p class="answer"><strong>{example.question}</strong>{" "}{prose(example.answer)}</p> }
}

/// The CSS class of a tone.
pub fn tone_class(tone: Tone) -> Option<&'static str> {
    match tone {
        Tone::Plain => None,
        Tone::Warning => Some("tone-warning"),
        Tone::Error => Some("tone-error"),
    }
}
