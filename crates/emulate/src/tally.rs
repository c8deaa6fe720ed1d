//! What is counted for each instruction.

use cubinscope_sass::Space;

use crate::cost::{Cost, Request};
use crate::{Arguments, Dependency};

/// How often a loop is taken to run when an unknown argument decides.
pub const ASSUMED_ROUNDS: u32 = 2;

/// Sums over the launch, for one instruction.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// Once for each warp, or each part of a split warp.
    pub executed: Count,
    /// The lanes that came to it.
    pub lanes: Count,
    /// Those of them whose guard was true.
    pub threads: Count,
    /// In sectors. `None` if it cannot touch global memory.
    pub global: Option<Box<Traffic>>,
    /// In wavefronts. `None` if it cannot touch shared memory.
    pub shared: Option<Box<Traffic>>,
    pub assumed: Assumed,
}

/// A sum that one unknown term makes unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    sum: u64,
    unknown: Option<Dependency>,
}

#[derive(Clone, Debug, Default)]
pub struct Traffic {
    actual: u64,
    ideal: u64,
    /// Why the pattern of some executions is unknown.
    pub unseen: Option<Dependency>,
    /// What moves all lanes alike in some executions. Those are counted at their best alignment.
    pub shifted: Option<Dependency>,
    pub is_estimate: bool,
    /// The first of the executions that wasted most.
    pub worst: Option<Example>,
}

/// One execution of an access.
#[derive(Clone, Debug)]
pub struct Example {
    pub request: Request,
    /// Only the distances between the addresses are known, so they count from the lowest.
    pub is_relative: bool,
    /// The parameter that points into the same allocation.
    pub parameter: Option<usize>,
    pub cost: Cost,
    pub block: [u32; 3],
    pub warp: u32,
}

/// The unknown arguments about which an instruction needed an assumption.
#[derive(Clone, Copy, Debug, Default)]
pub struct Assumed {
    /// They were taken to be greater than what they are compared with.
    pub large: Arguments,
    /// Its loop was left after [`ASSUMED_ROUNDS`].
    pub ending_loop: Arguments,
    /// It called a function outside the section, whose instructions are not counted.
    pub returns: bool,
    /// It traps on a condition that is unknown.
    pub passes: bool,
    /// No thread ran it, but one might with other values of these.
    pub avoiding: Arguments,
}

impl Count {
    pub fn get(self) -> Option<u64> {
        if self.unknown.is_some() { None } else { Some(self.sum) }
    }

    /// Why it is unknown.
    pub fn dependency(self) -> Option<Dependency> {
        self.unknown
    }

    #[inline]
    pub(crate) fn add(&mut self, count: u64, weight: u64) {
        self.sum = self.sum.saturating_add(count.saturating_mul(weight));
    }

    pub(crate) fn lose(&mut self, why: Dependency) {
        self.unknown = Some(self.unknown.unwrap_or_default().union(why));
    }
}

impl Traffic {
    /// The sums, if every address was known.
    pub fn cost(&self) -> Option<Cost> {
        self.least_cost().filter(|_| self.shifted.is_none())
    }

    /// The sums at the best alignment, if the distances between lanes were always known.
    pub fn least_cost(&self) -> Option<Cost> {
        let cost = Cost { actual: self.actual, ideal: self.ideal, is_estimate: self.is_estimate };
        Some(cost).filter(|_| self.unseen.is_none())
    }

    /// Why [`cost`](Self::cost) is unknown.
    pub fn dependency(&self) -> Option<Dependency> {
        self.unseen.or(self.shifted)
    }

    pub(crate) fn add(&mut self, cost: Cost, weight: u64) {
        self.actual = self.actual.saturating_add(cost.actual.saturating_mul(weight));
        self.ideal = self.ideal.saturating_add(cost.ideal.saturating_mul(weight));
        self.is_estimate |= cost.is_estimate;
    }

    pub(crate) fn lose(&mut self, why: Dependency) {
        self.unseen = Some(self.unseen.unwrap_or_default().union(why));
    }
}

impl Tally {
    pub fn traffic(&self, space: Space) -> Option<&Traffic> {
        match space {
            Space::Global => self.global.as_deref(),
            Space::Shared => self.shared.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn traffic_mut(&mut self, space: Space) -> Option<&mut Traffic> {
        match space {
            Space::Global => self.global.as_deref_mut(),
            Space::Shared => self.shared.as_deref_mut(),
            _ => None,
        }
    }

    /// Which lanes act is unknown.
    pub(crate) fn lose_guard(&mut self, why: Dependency) {
        self.threads.lose(why);
        self.lose_traffic(why);
    }

    pub(crate) fn lose_traffic(&mut self, why: Dependency) {
        for traffic in [&mut self.global, &mut self.shared].into_iter().flatten() {
            traffic.lose(why);
        }
    }

    pub(crate) fn lose_all(&mut self, why: Dependency) {
        self.executed.lose(why);
        self.lanes.lose(why);
        self.lose_guard(why);
    }
}
