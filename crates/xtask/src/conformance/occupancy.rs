//! Occupancy against `cuda_occupancy.h`, and the limits of each GPU against libcu++.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cubinscope_analysis::gpu::Limits;
use cubinscope_analysis::occupancy::Launch;

use crate::report::{self, Checks, count};
use crate::shell::{self, command, root};
use crate::tools::{self, Toolkit};

/// The header knows no GPU before Kepler.
const FIRST_SM: u32 = 30;

pub fn run() -> Result<()> {
    let oracle = build_oracle()?;
    let mut checks = Checks::default();
    report::table("Occupancy", &["GPU", "Limits equal", "Launches", "Differ", "No answer"]);
    for limits in Limits::all().iter().filter(|limits| limits.sm >= FIRST_SM) {
        let launches = grid(limits);
        let answers = ask(&oracle, limits, &launches)?;
        let mut answers = answers.lines();
        let Limits {
            warps,
            blocks,
            registers,
            registers_per_block,
            shared_per_block,
            reserved_shared,
            ..
        } = limits;
        let ours = format!(
            "{warps} {blocks} {registers} {registers_per_block} {} {shared_per_block} {reserved_shared}",
            limits.shared()
        );
        let capacities = match answers.next() {
            Some("unknown") => "not in libcu++",
            theirs => {
                checks.check(
                    theirs == Some(&ours),
                    format!("sm_{}: the limits are libcu++'s", limits.sm),
                );
                report::yes_or_no(theirs == Some(&ours))
            }
        };
        ensure!(answers.clone().count() == launches.len(), "the oracle stopped early");
        let (mut differ, mut unanswered) = (0, 0);
        for (launch, answer) in launches.iter().zip(answers) {
            let blocks = launch.occupancy(limits).blocks;
            match answer.parse::<u32>() {
                Ok(theirs) if theirs != blocks => {
                    if differ < 3 {
                        eprintln!("sm_{}: {launch:?}: {blocks} blocks, not {theirs}", limits.sm);
                    }
                    differ += 1;
                }
                Ok(_) => {}
                // The header refuses some launches that cannot run. Any other refusal leaves ours unchecked.
                Err(_) => unanswered += usize::from(blocks > 0),
            }
        }
        let name = format!("sm_{}", limits.sm);
        checks.check(differ + unanswered == 0, format!("{name}: every launch is the header's"));
        report::row(&[
            &name,
            capacities,
            &count(launches.len()),
            &count(differ),
            &count(unanswered),
        ]);
    }
    checks.finish()
}

fn build_oracle() -> Result<PathBuf> {
    let toolkit = Toolkit::Cuda13.bin()?.join("..");
    let oracle = tools::folder("conformance/occupancy");
    fs::create_dir_all(tools::folder("conformance"))?;
    let mut compiler = command("c++");
    compiler.arg(root().join("crates/xtask/src/conformance/occupancy.cpp")).arg("-o").arg(&oracle);
    for (flag, folder) in [("-I", "include"), ("-I", "include/cccl"), ("-L", "lib")] {
        compiler.arg(flag).arg(toolkit.join(folder));
    }
    shell::run(compiler.args([
        "-std=c++17",
        "-O1",
        "-lcudart_static",
        "-ldl",
        "-lpthread",
        "-lrt",
    ]))?;
    Ok(oracle)
}

/// Every register count with every number of warps, then shared memory on both sides of each edge.
fn grid(limits: &Limits) -> Vec<Launch> {
    let mut launches = Vec::new();
    for block_size in (32..=1024).step_by(32).chain([1, 33, 100, 404, 1000]) {
        let plain = Launch { block_size, ..Launch::default() };
        launches.extend(
            (0..=limits.registers_per_thread).map(|registers| Launch { registers, ..plain }),
        );
        launches.extend((1..=16).map(|barriers| Launch { barriers, registers: 32, ..plain }));
    }
    let units = (0..=limits.shared_per_block.into()).step_by(limits.shared_unit as usize);
    for shared in units.flat_map(|edge: u64| [edge, edge + 1]) {
        for carveout in [None, Some(0), Some(10), Some(33), Some(50), Some(75)] {
            launches.push(Launch { block_size: 32, registers: 24, shared, barriers: 1, carveout });
        }
        launches.push(Launch { block_size: 192, registers: 56, shared, ..Launch::default() });
    }
    launches
}

fn ask(oracle: &Path, limits: &Limits, launches: &[Launch]) -> Result<String> {
    let Limits {
        sm, warps, registers, registers_per_block, shared_per_block, reserved_shared, ..
    } = limits;
    let mut requests = format!(
        "limits {sm}\ndevice {sm} {warps} {registers} {registers_per_block} {} {shared_per_block} {reserved_shared}\n",
        limits.shared()
    );
    for Launch { block_size, registers, shared, barriers, carveout } in launches {
        let carveout = carveout.map_or(-1, i64::from);
        writeln!(requests, "launch {block_size} {registers} {shared} {barriers} {carveout}")?;
    }
    let path = oracle.with_extension("txt");
    fs::write(&path, requests)?;
    tools::output(command(oracle).stdin(File::open(path)?))
}
