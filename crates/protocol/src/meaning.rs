//! What instructions mean, one by one and in sum.

use cubinscope_api::{Cost, Fact, Mix};
use serde::{Deserialize, Serialize};

use super::{ChainFrame, FunctionId, Position};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explain {
    pub function: FunctionId,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub mnemonic: String,
    pub work: Work,
    /// What it computes, with its own operands.
    pub effect: Option<String>,
    pub text: String,
    pub parts: Vec<Definition>,
}

/// A part of an instruction, and what it means.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub term: String,
    pub meaning: String,
}

/// A kind of work that instructions do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// As in [`PaneRow::class`](super::PaneRow::class).
    pub class: String,
    pub title: String,
}

/// Counts the instructions of a function by kind, or those of one round of the loop that
/// [`LOOP`](crate::setting::LOOP) names, and the part that a selection has of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMix {
    pub function: FunctionId,
    pub file: Option<u32>,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstructionMix {
    pub whole: Mix,
    pub selected: Option<Mix>,
    /// What `whole` is.
    pub headline: String,
    pub facts: Vec<Fact>,
    /// The instructions of the function.
    pub length: u32,
    /// In the order of the code, each followed by those inside it.
    pub loops: Vec<ListedLoop>,
    pub unlisted_loops: u32,
    /// The header of the loop that is counted.
    pub counted_loop: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedLoop {
    pub header: u32,
    pub depth: u32,
    /// Its line, or without one its offset.
    pub title: String,
    /// In one round.
    pub instructions: u64,
}

/// The value of [`LOOP`](crate::setting::LOOP).
pub fn loop_setting(header: u32) -> String {
    format!("{header:#x}")
}

/// Breaks a function down by the calls that were inlined into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListInlined {
    pub function: FunctionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InlinedTree {
    /// Each function, followed by those inlined into it.
    pub calls: Vec<InlinedRow>,
    /// How many of the smallest are left out.
    pub unlisted: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InlinedRow {
    pub title: String,
    pub depth: u32,
    /// The line that calls it.
    pub call: Option<ChainFrame>,
    pub own: Cost,
    pub total: Cost,
}
