//! What follows a dot, on a mnemonic or on an operand.

macro_rules! modifiers {
    (@text $name:ident) => { stringify!($name) };
    (@text $name:ident $text:literal) => { $text };
    ($($name:ident $(= $text:literal)?)+) => {
        /// A modifier, spelled as in the text where Rust allows that.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Modifier {
            $($name,)+
            /// One of the hundreds that no analysis tells apart, such as the shapes of matrices.
            Other,
        }

        impl Modifier {
            const NAMED: &[(Self, &str)] = &[$((Self::$name, modifiers!(@text $name $($text)?)),)+];
        }
    };
}

modifiers! {
    // Widths and counts.
    Bits8="8" Bits16="16" Bits32="32" Bits64="64" Bits128="128" Bits256="256" Two="2" Four="4"
    // Integer types.
    U8 S8 U16 S16 U32 S32 U64 S64 U128 U16x2 S16x2 U8x4 S8x4 Packed16x2="16x2"
    // Floating-point types.
    F16 BF16 BF16_V2 TF32 F32 F64 E4M3 E5M2 F16x2 F16x4 F16x8 BF16x2 BF16x4 BF16x8 F32x2 F32x4
    E4M3x4 E4M3x8 E4M3x16 E5M2x4 E5M2x8 E5M2x16
    // Rounding, clamping and scaling.
    RN RZ RM RP ROUND TRUNC FLOOR CEIL FTZ FMZ NTZ SAT ISAT SATFINITE RELU XORSIGN D2 D4 D8 M2 M4 M8
    // Comparisons, and how their outcomes combine.
    F T EQ NE LT LE GT GE EQU NEU LTU LEU GTU GEU NAN NUM AND OR XOR EX BF
    // Integer arithmetic and bit operations.
    X HI LO WIDE MOV IADD SHL SX32 L R W LUT PAND PASS_B NZ Z SH BREV PO RS MRG PSL CHI CLO CBCC F4E
    B4E ACC RC8 RC16 ECL ECR Dot2="2A" Dot4="4A"
    // Moves of a uniform register that is spilled to a general one.
    SPILL FILL
    // Special functions.
    RCP RSQ SQRT EX2 LG2 SIN COS SINCOS TANH RCP64H RSQ64H
    // Packing.
    PACK_AB PACK_B UNPACK_B MERGE_C PACK_AB_MERGE_C UNPACK_B_MERGE_C MRG_H0 MRG_H1 MMA
    // Addresses, caching and scope.
    E U CONSTANT CI CG CS CV WT EF EL EU LU NA EFL2 ELL2 ENL2 LTC64B LTC128B LTC256B BYPASS ZFILL
    STRONG PRIVATE MMIO CTA SM GPU GL SYS SC G S D M88 MT88
    // Atomics and reductions.
    ADD SUM MIN MAX INC DEC EXCH CAS CAST SPIN POPC
    // Warps and barriers.
    IDX UP DOWN BFLY ALL ANY SYNC ARV RED RESULT DEFER_BLOCKING ARRIVE DEPBAR COLLECTIVE DEALLOC TRY_ALLOC PHASECHK
    // Control flow.
    ABS REL NOINC NODEC DIV CONV TRAP CLEAR RECONVERGENT RELIABLE
    // Suffixes of operands.
    Reuse="reuse" CC NEG INV SIGN H0 H1 H0_H0 H1_H1 H0_NH1 HI_LO LO_HI B0 B1 B2 B3 X4 X8 X16 ROW COL
}

impl Modifier {
    /// Reads a name, with or without its dot.
    pub fn parse(text: &str) -> Self {
        let name = text.trim_start_matches('.');
        Self::NAMED.iter().find(|named| named.1 == name).map_or(Self::Other, |named| named.0)
    }

    /// The bytes of the width or type that this names.
    pub fn bytes(self) -> Option<u8> {
        use Modifier::*;
        Some(match self {
            Bits8 | U8 | S8 | E4M3 | E5M2 => 1,
            Bits16 | U16 | S16 | F16 | BF16 => 2,
            Bits32 | U32 | S32 | F32 | TF32 | F16x2 | BF16x2 | BF16_V2 | E4M3x4 | E5M2x4 => 4,
            U16x2 | S16x2 | U8x4 | S8x4 | Packed16x2 => 4,
            Bits64 | U64 | S64 | F64 | F32x2 | F16x4 | BF16x4 | E4M3x8 | E5M2x8 => 8,
            Bits128 | U128 | F32x4 | F16x8 | BF16x8 | E4M3x16 | E5M2x16 => 16,
            Bits256 => 32,
            _ => return None,
        })
    }
}

/// Modifiers in the order of the text, which matters: `F2F.F64.F32` widens. It derefs to a slice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Modifiers {
    length: u8,
    list: [Modifier; Self::CAPACITY],
}

impl Modifiers {
    /// No form of the tables has more.
    pub const CAPACITY: usize = 15;

    /// Whether this one is among them.
    #[inline]
    pub fn has(&self, modifier: Modifier) -> bool {
        self.contains(&modifier)
    }

    #[inline]
    pub(crate) fn push(&mut self, modifier: Modifier) {
        if let Some(free) = self.list.get_mut(usize::from(self.length)) {
            *free = modifier;
            self.length += 1;
        }
    }
}

impl Default for Modifiers {
    fn default() -> Self {
        Self { length: 0, list: [Modifier::Other; Self::CAPACITY] }
    }
}

impl std::ops::Deref for Modifiers {
    type Target = [Modifier];

    #[inline]
    fn deref(&self) -> &[Modifier] {
        &self.list[..usize::from(self.length)]
    }
}

impl std::fmt::Debug for Modifiers {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(formatter)
    }
}
