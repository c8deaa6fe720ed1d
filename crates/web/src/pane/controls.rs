//! What the keys and buttons of a pane do.

use std::ops::Range;

use cubinscope_protocol::{CopyRows, Found, Pane, Place, Seek, Step, TRACE};
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::finder::Search;
use crate::app::{Action, Session};
use crate::format;
use crate::frame::Message;
use crate::function::Shown;
use crate::link::Move;
use crate::platform;
use crate::virtual_list::Scroller;

#[derive(Clone, PartialEq)]
pub struct Controls {
    pub session: Session,
    pub shown: Shown,
    pub pane: Pane,
    pub scroller: Scroller,
    pub search: UseStateSetter<Option<Search>>,
}

impl Controls {
    /// `target` is where the selected row's label leads.
    pub fn onkeydown(&self, target: Option<Place>) -> Callback<KeyboardEvent> {
        let controls = self.clone();
        Callback::from(move |event: KeyboardEvent| {
            let page = controls.scroller.visible().len() as i32;
            let file = controls.shown.path();
            match (event.key().as_str(), event.ctrl_key() || event.meta_key() || event.alt_key()) {
                // The browser's own search would see only the rows that are drawn.
                ("f", _) if !event.alt_key() => controls.search.set(Some(Search::Text)),
                (_, true) => return,
                ("ArrowDown" | "j", _) => controls.step(1),
                ("ArrowUp" | "k", _) => controls.step(-1),
                ("PageDown", _) => controls.step(page),
                ("PageUp", _) => controls.step(-page),
                ("End", _) => controls.step(i32::MAX),
                ("Home", _) => controls.step(i32::MIN),
                ("n", _) => controls.next_run(false),
                ("N", _) => controls.next_run(true),
                (key @ ("[" | "]"), _) if controls.pane == Pane::Sass => {
                    let step = Step::ToTraced { backwards: key == "[" };
                    controls.seek(controls.cursor(), step, Callback::noop());
                }
                ("g", _) => controls.search.set(Some(Search::Number)),
                ("c", _) => controls.copy(),
                ("Enter", _) if target.is_some() => {
                    controls.session.go(Move::Follow { file, place: target })
                }
                ("Escape", _) => {
                    controls.session.go(Move::Set(TRACE.to_owned(), None));
                    controls.session.go(Move::Select { file, place: None });
                }
                _ => return,
            }
            event.prevent_default();
        })
    }

    fn runs(&self) -> &[Range<u32>] {
        &self.shown.selection().rows[self.pane as usize]
    }

    /// The row that moves and searches start from.
    pub fn cursor(&self) -> u32 {
        self.runs().first().map_or_else(|| self.scroller.visible().start, |run| run.start)
    }

    fn step(&self, rows: i32) {
        // With nothing selected, the first arrow selects the top row.
        let rows = if self.runs().is_empty() && rows.unsigned_abs() == 1 { 0 } else { rows };
        self.seek(self.cursor(), Step::By(rows), Callback::noop());
    }

    /// Selects the row that the worker finds.
    pub fn seek(&self, from: u32, step: Step, then: Callback<Option<Found>>) {
        let (session, file) = (self.session.clone(), self.shown.path());
        let query = Seek { listing: self.shown.listing(self.pane), from, step };
        spawn_local(async move {
            let Ok(found) = session.client.ask(query).await else { return };
            if let Some(found) = &found {
                session.go(Move::Select { file, place: Some(found.place) });
            }
            then.emit(found);
        });
    }

    /// Scrolls to the nearest selected run that is out of view, wrapping at the ends.
    pub fn next_run(&self, backwards: bool) {
        let (runs, visible) = (self.runs(), self.scroller.visible());
        let run = match backwards {
            true => runs.iter().rfind(|run| run.start < visible.start).or(runs.last()),
            false => runs.iter().find(|run| run.start >= visible.end).or(runs.first()),
        };
        if let Some(run) = run {
            self.scroller.scroll_to(run.start.saturating_sub(visible.len() as u32 / 4));
        }
    }

    pub fn copy(&self) {
        let session = self.session.clone();
        let query = CopyRows { listing: self.shown.listing(self.pane), runs: self.runs().to_vec() };
        spawn_local(async move {
            let Ok(text) = session.client.ask(query).await else { return };
            let lines = format::counted(text.lines().count() as u32, "line");
            session.act.emit(Action::Tell(Some(match platform::copy(&text).await {
                true => Message::Passing(format!("Copied {lines}.")),
                false => Message::Error(
                    "The browser refused to copy. It needs a page served by HTTPS.".into(),
                ),
            })));
        });
    }

    pub fn close_search(&self) {
        self.search.set(None);
        let _ = self.scroller.viewport().cast::<HtmlElement>().map(|rows| rows.focus());
    }
}
