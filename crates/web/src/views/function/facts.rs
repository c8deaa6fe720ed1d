//! The strip of facts. It takes one row, and what does not fit is one click away.

use cubinscope_api::Gencode;
use cubinscope_protocol::StripFact;
use web_sys::{Element, HtmlSelectElement};
use yew::prelude::*;

use crate::controls::{tone_class, use_width};
use crate::state::{Action, CurrentFunction, Move, Page, use_page};

/// More architectures than this are a menu.
const MOST_CHIPS: usize = 3;

#[derive(PartialEq, Properties)]
pub struct FactsProps {
    pub current: CurrentFunction,
    /// The kernel list has its own choice of architecture.
    pub has_list: bool,
}

#[component]
pub fn Facts(FactsProps { current, has_list }: &FactsProps) -> Html {
    let (page, list) = (use_page(), use_node_ref());
    let width = use_width(list.clone());
    let (overflows, is_open) = (use_state_eq(|| false), use_state_eq(|| false));
    let details = current.details();
    use_effect_with((width, details.facts.clone(), *is_open), {
        let (list, overflows) = (list.clone(), overflows.setter());
        move |_| {
            if let Some(list) = list.cast::<Element>() {
                overflows.set(list.scroll_height() > list.client_height() * 3 / 2);
            }
        }
    });
    let toggle = {
        let is_open = is_open.clone();
        move |_| is_open.set(!*is_open)
    };
    html! {
        <div class={classes!("fact-strip", is_open.then_some("open"))}>
            <dl class="facts" ref={list}>
                <div>
                    <dt class="unseen">{"Architecture"}</dt>
                    <dd title="The GPU generation that this code is for">{architecture(details.arch, *has_list, &page)}</dd>
                </div>
                for entry in &details.facts { {fact(entry, &page)} }
            </dl>
            if *overflows || *is_open {
                <button class="tool" aria-expanded={is_open.to_string()} onclick={toggle}>
                    {if *is_open { "Less" } else { "More" }}
                </button>
            }
        </div>
    }
}

fn architecture(shown: Gencode, has_list: bool, page: &Page) -> Html {
    let all: Vec<_> = page.overview.architectures.iter().map(|it| it.arch).collect();
    if has_list || all.len() == 1 {
        return html! { {shown.to_string()} };
    }
    if all.len() <= MOST_CHIPS {
        return html! {
            <span role="group" aria-label="Architecture">
                for arch in all {
                    <button class="chip" aria-pressed={(arch == shown).to_string()} onclick={page.go_on_event(Move::Arch(arch))}>
                        {arch.to_string()}
                    </button>
                }
            </span>
        };
    }
    let onchange = page.act.reform(move |event: Event| {
        let chosen = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::Go(Move::Arch(chosen.parse().unwrap_or(shown)))
    });
    html! {
        <select aria-label="Architecture" {onchange}>
            for arch in all { <option key={format!("{arch} {shown}")} selected={arch == shown}>{arch.to_string()}</option> }
        </select>
    }
}

fn fact(StripFact { fact, tab }: &StripFact, page: &Page) -> Html {
    html! {
        <div title={fact.meaning.clone()}>
            <dt>{&fact.label}</dt>
            <dd class={tone_class(fact.tone)}>
                if let Some(tab) = tab {
                    <button class="more" onclick={page.go_on_event(Move::open_tab(*tab))}>{&fact.value}</button>
                } else {
                    {&fact.value}
                }
            </dd>
        </div>
    }
}
