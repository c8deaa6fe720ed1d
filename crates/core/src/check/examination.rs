//! Which findings some functions have, and what could not be looked at. Every front end asks here.

use cubinscope_analysis::findings::is_builtin;
use cubinscope_analysis::gpu::Gpu;
use cubinscope_api::{BlockSizeFrom, Evidence, Finding, FindingCode, ImageKind, Unchecked};
use cubinscope_sass::{MemoryOperation, Space};

use super::gaps::Gaps;
use super::{CheckOptions, Doubt, Predicted};
use crate::findings::{BuildSurvey, CodeSearch};
use crate::predict::PREDICTED_CODES;
use crate::{Function, LaunchOptions, Module, Workspace, runs_on};

/// The evidence that only a cubin holds.
pub(super) const IN_A_CUBIN: [Evidence; 5] = [
    Evidence::Instructions,
    Evidence::Pattern,
    Evidence::Registers,
    Evidence::Launch,
    Evidence::Run,
];

/// What was found in some functions. Those of different images can be made apart and merged.
#[derive(Default)]
pub struct Examination {
    /// Those about single functions.
    pub findings: Vec<Finding>,
    survey: BuildSurvey,
    gaps: Gaps,
}

/// The work on one image.
struct Examiner<'a> {
    workspace: &'a Workspace,
    options: &'a CheckOptions,
    /// Those of the options that run the image. `None` stands for the image's own.
    gpus: Vec<Option<Gpu>>,
    found: Examination,
}

impl Workspace {
    /// Examines functions of one image.
    pub fn examine(&self, functions: &[Function], options: &CheckOptions) -> Examination {
        let Some(module) = functions.first().map(Function::module) else {
            return Examination::default();
        };
        let running = options.gpus.iter().filter(|&&gpu| runs_on(module.image(), gpu));
        let mut gpus: Vec<_> = running.copied().map(Some).collect();
        if gpus.is_empty() {
            gpus.push(None);
        }
        let survey = BuildSurvey::of(self, module, functions);
        let found = Examination { survey, ..Examination::default() };
        let mut examiner = Examiner { workspace: self, options, gpus, found };
        match functions {
            [only] => examiner.function(only),
            // What is worked out for one function is freed before the next.
            _ => {
                for function in functions {
                    examiner.function(&function.fresh());
                }
            }
        }
        examiner.found
    }

    /// What is damaged in an image that could still be read, or beside it.
    pub fn faults(&self, module: &Module) -> Vec<Unchecked> {
        let mut faults = Vec::new();
        if let Err(error) = &module.triton {
            faults.push(error.unchecked());
        }
        if let Some(damage) = module.damage() {
            let (what, reason) =
                (self.image_name(module.image().index), format!("it is damaged: {damage}"));
            faults.push(Unchecked { what, reason, affects_gate: false });
        }
        faults
    }
}

impl Examination {
    pub fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.survey.merge(other.survey);
        self.gaps.merge(other.gaps);
    }

    /// The findings about how the functions were built, each for a whole library and architecture.
    pub fn build_findings(&self) -> Vec<Finding> {
        self.survey.findings()
    }

    /// The findings of both kinds, the weightiest first.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.extend(self.survey.findings());
        self.findings.sort_by_key(Finding::rank);
        self.findings
    }

    pub fn unchecked(&self) -> Vec<Unchecked> {
        self.gaps.unchecked()
    }
}

impl Examiner<'_> {
    fn function(&mut self, function: &Function) {
        let mut search = self.workspace.search_code(function);
        if function.module().image().kind == ImageKind::Ptx {
            self.found.findings.append(&mut search.findings);
            let reason = "only PTX is here, which has no registers, spills or machine instructions \
                          until `ptxas` assembles it";
            return self.gap(function, reason, self.options.rests_on(&IN_A_CUBIN));
        }
        if function.is_kernel() || !is_builtin(function.name()) {
            self.instructions(function, &search);
        }
        search.findings.extend(self.workspace.measured_findings(function));
        let mut predicted = Predicted::default();
        if function.is_kernel() {
            predicted = self.workspace.predicted(function, self.options);
            search.findings.append(&mut predicted.findings);
        }
        self.workspace.weigh_by_samples(function, &mut search.findings);
        self.found.findings.extend(search.findings);
        self.patterns(function);
        self.registers(function);
        if function.is_kernel() {
            self.launches(function);
            self.runs(function, &predicted.doubts);
        }
    }

    /// Notes what the search of the instructions could not see.
    fn instructions(&mut self, function: &Function, search: &CodeSearch) {
        let (module, code, options) = (function.module(), function.code(), self.options);
        let recorded = module.unmeasured_resources(function.index());
        let has_local_memory = recorded.stack != Some(0) || recorded.local != Some(0);
        let is_local = |code| matches!(code, FindingCode::Spill | FindingCode::LocalArray);
        if search.has_unknown_words {
            let affects_gate = options.gates_any(|code| {
                code.evidence() == Evidence::Instructions && (has_local_memory || !is_local(code))
            });
            return self.gap(function, why_undecoded(function), affects_gate);
        }
        if module.is_unoptimised()
            && (options.gates(FindingCode::IntegerDivision)
                || has_local_memory && options.gates(FindingCode::LocalArray))
        {
            self.gap(function, "divisions and arrays are not looked for in unoptimised code", true);
        }
        if search.was_cut_short {
            let follows_values = |code| {
                matches!(
                    code,
                    FindingCode::LocalArray
                        | FindingCode::Fp64InFloat
                        | FindingCode::IntegerDivision
                )
            };
            self.gap(
                function,
                "it is too large for all its values to be followed",
                options.gates_any(follows_values),
            );
        }
        if search.lacks_ptx && options.gates(FindingCode::SetmaxnregIgnored) {
            let reason = "only the PTX shows an ignored `setmaxnreg`; build with `-lineinfo`, which keeps it";
            self.gap(function, reason, true);
        }
        let has_spill = search.findings.iter().any(|finding| finding.code == FindingCode::Spill);
        if has_local_memory
            && !has_spill
            && module.resources(function.index()).spilled().is_none()
            && module.damage().is_none()
        {
            let mut accesses = code.iter().filter_map(|instruction| instruction.memory_access());
            if accesses.any(|it| (it.space, it.operation) == (Space::Local, MemoryOperation::Load))
            {
                let reason = "local memory is used, and this binary does not mark which of that is spills \
                              (CUDA 12.6 and later do)";
                self.gap(function, reason, options.gates(FindingCode::Spill));
            }
        }
    }

    fn patterns(&mut self, function: &Function) {
        let CheckOptions { require, forbid, .. } = self.options;
        if require.is_empty() && forbid.is_empty() {
            return;
        }
        let (findings, is_settled) = function.search_patterns(require, forbid);
        self.found.findings.extend(findings);
        if !is_settled {
            self.gap(function, why_undecoded(function), true);
        }
    }

    fn registers(&mut self, function: &Function) {
        let Some(most) = self.options.max_registers else { return };
        self.found.findings.extend(function.excess_registers(most));
        if function.module().unmeasured_resources(function.index()).registers.is_none() {
            self.gap(function, "the number of registers is not recorded", true);
        }
    }

    fn launches(&mut self, kernel: &Function) {
        let is_gated = self.options.gates(FindingCode::LaunchTooLarge);
        for gpu in self.gpus.clone() {
            let options = LaunchOptions { gpu, ..self.options.launch };
            let launch = match self.workspace.launch(kernel, &options) {
                Ok(launch) => launch,
                Err(error) if is_gated => {
                    let reason = format!("the launch cannot be judged: {error}");
                    return self.gap(kernel, reason.trim_end_matches('.'), true);
                }
                Err(_) => return,
            };
            let is_denied = self.options.deny.contains(&FindingCode::LaunchTooLarge);
            if let Some(failure) = launch.failure() {
                self.found.findings.push(kernel.locate_entry(failure));
            } else if is_denied && launch.block_size_from() == BlockSizeFrom::Assumed {
                self.gap(kernel, "the block size is not known; give it with --block-size", true);
            } else if is_denied && launch.lacks_dynamic_shared() {
                let reason = "the dynamic shared memory is not known; give it with --dynamic-shared, \
                              or keep Triton's JSON beside the cubin";
                if uses_only_dynamic_shared(kernel) {
                    self.gap(kernel, reason, true);
                }
            }
        }
    }

    /// Notes the gates that need counts of this kernel, which were neither measured nor predicted.
    fn runs(&mut self, kernel: &Function, doubts: &[(FindingCode, Doubt)]) {
        for code in FindingCode::ALL.into_iter().filter(|code| code.evidence() == Evidence::Run) {
            let doubt = doubts.iter().find(|doubt| doubt.0 == code).map(|doubt| &doubt.1);
            if !self.options.deny.contains(&code) {
                // Whoever gives a block size wants to hear of a stride that is an argument.
                if let Some(Doubt::Arguments(reason)) = doubt
                    && self.options.launch.block.is_some()
                {
                    self.gap(kernel, reason, false);
                }
                continue;
            }
            let Some(unmeasured) = self.workspace.why_unmeasured(kernel, code) else { continue };
            match doubt {
                Some(Doubt::NotRun(reason)) => {
                    self.gap(
                        kernel,
                        &format!("{unmeasured}. It is not predicted, since {reason}"),
                        true,
                    );
                }
                Some(Doubt::Arguments(reason) | Doubt::Other(reason)) => {
                    self.gap(kernel, reason, true)
                }
                None if PREDICTED_CODES.contains(&code) => {}
                None => self.gap(kernel, &unmeasured, true),
            }
        }
    }

    fn gap(&mut self, function: &Function, reason: &str, affects_gate: bool) {
        self.found.gaps.add(self.workspace, function, reason, affects_gate);
    }
}

fn why_undecoded(function: &Function) -> &'static str {
    if function.code().has_tables() {
        "some instructions are not known to the decoder"
    } else {
        "the decoder does not know this architecture"
    }
}

fn uses_only_dynamic_shared(kernel: &Function) -> bool {
    let mut accesses = kernel.code().iter().filter_map(|instruction| instruction.memory_access());
    kernel.module().unmeasured_resources(kernel.index()).shared == Some(0)
        && accesses.any(|access| access.space == Space::Shared)
}
