//! What is known of conditions, from the branches and guards that lead to a place.

use cubinscope_semantics::Operator::{And, Or, Select};
use smallvec::SmallVec;

use super::Program;
use crate::cfg::End;
use crate::value::{Id, Values};

/// Conditions whose outcome is known, without their negations.
pub(super) type Facts = SmallVec<[(Id, bool); 4]>;

const MOST_FACTS: usize = 8;

pub(super) fn assume(values: &Values, facts: &mut Facts, condition: Id, holds: bool) {
    let (condition, is_positive) = values.positive(condition);
    let holds = holds == is_positive;
    if values.bits(condition).is_some() {
        return;
    }
    if facts.len() == MOST_FACTS {
        facts.remove(0);
    }
    facts.push((condition, holds));
    if let Some(both) = values.applied(if holds { And } else { Or }, condition) {
        for &operand in &both[..2] {
            let (operand, is_positive) = values.positive(operand);
            if facts.len() < MOST_FACTS {
                facts.push((operand, holds == is_positive));
            }
        }
    }
}

/// The side of a select that the facts choose. So a guarded write is read plainly under its guard.
pub(super) fn resolve(values: &Values, facts: &Facts, mut value: Id) -> Id {
    while !facts.is_empty()
        && let Some([condition, if_true, if_false]) = values.applied(Select, value)
        && let Some(fact) = facts.iter().find(|fact| fact.0 == condition)
    {
        value = if fact.1 { if_true } else { if_false };
    }
    value
}

impl Program<'_> {
    /// What a slot holds on the way from one block to another.
    pub fn on_edge(&self, from: usize, to: usize, slot: usize) -> Id {
        let value = self.states[from][slot];
        if self.values.applied(Select, value).is_none() {
            return value;
        }
        let mut facts = Facts::new();
        self.assume_edge(&mut facts, from, to);
        resolve(&self.values, &facts, value)
    }

    pub(super) fn assume_edge(&self, facts: &mut Facts, from: usize, to: usize) {
        let block = &self.blocks[from];
        if let (End::Branch, Some(&condition)) = (&block.end, block.operands.first()) {
            assume(&self.values, facts, condition, block.edges[0].to == to);
        }
    }
}
