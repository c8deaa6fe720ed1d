//! Makes a value in its simplest form. Every rule keeps the value, bit for bit.

mod address;
mod compare;
mod division;
mod fingerprint;
mod float;
mod integer;
mod library;
mod logic;
mod parts;
mod product;
mod shape;
mod slow_path;
mod wide;

use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Mode, Type};

use crate::value::{Id, Op, Values, unsigned};
pub(crate) use compare::swapped;
pub(crate) use float::Library;
pub(crate) use slow_path::SlowPath;

impl Values {
    pub fn apply(&mut self, operator: Operator, ty: Type, operands: &[Id]) -> Id {
        let ty = if minds_sign(operator, ty) { ty } else { unsigned(ty) };
        let [a, b, c] = std::array::from_fn(|at| *operands.get(at).unwrap_or(&Id::FALSE));
        if let Some(a) = self.bits(a)
            && let Some(b) = self.bits(b)
            && let Some(c) = self.bits(c)
            && !matches!(operator, Approximate(_))
        {
            let is_test = matches!(operator, Compare(_) | Carry | NeedsSlowDivision);
            let bits = operator.evaluate(ty, [a, b, c]);
            return self.literal(if is_test { Type::Bool } else { ty }, bits);
        }
        let commutes = matches!(operator, Add | Multiply | And | Or | Xor | Min | Max);
        if commutes && self.bits(a).is_some() {
            return self.apply(operator, ty, &[b, a]);
        }
        let simpler = match operator {
            Add => self.simplify_add(ty, a, b),
            Subtract => self.simplify_subtract(ty, a, b),
            Multiply => self.simplify_multiply(ty, a, b),
            Negate => self.simplify_negate(ty, a),
            ShiftLeft | ShiftRight => self.simplify_shift(operator, ty, a, b),
            Or if let Some(copied) = self.copied_sign(a, b) => Some(copied),
            Round(mode) => self.rounded(mode, a),
            Convert(Type::F32, mode) if !ty.is_float() => {
                self.rounded(mode, a).map(|whole| self.apply(operator, ty, &[whole]))
            }
            And | Or | Xor => self.simplify_logic(operator, ty, a, b),
            Not => self.applied(Not, a).map(|inner| inner[0]),
            Compare(comparison) => self.simplify_compare(comparison, ty, a, b),
            Select => self.simplify_select(ty, a, b, c),
            Part(index) => self.simplify_part(ty, index, a),
            Join => self.simplify_join(ty, a, b),
            Permute => self.simplify_permute(a, b, c),
            Convert(from, mode) => self.simplify_convert(from, mode, ty, a),
            FloatAdd(mode) => self.simplify_float_add(mode, ty, a, b),
            FloatMultiply(mode) => self.exponential(mode, a, b),
            Absolute => {
                Some(a).filter(|_| self.key(a).ty == ty && self.op(a) == Op::Apply(Absolute))
            }
            FusedMultiplyAdd(mode) => self.simplify_fused(mode, ty, [a, b, c]),
            Approximate(function) => self.simplify_approximate(function, ty, a),
            _ => None,
        };
        simpler.unwrap_or_else(|| self.node(Op::Apply(operator), ty, operands))
    }

    /// Applies an operator in the type of its first operand.
    pub fn binary(&mut self, operator: Operator, a: Id, b: Id) -> Id {
        let typed = if a == Id::UNDEFINED { b } else { a };
        self.apply(operator, unsigned(self.ty(typed)), &[a, b])
    }

    pub fn with_bits(&mut self, operator: Operator, ty: Type, a: Id, bits: u64) -> Id {
        let is_shift = matches!(operator, ShiftLeft | ShiftRight);
        let literal = self.literal(if is_shift { Type::U32 } else { ty }, bits);
        self.apply(operator, ty, &[a, literal])
    }

    pub fn not(&mut self, condition: Id) -> Id {
        self.apply(Not, Type::Bool, &[condition])
    }

    pub fn extend(&mut self, value: Id, from: Type, to: Type) -> Id {
        self.apply(Convert(from, Mode::default()), to, &[value])
    }

    pub fn part(&mut self, whole: Id, ty: Type, index: u8) -> Id {
        self.apply(Part(index), ty, &[whole])
    }

    /// The narrower integer that it extends, with the type that says how.
    pub fn extended(&self, id: Id) -> Option<(Id, Type)> {
        let key = self.key(id);
        match key.op {
            Op::Apply(Convert(from, _)) if !from.is_float() && !key.ty.is_float() => {
                Some((key.args[0], from))
            }
            _ => None,
        }
    }

    /// The value that a lane or an extension is taken from, or else the value itself.
    pub fn loaded_by(&self, id: Id) -> Id {
        match self.op(id) {
            Op::Element(_) => self.key(id).args[0],
            _ => self.extended(id).map_or(id, |found| found.0),
        }
    }

    pub fn is_thread_or_block(&self, id: Id) -> bool {
        use cubinscope_sass::SpecialRegister::{BlockIndex, ThreadIndex};
        matches!(self.op(id), Op::Special(ThreadIndex(_) | BlockIndex(_)))
    }

    /// A condition without its negation, and whether it had none.
    pub fn positive(&self, condition: Id) -> (Id, bool) {
        self.applied(Not, condition).map_or((condition, true), |inner| (inner[0], false))
    }
}

fn minds_sign(operator: Operator, ty: Type) -> bool {
    match operator {
        Select | Part(_) | Join => false,
        _ if ty.is_float() => true,
        Add | Subtract | Multiply | Negate | And | Or | Xor | Not | ShiftLeft => false,
        Compare(Comparison { less, greater, .. }) => less != greater,
        Convert(from, _) => from.is_float(),
        _ => true,
    }
}
