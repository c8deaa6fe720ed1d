//! Which registers hold a value that may still be read.
//!
//! A register is live where it is needed later and may have been written earlier. Needs flow
//! backward, with the predicate values under which they arise. A call into the section passes on
//! exactly what its callee does not overwrite.

use std::collections::BinaryHeap;
use std::ops::Range;

use super::condition::Guard;
use super::needs::{Needs, Saved};
use super::program::Transfer;
use super::registers::{RegisterSet, Slot};
use super::{Block, Flow};

/// The live registers at every row of a section.
pub struct Liveness {
    /// For each block, before its first row.
    entering: Vec<RegisterSet>,
    /// For each row.
    after: Vec<RegisterSet>,
}

impl Liveness {
    pub fn of(flow: &Flow) -> Self {
        let mut solver = Solver::new(flow);
        solver.summarize();
        let written = solver.written_before_blocks();
        let mut after = vec![RegisterSet::default(); flow.len()];
        let needed = solver.solve(Returns::ToCallers, 0, |row, needs| after[row] = needs);
        let mut entering = Vec::with_capacity(needed.len());
        let kept = flow.convention.stack_pointer;
        for (index, block) in flow.graph.blocks().iter().enumerate() {
            let mut written = written[index];
            entering.push((needed[index].registers | kept) & written);
            for row in block.rows.clone() {
                solver.add_writes(row, &mut written);
                after[row] = (after[row] | kept) & written;
            }
        }
        Self { entering, after }
    }

    pub fn before(&self, flow: &Flow, row: usize) -> RegisterSet {
        let block = flow.graph.block_of(row);
        if flow.graph.blocks()[block].rows.start == row {
            self.entering[block]
        } else {
            self.after[row - 1]
        }
    }

    pub fn after(&self, row: usize) -> RegisterSet {
        self.after[row]
    }

    /// The registers that are live before a row, live after it, or touched by it.
    #[inline]
    pub fn occupied(&self, flow: &Flow, row: usize) -> RegisterSet {
        let mut occupied = self.before(flow, row) | self.after(row);
        occupied.add_missing(flow.program.touched_by(row));
        occupied
    }

    /// The registers that are occupied at any row.
    pub fn ever_occupied(&self, flow: &Flow) -> RegisterSet {
        let touched = flow.program.touched().collect();
        self.entering.iter().chain(&self.after).fold(touched, |all, &live| all | live)
    }
}

/// What is needed after a return.
#[derive(Clone, Copy, PartialEq)]
enum Returns {
    Nothing,
    Everything,
    ToCallers,
}

/// What a routine does to registers, its callees included.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// What it may read before writing it.
    reads: RegisterSet,
    /// What may come out as it went in.
    spares: RegisterSet,
    writes: RegisterSet,
    /// What its callers need after their calls.
    awaited: RegisterSet,
}

struct Solver<'a> {
    flow: &'a Flow,
    summaries: Vec<Summary>,
    /// For each predicate, the registers that are written under it somewhere. Only for these can
    /// the direction of a branch end a range, so only these pay for being followed that closely.
    written_under: Vec<RegisterSet>,
    needs: Needs,
}

impl<'a> Solver<'a> {
    fn new(flow: &'a Flow) -> Self {
        let mut written_under = vec![RegisterSet::default(); Slot::COUNT];
        for (row, step) in flow.program.steps.iter().enumerate() {
            if let Guard::If { predicate, .. } = step.guard {
                written_under[predicate.index()].extend(flow.program.writes(row));
            }
        }
        let summaries = vec![Summary::default(); flow.graph.routines().len()];
        Self { flow, summaries, written_under, needs: Needs::new() }
    }

    /// Whether code that we cannot see may call a routine.
    fn is_open(&self, routine: usize) -> bool {
        let program = &self.flow.program;
        match routine {
            0 => !program.is_kernel,
            _ => {
                program.calls_through_pointers
                    || self.flow.graph.routines()[routine].callers.is_empty()
            }
        }
    }

    fn summarize(&mut self) {
        let (graph, convention) = (&self.flow.graph, &self.flow.convention);
        let Some(main) = graph.routines().first() else { return };
        let first = if self.is_open(0) || !main.callers.is_empty() { 0 } else { main.blocks.end };
        let mut pending = Worklist::new(graph.blocks().len(), first);
        while let Some(index) = pending.pop() {
            let block = &graph.blocks()[index];
            let writes = self.writes_of(block.rows.clone());
            if grow(&mut self.summaries[block.routine].writes, writes) {
                pending.extend(&graph.routines()[block.routine].callers);
            }
        }
        self.solve(Returns::Nothing, first, |_, _| {});
        self.solve(Returns::Everything, first, |_, _| {});
        for routine in 0..self.summaries.len() {
            if self.is_open(routine) {
                let summary = &mut self.summaries[routine];
                let saved = convention.preserved & summary.reads;
                summary.awaited = (convention.results | saved) & summary.writes;
            }
        }
    }

    /// What is needed before each block from `first` on. The last call of `after_row` for a row is final.
    fn solve(
        &mut self,
        returns: Returns,
        first: usize,
        mut after_row: impl FnMut(usize, RegisterSet),
    ) -> Vec<Saved> {
        let graph = &self.flow.graph;
        let mut needed = vec![Saved::default(); graph.blocks().len()];
        let mut pending = Worklist::new(needed.len(), first);
        while let Some(index) = pending.pop() {
            let block = &graph.blocks()[index];
            let at_end = self.pass(index, returns, &needed, &mut after_row);
            if let Some(callee) = block.callee.filter(|_| returns == Returns::ToCallers)
                && grow(&mut self.summaries[callee].awaited, at_end)
            {
                pending.extend(&graph.routines()[callee].returns);
            }
            let before = self.needs.save();
            let (routine, summary) =
                (&graph.routines()[block.routine], &mut self.summaries[block.routine]);
            let has_grown = routine.blocks.start == index
                && match returns {
                    Returns::Nothing => grow(&mut summary.reads, before.registers),
                    Returns::Everything => grow(&mut summary.spares, before.registers),
                    Returns::ToCallers => false,
                };
            if has_grown {
                pending.extend(&routine.callers);
            }
            if before != needed[index] {
                needed[index] = before;
                pending.extend(&block.predecessors);
            }
        }
        needed
    }

    /// Carries the needs from the end of a block to its start, and gives those at its end.
    fn pass(
        &mut self,
        index: usize,
        returns: Returns,
        needed: &[Saved],
        mut after_row: impl FnMut(usize, RegisterSet),
    ) -> RegisterSet {
        let flow = self.flow;
        let block = &flow.graph.blocks()[index];
        self.needs.reset(match (flow.transfer(block.rows.end - 1), returns) {
            (Transfer::Return, Returns::Everything) => RegisterSet::ALL,
            (Transfer::Return, Returns::ToCallers) => self.summaries[block.routine].awaited,
            _ => RegisterSet::default(),
        });
        for &next in &block.successors {
            let guard = flow.edge_guard(index, next);
            let narrowed = match guard {
                Guard::If { predicate, .. } => self.written_under[predicate.index()],
                Guard::Always | Guard::Never => RegisterSet::default(),
            };
            self.needs.join(&needed[next], guard, narrowed);
        }
        let at_end = self.needs.registers();
        for row in block.rows.clone().rev() {
            after_row(row, self.needs.registers());
            self.pass_row(row, block.callee);
        }
        at_end
    }

    #[inline(always)]
    fn pass_row(&mut self, row: usize, callee: Option<usize>) {
        let (flow, needs) = (self.flow, &mut self.needs);
        let step = &flow.program.steps[row];
        if step.may_change_any_predicate() {
            let after = needs.registers();
            let before = match (step.transfer, callee) {
                (Transfer::Call(_), Some(callee)) => {
                    self.summaries[callee].reads | after & self.summaries[callee].spares
                }
                (Transfer::CallOutside, _) => flow.convention.arguments | after,
                _ => after,
            };
            needs.reset(if step.is_conditional() { before | after } else { before });
        }
        let [reads, writes] = flow.accesses(row);
        if step.guard == Guard::Always {
            return needs.pass_plain(reads, writes);
        }
        needs.forget_predicates(writes);
        for &slot in writes {
            needs.write(slot, step.guard);
        }
        for &slot in reads {
            needs.read(slot, flow.when_read(row, slot));
        }
    }

    /// Adds what a row may write, its callee included.
    #[inline]
    fn add_writes(&self, row: usize, written: &mut RegisterSet) {
        let (flow, step) = (self.flow, &self.flow.program.steps[row]);
        written.add_missing(flow.accesses(row)[1]);
        match step.transfer {
            _ if !step.known => *written = RegisterSet::ALL,
            Transfer::Call(entry) => {
                let callee = flow.graph.blocks()[flow.graph.block_of(entry as usize)].routine;
                *written |= self.summaries[callee].writes;
            }
            Transfer::CallOutside => *written |= flow.convention.results,
            _ => {}
        }
    }

    fn writes_of(&self, rows: Range<usize>) -> RegisterSet {
        let mut written = RegisterSet::default();
        for row in rows {
            self.add_writes(row, &mut written);
        }
        written
    }

    /// The registers that something may have written before each block.
    fn written_before_blocks(&self) -> Vec<RegisterSet> {
        let (graph, blocks) = (&self.flow.graph, self.flow.graph.blocks());
        // Only a jump that we cannot follow leads to code that seems out of reach.
        let at_first = |block: &Block| match (block.is_reachable, block.is_padding) {
            (true, _) => RegisterSet::default(),
            (false, true) => self.flow.convention.stack_pointer,
            (false, false) => RegisterSet::ALL,
        };
        let mut written: Vec<_> = blocks.iter().map(at_first).collect();
        for (index, routine) in graph.routines().iter().enumerate() {
            if self.is_open(index) {
                written[routine.blocks.start] =
                    self.summaries[index].reads | self.flow.convention.stack_pointer;
            }
        }
        let before_last = |block: &Block| self.writes_of(block.rows.start..block.rows.end - 1);
        let writes_before_last: Vec<_> = blocks.iter().map(before_last).collect();
        // The worklist gives its highest number first, and here the first block should be first.
        let flip = |index: usize| blocks.len() - 1 - index;
        let mut pending = Worklist::new(blocks.len(), 0);
        while let Some(index) = pending.pop().map(flip) {
            let block = &blocks[index];
            let before_last = written[index] | writes_before_last[index];
            let mut after = before_last;
            self.add_writes(block.rows.end - 1, &mut after);
            let entry = block.callee.map(|callee| graph.routines()[callee].blocks.start);
            let onward = block.successors.iter().map(|&next| (next, after));
            for (next, set) in onward.chain(entry.map(|entry| (entry, before_last))) {
                if grow(&mut written[next], set) {
                    pending.extend(&[flip(next)]);
                }
            }
        }
        written
    }
}

/// Adds to a set, and tells whether that changed it.
fn grow(set: &mut RegisterSet, more: RegisterSet) -> bool {
    let is_new = !(more - *set).is_empty();
    *set |= more;
    is_new
}

/// Blocks to look at again, the last first.
struct Worklist {
    heap: BinaryHeap<usize>,
    is_queued: Vec<bool>,
}

impl Worklist {
    /// Holds the blocks from `first` on. Earlier ones count as queued, so they never get in.
    fn new(blocks: usize, first: usize) -> Self {
        Self { heap: (first..blocks).collect(), is_queued: vec![true; blocks] }
    }

    fn pop(&mut self) -> Option<usize> {
        self.heap.pop().inspect(|&block| self.is_queued[block] = false)
    }

    fn extend(&mut self, blocks: &[usize]) {
        let is_new = |&block: &usize| !std::mem::replace(&mut self.is_queued[block], true);
        self.heap.extend(blocks.iter().copied().filter(is_new));
    }
}
