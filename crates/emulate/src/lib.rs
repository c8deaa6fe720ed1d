//! Runs SASS without a GPU: warps of 32 lanes whose values may be unknown.
//!
//! Make a [`Program`] of a [`Kernel`]. [`run`] then runs a whole launch on given memory, and a
//! [`Predictor`] runs one without data and counts what a profiler would. `docs/dev/semantics.md`
//! describes both. This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

pub mod cost;
mod lanes;
mod launch;
mod layout;
mod machine;
mod memory;
mod predict;
mod program;
mod run;
mod tally;
mod warp;

pub use lanes::{Arguments, Dependency, LANES};
pub use launch::{Argument, Launch};
pub use layout::Remedy;
pub use memory::allocation_of;
pub use predict::{Outcome, Predictor};
pub use program::{Constant, Content, Kernel, Program};
pub use run::{Fault, UNDEFINED, run};
pub use tally::{ASSUMED_ROUNDS, Assumed, Count, Example, Tally, Traffic};
