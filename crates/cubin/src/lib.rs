//! Reads one device image that is already in memory: a [`Cubin`], a [`TextCubin`], a [`SassListing`] or [`Ptx`].
//!
//! NVIDIA does not document the cubin format; `docs/dev/checks.md` says what it was checked against.
//! This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod cubin;
mod elf;
mod error;
mod info;
pub mod ir;
mod lines;
mod listing;
mod names;
mod paths;
pub mod ptx;
mod resources;
mod text;
mod toolkit;

pub use cubin::constants::Constant;
pub use cubin::data::{Data, Pointer, Variable};
pub use cubin::{Callee, Cubin, Function, Reference};
pub use error::Error;
pub use lines::{Amender, Frame, LineTable, Row};
pub use listing::{ListedFunction, SassListing};
pub use names::{FunctionName, names_from_start};
pub use ptx::Ptx;
pub use resources::Resources;
pub use text::{TextCubin, TextKernel};
pub use toolkit::Toolkit;

/// The longest name or path that is accepted, in bytes.
pub const LONGEST_NAME: usize = 1 << 16;
