//! A product of 64 bits is the wide product of the low halves, with two products added above.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;

use super::wide::{MOST_TERMS, Terms};
use crate::value::{Id, Op, Values};

impl Values {
    /// The same sum as the high half of one value, if it adds only cross products to that of another.
    pub fn high_of_product(&mut self, sum: Id) -> Option<Id> {
        let key = self.key(sum);
        if key.ty != Type::U32 || !matches!(key.op, Op::Apply(Add | Subtract)) {
            return None;
        }
        // This is tried for every sum, so most must be turned away before anything is made.
        let is_high = |id| self.applied(Part(1), id).is_some_and(|it| self.ty(it[0]) == Type::U64);
        let holds_high = |id| {
            is_high(id) || self.applied(Add, id).is_some_and(|it| is_high(it[0]) || is_high(it[1]))
        };
        Some(()).filter(|_| holds_high(key.args[0]) || holds_high(key.args[1]))?;
        let mut terms = self.signed_terms(sum);
        let at = terms.iter().position(|&term| self.applied(Part(1), term).is_some())?;
        let partial = self.key(terms.remove(at)).args[0];
        Some(()).filter(|_| self.ty(partial) == Type::U64)?;
        let whole = self.take_cross_products(partial, &mut terms, true);
        terms.is_empty().then(|| self.part(whole, Type::U32, 1))
    }

    /// Like [`Self::terms`], but what is subtracted is a negated term.
    pub(super) fn signed_terms(&mut self, sum: Id) -> Terms {
        let mut terms = Terms::from_slice(&[sum]);
        let mut at = 0;
        while at < terms.len() && terms.len() < MOST_TERMS {
            let key = self.key(terms[at]);
            let second = match key.op {
                Op::Apply(Add) => key.args[1],
                Op::Apply(Subtract) => self.apply(Negate, key.ty, &[key.args[1]]),
                _ => {
                    at += 1;
                    continue;
                }
            };
            terms[at] = key.args[0];
            terms.insert(at + 1, second);
        }
        terms
    }

    /// Removes the terms that complete a product in `whole`, and gives the whole with them.
    /// With `needs_pairs`, the halves of each factor must be known to belong together.
    pub(super) fn take_cross_products(
        &mut self,
        whole: Id,
        terms: &mut Terms,
        needs_pairs: bool,
    ) -> Id {
        let key = self.key(whole);
        let sides = match key.op {
            _ if terms.is_empty() => return whole,
            Op::Apply(Multiply) => return self.completed(whole, terms, needs_pairs),
            Op::Apply(Add) => 2,
            Op::Apply(Subtract) => 1,
            _ => return whole,
        };
        let mut operands = [key.args[0], key.args[1]];
        for operand in &mut operands[..sides] {
            *operand = self.completed(*operand, terms, needs_pairs);
        }
        match key.op {
            Op::Apply(operator) if operands != key.args[..2] => {
                self.apply(operator, key.ty, &operands)
            }
            _ => whole,
        }
    }

    /// `(a + (h << 32)) * b` is `a * b` with `h * b` added to its high word.
    fn completed(&mut self, product: Id, terms: &mut Terms, needs_pairs: bool) -> Id {
        let Some([a, b, _]) = self.applied(Multiply, product) else { return product };
        let mut factors = [a, b];
        for side in 0..2 {
            if self.upper_bound(factors[side]) > u32::MAX.into() {
                continue;
            }
            for at in 0..terms.len() {
                let Some(high) = self.cofactor_of_low_word(terms[at], factors[1 - side]) else {
                    continue;
                };
                let low = self.part(factors[side], Type::U32, 0);
                let pair = if needs_pairs {
                    self.known_pair(low, high)
                } else {
                    Some(self.join(low, high))
                };
                if let Some(pair) = pair {
                    terms.remove(at);
                    factors[side] = pair;
                    break;
                }
            }
        }
        if factors == [a, b] { product } else { self.apply(Multiply, Type::U64, &factors) }
    }

    /// The `h` for which a term is `h * factor`, in 32 bits.
    fn cofactor_of_low_word(&self, term: Id, factor: Id) -> Option<Id> {
        let negated = self.negated_integer(term);
        let [x, y, _] = self.applied(Multiply, negated.unwrap_or(term))?;
        let is_it = |id| match negated {
            Some(_) => self.have_opposite_low_words(id, factor),
            None => self.have_same_low_word(id, factor),
        };
        [(x, y), (y, x)].into_iter().find(|pair| is_it(pair.0)).map(|pair| pair.1)
    }
}
