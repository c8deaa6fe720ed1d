//! What is counted for each instruction.

use std::iter::Sum;
use std::ops::AddAssign;

use crate::Stall;

/// One thing that is counted for each instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counter {
    /// How often the sampler found a warp here.
    Samples,
    /// Executions by a warp.
    Executed,
    /// Executions by a thread that was active, whatever its guard predicate.
    Threads,
    /// The 32-byte sectors of global memory that were asked for.
    Sectors,
    IdealSectors,
    /// The passes that shared memory needed.
    Wavefronts,
    IdealWavefronts,
    /// The samples in which the warp waited for this reason.
    Stalled(Stall),
}

/// Each counter but the stalls: its metric, then its headings on the source page, the newest first.
const NAMES: [(Counter, &[&str]); 7] = [
    (
        Counter::Samples,
        &[
            "smsp__pcsamp_sample_count",
            "# Samples",
            "Warp Stall Sampling (All Samples)",
            "Warp Stall Sampling (All Cycles)",
            "Sampling Data (All)",
        ],
    ),
    (Counter::Executed, &["inst_executed", "Instructions Executed"]),
    (Counter::Threads, &["thread_inst_executed", "Thread Instructions Executed"]),
    (Counter::Sectors, &["memory_l2_theoretical_sectors_global", "L2 Theoretical Sectors Global"]),
    (
        Counter::IdealSectors,
        &["memory_l2_theoretical_sectors_global_ideal", "L2 Theoretical Sectors Global Ideal"],
    ),
    (Counter::Wavefronts, &["memory_l1_wavefronts_shared", "L1 Wavefronts Shared"]),
    (
        Counter::IdealWavefronts,
        &["memory_l1_wavefronts_shared_ideal", "L1 Wavefronts Shared Ideal"],
    ),
];

const COUNTERS: usize = NAMES.len() + Stall::COUNT;

impl Counter {
    /// The counter that a metric of a report, or a column of the source page, holds.
    pub fn named(name: &str) -> Option<Self> {
        let is_called = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let plain = NAMES.iter().find(|(_, names)| is_called(names)).map(|&(counter, _)| counter);
        plain.or_else(|| Stall::named(name).map(Self::Stalled))
    }

    fn index(self) -> usize {
        match self {
            Self::Samples => 0,
            Self::Executed => 1,
            Self::Threads => 2,
            Self::Sectors => 3,
            Self::IdealSectors => 4,
            Self::Wavefronts => 5,
            Self::IdealWavefronts => 6,
            Self::Stalled(stall) => NAMES.len() + stall.index(),
        }
    }
}

/// The counters of one instruction, or their sum over several. Sums stop at the largest number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([u64; COUNTERS]);

impl Counts {
    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter.index()]
    }

    pub fn add(&mut self, counter: Counter, count: u64) {
        let total = &mut self.0[counter.index()];
        *total = total.saturating_add(count);
    }

    /// The reasons that have samples, the commonest first.
    pub fn stalls(&self) -> Vec<(Stall, u64)> {
        let all = Stall::all().map(|stall| (stall, self.get(Counter::Stalled(stall))));
        let mut stalls: Vec<_> = all.filter(|&(_, samples)| samples > 0).collect();
        stalls.sort_by_key(|&(_, samples)| std::cmp::Reverse(samples));
        stalls
    }
}

impl AddAssign<&Self> for Counts {
    fn add_assign(&mut self, other: &Self) {
        for (total, count) in self.0.iter_mut().zip(other.0) {
            *total = total.saturating_add(count);
        }
    }
}

impl<'a> Sum<&'a Self> for Counts {
    fn sum<I: Iterator<Item = &'a Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}

/// The counters that were recorded. Any other is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Measured(u32);

impl Measured {
    pub fn has(self, counter: Counter) -> bool {
        self.0 & 1 << counter.index() != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn insert(&mut self, counter: Counter) {
        self.0 |= 1 << counter.index();
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
