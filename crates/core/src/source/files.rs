//! Which file is a recorded path's source, and whether it can be read as one.

use std::collections::HashMap;
use std::sync::Arc;

use cubinscope_api::words::size;
use cubinscope_container::Span;

use super::paths::PathIndex;
use super::{Certainty, Encoding, SourceText};
use crate::{Input, Workspace};

/// A recorded path can name any file. Generated sources reach a few megabytes.
const LARGEST_SOURCE: u64 = 64 << 20;
/// Of files that match equally well, a user can choose among this many.
const MOST_CANDIDATES: usize = 50;

/// A file that may be source. Nothing is read until its text is asked for.
#[derive(Clone)]
pub struct SourceFile {
    pub path: String,
    size: u64,
    read: Arc<dyn Fn() -> Result<Vec<u8>, String> + Send + Sync>,
}

/// Why a file cannot be shown as source.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SourceError {
    #[error("`{0}` is over the limit of {limit} for a source file.", limit = size(LARGEST_SOURCE))]
    TooLarge(String),
    #[error("`{0}` is not text, or is UTF-16 without a byte-order mark.")]
    NotText(String),
    #[error("`{path}`: {reason}.")]
    Unreadable { path: String, reason: String },
}

impl SourceFile {
    /// `read` gives all its bytes, or the reason why it cannot.
    pub fn new(
        path: String,
        size: u64,
        read: impl Fn() -> Result<Vec<u8>, String> + Send + Sync + 'static,
    ) -> Self {
        Self { path, size, read: Arc::new(read) }
    }

    fn of_span(path: String, span: Span) -> Self {
        Self::new(path, span.size(), move || span.read_all().map_err(|error| error.to_string()))
    }

    pub fn text(&self, encoding: Encoding) -> Result<SourceText, SourceError> {
        Ok(self.load(encoding)?.1)
    }

    /// Its bytes as they are stored, provided that they are text.
    pub fn bytes(&self, encoding: Encoding) -> Result<Vec<u8>, SourceError> {
        Ok(self.load(encoding)?.0)
    }

    fn load(&self, encoding: Encoding) -> Result<(Vec<u8>, SourceText), SourceError> {
        let path = self.path.clone();
        let bytes = match self.size {
            // The files of /proc have no size, and reading some of them never ends.
            0 => Vec::new(),
            1..=LARGEST_SOURCE => match (self.read)() {
                Ok(bytes) => bytes,
                Err(reason) => return Err(SourceError::Unreadable { path, reason }),
            },
            _ => return Err(SourceError::TooLarge(path)),
        };
        let text = SourceText::decode_as(&bytes, encoding);
        if text.text().contains('\0') {
            return Err(SourceError::NotText(path));
        }
        Ok((bytes, text))
    }
}

impl From<Input> for SourceFile {
    fn from(input: Input) -> Self {
        Self::of_span(input.name, Span::new(input.data))
    }
}

/// One place to look for sources, such as a folder or the members of an archive.
#[derive(Clone, Default)]
pub struct SourceFiles {
    files: Vec<SourceFile>,
    by_path: HashMap<String, usize>,
    index: PathIndex,
}

/// What was found for a recorded path.
#[derive(Clone)]
pub enum Lookup {
    Missing,
    /// These paths match equally well, so the user must choose.
    Ambiguous(Vec<String>),
    Found(SourceFile, Certainty),
}

impl SourceFiles {
    /// The text files that came with the binaries: in their folder, archive or report.
    pub fn of(workspace: &Workspace) -> Self {
        let mut sources = Self::default();
        for file in workspace.other_files().iter().filter(|file| file.what.is_text()) {
            if let Some(span) = &file.data {
                sources.add(SourceFile::of_span(file.path.clone(), span.clone()));
            }
        }
        sources
    }

    /// A file replaces an earlier one with the same path.
    pub fn add(&mut self, file: SourceFile) {
        if let Some(&position) = self.by_path.get(&file.path) {
            self.files[position] = file;
            return;
        }
        self.by_path.insert(file.path.clone(), self.files.len());
        self.index.add(&file.path);
        self.files.push(file);
    }

    /// The file with exactly this path.
    pub fn named(&self, path: &str) -> Option<&SourceFile> {
        Some(&self.files[*self.by_path.get(path)?])
    }

    /// The file that shares the longest end of its path with `recorded`.
    pub fn matches(&self, recorded: &str) -> Lookup {
        let (positions, certainty) = self.index.best(recorded);
        if let Some(file) = self.named(recorded) {
            return Lookup::Found(file.clone(), certainty);
        }
        match positions {
            [] => Lookup::Missing,
            [only] => Lookup::Found(self.files[*only].clone(), certainty),
            several => {
                let shown = several.iter().take(MOST_CANDIDATES);
                Lookup::Ambiguous(shown.map(|&at| self.files[at].path.clone()).collect())
            }
        }
    }
}

/// The source of a recorded path: the match of the first place that has one, or else the file that
/// `at_path` finds at the path itself. A later file settles a tie only if it is a sure match.
pub fn find_source(
    recorded: &str,
    places: &[&SourceFiles],
    at_path: &dyn Fn(&str) -> Option<SourceFile>,
) -> Lookup {
    let mut tie = None;
    for place in places {
        match place.matches(recorded) {
            Lookup::Missing => {}
            Lookup::Found(_, Certainty::NameOnly) if tie.is_some() => {}
            found @ Lookup::Found(..) => return found,
            Lookup::Ambiguous(paths) => tie = tie.or(Some(paths)),
        }
    }
    match (at_path(recorded), tie) {
        (Some(file), _) => Lookup::Found(file, Certainty::Sure),
        (None, Some(paths)) => Lookup::Ambiguous(paths),
        (None, None) => Lookup::Missing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(path: &str, bytes: &'static [u8]) -> SourceFile {
        SourceFile::new(path.to_owned(), bytes.len() as u64, || Ok(bytes.to_vec()))
    }

    fn place(paths: &[&str]) -> SourceFiles {
        let mut files = SourceFiles::default();
        for path in paths {
            files.add(file(path, b"int a;"));
        }
        files
    }

    fn find(recorded: &str, places: &[&[&str]]) -> String {
        let places: Vec<_> = places.iter().map(|paths| place(paths)).collect();
        match find_source(recorded, &places.iter().collect::<Vec<_>>(), &|_| None) {
            Lookup::Missing => "missing".to_owned(),
            Lookup::Ambiguous(paths) => paths.join(" or "),
            Lookup::Found(file, certainty) => format!("{}, {certainty:?}", file.path),
        }
    }

    #[test]
    fn a_match_is_sure_if_its_folder_matches_too() {
        assert_eq!(find("/a/src/k.cu", &[&["b/src/k.cu", "k.cu"]]), "b/src/k.cu, Sure");
        assert_eq!(find("/a/src/k.cu", &[&["k.cu"]]), "k.cu, NameOnly");
        assert_eq!(find("/a/src/k.cu", &[&["lib/k.cu"]]), "lib/k.cu, NameOnly");
        assert_eq!(find("/a/src/k.cu", &[&["src/j.cu"]]), "missing");
    }

    #[test]
    fn the_first_place_wins_and_only_a_sure_match_settles_its_tie() {
        assert_eq!(find("/src/k.cu", &[&["old/k.cu"], &["src/k.cu"]]), "old/k.cu, NameOnly");
        assert_eq!(find("/src/k.cu", &[&["a/k.cu", "b/k.cu"], &["k.cu"]]), "a/k.cu or b/k.cu");
        assert_eq!(find("/src/k.cu", &[&["a/k.cu", "b/k.cu"], &["src/k.cu"]]), "src/k.cu, Sure");
    }

    #[test]
    fn a_file_given_again_replaces_itself() {
        let mut files = place(&["k.cu"]);
        files.add(file("k.cu", b"int b;"));
        let Lookup::Found(found, _) = files.matches("/src/k.cu") else { panic!("not found") };
        assert_eq!(found.text(Encoding::default()).unwrap().text(), "int b;");
    }

    #[test]
    fn binary_and_huge_files_are_refused() {
        let binary = file("k.cu", b"\x7fELF\0").bytes(Encoding::default());
        assert!(matches!(binary, Err(SourceError::NotText(_))));
        let huge = SourceFile::new("k.cu".into(), LARGEST_SOURCE + 1, || panic!("it was read"));
        assert!(matches!(huge.text(Encoding::default()), Err(SourceError::TooLarge(_))));
    }

    /// Comparing each path with all others would take minutes here.
    #[test]
    fn many_files_of_one_name_are_told_apart_quickly() {
        let paths: Vec<_> = (0..20_000).map(|number| format!("op{number}/kernel.cu")).collect();
        let files = place(&paths.iter().map(String::as_str).collect::<Vec<_>>());
        for path in &paths {
            let found = files.matches(&format!("/build/{path}"));
            assert!(matches!(found, Lookup::Found(file, Certainty::Sure) if file.path == *path));
        }
    }
}
