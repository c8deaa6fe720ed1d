//! Launches, and what was measured of them.
//!
//! Four settings steer these: `launch` (an index), `sum` (`1` adds up a kernel's launches), `heat`
//! (what lines are ranked by) and `inline` (`call-site` bills inlined code to its call).

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{FunctionId, Place};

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
    /// The duration, its share of the total, the grid and the block. One that is unknown is empty.
    pub cells: [String; 4],
    pub percent: u8,
}

/// Finds the kernel of a launch, if its code is open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LocateLaunch {
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchTarget {
    pub arch: String,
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
    pub neighbours: [Option<u32>; 2],
    pub is_repeated: bool,
    pub facts: Vec<Gauge>,
    /// Why something is missing, each with the command that records it.
    pub notes: Vec<(String, Option<String>)>,
    /// The setting's value and the label of each count that lines can be ranked by.
    pub heats: Vec<(String, String)>,
    /// A position in `heats`.
    pub heat: u32,
    pub has_inlining: bool,
    /// Lines, or without line info instructions.
    pub hottest: Vec<HotSpot>,
    /// Sentences on what the hottest instructions wait for, each with the offset of the cause.
    pub causes: Vec<(String, Option<u32>)>,
    pub stalls: Vec<StallShare>,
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
    pub place: Option<Place>,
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
    /// What became of nvprof's metrics of that name, each with the command that records it.
    pub nvprof: Vec<(String, Option<String>)>,
    pub total: u32,
    /// The name, the label, the value and the unit.
    pub rows: Vec<[String; 4]>,
}
