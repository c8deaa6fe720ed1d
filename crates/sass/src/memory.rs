//! Which memory an instruction touches, how, and how much of it.

use crate::{Instruction, Mnemonic, Operand};

/// An address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// The GPU's main memory.
    Global,
    /// The block's or the cluster's shared memory.
    Shared,
    /// The thread's stack.
    Local,
    /// The constant banks.
    Constant,
    /// Global, shared or local: the address decides at run time.
    Generic,
}

impl Space {
    /// A word such as `global`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Local => "local",
            Self::Constant => "constant",
            Self::Generic => "generic",
        }
    }
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemoryOperation {
    /// Memory to registers.
    Load,
    /// Registers to memory.
    Store,
    /// Updates memory and returns the old value.
    Atomic,
    /// Updates memory and returns nothing.
    Reduction,
    /// `LDGSTS`: loads from global memory, and stores as much to shared memory.
    CopyToShared,
}

/// A load, store or atomic of one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MemoryAccess {
    /// Where it goes. For a copy, where it reads.
    pub space: Space,
    /// What it does.
    pub operation: MemoryOperation,
    /// The bytes that each thread moves.
    pub bytes: u32,
}

const REGISTER_BYTES: u32 = 4;

impl Instruction {
    /// The access that this instruction makes. `None` if it never runs.
    ///
    /// Textures, tensor memory and bulk copies have none: their instructions do not hold a size.
    /// Neither has a constant that is an operand of arithmetic.
    pub fn memory_access(&self) -> Option<MemoryAccess> {
        use MemoryOperation::*;
        use Mnemonic::*;
        let opcode = self.opcode()?;
        let (space, operation) = match opcode.mnemonic {
            LDG | LDGMC => (Space::Global, Load),
            STG => (Space::Global, Store),
            ATOMG => (Space::Global, Atomic),
            RED | REDG => (Space::Global, Reduction),
            LDGSTS => (Space::Global, CopyToShared),
            LDS | LDSM => (Space::Shared, Load),
            STS | STSM | STAS => (Space::Shared, Store),
            ATOMS => (Space::Shared, Atomic),
            REDAS => (Space::Shared, Reduction),
            LDL => (Space::Local, Load),
            STL => (Space::Local, Store),
            LDC | ULDC | LDCU => (Space::Constant, Load),
            LD => (Space::Generic, Load),
            ST => (Space::Generic, Store),
            ATOM => (Space::Generic, Atomic),
            _ => return None,
        };
        if self.never_runs() {
            return None;
        }
        let bytes = if matches!(opcode.mnemonic, LDSM | STSM) {
            // Their modifiers count matrices, and each thread has a register or two of each.
            u32::from(self.operands().find_map(Operand::register_count)?) * REGISTER_BYTES
        } else {
            let named = opcode.modifiers.iter().find_map(|modifier| modifier.bytes());
            named.map_or(REGISTER_BYTES, u32::from)
        };
        Some(MemoryAccess { space, operation, bytes })
    }
}
