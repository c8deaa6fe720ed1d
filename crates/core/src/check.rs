//! The gate: every finding of a selection, against a baseline, and all that it could not check.

mod baseline;
mod examination;
mod gaps;
mod options;
mod patterns;
mod prediction;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use cubinscope_api::words::counted;
use cubinscope_api::{CheckReport, Evidence, FindingCode, Gap, ImageKind, Unchecked, Warning};

pub use self::baseline::{Baseline, BaselineError};
pub use self::examination::Examination;
use self::examination::IN_A_CUBIN;
pub use self::options::CheckOptions;
pub use self::prediction::{Doubt, Predicted};
use crate::selection::{Selection, SelectionError};
use crate::{Emit, Error, Function, Module, Runner, Workspace};

impl Selection {
    /// Narrows the selection to what the GPUs load, and checks that.
    pub fn check(
        &mut self,
        options: &CheckOptions,
        baseline: Option<&Baseline>,
        runner: &impl Runner,
    ) -> Result<CheckReport, SelectionError> {
        let mut report = CheckReport {
            unchecked: [options.lacks(), self.workspace.unread(options)].concat(),
            ..CheckReport::default()
        };
        self.judge_compatibility(options, &mut report);
        match self.examine(options, runner, &mut report) {
            // The cubin that one GPU loads may be unreadable, and the verdict on another still stands.
            Err(SelectionError::Unreadable(error)) if !report.compatibility.is_empty() => {
                let mut unread = self.skipped().unchecked();
                unread.push(error.unchecked());
                let counting = |unchecked| Unchecked { affects_gate: true, ..unchecked };
                report.unchecked.extend(unread.into_iter().map(counting));
            }
            outcome => outcome?,
        }
        report.unchecked.extend(self.undecoded_images(options));
        if let Some(baseline) = baseline {
            baseline.compare(&mut report.findings, &report.identities);
            let all = report.findings.len();
            report.findings.retain(|finding| !finding.is_in_baseline());
            report.in_baseline = Some(all - report.findings.len());
        }
        baseline::keep_needed(&mut report.identities, &report.findings);
        report.findings.sort_by_key(|finding| (!options.fails_on(finding), finding.rank()));
        report.failed = report.findings.iter().any(|finding| options.fails_on(finding));
        let mut seen = HashSet::new();
        report.unchecked.sort_by_key(|unchecked| !unchecked.affects_gate);
        report.unchecked.retain(|unchecked| seen.insert(unchecked.message()));
        Ok(report)
    }

    /// The driver sees every architecture, so only a filter by name plays a part here.
    fn judge_compatibility(&self, options: &CheckOptions, report: &mut CheckReport) {
        if options.gpus.is_empty() && options.driver.is_none() {
            return;
        }
        let fatbins = self.workspace.fatbins(|name| self.has_function(name));
        let mut gpus: Vec<_> = options.gpus.iter().copied().map(Some).collect();
        if gpus.is_empty() {
            gpus.push(None);
        }
        for gpu in gpus {
            let judgement = fatbins.judge(&self.workspace, gpu, options.driver);
            report.compatibility.extend(judgement.compatibility);
            report.findings.extend(judgement.findings);
            for Warning { what, reason, .. } in judgement.unjudged {
                report.unchecked.push(Unchecked { what, reason, affects_gate: true });
            }
        }
    }

    fn examine(
        &mut self,
        options: &CheckOptions,
        runner: &impl Runner,
        report: &mut CheckReport,
    ) -> Result<(), SelectionError> {
        let workspace = self.workspace.clone();
        // PTX beside its cubin is the same code again.
        let assembled = workspace.assembled_families(self.images());
        self.retain(|image| {
            image.kind == ImageKind::Cubin || !assembled.contains(&workspace.first_of_family(image))
        });
        let gpus_of_image = self.keep_cubins_for(&options.gpus);
        let work = |module: &Module, functions: &[Function], emit: Emit<_, SelectionError>| {
            let gpus = gpus_of_image.get(&module.image().index).cloned().unwrap_or_default();
            let found = workspace.examine(functions, &CheckOptions { gpus, ..options.clone() });
            let identities = module.identities(functions.iter().map(Function::index));
            emit((found, identities, workspace.faults(module)))
        };
        let (mut all, mut damaged) = (Examination::default(), Vec::new());
        // A library holds each name once for every architecture.
        let mut names = HashSet::<Arc<str>>::new();
        self.each_module(runner, work, |(found, identities, faults)| {
            all.merge(found);
            damaged.extend(faults);
            for mut identity in identities {
                match names.get(&identity.name) {
                    Some(name) => identity.name = name.clone(),
                    None => drop(names.insert(identity.name.clone())),
                }
                report.identities.push(identity);
            }
            Ok(())
        })?;
        for unchecked in self.skipped().unchecked().into_iter().chain(damaged) {
            report.unchecked.push(Unchecked { affects_gate: options.is_gate(), ..unchecked });
        }
        report.unchecked.extend(all.unchecked());
        report.findings.extend(all.into_findings());
        Ok(())
    }

    fn undecoded_images(&self, options: &CheckOptions) -> Vec<Unchecked> {
        let mut counts = BTreeMap::<_, u32>::new();
        for image in self.undecoded() {
            *counts.entry((self.workspace.file_of(image), image.kind.name())).or_default() += 1;
        }
        let affects_gate = options.rests_on(&IN_A_CUBIN) || options.rests_on(&[Evidence::Build]);
        let unchecked = |((file, kind), images)| Unchecked {
            what: format!("{} in {file}", counted(images, &format!("{kind} image"))),
            reason: "this kind is not decoded, and no cubin of the same code is beside it"
                .to_owned(),
            affects_gate,
        };
        counts.into_iter().map(unchecked).collect()
    }
}

impl Workspace {
    /// What could not be read and may hide a finding, whatever is selected.
    pub fn unread(&self, options: &CheckOptions) -> Vec<Unchecked> {
        let mut unread = self.left_out(Gap::Code, options.is_gate());
        let affects_gate = options.rests_on(&[Evidence::Run]);
        unread.extend(self.left_out(Gap::Launches, affects_gate));
        for unchecked in self.unread_launches() {
            unread.push(Unchecked { affects_gate, ..unchecked });
        }
        unread
    }

    /// The warnings of one kind.
    pub(crate) fn left_out(&self, gap: Gap, affects_gate: bool) -> Vec<Unchecked> {
        let warnings = self.warnings().iter().filter(|warning| warning.gap == gap).cloned();
        warnings.map(|it| Unchecked { what: it.what, reason: it.reason, affects_gate }).collect()
    }
}

impl CheckOptions {
    /// The gates that can never fire with these options.
    fn lacks(&self) -> Vec<Unchecked> {
        let mut lacks = Vec::new();
        for &code in &self.deny {
            let flag = match code.evidence() {
                Evidence::Gpu if self.gpus.is_empty() => "--gpu",
                Evidence::Driver if self.driver.is_none() => "--driver",
                Evidence::Registers if self.max_registers.is_none() => "--max-registers",
                _ if code == FindingCode::MissingInstruction && self.require.is_empty() => {
                    "--require"
                }
                _ if code == FindingCode::ForbiddenInstruction && self.forbid.is_empty() => {
                    "--forbid"
                }
                _ => continue,
            };
            let (what, reason) = (format!("--deny {}", code.name()), format!("it needs {flag}"));
            lacks.push(Unchecked { what, reason, affects_gate: true });
        }
        lacks
    }
}

impl Error {
    /// The same as something that an answer left out.
    pub fn unchecked(&self) -> Unchecked {
        let (what, reason) = match self {
            Self::Unreadable { name, reason } => (name.clone(), reason.clone()),
            other => ("The input".to_owned(), other.to_string().trim_end_matches('.').to_owned()),
        };
        Unchecked { what, reason, affects_gate: false }
    }
}
