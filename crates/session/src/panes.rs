//! Which rows a pane has, and their text. Source and SASS stand at the two ends, and `text` lists the panes between.

mod pseudo;
mod ptx;
mod sass;
mod source;
mod text;
mod triton;
mod width;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

use cubinscope_api::TokenKind;
use cubinscope_core::Error;
use cubinscope_protocol::{Pane, PaneId, Position, Style, setting};

pub(crate) use self::text::{Presence, TEXT_PANES, TextLine, TextPane, TextPaneKind};
use crate::latest::Latest;
use crate::sources::Source;
use crate::{RowKey, Session, View};

/// One pane of one function.
pub(crate) struct PaneRows {
    pub view: Rc<View>,
    pub pane: Pane,
    /// The source file on show.
    pub file: Option<u32>,
    /// Only in the Source pane.
    source: Option<Rc<Source>>,
    /// In rising order. A label comes before its instruction, and has the same number.
    slots: Rc<Vec<Slot>>,
}

#[derive(Clone, Copy)]
struct Slot {
    number: u32,
    is_label: bool,
}

impl Slot {
    fn line(number: u32) -> Self {
        Self { number, is_label: false }
    }
}

#[derive(Default)]
pub(crate) struct PaneCache {
    /// By file and the length of its text.
    source_slots: Latest<(Option<u32>, u32), Vec<Slot>>,
    sass_slots: OnceCell<Rc<Vec<Slot>>>,
    sass_survey: OnceCell<sass::Survey>,
    /// In the order of [`TEXT_PANES`].
    text_panes: [OnceCell<Option<text::Built>>; TEXT_PANES.len()],
    /// For each instruction, the number of its statement in the pseudo-code.
    statement_bands: OnceCell<Vec<Option<u32>>>,
    /// The rows of the pane that was last searched.
    pub lower_case: Latest<Pane, Vec<Box<str>>>,
}

impl Session {
    /// A pane that the function does not have has no rows.
    pub(crate) fn pane_rows(
        &self,
        PaneId { function, file, pane }: PaneId,
    ) -> Result<PaneRows, Error> {
        let view = self.view(function)?;
        let file = file.filter(|&file| (file as usize) < view.files.len());
        let mut source = None;
        let slots = match pane {
            Pane::SOURCE => {
                source = file.map(|file| self.source(&view.files[file as usize]));
                source::slots(&view, file, source.as_deref())
            }
            Pane::SASS => sass::slots(&view),
            _ => self
                .build_text_pane(&view, pane)
                .map(|built| built.slots.clone())
                .unwrap_or_default(),
        };
        Ok(PaneRows { view, pane, file, source, slots })
    }

    /// Whether the user asked for a pane, or asked for none and it is shown at first.
    pub(crate) fn shows_pane(&self, view: &View, pane: Pane) -> bool {
        match self.setting::<String>(setting::PANES) {
            Some(names) => Pane::parse_list(&names).contains(&pane),
            None => is_shown_at_first(view, pane),
        }
    }

    /// The panes that a function has, from left to right, each with why it is blank if it is.
    pub(crate) fn panes_of(&self, view: &View) -> Vec<(Pane, Option<String>)> {
        let mut panes = vec![(Pane::SOURCE, source::why_blank(view))];
        for kind in TEXT_PANES {
            match (kind.presence)(self, view) {
                Presence::Absent => {}
                Presence::Blank(reason) => panes.push((kind.pane, Some(reason))),
                Presence::Present => panes.push((kind.pane, None)),
            }
        }
        panes.push((Pane::SASS, sass::why_blank(view)));
        panes
    }
}

pub(crate) fn is_shown_at_first(view: &View, pane: Pane) -> bool {
    TextPaneKind::of(pane).is_none_or(|kind| (kind.shown_at_first)(view))
}

pub(crate) fn title(pane: Pane) -> &'static str {
    match pane {
        Pane::SOURCE => "Source",
        Pane::SASS => "SASS",
        _ => TextPaneKind::of(pane).map_or("", |kind| kind.title),
    }
}

impl PaneRows {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_label(&self, row: usize) -> bool {
        self.slots[row].is_label
    }

    /// For a label, the position that it names.
    pub fn position(&self, row: usize) -> Position {
        Position { pane: self.pane, number: self.slots[row].number }
    }

    pub fn key(&self, row: usize) -> RowKey {
        let number = self.slots[row].number;
        match self.pane {
            Pane::SOURCE => RowKey::Source { file: self.file.unwrap_or(0), line: number },
            Pane::SASS => {
                let index = self.view.function.code().index_at(number).unwrap_or(0);
                RowKey::Sass { index, offset: number }
            }
            pane => RowKey::Text { pane, line: number },
        }
    }

    /// The row with this line number or offset, or else the next one.
    pub fn row_from(&self, number: u32) -> Option<usize> {
        let before = |slot: &Slot| slot.number < number || slot.number == number && slot.is_label;
        let row = self.slots.partition_point(before);
        (row..self.len()).find(|&row| !self.is_label(row))
    }

    pub fn row_of(&self, number: u32) -> Option<usize> {
        self.row_from(number).filter(|&row| self.slots[row].number == number)
    }

    pub fn key_of(&self, number: u32) -> Option<RowKey> {
        Some(self.key(self.row_of(number)?))
    }

    /// The rows with these rising numbers, as runs.
    pub fn runs(&self, numbers: impl IntoIterator<Item = u32>) -> Vec<Range<u32>> {
        let mut runs: Vec<Range<u32>> = Vec::new();
        for row in numbers.into_iter().filter_map(|number| self.row_of(number)) {
            let row = row as u32;
            match runs.last_mut() {
                Some(run) if run.end == row => run.end += 1,
                _ => runs.push(row..row + 1),
            }
        }
        runs
    }

    /// A row without its gutters.
    pub fn text(&self, row: usize) -> String {
        let mut text = String::new();
        self.spans(row, &mut |_, piece| text += piece);
        text
    }

    /// Yields a row's text in pieces.
    pub fn spans(&self, row: usize, emit: &mut dyn FnMut(Style, &str)) {
        match self.key(row) {
            RowKey::Source { line, .. } => {
                if let Some(text) = self.source.as_deref().and_then(Source::text) {
                    text.spans(line, emit);
                }
            }
            RowKey::Text { line, .. } => {
                if let Some(text_pane) = self.text_pane() {
                    text_pane.text.spans(&self.view, line, emit);
                }
            }
            RowKey::Sass { index, .. } if self.is_label(row) => {
                if let Some(label) = self.view.function.labels().at(index) {
                    emit(Style::Label, &format!("{}:", label.name));
                }
            }
            RowKey::Sass { index, .. } => sass::spans(&self.view.function, index, emit),
        }
    }

    /// Where the row's [`Style::Target`] leads.
    pub fn target(&self, row: usize) -> Option<Position> {
        let number = match self.key(row) {
            RowKey::Source { .. } => return None,
            RowKey::Text { line, .. } => self.text_pane()?.text.target(&self.view, line)?,
            RowKey::Sass { index, .. } => sass::target(&self.view.function, index)?,
        };
        Some(Position { pane: self.pane, number })
    }

    pub fn text_pane(&self) -> Option<&TextPane> {
        self.view.text_pane(self.pane)
    }

    /// What to know before trusting the pane.
    pub fn caution(&self) -> Option<String> {
        match self.pane {
            Pane::SASS => sass::caution(&self.view),
            _ => self.text_pane()?.caution.clone(),
        }
    }

    /// How many characters the rows need.
    pub fn letters(&self) -> u8 {
        match self.pane {
            Pane::SOURCE => source::letters(self),
            Pane::SASS => sass::letters(&self.view),
            _ => self.view.text_pane_letters(self.pane),
        }
    }

    /// The white space that all the function's lines start with, which the screen leaves out.
    pub fn shared_indentation(&self) -> &str {
        match self.pane {
            Pane::SASS => sass::shared_indentation(&self.view),
            _ => source::shared_indentation(self),
        }
    }

    /// Yields a row's text as the screen has it, where PTX need not repeat the function's name.
    pub fn shown_spans(&self, row: usize, emit: &mut dyn FnMut(Style, &str)) {
        self.spans(row, &mut |style, text| match ptx::without_function_name(&self.view, text) {
            Some(rest) if self.pane == Pane::PTX => {
                emit(Style::Directive, "…");
                emit(style, rest);
            }
            _ => emit(style, text),
        });
    }

    /// The line or offset at which the function's work starts.
    pub fn first_work(&self) -> Option<u32> {
        match self.pane {
            Pane::SOURCE => source::first_work(&self.view, self.file?),
            Pane::SASS => None,
            _ => self.text_pane()?.first_work,
        }
    }
}

fn style(kind: TokenKind) -> Style {
    match kind {
        TokenKind::Mnemonic => Style::Opcode,
        TokenKind::Modifier => Style::Modifier,
        TokenKind::Directive => Style::Directive,
        TokenKind::Register => Style::Register,
        TokenKind::Predicate => Style::Predicate,
        TokenKind::Number => Style::Number,
        TokenKind::Label => Style::Label,
        TokenKind::Name => Style::Builtin,
        TokenKind::String => Style::String,
        TokenKind::Comment => Style::Comment,
        TokenKind::Punctuation => Style::Plain,
        TokenKind::Unknown => Style::Unknown,
    }
}
