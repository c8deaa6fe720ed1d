//! The source files that the user supplied, which of them a recorded path means, and how far to trust it.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_core::source::{
    Certainty, Encoding, Lookup, SourceError, SourceFile, SourceFiles, find_source,
};
use cubinscope_core::{PathMatch, Workspace, match_path};
use cubinscope_protocol::{
    AddSources, Answers, Arrival, ChooseSource, Doubt, EncodingChoice, Refusal, SourcesAdded,
    setting,
};

use crate::highlight::Highlighted;
use crate::{Session, View};

const SOURCE_EXTENSIONS: &str =
    "c c++ cc cpp cu cuh cuf cxx f f90 h hh hpp hxx inc inl ipp jl mlir mojo py rs tcc tpp";

pub(crate) fn is_named_like_source(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |parts| parts.1);
    SOURCE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

pub(crate) struct Sources {
    /// The oldest first.
    offers: Vec<Offer>,
    /// The text inside the open files.
    members: SourceFiles,
    finder: Option<SourceFinder>,
    /// By recorded path: which of the files that match equally well the user chose.
    chosen: HashMap<String, String>,
    encoding: Encoding,
    resolved: HashMap<String, Rc<Source>>,
}

/// Finds the source of a recorded path, for a program that can read the disk.
pub type SourceFinder = Box<dyn Fn(&str) -> Lookup>;

/// The files of one drop or dialog.
struct Offer {
    arrival: Arrival,
    files: SourceFiles,
    /// A recorded path, and the path of the file that stands for it.
    assigned: Option<(String, String)>,
}

/// What there is to show for a recorded path.
pub(crate) enum Source {
    Missing,
    Ambiguous(Vec<String>),
    Unreadable(SourceError),
    Found { file: SourceFile, certainty: Certainty, arrival: Arrival, text: Highlighted },
}

impl Source {
    pub fn text(&self) -> Option<&Highlighted> {
        match self {
            Self::Found { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Why it may not be the text that was compiled as one of a function's files.
    pub fn doubt(&self, view: &View, index: u32) -> Option<Doubt> {
        let Self::Found { file, certainty, arrival, text } = self else { return None };
        let (path, text) = (&file.path, text.source());
        let table = view.function.module().source_lines();
        let size = table.and_then(|table| table.file_size(&view.files[index as usize]));
        let last_line = view.lines_with_code(index).next_back().unwrap_or(0);
        if let Some(warning) =
            text.too_short(path, last_line).or_else(|| text.other_size(path, size?))
        {
            return Some(Doubt::Likely(warning));
        }
        match (arrival, certainty, size) {
            (Arrival::ForEarlierBuild, _, None) => Some(Doubt::Likely(format!(
                "`{path}` was given for an earlier binary. If it is this one's source too, drop it again."
            ))),
            (Arrival::ForEarlierBuild, _, Some(_)) => Some(Doubt::Unconfirmed(format!(
                "{path} was given for an earlier binary. It has the name and the size that this one records."
            ))),
            (_, Certainty::NameOnly, None) => Some(Doubt::Unconfirmed(format!(
                "{path} matches by its name alone: the binary records no size to check it by."
            ))),
            _ => None,
        }
    }
}

impl Sources {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            offers: Vec::new(),
            members: SourceFiles::of(workspace),
            finder: None,
            chosen: HashMap::new(),
            encoding: Encoding::default(),
            resolved: HashMap::new(),
        }
    }

    /// A report holds the very text that was compiled, so only what came later outranks the open files' own.
    fn look_up(&self, recorded: &str) -> (Lookup, Arrival) {
        for arrival in [Arrival::AfterBuild, Arrival::WithBuild, Arrival::ForEarlierBuild] {
            let mut found = Lookup::Missing;
            if arrival == Arrival::WithBuild {
                found = self.among_open_files(recorded);
            }
            if matches!(found, Lookup::Missing) {
                found = self.among_offers(recorded, arrival);
            }
            if !matches!(found, Lookup::Missing) {
                return (found, arrival);
            }
        }
        (Lookup::Missing, Arrival::WithBuild)
    }

    fn among_open_files(&self, recorded: &str) -> Lookup {
        let find = |path: &str| match &self.finder {
            Some(finder) => finder(path),
            None => self.members.matches(path),
        };
        self.settle_tie(recorded, find(recorded), find)
    }

    /// The newest file that matches. One that was assigned by hand yields to a newer copy of itself.
    fn among_offers(&self, recorded: &str, arrival: Arrival) -> Lookup {
        let mut newer = Vec::new();
        for offer in self.offers.iter().rev().filter(|offer| offer.arrival == arrival) {
            match &offer.assigned {
                Some((path, file)) if path == recorded => {
                    newer.push(&offer.files);
                    if let Lookup::Found(file, _) = find_source(file, &newer, &|_| None) {
                        return Lookup::Found(file, Certainty::Sure);
                    }
                    return offer.files.matches(file);
                }
                Some(_) => {}
                None => match offer.files.matches(recorded) {
                    Lookup::Missing => newer.push(&offer.files),
                    found => return self.settle_tie(recorded, found, |it| offer.files.matches(it)),
                },
            }
        }
        Lookup::Missing
    }

    fn settle_tie(&self, recorded: &str, found: Lookup, find: impl Fn(&str) -> Lookup) -> Lookup {
        match (&found, self.chosen.get(recorded)) {
            (Lookup::Ambiguous(paths), Some(chosen)) if paths.contains(chosen) => find(chosen),
            _ => found,
        }
    }

    fn resolve(&self, recorded: &str) -> Source {
        match self.look_up(recorded) {
            (Lookup::Missing, _) => Source::Missing,
            (Lookup::Ambiguous(paths), _) => Source::Ambiguous(paths),
            (Lookup::Found(file, certainty), arrival) => match file.text(self.encoding) {
                Ok(text) => Source::Found {
                    file,
                    certainty,
                    arrival,
                    text: Highlighted::new(recorded, text),
                },
                // An earlier build's source may well be gone from the disk.
                Err(_) if arrival == Arrival::ForEarlierBuild => Source::Missing,
                Err(error) => Source::Unreadable(error),
            },
        }
    }
}

impl Session {
    /// From now on `finder` stands in for the text among the open files.
    pub fn find_sources_with(&mut self, finder: SourceFinder) {
        self.sources.get_mut().finder = Some(finder);
    }

    pub(crate) fn encoding(&self) -> Encoding {
        self.setting(setting::ENCODING).unwrap_or_default()
    }

    /// Reads the file on first use.
    pub(crate) fn source(&self, recorded: &str) -> Rc<Source> {
        let mut sources = self.sources.borrow_mut();
        if sources.encoding != self.encoding() {
            sources.encoding = self.encoding();
            sources.resolved.clear();
        }
        if let Some(source) = sources.resolved.get(recorded) {
            return source.clone();
        }
        let source = Rc::new(sources.resolve(recorded));
        sources.resolved.insert(recorded.to_owned(), source.clone());
        source
    }

    /// The text of a line of a recorded path, if the user supplied the file.
    pub fn source_line(&self, recorded: &str, line: u32) -> Option<String> {
        Some(self.source(recorded).text()?.source().line(line)?.to_owned())
    }

    /// The menu of encodings, for a source that needs one.
    pub(crate) fn encodings_for(&self, source: &Source) -> Vec<EncodingChoice> {
        let is_misread = matches!(source, Source::Unreadable(SourceError::NotText(_)))
            || source.text().is_some_and(|text| text.source().has_bad_bytes());
        if !is_misread && self.encoding() == Encoding::default() {
            return Vec::new();
        }
        let chosen = self.encoding().to_string();
        let mut menu = Encoding::MENU.to_vec();
        // A link can name any encoding.
        if menu.iter().all(|(name, _)| *name != chosen) {
            menu.push((&chosen, "named by the link"));
        }
        let choice = |&(name, languages): &(&str, &str)| EncodingChoice {
            name: name.to_owned(),
            languages: languages.to_owned(),
            is_chosen: name == chosen,
        };
        menu.iter().map(choice).collect()
    }
}

impl Answers<AddSources> for Session {
    fn answer(
        &self,
        AddSources { arrival, assign_to }: AddSources,
    ) -> Result<SourcesAdded, Refusal> {
        let mut files = SourceFiles::default();
        for file in self.given() {
            files.add(file.clone().into());
        }
        let names = || self.given().iter().map(|file| file.name.as_str());
        let assigned = assign_to.zip(names().next().map(str::to_owned));

        let mut sources = self.sources.borrow_mut();
        sources.offers.push(Offer { arrival, files, assigned });
        sources.resolved.clear();
        let Some(view) = self.latest_view() else { return Ok(SourcesAdded::NoFunction) };
        let is_new = |recorded: &String| match sources.look_up(recorded).0 {
            Lookup::Found(file, _) => names().any(|name| name == file.path),
            _ => match_path(recorded, names()) != PathMatch::Missing,
        };
        Ok(if view.files.is_empty() {
            SourcesAdded::NoLineInfo
        } else if view.files.iter().any(is_new) {
            SourcesAdded::Used
        } else {
            SourcesAdded::NotNamed
        })
    }
}

impl Answers<ChooseSource> for Session {
    fn answer(&self, ChooseSource { recorded, supplied }: ChooseSource) -> Result<(), Refusal> {
        let mut sources = self.sources.borrow_mut();
        sources.resolved.remove(&recorded);
        sources.chosen.insert(recorded, supplied);
        Ok(())
    }
}
