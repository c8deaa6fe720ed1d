//! What is known about a function and its rows, beyond their text.

pub use cubinscope_api::{Fact, Tone};
use serde::{Deserialize, Serialize};

/// A tab of the drawer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tab {
    Profile,
    Metrics,
    Findings,
    Prediction,
    Occupancy,
    Registers,
    Graph,
    Resources,
    Mix,
    Inlined,
}

impl Tab {
    /// Its name in links.
    pub fn id(self) -> &'static str {
        match self {
            Self::Profile => "profile",
            Self::Metrics => "metrics",
            Self::Findings => "findings",
            Self::Prediction => "prediction",
            Self::Occupancy => "occupancy",
            Self::Registers => "registers",
            Self::Graph => "graph",
            Self::Resources => "resources",
            Self::Mix => "mix",
            Self::Inlined => "inlined",
        }
    }
}

/// One entry of the strip above the panes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StripFact {
    pub fact: Fact,
    /// The tab that says more.
    pub tab: Option<Tab>,
}

impl StripFact {
    pub fn linked(fact: Fact, tab: Tab) -> Self {
        Self { fact, tab: Some(tab) }
    }
}

impl From<Fact> for StripFact {
    fn from(fact: Fact) -> Self {
        Self { fact, tab: None }
    }
}

/// A column beside the rows of a pane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gutter {
    /// The setting that shows (`1`) or hides (`0`) it. Its cells have the CSS class `gutter-ID`.
    pub id: String,
    pub title: String,
    pub meaning: String,
    /// In characters.
    pub width: u8,
    pub is_shown: bool,
    /// In a narrow pane it gives way to the code, the lowest number first. With `None` it stays.
    pub gives_way: Option<u8>,
    /// For a gutter that is drawn. These come last, and take [`PaneRow::drawings`](super::PaneRow::drawings).
    pub canvas: Option<super::Canvas>,
}

/// One row's part of a gutter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub text: String,
    /// Shown on hover.
    pub meaning: String,
    /// The length of a bar under the text, from 0 to 100.
    pub percent: Option<u8>,
    /// A bar of several colours, under the text or in its place.
    pub bar: Vec<super::BarPart>,
    pub tone: Tone,
}

/// A word or two after a row's text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Badge {
    pub text: String,
    /// Shown on hover.
    pub meaning: String,
    pub tone: Tone,
    /// The drawer tab that says more.
    pub tab: Option<Tab>,
    /// A setting and its value, which have that tab speak of this.
    pub subject: Option<(String, String)>,
    /// A [kind of work](super::PaneRow::class). Such a badge is a note in that colour, without a frame.
    pub class: Option<String>,
}
