//! Whether a source line has code, and where a breakpoint on it ends up.

use serde::{Deserialize, Serialize};

use crate::Target;

/// The answer to "why is my breakpoint not hit?".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineAnswer {
    pub status: LineStatus,
    /// For a line without code, the line that a debugger slides to.
    pub next_line: Option<u32>,
    /// The first instruction of the line in each function that has it.
    pub locations: Vec<CodeLocation>,
    /// Sentences, of which the first says whether this is a `-G` build.
    pub message: String,
    /// Whether all the code that the answer rests on was built with `-G`.
    pub debug_build: bool,
    /// Whether the line has code only where its function, or one that it calls, was inlined.
    pub only_inlined: bool,
    /// The recorded paths that the name fits.
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineStatus {
    Code,
    NoCode,
    NoLineInfo,
    UnknownFile,
}

/// An instruction that a source line became.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeLocation {
    pub image: usize,
    pub arch: Target,
    /// Mangled.
    pub function: String,
    pub offset: u32,
    /// Whether the line is in an inlined function, or has only the code of one that it calls.
    pub inlined: bool,
}
