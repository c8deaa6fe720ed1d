//! Matches a path that a binary recorded to other paths, by their ends.

use std::collections::HashMap;

/// Which paths could be the recorded one, by their positions in the list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathMatch {
    /// No file has its name.
    Missing,
    One(usize),
    /// These match equally well, so the user must choose.
    Ambiguous(Vec<usize>),
}

/// How much says that a file is the one that was compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Certainty {
    /// Its name and its folder are the recorded ones.
    Sure,
    /// Only its name is, and many projects have a `kernel.cu`.
    NameOnly,
}

/// Picks among a few paths, by the rule of [`PathIndex`].
pub fn match_path<'a>(recorded: &str, paths: impl IntoIterator<Item = &'a str>) -> PathMatch {
    let mut index = PathIndex::default();
    for path in paths {
        index.add(path);
    }
    match index.best(recorded).0 {
        [] => PathMatch::Missing,
        [only] => PathMatch::One(*only),
        several => PathMatch::Ambiguous(several.to_vec()),
    }
}

/// Finds the paths that share the most trailing components with a recorded one, in a time that does
/// not depend on their number.
///
/// Sources move and builds happen elsewhere, so `\` equals `/`, and letter case only breaks a tie.
#[derive(Clone, Default)]
pub(super) struct PathIndex {
    as_spelled: SuffixTree,
    in_lower_case: SuffixTree,
    count: usize,
}

impl PathIndex {
    /// Paths are numbered in the order in which they are added.
    pub fn add(&mut self, path: &str) {
        self.as_spelled.add(path, self.count);
        self.in_lower_case.add(&path.to_lowercase(), self.count);
        self.count += 1;
    }

    pub fn best(&self, recorded: &str) -> (&[usize], Certainty) {
        let (exact, exact_depth) = self.as_spelled.deepest(recorded);
        let (any_case, depth) = self.in_lower_case.deepest(&recorded.to_lowercase());
        let certainty = if depth > 1 { Certainty::Sure } else { Certainty::NameOnly };
        (if exact_depth == depth { exact } else { any_case }, certainty)
    }
}

/// A node is the end of a path, and lists the paths that end so.
#[derive(Clone, Default)]
struct SuffixTree {
    /// By a node, or `None` for the empty end, and the component before it.
    longer: HashMap<(Option<usize>, String), usize>,
    paths: Vec<Vec<usize>>,
}

impl SuffixTree {
    fn add(&mut self, path: &str, number: usize) {
        let mut node = None;
        for component in from_end(path) {
            let longer = *self.longer.entry((node, component.to_owned())).or_insert_with(|| {
                self.paths.push(Vec::new());
                self.paths.len() - 1
            });
            self.paths[longer].push(number);
            node = Some(longer);
        }
    }

    /// The paths that share the longest end with `path`, and its number of components.
    fn deepest(&self, path: &str) -> (&[usize], usize) {
        let (mut node, mut depth) = (None, 0);
        for component in from_end(path) {
            let Some(&longer) = self.longer.get(&(node, component.to_owned())) else { break };
            (node, depth) = (Some(longer), depth + 1);
        }
        (node.map_or(&[], |node| &self.paths[node]), depth)
    }
}

/// The components from last to first, with `.` and `..` resolved.
fn from_end(path: &str) -> Vec<&str> {
    let mut components = Vec::new();
    for component in path.split(['/', '\\']) {
        if component == ".." {
            components.pop();
        } else if !matches!(component, "" | ".") {
            components.push(component);
        }
    }
    components.reverse();
    components
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_common_suffix_wins() {
        let supplied = ["app/gpu/util.cuh", "app/cpu/util.cuh", "app/Main.cu", "app/domain.cu"];
        assert_eq!(match_path(r"C:\Work\GPU\Util.cuh", supplied), PathMatch::One(0));
        assert_eq!(match_path("/build/cpu/sub/.././util.cuh", supplied), PathMatch::One(1));
        assert_eq!(match_path("main.cu", supplied), PathMatch::One(2));
        assert_eq!(match_path("/build/util.cuh", supplied), PathMatch::Ambiguous(vec![0, 1]));
        assert_eq!(match_path("/build/ain.cu", supplied), PathMatch::Missing);
    }

    #[test]
    fn letter_case_breaks_a_tie() {
        assert_eq!(match_path("/build/scan.cu", ["Scan.cu", "scan.cu"]), PathMatch::One(1));
    }
}
