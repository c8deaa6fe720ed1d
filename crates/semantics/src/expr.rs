//! Expressions, and builders that leave out what does nothing.

use cubinscope_sass::{Register, RegisterFile, SpecialRegister};

use crate::{Comparison, Mode, Operator, Type, WarpOperator};

/// A value of one thread.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    Literal(Type, u64),
    /// Never more than one register: 64 bits are a [`Operator::Join`] of two.
    Read(Type, Place),
    /// What lies at a byte offset of a constant bank.
    Constant(Type, u8, Box<Expr>),
    /// A `U32`.
    Special(SpecialRegister),
    /// One to three operands.
    Apply(Operator, Type, Vec<Expr>),
    /// The type is that of the first operand.
    Warp(WarpOperator, Type, Vec<Expr>),
}

/// Where a thread keeps a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    /// Never `RZ` or `PT`.
    Register(Register),
    /// `B0` to `B15`: the mask of the lanes that are to meet again.
    Convergence(u8),
    /// What the last barrier that reduces a predicate gave.
    BarrierResult,
}

impl Place {
    /// The register so many after this one. `None` for `RZ`, and past the last one.
    pub fn register(first: Register, after: u8) -> Option<Self> {
        let number = first.number?.checked_add(after).filter(|&number| number != u8::MAX)?;
        Some(Self::Register(Register { number: Some(number), ..first }))
    }

    /// The place that holds the high half, when this one holds the low half of 64 bits.
    pub fn next(self) -> Option<Self> {
        match self {
            Self::Register(register) => Self::register(register, 1),
            _ => None,
        }
    }

    /// Whether the whole warp shares it.
    pub fn is_uniform(self) -> bool {
        use RegisterFile::{Uniform, UniformPredicate};
        matches!(self, Self::Register(Register { file: Uniform | UniformPredicate, .. }))
    }
}

impl Expr {
    pub const TRUE: Self = Self::Literal(Type::Bool, 1);
    pub const FALSE: Self = Self::Literal(Type::Bool, 0);

    /// The type of the result.
    pub fn ty(&self) -> Type {
        use WarpOperator::*;
        match *self {
            Self::Apply(
                Operator::Compare(_) | Operator::Carry | Operator::NeedsSlowDivision,
                ..,
            )
            | Self::Warp(ShuffleInRange(_) | All | Any | Same | Diverged | InSpace(_), ..) => {
                Type::Bool
            }
            Self::Special(_) | Self::Warp(Ballot | Match, ..) => Type::U32,
            Self::Literal(ty, _)
            | Self::Read(ty, _)
            | Self::Constant(ty, ..)
            | Self::Apply(_, ty, _)
            | Self::Warp(_, ty, _) => ty,
        }
    }

    /// The expressions directly inside this one.
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Apply(_, _, operands) | Self::Warp(_, _, operands) => operands,
            Self::Constant(_, _, offset) => std::slice::from_ref(offset),
            Self::Literal(..) | Self::Read(..) | Self::Special(_) => &[],
        }
    }

    /// The bits, if it is a literal.
    pub fn bits(&self) -> Option<u64> {
        match *self {
            Self::Literal(_, bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.bits() == Some(0)
    }

    pub fn literal(ty: Type, bits: u64) -> Self {
        Self::Literal(ty, bits & ty.mask())
    }

    /// A `U32` literal.
    pub fn word(bits: u32) -> Self {
        Self::Literal(Type::U32, bits.into())
    }

    /// Folds literals, and operands such as the 0 of `x + 0`.
    pub fn apply<const N: usize>(operator: Operator, ty: Type, mut operands: [Self; N]) -> Self {
        use Operator::*;
        let bits: [_; 3] = std::array::from_fn(|at| operands.get(at).and_then(Self::bits));
        if bits[..N].iter().all(Option::is_some) && !matches!(operator, Approximate(_)) {
            let result = operator.evaluate(ty, bits.map(Option::unwrap_or_default));
            return Self::Literal(Self::Apply(operator, ty, Vec::new()).ty(), result);
        }
        let ones = ty.mask();
        let kept = match (operator, bits) {
            (Add | Or | Xor, [Some(0), ..]) | (Multiply, [Some(1), ..]) => 1,
            (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight, [_, Some(0), _]) => 0,
            (Multiply, [_, Some(1), _]) => 0,
            (Multiply | And | ShiftLeft | ShiftRight, [Some(0), ..]) => 0,
            (Multiply | And, [_, Some(0), _]) => 1,
            (And, [Some(all), ..]) | (Or, [_, Some(all), _]) if all == ones => 1,
            (And, [_, Some(all), _]) | (Or, [Some(all), ..]) if all == ones => 0,
            (Select, [Some(1), ..]) => 1,
            (Select, [Some(0), ..]) => 2,
            _ => return Self::Apply(operator, ty, operands.into()),
        };
        std::mem::replace(&mut operands[kept], Self::FALSE)
    }

    /// Applies an operator in this expression's type.
    pub fn with(self, operator: Operator, other: Self) -> Self {
        Self::apply(operator, self.ty(), [self, other])
    }

    /// Applies an operator of one operand in this expression's type.
    pub fn then(self, operator: Operator) -> Self {
        match self {
            Self::Apply(inner @ (Operator::Not | Operator::Negate), _, mut operands)
                if inner == operator =>
            {
                operands.swap_remove(0)
            }
            other => Self::apply(operator, other.ty(), [other]),
        }
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        self.with(Operator::Compare(comparison), other)
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        Self::apply(Operator::Select, if_true.ty(), [self, if_true, if_false])
    }

    /// Reads this as `from`, and converts it in the default mode.
    pub fn convert(self, from: Type, to: Type) -> Self {
        if from == to {
            return self;
        }
        Self::apply(Operator::Convert(from, Mode::default()), to, [self])
    }

    pub fn part(self, ty: Type, index: u8) -> Self {
        let bits = self.ty().bits();
        match self {
            Self::Apply(Operator::Join, _, mut halves) if bits == 2 * ty.bits() && index < 2 => {
                halves.swap_remove(index.into())
            }
            whole => Self::apply(Operator::Part(index), ty, [whole]),
        }
    }

    /// This as the low half, below `high`.
    pub fn join(self, high: Self) -> Self {
        Self::apply(Operator::Join, self.ty().doubled(), [self, high])
    }
}
