//! Turns paths into an open workspace.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, bail, ensure};
use cubinscope_core::{Input, OpenOptions, ReadAt, Workspace, triton};
use walkdir::{DirEntry, WalkDir};

use crate::status;

/// A pipe cannot be read by ranges, so it is held in memory.
const LONGEST_PIPE: u64 = 1 << 30;
const MOST_WARNINGS: usize = 50;

/// `--search-all`, which holds for every file that a command opens.
pub static SEARCHES_ALL: AtomicBool = AtomicBool::new(false);

/// Opens files and folders as one workspace, and reports the parts that could not be read.
pub fn open(paths: &[PathBuf]) -> Result<Workspace> {
    let workspace = open_quietly(paths)?;
    warn(&workspace);
    if let (Some(profile), []) = (workspace.profile_names().next(), workspace.all_images()) {
        bail!("{profile} is a profile with no code in it. Read it with `cubinscope profile`.");
    }
    Ok(workspace)
}

/// Reports the parts that were left out.
pub fn warn(workspace: &Workspace) {
    let warnings = workspace.warnings();
    for warning in warnings.iter().take(MOST_WARNINGS) {
        status::warn(&warning.message);
    }
    if let more @ 1.. = warnings.len().saturating_sub(MOST_WARNINGS) {
        status::warn(format_args!("And {more} more, which `cubinscope check --json` lists."));
    }
}

/// The same as [`open`] without the warnings. It may hold only profiles.
pub fn open_quietly(paths: &[PathBuf]) -> Result<Workspace> {
    open_through(paths, |_, input| input)
}

/// The same, with what `wrap` makes of each input and its path.
pub fn open_through(
    paths: &[PathBuf],
    mut wrap: impl FnMut(&Path, Input) -> Input,
) -> Result<Workspace> {
    let meter = Arc::new(Meter::default());
    let mut options = OpenOptions { search_all: SEARCHES_ALL.load(Relaxed), ..Default::default() };
    let mut inputs = Inputs::default();
    for path in paths {
        if path.is_dir() {
            options.as_members = true;
            inputs.add_folder(path, if paths.len() == 1 { path } else { Path::new("") }, &meter);
            // A build that failed leaves one.
            if paths.len() > 1 && entries(path).next().is_none() {
                let data = Arc::new(Unreadable("it is a folder with no files in it".into()));
                inputs.list.push((path.clone(), Input { name: slashed(path), data }));
            }
        } else {
            let data = open_file(path, &meter);
            let data = data.with_context(|| format!("cannot read {}", path.display()))?;
            let name = path.display().to_string();
            options.named.insert(name.clone());
            inputs.add(Input { name, data }, path);
            for other in beside_cubin(path) {
                if other.is_file() && !paths.contains(&other) {
                    let data = open_file(&other, &meter);
                    let data = data.with_context(|| format!("cannot read {}", other.display()))?;
                    let input = Input { name: other.display().to_string(), data };
                    options.companions.push(wrap(&other, input));
                }
            }
        }
    }
    ensure!(!inputs.list.is_empty(), "{} is a folder with no files in it.", paths[0].display());
    options.as_members |= paths.len() > 1;
    let inputs = inputs.list.into_iter().map(|(path, input)| wrap(&path, input)).collect();
    let workspace = Workspace::open_with(inputs, &options)?;
    meter.total.store(0, Relaxed);
    Ok(workspace)
}

/// Where Triton leaves a cubin's stages, and the JSON that alone has its dynamic shared memory.
pub fn beside_cubin(path: &Path) -> Vec<PathBuf> {
    if path.extension().is_none_or(|extension| extension != "cubin") {
        return Vec::new();
    }
    triton::COMPANIONS.iter().map(|extension| path.with_extension(extension)).collect()
}

/// The files to open, each once however many paths lead to it.
#[derive(Default)]
struct Inputs {
    list: Vec<(PathBuf, Input)>,
    /// Each file's position in `list`, and whether it is there by the name of a link.
    known: HashMap<FileId, (usize, bool)>,
}

impl Inputs {
    fn add(&mut self, input: Input, path: &Path) {
        let Some(id) = FileId::of(path).filter(|_| path != Path::new("-")) else {
            return self.list.push((path.to_owned(), input));
        };
        let is_link = path.is_symlink();
        match self.known.get_mut(&id) {
            // A file's own name is the one that its JSON and its PTX share.
            Some((position, was_link @ true)) if !is_link => {
                (self.list[*position], *was_link) = ((path.to_owned(), input), false);
            }
            Some(_) => {}
            None => {
                self.known.insert(id, (self.list.len(), is_link));
                self.list.push((path.to_owned(), input));
            }
        }
    }

    /// Names each file by its path below `top`.
    fn add_folder(&mut self, folder: &Path, top: &Path, meter: &Arc<Meter>) {
        let name = |path: &Path| match path.strip_prefix(top) {
            Ok(below) if below != Path::new("") => slashed(below),
            _ => slashed(path),
        };
        for entry in entries(folder) {
            match entry {
                Ok((path, size)) => {
                    meter.total.fetch_add(size, Relaxed);
                    let file =
                        DiskFile { path: path.clone(), handle: None, size, meter: meter.clone() };
                    self.add(Input { name: name(&path), data: Arc::new(file) }, &path);
                }
                Err((path, error)) => {
                    let ending = if path.is_dir() { "/" } else { "" };
                    let data = Arc::new(Unreadable(error.to_string()));
                    self.list.push((path.clone(), Input { name: name(&path) + ending, data }));
                }
            }
        }
    }
}

/// Whether opening `paths` would read the file at `path`.
pub fn is_among(path: &Path, paths: &[PathBuf]) -> bool {
    let Some(file) = FileId::of(path) else { return false };
    let named = paths.iter().flat_map(|top| walk(top)).map(|(path, _)| path);
    let companions = paths.iter().flat_map(|path| beside_cubin(path));
    named.chain(companions).any(|other| FileId::of(&other).as_ref() == Some(&file))
}

/// What two paths of one file have in common.
#[derive(PartialEq, Eq, Hash)]
enum FileId {
    #[cfg(unix)]
    Inode(u64, u64),
    #[cfg(not(unix))]
    Path(PathBuf),
}

impl FileId {
    /// `None` unless there is a regular file.
    fn of(path: &Path) -> Option<Self> {
        let _metadata = fs::metadata(path).ok().filter(Metadata::is_file)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Some(Self::Inode(_metadata.dev(), _metadata.ino()))
        }
        #[cfg(not(unix))]
        fs::canonicalize(path).ok().map(Self::Path)
    }
}

/// The regular files under a folder with their sizes, in the order of their names. Links are followed.
pub fn walk(folder: &Path) -> impl Iterator<Item = (PathBuf, u64)> + use<> {
    entries(folder).filter_map(Result::ok)
}

/// The same, and the paths that lead nowhere or cannot be entered.
fn entries(folder: &Path) -> impl Iterator<Item = Entry> + use<> {
    // Links can lead to one folder in more ways than there is time to walk.
    let mut entered = HashSet::new();
    let is_wanted = move |entry: &DirEntry| {
        let is_new = |real| entered.insert(real);
        !entry.file_type().is_dir()
            || (entry.file_name() != ".git" && fs::canonicalize(entry.path()).map_or(true, is_new))
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let folder = folder.to_owned();
    entries.filter_entry(is_wanted).filter_map(move |entry| {
        match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok((metadata, entry)) if metadata.is_file() => {
                Some(Ok((entry.into_path(), metadata.len())))
            }
            Ok(_) => None,
            // A link back to a folder above has no I/O error, and hides nothing.
            Err(error) => {
                Some(Err((error.path().unwrap_or(&folder).to_owned(), error.into_io_error()?)))
            }
        }
    })
}

type Entry = Result<(PathBuf, u64), (PathBuf, io::Error)>;

/// Stands for a path that could not be opened, so that the workspace records it among its warnings.
struct Unreadable(String);

impl ReadAt for Unreadable {
    fn size(&self) -> u64 {
        1
    }

    fn read_exact_at(&self, _: u64, _: &mut [u8]) -> io::Result<()> {
        Err(io::Error::other(self.0.clone()))
    }
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn open_file(path: &Path, meter: &Arc<Meter>) -> Result<Arc<dyn ReadAt>> {
    if path == Path::new("-") {
        return drain(io::stdin());
    }
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return drain(file);
    }
    let size = metadata.len();
    // Only the first file stays open, since a glob can name more than a process may hold.
    let is_first = meter.total.fetch_add(size, Relaxed) == 0;
    let handle = if is_first { Some(file) } else { None };
    Ok(Arc::new(DiskFile { path: path.to_owned(), handle, size, meter: meter.clone() }))
}

fn drain(pipe: impl Read) -> Result<Arc<dyn ReadAt>> {
    let mut bytes = Vec::new();
    let size = pipe.take(LONGEST_PIPE + 1).read_to_end(&mut bytes)?;
    ensure!(size as u64 <= LONGEST_PIPE, "a pipe may hold at most 1 GiB; save it to a file");
    Ok(Arc::new(bytes))
}

/// How much has been read while opening. Only a wheel takes long enough to show it.
#[derive(Default)]
struct Meter {
    read: AtomicU64,
    /// 0 once the workspace is open.
    total: AtomicU64,
}

struct DiskFile {
    path: PathBuf,
    handle: Option<File>,
    size: u64,
    meter: Arc<Meter>,
}

impl ReadAt for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if let total @ 1.. = self.meter.total.load(Relaxed) {
            let read = self.meter.read.fetch_add(buffer.len() as u64, Relaxed);
            status::progress("Opening", read, total);
        }
        match &self.handle {
            Some(file) => read_exact_at(file, offset, buffer),
            None => read_exact_at(&File::open(&self.path)?, offset, buffer),
        }
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(windows)]
fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let mut done = 0;
    while done < buffer.len() {
        let at = offset + done as u64;
        match std::os::windows::fs::FileExt::seek_read(file, &mut buffer[done..], at)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}
