//! Floating-point operators. What IEEE 754 leaves open, NaNs above all, is as recorded on sm_90.

use std::cmp::Ordering;
use std::f64::consts::TAU;

use super::format::{Exact, Number, fraction_bits, is_nan, is_subnormal, nan, sign};
use crate::{Function, Mode, Type};

pub(super) fn add(ty: Type, mode: Mode, a: u64, b: u64) -> u64 {
    let sum = Number::unpack(ty, mode, a).plus(Number::unpack(ty, mode, b), mode.rounding);
    passed_nan(ty, &[b, a]).unwrap_or_else(|| sum.pack(ty, mode))
}

pub(super) fn multiply(ty: Type, mode: Mode, a: u64, b: u64) -> u64 {
    let product = Number::unpack(ty, mode, a).times(Number::unpack(ty, mode, b));
    passed_nan(ty, &[b, a]).unwrap_or_else(|| product.pack(ty, mode))
}

pub(super) fn fused_multiply_add(ty: Type, mode: Mode, a: u64, b: u64, c: u64) -> u64 {
    let product = Number::unpack(ty, mode, a).times(Number::unpack(ty, mode, b));
    let sum = product.plus(Number::unpack(ty, mode, c), mode.rounding);
    passed_nan(ty, &[b, c, a]).unwrap_or_else(|| sum.pack(ty, mode))
}

/// Only doubles pass on the first NaN among their operands. Other types have one NaN for all.
fn passed_nan(ty: Type, operands: &[u64]) -> Option<u64> {
    let first = operands.iter().find(|&&bits| ty == Type::F64 && is_nan(ty, bits))?;
    Some(first | quiet_bit(ty))
}

fn quiet_bit(ty: Type) -> u64 {
    1 << (fraction_bits(ty) - 1)
}

/// Maps numbers to integers in the same order, with -0 below 0.
fn rank(ty: Type, bits: u64) -> u64 {
    if bits & ty.sign_bit() == 0 { bits | ty.sign_bit() } else { !bits & ty.mask() }
}

pub(super) fn compare(ty: Type, a: u64, b: u64) -> Option<Ordering> {
    if is_nan(ty, a) || is_nan(ty, b) {
        return None;
    }
    let are_zeros = (a | b) & !ty.sign_bit() == 0;
    Some(if are_zeros { Ordering::Equal } else { rank(ty, a).cmp(&rank(ty, b)) })
}

pub(super) fn pick(ty: Type, smaller: bool, a: u64, b: u64) -> u64 {
    match (is_nan(ty, a), is_nan(ty, b)) {
        (true, true) => passed_nan(ty, &[b]).unwrap_or(nan(ty)),
        (true, false) => b,
        (false, true) => a,
        _ if (rank(ty, a) < rank(ty, b)) == smaller => a,
        _ => b,
    }
}

pub(super) fn pick_or_nan(ty: Type, smaller: bool, a: u64, b: u64) -> u64 {
    if is_nan(ty, a) || is_nan(ty, b) { nan(ty) } else { pick(ty, smaller, a, b) }
}

pub(super) fn saturate(ty: Type, bits: u64) -> u64 {
    if is_nan(ty, bits) || bits & ty.sign_bit() != 0 { 0 } else { bits.min(ty.float_bits(1.0)) }
}

pub(super) fn flush(ty: Type, bits: u64) -> u64 {
    if is_subnormal(ty, bits) { bits & ty.sign_bit() } else { bits }
}

pub(super) fn round_to_whole(ty: Type, mode: Mode, bits: u64) -> u64 {
    match Number::unpack(ty, mode, bits) {
        Number::Finite(exact) if exact.exponent < 0 => {
            let significand = exact.in_units(0, mode.rounding);
            Exact { significand, exponent: 0, ..exact }.pack(ty, mode)
        }
        Number::Nan => passed_nan(ty, &[bits]).unwrap_or(nan(ty)),
        _ => bits,
    }
}

pub(super) fn convert(from: Type, to: Type, mode: Mode, bits: u64) -> u64 {
    if !from.is_float() {
        let integer = from.integer(bits);
        let significand = integer.unsigned_abs();
        return Exact { is_negative: integer < 0, significand, exponent: 0 }.pack(to, mode);
    }
    let is_wide = from.bits().max(to.bits()) == u64::BITS;
    let (is_negative, magnitude) = match Number::unpack(from, mode, bits) {
        Number::Nan if to.is_float() && is_wide => return convert_nan(from, to, mode, bits),
        number if to.is_float() => return number.pack(to, mode),
        Number::Nan => return sign(to, is_wide),
        Number::Infinite { is_negative } => (is_negative, i128::MAX),
        Number::Finite(exact) => (exact.is_negative, exact.in_units(0, mode.rounding) as i128),
    };
    let (least, greatest) = to.range();
    (if is_negative { -magnitude } else { magnitude }).clamp(least, greatest) as u64
}

/// To and from doubles, a NaN keeps its sign and the top of its fraction.
fn convert_nan(from: Type, to: Type, mode: Mode, bits: u64) -> u64 {
    let bits = if mode.flushes && from == Type::F32 { nan(from) } else { bits };
    let fraction = bits << (u64::BITS - fraction_bits(from)) >> (u64::BITS - fraction_bits(to));
    let infinity = Number::Infinite { is_negative: bits & from.sign_bit() != 0 };
    infinity.pack(to, Mode::default()) | quiet_bit(to) | fraction
}

pub(super) fn approximate(ty: Type, function: Function, bits: u64) -> u64 {
    let flushes = ty != Type::F16 && function != Function::Tanh;
    let flushed = |bits| if flushes { flush(ty, bits) } else { bits };
    let x = ty.float(flushed(bits));
    let result = match function {
        Function::Reciprocal => x.recip(),
        Function::ReciprocalRoot => x.sqrt().recip(),
        Function::Root => x.sqrt(),
        Function::Exp2 => x.exp2(),
        Function::Log2 => x.log2(),
        Function::Sine => (x.fract() * TAU).sin(),
        Function::Cosine => (x.fract() * TAU).cos(),
        Function::Tanh => x.tanh(),
    };
    if result.is_nan() { ty.sign_bit() - 1 } else { flushed(ty.float_bits(result)) }
}

/// Only the exponents decide. All 65,536 pairs were timed on sm_90, with three sets of fractions.
pub(super) fn needs_slow_division(a: u64, b: u64) -> bool {
    let exponent = |bits: u64| i32::from((bits >> fraction_bits(Type::F32)) as u8) - 127;
    let (a, b) = (exponent(a), exponent(b));
    !((-102..=127).contains(&a) && (-125..=124).contains(&b) && (-124..=126).contains(&(a - b)))
}
