//! The source files that the user supplied, and which of them a recorded path means.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use cubinscope_api::words::size;
use cubinscope_core::Span;
use cubinscope_core::source::{Encoding, Lookup, SourceFile};
use cubinscope_protocol::{AddSources, Answers, ChooseSource, Refusal, SourcesAdded};

use crate::Session;
use crate::highlight::Highlighted;
use cubinscope_core::{Foreign, Input, PathMatch, SourceText, Workspace, match_path};

/// Generated sources reach a few megabytes.
const LARGEST_SOURCE: u64 = 64 << 20;

const SOURCE_EXTENSIONS: &str =
    "c c++ cc cpp cu cuh cuf cxx f f90 h hh hpp hxx inc inl ipp jl mlir mojo py rs tcc tpp";

pub(crate) fn is_named_like_source(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |parts| parts.1);
    SOURCE_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
}

pub(crate) struct Sources {
    /// By path, so that a file given again replaces itself.
    supplied: BTreeMap<String, Supplied>,
    /// By recorded path: what the user chose by hand.
    assigned: HashMap<String, (String, Supplied)>,
    resolved: HashMap<String, Rc<Source>>,
    finder: Option<SourceFinder>,
}

/// Finds the source of a recorded path, for a program that can read the disk.
pub type SourceFinder = Box<dyn Fn(&str) -> Lookup>;

#[derive(Clone)]
enum Supplied {
    /// An index into [`Workspace::other_files`].
    Member(usize),
    Given(Input),
    Found(SourceFile),
}

/// What there is to show for a recorded path.
pub(crate) enum Source {
    Missing,
    Ambiguous(Vec<String>),
    Unreadable(String),
    Found { supplied: String, text: Highlighted },
}

impl Source {
    pub fn text(&self) -> Option<&Highlighted> {
        match self {
            Self::Found { text, .. } => Some(text),
            _ => None,
        }
    }
}

impl Sources {
    pub fn new(workspace: &Workspace) -> Self {
        let texts = workspace.other_files().iter().enumerate();
        let texts =
            texts.filter(|(_, file)| matches!(file.what, Foreign::Text | Foreign::CudaSource));
        Self {
            supplied: texts
                .map(|(index, file)| (file.path.clone(), Supplied::Member(index)))
                .collect(),
            assigned: HashMap::new(),
            resolved: HashMap::new(),
            finder: None,
        }
    }

    fn find(&self, recorded: &str) -> Lookup {
        self.finder.as_ref().map_or(Lookup::Missing, |find| find(recorded))
    }

    /// Of the finder's files, only one that ties for a recorded path can be chosen.
    fn candidate(&self, recorded: &str, path: &str) -> Option<Supplied> {
        if let Some(file) = self.supplied.get(path) {
            return Some(file.clone());
        }
        let Lookup::Ambiguous(paths) = self.find(recorded) else { return None };
        match self.find(paths.iter().find(|candidate| *candidate == path)?) {
            Lookup::Found(file, _) => Some(Supplied::Found(file)),
            _ => None,
        }
    }

    fn resolve(&self, workspace: &Workspace, recorded: &str) -> Source {
        let nth = |index| self.supplied.iter().nth(index).expect("it was just matched");
        if let Some((path, file)) = self.assigned.get(recorded) {
            return file.load(workspace, path, recorded);
        }
        match match_path(recorded, self.supplied.keys().map(String::as_str)) {
            PathMatch::Missing => match self.find(recorded) {
                Lookup::Missing => Source::Missing,
                Lookup::Ambiguous(paths) => Source::Ambiguous(paths),
                Lookup::Found(file, _) => {
                    Supplied::Found(file.clone()).load(workspace, &file.path, recorded)
                }
            },
            PathMatch::One(index) => nth(index).1.load(workspace, nth(index).0, recorded),
            PathMatch::Ambiguous(all) => {
                Source::Ambiguous(all.into_iter().map(|index| nth(index).0.clone()).collect())
            }
        }
    }
}

impl Supplied {
    fn load(&self, workspace: &Workspace, path: &str, recorded: &str) -> Source {
        let bytes = match self {
            Self::Member(index) => {
                workspace.other_files()[*index].read().map_err(|error| error.to_string())
            }
            Self::Found(file) => file.bytes(Encoding::default()).map_err(|error| error.to_string()),
            Self::Given(input) if input.data.size() > LARGEST_SOURCE => Err(format!(
                "`{path}` is over the limit of {} for a source file.",
                size(LARGEST_SOURCE)
            )),
            Self::Given(input) => Span::new(input.data.clone())
                .read_all()
                .map_err(|error| format!("`{path}`: {error}.")),
        };
        match bytes.map(|bytes| SourceText::decode(&bytes)) {
            Ok(text) if text.text().contains('\0') => {
                Source::Unreadable(format!("`{path}` is not text."))
            }
            Ok(text) => {
                Source::Found { supplied: path.to_owned(), text: Highlighted::new(recorded, text) }
            }
            Err(reason) => Source::Unreadable(reason),
        }
    }
}

impl Session {
    /// From now on `finder` stands in for the text among the open files. What the user gives still comes first.
    pub fn find_sources_with(&mut self, finder: SourceFinder) {
        let sources = self.sources.get_mut();
        sources.supplied.clear();
        sources.finder = Some(finder);
    }

    /// Reads the file on first use.
    pub(crate) fn source(&self, recorded: &str) -> Rc<Source> {
        let mut sources = self.sources.borrow_mut();
        if let Some(source) = sources.resolved.get(recorded) {
            return source.clone();
        }
        let source = Rc::new(sources.resolve(&self.workspace, recorded));
        sources.resolved.insert(recorded.to_owned(), source.clone());
        source
    }

    /// The text of a line of a recorded path, if the user supplied the file.
    pub fn source_line(&self, recorded: &str, line: u32) -> Option<String> {
        Some(self.source(recorded).text()?.source().line(line)?.to_owned())
    }
}

impl Answers<AddSources> for Session {
    fn answer(&self, AddSources { assign_to }: AddSources) -> Result<SourcesAdded, Refusal> {
        let mut sources = self.sources.borrow_mut();
        sources.resolved.clear();
        let mut files =
            self.given().iter().map(|file| (file.name.clone(), Supplied::Given(file.clone())));
        if let Some(recorded) = assign_to {
            sources.assigned.extend(files.next().map(|file| (recorded, file)));
            return Ok(SourcesAdded { unused: false });
        }
        sources.supplied.extend(files);
        let names = || self.given().iter().map(|file| file.name.as_str());
        let unused = self.latest_view().is_none_or(|view| {
            view.files.iter().all(|recorded| match_path(recorded, names()) == PathMatch::Missing)
        });
        Ok(SourcesAdded { unused })
    }
}

impl Answers<ChooseSource> for Session {
    fn answer(&self, ChooseSource { recorded, supplied }: ChooseSource) -> Result<(), Refusal> {
        let mut sources = self.sources.borrow_mut();
        if let Some(file) = sources.candidate(&recorded, &supplied) {
            sources.resolved.remove(&recorded);
            sources.assigned.insert(recorded, (supplied, file));
        }
        Ok(())
    }
}
