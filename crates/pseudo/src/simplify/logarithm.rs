//! `logf`, which splits off the exponent and takes a polynomial of the rest.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Rounding::NearestEven;
use cubinscope_semantics::{Comparison, Mode, Type};

use super::Library;
use crate::value::{Id, Op, Values};

/// From the innermost.
const COEFFICIENTS: [f32; 9] = [
    -0.130_188_57,
    0.140_846_1,
    -0.121_486_28,
    0.139_806_1,
    -0.166_842_36,
    0.200_123,
    -0.249_996_69,
    0.333_331_82,
    -0.5,
];
/// The bits of 2/3, negated: what is left without the exponent lies between 2/3 and 4/3.
const CENTRE: u64 = 0xc0d5_5555;
const EXPONENT: u64 = 0xff80_0000;
/// 2^23, which makes a subnormal number a normal one.
const SCALE: f32 = 8_388_608.0;

impl Values {
    /// From its last select, which gives minus infinity for a zero.
    pub(super) fn logarithm(&mut self, last: [Id; 3]) -> Option<Id> {
        let (scaled, [for_zero, rest]) = self.choice(last, Comparison::EQUAL, Type::F32, 0.0)?;
        Some(()).filter(|_| self.is_float(for_zero, f32::NEG_INFINITY))?;
        let (again, [special, usual]) = self.choice(
            self.applied(Select, rest)?,
            Comparison::AT_LEAST,
            Type::U32,
            f32::INFINITY,
        )?;
        let (factor, addend) = self.fused_with(special, NearestEven, f32::INFINITY)?;
        let (x, [raised, plain]) = self.choice(
            self.applied(Select, scaled)?,
            Comparison::LESS,
            Type::F32,
            f32::MIN_POSITIVE,
        )?;
        let (power, series) = self.fused_with(usual, NearestEven, std::f32::consts::LN_2)?;
        let (converted, lowered) = self.fused_with(power, NearestEven, 1.0 / SCALE)?;
        let (tested, [less, nothing]) = self.choice(
            self.applied(Select, lowered)?,
            Comparison::LESS,
            Type::F32,
            f32::MIN_POSITIVE,
        )?;
        let [exponent, ..] = self.applied(Convert(Type::S32, Mode::default()), converted)?;
        let (centred, mask) = self.with_literal(And, exponent)?;
        let fraction =
            self.with_float(FloatAdd(Mode::default()), self.variable_of(series)?, -1.0)?;
        let is_whole = [again, factor] == [scaled; 2]
            && [plain, tested] == [x; 2]
            && self.is_float(addend, f32::INFINITY)
            && self.with_float(FloatMultiply(Mode::default()), raised, SCALE) == Some(x)
            && self.is_float(less, -23.0)
            && self.is_float(nothing, 0.0)
            && (self.with_literal(Add, centred), mask) == (Some((scaled, CENTRE)), EXPONENT)
            && self.applied(Subtract, fraction)?[..2] == [scaled, exponent];
        is_whole.then(|| self.node(Op::Library(Library::Log), Type::F32, &[x]))
    }

    /// What a select compares with a literal, and its sides for when that holds and when not.
    fn choice(
        &self,
        [test, a, b]: [Id; 3],
        asked: Comparison,
        ty: Type,
        with: f32,
    ) -> Option<(Id, [Id; 2])> {
        let key = self.key(test);
        let Op::Apply(Compare(given)) = key.op else { return None };
        let order = |it: Comparison| (it.less, it.equal, it.greater, it.unordered && ty.is_float());
        let mut ways = [(asked, [a, b]), (asked.opposite(), [b, a])].into_iter();
        let (_, sides) = ways.find(|way| order(way.0) == order(given))?;
        Some((key.args[0], sides)).filter(|_| key.ty == ty && self.is_float(key.args[1], with))
    }

    /// The `m` of `m * (m * polynomial(m)) + m`.
    fn variable_of(&self, series: Id) -> Option<Id> {
        let fused = |id| self.applied(FusedMultiplyAdd(Mode::default()), id);
        let last = fused(series)?;
        let m = last[2];
        let other =
            |[a, b, _]: [Id; 3]| [(a, b), (b, a)].into_iter().find(|it| it.0 == m).map(|it| it.1);
        let mut inner = other(self.applied(FloatMultiply(Mode::default()), other(last)?)?)?;
        for &coefficient in COEFFICIENTS[1..].iter().rev() {
            inner = other(fused(inner).filter(|step| self.is_float(step[2], coefficient))?)?;
        }
        Some(m).filter(|_| self.is_float(inner, COEFFICIENTS[0]))
    }
}
