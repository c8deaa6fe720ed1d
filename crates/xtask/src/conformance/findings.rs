//! Findings against the traits that kernels were written to have, and resources against `ptxas -v`,
//! on every architecture.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cubinscope_analysis::gpu::Limits;
use cubinscope_api::{FindingCode, Resources};
use cubinscope_core::{CheckOptions, Function, short_name};

use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::tools::{self, Toolkit};
use crate::wheels;

/// The start of a kernel's name in `traits.cu` and `idioms.cu`, or its name in `tour.cu`, and what it must get.
const TRAITS: [(&str, FindingCode); 6] = [
    ("fp64_", FindingCode::Fp64InFloat),
    ("damp", FindingCode::Fp64InFloat),
    ("division_", FindingCode::IntegerDivision),
    ("unflatten", FindingCode::IntegerDivision),
    ("array_", FindingCode::LocalArray),
    ("local_histogram", FindingCode::LocalArray),
];

#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures, such as 80,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
}

pub fn run(args: Args) -> Result<()> {
    let mut checks = Checks::default();
    report::table(
        "Findings",
        &["GPU", "Kernels", "With a trait", "Not found", "False", "Resources differ"],
    );
    let all = Limits::all().iter().map(|limits| limits.sm).filter(|&sm| sm >= 50);
    for sm in all.filter(|sm| args.sm.is_empty() || args.sm.contains(sm)) {
        let mut tally = Tally::default();
        for source in ["tour", "traits", "idioms"] {
            tally.add(source, sm)?;
        }
        let Tally { kernels, with_trait, missed, false_ones, resources } = tally;
        let figures = [kernels, with_trait, missed, false_ones, resources].map(count);
        checks
            .check(missed + false_ones + resources == 0, format!("sm_{sm}: every kernel is right"));
        report::row(&[&format!("sm_{sm}"), &figures.join(" | ")]);
    }
    checks.finish()
}

#[derive(Default)]
struct Tally {
    kernels: usize,
    with_trait: usize,
    missed: usize,
    false_ones: usize,
    resources: usize,
}

impl Tally {
    fn add(&mut self, source: &str, sm: u32) -> Result<()> {
        let source = root().join(format!("tests/fixtures/src/{source}.cu"));
        let name =
            format!("conformance/findings/{:016x}.sm_{sm}", fingerprint(&fs::read(&source)?));
        let cubin = tools::folder(&format!("{name}.cubin"));
        let printed = tools::cached(tools::folder(&format!("{name}.txt")), |log| {
            compile(&source, sm, &cubin, log)
        })?;
        let printed = fs::read_to_string(printed)?;
        let workspace = wheels::open(&cubin)?;
        let module = workspace.module(0)?;
        for (index, (mangled, _)) in module.names().enumerate().filter(|(_, name)| name.1) {
            let name = short_name(mangled);
            let theirs =
                as_printed(&printed, mangled).with_context(|| format!("ptxas left out {name}"))?;
            let traits =
                TRAITS.iter().filter(|(start, _)| name.starts_with(start)).map(|(_, code)| *code);
            let mut expected: BTreeSet<_> = traits.collect();
            let [.., spill_stores, spill_loads] = theirs;
            if spill_stores + spill_loads > 0 {
                expected.insert(FindingCode::Spill);
            }
            let function = Function::new(module.clone(), index)?;
            let found = workspace.examine(&[function], &CheckOptions::default()).findings;
            let found: BTreeSet<_> = found.iter().map(|finding| finding.code).collect();
            let ours = figures(&module.resources(index));
            if found != expected || ours != theirs.map(Some) {
                eprintln!("sm_{sm} {name}: {found:?} {ours:?}, not {expected:?} {theirs:?}");
            }
            self.kernels += 1;
            self.with_trait += usize::from(!expected.is_empty());
            self.missed += expected.difference(&found).count();
            self.false_ones += found.difference(&expected).count();
            self.resources += usize::from(ours != theirs.map(Some));
        }
        Ok(())
    }
}

fn compile(source: &Path, sm: u32, cubin: &Path, log: &Path) -> Result<()> {
    let mut nvcc = Toolkit::for_sm(sm).command("nvcc")?;
    nvcc.args([
        "-cubin",
        "-lineinfo",
        "-DEVERY_FUNCTION",
        "-Xptxas",
        "-v",
        &format!("-arch=sm_{sm}"),
    ]);
    let output = nvcc.arg(source).arg("-o").arg(cubin).output()?;
    ensure!(output.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(fs::write(log, [output.stdout, output.stderr].concat())?)
}

fn fingerprint(bytes: &[u8]) -> u64 {
    std::hash::BuildHasher::hash_one(
        &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
        bytes,
    )
}

fn figures(resources: &Resources) -> [Option<u64>; 5] {
    let Resources { registers, stack, shared, spill_stores, spill_loads, .. } = *resources;
    let [registers, stack, stores, loads] =
        [registers, stack, spill_stores, spill_loads].map(|value| value.map(u64::from));
    [registers, stack, shared, stores, loads]
}

/// The same figures, from the lines that follow the kernel's name.
fn as_printed(printed: &str, name: &str) -> Option<[u64; 5]> {
    let (_, after) = printed.split_once(&format!("Function properties for {name}\n"))?;
    let lines = after.lines().take(2).collect::<Vec<_>>().join(" ");
    let before = |unit| lines.split_once(unit)?.0.split_whitespace().next_back()?.parse().ok();
    Some([
        before(" registers")?,
        before(" bytes cumulative stack").or(before(" bytes stack frame"))?,
        before(" bytes smem").unwrap_or(0),
        before(" bytes spill stores")?,
        before(" bytes spill loads")?,
    ])
}
