//! Which functions have which opcodes, so that a library is decoded once for any number of searches.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{OpcodeFacts, Pattern};
use crate::Function;

/// The functions are numbered in the order in which they were added.
#[derive(Default)]
pub struct OpcodeIndex {
    /// For each opcode, the functions that have it and how often.
    uses: BTreeMap<Arc<OpcodeFacts>, Vec<(u32, u32)>>,
    /// For each function, whether all its words are decoded.
    is_decoded: Vec<bool>,
}

impl OpcodeIndex {
    /// `None` stands for a function that cannot be read.
    pub fn add(&mut self, function: Option<&Function>) {
        let (number, mut is_decoded) = (self.len() as u32, function.is_some());
        if let Some(opcodes) = function.map(Function::opcodes) {
            for (facts, count) in opcodes.tally(0..opcodes.len()).0 {
                is_decoded &= facts.class.is_some();
                self.uses.entry(facts).or_default().push((number, count as u32));
            }
        }
        self.is_decoded.push(is_decoded);
    }

    pub fn len(&self) -> usize {
        self.is_decoded.len()
    }

    pub fn is_empty(&self) -> bool {
        self.is_decoded.is_empty()
    }

    /// For each function, how many of its instructions match. `None` where none does, but one that is
    /// not decoded might.
    pub fn count(&self, pattern: &Pattern) -> Vec<Option<u32>> {
        let mut counts: Vec<_> = self.is_decoded.iter().map(|it| it.then_some(0)).collect();
        for (_, uses) in self.uses.iter().filter(|(facts, _)| pattern.matches(facts)) {
            for &(function, count) in uses {
                *counts[function as usize].get_or_insert(0) += count;
            }
        }
        counts
    }
}
