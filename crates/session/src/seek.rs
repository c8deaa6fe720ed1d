//! Moving through a pane, finding text in it, and copying from it.

use cubinscope_protocol::{Answers, CopyRows, Found, Pane, Refusal, Seek, Step};

use crate::Session;
use crate::panes::PaneRows;

impl Answers<Seek> for Session {
    fn answer(&self, Seek { listing, from, step }: Seek) -> Result<Option<Found>, Refusal> {
        let sheet = self.sheet(listing)?;
        let Some(last) = sheet.len().checked_sub(1) else { return Ok(None) };
        let found = |row: usize, rank| Found { row: row as u32, place: sheet.place(row), rank };
        Ok(match step {
            Step::By(rows) => {
                let row = (from.saturating_add_signed(rows) as usize).min(last);
                // A label stands for the row below it, so going up must pass it.
                let passes_label = rows < 0 && row > 0 && sheet.is_label(row);
                Some(found(row - usize::from(passes_label), None))
            }
            Step::ToNumber(number) => Some(found(sheet.row_from(number).unwrap_or(last), None)),
            Step::ToTraced { backwards } => {
                let from = (from as usize).min(last);
                super::flow::next_traced(self, &sheet, from, backwards).map(|row| found(row, None))
            }
            Step::ToText { text, backwards } => {
                let rows = matching_rows(&sheet, &text.to_ascii_lowercase());
                let from = from as usize;
                let position = match backwards {
                    true => rows.iter().rposition(|&row| row <= from).or(rows.len().checked_sub(1)),
                    false => rows.iter().position(|&row| row >= from).or(rows.first().map(|_| 0)),
                };
                position.map(|position| {
                    found(rows[position], Some((position as u32 + 1, rows.len() as u32)))
                })
            }
        })
    }
}

/// A match in a label counts for the row below.
fn matching_rows(sheet: &PaneRows, needle: &str) -> Vec<usize> {
    struct LowerCase(Vec<Box<str>>);
    let lower_case = || {
        LowerCase((0..sheet.len()).map(|row| sheet.text(row).to_ascii_lowercase().into()).collect())
    };
    // Typing searches again at each key. Source text can be replaced, but is quick to read.
    let texts = match sheet.pane {
        Pane::Source => lower_case().into(),
        pane => sheet.view.memo.keyed(pane, lower_case),
    };
    let rows = (0..sheet.len()).filter(|&row| texts.0[row].contains(needle));
    let mut rows: Vec<_> = rows.map(|row| row + usize::from(sheet.is_label(row))).collect();
    rows.dedup();
    rows
}

impl Answers<CopyRows> for Session {
    fn answer(&self, CopyRows { listing, runs }: CopyRows) -> Result<String, Refusal> {
        let sheet = self.sheet(listing)?;
        let rows: Vec<_> = match runs.is_empty() {
            true => (0..sheet.len()).collect(),
            false => runs
                .iter()
                .flat_map(|run| run.start as usize..sheet.len().min(run.end as usize))
                .collect(),
        };
        Ok(rows.into_iter().map(|row| sheet.text(row) + "\n").collect())
    }
}
