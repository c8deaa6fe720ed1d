//! Sets of registers from all four files.

use std::ops::{BitAnd, BitOr, BitOrAssign, BitXor, Range, Sub};

use cubinscope_sass::{Register, RegisterFile};

/// `P0` to `P6`.
pub(super) const PREDICATES: u8 = 7;

/// Where each file starts. Both files of predicates lie in the top quarter of the set's last word.
const FIRST_UNIFORM: u16 = 256;
const FIRST_PREDICATE: u16 = 368;
const FIRST_UNIFORM_PREDICATE: u16 = 376;

/// A register's bit in a [`RegisterSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub(super) u16);

impl Slot {
    pub const COUNT: usize = 384;

    fn range(file: RegisterFile) -> Range<u16> {
        match file {
            RegisterFile::General => 0..FIRST_UNIFORM,
            RegisterFile::Uniform => FIRST_UNIFORM..FIRST_PREDICATE,
            RegisterFile::Predicate => FIRST_PREDICATE..FIRST_PREDICATE + PREDICATES as u16,
            RegisterFile::UniformPredicate => {
                FIRST_UNIFORM_PREDICATE..FIRST_UNIFORM_PREDICATE + PREDICATES as u16
            }
        }
    }

    /// `None` for `RZ` and its kin, and for a number that no GPU has.
    pub fn of(register: Register) -> Option<Self> {
        let range = Self::range(register.file);
        let slot = range.start + u16::from(register.number?);
        range.contains(&slot).then_some(Self(slot))
    }

    pub fn file(self) -> RegisterFile {
        match self.0 {
            ..FIRST_UNIFORM => RegisterFile::General,
            FIRST_UNIFORM..FIRST_PREDICATE => RegisterFile::Uniform,
            FIRST_PREDICATE..FIRST_UNIFORM_PREDICATE => RegisterFile::Predicate,
            FIRST_UNIFORM_PREDICATE.. => RegisterFile::UniformPredicate,
        }
    }

    pub fn number(self) -> u8 {
        (self.0 - Self::range(self.file()).start) as u8
    }

    pub fn is_predicate(self) -> bool {
        self.0 >= Self::range(RegisterFile::Predicate).start
    }

    pub fn is_uniform(self) -> bool {
        matches!(self.file(), RegisterFile::Uniform | RegisterFile::UniformPredicate)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A set of general, uniform and predicate registers.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; Slot::COUNT / 64]);

impl RegisterSet {
    pub(super) const ALL: Self = Self([u64::MAX; Slot::COUNT / 64]);

    pub fn contains(&self, register: Register) -> bool {
        Slot::of(register).is_some_and(|slot| self.has(slot))
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// The general registers of the set.
    pub fn general(mut self) -> Self {
        self.0[usize::from(FIRST_UNIFORM / 64)..].fill(0);
        self
    }

    /// How many registers of one file are in the set.
    #[inline]
    pub fn count(&self, file: RegisterFile) -> u32 {
        let [general @ .., uniform, last] = self.0;
        match file {
            RegisterFile::General => general.iter().map(|word| word.count_ones()).sum(),
            RegisterFile::Uniform => {
                uniform.count_ones() + (last << (64 - FIRST_PREDICATE % 64)).count_ones()
            }
            RegisterFile::Predicate => ((last >> (FIRST_PREDICATE % 64)) as u8).count_ones(),
            RegisterFile::UniformPredicate => (last >> (FIRST_UNIFORM_PREDICATE % 64)).count_ones(),
        }
    }

    /// In the order of [`RegisterFile::ALL`], and by number within a file.
    pub fn iter(&self) -> impl Iterator<Item = Register> + use<> {
        self.slots().map(|slot| Register { file: slot.file(), number: Some(slot.number()) })
    }

    /// The same as a loop over [`slots`](Self::slots), but faster.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(Slot)) {
        for (start, mut word) in (0..).step_by(64).zip(self.0) {
            while word != 0 {
                visit(Slot(start + word.trailing_zeros() as u16));
                word &= word - 1;
            }
        }
    }

    /// The numbers of the registers of one file, in order.
    #[inline]
    pub fn numbers(&self, file: RegisterFile) -> impl Iterator<Item = u8> + use<> {
        let range = Slot::range(file);
        self.slots_in(range.clone()).map(move |slot| (slot.0 - range.start) as u8)
    }

    pub fn slots(self) -> impl Iterator<Item = Slot> {
        self.slots_in(0..Slot::COUNT as u16)
    }

    #[inline]
    fn slots_in(self, range: Range<u16>) -> impl Iterator<Item = Slot> {
        let mut index = usize::from(range.start / 64);
        let mut word = self.0[index] & u64::MAX << (range.start % 64);
        std::iter::from_fn(move || {
            while word == 0 {
                index += 1;
                word = *self.0.get(index)?;
            }
            let slot = (index * 64) as u16 + word.trailing_zeros() as u16;
            word &= word - 1;
            (slot < range.end).then_some(Slot(slot))
        })
    }

    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        self.0[slot.index() / 64] >> (slot.0 % 64) & 1 != 0
    }

    #[inline]
    pub(super) fn set(&mut self, slot: Slot, member: bool) {
        let word = &mut self.0[slot.index() / 64];
        *word = *word & !(1 << (slot.0 % 64)) | u64::from(member) << (slot.0 % 64);
    }

    /// As `extend`, and quicker where it has most of them.
    #[inline]
    pub(super) fn add_missing(&mut self, slots: &[Slot]) {
        for &slot in slots {
            if !self.has(slot) {
                self.set(slot, true);
            }
        }
    }

    fn zip(self, other: Self, join: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| join(self.0[word], other.0[word])))
    }
}

impl Extend<Slot> for RegisterSet {
    #[inline]
    fn extend<I: IntoIterator<Item = Slot>>(&mut self, slots: I) {
        for slot in slots {
            self.set(slot, true);
        }
    }
}

impl FromIterator<Slot> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut set = Self::default();
        set.extend(slots);
        set
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.zip(other, |left, right| left | right)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.zip(other, |left, right| left & right)
    }
}

impl BitXor for RegisterSet {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        self.zip(other, |left, right| left ^ right)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, |left, right| left & !right)
    }
}

/// The names, with a space between them.
impl std::fmt::Debug for RegisterSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<_> = self.iter().map(|register| register.to_string()).collect();
        formatter.write_str(&names.join(" "))
    }
}
