//! Moving through a pane, finding text in it, and copying from it.

use std::rc::Rc;

use cubinscope_protocol::{Answers, CopyRows, FoundRow, MatchRank, Pane, Refusal, Seek, SeekTo};

use crate::Session;
use crate::panes::PaneRows;

impl Answers<Seek> for Session {
    fn answer(&self, Seek { pane, from, to }: Seek) -> Result<Option<FoundRow>, Refusal> {
        let rows = self.pane_rows(pane)?;
        let Some(last) = rows.len().checked_sub(1) else { return Ok(None) };
        let found =
            |row: usize| FoundRow { row: row as u32, position: rows.position(row), rank: None };
        Ok(match to {
            SeekTo::RowsDown(count) => {
                let row = (from.saturating_add_signed(count) as usize).min(last);
                // A label stands for the row below it, so going up must pass it.
                let passes_label = count < 0 && row > 0 && rows.is_label(row);
                Some(found(row - usize::from(passes_label)))
            }
            SeekTo::Number(number) => Some(found(rows.row_from(number).unwrap_or(last))),
            SeekTo::Traced { backwards } => {
                let from = (from as usize).min(last);
                crate::flow::next_traced(self, &rows, from, backwards).map(found)
            }
            SeekTo::Text { text, backwards } => {
                let matches = matching_rows(&rows, &text.to_ascii_lowercase());
                nearest(&matches, from as usize, backwards).map(|index| FoundRow {
                    rank: Some(MatchRank {
                        ordinal: index as u32 + 1,
                        matches: matches.len() as u32,
                    }),
                    ..found(matches[index])
                })
            }
        })
    }
}

/// Which of some rising rows is `from` or the next after it, wrapping at the ends.
fn nearest(rows: &[usize], from: usize, backwards: bool) -> Option<usize> {
    let last = rows.len().checked_sub(1)?;
    if backwards {
        Some(rows.iter().rposition(|&row| row <= from).unwrap_or(last))
    } else {
        Some(rows.iter().position(|&row| row >= from).unwrap_or(0))
    }
}

/// A match in a label counts for the row below.
fn matching_rows(rows: &PaneRows, needle: &str) -> Vec<usize> {
    let lower_case =
        || (0..rows.len()).map(|row| rows.text(row).to_ascii_lowercase().into()).collect();
    // Typing searches again at each key. Source text can be replaced, but is quick to read.
    let texts = match rows.pane {
        Pane::SOURCE => Rc::new(lower_case()),
        pane => rows.view.cache.panes.lower_case.get(pane, lower_case),
    };
    let matches = (0..rows.len()).filter(|&row| texts[row].contains(needle));
    let mut matches: Vec<_> = matches.map(|row| row + usize::from(rows.is_label(row))).collect();
    matches.dedup();
    matches
}

impl Answers<CopyRows> for Session {
    fn answer(&self, CopyRows { pane, mut runs }: CopyRows) -> Result<String, Refusal> {
        let rows = self.pane_rows(pane)?;
        if runs.is_empty() {
            runs.push(0..u32::MAX);
        }
        let wanted =
            runs.iter().flat_map(|run| run.start as usize..rows.len().min(run.end as usize));
        Ok(wanted.map(|row| rows.text(row) + "\n").collect())
    }
}
