//! Inline chains, and the answer for an address.

use serde::{Deserialize, Serialize};

use crate::Target;

/// One link of an inline chain. A chain is a list of them, innermost first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// The path as recorded.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// The mangled name of the function that the line lies in, if the file holds it.
    pub function: Option<String>,
}

/// Where an address such as `kernel+0x1a0` comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddressAnswer {
    pub status: AddressStatus,
    /// Empty unless the status is `code`.
    pub source: Vec<Frame>,
    pub message: String,
    /// The instruction at that address in each function that the name fits.
    pub locations: Vec<AddressedInstruction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AddressStatus {
    Code,
    /// No instruction starts there.
    NoCode,
    NoLineInfo,
    /// The name fits functions in which the address has different lines.
    Ambiguous,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddressedInstruction {
    pub image: usize,
    pub arch: Target,
    /// Mangled.
    pub function: String,
    /// From the start of the section.
    pub offset: u32,
    pub text: String,
    pub source: Vec<Frame>,
}
