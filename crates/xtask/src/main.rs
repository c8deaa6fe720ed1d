//! The project's own tasks: run `cargo xtask --help`.

mod checks;
mod fixtures;
mod fuzz;

use std::{env, process};

use anyhow::Result;
use clap::Parser;
use xtask::site::package;
use xtask::{shell, site, tools};

/// The project's own tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time our program beside NVIDIA's tools.
    Bench(Measuring),
    /// Compare our answers with those of NVIDIA's tools, on real binaries.
    Conformance(Measuring),
    /// Compile the sources that the decoder is learned from and measured on.
    Corpus(Measuring),
    /// Rebuild the binaries in tests/fixtures, and NVIDIA's listings of them.
    Fixtures,
    /// Fuzz the parsers.
    Fuzz(fuzz::Args),
    /// Learn the decode tables from NVIDIA's disassembler.
    Tables(Measuring),
    /// Build the site and serve it on this machine.
    Serve {
        /// The port to try first.
        #[arg(long, default_value_t = 8080)]
        port: u16,
        #[command(flatten)]
        build: site::Build,
    },
    /// Write the site to dist/ and the npm package to pkg/.
    Dist(site::Build),
    /// Install the program with the page inside it.
    Install(site::Build),
    /// Build the Python package's wheel, in target/wheels.
    Wheel(site::Build),
    /// Build the page that goes into the program and the Python package. pip runs this.
    Page(site::Build),
    /// Run the native tests, then build the site and the wheel and test those.
    Test(checks::Tests),
    /// Try the npm package, the widget in MkDocs, Sphinx and mdBook, and notebooks in JupyterLab.
    Recipes(site::Build),
    /// Run the formatters' checks, the linters and the type checkers.
    Lint,
}

/// The arguments of a task of `measure.rs`, which reads them itself.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Measuring {
    #[arg(allow_hyphen_values = true)]
    words: Vec<String>,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(_) | Task::Conformance(_) | Task::Corpus(_) | Task::Tables(_) => measure(),
        Task::Fixtures => fixtures::run(),
        Task::Fuzz(args) => fuzz::run(args),
        Task::Serve { port, build } => site::serve(&site::dist(&build.or_draft())?, port),
        Task::Dist(build) => site::dist(&build).map(drop),
        Task::Install(build) => package::install(&site::dist(&build)?),
        Task::Wheel(build) => package::wheel(&site::dist(&build)?, build.is_quick()).map(drop),
        Task::Page(build) => package::place_page(&site::dist(&build)?),
        Task::Test(tests) => checks::test(&tests),
        Task::Recipes(build) => site::test_recipes(&build),
        Task::Lint => checks::lint(),
    }
}

fn measure() -> Result<()> {
    let mut cargo = shell::command("cargo");
    cargo.args(["run", "--quiet", "--package", "xtask", "--bin", "measure", "--"]);
    let status = cargo.args(env::args_os().skip(1)).current_dir(env::current_dir()?).status()?;
    process::exit(status.code().unwrap_or(1))
}
