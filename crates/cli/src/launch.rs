//! The flags that describe a launch.

use std::path::PathBuf;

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

/// Adds the JSON that Triton leaves beside a cubin, which alone has its dynamic shared memory.
pub fn with_triton_json(paths: &[PathBuf]) -> Vec<PathBuf> {
    let cubins = paths.iter().filter(|path| path.extension().is_some_and(|end| end == "cubin"));
    let beside = cubins.map(|cubin| cubin.with_extension("json"));
    paths
        .iter()
        .cloned()
        .chain(beside.filter(|json| json.is_file() && !paths.contains(json)))
        .collect()
}
