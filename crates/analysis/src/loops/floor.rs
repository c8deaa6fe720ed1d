//! The fewest cycles that one round of a loop can take for one warp.
//!
//! The stall counts of the control bits fix when each instruction may issue. Waits for scoreboards,
//! for barriers and for callees only add to that, and are left out. Where the loop has branches, each
//! figure is that of the way round that is cheapest for it.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_sass::{Class, Encoding, Instruction, Modifier, RegisterFile};

use super::LoopBody;
use super::units::{self, Unit};

/// The one architecture on which the delays below were measured, with `tests/fixtures/loops`.
const MEASURED_SM: u32 = 90;
/// From a branch that is taken to the next instruction, whatever its stall count.
const TAKEN_BRANCH_CYCLES: u64 = 10;
/// What `IMAD.WIDE` and `IMAD.HI` take beyond their stall count.
const WIDE_MULTIPLY_CYCLES: u64 = 2;
/// Even and odd registers lie in two banks, and each bank delivers one in a cycle. An instruction has
/// this many cycles to collect its operands, and issues late if that is not enough.
const OPERAND_READ_CYCLES: u64 = 3;

/// Lower bounds for one round, in cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Floor {
    /// The sum of the stall counts, with each inner loop counted once. The others count an inner loop
    /// as often as it is known to run.
    pub stall_counts: u64,
    /// One for each instruction, or for each pair that issues together.
    pub issue_slots: u64,
    /// The stall counts, with the delays that they do not show.
    pub issue: u64,
    /// The part of `issue` that is spent waiting for register banks.
    pub register_banks: u64,
    units: [u64; Unit::ALL.len()],
}

/// What is known of a loop inside the one that is measured.
#[derive(Clone, Copy)]
pub struct InnerLoop {
    pub floor: Floor,
    pub trip_count: u64,
}

impl Floor {
    pub fn cycles(&self) -> u64 {
        self.issue.max(self.busiest_unit().map_or(0, |(_, cycles)| cycles))
    }

    pub fn busiest_unit(&self) -> Option<(Unit, u64)> {
        let used = Unit::ALL.into_iter().zip(self.units).filter(|&(_, cycles)| cycles > 0);
        used.max_by_key(|&(_, cycles)| cycles)
    }

    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            stall_counts: join(self.stall_counts, other.stall_counts),
            issue_slots: join(self.issue_slots, other.issue_slots),
            issue: join(self.issue, other.issue),
            register_banks: join(self.register_banks, other.register_banks),
            units: std::array::from_fn(|unit| join(self.units[unit], other.units[unit])),
        }
    }
}

impl LoopBody<'_> {
    /// `inner` tells of the loops inside, by their index. `None` if a word of the loop is unknown.
    pub fn floor(&self, inner: impl Fn(usize) -> Option<InnerLoop>) -> Option<Floor> {
        let mut costs = BTreeMap::new();
        for &block in &self.blocks {
            let repeats = self.repeats_at(block, &inner);
            costs.insert(block, self.block_floor(block)?.zip(repeats, u64::saturating_add));
        }
        // The least that it takes from the start of a round to the end of each block.
        let mut least = BTreeMap::from([(self.header, costs[&self.header])]);
        let mut pending = BTreeSet::from([self.header]);
        while let Some(block) = pending.pop_first() {
            for &next in self.block(block).successors.iter().filter(|&&next| next != self.header) {
                let Some(&cost) = costs.get(&next) else { continue };
                let this_way = least[&block].zip(cost, u64::saturating_add);
                let best =
                    least.get(&next).map_or(this_way, |&known| known.zip(this_way, u64::min));
                if least.insert(next, best) != Some(best) {
                    pending.insert(next);
                }
            }
        }
        let rounds = self.latches().filter_map(|latch| {
            let round = *least.get(&latch)?;
            Some(Floor { issue: round.issue.saturating_add(self.branch_delay(latch)), ..round })
        });
        rounds.reduce(|one, other| one.zip(other, u64::min))
    }

    /// The rounds after the first of an inner loop that starts at this block.
    fn repeats_at(&self, block: usize, inner: impl Fn(usize) -> Option<InnerLoop>) -> Floor {
        let starts_here = |&index: &usize| {
            index != self.index && self.flow.graph().loops()[index].header == block
        };
        let Some(inner) = self.block(block).innermost_loop.filter(starts_here).and_then(inner)
        else {
            return Floor::default();
        };
        let repeats = inner.trip_count.saturating_sub(1);
        let repeated = inner.floor.zip(inner.floor, |cycles, _| cycles.saturating_mul(repeats));
        Floor { stall_counts: 0, ..repeated }
    }

    /// What the way back from a latch takes beyond the stall count of its branch.
    fn branch_delay(&self, latch: usize) -> u64 {
        let falls_through = latch + 1 == self.header;
        match self.code.get(self.block(latch).rows.end - 1) {
            Some(branch) if branch.sm() == MEASURED_SM && !falls_through => {
                TAKEN_BRANCH_CYCLES.saturating_sub(stall_count(&branch).unwrap_or(0))
            }
            _ => 0,
        }
    }

    fn block_floor(&self, block: usize) -> Option<Floor> {
        let (mut floor, mut banks) = (Floor::default(), RegisterBanks::default());
        for row in self.block(block).rows.clone() {
            let instruction = self.code.get(row)?;
            let stall = stall_count(&instruction)?;
            if instruction.sm() == MEASURED_SM {
                if units::is_wide_multiply(&instruction) {
                    floor.issue += WIDE_MULTIPLY_CYCLES;
                } else {
                    let wait = banks.read(&instruction, floor.issue);
                    floor.register_banks += wait;
                    floor.issue += wait;
                }
            }
            floor.stall_counts += stall;
            floor.issue += stall;
            floor.issue_slots += stall.min(1);
            if let Some((unit, cycles)) = units::occupied(&instruction) {
                floor.units[unit as usize] += u64::from(cycles);
            }
        }
        Some(floor)
    }
}

/// Before sm_70, a count of 0 issues two instructions together. Since then each takes a cycle.
fn stall_count(instruction: &Instruction) -> Option<u64> {
    let least = u8::from(Encoding::of(instruction.sm()) == Encoding::Wide);
    Some(instruction.control()?.stall.max(least).into())
}

#[derive(Default)]
struct RegisterBanks {
    /// The cycle from which each bank is free.
    free_at: [u64; 2],
    /// The registers that may be in the reuse cache. In doubt one is, which keeps the floor a floor.
    cached: BTreeSet<u8>,
}

impl RegisterBanks {
    /// Reads the operands of an instruction that is due at cycle `due`, and gives how late it issues.
    fn read(&mut self, instruction: &Instruction, due: u64) -> u64 {
        if !matches!(instruction.class(), Some(Class::Fp16 | Class::Fp32 | Class::Integer)) {
            return 0;
        }
        let mut is_reused = BTreeMap::<u8, bool>::new();
        for operand in instruction.sources() {
            if let Some(register) = operand.register().filter(|it| it.file == RegisterFile::General)
                && let Some(number) = register.number
            {
                *is_reused.entry(number).or_default() |= operand.has(Modifier::Reuse);
            }
        }
        let mut reads = [0; 2];
        for (number, is_reused) in is_reused {
            if !self.cached.remove(&number) {
                reads[usize::from(number % 2)] += 1;
            }
            if is_reused {
                self.cached.insert(number);
            }
        }
        let last_read = self.free_at.iter().zip(reads).map(|(free, reads)| free + reads).max();
        let issued = due.max(last_read.unwrap_or(0).saturating_sub(OPERAND_READ_CYCLES));
        for (free, reads) in self.free_at.iter_mut().zip(reads) {
            *free = issued.max(*free) + reads;
        }
        issued - due
    }
}
