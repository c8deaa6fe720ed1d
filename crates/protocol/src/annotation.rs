//! What is known about a function and its rows, beyond their text.

pub use cubinscope_api::{Fact, Tone};
use serde::{Deserialize, Serialize};

use super::Pane;

/// A column beside the rows of a pane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gutter {
    /// The setting that shows (`1`) or hides (`0`) it. Its cells have the CSS class `gutter-ID`.
    pub id: String,
    pub pane: Pane,
    pub title: String,
    pub meaning: String,
    /// In characters.
    pub width: u8,
    pub shown: bool,
    /// For a gutter that is drawn. These come last, and take [`Row::drawings`](super::Row::drawings).
    pub canvas: Option<super::Canvas>,
}

/// One row's part of a gutter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub text: String,
    /// Shown on hover.
    pub meaning: String,
    /// The length of a bar behind the text, from 0 to 100.
    pub percent: Option<u8>,
    /// A bar of several colours, in place of the text.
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
    pub tab: Option<String>,
}
