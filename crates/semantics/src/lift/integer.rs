//! Moves and integer arithmetic.

use cubinscope_sass::Modifier::*;
use cubinscope_sass::{Name, Operand, SpecialRegister};

use super::operands::{Lifter, require, unsigned};
use crate::Operator::*;
use crate::{Comparison, Expr, Operator, Place, Type};

/// One operand of a sum. For its carry, `-x` is `~x + 1`, so that `-0` carries.
struct Term {
    value: Expr,
    is_negated: bool,
}

impl Term {
    fn new(operand: Operand, value: Expr) -> Self {
        let value = if operand.is_inverted() { value.then(Not) } else { value };
        Self { value, is_negated: operand.is_negated() }
    }

    fn plain(value: Expr) -> Self {
        Self { value, is_negated: false }
    }
}

impl Lifter<'_> {
    pub fn copy(&mut self) -> Option<()> {
        self.allow(&[&[Bits32, Bits64, SPILL]])?;
        let is_wide = self.instruction.is(cubinscope_sass::Mnemonic::MOV64IUR);
        let to = self.target()?;
        let value = self.source(if is_wide { Type::U64 } else { self.width() })?;
        self.assign(to, value)
    }

    pub fn select(&mut self, ty: Type) -> Option<()> {
        self.allow(&[&[Bits64]])?;
        let (to, a, b) = (self.target()?, self.source(ty)?, self.source(ty)?);
        let value = self.source(Type::Bool)?.select(a, b);
        self.assign(to, value)
    }

    pub fn special(&mut self, may_be_wide: bool) -> Option<()> {
        let to = self.target()?;
        let Name::Special(register) = self.next()?.name()? else { return None };
        let ty = if may_be_wide && !self.has(Bits32) { Type::U64 } else { Type::U32 };
        let value = match (register, ty) {
            (SpecialRegister::Other, _) => return None,
            (SpecialRegister::Zero, _) => Expr::Literal(ty, 0),
            (SpecialRegister::ClockLow, Type::U64) => {
                Expr::Special(register).join(Expr::Special(SpecialRegister::ClockHigh))
            }
            (_, Type::U64) => return None,
            _ => Expr::Special(register),
        };
        self.assign(to, value)
    }

    pub fn unary(&mut self, operator: Operator, ty: Type) -> Option<()> {
        self.allow(&[])?;
        let (to, a) = (self.target()?, self.source(ty)?);
        self.assign(to, Expr::apply(operator, ty, [a]))
    }

    /// `d, carries out, terms, carries in`
    pub fn add(&mut self, count: usize) -> Option<()> {
        self.allow(&[&[X, Bits64]])?;
        let (ty, to) = (self.width(), self.target()?);
        let carries = [self.optional_target(), self.optional_target()];
        let terms = (0..count).map(|_| self.term(ty)).collect::<Option<_>>()?;
        let sum = self.sum(ty, terms, carries)?;
        self.assign(to, sum)
    }

    /// The addend of `.HI`, like that of `.WIDE`, has 64 bits.
    pub fn multiply_add(&mut self, has_addend: bool) -> Option<()> {
        self.allow(&[&[U32, MOV, IADD, SHL, WIDE, HI, X]])?;
        let factor = self.type_or(Type::S32);
        let ty = if self.has(WIDE) || self.has(HI) { Type::U64 } else { Type::U32 };
        let (to, carry) = (self.target()?, self.optional_target());
        let [a, b] = [self.source(factor)?, self.source(factor)?]
            .map(|value| if ty == Type::U64 { value.convert(factor, ty) } else { value });
        let mut terms = vec![Term::plain(Expr::apply(Multiply, ty, [a, b]))];
        if has_addend {
            terms.push(self.term(ty)?);
        }
        let sum = self.sum(ty, terms, [carry, None])?;
        self.assign(to, if self.has(HI) { sum.part(Type::U32, 1) } else { sum })
    }

    /// `LEA d, low, b, count` adds b to `low << count`, and `LEA.HI d, low, b, high, count` to the
    /// high word of `high:low << count`. A sign on `low` applies after the shift.
    pub fn shift_add(&mut self) -> Option<()> {
        self.allow(&[&[HI, X, SX32]])?;
        let (to, carry) = (self.target()?, self.optional_target());
        let (first, addend) = (self.next()?, self.term(Type::U32)?);
        let low = unsigned(first, Type::U32)?;
        let high =
            if self.has(HI) && !self.has(SX32) { self.source(Type::U32)? } else { Expr::word(0) };
        let count = self.integer()? as u32 % u32::BITS;
        let down = Expr::word(u32::BITS - count);
        let shifted = if !self.has(HI) {
            low.with(ShiftLeft, Expr::word(count))
        } else if self.has(SX32) {
            Expr::apply(ShiftRight, Type::S32, [low, down])
        } else if high.is_zero() {
            low.with(ShiftRight, down)
        } else {
            low.join(high).with(ShiftLeft, Expr::word(count)).part(Type::U32, 1)
        };
        let sum = self.sum(Type::U32, vec![Term::new(first, shifted), addend], [carry, None])?;
        self.assign(to, sum)
    }

    fn term(&mut self, ty: Type) -> Option<Term> {
        let operand = self.next()?;
        Some(Term::new(operand, unsigned(operand, ty)?))
    }

    /// Adds the terms and the carries that follow them. The sum may carry twice.
    fn sum(&mut self, ty: Type, mut terms: Vec<Term>, carries: [Option<Place>; 2]) -> Option<Expr> {
        while self.at_predicate() {
            terms.push(Term::plain(self.source(Type::Bool)?.convert(Type::Bool, ty)));
        }
        let mut sum = Expr::Literal(ty, 0);
        let mut addends = Vec::new();
        let negations = terms.iter().filter(|term| term.is_negated).count();
        for Term { value, is_negated } in terms {
            addends.push(if is_negated { value.clone().then(Not) } else { value.clone() });
            sum = if is_negated && sum.is_zero() {
                value.then(Negate)
            } else {
                Expr::apply(if is_negated { Subtract } else { Add }, ty, [sum, value])
            };
        }
        addends.push(Expr::Literal(ty, negations as u64));
        addends.retain(|addend| !addend.is_zero());
        for (to, times) in carries.into_iter().zip(1..).filter(|(to, _)| to.is_some()) {
            self.assign(to, carry(ty, &addends, times)?)?;
        }
        Some(sum)
    }

    pub fn add_packed(&mut self) -> Option<()> {
        self.allow(&[&[U32, S32, Packed16x2, U16x2, S16x2, U8x4, S8x4, ISAT]])?;
        let (ty, to) = (self.type_or(Type::U32), self.target()?);
        let (a, b) = (self.term(Type::U32)?, self.term(Type::U32)?);
        let saturates = self.has(ISAT);
        let sum = each_part(ty, |part| {
            let wide = if saturates { Type::S64 } else { ty };
            let [a, b] = [&a, &b].map(|term| {
                let value = part(&term.value).convert(ty, wide);
                if term.is_negated { value.then(Negate) } else { value }
            });
            let sum = Expr::apply(Add, wide, [a, b]);
            if saturates { clamp(sum, wide, ty) } else { sum }
        });
        self.assign(to, sum)
    }

    /// The predicate at the end asks for the minimum if it is true.
    pub fn min_max(&mut self, count: usize, adds_first_two: bool) -> Option<()> {
        self.allow(&[&[U32, S32, U64, S64, U16x2, S16x2, U8x4, S8x4, RELU]])?;
        let ty = self.type_or(Type::S32);
        self.unused_targets()?;
        let to = self.target()?;
        self.unused_targets()?;
        let sources = self.sources(if ty.bits() < u32::BITS { Type::U32 } else { ty }, count)?;
        require(ty.bits() >= u32::BITS || !self.instruction.operands().any(Operand::is_negated))?;
        let wants_min = self.source(Type::Bool)?;
        require(self.predicate_or(Expr::FALSE)?.is_zero())?;
        let floor = if self.has(RELU) { Some(Expr::Literal(ty, 0)) } else { None };
        let result = each_part(ty, |part| {
            let mut best = part(&sources[0]);
            for (position, source) in sources.iter().enumerate().skip(1) {
                let both = |operator| Expr::apply(operator, ty, [best.clone(), part(source)]);
                best = if adds_first_two && position == 1 {
                    both(Add)
                } else {
                    wants_min.clone().select(both(Min), both(Max))
                };
            }
            floor.clone().into_iter().fold(best, |best, floor| Expr::apply(Max, ty, [best, floor]))
        });
        self.assign(to, result)
    }

    pub fn dot_product(&mut self) -> Option<()> {
        self.allow(&[&[Dot2, Dot4, LO, HI, U8, S8, U16, S16]])?;
        let (left, right) = (self.types().next()?, self.types().nth(1)?);
        let (to, a, b) = (self.target()?, self.source(Type::U32)?, self.source(Type::U32)?);
        let mut sum = self.source(Type::U32)?;
        let first = if self.has(HI) { 2 } else { 0 };
        for index in 0..(u32::BITS / left.bits()) as u8 {
            let a = a.clone().part(left, index).convert(left, Type::U32);
            let b = b.clone().part(right, first + index).convert(right, Type::U32);
            sum = sum.with(Add, a.with(Multiply, b));
        }
        self.assign(to, sum)
    }

    pub fn absolute_difference(&mut self) -> Option<()> {
        self.allow(&[&[U32]])?;
        let ty = self.type_or(Type::S32);
        let (to, a, b, c) = (self.target()?, self.source(ty)?, self.source(ty)?, self.source(ty)?);
        self.assign(to, distance(ty, a, b).with(Add, c))
    }

    pub fn absolute_differences(&mut self) -> Option<()> {
        self.allow(&[&[U8, ACC]])?;
        let (ty, to) = (self.type_or(Type::S8), self.target()?);
        let [a, b, c] = self.sources(Type::U32, 3)?.try_into().ok()?;
        if !self.has(ACC) {
            require(c.is_zero())?;
            return self.assign(to, each_part(ty, |part| distance(ty, part(&a), part(&b))));
        }
        let byte = |index| distance(ty, a.clone().part(ty, index), b.clone().part(ty, index));
        let sum =
            (0..4).fold(c, |sum, index| sum.with(Add, byte(index).convert(Type::U8, Type::U32)));
        self.assign(to, sum)
    }
}

/// Whether the unsigned sum overflows at least so many times.
fn carry(ty: Type, addends: &[Expr], times: u64) -> Option<Expr> {
    if times == 1 && addends.len() <= 3 {
        let addend = |at: usize| addends.get(at).cloned().unwrap_or(Expr::Literal(ty, 0));
        return Some(Expr::apply(Carry, ty, [0, 1, 2].map(addend)));
    }
    require(ty == Type::U32)?;
    let wide = addends.iter().map(|addend| addend.clone().convert(ty, Type::U64));
    let sum = wide.fold(Expr::Literal(Type::U64, 0), |sum, addend| sum.with(Add, addend));
    Some(sum.compare(Comparison::AT_LEAST, Expr::Literal(Type::U64, times << u32::BITS)))
}

fn distance(ty: Type, a: Expr, b: Expr) -> Expr {
    Expr::apply(Max, ty, [a.clone(), b.clone()]).with(Subtract, Expr::apply(Min, ty, [a, b]))
}

/// The nearest value of a narrower type.
pub(super) fn clamp(value: Expr, from: Type, to: Type) -> Expr {
    let (least, greatest) = to.range();
    let mut value = Expr::apply(Min, from, [value, Expr::literal(from, greatest as u64)]);
    if from.is_signed() {
        value = value.with(Max, Expr::literal(from, least as u64));
    }
    value.convert(from, to)
}

/// Computes each part of a packed word from that part of other words. A wider type has one part.
fn each_part(ty: Type, compute: impl Fn(&dyn Fn(&Expr) -> Expr) -> Expr) -> Expr {
    let part = |index| compute(&|word| word.clone().part(ty, index));
    match ty.bits() {
        8 => part(0).join(part(1)).join(part(2).join(part(3))),
        16 => part(0).join(part(1)),
        _ => compute(&Expr::clone),
    }
}
