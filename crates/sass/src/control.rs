//! The scheduling bits that the compiler gives every instruction.

/// When an instruction may issue, and what later ones must wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Control {
    /// Cycles before the warp's next instruction may issue.
    pub stall: u8,
    /// Whether the scheduler should prefer another warp next.
    pub yields: bool,
    /// The scoreboard (0 to 5) that is released once the result is written.
    pub write_barrier: Option<u8>,
    /// The scoreboard that is released once the source registers are read.
    pub read_barrier: Option<u8>,
    /// Bit `n` is set if this instruction waits for scoreboard `n`.
    pub wait_mask: u8,
    /// Bit `n` is set if source operand slot `n` stays in the reuse cache.
    pub reuse: u8,
}

/// Where each field starts among the scheduling bits, and how many bits it has.
const STALL: (u32, u32) = (0, 4);
const NO_YIELD: (u32, u32) = (4, 1);
const WRITE_BARRIER: (u32, u32) = (5, 3);
const READ_BARRIER: (u32, u32) = (8, 3);
const WAIT_MASK: (u32, u32) = (11, 6);
const REUSE: (u32, u32) = (17, 4);
const NO_BARRIER: u8 = 7;

const fn mask((start, width): (u32, u32)) -> u128 {
    ((1 << width) - 1) << (Control::START + start)
}

impl Control {
    /// The first scheduling bit of a word.
    pub const START: u32 = 105;
    /// How many scoreboards a warp has.
    pub const SCOREBOARDS: u8 = 6;
    /// The stall count, barriers and wait mask in a word. They never show in the text.
    pub const UNPRINTED: u128 =
        mask(STALL) | mask(WRITE_BARRIER) | mask(READ_BARRIER) | mask(WAIT_MASK);

    /// The scheduling bits of a word, which mean something only if the word is known.
    #[inline]
    pub fn of(word: u128) -> Self {
        let bits = (word >> Self::START) as u32;
        let field = |(start, width): (u32, u32)| (bits >> start & ((1 << width) - 1)) as u8;
        let barrier = |place| Some(field(place)).filter(|&number| number != NO_BARRIER);
        Self {
            stall: field(STALL),
            yields: field(NO_YIELD) == 0,
            write_barrier: barrier(WRITE_BARRIER),
            read_barrier: barrier(READ_BARRIER),
            wait_mask: field(WAIT_MASK),
            reuse: field(REUSE),
        }
    }
}

/// `0-2--- 1 3 y  4`: the scoreboards that it waits for, those that it holds until its operands are
/// read and until its result is written, whether it yields, and the stall count.
impl std::fmt::Display for Control {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let digit = |number: Option<u8>| number.map_or('-', |number| char::from(b'0' + number));
        for scoreboard in 0..Self::SCOREBOARDS {
            let waits = self.wait_mask >> scoreboard & 1 != 0;
            write!(formatter, "{}", digit(waits.then_some(scoreboard)))?;
        }
        let (read, write) = (digit(self.read_barrier), digit(self.write_barrier));
        let yields = if self.yields { 'y' } else { '-' };
        write!(formatter, " {read} {write} {yields} {:2}", self.stall)
    }
}
