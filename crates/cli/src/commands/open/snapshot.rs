//! A file as it was when a build was opened. Most of it is read later, when a compiler may have replaced it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use cubinscope_core::ReadAt;

/// A larger file is not copied but held open. Linkers write a new file, so the old one lives on.
const LARGEST_COPY: u64 = 64 << 20;

/// It differs when a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        Some(fs::metadata(path).ok().filter(Metadata::is_file)?.into())
    }
}

impl From<Metadata> for Stamp {
    fn from(metadata: Metadata) -> Self {
        Self { size: metadata.len(), modified: metadata.modified().ok() }
    }
}

/// Reading gives the file's first contents or an error, never a mix of two builds.
pub struct Snapshot {
    pub path: PathBuf,
    pub stamp: Stamp,
    on_disk: Arc<dyn ReadAt>,
    kept: OnceLock<Kept>,
}

enum Kept {
    Copy(Vec<u8>),
    Open(Mutex<File>),
}

impl Snapshot {
    pub fn new(path: &Path, stamp: Stamp, on_disk: Arc<dyn ReadAt>) -> Self {
        Self { path: path.to_owned(), stamp, on_disk, kept: OnceLock::new() }
    }

    /// Makes it outlast a rebuild. A copy is taken from `room`, in bytes.
    pub fn keep(&self, room: &mut u64) -> io::Result<()> {
        let is_small = self.stamp.size <= LARGEST_COPY;
        if is_small {
            let Some(left) = room.checked_sub(self.stamp.size) else { return Ok(()) };
            *room = left;
        }
        if self.kept.get().is_none() {
            let kept = if is_small {
                let mut bytes = vec![0; self.stamp.size as usize];
                self.read_exact_at(0, &mut bytes)?;
                Kept::Copy(bytes)
            } else {
                Kept::Open(Mutex::new(File::open(&self.path)?))
            };
            let _ = self.kept.set(kept);
        }
        Ok(())
    }
}

impl ReadAt for Snapshot {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let (read, stamp) = match self.kept.get() {
            Some(Kept::Copy(bytes)) => return bytes.read_exact_at(offset, buffer),
            Some(Kept::Open(file)) => {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(buffer));
                (read, file.metadata().ok().map(Stamp::from))
            }
            None => (self.on_disk.read_exact_at(offset, buffer), Stamp::of(&self.path)),
        };
        if stamp != Some(self.stamp) {
            return Err(io::Error::other("it has changed on disk since this build was opened"));
        }
        read
    }
}
