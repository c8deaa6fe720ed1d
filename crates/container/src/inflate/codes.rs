//! Deflate's Huffman codes (RFC 1951, 3.2) as tables that the next bits of input index.

/// The longest code, in bits.
const LONGEST: usize = 15;
pub const LITERAL_SYMBOLS: usize = 288;
pub const DISTANCE_SYMBOLS: usize = 32;
const END_OF_BLOCK: usize = 256;

/// What some bits of input stand for.
///
/// The low byte counts all the bits that it takes, the next those of its code alone, and the high
/// half is its value.
#[derive(Clone, Copy)]
pub struct Entry(u32);

impl Entry {
    const LITERAL: u32 = 1 << 15;
    /// Its code is longer than the table's index, and its value is where the rest is looked up.
    const LINK: u32 = 1 << 14;
    const END: u32 = 1 << 13;
    const UNUSED: u32 = 1 << 12;

    const fn new(value: u32, extra_bits: u32, flags: u32) -> Self {
        Self(value << 16 | flags | extra_bits)
    }

    fn with_code(self, length: usize) -> Self {
        Self(self.0 + (length << 8 | length) as u32)
    }

    pub fn bits(self) -> u32 {
        self.0 & 0xff
    }

    pub fn is_literal(self) -> bool {
        self.0 & Self::LITERAL != 0
    }

    /// Whether it is a link, the end of the block, or no symbol at all.
    pub fn is_rare(self) -> bool {
        self.0 & (Self::LINK | Self::END | Self::UNUSED) != 0
    }

    pub fn is_end(self) -> bool {
        self.0 & Self::END != 0
    }

    pub fn base(self) -> usize {
        (self.0 >> 16) as usize
    }

    /// With the extra bits that follow its code in `input`.
    pub fn value(self, input: u64) -> usize {
        let own = input & !(u64::MAX << (self.0 & 0x3f));
        self.base() + (own >> (self.0 >> 8 & 0xf)) as usize
    }

    pub fn literal_or_length(symbol: usize) -> Self {
        match (symbol as u32, (symbol as u32).wrapping_sub(END_OF_BLOCK as u32 + 1)) {
            (byte @ 0..256, _) => Self::new(byte, 0, Self::LITERAL),
            (256, _) => Self::new(0, 0, Self::END),
            (_, rank @ 0..8) => Self::new(3 + rank, 0, 0),
            (_, rank @ 8..28) => Self::new(3 + ((4 + rank % 4) << (rank / 4 - 1)), rank / 4 - 1, 0),
            (_, 28) => Self::new(258, 0, 0),
            _ => Self::new(0, 0, Self::UNUSED),
        }
    }

    pub fn distance(symbol: usize) -> Self {
        match symbol as u32 {
            rank @ 0..4 => Self::new(1 + rank, 0, 0),
            rank @ 4..30 => Self::new(1 + ((2 + rank % 2) << (rank / 2 - 1)), rank / 2 - 1, 0),
            _ => Self::new(0, 0, Self::UNUSED),
        }
    }

    pub fn plain(symbol: usize) -> Self {
        Self::new(symbol as u32, 0, 0)
    }
}

/// One code. `SIZE` is a power of two.
pub struct Table<const SIZE: usize> {
    short: [Entry; SIZE],
    /// For each link, an entry for every value of the bits up to the longest code.
    long: Vec<Entry>,
}

impl<const SIZE: usize> Table<SIZE> {
    const INDEX_BITS: usize = SIZE.ilog2() as usize;
    const PER_LINK: usize = 1 << (LONGEST - Self::INDEX_BITS);
    const NO_SYMBOL: Entry = Entry::new(0, 0, Entry::UNUSED);

    pub fn new() -> Self {
        Self { short: [Self::NO_SYMBOL; SIZE], long: Vec::new() }
    }

    pub fn first(&self, input: u64) -> Entry {
        self.short[input as usize % SIZE]
    }

    /// The entry itself, unless it is a link.
    pub fn follow(&self, entry: Entry, input: u64) -> Entry {
        if entry.0 & Entry::LINK == 0 {
            return entry;
        }
        self.long[entry.base() + (input as usize >> Self::INDEX_BITS) % Self::PER_LINK]
    }

    /// Takes the length of each symbol's code. `None` if there are more codes than the lengths allow.
    pub fn fill(&mut self, lengths: &[u8], meaning: impl Fn(usize) -> Entry) -> Option<()> {
        let mut starts = [0; LONGEST + 2];
        for &length in lengths {
            starts[usize::from(length) + 1] += 1;
        }
        for length in 1..starts.len() {
            starts[length] += starts[length - 1];
        }
        let (mut by_length, mut next) = ([0; LITERAL_SYMBOLS], starts);
        for (symbol, &length) in lengths.iter().enumerate() {
            by_length[next[usize::from(length)]] = symbol as u16;
            next[usize::from(length)] += 1;
        }

        self.short[0] = Self::NO_SYMBOL;
        self.long.clear();
        let mut code = 0u32;
        for length in 1..=LONGEST {
            code *= 2;
            if length <= Self::INDEX_BITS {
                // The shorter codes hold whatever the next bit is.
                let half = 1 << (length - 1);
                self.short.copy_within(..half, half);
            }
            for &symbol in &by_length[starts[length]..starts[length + 1]] {
                if code >> length != 0 {
                    return None;
                }
                // Codes are sent from their highest bit, and input is taken from its lowest.
                let index = (code.reverse_bits() >> (u32::BITS as usize - length)) as usize;
                self.put(index, length, meaning(symbol.into()).with_code(length));
                code += 1;
            }
        }
        Some(())
    }

    fn put(&mut self, index: usize, length: usize, entry: Entry) {
        let slot = &mut self.short[index % SIZE];
        if length <= Self::INDEX_BITS {
            *slot = entry;
            return;
        }
        if slot.0 & Entry::LINK == 0 {
            *slot = Entry::new(self.long.len() as u32, 0, Entry::LINK);
            self.long.resize(self.long.len() + Self::PER_LINK, Self::NO_SYMBOL);
        }
        let linked = &mut self.long[slot.base()..][..Self::PER_LINK];
        for rest in (index / SIZE..Self::PER_LINK).step_by(1 << (length - Self::INDEX_BITS)) {
            linked[rest] = entry;
        }
    }
}
