//! Which parameters are pointers. A cubin records only their sizes.
//!
//! Eight bytes are a pointer if their high word reaches the high word of an address by no other
//! way than copies and additions. An index is shifted or multiplied on its way there.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_sass::Space;
use cubinscope_semantics::{Destination, Effect, Expr, Meaning, Operator, Place, WarpOperator};

use super::{Kernel, row_at};
use crate::memory::WORD;

const POINTER_BYTES: u32 = 8;
/// Keeps the sets small where a register is the sum of ever more parameters.
const MOST_CANDIDATES: usize = 16;

/// Offsets in bank 0.
type Candidates = BTreeSet<u32>;

/// What each register may be the high word of.
#[derive(Clone, Default)]
struct Holders {
    registers: BTreeMap<Place, Candidates>,
}

/// One pass in the order of the code, which carries what it knows along forward jumps.
pub(super) fn find(kernel: &Kernel, meanings: &[Meaning]) -> Candidates {
    let mut found = Candidates::new();
    let mut holders = Holders::default();
    let mut arriving: BTreeMap<usize, Holders> = BTreeMap::new();
    let mut spilled: BTreeMap<u64, Candidates> = BTreeMap::new();
    for (row, meaning) in meanings.iter().enumerate() {
        if let Some(other) = arriving.remove(&row) {
            holders.merge(&other);
        }
        let mut results = Vec::new();
        for effect in &meaning.effects {
            for access in
                effect.accesses().filter(|it| matches!(it.space, Space::Global | Space::Generic))
            {
                found.extend(holders.of(&access.address));
            }
            results.extend(effect.writes().into_iter().map(|place| (place, Candidates::new())));
            match effect {
                Effect::Assign(_, value) => {
                    if let Some(high) = results.last_mut() {
                        high.1 = holders.of(value);
                    }
                }
                Effect::Store { access, words } if access.space == Space::Local => {
                    let slots = (frame_offset(&access.address)..).step_by(WORD as usize);
                    spilled.extend(slots.zip(words).map(|(slot, word)| (slot, holders.of(word))));
                }
                Effect::Load { access, to, .. } if access.space == Space::Local => {
                    let slots = (frame_offset(&access.address)..).step_by(WORD as usize);
                    let refill = |(slot, place): (u64, &Option<Place>)| {
                        Some(((*place)?, spilled.get(&slot)?.clone()))
                    };
                    results.extend(slots.zip(to).filter_map(refill));
                }
                Effect::Jump { to: Destination::Offset(offset), .. }
                | Effect::Call { to: Destination::Offset(offset), .. } => {
                    let target = row_at(*offset as u64, meanings.len());
                    if target > row {
                        arriving.entry(target).or_default().merge(&holders);
                    }
                }
                _ => {}
            }
        }
        for (place, candidates) in results {
            if meaning.guard == Expr::TRUE {
                holders.registers.remove(&place);
            }
            holders.add(place, &candidates);
        }
    }
    let is_parameter = |start: &u32| {
        kernel
            .parameters
            .iter()
            .any(|it| it.start <= *start && start.saturating_add(POINTER_BYTES) <= it.end)
    };
    found.retain(is_parameter);
    found
}

/// The literal that is added last.
fn frame_offset(address: &Expr) -> u64 {
    address.operands().last().and_then(Expr::bits).unwrap_or(0)
}

impl Holders {
    fn add(&mut self, place: Place, candidates: &Candidates) {
        if !candidates.is_empty() {
            let held = self.registers.entry(place).or_default();
            held.extend(candidates.iter().take(MOST_CANDIDATES.saturating_sub(held.len())));
        }
    }

    fn merge(&mut self, other: &Self) {
        for (&place, candidates) in &other.registers {
            self.add(place, candidates);
        }
    }

    /// What a word, or the high word of 64 bits, may be the high word of.
    fn of(&self, value: &Expr) -> Candidates {
        let operands = match value {
            Expr::Read(_, place) => return self.registers.get(place).cloned().unwrap_or_default(),
            Expr::Constant(ty, 0, offset) => {
                let end =
                    offset.bits().map(|offset| (offset as u32).wrapping_add(ty.bits() / u8::BITS));
                let start = end.filter(|end| ty.bits() >= u32::BITS && end % POINTER_BYTES == 0);
                return start.and_then(|end| end.checked_sub(POINTER_BYTES)).into_iter().collect();
            }
            Expr::Apply(Operator::Add | Operator::Part(1), _, operands) => &operands[..],
            Expr::Apply(Operator::Join | Operator::Select, _, operands) => &operands[1..],
            Expr::Apply(Operator::Subtract, _, operands)
            | Expr::Warp(WarpOperator::First | WarpOperator::Shuffle(_), _, operands) => {
                &operands[..1]
            }
            _ => &[],
        };
        operands.iter().flat_map(|operand| self.of(operand)).collect()
    }
}
