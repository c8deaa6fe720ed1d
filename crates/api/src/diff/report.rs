//! The JSON of `diff`.

use serde::Serialize;

use super::{Fate, LineChange, LoopChange, Sides, Status};
use crate::{Finding, Location, NamedResources, Target};

#[derive(Serialize)]
pub struct FunctionDiff<'a> {
    pub name: &'a str,
    pub demangled: String,
    pub arch: Target,
    pub status: Status,
    pub before: Option<NamedResources<'a>>,
    pub after: Option<NamedResources<'a>>,
    pub changed_instructions: usize,
    pub instructions: Sides<Option<u64>>,
    pub occupancy: Sides<Option<f64>>,
    pub duration_ns: Sides<Option<u64>>,
    pub findings_gained: &'a [Finding],
    pub findings_lost: &'a [Finding],
    pub notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loops: Option<&'a [LoopChange]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<&'a [LineChange]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<Sides<Option<AlignedInstruction>>>>,
}

/// One side of a row of aligned code.
#[derive(Serialize)]
pub struct AlignedInstruction {
    pub position: u32,
    pub status: Fate,
    pub text: String,
    /// The parts of `text` that differ.
    pub marked: Vec<String>,
    pub source: Option<Location>,
}
