//! The names of the user's choices. Each is a field of links, so none is ever renamed.
//!
//! A gutter has a setting too, under its id. Those of a comparison are in [`comparing`](crate::comparing).

/// The panes to show, with commas between them.
pub const PANES: &str = "panes";
/// The open [`Tab`](crate::Tab).
pub const DRAWER: &str = "drawer";
/// `1` keeps the kernel list beside an open function, and `0` puts it away.
pub const LIST: &str = "list";
/// A register at an instruction, such as `R6.0x180`.
pub const TRACE: &str = "trace";
/// How to read a source file that has no byte-order mark.
pub const ENCODING: &str = "encoding";
/// The offset of the loop whose instructions the mix counts, such as `0x780`.
pub const LOOP: &str = "loop";

/// Words that the listed functions must have in their names.
pub const FILTER: &str = "filter";
/// The [`Column`](crate::Column) that the table of functions is sorted by.
pub const SORT: &str = "sort";
/// `1` turns that order round.
pub const REVERSE: &str = "reverse";
/// The one code that the overview lists findings of.
pub const FINDING: &str = "finding";
/// The [`Grouping`](crate::Grouping) of the overview's sizes.
pub const SIZES: &str = "sizes";

pub const GPU: &str = "gpu";
/// `1` gives the rare GPUs a cell too.
pub const ALL_GPUS: &str = "all-gpus";
pub const DRIVER: &str = "driver";
pub const BLOCK: &str = "block";
pub const DYNAMIC_SHARED: &str = "dynamic-shared";
pub const CARVEOUT: &str = "carveout";
/// The grid of a prediction, and its arguments as `0=1024;2=ptr`.
pub const GRID: &str = "grid";
pub const ARGUMENTS: &str = "args";
/// What-ifs about the open kernel itself.
pub const REGISTERS: &str = "registers";
pub const SHARED: &str = "shared";

/// The index of a profile's launch.
pub const LAUNCH: &str = "launch";
/// `1` adds up each kernel's launches.
pub const SUM: &str = "sum";
/// `1` lists launches in the order they ran, and not the longest first.
pub const IN_ORDER: &str = "in-order";
/// Words that the listed metrics must have in their names.
pub const METRIC: &str = "metric";
/// What lines are ranked by.
pub const HEAT: &str = "heat";
/// [`CALL_SITE`] attributes inlined code to the line that calls it.
pub const INLINE: &str = "inline";
pub const CALL_SITE: &str = "call-site";
