//! Logic and selects.

use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Type};

use super::Library;
use crate::action::Kind;
use crate::value::{Id, Op, Values, unsigned};

/// The most bytes of an element, whose size an index is multiplied by.
const LARGEST_ELEMENT: u64 = 16;
/// How far into an expression its bits are followed.
const BITS_DEPTH: u32 = 2;

impl Values {
    pub(super) fn simplify_logic(
        &mut self,
        operator: Operator,
        ty: Type,
        a: Id,
        b: Id,
    ) -> Option<Id> {
        if a == b && operator != Xor {
            return Some(a);
        }
        let (bits, ones) = (self.bits(b)?, ty.mask());
        match operator {
            And if bits == 0 => return Some(b),
            Or if bits == ones => return Some(b),
            Or | Xor if bits == 0 => return Some(a),
            Xor if bits == ones => return Some(self.apply(Not, ty, &[a])),
            _ => {}
        }
        if let Some((inner, more)) = self.with_literal(operator, a) {
            return Some(self.with_bits(
                operator,
                ty,
                inner,
                operator.evaluate(ty, [bits, more, 0]),
            ));
        }
        if operator != And {
            return None;
        }
        let possible = u64::MAX.unbounded_shr(self.upper_bound(a).leading_zeros());
        if possible & !bits == 0 {
            return Some(a);
        }
        let kept = self.without_masked_terms(a, bits);
        if kept != a {
            return Some(self.with_bits(And, ty, kept, bits));
        }
        // Masking before scaling lets the result be read as an index.
        let (index, size) = self.with_literal(Multiply, a)?;
        if !size.is_power_of_two() || size > LARGEST_ELEMENT {
            return None;
        }
        let masked = self.with_bits(And, ty, index, bits / size);
        Some(self.with_bits(Multiply, ty, masked, size))
    }

    /// `x | y` without a `y` that has none of the bits of a mask.
    fn without_masked_terms(&self, mut id: Id, mask: u64) -> Id {
        while let Some([a, b, _]) = self.applied(Or, id) {
            match [a, b].map(|it| self.possible_bits(it, BITS_DEPTH) & mask == 0) {
                [_, true] => id = a,
                [true, _] => id = b,
                _ => break,
            }
        }
        id
    }

    /// Ones for the bits that may be set.
    fn possible_bits(&self, id: Id, depth: u32) -> u64 {
        let key = self.key(id);
        let inner = |at: usize| self.possible_bits(key.args[at], depth - 1);
        match (key.op, self.bits(key.args[1])) {
            (Op::Literal(bits), _) | (Op::Apply(And), Some(bits)) => bits,
            (Op::Apply(Multiply), Some(factor)) => {
                key.ty.mask() << (factor.trailing_zeros() % u64::BITS)
            }
            (Op::Apply(Or), _) if depth > 0 => inner(0) | inner(1),
            (Op::Apply(Select), _) if depth > 0 => inner(1) | inner(2),
            _ => u64::MAX.unbounded_shr(self.upper_bound(id).leading_zeros()),
        }
    }

    pub(super) fn simplify_select(&mut self, ty: Type, test: Id, a: Id, b: Id) -> Option<Id> {
        if test == Id::TRUE || b == Id::UNDEFINED || a == b {
            return Some(a);
        }
        if test == Id::FALSE || a == Id::UNDEFINED {
            return Some(b);
        }
        if let Some([inner, ..]) = self.applied(Not, test) {
            return Some(self.apply(Select, ty, &[inner, b, a]));
        }
        if let Some([_, a, _]) = self.applied(Select, a).filter(|inner| inner[0] == test) {
            return Some(self.apply(Select, ty, &[test, a, b]));
        }
        if let Some([_, _, b]) = self.applied(Select, b).filter(|inner| inner[0] == test) {
            return Some(self.apply(Select, ty, &[test, a, b]));
        }
        if ty == Type::Bool {
            return self.select_of_conditions(test, a, b);
        }
        self.division_from_select(test, a, b)
            .or_else(|| self.extreme(ty, test, a, b))
            .or_else(|| self.first_set(test, a, b))
            .or_else(|| self.rescaled(test, a, b))
            .or_else(|| self.library_function([test, a, b]))
    }

    /// The distance of the highest bit from the top, or -1, once the bits are reversed.
    fn first_set(&mut self, test: Id, none: Id, distance: Id) -> Option<Id> {
        let (bit, ones) = self.with_literal(Compare(Comparison::EQUAL), test)?;
        let [reversed, ..] =
            self.applied(HighestBit, bit).filter(|_| self.key(bit).ty == Type::U32)?;
        let ([x, ..], [top, taken, _]) =
            (self.applied(ReverseBits, reversed)?, self.applied(Subtract, distance)?);
        if ones != u32::MAX.into()
            || self.bits(none) != Some(ones)
            || self.bits(top) != Some(31)
            || taken != bit
        {
            return None;
        }
        let position = self.node(Op::Library(Library::FindFirstSet), Type::S32, &[x]);
        Some(self.with_bits(Add, Type::U32, position, ones))
    }

    /// A guarded load that takes the place of a literal gives it itself where it does not happen.
    pub fn load_or_literal(&mut self, guard: (Id, bool), value: Id, otherwise: Id) -> Option<Id> {
        let (load, bits) = (self.loaded_by(value), self.bits(otherwise)?);
        let Op::Action(at) = self.op(load) else { return None };
        let action = &self.actions[at as usize];
        let is_load =
            matches!(action.kind, Kind::Load(_)) && self.positive(action.guard()) == guard;
        let is_free = action.otherwise.is_none_or(|it| self.bits(it) == Some(bits));
        if !is_load || !is_free || bits != 0 && value != load {
            return None;
        }
        self.actions[at as usize].otherwise = Some(otherwise);
        Some(value)
    }

    fn select_of_conditions(&mut self, test: Id, a: Id, b: Id) -> Option<Id> {
        let (operator, is_negated, other) = match (a, b) {
            _ if a == Id::TRUE || a == test => (Or, false, b),
            _ if b == Id::FALSE || b == test => (And, false, a),
            (Id::FALSE, _) => (And, true, b),
            (_, Id::TRUE) => (Or, true, a),
            _ => return None,
        };
        let test = if is_negated { self.not(test) } else { test };
        Some(self.binary(operator, test, other))
    }

    /// `a < b ? a : b` of integers.
    pub(super) fn extreme(&mut self, ty: Type, test: Id, a: Id, b: Id) -> Option<Id> {
        let key = self.key(test);
        let Op::Apply(Compare(comparison)) = key.op else { return None };
        if key.ty.is_float() || unsigned(key.ty) != ty || comparison.less == comparison.greater {
            return None;
        }
        let picks_first = key.args[..2] == [a, b];
        if !picks_first && key.args[..2] != [b, a] {
            return None;
        }
        Some(self.apply(if comparison.less == picks_first { Min } else { Max }, key.ty, &[a, b]))
    }
}
