//! What each operator gives, bit for bit.

mod float;
mod format;

use std::cmp::Ordering;

use crate::{Comparison, Mode, Operator, Shuffle, Type};

impl Operator {
    /// Operands that the operator does not take are ignored.
    ///
    /// It is inlined so that a loop over lanes with a fixed operator and type compiles to vector code.
    #[inline(always)]
    pub fn evaluate(self, ty: Type, [a, b, c]: [u64; 3]) -> u64 {
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Carry if ty.bits() < u64::BITS => {
                u64::from(a.wrapping_add(b).wrapping_add(c) > ty.mask())
            }
            Self::Carry => u64::from(a.checked_add(b).and_then(|sum| sum.checked_add(c)).is_none()),
            Self::Negate | Self::Absolute if ty == Type::F64 && format::is_nan(ty, a) => a,
            Self::Negate if ty.is_float() => a ^ ty.sign_bit(),
            Self::Negate => a.wrapping_neg(),
            Self::Absolute if ty.is_float() => a & !ty.sign_bit(),
            Self::Absolute => (ty.extend(a) as i64).unsigned_abs(),
            Self::Min | Self::Max if ty.is_float() => float::pick(ty, self == Self::Min, a, b),
            Self::Min => rank(ty, rank(ty, a).min(rank(ty, b))),
            Self::Max => rank(ty, rank(ty, a).max(rank(ty, b))),
            Self::MinOrNan | Self::MaxOrNan => float::pick_or_nan(ty, self == Self::MinOrNan, a, b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Not => !a,
            Self::ShiftLeft => a.unbounded_shl(b as u32),
            Self::ShiftRight if ty.is_signed() => {
                (ty.extend(a) as i64).unbounded_shr(b as u32) as u64
            }
            Self::ShiftRight => a.unbounded_shr(b as u32),
            Self::CountOnes => a.count_ones().into(),
            Self::ReverseBits => a.reverse_bits() >> (u64::BITS - ty.bits()),
            Self::HighestBit => highest_bit(ty, a),
            Self::Permute => permute(a | b << u32::BITS, c),
            Self::Compare(comparison) if ty.is_float() => {
                comparison.holds(float::compare(ty, a, b)).into()
            }
            Self::Compare(Comparison { less, equal, greater, .. }) => {
                let (a, b) = (rank(ty, a), rank(ty, b));
                u64::from(less & (a < b) | equal & (a == b) | greater & (a > b))
            }
            Self::Select if a != 0 => b,
            Self::Select => c,
            Self::Part(index) => a.unbounded_shr(u32::from(index) * ty.bits()),
            Self::Join => a | b << (ty.bits() / 2),
            Self::Convert(from, mode) if from.is_float() || ty.is_float() => {
                float::convert(from, ty, mode, a)
            }
            Self::Convert(from, _) => from.extend(a),
            Self::FloatAdd(mode) => float::add(ty, mode, a, b),
            Self::FloatMultiply(mode) => float::multiply(ty, mode, a, b),
            Self::FusedMultiplyAdd(mode) => float::fused_multiply_add(ty, mode, a, b, c),
            Self::Round(mode) => float::round_to_whole(ty, mode, a),
            Self::Saturate => float::saturate(ty, a),
            Self::Flush => float::flush(ty, a),
            Self::Approximate(function) => float::approximate(ty, function, a),
            Self::NeedsSlowDivision => float::needs_slow_division(a, b).into(),
        };
        result & ty.mask()
    }
}

impl Comparison {
    /// `None` stands for unordered operands.
    #[inline]
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match order {
            Some(Ordering::Less) => self.less,
            Some(Ordering::Equal) => self.equal,
            Some(Ordering::Greater) => self.greater,
            None => self.unordered,
        }
    }
}

impl Shuffle {
    /// The lane that `lane` reads, or `None` if that is out of range and it reads its own value.
    pub fn source(self, lane: u32, operand: u32, limits: u32) -> Option<u32> {
        const LANES: u32 = 31;
        let (operand, clamp, segment) = (operand & LANES, limits & LANES, limits >> 8 & LANES);
        let limit = lane & segment | clamp & !segment;
        let source = match self {
            Self::Up => return lane.checked_sub(operand).filter(|&source| source >= limit),
            Self::Down => lane + operand,
            Self::Butterfly => lane ^ operand,
            Self::Index => lane & segment | operand & !segment,
        };
        Some(source).filter(|&source| source <= limit)
    }
}

impl Type {
    /// The number that a float's bits stand for.
    pub fn float(self, bits: u64) -> f64 {
        f64::from_bits(Operator::Convert(self, Mode::default()).evaluate(Self::F64, [bits, 0, 0]))
    }

    /// The bits of the float that is nearest to a number.
    pub fn float_bits(self, number: f64) -> u64 {
        Operator::Convert(Self::F64, Mode::default()).evaluate(self, [number.to_bits(), 0, 0])
    }
}

/// Maps integers to unsigned ones in the same order, and back.
#[inline(always)]
fn rank(ty: Type, bits: u64) -> u64 {
    if ty.is_signed() { bits ^ ty.sign_bit() } else { bits }
}

fn highest_bit(ty: Type, bits: u64) -> u64 {
    let is_negative = ty.is_signed() && bits & ty.sign_bit() != 0;
    let differing = if is_negative { !bits & ty.mask() } else { bits };
    differing.checked_ilog2().map_or(u64::MAX, u64::from)
}

fn permute(bytes: u64, selector: u64) -> u64 {
    const SIGN: u64 = 8;
    let bytes = bytes.to_le_bytes();
    let pick = |position| {
        let digit = selector >> (4 * position);
        let byte = bytes[(digit % SIGN) as usize];
        if digit & SIGN == 0 { byte } else { (byte as i8 >> 7) as u8 }
    };
    u32::from_le_bytes(std::array::from_fn(pick)).into()
}
