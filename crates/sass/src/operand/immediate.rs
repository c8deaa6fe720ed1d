//! Numbers that an instruction holds, bit for bit. The text of a NaN leaves most of them out.

use super::{Operand, OperandKind};
use crate::table::{Format, Piece};

/// A number in an instruction. Bits that the word has no room for are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Immediate {
    /// With the sign that the text gives it.
    Integer(i128),
    /// The bits of a half. A packed pair is two operands, the high half first.
    Half(u16),
    /// The bits of a float. A bfloat16 is the top half of one.
    Single(u32),
    /// The bits of a double.
    Double(u64),
}

impl Immediate {
    /// The bits. A negative integer is extended to all 64.
    pub fn bits(self) -> u64 {
        match self {
            Self::Integer(integer) => integer as u64,
            Self::Half(bits) => bits.into(),
            Self::Single(bits) => bits.into(),
            Self::Double(bits) => bits,
        }
    }
}

impl Operand {
    /// The number, if the operand is an integer.
    pub fn integer(self) -> Option<i128> {
        match self.kind() {
            OperandKind::Integer(integer) => Some(integer),
            _ => None,
        }
    }

    /// The number, if the operand is one.
    pub fn immediate(self) -> Option<Immediate> {
        if let Some(integer) = self.integer() {
            return Some(Immediate::Integer(integer));
        }
        let Some(Piece::Field(field)) = self.template.pieces().first() else { return None };
        let at_top = field.bits.extract(self.site.word) << (u64::BITS - field.bits.width());
        match field.format {
            Format::Half => Some(Immediate::Half((at_top >> (u64::BITS - u16::BITS)) as u16)),
            Format::Single => Some(Immediate::Single((at_top >> (u64::BITS - u32::BITS)) as u32)),
            Format::Double => Some(Immediate::Double(at_top)),
            _ => None,
        }
    }
}
