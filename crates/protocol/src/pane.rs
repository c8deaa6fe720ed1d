//! Queries on one function and its three panes.
//!
//! In sentences for the reader, backticks mark code.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Badge, Cell, Fact, FunctionId, FunctionSummary, Gutter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pane {
    Source,
    Ptx,
    Sass,
}

impl Pane {
    /// In screen order, which is also the order of every per-pane array.
    pub const ALL: [Pane; 3] = [Pane::Source, Pane::Ptx, Pane::Sass];
}

/// Something that can be selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub pane: Pane,
    /// A line from 1, or in SASS a byte offset.
    pub number: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Describe {
    pub function: FunctionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionDetails {
    pub summary: FunctionSummary,
    pub demangled: String,
    pub arch: String,
    pub facts: Vec<Fact>,
    /// Those that have something to say about this function, shown or not.
    pub gutters: Vec<Gutter>,
    /// The files that its code came from, its own first.
    pub files: Vec<SourceFile>,
    /// Where its own PTX starts, if that of its callees comes first.
    pub first_ptx_row: Option<u32>,
    /// For each pane, why it has nothing to show.
    pub blanks: [Option<String>; 3],
    /// For each pane, what to know before trusting it.
    pub cautions: [Option<String>; 3],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    /// As the binary records it.
    pub path: String,
    /// The end of the path: enough to tell it from the function's other files.
    pub label: String,
    pub text: SourceText,
    /// The row where the function's code starts.
    pub first_row: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourceText {
    Missing,
    /// These supplied paths match equally well.
    Ambiguous(Vec<String>),
    Unreadable(String),
    Found {
        supplied: String,
        caution: Option<String>,
    },
}

/// One pane of one function. Colours follow the source file on show, so every pane depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PaneId {
    pub function: FunctionId,
    /// An index into [`FunctionDetails::files`].
    pub file: Option<u32>,
    pub pane: Pane,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListRows {
    pub listing: PaneId,
    pub rows: Range<u32>,
}

/// A row of any pane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// `None` for a label, which belongs to the row below.
    pub place: Option<Place>,
    pub spans: Vec<Span>,
    /// Equal for a source line and its code, and different for neighbouring lines.
    pub band: Option<u32>,
    /// One for each gutter that its pane shows.
    pub cells: Vec<Option<Cell>>,
    /// One for each drawn gutter that its pane shows.
    pub drawings: Vec<super::Drawing>,
    pub badges: Vec<Badge>,
    /// The kind of work that an instruction does, such as `global-memory`.
    pub class: Option<String>,
    /// Where the code came from, when the row above came from elsewhere.
    pub origin: Option<String>,
    /// Where the [`Style::Target`] span leads.
    pub target: Option<Place>,
    /// Whether the row is of little interest: padding, or a line with no code here.
    pub faint: bool,
}

/// A piece of a row's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span(pub Style, pub String);

/// What a span is, in terms that the three languages share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Plain,
    Comment,
    Keyword,
    Type,
    Directive,
    String,
    Number,
    Opcode,
    Modifier,
    Register,
    Predicate,
    Builtin,
    Label,
    Target,
    Unknown,
}

/// Finds all that is tied to a place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Select {
    pub function: FunctionId,
    /// The source file to show, by its recorded path or the end of it.
    pub file: Option<String>,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The source file to show: the one asked for, unless the place has nothing to do with it.
    pub file: Option<u32>,
    /// The place, if there is one such.
    pub place: Option<Place>,
    /// For each pane, the runs of selected rows in order.
    pub rows: [Vec<Range<u32>>; 3],
    /// Where the code came from, innermost first.
    pub chain: Vec<Frame>,
    /// What is selected, or why nothing goes with it.
    pub summary: String,
    /// For a line with no code here, other functions that have some.
    pub elsewhere: Vec<FunctionSummary>,
}

/// One step of an inline chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub file: u32,
    pub line: u32,
    /// The inlined function that the line is in.
    pub function: Option<String>,
}

/// Finds another row to select.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seek {
    pub listing: PaneId,
    pub from: u32,
    pub step: Step,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// So many rows down, stopping at the ends.
    By(i32),
    /// The nearest row with this text in any letter case, `from` included, wrapping at the ends.
    ToText { text: String, backwards: bool },
    /// The row with this line number or offset, or the next one.
    ToNumber(u32),
    /// In SASS, the next write or read of the traced register.
    ToTraced { backwards: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub row: u32,
    pub place: Place,
    /// For text: which match this is, from 1, and how many rows match.
    pub rank: Option<(u32, u32)>,
}

/// The text of some rows, or with no runs of all, without gutters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopyRows {
    pub listing: PaneId,
    pub runs: Vec<Range<u32>>,
}
