//! With a profile, a finding weighs what its instructions were measured to cost.

use std::collections::HashSet;

use cubinscope_api::{Basis, Finding, FindingCode, Severity};

use crate::profile::{Counter, Measurement};
use crate::{Function, Workspace};

/// A finding with at least this percentage of the samples is major, wherever it lies.
const MAJOR_PERCENT: u64 = 5;
/// What is waited for is worked out only where an instruction has a thousandth of the samples.
const TRACED_SHARE: u64 = 1000;

impl Workspace {
    /// Gives the findings of a kernel their shares of its samples, if a profile has those.
    pub(crate) fn weigh_by_samples(&self, kernel: &Function, findings: &mut [Finding]) {
        if findings.is_empty() || self.launches().is_empty() {
            return;
        }
        let Some(measurement) = self.measurement_of(kernel, None) else { return };
        let all = measurement.total.get(Counter::Samples);
        if all == 0 {
            return;
        }
        let blamed = blamed_samples(&measurement, all);
        for finding in findings.iter_mut().filter(|finding| lies_in_its_instructions(finding.code))
        {
            let offsets: HashSet<_> = finding.sites.iter().flat_map(|site| &site.offsets).collect();
            let own = blamed.iter().filter(|(offset, _)| offsets.contains(offset));
            finding.weight = Finding::weight_of(own.map(|(_, samples)| samples).sum(), all);
            if finding.basis == Basis::Code
                && finding.weight >= Finding::weight_of(MAJOR_PERCENT, 100)
            {
                finding.severity = finding.severity.max(Severity::Major);
            }
        }
    }
}

/// The others hold back the whole kernel.
fn lies_in_its_instructions(code: FindingCode) -> bool {
    use FindingCode::*;
    matches!(
        code,
        Spill
            | LocalArray
            | Fp64InFloat
            | IntegerDivision
            | BankConflict
            | Uncoalesced
            | Divergence
    )
}

/// Offsets and samples. A wait on a scoreboard counts for the instruction that is waited for.
fn blamed_samples(measurement: &Measurement, all: u64) -> Vec<(u32, u64)> {
    let mut blamed = Vec::new();
    for instruction in &measurement.functions[0].instructions {
        let mut samples = instruction.counts.get(Counter::Samples);
        if samples > all / TRACED_SHARE
            && let Some(cause) = measurement.cause_of(0, instruction)
        {
            blamed.push((cause.awaited[0], cause.samples));
            samples = samples.saturating_sub(cause.samples);
        }
        blamed.push((instruction.offset, samples));
    }
    blamed
}
