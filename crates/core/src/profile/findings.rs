//! Findings from measurements: lines that take more than the ideal.

use std::cmp::Reverse;
use std::sync::{Arc, PoisonError};

use cubinscope_api::words::count;
use cubinscope_api::{Basis, Finding, FindingCode, Severity};

use super::coverage::Coverage;
use super::{Counter, Counts, Launch, MeasuredFunction, Measurement, by_kernel};
use crate::{Function, Workspace};

/// A misaligned but otherwise perfect access takes 1.25 times the ideal.
const LEAST_RATIO: f64 = 1.5;
/// The share of a launch's total that a line must waste to be a major finding.
const MAJOR_SHARE: f64 = 0.2;
/// Ratios hardly differ between launches, so a kernel is judged by its longest ones.
const MOST_LAUNCHES: usize = 8;
const WARP_SIZE: f64 = 32.0;

/// One way of taking more than the ideal.
struct Waste {
    code: FindingCode,
    counter: Counter,
    ideal: Counter,
    /// The share of the launch's total that a line must waste to be worth a finding.
    least_share: f64,
    fix: &'static str,
}

const WASTES: [Waste; 3] = [
    Waste {
        code: FindingCode::BankConflict,
        counter: Counter::Wavefronts,
        ideal: Counter::IdealWavefronts,
        least_share: 0.01,
        fix: "Spread a warp's threads over the 32 banks: pad each row of the array by one element, \
              as in `tile[32][33]`, or XOR the column with the row.",
    },
    Waste {
        code: FindingCode::Uncoalesced,
        counter: Counter::Sectors,
        ideal: Counter::IdealSectors,
        least_share: 0.01,
        fix: "Have neighbouring threads touch neighbouring addresses: let `threadIdx.x` step the \
              last index, keep fields in separate arrays, or go through shared memory.",
    },
    Waste {
        code: FindingCode::Divergence,
        counter: Counter::Executed,
        ideal: Counter::Threads,
        // Nearly every kernel has a few instructions that one thread runs alone.
        least_share: 0.05,
        fix: "Have the threads of a warp take the same path: branch on the warp's number instead of \
              the thread's, or sort the work so that like cases lie together.",
    },
];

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
    fn judged_wastes(&self) -> impl Iterator<Item = &'static Waste> {
        let has = |counter| self.measured.has(counter);
        WASTES.iter().filter(move |waste| has(waste.counter) && has(waste.ideal))
    }

    /// The findings that its counters can show.
    pub(super) fn judged_codes(&self) -> Vec<FindingCode> {
        let grid = self.blocks_and_multiprocessors().map(|_| FindingCode::SmallGrid);
        self.judged_wastes().map(|waste| waste.code).chain(grid).collect()
    }

    /// The worst first.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<_> = (self.judged_wastes())
            .flat_map(|waste| self.functions.iter().map(move |function| (waste, function)))
            .filter_map(|(waste, function)| self.find(waste, function))
            .flatten()
            .chain(self.small_grid())
            .collect();
        findings.sort_by_key(Finding::rank);
        findings
    }

    /// One finding for each line whose instructions waste enough.
    fn find(&self, waste: &Waste, function: &MeasuredFunction) -> Option<Vec<Finding>> {
        let decoded = function.decoded.as_ref()?;
        let full_warp = self.full_warp();
        let sides = |counts: &Counts| {
            let scale = if waste.code == FindingCode::Divergence { full_warp } else { 1.0 };
            (counts.get(waste.counter) as f64, counts.get(waste.ideal) as f64 / scale)
        };
        let wasteful = function.instructions.iter().filter(|instruction| {
            let (taken, ideal) = sides(&instruction.counts);
            ideal > 0.0 && taken >= LEAST_RATIO * ideal
        });
        let blank = Finding::new(waste.code, Severity::Minor, String::new(), waste.fix.into());
        let sites =
            decoded.locate(blank.clone(), wasteful.map(|instruction| instruction.offset)).sites;
        let findings = sites.into_iter().filter_map(|site| {
            let counts = site.offsets.iter().filter_map(|&offset| function.counts_at(offset)).sum();
            let (taken, ideal) = sides(&counts);
            let share = (taken - ideal) / self.total.get(waste.counter) as f64;
            let finding = Finding {
                basis: Basis::Measured,
                severity: if share >= MAJOR_SHARE { Severity::Major } else { Severity::Minor },
                message: waste.describe(&counts, taken / ideal, share, full_warp),
                // In tenths, so that a run with more data is no worse than its baseline.
                amount: (10.0 * taken / ideal).round() as u64,
                weight: (taken - ideal) as u64,
                ..blank.clone()
            };
            (share >= waste.least_share).then(|| decoded.locate(finding, site.offsets))
        });
        Some(findings.collect())
    }

    /// The threads that a warp starts with, which are fewer than 32 if a block does not fill its warps.
    fn full_warp(&self) -> f64 {
        let entry = self.functions.first().and_then(|kernel| kernel.instructions.first());
        let threads = entry.map(|entry| {
            entry.counts.get(Counter::Threads) as f64 / entry.counts.get(Counter::Executed) as f64
        });
        threads.filter(|threads| (1.0..WARP_SIZE).contains(threads)).unwrap_or(WARP_SIZE)
    }
}

impl Waste {
    fn describe(&self, counts: &Counts, ratio: f64, share: f64, full_warp: f64) -> String {
        let short = |number: f64| (number * 10.0).round() / 10.0;
        let (taken, ideal) = (count(counts.get(self.counter)), count(counts.get(self.ideal)));
        let (times, percent) = (short(ratio), (100.0 * share).round());
        match self.code {
            FindingCode::BankConflict => format!(
                "Bank conflicts make this access to shared memory take {times}x the ideal: {taken} \
                 passes where {ideal} would do. The excess is {percent}% of all passes."
            ),
            FindingCode::Uncoalesced => format!(
                "This access to global memory is scattered, and moves {times}x the ideal: {taken} \
                 sectors of 32 bytes where {ideal} would do. The excess is {percent}% of all sectors."
            ),
            _ => format!(
                "On average {} of a warp's {} threads are active here, so this takes {times}x the \
                 ideal number of instructions. The excess is {percent}% of all that are executed.",
                short(full_warp / ratio),
                short(full_warp)
            ),
        }
    }
}
