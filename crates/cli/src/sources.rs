//! Finds the source files that a binary names, and says what is wrong with them.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::{Result, ensure};
use cubinscope_api::words::file_name;
use cubinscope_core::source::{Encoding, Lookup, SourceFile, SourceFiles, SourceText, find_source};
use cubinscope_core::{Module, Workspace};

use crate::text::{Style, Text};
use crate::{files, status};

/// A message lists no more paths than this.
const MOST_PATHS: usize = 5;

#[derive(clap::Args, Default)]
pub struct SourceDirs {
    /// Look for sources under this folder too. It may be repeated.
    #[arg(long = "source-dir", value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    pub folders: Vec<PathBuf>,
    /// The encoding of sources without a byte-order mark, such as latin1, gbk or shift_jis.
    #[arg(long, value_name = "NAME", default_value_t)]
    pub encoding: Encoding,
}

/// Looks under `--source-dir`, then among the open files, then at the recorded path. Threads may share it.
pub struct Sources<'a> {
    options: &'a SourceDirs,
    workspace: &'a Workspace,
    places: OnceLock<[SourceFiles; 2]>,
    /// By recorded path.
    known: Mutex<HashMap<String, Known>>,
    /// The sizes that the files had when they were compiled, by the same paths.
    sizes: Mutex<HashMap<String, u64>>,
}

enum Known {
    Missing,
    /// A warning has said why.
    Unusable,
    Text {
        path: String,
        text: Arc<SourceText>,
        is_too_short: bool,
    },
}

impl<'a> Sources<'a> {
    pub fn new(options: &'a SourceDirs, workspace: &'a Workspace) -> Result<Self> {
        for folder in &options.folders {
            ensure!(folder.is_dir(), "--source-dir {} is not a folder.", folder.display());
        }
        let (places, known, sizes) = Default::default();
        Ok(Self { options, workspace, places, known, sizes })
    }

    /// Notes the sizes that an image records, so that a source that has been edited since is warned of.
    pub fn learn_sizes(&self, module: &Module) {
        let Some(table) = module.source_lines() else { return };
        let mut sizes = lock(&self.sizes);
        for (path, size) in table.recorded_sizes() {
            sizes.entry(path.to_owned()).or_insert(size);
        }
    }

    /// The text of a recorded path, of which the binary names `line`. A text without that line is warned of, once.
    pub fn reaching(&self, recorded: &str, line: u32) -> Option<Arc<SourceText>> {
        let mut known = lock(&self.known);
        if !known.contains_key(recorded) {
            known.insert(recorded.to_owned(), self.load(recorded));
        }
        let Some(Known::Text { path, text, is_too_short }) = known.get_mut(recorded) else {
            return None;
        };
        if !*is_too_short && let Some(warning) = text.too_short(path, line) {
            status::warn(warning);
            *is_too_short = true;
        }
        Some(text.clone())
    }

    /// A line's text, without its indentation.
    pub fn line(&self, recorded: &str, line: u32) -> Option<String> {
        Some(self.reaching(recorded, line)?.line(line)?.trim().to_owned())
    }

    /// Writes `tour.cu:19`, and the line's text if its file is found.
    pub fn write_line(&self, text: &mut Text, file: &str, line: u32) {
        text.put(Style::Good, format_args!("{}:{line}", file_name(file)));
        if let Some(source) = self.reaching(file, line) {
            match source.line(line) {
                Some(code) => text.spaces(2).put(Style::Heading, code.trim()),
                None => text.trusted(Style::Bad, "  (past the end: this file has changed)"),
            };
        }
    }

    /// Tells the user which files were asked for in vain.
    pub fn note_missing(&self) {
        let known = lock(&self.known);
        let missing = known.iter().filter(|(_, known)| matches!(known, Known::Missing));
        let mut missing: Vec<_> = missing.map(|(path, _)| path.clone()).collect();
        missing.sort_unstable();
        if !missing.is_empty() {
            status::note(format_args!(
                "These sources were not found. Name their folder with --source-dir.\n{}",
                one_a_line(&missing)
            ));
        }
    }

    /// The same file's bytes, as they are stored.
    pub fn read(&self, recorded: &str) -> Option<Vec<u8>> {
        let file = self.find(recorded).ok()?;
        file.bytes(self.options.encoding).map_err(status::warn).ok()
    }

    fn load(&self, recorded: &str) -> Known {
        let file = match self.find(recorded) {
            Ok(file) => file,
            Err(known) => return known,
        };
        let Ok(text) = file.text(self.options.encoding).map_err(status::warn) else {
            return Known::Unusable;
        };
        if text.has_bad_bytes() {
            status::warn(format_args!(
                "`{}` is not valid {}, so some characters are lost. Name its encoding with --encoding.",
                file.path, self.options.encoding
            ));
        }
        if let Some(&size) = lock(&self.sizes).get(recorded)
            && let Some(warning) = text.other_size(&file.path, size)
        {
            status::warn(warning);
        }
        Known::Text { path: file.path, text: Arc::new(text), is_too_short: false }
    }

    fn find(&self, recorded: &str) -> Result<SourceFile, Known> {
        let places = self
            .places
            .get_or_init(|| [files_under(&self.options.folders), SourceFiles::of(self.workspace)]);
        match find_source(recorded, &places.each_ref(), &|path| file_at(Path::new(path))) {
            Lookup::Found(file, _) => Ok(file),
            Lookup::Missing => Err(Known::Missing),
            Lookup::Ambiguous(paths) => {
                status::warn(format_args!(
                    "Several files could be {recorded}. Choose with a narrower --source-dir.\n{}",
                    one_a_line(&paths)
                ));
                Err(Known::Unusable)
            }
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn one_a_line(paths: &[String]) -> String {
    if paths.len() <= MOST_PATHS {
        return paths.join("\n");
    }
    format!("{}\nand {} more", paths[..MOST_PATHS].join("\n"), paths.len() - MOST_PATHS)
}

/// The paths are absolute, so that the names of the folders above count in a match.
pub fn files_under(folders: &[PathBuf]) -> SourceFiles {
    let mut found = SourceFiles::default();
    for folder in folders {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.clone());
        for (path, size) in files::walk(&folder) {
            found.add(on_disk(path, size));
        }
    }
    found
}

/// Only a regular file, since reading a pipe or a device may never end.
pub fn file_at(path: &Path) -> Option<SourceFile> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(on_disk(path.to_owned(), metadata.len()))
}

fn on_disk(path: PathBuf, size: u64) -> SourceFile {
    let name = path.to_string_lossy().into_owned();
    SourceFile::new(name, size, move || fs::read(&path).map_err(|error| error.to_string()))
}
