//! The parts of the operands in brackets.

use super::{Operand, Role};
use crate::{Modifier, Register, RegisterFile, Value};

const DESCRIPTOR: &str = "desc";

/// `base * scale + uniform + offset`: `[R2.X4+UR4+0x10]`, or `desc[UR4][R2.64]`.
///
/// A register that reads as zero is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The part that differs from thread to thread.
    pub base: Option<Register>,
    /// Whether `base` is the first of a pair that holds 64 bits. The text does not always show it.
    pub base_is_wide: bool,
    /// 1, 4, 8 or 16.
    pub scale: u8,
    /// The part that the warp shares.
    pub uniform: Option<Register>,
    /// Whether `uniform` is the first of a pair.
    pub uniform_is_wide: bool,
    /// The uniform registers that hold a cache policy, where the text shows them. They are not added.
    pub descriptor: Option<Register>,
    /// The bytes added to the registers.
    pub offset: i64,
}

/// `c[bank][index+offset]`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Bank 0 holds the driver's values and the kernel's parameters.
    pub bank: u8,
    /// A register that adds to the offset. Never one that reads as zero.
    pub index: Option<Register>,
    /// Bytes into the bank.
    pub offset: i64,
}

impl Operand {
    /// The parts of an address in global, shared, local or generic memory.
    pub fn address(self) -> Option<Address> {
        if !self.is_address() {
            return None;
        }
        let has_descriptor = self.words().next() == Some(DESCRIPTOR);
        let scale = self.suffixes().iter().find_map(|suffix| match suffix {
            Modifier::X4 => Some(4),
            Modifier::X8 => Some(8),
            Modifier::X16 => Some(16),
            _ => None,
        });
        let mut address = Address {
            base: None,
            base_is_wide: false,
            scale: scale.unwrap_or(1),
            uniform: None,
            uniform_is_wide: false,
            descriptor: None,
            offset: 0,
        };
        let pieces = self.template.pieces().iter();
        let values = pieces.filter_map(|piece| Some((piece, piece.value(self.site)?)));
        for (position, (piece, value)) in values.enumerate() {
            let is_wide = || self.registers_at(piece, Role::Source).is_some_and(|count| count > 1);
            match value {
                Value::Register(Register { number: None, .. }) => {}
                Value::Register(register) if has_descriptor && position == 0 => {
                    address.descriptor = Some(register);
                }
                Value::Register(register) if register.file == RegisterFile::General => {
                    address.base = Some(register);
                    address.base_is_wide = self.has(Modifier::Bits64) || is_wide();
                }
                Value::Register(register) => {
                    address.uniform = Some(register);
                    address.uniform_is_wide = is_wide();
                }
                Value::Integer(offset) => address.offset = offset as i64,
                Value::Float(_) | Value::Target(_) => {}
            }
        }
        Some(address)
    }

    pub(super) fn is_address(self) -> bool {
        let mut texts = self.texts().map(|(_, text)| text);
        match texts.next() {
            Some("[") => true,
            // A bulk copy names a descriptor alone.
            Some(DESCRIPTOR) => texts.filter(|text| *text == "[").count() > 1,
            _ => false,
        }
    }

    /// The parts of an operand in a numbered constant bank.
    pub fn constant(self) -> Option<Constant> {
        if self.words().next() != Some("c") {
            return None;
        }
        Constant::of(self.values())
    }
}

impl Constant {
    /// From the registers and numbers of a constant operand, left to right.
    #[inline]
    pub fn of(mut values: impl Iterator<Item = Value>) -> Option<Self> {
        let Value::Integer(bank) = values.next()? else { return None };
        let mut constant = Self { bank: bank as u8, index: None, offset: 0 };
        for value in values {
            match value {
                Value::Register(index) if index.number.is_some() => constant.index = Some(index),
                Value::Integer(offset) => constant.offset = offset as i64,
                _ => {}
            }
        }
        Some(constant)
    }
}
