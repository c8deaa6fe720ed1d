//! The JSON of `predict`: what a profiler would count, found by running the code without a GPU.

mod arguments;

use serde::{Deserialize, Serialize};

pub use self::arguments::{Argument, ArgumentValue, GridShape};
use crate::{BlockShape, BlockSizeFrom, Finding, Location, Target};

#[derive(Serialize)]
pub struct PredictionList {
    pub launches: Vec<Prediction>,
}

/// One launch of one kernel.
#[derive(Clone, Debug, Serialize)]
pub struct Prediction {
    pub image: usize,
    pub arch: Option<Target>,
    /// Mangled.
    pub name: String,
    pub demangled: String,
    /// The architecture on which the rules for counting were measured.
    pub rules: Target,
    pub grid: GridShape,
    pub block: BlockShape,
    pub block_size_from: BlockSizeFrom,
    pub parameters: Vec<Parameter>,
    /// Whether only some blocks were run, and their counts scaled to the grid.
    pub sampled: bool,
    /// Whether it ran out of steps. The counts are then those of what had run.
    pub stopped: bool,
    /// Instructions run by a warp, and other work of about that size.
    pub steps: u64,
    /// Sentences.
    pub assumptions: Vec<String>,
    /// What the unknown counts wait for.
    pub unknowns: Vec<Unknown>,
    /// One for each instruction of the section.
    pub instructions: Vec<PredictedInstruction>,
    /// Each instruction counts for its innermost line.
    pub lines: Vec<PredictedLine>,
    /// By offset. A copy has one for each space.
    pub accesses: Vec<PredictedAccess>,
    pub remedies: Vec<Remedy>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub bytes: u32,
    pub status: ParameterStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ParameterStatus {
    Given,
    /// It is or holds a pointer, which got an allocation of its own.
    Pointer,
    /// A count waits for it, or rests on an assumption about it.
    Wanted,
    /// No count that is known depends on it.
    Unused,
}

/// Sums over the grid. `None` is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PredictedCounts {
    pub executed: Option<u64>,
    /// The lanes whose guard is true.
    pub threads: Option<u64>,
    /// The lanes that came to it, whatever their guard. A profile calls these `threads`.
    pub active_threads: Option<u64>,
    pub sectors: Option<u64>,
    pub ideal_sectors: Option<u64>,
    pub wavefronts: Option<u64>,
    pub ideal_wavefronts: Option<u64>,
    /// A rule is not exact here, or not the whole grid was run.
    pub estimate: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct PredictedInstruction {
    pub offset: u32,
    #[serde(flatten)]
    pub counts: PredictedCounts,
    /// If a count is unknown, a position in [`Prediction::unknowns`].
    pub waits_for: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PredictedLine {
    #[serde(flatten)]
    pub location: Location,
    #[serde(flatten)]
    pub counts: PredictedCounts,
}

/// Something that counts depend on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unknown {
    /// The indices of arguments that were not given.
    pub arguments: Vec<usize>,
    /// The offset of an instruction that loads data, or that is not emulated.
    pub instruction: Option<u32>,
    /// Both, in words that can follow "depends on".
    pub what: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MemorySpace {
    /// It is counted in sectors.
    Global,
    /// It is counted in wavefronts.
    Shared,
}

/// What an instruction that ran costs in one space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PredictedAccess {
    pub offset: u32,
    pub space: MemorySpace,
    /// `None` if the distances between the lanes' addresses are unknown.
    pub cost: Option<AccessCost>,
    /// A position in [`Prediction::unknowns`]. With a `cost`, that moves all lanes alike, and the
    /// cost is that of the best alignment.
    pub waits_for: Option<usize>,
    /// The first of the executions that wasted most.
    pub example: Option<LaneTrace>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AccessCost {
    pub actual: u64,
    pub ideal: u64,
    pub estimate: bool,
}

/// One execution of an access by one warp.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneTrace {
    pub block: [u32; 3],
    pub warp: u32,
    /// The bytes that each lane touches.
    pub bytes: u32,
    /// How many neighbouring lanes are served together. Only these can conflict with each other.
    pub group: u32,
    /// For each of the 32 lanes, its distance in bytes from the start of its allocation or of shared
    /// memory. `None` if it takes no part.
    pub addresses: Vec<Option<i64>>,
    /// Whether the addresses count from the lowest of them instead, since the start is unknown.
    pub relative: bool,
    /// The argument that points to the allocation.
    pub argument: Option<usize>,
    pub cost: AccessCost,
}

/// A layout of one shared array under which none of its traced accesses conflicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remedy {
    /// The instructions that access the array.
    pub offsets: Vec<u32>,
    /// The shared address at which the array is taken to start.
    pub start: u64,
    pub padding: Option<Padding>,
    pub swizzle: Option<Swizzle>,
    pub message: String,
}

/// `padding_bytes` follow every `row_bytes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Padding {
    pub row_bytes: u64,
    pub padding_bytes: u64,
}

/// The byte at an offset of the array moves to `offset ^ (offset >> shift & mask)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swizzle {
    pub shift: u32,
    pub mask: u64,
}

impl Prediction {
    pub fn instruction_at(&self, offset: u32) -> Option<&PredictedInstruction> {
        let found = self.instructions.binary_search_by_key(&offset, |found| found.offset);
        found.ok().map(|position| &self.instructions[position])
    }

    pub fn accesses_at(&self, offset: u32) -> impl Iterator<Item = &PredictedAccess> {
        let first = self.accesses.partition_point(|access| access.offset < offset);
        self.accesses[first..].iter().take_while(move |access| access.offset == offset)
    }

    pub fn remedy_at(&self, offset: u32) -> Option<&Remedy> {
        self.remedies.iter().find(|remedy| remedy.offsets.contains(&offset))
    }
}

impl Remedy {
    /// Where a shared address moves with the padding.
    pub fn padded(&self, address: u64) -> Option<u64> {
        Some(self.start + self.padding?.place(address.checked_sub(self.start)?))
    }

    /// Where it moves with the swizzle.
    pub fn swizzled(&self, address: u64) -> Option<u64> {
        Some(self.start + self.swizzle?.place(address.checked_sub(self.start)?))
    }
}

impl Padding {
    /// Where the byte at an offset of the array goes.
    pub fn place(self, offset: u64) -> u64 {
        offset + offset / self.row_bytes.max(1) * self.padding_bytes
    }
}

impl Swizzle {
    pub fn place(self, offset: u64) -> u64 {
        offset ^ (offset.unbounded_shr(self.shift) & self.mask)
    }
}

impl PredictedCounts {
    pub const ZERO: Self = Self {
        executed: Some(0),
        threads: Some(0),
        active_threads: Some(0),
        sectors: Some(0),
        ideal_sectors: Some(0),
        wavefronts: Some(0),
        ideal_wavefronts: Some(0),
        estimate: false,
    };

    /// A sum with an unknown term is unknown.
    pub fn plus(self, other: Self) -> Self {
        let sum = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
        Self {
            executed: sum(self.executed, other.executed),
            threads: sum(self.threads, other.threads),
            active_threads: sum(self.active_threads, other.active_threads),
            sectors: sum(self.sectors, other.sectors),
            ideal_sectors: sum(self.ideal_sectors, other.ideal_sectors),
            wavefronts: sum(self.wavefronts, other.wavefronts),
            ideal_wavefronts: sum(self.ideal_wavefronts, other.ideal_wavefronts),
            estimate: self.estimate || other.estimate,
        }
    }
}

impl MemorySpace {
    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "shared",
        }
    }

    /// What it is counted in.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Global => "sector",
            Self::Shared => "wavefront",
        }
    }
}

/// `32x8`, without the ones at the end.
pub fn sides_in_words(sides: [u32; 3]) -> String {
    let used = sides.iter().rposition(|&side| side != 1).unwrap_or(0);
    sides[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join("x")
}
