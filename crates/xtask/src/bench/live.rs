//! Live ranges together with source lines.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::measure::{Cost, Spread};
use super::sass::cubins::{FIVE, instructions};
use crate::report::{self, Checks, count};
use crate::shell::{command, run as run_command};
use crate::tools::{self, Toolkit};
use crate::wheels;

/// Sizes of a kernel, in loops: a small one that shows the start-up cost, a usual large one, and ten times that.
const LOOPS: [usize; 3] = [1, 150, 1500];
/// Ten times the work may cost this much more for each instruction, as it no longer fits the caches.
const LINEAR_SLACK: f64 = 1.5;
const TIMES_LESS_CPU: f64 = 100.0;
const TIMES_LESS_MEMORY: f64 = 5.0;

pub fn run() -> Result<()> {
    let (program, mut checks) = (tools::cubinscope()?, Checks::default());
    let ours = |cubin: &Path| {
        let mut ours = command(&program);
        ours.args(["sass", "--source", "--live"]).arg(cubin);
        ours
    };

    let columns = ["Cubin and instructions", "cubinscope", "nvdisasm", "Less CPU", "Less memory"];
    report::table("`sass --source --live` beside `nvdisasm -plr`", &columns);
    let mut ratios = Vec::new();
    for sample in FIVE {
        let cubin = sample.path()?;
        // Each toolkit refuses to analyse some of what the other built.
        let is_new = wheels::open(&cubin)?.module(0)?.toolkit_version() >= Some((13, 0));
        let toolkit = if is_new { Toolkit::Cuda13 } else { Toolkit::Cuda12 };
        let mut nvdisasm = toolkit.command("nvdisasm")?;
        let (cost, theirs) =
            Cost::in_turns(&mut ours(&cubin), nvdisasm.args(["-c", "-plr"]).arg(&cubin))?;
        let (cpu, memory) =
            (cost.times_less_than(theirs), theirs.memory as f64 / cost.memory as f64);
        report::row(&[
            &sample.title()?,
            &cost.to_string(),
            &theirs.to_string(),
            &format!("{cpu:.0}x"),
            &format!("{memory:.0}x"),
        ]);
        checks.check(
            memory >= TIMES_LESS_MEMORY,
            format!("it takes {TIMES_LESS_MEMORY}x less memory"),
        );
        ratios.push(cpu);
    }
    let spread = Spread::of(ratios);
    println!("\nIn CPU, {spread}.");
    checks.check(spread.median >= TIMES_LESS_CPU, format!("it takes {TIMES_LESS_CPU}x less CPU"));

    let columns = ["Instructions", "cubinscope", "CPU for each"];
    report::table("One kernel as it grows", &columns);
    let [start_up, usual, huge] = LOOPS.map(kernel);
    let (start_up, mut first) = (Cost::of(&mut ours(&start_up?))?, None);
    for cubin in [usual?, huge?] {
        let (cost, size) = (Cost::of(&mut ours(&cubin))?, instructions(&cubin)?);
        let nanoseconds = cost.cpu.saturating_sub(start_up.cpu).as_nanos() as f64 / size as f64;
        // A small peak cannot be told from that of this program, so memory counts with the start-up.
        let bytes = cost.memory as f64 / size as f64;
        if let Some((cpu, memory)) = first.replace((nanoseconds, bytes)) {
            checks
                .check(nanoseconds <= cpu * LINEAR_SLACK && bytes <= memory, "its cost is linear");
        }
        report::row(&[&count(size), &cost.to_string(), &format!("{nanoseconds:.0} ns")]);
    }
    checks.finish()
}

/// A kernel with line info that takes 64 values through many small loops, inside one large loop.
fn kernel(loops: usize) -> Result<PathBuf> {
    const VALUES: usize = 64;
    tools::cached(tools::folder("bench").join(format!("loops.{loops}.cubin")), |partial| {
        let mut ptx = format!(
            ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"loops.cu\"
.visible .entry loops(.param .u64 data) {{
.reg .f32 %v<{VALUES}>; .reg .u64 %data; .reg .pred %p;
ld.param.u64 %data, [data];\n"
        );
        for value in 0..VALUES {
            writeln!(ptx, "ld.volatile.f32 %v{value}, [%data+{}];", 4 * value)?;
        }
        ptx += "outer:\n";
        for inner in 0..loops {
            writeln!(ptx, "inner{inner}:\n.pragma \"nounroll\";")?;
            writeln!(ptx, "setp.gt.f32 %p, %v{}, 0f00000000;", inner % VALUES)?;
            for value in 0..VALUES {
                let other = (value + 1 + inner % 7) % VALUES;
                let guard = if value % 8 == 0 { "@%p" } else { "" };
                writeln!(ptx, ".loc 1 {} 1", 1 + (inner * VALUES + value) / 4)?;
                writeln!(ptx, "{guard} fma.rn.f32 %v{value}, %v{value}, %v{other}, 0f3f800000;")?;
            }
            writeln!(ptx, "@%p bra inner{inner};")?;
        }
        ptx += "setp.gt.f32 %p, %v1, %v2;\n@%p bra outer;\n";
        for value in 0..VALUES {
            writeln!(ptx, "st.volatile.f32 [%data+{}], %v{value};", 4 * value)?;
        }
        let source = partial.with_extension("ptx");
        fs::write(&source, ptx + "ret;\n}\n")?;
        let mut ptxas = Toolkit::Cuda13.command("ptxas")?;
        run_command(
            ptxas.args(["-O1", "-arch=sm_90", "-lineinfo"]).arg(&source).arg("-o").arg(partial),
        )?;
        Ok(fs::remove_file(source)?)
    })
}
