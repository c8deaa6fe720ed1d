//! Floats: moves that look like arithmetic, and the sequences of CUDA's quick functions.

use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Function, Mode, Rounding, Type};

use crate::value::{Id, Op, Values};

/// A function of CUDA that compiles to just the sequence in which it was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Library {
    Sine,
    Cosine,
    Exp,
    Exp2,
    Log,
    Log2,
    AccurateLog2,
    Tanh,
    Erf,
    EarlierErf,
    ReciprocalRoot,
    CopySign,
    Round,
    FindFirstSet,
}

impl Library {
    pub fn text(self) -> &'static str {
        match self {
            Self::Sine => "__sinf",
            Self::Cosine => "__cosf",
            Self::Exp => "expf",
            Self::Exp2 => "exp2f",
            Self::Log => "logf",
            Self::Log2 => "__log2f",
            Self::AccurateLog2 => "log2f",
            Self::Tanh => "tanhf",
            Self::Erf | Self::EarlierErf => "erff",
            Self::ReciprocalRoot => "rsqrtf",
            Self::CopySign => "copysignf",
            Self::Round => "roundf",
            Self::FindFirstSet => "__ffs",
        }
    }
}

impl Values {
    /// Adding -0 is how a float is moved, negated or made positive.
    pub(super) fn simplify_float_add(&mut self, mode: Mode, ty: Type, a: Id, b: Id) -> Option<Id> {
        if mode != Mode::default() {
            return None;
        }
        let is_negative_zero = |id| self.bits(id) == Some(ty.sign_bit());
        [(a, b), (b, a)].into_iter().find(|pair| is_negative_zero(pair.1)).map(|pair| pair.0)
    }

    /// Halves are added and multiplied by the instruction that does both.
    pub(super) fn simplify_fused(
        &mut self,
        mode: Mode,
        ty: Type,
        [a, b, c]: [Id; 3],
    ) -> Option<Id> {
        if ty.bits() != u16::BITS {
            // The factor is a power of two, and nvcc fuses it again.
            let power = self.exponential(mode, a, b)?;
            return Some(self.apply(FloatAdd(mode), ty, &[power, c]));
        }
        if self.bits(c) == Some(ty.sign_bit()) {
            return Some(self.apply(FloatMultiply(mode), ty, &[a, b]));
        }
        let (other, _) =
            [(a, b), (b, a)].into_iter().find(|it| self.bits(it.1) == Some(ty.float_bits(1.0)))?;
        Some(self.apply(FloatAdd(mode), ty, &[other, c]))
    }

    /// The other factor and the addend, if it is a multiply-add with this literal factor.
    pub(super) fn fused_with(&self, id: Id, rounding: Rounding, factor: f32) -> Option<(Id, Id)> {
        let [a, b, c] = self.applied(FusedMultiplyAdd(Mode { rounding, ..Mode::default() }), id)?;
        [(a, b), (b, a)].into_iter().find(|it| self.is_float(it.1, factor)).map(|it| (it.0, c))
    }

    pub(super) fn is_float(&self, id: Id, number: f32) -> bool {
        self.bits(id) == Some(number.to_bits().into())
    }

    /// The other operand, if it applies this operator to a literal.
    pub(super) fn with_float(&self, operator: Operator, id: Id, number: f32) -> Option<Id> {
        self.applied(operator, id).filter(|it| self.is_float(it[1], number)).map(|it| it[0])
    }

    /// `expf` multiplies a whole power of two by 2 to what is left of `x * log2(e)`.
    pub(super) fn exponential(&mut self, mode: Mode, a: Id, b: Id) -> Option<Id> {
        use Rounding::{Down, NearestEven};
        const INTO_EXPONENT: u64 = 1 << 23;
        let argument = |(scale, power): (Id, Id)| {
            let (whole, _) =
                self.with_literal(Multiply, scale).filter(|it| it.1 == INTO_EXPONENT)?;
            let [rest, ..] = self.applied(Approximate(Function::Exp2), power)?;
            let (x, rough) = self.fused_with(rest, NearestEven, 1.925_963e-8)?;
            let (again, taken) = self.fused_with(rough, NearestEven, std::f32::consts::LOG2_E)?;
            let biased =
                self.with_float(FloatAdd(mode), self.applied(Negate, taken)?[0], -12_583_039.0)?;
            let (share, bias) = self.fused_with(whole, Down, 252.0)?;
            let (first, half) =
                self.fused_with(self.applied(Saturate, share)?[0], NearestEven, 0.005_724_98)?;
            let has_literals = self.is_float(bias, 12_582_913.0) && self.is_float(half, 0.5);
            Some(x).filter(|_| has_literals && biased == whole && again == x && first == x)
        };
        let x =
            [(a, b), (b, a)].into_iter().find_map(argument).filter(|_| mode == Mode::default())?;
        Some(self.node(Op::Library(Library::Exp), Type::F32, &[x]))
    }

    /// The special function unit knows no subnormal numbers, so those are scaled before and after it.
    pub(super) fn rescaled(&mut self, is_usual: Id, usual: Id, mended: Id) -> Option<Id> {
        const UP: f32 = 16_777_216.0;
        let (key, (times, plus)) =
            (self.key(usual), (FloatMultiply(Mode::default()), FloatAdd(Mode::default())));
        let Op::Apply(Approximate(function)) = key.op else { return None };
        let (library, factor, limit, is_mended) = match function {
            Function::Exp2 => (
                Library::Exp2,
                0.5,
                -126.0,
                self.applied(times, mended).is_some_and(|it| it[..2] == [usual; 2]),
            ),
            Function::Log2 => (
                Library::Log2,
                UP,
                f32::MIN_POSITIVE,
                self.with_float(plus, mended, -24.0) == Some(usual),
            ),
            Function::ReciprocalRoot => (
                Library::ReciprocalRoot,
                UP,
                f32::MIN_POSITIVE,
                self.with_float(times, mended, 4096.0) == Some(usual),
            ),
            _ => return None,
        };
        let [test, x, scaled] = self.applied(Select, key.args[0])?;
        let tested = self.with_float(Compare(Comparison::LESS.opposite()), test, limit)?;
        let magnitude =
            if function == Function::Exp2 { x } else { self.apply(Absolute, Type::F32, &[x]) };
        let is_scaled = test == is_usual
            && tested == magnitude
            && self.with_float(times, scaled, factor) == Some(x);
        Some(()).filter(|_| is_scaled && is_mended)?;
        Some(self.node(Op::Library(library), Type::F32, &[x]))
    }

    /// The sign of one word with the rest of another, where either is known to be a float.
    pub(super) fn copied_sign(&mut self, a: Id, b: Id) -> Option<Id> {
        let sign = Type::F32.sign_bit();
        let (from, size) = [(a, b), (b, a)].into_iter().find_map(|(signed, rest)| {
            let (from, _) = self.with_literal(And, signed).filter(|it| it.1 == sign)?;
            let masked = self.with_literal(And, rest).filter(|it| it.1 == sign - 1).map(|it| it.0);
            Some((
                from,
                masked
                    .or(Some(rest).filter(|&it| self.is_float(it, 0.5) || self.is_float(it, 1.0)))?,
            ))
        })?;
        let is_float =
            [from, size].iter().any(|&it| self.ty(it) == Type::F32) || self.bits(size).is_some();
        Some(()).filter(|_| is_float && self.ty(a) == Type::U32)?;
        Some(self.node(Op::Library(Library::CopySign), Type::F32, &[size, from]))
    }

    /// What is about to be cut to a whole number, as `roundf` if it is `x + copysignf(0.5f, x)`.
    pub(super) fn rounded(&mut self, mode: Mode, sum: Id) -> Option<Id> {
        let cutting = Mode { rounding: Rounding::TowardZero, ..Mode::default() };
        let [a, b, _] = self.applied(FloatAdd(cutting), sum).filter(|_| mode == cutting)?;
        let (x, _) = [(a, b), (b, a)].into_iter().find(|&(x, half)| {
            let key = self.key(half);
            key.op == Op::Library(Library::CopySign)
                && self.is_float(key.args[0], 0.5)
                && key.args[1] == x
        })?;
        Some(self.node(Op::Library(Library::Round), Type::F32, &[x]))
    }

    pub(super) fn simplify_approximate(
        &mut self,
        function: Function,
        ty: Type,
        a: Id,
    ) -> Option<Id> {
        const TURNS_PER_RADIAN: u64 = 0x3e22_f983;
        let library = match function {
            Function::Sine => Library::Sine,
            Function::Cosine => Library::Cosine,
            _ => return None,
        };
        // The compiler may give a NaN a path of its own, on which the product is a literal.
        if self.bits(a).is_some_and(|bits| ty.float(bits).is_nan()) {
            return Some(a);
        }
        let key = self.key(a);
        let [x, y, _] = key.args;
        let (mut angle, scale) =
            [(x, y), (y, x)].into_iter().find_map(|it| Some((it.0, self.bits(it.1)?)))?;
        let is_scaled =
            matches!(key.op, Op::Apply(FloatMultiply(Mode { rounding: Rounding::TowardZero, .. })))
                && scale & !ty.sign_bit() == TURNS_PER_RADIAN;
        Some(()).filter(|_| is_scaled)?;
        if scale != TURNS_PER_RADIAN {
            angle = self.apply(Negate, ty, &[angle]);
        }
        Some(self.node(Op::Library(library), ty, &[angle]))
    }

    /// The word or short whose `bfloat16` fills the high half of this one, and which half of it that is.
    pub fn widened_bfloat(&self, id: Id) -> Option<(Id, usize)> {
        if self.ty(id) != Type::U32 {
            return None;
        }
        match (self.with_literal(Multiply, id), self.with_literal(And, id), self.applied(Join, id))
        {
            (Some((word, 0x1_0000)), ..) => Some((word, 0)),
            (_, Some((word, 0xffff_0000)), _) => Some((word, 1)),
            (.., Some([zero, half, _])) if self.bits(zero) == Some(0) => Some((half, 0)),
            _ => None,
        }
    }
}
