//! Words whose step and registers can be read off their shape, without decoding each.

use cubinscope_sass::Mnemonic::*;
use cubinscope_sass::table::Site;
use cubinscope_sass::{AccessBlank, Blank, Guard, Instruction, Register, Value};

use super::decode;
use super::program::{Step, Transfer};
use super::reconverge::Mark;
use super::registers::Slot;

/// A shape that leads to the next row, or a direct branch.
pub(super) struct PlainShape {
    step: Step,
    /// With whether it is negated.
    guard: Option<(Blank, bool)>,
    target: Option<Blank>,
    /// The reads come first.
    accesses: Box<[AccessBlank]>,
}

impl PlainShape {
    pub fn of(instruction: &Instruction, step: Step) -> Option<Self> {
        let mnemonic = instruction.mnemonic().filter(|_| step.known)?;
        let target = match (step.transfer, mnemonic) {
            (Transfer::Jump(_), BRA) => Some(instruction.target_blank()?),
            // What these do depends on their numbers.
            (_, PRET | DEPBAR | P2R | UP2UR | R2P | UR2UP) => return None,
            (Transfer::None, _) if Mark::of(mnemonic, || None).is_none() => None,
            _ => return None,
        };
        let guard = instruction.guard_blank().zip(instruction.guard().map(|guard| guard.negated));
        let mut accesses = instruction.access_blanks()?;
        accesses.sort_by_key(|access| access.writes);
        Some(Self { step, guard, target, accesses: accesses.into() })
    }

    /// All but the transfer and what the scheduling bits say.
    #[inline]
    pub fn step(&self, site: Site) -> Step {
        let guard = self.guard.and_then(|(blank, negated)| {
            Some(decode::guard(Guard { register: blank.register(site)?, negated }))
        });
        Step { guard: guard.unwrap_or(self.step.guard), ..self.step }
    }

    #[inline]
    pub fn target(&self, site: Site) -> Option<i64> {
        match self.target?.value(site) {
            Value::Target(target) => Some(target),
            _ => None,
        }
    }

    /// Appends what a word reads, then what it writes, and returns where the writes start.
    /// `None` if it names a register that no GPU has.
    #[inline]
    pub fn add_slots(&self, site: Site, slots: &mut Vec<Slot>) -> Option<usize> {
        let mut reads_end = slots.len();
        for access in &self.accesses {
            let Register { file, number } = access.first.register(site)?;
            let Some(first) = number else { continue };
            for step in 0..access.count {
                slots.push(Slot::of(Register { file, number: first.checked_add(step) })?);
            }
            if !access.writes {
                reads_end = slots.len();
            }
        }
        Some(reads_end)
    }
}
