//! Ranged reads: the only way that the libraries see a file.

use std::io;
use std::sync::Arc;

use cubinscope_api::Target;

use crate::{Error, limits};

/// A file that can be read at any offset. Offsets are `u64` because `usize` is 32 bits in wasm.
pub trait ReadAt: Send + Sync {
    /// The length in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`. Callers stay within [`size`](Self::size).
    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;

    /// Hears of each image in it, so that a slow file can show more than its bytes read.
    fn found(&self, _member: Option<&str>, _arch: Option<Target>, _when: Sighting) {}
}

/// When an image was met. Most are met both ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    /// Its header went by before the scan came to it.
    Ahead,
    Scanned,
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        let bytes = rest.and_then(|rest| rest.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

/// A range of a file. It is cheap to clone, and every read is checked against its bounds.
#[derive(Clone)]
pub struct Span {
    file: Arc<dyn ReadAt>,
    start: u64,
    size: u64,
    /// For a whole member of a zip archive, its CRC.
    crc: Option<u32>,
}

impl Span {
    /// The whole of a file.
    pub fn new(file: Arc<dyn ReadAt>) -> Self {
        Self { size: file.size(), start: 0, file, crc: None }
    }

    pub(crate) fn file(&self) -> Arc<dyn ReadAt> {
        self.file.clone()
    }

    /// The same bytes, which [`read_all`](Self::read_all) then checks.
    pub(crate) fn with_crc(self, crc: u32) -> Self {
        Self { crc: Some(crc), ..self }
    }

    /// The length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Every byte, up to the limit for one image.
    pub fn read_all(&self) -> Result<Vec<u8>, Error> {
        limits::IMAGE_SIZE.check(self.size)?;
        let bytes = self.peek(0, self.size as usize)?;
        if self.crc.is_some_and(|crc| crc != crc32fast::hash(&bytes)) {
            return Err(Error::Checksum);
        }
        Ok(bytes)
    }

    /// Up to `most` bytes from `offset`: fewer at the end, none past it.
    pub fn peek(&self, offset: u64, most: usize) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.size.saturating_sub(offset).min(most as u64) as usize];
        self.fill(offset, &mut bytes)?;
        Ok(bytes)
    }

    /// A part of this span. `what` names it in the error if it does not fit.
    pub(crate) fn slice(&self, offset: u64, size: u64, what: &'static str) -> Result<Self, Error> {
        let end = offset.saturating_add(size);
        if end > self.size {
            return Err(Error::Truncated { what, end, size: self.size });
        }
        Ok(self.clamp(offset, size))
    }

    /// As much of a part as there is.
    pub fn clamp(&self, offset: u64, size: u64) -> Self {
        let offset = offset.min(self.size);
        let size = size.min(self.size - offset);
        Self { file: self.file.clone(), start: self.start + offset, size, crc: None }
    }

    /// A header or a table, whole.
    pub(crate) fn read(
        &self,
        offset: u64,
        size: u64,
        what: &'static str,
    ) -> Result<Vec<u8>, Error> {
        let part = self.slice(offset, size, what)?;
        limits::TABLE_SIZE.check(size)?;
        part.peek(0, size as usize)
    }

    pub(crate) fn fill(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if buffer.is_empty() {
            return Ok(());
        }
        if offset.saturating_add(buffer.len() as u64) > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.file.read_exact_at(self.start + offset, buffer)
    }
}

/// Little-endian fields of a header. A field past the end reads as zero.
pub(crate) trait Fields {
    fn array_at<const N: usize>(&self, offset: usize) -> [u8; N];

    fn u16_at(&self, offset: usize) -> u16 {
        u16::from_le_bytes(self.array_at(offset))
    }

    fn u32_at(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.array_at(offset))
    }

    fn u64_at(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.array_at(offset))
    }
}

impl Fields for [u8] {
    fn array_at<const N: usize>(&self, offset: usize) -> [u8; N] {
        self.get(offset..).and_then(|rest| rest.first_chunk()).copied().unwrap_or([0; N])
    }
}

/// The bytes before the first NUL, looking no further than `most`.
pub(crate) fn until_nul(bytes: &[u8], most: usize) -> &[u8] {
    let bytes = &bytes[..bytes.len().min(most)];
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}
