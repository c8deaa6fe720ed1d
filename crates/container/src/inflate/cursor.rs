//! A place in a deflated stream, with the bytes that were inflated last.

use std::io;
use std::ops::Range;

use super::decoder::{Damaged, Decoder, INPUT_MARGIN, OUTPUT_MARGIN, State, WINDOW};
use crate::Span;

/// A member up to this size stays whole in its cursor, however it is read.
const MOST_HELD: usize = 1 << 20;
const STORED_READ_SIZES: Range<u64> = 4 << 10..1 << 20;

/// The least that a cursor can be made from again.
#[derive(Clone, Default)]
pub struct Checkpoint {
    pub position: u64,
    state: State,
    window: Box<[u8]>,
}

pub struct Cursor {
    decoder: Decoder,
    /// Where `bytes` starts in the member.
    start: u64,
    bytes: Vec<u8>,
    /// How many of `bytes` are inflated.
    length: usize,
    /// Where `input` starts in the stream.
    input_start: u64,
    input: Vec<u8>,
}

impl Cursor {
    pub fn new() -> Self {
        let (bytes, input) = (Vec::new(), Vec::new());
        Self { decoder: Decoder::new(), start: 0, bytes, length: 0, input_start: 0, input }
    }

    /// Moves to a checkpoint of any stream.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> io::Result<()> {
        self.length = checkpoint.window.len();
        self.start = checkpoint.position - self.length as u64;
        self.make_room(self.length);
        self.bytes[..self.length].copy_from_slice(&checkpoint.window);
        self.input.clear();
        Ok(self.decoder.resume(checkpoint.state.clone())?)
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let window = self.bytes[self.length.saturating_sub(WINDOW)..self.length].into();
        Checkpoint { position: self.held().end, state: self.decoder.state.clone(), window }
    }

    /// The part of the member that it holds.
    pub fn held(&self) -> Range<u64> {
        self.start..self.start + self.length as u64
    }

    /// What it holds from `position` on, which must not lie before that.
    pub fn onward(&self, position: u64) -> &[u8] {
        &self.bytes[(position - self.start).min(self.length as u64) as usize..self.length]
    }

    /// Inflates some more, and hardly beyond `goal`. The read that it serves goes on to `end`.
    pub fn advance(&mut self, stored: &Span, goal: u64, end: u64) -> io::Result<()> {
        if self.length >= MOST_HELD {
            let dropped = self.length - WINDOW;
            self.bytes.copy_within(dropped..self.length, 0);
            (self.start, self.length) = (self.start + dropped as u64, WINDOW);
        }
        let target = (goal - self.start).min(MOST_HELD as u64) as usize;
        self.make_room(target);
        let next = self.read_ahead(stored, end - self.held().end)?;
        self.length =
            self.decoder.decode(&self.input[next..], &mut self.bytes, self.length, target)?;
        if self.decoder.state.consumed.div_ceil(8) > stored.size() {
            return Err(Damaged.into());
        }
        Ok(())
    }

    fn make_room(&mut self, length: usize) {
        if self.bytes.len() < length + OUTPUT_MARGIN {
            self.bytes.resize(length + OUTPUT_MARGIN, 0);
        }
    }

    /// Reads more of the stream if the decoder would run low, and returns where in `input` it goes on.
    fn read_ahead(&mut self, stored: &Span, to_inflate: u64) -> io::Result<usize> {
        const ENOUGH: usize = 2 * INPUT_MARGIN;
        let next = self.decoder.state.consumed / 8;
        if !self.input.is_empty() && (next - self.input_start) as usize + ENOUGH <= self.input.len()
        {
            return Ok((next - self.input_start) as usize);
        }
        let wanted = (to_inflate / 2).clamp(STORED_READ_SIZES.start, STORED_READ_SIZES.end);
        let size = wanted.min(stored.size().saturating_sub(next)) as usize;
        self.input.resize(size, 0);
        stored.fill(next, &mut self.input)?;
        self.input_start = next;
        if next + size as u64 >= stored.size() {
            // Zeros after the end let the decoder reach it without a loop of its own for that.
            self.input.resize(size + ENOUGH, 0);
        }
        Ok(0)
    }
}

impl From<Damaged> for io::Error {
    fn from(_: Damaged) -> Self {
        Self::new(io::ErrorKind::InvalidData, "its deflate stream is damaged")
    }
}
