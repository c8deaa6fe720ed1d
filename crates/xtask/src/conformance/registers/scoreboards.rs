//! No tool of NVIDIA's prints the scoreboard fields, so they are checked against the registers.
//!
//! If the fields are where we think, the first instruction that needs a result, or that overwrites an
//! operand, comes after a wait for the right scoreboard. The same count with each scoreboard's
//! number off by one shows how much of that chance would give.

use cubinscope_core::{Function, RegisterSet};
use cubinscope_sass::MemoryOperation;

use super::Score;
use crate::report::{self, count};

#[derive(Default)]
pub struct Audit {
    pub(super) results: Score,
    pub(super) operands: Score,
    pub(super) off_by_one: Score,
    /// Waits that link to an instruction that holds their scoreboard.
    linked: Score,
}

impl Audit {
    pub fn add(&mut self, function: &Function) {
        let flow = function.flow();
        for (row, instruction) in function.code().iter().enumerate() {
            let Some(control) = instruction.control() else { continue };
            let (reads, writes) = (flow.reads(row), flow.writes(row));
            let written = control.write_barrier.map_or(0, |number| 1 << number);
            if let Some(number) = control.write_barrier
                && let Some(waits) = waits_until(function, row, writes, |at| flow.reads(at))
            {
                self.results.add(waits & written != 0);
                self.off_by_one.add(waits >> ((number + 1) % 6) & 1 != 0);
            }
            // Predicates and uniform registers are read at once. A written result proves the reads done.
            if let Some(number) = control.read_barrier
                && let Some(waits) =
                    waits_until(function, row, reads.general(), |at| flow.writes(at))
            {
                self.operands.add(waits & (1 << number | written) != 0);
            }
            if flow.wait_mask(row) != 0 && function.is_kernel() {
                self.linked.add(!flow.waits(row).is_empty());
            }
        }
    }
}

/// The scoreboards waited for up to the first instruction of the block that touches `registers`.
///
/// `None` if there is none, or if that one goes through a queue itself, which keeps its order.
fn waits_until(
    function: &Function,
    row: usize,
    registers: RegisterSet,
    touched: impl Fn(usize) -> RegisterSet,
) -> Option<u8> {
    let (flow, code) = (function.flow(), function.code());
    let end = flow.graph().blocks()[flow.graph().block_of(row)].rows.end;
    let first = (row + 1..end).find(|&later| !(touched(later) & registers).is_empty())?;
    let (holder, user) = (code.get(row)?, code.get(first)?);
    let is_plain = holder.guard().is_none() && user.guard().is_none();
    let is_queued = user.control()?.write_barrier.is_some()
        || user.memory_access().is_some_and(|access| access.operation == MemoryOperation::Load);
    if !is_plain || is_queued {
        return None;
    }
    Some((row + 1..=first).fold(0, |waits, later| waits | flow.wait_mask(later)))
}

pub fn report(audits: &[(u32, Audit)]) {
    let columns = ["GPU", "Results awaited", "Operands awaited", "Off by one", "Waits linked"];
    report::table("Scoreboard fields against register dependencies", &columns);
    for (sm, audit) in audits {
        let [results, operands, off_by_one, linked] =
            [audit.results, audit.operands, audit.off_by_one, audit.linked]
                .map(|score| format!("{} of {}", score.percent(), count(score.total)));
        report::row(&[&format!("sm_{sm}"), &results, &operands, &off_by_one, &linked]);
    }
}
