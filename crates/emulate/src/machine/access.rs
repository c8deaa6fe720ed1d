//! Loads, stores and atomics: what they move.

use cubinscope_sass::Space;
use cubinscope_semantics::{AtomicOperator, Type};

use super::traffic::Targets;
use super::{Decision, Execution, Machine};
use crate::cost::{MATRIX_ROWS, Service};
use crate::lanes::{LANES, Lanes, Mask, Origin, each};
use crate::memory::{Piece, WORD, allocation_of, made_up_word};
use crate::program::{Action, Slot};
use crate::warp::Warp;
use crate::{Fault, UNDEFINED};

const HALF: u32 = 2;
/// The lanes that hold one row of a matrix, two halves each.
const LANES_IN_ROW: usize = LANES / MATRIX_ROWS;

impl Machine {
    pub(super) fn access(&mut self, it: &mut Execution, action: &Action) {
        let lanes = it.guard.lanes();
        match action {
            Action::Load { from, is_signed, to } => {
                let targets = self.count(it, *from, lanes, Service::Load);
                self.load(it, &targets, *is_signed, to);
            }
            Action::Store { to, words } => {
                let targets = self.count(it, *to, lanes, Service::Store);
                self.store(it, &targets, words);
            }
            Action::Atomic { at, operator, ty, operands, to } => {
                let service = match operator {
                    AtomicOperator::Count => Service::Store,
                    AtomicOperator::CompareAndSwap | AtomicOperator::TryCompareAndSwap => {
                        Service::Atomic(2)
                    }
                    _ => Service::Atomic(1),
                };
                let targets = self.count(it, *at, lanes, service);
                if *operator == AtomicOperator::Other && targets.shared != 0 {
                    // On vectors it declines shared memory, and a loop that follows does the work.
                    self.tallies[it.row].lose_traffic(Origin::at(it.row, true).dependency);
                }
                self.atomic(it, &targets, *operator, *ty, *operands, to);
            }
            Action::Copy { from, to, reads, bypasses_l1, is_partial } => {
                let reads = Decision::of(*reads, it.warp, lanes);
                let at = [*from, *to];
                let [from, to] = at.map(|at| Targets::new(it.warp, at, lanes));
                self.count_copy(it, at, [&from, &to], reads, *bypasses_l1, *is_partial);
                let reads =
                    if *is_partial { Decision { yes: 0, unsure: lanes, ..reads } } else { reads };
                self.copy(it, &from, &to, reads);
            }
            Action::LoadMatrices { rows, is_transposed, to } => {
                let targets = self.count(it, *rows, lanes & row_lanes(to.len()), Service::Store);
                self.load_matrices(it, &targets, *is_transposed, to);
            }
            Action::StoreMatrices { rows, is_transposed, words } => {
                let targets = self.count(it, *rows, lanes & row_lanes(words.len()), Service::Store);
                self.store_matrices(it, &targets, *is_transposed, words);
            }
            Action::Assign { .. } | Action::Opaque { .. } => {}
        }
    }

    fn load(&mut self, it: &mut Execution, from: &Targets, is_signed: bool, to: &[Option<Slot>]) {
        let unknown = from.origin.union(Origin::at(it.row, false));
        let local = from.local();
        let readable = self.readable(from) | local;
        let spare_bits = u32::BITS - from.request.bytes.min(WORD) * u8::BITS;
        for (word, slot) in to.iter().enumerate() {
            let Some(slot) = *slot else { continue };
            if readable == 0 {
                self.assign_unknown(it, slot, unknown);
                continue;
            }
            let mut value =
                Lanes::unknown(if readable == it.guard.lanes() { from.origin } else { unknown });
            let mut varies = from.origin.varies;
            for lane in each(readable) {
                let (address, bytes) = from.word(lane, word);
                let mut piece = self.read(it, from.space(lane), lane, address, bytes);
                if is_signed {
                    piece.bits =
                        piece.bits.map(|bits| ((bits << spare_bits) as i32 >> spare_bits) as u32);
                }
                varies |= local != 0 && piece.origin.varies;
                put(&mut value, lane, piece);
            }
            value.origin.varies = varies;
            self.assign(it, slot, &value);
        }
    }

    fn store(&mut self, it: &mut Execution, to: &Targets, words: &[Slot]) {
        let kept = self.writable(to) | to.local();
        for (word, &slot) in words.iter().enumerate() {
            let value = &it.warp.slots[slot];
            let is_loaded_data = value.known == 0 && value.origin.dependency.row.is_some();
            if is_loaded_data && kept == to.shared && self.shared.is_empty() {
                continue;
            }
            for lane in each(kept) {
                let (address, bytes) = to.word(lane, word);
                let piece = take(&it.warp.slots[slot], lane, 0);
                self.write(it, to.space(lane), lane, address, bytes, piece);
            }
        }
        self.forget_unknown_targets(it, to);
    }

    /// Lanes and warps take their turns in an order that the hardware chooses. Without given
    /// memory, only what does not depend on that order is kept.
    fn atomic(
        &mut self,
        it: &mut Execution,
        at: &Targets,
        operator: AtomicOperator,
        ty: Type,
        operands: [Slot; 2],
        to: &[Slot],
    ) {
        let commutes =
            matches!(operator, AtomicOperator::Apply(_) | AtomicOperator::Count) && !ty.is_float();
        let has_order = self.global.is_some();
        let words = at.request.bytes.div_ceil(WORD) as usize;
        let origin = at.origin.union(Origin::at(it.row, true));
        let mut result = Lanes::unknown(origin);
        for lane in each(self.writable(at) | at.local()) {
            let mut old = Some(0);
            for word in 0..words.min(2) {
                let (address, bytes) = at.word(lane, word);
                let bits = self.read(it, at.space(lane), lane, address, bytes).bits;
                old = old
                    .zip(bits)
                    .map(|(old, bits)| old | u64::from(bits) << (word as u32 * u32::BITS));
            }
            let given = operands.map(|slot| &it.warp.slots[slot]);
            let is_known =
                given.iter().all(|operand| operand.knows(1 << lane)) && (has_order || commutes);
            let given = given.map(|operand| operand.bits[lane]);
            let new = old.filter(|_| is_known).and_then(|old| operator.evaluate(ty, old, given));
            for word in 0..words {
                let (address, bytes) = at.word(lane, word);
                let bits = new.map(|new| new.unbounded_shr(word as u32 * u32::BITS) as u32);
                self.write(it, at.space(lane), lane, address, bytes, Piece { bits, origin });
            }
            if let Some(old) = old.filter(|_| has_order && new.is_some()) {
                let is_try = operator == AtomicOperator::TryCompareAndSwap;
                result.bits[lane] = if is_try { (old == given[0]).into() } else { old };
                result.known |= 1 << lane;
            }
        }
        self.forget_unknown_targets(it, at);
        for &slot in to {
            self.assign(
                it,
                slot,
                &Lanes { bits: result.bits.map(|bits| bits as u32 as u64), ..result },
            );
            result.bits = result.bits.map(|bits| bits >> u32::BITS);
        }
    }

    fn copy(&mut self, it: &mut Execution, from: &Targets, to: &Targets, reads: Decision) {
        let zeros = to.shared & !reads.lanes();
        let lanes = if self.global.is_none() && self.shared.is_empty() { zeros } else { to.shared };
        for lane in each(lanes) {
            for word in 0..to.request.bytes.div_ceil(WORD) as usize {
                let mut piece = Piece { bits: None, origin: Origin::at(it.row, false) };
                if zeros >> lane & 1 == 1 {
                    piece = Piece { bits: Some(0), origin: reads.origin };
                } else if (reads.yes & from.global) >> lane & 1 == 1 {
                    let (address, bytes) = from.word(lane, word);
                    piece = self.read(it, Space::Global, lane, address, bytes);
                }
                let (address, bytes) = to.word(lane, word);
                self.write(it, Space::Shared, lane, address, bytes, piece);
            }
        }
        self.forget_unknown_targets(it, to);
    }

    fn load_matrices(
        &mut self,
        it: &mut Execution,
        rows: &Targets,
        is_transposed: bool,
        to: &[Option<Slot>],
    ) {
        for (matrix, slot) in to.iter().enumerate() {
            let Some(slot) = *slot else { continue };
            if self.shared.is_empty() || rows.shared != row_lanes(to.len()) {
                self.assign_unknown(it, slot, rows.origin.union(Origin::at(it.row, true)));
                continue;
            }
            let mut value = Lanes::unknown(Origin { varies: true, ..rows.origin });
            for lane in 0..LANES {
                let [low, high] = [0, 1].map(|half| {
                    let address = element(rows, is_transposed, matrix, lane, half);
                    self.read(it, Space::Shared, lane, address, HALF)
                });
                let bits = low.bits.zip(high.bits).map(|(low, high)| low | high << u16::BITS);
                put(&mut value, lane, Piece { bits, origin: low.origin.union(high.origin) });
            }
            self.assign(it, slot, &value);
        }
    }

    fn store_matrices(
        &mut self,
        it: &mut Execution,
        rows: &Targets,
        is_transposed: bool,
        words: &[Slot],
    ) {
        if rows.shared != row_lanes(words.len()) {
            return self.shared.forget();
        }
        for (matrix, &slot) in words.iter().enumerate() {
            for (lane, half) in (0..LANES).flat_map(|lane| [(lane, 0), (lane, 1)]) {
                let piece = take(&it.warp.slots[slot], lane, half as u32 * u16::BITS);
                let address = element(rows, is_transposed, matrix, lane, half);
                self.write(it, Space::Shared, lane, address, HALF, piece);
            }
        }
    }

    /// Of the global and the shared lanes, those whose bytes may be known.
    fn readable(&self, targets: &Targets) -> Mask {
        let is_unknown = self.shared.is_empty() && !self.program.fills_memory;
        self.writable(targets) & !if is_unknown { targets.shared } else { 0 }
    }

    fn writable(&self, targets: &Targets) -> Mask {
        targets.shared | if self.global.is_some() { targets.global } else { 0 }
    }

    /// A store to an unknown address may have changed any byte.
    fn forget_unknown_targets(&mut self, it: &mut Execution, targets: &Targets) {
        if targets.unknown == 0 {
            return;
        }
        self.fail(Fault::Unknown { row: it.row });
        if it.step.may_touch(Space::Shared) {
            self.shared.forget();
        }
        if it.step.may_touch(Space::Local) {
            it.warp.stack.forget();
        }
    }

    #[inline]
    fn read(
        &mut self,
        it: &Execution,
        space: Space,
        lane: usize,
        address: u64,
        bytes: u32,
    ) -> Piece {
        self.moved_words += 1;
        let fills = self.program.fills_memory;
        let mut piece = match space {
            Space::Shared if fills => self.shared.read_filled(address, bytes, made_up_word),
            Space::Shared => self.shared.read(address, bytes),
            Space::Global => {
                let word = |given: &mut [u8]| {
                    given.iter().rev().fold(0, |word, &byte| word << u8::BITS | u32::from(byte))
                };
                Piece { bits: self.given(it.row, address, bytes).map(word), ..Piece::default() }
            }
            // Each build lays out its stack in its own way.
            _ if fills => {
                it.warp.stack.read_filled(Warp::stack_address(address, lane), bytes, |_| 0)
            }
            _ => it.warp.stack.read(Warp::stack_address(address, lane), bytes),
        };
        if piece.bits.is_none() && piece.origin.dependency == Default::default() {
            piece.origin = Origin::at(it.row, true);
        }
        piece
    }

    #[inline]
    fn write(
        &mut self,
        it: &mut Execution,
        space: Space,
        lane: usize,
        address: u64,
        bytes: u32,
        mut piece: Piece,
    ) {
        self.moved_words += 1;
        if it.guard.unsure >> lane & 1 == 1 {
            piece = Piece { bits: None, origin: piece.origin.union(it.guard.origin) };
        }
        match (space, piece.bits) {
            (Space::Shared, _) => self.shared.write(address, bytes, piece),
            (Space::Global, None) if !self.program.fills_memory => {
                self.fail(Fault::Unknown { row: it.row })
            }
            (Space::Global, bits) => {
                let bits = bits.unwrap_or(UNDEFINED);
                if let Some(given) = self.given(it.row, address, bytes) {
                    given.copy_from_slice(&bits.to_le_bytes()[..bytes as usize]);
                }
            }
            _ => {
                piece.origin.varies |= it.guard.yes != it.warp.alive;
                it.warp.stack.write(Warp::stack_address(address, lane), bytes, piece);
            }
        }
    }

    /// Bytes of the given global memory.
    fn given(&mut self, row: usize, address: u64, bytes: u32) -> Option<&mut [u8]> {
        let allocations = self.global.as_mut()?;
        let found = allocation_of(address).and_then(|(allocation, offset)| {
            let rest = allocations.get_mut(allocation)?.get_mut(usize::try_from(offset).ok()?..)?;
            rest.get_mut(..bytes as usize)
        });
        if found.is_none() {
            self.fault.get_or_insert(Fault::OutOfBounds { row });
        }
        found
    }
}

fn row_lanes(matrices: usize) -> Mask {
    Mask::MAX >> (LANES - matrices * MATRIX_ROWS)
}

/// The address of one half of what a lane holds of a matrix.
fn element(rows: &Targets, is_transposed: bool, matrix: usize, lane: usize, half: usize) -> u64 {
    let (across, along) = (lane / LANES_IN_ROW, lane % LANES_IN_ROW * 2 + half);
    let (row, column) = if is_transposed { (along, across) } else { (across, along) };
    rows.request.addresses[matrix * MATRIX_ROWS + row] + column as u64 * u64::from(HALF)
}

#[inline]
fn take(value: &Lanes, lane: usize, shift: u32) -> Piece {
    let bits = Some((value.bits[lane] >> shift) as u32).filter(|_| value.knows(1 << lane));
    Piece { bits, origin: value.origin_in(1 << lane) }
}

#[inline]
fn put(value: &mut Lanes, lane: usize, piece: Piece) {
    value.bits[lane] = piece.bits.unwrap_or(0).into();
    value.known |= Mask::from(piece.bits.is_some()) << lane;
    value.origin = value.origin.union(piece.origin);
}
