//! Every fact that the binary records about a function.

use cubinscope_protocol::ListFacts;
use yew::prelude::*;

use super::TabProps;
use crate::client::use_query;
use crate::format::tone_class;

#[component]
pub fn ResourcesTab(TabProps { shown }: &TabProps) -> Html {
    let facts = use_query(Some(ListFacts { function: shown.function() }));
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
