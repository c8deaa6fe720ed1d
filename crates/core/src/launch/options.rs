//! What the user says about a launch.

use cubinscope_analysis::gpu::Gpu;
use cubinscope_api::{BlockShape, LaunchSettings};

use crate::Error;

/// What is left open comes from a profile, Triton's JSON and the kernel, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LaunchOptions {
    pub gpu: Option<Gpu>,
    pub block: Option<BlockShape>,
    pub registers: Option<u32>,
    /// Static shared memory.
    pub shared: Option<u64>,
    pub dynamic_shared: Option<u64>,
    /// The percentage of the largest shared memory that the kernel prefers.
    pub carveout: Option<u32>,
    /// Which of [`Workspace::launches`](crate::Workspace::launches) to go by, if it ran the kernel.
    pub profiled: Option<usize>,
}

impl TryFrom<&LaunchSettings> for LaunchOptions {
    type Error = Error;

    fn try_from(settings: &LaunchSettings) -> Result<Self, Error> {
        Ok(Self {
            gpu: settings.gpu.as_deref().map(str::parse).transpose()?,
            block: settings.block_size.map(BlockShape::flat),
            registers: settings.registers,
            shared: settings.shared,
            dynamic_shared: settings.dynamic_shared,
            carveout: settings.carveout,
            profiled: None,
        })
    }
}
