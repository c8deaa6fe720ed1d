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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Code, Encoding};

    #[test]
    fn a_move_is_no_arithmetic_and_what_never_runs_does_no_work() {
        let words = [
            // HFMA2.MMA R2, -RZ, RZ, 0, 0
            0x001fe200000001ff_00000000ff027435,
            // HFMA2.MMA R2, -R3, RZ, 0, 0
            0x001fe200000001ff_0000000003027435,
            // @!PT LDS RZ, [RZ]
            0x000fe20000000800_00000000fffff984,
        ];
        let bytes = Encoding::Wide.write(&words);
        let classes = Vec::from_iter(Code::new(90, &bytes).iter().map(|it| it.class()));
        assert_eq!(classes, [Class::Move, Mnemonic::HFMA2.class(), Class::Other].map(Some));
    }
}
