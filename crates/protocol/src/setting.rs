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

pub const GPU: &str = "gpu";
pub const DRIVER: &str = "driver";
pub const BLOCK: &str = "block";
pub const DYNAMIC_SHARED: &str = "dynamic-shared";
pub const CARVEOUT: &str = "carveout";

/// The index of a profile's launch.
pub const LAUNCH: &str = "launch";
/// `1` adds up each kernel's launches.
pub const SUM: &str = "sum";
/// What lines are ranked by.
pub const HEAT: &str = "heat";
/// [`CALL_SITE`] attributes inlined code to the line that calls it.
pub const INLINE: &str = "inline";
pub const CALL_SITE: &str = "call-site";
