//! What each instruction computes, as small typed operations, for sm_70 and later.
//!
//! [`Meaning::of`] turns an instruction into a guard and [`Effect`]s over [`Expr`]essions.
//! [`Operator::evaluate`] defines every operator, bit for bit. `docs/dev/semantics.md` says how both
//! are checked against hardware. This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod effect;
mod evaluate;
mod expr;
mod lift;
mod operator;
mod text;
mod types;

pub use effect::{Access, AtomicOperator, BarrierKind, Destination, Effect, Meaning};
pub use expr::{Expr, Place};
pub use operator::{Comparison, Function, Mode, Operator, Rounding, Shuffle, WarpOperator};
pub use types::Type;

/// Whether instructions of this architecture have semantics.
pub fn covers(sm: u32) -> bool {
    cubinscope_sass::Encoding::of(sm) == cubinscope_sass::Encoding::Wide
}
