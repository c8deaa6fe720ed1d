//! What `open` prints.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Served {
    /// The page's address, secret included.
    pub url: String,
    /// Sources come from these alone.
    pub source_folders: Vec<String>,
}
