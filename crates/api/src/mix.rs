//! What some instructions are, and what they move and compute.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words::{count, exact_bytes, listed};

/// Instructions added up. Bytes and operations are those of one thread, as if every guard held.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mix {
    pub instructions: u64,
    /// The most frequent first.
    pub classes: Vec<ClassCount>,
    pub accesses: Vec<Accesses>,
    /// By address space.
    pub bytes: BTreeMap<String, Traffic>,
    /// Additions and multiplications, by class: `fp16`, `fp32`, `fp64` or `tensor`.
    pub flops: BTreeMap<String, u64>,
    /// By mnemonic, those that neither of the last two covers: they do not hold their size.
    pub unsized_work: BTreeMap<String, u64>,
}

/// The instructions of one class.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClassCount {
    /// A word such as `global-memory`, or `unknown` for what was not decoded.
    pub class: String,
    pub title: String,
    pub instructions: u64,
    /// Each with the width of its access, as in `LDG.128`. The most frequent first.
    pub mnemonics: Vec<MnemonicCount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MnemonicCount {
    pub mnemonic: String,
    pub instructions: u64,
}

/// Accesses of one kind and width.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accesses {
    /// `global`, `shared`, `local`, `constant` or `generic`
    pub space: String,
    pub operation: Operation,
    pub bits: u32,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    Load,
    Store,
    Atomic,
    /// From global to shared memory, as `cp.async` does.
    Copy,
}

/// Bytes for one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub loaded: u64,
    pub stored: u64,
}

impl Mix {
    /// `64 FFMA, 4 LDS.128 and 6 others`, with at most this many named.
    pub fn mnemonics_in_words(&self, most: usize) -> String {
        let mut counts = BTreeMap::<&str, u64>::new();
        for entry in self.classes.iter().flat_map(|class| &class.mnemonics) {
            let sum = counts.entry(&entry.mnemonic).or_default();
            *sum = sum.saturating_add(entry.instructions);
        }
        MnemonicCount::in_words(counts, most)
    }

    /// What is moved and computed, each with its title. What there is none of is left out.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let bytes = self.bytes.iter().map(|(space, traffic)| format!("{space} {traffic}"));
        let flops = self.flops.iter().map(|(class, &flops)| {
            let class = if class == "tensor" { class.clone() } else { class.to_uppercase() };
            format!("{} {class}", count(flops))
        });
        let mut facts = vec![
            ("Accesses", accesses_in_words(&self.accesses)),
            ("Bytes a thread", bytes.collect::<Vec<_>>().join("; ")),
            ("FLOP a thread", flops.collect::<Vec<_>>().join(", ")),
        ];
        facts.retain(|(_, words)| !words.is_empty());
        if !self.unsized_work.is_empty() {
            let counts = self.unsized_work.iter().map(|(name, &count)| (&**name, count));
            let counts = MnemonicCount::in_words(counts, self.unsized_work.len());
            facts.push(("Not measured", format!("{counts}, whose size is not in the instruction")));
        }
        facts
    }
}

impl MnemonicCount {
    /// `64 FFMA, 4 LDS and 6 others`: the largest first, and those past `most` added up as others.
    pub fn in_words<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>, most: usize) -> String {
        let mut counts: Vec<_> = counts.into_iter().filter(|&(_, number)| number > 0).collect();
        counts.sort_by_key(|&(_, number)| std::cmp::Reverse(number));
        if counts.len() > most + 1 {
            let others =
                counts.drain(most..).map(|(_, number)| number).fold(0, u64::saturating_add);
            counts.push(("others", others));
        }
        listed(
            counts.into_iter().map(|(name, number)| format!("{} {name}", count(number))),
            usize::MAX,
        )
    }
}

/// `4 × 32-bit global loads, 1 × 128-bit shared store`
pub fn accesses_in_words<'a>(accesses: impl IntoIterator<Item = &'a Accesses>) -> String {
    accesses.into_iter().map(Accesses::to_string).collect::<Vec<_>>().join(", ")
}

/// `4 × 32-bit global loads`
impl fmt::Display for Accesses {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [one, several] = match self.operation {
            Operation::Load => ["load", "loads"],
            Operation::Store => ["store", "stores"],
            Operation::Atomic => ["atomic", "atomics"],
            Operation::Copy => ["to shared copy", "to shared copies"],
        };
        let noun = if self.count == 1 { one } else { several };
        write!(formatter, "{} × {}-bit {} {noun}", count(self.count), self.bits, self.space)
    }
}

/// `64 B loaded and 16 B stored`
impl fmt::Display for Traffic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [loaded, stored] = [self.loaded, self.stored].map(exact_bytes);
        match (self.loaded, self.stored) {
            (_, 0) => write!(formatter, "{loaded} loaded"),
            (0, _) => write!(formatter, "{stored} stored"),
            _ => write!(formatter, "{loaded} loaded and {stored} stored"),
        }
    }
}
