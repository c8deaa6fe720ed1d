//! What the user says about a launch.

use cubinscope_analysis::gpu::Gpu;
use cubinscope_api::BlockShape;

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
