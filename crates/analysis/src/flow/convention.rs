//! What is taken for granted about code outside the section. `docs/dev/registers.md` says how we know.

use std::ops::RangeInclusive;

use cubinscope_sass::{Encoding, Register, RegisterFile};

use super::registers::{RegisterSet, Slot};

#[derive(Default)]
pub(super) struct Convention {
    /// Live from its first write on, whether or not anything reads it.
    pub stack_pointer: RegisterSet,
    /// What a callee that we cannot see may read.
    pub arguments: RegisterSet,
    /// What it may leave for its caller.
    pub results: RegisterSet,
    /// What a function that has saved one of them must have put back when it returns.
    pub preserved: RegisterSet,
}

/// The numbers of the general registers that carry arguments and results.
const VALUES: RangeInclusive<u16> = 4..=15;
const RETURN_ADDRESS: [Slot; 2] = [Slot(20), Slot(21)];
/// The frame pointer, and the registers above those for values.
const FRAME_POINTER: Slot = Slot(2);
const PRESERVED: RangeInclusive<u16> = 16..=254;
const FIRST_PRESERVED_UNIFORM: u8 = 36;

impl Convention {
    pub fn of(encoding: Encoding) -> Self {
        let results: RegisterSet = VALUES.map(Slot).collect();
        let mut arguments = results;
        // Before sm_70 the hardware keeps return addresses on a stack of its own.
        if encoding == Encoding::Wide {
            arguments.extend(RETURN_ADDRESS);
        }
        let uniform = (FIRST_PRESERVED_UNIFORM..=u8::MAX)
            .map_while(|at| Slot::of(Register { file: RegisterFile::Uniform, number: Some(at) }));
        Self {
            stack_pointer: Slot::of(Register::STACK_POINTER).into_iter().collect(),
            arguments,
            results,
            preserved: PRESERVED.map(Slot).chain([FRAME_POINTER]).chain(uniform).collect(),
        }
    }
}
