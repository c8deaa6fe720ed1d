//! What each block does to the registers, worked out once so that a walk along a value can skip most blocks.

use super::Flow;
use super::condition::Guard;
use super::program::Transfer;
use super::registers::RegisterSet;

pub(super) struct BlockSummary {
    /// What any row may read or write.
    pub touched: RegisterSet,
    pub written_predicates: RegisterSet,
    pub may_change_any_predicate: bool,
    /// What some path from the block's start may read before it is overwritten. Unlike
    /// [`Liveness`](super::Liveness) this follows no guards and lets a callee return to any caller,
    /// which makes it cheap, and never too small.
    pub live: RegisterSet,
    /// When control passes to the next block, and when to any other.
    pub falls_if: Guard,
    pub jumps_if: Guard,
    /// What is written with no guard.
    overwritten: RegisterSet,
}

impl Flow {
    /// By block.
    pub(super) fn summaries(&self) -> &[BlockSummary] {
        self.summaries.get_or_init(|| {
            let blocks = 0..self.graph.blocks().len();
            let mut summaries: Vec<_> = blocks.map(|block| self.summarise(block)).collect();
            self.spread_live(&mut summaries);
            summaries
        })
    }

    fn summarise(&self, block: usize) -> BlockSummary {
        let here = &self.graph.blocks()[block];
        let guard = |falls: bool| {
            let next = here.successors.iter().find(|&&next| falls == (next == block + 1));
            next.map_or(Guard::Always, |&next| self.edge_guard(block, next))
        };
        let none = RegisterSet::default();
        let mut summary = BlockSummary {
            touched: none,
            written_predicates: none,
            may_change_any_predicate: false,
            live: none,
            falls_if: guard(true),
            jumps_if: guard(false),
            overwritten: none,
        };
        for row in here.rows.clone().rev() {
            let (step, [reads, writes]) = (&self.program.steps[row], self.program.accesses(row));
            for &slot in writes {
                summary.touched.set(slot, true);
                if slot.is_predicate() {
                    summary.written_predicates.set(slot, true);
                }
                if step.guard == Guard::Always {
                    summary.overwritten.set(slot, true);
                    summary.live.set(slot, false);
                }
            }
            for &slot in reads {
                summary.touched.set(slot, true);
                summary.live.set(slot, true);
            }
            summary.may_change_any_predicate |= step.may_change_any_predicate();
            if step.transfer == Transfer::CallOutside {
                summary.touched |= self.convention.arguments | self.convention.results;
                summary.live |= self.convention.arguments;
            }
        }
        summary
    }

    fn spread_live(&self, summaries: &mut [BlockSummary]) {
        let (blocks, routines) = (self.graph.blocks(), self.graph.routines());
        let mut before: Vec<_> = blocks.iter().map(|block| block.predecessors.clone()).collect();
        // A routine's end stands after the blocks, between its returns and the blocks after its calls.
        for routine in routines {
            let end = before.len();
            before.push(routine.returns.iter().copied().collect());
            for &call in &routine.callers {
                before[routine.blocks.start].push(call);
                for &next in &blocks[call].successors {
                    before[next].push(end);
                }
            }
        }
        let mut live: Vec<_> = summaries.iter().map(|summary| summary.live).collect();
        live.resize(before.len(), RegisterSet::default());
        let (mut pending, mut is_pending) = (Vec::from_iter(0..live.len()), vec![true; live.len()]);
        while let Some(next) = pending.pop() {
            is_pending[next] = false;
            for &from in &before[next] {
                let overwritten = summaries.get(from).map(|it| it.overwritten).unwrap_or_default();
                let grown = live[from] | (live[next] - overwritten);
                if grown != live[from] {
                    live[from] = grown;
                    if !std::mem::replace(&mut is_pending[from], true) {
                        pending.push(from);
                    }
                }
            }
        }
        for (summary, live) in summaries.iter_mut().zip(live) {
            summary.live = live;
        }
    }
}
