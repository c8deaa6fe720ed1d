//! How instruction words lie in a code section.

use crate::Control;

const CONTROL_WIDTH: usize = 21;
const CONTROL_MASK: u64 = (1 << CONTROL_WIDTH) - 1;
/// From sm_70 on, the opcode is the lowest bits of a word and one far above them.
const WIDE_OPCODE_WIDTH: u32 = 12;
const WIDE_OPCODE_MASK: usize = (1 << WIDE_OPCODE_WIDTH) - 1;
const WIDE_OPCODE_TOP: u32 = 91;
/// Before, it is the top bits of a word of 64.
const NARROW_OPCODE_START: u32 = 51;

/// The layout of instructions in memory.
///
/// Every layout yields the same kind of word: 128 bits, with the control bits from bit 105 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Before sm_50: shown as raw 64-bit words.
    Raw,
    /// sm_50 to sm_62: 32-byte bundles of one control word and three 64-bit instructions.
    Bundled,
    /// From sm_70: 128-bit instructions that hold their own control bits.
    Wide,
}

impl Encoding {
    /// How many values [`Self::key`] has.
    pub const KEYS: usize = 1 << 13;

    /// The layout of an architecture, given by its number.
    pub fn of(sm: u32) -> Self {
        match sm {
            ..50 => Self::Raw,
            50..70 => Self::Bundled,
            70.. => Self::Wide,
        }
    }

    /// The bytes of one instruction. Relative branches count from its end.
    pub fn instruction_size(self) -> u32 {
        if self == Self::Wide { 16 } else { 8 }
    }

    /// The 13 bits that choose a word's form.
    #[inline]
    pub fn key(self, word: u128) -> usize {
        match self {
            Self::Wide => {
                (word as usize & WIDE_OPCODE_MASK)
                    | ((word >> WIDE_OPCODE_TOP) as usize & 1) << WIDE_OPCODE_WIDTH
            }
            Self::Raw | Self::Bundled => (word as u64 >> NARROW_OPCODE_START) as usize,
        }
    }

    /// The word that has this key and no other bit set.
    pub fn word_of_key(self, key: usize) -> u128 {
        let key = key as u128;
        match self {
            Self::Wide => {
                (key & WIDE_OPCODE_MASK as u128) | (key >> WIDE_OPCODE_WIDTH) << WIDE_OPCODE_TOP
            }
            Self::Raw | Self::Bundled => key << NARROW_OPCODE_START,
        }
    }

    /// The number of whole instructions in so many bytes.
    pub fn count(self, bytes: usize) -> usize {
        match self {
            Self::Bundled => bytes / 32 * 3 + (bytes % 32 / 8).saturating_sub(1),
            Self::Raw | Self::Wide => bytes / self.instruction_size() as usize,
        }
    }

    /// The byte offset of an instruction.
    #[inline]
    pub fn offset_of(self, index: usize) -> usize {
        match self {
            Self::Bundled => index / 3 * 32 + index % 3 * 8 + 8,
            Self::Raw | Self::Wide => index * self.instruction_size() as usize,
        }
    }

    /// The word of an instruction, or `None` past the end.
    #[inline]
    pub fn read(self, bytes: &[u8], index: usize) -> Option<u128> {
        let halves = bytes.as_chunks::<8>().0;
        let half = |at: usize| halves.get(at).map(|half| u64::from_le_bytes(*half));
        match self {
            Self::Wide => {
                bytes.as_chunks::<16>().0.get(index).map(|word| u128::from_le_bytes(*word))
            }
            Self::Raw => half(index).map(u128::from),
            Self::Bundled => {
                let (bundle, slot) = ((index / 3).checked_mul(4)?, index % 3);
                let control = half(bundle)? >> (slot * CONTROL_WIDTH) & CONTROL_MASK;
                Some(u128::from(half(bundle + 1 + slot)?) | u128::from(control) << Control::START)
            }
        }
    }

    /// Lays words out in memory, the reverse of [`Self::read`]. The last word fills up a bundle.
    pub fn write(self, words: &[u128]) -> Vec<u8> {
        match self {
            Self::Wide => words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            Self::Raw => words.iter().flat_map(|&word| (word as u64).to_le_bytes()).collect(),
            Self::Bundled => words.chunks(3).flat_map(bundle).flat_map(u64::to_le_bytes).collect(),
        }
    }
}

fn bundle(words: &[u128]) -> [u64; 4] {
    let mut bundle = [0; 4];
    for slot in 0..3 {
        let word = words[slot.min(words.len() - 1)];
        bundle[0] |= ((word >> Control::START) as u64 & CONTROL_MASK) << (slot * CONTROL_WIDTH);
        bundle[slot + 1] = word as u64;
    }
    bundle
}
