//! The largest library that people commonly have: 2,758 cubins, 5.17 GB once decompressed.

use anyhow::Result;

use super::measure::{Bound, Cost, Race};
use crate::shell::command;
use crate::tools::{self, Toolkit};
use crate::wheels;

/// The kernel that adds two float tensors.
const KERNEL: &str = "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_15CUDAFunctor_addIfEESt5arrayIPcLm3EEEEviT0_T1_";

pub fn run() -> Result<()> {
    let (program, library) = (tools::cubinscope()?, wheels::library("torch/lib/libtorch_cuda.so")?);
    let ours = |words: &[&str]| Cost::of(command(&program).args(words).arg(&library));
    let theirs =
        |words: &[&str]| Cost::of(Toolkit::Cuda13.command("cuobjdump")?.args(words).arg(&library));

    let mut race = Race::start("PyTorch's libtorch_cuda.so");
    race.row("`list`", ours(&["list"])?, theirs(&["-lelf"])?, Bound::times_less_cpu(100.0));
    let streaming = Bound { times_less_cpu: 2.0, most_mib: Some(400) };
    let usage = theirs(&["-res-usage"])?;
    race.row("`resources`", ours(&["resources"])?, usage, streaming);
    race.row("`resources --json`", ours(&["resources", "--json"])?, usage, streaming);
    let checking = Bound { times_less_cpu: 1.0, ..streaming };
    race.row("`check --arch sm_90`", ours(&["check", "--arch", "sm_90"])?, usage, checking);
    let one = theirs(&["-sass", "-arch", "sm_90", "-fun", KERNEL])?;
    let sass = |kernel| ours(&["sass", "--arch", "sm_90", "--kernel", kernel]);
    race.row("`sass --arch sm_90 --kernel K`", sass(KERNEL)?, one, Bound::times_less_cpu(3.0));
    race.row(
        "the same, by a part of the demangled name",
        sass("CUDAFunctor_add<float>")?,
        one,
        Bound::times_less_cpu(1.0),
    );
    let listing = ours(&["sass", "--arch", "sm_90"])?;
    for by in ["opcode", "kernel", "line", "inlined"] {
        let counting = ours(&["count", "--arch", "sm_90", "--by", by])?;
        let job = format!("`count --arch sm_90 --by {by}`, beside our own `sass`");
        race.row(&job, counting, listing, Bound::times_less_cpu(1.0));
    }
    race.0.finish()
}
