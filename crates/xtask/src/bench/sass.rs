//! Disassembling one cubin.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::measure::Rounds;
use crate::report::{self, Checks, count};
use crate::shell::command;
use crate::tools::{self, Toolkit};
use crate::wheels;

const LIBRARY: &str = "torch/lib/libtorch_cuda.so";
/// Two of its sm_90 cubins: one of about 100,000 instructions, and one with a single small kernel.
pub const LARGE_IMAGE: usize = 824;
const SMALL_IMAGE: usize = 2748;
const TIMES_LESS_CPU: f64 = 50.0;

pub fn run() -> Result<()> {
    let (program, mut checks) = (tools::cubinscope()?, Checks::default());
    let columns = ["Job", "cubinscope", "cuobjdump", "Less CPU"];
    report::table("Disassembling a cubin of PyTorch for sm_90", &columns);
    for image in [LARGE_IMAGE, SMALL_IMAGE] {
        let cubin = cubin(image)?;
        for flags in [&["sass"][..], &["sass", "--json"]] {
            let rounds = Rounds::of(
                command(&program).args(flags).arg(&cubin),
                Toolkit::Cuda13.command("cuobjdump")?.arg("-sass").arg(&cubin),
            )?;
            let (ours, theirs) = rounds.median();
            report::row(&[
                &format!("`{}`, {} instructions", flags.join(" "), count(instructions(&cubin)?)),
                &ours.to_string(),
                &theirs.to_string(),
                &rounds.to_string(),
            ]);
            let claim =
                format!("`{}` takes {TIMES_LESS_CPU}x less CPU on image {image}", flags.join(" "));
            checks.check(ours.times_less_than(theirs) >= TIMES_LESS_CPU, claim);
        }
    }
    checks.finish()
}

/// An image of the library, as a file.
pub fn cubin(image: usize) -> Result<PathBuf> {
    tools::cached(tools::folder("bench").join(format!("torch.{image}.cubin")), |partial| {
        Ok(fs::write(partial, wheels::open(&wheels::library(LIBRARY)?)?.image_bytes(image)?)?)
    })
}

pub fn instructions(cubin: &Path) -> Result<usize> {
    let workspace = wheels::open(cubin)?;
    let functions = workspace.module(0)?.names().count();
    (0..functions).map(|function| Ok(workspace.function(0, function)?.len())).sum()
}
