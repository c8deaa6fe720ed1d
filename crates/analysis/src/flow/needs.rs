//! The registers whose values are still needed at one point, each with the cases in which it is.

use super::condition::{Condition, Guard};
use super::registers::{RegisterSet, Slot};

/// The compact form, of which there is one for each block.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Saved {
    pub registers: RegisterSet,
    /// Those that are needed only in some cases, in order.
    conditional: Vec<(Slot, Condition)>,
}

/// The form that is changed row by row.
pub(super) struct Needs {
    always: RegisterSet,
    sometimes: RegisterSet,
    /// Meaningful for the registers in `sometimes`.
    conditions: [Condition; Slot::COUNT],
}

impl Needs {
    pub fn new() -> Self {
        Self {
            always: RegisterSet::default(),
            sometimes: RegisterSet::default(),
            conditions: [Condition::NEVER; Slot::COUNT],
        }
    }

    pub fn registers(&self) -> RegisterSet {
        self.always | self.sometimes
    }

    /// Starts over with registers that are needed in every case.
    pub fn reset(&mut self, registers: RegisterSet) {
        (self.always, self.sometimes) = (registers, RegisterSet::default());
    }

    pub fn save(&self) -> Saved {
        let conditional = self.sometimes.slots().map(|slot| (slot, self.get(slot))).collect();
        Saved { registers: self.registers(), conditional }
    }

    /// Adds the needs of a successor. For `narrowed`, they count only if `guard` holds.
    pub fn join(&mut self, successor: &Saved, guard: Guard, narrowed: RegisterSet) {
        let mut always = successor.registers;
        for &(slot, condition) in &successor.conditional {
            always.set(slot, false);
            let taken = if narrowed.has(slot) { guard } else { Guard::Always };
            self.read(slot, condition.and(taken.may_pass(slot)));
        }
        (always & narrowed).for_each(|slot| self.read(slot, guard.may_pass(slot)));
        self.always |= always - narrowed;
        self.sometimes = self.sometimes - self.always;
    }

    /// A row that always runs, as most do.
    #[inline]
    pub fn pass_plain(&mut self, reads: &[Slot], writes: &[Slot]) {
        // Most code has no conditional needs at all.
        if !self.sometimes.is_empty() {
            self.forget_predicates(writes);
            for &slot in writes.iter().chain(reads) {
                self.sometimes.set(slot, false);
            }
        }
        for &slot in writes {
            self.always.set(slot, false);
        }
        self.always.extend(reads.iter().copied());
    }

    pub fn read(&mut self, slot: Slot, when: Condition) {
        self.put(slot, self.get(slot).or(when));
    }

    /// The old value is still needed only where the write is skipped.
    pub fn write(&mut self, slot: Slot, guard: Guard) {
        self.put(slot, self.get(slot).and(guard.may_fail(slot)));
    }

    /// Before its write, a predicate says nothing about what is needed later.
    pub fn forget_predicates(&mut self, writes: &[Slot]) {
        for &written in writes.iter().filter(|slot| slot.is_predicate()) {
            let sometimes = self.sometimes;
            sometimes.for_each(|slot| self.put(slot, self.get(slot).across_write(slot, written)));
        }
    }

    fn get(&self, slot: Slot) -> Condition {
        match (self.always.has(slot), self.sometimes.has(slot)) {
            (true, _) => Condition::ALWAYS,
            (_, true) => self.conditions[slot.index()],
            _ => Condition::NEVER,
        }
    }

    fn put(&mut self, slot: Slot, condition: Condition) {
        let always = condition == Condition::ALWAYS;
        self.always.set(slot, always);
        self.sometimes.set(slot, !always && condition != Condition::NEVER);
        self.conditions[slot.index()] = condition;
    }
}
