//! What the keys and buttons of a pane do.

use std::ops::Range;

use cubinscope_api::words::counted;
use cubinscope_protocol::{CopyRows, FoundRow, Pane, Position, Seek, SeekTo, setting};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::controls::Scroller;
use crate::platform::{self};
use crate::state::{Action, CurrentFunction, Message, Move, Page};

#[derive(Clone, Copy, PartialEq)]
pub enum Search {
    Text,
    Number,
}

#[derive(Clone, PartialEq)]
pub struct Commands {
    pub page: Page,
    pub current: CurrentFunction,
    pub pane: Pane,
    pub scroller: Scroller,
    pub search: UseStateSetter<Option<Search>>,
}

impl Commands {
    /// `target` is where the selected row's label leads.
    pub fn onkeydown(&self, target: Option<Position>) -> Callback<KeyboardEvent> {
        let commands = self.clone();
        Callback::from(move |event: KeyboardEvent| {
            let screenful = commands.scroller.visible().len() as i32;
            let file = commands.current.path();
            match (event.key().as_str(), platform::has_modifier(&event)) {
                // The browser's own search would see only the rows that are drawn.
                ("f", _) if !event.alt_key() => commands.search.set(Some(Search::Text)),
                ("c", true) if !commands.runs().is_empty() && !platform::has_marked_text() => {
                    commands.copy()
                }
                (_, true) => return,
                ("ArrowDown" | "j", _) => commands.step(1),
                ("ArrowUp" | "k", _) => commands.step(-1),
                ("PageDown", _) => commands.step(screenful),
                ("PageUp", _) => commands.step(-screenful),
                ("End", _) => commands.step(i32::MAX),
                ("Home", _) => commands.step(i32::MIN),
                ("n", _) => commands.next_run(false),
                ("N", _) => commands.next_run(true),
                (key @ ("[" | "]"), _) if commands.pane == Pane::SASS => {
                    let step = SeekTo::Traced { backwards: key == "[" };
                    commands.seek(commands.cursor(), step, Callback::noop());
                }
                ("g", _) => commands.search.set(Some(Search::Number)),
                ("c", _) => commands.copy(),
                ("Enter", _) if target.is_some() => {
                    commands.page.go(Move::Follow { file, position: target })
                }
                ("Escape", _) => {
                    commands.page.go(Move::unset(setting::TRACE));
                    commands.page.go(Move::Select { file, position: None });
                }
                _ => return,
            }
            event.prevent_default();
        })
    }

    fn runs(&self) -> &[Range<u32>] {
        self.current.selection().runs(self.pane)
    }

    /// The row that moves and searches start from.
    pub fn cursor(&self) -> u32 {
        let focus = self.current.selection().rows_in(self.pane).map(|rows| &rows.focus);
        focus
            .filter(|focus| !focus.is_empty())
            .map_or_else(|| self.scroller.visible().start, |focus| focus.start)
    }

    fn step(&self, rows: i32) {
        // With nothing selected, the first arrow selects the top row.
        let rows = if self.runs().is_empty() && rows.unsigned_abs() == 1 { 0 } else { rows };
        self.seek(self.cursor(), SeekTo::RowsDown(rows), Callback::noop());
    }

    /// Selects the row that the worker finds.
    pub fn seek(&self, from: u32, to: SeekTo, then: Callback<Option<FoundRow>>) {
        let (page, file) = (self.page.clone(), self.current.path());
        let query = Seek { pane: self.current.pane_id(self.pane), from, to };
        spawn_local(async move {
            let Ok(found) = page.client.ask(query).await else { return };
            if let Some(found) = &found {
                page.go(Move::Select { file, position: Some(found.position) });
            }
            then.emit(found);
        });
    }

    /// Scrolls to the nearest selected run that is out of view, wrapping at the ends.
    pub fn next_run(&self, backwards: bool) {
        let (runs, visible) = (self.runs(), self.scroller.visible());
        let run = if backwards {
            runs.iter().rfind(|run| run.start < visible.start).or(runs.last())
        } else {
            runs.iter().find(|run| run.start >= visible.end).or(runs.first())
        };
        if let Some(run) = run {
            self.scroller.scroll_to(run.start.saturating_sub(visible.len() as u32 / 4));
        }
    }

    pub fn copy(&self) {
        let page = self.page.clone();
        let query = CopyRows { pane: self.current.pane_id(self.pane), runs: self.runs().to_vec() };
        spawn_local(async move {
            let Ok(text) = page.client.ask(query).await else { return };
            let lines = counted(text.lines().count() as u32, "line");
            page.act.emit(Action::Tell(Some(if platform::copy(&text).await {
                Message::Passing(format!("Copied {lines}."))
            } else {
                Message::Error(
                    "The browser refused to copy. It needs a page served by HTTPS.".into(),
                )
            })));
        });
    }

    pub fn close_search(&self) {
        self.search.set(None);
        platform::focus_node(&self.scroller.viewport());
    }
}
