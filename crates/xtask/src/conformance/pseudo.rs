//! Pseudo-code against the kernel that it came from: nvcc compiles it again, and both are run on
//! the same data. Then, how much of real libraries is lifted, and how it reads.

mod cases;
mod compare;
mod libraries;
mod rebuild;
mod stand_ins;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cubinscope_core::{Function, short_name};
use cubinscope_sass::{Class, Mnemonic};
use cubinscope_semantics::Meaning;

use crate::corpus::{self, Set};
use crate::report::{self, Checks, count};
use crate::shell::root;
use crate::wheels;
use compare::Verdict;

const IDIOMS: &str = "pseudo/idioms.cu";
const PROGRAMS: [&str; 3] = ["src/access.cu", "src/tour.cu", IDIOMS];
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
    /// Prove the kernels of these cubins instead, on launches that are made up from their parameters.
    #[arg(long, num_args = 1.., conflicts_with_all = ["sm", "only", "every"])]
    cubin: Vec<PathBuf>,
    /// Write both builds and their launches here, with a script that runs them on a GPU.
    #[arg(long)]
    export: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    kernels: usize,
    compiled: usize,
    same: usize,
    same_with_stand_ins: usize,
    without_output: usize,
    not_run: usize,
    different: usize,
    /// The kernels that were not proved, by the reason.
    rest: BTreeMap<String, Vec<String>>,
}

pub fn run(args: Args) -> Result<()> {
    let mut checks = Checks::default();
    let is_wanted = |name: &str| {
        args.cubin.is_empty() && args.only.is_empty()
            || args.only.iter().any(|it| name.contains(it))
    };
    let mut tallies = Vec::new();
    for cubin in &args.cubin {
        let (mut tally, sm) = (Tally::default(), wheels::open(cubin)?.module(0)?.sm());
        let name = cubin.file_stem().and_then(|it| it.to_str()).context("a cubin has no name")?;
        tally.add(name, cubin, "", args.export.as_deref())?;
        tallies.push((sm, name, tally));
    }
    for &sm in args.sm.iter().filter(|_| args.cubin.is_empty()) {
        let [mut programs, mut idioms, mut patterns] = [(); 3].map(|()| Tally::default());
        for source in PROGRAMS.into_iter().filter(|source| is_wanted(source)) {
            let text = fs::read_to_string(root().join("tests/fixtures").join(source))?;
            let cubin =
                rebuild::compile(&text, &format!("sm_{sm}"))?.map_err(anyhow::Error::msg)?;
            check_shown(&text, &cubin, &mut checks)?;
            let tally = if source == IDIOMS { &mut idioms } else { &mut programs };
            tally.add(source, &cubin, &text, args.export.as_deref())?;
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
        // The idioms were written for this check, so they are held to more and make up for nothing.
        checks.check(idioms.same == idioms.kernels, format!("sm_{sm}: every idiom is proved"));
        let kernels = (programs.kernels + patterns.kernels) as f64;
        let compiled = (programs.compiled + patterns.compiled) as f64;
        checks.check(compiled >= LEAST_COMPILED * kernels, format!("sm_{sm}: 95% compile again"));
        tallies.extend([
            (sm, "programs", programs),
            (sm, "idioms", idioms),
            (sm, "corpus", patterns),
        ]);
    }
    tallies.retain(|it| it.2.kernels > 0);
    let columns = [
        "GPU",
        "From",
        "Kernels",
        "Compile again",
        "Same outputs",
        "Same with stand-ins",
        "No output",
        "Not run",
        "Differ",
    ];
    report::table("Pseudo-code, compiled again", &columns);
    for (sm, from, it) in &tallies {
        let figures = [
            it.kernels,
            it.compiled,
            it.same,
            it.same_with_stand_ins,
            it.without_output,
            it.not_run,
            it.different,
        ];
        report::row(&[&format!("sm_{sm}"), from, &figures.map(count).join(" | ")]);
    }
    for (sm, from, it) in &tallies {
        for (reason, kernels) in &it.rest {
            println!("sm_{sm}: {reason}: {}", kernels.join(", "));
        }
        checks.check(it.different == 0, format!("sm_{sm}, {from}: no kernel gives other outputs"));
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

/// `// Shows: TEXT` before a kernel says what its pseudo-code must have, as its source does.
fn check_shown(source: &str, cubin: &Path, checks: &mut Checks) -> Result<()> {
    let (functions, mut wanted) = (functions_of(cubin)?, Vec::new());
    for line in source.lines() {
        wanted.extend(line.strip_prefix("// Shows: "));
        let Some(heading) = line.strip_prefix("__global__ void ") else { continue };
        let name = heading.split('(').next().unwrap_or_default();
        let kernel = functions.iter().find(|it| short_name(it.name()) == name);
        for text in wanted.drain(..) {
            let kernel = kernel.with_context(|| format!("there is no kernel {name}"))?;
            let claim = format!("sm_{}: {name} shows {text}", kernel.module().sm());
            checks.check(kernel.pseudo().text.contains(text), claim);
        }
    }
    Ok(())
}

/// Whether it has a matrix, texture or bulk instruction.
fn is_exempt(function: &Function) -> bool {
    use Mnemonic::*;
    function.code().iter().any(|it| match (it.class(), it.mnemonic()) {
        (Some(Class::Tensor | Class::Texture), _) | (_, Some(UMEMSETS)) => true,
        (_, Some(LDSM | STSM)) => !Meaning::of(&it).is_complete(),
        (Some(Class::AsyncCopy), mnemonic) => !matches!(mnemonic, Some(LDGSTS | LDGDEPBAR)),
        _ => false,
    })
}

/// Whether it could hang a GPU on data that a stand-in lets pass.
fn may_wait(function: &Function) -> bool {
    function.code().iter().any(|it| {
        use Mnemonic::*;
        matches!(it.mnemonic(), Some(BAR | SYNCS | ARRIVES | USETMAXREG | WARPSYNC | NANOSLEEP))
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
        // With `-G`, such an instruction lies in a function of its own that the kernel calls.
        let calls_exempt = kernels.iter().any(|it| !it.is_kernel() && is_exempt(it));
        let is_only = kernels.iter().filter(|it| it.is_kernel()).count() == 1;
        kernels.retain(|it| it.is_kernel() && !is_exempt(it) && !(is_only && calls_exempt));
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
                    let found =
                        compare::compare([original, rebuilt], &cases::of(original, source))?;
                    let is_safe = found.verdict == Verdict::Same || !may_wait(original);
                    if let Some(folder) = export.filter(|_| is_safe) {
                        cases::export(folder, label, original, [cubin, &path], &found.finished)?;
                    }
                    self.count(found.verdict, &path)
                }
            };
            if let Some(reason) = reason {
                let name = format!("{label} {}", short_name(original.name()));
                self.rest.entry(reason).or_default().push(name);
            }
        }
        Ok(())
    }

    /// Gives what is to be said of the kernel, unless its outputs are plainly the same.
    fn count(&mut self, verdict: Verdict, rebuilt: &Path) -> Option<String> {
        let (count, remark) = match verdict {
            Verdict::Same => (&mut self.same, None),
            Verdict::SameWithStandIns => {
                (&mut self.same_with_stand_ins, Some("same with stand-ins".to_owned()))
            }
            Verdict::NoOutput => (&mut self.without_output, Some("no output".to_owned())),
            Verdict::NotRun(why) => (&mut self.not_run, Some(format!("not run, {why}"))),
            Verdict::Different(how) => {
                let file = rebuilt.file_stem().unwrap_or_default().display();
                (&mut self.different, Some(format!("DIFFERENT in {file}, {how}")))
            }
        };
        *count += 1;
        remark
    }
}
