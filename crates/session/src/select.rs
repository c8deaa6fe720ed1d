//! Finds all that is tied to a row, in every pane.
//!
//! Being tied is mutual, so each row that lights up would light up the selected one. Two rows are tied if
//! they share an instruction, or if one came from the other or both from one source line without any.

use std::collections::BTreeSet;
use std::ops::Range;

use cubinscope_protocol::{
    Answers, ChainFrame, Pane, PaneId, Position, Refusal, Select, SelectedRows, Selection,
};

use crate::names::Name;
use crate::panes::{PaneRows, TextLine};
use crate::summary::summarise;
use crate::view::{InlineFrame, SourceLine};
use crate::{RowKey, Session, View};

/// So many rows fit a pane on a laptop, even if some wrap.
const FOCUS_ROWS: u32 = 14;

impl Answers<Select> for Session {
    fn answer(&self, Select { function, file, position }: Select) -> Result<Selection, Refusal> {
        let view = self.view(function)?;
        let named = file.as_deref().and_then(|path| view.file_named(path));
        let asked = if view.files.is_empty() { None } else { named.or(Some(0)) };
        let mut key = None;
        // A line of another file says nothing about this one.
        if let Some(Position { pane, number }) = position
            && (pane != Pane::SOURCE || file.is_none() || named.is_some())
        {
            key = self.pane_rows(PaneId { function, file: asked, pane })?.key_of(number);
        }
        let summary = summarise(self, &view, key);
        let Some(key) = key else {
            return Ok(Selection { file: asked, summary: summary.text, ..Selection::default() });
        };

        let chain = view.chain_of(key);
        let is_in_asked = view.frames_of(key).any(|frame| Some(frame.at.file) == asked);
        let file = match chain.last() {
            Some(outermost) if !is_in_asked => Some(outermost.at.file),
            _ => asked,
        };
        let mut rows = Vec::new();
        for (pane, blank) in self.panes_of(&view) {
            if blank.is_none() && self.shows_pane(&view, pane) {
                rows.push(
                    self.selected_rows(&self.pane_rows(PaneId { function, file, pane })?, key),
                );
            }
        }
        Ok(Selection {
            file,
            position,
            rows,
            chain: chain.iter().map(chain_frame).collect(),
            summary: summary.text,
            elsewhere: summary.elsewhere,
        })
    }
}

impl Session {
    /// A line's first instructions work out addresses. One that is part of a finding says more.
    fn selected_rows(&self, rows: &PaneRows, key: RowKey) -> SelectedRows {
        let tied = rows.tied_to(key);
        let mut in_focus =
            tied.runs.iter().cloned().flatten().filter(|row| tied.focus.contains(row));
        let has_finding = |&row: &u32| match rows.key(row as usize) {
            RowKey::Sass { offset, .. } => self.is_in_finding(&rows.view, offset),
            _ => false,
        };
        SelectedRows { foremost: in_focus.find(has_finding).unwrap_or(tied.foremost), ..tied }
    }
}

fn chain_frame(frame: &InlineFrame) -> ChainFrame {
    ChainFrame {
        file: frame.at.file,
        line: frame.at.line,
        function: frame.function.as_deref().map(|name| Name::new(name).short),
    }
}

/// The first screenful that has the most of these rows. A line's first instruction is often hoisted far above the rest.
fn densest(runs: &[Range<u32>]) -> Range<u32> {
    let (mut best, mut most) = (0..0, 0);
    for (index, first) in runs.iter().enumerate() {
        let limit = first.start + FOCUS_ROWS;
        let near = runs[index..].iter().take_while(|run| run.start < limit);
        let count: u32 = near.clone().map(|run| run.end.min(limit) - run.start).sum();
        if count > most {
            (best, most) = (first.start..near.last().unwrap_or(first).end, count);
        }
    }
    best
}

impl PaneRows {
    pub fn tied_to(&self, key: RowKey) -> SelectedRows {
        let runs = self.runs(self.tied_numbers(key));
        let mut focus = densest(&runs);
        // The calls that an instruction was inlined through can lie far apart.
        if self.pane == Pane::SOURCE
            && let Some(line) = self.file.and_then(|file| self.view.line_in(file, key))
            && let Some(row) = self.row_of(line)
        {
            focus = row as u32..row as u32 + 1;
        }
        SelectedRows { pane: self.pane, runs, foremost: focus.start, focus }
    }

    /// In rising order.
    fn tied_numbers(&self, key: RowKey) -> Vec<u32> {
        let view = &self.view;
        match (self.pane, key) {
            (Pane::SOURCE, RowKey::Source { line, .. }) => vec![line],
            (Pane::SOURCE, _) => {
                let here = view.frames_of(key).filter(|frame| Some(frame.at.file) == self.file);
                BTreeSet::from_iter(here.map(|frame| frame.at.line)).into_iter().collect()
            }
            (Pane::SASS, _) => {
                let code = view.function.code();
                view.instructions(key).into_iter().map(|index| code.offset_of(index)).collect()
            }
            (own, RowKey::Text { pane, line }) if pane == own => vec![line],
            _ => self.text_pane().map(|pane| view.tied_lines(&pane.lines, key)).unwrap_or_default(),
        }
    }
}

impl View {
    /// Where a row came from, and where each of its instructions did. A source line came from nowhere.
    fn frames_of(&self, key: RowKey) -> impl Iterator<Item = &InlineFrame> {
        let instructions = match key {
            RowKey::Source { .. } => Vec::new(),
            _ => self.instructions(key),
        };
        let inherited = instructions.into_iter().flat_map(|index| self.origins[index].chain.iter());
        self.chain_of(key).iter().chain(inherited)
    }

    /// The numbers of those `lines` that are tied to a row of another pane.
    pub(crate) fn tied_lines(&self, lines: &[TextLine], key: RowKey) -> Vec<u32> {
        let instructions = self.instructions(key);
        let innermost = self.chain_of(key).first().map(|frame| frame.at);
        let shares_instruction = |line: &TextLine| {
            let mut own = line.instructions.iter();
            own.any(|&index| instructions.binary_search(&(index as usize)).is_ok())
        };
        let shares_source = |other: &TextLine| match key {
            RowKey::Source { file, line } => {
                other.chain.iter().any(|frame| frame.at == SourceLine { file, line })
            }
            RowKey::Text { .. } => {
                (instructions.is_empty() || other.instructions.is_empty())
                    && other.chain.first().is_some_and(|frame| Some(frame.at) == innermost)
            }
            RowKey::Sass { .. } => false,
        };
        let tied = lines.iter().filter(|line| shares_instruction(line) || shares_source(line));
        tied.map(|line| line.number).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_row_does_not_draw_the_view_from_the_rest() {
        assert_eq!(densest(&[2..3, 25..30, 32..34]), 25..34);
        assert_eq!(densest(&[2..3, 8..12]), 2..12);
        assert_eq!(densest(&[0..40, 50..200]), 0..40);
    }
}
