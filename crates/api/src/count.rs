//! Instructions counted by opcode, kernel, line or inlined function.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::{Accesses, Finding, Location};

/// The answer of `count`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// The largest first. They add up to `instructions`.
    pub rows: Vec<CountRow>,
    /// All that match.
    pub instructions: u64,
    /// Words that the tables do not cover. No pattern matches them.
    pub undecoded: u64,
    /// By `inlined`: each function, followed by those inlined into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tree: Vec<InlinedCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CountRow {
    pub key: String,
    pub instructions: u64,
    /// By `line`, unless the code has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// By `line`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accesses: Option<Vec<Accesses>>,
}

/// A function, where it was inlined at one line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InlinedCall {
    /// Mangled. `None` if the file does not hold the name.
    pub function: Option<String>,
    /// 0 for a function that is not inlined.
    pub depth: u32,
    /// The line that calls it.
    pub call: Option<Location>,
    /// What its own lines became.
    pub own: Cost,
    /// The same, with all that is inlined into it.
    pub total: Cost,
}

impl InlinedCall {
    /// The calls of a tree with the largest share of the instructions or of the samples, still in its order.
    pub fn largest(tree: &[Self], most: usize) -> Vec<&Self> {
        let mut whole = Cost::default();
        for call in tree {
            whole += call.own;
        }
        let share = |Cost { instructions, samples, .. }: Cost| {
            let of_samples = Finding::weight_of(samples.unwrap_or(0), whole.samples.unwrap_or(0));
            Finding::weight_of(instructions, whole.instructions).max(of_samples)
        };
        // A caller comes before its callees and has no smaller total, so it is kept if any of them is.
        let mut kept = Vec::from_iter(0..tree.len());
        kept.sort_by_key(|&index| Reverse(share(tree[index].total)));
        kept.truncate(most);
        kept.sort_unstable();
        kept.into_iter().map(|index| &tree[index]).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost {
    pub instructions: u64,
    /// The instructions that ptxas marked as spills. `None` if its toolkit marks none.
    pub spills: Option<u64>,
    /// `None` without a profile.
    pub samples: Option<u64>,
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        let sum = |one: Option<u64>, other| {
            [one, other].into_iter().flatten().reduce(u64::saturating_add)
        };
        self.instructions += other.instructions;
        self.spills = sum(self.spills, other.spills);
        self.samples = sum(self.samples, other.samples);
    }
}
