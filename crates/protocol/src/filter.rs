//! The part of the kernel filter that needs more than names: `has:HMMA`, `no:fp64` and `kernel+0x1a0`.

use cubinscope_api::Gencode;
use serde::{Deserialize, Serialize};

use super::FunctionId;

/// What a word starts with to ask for the functions that have an instruction, or that lack it.
pub const HAS: &str = "has:";
pub const LACKS: &str = "no:";

/// Reads the code of a few more functions, if the filter needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepFilter {
    pub arch: Gencode,
    pub filter: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FilterStatus {
    /// The functions whose code was read, and those that are known. Both are 0 if the filter needs none.
    pub done: u32,
    pub total: u32,
    /// What is wrong with the filter, what it could not see, or where an address comes from.
    pub message: Option<String>,
}

/// Why a function passes such a filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FilterHit {
    /// `32 HMMA`, or `at 01a0`.
    pub note: String,
    /// The instruction to select.
    pub offset: Option<u32>,
}

/// Finds the function and the offset that an address such as `kernel+0x1a0` means, or refuses with why not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindAddress {
    pub arch: Gencode,
    pub address: String,
    /// It wins if the address fits several.
    pub current: FunctionId,
}
