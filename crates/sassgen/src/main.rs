//! Learns cubinscope's decode tables from the input and output of nvdisasm. `cargo xtask tables` runs it.

mod generate;
mod journal;
mod learn;
mod marks;
mod mutants;
mod oracle;
mod roles;
mod store;
mod sweep;
mod word;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use cubinscope_sass::Encoding;

use crate::marks::Marker;
use crate::oracle::Oracle;
use crate::store::{Learned, Store};

/// Learns and measures the decode tables of one architecture.
#[derive(Parser)]
struct Arguments {
    /// The architecture's number, such as 90.
    #[arg(long)]
    sm: u32,
    /// An nvdisasm that reads this architecture.
    #[arg(long)]
    nvdisasm: PathBuf,
    /// The folder that keeps nvdisasm's answers between runs.
    #[arg(long)]
    cache: PathBuf,
    /// Compiled code for this architecture: code sections, one after another.
    #[arg(long)]
    code: PathBuf,
    /// The folder of the tables.
    #[arg(long)]
    tables: PathBuf,
    /// Learn only the form with this key, in hex, and print it instead of saving it.
    #[arg(long, global = true, value_parser = |key: &str| usize::from_str_radix(key, 16))]
    only: Vec<usize>,
    #[command(subcommand)]
    job: Job,
}

#[derive(Subcommand)]
enum Job {
    /// Learn the text of every instruction.
    Text,
    /// Learn which registers each instruction reads and writes. The text comes first.
    Roles,
    /// Compare mutants of the code with nvdisasm. Prints how many are exact, unknown, wrong, illegal, and illegal but decoded.
    Mutants {
        /// How many words nvdisasm must accept.
        #[arg(long)]
        count: usize,
        #[arg(long)]
        seed: u64,
    },
}

fn main() -> Result<()> {
    let Arguments { sm, nvdisasm, cache, code, tables, only, job } = Arguments::parse();
    let bytes = fs::read(&code).with_context(|| format!("cannot read {}", code.display()))?;
    let code: Vec<u128> = (0..).map_while(|index| Encoding::of(sm).read(&bytes, index)).collect();
    let mut oracle = Oracle::open(&nvdisasm, sm, &cache)?;
    let text = Store::open(&tables.join("text"))?;
    match job {
        Job::Text => {
            let forms = generate::generate(&mut oracle, &text, sm, &code, &only)?;
            deliver(forms, sm, &tables.join("text"), !only.is_empty())
        }
        Job::Roles => {
            let mut marker = Marker::open(&nvdisasm, sm, &cache)?;
            let stores = (&text, &Store::open(&tables.join("roles"))?);
            let forms = roles::generate((&mut oracle, &mut marker), stores, sm, &code, &only)?;
            deliver(forms, sm, &tables.join("roles"), !only.is_empty())
        }
        Job::Mutants { count, seed } => {
            let mutants::Tally { exact, unknown, wrong, illegal, illegal_decoded } =
                mutants::measure(&mut oracle, &text.forms_by_key(sm)?, &code, count, seed)?;
            println!("{exact} {unknown} {wrong} {illegal} {illegal_decoded}");
            Ok(())
        }
    }
}

fn deliver(forms: Vec<Learned>, sm: u32, folder: &Path, print_only: bool) -> Result<()> {
    if print_only {
        for form in forms.iter() {
            println!("form {}\n{}", form.header, form.text);
        }
        return Ok(());
    }
    // Read afresh: another architecture may have been saved meanwhile.
    let mut store = Store::open(folder)?;
    let count = forms.len();
    eprintln!("sm_{sm}: {count} forms, {} of them its own", store.replace(sm, forms));
    store.save()
}
