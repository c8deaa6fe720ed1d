//! The launch of a kernel as a profile recorded it.

use std::cmp::Reverse;

use cubinscope_api::BlockShape;

use crate::profile::{Kind, Measurement, metric};
use crate::{Function, Workspace};

/// Variants of a kernel share its name, so this many launches are read in search of its own.
const MOST_LAUNCHES: usize = 64;
const SHARED_CONFIGURATION: &str = "launch__shared_mem_config_size";

#[derive(Default)]
pub(super) struct ProfiledLaunch {
    pub sm: Option<u32>,
    pub grid: Option<[u32; 3]>,
    pub block: Option<BlockShape>,
    pub dynamic_shared: Option<u64>,
    /// The bytes of shared memory that each SM was carved to.
    pub carved_shared: Option<u64>,
}

impl Workspace {
    pub(super) fn profiled_launch(
        &self,
        kernel: &Function,
        chosen: Option<usize>,
    ) -> Option<ProfiledLaunch> {
        Some(ProfiledLaunch::of(&self.measurement_of(kernel, chosen)?))
    }

    /// The `chosen` launch if it ran this very code, or else the longest that did.
    pub(crate) fn measurement_of(
        &self,
        kernel: &Function,
        chosen: Option<usize>,
    ) -> Option<Measurement> {
        let mut launches: Vec<_> = self.launches().iter().collect();
        launches.retain(|launch| launch.kind == Kind::Kernel && launch.name == kernel.name());
        launches.sort_by_key(|launch| (Some(launch.index) != chosen, Reverse(launch.duration_ns)));
        for launch in launches.into_iter().take(MOST_LAUNCHES) {
            if let Ok(measurement) = self.measure(&[launch])
                && measurement.position_of(kernel) == Some(0)
            {
                return Some(measurement);
            }
        }
        None
    }
}

impl ProfiledLaunch {
    fn of(measurement: &Measurement) -> Self {
        let narrow = |sides: [u64; 3]| sides.map(|side| side.try_into().unwrap_or(u32::MAX));
        let [grid, block] = measurement.shape().map(|sides| sides.map(narrow));
        let bytes = |name| measurement.number(name).map(|bytes| bytes as u64);
        Self {
            sm: measurement.sm,
            grid,
            block: block.map(BlockShape),
            dynamic_shared: bytes(metric::DYNAMIC_SHARED),
            carved_shared: bytes(SHARED_CONFIGURATION),
        }
    }
}
