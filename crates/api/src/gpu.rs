//! Occupancy, and whether a binary runs on a GPU.

use serde::{Deserialize, Serialize};

use crate::Target;

/// A compute capability and the products that have it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GpuClass {
    /// Such as `sm_86`.
    pub arch: Target,
    /// Such as `Ampere`.
    pub generation: String,
    /// The best known first.
    pub products: Vec<String>,
}

/// The theoretical occupancy of one launch, with the figures that it was worked out from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    /// The GPU's compute capability, such as `sm_86`.
    pub gpu: Target,
    pub block_size: u32,
    pub block_size_from: BlockSizeFrom,
    pub registers: u32,
    pub shared: u64,
    pub dynamic_shared: u64,
    /// 0 if the launch fails.
    pub blocks_per_sm: u32,
    pub warps_per_sm: u32,
    pub max_warps_per_sm: u32,
    /// From 0 to 1.
    pub occupancy: f64,
    pub limited_by: Limiter,
    /// The blocks that each resource has room for, where the launch takes any of it.
    pub room: Vec<Room>,
    /// `None` if no block can be launched.
    pub largest_block: Option<u32>,
    /// The limiter in words.
    pub message: String,
    /// Changes that raise the occupancy, in words.
    pub next_steps: Vec<String>,
}

/// Who chose the block size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BlockSizeFrom {
    User,
    /// A profile recorded it.
    Profile,
    /// The kernel allows no other, or Triton's JSON names it.
    Required,
    LaunchBounds,
    /// A binary does not record its launches.
    Assumed,
}

/// What stops another block from fitting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limiter {
    Warps,
    Blocks,
    Registers,
    SharedMemory,
    Barriers,
    LaunchBounds,
}

impl Limiter {
    /// For people.
    pub fn words(self) -> &'static str {
        match self {
            Self::Warps => "warps",
            Self::Blocks => "blocks",
            Self::Registers => "registers",
            Self::SharedMemory => "shared memory",
            Self::Barriers => "barriers",
            Self::LaunchBounds => "launch bounds",
        }
    }
}

/// The blocks that one resource has room for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Room {
    pub resource: Limiter,
    pub blocks: u32,
}

/// Resident warps as one figure varies. Each point holds for the values after the point before, up to its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OccupancyCurves {
    pub by_block_size: Vec<(u32, u32)>,
    pub by_registers: Vec<(u32, u32)>,
    /// Static and dynamic bytes together.
    pub by_shared: Vec<(u32, u32)>,
}

/// How code gets onto a GPU, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// There is machine code for it.
    Native,
    /// The driver compiles PTX.
    Jit,
    Fails,
}

/// Whether the open files run on one GPU.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compatibility {
    /// Its compute capability, such as `sm_86`.
    pub gpu: Target,
    /// The worst of any kernel. `None` if there is none, or if none fails but some code is not judged.
    pub verdict: Option<Verdict>,
    /// The number of kernels with each verdict.
    pub native: usize,
    pub jit: usize,
    pub fails: usize,
    /// The kernels that are not judged, and the fatbins whose kernels are not even known.
    pub unjudged: usize,
    /// The CUDA version of the oldest driver that loads everything, if any PTX is compiled.
    pub oldest_driver: Option<String>,
    /// The verdict in a sentence.
    pub message: String,
}
