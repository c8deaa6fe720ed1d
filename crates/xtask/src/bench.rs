//! Times our program beside NVIDIA's, in one run. Each part has its own file.

mod decoding;
mod diff;
mod growth;
mod live;
mod measure;
mod page;
mod predict;
mod profile;
mod pseudo;
mod sass;
mod scale;

use anyhow::Result;

use crate::report;

/// The options of `cargo xtask bench`. Without a part, all are run.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(clap::Subcommand)]
enum Part {
    /// The page in Chromium, on PyTorch's library and wheel.
    Page,
    /// Comparing two builds of a library, and two versions of a very long kernel.
    Diff,
    /// Printing a large cubin and a small kernel, beside `cuobjdump -sass`.
    Sass,
    /// The decoder alone, native and as wasm in Chromium.
    Decoding,
    /// Cubins of one and ten times a usual size.
    Growth,
    /// Live ranges with source lines, beside `nvdisasm -plr`.
    Live,
    /// PyTorch's 1 GB library, beside cuobjdump.
    Scale,
    /// A report beside `ncu`, and one of a thousand launches in the page.
    Profile,
    /// The emulator, in warp instructions per second.
    Predict,
    /// Pseudo-code, in instructions per second.
    Pseudo,
}

pub fn run(args: Args) -> Result<()> {
    args.part.map_or_else(|| report::run_all_parts(run_part), run_part)
}

fn run_part(part: Part) -> Result<()> {
    match part {
        Part::Page => page::run(),
        Part::Diff => diff::run(),
        Part::Sass => sass::run(),
        Part::Decoding => decoding::run(),
        Part::Growth => growth::run(),
        Part::Live => live::run(),
        Part::Scale => scale::run(),
        Part::Profile => profile::run(),
        Part::Predict => predict::run(),
        Part::Pseudo => pseudo::run(),
    }
}
