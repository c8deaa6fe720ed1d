//! Pseudo-code against the kernel that it came from: nvcc compiles it again, and both are run on
//! the same data. Then, how much of real libraries is lifted, and how it reads.

mod cases;
mod libraries;
mod rebuild;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cubinscope_core::{Function, short_name};
use cubinscope_emulate::Fault;
use cubinscope_sass::{Class, Mnemonic};

use crate::corpus::{self, Set};
use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::wheels;
use cases::Case;

const PROGRAMS: [&str; 3] = ["src/access.cu", "src/tour.cu", "pseudo/idioms.cu"];
const LEAST_COMPILED: f64 = 0.95;

#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures.
    #[arg(long, value_delimiter = ',', default_value = "80,90,120")]
    sm: Vec<u32>,
    /// Only the sources whose path has one of these texts, such as access,held-out. `wheels` is the libraries.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Of the libraries, take one cubin in so many.
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// Write both builds and their launches here, with a script that runs them on a GPU.
    #[arg(long)]
    export: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    kernels: usize,
    compiled: usize,
    same: usize,
    different: usize,
    /// The kernels that were not proved, by the reason.
    rest: BTreeMap<String, Vec<String>>,
}

pub fn run(args: Args) -> Result<()> {
    let mut checks = Checks::default();
    let is_wanted =
        |name: &str| args.only.is_empty() || args.only.iter().any(|it| name.contains(it));
    let mut tallies = Vec::new();
    for &sm in &args.sm {
        let (mut programs, mut patterns) = (Tally::default(), Tally::default());
        for source in PROGRAMS.into_iter().filter(|source| is_wanted(source)) {
            let text = fs::read_to_string(root().join("tests/fixtures").join(source))?;
            let cubin =
                rebuild::compile(&text, &format!("sm_{sm}"))?.map_err(anyhow::Error::msg)?;
            programs.add(source, &cubin, &text, args.export.as_deref())?;
        }
        for (set, name) in [(Set::Seed, "corpus/seed"), (Set::HeldOut, "corpus/held-out")] {
            if args.only.is_empty() || args.only.iter().any(|it| it.starts_with("corpus")) {
                for cubin in corpus::build(set, sm)? {
                    let stem = cubin.file_stem().context("a cubin has no name")?.to_string_lossy();
                    let label = format!("{name}/{stem}");
                    if is_wanted(&label) {
                        patterns.add(&label, &cubin, "", args.export.as_deref())?;
                    }
                }
            }
        }
        tallies.extend([(sm, "programs", programs), (sm, "corpus", patterns)]);
    }
    tallies.retain(|it| it.2.kernels > 0);
    let columns = ["GPU", "From", "Kernels", "Compile again", "Same outputs", "Differ", "Not run"];
    report::table("Pseudo-code, compiled again", &columns);
    for (sm, from, it) in &tallies {
        let figures =
            [it.kernels, it.compiled, it.same, it.different, it.compiled - it.same - it.different];
        report::row(&[&format!("sm_{sm}"), from, &figures.map(count).join(" | ")]);
    }
    for (sm, from, it) in &tallies {
        for (reason, kernels) in &it.rest {
            println!("sm_{sm}: {reason}: {}", kernels.join(", "));
        }
        checks.check(it.different == 0, format!("sm_{sm}, {from}: no kernel gives other outputs"));
        let share = it.compiled as f64 / it.kernels as f64;
        checks.check(share >= LEAST_COMPILED, format!("sm_{sm}, {from}: 95% compile again"));
    }
    if is_wanted("wheels") {
        libraries::measure(args.every, &mut checks)?;
    }
    checks.finish()
}

fn functions_of(cubin: &Path) -> Result<Vec<Function>> {
    let module = wheels::open(cubin)?.module(0)?;
    let all = (0..module.names().count()).map(|index| Function::new(Arc::clone(&module), index));
    Ok(all.collect::<Result<_, _>>()?)
}

/// Whether it has a matrix, texture or bulk instruction.
fn is_exempt(function: &Function) -> bool {
    let code = function.code();
    (0..code.len()).filter_map(|row| code.get(row)).any(|it| match it.class() {
        Some(Class::Tensor | Class::Texture) => true,
        Some(Class::AsyncCopy) => {
            !matches!(it.mnemonic(), Some(Mnemonic::LDGSTS | Mnemonic::LDGDEPBAR))
        }
        _ => false,
    })
}

impl Tally {
    fn add(
        &mut self,
        label: &str,
        cubin: &Path,
        source: &str,
        export: Option<&Path>,
    ) -> Result<()> {
        let mut kernels = functions_of(cubin)?;
        kernels.retain(|it| it.is_kernel() && !is_exempt(it));
        for (original, rebuilt) in kernels.iter().zip(rebuild::rebuild(&kernels)?) {
            self.kernels += 1;
            let reason = match rebuilt {
                Err(reason) => Some(format!("not compiled, {reason}")),
                Ok(path) => {
                    self.compiled += 1;
                    let all = functions_of(&path)?;
                    let rebuilt = all.iter().find(|it| it.name() == original.name());
                    let rebuilt =
                        rebuilt.with_context(|| format!("nvcc left out {}", original.name()))?;
                    let (reason, safe) =
                        self.compare(original, rebuilt, cases::of(original, source))?;
                    if let Some(folder) = export {
                        cases::export(folder, original, [cubin, &path], &safe)?;
                    }
                    reason
                }
            };
            if let Some(reason) = reason {
                let name = format!("{label} {}", short_name(original.name()));
                self.rest.entry(reason).or_default().push(name);
            }
        }
        Ok(())
    }

    /// Why it is not proved, and the cases that the original ran to their end.
    fn compare(
        &mut self,
        original: &Function,
        rebuilt: &Function,
        cases: Vec<Case>,
    ) -> Result<(Option<String>, Vec<Case>)> {
        let [ours, theirs] = [original, rebuilt].map(|it| it.program().map(Arc::new));
        let (ours, theirs) = ours.zip(theirs).context("the emulator cannot read a kernel")?;
        let describe = |function: &Function, fault| match fault {
            Fault::Unknown { row } => {
                let mnemonic = function.code().get(row).and_then(|it| it.mnemonic());
                format!(
                    "needs an unknown value at {}",
                    mnemonic.map_or("a word".into(), |it| format!("{it:?}"))
                )
            }
            Fault::OutOfBounds { .. } => "leaves its buffers".to_owned(),
            Fault::Trap { .. } => "traps".to_owned(),
            Fault::Stopped => "does not end".to_owned(),
        };
        let (mut safe, mut not_run, mut difference) = (Vec::new(), None, None);
        let mut has_output = false;
        for case in cases {
            let expected = match case.run(&ours) {
                Ok(buffers) => buffers,
                Err(fault) => {
                    not_run = Some(format!("not run, the original {}", describe(original, fault)));
                    continue;
                }
            };
            match case.run(&theirs) {
                Ok(found) if found == expected => has_output |= expected != case.buffers(),
                Ok(found) => difference = difference.or(Some(case.difference(&expected, &found))),
                Err(fault @ Fault::Unknown { .. }) => {
                    not_run =
                        Some(format!("not run, the rebuilt kernel {}", describe(rebuilt, fault)));
                }
                Err(fault) => {
                    difference = difference.or(Some(format!("it {}", describe(rebuilt, fault))))
                }
            }
            safe.push(case);
        }
        self.different += usize::from(difference.is_some());
        self.same += usize::from(difference.is_none() && has_output);
        let reason = match difference {
            Some(difference) => Some(format!("DIFFERENT, {difference}")),
            None if has_output => None,
            None => not_run.or(Some("not run, it writes nothing".to_owned())),
        };
        Ok((reason, safe))
    }
}
