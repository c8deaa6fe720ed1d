//! Jumps, calls and waits.

use cubinscope_sass::RegisterFile;
use cubinscope_semantics::Place;

use super::{Decision, Execution, Machine};
use crate::lanes::{Mask, Origin, each, mask_of};
use crate::program::{Slot, Transfer};
use crate::warp::{Group, Wait, Warp};
use crate::{ASSUMED_ROUNDS, Fault};

/// Deeper recursion is not followed.
const DEEPEST_CALL: usize = 256;

impl Machine {
    /// `group` is already at the next row.
    pub(super) fn transfer(&mut self, it: Execution, group: &mut Group) {
        let Execution { warp, step, row, guard } = it;
        if matches!(step.transfer, Transfer::Next) {
            return;
        }
        let extra = Decision::of(step.condition, warp, guard.lanes());
        let mut taken = guard.yes & extra.yes;
        let mut origin = guard.origin.union(extra.origin);
        let mut is_unsure = extra.lanes() != taken;
        let operand = match step.transfer {
            Transfer::JumpTo(slot)
            | Transfer::CallTo(slot)
            | Transfer::SyncWarp { mask: slot, .. } => Some(slot),
            Transfer::Return(slot) if group.returns.is_empty() => Some(slot),
            Transfer::Barrier { number, .. } => Some(number),
            _ => None,
        };
        if let Some(value) =
            operand.map(|slot| &warp.slots[slot]).filter(|value| !value.knows(taken))
        {
            // With no other group to wait for, the mask does not matter.
            is_unsure |=
                !matches!(step.transfer, Transfer::SyncWarp { .. }) || !warp.groups.is_empty();
            origin = origin.union(value.origin_in(taken));
        }
        if is_unsure {
            let Some(jumps) = self.jumps_to_avoid_trap(row).filter(|_| self.global.is_none())
            else {
                return self.skip(warp, group, row, origin);
            };
            self.tallies[row].assumed.passes = true;
            taken = if jumps { extra.lanes() } else { taken };
        }
        self.note_assumption(row, extra.origin);
        if origin.is_assumed {
            taken = self.limit_loop(warp, row, group.lanes, taken, origin);
        }
        if taken == 0 {
            return;
        }
        if let Transfer::Leave(barrier) = step.transfer {
            return warp.leave_barrier(barrier, taken);
        }
        if let Transfer::Gather(barrier) = step.transfer {
            return warp.set_barrier(barrier, taken, taken);
        }
        if taken == group.lanes {
            return self.take(warp, group, row, step.transfer);
        }
        let mut other = Group { lanes: group.lanes & !taken, has_jumped: false, ..group.clone() };
        (group.lanes, group.has_jumped) = (taken, true);
        self.take(warp, group, row, step.transfer);
        let is_jump = matches!(step.transfer, Transfer::Jump(_));
        if group.lanes == 0 || is_jump && other.lanes.count_ones() <= taken.count_ones() {
            std::mem::swap(group, &mut other);
        }
        if other.lanes != 0 {
            warp.groups.push(other);
        }
    }

    /// If one way of a branch leads straight to a trap, whether the other is the jump.
    fn jumps_to_avoid_trap(&self, row: usize) -> Option<bool> {
        let Transfer::Jump(target) = self.program.steps[row].transfer else { return None };
        let traps = |row: usize| {
            let step = self.program.steps.get(row);
            step.is_some_and(|step| {
                matches!(step.transfer, Transfer::Trap) && !step.is_conditional()
            })
        };
        Some(traps(row + 1)).filter(|&falls_into_trap| falls_into_trap != traps(target))
    }

    /// All lanes of the group take the transfer.
    fn take(&mut self, warp: &mut Warp, group: &mut Group, row: usize, transfer: Transfer) {
        if let Transfer::Call(_) | Transfer::CallTo(_) = transfer {
            if group.returns.len() == DEEPEST_CALL {
                return self.lose(warp, group, &[row], Origin::at(row, true));
            }
            group.returns.push(group.row);
        }
        match transfer {
            Transfer::Jump(target) | Transfer::Call(target) => group.row = target,
            Transfer::JumpTo(slot) | Transfer::CallTo(slot) => self.scatter(warp, group, slot),
            // The register may have become unknown with the stack that it was saved on.
            Transfer::Return(slot) => match group.returns.pop() {
                Some(back) if !warp.slots[slot].knows(group.lanes) => group.row = back,
                _ => self.scatter(warp, group, slot),
            },
            Transfer::CallOutside => {
                self.tallies[row].assumed.returns = true;
                self.call_outside(warp, group.lanes, Origin::at(row, true));
            }
            Transfer::Exit => warp.alive &= !std::mem::take(&mut group.lanes),
            Transfer::Trap => {
                self.fail(Fault::Trap { row });
                // The hardware would abort the launch, so that no count means anything.
                self.lose(warp, group, &[0], Origin::at(row, true));
            }
            Transfer::Unknown => self.lose(warp, group, &[row], Origin::at(row, true)),
            Transfer::Converge(barrier) => group.wait = Wait::Convergence(barrier),
            Transfer::SyncWarp { mask, .. } => {
                let first = group.lanes.trailing_zeros() as usize;
                group.wait = Wait::Lanes(warp.slots[mask].bits[first] as Mask);
            }
            Transfer::Barrier { number, threads, waits, reduces } => {
                self.arrive(warp, group, number, threads, waits, reduces);
            }
            Transfer::Next | Transfer::Gather(_) | Transfer::Leave(_) => {}
        }
    }

    /// An assumed bound never ends its loop, so this does. Gives the lanes that take the branch.
    fn limit_loop(
        &mut self,
        warp: &mut Warp,
        row: usize,
        lanes: Mask,
        taken: Mask,
        origin: Origin,
    ) -> Mask {
        let Some(when_taken) = self.program.graph.ends_loop_when(row) else { return taken };
        let leaving = if when_taken { lanes } else { 0 };
        let rounds = warp.rounds.entry(row).or_default();
        *rounds += 1;
        if taken != leaving && *rounds < ASSUMED_ROUNDS {
            return taken;
        }
        *rounds = 0;
        if taken != leaving {
            let ending = &mut self.tallies[row].assumed.ending_loop;
            *ending = ending.union(origin.dependency.arguments);
        }
        leaving
    }

    /// Sends each lane to the offset that it holds.
    fn scatter(&mut self, warp: &mut Warp, group: &mut Group, slot: Slot) {
        let offsets = warp.slots[slot].bits;
        while let Some(first) = each(group.lanes).next() {
            let lanes = group.lanes & mask_of(|lane| offsets[lane] == offsets[first]);
            let row = self.program.row_at(offsets[first]);
            if lanes == group.lanes {
                group.row = row;
                return;
            }
            warp.groups.push(Group { lanes, row, has_jumped: true, ..group.clone() });
            group.lanes &= !lanes;
        }
    }

    /// Forgets what a function that we cannot see may change. `docs/dev/registers.md` has the convention.
    pub(super) fn call_outside(&mut self, warp: &mut Warp, lanes: Mask, why: Origin) {
        const FIRST_PRESERVED: u8 = 16;
        for (slot, place) in warp.slots.iter_mut().zip(&self.program.places) {
            let Place::Register(register) = place else { continue };
            let is_preserved = register.file == RegisterFile::General
                && matches!(register.number, Some(1 | 2 | FIRST_PRESERVED..));
            if !is_preserved {
                slot.forget(lanes, warp.alive, why);
            }
        }
        self.steps += self.program.places.len() as u64;
        self.fail(Fault::Unknown { row: why.dependency.row.unwrap_or(0) as usize });
        self.shared.forget();
        warp.stack.forget();
    }
}
