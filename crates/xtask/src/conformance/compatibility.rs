//! Which PTX runs on which GPU, against what ptxas agrees to compile.

use std::fs;

use anyhow::Result;
use cubinscope_analysis::compatibility::Build;
use cubinscope_analysis::gpu::Limits;
use cubinscope_api::{Features, Target};

use crate::report::{self, Checks, count};
use crate::tools::{self, Toolkit};

pub fn run() -> Result<()> {
    let source = tools::folder("conformance/empty.ptx");
    fs::create_dir_all(tools::folder("conformance"))?;
    let gpus: Vec<_> =
        Limits::all().iter().filter(|gpu| Toolkit::for_sm(gpu.sm) == Toolkit::Cuda13).collect();
    let (mut pairs, mut differ) = (0, 0);
    for target in targets() {
        fs::write(
            &source,
            format!(".version 9.5\n.target {target}\n.address_size 64\n.entry k {{ ret; }}\n"),
        )?;
        for gpu in &gpus {
            // A driver compiles for all the features of its GPU.
            let suffix = if gpu.sm >= 90 { "a" } else { "" };
            let mut ptxas = Toolkit::Cuda13.command("ptxas")?;
            ptxas
                .arg(format!("-arch=sm_{}{suffix}", gpu.sm))
                .arg(&source)
                .arg("-o")
                .arg(source.with_extension("cubin"));
            let theirs = ptxas.output()?.status.success();
            pairs += 1;
            if theirs != (Build { target, is_ptx: true, version: None, packing: None }).runs_on(gpu)
            {
                eprintln!("PTX for {target} on sm_{}: ptxas says {theirs}", gpu.sm);
                differ += 1;
            }
        }
    }
    let mut checks = Checks::default();
    report::table("PTX compatibility", &["Pairs of target and GPU", "Differ"]);
    report::row(&[&count(pairs), &count(differ)]);
    checks.check(differ == 0, "every pair is as ptxas has it");
    checks.finish()
}

fn targets() -> impl Iterator<Item = Target> {
    let suffixes =
        [(Features::Baseline, 70), (Features::Architecture, 90), (Features::Family, 100)];
    suffixes.into_iter().flat_map(|(features, first)| {
        let numbers = Limits::all().iter().map(|limits| limits.sm).filter(move |&sm| sm >= first);
        numbers.map(move |sm| Target { sm, features })
    })
}
