//! A labelled value, for a strip of labels or a list.

use serde::{Deserialize, Serialize};

/// How much attention something deserves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tone {
    #[default]
    Plain,
    Warning,
    Error,
}

/// One thing to know about a function.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    pub label: String,
    pub value: String,
    /// Shown on hover.
    pub meaning: String,
    pub tone: Tone,
}

impl Fact {
    pub fn new(label: &str, value: String, meaning: &str) -> Self {
        Self { label: label.to_owned(), value, meaning: meaning.to_owned(), ..Self::default() }
    }
}
