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
    /// What it can be read as. Empty unless it has bad bytes, or the user named an encoding.
    pub encodings: Vec<EncodingChoice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourceText {
    Missing,
    /// These supplied paths match equally well.
    Ambiguous(Vec<String>),
    Unreadable(String),
    Found {
        supplied: String,
        doubt: Option<Doubt>,
    },
}

/// Why a text may not be the one that was compiled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Doubt {
    /// Nothing speaks against it, but it could not be confirmed.
    Unconfirmed(String),
    Likely(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncodingChoice {
    /// The value of the setting.
    pub name: String,
    pub languages: String,
    pub is_chosen: bool,
}

/// Offers the files that come with this request as sources. None is read until it is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddSources {
    pub arrival: Arrival,
    /// A recorded path that the first file stands for, whatever its name.
    pub assign_to: Option<String>,
}

/// When a source was given. The later outranks the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arrival {
    ForEarlierBuild,
    WithBuild,
    AfterBuild,
}

/// What new sources mean to the function that was last shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourcesAdded {
    Used,
    NoFunction,
    NoLineInfo,
    NotNamed,
}

/// Settles which of several supplied files a recorded path means.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChooseSource {
    pub recorded: String,
    pub supplied: String,
}
