//! The double constants of FP64 instructions, which the compiler spreads over moves and banks.

use cubinscope_sass::{Constant, Moved, OperandKind, Register};

use super::DataFlow;

/// Looks up the double at an offset of a bank. `None` for a parameter or a variable.
pub type BankReader<'a> = &'a dyn Fn(Constant) -> Option<f64>;

/// The constants that an FP64 instruction computes with, left to right.
pub(super) fn literals(data: &DataFlow, row: usize, in_bank: BankReader) -> Vec<f64> {
    let literal = |kind| match kind {
        OperandKind::Float(value) => Some(value),
        OperandKind::Constant(constant) => in_bank(constant),
        OperandKind::Register(low) => {
            let high = Register { number: Some(low.number?.checked_add(1)?), ..low };
            let [low, high] = [low, high].map(|half| known_bits(data, row, half).map(u64::from));
            Some(f64::from_bits(high? << u32::BITS | low?))
        }
        _ => None,
    };
    data.at(row).sources().filter_map(|operand| literal(operand.kind())).collect()
}

/// What `row` finds in a register, if one instruction always puts a number there.
fn known_bits(data: &DataFlow, row: usize, register: Register) -> Option<u32> {
    let [writer] = data.writers(row, register)[..] else { return None };
    let instruction = data.at(writer);
    let Moved::Bits(bits) = instruction.moved().filter(|_| instruction.guard().is_none())? else {
        return None;
    };
    // A move of 64 bits fills a pair.
    let is_high_half = instruction.operands().next()?.register() != Some(register);
    Some(if is_high_half { bits >> u32::BITS } else { bits } as u32)
}
