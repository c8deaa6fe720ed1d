//! The emulator and its counts, against what was recorded on a GPU.

mod edges;
mod launches;
mod probes;

use anyhow::Result;

use crate::report::Checks;

#[derive(clap::Args)]
pub struct Args {
    /// Compile the kernels of edge values only for these architectures, such as 75,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
}

pub fn run(args: Args) -> Result<()> {
    let mut checks = Checks::default();
    launches::run(&mut checks)?;
    probes::run(&mut checks)?;
    edges::run(&args.sm, &mut checks)?;
    checks.finish()
}
