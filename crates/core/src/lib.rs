//! An open set of files, and the queries on it. The page and the command line both paint what it returns.
//!
//! A [`Workspace`] lists images from their headers. A [`Module`] is one image in memory, with its
//! functions. A [`Function`] is one function: windows of instructions, each with its source and PTX.
//! Nothing is read, decompressed, decoded or demangled before it is asked for.
//!
//! This crate is internal to cubinscope and has no stable interface.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod address;
mod breakpoint;
mod check;
mod code;
mod compatibility;
mod count;
mod csv;
pub mod diff;
mod error;
mod extract;
mod findings;
mod frames;
mod function;
mod holders;
pub mod identity;
mod launch;
mod loops;
pub mod mix;
pub mod names;
mod predict;
pub mod profile;
mod pseudo;
mod runner;
pub mod selection;
mod size;
pub mod source;
pub mod triton;
mod waste;
mod workspace;

pub use address::{AddressSearch, CodeAddress};
pub use breakpoint::LineSearch;
pub use check::{Baseline, BaselineError, CheckOptions, Doubt, Examination, Predicted};
pub use code::{CodeColumns, CodeJson};
pub use compatibility::{Fatbins, Judgement, runs_on};
pub use count::{Count, CountBy};
pub use csv::csv_row;
pub use cubinscope_analysis::flow::{Flow, Liveness, RegisterSet, Slot, Transfer};
pub use cubinscope_analysis::gpu::{Driver, Gpu, Version};
pub use cubinscope_container::{Foreign, ReadAt, Span};
pub use error::Error;
pub use extract::Extract;
pub use findings::{JoinKey, Joining, line_info_recipes};
pub use frames::{Chains, bare_name, own_frame};
pub use function::{
    ConstantReads, FrameRef, Function, Label, Labels, PtxView, Remarks, resources_csv_header,
    resources_csv_row, token_kind,
};
pub use holders::{Holder, Origin};
pub use launch::{Launch, LaunchOptions, gpu_classes};
pub use names::{Demangler, demangle, near_matches, short_name, template_name};
pub use predict::{PredictError, PredictOptions, PredictionRun};
pub use pseudo::{CudaFile, CudaPart};
pub use runner::{Cancelled, Emit, Runner, Sequential};
pub use size::{SizeKey, SizeTable};
pub use source::{PathMatch, SourceText, decode_text, match_path};
pub use triton::TritonMetadata;
pub use workspace::{
    Input, Module, OpenOptions, OtherFile, TargetImages, Workspace, is_named_like_source,
};
