//! Lines that take more than the ideal: one rule for measured counts and for predicted ones.

use std::cell::LazyCell;

use cubinscope_api::words::count;
use cubinscope_api::{Basis, Finding, FindingCode, Severity};
use cubinscope_sass::Mnemonic;

use crate::Function;
use crate::profile::{Counter, Counts, Instruction, Measured};

/// A misaligned but otherwise perfect access takes 1.25 times the ideal.
const LEAST_RATIO: f64 = 1.5;
/// The share of a launch's total that a line must waste to be a major finding.
const MAJOR_SHARE: f64 = 0.2;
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

/// The findings that these counters can show.
pub(crate) fn judged_codes(measured: Measured) -> impl Iterator<Item = FindingCode> {
    let is_judged = move |waste: &&Waste| measured.has(waste.counter) && measured.has(waste.ideal);
    WASTES.iter().filter(is_judged).map(|waste| waste.code)
}

/// The counts of one function in one launch.
pub(crate) struct WasteSearch<'a> {
    pub function: &'a Function,
    /// By offset.
    pub instructions: &'a [Instruction],
    /// Of the whole launch.
    pub total: &'a Counts,
    /// The kernel's first instruction.
    pub entry: Option<&'a Instruction>,
    pub basis: Basis,
}

impl WasteSearch<'_> {
    /// One finding for each line whose instructions waste enough.
    pub fn find(&self, code: FindingCode) -> Vec<Finding> {
        let Some(waste) = WASTES.iter().find(|waste| waste.code == code) else { return Vec::new() };
        let full_warp = self.full_warp();
        let sides = |counts: &Counts| {
            let scale = if code == FindingCode::Divergence { full_warp } else { 1.0 };
            (counts.get(waste.counter) as f64, counts.get(waste.ideal) as f64 / scale)
        };
        let has_leader = LazyCell::new(|| code == FindingCode::Divergence && self.has_leader());
        let wasteful = self.instructions.iter().filter(|Instruction { counts, .. }| {
            let (taken, ideal) = sides(counts);
            let is_alone = counts.get(Counter::Threads) == counts.get(Counter::Executed);
            ideal > 0.0 && taken >= LEAST_RATIO * ideal && !(is_alone && *has_leader)
        });
        let offsets: Vec<_> = wasteful.map(|instruction| instruction.offset).collect();
        if offsets.is_empty() {
            return Vec::new();
        }
        let blank = Finding::new(code, Severity::Minor, String::new(), waste.fix.into());
        let mut findings = Vec::new();
        for site in self.function.locate(blank.clone(), offsets).sites {
            let counts = site.offsets.iter().filter_map(|&offset| self.counts_at(offset)).sum();
            let (taken, ideal) = sides(&counts);
            let share = (taken - ideal) / self.total.get(waste.counter) as f64;
            if share < waste.least_share {
                continue;
            }
            let finding = Finding {
                basis: self.basis,
                severity: if share >= MAJOR_SHARE { Severity::Major } else { Severity::Minor },
                message: waste.describe(&counts, taken / ideal, share, full_warp),
                // In tenths, so that a run with more data is no worse than its baseline.
                amount: (10.0 * taken / ideal).round() as u64,
                weight: (taken - ideal) as u64,
                ..blank.clone()
            };
            findings.push(self.function.locate(finding, site.offsets));
        }
        findings
    }

    /// Whether one thread works for its warp by design, as bulk copies and `elect.sync` ask for.
    fn has_leader(&self) -> bool {
        use Mnemonic::*;
        let mut mnemonics = self.function.code().iter().filter_map(|it| it.mnemonic());
        mnemonics.any(|it| matches!(it, ELECT | UBLKCP | UBLKRED | UTMALDG | UTMASTG | UTMAREDG))
    }

    fn counts_at(&self, offset: u32) -> Option<&Counts> {
        let found = self.instructions.binary_search_by_key(&offset, |found| found.offset);
        found.ok().map(|position| &self.instructions[position].counts)
    }

    /// The threads that a warp starts with, which are fewer than 32 if a block does not fill its warps.
    fn full_warp(&self) -> f64 {
        let threads = self.entry.map(|entry| {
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
