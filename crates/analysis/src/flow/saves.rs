//! Where a called function keeps its caller's registers on the stack.
//!
//! ptxas counts these as spills, but does not mark them. A save stores a register that the callee must
//! preserve and has not named before, and the same register is loaded from the same slot later.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use cubinscope_sass::{Code, Encoding, MemoryOperation, Operand, Register, Space};

use super::convention::Convention;
use super::registers::{RegisterSet, Slot};

/// The rows of the saves and restores among those of one function. `None` if a word is unknown.
pub fn saves_and_restores(code: Code, rows: Range<usize>) -> Option<BTreeSet<usize>> {
    let preserved = Convention::of(Encoding::of(code.sm())).preserved.general();
    let (mut named, mut has_frame) = (RegisterSet::default(), false);
    let (mut saves, mut found) = (HashMap::new(), BTreeSet::new());
    for row in rows {
        let instruction = code.get(row).filter(|instruction| instruction.is_known())?;
        let first = instruction.operands().find_map(Operand::register);
        if let Some(access) = instruction.memory_access().filter(|it| it.space == Space::Local)
            && let Some(register) = first
        {
            let slot = (register, instruction.operands().find_map(Operand::address));
            if access.operation == MemoryOperation::Load {
                found.extend(saves.get(&slot).into_iter().flat_map(|&save| [save, row]));
            } else if preserved.contains(register) && !named.contains(register) {
                saves.entry(slot).or_insert(row);
            }
        } else if first == Some(Register::STACK_POINTER) {
            has_frame = true;
        }
        named.extend(instruction.operands().flat_map(Operand::registers).filter_map(Slot::of));
    }
    // Without a frame of its own a callee follows no convention, and any register may hold an argument.
    Some(if has_frame { found } else { BTreeSet::new() })
}
