//! Remembers what was worked out for each shape. A shape is what a word is apart from its [`Blank`]s,
//! and a cubin of 100,000 instructions has only a few thousand.
//!
//! [`Blank`]: crate::Blank

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::Encoding;
use crate::table::{Files, Questions, ROLES, Site, TEXT};

/// As many as fit a hash table of 2^14 slots.
const MOST_SHAPES: usize = 14_000;
const MOST_ARCHITECTURES: usize = 32;
const NOT_MET: u16 = u16::MAX;

/// A bounded cache. A value must depend on nothing but the templates that the word picks and its floats.
pub struct ShapeCache<V> {
    files: Vec<&'static Files>,
    /// For each architecture and key, a position in `questions`. The latest architecture is first.
    positions: Vec<(u32, Box<[u16]>)>,
    questions: Vec<Questions>,
    values: HashTable<(Shape, V)>,
}

/// The halves of the bits that were asked about, then the other answers and the position of the questions.
type Shape = (u64, u64, u64);

impl<V> ShapeCache<V> {
    /// For values that follow from an instruction's text.
    pub fn of_texts() -> Self {
        Self::new(vec![&TEXT])
    }

    /// For those that also follow from the registers that it reads and writes.
    pub fn of_accesses() -> Self {
        Self::new(vec![&TEXT, &ROLES])
    }

    fn new(files: Vec<&'static Files>) -> Self {
        Self { files, positions: Vec::new(), questions: Vec::new(), values: HashTable::new() }
    }

    /// What was remembered for the shape of this word. Nothing is decoded.
    #[inline]
    pub fn get(&mut self, site: Site) -> Option<&V> {
        let shape = self.shape(site);
        self.values.find(hash(shape), |entry| entry.0 == shape).map(|entry| &entry.1)
    }

    /// Remembers a value for the shape of this word. A full cache starts afresh.
    pub fn insert(&mut self, site: Site, value: V) -> &V {
        if self.values.len() == MOST_SHAPES {
            self.values.clear();
        }
        let shape = self.shape(site);
        let entry = self.values.entry(hash(shape), |it| it.0 == shape, |it| hash(it.0));
        &entry.insert((shape, value)).into_mut().1
    }

    #[inline(always)]
    fn shape(&mut self, site: Site) -> Shape {
        let key = Encoding::of(site.sm).key(site.word);
        let position = match self.positions.first() {
            Some((sm, by_key)) if *sm == site.sm && by_key[key] != NOT_MET => by_key[key],
            _ => self.meet(site.sm, key),
        };
        let (bits, tests) = self.questions[usize::from(position)].answers(site.word);
        (bits as u64, (bits >> 64) as u64, u64::from(tests) << 16 | u64::from(position))
    }

    #[cold]
    fn meet(&mut self, sm: u32, key: usize) -> u16 {
        // A file may claim any number of architectures.
        if self.questions.len() == MOST_SHAPES || self.positions.len() == MOST_ARCHITECTURES {
            *self = Self::new(std::mem::take(&mut self.files));
        }
        match self.positions.iter().position(|(known, _)| *known == sm) {
            Some(at) => self.positions.swap(0, at),
            None => self.positions.insert(0, (sm, vec![NOT_MET; Encoding::KEYS].into())),
        }
        let position = &mut self.positions[0].1[key];
        if *position == NOT_MET {
            let mut questions = Questions::default();
            for form in self.files.iter().filter_map(|files| files.tables(sm)?.form(key)) {
                questions.add(form);
            }
            *position = self.questions.len() as u16;
            self.questions.push(questions);
        }
        *position
    }
}

#[inline]
fn hash(shape: Shape) -> u64 {
    FixedState::default().hash_one(shape)
}
