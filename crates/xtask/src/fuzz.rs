//! Runs the targets of `fuzz/` with cargo-fuzz, starting from the fixtures.

use std::fs;

use anyhow::Result;

use crate::shell::{self, command, root};
use crate::tools;

const TARGETS: [&str; 13] = [
    "cubin",
    "fatbin",
    "ptx",
    "elf",
    "coff",
    "ar",
    "zip",
    "text_cubin",
    "source",
    "report",
    "table",
    "listing",
    "cache",
];
const SEEDS: [&str; 5] = ["cubins", "inputs", "pasted", "profiles", "src"];

/// The options of `cargo xtask fuzz`.
#[derive(clap::Args)]
pub struct Args {
    /// Only these targets.
    #[arg(value_parser = TARGETS)]
    targets: Vec<String>,
    /// How long to run each.
    #[arg(long, default_value_t = 600)]
    seconds: u32,
}

pub fn run(args: Args) -> Result<()> {
    let program = tools::folder("cargo-fuzz/bin/cargo-fuzz");
    if !program.exists() {
        let install = ["install", "--locked", "--debug", "cargo-fuzz@0.13.2", "--root"];
        shell::run(command("cargo").args(install).arg(tools::folder("cargo-fuzz")))?;
    }
    let is_chosen =
        |target: &&str| args.targets.is_empty() || args.targets.iter().any(|name| name == target);
    for target in TARGETS.into_iter().filter(is_chosen) {
        let corpus = format!("fuzz/corpus/{target}");
        fs::create_dir_all(root().join(&corpus))?;
        // The parsers have no unsafe code, and without a sanitizer the stable toolchain will do.
        shell::run(
            command(&program)
                .args(["fuzz", "run", "--sanitizer=none", "--codegen-units=16", target, &corpus])
                .args(SEEDS.map(|folder| format!("tests/fixtures/{folder}")))
                .args(["--", "-max_len=50000", "-timeout=60", "-print_final_stats=1"])
                .arg(format!("-max_total_time={}", args.seconds)),
        )?;
    }
    Ok(())
}
