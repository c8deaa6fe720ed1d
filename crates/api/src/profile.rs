//! The JSON of `cubinscope profile`. It borrows from the measurement, since a long profile has millions of rows.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Finding;

/// One launch, or the sum of several.
#[derive(Serialize)]
pub struct Launch<'a> {
    pub index: usize,
    /// With `--sum`, the launches that were added up.
    pub summed: Vec<usize>,
    pub kind: &'static str,
    pub name: &'a str,
    pub demangled: String,
    pub duration_ns: Option<u64>,
    /// The launches that the profiler averaged.
    pub invocations: Option<u64>,
    pub grid: Option<[u64; 3]>,
    pub block: Option<[u64; 3]>,
    pub metrics: BTreeMap<&'a str, MetricValue<'a>>,
    pub units: BTreeMap<&'a str, String>,
    pub nvprof: Vec<NvprofEquivalent>,
    pub instructions: Vec<InstructionCounts<'a>>,
    pub lines: Vec<LineCounts>,
    pub findings: Vec<Finding>,
    pub inferred_causes: Vec<InferredCause<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum MetricValue<'a> {
    Integer(u64),
    Real(f64),
    Text(&'a str),
}

/// What became of one of nvprof's metrics.
#[derive(Serialize)]
pub struct NvprofEquivalent {
    pub name: &'static str,
    /// A formula of Nsight Compute's metrics, if there is one.
    pub equivalent: Option<&'static str>,
    pub value: Option<f64>,
    pub unit: Option<String>,
    /// What records it, if this profile did not.
    pub command: Option<String>,
}

#[derive(Serialize)]
pub struct InstructionCounts<'a> {
    pub function: Option<&'a str>,
    pub offset: u32,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Serialize)]
pub struct LineCounts {
    pub file: String,
    pub line: u32,
    #[serde(flatten)]
    pub counts: Counts,
}

/// `None` is what was not recorded.
#[derive(Serialize)]
pub struct Counts {
    pub samples: Option<u64>,
    pub executed: Option<u64>,
    pub threads: Option<u64>,
    pub sectors: Option<u64>,
    pub ideal_sectors: Option<u64>,
    pub wavefronts: Option<u64>,
    pub ideal_wavefronts: Option<u64>,
    /// Only the reasons that have samples.
    pub stalls: Option<BTreeMap<&'static str, u64>>,
}

/// A wait, and the instructions that it is inferred to be for.
#[derive(Serialize)]
pub struct InferredCause<'a> {
    pub function: Option<&'a str>,
    pub offset: u32,
    pub stall: &'static str,
    pub samples: u64,
    pub message: String,
    pub waits_for: Vec<u32>,
}
