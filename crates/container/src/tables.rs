//! Lets the `object` crate read a file's headers and tables, and nothing else of it.

use std::ops::Range;

use object::ReadRef;
use object::read::{ReadCache, ReadCacheOps};

use crate::{Span, limits};

/// Keeps what was read, since `object` borrows it.
pub(crate) struct Tables(ReadCache<Cursor>);

impl Tables {
    pub fn of(file: &Span) -> Self {
        Self(ReadCache::new(Cursor { file: file.clone(), position: 0 }))
    }
}

impl<'a> ReadRef<'a> for &'a Tables {
    fn len(self) -> Result<u64, ()> {
        self.0.len()
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        limits::TABLE_SIZE.check(size).map_err(drop)?;
        self.0.read_bytes_at(offset, size)
    }

    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        self.0.read_bytes_at_until(range, delimiter)
    }
}

struct Cursor {
    file: Span,
    position: u64,
}

impl ReadCacheOps for Cursor {
    fn len(&mut self) -> Result<u64, ()> {
        Ok(self.file.size())
    }

    fn seek(&mut self, position: u64) -> Result<u64, ()> {
        self.position = position;
        Ok(position)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ()> {
        let size = self.file.clamp(self.position, buffer.len() as u64).size() as usize;
        self.read_exact(&mut buffer[..size])?;
        Ok(size)
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), ()> {
        self.file.fill(self.position, buffer).map_err(drop)?;
        self.position += buffer.len() as u64;
        Ok(())
    }
}
