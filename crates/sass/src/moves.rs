//! The instructions that only copy a value.
//!
//! To keep every unit busy, the compiler spells many moves as arithmetic: `IMAD.MOV.U32 R0, RZ, RZ, R1`,
//! or `HFMA2.MMA R0, -RZ, RZ, 1.875, 0`, whose two halves are the bits of a constant.

use arrayvec::ArrayVec;

use crate::{Immediate, Instruction, Mnemonic, Modifier, Operand};

/// What a move puts into its destination.
#[derive(Clone, Copy)]
pub enum Moved {
    /// A number that the instruction holds. `RZ` is 0.
    Bits(u64),
    /// A register or a constant.
    Operand(Operand),
}

impl Instruction {
    /// What this instruction copies into its first operand, if that is all it does. It may be guarded.
    pub fn moved(&self) -> Option<Moved> {
        use Mnemonic::*;
        let opcode = self.opcode()?;
        let has_only =
            |allowed: &[Modifier]| opcode.modifiers.iter().all(|it| allowed.contains(it));
        let sources = || self.operands().skip(1).take(5).collect::<ArrayVec<_, 5>>();
        match opcode.mnemonic {
            MOV | MOV32I | MOV64IUR | UMOV => match sources()[..] {
                [source] => copy_of(source),
                // A second source is a mask of the bytes to write.
                _ => None,
            },
            IMAD | UIMAD if has_only(&[Modifier::MOV, Modifier::U32]) => match sources()[..] {
                [a, b, c] if a.is_zero() || b.is_zero() => copy_of(c),
                [a, b, c] if b.integer() == Some(1) && c.is_zero() => copy_of(a),
                _ => None,
            },
            HFMA2 if has_only(&[Modifier::MMA]) => match sources()[..] {
                [a, b, high, low] if a.is_zero() && a.is_negated() && b.is_zero() => {
                    let (Immediate::Half(high), Immediate::Half(low)) =
                        (high.immediate()?, low.immediate()?)
                    else {
                        return None;
                    };
                    Some(Moved::Bits(u64::from(high) << u16::BITS | u64::from(low)))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

fn copy_of(source: Operand) -> Option<Moved> {
    if source.is_negated() || source.is_inverted() {
        return None;
    }
    if source.is_zero() {
        return Some(Moved::Bits(0));
    }
    Some(match source.immediate() {
        Some(immediate) => Moved::Bits(immediate.bits()),
        None => Moved::Operand(source),
    })
}
