//! Comparisons, and logic on predicates.

use cubinscope_sass::Modifier::{self, *};
use cubinscope_sass::{Lane, Name, Operand, Register, RegisterFile};

use super::bits::truth_table;
use super::operands::{Lifter, read, require};
use crate::Operator::*;
use crate::{Comparison, Expr, Place, Type};

/// In the order of their encoding, whose bits are less, equal, greater and unordered.
const TESTS: [Modifier; 16] =
    [F, LT, EQ, LE, GT, NE, GE, NUM, NAN, LTU, EQU, LEU, GTU, NEU, GEU, T];
const COMBINATIONS: [Modifier; 3] = [AND, OR, XOR];
const PREDICATES: u8 = 7;

impl Lifter<'_> {
    /// `.EX` compares high words, and takes its last predicate if they are equal.
    pub fn test_integers(&mut self) -> Option<()> {
        self.allow(&[&TESTS, &COMBINATIONS, &[U32, S32, U64, S64, EX]])?;
        let (ty, targets) = (self.type_or(Type::S32), [self.target()?, self.target()?]);
        let (a, b, other) = (self.source(ty)?, self.source(ty)?, self.source(Type::Bool)?);
        let compare = |comparison| Expr::apply(Compare(comparison), ty, [a.clone(), b.clone()]);
        let mut test = compare(self.comparison()?);
        if self.has(EX) {
            test = compare(Comparison::EQUAL).select(self.source(Type::Bool)?, test);
        }
        self.assign_tests(targets, [test.clone(), test.then(Not)], other)
    }

    /// `DSETP.MIN` and `.MAX` say whether to pick the first, and whether both are NaN.
    pub fn test_floats(&mut self, ty: Type) -> Option<()> {
        self.allow(&[&TESTS, &COMBINATIONS, &[FTZ, MIN, MAX]])?;
        let targets = [self.target()?, self.target()?];
        let (a, b, other) = (self.source(ty)?, self.source(ty)?, self.source(Type::Bool)?);
        let Some(pick) = self.choose(&[(MIN, Min), (MAX, Max)]) else {
            let test = self.compare_floats(a, b)?;
            return self.assign_tests(targets, [test.clone(), test.then(Not)], other);
        };
        let is_nan = |value: &Expr| value.clone().compare(Comparison::UNORDERED, value.clone());
        let both_nan = is_nan(&a).with(And, is_nan(&b));
        let picked = a.clone().with(pick, b);
        let is_first = Expr::apply(Compare(Comparison::EQUAL), Type::U64, [picked, a]);
        self.assign_tests(targets, [is_first, both_nan], other)
    }

    pub fn test_halves(&mut self) -> Option<()> {
        self.allow(&[&TESTS, &COMBINATIONS, &[FTZ, BF16_V2]])?;
        let targets = [self.target()?, self.target()?];
        let (tests, other) = (self.compare_halves()?, self.source(Type::Bool)?);
        self.assign_tests(targets, tests, other)
    }

    pub fn set_from_floats(&mut self) -> Option<()> {
        self.allow(&[&TESTS, &COMBINATIONS, &[FTZ, BF]])?;
        let (to, a, b) = (self.target()?, self.source(Type::F32)?, self.source(Type::F32)?);
        let (test, other) = (self.compare_floats(a, b)?, self.source(Type::Bool)?);
        self.assign(to, self.outcome(Type::F32, self.combine(test, other)?))
    }

    pub fn set_from_halves(&mut self) -> Option<()> {
        self.allow(&[&TESTS, &COMBINATIONS, &[FTZ, BF, BF16_V2]])?;
        let (ty, to) = (self.type_or(Type::F16), self.target()?);
        let (tests, other) = (self.compare_halves()?, self.source(Type::Bool)?);
        let [low, high] =
            tests.map(|test| Some(self.outcome(ty, self.combine(test, other.clone())?)));
        self.assign(to, low?.join(high?))
    }

    pub fn predicate_logic(&mut self) -> Option<()> {
        self.allow(&[&[LUT]])?;
        let targets = [self.target()?, self.target()?];
        let inputs = self.sources(Type::Bool, 3)?;
        for to in targets {
            let table = self.integer()? as u8;
            self.assign(to, truth_table(table, Type::Bool, &inputs))?;
        }
        Some(())
    }

    /// `P2R d, PR, a, mask` puts the masked predicates into one byte of a.
    pub fn predicates_to_bits(&mut self) -> Option<()> {
        self.allow(&[&[B0, B1, B2, B3]])?;
        let byte = self.choose(&[(B1, 1), (B2, 2), (B3, 3)]).unwrap_or(0) * u8::BITS;
        let (to, file) = (self.target()?, predicate_file(self.next()?)?);
        let (rest, mask) = (self.source(Type::U32)?, self.integer()? as u8);
        let mut value = rest.with(And, Expr::word(!(u32::from(mask) << byte)));
        for number in (0..PREDICATES).filter(|number| mask >> number & 1 == 1) {
            let predicate = read(Register { file, number: Some(number) }, Type::Bool);
            let bit = predicate.select(Expr::word(1 << number << byte), Expr::word(0));
            value = value.with(Or, bit);
        }
        self.assign(to, value)
    }

    pub fn bits_to_predicates(&mut self) -> Option<()> {
        self.allow(&[])?;
        let (file, source) = (predicate_file(self.next()?)?, self.next()?);
        let byte = match source.lane() {
            Some(Lane::Byte(byte)) => u32::from(byte) * u8::BITS,
            _ => 0,
        };
        let bits = read(source.register()?, Type::U32);
        let mask = if self.peek().is_some() { self.integer()? as u8 } else { u8::MAX };
        for number in (0..PREDICATES).filter(|number| mask >> number & 1 == 1) {
            let bit = bits.clone().with(And, Expr::word(1 << number << byte));
            let to = Place::Register(Register { file, number: Some(number) });
            self.assign(Some(to), bit.compare(Comparison::DIFFERENT, Expr::word(0)))?;
        }
        Some(())
    }

    fn comparison(&self) -> Option<Comparison> {
        let code = TESTS.iter().position(|&test| self.has(test))?;
        let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| code & bit != 0);
        Some(Comparison { less, equal, greater, unordered })
    }

    fn compare_floats(&self, a: Expr, b: Expr) -> Option<Expr> {
        Some(self.flushed(a).compare(self.comparison()?, self.flushed(b)))
    }

    fn compare_halves(&mut self) -> Option<[Expr; 2]> {
        let ty = self.type_or(Type::F16);
        let ([a_low, a_high], [b_low, b_high]) = (self.pair(ty)?, self.pair(ty)?);
        Some([self.compare_floats(a_low, b_low)?, self.compare_floats(a_high, b_high)?])
    }

    fn combine(&self, test: Expr, other: Expr) -> Option<Expr> {
        Some(test.with(self.choose(&[(AND, And), (OR, Or), (XOR, Xor)])?, other))
    }

    fn assign_tests(
        &mut self,
        targets: [Option<Place>; 2],
        tests: [Expr; 2],
        other: Expr,
    ) -> Option<()> {
        for (to, test) in targets.into_iter().zip(tests) {
            self.assign(to, self.combine(test, other.clone())?)?;
        }
        Some(())
    }

    /// True is 1.0 with `.BF`, and else all ones.
    fn outcome(&self, ty: Type, test: Expr) -> Expr {
        let yes = if self.has(BF) { ty.float_bits(1.0) } else { ty.mask() };
        test.select(Expr::Literal(ty, yes), Expr::Literal(ty, 0))
    }
}

fn predicate_file(operand: Operand) -> Option<RegisterFile> {
    let name = operand.name()?;
    require(matches!(name, Name::Predicates | Name::UniformPredicates))?;
    Some(if name == Name::Predicates {
        RegisterFile::Predicate
    } else {
        RegisterFile::UniformPredicate
    })
}
