//! The line under the selection: the traced register's writes and reads, and what an instruction waits for.

use cubinscope_api::words::count;
use cubinscope_protocol::{ListLinks, Mention, Mentions, Pane, Position, TracedValue, setting};
use yew::prelude::*;

use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

#[component]
pub fn LinksBar(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();

    let query = ListLinks {
        pane: current.pane_id(Pane::SASS),
        offset: current.selection().number_in(Pane::SASS),
    };
    let links = use_query(Some(query));
    let Some(links) = links.filter(|links| links.query.pane.function == current.function()) else {
        return html! {};
    };
    html! {
        <>
            for waits in &links.answer.waits {
                <p class="links">{mentions(waits, current, &page)}</p>
            }
            if let Some(TracedValue { title, writes, reads }) = &links.answer.trace {
                <p class="links trace" role="group" aria-label="Traced register">
                    <strong>{title}</strong>
                    {mentions(writes, current, &page)}
                    {mentions(reads, current, &page)}
                    <span class="muted">{"Step with "}<kbd>{"["}</kbd>{" "}<kbd>{"]"}</kbd></span>
                    <button class="link" onclick={page.go_on_event(Move::unset(setting::TRACE))}>{"Stop tracing"}</button>
                </p>
            }
        </>
    }
}

fn mentions(
    Mentions { title, first, more }: &Mentions,
    current: &CurrentFunction,
    page: &Page,
) -> Html {
    let link = |Mention { offset, mnemonic, origin }: &Mention| {
        let position = Some(Position::offset(*offset));
        let is_current = (current.selection().position == position).then_some("true");
        html! {
            <button class="link" aria-current={is_current} onclick={page.go_on_event(Move::Follow { file: current.path(), position })}>
                <code>{format!("{offset:04x} {mnemonic}")}</code>
                {origin.as_ref().map(|origin| format!(" ({origin})"))}
            </button>
        }
    };
    html! {
        <>
            <span class="muted">{title}{first.is_empty().then_some(" nothing")}</span>
            {for first.iter().map(link)}
            if *more > 0 {
                <span class="muted">{format!("and {} more", count(*more))}</span>
            }
        </>
    }
}
