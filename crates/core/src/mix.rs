//! Adds instructions up by what they are. These are counts in the code, not at run time.

mod index;
mod opcodes;
mod pattern;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use cubinscope_api::{Accesses, ClassCount, Mix, MnemonicCount, Operation, Traffic};
use cubinscope_sass::{Class, MemoryOperation, Space};

pub use self::index::OpcodeIndex;
pub use self::opcodes::{OpcodeFacts, Opcodes};
pub use self::pattern::{BadPattern, Pattern};

/// The key of the words that the tables do not cover.
pub const UNKNOWN: &str = "unknown";

/// How many instructions there are of each opcode.
#[derive(Clone, Default)]
pub struct Tally(BTreeMap<Arc<OpcodeFacts>, u64>);

impl Tally {
    pub fn iter(&self) -> impl Iterator<Item = (&OpcodeFacts, u64)> {
        self.0.iter().map(|(facts, &count)| (&**facts, count))
    }

    pub fn instructions(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    /// Adds another, so many times over.
    pub fn add(&mut self, other: &Self, times: u64) {
        for (facts, count) in &other.0 {
            increase(self.0.entry(facts.clone()).or_default(), count.saturating_mul(times));
        }
    }

    /// By the opcode with all its modifiers.
    pub fn by_opcode(&self) -> BTreeMap<String, u64> {
        let mut counts = BTreeMap::new();
        for (facts, count) in self.iter() {
            increase(counts.entry(facts.text.clone()).or_default(), count);
        }
        counts
    }

    pub fn mix(&self) -> Mix {
        let mut flops = BTreeMap::new();
        for (facts, count) in self.iter().filter(|(facts, _)| facts.flops > 0) {
            let sum = flops.entry(facts.class_name().to_owned()).or_default();
            increase(sum, count.saturating_mul(facts.flops.into()));
        }
        let mut unsized_work = BTreeMap::new();
        for (facts, count) in self.iter().filter(|(facts, _)| facts.is_unsized) {
            increase(unsized_work.entry(facts.mnemonic.clone()).or_default(), count);
        }
        let bytes =
            self.traffic().into_iter().map(|(space, bytes)| (space.name().to_owned(), bytes));
        Mix {
            instructions: self.instructions(),
            classes: self.classes(),
            accesses: self.accesses(),
            bytes: bytes.collect(),
            flops,
            unsized_work,
        }
    }

    /// By space, then by operation, the widest first. Constants are left out: most are read as operands
    /// of arithmetic, so a count of their loads would mislead.
    pub fn accesses(&self) -> Vec<Accesses> {
        let mut counts = BTreeMap::new();
        for (facts, count) in self.iter() {
            let Some(access) = facts.access.filter(|access| access.space != Space::Constant) else {
                continue;
            };
            let operation = match access.operation {
                MemoryOperation::Load => Operation::Load,
                MemoryOperation::Store => Operation::Store,
                MemoryOperation::Atomic | MemoryOperation::Reduction => Operation::Atomic,
                MemoryOperation::CopyToShared => Operation::Copy,
            };
            increase(
                counts.entry((access.space, operation, Reverse(access.bytes))).or_default(),
                count,
            );
        }
        let describe = |((space, operation, Reverse(bytes)), count): ((Space, _, _), _)| Accesses {
            space: space.name().to_owned(),
            operation,
            bits: bytes * u8::BITS,
            count,
        };
        counts.into_iter().map(describe).collect()
    }

    /// The bytes of those accesses.
    pub fn traffic(&self) -> BTreeMap<Space, Traffic> {
        let mut traffic = BTreeMap::<_, Traffic>::new();
        for (facts, count) in self.iter() {
            let Some(access) = facts.access.filter(|access| access.space != Space::Constant) else {
                continue;
            };
            let (loads_from, stores_to) = match access.operation {
                MemoryOperation::Load => (Some(access.space), None),
                MemoryOperation::Store | MemoryOperation::Reduction => (None, Some(access.space)),
                MemoryOperation::Atomic => (Some(access.space), Some(access.space)),
                MemoryOperation::CopyToShared => (Some(access.space), Some(Space::Shared)),
            };
            let bytes = count.saturating_mul(access.bytes.into());
            if let Some(space) = loads_from {
                increase(&mut traffic.entry(space).or_default().loaded, bytes);
            }
            if let Some(space) = stores_to {
                increase(&mut traffic.entry(space).or_default().stored, bytes);
            }
        }
        traffic
    }

    fn classes(&self) -> Vec<ClassCount> {
        let mut counts = BTreeMap::<Option<Class>, BTreeMap<&str, u64>>::new();
        for (facts, count) in self.iter() {
            let of_class = counts.entry(facts.class).or_default();
            increase(of_class.entry(&facts.mnemonic).or_default(), count);
        }
        let mut classes = Vec::new();
        for (class, counts) in counts {
            let mut mnemonics: Vec<_> = (counts.iter())
                .map(|(&name, &instructions)| MnemonicCount { mnemonic: name.into(), instructions })
                .collect();
            mnemonics.sort_by_key(|entry| Reverse(entry.instructions));
            classes.push(ClassCount {
                class: class.map_or(UNKNOWN, Class::name).to_owned(),
                title: class.map_or("Not decoded", Class::title).to_owned(),
                instructions: counts.into_values().fold(0, u64::saturating_add),
                mnemonics,
            });
        }
        classes.sort_by_key(|class| Reverse(class.instructions));
        classes
    }
}

/// Trip counts multiply, so a nest can count past any limit.
fn increase(sum: &mut u64, by: u64) {
    *sum = sum.saturating_add(by);
}
