//! Which bits of a word the generator varies.

use cubinscope_sass::table::Header;
use cubinscope_sass::{Control, Encoding};
use fastrand::Rng;

/// A stall of 2 and no barriers is legal with every instruction, yield bit and reuse flag.
const NEUTRAL_SCHEDULING: u128 = 2 << Control::START | 0b111_111 << 110;
/// The flags that keep source operands in the reuse cache.
pub const REUSE: u128 = 0b1111 << 122;
const YIELD_AND_REUSE: u128 = 1 << 109 | REUSE;

/// The word with scheduling bits that are always legal.
pub fn neutral(word: u128) -> u128 {
    word & !Control::UNPRINTED | NEUTRAL_SCHEDULING
}

/// Every bit that an instruction has.
pub fn all_bits(encoding: Encoding) -> u128 {
    if encoding == Encoding::Wide {
        u128::MAX
    } else {
        u128::from(u64::MAX) | Control::UNPRINTED | YIELD_AND_REUSE
    }
}

/// The bits that can change the text of a word while it stays in its form.
pub fn free_bits(encoding: Encoding, header: Header) -> u128 {
    all_bits(encoding) & !Control::UNPRINTED & !encoding.word_of_key(header.mask)
}

/// Each set bit of a mask, as a mask of its own.
pub fn each_bit(mut mask: u128) -> impl Iterator<Item = u128> + Clone {
    std::iter::from_fn(move || {
        let lowest = mask & mask.wrapping_neg();
        mask ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// Random bits, of which one in `2^sparseness` is set.
pub fn noise(rng: &mut Rng, sparseness: u32) -> u128 {
    (0..sparseness).fold(u128::MAX, |bits, _| bits & rng.u128(..))
}

/// The word with one to four of the bits in `mask` flipped.
pub fn mutate(rng: &mut Rng, word: u128, mask: u128) -> u128 {
    let count = mask.count_ones().max(1);
    (0..rng.u32(1..=4))
        .fold(word, |word, _| word ^ each_bit(mask).nth(rng.u32(..count) as usize).unwrap_or(0))
}

/// The word with the bits in `mask` taken from `donor`.
pub fn splice(word: u128, donor: u128, mask: u128) -> u128 {
    word & !mask | donor & mask
}
