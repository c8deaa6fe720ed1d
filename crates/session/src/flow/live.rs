//! What is live at one instruction, by the lines that produced it.

use std::collections::BTreeSet;

use cubinscope_core::{Holder, Origin};
use cubinscope_protocol::{Answers, ListLive, Live, LiveGroup, Quote, Refusal};
use cubinscope_sass::Register;

use super::pressure::{Demands, in_words};
use super::{line_of, quote};
use crate::Session;
use crate::view::SourceLine;

const MOST_LINES: usize = 4;
const LONGEST_QUOTE: usize = 120;

impl Answers<ListLive> for Session {
    fn answer(&self, ListLive { pane, number }: ListLive) -> Result<Live, Refusal> {
        let pane_rows = self.pane_rows(pane)?;
        let (view, demands) = (&pane_rows.view, Demands::of(&pane_rows.view));
        let selected = number.and_then(|number| pane_rows.row_of(number));
        let selected =
            selected.map(|row| view.instructions(pane_rows.key(row))).unwrap_or_default();
        let (row, which) = match demands.busiest(selected.iter().copied()) {
            Some(row) if selected.len() == 1 => (row, ""),
            Some(row) => (row, ", the busiest of the selection"),
            None => (demands.peak_row, ", the peak"),
        };
        let mut holders = Vec::new();
        if row < view.length {
            holders = view.function.register_holders(row, |writer| line_of(&pane_rows, writer));
        }
        let group = |holder: Holder<SourceLine>| {
            let general = holder.general();
            let (lines, note) = match holder.origin {
                Origin::Words(words) => (BTreeSet::new(), words),
                Origin::Lines(lines) if lines.len() <= MOST_LINES => (lines, String::new()),
                Origin::Lines(lines) => {
                    let note = format!("and {} more", lines.len() - MOST_LINES);
                    (lines, note)
                }
            };
            let quote = |at: SourceLine| Quote {
                file: at.file,
                line: at.line,
                text: quote(self, view, at, LONGEST_QUOTE),
            };
            LiveGroup {
                general,
                registers: holder.registers.iter().map(Register::to_string).collect(),
                lines: lines.into_iter().take(MOST_LINES).map(quote).collect(),
                note,
            }
        };
        let groups = holders.into_iter().map(group).collect();
        let demand = demands.at(view, row);
        Ok(Live {
            offset: demand.offset,
            column: (row / demands.rows_per_column()) as u32,
            summary: format!("At `{:04x}`{which}: {}", demand.offset, in_words(demand)),
            groups,
        })
    }
}
