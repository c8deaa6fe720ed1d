//! Compares our answers with those of NVIDIA's tools, on real binaries. Each part has its own file.

mod causes;
mod compatibility;
mod counts;
mod findings;
mod inputs;
mod mutants;
mod occupancy;
mod predict;
pub mod profile;
mod pseudo;
mod registers;
mod sass;

use anyhow::Result;

use crate::report;

/// The options of `cargo xtask conformance`. Without a part, all are run.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Instruction text against `cuobjdump -sass`.
    Sass(sass::Args),
    /// Instruction text against nvdisasm, for real words with a few bits flipped.
    Mutants(mutants::Args),
    /// Register roles and live counts against `nvdisasm -plr`.
    Registers(registers::Args),
    /// `count` against the instructions that `cuobjdump -sass` lists.
    Counts(counts::Args),
    /// The images of every wheel, and resources against `cuobjdump -res-usage`.
    Inputs,
    /// Findings against kernels with known traits, and resources against `ptxas -v`.
    Findings(findings::Args),
    /// Each cause of spills that a finding names: its fix is applied, and ptxas must spill less.
    Causes,
    /// Occupancy against `cuda_occupancy.h`.
    Occupancy,
    /// Which PTX runs on which GPU, against ptxas.
    Compatibility,
    /// Durations and counts of reports against NVIDIA's `ncu-report` reader.
    Profile(profile::Args),
    /// The emulator's outputs and predicted counts against recordings from a GPU.
    Predict(predict::Args),
    /// Pseudo-code, compiled again and run beside the kernel that it came from.
    Pseudo(pseudo::Args),
}

pub fn run(args: Args) -> Result<()> {
    args.part.map_or_else(|| report::run_all_parts(run_part), run_part)
}

fn run_part(part: Part) -> Result<()> {
    match part {
        Part::Sass(args) => sass::run(args),
        Part::Mutants(args) => mutants::run(args),
        Part::Registers(args) => registers::run(args),
        Part::Counts(args) => counts::run(args),
        Part::Findings(args) => findings::run(args),
        Part::Causes => causes::run(),
        Part::Occupancy => occupancy::run(),
        Part::Compatibility => compatibility::run(),
        Part::Inputs => inputs::run(),
        Part::Pseudo(args) => pseudo::run(args),
        Part::Profile(args) => profile::run(args),
        Part::Predict(args) => predict::run(args),
    }
}
