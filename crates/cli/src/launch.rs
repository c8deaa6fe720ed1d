//! The flags that describe a launch.

use cubinscope_api::{BlockShape, parse_bytes};
use cubinscope_core::LaunchOptions;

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
