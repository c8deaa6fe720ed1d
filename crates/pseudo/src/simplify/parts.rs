//! Parts of values, values made of parts, and conversions between integers.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Mode, Type};

use crate::value::{Id, Op, Values, signed, unsigned};

impl Values {
    pub(super) fn simplify_part(&mut self, ty: Type, index: u8, whole: Id) -> Option<Id> {
        let (key, width) = (self.key(whole), self.ty(whole).bits());
        if whole == Id::UNDEFINED || width == ty.bits() {
            return Some(whole);
        }
        let start = u32::from(index) * ty.bits();
        if let Some((inner, from)) = self.extended(whole) {
            if start + ty.bits() <= from.bits() {
                return Some(self.part(inner, ty, index));
            }
            if index == 0 {
                return Some(self.extend(inner, from, ty));
            }
            if !from.is_signed() {
                return Some(self.literal(ty, 0));
            }
        }
        match key.op {
            Op::Apply(Join) => {
                let per_half = (width / 2 / ty.bits()) as u8;
                Some(self.part(key.args[usize::from(index / per_half)], ty, index % per_half))
            }
            Op::Apply(Part(outer)) => {
                Some(self.part(key.args[0], ty, outer * (width / ty.bits()) as u8 + index))
            }
            _ if width == u64::BITS && ty == Type::U32 => self.half_of_wide(whole, index),
            Op::Apply(ShiftRight) => {
                let start = u64::from(start) + self.bits(key.args[1])?;
                let is_aligned = start.is_multiple_of(ty.bits().into()) && start < width.into();
                let index = Some(start / u64::from(ty.bits())).filter(|_| is_aligned)?;
                Some(self.part(key.args[0], ty, index as u8))
            }
            Op::Apply(And) if self.bits(key.args[1])? >> start & ty.mask() == ty.mask() => {
                Some(self.part(key.args[0], ty, index))
            }
            Op::Apply(Select) if key.args[1..].iter().any(|&arm| self.is_made_of_parts(arm)) => {
                let [a, b] = [1, 2].map(|arm| self.part(key.args[arm], ty, index));
                Some(self.apply(Select, ty, &[key.args[0], a, b]))
            }
            _ => None,
        }
    }

    /// Only one level is looked at, so that a long chain of selects is not copied.
    fn is_made_of_parts(&self, id: Id) -> bool {
        let is_simple = self.applied(Join, id).is_some() || self.extended(id).is_some();
        is_simple && self.ty(id) == Type::U32
    }

    pub(super) fn simplify_join(&mut self, ty: Type, low: Id, high: Id) -> Option<Id> {
        if ty == Type::U64 {
            return self.join_words(low, high);
        }
        let half = if ty == Type::U32 { Type::U16 } else { Type::U8 };
        if self.bits(high) == Some(0) || high == Id::UNDEFINED {
            return Some(self.extend(low, half, ty));
        }
        let (a, b) = (self.key(low), self.key(high));
        if let (Op::Apply(Part(first)), Op::Apply(Part(second))) = (a.op, b.op)
            && a.args == b.args
            && first.is_multiple_of(2)
            && second == first + 1
        {
            return Some(self.part(a.args[0], ty, first / 2));
        }
        let Op::Apply(operator) = a.op else { return None };
        let has_packed_form = matches!(
            operator,
            FloatAdd(_) | FloatMultiply(_) | FusedMultiplyAdd(_) | Negate | Absolute | Min | Max
        );
        let are_halves = matches!(a.ty, Type::F16 | Type::BF16);
        if !has_packed_form || !are_halves || (a.op, a.ty) != (b.op, b.ty) || low == high {
            return None;
        }
        let count = self.operands(low).len();
        let mut operands = a.args;
        for (operand, high) in operands.iter_mut().zip(b.args).take(count) {
            *operand = self.apply(Join, ty, &[*operand, high]);
        }
        Some(self.node(Op::Packed(operator), a.ty, &operands[..count]))
    }

    /// The selectors that extend a byte or a short, or that put two shorts together.
    pub(super) fn simplify_permute(&mut self, a: Id, b: Id, selector: Id) -> Option<Id> {
        const SIGN: u8 = 8;
        let selector = self.bits(selector)?;
        let digits: [u8; 4] = std::array::from_fn(|at| (selector >> (4 * at) & 0xf) as u8);
        let word_of = |digit: u8| if digit % SIGN < 4 { a } else { b };
        let are_zero = digits.map(|digit| self.bits(word_of(digit)) == Some(0));
        let is_short = |at: usize| {
            digits[at] < SIGN && digits[at].is_multiple_of(2) && digits[at + 1] == digits[at] + 1
        };
        for (ty, bytes) in [(Type::U8, 1), (Type::U16, 2)] {
            let is_whole = if bytes == 1 { digits[0] < SIGN } else { is_short(0) };
            let is_signed = digits[bytes..].iter().all(|&it| it == digits[bytes - 1] | SIGN);
            if is_whole && (is_signed || !are_zero[bytes..].contains(&false)) {
                let part = self.part(word_of(digits[0]), ty, digits[0] % 4 / bytes as u8);
                return Some(self.extend(part, if is_signed { signed(ty) } else { ty }, Type::U32));
            }
        }
        if !is_short(0) || !is_short(2) {
            return None;
        }
        let halves = [0, 2].map(|at| self.part(word_of(digits[at]), Type::U16, digits[at] % 4 / 2));
        Some(self.apply(Join, Type::U32, &halves))
    }

    pub(super) fn simplify_convert(
        &mut self,
        from: Type,
        mode: Mode,
        to: Type,
        value: Id,
    ) -> Option<Id> {
        if from.is_float() || to.is_float() {
            return None;
        }
        if to.bits() <= from.bits() {
            return Some(self.part(value, unsigned(to), 0));
        }
        // An index that was scaled as a word, and cannot have overflowed.
        if let Some((index, size)) = self.with_literal(Multiply, value)
            && to.bits() == u64::BITS
            && size.is_power_of_two()
            && self.upper_bound(index).saturating_mul(size) < from.sign_bit()
        {
            let index = self.extend(index, unsigned(from), to);
            return Some(self.with_bits(Multiply, to, index, size));
        }
        let (inner, first) = self.extended(value)?;
        if first.is_signed() && !from.is_signed() {
            return None;
        }
        Some(self.apply(Convert(first, mode), to, &[inner]))
    }
}
