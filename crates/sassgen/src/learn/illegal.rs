//! Learns which words nvdisasm refuses although every part of their text has a row.

use rustc_hash::FxHashSet;

use super::part::Part;
use super::space::{Space, Variables};
use super::support::Inquiry;
use crate::word::REUSE;

const PROBES_PER_ROUND: usize = 16;
const CHALLENGES: usize = 6;
const MAX_PROBES: usize = 240;
/// A rule with more conditions than this is more likely chance than fact.
const MAX_CONDITIONS: usize = 10;

/// The words whose `variables` have these `values`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    pub variables: Variables,
    pub values: Variables,
}

impl Rule {
    fn matches(self, point: Variables) -> bool {
        point & self.variables == self.values
    }
}

/// Sets of words of which none has been seen to be legal.
#[derive(Default)]
pub struct Rules {
    pub rules: Vec<Rule>,
    /// Illegal words whose neighbours have been asked.
    probed: FxHashSet<u128>,
    /// Illegal words that no short rule explains.
    abandoned: FxHashSet<u128>,
    challenged: FxHashSet<Rule>,
}

impl Rules {
    pub fn forbid(&self, point: Variables) -> bool {
        self.rules.iter().any(|rule| rule.matches(point))
    }

    /// Drops the rules that a legal word refutes, and explains the illegal words that `parts` would accept.
    pub fn update(&mut self, inquiry: &mut Inquiry, parts: &[Part]) {
        self.rules.retain(|rule| !inquiry.points.iter().any(|&point| rule.matches(point)));
        let illegal = inquiry.evidence.illegal.iter().map(|&word| inquiry.space.point(word));
        let accepted: Vec<_> =
            illegal.filter(|&point| parts.iter().all(|part| part.covers(point))).collect();
        let legal: Vec<u128> = inquiry.points.iter().map(|point| point.bits).collect();

        let (probed, unprobed): (Vec<_>, Vec<_>) =
            accepted.iter().partition(|point| self.probed.contains(&point.bits));
        for point in probed {
            if !self.forbid(point) && !self.abandoned.contains(&point.bits) {
                let is_on_edge = inquiry.space.nearest(point.bits, &legal, 2).is_some();
                match rule_around(point, &inquiry.points, inquiry.space).filter(|_| is_on_edge) {
                    Some(rule) => self.rules.push(rule),
                    None => {
                        self.abandoned.insert(point.bits);
                    }
                }
            }
        }
        self.drop_redundant(&accepted);
        self.challenge(inquiry, &legal);
        inquiry.live |= self.rules.iter().fold(0, |bits, rule| bits | rule.variables.bits);

        let open =
            unprobed.into_iter().filter(|&point| !self.forbid(point)).take(40 * PROBES_PER_ROUND);
        let mut open: Vec<_> = open
            .filter_map(|p| Some((inquiry.space.nearest(p.bits, &legal, u32::MAX)?, p)))
            .collect();
        open.sort_by_key(|((distance, _), _)| *distance);
        // Guesses only keep one round from probing the same rule twice.
        let mut guesses: Vec<Option<Rule>> = Vec::new();
        for ((_, nearest), point) in open {
            if guesses.len() == PROBES_PER_ROUND || self.probed.len() == MAX_PROBES {
                break;
            }
            if !guesses.iter().flatten().any(|guess| guess.matches(point)) {
                guesses.push(rule_around(point, &inquiry.points, inquiry.space));
                self.probed.insert(point.bits);
                inquiry.ask(inquiry.space.walk(point.bits, nearest));
                inquiry.ask(inquiry.space.around(point.bits, inquiry.live));
            }
        }
    }

    /// A rule can fit by chance, so each new one is tried on legal words that are changed just enough to match it.
    fn challenge(&mut self, inquiry: &mut Inquiry, legal: &[u128]) {
        for &rule in self.rules.iter().filter(|&&rule| self.challenged.insert(rule)) {
            let spread = legal.iter().step_by(legal.len().div_ceil(CHALLENGES));
            let forced =
                spread.filter_map(|&word| inquiry.space.force(word, rule.variables, rule.values));
            let without_reuse = |word| word & !(REUSE & !rule.variables.bits);
            let words: Vec<_> = forced.map(without_reuse).collect();
            inquiry.ask(words);
        }
    }

    /// Keeps the shortest rules that together cover the same illegal words.
    fn drop_redundant(&mut self, illegal: &[Variables]) {
        self.rules.sort_by_key(|rule| (rule.variables.count(), *rule));
        let mut uncovered = illegal.to_vec();
        self.rules.retain(|rule| {
            let before = uncovered.len();
            uncovered.retain(|&point| !rule.matches(point));
            uncovered.len() < before
        });
    }
}

/// A short rule that matches `illegal` and no legal point, led by the legal points nearest to it.
fn rule_around(illegal: Variables, legal: &[Variables], space: &Space) -> Option<Rule> {
    let rule = |variables| Rule { variables, values: illegal & variables };
    let mut variables = Variables::default();
    let mut matching = legal.to_vec();
    while !matching.is_empty() {
        let words: Vec<u128> = matching.iter().map(|point| point.bits).collect();
        let difference = illegal ^ space.point(space.nearest(illegal.bits, &words, u32::MAX)?.1);
        let coarse = Variables { bits: difference.bits & !space.field_bits, ..difference };
        let survivors = |&variable: &Variables| {
            matching.iter().filter(|&&point| rule(variable).matches(point)).count()
        };
        variables = variables
            | if coarse.is_empty() { difference } else { coarse }.each().min_by_key(survivors)?;
        if variables.count() > 2 * MAX_CONDITIONS {
            return None;
        }
        matching.retain(|&point| rule(variables).matches(point));
    }
    for variable in variables.each() {
        if !legal.iter().any(|&point| rule(variables & !variable).matches(point)) {
            variables = variables & !variable;
        }
    }
    (variables.count() <= MAX_CONDITIONS).then(|| rule(variables))
}
