//! The flags that describe a launch.

use cubinscope_api::prediction::{Argument, GridShape};
use cubinscope_api::{BlockShape, parse_bytes};
use cubinscope_core::{LaunchOptions, PredictOptions};

#[derive(clap::Args)]
pub struct LaunchArgs {
    /// Threads per block, as 256 or 16x16. The default comes from a profile, Triton's JSON or launch bounds.
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    block_size: Option<BlockShape>,
    /// Dynamic shared memory per block, as 49152 or 48K.
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes, allow_negative_numbers = true)]
    dynamic_shared: Option<u64>,
}

impl LaunchArgs {
    pub fn options(&self) -> LaunchOptions {
        LaunchOptions {
            block: self.block_size,
            dynamic_shared: self.dynamic_shared,
            ..LaunchOptions::default()
        }
    }
}

/// What only a prediction needs of a launch.
#[derive(clap::Args)]
pub struct PredictArgs {
    /// Blocks in the grid, as 128 or 4x2. The default comes from a profile, or is one block.
    #[arg(long, value_name = "BLOCKS", allow_negative_numbers = true)]
    grid: Option<GridShape>,
    /// An argument, counted from 0: an integer, a number with a decimal point, `ptr` or `bytes:HEX`. It may be repeated.
    #[arg(long, value_name = "INDEX=VALUE")]
    arg: Vec<Argument>,
    /// Stop a prediction after about so many warp instructions. The default is 50 million.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_steps: Option<u64>,
}

impl PredictArgs {
    pub fn options(&self) -> PredictOptions {
        PredictOptions { grid: self.grid, arguments: self.arg.clone(), most_steps: self.max_steps }
    }
}
