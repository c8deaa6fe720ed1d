//! What the page asks of its worker. Internal: both ends ship in one script, so it may change freely.
//!
//! Every answer is small. Lists and listings are fetched a [`Window`] at a time.

#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_macros))]

mod annotation;
mod answers;
mod catalog;
mod compare;
mod embed;
mod filter;
mod flow;
mod meaning;
mod pane;
mod prediction;
mod profile;
mod query;
pub mod setting;
mod source;

pub use annotation::*;
pub use answers::*;
pub use catalog::*;
pub use compare::*;
pub use embed::*;
pub use filter::*;
pub use flow::*;
pub use meaning::*;
pub use pane::*;
pub use prediction::*;
pub use profile::*;
pub use query::{Answers, Query, Refusal, Settings, Window};
pub use source::*;

query::queries! {
    AddSources -> SourcesAdded,
    ChooseSource -> (),
    Index -> IndexProgress,
    ListFunctions -> Window<FunctionSummary>,
    ListKernels -> Window<ListedFunction>,
    FindInList -> Option<u32>,
    StepFilter -> FilterStatus,
    FindAddress -> (FunctionSummary, u32),
    ListSizes -> Vec<Share>,
    Locate -> Option<FunctionId>,
    Identify -> Vec<cubinscope_api::Identity>,
    FindSuccessor -> Option<FunctionSummary>,
    JudgeJoin -> bool,

    Calculate -> Calculation,
    ExportCsv -> CsvPart,
    JudgeGpus -> GpuVerdicts,
    ListFacts -> Vec<Fact>,
    ListFindings -> FunctionFindings,
    Sweep -> SweepProgress,
    OpenOther -> (),
    Compare -> Option<Comparison>,
    ListChanges -> Window<Change>,
    ListCandidates -> cubinscope_api::diff::Sides<Vec<Candidate>>,
    DescribeChange -> Option<ChangeDetails>,
    ListAligned -> Window<AlignedRow>,

    Embed -> Bundle,
    Describe -> FunctionDetails,
    Select -> Selection,
    ListRows -> Window<PaneRow>,
    Seek -> Option<FoundRow>,
    CopyRows -> String,
    Explain -> Option<Explanation>,
    CountMix -> InstructionMix,
    ListInlined -> InlinedTree,

    ListLinks -> Links,
    PlotPressure -> Pressure,
    ListLive -> Live,
    DrawGraph -> FlowGraph,

    ListLaunches -> Window<LaunchRow>,
    LocateLaunch -> Option<LaunchTarget>,
    DescribeLaunch -> Option<LaunchDetails>,
    ListMetrics -> Metrics,
    Predict -> PredictionState,
}
