//! The commands, each in a file of its own.

mod cfg;
mod check;
mod completions;
mod count;
mod diff;
mod extract;
mod line;
mod list;
mod loops;
mod occupancy;
mod open;
mod predict;
mod profile;
mod pseudo;
mod ptx;
mod registers;
mod resources;
mod sass;
mod size;

use anyhow::Result;

use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the page in a browser, with the file open. `cubinscope FILE` is short for this.
    Open(open::Args),
    /// List the cubins, PTX and other device images in a file.
    List(list::Args),
    /// Show each function's registers, stack, shared memory and spills.
    Resources(resources::Args),
    /// Disassemble, with the source and PTX that each instruction came from.
    Sass(sass::Args),
    /// Reconstruct CUDA statements from the SASS, for code that has no source.
    Pseudo(pseudo::Args),
    /// Show each loop's instructions, accesses and arithmetic, and the fewest cycles of one round.
    Loops(loops::Args),
    /// Count or search instructions: by opcode, kernel, source line or inlined function.
    Count(count::Args),
    /// Show which lines' values hold the registers, at the peak or at one place.
    Registers(registers::Args),
    /// Write the control-flow graph for Graphviz.
    Cfg(cfg::Args),
    /// Print the PTX.
    Ptx(ptx::Args),
    /// Find spills, stray FP64 and other costs, and whether it runs on a GPU. It can gate CI.
    Check(check::Args),
    /// Work out how full a kernel keeps the GPU, and what limits it.
    Occupancy(occupancy::Args),
    /// Find the code of a source line, or the source line of an address.
    Line(line::Args),
    /// Compare two builds: which kernels changed, on which lines, and in which instructions.
    Diff(diff::Args),
    /// Show where the bytes go: by architecture, kernel, template or member.
    Size(size::Args),
    /// Show where the time goes: the hottest lines of an Nsight Compute report.
    Profile(profile::Args),
    /// Predict bank conflicts, coalescing and divergence without a GPU, by running the code.
    Predict(predict::Args),
    /// Cut a kernel and its sources out of a large file, into a zip to share or embed.
    Extract(extract::Args),
    /// Print a completion script for a shell.
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, output: &mut Output) -> Result<()> {
        match self {
            Self::Open(args) => open::run(args, output),
            Self::List(args) => list::run(args, output),
            Self::Resources(args) => resources::run(args, output),
            Self::Sass(args) => sass::run(args, output),
            Self::Pseudo(args) => pseudo::run(args, output),
            Self::Loops(args) => loops::run(args, output),
            Self::Count(args) => count::run(args, output),
            Self::Registers(args) => registers::run(args, output),
            Self::Cfg(args) => cfg::run(args, output),
            Self::Ptx(args) => ptx::run(args, output),
            Self::Check(args) => check::run(args, output),
            Self::Occupancy(args) => occupancy::run(args, output),
            Self::Line(args) => line::run(args, output),
            Self::Diff(args) => diff::run(args, output),
            Self::Size(args) => size::run(args, output),
            Self::Profile(args) => profile::run(args, output),
            Self::Predict(args) => predict::run(args, output),
            Self::Extract(args) => extract::run(args, output),
            Self::Completions(args) => completions::run(args, output),
        }
    }
}
