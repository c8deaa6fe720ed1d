//! `cubinscope check`

mod text;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cubinscope_api::{Compatibility, Finding, FindingCode, ImageKind, Severity};
use cubinscope_core::{Baseline, BuildSurvey, Function, Gpu, Version, Workspace, decode_text};
use serde::{Deserialize, Serialize};

use crate::launch::{LaunchArgs, with_triton_json};
use crate::output::Output;
use crate::selection::{Files, Filters, Selection, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::{files, status};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Will it run on this GPU? A product such as "RTX 5090", or a compute capability. It may be repeated.
    #[arg(long, value_name = "NAME")]
    gpu: Vec<Gpu>,
    /// Will this driver load it? The CUDA version that nvidia-smi shows, or a driver such as 550.54.
    #[arg(long, value_name = "CUDA-VERSION", value_parser = Version::of_driver)]
    driver: Option<Version>,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Fail if a function has more registers than this.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=255))]
    max_registers: Option<u32>,
    /// Fail on findings with this code. It may be repeated, or be a list with commas.
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code_parser())]
    deny: Vec<FindingCode>,
    /// Count only what is new or worse than in this older binary, or in its saved `check --json`.
    #[arg(long, value_name = "OLD-FILE", value_hint = clap::ValueHint::AnyPath)]
    baseline: Option<PathBuf>,
    /// Print every finding, not only the weightiest.
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

fn code_parser() -> impl TypedValueParser<Value = FindingCode> {
    PossibleValuesParser::new(FindingCode::ALL.map(FindingCode::name)).try_map(|name| {
        FindingCode::ALL.into_iter().find(|code| code.name() == name).context("no such code")
    })
}

#[derive(Default, Serialize)]
struct Report {
    /// The weightiest first. With a baseline, only those that are new or worse.
    findings: Vec<Finding>,
    /// One for each `--gpu`.
    compatibility: Vec<Compatibility>,
    /// How many findings the baseline has too.
    in_baseline: Option<usize>,
    failed: bool,
}

pub fn run(args: Args, output: &mut Output) -> Result<()> {
    let workspace = files::open(&with_triton_json(&args.files.paths))?;
    let mut selection = args.files.filters.select(workspace, Wanted::Everything)?;
    let baseline = args.baseline.as_deref().map(|path| args.read_baseline(path)).transpose()?;
    let mut report = args.examine(&mut selection)?;
    if let Some(baseline) = &baseline {
        let all = report.findings.len();
        report.findings.retain(|finding| !baseline.covers(finding));
        report.in_baseline = Some(all - report.findings.len());
    }
    report.findings.sort_by_key(|finding| (!args.fails_on(finding), finding.rank()));
    report.failed = report.findings.iter().any(|finding| args.fails_on(finding));
    output.gate_failed = report.failed;
    if !selection.images().any(|image| image.kind == ImageKind::Cubin) {
        status::note("There is no machine code here, so spills and other costs are not checked.");
    }
    if output.json {
        return output.print_json(&report);
    }
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let printer = text::Printer { args: &args, sources, baseline };
    output.print(printer.write(&mut output.text(), &report))
}

impl Args {
    fn fails_on(&self, finding: &Finding) -> bool {
        finding.severity == Severity::Error || self.deny.contains(&finding.code)
    }

    fn examine(&self, selection: &mut Selection) -> Result<Report> {
        let mut report = self.judge_compatibility(selection);
        let gpus_of_image = self.narrow(selection);
        let workspace = &selection.workspace;
        let mut survey = BuildSurvey::default();
        selection.each_module(
            |module, functions, emit| {
                let gpus = gpus_of_image.get(&module.image().index).map_or(&[][..], Vec::as_slice);
                let mut findings = Vec::new();
                for function in functions.iter().filter(|_| module.image().kind == ImageKind::Cubin)
                {
                    self.examine_function(workspace, function, gpus, &mut findings)?;
                }
                emit((findings, BuildSurvey::of(workspace, module, functions)))
            },
            |(findings, part)| {
                report.findings.extend(findings);
                survey.merge(part);
                Ok(())
            },
        )?;
        report.findings.extend(survey.findings());
        Ok(report)
    }

    /// The driver sees every architecture, so `--arch` plays no part here.
    fn judge_compatibility(&self, selection: &Selection) -> Report {
        let mut report = Report::default();
        if self.gpu.is_empty() && self.driver.is_none() {
            return report;
        }
        let workspace = &selection.workspace;
        let fatbins = workspace.fatbins(|name| selection.has_function(name));
        for &gpu in &self.gpu {
            report.compatibility.push(fatbins.verdict(gpu));
            report.findings.extend(fatbins.findings(gpu));
        }
        if let Some(driver) = self.driver {
            let gpus =
                self.gpu.iter().copied().map(Some).chain(self.gpu.is_empty().then_some(None));
            report
                .findings
                .extend(gpus.flat_map(|gpu| fatbins.driver_findings(workspace, gpu, driver)));
        }
        report
    }

    /// Keeps the cubins that matter on the GPUs, or PTX if there is no cubin. Returns the GPUs that load each.
    fn narrow(&self, selection: &mut Selection) -> HashMap<usize, Vec<Gpu>> {
        let mut gpus_of_image = HashMap::<_, Vec<_>>::new();
        if self.files.filters.arch.is_some() {
            gpus_of_image.extend(selection.images().map(|image| (image.index, self.gpu.clone())));
        } else {
            for (image, gpu) in selection.workspace.cubins_for(&self.gpu) {
                gpus_of_image.entry(image).or_default().push(gpu);
            }
        }
        if selection.images().any(|image| image.kind == ImageKind::Cubin) {
            selection.retain(|image| {
                image.kind == ImageKind::Cubin
                    && (self.gpu.is_empty() || gpus_of_image.contains_key(&image.index))
            });
        }
        for (&image, gpus) in &mut gpus_of_image {
            gpus.retain(|&gpu| cubinscope_core::runs_on(&selection.workspace.images()[image], gpu));
        }
        gpus_of_image
    }

    fn examine_function(
        &self,
        workspace: &Workspace,
        function: &Function,
        gpus: &[Gpu],
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        findings.extend(function.fresh().findings());
        findings.extend(workspace.measured_findings(function));
        findings.extend(self.max_registers.and_then(|most| function.excess_registers(most)));
        let own_gpu = Gpu::of(function.module().sm()).filter(|_| gpus.is_empty());
        for gpu in gpus.iter().copied().chain(own_gpu).filter(|_| function.is_kernel()) {
            findings.extend(workspace.launch_failure(
                function,
                &cubinscope_core::LaunchOptions { gpu: Some(gpu), ..self.launch.options() },
            )?);
        }
        Ok(())
    }

    fn read_baseline(&self, path: &Path) -> Result<Baseline> {
        let findings = match saved_findings(path) {
            Some(findings) => findings,
            // A kernel or an architecture that the filters name may be new, so they do not apply.
            None => files::open(&[path.to_owned()]).and_then(|workspace| {
                let mut selection = Filters::default().select(workspace, Wanted::Everything)?;
                let arch = self.files.filters.arch.as_ref();
                selection.retain(|image| arch.is_none_or(|arch| image.is_for(*arch)));
                Ok(self.examine(&mut selection)?.findings)
            }),
        };
        Ok(Baseline::new(&findings.context("--baseline")?))
    }
}

/// `None` unless the file looks like JSON.
fn saved_findings(path: &Path) -> Option<Result<Vec<Finding>>> {
    #[derive(Deserialize)]
    struct Saved {
        findings: Vec<Finding>,
        in_baseline: Option<usize>,
    }
    let mut start = Vec::new();
    let file = fs::File::open(path).ok().filter(|_| path.is_file())?;
    std::io::Read::read_to_end(&mut std::io::Read::take(file, 64), &mut start).ok()?;
    decode_text(&start).trim_start().starts_with('{').then(|| {
        let saved: Saved = serde_json::from_str(&decode_text(&fs::read(path)?))
            .with_context(|| format!("{} is not the output of `check --json`", path.display()))?;
        anyhow::ensure!(
            saved.in_baseline.unwrap_or(0) == 0,
            "{} was itself made with --baseline, so it lacks findings. Save it without.",
            path.display()
        );
        Ok(saved.findings)
    })
}
