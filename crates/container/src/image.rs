//! One device image: what its header says, and how to get its bytes.

use std::sync::{Arc, Mutex, PoisonError};

use cubinscope_api::Target;

use crate::{Compression, Error, Span, compression, limits};

/// What an image holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Machine code in an ELF file.
    Cubin,
    /// Machine code in the text format from before CUDA 3.0.
    TextCubin,
    /// Machine code as a disassembler printed it, with each instruction's encoding.
    SassListing,
    /// PTX text.
    Ptx,
    /// The input of link-time optimisation. Listed, not decoded.
    LtoIr,
    /// Tile IR bytecode. Listed, not decoded.
    TileIr,
    /// A fatbin entry of this kind number.
    Unknown(u16),
}

/// One device image. Its bytes are not read until [`read`](Self::read).
#[derive(Clone)]
pub struct Image {
    pub kind: Kind,
    pub arch: Option<Target>,
    /// The path inside an archive or folder.
    pub member: Option<Arc<str>>,
    /// The images of one fatbin share this number. They are builds of the same code.
    pub fatbin: Option<u32>,
    /// Bytes after decompression.
    pub size: u64,
    /// Bytes in the fatbin. For an image of a group, its share of the group.
    pub stored_size: u64,
    pub compression: Compression,
    /// The source file, which is recorded with `-lineinfo` and `-G`.
    pub source_name: Option<String>,
    /// The major and minor version of the PTX ISA, for PTX.
    pub ptx_version: Option<(u16, u16)>,
    /// Whether this is an input of device linking whose result is in the same file. It never runs.
    pub superseded: bool,
    /// Whether it lies among others that nothing groups: as an array in a program's data, or in a dump.
    pub is_embedded: bool,
    /// The images of one program, library or object share this number. A static library is one.
    pub binary: u32,
    pub(crate) payload: Span,
    pub(crate) group: Option<Group>,
}

/// Where an image lies in a payload that was compressed together with others.
#[derive(Clone)]
pub(crate) struct Group {
    pub id: usize,
    pub size: u64,
    pub offset: u64,
    pub latest: LatestGroup,
}

/// The group that was decompressed last, so that reading its images in turn decompresses it once.
pub(crate) type LatestGroup = Arc<Mutex<Option<(usize, Vec<u8>)>>>;

impl Image {
    /// An image that is stored as it is, outside any fatbin.
    pub(crate) fn plain(kind: Kind, arch: Option<Target>, payload: Span) -> Self {
        Self {
            kind,
            arch,
            member: None,
            fatbin: None,
            size: payload.size(),
            stored_size: payload.size(),
            compression: Compression::None,
            source_name: None,
            ptx_version: None,
            superseded: false,
            is_embedded: false,
            binary: 0,
            payload,
            group: None,
        }
    }

    /// The bytes that reading all of these would decompress. An image over its own limit is never read.
    pub(crate) fn total_size(images: &[Self]) -> u64 {
        let group = |image: &Self| image.group.as_ref().map(|group| group.id);
        let payloads = images.chunk_by(|a, b| group(a).is_some() && group(a) == group(b));
        let sizes =
            payloads.map(|all| all[0].group.as_ref().map_or(all[0].size, |group| group.size));
        sizes.filter(|&size| size <= limits::IMAGE_SIZE.most).sum()
    }

    /// Whether `nvcc --concat` compressed it together with others.
    pub fn is_grouped(&self) -> bool {
        self.group.is_some()
    }

    /// The decompressed bytes.
    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.read_into(&mut bytes)?;
        Ok(bytes)
    }

    /// The bytes as the file holds them. nvcc scrambles LTO IR, so it has no others.
    pub fn read_stored(&self) -> Result<Vec<u8>, Error> {
        limits::IMAGE_SIZE.check(self.payload.size())?;
        self.payload.read_all()
    }

    /// Replaces the contents of `bytes` with the image. Reusing a buffer saves the time to map and clear one.
    pub fn read_into(&self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        limits::IMAGE_SIZE.check(self.size)?;
        let Some(group) = &self.group else {
            return self.compression.decompress(&self.payload, self.size, bytes);
        };
        let mut latest = group.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let (_, whole) = match &mut *latest {
            Some(cached) if cached.0 == group.id => cached,
            latest => {
                // A failure stays on record as an empty group, so that it is not tried for each image.
                *latest = Some((group.id, Vec::new()));
                let mut whole = Vec::new();
                self.compression.decompress(&self.payload, group.size, &mut whole)?;
                latest.insert((group.id, whole))
            }
        };
        let own =
            whole.get(group.offset as usize..).and_then(|rest| rest.get(..self.size as usize));
        bytes.clear();
        bytes.extend_from_slice(own.ok_or(Error::damaged("its group", "it does not decompress"))?);
        Ok(())
    }

    /// At least the first `size` bytes, or all if there are fewer. `None` if that costs as much as reading all.
    pub fn read_start(&self, size: usize) -> Result<Option<Vec<u8>>, Error> {
        let size = self.size.min(size as u64);
        limits::IMAGE_SIZE.check(size)?;
        let size = size as usize;
        Ok(match self.compression {
            _ if self.group.is_some() => None,
            Compression::None => Some(self.payload.peek(0, size)?),
            Compression::Lz4 => {
                let most_stored = size + size / 255 + 16;
                Some(compression::lz4_start(&self.payload.peek(0, most_stored)?, size))
            }
            Compression::Zstd => None,
        })
    }
}
