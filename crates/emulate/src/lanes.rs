//! A value in each lane of a warp, and what is known of it.

pub const LANES: usize = 32;

/// A bit for each lane.
pub(crate) type Mask = u32;

/// The lanes of a mask, rising.
pub(crate) fn each(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        mask &= mask.checked_sub(1)?;
        Some(lane % LANES)
    })
}

pub(crate) fn mask_of(holds: impl Fn(usize) -> bool) -> Mask {
    (0..LANES).fold(0, |mask, lane| mask | Mask::from(holds(lane)) << lane)
}

#[derive(Clone)]
pub(crate) struct Lanes {
    /// They mean nothing in lanes that are neither `known` nor `relative`.
    pub bits: [u64; LANES],
    pub known: Mask,
    /// The lanes whose low 32 bits are right but for one unknown term that all of them share.
    pub relative: Mask,
    pub origin: Origin,
}

/// Where a value comes from. It holds for all lanes together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    /// What the unknown lanes wait for. If all are known, the arguments of an assumption.
    pub dependency: Dependency,
    /// It rests on a comparison with an unknown argument.
    pub is_assumed: bool,
    /// Lanes may differ, whether or not they are known.
    pub varies: bool,
    /// It depends on the index of the thread or of its block.
    pub is_index: bool,
}

/// Why something is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub arguments: Arguments,
    /// The index of an instruction that loaded data, or that has no semantics.
    pub row: Option<u32>,
}

/// A set of a kernel's arguments. The 64th stands for all later ones too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arguments(u64);

impl Arguments {
    pub(crate) fn only(index: usize) -> Self {
        Self(1 << index.min(u64::BITS as usize - 1))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..u64::BITS as usize).filter(move |index| self.0 >> index & 1 == 1)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Dependency {
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { arguments: self.arguments.union(other.arguments), row: self.row.or(other.row) }
    }

    /// Whether giving arguments would be enough.
    pub fn is_only_arguments(self) -> bool {
        self.row.is_none() && !self.arguments.is_empty()
    }
}

impl Origin {
    /// An unknown result of this instruction.
    pub fn at(row: usize, varies: bool) -> Self {
        let dependency = Dependency { row: Some(row as u32), ..Dependency::default() };
        Self { dependency, varies, ..Self::default() }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            dependency: self.dependency.union(other.dependency),
            is_assumed: self.is_assumed | other.is_assumed,
            varies: self.varies | other.varies,
            is_index: self.is_index | other.is_index,
        }
    }
}

impl Lanes {
    pub const ZERO: Self = Self {
        bits: [0; LANES],
        known: Mask::MAX,
        relative: 0,
        origin: Origin {
            dependency: Dependency { arguments: Arguments(0), row: None },
            is_assumed: false,
            varies: false,
            is_index: false,
        },
    };

    pub fn splat(bits: u64) -> Self {
        Self { bits: [bits; LANES], ..Self::ZERO }
    }

    /// Becomes one value in all lanes, without building another first.
    #[inline]
    pub fn fill(&mut self, bits: Option<u64>, origin: Origin) {
        (self.known, self.relative, self.origin) = (0, 0, origin);
        if let Some(bits) = bits {
            self.bits.fill(bits);
            self.known = Mask::MAX;
        }
    }

    pub fn unknown(origin: Origin) -> Self {
        Self { known: 0, origin, ..Self::ZERO }
    }

    #[inline]
    pub fn knows(&self, lanes: Mask) -> bool {
        lanes & !self.known == 0
    }

    /// The lanes whose bits are not zero.
    #[inline]
    pub fn set_lanes(&self) -> Mask {
        mask_of(|lane| self.bits[lane] != 0)
    }

    /// The origin, without what only the other lanes wait for.
    #[inline]
    pub fn origin_in(&self, lanes: Mask) -> Origin {
        let mut origin = self.origin;
        if self.knows(lanes) {
            origin.dependency.row = None;
            if !origin.is_assumed {
                origin.dependency.arguments = Arguments(0);
            }
        }
        origin
    }

    /// Whether these lanes are known, and all the same.
    #[inline]
    pub fn is_constant(&self, lanes: Mask) -> bool {
        let first = self.bits[lanes.trailing_zeros() as usize % LANES];
        self.knows(lanes) && each(lanes).all(|lane| self.bits[lane] == first)
    }

    /// Whether these lanes may differ. It is slower than the origin, but sees through `threadIdx.x / 32`.
    #[inline]
    pub fn varies_in(&self, lanes: Mask) -> bool {
        self.origin.varies && !self.is_constant(lanes)
    }

    /// The low 32 bits of these lanes, but for an unknown term that all of them share.
    #[inline]
    pub fn offsets(&self, lanes: Mask) -> Option<&[u64; LANES]> {
        if self.knows(lanes) || lanes & !self.relative == 0 {
            return Some(&self.bits);
        }
        if self.origin.varies { None } else { Some(&[0; LANES]) }
    }

    /// Takes a word of the source's values in these lanes. `alive` are the lanes that still matter.
    #[inline]
    pub fn write(&mut self, source: &Self, lanes: Mask, alive: Mask, is_high: bool) {
        let shift = if is_high { u32::BITS } else { 0 };
        let word = |bits: u64| u64::from((bits >> shift) as u32);
        let relative = if is_high { 0 } else { source.relative & lanes };
        let others = alive & !lanes;
        if others == 0 {
            (self.known, self.relative) = (source.known, relative);
            self.origin = source.origin_in(lanes);
            if source.known | relative != 0 {
                self.bits = source.bits.map(word);
            }
            return;
        }
        self.origin = self.origin_in(others).union(source.origin_in(lanes));
        self.origin.varies = true;
        self.known = self.known & !lanes | source.known & lanes;
        self.relative = relative;
        for lane in each(lanes & source.known | relative) {
            self.bits[lane] = word(source.bits[lane]);
        }
        if source.known & lanes == 0 && !source.origin.varies {
            self.relative = lanes;
            each(lanes).for_each(|lane| self.bits[lane] = 0);
        }
    }

    pub fn forget(&mut self, lanes: Mask, alive: Mask, why: Origin) {
        self.origin = self.origin_in(alive).union(why);
        self.origin.varies |= alive & !lanes != 0;
        self.known &= !lanes;
        self.relative &= !lanes;
    }
}
