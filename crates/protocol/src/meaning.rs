//! What instructions mean, one by one and in sum.

use serde::{Deserialize, Serialize};

use super::{FunctionId, Position};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explain {
    pub function: FunctionId,
    pub offset: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub mnemonic: String,
    pub work: Work,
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

/// Counts the instructions of a function by kind, and those of a selection in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CountMix {
    pub function: FunctionId,
    pub file: Option<u32>,
    pub position: Option<Position>,
}

/// The instructions of one kind. The commonest kind comes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MixPart {
    pub work: Work,
    pub count: u32,
    pub selected: u32,
    /// The commonest first.
    pub mnemonics: Vec<MnemonicCount>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MnemonicCount {
    pub mnemonic: String,
    pub count: u32,
}
