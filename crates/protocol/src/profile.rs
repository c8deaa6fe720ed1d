//! Launches, and what was measured of them.

use cubinscope_api::Gencode;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FunctionId, Position};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListLaunches {
    pub longest_first: bool,
    /// Words that must all occur in the kernel's name.
    pub filter: String,
    pub rows: Range<u32>,
}

/// One launch, or all of one kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchRow {
    /// Of the first.
    pub index: u32,
    pub name: String,
    pub times: u64,
    /// These are empty if they are unknown.
    pub duration: String,
    pub share: String,
    pub grid: String,
    pub block: String,
    pub percent: u8,
}

/// Finds the kernel of a launch, if its code is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocateLaunch {
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchTarget {
    pub arch: Gencode,
    pub mangled: String,
    pub image: u32,
}

/// Without a function, this is about the chosen launch, and only if it has no code to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DescribeLaunch {
    pub function: Option<FunctionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchDetails {
    pub name: String,
    /// Such as `Launch 4 (2 of 3)`.
    pub title: String,
    /// The same kernel's launches before and after this one.
    pub previous: Option<u32>,
    pub next: Option<u32>,
    pub is_repeated: bool,
    pub facts: Vec<Gauge>,
    /// Why something is missing.
    pub notes: Vec<Advice>,
    /// The counts that lines can be ranked by.
    pub heats: Vec<HeatChoice>,
    pub has_inlining: bool,
    /// Lines, or without line info instructions.
    pub hottest: Vec<HotSpot>,
    pub causes: Vec<StallCause>,
    pub stalls: Vec<StallShare>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    pub message: String,
    /// The command that records what is missing.
    pub command: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeatChoice {
    /// The value of the setting.
    pub name: String,
    pub label: String,
    pub is_chosen: bool,
}

/// What one of the hottest instructions waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StallCause {
    pub message: String,
    /// Of the awaited instruction, if it is in the function on screen.
    pub offset: Option<u32>,
}

/// A figure, which may have a bar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    pub label: String,
    pub text: String,
    pub percent: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HotSpot {
    /// `tour.cu:19`, or an offset.
    pub label: String,
    pub code: String,
    pub share: String,
    pub bar: Vec<BarPart>,
    pub main_stall: String,
    /// Where it is in the function on screen, if it is there.
    pub file: Option<String>,
    pub position: Option<Position>,
}

/// One colour of a stacked bar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BarPart {
    /// A CSS class.
    pub class: String,
    /// In thousandths of the room for the bar.
    pub length: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StallShare {
    pub name: String,
    pub share: String,
    pub class: String,
    pub advice: String,
}

/// Searches the metrics of the launch that [`DescribeLaunch`] describes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListMetrics {
    pub function: Option<FunctionId>,
    pub search: String,
    pub most: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// What became of nvprof's metrics of that name.
    pub nvprof: Vec<Advice>,
    pub total: u32,
    pub rows: Vec<MetricRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricRow {
    pub name: String,
    pub label: String,
    pub value: String,
    pub unit: String,
}
