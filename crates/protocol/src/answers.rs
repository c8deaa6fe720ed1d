//! Queries for findings, occupancy, compatibility and the resource sheet.

use serde::{Deserialize, Serialize};

use super::{FunctionId, FunctionList, FunctionSummary, Settings, setting};
use cubinscope_api::{
    Compatibility, Finding, FindingCode, Gencode, GpuClass, Occupancy, OccupancyCurves, Recipe,
    Unchecked,
};

/// The occupancy of a kernel. Without one it needs no open file either.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calculate {
    pub function: Option<FunctionId>,
    pub form: LaunchForm,
}

/// What the user typed about a launch. The worker reads it as the command line reads its flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchForm {
    pub gpu: Option<String>,
    pub block: Option<String>,
    pub registers: Option<String>,
    pub shared: Option<String>,
    pub dynamic_shared: Option<String>,
    pub carveout: Option<String>,
}

impl LaunchForm {
    pub const SETTINGS: [&str; 6] = [
        setting::GPU,
        setting::BLOCK,
        setting::REGISTERS,
        setting::SHARED,
        setting::DYNAMIC_SHARED,
        setting::CARVEOUT,
    ];

    pub fn of(settings: &Settings) -> Self {
        let [gpu, block, registers, shared, dynamic_shared, carveout] =
            Self::SETTINGS.map(|name| settings.get(name).cloned());
        Self { gpu, block, registers, shared, dynamic_shared, carveout }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calculation {
    /// The error says which setting is impossible.
    pub result: Result<CalculatedOccupancy, String>,
    /// What to know before trusting it.
    pub caution: Option<String>,
    pub gpus: Vec<GpuClass>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CalculatedOccupancy {
    pub now: Occupancy,
    pub curves: OccupancyCurves,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListFindings {
    pub function: FunctionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionFindings {
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// Every build system's switch, if line info is missing.
    pub recipes: Vec<Recipe>,
    pub unchecked: Vec<Unchecked>,
}

/// Every recorded fact of a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListFacts {
    pub function: FunctionId,
}

/// Checks a few more functions of an architecture, and reports on all that were checked so far.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub arch: Gencode,
    /// Whether to go on with a library so large that the user should be asked first.
    pub is_asked_for: bool,
    /// List only findings with this code.
    pub code: Option<FindingCode>,
    pub most: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SweepProgress {
    /// Functions checked, and known.
    pub done: u32,
    pub total: u32,
    /// Whether it goes on only when asked to.
    pub is_waiting: bool,
    pub counts: Vec<FindingCount>,
    /// The most severe, without their sites.
    pub worst: Vec<SweptFinding>,
    /// How many rows `worst` could have.
    pub rows: u32,
    /// What the findings so far do not cover, in this architecture or in the whole file.
    pub unchecked: Vec<Unchecked>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FindingCount {
    pub code: FindingCode,
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SweptFinding {
    pub finding: Finding,
    pub function: FunctionSummary,
    /// How many functions of this name have a finding of this code. This is the most severe one.
    pub instances: u32,
}

/// Whether the open files run on each GPU, and why not on the chosen one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgeGpus {
    /// An architecture whose function names are all read, which saves reading them again.
    pub arch: Gencode,
    pub gpu: Option<String>,
    pub driver: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuVerdicts {
    pub grid: Vec<GpuVerdict>,
    /// The error says which name is unknown.
    pub chosen: Result<Option<Compatibility>, String>,
    pub obstacles: Vec<Obstacle>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GpuVerdict {
    pub class: GpuClass,
    pub compatibility: Compatibility,
}

/// One reason why some kernels do not run as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    pub finding: Finding,
    /// The first few that it stops, by their short names, and the number of all.
    pub kernels: Vec<String>,
    pub kernel_count: u32,
}

/// The CSV rows of some of the images of an architecture, for the functions that pass the filter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportCsv {
    pub list: FunctionList,
    /// 0 at first, and then what the last answer said.
    pub from: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CsvPart {
    pub header: String,
    pub rows: Vec<CsvRow>,
    pub next: Option<u32>,
}

/// Rows are made image by image, so each says where it goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CsvRow {
    pub rank: u32,
    pub text: String,
}
