//! Results as Markdown, ready for the docs.

use std::fmt::Display;

use anyhow::{Result, ensure};

/// Prints a table's heading. Rows follow as they are measured.
pub fn table(title: &str, columns: &[&str]) {
    println!("\n### {title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

/// `1,234,567`
pub fn count(number: usize) -> String {
    cubinscope_api::words::count(number as u64)
}

pub fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "**no**" }
}

/// Collects regressions, so that a part can measure everything and fail at its end.
#[derive(Default)]
pub struct Checks {
    failed: Vec<String>,
}

impl Checks {
    /// `claim` says what must hold, such as `sm_90: no instruction is wrong`.
    pub fn check(&mut self, holds: bool, claim: impl Display) {
        if !holds {
            self.failed.push(claim.to_string());
        }
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.failed.is_empty(), "these no longer hold:\n  {}", self.failed.join("\n  "));
        Ok(())
    }
}

/// Runs every subcommand of `P` with its default options, even after one has failed.
pub fn run_all_parts<P: clap::Subcommand>(run: impl Fn(P) -> Result<()>) -> Result<()> {
    let parser = P::augment_subcommands(clap::Command::new("parts"));
    let mut failed = Vec::new();
    for name in parser.get_subcommands().map(clap::Command::get_name) {
        let part = P::from_arg_matches(&parser.clone().try_get_matches_from(["parts", name])?)?;
        if let Err(error) = run(part) {
            eprintln!("{name}: {error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    Ok(())
}
