//! The answer of `check`, and what any answer left out.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Compatibility, Finding, Target};

/// The JSON of `check`. Saved, it is a baseline.
#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// Those that fail first, then the weightiest. With a baseline, only those that are new or worse.
    pub findings: Vec<Finding>,
    /// One for each `--gpu`.
    pub compatibility: Vec<Compatibility>,
    /// How many findings the baseline has too.
    pub in_baseline: Option<usize>,
    pub failed: bool,
    pub unchecked: Vec<Unchecked>,
    /// The functions that have findings, and all that share a name with one of them.
    pub identities: Vec<Identity>,
}

/// Something that an answer does not cover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unchecked {
    /// A file, an image, some functions, or a gate.
    pub what: String,
    pub reason: String,
    /// Whether a gate that was asked for should have covered it.
    pub affects_gate: bool,
}

impl Unchecked {
    pub fn message(&self) -> String {
        format!("{}: {}.", self.what, self.reason)
    }
}

/// What a function is known by in another build. Its name is not enough: caches and libraries repeat names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub image: usize,
    /// Its position within the image.
    pub index: usize,
    /// Mangled.
    pub name: Arc<str>,
    pub arch: Target,
    pub member: Option<Arc<str>>,
    /// The source file of its fatbin, where that is recorded.
    pub source_name: Option<Arc<str>>,
    /// Triton's options, in words.
    pub options: Option<Arc<str>>,
    pub dynamic_shared: Option<u64>,
    /// The XXH64 of its code, cut to the 53 bits that every reader of JSON keeps.
    pub digest: Option<u64>,
    /// The bytes of its code.
    pub size: u64,
}
