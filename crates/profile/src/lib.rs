//! Profilers' files in; metrics by launch, and counts by function and offset, out.
//!
//! A [`Report`] is Nsight Compute's own file, read one launch at a time. A [`Table`] is what a
//! profiler printed: a CSV page of Nsight Compute, or nvprof's metrics. Both yield a [`Launch`] and
//! its [`Measurements`]. Nothing here knows an instruction or a source line; the core joins those.
//!
//! This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod counts;
mod error;
mod launch;
pub mod metric;
mod nvprof_names;
mod report;
mod stall;
mod text;

pub use counts::{Counter, Counts, Measured};
pub use error::Error;
pub use launch::{Code, Instruction, Kind, Launch, Measurements};
pub use metric::{Metric, Value};
pub use nvprof_names::NvprofName;
pub use report::{Module, Report, SourceFile};
pub use stall::{Stall, StallGroup};
pub use text::{Page, Table};
