//! The warps of one block, which take turns from barrier to barrier.

use std::sync::Arc;

use cubinscope_semantics::Operator;

use super::Machine;
use crate::lanes::{Lanes, Mask, Origin};
use crate::launch::Sample;
use crate::memory::Cells;
use crate::program::{BARRIER_RESULT, Slot};
use crate::warp::{Group, Wait, Warp};

pub(super) const BARRIERS: usize = 16;
/// More than any GPU gives a block.
const SHARED_BYTES: u32 = 384 << 10;
/// A warp runs at most so many steps in a row, so that one that spins lets the others go on.
const TURN: u64 = 1 << 16;

pub(crate) struct Block {
    warps: Vec<Warp>,
    /// The warp whose turn it is, and the step at which that ends.
    turn: (usize, u64),
}

#[derive(Default)]
pub(super) struct Barrier {
    /// The warps that arrived without waiting.
    arrivals: u32,
    /// Of the threads that wait: how many voted, how many for yes, and why that is unknown.
    voters: u32,
    votes: u32,
    unknown: Option<Origin>,
}

impl Block {
    pub fn new(machine: &Machine) -> Self {
        let warps = 0..machine.launch.threads().div_ceil(Mask::BITS);
        Self {
            warps: warps.map(|index| Warp::new(&machine.program, index)).collect(),
            turn: (0, 0),
        }
    }
}

impl Machine {
    pub fn start(&mut self, block: &mut Block, sample: Sample) {
        self.sample = sample;
        self.shared = Cells::new(if self.program.sees_shared { SHARED_BYTES } else { 0 });
        self.barriers = Default::default();
        block.turn = (0, self.steps + TURN);
        self.steps += 1;
        for warp in &mut block.warps {
            warp.start(self.launch.threads());
        }
    }

    /// Runs the block until it ends, which gives true, or until so many steps have been taken in all.
    pub fn resume(&mut self, block: &mut Block, limit: u64) -> bool {
        let program = Arc::clone(&self.program);
        let mut idle = 0;
        while self.steps < limit && self.fault.is_none() {
            if idle >= block.warps.len() {
                if block.warps.iter().all(|warp| warp.groups.is_empty()) {
                    return true;
                }
                self.unblock(&mut block.warps);
                idle = 0;
            }
            let (index, end) = block.turn;
            let warp = &mut block.warps[index];
            let next = if self.steps < end { warp.next_group() } else { None };
            let Some(mut group) = next else {
                idle = if self.steps < end { idle + 1 } else { 0 };
                block.turn = ((index + 1) % block.warps.len(), self.steps + TURN);
                continue;
            };
            idle = 0;
            while group.lanes != 0 && group.wait == Wait::None && self.steps < limit.min(end) {
                self.step(&program, warp, &mut group);
            }
            if group.lanes != 0 {
                warp.is_interrupted = group.wait == Wait::None;
                warp.groups.push(group);
            }
        }
        false
    }

    pub(super) fn arrive(
        &mut self,
        warp: &Warp,
        group: &mut Group,
        number: Slot,
        threads: Option<Slot>,
        waits: bool,
        reduces: Option<(Operator, Slot)>,
    ) {
        let first = group.lanes.trailing_zeros() as usize;
        let number = warp.slots[number].bits[first] as usize % BARRIERS;
        let barrier = &mut self.barriers[number];
        if !waits {
            barrier.arrivals = barrier.arrivals.saturating_add(1);
            return;
        }
        if let Some((_, vote)) = reduces {
            let vote = &warp.slots[vote];
            barrier.voters += group.lanes.count_ones();
            barrier.votes += (vote.set_lanes() & group.lanes).count_ones();
            if !vote.knows(group.lanes) {
                barrier.unknown = Some(vote.origin);
            }
        }
        let threads = threads.map(|slot| &warp.slots[slot]).filter(|count| count.knows(1 << first));
        let threads = threads.map(|count| count.bits[first] as u32).filter(|&count| count != 0);
        group.wait = Wait::Block {
            barrier: number,
            threads,
            reduces: reduces.map(|(operator, _)| operator),
        };
    }

    /// No group can run: opens a barrier that is complete, or else breaks the deadlock.
    fn unblock(&mut self, warps: &mut [Warp]) {
        self.steps += 1;
        let alive = warps.iter().filter(|warp| !warp.groups.is_empty()).count() as u32;
        let waits: Vec<_> = warps.iter().filter_map(common_wait).collect();
        for &wait in &waits {
            let Wait::Block { barrier, threads, .. } = wait else { continue };
            let waiting = waits.iter().filter(|other| **other == wait).count() as u32;
            let missing = threads
                .map_or(alive, |threads| threads.div_ceil(Mask::BITS))
                .saturating_sub(waiting);
            if let Some(left) = self.barriers[barrier].arrivals.checked_sub(missing) {
                self.barriers[barrier].arrivals = left;
                return self.open(warps, wait, true);
            }
        }
        // Lanes that were skipped or given up never came, or the kernel would hang.
        self.shared.give_up();
        for warp in warps.iter_mut() {
            if let Some(at) =
                warp.groups.iter().position(|group| !matches!(group.wait, Wait::Block { .. }))
            {
                let mut group = warp.groups.remove(at);
                let (row, why) = (group.row, Origin::at(group.row - 1, true));
                return self.lose(warp, &mut group, &[row], why);
            }
        }
        if let Some(wait) =
            warps.iter().flat_map(|warp| &warp.groups).map(|group| group.wait).next()
        {
            self.open(warps, wait, false);
        }
    }

    fn open(&mut self, warps: &mut [Warp], wait: Wait, is_complete: bool) {
        let Wait::Block { barrier, reduces, .. } = wait else { return };
        let arrivals = self.barriers[barrier].arrivals;
        let Barrier { voters, votes, mut unknown, .. } = std::mem::replace(
            &mut self.barriers[barrier],
            Barrier { arrivals, ..Barrier::default() },
        );
        let result = match reduces {
            Some(Operator::And) => u32::from(votes == voters),
            Some(Operator::Or) => u32::from(votes != 0),
            _ => votes,
        };
        for warp in warps {
            let Some(row) =
                warp.groups.iter().find(|group| group.wait == wait).map(|group| group.row - 1)
            else {
                continue;
            };
            warp.wake(|group| group.wait == wait);
            // Threads that were skipped or given up have not voted.
            if !is_complete || self.tallies[row].executed.get().is_none() {
                unknown = unknown.or(Some(Origin::at(row, false)));
            }
            if reduces.is_some() {
                let unknown =
                    unknown.map(|origin| Lanes::unknown(Origin { varies: false, ..origin }));
                warp.slots[BARRIER_RESULT] = unknown.unwrap_or(Lanes::splat(result.into()));
            }
        }
    }
}

/// What all groups of a warp wait for, if that is the same.
fn common_wait(warp: &Warp) -> Option<Wait> {
    let wait = warp.groups.first()?.wait;
    Some(wait).filter(|_| warp.groups.iter().all(|group| group.wait == wait))
}
