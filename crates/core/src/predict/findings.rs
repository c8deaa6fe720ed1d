//! The findings of a prediction, and what keeps it from ruling one out.

use cubinscope_api::prediction::sides_in_words;
use cubinscope_api::{Basis, Finding, FindingCode};
use cubinscope_emulate::{Dependency, Tally, Traffic};
use cubinscope_sass::Space;

use super::unknowns::{arguments_in_words, dependency_in_words};
use super::{Counted, MEASURED_SM};
use crate::profile::{Counter, Counts, Instruction};
use crate::waste::WasteSearch;

pub(crate) const PREDICTED_CODES: [FindingCode; 3] =
    [FindingCode::BankConflict, FindingCode::Uncoalesced, FindingCode::Divergence];

impl Counted {
    /// By the same rule as for a profile. What is unknown plays no part.
    pub fn findings(&self) -> Vec<Finding> {
        let mut instructions = Vec::new();
        for (row, tally) in self.outcome.tallies.iter().enumerate() {
            let counts = known_counts(tally);
            if counts != Counts::default() {
                instructions.push(Instruction { offset: self.offset_of(row), counts, text: None });
            }
        }
        let search = WasteSearch {
            function: &self.setup.kernel,
            instructions: &instructions,
            total: &instructions.iter().map(|instruction| &instruction.counts).sum(),
            entry: instructions.first(),
            basis: Basis::Predicted,
        };
        let mut findings: Vec<_> =
            PREDICTED_CODES.into_iter().flat_map(|code| search.find(code)).collect();
        let remedies = self.remedies();
        for finding in &mut findings {
            let offsets: Vec<_> = finding.sites.iter().flat_map(|site| &site.offsets).collect();
            // One line may read several arrays.
            let remedy_of = |offset| remedies.iter().find(|remedy| remedy.offsets.contains(offset));
            let mut messages = offsets.into_iter().map(|offset| Some(&remedy_of(offset)?.message));
            if let Some(Some(first)) = messages.next()
                && finding.code == FindingCode::BankConflict
                && messages.all(|other| other == Some(first))
            {
                finding.fix = first.clone();
            }
            finding.message += &self.provenance();
        }
        findings.sort_by_key(Finding::rank);
        findings
    }

    fn provenance(&self) -> String {
        let is_measured = self.setup.kernel.module().sm() == MEASURED_SM;
        let rules = if is_measured {
            String::new()
        } else {
            format!(", with sm_{MEASURED_SM}'s counting rules")
        };
        format!(
            " Predicted for blocks of {} threads{rules}.",
            sides_in_words(self.setup.emulated.block)
        )
    }

    /// Why the kernel may have this finding although none was predicted.
    pub fn doubt(&self, code: FindingCode) -> Option<String> {
        let name = code.name();
        if self.is_stopped() {
            return Some(format!(
                "`{name}` was predicted for only a part of the run, which is too long"
            ));
        }
        let tallies = || self.outcome.tallies.iter();
        if let Some(dependency) = self.blocker(code) {
            let what = dependency_in_words(&self.setup.kernel, dependency);
            let hint = if dependency.is_only_arguments() { "; give that with --arg" } else { "" };
            return Some(format!(
                "`{name}` cannot be predicted everywhere: it depends on {what}{hint}"
            ));
        }
        let mut avoided =
            tallies().filter(|tally| traffic(tally, code).is_some()).map(|it| it.assumed.avoiding);
        if let Some(arguments) = avoided.find(|arguments| !arguments.is_empty()) {
            return Some(format!(
                "`{name}` was not predicted for accesses that run only with some values of {}; give \
                 that with --arg",
                arguments_in_words(arguments)
            ));
        }
        let calls_outside = tallies().any(|tally| tally.assumed.returns);
        calls_outside.then(|| {
            format!("`{name}` is not predicted in the separately compiled functions that it calls")
        })
    }

    /// What the unknown counts for this finding wait for. Arguments, which can be given, come first.
    pub fn blocker(&self, code: FindingCode) -> Option<Dependency> {
        let arguments = self.blockers(code).filter(|dependency| dependency.is_only_arguments());
        arguments.reduce(Dependency::union).or_else(|| self.blockers(code).next())
    }

    /// One for each instruction that cannot be judged.
    pub fn blockers(&self, code: FindingCode) -> impl Iterator<Item = Dependency> {
        self.outcome.tallies.iter().filter_map(move |tally| match code {
            FindingCode::Divergence => tally.executed.dependency(),
            _ => traffic(tally, code)?.unseen,
        })
    }
}

fn traffic(tally: &Tally, code: FindingCode) -> Option<&Traffic> {
    match code {
        FindingCode::BankConflict => tally.traffic(Space::Shared),
        FindingCode::Uncoalesced => tally.traffic(Space::Global),
        _ => None,
    }
}

fn known_counts(tally: &Tally) -> Counts {
    let mut counts = Counts::default();
    if let Some((executed, lanes)) = tally.executed.get().zip(tally.lanes.get()) {
        counts.add(Counter::Executed, executed);
        counts.add(Counter::Threads, lanes);
    }
    let spaces = [
        (Space::Global, Counter::Sectors, Counter::IdealSectors),
        (Space::Shared, Counter::Wavefronts, Counter::IdealWavefronts),
    ];
    for (space, actual, ideal) in spaces {
        if let Some(cost) = tally.traffic(space).and_then(Traffic::least_cost) {
            counts.add(actual, cost.actual);
            counts.add(ideal, cost.ideal);
        }
    }
    counts
}
