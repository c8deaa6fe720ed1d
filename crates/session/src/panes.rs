//! Which rows a pane has, and their text.

use std::ops::Range;
use std::rc::Rc;

use cubinscope_api::TokenKind;
use cubinscope_protocol::{Pane, PaneId, Place, Style};

use crate::sources::Source;
use crate::{Session, Spot, View};
use cubinscope_core::Error;

/// One pane of one function.
pub(crate) struct PaneRows {
    pub view: Rc<View>,
    pub pane: Pane,
    /// The source file on show.
    pub file: Option<u32>,
    source: Option<Rc<Source>>,
    slots: Rc<Slots>,
}

/// In rising order. A label comes before its instruction, and has the same number.
struct Slots(Vec<Slot>);

#[derive(Clone, Copy)]
struct Slot {
    number: u32,
    is_label: bool,
}

impl Session {
    pub(crate) fn sheet(&self, PaneId { function, file, pane }: PaneId) -> Result<PaneRows, Error> {
        let view = self.view(function)?;
        let file = file.filter(|&file| (file as usize) < view.files.len());
        let source = file
            .filter(|_| pane == Pane::Source)
            .map(|file| self.source(&view.files[file as usize]));
        let plain = |number| Slot { number, is_label: false };
        // Each pane's key has a type of its own, so the view keeps all three.
        let slots = match pane {
            Pane::Source => {
                let text = source.as_deref().and_then(Source::text);
                let length = text.map_or(0, |text| text.source().line_count());
                // Where there is no text, only the lines with code are worth a row.
                let with_code = file.into_iter().flat_map(|file| view.lines_with_code(file));
                let numbers = (1..=length).chain(with_code.filter(|&line| line > length));
                view.memo.keyed((file, length), || Slots(numbers.map(plain).collect()))
            }
            Pane::Ptx => view
                .memo
                .keyed(pane, || Slots(view.ptx_lines.iter().map(|line| plain(line.0)).collect())),
            Pane::Sass => view.memo.get(|| sass_slots(&view)),
        };
        Ok(PaneRows { view, pane, file, source, slots })
    }
}

fn sass_slots(view: &View) -> Slots {
    let (code, labels) = (view.listing.code(), view.listing.labels());
    let slots = (0..code.len()).flat_map(|index| {
        let slot = |is_label| Slot { number: code.offset_of(index), is_label };
        labels.at(index).map(|_| slot(true)).into_iter().chain([slot(false)])
    });
    Slots(slots.collect())
}

impl PaneRows {
    pub fn len(&self) -> usize {
        self.slots.0.len()
    }

    pub fn is_label(&self, row: usize) -> bool {
        self.slots.0[row].is_label
    }

    /// For a label, the place that it names.
    pub fn place(&self, row: usize) -> Place {
        Place { pane: self.pane, number: self.slots.0[row].number }
    }

    pub fn spot(&self, row: usize) -> Spot {
        let number = self.slots.0[row].number;
        match self.pane {
            Pane::Source => Spot::Source { file: self.file.unwrap_or(0), line: number },
            Pane::Ptx => Spot::Ptx { line: number },
            Pane::Sass => {
                let index = self.view.listing.code().index_at(number).unwrap_or(0);
                Spot::Sass { index, offset: number }
            }
        }
    }

    /// The row with this line number or offset, or else the next one.
    pub fn row_from(&self, number: u32) -> Option<usize> {
        let before = |slot: &Slot| slot.number < number || slot.number == number && slot.is_label;
        let row = self.slots.0.partition_point(before);
        (row..self.len()).find(|&row| !self.is_label(row))
    }

    pub fn row_of(&self, number: u32) -> Option<usize> {
        self.row_from(number).filter(|&row| self.slots.0[row].number == number)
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
        match self.spot(row) {
            Spot::Source { line, .. } => {
                if let Some(text) = self.source.as_deref().and_then(Source::text) {
                    text.spans(line, emit);
                }
            }
            Spot::Ptx { line } => self.ptx_spans(line, emit),
            Spot::Sass { index, .. } if self.is_label(row) => {
                if let Some(label) = self.view.listing.labels().at(index) {
                    emit(Style::Label, &format!("{}:", label.name));
                }
            }
            Spot::Sass { index, .. } => self.sass_spans(index, emit),
        }
    }

    /// Compilers indent with tabs, and a cubin's own copy not at all. Both come out alike.
    fn ptx_spans(&self, line: u32, emit: &mut dyn FnMut(Style, &str)) {
        let Some(ptx) = &self.view.ptx else { return };
        let whole = ptx.line(line).trim_ascii();
        let is_outer = whole.ends_with(':')
            || matches!(whole, "{" | "}" | ")")
            || ptx.ranges().iter().any(|range| range.start == line);
        if !is_outer {
            emit(Style::Plain, "  ");
        }
        let mut is_first = true;
        ptx.tokens(line, |kind, text| {
            let text = if std::mem::take(&mut is_first) { text.trim_ascii_start() } else { text };
            match kind {
                TokenKind::Label if !whole.ends_with(':') => emit(Style::Target, text),
                TokenKind::Name => emit(Style::Plain, text),
                TokenKind::Punctuation => {
                    emit(Style::Plain, &text.replace(" \t", " ").replace('\t', " "))
                }
                _ => emit(style(kind), text),
            }
        });
    }

    /// Mnemonics line up whether or not a short guard stands before them.
    fn sass_spans(&self, index: usize, emit: &mut dyn FnMut(Style, &str)) {
        const GUARD_WIDTH: usize = "@!P0 ".len();
        let listing = &self.view.listing;
        let Some(instruction) = listing.code().get(index) else { return };
        let guard = instruction.guard().map_or(0, |guard| {
            guard.register.to_string().len() + usize::from(guard.negated) + "@ ".len()
        });
        emit(Style::Plain, &" ".repeat(GUARD_WIDTH.saturating_sub(guard)));
        let mut in_opcode = false;
        listing.tokens(index, &instruction, |kind, text, _| {
            in_opcode = kind == TokenKind::Mnemonic || in_opcode && kind == TokenKind::Modifier;
            match kind {
                TokenKind::Label => emit(Style::Target, text),
                TokenKind::Modifier if !in_opcode => emit(Style::Directive, text),
                TokenKind::Name if !text.starts_with("SR") => emit(Style::Plain, text),
                _ => emit(style(kind), text),
            }
        });
        let notes =
            [cubinscope_sass::glossary::formula(&instruction), listing.note(index, &instruction)];
        let notes: Vec<_> = notes.into_iter().flatten().collect();
        if !notes.is_empty() {
            emit(Style::Comment, &format!("  // {}", notes.join("; ")));
        }
    }

    /// Where the row's [`Style::Target`] leads.
    pub fn target(&self, row: usize) -> Option<Place> {
        let number = match self.spot(row) {
            Spot::Source { .. } => None,
            Spot::Ptx { line } => self.ptx_target(line),
            Spot::Sass { index, .. } => {
                let (listing, mut found) = (&self.view.listing, None);
                listing.tokens(index, &listing.code().get(index)?, |_, _, target| {
                    found = found.or(target)
                });
                found.map(|index| listing.code().offset_of(index))
            }
        };
        Some(Place { pane: self.pane, number: number? })
    }

    fn ptx_target(&self, line: u32) -> Option<u32> {
        struct Definitions(std::collections::HashMap<String, Vec<u32>>);
        let (ptx, mut name) = (self.view.ptx.as_ref()?, None);
        ptx.tokens(line, |kind, text| {
            if kind == TokenKind::Label {
                name = Some(text.to_owned());
            }
        });
        let name = name?;
        let definitions = self.view.memo.get(|| {
            let mut definitions = Definitions(Default::default());
            for number in ptx.numbers() {
                if let Some(label) = ptx.line(number).trim_ascii().strip_suffix(':') {
                    definitions.0.entry(label.to_owned()).or_default().push(number);
                }
            }
            definitions
        });
        // Inline assembly defines its labels again in each block.
        let lines = definitions.0.get(&name)?.iter().copied();
        lines.min_by_key(|number| number.abs_diff(line)).filter(|&number| number != line)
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
