//! Ranged reads of a deflated member, in bounded memory.
//!
//! Deflate can only be read forwards, and a library's section table is at its end. So the first pass
//! saves the decoder's state at intervals, and a later read resumes from the nearest saved state.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crc32fast::Hasher;
use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZError, MZFlush};

use crate::{ReadAt, Span};

/// A saved state takes 43 KB, so these two keep the states under 4% of the member and under 90 MB.
const SHORTEST_INTERVAL: u64 = 1 << 20;
const MOST_CHECKPOINTS: u64 = 2048;

pub(crate) struct Inflated {
    stored: Span,
    size: u64,
    interval: u64,
    saved: Mutex<Saved>,
}

#[derive(Default)]
struct Saved {
    /// Entry `n` is at `(n + 1) * interval`.
    checkpoints: Vec<Cursor>,
    /// Where the last read ended, since the next one usually follows it.
    latest: Option<Cursor>,
    /// Of all the bytes, once a read has reached the end.
    crc: Option<u32>,
}

#[derive(Clone)]
struct Cursor {
    state: Box<InflateState>,
    consumed: u64,
    position: u64,
    /// Of the bytes before `position`.
    crc: Hasher,
}

impl Inflated {
    pub fn new(stored: Span, size: u64) -> Self {
        let interval = (size / MOST_CHECKPOINTS).max(SHORTEST_INTERVAL);
        Self { stored, size, interval, saved: Mutex::default() }
    }

    /// The CRC of all the bytes. It costs nothing if a read has reached their end.
    pub fn crc(&self) -> io::Result<u32> {
        if self.saved().crc.is_none() && self.size > 0 {
            self.read_exact_at(self.size - 1, &mut [0])?;
        }
        Ok(self.saved().crc.unwrap_or_default())
    }

    fn saved(&self) -> MutexGuard<'_, Saved> {
        self.saved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn cursor_before(&self, offset: u64) -> Cursor {
        let mut saved = self.saved();
        let passed = saved.checkpoints.len().min((offset / self.interval) as usize);
        let useful = passed as u64 * self.interval..=offset;
        if let Some(latest) = saved.latest.take_if(|latest| useful.contains(&latest.position)) {
            return latest;
        }
        match passed.checked_sub(1) {
            Some(index) => saved.checkpoints[index].clone(),
            None => Cursor {
                state: InflateState::new_boxed(DataFormat::Raw),
                consumed: 0,
                position: 0,
                crc: Hasher::new(),
            },
        }
    }

    /// Fills `out` from the cursor. `input` holds stored bytes that were read but not yet consumed.
    fn advance(
        &self,
        cursor: &mut Cursor,
        input: &mut Input,
        mut out: &mut [u8],
    ) -> io::Result<()> {
        let needs_crc = self.saved().crc.is_none();
        while !out.is_empty() {
            let to_checkpoint = self.interval - cursor.position % self.interval;
            let step = to_checkpoint.min(out.len() as u64) as usize;
            let bytes = input.at(&self.stored, cursor.consumed)?;
            let result = inflate(&mut cursor.state, bytes, &mut out[..step], MZFlush::None);
            let is_stuck = result.bytes_consumed == 0 && result.bytes_written == 0;
            if is_stuck || result.status.is_err_and(|error| error != MZError::Buf) {
                return Err(io::Error::new(
                    io::ErrorKind::InvalidData,
                    "its deflate stream is damaged",
                ));
            }
            cursor.consumed += result.bytes_consumed as u64;
            cursor.position += result.bytes_written as u64;
            if needs_crc {
                cursor.crc.update(&out[..result.bytes_written]);
            }
            out = &mut out[result.bytes_written..];
            let mut saved = self.saved();
            if cursor.position == self.size && saved.crc.is_none() {
                saved.crc = Some(cursor.crc.clone().finalize());
            }
            if cursor.position == (saved.checkpoints.len() as u64 + 1) * self.interval {
                saved.checkpoints.push(cursor.clone());
            }
        }
        Ok(())
    }
}

impl ReadAt for Inflated {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        // The lock is not held while inflating, so several threads can read one member.
        let mut cursor = self.cursor_before(offset);
        let distance = offset - cursor.position;
        let read_size = ((distance + buffer.len() as u64) / 2).clamp(4 << 10, 1 << 20) as usize;
        let mut input = Input { bytes: Vec::new(), start: 0, read_size };
        let mut skipped = vec![0; distance.min(1 << 16) as usize];
        while cursor.position < offset {
            let step = (offset - cursor.position).min(skipped.len() as u64) as usize;
            self.advance(&mut cursor, &mut input, &mut skipped[..step])?;
        }
        self.advance(&mut cursor, &mut input, buffer)?;
        // A wheel has thousands of small members, and each would keep its state.
        if self.size > self.interval {
            self.saved().latest = Some(cursor);
        }
        Ok(())
    }
}

struct Input {
    bytes: Vec<u8>,
    start: u64,
    read_size: usize,
}

impl Input {
    fn at(&mut self, stored: &Span, offset: u64) -> io::Result<&[u8]> {
        if offset >= self.start + self.bytes.len() as u64 {
            self.bytes.resize(
                stored.size().saturating_sub(offset).min(self.read_size as u64) as usize,
                0,
            );
            stored.fill(offset, &mut self.bytes)?;
            self.start = offset;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn reads_in_any_order_equal_the_original() {
        let original: Vec<u8> = (0..200_000u64).map(|n| ((n * n) >> 13) as u8).collect();
        let stored = miniz_oxide::deflate::compress_to_vec(&original, 6);
        let whole = Inflated::new(Span::new(Arc::new(stored)), original.len() as u64);
        let member = Inflated { interval: 7_000, ..whole };
        for (offset, size) in
            [(199_990, 10), (0, 64), (64, 30_000), (6_999, 2), (7_000, 1), (90_000, 110_000)]
        {
            let mut bytes = vec![0; size];
            member.read_exact_at(offset as u64, &mut bytes).unwrap();
            assert_eq!(bytes, original[offset..offset + size]);
        }
        assert_eq!(member.saved().checkpoints.len(), 28);
        assert_eq!(member.crc().unwrap(), crc32fast::hash(&original));
    }

    #[test]
    fn a_member_shorter_than_it_claims_is_an_error() {
        let stored = miniz_oxide::deflate::compress_to_vec(b"short", 6);
        let member = Inflated::new(Span::new(Arc::new(stored)), 100);
        assert!(member.read_exact_at(50, &mut [0; 4]).is_err());
    }
}
