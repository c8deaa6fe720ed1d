//! Runs the blocks of a launch, one step of one group at a time.

mod access;
mod block;
mod compute;
mod constants;
mod control;
mod skip;
mod traffic;

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;

use cubinscope_sass::Space;
use foldhash::fast::FixedState;

use crate::cost::{Cost, Request, Service};
use crate::lanes::{Lanes, Mask, Origin};
use crate::launch::Sample;
use crate::memory::Cells;
use crate::program::{Action, Condition, Slot, Step};
use crate::warp::{Group, Warp};
use crate::{Fault, Launch, Program, Tally};

pub(crate) use block::Block;

/// So many words of memory are read, written or cleared in the time of one step.
const WORDS_IN_STEP: usize = 16;

/// The distinct requests of one instruction to shared memory, with what each costs.
pub(crate) type Trace = HashMap<(Request, Service), Cost, FixedState>;

/// What lasts for the whole launch, and what the warps of the current block share.
pub(crate) struct Machine {
    pub program: Arc<Program>,
    pub launch: Launch,
    /// The allocations by number. Without them, all that is loaded from global memory is unknown.
    pub global: Option<Vec<Vec<u8>>>,
    /// The first thing that a launch on given memory could not do.
    pub fault: Option<Fault>,
    pub tallies: Vec<Tally>,
    pub traces: BTreeMap<usize, Trace>,
    /// The parameters that were not given, and in which pointers were assumed.
    pub assumed_pointers: Vec<usize>,
    /// Instructions run, and other work of about that size.
    pub steps: u64,
    /// Whether `traces` holds every request that was made.
    pub has_whole_traces: bool,
    traced: usize,
    /// The words that the current instruction has read or written one by one.
    moved_words: usize,
    banks: BTreeMap<u8, Cells>,
    joins: skip::Joins,
    sample: Sample,
    shared: Cells,
    barriers: [block::Barrier; block::BARRIERS],
}

/// The lanes in which a condition holds, and those in which that is unknown.
#[derive(Clone, Copy, Default)]
struct Decision {
    yes: Mask,
    unsure: Mask,
    origin: Origin,
}

impl Decision {
    fn of(condition: Condition, warp: &Warp, lanes: Mask) -> Self {
        match condition {
            Condition::Always => Self { yes: lanes, ..Self::default() },
            Condition::Never => Self::default(),
            Condition::Is(slot, wanted) => {
                let value = &warp.slots[slot];
                let holds = if wanted { value.set_lanes() } else { !value.set_lanes() };
                let origin = value.origin_in(lanes);
                Self { yes: lanes & value.known & holds, unsure: lanes & !value.known, origin }
            }
        }
    }

    /// The lanes in which it may hold.
    fn lanes(&self) -> Mask {
        self.yes | self.unsure
    }
}

/// One execution of one instruction.
struct Execution<'a> {
    warp: &'a mut Warp,
    step: &'a Step,
    row: usize,
    guard: Decision,
}

impl Machine {
    pub fn new(program: Arc<Program>, launch: Launch, global: Option<Vec<Vec<u8>>>) -> Self {
        let tally = |step: &Step| {
            let traffic = |space| if step.may_touch(space) { Some(Box::default()) } else { None };
            Tally {
                global: traffic(Space::Global),
                shared: if step.matrix_bytes > 0 {
                    Some(Box::default())
                } else {
                    traffic(Space::Shared)
                },
                ..Tally::default()
            }
        };
        let mut machine = Self {
            tallies: program.steps.iter().map(tally).collect(),
            program,
            launch,
            global,
            fault: None,
            traces: BTreeMap::new(),
            assumed_pointers: Vec::new(),
            steps: 0,
            has_whole_traces: true,
            traced: 0,
            moved_words: 0,
            banks: BTreeMap::new(),
            joins: skip::Joins::new(),
            sample: Sample { index: [0; 3], weight: 1 },
            shared: Cells::default(),
            barriers: Default::default(),
        };
        machine.fill_banks();
        machine
    }

    /// Runs a group's next instruction. A group that is left without lanes is gone.
    fn step(&mut self, program: &Program, warp: &mut Warp, group: &mut Group) {
        self.steps += 1;
        let row = group.row;
        let Some(step) = program.steps.get(row) else {
            return self.lose(warp, group, &[0], Origin::at(row.saturating_sub(1), true));
        };
        group.row += 1;
        let mut guard = Decision::of(step.guard, warp, group.lanes);
        if guard.unsure != 0 && step.is_collective {
            (guard.yes, guard.unsure) = (0, guard.lanes());
        }
        let (tally, weight) = (&mut self.tallies[row], self.sample.weight);
        tally.executed.add(1, weight);
        tally.lanes.add(group.lanes.count_ones().into(), weight);
        tally.threads.add(guard.yes.count_ones().into(), weight);
        if guard.unsure != 0 {
            tally.lose_guard(guard.origin.dependency);
        } else {
            self.note_assumption(row, guard.origin);
        }
        let mut execution = Execution { warp, step, row, guard };
        if guard.lanes() != 0 {
            self.compute(&mut execution, program.places.len(), group.lanes);
            for action in &step.actions {
                self.act(&mut execution, action);
            }
        }
        self.transfer(execution, group);
    }

    fn act(&mut self, it: &mut Execution, action: &Action) {
        match action {
            &Action::Assign { to, from, is_high } => {
                let (lanes, alive) = self.reach(it, to);
                let Ok([target, value]) = it.warp.slots.get_disjoint_mut([to, from]) else {
                    return;
                };
                write(target, value, it.guard, lanes, alive, is_high);
            }
            Action::Opaque { uniform_if } => {
                let is_uniform = |slots: &[Slot]| {
                    slots.iter().all(|&slot| !it.warp.slots[slot].varies_in(it.guard.lanes()))
                };
                let origin = Origin::at(it.row, !uniform_if.as_deref().is_some_and(is_uniform));
                if it.step.matrix_bytes > 0 {
                    self.count_matrices(it);
                } else {
                    self.tallies[it.row].lose_traffic(origin.dependency);
                }
                self.has_whole_traces &= !it.step.may_touch(Space::Shared);
                if it.step.stores {
                    self.fail(Fault::Unknown { row: it.row });
                    if it.step.may_touch(Space::Local) {
                        it.warp.stack.forget();
                    }
                }
                for &slot in &it.step.writes {
                    self.assign_unknown(it, slot, origin);
                }
            }
            _ => {
                self.access(it, action);
                let growth = take(&mut self.shared.growth) + take(&mut it.warp.stack.growth);
                self.steps += ((growth + take(&mut self.moved_words)) / WORDS_IN_STEP) as u64;
            }
        }
    }

    /// The lanes that a write to this slot sets for sure, and those whose values still matter.
    /// A uniform register is kept in every lane.
    fn reach(&self, it: &Execution, slot: Slot) -> (Mask, Mask) {
        if self.program.is_uniform[slot] && it.guard.yes != 0 {
            return (Mask::MAX, Mask::MAX);
        }
        (it.guard.yes, it.warp.alive)
    }

    fn assign(&self, it: &mut Execution, slot: Slot, value: &Lanes) {
        let (lanes, alive) = self.reach(it, slot);
        write(&mut it.warp.slots[slot], value, it.guard, lanes, alive, false);
    }

    fn assign_unknown(&self, it: &mut Execution, slot: Slot, origin: Origin) {
        let (lanes, alive) = self.reach(it, slot);
        let target = &mut it.warp.slots[slot];
        if alive & !lanes == 0 {
            (target.known, target.relative, target.origin) = (0, 0, origin);
        } else {
            self.assign(it, slot, &Lanes::unknown(origin));
        }
    }

    fn note_assumption(&mut self, row: usize, origin: Origin) {
        if origin.is_assumed {
            let large = &mut self.tallies[row].assumed.large;
            *large = large.union(origin.dependency.arguments);
        }
    }

    fn fail(&mut self, fault: Fault) {
        if self.global.is_some() && self.fault.is_none() {
            self.fault = Some(fault);
        }
    }
}

#[inline]
fn write(
    target: &mut Lanes,
    value: &Lanes,
    guard: Decision,
    lanes: Mask,
    alive: Mask,
    is_high: bool,
) {
    if lanes != 0 {
        target.write(value, lanes, alive, is_high);
    }
    if guard.unsure != 0 {
        target.forget(guard.unsure, alive, guard.origin.union(value.origin_in(guard.unsure)));
    }
}
