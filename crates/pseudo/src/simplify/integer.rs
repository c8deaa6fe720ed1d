//! Sums, products and shifts. A shift left by a literal is kept as a product.

use cubinscope_sass::SpecialRegister::{BlockIndex, ThreadIndex};
use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::Type;

use crate::value::{Id, Op, Values, unsigned};

/// A negative factor of less than this magnitude is taken for a subtraction.
const SMALL: u64 = 1 << 24;

const MOST_THREADS: u64 = 1024;

impl Values {
    pub(super) fn simplify_add(&mut self, ty: Type, a: Id, b: Id) -> Option<Id> {
        if let Some(bits) = self.bits(b) {
            if bits == 0 {
                return Some(a);
            }
            if let Some((inner, more)) = self.with_literal(Add, a) {
                return Some(self.with_bits(Add, ty, inner, bits.wrapping_add(more)));
            }
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(negated) = self.negated_integer(b) {
                return Some(self.apply(Subtract, ty, &[a, negated]));
            }
            if let Some([rest, taken, _]) = self.applied(Subtract, a)
                && taken == b
            {
                return Some(rest);
            }
            if let Some((factor, bits)) = self.with_literal(Multiply, b)
                && bits.wrapping_neg() & ty.mask() < SMALL
            {
                let product = self.with_bits(Multiply, ty, factor, bits.wrapping_neg());
                return Some(self.apply(Subtract, ty, &[a, product]));
            }
            if let Some(quotient) = self.signed_quotient_by_literal(ty, a, b) {
                return Some(quotient);
            }
        }
        None
    }

    pub(super) fn simplify_subtract(&mut self, ty: Type, a: Id, b: Id) -> Option<Id> {
        if let Some(bits) = self.bits(b) {
            return Some(self.with_bits(Add, ty, a, bits.wrapping_neg()));
        }
        if self.bits(a) == Some(0) {
            return Some(self.apply(Negate, ty, &[b]));
        }
        if let Some(negated) = self.negated_integer(b) {
            return Some(self.apply(Add, ty, &[a, negated]));
        }
        if let Some((masked, mask)) = self.with_literal(And, b)
            && masked == a
        {
            return Some(self.with_bits(And, ty, a, !mask));
        }
        self.remainder_from_quotient(ty, a, b)
    }

    pub(super) fn simplify_multiply(&mut self, ty: Type, a: Id, b: Id) -> Option<Id> {
        match self.bits(b) {
            Some(0) => return Some(b),
            Some(1) => return Some(a),
            Some(bits) if bits == ty.mask() => return Some(self.apply(Negate, ty, &[a])),
            Some(0x1_0000)
                if ty == Type::U32
                    && let Some([low, ..]) = self.applied(Join, a) =>
            {
                let zero = self.literal(Type::U16, 0);
                return Some(self.apply(Join, ty, &[zero, low]));
            }
            Some(bits) => {
                if let Some((inner, more)) = self.with_literal(Multiply, a) {
                    return Some(self.with_bits(Multiply, ty, inner, bits.wrapping_mul(more)));
                }
            }
            None => {}
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(negated) = self.negated_integer(a) {
                let product = self.apply(Multiply, ty, &[negated, b]);
                return Some(self.apply(Negate, ty, &[product]));
            }
        }
        None
    }

    /// The `x` of `-x`. The bits of a negated float are no negated integer.
    pub(super) fn negated_integer(&self, id: Id) -> Option<Id> {
        self.applied(Negate, id).filter(|_| !self.key(id).ty.is_float()).map(|it| it[0])
    }

    pub(super) fn simplify_negate(&mut self, ty: Type, a: Id) -> Option<Id> {
        let [inner, ..] = self.applied(Negate, a)?;
        Some(inner).filter(|_| self.key(a).ty == ty)
    }

    pub(super) fn simplify_shift(
        &mut self,
        operator: Operator,
        ty: Type,
        a: Id,
        count: Id,
    ) -> Option<Id> {
        if self.bits(a) == Some(0) {
            return Some(a);
        }
        let (count, width) = (self.bits(count)?, u64::from(ty.bits()));
        if count == 0 {
            return Some(a);
        }
        if count >= width && operator == ShiftRight && ty.is_signed() {
            return Some(self.with_bits(ShiftRight, ty, a, width - 1));
        }
        if count >= width {
            return Some(self.literal(ty, 0));
        }
        if operator == ShiftLeft {
            return Some(self.with_bits(Multiply, ty, a, 1 << count));
        }
        if let Some((inner, more)) = self.with_literal(ShiftRight, a)
            && self.key(a).ty == ty
        {
            return Some(self.with_bits(ShiftRight, ty, inner, count + more));
        }
        // This is how a word is extended and scaled at once.
        if let Some([zero, word, _]) = self.applied(Join, a)
            && (width, self.bits(zero)) == (u64::BITS.into(), Some(0))
            && let Some(scale) = u64::from(u32::BITS).checked_sub(count)
        {
            let wide =
                self.extend(word, if ty.is_signed() { Type::S32 } else { Type::U32 }, Type::U64);
            return Some(self.with_bits(Multiply, Type::U64, wide, 1 << scale));
        }
        if count == width - 1 && ty.is_signed() && self.is_never_negative(a) {
            return Some(self.literal(ty, 0));
        }
        self.quotient_by_shift(ty, a, count)
    }

    fn is_never_negative(&self, id: Id) -> bool {
        self.upper_bound(id) < self.ty(id).sign_bit()
    }

    /// A number that it never exceeds, as an unsigned integer.
    pub fn upper_bound(&self, id: Id) -> u64 {
        let key = self.key(id);
        let bound = match key.op {
            Op::Literal(bits) => Some(bits),
            Op::Special(ThreadIndex(_)) | Op::Dimension(0..3) => {
                Some(MOST_THREADS - u64::from(self.is_thread_or_block(id)))
            }
            Op::Special(BlockIndex(_)) | Op::Dimension(_) => Some(i32::MAX as u64),
            Op::Apply(ShiftRight) if !key.ty.is_signed() => {
                self.bits(key.args[1]).map(|count| key.ty.mask().unbounded_shr(count as u32))
            }
            Op::Apply(And) => self.bits(key.args[1]),
            Op::Apply(Min) if key.ty == unsigned(key.ty) => self.bits(key.args[1]),
            Op::Apply(Convert(from, _)) if !from.is_float() && !from.is_signed() => {
                Some(from.mask()).filter(|_| !key.ty.is_float())
            }
            _ => None,
        };
        bound.unwrap_or(key.result().mask())
    }
}
