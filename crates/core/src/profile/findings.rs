//! Findings from measurements: lines that take more than the ideal.

use std::cmp::Reverse;
use std::sync::{Arc, PoisonError};

use cubinscope_api::{Basis, Finding, FindingCode};

use super::coverage::Coverage;
use super::{Launch, MeasuredFunction, Measurement, by_kernel};
use crate::waste::{self, WasteSearch};
use crate::{Function, Workspace};

/// Ratios hardly differ between launches, so a kernel is judged by its longest ones.
const MOST_LAUNCHES: usize = 8;

/// What the longest launches of one kernel show.
pub(super) struct Judgement {
    findings: Vec<Finding>,
    pub coverage: Coverage,
}

impl Workspace {
    /// What the open profiles show in this function. Empty if none covers it.
    pub fn measured_findings(&self, function: &Function) -> Vec<Finding> {
        let place = (Some(function.module().image().index), Some(function.index()));
        let mut findings: Vec<Finding> = Vec::new();
        for judgement in self.judgements(function) {
            for found in &judgement.findings {
                let is_same =
                    |old: &Finding| (old.code, &old.source) == (found.code, &found.source);
                if (found.image, found.index) == place && !findings.iter().any(is_same) {
                    findings.push(found.clone());
                }
            }
        }
        findings
    }

    /// Those of the kernels that may have run this function. A device function's counts are in the
    /// launches of its callers.
    pub(super) fn judgements(&self, function: &Function) -> Vec<Arc<Judgement>> {
        let may_cover = |launch: &&Launch| launch.name == function.name() || !function.is_kernel();
        let kernels = by_kernel(self.launches().iter().filter(may_cover));
        kernels.into_iter().map(|launches| self.judge_kernel(launches)).collect()
    }

    pub(super) fn judge_kernel(&self, mut launches: Vec<&Launch>) -> Arc<Judgement> {
        let mut known = self.profiles.findings.lock().unwrap_or_else(PoisonError::into_inner);
        let judgement = known.entry(launches[0].first_alike).or_insert_with(|| {
            launches.sort_by_key(|launch| Reverse(launch.duration_ns));
            launches.truncate(MOST_LAUNCHES);
            let measurement = self.measure(&launches);
            let findings = measurement.as_ref().map(Measurement::findings).unwrap_or_default();
            Arc::new(Judgement { findings, coverage: Coverage::of(&measurement) })
        });
        judgement.clone()
    }
}

impl Measurement {
    /// The findings that its counters can show.
    pub(super) fn judged_codes(&self) -> Vec<FindingCode> {
        let grid = self.blocks_and_multiprocessors().map(|_| FindingCode::SmallGrid);
        waste::judged_codes(self.measured).chain(grid).collect()
    }

    /// The worst first.
    pub fn findings(&self) -> Vec<Finding> {
        let entry = self.functions.first().and_then(|kernel| kernel.instructions.first());
        let mut findings = Vec::new();
        for code in waste::judged_codes(self.measured) {
            for MeasuredFunction { decoded, instructions, .. } in &self.functions {
                let Some(function) = decoded else { continue };
                let (total, basis) = (&self.total, Basis::Measured);
                findings
                    .extend(WasteSearch { function, instructions, total, entry, basis }.find(code));
            }
        }
        findings.extend(self.small_grid());
        findings.sort_by_key(Finding::rank);
        findings
    }
}
