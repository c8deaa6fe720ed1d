//! Compiles `tests/corpus`, our own walk through the PTX manual, for every architecture.

mod pattern;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::root;
use crate::tools::{self, Toolkit};
use pattern::Module;

/// Every architecture that has tables.
pub const ARCHITECTURES: [u32; 22] =
    [50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 107, 110, 120, 121];

/// ptxas stops at a syntax error, so it may take several rounds to learn all that it rejects.
const MAX_ROUNDS: usize = 100;

/// One of the two independent halves of the corpus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Set {
    /// What the tables are learned from.
    Seed,
    /// What they are measured on. Never learn from it.
    HeldOut,
}

impl Set {
    fn name(self) -> &'static str {
        match self {
            Self::Seed => "seed",
            Self::HeldOut => "held-out",
        }
    }
}

/// The options of `cargo xtask corpus`.
#[derive(clap::Args)]
pub struct Args {
    /// Build only this set.
    #[arg(long)]
    set: Option<Set>,
    /// Build only these architectures, such as 75,90.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
}

/// Builds what is missing or out of date, and names the patterns that yield no code.
pub fn run(args: Args) -> Result<()> {
    let architectures = if args.sm.is_empty() { &ARCHITECTURES[..] } else { &args.sm };
    for set in args.set.map_or(vec![Set::Seed, Set::HeldOut], |set| vec![set]) {
        let mut cubins = Vec::new();
        for &sm in architectures {
            let built = build(set, sm)?;
            eprintln!("{} sm_{sm}: {} cubins", set.name(), built.len());
            cubins.extend(built);
        }
        report_idle_patterns(&cubins)?;
    }
    Ok(())
}

/// Brings one set up to date for one architecture, and returns its cubins.
pub fn build(set: Set, sm: u32) -> Result<Vec<PathBuf>> {
    let sets_output = tools::folder("corpus").join(set.name());
    let output = sets_output.join(format!("sm_{sm}"));
    fs::create_dir_all(&output)?;
    let target = Target::new(sm)?;
    let mut sources = fs::read_dir(root().join("tests/corpus").join(set.name()))?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>>>()?;
    sources.sort();

    let mut cubins = Vec::new();
    for source in sources {
        let name = source.file_stem().context("a source has no name")?.to_string_lossy();
        let cubin = output.join(format!("{name}.cubin"));
        unless_current(&source, &cubin, |partial| {
            if source.extension().is_some_and(|extension| extension == "cu") {
                compile_cuda(&source, &name, &target, &sets_output, partial)
            } else {
                compile_patterns(&source, &target, partial)
            }
        })
        .with_context(|| format!("cannot build {} for {}", source.display(), target.name))?;
        cubins.push(cubin);
    }
    Ok(cubins)
}

/// An architecture and the toolkit that compiles for it.
struct Target {
    name: String,
    tools: PathBuf,
    ptx_version: &'static str,
    /// CUDA sources go to PTX once per toolkit, for this architecture, since nvcc is slow.
    oldest: u32,
}

impl Target {
    fn new(sm: u32) -> Result<Self> {
        let toolkit = Toolkit::for_sm(sm);
        let (ptx_version, oldest) = match toolkit {
            Toolkit::Cuda12 => ("8.8", 50),
            Toolkit::Cuda13 => ("9.5", 75),
        };
        let name = format!("sm_{sm}{}", if sm >= 90 { "a" } else { "" });
        Ok(Self { name, tools: toolkit.bin()?, ptx_version, oldest })
    }

    fn ptxas(&self, ptx: &Path, cubin: &Path) -> Command {
        let mut command = Command::new(self.tools.join("ptxas"));
        command.args(["-w", "-arch", &self.name]).arg(ptx).arg("-o").arg(cubin);
        command
    }
}

/// Runs `make` unless `output` came from the same text. File times differ between checkouts.
fn unless_current(
    source: &Path,
    output: &Path,
    make: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let text = fs::read(source)?;
    let stamp = output.with_extension("source");
    if output.exists() && fs::read(&stamp).is_ok_and(|old| old == text) {
        return Ok(());
    }
    let partial = output.with_extension("partial");
    make(&partial)?;
    fs::rename(partial, output)?;
    Ok(fs::write(stamp, text)?)
}

/// Runs a compiler, and returns its complaints if it failed.
fn complaints(command: &mut Command) -> Result<Option<String>> {
    let output = command.output().with_context(|| {
        format!("cannot run {}; is the toolkit installed?", command.get_program().display())
    })?;
    if output.status.success() {
        return Ok(None);
    }
    Ok(Some(format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr))))
}

fn succeed(command: &mut Command) -> Result<()> {
    complaints(command)?.map_or(Ok(()), |text| bail!(text))
}

fn compile_cuda(
    source: &Path,
    name: &str,
    target: &Target,
    cache: &Path,
    cubin: &Path,
) -> Result<()> {
    let (nvcc_flags, ptxas_flags): (&[&str], &[&str]) = match name {
        "debug" => (&["-G"], &["-g", "--dont-merge-basicblocks", "--return-at-end"]),
        "relocatable" => (&["-rdc=true"], &["-c"]),
        _ => (&[], &[]),
    };
    let ptx = cache.join(format!("{name}.compute_{}.ptx", target.oldest));
    unless_current(source, &ptx, |partial| {
        let mut nvcc = Command::new(target.tools.join("nvcc"));
        nvcc.args(["-w", "-ptx", &format!("-arch=compute_{}", target.oldest)]).args(nvcc_flags);
        succeed(nvcc.arg(source).arg("-o").arg(partial))
    })?;
    succeed(target.ptxas(&ptx, cubin).args(ptxas_flags))
}

/// Offers ptxas every variant of every pattern, and compiles those that it accepts.
fn compile_patterns(source: &Path, target: &Target, cubin: &Path) -> Result<()> {
    let mut module = Module::parse(&fs::read_to_string(source)?)?;
    let ptx = cubin.with_extension("ptx");
    let mut reasons = BTreeMap::new();
    for _ in 0..MAX_ROUNDS {
        let listing = module.listing(target.ptx_version, &target.name);
        fs::write(&ptx, &listing.text)?;
        let Some(errors) = complaints(&mut target.ptxas(&ptx, cubin))? else {
            let accepted = module.pattern_lines();
            let idle = reasons.iter().filter(|(line, _)| !accepted.contains(line));
            let report: String = idle.map(|(line, why)| format!("{line}\t{why}\n")).collect();
            return Ok(fs::write(cubin.with_extension("idle"), report)?);
        };
        let mut rejected = BTreeSet::new();
        for (line, reason) in errors.lines().filter_map(located_error) {
            if let Some(&variant) = listing.variant_at_line.get(&line) {
                reasons.entry(module.pattern_line(variant)).or_insert_with(|| reason.to_owned());
                rejected.insert(variant);
            }
        }
        if rejected.is_empty() {
            let variant = first_failing_variant(&module, target, &ptx, cubin)?;
            let (line, reason) = (module.pattern_line(variant), errors.replace('\n', " "));
            eprintln!("{}:{line}: {} drops a variant: {reason}", source.display(), target.name);
            reasons.insert(line, reason);
            rejected.insert(variant);
        }
        module.remove(&rejected);
    }
    bail!("ptxas still finds errors after {MAX_ROUNDS} rounds")
}

/// Bisects a failure that names no line, such as a crash of ptxas.
fn first_failing_variant(
    module: &Module,
    target: &Target,
    ptx: &Path,
    cubin: &Path,
) -> Result<usize> {
    let failure = |count| {
        fs::write(ptx, module.first(count).listing(target.ptx_version, &target.name).text)?;
        complaints(&mut target.ptxas(ptx, cubin))
    };
    if let Some(errors) = failure(0)? {
        bail!(errors);
    }
    let (mut good, mut bad) = (0, module.len());
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        *(if failure(middle)?.is_some() { &mut bad } else { &mut good }) = middle;
    }
    Ok(good)
}

/// Reads `ptxas x.ptx, line 12; error : why`.
fn located_error(message: &str) -> Option<(usize, &str)> {
    let (line, rest) = message.split_once(", line ")?.1.split_once("; ")?;
    let (severity, reason) = rest.split_once(": ")?;
    if !matches!(severity.trim(), "error" | "fatal") {
        return None;
    }
    Some((line.parse().ok()?, reason))
}

/// A pattern that every architecture rejects is probably misspelled.
fn report_idle_patterns(cubins: &[PathBuf]) -> Result<()> {
    let mut idle: BTreeMap<String, BTreeMap<usize, String>> = BTreeMap::new();
    for cubin in cubins {
        let Ok(report) = fs::read_to_string(cubin.with_extension("idle")) else { continue };
        let mut here = BTreeMap::new();
        for (line, reason) in report.lines().filter_map(|row| row.split_once('\t')) {
            here.insert(line.parse()?, reason.to_owned());
        }
        let name = cubin.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        if let Some(elsewhere) = idle.get(&name) {
            here.retain(|line, _| elsewhere.contains_key(line));
        }
        idle.insert(name, here);
    }
    for (name, lines) in idle {
        for (line, reason) in lines {
            eprintln!("{name}.txt:{line}: no architecture accepts this pattern: {reason}");
        }
    }
    Ok(())
}
