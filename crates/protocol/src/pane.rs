//! Queries on one function and its panes.
//!
//! In sentences for the reader, backticks mark code.

use std::ops::Range;

use cubinscope_api::Gencode;
use serde::{Deserialize, Serialize};

use super::{Badge, Cell, FunctionId, FunctionSummary, Gutter, SourceFile, StripFact, Tab};

/// The name of a pane, as links spell it. The worker says which panes a function has.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane([u8; Pane::LONGEST_NAME]);

impl Pane {
    pub const SOURCE: Self = Self::named("source");
    pub const PTX: Self = Self::named("ptx");
    pub const SASS: Self = Self::named("sass");

    const LONGEST_NAME: usize = 12;

    /// For a constant. A name has lower-case letters and digits.
    pub const fn named(name: &str) -> Self {
        let mut letters = [0; Self::LONGEST_NAME];
        letters.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self(letters)
    }

    pub fn parse(name: &str) -> Option<Self> {
        let is_name = (1..=Self::LONGEST_NAME).contains(&name.len())
            && name.bytes().all(|letter| letter.is_ascii_alphanumeric());
        is_name.then(|| Self::named(&name.to_ascii_lowercase()))
    }

    /// The panes in a list such as `source,sass`.
    pub fn parse_list(names: &str) -> Vec<Self> {
        names.split(|letter: char| !letter.is_alphanumeric()).filter_map(Self::parse).collect()
    }

    pub fn name(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl std::fmt::Debug for Pane {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Something that can be selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub pane: Pane,
    /// A line from 1, or in SASS a byte offset.
    pub number: u32,
}

impl Position {
    pub fn line(number: u32) -> Self {
        Self { pane: Pane::SOURCE, number }
    }

    pub fn offset(number: u32) -> Self {
        Self { pane: Pane::SASS, number }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Describe {
    pub function: FunctionId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionDetails {
    pub summary: FunctionSummary,
    pub demangled: String,
    pub arch: Gencode,
    pub facts: Vec<StripFact>,
    /// The files that its code came from, its own first.
    pub files: Vec<SourceFile>,
    /// From left to right, shown or not.
    pub panes: Vec<PaneDetails>,
    /// The drawer's tabs that have something to say about it, from left to right.
    pub tabs: Vec<Tab>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaneDetails {
    pub pane: Pane,
    pub title: String,
    /// Whether the user asked for it, or asked for nothing and it is shown at first.
    pub is_shown: bool,
    pub is_shown_at_first: bool,
    /// Where there is no room for all panes, the minor ones give way.
    pub is_minor: bool,
    /// Why it has nothing to show.
    pub blank: Option<String>,
    /// What to know before trusting it.
    pub caution: Option<String>,
    /// The row to open it at. The Source pane has one for each file.
    pub first_row: u32,
    /// How many characters its rows need.
    pub letters: u8,
    /// Those that have something to say about this function, shown or not.
    pub gutters: Vec<Gutter>,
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
    pub pane: PaneId,
    pub rows: Range<u32>,
}

/// A row of any pane.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PaneRow {
    /// `None` for a label, which belongs to the row below.
    pub position: Option<Position>,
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
    /// Where the [`Style::Target`] span leads, or for a label the instruction that it names.
    pub target: Option<Position>,
    /// Whether the row is of little interest: padding, or a line with no code here.
    pub faint: bool,
}

/// A piece of a row's text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub style: Style,
    pub text: String,
}

/// What a span is, in terms that all panes share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    Plain,
    Comment,
    /// What the page adds after an instruction.
    Note,
    Keyword,
    Type,
    Directive,
    String,
    Number,
    Opcode,
    Modifier,
    Register,
    Predicate,
    /// A register of SASS that holds a value, which can be traced.
    TraceableRegister,
    TraceablePredicate,
    Builtin,
    Label,
    Target,
    Unknown,
}

/// Finds all that is tied to a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Select {
    pub function: FunctionId,
    /// The source file to show, by its recorded path or the end of it.
    pub file: Option<String>,
    pub position: Option<Position>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The source file to show: the one asked for, unless the position has nothing to do with it.
    pub file: Option<u32>,
    /// The position, if there is one such.
    pub position: Option<Position>,
    /// For each pane that is shown.
    pub rows: Vec<SelectedRows>,
    /// Where the code came from, innermost first.
    pub chain: Vec<ChainFrame>,
    /// What is selected, or why nothing goes with it.
    pub summary: String,
    /// For a line with no code here, other functions that have some.
    pub elsewhere: Vec<FunctionSummary>,
}

impl Selection {
    pub fn rows_in(&self, pane: Pane) -> Option<&SelectedRows> {
        self.rows.iter().find(|rows| rows.pane == pane)
    }

    pub fn runs(&self, pane: Pane) -> &[Range<u32>] {
        self.rows_in(pane).map_or(&[], |rows| &rows.runs)
    }

    /// The selected line or offset, if the selection was made in this pane.
    pub fn number_in(&self, pane: Pane) -> Option<u32> {
        Some(self.position.filter(|position| position.pane == pane)?.number)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectedRows {
    pub pane: Pane,
    /// In order.
    pub runs: Vec<Range<u32>>,
    /// The rows to bring into view.
    pub focus: Range<u32>,
    /// The one of them to show where they do not all fit.
    pub foremost: u32,
}

/// One step of an inline chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChainFrame {
    pub file: u32,
    pub line: u32,
    /// The inlined function that the line is in.
    pub function: Option<String>,
}

/// Finds another row to select.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seek {
    pub pane: PaneId,
    pub from: u32,
    pub to: SeekTo,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SeekTo {
    /// So many rows down, stopping at the ends.
    RowsDown(i32),
    /// The nearest row with this text in any letter case, `from` included, wrapping at the ends.
    Text { text: String, backwards: bool },
    /// The row with this line number or offset, or the next one.
    Number(u32),
    /// In SASS, the next write or read of the traced register.
    Traced { backwards: bool },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundRow {
    pub row: u32,
    pub position: Position,
    /// Only for text.
    pub rank: Option<MatchRank>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchRank {
    /// Which match this is, from 1.
    pub ordinal: u32,
    pub matches: u32,
}

/// The text of some rows, or with no runs of all, without gutters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CopyRows {
    pub pane: PaneId,
    pub runs: Vec<Range<u32>>,
}
