//! Patterns for the long sequences that a function of one float compiles to.

use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Mode, Rounding, Type};

use super::Library;
use crate::value::{Id, Op, Values};

const NEAREST: Mode = Mode { rounding: Rounding::NearestEven, flushes: false, stays_finite: false };
pub(super) const PLUS: Operator = FloatAdd(NEAREST);
pub(super) const TIMES: Operator = FloatMultiply(NEAREST);
pub(super) const FUSED: Operator = FusedMultiplyAdd(NEAREST);
pub(super) const FROM_INT: Operator = Convert(Type::S32, NEAREST);

/// A value of 32 bits.
pub(super) enum Shape {
    /// The function's argument.
    X,
    Number(f32),
    Bits(u32),
    /// Operands that commute may come in either order.
    Of(Operator, &'static [Shape]),
    /// A select, with its sides for when the test holds and when not.
    If(&'static Test, &'static [Shape; 2]),
    /// A polynomial by Horner's rule: its variable, and its coefficients from the innermost.
    Horner(&'static Shape, &'static [Shape]),
    /// `copysignf(size, X)`
    Signed(&'static Shape),
    Either(&'static [Shape]),
}

/// Compares a value, as this type, with the bits of this float.
pub(super) struct Test(pub Shape, pub Comparison, pub Type, pub f32);

struct Matcher<'v> {
    values: &'v Values,
    x: Option<Id>,
}

impl Values {
    /// The argument, if a select with these operands has this shape.
    pub(super) fn argument_of(&self, shape: &Shape, select: [Id; 3]) -> Option<Id> {
        let Shape::If(test, sides) = shape else { return None };
        let mut matcher = Matcher { values: self, x: None };
        if matcher.fits_select(test, sides, select) { matcher.x } else { None }
    }
}

impl Matcher<'_> {
    /// One that does not fit leaves the argument as it was.
    fn fits(&mut self, shape: &Shape, id: Id) -> bool {
        let (values, before) = (self.values, self.x);
        let key = values.key(id);
        let fits = match *shape {
            Shape::X => values.same(*self.x.get_or_insert(id), id),
            _ if key.ty.bits() != u32::BITS => false,
            Shape::Number(number) => values.is_float(id, number),
            Shape::Bits(bits) => values.bits(id) == Some(bits.into()),
            Shape::Of(operator, operands) => {
                let [a, b, c] = key.args;
                let commutes = matches!(operator, Or | PLUS | TIMES | FUSED);
                key.op == Op::Apply(operator)
                    && (self.all_fit(operands, &key.args)
                        || commutes && self.all_fit(operands, &[b, a, c]))
            }
            Shape::If(test, sides) => {
                key.op == Op::Apply(Select) && self.fits_select(test, sides, key.args)
            }
            Shape::Horner(variable, coefficients) => self.fits_horner(variable, coefficients, id),
            Shape::Signed(size) => {
                key.op == Op::Library(Library::CopySign)
                    && self.fits(&Shape::X, key.args[1])
                    && self.fits(size, key.args[0])
            }
            Shape::Either(shapes) => shapes.iter().any(|shape| self.fits(shape, id)),
        };
        if !fits {
            self.x = before;
        }
        fits
    }

    fn all_fit(&mut self, shapes: &[Shape], ids: &[Id]) -> bool {
        let before = self.x;
        let fits = shapes.iter().zip(ids).all(|(shape, &id)| self.fits(shape, id));
        if !fits {
            self.x = before;
        }
        fits
    }

    fn fits_select(&mut self, test: &Test, sides: &[Shape; 2], [condition, a, b]: [Id; 3]) -> bool {
        let (Test(tested, asked, ty, bound), key) = (test, self.values.key(condition));
        let (Op::Apply(Compare(mut given)), Some(mut bits)) =
            (key.op, self.values.bits(key.args[1]))
        else {
            return false;
        };
        if !ty.is_float() && given.less == given.equal {
            // `x > n` is `x >= n + 1`.
            (given.equal, bits) = (!given.equal, bits.wrapping_add(1));
        }
        if key.ty != *ty || bits != bound.to_bits().into() {
            return false;
        }
        let order = |it: Comparison| (it.less, it.equal, it.greater, it.unordered && ty.is_float());
        let ids = match order(given) {
            given if given == order(*asked) => [a, b],
            given if given == order(asked.opposite()) => [b, a],
            _ => return false,
        };
        self.fits(tested, key.args[0]) && self.all_fit(sides, &ids)
    }

    fn fits_horner(&mut self, variable: &Shape, coefficients: &[Shape], mut id: Id) -> bool {
        for coefficient in coefficients[1..].iter().rev() {
            let Some([a, b, c]) = self.values.applied(FUSED, id) else { return false };
            id = if self.fits(variable, a) {
                b
            } else if self.fits(variable, b) {
                a
            } else {
                return false;
            };
            if !self.fits(coefficient, c) {
                return false;
            }
        }
        self.fits(&coefficients[0], id)
    }
}
