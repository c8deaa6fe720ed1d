//! The folders that sources may come from. A binary can record any path, such as that of a private key.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use anyhow::{Result, ensure};
use cubinscope_core::Input;
use cubinscope_core::source::{Lookup, SourceFile, SourceFiles, find_source};

use super::build::Build;
use crate::sources::{SourceDirs, file_at, files_under};

/// They name the Python environment and the CUDA toolkit, whose functions are inlined into kernels.
const LIBRARY_VARIABLES: [&str; 4] = ["VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"];
const LIBRARY_FOLDERS: [&str; 2] = ["/usr/local/cuda", "/usr/include"];

const OUTSIDE: &str = "it is hidden, or outside the folders that `cubinscope open` takes sources from. \
    To show it, start that again with `--source-dir` and the file's folder";

pub struct SourceFolders {
    dirs: SourceDirs,
    /// With their links resolved.
    allowed: Vec<PathBuf>,
}

impl SourceFolders {
    pub fn new(paths: &[PathBuf], dirs: SourceDirs) -> Result<Self> {
        for folder in &dirs.folders {
            ensure!(folder.is_dir(), "--source-dir {} is not a folder.", folder.display());
        }
        let mut usual = Vec::from_iter(env::current_dir());
        for path in paths.iter().filter_map(|path| std::path::absolute(path).ok()) {
            let folder = if path.is_dir() { Some(&*path) } else { path.parent() };
            let repository = path.ancestors().find(|folder| folder.join(".git").exists());
            usual.extend(folder.into_iter().chain(repository).map(Path::to_owned));
        }
        usual.extend(LIBRARY_VARIABLES.iter().filter_map(env::var_os).map(PathBuf::from));
        usual.extend(LIBRARY_FOLDERS.map(PathBuf::from));
        let resolve = |folder: &PathBuf| fs::canonicalize(folder).ok();
        // A container's shell often starts in `/`, which would allow everything.
        let usual = usual.iter().filter_map(resolve).filter(|folder| folder.parent().is_some());
        let mut all: Vec<_> = dirs.folders.iter().filter_map(resolve).chain(usual).collect();
        all.sort();
        let mut allowed = Vec::<PathBuf>::new();
        for folder in all {
            if !allowed.iter().any(|outer| is_in_sight(&folder, outer)) {
                allowed.push(folder);
            }
        }
        Ok(Self { dirs, allowed })
    }

    pub fn names(&self) -> Vec<String> {
        self.allowed.iter().map(|folder| folder.display().to_string()).collect()
    }

    fn allows(&self, path: &Path) -> bool {
        let Ok(path) = fs::canonicalize(path) else { return false };
        self.allowed.iter().any(|folder| is_in_sight(&path, folder))
    }
}

/// Whether a path lies under a folder, with no hidden name such as `.ssh` or `.env` between them.
fn is_in_sight(path: &Path, folder: &Path) -> bool {
    let Ok(below) = path.strip_prefix(folder) else { return false };
    below.iter().all(|name| !name.as_encoded_bytes().starts_with(b"."))
}

/// Looks where the other commands look, in their order.
pub struct SourceFinder {
    folders: Arc<SourceFolders>,
    build: Arc<Build>,
    places: OnceCell<[SourceFiles; 2]>,
}

impl SourceFinder {
    pub fn new(folders: Arc<SourceFolders>, build: Arc<Build>) -> Self {
        Self { folders, build, places: OnceCell::new() }
    }

    pub fn find(&self, recorded: &str) -> Lookup {
        let places = self.places.get_or_init(|| {
            [files_under(&self.folders.dirs.folders), SourceFiles::of(&self.build.workspace)]
        });
        match find_source(recorded, &places.each_ref(), &|path| file_at(Path::new(path))) {
            Lookup::Found(file, certainty) => {
                Lookup::Found(self.vet(recorded, file, &places[1]), certainty)
            }
            other => other,
        }
    }

    fn vet(&self, recorded: &str, file: SourceFile, opened: &SourceFiles) -> SourceFile {
        let is_allowed = match (opened.named(&file.path), self.build.files.get(&file.path)) {
            // A file of an opened folder may be a link that leads out of it.
            (Some(_), Some(input)) => self.folders.allows(&input.path),
            // It is inside an archive or a report.
            (Some(_), None) => true,
            (None, _) => self.folders.allows(Path::new(&file.path)),
        };
        if !is_allowed {
            return SourceFile::new(file.path, 1, || Err(OUTSIDE.to_owned()));
        }
        match self.build.remember_source(recorded, || file.bytes(self.folders.dirs.encoding).ok()) {
            Some(data) => Input { name: file.path, data }.into(),
            None => file,
        }
    }
}
