//! Zip archives, wheels among them.

use std::io;
use std::sync::Arc;

use rawzip::{CompressionMethod, ReaderAt, ZipFileHeaderRecord, ZipLocator};

use crate::inflate::Inflated;
use crate::scan::{Outcome, Scanner};
use crate::{Error, Foreign, Span};

const WHAT: &str = "the zip archive";
/// A stored member is read by ranges, so checking it is extra work. It is done up to this size.
const LARGEST_STORED_CHECKED: u64 = 64 << 20;

pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<Foreign, Error> {
    let damaged = |error| Error::damaged(WHAT, error);
    let mut buffer = vec![0; 1 << 18];
    let archive = ZipLocator::new().locate_in_reader(Reader(file), &mut buffer, file.size());
    let archive = archive.map_err(|_| {
        let reason =
            "it has no directory at its end, so it is probably truncated. Download it again";
        Error::damaged(WHAT, reason)
    })?;
    let mut entries = archive.entries(&mut buffer);
    let mut count = 0;
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        count += 1;
        // A link holds a path, and what it leads to is a member of its own.
        if entry.is_dir() || entry.mode().is_symlink() {
            continue;
        }
        let stored = archive.get_entry(entry.wayfinder()).map_err(damaged).and_then(|local| {
            let (start, end) = local.compressed_data_range();
            file.slice(start, end.saturating_sub(start), "a member of the zip archive")
        });
        scanner.within(entry.file_path().as_ref(), |scanner| {
            match stored.and_then(|stored| Member::new(scanner, &entry, stored)) {
                Ok(member) => member.scan(scanner, entry.crc32()),
                Err(error) => scanner.warn_unidentified(error),
            }
        })?;
    }
    if count < archive.entries_hint() {
        return Err(Error::damaged(WHAT, "its directory lists fewer members than it counts"));
    }
    Ok(Foreign::Archive)
}

enum Member {
    Stored(Span),
    Deflated(Arc<Inflated>),
}

impl Member {
    fn new(
        scanner: &mut Scanner,
        entry: &ZipFileHeaderRecord,
        stored: Span,
    ) -> Result<Self, Error> {
        if entry.flags().is_encrypted() {
            return Err(Error::Unsupported("it is encrypted. Unpack the archive first"));
        }
        match entry.compression_method() {
            CompressionMethod::STORE => Ok(Self::Stored(stored)),
            CompressionMethod::DEFLATE => Ok(Self::Deflated(Arc::new(
                scanner.inflate(stored, entry.uncompressed_size_hint()),
            ))),
            _ => Err(Error::Unsupported(
                "it is not compressed with deflate. Unpack the archive first",
            )),
        }
    }

    /// A binary is read by ranges, so it is checked here. Any other member is when it is read.
    fn scan(&self, scanner: &mut Scanner, crc: u32) {
        let data = match self {
            Self::Stored(data) => data.clone(),
            Self::Deflated(data) => Span::new(data.clone()),
        };
        if scanner.file(data.with_crc(crc)) == Outcome::Searched
            && let Err(error) = self.check(crc)
        {
            scanner.warn(error);
        }
    }

    fn check(&self, crc: u32) -> Result<(), Error> {
        let found = match self {
            Self::Stored(data) if data.size() > LARGEST_STORED_CHECKED => return Ok(()),
            Self::Stored(data) => crc32fast::hash(&data.read_all()?),
            Self::Deflated(data) => data.crc()?,
        };
        if found == crc { Ok(()) } else { Err(Error::Checksum) }
    }
}

struct Reader<'a>(&'a Span);

impl ReaderAt for Reader<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let size = self.0.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        self.0.fill(offset, &mut buffer[..size])?;
        Ok(size)
    }
}
