//! The instructions that are tied to one another by a register or a scoreboard.

use std::rc::Rc;

use cubinscope_protocol::{
    Answers, Badge, Links, ListLinks, Mention, Mentions, Refusal, TRACE, Tone,
};
use cubinscope_sass::Register;

use super::{instruction_of, line_of, mnemonic};
use crate::panes::PaneRows;
use crate::{Session, Spot, View};

const MOST_MENTIONS: usize = 6;

/// The value that a register holds at one instruction.
pub(super) struct Trace {
    pub register: Register,
    offset: u32,
    /// Rows of the listing, in order.
    writes: Vec<usize>,
    reads: Vec<usize>,
}

impl Trace {
    /// The one that the user chose.
    pub fn of(session: &Session, view: &View) -> Option<Rc<Self>> {
        let setting: String = session.setting(TRACE)?;
        let (name, offset) = setting.split_once(".0x")?;
        let register = Register::parse(name).filter(|register| register.number.is_some())?;
        let offset = u32::from_str_radix(offset, 16).ok()?;
        let row = view.listing.code().index_at(offset)?;
        Some(view.memo.keyed((register, row), || {
            let flow = view.listing.flow();
            let is_read = flow.reads(row).contains(register);
            let is_written = flow.writes(row).contains(register);
            let with_own = |mut rows: Vec<usize>, own: bool| {
                rows.extend(own.then_some(row));
                rows.sort_unstable();
                rows.dedup();
                rows
            };
            // What a write replaces is another value.
            let earlier = (is_read || !is_written).then(|| flow.writes_reaching(row, register));
            let writes = with_own(earlier.unwrap_or_default(), is_written);
            Self {
                register,
                offset,
                writes,
                reads: with_own(flow.reads_fed(row, register), is_read),
            }
        }))
    }
}

pub(crate) fn trace_badges(session: &Session, view: &View, spot: Spot) -> Vec<Badge> {
    let Some(trace) = Trace::of(session, view) else { return Vec::new() };
    let own = view.instructions(spot);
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
            tab: None,
        })
        .collect()
}

/// The nearest row of the SASS pane before or after `from` that the trace marks, wrapping at the ends.
pub(crate) fn next_traced(
    session: &Session,
    sheet: &PaneRows,
    from: usize,
    backwards: bool,
) -> Option<usize> {
    let trace = Trace::of(session, &sheet.view)?;
    let (here, rows) = (instruction_of(sheet, from), trace.writes.iter().chain(&trace.reads));
    let index = match backwards {
        true => rows.max_by_key(|&&row| (row < here, row)),
        false => rows.min_by_key(|&&row| (row <= here, row)),
    };
    sheet.row_of(sheet.view.listing.code().offset_of(*index?))
}

impl Answers<ListLinks> for Session {
    fn answer(&self, ListLinks { listing, offset }: ListLinks) -> Result<Links, Refusal> {
        let sheet = self.sheet(listing)?;
        let trace = Trace::of(self, &sheet.view).map(|trace| {
            let lists = [("written by", &trace.writes), ("read by", &trace.reads)];
            let lists = lists.map(|(title, rows)| mentions(&sheet, title.to_owned(), rows));
            (format!("{} at {:04x}", trace.register, trace.offset), lists.into())
        });
        let row = offset.and_then(|offset| sheet.view.listing.code().index_at(offset));
        let mut waits = row.map(|row| sheet.view.listing.flow().waits(row)).unwrap_or_default();
        waits.sort_by_key(|wait| (!wait.for_result, wait.scoreboard));
        let waits = waits
            .chunk_by(|one, next| {
                (one.for_result, one.scoreboard) == (next.for_result, next.scoreboard)
            })
            .map(|same| {
                let what =
                    if same[0].for_result { "the result of" } else { "the operands to be read by" };
                let title = format!("Waits on scoreboard {} for {what}", same[0].scoreboard);
                mentions(&sheet, title, &same.iter().map(|wait| wait.row).collect::<Vec<_>>())
            });
        Ok(Links { trace, waits: waits.collect() })
    }
}

fn mentions(sheet: &PaneRows, title: String, rows: &[usize]) -> Mentions {
    let mention = |&row: &usize| Mention {
        offset: sheet.view.listing.code().offset_of(row),
        mnemonic: mnemonic(&sheet.view, row).to_owned(),
        origin: line_of(sheet, row).map(|(file, line)| match Some(file) == sheet.file {
            true => format!("line {line}"),
            false => format!("{}:{line}", sheet.view.file_label(file)),
        }),
    };
    let first = rows.iter().take(MOST_MENTIONS).map(mention).collect();
    Mentions { title, first, more: rows.len().saturating_sub(MOST_MENTIONS) as u32 }
}
