//! Which rows are tied to a given one, through a register or a scoreboard.
//!
//! Each question walks the code from its row. A walk along a value skips the blocks that leave its register
//! alone, and ends where nothing can read it any more.

use cubinscope_sass::{Control, Register};

use super::Flow;
use super::condition::{Condition, Guard};
use super::path_walk::{Direction, PathWalk, Visitor};
use super::program::Transfer;
use super::registers::Slot;

/// One reason for an instruction to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wait {
    /// From 0 to 5.
    pub scoreboard: u8,
    /// The instruction that holds the scoreboard.
    pub row: usize,
    /// Whether it holds it until its result is written. If not, until its operands are read.
    pub for_result: bool,
}

impl Flow {
    /// The rows whose write of `register` may be the value that `row` finds there, in order.
    ///
    /// A call to a function elsewhere counts as a write of the registers that can hold its result.
    pub fn writes_reaching(&self, row: usize, register: Register) -> Vec<usize> {
        self.trace(Direction::Backward, row, register)
    }

    /// The rows that may read the value that `register` holds after `row`, in order.
    ///
    /// A call to a function elsewhere counts as a read of the registers that can hold its arguments.
    pub fn reads_fed(&self, row: usize, register: Register) -> Vec<usize> {
        self.trace(Direction::Forward, row, register)
    }

    /// A bit for each scoreboard that a row waits for, by its control bits or as a `DEPBAR`.
    pub fn wait_mask(&self, row: usize) -> u8 {
        self.program.steps[row].drains | self.program.steps[row].limits
    }

    /// The instructions that may still hold a scoreboard that `row` waits for, by scoreboard and row.
    pub fn waits(&self, row: usize) -> Vec<Wait> {
        let mut found = Vec::new();
        for scoreboard in
            (0..Control::SCOREBOARDS).filter(|number| self.wait_mask(row) >> number & 1 != 0)
        {
            let mut holders = Holders { flow: self, scoreboard, found: &mut found };
            PathWalk::run(self, Direction::Backward, row, Condition::ALWAYS, &mut holders);
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn trace(&self, direction: Direction, row: usize, register: Register) -> Vec<usize> {
        let Some(slot) = Slot::of(register) else { return Vec::new() };
        let condition = match direction {
            Direction::Backward if self.program.reads(row).any(|read| read == slot) => {
                self.when_read(row, slot)
            }
            Direction::Forward if self.program.writes(row).any(|written| written == slot) => {
                self.across_writes(row, slot, self.program.steps[row].guard.may_pass(slot))
            }
            _ => Condition::ALWAYS,
        };
        let mut value = Value { flow: self, slot, direction, found: Vec::new() };
        PathWalk::run(self, direction, row, condition, &mut value);
        value.found.sort_unstable();
        value.found.dedup();
        value.found
    }

    /// The cases in which a row does read one of its sources. The guard itself is always read.
    pub(super) fn when_read(&self, row: usize, slot: Slot) -> Condition {
        match self.program.steps[row].guard {
            Guard::If { predicate, .. } if predicate == slot => Condition::ALWAYS,
            guard => guard.may_pass(slot),
        }
    }

    /// What a condition of `owner` says on the other side of the predicates that a row changes.
    fn across_writes(&self, row: usize, owner: Slot, condition: Condition) -> Condition {
        if condition == Condition::ALWAYS
            || condition != Condition::NEVER && self.program.steps[row].may_change_any_predicate()
        {
            return Condition::ALWAYS;
        }
        self.program.writes(row).fold(condition, |left, written| left.across_write(owner, written))
    }

    /// What the guard of a block's last row must be for control to pass to this successor.
    pub(super) fn edge_guard(&self, from: usize, to: usize) -> Guard {
        let last = self.graph.blocks()[from].rows.end - 1;
        let step = &self.program.steps[last];
        let start = self.graph.blocks()[to].rows.start;
        match step.transfer {
            _ if self.program.writes(last).any(Slot::is_predicate) => Guard::Always,
            Transfer::Jump(target) if target as usize == last + 1 => Guard::Always,
            Transfer::Jump(_) if start != last + 1 => step.guard,
            Transfer::Jump(_) | Transfer::Exit | Transfer::Return if !step.has_second_condition => {
                step.guard.inverse()
            }
            _ => Guard::Always,
        }
    }
}

struct Value<'a> {
    flow: &'a Flow,
    slot: Slot,
    direction: Direction,
    found: Vec<usize>,
}

impl Visitor for Value<'_> {
    fn row(&mut self, row: usize, condition: Condition) -> Condition {
        let Self { flow, slot, .. } = *self;
        let step = &flow.program.steps[row];
        let calls_outside = step.transfer == Transfer::CallOutside;
        let [read, written] = flow.program.accesses(row);
        let writes = written.contains(&slot) || calls_outside && flow.convention.results.has(slot);
        let survives = if writes { step.guard.may_fail(slot) } else { Condition::ALWAYS };
        if self.direction == Direction::Backward {
            let before = flow.across_writes(row, slot, condition);
            if writes && before.and(step.guard.may_pass(slot)) != Condition::NEVER {
                self.found.push(row);
            }
            return before.and(survives);
        }
        let reads = read.contains(&slot) || calls_outside && flow.convention.arguments.has(slot);
        if reads && condition.and(flow.when_read(row, slot)) != Condition::NEVER {
            self.found.push(row);
        }
        flow.across_writes(row, slot, condition.and(survives))
    }

    fn may_find_from(&self, block: usize) -> bool {
        self.direction == Direction::Backward || self.flow.summaries()[block].live.has(self.slot)
    }

    fn skip(&self, block: usize, mut condition: Condition) -> Option<Condition> {
        let summary = &self.flow.summaries()[block];
        if summary.touched.has(self.slot) {
            return None;
        }
        if condition == Condition::ALWAYS || summary.may_change_any_predicate {
            return Some(Condition::ALWAYS);
        }
        let predicates = summary.written_predicates;
        predicates.for_each(|written| condition = condition.across_write(self.slot, written));
        Some(condition)
    }

    fn edge(&mut self, from: usize, to: usize, condition: Condition) -> Condition {
        let summary = &self.flow.summaries()[from];
        let guard = if to == from + 1 { summary.falls_if } else { summary.jumps_if };
        condition.and(guard.may_pass(self.slot))
    }
}

struct Holders<'a> {
    flow: &'a Flow,
    scoreboard: u8,
    found: &'a mut Vec<Wait>,
}

impl Visitor for Holders<'_> {
    fn row(&mut self, row: usize, condition: Condition) -> Condition {
        let (step, scoreboard) = (&self.flow.program.steps[row], self.scoreboard);
        let has = |mask: u8| mask >> scoreboard & 1 != 0;
        // An instruction waits first and takes its own scoreboard afterwards.
        if has(step.signals_write | step.signals_read) {
            self.found.push(Wait { scoreboard, row, for_result: has(step.signals_write) });
        }
        if has(step.drains) { Condition::NEVER } else { condition }
    }
}
