//! What differs between two builds.

mod loops;
mod report;

use serde::{Deserialize, Serialize};

pub use self::loops::LoopChange;
pub use self::report::{AlignedInstruction, FunctionDiff};
use crate::words::{count, file_name};
use crate::{ImageKind, Location, Target, TokenKind};

/// What became of a function, in the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Changed,
    Added,
    Removed,
    Same,
}

impl Status {
    pub const ALL: [Self; 4] = [Self::Changed, Self::Added, Self::Removed, Self::Same];

    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Same => "same",
        }
    }
}

/// What became of an image that is not decoded, and so is compared by its bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageChange {
    pub status: Status,
    /// Its index in the new build, or in the old if it was removed.
    pub image: usize,
    pub kind: ImageKind,
    pub arch: Option<Target>,
    pub member: Option<String>,
}

impl ImageChange {
    /// `image 1 (lto-ir for sm_90 in a.o)`
    pub fn title(&self) -> String {
        let arch = self.arch.map(|arch| format!(" for {arch}")).unwrap_or_default();
        let member = self.member.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
        format!("image {} ({}{arch}{member})", self.image, self.kind.name())
    }
}

/// One thing in the old build and in the new.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sides<T> {
    pub before: T,
    pub after: T,
}

impl<T> From<[T; 2]> for Sides<T> {
    fn from([before, after]: [T; 2]) -> Self {
        Self { before, after }
    }
}

/// The columns of the table of functions.
pub const FIGURES: [&str; 8] =
    ["Duration", "Hot loop", "Instructions", "Registers", "Spills", "Stack", "Shared", "Occupancy"];

/// One cell of that table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    /// `21 → 14`, or one value if it did not change. Empty if neither build has one.
    pub text: String,
    pub trend: Trend,
}

/// Which way a figure went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trend {
    #[default]
    Steady,
    Better,
    Worse,
}

/// What happened to the code of one source line. Both locations are missing for code that has no line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineChange {
    pub before: Option<Location>,
    pub after: Option<Location>,
    pub instructions: Sides<u32>,
    pub lost: Vec<OpcodeCount>,
    pub gained: Vec<OpcodeCount>,
    /// Instructions that stayed, with another operand, modifier or guard.
    pub edited: Vec<OpcodeCount>,
    /// For one launch. `None` unless both builds have a profile with samples.
    pub samples: Option<Sides<u64>>,
    /// Such as `2 F2F and 1 DFMA became 1 FFMA`.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpcodeCount {
    /// The mnemonic, with the width of an access that is not 32 bits wide: `LDG.128`.
    pub opcode: String,
    pub count: u32,
}

impl LineChange {
    /// Whether it kept its opcodes, and has no samples to show either.
    pub fn is_only_rearranged(&self) -> bool {
        self.lost.is_empty()
            && self.gained.is_empty()
            && self.edited.is_empty()
            && self.samples.is_none()
    }

    /// `tour.cu:19`, or `tour.cu:21 (was 19)`.
    pub fn title(&self) -> String {
        let name = |at: &Location| format!("{}:{}", file_name(&at.file), at.line);
        match (&self.before, &self.after) {
            (Some(old), Some(new)) if old.line != new.line => {
                format!("{} (was {})", name(new), old.line)
            }
            (Some(_), Some(new)) => name(new),
            (None, Some(new)) => format!("{} (new)", name(new)),
            (Some(old), None) => format!("{} (old)", name(old)),
            (None, None) => "(no line info)".to_owned(),
        }
    }
}

/// One side of a row of aligned code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Half {
    /// The offset of an instruction, or the number of a line of PTX.
    pub position: u32,
    pub fate: Fate,
    /// Whether addresses count, and one in this row differs.
    pub is_shifted: bool,
    /// The name of this place, if something jumps to it.
    pub label: Option<String>,
    pub pieces: Vec<Piece>,
    pub source: Option<Location>,
    pub samples: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Same,
    /// Its counterpart stands beside it, and what differs is marked.
    Edited,
    /// The other build has it elsewhere.
    Moved,
    /// The other build does not have it.
    #[serde(rename = "lone")]
    Unmatched,
}

/// A token of aligned code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    pub kind: TokenKind,
    pub text: String,
    pub is_marked: bool,
}

impl Half {
    pub fn text(&self) -> String {
        self.pieces.iter().map(|piece| piece.text.as_str()).collect()
    }
}

impl Figure {
    /// For something that it is better to have less of.
    pub fn of_counts<T: Into<u64>>(counts: Sides<T>) -> Self {
        let [before, after] = [counts.before.into(), counts.after.into()];
        let trend = match after.cmp(&before) {
            std::cmp::Ordering::Equal => return Self { text: count(after), trend: Trend::Steady },
            std::cmp::Ordering::Less => Trend::Better,
            std::cmp::Ordering::Greater => Trend::Worse,
        };
        Self { text: format!("{} → {}", count(before), count(after)), trend }
    }
}
