//! A mnemonic with its modifiers.

use crate::{Class, Instruction, Mnemonic, Modifiers};

/// What an instruction does, apart from its operands: `LDG.E.128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    /// `LDG`
    pub mnemonic: Mnemonic,
    /// `E` and `128`
    pub modifiers: Modifiers,
}

impl Instruction {
    /// The kind of work that this instruction does. `None` for an unknown word.
    ///
    /// Arithmetic that only copies a value is a move, and an instruction that never runs does no work.
    pub fn class(&self) -> Option<Class> {
        let mnemonic = self.opcode()?.mnemonic;
        if self.never_runs() {
            return Some(Class::Other);
        }
        if matches!(mnemonic, Mnemonic::IMAD | Mnemonic::HFMA2) && self.moved().is_some() {
            return Some(Class::Move);
        }
        Some(mnemonic.class())
    }
}
