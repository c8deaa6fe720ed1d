//! Floats of every format, taken apart and rounded back. Rust itself rounds only to nearest.

use crate::{Mode, Rounding, Type};

#[derive(Clone, Copy)]
pub(super) enum Number {
    Finite(Exact),
    Infinite { is_negative: bool },
    Nan,
}

/// `significand * 2^exponent`, with a sign.
#[derive(Clone, Copy)]
pub(super) struct Exact {
    pub is_negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

pub(super) fn fraction_bits(ty: Type) -> u32 {
    match ty {
        Type::E5M2 => 2,
        Type::E4M3 => 3,
        Type::BF16 => 7,
        Type::F16 => 10,
        Type::F64 => 52,
        _ => 23,
    }
}

fn exponent_field(ty: Type) -> u64 {
    ty.sign_bit() - (1 << fraction_bits(ty))
}

/// The exponent of the lowest bit of a subnormal number.
fn least_exponent(ty: Type) -> i32 {
    let bias = (exponent_field(ty) >> fraction_bits(ty)) as i32 / 2;
    1 - bias - fraction_bits(ty) as i32
}

/// E4M3 has no infinity, and only one NaN of each sign.
fn largest(ty: Type) -> u64 {
    if ty == Type::E4M3 { ty.sign_bit() - 2 } else { exponent_field(ty) - 1 }
}

pub(super) fn sign(ty: Type, is_negative: bool) -> u64 {
    if is_negative { ty.sign_bit() } else { 0 }
}

pub(super) fn is_nan(ty: Type, bits: u64) -> bool {
    bits & !ty.sign_bit() > largest(ty) + u64::from(ty != Type::E4M3)
}

pub(super) fn is_subnormal(ty: Type, bits: u64) -> bool {
    bits & exponent_field(ty) == 0
}

/// The NaN that an invalid operation gives.
pub(super) fn nan(ty: Type) -> u64 {
    if ty == Type::F64 { 0xfff8 << 48 } else { ty.sign_bit() - 1 }
}

impl Number {
    pub fn unpack(ty: Type, mode: Mode, bits: u64) -> Self {
        let (is_negative, magnitude) = (bits & ty.sign_bit() != 0, bits & !ty.sign_bit());
        if is_nan(ty, bits) {
            return Self::Nan;
        }
        if magnitude > largest(ty) {
            return Self::Infinite { is_negative };
        }
        let steps = (magnitude >> fraction_bits(ty)).saturating_sub(1);
        let mut significand = u128::from(magnitude - (steps << fraction_bits(ty)));
        if mode.flushes && ty != Type::F64 && is_subnormal(ty, bits) {
            significand = 0;
        }
        Self::Finite(Exact {
            is_negative,
            significand,
            exponent: least_exponent(ty) + steps as i32,
        })
    }

    pub fn pack(self, ty: Type, mode: Mode) -> u64 {
        match self {
            Self::Finite(exact) => exact.pack(ty, mode),
            Self::Infinite { is_negative } => {
                sign(ty, is_negative) | (largest(ty) + u64::from(!mode.stays_finite))
            }
            Self::Nan => nan(ty),
        }
    }

    pub fn times(self, other: Self) -> Self {
        use Number::*;
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Finite(a), Finite(b)) => Finite(Exact {
                is_negative: a.is_negative != b.is_negative,
                significand: a.significand * b.significand,
                exponent: a.exponent + b.exponent,
            }),
            (Finite(Exact { significand: 0, .. }), _)
            | (_, Finite(Exact { significand: 0, .. })) => Nan,
            (
                Infinite { is_negative: a } | Finite(Exact { is_negative: a, .. }),
                Infinite { is_negative: b } | Finite(Exact { is_negative: b, .. }),
            ) => Infinite { is_negative: a != b },
        }
    }

    pub fn plus(self, other: Self, rounding: Rounding) -> Self {
        use Number::*;
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Finite(a), Finite(b)) => Finite(a.plus(b, rounding)),
            (Infinite { is_negative: a }, Infinite { is_negative: b }) if a != b => Nan,
            (infinite @ Infinite { .. }, _) | (_, infinite) => infinite,
        }
    }
}

impl Exact {
    /// Bits that do not fit are kept as one lowest bit, which is all that rounding needs of them.
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let (mut large, mut small) = (self.normalized(), other.normalized());
        if (large.exponent, large.significand) < (small.exponent, small.significand) {
            std::mem::swap(&mut large, &mut small);
        }
        let shift = large.exponent.abs_diff(small.exponent);
        let mut addend = small.significand.unbounded_shr(shift);
        addend |= u128::from(addend.unbounded_shl(shift) != small.significand);
        if large.is_negative == small.is_negative {
            large.significand += addend;
        } else {
            large.significand -= addend;
            if large.significand == 0 {
                large.is_negative = rounding == Rounding::Down;
            }
        }
        large
    }

    /// With the top bit next to the highest, which leaves room for a carry. Zero sorts first.
    fn normalized(self) -> Self {
        if self.significand == 0 {
            return Self { exponent: i32::MIN / 2, ..self };
        }
        let shift = self.significand.leading_zeros() - 2;
        Self {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }

    /// The magnitude in units of `2^unit`, rounded. It saturates.
    pub fn in_units(self, unit: i32, rounding: Rounding) -> u128 {
        let shift = self.exponent.abs_diff(unit);
        if self.significand == 0 {
            return 0;
        }
        if self.exponent >= unit {
            let fits = shift < self.significand.leading_zeros();
            return if fits { self.significand << shift } else { u128::MAX >> 1 };
        }
        let whole = self.significand.unbounded_shr(shift);
        let rest = self.significand - whole.unbounded_shl(shift);
        let half = 1 << (shift - 1).min(u128::BITS - 1);
        let rounds_up = match rounding {
            Rounding::NearestEven => rest > half || rest == half && whole % 2 == 1,
            Rounding::TowardZero => false,
            Rounding::Down => rest != 0 && self.is_negative,
            Rounding::Up => rest != 0 && !self.is_negative,
        };
        whole + u128::from(rounds_up)
    }

    pub fn pack(self, ty: Type, mode: Mode) -> u64 {
        let sign = sign(ty, self.is_negative);
        let Some(top) = self.significand.checked_ilog2() else { return sign };
        let ideal_unit = self.exponent + top as i32 - fraction_bits(ty) as i32;
        let flushes = mode.flushes && ty != Type::F64;
        let unit = if flushes { ideal_unit } else { ideal_unit.max(least_exponent(ty)) };
        // A significand that rounds up to the next power of two carries into the exponent.
        let steps = i128::from(unit - least_exponent(ty));
        let magnitude = (steps << fraction_bits(ty)) + self.in_units(unit, mode.rounding) as i128;
        if flushes && magnitude < 1 << fraction_bits(ty) {
            return sign;
        }
        if magnitude <= largest(ty).into() {
            return sign | magnitude as u64;
        }
        let overflows = match mode.rounding {
            Rounding::NearestEven => true,
            Rounding::TowardZero => false,
            Rounding::Down => self.is_negative,
            Rounding::Up => !self.is_negative,
        };
        sign | (largest(ty) + u64::from(overflows && !mode.stays_finite))
    }
}
