//! Hooks that ask the worker.

use std::cell::Cell;
use std::rc::Rc;

use cubinscope_protocol::Query;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::platform::Failure;
use crate::state::action::Action;
use crate::state::page::use_page;

/// An answer, with the query that it answers.
#[derive(PartialEq)]
pub struct Answered<Q: Query> {
    pub query: Q,
    pub answer: Q::Answer,
}

/// The latest answer to a query that may change. It is asked again when settings or sources change.
///
/// The old answer stays until the new one arrives, so nothing flickers. At most one query is on its
/// way, so fast scrolling or typing never builds a queue in the worker.
#[hook]
pub fn use_query<Q>(query: Option<Q>) -> Option<Rc<Answered<Q>>>
where
    Q: Query,
{
    use_growing_query(query, 0)
}

/// The same, and asked again whenever `progress` changes.
#[hook]
pub fn use_growing_query<Q>(query: Option<Q>, progress: u32) -> Option<Rc<Answered<Q>>>
where
    Q: Query,
{
    let page = use_page();
    let answered = use_state_eq(|| None);
    let asking = use_memo((), |()| Asking { next: Cell::new(None), busy: Cell::new(false) });
    let setter = answered.setter();
    use_effect_with((query, progress, page.settings.clone(), page.revision), move |(query, ..)| {
        asking.next.set(query.clone());
        if asking.busy.replace(true) {
            return;
        }
        spawn_local(async move {
            while let Some(query) = asking.next.take() {
                match page.client.ask(query.clone()).await {
                    Ok(answer) => setter.set(Some(Rc::new(Answered { query, answer }))),
                    Err(Failure::Refused(message)) => {
                        setter.set(None);
                        page.act.emit(Action::Warn(message));
                    }
                    Err(Failure::Gone) => {}
                }
            }
            asking.busy.set(false);
        });
    });
    (*answered).clone()
}

struct Asking<Q> {
    next: Cell<Option<Q>>,
    busy: Cell<bool>,
}
