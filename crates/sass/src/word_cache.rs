//! Remembers what was worked out for recent words. Four in five words of a cubin repeat an earlier one.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Code, Control};

/// More than most cubins have, and as many as fit a hash table of 2^15 slots.
const MOST_WORDS: usize = 28_000;

/// A bounded cache. Words that differ only in their stall count, barriers and wait mask share an
/// entry, so a value must depend on none of these, nor on where the word lies.
///
/// Its cost is in misses of the processor's cache, which the layout keeps few.
pub struct WordCache<V> {
    /// In the order of their first use, so code that repeats reads memory in order.
    entries: Vec<(Key, V)>,
    /// Positions in `entries`.
    positions: HashTable<u16>,
    /// The entry after the latest that was found. Where code repeats, it spares a search.
    expected: usize,
    hasher: RandomState,
}

/// The halves of a word, and its architecture. A `u128` would need more padding.
type Key = (u64, u64, u32);

#[inline]
fn key(code: Code, row: usize) -> Option<Key> {
    let word = code.word(row)? & !Control::UNPRINTED;
    Some((word as u64, (word >> 64) as u64, code.sm()))
}

impl<V> Default for WordCache<V> {
    fn default() -> Self {
        Self {
            entries: Vec::with_capacity(MOST_WORDS),
            positions: HashTable::with_capacity(MOST_WORDS),
            expected: 0,
            hasher: RandomState::default(),
        }
    }
}

impl<V> WordCache<V> {
    /// What was remembered for the word of this row. Nothing is decoded.
    #[inline]
    pub fn get(&mut self, code: Code, row: usize) -> Option<&V> {
        let key = key(code, row)?;
        let position = match self.entries.get(self.expected) {
            Some(entry) if entry.0 == key => self.expected,
            _ => self.find(key)?,
        };
        self.expected = position + 1;
        Some(&self.entries[position].1)
    }

    /// Remembers a value for the word of this row. A full cache starts afresh.
    pub fn insert(&mut self, code: Code, row: usize, value: V) {
        let Some(key) = key(code, row) else { return };
        if let Some(position) = self.find(key) {
            self.entries[position].1 = value;
            return;
        }
        if self.entries.len() == MOST_WORDS {
            self.entries.clear();
            self.positions.clear();
        }
        let Self { entries, positions, hasher, .. } = self;
        let rehash = |&position: &u16| hasher.hash_one(entries[usize::from(position)].0);
        positions.insert_unique(hasher.hash_one(key), entries.len() as u16, rehash);
        entries.push((key, value));
    }

    #[inline]
    fn find(&self, key: Key) -> Option<usize> {
        let has_key = |&position: &u16| self.entries[usize::from(position)].0 == key;
        self.positions.find(self.hasher.hash_one(key), has_key).map(|&position| position.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Encoding;

    #[test]
    fn a_value_belongs_to_its_word_and_architecture_until_the_cache_is_full() {
        let bytes = Encoding::Wide.write(&Vec::from_iter(0..=MOST_WORDS as u128));
        let (code, mut cache) = (Code::new(90, &bytes), WordCache::default());
        for row in 0..MOST_WORDS {
            cache.insert(code, row, row);
        }
        cache.insert(code, 8, 80);
        let found = [7, 8, 9, 3].map(|row| cache.get(code, row).copied());
        assert_eq!(found, [7, 80, 9, 3].map(Some));
        assert_eq!(cache.get(Code::new(80, &bytes), 4), None);
        cache.insert(code, MOST_WORDS, 1);
        assert_eq!([4, MOST_WORDS].map(|row| cache.get(code, row).copied()), [None, Some(1)]);
    }
}
