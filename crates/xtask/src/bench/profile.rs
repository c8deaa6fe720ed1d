//! Reading a report beside `ncu`, and opening one of a thousand launches in the page.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use prost::Message;
use serde::Deserialize;

use super::measure::Cost;
use crate::conformance::profile::{RECORDINGS, ncu};
use crate::report::{self, Checks};
use crate::shell::{command, root};
use crate::site::{self, Build};
use crate::tools;

const LAUNCHES: usize = 1000;

/// What `tests/browser/bench-profile.js` prints.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    cpu_seconds: f64,
    /// The peak resident set of the tab, its worker included.
    memory: u64,
}

pub fn run() -> Result<()> {
    let program = tools::cubinscope()?;
    let (full, long) = (full_report()?, long_report()?);
    let mut checks = Checks::default();
    report::table("A profile", &["Job", "cubinscope", "Beside"]);

    let theirs = Cost::of(ncu()?.arg("-i").arg(&full).args(["--page", "source"]))?;
    for flags in [&[][..], &["--sass", "--top", "0"]] {
        let ours = Cost::of(command(&program).arg("profile").arg(&full).args(flags))?;
        let ratio = ours.times_less_than(theirs);
        report::row(&[
            &format!("`{}`", [&["profile", "tour.full.ncu-rep"], flags].concat().join(" ")),
            &ours.to_string(),
            &format!("`ncu -i REPORT --page source`: {theirs}, {ratio:.0}x the CPU"),
        ]);
        checks.check(ratio >= 10.0, "`profile` takes 10x less CPU than ncu");
    }

    site::dist(&Build::default())?;
    let script = "tests/browser/bench-profile.js";
    let json = tools::output(site::node()?.arg(script).arg(&long))?;
    let Figures { cpu_seconds, memory } = serde_json::from_str(&json)?;
    let megabytes = report::count((fs::metadata(&long)?.len() / 1_000_000) as usize);
    report::row(&[
        &format!(
            "In the page: list 1,000 launches ({megabytes} MB), open the longest, sum its repeats"
        ),
        &format!("{cpu_seconds:.1} s, {} MiB", memory >> 20),
        "",
    ]);
    checks.check(memory <= 1 << 30, "the page takes at most 1 GiB");
    checks.finish()
}

fn full_report() -> Result<PathBuf> {
    tools::cached(tools::folder("bench/tour.full.ncu-rep"), |partial| {
        let packed = File::open(root().join(RECORDINGS).join("tour.full.ncu-repz"))?;
        let mut bytes = Vec::new();
        ruzstd::decoding::StreamingDecoder::new(packed)?.read_to_end(&mut bytes)?;
        Ok(fs::write(partial, bytes)?)
    })
}

/// The full report, with its launches repeated.
fn long_report() -> Result<PathBuf> {
    tools::cached(tools::folder("bench/tour.long.ncu-rep"), |partial: &Path| {
        let full = fs::read(full_report()?)?;
        let launches = launch_blocks(&full).context("the report is damaged")?;
        let mut file = File::create(partial)?;
        file.write_all(&full)?;
        // The first launch's block also brings the names of the metrics, which must not come twice.
        for block in launches[1..].iter().cycle().take(LAUNCHES - launches.len()) {
            file.write_all(block)?;
        }
        Ok(())
    })
}

#[derive(Message)]
struct BlockHeader {
    #[prost(uint32, tag = "2")]
    launches: u32,
    #[prost(uint32, tag = "5")]
    payload_size: u32,
}

fn launch_blocks(report: &[u8]) -> Option<Vec<&[u8]>> {
    let header_end = |block: &[u8]| Some(4 + u32::from_le_bytes(*block.first_chunk()?) as usize);
    let mut rest = report.get(4..)?;
    rest = rest.get(header_end(rest)?..)?;
    let mut blocks = Vec::new();
    while let Some(end) = header_end(rest) {
        let header = BlockHeader::decode(rest.get(4..end)?).ok()?;
        let block = rest.split_off(..end + header.payload_size as usize)?;
        if header.launches > 0 {
            blocks.push(block);
        }
    }
    Some(blocks)
}
