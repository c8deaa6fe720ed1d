//! What every view of an open file needs.

use std::rc::Rc;
use std::str::FromStr;

use cubinscope_api::Gencode;
use cubinscope_protocol::{Column, FunctionList, Overview, Settings};
use yew::prelude::*;

use crate::platform::Client;
use crate::state::action::Action;
use crate::state::link::Move;

/// What every view of an open file needs.
#[derive(Clone, PartialEq)]
pub struct Page {
    pub client: Client,
    pub overview: Rc<Overview>,
    pub settings: Rc<Settings>,
    /// Grows with every [`Action::Changed`].
    pub revision: u32,
    pub is_widget: bool,
    pub act: Callback<Action>,
}

impl Page {
    pub fn go(&self, change: Move) {
        self.act.emit(Action::Go(change));
    }

    /// One of the user's choices, unless it is absent or malformed. [`Move::Set`] changes it.
    pub fn setting<T: FromStr>(&self, name: &str) -> Option<T> {
        self.settings.get(name)?.parse().ok()
    }

    /// Whether a setting that is on or off is on.
    pub fn is_on(&self, name: &str) -> bool {
        self.setting::<u8>(name).is_some_and(|value| value != 0)
    }

    /// An event handler that makes one fixed move.
    pub fn go_on_event<E: 'static>(&self, change: Move) -> Callback<E> {
        self.act.reform(move |_| Action::Go(change.clone()))
    }
}

#[hook]
pub fn use_page() -> Page {
    use_context().expect("views of a file are rendered inside its context")
}

/// The functions that the list and the overview both show.
#[derive(Clone, PartialEq)]
pub struct Scope {
    pub arch: Gencode,
    pub filter: String,
    /// Grows as more functions of this architecture become known.
    pub progress: u32,
    pub is_complete: bool,
}

impl Scope {
    pub fn list(&self, sort: Column, is_reversed: bool) -> FunctionList {
        FunctionList { arch: self.arch, filter: self.filter.clone(), sort, is_reversed }
    }
}
