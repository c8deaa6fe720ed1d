//! Ranged reads of a deflated member, in bounded memory.
//!
//! Deflate can only be read forwards, and a library's section table is at its end. So the first pass
//! saves checkpoints, from the nearest of which a later read resumes, and the headers that a scan wants.

mod codes;
mod cursor;
mod decoder;
mod excerpts;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crc32fast::Hasher;
use cubinscope_api::Target;

use self::cursor::{Checkpoint, Cursor};
use self::excerpts::Excerpts;
use crate::{ReadAt, Span};

/// A checkpoint takes 33 kB, so these two keep them under 4% of the member and under 70 MB.
const SHORTEST_INTERVAL: u64 = 1 << 20;
const MOST_CHECKPOINTS: u64 = 2048;
/// An idle one keeps up to 2 MB. Two serve an archive within an archive.
const MOST_CURSORS: usize = 2;

/// A cursor, and the number of the member that it is in.
type Idle = (u64, Box<Cursor>);

/// The cursors that were used last. The next read usually follows on.
#[derive(Clone, Default)]
pub(crate) struct Cursors(Arc<Mutex<VecDeque<Idle>>>);

pub(crate) struct Inflated {
    stored: Span,
    size: u64,
    interval: u64,
    number: u64,
    cursors: Cursors,
    passed: Mutex<Passed>,
    on_entry: Box<dyn Fn(Option<Target>) + Send + Sync>,
}

/// What is known of the bytes up to the furthest read.
struct Passed {
    size: u64,
    crc: Hasher,
    /// In order. The first is the start.
    checkpoints: Vec<Checkpoint>,
    excerpts: Excerpts,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Inflated {
    /// No two members that share `cursors` may have the same number.
    pub fn new(stored: Span, size: u64, number: u64, cursors: Cursors) -> Self {
        let passed = Passed {
            size: 0,
            crc: Hasher::new(),
            checkpoints: vec![Checkpoint::default()],
            excerpts: Excerpts::new(size),
        };
        let interval = (size / MOST_CHECKPOINTS).max(SHORTEST_INTERVAL);
        let (passed, on_entry) = (Mutex::new(passed), Box::new(|_| {}));
        Self { stored, size, interval, number, cursors, passed, on_entry }
    }

    /// `listen` hears of the fatbin entries of a large member as they first go by.
    pub fn on_entry(self, listen: impl Fn(Option<Target>) + Send + Sync + 'static) -> Self {
        Self { on_entry: Box::new(listen), ..self }
    }

    /// The CRC of all the bytes. It costs nothing if a read has reached their end.
    pub fn crc(&self) -> io::Result<u32> {
        if lock(&self.passed).size < self.size {
            self.read_exact_at(self.size - 1, &mut [0])?;
        }
        Ok(lock(&self.passed).crc.clone().finalize())
    }

    /// The cursor that has the least to inflate before `offset`.
    fn cursor_before(&self, offset: u64) -> io::Result<Box<Cursor>> {
        let passed = lock(&self.passed);
        let nearest = passed.checkpoints.partition_point(|it| it.position <= offset) - 1;
        let checkpoint = &passed.checkpoints[nearest];
        let mut cursors = lock(&self.cursors.0);
        let is_nearer = |(number, cursor): &Idle| {
            let held = cursor.held();
            *number == self.number && held.start <= offset && checkpoint.position <= held.end
        };
        if let Some((_, cursor)) =
            cursors.iter().position(is_nearer).and_then(|at| cursors.remove(at))
        {
            return Ok(cursor);
        }
        let oldest = if cursors.len() < MOST_CURSORS { None } else { cursors.pop_back() };
        let mut cursor = oldest.map_or_else(|| Box::new(Cursor::new()), |(_, cursor)| cursor);
        cursor.resume(checkpoint)?;
        Ok(cursor)
    }

    /// Takes note of what a cursor has inflated that none has before.
    fn note_passed(&self, cursor: &Cursor) {
        let (held, passed) = (cursor.held(), &mut *lock(&self.passed));
        let end = held.end.min(self.size);
        if end <= passed.size {
            return;
        }
        passed.crc.update(&cursor.onward(passed.size)[..(end - passed.size) as usize]);
        passed.size = end;
        if self.size > self.interval {
            passed.excerpts.collect(held.start, cursor.onward(held.start), &self.on_entry);
        }
        if end < self.size && end >= passed.checkpoints.len() as u64 * self.interval {
            passed.checkpoints.push(cursor.checkpoint());
        }
    }
}

impl ReadAt for Inflated {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        if let Some(bytes) = lock(&self.passed).excerpts.get(offset, buffer.len()) {
            buffer.copy_from_slice(bytes);
            return Ok(());
        }
        // No lock is held while inflating, so several threads can read one member.
        let mut cursor = self.cursor_before(offset)?;
        let end = offset + buffer.len() as u64;
        loop {
            let held = cursor.onward(offset);
            let (filled, rest) = buffer.split_at_mut(held.len().min(buffer.len()));
            filled.copy_from_slice(&held[..filled.len()]);
            (offset, buffer) = (offset + filled.len() as u64, rest);
            if buffer.is_empty() {
                break;
            }
            let next_checkpoint = (cursor.held().end / self.interval + 1) * self.interval;
            cursor.advance(&self.stored, end.min(next_checkpoint), end)?;
            self.note_passed(&cursor);
        }
        let mut cursors = lock(&self.cursors.0);
        cursors.push_front((self.number, cursor));
        cursors.truncate(MOST_CURSORS);
        Ok(())
    }
}

#[cfg(test)]
mod tests;
