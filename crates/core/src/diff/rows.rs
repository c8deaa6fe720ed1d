//! Aligned rows as tokens, with what differs marked.

use std::ops::Range;

use cubinscope_analysis::diff::{self, Field, FieldCursor, Fields, Row};
use cubinscope_api::TokenKind;
use cubinscope_api::diff::{Fate, Half, Piece, Sides};

use super::detail::Text;
use super::{Detail, ptx};

/// A fold takes a row itself, so it must hide more than this many.
const SHORTEST_FOLD: usize = 2;
const UNSEEN_CHANGE: &str = "an implied register or target differs";

/// A row of the alignment, or a run of unchanged ones that is folded away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiffRow {
    Aligned(usize),
    Fold(Range<usize>),
}

impl Detail {
    pub fn row_count(&self) -> usize {
        self.alignment.rows.len()
    }

    pub fn is_change(&self, row: usize) -> bool {
        self.alignment.rows[row].is_change()
    }

    /// Every change with `context` rows around it. A fold that starts at an `unfolded` row is left open.
    pub fn folded(&self, context: usize, unfolded: &[u32]) -> Vec<DiffRow> {
        self.fold(context, unfolded, |row| row.is_change())
    }

    /// The same, with what only moved folded away too.
    pub fn folded_with_moves(&self, context: usize) -> Vec<DiffRow> {
        self.fold(context, &[], |row| row.is_change() && !self.has_only_moved(row))
    }

    /// How many of these rows hold nothing but moved instructions.
    pub fn moves_among(&self, rows: Range<usize>) -> usize {
        self.alignment.rows[rows].iter().filter(|&&row| self.has_only_moved(row)).count()
    }

    fn has_only_moved(&self, row: Row) -> bool {
        let mut sides = row.sides().into_iter().zip(&self.is_moved);
        matches!(row, Row::Unpaired { .. })
            && sides.all(|(at, is_moved)| at.is_none_or(|at| is_moved[at]))
    }

    fn fold(
        &self,
        context: usize,
        unfolded: &[u32],
        is_shown: impl Fn(Row) -> bool,
    ) -> Vec<DiffRow> {
        let (mut shown, mut start) = (Vec::new(), 0);
        for run in self.alignment.rows.chunk_by(|&a, &b| is_shown(a) == is_shown(b)) {
            let end = start + run.len();
            let from = if start == 0 { 0 } else { start.saturating_add(context) };
            let to = if end == self.row_count() { end } else { end.saturating_sub(context) };
            let is_open = is_shown(run[0]) || unfolded.contains(&(from as u32));
            if is_open || (from..to).len() <= SHORTEST_FOLD {
                shown.extend((start..end).map(DiffRow::Aligned));
            } else {
                shown.extend((start..from).map(DiffRow::Aligned));
                shown.push(DiffRow::Fold(from..to));
                shown.extend((to..end).map(DiffRow::Aligned));
            }
            start = end;
        }
        shown
    }

    pub fn row(&self, index: usize) -> Sides<Option<Half>> {
        let row = self.alignment.rows[index];
        let mut sides = row.sides().into_iter().zip(&self.texts);
        let has_note = sides.any(|(at, text)| at.is_some_and(|at| text.body.note(at).is_some()));
        let half = |side: usize| {
            let at = row.sides()[side]?;
            let (fate, marks) = match row {
                Row::Paired { marks, .. } if marks.is_empty() => (Fate::Same, marks),
                Row::Paired { marks, .. } => (Fate::Edited, marks),
                Row::Unpaired { .. } if self.is_moved[side][at] => (Fate::Moved, Fields::default()),
                Row::Unpaired { .. } => (Fate::Unmatched, Fields::default()),
            };
            let note = match self.texts[side].body.note(at) {
                _ if fate == Fate::Same => None,
                None if marks.has(Field::UNSEEN) && !has_note => Some(UNSEEN_CHANGE),
                note => note,
            };
            Some(self.texts[side].half(at, (fate, marks), note, self.shows_scheduling))
        };
        [0, 1].map(half).into()
    }
}

impl Text {
    fn half(
        &self,
        row: usize,
        (fate, marks): (Fate, Fields),
        note: Option<&str>,
        shows_scheduling: bool,
    ) -> Half {
        let mut pieces = Vec::new();
        let mut push = |field, kind, text: &str| {
            let is_marked = match (kind, text.trim()) {
                (_, "" | "," | ";") => false,
                (TokenKind::Label, _) => marks.has(field) || marks.has(Field::LABEL),
                (_, ".reuse") => marks.has(field) || marks.has(Field::SCHEDULE),
                _ => marks.has(field),
            };
            pieces.push(Piece { kind, text: text.to_owned(), is_marked });
        };
        let code = self.function.code();
        let (position, label) = match &self.ptx {
            Some(ptx) => {
                let words = ptx::words(&ptx.view, ptx.lines[row]);
                words.iter().for_each(|word| push(word.field, word.kind, &word.text));
                (ptx.lines[row], ptx.labels.get(&row).cloned())
            }
            None => {
                let label = self.function.labels().at(row).map(|label| label.name.clone());
                (code.offset_of(row), label)
            }
        };
        if let Some(instruction) = code.get(row).filter(|_| self.ptx.is_none()) {
            if let Some(control) = instruction.control().filter(|_| shows_scheduling) {
                push(Field::SCHEDULE, TokenKind::Comment, &control.to_string());
                push(Field::SCHEDULE, TokenKind::Punctuation, "  ");
            }
            let mut cursor = FieldCursor::default();
            self.function.tokens(row, &instruction, |kind, text, _| {
                let field = cursor.advance(match kind {
                    TokenKind::Mnemonic | TokenKind::Unknown => diff::Piece::Mnemonic,
                    TokenKind::Modifier => diff::Piece::Modifier,
                    TokenKind::Punctuation if text.contains(',') => diff::Piece::Comma,
                    _ => diff::Piece::Other,
                });
                push(field, kind, text);
            });
        }
        if let Some(note) = note {
            push(Field::UNSEEN, TokenKind::Punctuation, "  ");
            push(Field::UNSEEN, TokenKind::Comment, &format!("// {note}"));
        }
        Half {
            position,
            fate,
            is_shifted: marks.has(Field::ADDRESS),
            label,
            pieces,
            source: self.location(row),
            samples: self.samples([row].into_iter()),
        }
    }
}
