//! What became of a loop.

use serde::{Deserialize, Serialize};

use super::{Figure, Sides, Trend};
use crate::Loop;
use crate::words::count;

/// A loop of the old build and its counterpart. One may be missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopChange {
    pub before: Option<Loop>,
    pub after: Option<Loop>,
    /// Its line, or without one its offset.
    pub title: String,
    /// How many rounds of each are compared. They differ where that makes the work equal.
    pub rounds: Sides<u64>,
    /// Whether those rounds do the same arithmetic, with every inner loop counted in full.
    pub is_equal_work: bool,
    /// In those rounds.
    pub instructions: Sides<Option<u64>>,
    pub floor_cycles: Sides<Option<u64>>,
    pub message: String,
}

impl LoopChange {
    pub fn depth(&self) -> u32 {
        self.after.as_ref().or(self.before.as_ref()).map_or(1, |found| found.depth)
    }

    /// The instructions and the floor. Less is called better only for equal work.
    pub fn figures(&self) -> [Figure; 2] {
        [self.instructions, self.floor_cycles].map(|Sides { before, after }| {
            match (before, after) {
                (Some(before), Some(after)) => {
                    let figure = Figure::of_counts(Sides { before, after });
                    Figure {
                        trend: if self.is_equal_work { figure.trend } else { Trend::Steady },
                        ..figure
                    }
                }
                (one, other) => Figure {
                    text: one.or(other).map(count).unwrap_or_default(),
                    trend: Trend::Steady,
                },
            }
        })
    }
}
