//! Comparisons, and conditions that went through a register.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Comparison, Type};

use crate::value::{Id, Op, Values};

/// How many levels of `|` a test is taken apart through.
const DEPTH: u32 = 3;

/// The comparison that holds with the operands exchanged.
pub(crate) fn swapped(comparison: Comparison) -> Comparison {
    Comparison { less: comparison.greater, greater: comparison.less, ..comparison }
}

impl Values {
    pub(super) fn simplify_compare(
        &mut self,
        comparison: Comparison,
        ty: Type,
        a: Id,
        b: Id,
    ) -> Option<Id> {
        if self.bits(a).is_some() {
            return Some(self.apply(Compare(swapped(comparison)), ty, &[b, a]));
        }
        let Comparison { less, equal, greater, unordered } = comparison;
        if less == equal && equal == greater && (!ty.is_float() || unordered == less) {
            return Some(if less { Id::TRUE } else { Id::FALSE });
        }
        if ty.is_float() {
            // No number is beyond infinity, so this asks only for a NaN.
            let [x, ..] = self.applied(Absolute, a).filter(|_| self.key(a).ty == ty)?;
            if a == b && less == equal && equal == greater {
                return Some(self.apply(Compare(comparison), ty, &[x, x]));
            }
            let is_infinite = self.bits(b).is_some_and(|bits| ty.float(bits) == f64::INFINITY);
            let test = Comparison { greater: less, ..comparison };
            return (is_infinite && less == equal).then(|| self.apply(Compare(test), ty, &[x, x]));
        }
        let bits = self.bits(b)?;
        if bits == 0 && ty.is_signed() && equal == greater && self.upper_bound(a) < ty.sign_bit() {
            return Some(if equal { Id::TRUE } else { Id::FALSE });
        }
        if let Some((word, Type::U32)) = self.extended(a)
            && bits <= Type::U32.mask()
        {
            return Some(self.with_bits(Compare(comparison), Type::U32, word, bits));
        }
        if (bits, ty) == (0, Type::S32)
            && equal == greater
            && let Some(sign) = self.sign_test(comparison, a)
        {
            return Some(sign);
        }
        if (bits, ty) == (0, Type::U32)
            && less == greater
            && let Some(any) = self.flag_test(comparison, a)
        {
            return Some(any);
        }
        // A predicate that went through a register.
        let (condition, if_true, if_false) = match (self.applied(Select, a), self.extended(a)) {
            (Some([condition, x, y]), _) => (condition, self.bits(x)?, self.bits(y)?),
            (_, Some((condition, Type::Bool))) => (condition, 1, 0),
            _ => return self.tested_bit(comparison, a, bits),
        };
        let [if_true, if_false] = [if_true, if_false].map(|value| {
            let holds = Compare(comparison).evaluate(ty, [value, bits, 0]);
            self.literal(Type::Bool, holds)
        });
        Some(self.apply(Select, Type::Bool, &[condition, if_true, if_false]))
    }

    /// The sign of a high word is that of the whole. One test of `a | b` stands for two.
    fn sign_test(&mut self, comparison: Comparison, word: Id) -> Option<Id> {
        if let Some(whole) = self.wide_integer_above(word) {
            return Some(self.with_bits(Compare(comparison), Type::S64, whole, 0));
        }
        let [a, b, _] = self.applied(Or, word)?;
        self.wide_integer_above(a).or(self.wide_integer_above(b))?;
        let is_chain = |id| self.applied(Or, id).is_some();
        if is_chain(a) || is_chain(b) {
            return None;
        }
        let [a, b] = [a, b].map(|it| self.with_bits(Compare(comparison), Type::S32, it, 0));
        Some(self.binary(if comparison.less { Or } else { And }, a, b))
    }

    /// The value that this is the high word of, unless it only serves to multiply two words.
    fn wide_integer_above(&self, word: Id) -> Option<Id> {
        if let Op::Element(at @ (1 | 3)) = self.op(word) {
            return self.made_before(Op::Element(at - 1), Type::U64, self.operands(word));
        }
        let [whole, ..] = self.applied(Part(1), word)?;
        let key = self.key(whole);
        let is_high_product = match key.op {
            Op::Apply(Multiply) => true,
            Op::Apply(Add) => self.applied(Join, key.args[1]).is_some(),
            _ => false,
        };
        Some(whole).filter(|_| key.result() == Type::U64 && !is_high_product)
    }

    /// `(a ? 1 : 0) | (b >> 31)` is zero unless `a || b < 0`.
    fn flag_test(&mut self, comparison: Comparison, flags: Id) -> Option<Id> {
        let is_zero = comparison.equal;
        if let Some(word) = self.sign_bit_of(flags) {
            let test = if is_zero { Comparison::AT_LEAST } else { Comparison::LESS };
            return Some(self.with_bits(Compare(test), Type::S32, word, 0));
        }
        let [a, b, _] = self.applied(Or, flags).filter(|_| self.is_flag(flags, DEPTH))?;
        let [a, b] = [a, b].map(|it| self.with_bits(Compare(comparison), Type::U32, it, 0));
        Some(self.binary(if is_zero { And } else { Or }, a, b))
    }

    fn is_flag(&self, id: Id, depth: u32) -> bool {
        let key = self.key(id);
        match key.op {
            Op::Apply(Or) => {
                depth > 0 && key.args[..2].iter().all(|&it| self.is_flag(it, depth - 1))
            }
            Op::Apply(Select) => key.args[1..].iter().all(|&arm| self.bits(arm).is_some()),
            Op::Apply(Convert(from, _)) => from == Type::Bool,
            _ => self.sign_bit_of(id).is_some(),
        }
    }

    /// Finds the predicate that `P2R` put into the bit that is tested.
    fn tested_bit(&mut self, comparison: Comparison, tested: Id, with: u64) -> Option<Id> {
        const MOST_PACKED: usize = 64;
        let (mut packed, bit) = self.with_literal(And, tested)?;
        if with != 0 || comparison.less != comparison.greater || !bit.is_power_of_two() {
            return None;
        }
        let mut found = None;
        for _ in 0..MOST_PACKED {
            let other = match (self.applied(Or, packed), self.with_literal(And, packed)) {
                (Some([rest, other, _]), _) => {
                    packed = rest;
                    other
                }
                (_, Some((_, kept))) if kept & bit == 0 => break,
                (_, Some((rest, _))) => {
                    packed = rest;
                    continue;
                }
                _ if self.bits(packed) == Some(0) => break,
                _ => std::mem::replace(&mut packed, Id::FALSE),
            };
            let (condition, set) = match (self.applied(Select, other), self.extended(other)) {
                (Some([condition, set, clear]), _) if self.bits(clear) == Some(0) => {
                    (condition, self.bits(set)?)
                }
                (_, Some((condition, Type::Bool))) => (condition, 1),
                _ => return None,
            };
            if set & bit != 0 && found.replace(condition).is_some() {
                return None;
            }
        }
        let is_exhausted = self.bits(packed) == Some(0)
            || self.with_literal(And, packed).is_some_and(|(_, kept)| kept & bit == 0);
        let found = found.filter(|_| is_exhausted)?;
        Some(if comparison.equal { self.not(found) } else { found })
    }
}
