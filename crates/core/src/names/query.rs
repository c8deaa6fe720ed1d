//! What a name that the user types matches.

use memchr::memmem;

use super::parts::Parts;
use super::{demangle, short_name, stable_name};

/// A name, or some of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    text: String,
    /// In lower case.
    words: Vec<String>,
}

/// How well a name matches, rising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It has every word, in any letter case.
    Words,
    /// The text is a part of the mangled name, the demangled one, or the title that lists show.
    Part,
    /// The text is the name without its parameters, or without its scope and arguments too.
    Whole,
    Mangled,
}

/// The form of a name that [`Query::finds`] searches. A list keeps it, to filter while the user types.
pub fn searchable(mangled: &str, demangled: &str) -> String {
    format!("{demangled}\n{mangled}").to_ascii_lowercase()
}

impl Query {
    pub fn new(text: &str) -> Self {
        let words = text.split_whitespace().map(str::to_ascii_lowercase).collect();
        Self { text: text.to_owned(), words }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// In lower case.
    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// Whether a name fits in any way. A search box lists all of those.
    pub fn finds(&self, mangled: &str, searchable: &str) -> bool {
        let has = |word: &str| memmem::find(searchable.as_bytes(), word.as_bytes()).is_some();
        if self.words.iter().all(|word| has(word)) {
            return true;
        }
        // A title spells template arguments and namespaces in its own way, and takes time to make.
        let start = self.text.split(['<', ':']).next().unwrap_or_default();
        start.len() < self.text.len()
            && has(&start.to_ascii_lowercase())
            && self.is_in_title(mangled)
    }

    /// The same as [`finds`](Self::finds), for a name that is searched once.
    pub fn matches(&self, mangled: &str) -> bool {
        self.words.is_empty() || self.fit(mangled).is_some()
    }

    pub fn fit(&self, mangled: &str) -> Option<Fit> {
        if mangled == self.text {
            return Some(Fit::Mangled);
        }
        let demangled = demangle(mangled);
        if !self.finds(mangled, &searchable(mangled, &demangled)) {
            return None;
        }
        let short = short_name(mangled);
        let bare = Parts::of(&short).template.rsplit("::").next();
        if short == self.text || bare == Some(&self.text) {
            return Some(Fit::Whole);
        }
        let is_part = mangled.contains(&self.text) || demangled.contains(&self.text);
        Some(if is_part || self.is_in_title(mangled) { Fit::Part } else { Fit::Words })
    }

    fn is_in_title(&self, mangled: &str) -> bool {
        short_name(mangled).contains(&self.text)
            || short_name(&stable_name(mangled)).contains(&self.text)
    }

    /// What `--kernel` selects: the exact mangled name, or else the names that contain the text, or else
    /// those that have its words.
    pub fn select<T>(&self, all: impl IntoIterator<Item = T>, name: fn(&T) -> &str) -> Vec<T> {
        self.best(all, name, |fit| if fit == Fit::Whole { Fit::Part } else { fit })
    }

    /// The names that fit best, for a place where one function is wanted.
    pub fn closest<T>(&self, all: impl IntoIterator<Item = T>, name: fn(&T) -> &str) -> Vec<T> {
        self.best(all, name, |fit| fit)
    }

    fn best<T>(
        &self,
        all: impl IntoIterator<Item = T>,
        name: fn(&T) -> &str,
        rank: fn(Fit) -> Fit,
    ) -> Vec<T> {
        // An exact name needs no demangling.
        let (exact, others): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|item| name(item) == self.text);
        if !exact.is_empty() {
            return exact;
        }
        let (mut best, mut found) = (Fit::Words, Vec::new());
        for item in others {
            let Some(fit) = self.fit(name(&item)).map(rank) else { continue };
            if fit > best {
                best = fit;
                found.clear();
            }
            if fit == best {
                found.push(item);
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRANSPOSE: &str = "_Z9transposeIfLj32EEviPKT_PS0_";
    const NAMES: [&str; 4] = ["_Z4dampPf", "_Z8damp_allPf", "_Z4DampPf", TRANSPOSE];

    #[test]
    fn the_best_kind_of_match_hides_the_others() {
        let select = |text| Query::new(text).select(NAMES, |name| name);
        assert_eq!(select("_Z4dampPf"), NAMES[..1]);
        assert_eq!(select("damp"), NAMES[..2]);
        assert_eq!(select("DAMP"), NAMES[..3]);
        assert_eq!(select("ALL damp"), NAMES[1..2]);
        assert_eq!(select("nothing"), [""; 0]);
        assert_eq!(Query::new("damp").closest(NAMES, |name| name), NAMES[..1]);
    }

    #[test]
    fn a_title_finds_its_function() {
        let title = short_name(TRANSPOSE);
        assert_eq!(title, "transpose<float, 32>");
        assert_eq!(Query::new(&title).fit(TRANSPOSE), Some(Fit::Whole));
        assert_eq!(Query::new("transpose").fit(TRANSPOSE), Some(Fit::Whole));
    }
}
