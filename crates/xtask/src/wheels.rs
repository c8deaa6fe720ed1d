//! Real binaries to measure on: open-source wheels from PyPI, downloaded on first use.
//!
//! The counts in `wheels.json` are those of `cuobjdump -lelf -lptx`. Some wheels also bundle NVIDIA's
//! own libraries. Those are not listed, and are never to be decoded.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use cubinscope_core::{Input, ReadAt, Workspace};
use serde::Deserialize;

use crate::shell::run;
use crate::tools;

pub static WHEELS: LazyLock<Vec<Wheel>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("wheels.json")).expect("wheels.json is well formed")
});

const PRINT_SHA256: &str = "import hashlib, sys
digest = hashlib.sha256()
with open(sys.argv[1], 'rb') as file:
    while block := file.read(1 << 20): digest.update(block)
print(digest.hexdigest())";
const COPY_MEMBER: &str = "import shutil, sys, zipfile
with zipfile.ZipFile(sys.argv[1]).open(sys.argv[2]) as member, open(sys.argv[3], 'wb') as copy:
    shutil.copyfileobj(member, copy)";

#[derive(Deserialize)]
pub struct Wheel {
    pub requirement: String,
    pub pip_platform: String,
    python_version: String,
    filename: String,
    sha256: String,
    pub members: Vec<Member>,
}

/// A library with device code.
#[derive(Deserialize)]
pub struct Member {
    pub path: String,
    pub role: Role,
    pub cubins: usize,
    pub ptx: usize,
    /// `sm_90a` for a cubin and `compute_90` for PTX.
    pub archs: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The decoder's tables may be learned from it, so it measures nothing about them.
    Seed,
    HeldOut,
    /// It may hold code of NVIDIA's device runtime, so its images are counted and never decoded.
    CountOnly,
    /// It is here only for the benchmarks.
    Timed,
}

impl Wheel {
    /// Such as `torch`.
    pub fn name(&self) -> &str {
        self.requirement.split("==").next().unwrap_or_default()
    }

    /// The wheel on disk, checked against its hash when it was downloaded.
    pub fn path(&self) -> Result<PathBuf> {
        tools::cached(tools::folder("wheels").join(&self.filename), |partial| {
            let folder = partial.with_extension("download");
            run(tools::python()?
                .args(["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"])
                .args(["--platform", &self.pip_platform, "--python-version", &self.python_version])
                .args([&self.requirement, "--dest"])
                .arg(&folder))?;
            let file = folder.join(&self.filename);
            let hash = tools::output(tools::python()?.args(["-c", PRINT_SHA256]).arg(&file))?;
            ensure!(hash.trim() == self.sha256, "its SHA-256 is {hash}, not {}", self.sha256);
            fs::rename(file, partial)?;
            Ok(fs::remove_dir_all(folder)?)
        })
    }

    /// One of its members, as a file on disk.
    pub fn unpack(&self, member: &Member) -> Result<PathBuf> {
        let folder = tools::folder("wheels").join(format!("{}-{}", self.name(), self.pip_platform));
        tools::cached(folder.join(&member.path), |partial| {
            let mut python = tools::python()?;
            python.args(["-c", COPY_MEMBER]).arg(self.path()?).arg(&member.path).arg(partial);
            tools::output(&mut python).map(drop)
        })
    }
}

/// Every member of every wheel.
pub fn members() -> impl Iterator<Item = (&'static Wheel, &'static Member)> {
    WHEELS.iter().flat_map(|wheel| wheel.members.iter().map(move |member| (wheel, member)))
}

/// The library with this path in its wheel, such as `torchvision/_C.so`, as a file on disk.
pub fn library(path: &str) -> Result<PathBuf> {
    let found = members().find(|(_, member)| member.path == path);
    let (wheel, member) = found.with_context(|| format!("wheels.json does not list {path}"))?;
    wheel.unpack(member)
}

/// Opens any file with the core.
pub fn open(path: &Path) -> Result<Workspace> {
    let file = File::open(path).with_context(|| format!("could not open {}", path.display()))?;
    let data = Arc::new(DiskFile { size: file.metadata()?.len(), file: Mutex::new(file) });
    Ok(Workspace::open(vec![Input { name: path.display().to_string(), data }])?)
}

struct DiskFile {
    file: Mutex<File>,
    size: u64,
}

impl ReadAt for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(buffer)
    }
}
