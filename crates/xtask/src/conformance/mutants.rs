//! Compares our text with nvdisasm's on words that the generator never saw: held-out ones with one to four bits flipped.

use std::fs;
use std::process::Stdio;

use anyhow::{Result, bail};

use crate::corpus::{self, ARCHITECTURES, Set};
use crate::report::{self, Checks, count};
use crate::{tables, tools};

const CACHE: &str = "conformance/mutants";

#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures, such as 75,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
    /// How many mutants nvdisasm must accept, at least.
    #[arg(long, default_value_t = 100_000)]
    count: usize,
    /// Another seed gives other mutants.
    #[arg(long, default_value_t = 2026)]
    seed: u64,
}

pub fn run(args: Args) -> Result<()> {
    let columns = ["GPU", "Accepted", "Unknown", "Wrong", "Refused", "Refused but decoded"];
    report::table("Mutated words", &columns);
    let program = tools::release_program("sassgen")?;
    let mut checks = Checks::default();
    for &sm in if args.sm.is_empty() { &ARCHITECTURES[..] } else { &args.sm } {
        let code = tables::gather_code(sm, &corpus::build(Set::HeldOut, sm)?)?;
        let mut sassgen = tables::sassgen(&program, sm, &code, CACHE)?;
        let mismatches =
            fs::File::create(tools::folder(CACHE).join(format!("sm_{sm}.mismatches")))?;
        sassgen.arg("mutants").stderr(Stdio::from(mismatches));
        sassgen.args(["--count", &args.count.to_string(), "--seed", &args.seed.to_string()]);
        let printed = tools::output(&mut sassgen)?;
        let numbers =
            printed.split_whitespace().map(str::parse).collect::<Result<Vec<usize>, _>>()?;
        let [exact, unknown, wrong, refused, decoded] = numbers[..] else {
            bail!("sassgen printed `{printed}`");
        };
        let accepted = exact + unknown + wrong;
        checks
            .check(wrong * 100_000 <= accepted, format!("sm_{sm}: at most 1 in 100,000 is wrong"));
        let [accepted, unknown, wrong, refused, decoded] =
            [accepted, unknown, wrong, refused, decoded].map(count);
        report::row(&[&format!("sm_{sm}"), &accepted, &unknown, &wrong, &refused, &decoded]);
    }
    eprintln!("The mismatches are in {}", tools::folder(CACHE).display());
    checks.finish()
}
