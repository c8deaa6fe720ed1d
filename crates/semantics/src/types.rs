//! The types of values.

/// How bits are read. A value is held in the low bits of a `u64`, and the others are zero.
///
/// Registers have no type, so an operator may read any value of its width as its own type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    U8,
    S8,
    U16,
    S16,
    U32,
    S32,
    U64,
    S64,
    E4M3,
    E5M2,
    F16,
    BF16,
    F32,
    F64,
}

impl Type {
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::U8 | Self::S8 | Self::E4M3 | Self::E5M2 => 8,
            Self::U16 | Self::S16 | Self::F16 | Self::BF16 => 16,
            Self::U32 | Self::S32 | Self::F32 => 32,
            Self::U64 | Self::S64 | Self::F64 => 64,
        }
    }

    /// Ones in all its bits.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.bits())
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::E4M3 | Self::E5M2 | Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    /// The unsigned integer of twice the width, up to 64 bits.
    pub const fn doubled(self) -> Self {
        match self.bits() {
            8 => Self::U16,
            16 => Self::U32,
            _ => Self::U64,
        }
    }

    /// An integer's bits, extended by its sign if it has one.
    #[inline]
    pub const fn extend(self, bits: u64) -> u64 {
        if self.is_signed() { (bits ^ self.sign_bit()).wrapping_sub(self.sign_bit()) } else { bits }
    }

    /// The number that an integer's bits stand for.
    pub const fn integer(self, bits: u64) -> i128 {
        if self.is_signed() { self.extend(bits) as i64 as i128 } else { bits as i128 }
    }

    /// The least and the greatest value of an integer.
    pub const fn range(self) -> (i128, i128) {
        let half = self.sign_bit() as i128;
        if self.is_signed() { (-half, half - 1) } else { (0, 2 * half - 1) }
    }
}
