//! Queries on a function's registers and control flow.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FunctionId, PaneId};

/// The value of [`TRACE`](crate::setting::TRACE).
pub fn trace_setting(register: &str, offset: u32) -> String {
    format!("{register}.{offset:#x}")
}

/// How a drawn gutter is divided. Each row of it is one unit high.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Canvas {
    /// Its width. The middle of the first unit is at 0.
    pub units: u16,
    /// The register in each unit, if they are lanes. A gap has an empty name.
    pub lanes: Vec<String>,
}

/// One row of a drawn gutter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drawing {
    pub text: String,
    /// Shown on hover.
    pub meaning: String,
    pub strokes: Vec<Stroke>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    /// A CSS class.
    pub class: String,
    /// An SVG path.
    pub path: String,
}

/// An instruction that something links to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub offset: u32,
    pub mnemonic: String,
    /// Such as `line 72`.
    pub origin: Option<String>,
}

/// Instructions that are tied to another in one way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mentions {
    pub title: String,
    pub first: Vec<Mention>,
    /// How many are left out.
    pub more: u32,
}

/// Finds what the traced register is tied to, and what an instruction waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListLinks {
    pub pane: PaneId,
    pub offset: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Links {
    pub trace: Option<TracedValue>,
    pub waits: Vec<Mentions>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TracedValue {
    /// The register and its instruction.
    pub title: String,
    pub writes: Mentions,
    pub reads: Mentions,
}

/// Asks for the live general registers over a whole function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlotPressure {
    pub function: FunctionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pressure {
    pub summary: String,
    pub caution: Option<String>,
    /// From the first instruction to the last. In a long function each stands for its busiest.
    pub columns: Vec<Demand>,
    pub limit: Option<RegisterLimit>,
}

/// The number of registers that a function must do with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RegisterLimit {
    pub registers: u32,
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Demand {
    pub offset: u32,
    pub live: u16,
    pub spilled: u16,
}

/// Lists what is live at the busiest instruction of a selection, or with none of the function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListLive {
    pub pane: PaneId,
    pub number: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub offset: u32,
    /// Its place in [`Pressure::columns`].
    pub column: u32,
    pub summary: String,
    /// Those with the most general registers first.
    pub groups: Vec<LiveGroup>,
}

/// The registers whose values come from the same lines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveGroup {
    pub registers: Vec<String>,
    /// How many of them are general registers.
    pub general: u32,
    pub lines: Vec<Quote>,
    /// What stands in for lines where there are none.
    pub note: String,
}

/// A source line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    /// An index into [`FunctionDetails::files`](super::FunctionDetails::files).
    pub file: u32,
    pub line: u32,
    /// Its text, or without one its file's name.
    pub text: String,
}

/// Lays out the control-flow graph, or a part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawGraph {
    pub pane: PaneId,
    pub part: Option<GraphPart>,
}

/// The blocks and inner loops of one loop, or of none, that start in a range of blocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GraphPart {
    pub within: Option<u32>,
    pub blocks: Range<u32>,
}

/// Lengths are pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowGraph {
    pub summary: String,
    pub size: [i32; 2],
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

/// A block, or several that are folded into one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub corner: [i32; 2],
    pub size: [i32; 2],
    pub title: String,
    pub offset: u32,
    pub loop_depth: u32,
    pub lines: Vec<NodeLine>,
    /// Its rows in the SASS pane.
    pub rows: Vec<Range<u32>>,
    /// What is folded into it.
    pub folds: Option<GraphPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeLine {
    pub text: String,
    /// The line of the file on show that it stands for.
    pub line: Option<u32>,
}

impl Node {
    pub const LINE_HEIGHT: i32 = 16;
    pub const LETTER_WIDTH: f64 = 6.7;
    pub const MARGIN: i32 = 7;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub kind: EdgeKind,
    pub points: Vec<[i32; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum EdgeKind {
    Plain,
    /// The way that a conditional branch goes when its condition holds.
    Taken,
    /// To the next round of a loop.
    Back,
    Call,
}
