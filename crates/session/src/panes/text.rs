//! The panes between the source and the SASS. Each is numbered lines, tied to source lines and instructions.
//!
//! The page draws whatever is listed here, with selection, colours, gutters, search and links.

use std::ops::RangeInclusive;
use std::rc::Rc;

use cubinscope_protocol::{Pane, Style};

use super::{Slot, pseudo, ptx, triton, width};
use crate::view::Chain;
use crate::{Session, View};

/// From left to right.
pub(crate) const TEXT_PANES: &[TextPaneKind] =
    &[pseudo::PANE, triton::pane::<0>(), triton::pane::<1>(), triton::pane::<2>(), ptx::PANE];

pub(crate) struct TextPaneKind {
    pub pane: Pane,
    /// The name of its region.
    pub title: &'static str,
    /// If not, it is a button until the user asks for it.
    pub shown_at_first: fn(&View) -> bool,
    /// The least and the most characters that it asks for. Longer rows wrap.
    pub letters: RangeInclusive<u8>,
    /// Asked about every function that is opened, so it must be quick.
    pub presence: fn(&Session, &View) -> Presence,
    /// Called once for a function, when the pane is first shown.
    pub build: fn(&Session, &View) -> Option<TextPane>,
}

pub(crate) enum Presence {
    /// The page does not mention it.
    Absent,
    /// The page gives this reason in its place.
    Blank(String),
    Present,
}

pub(crate) struct TextPane {
    /// By rising numbers, which may have gaps.
    pub lines: Rc<[TextLine]>,
    pub text: Box<dyn PaneText>,
    /// The line to open the pane at.
    pub first_work: Option<u32>,
    /// What to know before trusting it.
    pub caution: Option<String>,
}

pub(crate) struct TextLine {
    pub number: u32,
    /// [`View::file_named`] numbers the files.
    pub chain: Chain,
    /// Rising rows of the function. If only a source line is known, [`View::instructions`] has that line's.
    pub instructions: Vec<u32>,
}

pub(crate) trait PaneText {
    /// Yields a line's text in pieces.
    fn spans(&self, view: &View, line: u32, emit: &mut dyn FnMut(Style, &str));

    /// The line that a line's [`Style::Target`] leads to.
    fn target(&self, _view: &View, _line: u32) -> Option<u32> {
        None
    }
}

pub(super) struct Built {
    pane: TextPane,
    pub slots: Rc<Vec<Slot>>,
    letters: u8,
}

impl TextPane {
    /// Those of the lines from the first work on.
    fn lengths(&self, view: &View) -> impl Iterator<Item = usize> {
        let lines = self.lines.iter().filter(|line| Some(line.number) >= self.first_work);
        lines.map(|line| {
            let mut length = 0;
            self.text.spans(view, line.number, &mut |_, text| length += text.len());
            length
        })
    }
}

impl TextPaneKind {
    pub fn of(pane: Pane) -> Option<&'static Self> {
        Some(&TEXT_PANES[position(pane)?])
    }
}

fn position(pane: Pane) -> Option<usize> {
    TEXT_PANES.iter().position(|kind| kind.pane == pane)
}

impl Session {
    pub(super) fn build_text_pane<'a>(&self, view: &'a View, pane: Pane) -> Option<&'a Built> {
        let position = position(pane)?;
        let built = view.cache.panes.text_panes[position].get_or_init(|| {
            let kind = &TEXT_PANES[position];
            let pane = (kind.build)(self, view)?;
            let letters = width::usual(pane.lengths(view), kind.letters.clone());
            let slots = pane.lines.iter().map(|line| Slot::line(line.number)).collect();
            Some(Built { pane, slots: Rc::new(slots), letters })
        });
        built.as_ref()
    }
}

impl View {
    /// Only once [`Session::pane_rows`] has built it.
    fn built_pane(&self, pane: Pane) -> Option<&Built> {
        self.cache.panes.text_panes[position(pane)?].get()?.as_ref()
    }

    pub(crate) fn text_pane(&self, pane: Pane) -> Option<&TextPane> {
        Some(&self.built_pane(pane)?.pane)
    }

    pub(super) fn text_pane_letters(&self, pane: Pane) -> u8 {
        self.built_pane(pane).map_or(0, |built| built.letters)
    }

    pub(crate) fn text_line(&self, pane: Pane, number: u32) -> Option<&TextLine> {
        let lines = &self.text_pane(pane)?.lines;
        Some(&lines[lines.binary_search_by_key(&number, |line| line.number).ok()?])
    }
}
