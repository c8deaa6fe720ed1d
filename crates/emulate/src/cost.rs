//! What one access of one warp costs, as Nsight Compute counts it on sm_90.
//!
//! NVIDIA does not publish these rules. They were fitted to 36,000 recorded accesses, against which
//! `cargo xtask conformance predict` checks them.

use crate::LANES;
use crate::lanes::{Mask, each};

pub const SECTOR_BYTES: u64 = 32;
pub const BANKS: usize = 32;
pub const BANK_BYTES: u64 = 4;
/// A word from each bank.
pub const LINE_BYTES: u64 = BANKS as u64 * BANK_BYTES;
/// The lanes that give the rows of one matrix.
pub(crate) const MATRIX_ROWS: usize = 8;

/// Addresses, which are aligned to `bytes`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// Zero in lanes that take no part.
    pub addresses: [u64; LANES],
    /// A bit for each lane that takes part.
    pub lanes: u32,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub actual: u64,
    /// The least that so many bytes could cost, or what they did cost if that is less.
    pub ideal: u64,
    /// No exact rule is known for this access.
    pub is_estimate: bool,
}

/// How the banks serve a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Service {
    /// Lanes with one word share it, and wide loads may serve two groups at once.
    Load,
    /// Lanes with one word share it. Also matrices, and atomics that only count.
    Store,
    /// Each lane takes its turn, so many times.
    Atomic(u8),
}

impl Request {
    pub fn new(addresses: &[u64; LANES], lanes: u32, bytes: u32) -> Self {
        let alignment = !(u64::from(bytes).next_power_of_two() - 1);
        if lanes == Mask::MAX {
            return Self { addresses: addresses.map(|address| address & alignment), lanes, bytes };
        }
        let address =
            |lane: usize| if lanes >> lane & 1 == 1 { addresses[lane] & alignment } else { 0 };
        Self { addresses: std::array::from_fn(address), lanes, bytes }
    }

    /// How many neighbouring lanes shared memory serves together.
    pub fn group_size(&self) -> usize {
        (LINE_BYTES / u64::from(self.bytes).clamp(BANK_BYTES, LINE_BYTES)) as usize
    }

    fn groups(&self) -> impl Iterator<Item = Mask> {
        let size = self.group_size();
        (0..LANES).step_by(size).map(move |first| Mask::MAX >> (LANES - size) << first & self.lanes)
    }

    fn cost(&self, actual: u64, unit: u64) -> Cost {
        let bytes = u64::from(self.lanes.count_ones()) * u64::from(self.bytes);
        Cost { actual, ideal: actual.min(bytes.div_ceil(unit)), is_estimate: false }
    }

    /// The sectors of global memory that it touches.
    pub fn sectors(&self) -> Cost {
        self.cost(distinct(self.lanes, |lane| self.addresses[lane] / SECTOR_BYTES), SECTOR_BYTES)
    }

    /// The passes that shared memory needs for it.
    pub fn wavefronts(&self, service: Service) -> Cost {
        let (shares, times) = match service {
            Service::Load if u64::from(self.bytes) > BANK_BYTES => return self.wide_load(),
            Service::Load | Service::Store => (true, 1),
            Service::Atomic(times) => (false, u64::from(times)),
        };
        let once =
            self.cost(self.groups().map(|group| self.passes(group, shares)).sum(), LINE_BYTES);
        Cost { actual: once.actual * times, ideal: once.ideal * times, ..once }
    }

    /// The most words that the lanes want from one bank. Being aligned, their first words decide.
    fn passes(&self, lanes: Mask, shares: bool) -> u64 {
        let word = |lane: usize| self.addresses[lane] / BANK_BYTES;
        let mut served: [Mask; BANKS] = [0; BANKS];
        let mut most = 0;
        for lane in each(lanes) {
            let before = &mut served[word(lane) as usize % BANKS];
            if *before == 0 {
                (*before, most) = (1 << lane, most.max(1));
            } else if !shares || each(*before).all(|other| word(other) != word(lane)) {
                *before |= 1 << lane;
                most = most.max(before.count_ones());
            }
        }
        most.into()
    }

    /// Two groups cost one pass if each lane reads what a neighbour does, and nothing conflicts.
    fn wide_load(&self) -> Cost {
        let is_paired = |lanes: Mask, distance: usize| {
            each(lanes).all(|lane| {
                let other = lane ^ distance;
                lanes >> other & 1 == 0 || self.addresses[lane] == self.addresses[other]
            })
        };
        let (mut actual, mut groups) = (0, self.groups());
        let mut has_pairs = false;
        while let (Some(first), Some(second)) = (groups.next(), groups.next()) {
            let both = first | second;
            if both != 0
                && (is_paired(both, 1) || is_paired(both, 2))
                && self.passes(both, true) == 1
            {
                actual += 1;
                has_pairs = true;
            } else {
                actual += self.passes(first, true) + self.passes(second, true);
            }
        }
        let is_widest = self.group_size() == MATRIX_ROWS;
        let addresses =
            if is_widest { distinct(self.lanes, |lane| self.addresses[lane]) } else { 0 };
        if addresses == 1 {
            actual = self.lanes.count_ones().div_ceil(2 * MATRIX_ROWS as u32).into();
        }
        // With idle lanes, the profiler pairs the others by a rule that was not found.
        let is_estimate = is_widest
            && self.lanes != Mask::MAX
            && (has_pairs || addresses < self.lanes.count_ones().into());
        Cost { is_estimate, ..self.cost(actual, LINE_BYTES) }
    }
}

/// `cp.async`. Lanes that are in `to` but not in `from` store zeros.
pub struct Copy<'a> {
    /// Its addresses matter in the lanes of `to`, whether or not they read.
    pub from: &'a Request,
    pub reading: u32,
    pub to: &'a Request,
    pub bypasses_l1: bool,
}

impl Copy<'_> {
    pub fn sectors(&self) -> Cost {
        let read = Request { lanes: self.reading, ..self.from.clone() };
        if !self.bypasses_l1 {
            return read.sectors();
        }
        let actual = distinct(self.reading, |lane| self.both(lane).map(|at| at / SECTOR_BYTES));
        // The rule holds for tiles, but not always where lanes share an address.
        let is_estimate = [self.from, self.to].iter().any(|request| {
            distinct(self.reading, |lane| request.addresses[lane])
                < self.reading.count_ones().into()
        });
        Cost { actual, ideal: actual.min(self.copied_bytes().div_ceil(SECTOR_BYTES)), is_estimate }
    }

    pub fn wavefronts(&self) -> Cost {
        if !self.bypasses_l1 {
            let actual = self.to.groups().map(|group| self.cached_passes(group)).sum();
            return Cost { is_estimate: true, ..self.to.cost(actual, LINE_BYTES) };
        }
        let (mut actual, mut ideal) =
            (self.bypassing_passes(), self.copied_bytes().div_ceil(LINE_BYTES));
        // Zeros take passes of their own.
        for zeros in self.to.groups().map(|group| group & !self.reading).filter(|&zeros| zeros != 0)
        {
            actual += self.to.passes(zeros, true);
            ideal += 1;
        }
        Cost { actual, ideal: ideal.min(actual), is_estimate: true }
    }

    fn copied_bytes(&self) -> u64 {
        distinct(self.reading, |lane| self.to.addresses[lane]) * u64::from(self.to.bytes)
    }

    fn both(&self, lane: usize) -> [u64; 2] {
        [self.from.addresses[lane], self.to.addresses[lane]]
    }

    /// The k-th lane to hit a bank goes in pass k, which is repeated for lanes that read one column.
    fn cached_passes(&self, mut waiting: Mask) -> u64 {
        let bank = |address: u64| (address / BANK_BYTES) as usize % BANKS;
        let mut total = 0;
        while waiting != 0 {
            let (mut taken, mut readers) = ([false; BANKS], [0; BANKS]);
            for lane in each(waiting) {
                let [from, to] = self.both(lane);
                if !std::mem::replace(&mut taken[bank(to)], true) {
                    readers[bank(from)] += 1;
                    waiting &= !(1 << lane);
                }
            }
            total += readers.into_iter().max().unwrap_or(0);
        }
        total
    }

    /// Each line goes to each line in as many passes as it needs ways to move its chunks sideways.
    fn bypassing_passes(&self) -> u64 {
        const CHUNK: u64 = 16;
        let lines = |lane| self.both(lane).map(|at| at / LINE_BYTES);
        let (mut total, mut waiting) = (0, self.reading);
        while let Some(first) = each(waiting).next() {
            let same = each(waiting).filter(|&lane| lines(lane) == lines(first));
            let lanes = same.fold(0, |mask, lane| mask | 1 << lane);
            let exchanges = distinct(lanes, |lane| {
                let [from, to] = self.both(lane);
                (from ^ to) % LINE_BYTES
            });
            let rotations = distinct(lanes, |lane| {
                let [from, to] = self.both(lane);
                let sectors = (from / SECTOR_BYTES).wrapping_sub(to / SECTOR_BYTES);
                (sectors % (LINE_BYTES / SECTOR_BYTES), (from ^ to) & CHUNK)
            });
            total += exchanges.min(rotations);
            waiting &= !lanes;
        }
        total
    }
}

fn distinct<T: PartialOrd + Default + std::marker::Copy>(
    lanes: Mask,
    key: impl Fn(usize) -> T,
) -> u64 {
    let (mut seen, mut count) = ([T::default(); LANES], 0);
    // Addresses mostly rise, and a key above all others needs no search.
    let mut greatest = None;
    for key in each(lanes).map(key) {
        let is_greatest = greatest.is_none_or(|greatest| key > greatest);
        if is_greatest {
            greatest = Some(key);
        }
        if is_greatest || !seen[..count].iter().rev().any(|other| *other == key) {
            seen[count] = key;
            count += 1;
        }
    }
    count as u64
}
