//! How many rounds of the source's loop one round of the machine's does.
//!
//! Unrolling multiplies two things by one factor: the copies of each statement, and the counter's step.
//! Neither shows the factor alone, since a statement may hold an inner loop that was unrolled whole,
//! and the source may count in steps of any size. So there is an answer only where they agree.

use std::collections::HashMap;
use std::hash::Hash;

use cubinscope_sass::{Instruction, MemoryOperation, Mnemonic, Moved, Register, Space};

use super::counter::addends;
use super::{Counter, LoopBody};

/// The most that an access moves unless the compiler may have merged it from several.
const WORD_BYTES: u32 = 4;

/// The instructions of one opcode that one statement became.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Barrier,
    Load { is_narrow: bool },
    Store { is_narrow: bool },
    Arithmetic,
}

impl Work {
    /// Addresses, spills and constants come and go with the compiler's choices, and tell nothing.
    fn of(instruction: &Instruction) -> Option<Self> {
        if instruction.is(Mnemonic::BAR) {
            return Some(Self::Barrier);
        }
        let Some(access) = instruction.memory_access() else {
            return (instruction.flops() > 0).then_some(Self::Arithmetic);
        };
        let is_narrow = access.bytes <= WORD_BYTES;
        match (access.space, access.operation) {
            (Space::Local | Space::Constant, _) => None,
            (_, MemoryOperation::Load) => Some(Self::Load { is_narrow }),
            _ => Some(Self::Store { is_narrow }),
        }
    }

    /// Whether each round of the source leaves at least one.
    fn is_never_merged(self) -> bool {
        matches!(
            self,
            Self::Barrier | Self::Load { is_narrow: true } | Self::Store { is_narrow: true }
        )
    }
}

impl LoopBody<'_> {
    /// `statement` tells which rows come from the same place in the source.
    pub fn unrolling<S: Eq + Hash>(
        &self,
        counter: Option<Counter>,
        statement: impl Fn(usize) -> S,
    ) -> Option<u64> {
        let step = counter.map(|counter| counter.step.unsigned_abs());
        if step == Some(1) {
            return Some(1);
        }
        let mut copies = HashMap::<_, u64>::new();
        for row in self.rows() {
            let instruction = self.code.get(row)?;
            let opcode = instruction.opcode()?;
            if let Some(work) = Work::of(&instruction) {
                *copies.entry((work, opcode.mnemonic, statement(row))).or_default() += 1;
            }
        }
        let copies: Vec<_> = copies.into_iter().map(|((work, ..), count)| (work, count)).collect();
        if copies.iter().any(|&(work, count)| count == 1 && work.is_never_merged()) {
            return Some(1);
        }
        let (counter, step) = (counter?, step?);
        let common = copies.iter().map(|&(_, count)| count).reduce(greatest_common_divisor)?;
        if common.is_multiple_of(step) && !self.counts_bytes(counter.register) {
            return Some(step);
        }
        // With a larger step, the copies must speak alone: a barrier, or one of all but the loads.
        let mut results = copies.iter().filter(|(work, _)| !matches!(work, Work::Load { .. }));
        let is_plain = copies.contains(&(Work::Barrier, common))
            || (results.clone().count() > 0 && results.all(|&(_, count)| count == common));
        (is_plain && common > 1 && step.is_multiple_of(common)).then_some(common)
    }

    /// Whether a counter becomes part of an address without being scaled.
    fn counts_bytes(&self, counter: Register) -> bool {
        let mut unscaled = vec![counter];
        // The second pass finds what a round hands to the next.
        for instruction in self.rows().chain(self.rows()).filter_map(|row| self.code.get(row)) {
            let addresses = instruction.operands().filter_map(|operand| operand.address());
            let mut parts =
                addresses.flat_map(|at| [at.base.filter(|_| at.scale == 1), at.uniform]);
            if parts.any(|part| part.is_some_and(|part| unscaled.contains(&part))) {
                return true;
            }
            let sources = match instruction.moved() {
                Some(Moved::Operand(source)) => vec![source],
                _ => addends(&instruction).unwrap_or_default(),
            };
            let is_fed =
                sources.iter().filter_map(|it| it.register()).any(|it| unscaled.contains(&it));
            if let Some(result) = instruction.destinations().next().and_then(|it| it.register()) {
                unscaled.retain(|&register| register != result || register == counter);
                if is_fed && result != counter {
                    unscaled.push(result);
                }
            }
        }
        false
    }
}

pub fn greatest_common_divisor(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { greatest_common_divisor(other, one % other) }
}
