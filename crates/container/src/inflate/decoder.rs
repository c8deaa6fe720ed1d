//! A decoder of deflate (RFC 1951) that can stop after any symbol, and resume from a small [`State`].
//!
//! The fast inflaters among crates cannot save their state, and `miniz_oxide`, which can, is slower.

use super::codes::{DISTANCE_SYMBOLS, Entry, LITERAL_SYMBOLS, Table};

/// How far back a match can reach.
pub const WINDOW: usize = 32 << 10;
/// The decoder may write this far past its target: four literals, and a match in whole strides.
pub const OUTPUT_MARGIN: usize = 320;
/// It stops this far before the end of its input, which is more than any block's header.
pub const INPUT_MARGIN: usize = 640;

const STRIDE: usize = 16;
const LENGTH_CODE_ORDER: [usize; 19] =
    [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// The stream contradicts the format.
#[derive(Debug)]
pub struct Damaged;

/// With the last [`WINDOW`] bytes of output, all that it takes to go on.
#[derive(Clone, Default)]
pub struct State {
    /// How many bits of the stream are behind.
    pub consumed: u64,
    block: Block,
    is_last_block: bool,
}

#[derive(Clone, Default)]
enum Block {
    #[default]
    Ended,
    /// With the number of bytes that are left.
    Stored(usize),
    Coded(Box<CodeLengths>),
}

#[derive(Clone)]
struct CodeLengths {
    literals: [u8; LITERAL_SYMBOLS],
    distances: [u8; DISTANCE_SYMBOLS],
}

pub struct Decoder {
    pub state: State,
    literals: Table<2048>,
    distances: Table<256>,
}

impl Decoder {
    pub fn new() -> Self {
        Self { state: State::default(), literals: Table::new(), distances: Table::new() }
    }

    pub fn resume(&mut self, state: State) -> Result<(), Damaged> {
        self.state = state;
        let Block::Coded(lengths) = &self.state.block else { return Ok(()) };
        self.literals.fill(&lengths.literals, Entry::literal_or_length).ok_or(Damaged)?;
        self.distances.fill(&lengths.distances, Entry::distance).ok_or(Damaged)
    }

    /// Goes on from `out[..length]` until the length is at least `target` or the input runs low, and
    /// returns the length. `input` starts at the byte that holds the next bit.
    pub fn decode(
        &mut self,
        input: &[u8],
        out: &mut [u8],
        mut length: usize,
        target: usize,
    ) -> Result<usize, Damaged> {
        let skipped = self.state.consumed % 8;
        let mut bits = Bits { input, next: 0, held: 0, count: 0 };
        bits.take(skipped as u32);
        let before = self.state.consumed - skipped;
        while length < target && !bits.is_low() {
            match &mut self.state.block {
                Block::Ended if self.state.is_last_block => return Err(Damaged),
                Block::Ended => self.start_block(&mut bits)?,
                Block::Stored(0) => self.state.block = Block::Ended,
                Block::Stored(left) => {
                    let bytes = bits.take_bytes((*left).min(target - length));
                    out[length..][..bytes.len()].copy_from_slice(bytes);
                    length += bytes.len();
                    *left -= bytes.len();
                }
                Block::Coded(_) => length = self.symbols(&mut bits, out, length, target)?,
            }
        }
        self.state.consumed = before + bits.consumed();
        Ok(length)
    }

    fn start_block(&mut self, bits: &mut Bits) -> Result<(), Damaged> {
        let is_last_block = bits.take(1) == 1;
        let block = match bits.take(2) {
            0 => {
                bits.take(bits.count % 8);
                let (size, complement) = (bits.take(16), bits.take(16));
                if size != complement ^ 0xffff {
                    return Err(Damaged);
                }
                Block::Stored(size)
            }
            1 => Block::Coded(Box::new(CodeLengths::fixed())),
            2 => Block::Coded(Box::new(CodeLengths::read(bits).ok_or(Damaged)?)),
            _ => return Err(Damaged),
        };
        self.resume(State { block, is_last_block, consumed: self.state.consumed })
    }

    /// Nearly all of the time goes here. A refill holds four literals, or a length and its distance.
    #[inline(never)]
    fn symbols(
        &mut self,
        input: &mut Bits,
        out: &mut [u8],
        mut length: usize,
        target: usize,
    ) -> Result<usize, Damaged> {
        // A copy can stay in registers.
        let mut bits = *input;
        bits.refill();
        let mut entry = self.literals.first(bits.held);
        while length < target && !bits.is_low() {
            if entry.is_literal() {
                let room = &mut out[length..length + 4];
                for byte in room {
                    *byte = entry.base() as u8;
                    length += 1;
                    bits.skip(entry.bits());
                    entry = self.literals.first(bits.held);
                    if !entry.is_literal() {
                        break;
                    }
                }
                bits.refill();
                if entry.is_literal() {
                    continue;
                }
            }
            if entry.is_rare() {
                entry = self.literals.follow(entry, bits.held);
                if entry.is_literal() {
                    out[length] = entry.base() as u8;
                    length += 1;
                    bits.skip(entry.bits());
                    bits.refill();
                    entry = self.literals.first(bits.held);
                    continue;
                } else if entry.is_end() {
                    bits.skip(entry.bits());
                    self.state.block = Block::Ended;
                    break;
                } else if entry.is_rare() {
                    return Err(Damaged);
                }
            }
            let size = entry.value(bits.held);
            bits.skip(entry.bits());
            entry = self.distances.first(bits.held);
            if entry.is_rare() {
                entry = self.distances.follow(entry, bits.held);
                if entry.is_rare() {
                    return Err(Damaged);
                }
            }
            let distance = entry.value(bits.held);
            bits.skip(entry.bits());
            // The next symbol is looked up while the match is copied.
            bits.refill();
            entry = self.literals.first(bits.held);
            copy_match(out, length.checked_sub(distance).ok_or(Damaged)?, length, size);
            length += size;
        }
        *input = bits;
        Ok(length)
    }
}

/// Copies whole strides, so it writes past the end of the match.
#[inline(always)]
fn copy_match(out: &mut [u8], mut from: usize, mut to: usize, size: usize) {
    let end = to + size;
    if to - from == 1 {
        let run = [out[from]; STRIDE];
        while to < end {
            out[to..to + STRIDE].copy_from_slice(&run);
            to += STRIDE;
        }
        return;
    }
    // A short pattern is doubled until it fills a stride.
    while to - from < STRIDE {
        out.copy_within(from..from + STRIDE, to);
        to += to - from;
        if to >= end {
            return;
        }
    }
    loop {
        out.copy_within(from..from + STRIDE, to);
        (from, to) = (from + STRIDE, to + STRIDE);
        if to >= end {
            return;
        }
    }
}

impl CodeLengths {
    fn fixed() -> Self {
        let mut literals = [8; LITERAL_SYMBOLS];
        literals[144..256].fill(9);
        literals[256..280].fill(7);
        Self { literals, distances: [5; DISTANCE_SYMBOLS] }
    }

    /// The header of a block with codes of its own.
    fn read(bits: &mut Bits) -> Option<Self> {
        let (literal_count, distance_count) = (257 + bits.take(5), 1 + bits.take(5));
        let mut lengths = [0; LENGTH_CODE_ORDER.len()];
        for &symbol in &LENGTH_CODE_ORDER[..4 + bits.take(4)] {
            lengths[symbol] = bits.take(3) as u8;
        }
        let mut code = Table::<128>::new();
        code.fill(&lengths, Entry::plain)?;

        let mut all = [0; LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
        let (all, mut done) = (&mut all[..literal_count + distance_count], 0);
        while done < all.len() {
            bits.refill();
            let entry = Some(code.first(bits.held)).filter(|entry| !entry.is_rare())?;
            bits.skip(entry.bits());
            let (length, times) = match entry.base() {
                16 => (*all[..done].last()?, 3 + bits.take(2)),
                17 => (0, 3 + bits.take(3)),
                18 => (0, 11 + bits.take(7)),
                length => (length as u8, 1),
            };
            all.get_mut(done..done + times)?.fill(length);
            done += times;
        }
        let mut read = Self { literals: [0; LITERAL_SYMBOLS], distances: [0; DISTANCE_SYMBOLS] };
        read.literals[..literal_count].copy_from_slice(&all[..literal_count]);
        read.distances[..distance_count].copy_from_slice(&all[literal_count..]);
        Some(read)
    }
}

/// The input, from the lowest bit of each byte on.
#[derive(Clone, Copy)]
struct Bits<'a> {
    input: &'a [u8],
    /// The first byte that `count` does not cover.
    next: usize,
    /// The next bits. After a refill all 64 are right, and at least 56 are counted.
    held: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    fn is_low(&self) -> bool {
        self.next + INPUT_MARGIN > self.input.len()
    }

    fn consumed(&self) -> u64 {
        8 * self.next as u64 - u64::from(self.count)
    }

    #[inline(always)]
    fn refill(&mut self) {
        let mut word = [0; 8];
        word.copy_from_slice(&self.input[self.next..self.next + 8]);
        self.held |= u64::from_le_bytes(word) << self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    fn skip(&mut self, count: u32) {
        self.held = self.held.wrapping_shr(count);
        self.count -= count;
    }

    fn take(&mut self, count: u32) -> usize {
        self.refill();
        let value = self.held & !(u64::MAX << count);
        self.skip(count);
        value as usize
    }

    /// Up to `most` bytes, where the next bit starts one.
    fn take_bytes(&mut self, most: usize) -> &'a [u8] {
        let start = (self.consumed() / 8) as usize;
        let bytes = &self.input[start..self.input.len().min(start + most)];
        (self.next, self.held, self.count) = (start + bytes.len(), 0, 0);
        bytes
    }
}
