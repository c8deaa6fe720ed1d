//! Checks that time and memory grow no faster than the input, on cubins of one and ten times a size.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::measure::Cost;
use crate::report::{self, Checks};
use crate::shell::command;
use crate::tools::{self, Toolkit};

/// Ten times the input, with some room for caches that it no longer fits.
const MOST_GROWTH: f64 = 12.0;
const JOBS: [&[&str]; 4] = [
    &["pseudo"],
    &["resources"],
    &["sass", "--source", "--ptx"],
    &["sass", "--source", "--ptx", "--json"],
];

pub fn run() -> Result<()> {
    let program = tools::cubinscope()?;
    let columns = ["Input", "Job", "Once", "Ten times", "CPU", "Memory"];
    report::table("Growth", &columns);
    let mut checks = Checks::default();
    for (input, sizes) in [
        ("100 and 1,000 kernels", [(100, 4), (1000, 4)]),
        ("400 and 4,000 branches in a kernel", [(1, 400), (1, 4000)]),
    ] {
        for job in JOBS {
            let [once, tenfold] = sizes.map(|(kernels, steps)| {
                Cost::of(command(&program).args(job).arg(cubin(kernels, steps)?))
            });
            let (once, tenfold) = (once?, tenfold?);
            let growth =
                [once.times_less_than(tenfold), tenfold.memory as f64 / once.memory as f64];
            let is_linear = growth.iter().all(|&times| times <= MOST_GROWTH);
            checks.check(is_linear, format!("`{}` is linear from {input}", job.join(" ")));
            let [cpu, memory] = growth.map(|times| format!("{times:.1}x"));
            let [job, once, tenfold] =
                [format!("`{}`", job.join(" ")), once.to_string(), tenfold.to_string()];
            report::row(&[input, &job, &once, &tenfold, &cpu, &memory]);
        }
    }
    checks.finish()
}

/// Each step is a loop of its own on a source line of its own, so that labels and line rows grow too.
fn cubin(kernels: usize, steps: usize) -> Result<PathBuf> {
    let path = tools::folder("bench").join(format!("growth.{kernels}x{steps}.cubin"));
    tools::cached(path, |partial| {
        let mut ptx =
            ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"growth.cu\"\n".to_owned();
        for kernel in 0..kernels {
            writeln!(ptx, ".visible .entry k{kernel}() {{\n.reg .b32 a;\n.reg .pred p;")?;
            for step in 0..steps {
                writeln!(ptx, ".loc 1 {} 0\nL{step}:", 1 + kernel * steps + step)?;
                writeln!(
                    ptx,
                    "mov.u32 a, %clock;\nsetp.lt.u32 p, a, {};\n@p bra L{step};",
                    step + 2
                )?;
            }
            writeln!(ptx, "ret;\n}}")?;
        }
        let source = partial.with_extension("ptx");
        fs::write(&source, ptx)?;
        let mut ptxas = Toolkit::Cuda13.command("ptxas")?;
        tools::output(
            ptxas.args(["-arch=sm_90", "-O0", "-lineinfo", "-o"]).arg(partial).arg(&source),
        )?;
        Ok(fs::remove_file(source)?)
    })
}
