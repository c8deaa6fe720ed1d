//! The source files of a function, and the text that the user supplied for them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    /// As the binary records it.
    pub path: String,
    /// The end of the path: enough to tell it from the function's other files.
    pub label: String,
    pub text: SourceText,
    /// The row where the function's code starts.
    pub first_row: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourceText {
    Missing,
    /// These supplied paths match equally well.
    Ambiguous(Vec<String>),
    Unreadable(String),
    Found {
        supplied: String,
        caution: Option<String>,
    },
}
