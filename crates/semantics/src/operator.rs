//! The operations that expressions are made of.

use cubinscope_sass::Space;

use crate::Type;

/// A pure function of one thread's values.
///
/// It comes with a type, which is that of its operands and its result unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Integers, wrapping. So are the next two.
    Add,
    Subtract,
    Multiply,
    /// Whether the sum of three unsigned integers overflows.
    Carry,
    /// Of a float, this and `Absolute` change only the sign bit, and not that of a double's NaN.
    Negate,
    Absolute,
    /// Of floats, a NaN loses to a number, and -0 is less than 0.
    Min,
    Max,
    /// Floats: NaN if either is.
    MinOrNan,
    MaxOrNan,
    And,
    Or,
    Xor,
    Not,
    /// The count is a `U32`. From the width on, all bits are shifted out.
    ShiftLeft,
    /// Arithmetic if the type is signed.
    ShiftRight,
    CountOnes,
    ReverseBits,
    /// The position of the highest bit that differs from the sign, or all ones if none does.
    HighestBit,
    /// `__byte_perm(a, b, selector)`, where the top bit of each digit asks for the byte's sign.
    Permute,
    /// The result is a `Bool`.
    Compare(Comparison),
    /// `a ? b : c`, where `a` is a `Bool`.
    Select,
    /// A part of a wider value, counted in widths of the type from the lowest.
    Part(u8),
    /// The value with these two halves, the low one first.
    Join,
    /// From the type given here. Between integers it extends or cuts. From a float to an integer it
    /// saturates; a NaN gives 0, or only the top bit if either type has 64 bits.
    Convert(Type, Mode),
    FloatAdd(Mode),
    FloatMultiply(Mode),
    /// `a * b + c`, rounded once.
    FusedMultiplyAdd(Mode),
    /// To a whole number of the same type.
    Round(Mode),
    /// To between 0 and 1. A NaN gives 0.
    Saturate,
    /// A subnormal number becomes a zero of its sign.
    Flush,
    /// The hardware's result may differ from ours in the last bits. Subnormal floats count as zero.
    Approximate(Function),
    /// Whether `a / b` on floats is outside what the inline sequence handles. The result is a `Bool`.
    NeedsSlowDivision,
}

/// A function of the values of all the lanes that run an instruction together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarpOperator {
    /// `a` in the lane that `b` and `c` choose, as for PTX's `shfl`.
    Shuffle(Shuffle),
    /// Whether the lane that `a` and `b` choose is in range.
    ShuffleInRange(Shuffle),
    /// The mask of the lanes in which `a` holds.
    Ballot,
    All,
    Any,
    /// Whether `a` is the same in all lanes.
    Same,
    /// The mask of the lanes whose `a` equals this lane's.
    Match,
    /// `a` of all lanes, combined.
    Reduce(Operator),
    /// `a` in the lowest lane.
    First,
    /// Whether some lanes of the mask `a` that have not exited are elsewhere in the code.
    Diverged,
    /// Whether the generic address `a` lies in this space. The launch decides where spaces lie.
    InSpace(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shuffle {
    Index,
    Up,
    Down,
    Butterfly,
}

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    /// Either float is a NaN.
    pub unordered: bool,
}

impl Comparison {
    pub const NEVER: Self = Self { less: false, equal: false, greater: false, unordered: false };
    pub const LESS: Self = Self { less: true, ..Self::NEVER };
    pub const EQUAL: Self = Self { equal: true, ..Self::NEVER };
    pub const GREATER: Self = Self { greater: true, ..Self::NEVER };
    pub const AT_MOST: Self = Self { equal: true, ..Self::LESS };
    pub const AT_LEAST: Self = Self { equal: true, ..Self::GREATER };
    pub const DIFFERENT: Self = Self { less: true, ..Self::GREATER };
    pub const UNORDERED: Self = Self { unordered: true, ..Self::NEVER };

    /// The comparison that holds just when this one does not.
    pub const fn opposite(self) -> Self {
        let Self { less, equal, greater, unordered } = self;
        Self { less: !less, equal: !equal, greater: !greater, unordered: !unordered }
    }
}

/// How a floating-point operation treats what it cannot represent. The default is IEEE 754's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mode {
    pub rounding: Rounding,
    /// Subnormal operands and results become zero. Doubles never do.
    pub flushes: bool,
    /// What is too large becomes the largest number, not infinity.
    pub stays_finite: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    #[default]
    NearestEven,
    TowardZero,
    Down,
    Up,
}

/// What the special function unit computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Reciprocal,
    ReciprocalRoot,
    Root,
    Exp2,
    Log2,
    /// Of an angle in whole turns, as is `Cosine`.
    Sine,
    Cosine,
    Tanh,
}
