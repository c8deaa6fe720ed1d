//! A warp: its registers, and the groups into which branches have split it.
//!
//! As recorded on sm_90: the smaller side of a branch runs first, and a group that runs does not merge
//! with another by reaching its instruction. Groups that were set aside at one instruction do merge,
//! if all jumped there or all fell through.

use std::collections::BTreeMap;

use cubinscope_semantics::Operator;

use crate::lanes::{LANES, Lanes, Mask, each};
use crate::memory::{Cells, STACK_TOP, WORD};
use crate::program::{CONVERGENCE_BARRIERS, Program, Slot};

/// Deeper in a thread's stack, values are not kept.
const STACK_BYTES: u32 = 8 << 10;

pub(crate) struct Warp {
    /// Its place in the block.
    pub index: u32,
    /// The program's places, then its temporaries.
    pub slots: Vec<Lanes>,
    /// The lanes that have not exited.
    pub alive: Mask,
    /// All but the one that is running.
    pub groups: Vec<Group>,
    /// Whether the last of `groups` was running, and only had to stop for our sake.
    pub is_interrupted: bool,
    pub stack: Cells,
    /// How often each branch has gone round its loop on an assumption.
    pub rounds: BTreeMap<usize, u32>,
}

/// Lanes that run together.
#[derive(Clone)]
pub(crate) struct Group {
    pub lanes: Mask,
    /// The next step.
    pub row: usize,
    pub wait: Wait,
    /// Whether it took the branch at which it was last set aside.
    pub has_jumped: bool,
    /// Where the calls that it is in will return, the innermost last.
    pub returns: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Wait {
    None,
    /// For the lanes that a convergence barrier holds.
    Convergence(Slot),
    /// For these lanes.
    Lanes(Mask),
    Block {
        barrier: usize,
        threads: Option<u32>,
        reduces: Option<Operator>,
    },
}

impl Warp {
    pub fn new(program: &Program, index: u32) -> Self {
        Self {
            index,
            slots: vec![Lanes::ZERO; program.places.len() + program.temporaries],
            alive: 0,
            groups: Vec::new(),
            is_interrupted: false,
            stack: Cells::new(STACK_BYTES * LANES as u32),
            rounds: BTreeMap::new(),
        }
    }

    /// Starts over, as part of a block of so many threads.
    ///
    /// Registers start as zeros, since compiled code reads one that it never set only for bits
    /// that it then drops.
    pub fn start(&mut self, threads: u32) {
        let lanes = (threads - self.index * Mask::BITS).min(Mask::BITS);
        self.alive = Mask::MAX >> (Mask::BITS - lanes);
        self.slots.fill(Lanes::ZERO);
        self.groups = vec![Group {
            lanes: self.alive,
            row: 0,
            wait: Wait::None,
            has_jumped: false,
            returns: Vec::new(),
        }];
        self.stack.forget();
        self.rounds.clear();
    }

    /// Where a byte of a lane's local memory lies in `stack`, which grows with the depth.
    pub fn stack_address(address: u64, lane: usize) -> u64 {
        let word = u64::from(WORD);
        let depth = (STACK_TOP as u32).wrapping_sub(address as u32 | (WORD - 1)) / WORD;
        (u64::from(depth) * LANES as u64 + lane as u64) * word + address % word
    }

    /// Takes out a group that can run.
    pub fn next_group(&mut self) -> Option<Group> {
        if std::mem::take(&mut self.is_interrupted) {
            return self.groups.pop();
        }
        let last = self.groups.len().checked_sub(1)?;
        let ready = self.groups.iter().rposition(|group| group.wait == Wait::None);
        // The last to arrive goes straight on.
        let oldest = if ready.is_some() { last } else { 0 };
        if let Some(complete) = (oldest..=last).rev().find(|&at| self.is_complete(&self.groups[at]))
        {
            self.release(complete);
            return self.groups.pop();
        }
        let mut group = self.groups.remove(ready?);
        let place = (Wait::None, group.row, group.has_jumped);
        for other in self.groups.extract_if(.., |it| (it.wait, it.row, it.has_jumped) == place) {
            group.lanes |= other.lanes;
        }
        Some(group)
    }

    /// The lanes with which these are to meet at a convergence barrier.
    pub fn held_by(&self, barrier: Slot, lanes: Mask) -> Mask {
        let record = &self.slots[barrier];
        each(lanes & record.known).next().map_or(0, |lane| record.bits[lane] as Mask)
    }

    /// A bit for each convergence barrier that holds these lanes.
    pub fn open_barriers(&self, lanes: Mask) -> u16 {
        let open = (0..CONVERGENCE_BARRIERS)
            .filter(|&barrier| self.held_by(barrier, lanes) & lanes == lanes);
        open.fold(0, |mask, barrier| mask | 1 << barrier)
    }

    pub fn set_barrier(&mut self, barrier: Slot, lanes: Mask, held: Mask) {
        let record = &mut self.slots[barrier];
        record.known |= lanes;
        for lane in each(lanes) {
            record.bits[lane] = held.into();
        }
    }

    /// Nobody waits for these lanes at the barrier any more.
    pub fn leave_barrier(&mut self, barrier: Slot, lanes: Mask) {
        let held = self.held_by(barrier, lanes);
        self.set_barrier(barrier, held & !lanes, held & !lanes);
        self.set_barrier(barrier, lanes, 0);
    }

    fn awaited(&self, group: &Group) -> Mask {
        let others = match group.wait {
            Wait::Convergence(barrier) => self.held_by(barrier, group.lanes),
            Wait::Lanes(lanes) => lanes,
            Wait::None | Wait::Block { .. } => 0,
        };
        others & self.alive | group.lanes
    }

    fn is_complete(&self, group: &Group) -> bool {
        if matches!(group.wait, Wait::None | Wait::Block { .. }) {
            return false;
        }
        let waiting = self.groups.iter().filter(|other| other.wait == group.wait);
        let arrived = waiting.fold(0, |lanes, other| lanes | other.lanes);
        self.awaited(group) & !arrived == 0
    }

    /// Ends the wait of a group, and of those that it waited for.
    pub fn release(&mut self, at: usize) {
        let (wait, awaited) = (self.groups[at].wait, self.awaited(&self.groups[at]));
        let released = self.wake(|group| group.wait == wait && group.lanes & awaited != 0);
        if let Wait::Convergence(barrier) = wait {
            self.set_barrier(barrier, released, 0);
        }
    }

    /// Lets the chosen groups go on, as one where they are at the same place. Gives their lanes.
    pub fn wake(&mut self, is_chosen: impl Fn(&Group) -> bool) -> Mask {
        let mut woken: Vec<Group> = Vec::new();
        for group in self.groups.extract_if(.., |group| is_chosen(group)) {
            match woken.iter_mut().find(|other| other.row == group.row) {
                Some(other) => other.lanes |= group.lanes,
                None => woken.push(Group { wait: Wait::None, ..group }),
            }
        }
        let lanes = woken.iter().fold(0, |lanes, group| lanes | group.lanes);
        self.groups.append(&mut woken);
        lanes
    }
}
