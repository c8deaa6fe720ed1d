//! Device images, as their headers describe them.

use serde::{Deserialize, Serialize};

use crate::{Gencode, Target};

/// One cubin, PTX module or other piece of device code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub index: usize,
    pub kind: ImageKind,
    /// For PTX, its `.target`.
    pub arch: Option<Target>,
    /// The path inside an archive or folder.
    pub member: Option<String>,
    /// Bytes after decompression.
    pub size: u64,
    pub compression: Compression,
    /// Bytes in the fatbin.
    pub stored_size: u64,
    /// The images of one fatbin share this number. They are builds of the same code.
    pub fatbin: Option<u32>,
    /// The source file, which a fatbin records with `-lineinfo` and `-G`.
    pub source_name: Option<String>,
    /// The version of the PTX ISA, such as `8.7`.
    pub ptx_version: Option<String>,
    /// Whether this is an input of device linking whose result is in the same file. It never runs.
    pub superseded: bool,
}

impl Image {
    /// Whether `--arch` with this target selects it.
    pub fn is_for(&self, target: Target) -> bool {
        self.arch.is_some_and(|arch| target.selects(arch))
    }

    /// What it is listed under. Only cubins and PTX are decoded, so other kinds have none.
    pub fn gencode(&self) -> Option<Gencode> {
        let is_ptx = match self.kind {
            ImageKind::Cubin => false,
            ImageKind::Ptx => true,
            _ => return None,
        };
        Some(Gencode { is_ptx, target: self.arch.unwrap_or_default() })
    }
}

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageKind {
    Cubin,
    Ptx,
    LtoIr,
    TileIr,
    Unknown,
}

impl ImageKind {
    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cubin => "cubin",
            Self::Ptx => "ptx",
            Self::LtoIr => "lto-ir",
            Self::TileIr => "tile-ir",
            Self::Unknown => "unknown",
        }
    }
}

/// How a fatbin stores an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compression {
    None,
    Lz4,
    Zstd,
}

impl Compression {
    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Lz4 => "lz4",
            Self::Zstd => "zstd",
        }
    }
}

/// A part of the input that was left out. The rest was still read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    /// `what` and `reason` as a sentence.
    pub message: String,
    /// The file or member.
    pub what: String,
    pub reason: String,
    pub gap: Gap,
}

impl Warning {
    pub fn new(what: impl Into<String>, reason: impl ToString, gap: Gap) -> Self {
        let (what, reason) = (what.into(), reason.to_string());
        Self { message: format!("{what}: {reason}."), what, reason, gap }
    }
}

/// What answers may lack because of a [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// Device code, so no gate can be sure.
    Code,
    /// Launches of a profile, so no gate on measurements can be sure.
    Launches,
    /// Nothing that a gate covers.
    None,
}

/// The bytes that one architecture, kernel, template or member takes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SizeRow {
    pub key: String,
    /// After decompression.
    pub bytes: u64,
    /// In the fatbin.
    pub stored_bytes: u64,
    /// Images for an architecture or a member; code sections for a kernel or a template.
    pub count: u64,
}
