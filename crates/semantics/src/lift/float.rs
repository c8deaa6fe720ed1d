//! Arithmetic on floats, doubles and pairs of halves.

use cubinscope_sass::Modifier::{self, *};
use cubinscope_sass::Moved;

use super::operands::Lifter;
use crate::Operator::*;
use crate::{Expr, Function, Mode, Operator, Type};

pub(super) const MODES: [Modifier; 8] = [RN, RZ, RM, RP, TRUNC, FLOOR, CEIL, FTZ];
/// What `FMUL` can multiply its first operand by.
const SCALES: [(Modifier, f64); 6] =
    [(D8, 0.125), (D4, 0.25), (D2, 0.5), (M2, 2.0), (M4, 4.0), (M8, 8.0)];

impl Lifter<'_> {
    pub fn float(&mut self, ty: Type, operator: fn(Mode) -> Operator) -> Option<()> {
        self.allow(&[&MODES, &[SAT], &SCALES.map(|scale| scale.0)])?;
        let (operator, to) = (operator(self.mode()), self.target()?);
        let operands = self.sources(ty, operand_count(operator))?;
        let result = match self.choose(&SCALES) {
            Some(scale) => self.scaled_product(operands, scale),
            None => Expr::Apply(operator, ty, operands),
        };
        self.assign(to, self.limited(result))
    }

    /// Doubles hold the product of two floats and a power of two exactly, so this rounds once.
    fn scaled_product(&self, factors: Vec<Expr>, scale: f64) -> Expr {
        let mut product = Expr::Literal(Type::F64, scale.to_bits());
        for factor in factors {
            let factor = self.flushed(factor).convert(Type::F32, Type::F64);
            product = product.with(FloatMultiply(Mode::default()), factor);
        }
        let rounded = Expr::apply(Convert(Type::F64, self.mode()), Type::F32, [product]);
        // This turns the NaN that a double passes on into that of floats.
        rounded.with(FloatMultiply(Mode::default()), Expr::word(1f32.to_bits()))
    }

    /// With `.F32`, the low halves give one float.
    pub fn halves(&mut self, operator: fn(Mode) -> Operator) -> Option<()> {
        self.allow(&[&[FTZ, SAT, RELU, MMA, BF16_V2, F32]])?;
        let (operator, to) = (operator(self.mode()), self.target()?);
        if let Some(Moved::Bits(bits)) = self.instruction.moved() {
            self.nothing()?;
            return self.assign(to, Expr::literal(Type::U32, bits));
        }
        let ty = if self.has(BF16_V2) { Type::BF16 } else { Type::F16 };
        let [low, high] = self.pairs(ty, operand_count(operator))?;
        if self.has(F32) {
            let mut wide: Vec<_> =
                low.into_iter().map(|half| half.convert(ty, Type::F32)).collect();
            let is_negative_zero = |value: &Expr| value.bits() == Some(Type::F32.sign_bit());
            let result = match wide.iter().position(is_negative_zero) {
                Some(at) if operator == FloatAdd(Mode::default()) => wide.swap_remove(1 - at),
                _ => Expr::Apply(operator, Type::F32, wide),
            };
            return self.assign(to, self.limited(result));
        }
        let half = |operands| self.limited(Expr::Apply(operator, ty, operands));
        self.assign(to, half(low).join(half(high)))
    }

    /// All operands but the last are halves, and the result is rounded once, to a float.
    pub fn mixed(&mut self, operator: fn(Mode) -> Operator) -> Option<()> {
        self.allow(&[&[RN, RZ, RM, RP, SAT, BF16]])?;
        let (operator, to, half) = (operator(self.mode()), self.target()?, self.type_or(Type::F16));
        let halves = self.sources(half, operand_count(operator) - 1)?;
        let mut operands: Vec<_> =
            halves.into_iter().map(|it| it.convert(half, Type::F32)).collect();
        operands.push(self.source(Type::F32)?);
        self.assign(to, self.limited(Expr::Apply(operator, Type::F32, operands)))
    }

    pub fn float_min_max(&mut self, count: usize) -> Option<()> {
        self.allow(&[&[FTZ, NAN]])?;
        let (to, operands) = (self.target()?, self.sources(Type::F32, count)?);
        let wants_min = self.source(Type::Bool)?;
        self.assign(to, self.extreme(operands, &wants_min)?)
    }

    pub fn halves_min_max(&mut self, count: usize) -> Option<()> {
        self.allow(&[&[FTZ, NAN, BF16_V2]])?;
        let (to, [low, high]) = (self.target()?, self.pairs(self.type_or(Type::F16), count)?);
        let wants_min = self.source(Type::Bool)?;
        self.assign(to, self.extreme(low, &wants_min)?.join(self.extreme(high, &wants_min)?))
    }

    /// The forms for doubles read and write only the high word.
    pub fn special_function(&mut self) -> Option<()> {
        use Function::*;
        const FUNCTIONS: [(Modifier, Function); 10] = [
            (RCP, Reciprocal),
            (RCP64H, Reciprocal),
            (RSQ, ReciprocalRoot),
            (RSQ64H, ReciprocalRoot),
            (SQRT, Root),
            (EX2, Exp2),
            (LG2, Log2),
            (SIN, Sine),
            (COS, Cosine),
            (TANH, Tanh),
        ];
        self.allow(&[&FUNCTIONS.map(|function| function.0), &[F16]])?;
        let (operator, ty) = (Approximate(self.choose(&FUNCTIONS)?), self.type_or(Type::F32));
        let (to, operand) = (self.target()?, self.source(ty)?);
        if self.has(RCP64H) || self.has(RSQ64H) {
            let result = Expr::apply(operator, Type::F64, [Expr::word(0).join(operand)]);
            return self.assign(to, result.part(Type::U32, 1));
        }
        self.assign(to, Expr::apply(operator, ty, [operand]))
    }

    pub fn check_division(&mut self) -> Option<()> {
        self.allow(&[])?;
        let (to, a, b) = (self.target()?, self.source(Type::F32)?, self.source(Type::F32)?);
        self.assign(to, a.with(NeedsSlowDivision, b))
    }

    /// The low halves of so many operands, and their high halves.
    fn pairs(&mut self, ty: Type, count: usize) -> Option<[Vec<Expr>; 2]> {
        let mut halves = [Vec::new(), Vec::new()];
        for _ in 0..count {
            let [low, high] = self.pair(ty)?;
            halves[0].push(low);
            halves[1].push(high);
        }
        Some(halves)
    }

    fn extreme(&self, operands: Vec<Expr>, wants_min: &Expr) -> Option<Expr> {
        let (min, max) = if self.has(NAN) { (MinOrNan, MaxOrNan) } else { (Min, Max) };
        operands
            .into_iter()
            .map(|operand| self.flushed(operand))
            .reduce(|a, b| wants_min.clone().select(a.clone().with(min, b.clone()), a.with(max, b)))
    }

    pub(super) fn flushed(&self, value: Expr) -> Expr {
        if self.has(FTZ) { value.then(Flush) } else { value }
    }

    /// Applies `.SAT` and `.RELU`.
    pub(super) fn limited(&self, value: Expr) -> Expr {
        if self.has(RELU) {
            let zero = Expr::Literal(value.ty(), 0);
            return value.with(MaxOrNan, zero);
        }
        if self.has(SAT) { value.then(Saturate) } else { value }
    }
}

fn operand_count(operator: Operator) -> usize {
    if matches!(operator, FusedMultiplyAdd(_)) { 3 } else { 2 }
}
