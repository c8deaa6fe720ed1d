//! Queries on the open files as a whole.

use std::ops::Range;

use cubinscope_api::{Gencode, Identity};
use serde::{Deserialize, Serialize};

/// The answer to a worker's first message, which brings the files to open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Opened {
    Binary(Overview),
    /// There was no device code, but there was text, which may be source.
    Text {
        /// Whether some file is named like source code.
        looks_like_source: bool,
    },
}

/// What the headers tell, before any image is decompressed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub name: String,
    /// The size of the files that hold device code.
    pub bytes: u64,
    pub architectures: Vec<Architecture>,
    pub undecoded: Vec<UndecodedImages>,
    /// The architecture to show first.
    pub first_arch: Gencode,
    /// How many files or archive members hold device code.
    pub members: u32,
    /// The mangled name of the only function, if the files hold just one.
    pub only_function: Option<String>,
    /// The paths of the files that are profiles.
    pub profiles: Vec<String>,
    /// Why a profile among the files was not opened.
    pub refused_profile: Option<String>,
}

impl Overview {
    pub fn has_profile(&self) -> bool {
        !self.profiles.is_empty()
    }

    /// Whether there is a profile, such as a CSV, and no code to show it on.
    pub fn is_profile_alone(&self) -> bool {
        self.has_profile() && self.architectures.is_empty()
    }
}

/// The images of one kind for one architecture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Architecture {
    pub arch: Gencode,
    pub images: u32,
}

/// The images of a kind that is listed but not decoded, such as `lto-ir`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndecodedImages {
    pub kind: String,
    pub images: u32,
}

/// Asks whether the open profiles have a use for the files that were opened with them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgeJoin;

/// Reads the function names of a few more images, those of `arch` first.
///
/// A busy worker hears nothing, so long work is asked for in steps: to cancel is to stop asking.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub arch: Gencode,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexProgress {
    /// The architecture being read, or `None` when all are done.
    pub reading: Option<Gencode>,
    /// Images of that architecture read so far, and in all.
    pub done: u32,
    pub total: u32,
    /// The architectures that are read to the end.
    pub complete: Vec<Gencode>,
    /// The first of the problems met so far, and their number.
    pub warnings: Vec<String>,
    pub warning_count: u32,
}

/// A function of one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionId {
    pub image: u32,
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListFunctions {
    pub list: FunctionList,
    pub rows: Range<u32>,
}

/// Which of the indexed functions to list, and in what order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionList {
    pub arch: Gencode,
    /// Words that must all occur in the mangled or demangled name, in any letter case. See also
    /// [`StepFilter`](super::StepFilter).
    pub filter: String,
    pub sort: Column,
    pub is_reversed: bool,
}

/// Names sort from A, and numbers from the largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Column {
    Name,
    Registers,
    Shared,
    Stack,
    Spills,
    CodeBytes,
    Occupancy,
}

/// The kernel list, in which functions stand under their template or name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelList {
    pub arch: Gencode,
    pub filter: String,
    /// The names of the groups that the user folded or unfolded.
    pub toggled: Vec<String>,
    /// It is listed even if its group is folded.
    pub current: Option<FunctionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListKernels {
    pub list: KernelList,
    pub rows: Range<u32>,
}

/// Finds the row of [`KernelList::current`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindInList {
    pub list: KernelList,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedFunction {
    pub function: FunctionSummary,
    /// `None` if no other function of its name passes the filter.
    pub group: Option<ListGroup>,
    /// `None` if the filter has only names.
    pub hit: Option<super::FilterHit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListGroup {
    /// Whether this is its first row.
    pub starts_here: bool,
    pub functions: u32,
    /// Whether only its first few are listed. `None` if it has no more than those.
    pub is_folded: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionSummary {
    pub id: FunctionId,
    pub mangled: String,
    /// The name alone: no namespace, template arguments or parameters.
    pub short_name: String,
    /// The start of what follows the short name.
    pub arguments: String,
    /// What tells it from the others of its short name: a scope, arguments, a configuration, an image.
    pub difference: String,
    /// Whether another image has a function of the same mangled name.
    pub is_repeated: bool,
    pub is_kernel: bool,
    pub registers: Option<u32>,
    pub shared: Option<u64>,
    /// Where Triton recorded it.
    pub dynamic_shared: Option<u64>,
    pub stack: Option<u64>,
    /// Stores and loads together.
    pub spills: Option<u64>,
    pub code_bytes: Option<u64>,
    /// The warps on an SM, and the most that it holds. Only where Triton recorded the whole launch.
    pub occupancy: Option<(u32, u32)>,
}

/// The largest parts of the device code; the rest is summed in a last entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListSizes {
    pub by: Grouping,
    /// Kernels and templates are counted for this architecture alone.
    pub arch: Gencode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grouping {
    Architecture,
    Member,
    Template,
    Kernel,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub name: String,
    pub count: u32,
    pub bytes: u64,
    /// The size as stored, for whole images.
    pub stored_bytes: Option<u64>,
}

/// Finds a function among those indexed so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Locate {
    pub arch: Gencode,
    /// A mangled name, or else a short name, or else a part of a name.
    pub name: String,
    /// Tells apart the copies that several images hold. One of another architecture stands for its counterpart.
    pub image: Option<u32>,
}

/// Describes a function so that it can be found in another build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identify {
    pub function: FunctionId,
}

/// Finds what a function of another build became, among those indexed so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindSuccessor {
    pub arch: Gencode,
    /// The answer to [`Identify`]: the function, and then those that it could be taken for.
    pub namesakes: Vec<Identity>,
}
