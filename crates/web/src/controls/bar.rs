//! A bar of several colours.

use cubinscope_protocol::BarPart;
use yew::prelude::*;

pub fn stacked_bar(parts: &[BarPart]) -> Html {
    let mut end = 0;
    let parts = parts.iter().map(|BarPart { class, length }| {
        end += length;
        html! { <rect class={class.clone()} x={(end - length).to_string()} width={length.to_string()} height="1" /> }
    });
    html! {
        <svg class="stacked" aria-hidden="true" viewBox="0 0 1000 1" preserveAspectRatio="none">{for parts}</svg>
    }
}
