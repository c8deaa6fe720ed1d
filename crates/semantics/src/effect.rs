//! What an instruction does to registers, memory and the flow of control.

use cubinscope_sass::{Instruction, Space};

use crate::{Expr, Operator, Place, Type};

/// All that one instruction does. Every expression is read before anything is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Meaning {
    /// The effects happen in the lanes where this holds.
    pub guard: Expr,
    /// None, if it only waits, orders memory or gives a hint.
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// A value of 64 bits also fills [`Place::next`]. Others have 32 bits, or are a `Bool`.
    Assign(Place, Expr),
    /// `to` has an entry for each word. A byte or a short is extended to one.
    Load {
        access: Access,
        is_signed: bool,
        to: Vec<Option<Place>>,
    },
    Store {
        access: Access,
        words: Vec<Expr>,
    },
    /// `to` gets the old value, as if assigned. Compare-and-swap has the value to compare first.
    Atomic {
        access: Access,
        operator: AtomicOperator,
        ty: Type,
        operands: Vec<Expr>,
        to: Option<Place>,
    },
    /// `cp.async`. Where `reads` is false, it stores zeros.
    Copy {
        from: Access,
        to: Access,
        reads: Expr,
        bypasses_l1: bool,
        is_partial: bool,
    },
    /// `ldmatrix`: eight lanes give the rows of each matrix, and every lane gets a word of each.
    LoadMatrices {
        rows: Access,
        is_transposed: bool,
        to: Vec<Option<Place>>,
    },
    /// `stmatrix`, the reverse.
    StoreMatrices {
        rows: Access,
        is_transposed: bool,
        words: Vec<Expr>,
    },
    /// Goes to `to` in the lanes where `condition` holds, like the next three.
    Jump {
        to: Destination,
        condition: Expr,
    },
    /// Only jumps: the caller has put the return address in registers. Also used for far jumps.
    Call {
        to: Destination,
        condition: Expr,
    },
    Return {
        to: Expr,
        condition: Expr,
    },
    Exit {
        condition: Expr,
    },
    /// Aborts the launch.
    Trap,
    /// `BSSY`: notes the lanes that are to meet again in a [`Place::Convergence`].
    Gather(u8),
    /// `BSYNC`: waits for them.
    Converge(u8),
    /// `BREAK`: these lanes will not come.
    Leave {
        barrier: u8,
        condition: Expr,
    },
    /// `__syncwarp(mask)`
    SyncWarp(Expr),
    /// One of the block's barriers. Without `threads` it is for the whole block.
    Barrier {
        kind: BarrierKind,
        number: Expr,
        threads: Option<Expr>,
    },
    /// An instruction without semantics, after which control goes on to the next one.
    Opaque {
        reads: Vec<Place>,
        writes: Vec<Place>,
        /// It may write shared memory, or make threads wait for each other's writes.
        affects_shared: bool,
        /// Its results are the same in all lanes if its operands are.
        keeps_uniform: bool,
    },
    /// Anything may happen: a word that is not decoded, or a jump without semantics.
    Unknown,
}

/// Bytes that one thread reads or writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub space: Space,
    /// 64 bits for global and generic memory, and else 32.
    pub address: Expr,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOperator {
    /// Stores the operator's result for the old value and the operand.
    Apply(Operator),
    /// Adds 1, once for all the lanes with one address.
    Count,
    /// `atomicInc`
    Increment,
    /// `atomicDec`
    Decrement,
    Exchange,
    CompareAndSwap,
    /// Like it, but gives whether it stored, in a predicate or at its own width, and may fail while other lanes compete.
    TryCompareAndSwap,
    /// One without semantics, such as on vectors. It fills as many registers as it has bytes for.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Bytes from the start of the section.
    Offset(i64),
    /// The same, as a `U32` known only at run time.
    Computed(Expr),
    /// A function outside the section.
    External,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BarrierKind {
    Wait,
    /// Does not wait.
    Arrive,
    /// Waits, and combines a `Bool` of each thread into [`Place::BarrierResult`] by `Add`, `And` or `Or`.
    Reduce(Operator, Expr),
}

impl Meaning {
    pub fn of(instruction: &Instruction) -> Self {
        crate::lift::lift(instruction)
    }

    /// Whether the effects say all that the instruction does.
    pub fn is_complete(&self) -> bool {
        !self.effects.iter().any(|effect| {
            matches!(
                effect,
                Effect::Opaque { .. }
                    | Effect::Unknown
                    | Effect::Atomic { operator: AtomicOperator::Other, .. }
                    | Effect::Copy { is_partial: true, .. }
            )
        })
    }
}

impl Effect {
    /// The places that it may change, other than by calling out of the section.
    pub fn writes(&self) -> Vec<Place> {
        let run = |first: Place, words: u32| {
            std::iter::successors(Some(first), |place| place.next()).take(words as usize).collect()
        };
        match self {
            Self::Assign(place, value) => run(*place, value.ty().bits().div_ceil(u32::BITS)),
            Self::Load { to, .. } | Self::LoadMatrices { to, .. } => {
                to.iter().flatten().copied().collect()
            }
            Self::Atomic { to: Some(place @ Place::Register(to)), .. }
                if to.file.holds_predicates() =>
            {
                vec![*place]
            }
            Self::Atomic { to: Some(place), access, .. } => run(*place, access.bytes.div_ceil(4)),
            Self::Gather(barrier) => vec![Place::Convergence(*barrier)],
            Self::Barrier { kind: BarrierKind::Reduce(..), .. } => vec![Place::BarrierResult],
            Self::Opaque { writes, .. } => writes.clone(),
            _ => Vec::new(),
        }
    }

    /// The memory that it touches: for a copy, the source and then the target.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let both = match self {
            Self::Load { access, .. }
            | Self::Store { access, .. }
            | Self::Atomic { access, .. } => [Some(access), None],
            Self::LoadMatrices { rows, .. } | Self::StoreMatrices { rows, .. } => {
                [Some(rows), None]
            }
            Self::Copy { from, to, .. } => [Some(from), Some(to)],
            _ => [None, None],
        };
        both.into_iter().flatten()
    }
}

impl AtomicOperator {
    /// What it stores. `None` for [`Self::Other`].
    pub fn evaluate(self, ty: Type, old: u64, [a, b]: [u64; 2]) -> Option<u64> {
        Some(match self {
            Self::Apply(operator) => operator.evaluate(ty, [old, a, 0]),
            Self::Count => old.wrapping_add(1) & ty.mask(),
            Self::Increment if old >= a => 0,
            Self::Increment => old + 1,
            Self::Decrement if old == 0 || old > a => a,
            Self::Decrement => old - 1,
            Self::Exchange => a,
            Self::CompareAndSwap | Self::TryCompareAndSwap if old == a => b,
            Self::CompareAndSwap | Self::TryCompareAndSwap => old,
            Self::Other => return None,
        })
    }
}
