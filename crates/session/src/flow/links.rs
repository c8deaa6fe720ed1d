//! The instructions that are tied to one another by a register or a scoreboard.

use std::rc::Rc;

use cubinscope_protocol::{
    Answers, Badge, Links, ListLinks, Mention, Mentions, Refusal, Tone, TracedValue, setting,
};
use cubinscope_sass::Register;

use super::{instruction_of, line_of, mnemonic};
use crate::panes::PaneRows;
use crate::{RowKey, Session, View};

const MOST_MENTIONS: usize = 6;

/// The value that a register holds at one instruction.
pub(super) struct Trace {
    pub register: Register,
    offset: u32,
    /// Rows of the function, in order.
    writes: Vec<usize>,
    reads: Vec<usize>,
}

impl Trace {
    /// The one that the user chose.
    pub fn of(session: &Session, view: &View) -> Option<Rc<Self>> {
        let chosen: String = session.setting(setting::TRACE)?;
        let (name, offset) = chosen.split_once(".0x")?;
        let register = Register::parse(name).filter(|register| register.number.is_some())?;
        let offset = u32::from_str_radix(offset, 16).ok()?;
        let row = view.function.code().index_at(offset)?;
        Some(view.cache.flow.trace.get((register, row), || {
            let flow = view.function.flow();
            let is_read = flow.reads(row).contains(register);
            let is_written = flow.writes(row).contains(register);
            let with_own = |mut rows: Vec<usize>, own: bool| {
                if own {
                    rows.push(row);
                }
                rows.sort_unstable();
                rows.dedup();
                rows
            };
            // What a write replaces is another value.
            let earlier = if is_read || !is_written {
                flow.writes_reaching(row, register)
            } else {
                Vec::new()
            };
            let writes = with_own(earlier, is_written);
            Self {
                register,
                offset,
                writes,
                reads: with_own(flow.reads_fed(row, register), is_read),
            }
        }))
    }
}

pub(crate) fn trace_badges(session: &Session, view: &View, key: RowKey) -> Vec<Badge> {
    let Some(trace) = Trace::of(session, view) else { return Vec::new() };
    let own = view.instructions(key);
    let kinds = [("writes", &trace.writes, Tone::Warning), ("reads", &trace.reads, Tone::Plain)];
    let kinds = kinds.into_iter();
    kinds
        .filter(|(_, rows, _)| own.iter().any(|row| rows.binary_search(row).is_ok()))
        .map(|(verb, _, tone)| Badge {
            text: format!("{verb} {}", trace.register),
            meaning: format!(
                "Tied to {} at {:04x}. Step with [ and ].",
                trace.register, trace.offset
            ),
            tone,
            ..Badge::default()
        })
        .collect()
}

/// The nearest row of the SASS pane before or after `from` that the trace marks, wrapping at the ends.
pub(crate) fn next_traced(
    session: &Session,
    pane_rows: &PaneRows,
    from: usize,
    backwards: bool,
) -> Option<usize> {
    let trace = Trace::of(session, &pane_rows.view)?;
    let (here, rows) = (instruction_of(pane_rows, from), trace.writes.iter().chain(&trace.reads));
    let index = if backwards {
        rows.max_by_key(|&&row| (row < here, row))
    } else {
        rows.min_by_key(|&&row| (row <= here, row))
    };
    pane_rows.row_of(pane_rows.view.function.code().offset_of(*index?))
}

impl Answers<ListLinks> for Session {
    fn answer(&self, ListLinks { pane, offset }: ListLinks) -> Result<Links, Refusal> {
        let pane_rows = self.pane_rows(pane)?;
        let trace = Trace::of(self, &pane_rows.view).map(|trace| TracedValue {
            title: format!("{} at {:04x}", trace.register, trace.offset),
            writes: mentions(&pane_rows, "written by".to_owned(), &trace.writes),
            reads: mentions(&pane_rows, "read by".to_owned(), &trace.reads),
        });
        let row = offset.and_then(|offset| pane_rows.view.function.code().index_at(offset));
        let mut waits =
            row.map(|row| pane_rows.view.function.flow().waits(row)).unwrap_or_default();
        waits.sort_by_key(|wait| (!wait.for_result, wait.scoreboard));
        let waits = waits
            .chunk_by(|one, next| {
                (one.for_result, one.scoreboard) == (next.for_result, next.scoreboard)
            })
            .map(|same| {
                let what =
                    if same[0].for_result { "the result of" } else { "the operands to be read by" };
                let title = format!("Waits on scoreboard {} for {what}", same[0].scoreboard);
                mentions(&pane_rows, title, &same.iter().map(|wait| wait.row).collect::<Vec<_>>())
            });
        Ok(Links { trace, waits: waits.collect() })
    }
}

fn mentions(pane_rows: &PaneRows, title: String, rows: &[usize]) -> Mentions {
    let mention = |&row: &usize| Mention {
        offset: pane_rows.view.function.code().offset_of(row),
        mnemonic: mnemonic(&pane_rows.view, row).to_owned(),
        origin: line_of(pane_rows, row).map(|at| pane_rows.view.line_label(at, pane_rows.file)),
    };
    let first = rows.iter().take(MOST_MENTIONS).map(mention).collect();
    Mentions { title, first, more: rows.len().saturating_sub(MOST_MENTIONS) as u32 }
}
