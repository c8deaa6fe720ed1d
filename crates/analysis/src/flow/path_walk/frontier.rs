//! The blocks that a walk has entered, and those that it has yet to pass.

use crate::flow::condition::Condition;

const WORD: usize = u64::BITS as usize;

/// Places are small numbers. One frontier serves many walks, so that each pays only for what it enters.
#[derive(Default)]
pub(super) struct Frontier {
    /// By place: the cases in which it has been entered.
    conditions: Vec<Condition>,
    entered: Vec<usize>,
    /// A bit for each place whose condition has grown since it was passed.
    pending: Vec<u64>,
    pending_count: usize,
    /// No word of `pending` before this one has a bit.
    first_word: usize,
}

impl Frontier {
    /// Forgets the last walk, which must have passed all its places.
    pub fn start(&mut self, places: usize) {
        for place in self.entered.drain(..) {
            self.conditions[place] = Condition::NEVER;
        }
        if self.conditions.len() < places {
            self.conditions.resize(places, Condition::NEVER);
            self.pending.resize(places.div_ceil(WORD), 0);
        }
    }

    pub fn enter(&mut self, place: usize, condition: Condition) {
        let before = self.conditions[place];
        if before.or(condition) == before {
            return;
        }
        if before == Condition::NEVER {
            self.entered.push(place);
        }
        self.conditions[place] = before.or(condition);
        let (word, bit) = (place / WORD, 1 << (place % WORD));
        if self.pending[word] & bit == 0 {
            self.first_word =
                if self.pending_count == 0 { word } else { word.min(self.first_word) };
            self.pending[word] |= bit;
            self.pending_count += 1;
        }
    }

    /// Takes the lowest place that is pending.
    pub fn pop(&mut self) -> Option<(usize, Condition)> {
        self.pending_count = self.pending_count.checked_sub(1)?;
        while self.pending[self.first_word] == 0 {
            self.first_word += 1;
        }
        let word = &mut self.pending[self.first_word];
        let place = self.first_word * WORD + word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some((place, self.conditions[place]))
    }
}
