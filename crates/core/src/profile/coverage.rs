//! Which kernels the open profiles can speak for, so that a gate never passes one that was not measured.

use cubinscope_api::{FindingCode, Target, Unchecked};

use super::{Measurement, by_kernel};
use crate::{Error, Function, Workspace};

/// What the launches of one kernel measured.
pub(super) struct Coverage {
    /// Why they could not be read.
    fault: Option<Unchecked>,
    /// The findings that their counters can show.
    codes: Vec<FindingCode>,
    /// The digests of the code that the counts lie on, the kernel's first.
    code: Vec<(Target, u64)>,
}

impl Coverage {
    pub fn of(measurement: &Result<Measurement, Error>) -> Self {
        match measurement {
            Ok(measurement) => {
                let functions = measurement.functions.iter();
                let code = functions.filter_map(|function| function.decoded.as_ref()).map(digest);
                Self { fault: None, codes: measurement.judged_codes(), code: code.collect() }
            }
            Err(error) => {
                Self { fault: Some(error.unchecked()), codes: Vec::new(), code: Vec::new() }
            }
        }
    }
}

fn digest(function: &Function) -> (Target, u64) {
    (function.module().target(), function.module().digest(function.index()).0)
}

impl Workspace {
    /// Whether a profile holds the counters that would show this finding in this very code.
    pub(crate) fn is_measured(&self, function: &Function, code: FindingCode) -> bool {
        let mut kernels = self.judgements(function).into_iter();
        kernels.any(|kernel| {
            kernel.coverage.codes.contains(&code)
                && kernel.coverage.code.contains(&digest(function))
        })
    }

    /// `None` if it was measured, or if it need not be: a report carries kernels that never ran, and a
    /// binary those for other GPUs.
    pub(crate) fn why_unmeasured(&self, kernel: &Function, code: FindingCode) -> Option<String> {
        if self.is_measured(kernel, code) {
            return None;
        }
        let file = self.file_of(kernel.module().image());
        let judgements = self.judgements(kernel);
        let Some(coverage) = judgements.first().map(|judgement| &judgement.coverage) else {
            if self.profile_names().any(|name| name == file) && !self.launches().is_empty() {
                return None;
            }
            let lack = match self.launches() {
                [] => "no profile is open; give an .ncu-rep as a further file",
                _ => "no launch of the profile ran this code",
            };
            return Some(format!("`{}` needs a run, and {lack}", code.name()));
        };
        if coverage.code.contains(&digest(kernel)) {
            return Some(format!(
                "the profile lacks the counters for `{}`; record it with `ncu --section SourceCounters`",
                code.name()
            ));
        }
        match coverage.code.first() {
            Some((target, _)) if *target != kernel.module().target() => None,
            _ => Some("the launches that were read ran other code of this name".to_owned()),
        }
    }

    /// The launches that cannot be read, and the kernels that were measured without their code.
    pub(crate) fn unread_launches(&self) -> Vec<Unchecked> {
        let mut unread = Vec::new();
        for launches in by_kernel(self.launches()) {
            let what = format!("The launches of `{}`", launches[0].short_name());
            let judgement = self.judge_kernel(launches);
            let Coverage { fault, codes, code } = &judgement.coverage;
            if let Some(fault) = fault {
                unread.push(fault.clone());
            } else if code.is_empty() && !codes.is_empty() {
                let reason = "their code is in none of the open files".to_owned();
                unread.push(Unchecked { what, reason, affects_gate: false });
            }
        }
        unread
    }
}
