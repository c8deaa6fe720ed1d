//! Places in the source.

use serde::{Deserialize, Serialize};

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    /// The path as recorded.
    pub file: String,
    /// From 1.
    pub line: u32,
}
