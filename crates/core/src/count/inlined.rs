//! The tree of inlined functions, with what each costs.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cubinscope_api::{Cost, InlinedCall, Location};

use crate::profile::Counter;
use crate::{Function, Workspace};

/// The key of an inlined function whose name the file does not hold.
pub(super) const UNNAMED: &str = "(unnamed)";

/// A function and all that is inlined into it. The root stands for none. A chain has at most 256
/// frames, which bounds the recursion.
#[derive(Default)]
pub(super) struct InlineTree {
    own: Cost,
    total: Cost,
    /// By the line that calls them, and their name.
    callees: BTreeMap<(Option<Location>, Option<String>), Self>,
}

impl InlineTree {
    /// `samples` has a count for each row.
    pub fn add(&mut self, function: &Function, rows: &[usize], samples: Option<&[u64]>) {
        let (code, chains) = (function.code(), function.chains());
        let spills: BTreeSet<_> = function.spill_offsets().iter().copied().collect();
        let marks_spills = function.module().marks_spills();
        let length = code.unpadded_len();
        let mut by_chain = BTreeMap::<_, (u32, Cost)>::new();
        for &row in rows {
            let offset = code.offset_of(row);
            by_chain.entry(chains.id(offset)).or_insert((offset, Cost::default())).1 += Cost {
                instructions: (row < length).into(),
                spills: marks_spills.then_some(spills.contains(&offset).into()),
                samples: samples.map(|samples| samples[row]),
            };
        }
        for (offset, cost) in by_chain.into_values() {
            let mut node = self.callee(None, Some(chains.routine_at(offset)), cost);
            for pair in chains.at(offset).windows(2).rev() {
                let call = Location { file: pair[1].file.to_owned(), line: pair[1].line };
                node = node.callee(Some(call), pair[0].function, cost);
            }
            node.own += cost;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.own += other.own;
        self.total += other.total;
        for (key, callee) in other.callees {
            self.callees.entry(key).or_default().merge(callee);
        }
    }

    /// Each function followed by those inlined into it, the largest first.
    pub fn into_calls(self) -> Vec<InlinedCall> {
        let mut calls = Vec::new();
        self.list_callees(0, &mut calls);
        calls
    }

    /// Steps down to a callee, whose total this cost is part of.
    fn callee(&mut self, call: Option<Location>, name: Option<&str>, cost: Cost) -> &mut Self {
        let callee = self.callees.entry((call, name.map(str::to_owned))).or_default();
        callee.total += cost;
        // What is known of the total is known of the own part, if only to be 0.
        let [spills, samples] = [cost.spills, cost.samples].map(|known| known.and(Some(0)));
        callee.own += Cost { instructions: 0, spills, samples };
        callee
    }

    fn list_callees(self, depth: u32, calls: &mut Vec<InlinedCall>) {
        let mut callees = Vec::from_iter(self.callees);
        callees.sort_by_key(|(_, callee)| Reverse(callee.total.instructions));
        for ((call, function), callee) in callees {
            calls.push(InlinedCall { function, depth, call, own: callee.own, total: callee.total });
            callee.list_callees(depth + 1, calls);
        }
    }
}

impl Function {
    /// This function, each followed by those inlined into it. `samples` has a count for each row.
    pub fn inlined_calls(&self, samples: Option<&[u64]>) -> Vec<InlinedCall> {
        let mut tree = InlineTree::default();
        tree.add(self, &Vec::from_iter(0..self.len()), samples);
        let mut calls = tree.into_calls();
        // The callees that lie in its section come after it, though one may be larger.
        let is_own =
            |call: &InlinedCall| call.depth == 0 && call.function.as_deref() == Some(self.name());
        let own = calls.iter().position(is_own).unwrap_or(0);
        calls.rotate_left(own);
        calls
    }
}

impl Workspace {
    /// For each row of a kernel, the samples of all its launches. `None` if no profile has any.
    pub(super) fn samples(&self, function: &Function) -> Option<Vec<u64>> {
        let launches: Vec<_> =
            self.launches().iter().filter(|launch| launch.name == function.name()).collect();
        if launches.is_empty() {
            return None;
        }
        let measurement =
            self.measure(&launches).ok().filter(|it| it.measured.has(Counter::Samples))?;
        let (measured, code) = (measurement.function(function)?, function.code());
        let counts = (0..code.len()).map(|row| measured.counts_at(code.offset_of(row)));
        Some(counts.map(|counts| counts.map_or(0, |counts| counts.get(Counter::Samples))).collect())
    }
}
