//! What is live at one instruction, by the lines that produced it.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_api::words::listed;
use cubinscope_protocol::{Answers, ListLive, Live, LiveGroup, Quote, Refusal};
use cubinscope_sass::{Register, RegisterFile};

use super::pressure::{Demands, in_words};
use super::{line_of, mnemonic, quote};
use crate::Session;
use crate::panes::PaneRows;
use crate::view::SourceLine;

const MOST_LINES: usize = 4;
const LONGEST_QUOTE: usize = 120;
const STACK_POINTER: Register = Register { file: RegisterFile::General, number: Some(1) };

/// Where a value comes from.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Lines(BTreeSet<SourceLine>),
    Words(String),
}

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
        let mut origins = BTreeMap::<_, Vec<_>>::new();
        if row < view.length {
            for register in view.function.liveness().occupied(view.function.flow(), row).iter() {
                origins.entry(origin(&pane_rows, row, register)).or_default().push(register);
            }
        }
        let group = |(origin, registers): (Origin, Vec<Register>)| {
            let (lines, note) = match origin {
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
                general: registers.iter().filter(|it| it.file == RegisterFile::General).count()
                    as u32,
                registers: registers.iter().map(Register::to_string).collect(),
                lines: lines.into_iter().take(MOST_LINES).map(quote).collect(),
                note,
            }
        };
        let mut groups: Vec<_> = origins.into_iter().map(group).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.general));
        let demand = demands.at(view, row);
        Ok(Live {
            offset: demand.offset,
            column: (row / demands.rows_per_column()) as u32,
            summary: format!("At `{:04x}`{which}: {}", demand.offset, in_words(demand)),
            groups,
        })
    }
}

fn origin(pane_rows: &PaneRows, row: usize, register: Register) -> Origin {
    if register == STACK_POINTER {
        return Origin::Words("the stack pointer".to_owned());
    }
    let flow = pane_rows.view.function.flow();
    let writers = if flow.writes(row).contains(register) {
        vec![row]
    } else {
        flow.writes_reaching(row, register)
    };
    let lines: BTreeSet<_> =
        writers.iter().filter_map(|&writer| line_of(pane_rows, writer)).collect();
    if !lines.is_empty() {
        return Origin::Lines(lines);
    }
    let mnemonics: BTreeSet<_> =
        writers.iter().map(|&writer| mnemonic(&pane_rows.view, writer)).collect();
    Origin::Words(if !mnemonics.is_empty() {
        listed(mnemonics.into_iter().map(|name| format!("`{name}`")), MOST_LINES)
    } else if pane_rows.view.function.is_kernel() {
        "no write that we know of".to_owned()
    } else {
        "the caller".to_owned()
    })
}
