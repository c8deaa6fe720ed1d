//! One part of a form's text as a table, and the words that would fill its gaps.

use std::collections::BTreeMap;

use cubinscope_sass::table::{Choice, Place};
use rustc_hash::FxHashMap;

use super::illegal::Rules;
use super::space::Variables;
use super::support::{Inquiry, Label, Labels};

/// The support that each part had in the last round, by a name of the part.
#[derive(Default)]
pub struct Supports {
    known: FxHashMap<String, Variables>,
    /// Whether to drop unneeded variables even from supports that did not grow.
    pub thorough: bool,
}

impl Supports {
    pub fn update<L: Label>(
        &mut self,
        name: String,
        inquiry: &mut Inquiry,
        labels: &Labels<L>,
    ) -> Variables {
        let support = self.known.entry(name).or_default();
        // A full support comes from a false start, such as a field that was not yet known.
        let start =
            if support.count() < Choice::MAX_INPUTS { *support } else { Variables::default() };
        *support = inquiry.support(labels, start);
        if self.thorough {
            *support = inquiry.pruned(labels, *support);
        }
        *support
    }
}

/// A template for each value of a support that a legal word has shown.
pub struct Part {
    pub place: Place,
    pub support: Variables,
    pub rows: BTreeMap<Variables, String>,
    /// A word of each row, whether or not the row has a template.
    words: BTreeMap<Variables, u128>,
    /// The rows whose template could still use either of two fields.
    unsure: Vec<Variables>,
}

impl Part {
    /// `template` gives a label's text, and whether the label leaves nothing open.
    pub fn new<L: Label>(
        inquiry: &Inquiry,
        place: Place,
        support: Variables,
        labels: &Labels<L>,
        template: impl Fn(L) -> (String, bool),
    ) -> Self {
        let mut part = Self {
            place,
            support,
            rows: BTreeMap::new(),
            words: BTreeMap::new(),
            unsure: Vec::new(),
        };
        for (row, (example, label)) in inquiry.rows(labels, support) {
            part.words.insert(row, inquiry.points[example].bits);
            if let Some((text, is_sure)) = label.map(&template) {
                part.rows.insert(row, text);
                if !is_sure {
                    part.unsure.push(row);
                }
            }
        }
        part.unsure.sort();
        part
    }

    pub fn covers(&self, point: Variables) -> bool {
        self.rows.contains_key(&(point & self.support))
    }

    /// Whether examples with the same support still disagree.
    pub fn has_conflicts(&self) -> bool {
        self.rows.len() < self.words.len()
    }

    /// Asks for a word of every row that is missing or unsure.
    pub fn fill(&self, inquiry: &mut Inquiry, base: u128, rules: &Rules) {
        let mut words = Vec::new();
        let space = &*inquiry.space;
        let force = |word, row| space.force(word, self.support, row);
        words
            .extend(self.unsure.iter().filter_map(|row| force(space.plain(self.words[row]), *row)));
        for row in self.support.subsets().into_iter().filter(|row| !self.words.contains_key(row)) {
            let Some(first) = force(base, row) else { continue };
            words.push(first);
            // The row may be legal only together with other modifiers than those of the base.
            if inquiry.evidence.was_asked(first) {
                let neighbours =
                    self.support.each().filter_map(|variable| self.words.get(&(row ^ variable)));
                let forced = neighbours.filter_map(|&word| force(word, row));
                words.extend(forced.filter(|&word| !rules.forbid(space.point(word))).take(2));
            }
        }
        inquiry.ask(words);
    }
}
