//! Every fact that the binary records about a function.

use cubinscope_protocol::ListFacts;
use yew::prelude::*;

use crate::controls::tone_class;
use crate::state::{FunctionProps, use_query};

#[component]
pub fn ResourcesTab(FunctionProps { current }: &FunctionProps) -> Html {
    let facts = use_query(Some(ListFacts { function: current.function() }));
    html! {
        <dl class="sheet with-meanings">
            for fact in facts.iter().flat_map(|facts| &facts.answer) {
                <dt>{&fact.label}</dt>
                <dd class={tone_class(fact.tone)}>{&fact.value}</dd>
                <dd class="muted">{&fact.meaning}</dd>
            }
        </dl>
    }
}
