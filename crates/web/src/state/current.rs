//! The function on screen.

use std::rc::Rc;

use cubinscope_protocol::{
    Describe, FunctionDetails, FunctionId, Pane, PaneDetails, PaneId, Select, Selection,
    SourceFile, Tab,
};
use yew::prelude::*;

use crate::state::link::Link;
use crate::state::query::{Answered, use_query};

/// A function and a selection in it.
#[derive(Clone, PartialEq)]
pub struct CurrentFunction {
    described: Rc<Answered<Describe>>,
    selected: Rc<Answered<Select>>,
}

/// The properties of any view of the function on screen.
#[derive(PartialEq, Properties)]
pub struct FunctionProps {
    pub current: CurrentFunction,
}

impl CurrentFunction {
    pub fn details(&self) -> &FunctionDetails {
        &self.described.answer
    }

    pub fn function(&self) -> FunctionId {
        self.described.query.function
    }

    /// A key that starts a component afresh for each function.
    pub fn key(&self) -> String {
        format!("{} {}", self.function().image, self.function().index)
    }

    pub fn selection(&self) -> &Selection {
        &self.selected.answer
    }

    /// The source file on show.
    pub fn file(&self) -> Option<&SourceFile> {
        self.details().files.get(self.selection().file? as usize)
    }

    pub fn path(&self) -> Option<String> {
        self.file().map(|file| file.path.clone())
    }

    pub fn pane_id(&self, pane: Pane) -> PaneId {
        PaneId { function: self.function(), file: self.selection().file, pane }
    }

    pub fn pane(&self, pane: Pane) -> Option<&PaneDetails> {
        self.details().panes.iter().find(|details| details.pane == pane)
    }

    pub fn has_tab(&self, tab: Tab) -> bool {
        self.details().tabs.contains(&tab)
    }
}

/// While the worker reads another function, the last one stays up.
#[hook]
pub fn use_current_function(function: Option<FunctionId>, link: &Link) -> Option<CurrentFunction> {
    let described = use_query(function.map(|function| Describe { function }));
    let selected = use_query(function.map(|function| Select {
        function,
        file: link.file.clone(),
        position: link.position,
    }));
    let kept = use_mut_ref(|| None);
    let mut kept = kept.borrow_mut();
    match (described, selected) {
        _ if function.is_none() => *kept = None,
        (None, _) => *kept = None,
        // The two answers arrive one after the other.
        (Some(described), Some(selected))
            if described.query.function == selected.query.function
                && (kept.is_some() || Some(described.query.function) == function) =>
        {
            *kept = Some(CurrentFunction { described, selected });
        }
        _ => {}
    }
    kept.clone()
}
