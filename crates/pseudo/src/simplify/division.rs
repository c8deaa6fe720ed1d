//! Integer division and remainder, for which a GPU has no instruction.
//!
//! By a variable, the compiler estimates the quotient through a float reciprocal, corrects it twice,
//! and then mends the sign. By a literal, it multiplies by a scaled reciprocal and shifts.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Comparison, Function, Type};

use super::swapped;
use crate::value::{Id, Op, Values};

/// What is added to the bits of the reciprocal, to scale it by 2^32 and keep it just too small.
const RECIPROCAL_SCALE: u64 = 0xfff_fffe;
const WORD: u64 = 32;

/// `x >= divisor ? if_at_least : if_less`
struct Correction {
    x: Id,
    divisor: Id,
    if_at_least: Id,
    if_less: Id,
}

impl Values {
    pub(super) fn division_from_select(&mut self, test: Id, a: Id, b: Id) -> Option<Id> {
        self.corrected(test, a, b)
            .or_else(|| self.with_sign(test, a, b))
            .or_else(|| self.unless_by_zero(test, a, b))
    }

    fn correction(&self, [test, a, b]: [Id; 3]) -> Option<Correction> {
        let key = self.key(test);
        let Op::Apply(Compare(comparison)) = key.op else { return None };
        let [first, second, _] = key.args;
        for (comparison, x, divisor) in
            [(comparison, first, second), (swapped(comparison), second, first)]
        {
            let (if_at_least, if_less) = match comparison {
                Comparison::AT_LEAST => (a, b),
                Comparison::LESS => (b, a),
                _ => continue,
            };
            return Some(Correction { x, divisor, if_at_least, if_less })
                .filter(|_| key.ty == Type::U32);
        }
        None
    }

    fn reduces(&self, step: &Correction) -> bool {
        let difference = self.applied(Subtract, step.if_at_least);
        step.if_less == step.x && difference.is_some_and(|it| it[..2] == [step.x, step.divisor])
    }

    fn counts(&self, step: &Correction) -> bool {
        self.with_literal(Add, step.if_at_least) == Some((step.if_less, 1))
    }

    /// The second correction, of the quotient or of the remainder.
    fn corrected(&mut self, test: Id, a: Id, b: Id) -> Option<Id> {
        let second = self.correction([test, a, b])?;
        let first = self.correction(self.applied(Select, second.x)?)?;
        let divisor = second.divisor;
        let [dividend, product, _] = self.applied(Subtract, first.x)?;
        let estimate = self.cofactor(product, divisor)?;
        if first.divisor != divisor
            || !self.reduces(&first)
            || !self.estimates(estimate, dividend, divisor)
        {
            return None;
        }
        if self.reduces(&second) {
            return Some(self.node(Op::Remainder, Type::U32, &[dividend, divisor]));
        }
        let counted = self.correction(self.applied(Select, second.if_less)?)?;
        let is_alike =
            (counted.x, counted.divisor, counted.if_less) == (first.x, divisor, estimate);
        if !is_alike || !self.counts(&counted) || !self.counts(&second) {
            return None;
        }
        Some(self.node(Op::Divide, Type::U32, &[dividend, divisor]))
    }

    fn cofactor(&self, product: Id, factor: Id) -> Option<Id> {
        let [a, b, _] = self.applied(Multiply, product)?;
        [(a, b), (b, a)].into_iter().find(|pair| self.same(pair.0, factor)).map(|pair| pair.1)
    }

    /// The two words of an unsigned wide product.
    fn wide_factors(&self, product: Id) -> Option<[Id; 2]> {
        let [a, b, _] = self.applied(Multiply, product)?;
        let word = |id| self.extended(id).filter(|found| found.1 == Type::U32).map(|found| found.0);
        Some([word(a)?, word(b)?])
    }

    fn estimates(&self, estimate: Id, dividend: Id, divisor: Id) -> bool {
        let find = || {
            let [product, ..] = self.applied(Part(1), estimate)?;
            let refined = match (self.wide_factors(product), self.with_literal(Multiply, product)) {
                (Some([a, b]), _) if b == dividend => a,
                (Some([a, b]), _) if a == dividend => b,
                (_, Some((a, bits))) if self.bits(dividend) == Some(bits) => self.extended(a)?.0,
                _ => return None,
            };
            // One step of Newton's method: r + high(r * (-divisor * r)).
            let [sum, ..] = self.applied(Part(1), refined)?;
            let [product, addend, _] = self.applied(Add, sum)?;
            let [zero, first, _] = self.applied(Join, addend)?;
            let [a, b] = self.wide_factors(product)?;
            let [error, ..] = self.applied(Negate, if a == first { b } else { a })?;
            let is_step = self.bits(zero) == Some(0)
                && (a == first || b == first)
                && self.cofactor(error, first) == Some(divisor);
            let (reciprocal, scale) = self.with_literal(Add, self.converted(first)?)?;
            let [float, ..] = self.applied(Approximate(Function::Reciprocal), reciprocal)?;
            Some(is_step && scale == RECIPROCAL_SCALE && self.converted(float)? == divisor)
        };
        find() == Some(true)
    }

    fn converted(&self, id: Id) -> Option<Id> {
        let key = self.key(id);
        Some(key.args[0]).filter(|_| matches!(key.op, Op::Apply(Convert(..))))
    }

    /// The quotient of the magnitudes is negated if the signs differ, and the remainder has the dividend's.
    fn with_sign(&mut self, test: Id, a: Id, b: Id) -> Option<Id> {
        let (negative, positive, sign) = match self.op(test) {
            Op::Apply(Compare(Comparison::LESS)) => (a, b, self.key(test).args[0]),
            Op::Apply(Compare(Comparison::AT_LEAST)) => (b, a, self.key(test).args[0]),
            _ => return None,
        };
        let (key, tested) = (self.key(positive), self.key(test));
        let is_division = matches!(key.op, Op::Divide | Op::Remainder) && key.ty == Type::U32;
        if !is_division || tested.ty != Type::S32 || self.bits(tested.args[1]) != Some(0) {
            return None;
        }
        let signed = |magnitude| match self.bits(magnitude) {
            Some(bits) if bits < Type::S32.sign_bit() => Some(magnitude),
            _ if self.key(magnitude).ty.is_float() => None,
            _ => Some(self.applied(Absolute, magnitude)?[0]),
        };
        let (x, y) = (signed(key.args[0])?, signed(key.args[1])?);
        let has_sign = match self.applied(Xor, sign) {
            _ if key.op == Op::Remainder => sign == x,
            Some([a, b, _]) => [a, b] == [x, y] || [a, b] == [y, x],
            None => false,
        };
        if !has_sign || self.negated_integer(negative)? != positive {
            return None;
        }
        Some(self.node(key.op, Type::S32, &[x, y]))
    }

    /// Division by zero gives all ones, as it does wherever the same division is compiled again.
    fn unless_by_zero(&mut self, test: Id, a: Id, b: Id) -> Option<Id> {
        let ((divisor, bits), by_zero, result) = match self.op(test) {
            Op::Apply(operator @ Compare(Comparison::EQUAL)) => {
                (self.with_literal(operator, test)?, a, b)
            }
            Op::Apply(operator @ Compare(Comparison::DIFFERENT)) => {
                (self.with_literal(operator, test)?, b, a)
            }
            _ => return None,
        };
        let key = self.key(result);
        let is_division = matches!(key.op, Op::Divide | Op::Remainder) && !key.ty.is_float();
        let is_ones = self.applied(Not, by_zero)?[0] == divisor;
        Some(result).filter(|_| is_division && bits == 0 && key.args[1] == divisor && is_ones)
    }

    /// `a - a / d * d`
    pub(super) fn remainder_from_quotient(&mut self, ty: Type, a: Id, product: Id) -> Option<Id> {
        if let Some((rounded, mask)) = self.with_literal(And, product) {
            let divisor = mask.wrapping_neg() & ty.mask();
            Some(()).filter(|_| self.rounded_toward_zero(rounded, divisor) == Some(a))?;
            let divisor = self.literal(ty, divisor);
            return Some(self.node(Op::Remainder, Type::S32, &[a, divisor]));
        }
        let [x, y, _] = self.applied(Multiply, product)?;
        let divides = |&(quotient, divisor): &(Id, Id)| {
            let key = self.key(quotient);
            key.op == Op::Divide && !key.ty.is_float() && key.args[..2] == [a, divisor]
        };
        let (quotient, divisor) = [(x, y), (y, x)].into_iter().find(divides)?;
        // By zero, this gives the dividend, which `%` does not.
        self.bits(divisor)?;
        Some(self.node(Op::Remainder, self.key(quotient).ty, &[a, divisor]))
    }

    pub(super) fn quotient_by_shift(&mut self, ty: Type, shifted: Id, count: u64) -> Option<Id> {
        match ty {
            Type::U32 if self.op(shifted) == Op::Apply(Add) => {
                self.quotient_by_long_factor(shifted, count)
            }
            Type::U32 => self.unsigned_quotient(self.applied(Part(1), shifted)?[0], count),
            Type::S32 if count < WORD - 1 => {
                let dividend = self.rounded_toward_zero(shifted, 1 << count)?;
                let divisor = self.literal(ty, 1 << count);
                Some(self.node(Op::Divide, ty, &[dividend, divisor]))
            }
            _ => None,
        }
    }

    /// A factor of 33 bits is applied as `((x - high) >> 1) + high`, where `high` is from its low word.
    fn quotient_by_long_factor(&mut self, sum: Id, count: u64) -> Option<Id> {
        let [half, high, _] = self.applied(Add, sum)?;
        let (difference, _) = self
            .with_literal(ShiftRight, half)
            .filter(|it| it.1 == 1 && self.key(half).ty == Type::U32)?;
        let [x, taken, _] = self.applied(Subtract, difference)?;
        let (wide, factor) = self.with_literal(Multiply, self.applied(Part(1), high)?[0])?;
        if taken != high || self.extended(wide) != Some((x, Type::U32)) || factor >> WORD != 0 {
            return None;
        }
        let divisor = exact_divisor(factor | 1 << WORD, WORD + count + 1, 2 << count)?;
        let divisor = self.literal(Type::U32, divisor);
        Some(self.node(Op::Divide, Type::U32, &[x, divisor]))
    }

    /// The `x` of `x + (x < 0 ? divisor - 1 : 0)`, for a power of two.
    fn rounded_toward_zero(&self, sum: Id, divisor: u64) -> Option<Id> {
        let [a, b, _] = self.applied(Add, sum).filter(|_| self.ty(sum) == Type::U32)?;
        let is_bias = |bias: Id, x: Id| {
            if divisor == 2 && self.sign_bit_of(bias) == Some(x) {
                return Some(());
            }
            let (sign, count) = self.with_literal(ShiftRight, bias)?;
            let is_sign = self.key(sign).ty == Type::S32
                && self.with_literal(ShiftRight, sign) == Some((x, WORD - 1));
            let has_ones = self.key(bias).ty == Type::U32 && 1 << (WORD - count) == divisor;
            Some(()).filter(|_| is_sign && has_ones)
        };
        [(a, b), (b, a)]
            .into_iter()
            .find(|pair| is_bias(pair.0, pair.1).is_some())
            .map(|pair| pair.1)
    }

    pub(super) fn sign_bit_of(&self, id: Id) -> Option<Id> {
        let (value, count) = self.with_literal(ShiftRight, id)?;
        Some(value).filter(|_| count == WORD - 1 && self.key(id).ty == Type::U32)
    }

    /// The high word of this product, shifted further.
    pub(super) fn unsigned_quotient(&mut self, product: Id, count: u64) -> Option<Id> {
        let (wide, factor) = self.with_literal(Multiply, product)?;
        let (dividend, _) = self.extended(wide).filter(|found| found.1 == Type::U32)?;
        let divisor =
            exact_divisor(factor, WORD + count, 1 << count).filter(|_| factor >> WORD == 0)?;
        let divisor = self.literal(Type::U32, divisor);
        Some(self.node(Op::Divide, Type::U32, &[dividend, divisor]))
    }

    /// The high word of a signed product, shifted further, plus 1 if it is negative.
    pub(super) fn signed_quotient_by_literal(
        &mut self,
        ty: Type,
        floor: Id,
        sign: Id,
    ) -> Option<Id> {
        let negative = self.sign_bit_of(sign).filter(|_| ty == Type::U32)?;
        let shift =
            self.with_literal(ShiftRight, floor).filter(|_| self.key(floor).ty == Type::S32);
        let (high, count) = shift.unwrap_or((floor, 0));
        let [mut product, ..] = self.applied(Part(1), high)?;
        // A factor of 2^31 or more is negative as a word, so the dividend is added once more.
        let mut added = None;
        if let Some([inner, addend, _]) = self.applied(Add, product) {
            let [zero, dividend, _] = self.applied(Join, addend)?;
            (product, added) = (inner, Some(dividend));
            Some(()).filter(|_| self.bits(zero) == Some(0))?;
        }
        let (wide, factor) = self.with_literal(Multiply, product)?;
        let (dividend, _) = self.extended(wide).filter(|found| found.1 == Type::S32)?;
        if added.is_some_and(|added| added != dividend)
            || ![floor, high, dividend].contains(&negative)
        {
            return None;
        }
        let factor = factor.wrapping_add(u64::from(added.is_some()) << WORD);
        let divisor = exact_divisor(factor, WORD + count, 2 << count)
            .filter(|&it| it < 1 << 31 && factor >> WORD == 0)?;
        let divisor = self.literal(Type::U32, divisor);
        Some(self.node(Op::Divide, Type::S32, &[dividend, divisor]))
    }
}

/// The divisor for which `x * factor >> shift` is the quotient of every word, by the bound of
/// Granlund and Montgomery: `factor * divisor` exceeds `2^shift`, by at most `slack`.
fn exact_divisor(factor: u64, shift: u64, slack: u64) -> Option<u64> {
    if factor == 0 || factor >> (WORD + 1) != 0 {
        return None;
    }
    let power = 1u128 << shift;
    let divisor = power.div_ceil(factor.into());
    let excess = divisor * u128::from(factor) - power;
    Some(divisor as u64).filter(|_| divisor >> WORD == 0 && (1..=slack.into()).contains(&excess))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_factor_that_divides_every_word_is_a_division() {
        assert_eq!(exact_divisor(0xaaaa_aaab, 33, 2), Some(3));
        assert_eq!(exact_divisor(0xcccc_cccd, 35, 8), Some(10));
        // This divides by 3 only below 2^31, and the other is one too small for any number.
        assert_eq!(exact_divisor(0x5555_5556, 32, 1), None);
        assert_eq!(exact_divisor(0xaaaa_aaaa, 33, 2), None);
    }
}
