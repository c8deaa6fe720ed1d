//! The plain data that the core hands to its front ends. It is also the JSON of the command line.
//!
//! `None` is a value that the file does not hold. This crate is internal to cubinscope; the JSON is stable.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod answers;
mod breakpoint;
mod check;
pub mod code;
mod count;
pub mod diff;
mod extract;
mod fact;
mod finding;
mod frame;
mod function;
mod gpu;
mod image;
mod launch;
mod location;
mod loops;
mod mix;
pub mod prediction;
pub mod profile;
mod pseudo;
mod resources;
mod served;
mod target;
mod token;
pub mod words;

pub use answers::{
    Extraction, FunctionRef, ImageList, OccupancyList, OccupancyResult, OccupancySubject,
    PtxFunction, PtxImage, SizeList,
};
pub use breakpoint::{CodeLocation, LineAnswer, LineStatus};
pub use check::{CheckReport, Identity, Unchecked};
pub use count::{Cost, CountRow, Counts, InlinedCall};
pub use extract::{Disclosure, embed_snippet};
pub use fact::{Fact, Tone};
pub use finding::{Basis, Evidence, Finding, FindingCode, Recipe, Severity, Site};
pub use frame::{AddressAnswer, AddressStatus, AddressedInstruction, Frame};
pub use function::{FunctionName, Resources};
pub use gpu::{
    BlockSizeFrom, Compatibility, GpuClass, Limiter, Occupancy, OccupancyCurves, Room, Verdict,
};
pub use image::{Compression, Gap, Image, ImageKind, SizeRow, Warning};
pub use launch::{BlockShape, Configuration, Constant, parse_bytes, parse_sides};
pub use location::Location;
pub use loops::{BusyUnit, Floor, FloorLimit, Loop, Spills};
pub use mix::{Accesses, ClassCount, Mix, MnemonicCount, Operation, Traffic, accesses_in_words};
pub use pseudo::{FunctionPseudo, PseudoStatement};
pub use resources::{CalleeSpills, FunctionResources, ImageBuild, NamedResources};
pub use served::Served;
pub use target::{BadTarget, Features, Gencode, Target};
pub use token::TokenKind;
