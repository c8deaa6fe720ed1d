//! The pieces of a line of SASS or PTX.

use serde::{Deserialize, Serialize};

/// What a piece of text is, not how it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TokenKind {
    Mnemonic,
    Modifier,
    Directive,
    Register,
    Predicate,
    Number,
    Label,
    Name,
    String,
    Comment,
    Punctuation,
    /// The raw bits of a word that the tables do not cover.
    Unknown,
}
