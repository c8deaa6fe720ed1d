//! Queries on a comparison. They all read its settings, whose names are here too.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use cubinscope_api::diff::{FIGURES, Figure, Half, Sides, Status};
use cubinscope_api::{Gencode, Unchecked};

/// The names of the comparison's settings. Those in pairs are for the old build and the new.
pub mod comparing {
    /// Shows the comparison. Its value says what the open file is compared with.
    pub const WITH: &str = "compare";
    pub const WITH_NEWER: &str = "newer";
    pub const WITH_OLDER: &str = "older";
    pub const WITH_ITSELF: &str = "itself";
    /// The user has yet to say.
    pub const CHOOSING: &str = "choose";
    pub const ARCH: [&str; 2] = ["old-arch", "new-arch"];
    /// A mangled name, or a short one.
    pub const KERNEL: [&str; 2] = ["old-kernel", "new-kernel"];
    /// Tells apart the copies that several images hold.
    pub const IMAGE: [&str; 2] = ["old-image", "new-image"];
    /// Some of [`NOISE`], with commas between them.
    pub const STRICT: &str = "strict";
    pub const NOISE: [&str; 4] = ["addresses", "labels", "scheduling", "registers"];
    /// `ptx`, or else SASS is compared.
    pub const CODE: &str = "code";
}

/// Opens the files that come with this request as the other build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenOther {
    pub name: String,
}

/// Does a little more of the comparison. There is none until the other build is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compare;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub builds: Sides<ComparedBuild>,
    /// Changes whenever work was done.
    pub steps: u32,
    /// What is under way, unless all is done.
    pub progress: Option<String>,
    pub headline: String,
    pub has_nothing_in_common: bool,
    /// Which of [`FIGURES`] any function has.
    pub columns: [bool; FIGURES.len()],
    pub unchecked: Vec<Unchecked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparedBuild {
    pub name: String,
    pub arch: Gencode,
    pub arches: Vec<Gencode>,
}

/// The table of functions, the most changed first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListChanges {
    pub filter: String,
    pub rows: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub functions: Sides<Option<Candidate>>,
    pub title: String,
    pub status: Status,
    pub changes: u32,
    pub figures: [Figure; FIGURES.len()],
    pub findings: Vec<Figure>,
}

/// A function that can be chosen for one side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    pub mangled: String,
    pub image: u32,
    pub title: String,
}

/// The first few hundred functions of each build that pass a filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListCandidates {
    pub filter: String,
}

/// The two functions that the settings name, or else the first of the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DescribeChange {
    /// The [`AlignedRow::Fold`]s that the user opened, by their `start`.
    pub unfolded: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangeDetails {
    pub functions: Sides<Option<Candidate>>,
    /// `None` unless there are two functions.
    pub change: Option<Change>,
    /// Whether the table has a row for them.
    pub is_listed: bool,
    pub notes: Vec<Figure>,
    pub loops: Vec<ChangedLoop>,
    pub lines: Vec<ChangedLine>,
    pub is_ptx: Sides<bool>,
    /// The row of [`ListAligned`] at which each run of changes starts.
    pub runs: Vec<u32>,
}

/// Its figures are for equal work, where the two builds have rounds that do as much.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedLoop {
    pub title: String,
    pub depth: u32,
    pub instructions: Figure,
    pub floor: Figure,
    pub message: String,
    /// Its start, as a row of [`ListAligned`].
    pub row: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedLine {
    pub title: String,
    /// The line's text, where its file came with the build.
    pub source: Sides<Option<String>>,
    pub samples: Figure,
    pub instructions: Figure,
    pub message: String,
    /// Its first change, as a row of [`ListAligned`].
    pub row: Option<u32>,
}

/// The code of the functions of [`DescribeChange`], side by side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListAligned {
    pub unfolded: Vec<u32>,
    pub rows: Range<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlignedRow {
    Code(Box<Sides<Option<Half>>>),
    /// Unchanged rows that are not shown.
    Fold {
        start: u32,
        length: u32,
    },
}
