//! A function's name in a list.

use cubinscope_protocol::FunctionSummary;
use yew::prelude::*;

/// The name, and after it what tells the function from its namesakes.
pub fn function_name(function: &FunctionSummary) -> Html {
    html! {
        <span class="name" title={format!("{}{}", function.short_name, function.arguments)}>
            <b>{breakable(&function.short_name)}</b>
            {(!function.difference.starts_with(['<', '('])).then_some(" ")}
            {&function.difference}
        </span>
    }
}

/// Lets a long name wrap after its underscores.
pub fn breakable(name: &str) -> Html {
    const LONGEST_UNBROKEN: usize = 24;
    if name.len() <= LONGEST_UNBROKEN {
        return html! { {name} };
    }
    name.split_inclusive('_').map(|part| html! { <>{part}<wbr /></> }).collect()
}
