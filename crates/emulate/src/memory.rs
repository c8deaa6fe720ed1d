//! Memory whose bytes may be unknown, and where each space lies among generic addresses.

use cubinscope_sass::Space;

use crate::lanes::Origin;

pub(crate) const WORD: u32 = 4;
pub(crate) const SHARED_WINDOW: u64 = 0x10 << 32;
pub(crate) const LOCAL_WINDOW: u64 = 0x20 << 32;
pub(crate) const CONSTANT_WINDOW: u64 = 0x30 << 32;
/// Above these bits, a shared address has the block's rank in its cluster.
pub(crate) const SHARED_OFFSET_MASK: u64 = (1 << 24) - 1;
pub(crate) const STACK_TOP: u64 = 0xff_fc00;
/// Allocations lie so far apart that no index reaches from one into the next.
const ALLOCATION_BYTES: u64 = 1 << 44;

pub(crate) fn start_of(allocation: usize) -> u64 {
    (allocation as u64 + 1).wrapping_mul(ALLOCATION_BYTES)
}

/// The allocation whose start is nearest to a global address, and the distance from that start.
pub fn allocation_of(address: u64) -> Option<(usize, i64)> {
    let allocation =
        (address.wrapping_add(ALLOCATION_BYTES / 2) / ALLOCATION_BYTES).checked_sub(1)? as usize;
    Some((allocation, address.wrapping_sub(start_of(allocation)) as i64))
}

pub(crate) fn space_of(generic: u64) -> Space {
    match generic >> u32::BITS << u32::BITS {
        SHARED_WINDOW => Space::Shared,
        LOCAL_WINDOW => Space::Local,
        _ => Space::Global,
    }
}

/// Up to four bytes, in the low bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Piece {
    pub bits: Option<u32>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    bits: u32,
    /// Ones in the known bytes.
    known: u32,
    origin: Origin,
}

/// Starts unknown and grows as it is written, up to a limit beyond which it stays unknown.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    cells: Vec<Cell>,
    limit: usize,
    /// The cells that were added since this was last taken. Forgetting and growing again takes time.
    pub growth: usize,
}

impl Cells {
    pub fn new(limit_bytes: u32) -> Self {
        Self { cells: Vec::new(), limit: (limit_bytes / WORD) as usize, growth: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn forget(&mut self) {
        self.cells.clear();
    }

    /// Forgets all, and all that is written from now on.
    pub fn give_up(&mut self) {
        *self = Self::new(0);
    }

    #[inline]
    pub fn read(&self, address: u64, bytes: u32) -> Piece {
        let (index, shift, ones) = locate(address, bytes);
        let Some(cell) = self.cells.get(index) else { return Piece::default() };
        let is_known = cell.known >> shift & ones == ones;
        Piece { bits: Some(cell.bits >> shift & ones).filter(|_| is_known), origin: cell.origin }
    }

    /// The same, but bytes that were never written are those of a word that `filler` makes of its index.
    pub fn read_filled(&self, address: u64, bytes: u32, filler: fn(usize) -> u32) -> Piece {
        let (index, shift, ones) = locate(address, bytes);
        let cell = self.cells.get(index).copied().unwrap_or_default();
        if cell.origin.dependency.row.is_some() {
            return self.read(address, bytes);
        }
        let word = cell.bits & cell.known | filler(index) & !cell.known;
        Piece { bits: Some(word >> shift & ones), origin: cell.origin }
    }

    #[inline]
    pub fn write(&mut self, address: u64, bytes: u32, piece: Piece) {
        let (index, shift, ones) = locate(address, bytes);
        if index >= self.cells.len() {
            // Loaded data is all that most kernels store, and says no more than an empty cell does.
            if index >= self.limit || piece.bits.is_none() && piece.origin.dependency.row.is_some()
            {
                return;
            }
            self.growth += index - self.cells.len();
            self.cells.resize(index + 1, Cell::default());
        }
        let (cell, kept) = (&mut self.cells[index], !(ones << shift));
        cell.bits = cell.bits & kept | (piece.bits.unwrap_or(0) & ones) << shift;
        cell.known = cell.known & kept | if piece.bits.is_some() { !kept } else { 0 };
        cell.origin = if kept == 0 { piece.origin } else { cell.origin.union(piece.origin) };
    }

    pub fn write_known(&mut self, address: u64, bytes: &[u8]) {
        for (at, &byte) in (address..).zip(bytes) {
            self.write(at, 1, Piece { bits: Some(byte.into()), ..Piece::default() });
        }
    }
}

/// A word that tells one cell from another, and is no NaN as a float or as halves.
pub(crate) fn made_up_word(index: usize) -> u32 {
    const SCATTER: u32 = 0x9e37_79b9;
    const WITHOUT_NAN: u32 = 0xbfff_bfff;
    (index as u32).wrapping_mul(SCATTER) & WITHOUT_NAN
}

/// The cell, and the position and the mask of the bytes within it.
#[inline]
fn locate(address: u64, bytes: u32) -> (usize, u32, u32) {
    let index = usize::try_from(address / u64::from(WORD)).unwrap_or(usize::MAX);
    let shift = ((address as u32 % WORD) & !(bytes - 1)) * u8::BITS;
    (index, shift, u32::MAX >> (u32::BITS - bytes * u8::BITS))
}
