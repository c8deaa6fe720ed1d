//! Operations that are a short sequence for the usual operands, and a call for the others.
//!
//! Where the two meet, the callee's name says what is computed, and the sequence says of what.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Mode, Type};

use crate::value::{Id, Op, Values};

/// What one of the compiler's own subroutines computes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SlowPath {
    /// A division or a reciprocal, rounded to nearest.
    FloatDivide,
    SquareRoot,
    /// `Divide` or `Remainder` of 64 bits.
    Integer(Op, Type),
}

impl SlowPath {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.strip_prefix("__cuda_sm")?.split_once('_')?.1 {
            "div_rn_noftz_f32_slowpath" | "rcp_rn_f32_slowpath" => Self::FloatDivide,
            "div_rn_f64_full" | "div_f64_slowpath_v2" | "dblrcp_rn_slowpath_v3" => {
                Self::FloatDivide
            }
            "sqrt_rn_f32_slowpath" | "dsqrt_rn_f64_mediumpath_v1" => Self::SquareRoot,
            "div_u64" => Self::Integer(Op::Divide, Type::U64),
            "div_s64" => Self::Integer(Op::Divide, Type::S64),
            "rem_u64" => Self::Integer(Op::Remainder, Type::U64),
            "rem_s64" => Self::Integer(Op::Remainder, Type::S64),
            _ => return None,
        })
    }
}

impl Values {
    /// The whole operation, given a word of what the short sequence gives and the test that chose it.
    pub fn with_slow_path(&mut self, path: SlowPath, fast: Id, test: Id) -> Option<Id> {
        if let SlowPath::Integer(op, ty) = path {
            return self.wide_division(op, ty, fast, test);
        }
        let (last, half) = match self.op(fast) {
            Op::Apply(Part(half)) => (self.key(fast).args[0], Some(half)),
            _ => (fast, None),
        };
        let ty = self.key(last).ty;
        let whole = if path == SlowPath::SquareRoot {
            let x = self.radicand(last).filter(|&x| self.is_available(x))?;
            self.node(Op::SquareRoot, ty, &[x])
        } else {
            let [a, b] = self.fraction(last)?;
            let [a, b] = [self.available(a)?, self.available(b)?];
            self.node(Op::Divide, ty, &[a, b])
        };
        Some(half.map_or(whole, |half| self.part(whole, Type::U32, half)))
    }

    /// The value, made again here if it is only a sign or a pair that one branch put together.
    fn available(&mut self, id: Id) -> Option<Id> {
        if self.is_available(id) {
            return Some(id);
        }
        let key = self.key(id);
        if let Op::Element(_) = key.op {
            return Some(key.args[0])
                .filter(|&load| self.is_available(load))
                .map(|load| self.node(key.op, key.ty, &[load]));
        }
        let Op::Apply(operator @ (Negate | Absolute | Join | Part(_))) = key.op else {
            return None;
        };
        let mut operands = self.operands(id).to_vec();
        for operand in &mut operands {
            *operand = self.available(*operand)?;
        }
        Some(self.apply(operator, key.ty, &operands))
    }

    fn fused(&self, id: Id) -> Option<[Id; 3]> {
        self.applied(FusedMultiplyAdd(Mode::default()), id)
    }

    /// `q + r * (a - b * q)` is the last step of `a / b`.
    fn fraction(&mut self, last: Id) -> Option<[Id; 2]> {
        let ty = self.key(last).ty;
        let [x, y, quotient] = self.fused(last)?;
        for mut error in [x, y] {
            // A reciprocal of floats computes `b * q - 1`, and negates it by adding.
            let flushing = Mode { flushes: true, ..Mode::default() };
            let negated = self
                .applied(FloatAdd(flushing), error)
                .and_then(|sum| self.applied(Negate, sum[0]));
            error = negated.map_or(error, |inner| inner[0]);
            let Some([x, y, a]) = self.fused(error) else { continue };
            for (factor, other) in [(x, y), (y, x)] {
                let is_negated = self.applied(Negate, factor).is_some_and(|it| it[0] == quotient);
                if factor != quotient && !is_negated {
                    continue;
                }
                let mut signed = |id, flips| if flips { self.apply(Negate, ty, &[id]) } else { id };
                let flips = negated.is_some();
                return Some([signed(a, flips), signed(other, is_negated == flips)]);
            }
        }
        None
    }

    /// `s + h * (x - s * s)` is the last step of a square root.
    fn radicand(&self, last: Id) -> Option<Id> {
        let [x, y, root] = self.fused(last)?;
        [x, y].into_iter().find_map(|error| {
            let [a, b, radicand] = self.fused(error)?;
            let is_minus_root = |id| self.applied(Negate, id).is_some_and(|it| it[0] == root);
            Some(radicand)
                .filter(|_| is_minus_root(a) && b == root || is_minus_root(b) && a == root)
        })
    }

    /// Where both high words are zero, the low words are divided.
    fn wide_division(&mut self, op: Op, ty: Type, fast: Id, test: Id) -> Option<Id> {
        let key = self.key(fast);
        let tested = self.key(self.positive(test).0);
        let is_test =
            matches!(tested.op, Op::Apply(Compare(_))) && self.bits(tested.args[1]) == Some(0);
        if key.op != op || key.ty != Type::U32 || !is_test {
            return None;
        }
        let [a, b] = [self.available(key.args[0])?, self.available(key.args[1])?];
        let zero = self.word(0);
        let [x, y, _] = self.applied(Or, tested.args[0]).unwrap_or([tested.args[0], zero, zero]);
        // Which high word belongs to which operand must be seen, for at least one of them.
        let mut is_pair = |low, high| {
            let slots = self
                .merge(low)
                .zip(self.merge(high))
                .map(|(low, high)| (low.slots.0 + 1, high.slots.0));
            let carries_on = |&term: &Id| {
                self.applied(Part(1), term)
                    .is_some_and(|whole| self.have_same_low_word(whole[0], low))
            };
            slots.is_some_and(|it| it.0 == it.1)
                || self.terms(high).iter().any(carries_on)
                || self.known_pair(low, high).is_some()
        };
        let mut fits = |x, y| is_pair(a, x) || is_pair(b, y);
        let (x, y) = match (fits(x, y), fits(y, x)) {
            (true, false) => (x, y),
            (false, true) => (y, x),
            _ => return None,
        };
        let operands = [self.join(a, x), self.join(b, y)];
        Some(self.node(op, ty, &operands))
    }
}
