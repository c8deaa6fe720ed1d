//! Finds the template arguments that tell instances apart.
//!
//! CUTLASS repeats a tile's shape in dozens of nested arguments. So they are read from left to right,
//! and one is kept only if it separates instances that all before it left together.

use super::brief::{briefs, shape};
use super::hashing::HashMap;
use super::parts::unwrap;

/// An argument up to this long is shown whole, and a longer one is searched within.
const SHORT_ARGUMENT: usize = 26;
/// One up to this long is worth its room even if nearly all instances have it.
const SHORT_WORD: usize = 12;
/// Each level reads the text again, so this keeps the search linear.
const DEEPEST: usize = 24;

/// An argument that tells some instances apart.
pub(super) struct Clue {
    pub text: String,
    /// Without the words that all instances have there.
    pub brief: String,
    /// False if this instance was told from all others before, or if it is long and nearly all have it.
    pub is_needed: bool,
}

/// The clues to each of these lists of arguments.
pub(super) fn clues(arguments: &[&str]) -> Vec<Vec<Clue>> {
    let mut search = Search {
        class: vec![0; arguments.len()],
        classes: 1,
        clues: arguments.iter().map(|_| Vec::new()).collect(),
    };
    search.look_inside(&arguments.iter().copied().enumerate().collect::<Vec<_>>(), 0);
    for clues in &mut search.clues {
        if !clues.iter().any(|clue| clue.is_needed)
            && let Some(last) = clues.last_mut()
        {
            last.is_needed = true;
        }
    }
    search.clues
}

struct Search {
    /// Instances that no clue has separated have the same number.
    class: Vec<usize>,
    classes: usize,
    clues: Vec<Vec<Clue>>,
}

/// Some instances, each with its text at the same place of the name.
type Column<'a> = [(usize, &'a str)];

impl Search {
    fn look_at(&mut self, column: &Column, depth: usize) {
        let is_short = |text: &str| text.len() <= SHORT_ARGUMENT || shape(text).is_some();
        if depth == DEEPEST || column.iter().all(|(_, text)| is_short(text)) {
            self.separate(column, |text| text);
        } else if !self.mixed_classes(column).is_empty() {
            self.look_inside(column, depth);
        }
    }

    fn look_inside(&mut self, column: &Column, depth: usize) {
        let unwrapped: Vec<_> = column.iter().map(|&(at, text)| (at, unwrap(text))).collect();
        let outsides: Vec<_> =
            unwrapped.iter().map(|(at, (outside, _))| (*at, &**outside)).collect();
        self.separate(&outsides, without_return_type);
        // The arguments of different templates have nothing to do with each other.
        let mut columns = HashMap::<&str, Vec<Vec<(usize, &str)>>>::default();
        for (at, (outside, items)) in &unwrapped {
            let columns = columns.entry(outside).or_default();
            columns.resize_with(columns.len().max(items.len()), Vec::new);
            for (column, item) in columns.iter_mut().zip(items) {
                column.push((*at, item));
            }
        }
        // A tile's shape says more than the numbers that follow from it, such as that of the stages.
        let is_shape = |column: &&Vec<(usize, &str)>| shape(column[0].1).is_some();
        let (shapes, others): (Vec<_>, Vec<_>) = columns.values().flatten().partition(is_shape);
        for column in shapes.into_iter().chain(others) {
            self.look_at(column, depth + 1);
        }
    }

    /// The classes whose instances have different texts here, in rising order.
    fn mixed_classes(&self, column: &Column) -> Vec<usize> {
        let mut first_texts = HashMap::default();
        let mut mixed = Vec::new();
        for &(at, text) in column {
            if *first_texts.entry(self.class[at]).or_insert(text) != text {
                mixed.push(self.class[at]);
            }
        }
        mixed.sort_unstable();
        mixed
    }

    /// Makes the texts clues, if they separate any instances.
    fn separate(&mut self, column: &Column, shown: fn(&str) -> &str) {
        let mixed = self.mixed_classes(column);
        if mixed.is_empty() {
            return;
        }
        let mut new_classes = HashMap::default();
        let texts: Vec<_> = column.iter().map(|(_, text)| shown(text)).collect();
        let usual = usual(&texts).filter(|text| text.len() > SHORT_WORD && shape(text).is_none());
        for ((&(at, text), shown), brief) in column.iter().zip(&texts).zip(briefs(&texts)) {
            let is_needed = mixed.binary_search(&self.class[at]).is_ok() && usual != Some(shown);
            let spelled = shape(shown).unwrap_or_else(|| shown.to_string());
            self.clues[at].push(Clue { text: spelled, brief, is_needed });
            let next = self.classes + new_classes.len();
            self.class[at] = *new_classes.entry((self.class[at], text)).or_insert(next);
        }
        self.classes += new_classes.len();
    }
}

/// What more than three in four of the texts are. It says less than its absence from the others.
fn usual<'a>(texts: &[&'a str]) -> Option<&'a str> {
    let mut uses = HashMap::<&str, usize>::default();
    for text in texts {
        *uses.entry(text).or_default() += 1;
    }
    uses.into_iter().find(|&(_, count)| 4 * count > 3 * texts.len()).map(|(text, _)| text)
}

/// `merge` for `Array merge const::`, which is what lies outside the brackets of a function around a lambda.
fn without_return_type(outside: &str) -> &str {
    let Some(function) = outside.strip_suffix("::") else { return outside };
    let name = function.trim_end_matches(" const");
    name.rsplit(' ').next().unwrap_or(name)
}
