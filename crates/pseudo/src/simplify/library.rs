//! Functions of CUDA's library that end in a select. Each was compiled alone to see its sequence.

use cubinscope_semantics::Function::{Exp2, Reciprocal};
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Comparison, Type};

use super::Library;
use super::shape::Shape::{self, *};
use super::shape::{FROM_INT, FUSED, PLUS, TIMES, Test};
use crate::value::{Id, Op, Values};

const FUNCTIONS: [(Library, &Shape); 5] = [
    (Library::Log, &logarithm::NATURAL),
    (Library::AccurateLog2, &logarithm::BINARY),
    (Library::Tanh, &tanh::WHOLE),
    (Library::Erf, &erf::WHOLE),
    (Library::EarlierErf, &earlier_erf::WHOLE),
];

const SIZE: Shape = Of(Absolute, &[X]);
const SQUARE: Shape = Of(TIMES, &[X, X]);
const SIGN: Shape = Of(And, &[X, Bits(0x8000_0000)]);

const fn size_at_least(bound: f32) -> Test {
    Test(SIZE, Comparison::AT_LEAST, Type::F32, bound)
}

impl Values {
    pub(super) fn library_function(&mut self, select: [Id; 3]) -> Option<Id> {
        // Each tests against a literal last.
        self.bits(self.key(select[0]).args[1])?;
        for (function, shape) in FUNCTIONS {
            if let Some(x) = self.argument_of(shape, select) {
                return Some(self.node(Op::Library(function), Type::F32, &[x]));
            }
        }
        None
    }
}

macro_rules! numbers {
    ($($number:expr),*) => { &[$(Number($number)),*] };
}

/// For each pair, the first number where the test holds, and else the second.
macro_rules! choices {
    ($test:expr; $([$holds:expr, $fails:expr]),*) => {
        &[$(If(&$test, &[Number($holds), Number($fails)])),*]
    };
}

/// Splits off the exponent, and takes a polynomial of what is left, less 1.
mod logarithm {
    use std::f32::consts::{LN_2, LOG2_E};

    use super::*;

    const SCALE: f32 = 8_388_608.0;
    const IS_SUBNORMAL: Test = Test(X, Comparison::LESS, Type::F32, f32::MIN_POSITIVE);
    const NORMAL: Shape = If(&IS_SUBNORMAL, &[Of(TIMES, &[X, Number(SCALE)]), X]);

    /// `$least` has the bits of the least fraction.
    macro_rules! split {
        ($exponent:ident, $power:ident, $rest:ident, $least:expr) => {
            const $exponent: Shape =
                Of(And, &[Of(Add, &[NORMAL, Bits(u32::wrapping_neg($least))]), Bits(0xff80_0000)]);
            const $power: Shape = Of(
                FUSED,
                &[
                    Of(FROM_INT, &[$exponent]),
                    Number(1.0 / SCALE),
                    If(&IS_SUBNORMAL, &[Number(-23.0), Number(0.0)]),
                ],
            );
            const $rest: Shape = Of(PLUS, &[Of(Subtract, &[NORMAL, $exponent]), Number(-1.0)]);
        };
    }

    /// Adds the cases of zero, infinity, NaN and negative numbers.
    macro_rules! completed {
        ($usual:expr) => {
            If(
                &Test(NORMAL, Comparison::EQUAL, Type::F32, 0.0),
                &[
                    Number(f32::NEG_INFINITY),
                    If(
                        &Test(NORMAL, Comparison::AT_LEAST, Type::U32, f32::INFINITY),
                        &[
                            Of(FUSED, &[NORMAL, Number(f32::INFINITY), Number(f32::INFINITY)]),
                            $usual,
                        ],
                    ),
                ],
            )
        };
    }

    split!(EXPONENT, POWER, M, 0x3f2a_aaab);
    const SERIES: Shape = Horner(
        &M,
        numbers![
            -0.13018857,
            0.1408461,
            -0.12148628,
            0.1398061,
            -0.16684236,
            0.200123,
            -0.24999669,
            0.33333182,
            -0.5
        ],
    );
    const OF_REST: Shape = Of(FUSED, &[M, Of(TIMES, &[M, SERIES]), M]);
    pub const NATURAL: Shape = completed!(Of(FUSED, &[POWER, Number(LN_2), OF_REST]));

    split!(EXPONENT2, POWER2, M2, 0x3f35_04f3);
    const SERIES2: Shape = Horner(
        &M2,
        numbers![
            0.09702014,
            -0.16845393,
            0.1716887,
            -0.17900948,
            0.20512372,
            -0.24046533,
            0.28857115,
            -0.36067417,
            0.4808982,
            -LOG2_E / 2.0
        ],
    );
    const OF_REST2: Shape =
        Of(FUSED, &[M2, Number(LOG2_E), Of(TIMES, &[M2, Of(TIMES, &[M2, SERIES2])])]);
    pub const BINARY: Shape = completed!(Of(PLUS, &[POWER2, OF_REST2]));
}

/// `1 - 2 / (exp(2 * x) + 1)`, but a polynomial near zero.
mod tanh {
    use super::*;

    const POWER: Shape = Of(Approximate(Exp2), &[Of(TIMES, &[SIZE, Number(2.88539)])]);
    const SHARE: Shape = Of(Approximate(Reciprocal), &[Of(PLUS, &[POWER, Number(1.0)])]);
    const FAR: Shape = If(
        &size_at_least(9.010914),
        &[Number(1.0), Of(FUSED, &[SHARE, Number(-2.0), Number(1.0)])],
    );
    /// `FAR` is positive, so it makes no difference whether its sign is cleared first.
    const SIGNED: Shape = Either(&[
        Signed(&FAR),
        Of(Or, &[SIGN, Either(&[FAR, Of(And, &[FAR, Bits(0x7fff_ffff)])])]),
    ]);
    const SERIES: Shape =
        Horner(&SQUARE, numbers![0.015739683, -0.052303962, 0.13315298, -0.33332768, 0.0]);
    pub const WHOLE: Shape = If(&size_at_least(0.6), &[SIGNED, Of(FUSED, &[X, SERIES, X])]);
}

/// One of two polynomials. Far from zero, it gives the exponent of what is missing to 1.
mod erf {
    use super::*;

    const IS_FAR: Test = size_at_least(1.0037584);
    const SERIES: Shape = Horner(
        &If(&IS_FAR, &[SIZE, SQUARE]),
        choices![IS_FAR; [6.784818e-5, 6.74986e-5], [-0.0009299388, -0.00076476467],
            [0.006954225, 0.005143017], [-0.037528004, -0.026827244], [0.15668742, 0.112828694],
            [0.9144432, -0.37612557], [0.6287219, 0.12837917]],
    );
    const SUM: Shape = Of(FUSED, &[X, SERIES, X]);
    const MISSING: Shape = Of(Approximate(Exp2), &[Of(Negate, &[Of(Absolute, &[SUM])])]);
    const FAR: Shape = Of(PLUS, &[Of(Negate, &[MISSING]), Number(1.0)]);
    pub const WHOLE: Shape = If(&IS_FAR, &[Signed(&FAR), SUM]);
}

/// The same as CUDA 12.8 has it. Its last bits differ, so nvcc is given `earlier_erff` of the preamble.
mod earlier_erf {
    use super::*;

    const IS_FAR: Test = size_at_least(1.00296);
    const SERIES: Shape = Horner(
        &If(&IS_FAR, &[SIZE, SQUARE]),
        choices![IS_FAR; [0.000112198715, 8.4834945e-5], [-0.0013275252, -0.00082130916],
            [0.008396535, 0.005213489], [-0.040246584, -0.026868774], [0.15950431, 0.11284005],
            [0.9129177, -0.37612665], [0.62906003, 0.12837915]],
    );
    const FACTOR: Shape = If(&IS_FAR, &[Of(Negate, &[SIZE]), X]);
    const SUM: Shape = Of(FUSED, &[FACTOR, SERIES, FACTOR]);
    const FAR: Shape = Of(PLUS, &[Of(Negate, &[Of(Approximate(Exp2), &[SUM])]), Number(1.0)]);
    pub const WHOLE: Shape = If(&IS_FAR, &[Of(Or, &[SIGN, FAR]), SUM]);
}
