//! The tasks that link the product's own crates. `cargo xtask` builds this program only for them.

mod bench;
mod conformance;
mod corpus;
mod report;
mod tables;
mod wheels;

use anyhow::Result;
use clap::Parser;
use xtask::{shell, site, tools};

/// `main.rs` lists and describes them.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Args),
    Conformance(conformance::Args),
    Corpus(corpus::Args),
    Tables(tables::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(args) => bench::run(args),
        Task::Conformance(args) => conformance::run(args),
        Task::Corpus(args) => corpus::run(args),
        Task::Tables(args) => tables::run(args),
    }
}
