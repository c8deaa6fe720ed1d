//! The line under the selection: the traced register's writes and reads, and what an instruction waits for.

use cubinscope_protocol::{ListLinks, Mention, Mentions, Pane, Place, TRACE};
use yew::prelude::*;

use super::Shown;
use crate::app::{Session, use_session};
use crate::client::use_query;
use crate::drawer::TabProps;
use crate::format;
use crate::link::Move;

#[component]
pub fn LinksBar(TabProps { shown }: &TabProps) -> Html {
    let session = use_session();
    let place = shown.selection().place.filter(|place| place.pane == Pane::Sass);
    let query =
        ListLinks { listing: shown.listing(Pane::Sass), offset: place.map(|place| place.number) };
    let links = use_query(Some(query));
    let Some(links) = links.filter(|links| links.query.listing.function == shown.function()) else {
        return html! {};
    };
    html! {
        <>
            for waits in &links.answer.waits {
                <p class="links">{mentions(waits, shown, &session)}</p>
            }
            if let Some((name, lists)) = &links.answer.trace {
                <p class="links trace" role="group" aria-label="Traced register">
                    <strong>{name}</strong>
                    for list in lists {
                        {mentions(list, shown, &session)}
                    }
                    <span class="muted">{"Step with "}<kbd>{"["}</kbd>{" "}<kbd>{"]"}</kbd></span>
                    <button class="link" onclick={session.mover(Move::Set(TRACE.to_owned(), None))}>{"Stop tracing"}</button>
                </p>
            }
        </>
    }
}

fn mentions(Mentions { title, first, more }: &Mentions, shown: &Shown, session: &Session) -> Html {
    let link = |Mention { offset, mnemonic, origin }: &Mention| {
        let place = Some(Place { pane: Pane::Sass, number: *offset });
        let is_current = (shown.selection().place == place).then_some("true");
        html! {
            <button class="link" aria-current={is_current} onclick={session.mover(Move::Follow { file: shown.path(), place })}>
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
                <span class="muted">{format!("and {} more", format::count(*more))}</span>
            }
        </>
    }
}
