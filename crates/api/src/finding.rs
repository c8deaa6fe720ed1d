//! What is wrong with a binary, each with its place, cause and fix.

use serde::{Deserialize, Serialize};

use crate::{Location, Target};

/// One problem of a function, or of a whole file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub code: FindingCode,
    pub severity: Severity,
    #[serde(default)]
    pub basis: Basis,
    /// The architecture of the code, or that of the GPU for a finding about compatibility.
    pub arch: Option<Target>,
    /// Mangled. Empty if the finding is about a whole file.
    pub function: String,
    pub demangled: String,
    pub image: Option<usize>,
    /// The function's position within the image.
    pub index: Option<usize>,
    /// The path inside an archive or folder.
    pub member: Option<String>,
    /// What tells a kernel of Triton's from others of its name: `num_warps=4 num_stages=3 shared=0`.
    pub variant: Option<String>,
    /// The lines of `sites`, then the calls that they were inlined into. Empty without line info.
    pub source: Vec<Location>,
    /// The weightiest first.
    pub sites: Vec<Site>,
    /// What was given to `--require` or `--forbid`, for a finding of those.
    pub pattern: Option<String>,
    /// What happens, and why.
    pub message: String,
    pub fix: String,
    /// How much there is, in a unit that the code fixes. More than in a baseline is worse.
    pub amount: u64,
    /// The amount in the baseline, if one was given and had this finding.
    pub baseline_amount: Option<u64>,
    /// Orders findings of one severity. For one in the code it is the share, in millionths, of its
    /// innermost loop, or with a profile of the kernel's samples.
    pub weight: u64,
}

/// The instructions of a finding that belong to one source line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub location: Option<Location>,
    pub offsets: Vec<u32>,
    /// How many of them lie in a loop.
    pub in_loops: u32,
}

/// How a finding is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// Read from the binary.
    #[default]
    Code,
    /// Counted by a profiler.
    Measured,
    /// Counted by running the code without a GPU.
    Predicted,
}

/// What it takes to rule out a kind of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// The headers and sections of a cubin or of PTX.
    Build,
    /// Every instruction, decoded.
    Instructions,
    /// A pattern, and the opcodes that it is tried on.
    Pattern,
    /// A limit, and the recorded count.
    Registers,
    /// A block size and its shared memory.
    Launch,
    Gpu,
    Driver,
    /// Counts of a run, measured or predicted.
    Run,
}

/// How much a finding matters, rising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// It costs nothing while the kernel runs.
    Note,
    /// It costs time once for each thread.
    Minor,
    /// It costs time in a loop, or throughout.
    Major,
    /// The kernel does not run, or breaks a limit that the user set.
    Error,
}

impl Severity {
    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Minor => "minor",
            Self::Major => "major",
            Self::Error => "error",
        }
    }
}

/// The kinds of finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingCode {
    NoLineInfo,
    DebugBuild,
    Spill,
    LocalArray,
    Fp64InFloat,
    IntegerDivision,
    TooManyRegisters,
    LaunchTooLarge,
    NoImageForGpu,
    NeedsJit,
    DriverTooOld,
    BankConflict,
    Uncoalesced,
    Divergence,
    WgmmaSerialized,
    SetmaxnregIgnored,
    SmallGrid,
    MissingInstruction,
    ForbiddenInstruction,
}

impl FindingCode {
    pub const ALL: [Self; 19] = [
        Self::NoLineInfo,
        Self::DebugBuild,
        Self::Spill,
        Self::LocalArray,
        Self::Fp64InFloat,
        Self::IntegerDivision,
        Self::TooManyRegisters,
        Self::LaunchTooLarge,
        Self::NoImageForGpu,
        Self::NeedsJit,
        Self::DriverTooOld,
        Self::BankConflict,
        Self::Uncoalesced,
        Self::Divergence,
        Self::WgmmaSerialized,
        Self::SetmaxnregIgnored,
        Self::SmallGrid,
        Self::MissingInstruction,
        Self::ForbiddenInstruction,
    ];

    /// The word in JSON and for `--deny`.
    pub fn name(self) -> &'static str {
        match self {
            Self::NoLineInfo => "no-line-info",
            Self::DebugBuild => "debug-build",
            Self::Spill => "spill",
            Self::LocalArray => "local-array",
            Self::Fp64InFloat => "fp64-in-float",
            Self::IntegerDivision => "integer-division",
            Self::TooManyRegisters => "too-many-registers",
            Self::LaunchTooLarge => "launch-too-large",
            Self::NoImageForGpu => "no-image-for-gpu",
            Self::NeedsJit => "needs-jit",
            Self::DriverTooOld => "driver-too-old",
            Self::BankConflict => "bank-conflict",
            Self::Uncoalesced => "uncoalesced",
            Self::Divergence => "divergence",
            Self::WgmmaSerialized => "wgmma-serialized",
            Self::SetmaxnregIgnored => "setmaxnreg-ignored",
            Self::SmallGrid => "small-grid",
            Self::MissingInstruction => "missing-instruction",
            Self::ForbiddenInstruction => "forbidden-instruction",
        }
    }

    pub fn evidence(self) -> Evidence {
        match self {
            Self::NoLineInfo | Self::DebugBuild => Evidence::Build,
            Self::Spill
            | Self::LocalArray
            | Self::Fp64InFloat
            | Self::IntegerDivision
            | Self::WgmmaSerialized
            | Self::SetmaxnregIgnored => Evidence::Instructions,
            Self::MissingInstruction | Self::ForbiddenInstruction => Evidence::Pattern,
            Self::TooManyRegisters => Evidence::Registers,
            Self::LaunchTooLarge => Evidence::Launch,
            Self::NoImageForGpu | Self::NeedsJit => Evidence::Gpu,
            Self::DriverTooOld => Evidence::Driver,
            Self::BankConflict | Self::Uncoalesced | Self::Divergence | Self::SmallGrid => {
                Evidence::Run
            }
        }
    }

    /// A word or two, for a badge.
    pub fn title(self) -> &'static str {
        match self {
            Self::NoLineInfo => "no line info",
            Self::DebugBuild => "debug build",
            Self::Spill => "spill",
            Self::LocalArray => "local array",
            Self::Fp64InFloat => "stray FP64",
            Self::IntegerDivision => "division",
            Self::TooManyRegisters => "registers",
            Self::LaunchTooLarge => "cannot launch",
            Self::NoImageForGpu => "no image",
            Self::NeedsJit => "needs JIT",
            Self::DriverTooOld => "driver too old",
            Self::BankConflict => "bank conflict",
            Self::Uncoalesced => "uncoalesced",
            Self::Divergence => "divergence",
            Self::WgmmaSerialized => "serialized wgmma",
            Self::SetmaxnregIgnored => "ignored setmaxnreg",
            Self::SmallGrid => "small grid",
            Self::MissingInstruction => "missing instruction",
            Self::ForbiddenInstruction => "forbidden instruction",
        }
    }
}

impl Finding {
    /// The weight of a finding that costs all the time.
    pub const WHOLE: u64 = 1_000_000;

    /// The weight of a share.
    pub fn weight_of(part: u64, whole: u64) -> u64 {
        let weight =
            u128::from(part.min(whole)) * u128::from(Self::WHOLE) / u128::from(whole.max(1));
        weight as u64
    }

    /// Whether a list leaves it out until all findings are asked for. Nearly every kernel of a library
    /// divides once, to find its indexes.
    pub fn is_slight(&self) -> bool {
        self.code == FindingCode::IntegerDivision && self.severity < Severity::Major
    }

    /// A finding with no place yet.
    pub fn new(code: FindingCode, severity: Severity, message: String, fix: String) -> Self {
        Self {
            code,
            severity,
            basis: Basis::Code,
            arch: None,
            function: String::new(),
            demangled: String::new(),
            image: None,
            index: None,
            member: None,
            variant: None,
            source: Vec::new(),
            sites: Vec::new(),
            pattern: None,
            message,
            fix,
            amount: 1,
            baseline_amount: None,
            weight: 0,
        }
    }

    /// Whether the baseline had at least as much of it.
    pub fn is_in_baseline(&self) -> bool {
        self.baseline_amount.is_some_and(|before| self.amount <= before)
    }

    /// A key that sorts the findings that matter most first.
    pub fn rank(&self) -> impl Ord + use<> {
        std::cmp::Reverse((self.severity, self.weight))
    }
}

/// How one build system turns line info on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recipe {
    pub tool: String,
    pub switch: String,
}
