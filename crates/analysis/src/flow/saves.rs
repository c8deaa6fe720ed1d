//! Where a called function keeps its caller's registers on the stack.
//!
//! ptxas counts these as spills, but does not mark them. A save stores a register that the callee must
//! preserve and has not named before, and the same register is loaded from the same slot later.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use cubinscope_sass::{Code, Encoding, Instruction, Mnemonic, Operand, Register};

use super::convention::Convention;
use super::registers::{RegisterSet, Slot};

/// The rows of the saves and restores among those of one function. `None` if a word is unknown.
pub fn saves_and_restores(code: Code, rows: Range<usize>) -> Option<BTreeSet<usize>> {
    let preserved = Convention::of(Encoding::of(code.sm())).preserved.general();
    // Decoding operands is slow, so they are read only as far as it takes to find a register named.
    let (mut named, mut unread) = (RegisterSet::default(), rows.start);
    let mut is_named_before = |row: usize, register: Register| {
        while unread < row && !named.contains(register) {
            if let Some(earlier) = code.get(unread) {
                named.extend(earlier.operands().flat_map(Operand::registers).filter_map(Slot::of));
            }
            unread += 1;
        }
        named.contains(register)
    };
    let (mut saves, mut found) = (HashMap::new(), BTreeSet::new());
    for row in rows.clone() {
        let instruction = code.get(row).filter(|instruction| instruction.is_known())?;
        if !is_local(&instruction) {
            continue;
        }
        let Some(register) = first_register(&instruction) else { continue };
        let slot = (register, instruction.operands().find_map(Operand::address));
        if instruction.is(Mnemonic::LDL) {
            found.extend(saves.get(&slot).into_iter().flat_map(|&save| [save, row]));
        } else if preserved.contains(register) && !is_named_before(row, register) {
            saves.entry(slot).or_insert(row);
        }
    }
    // Without a frame of its own a callee follows no convention, and any register may hold an argument.
    let makes_frame = |instruction: Instruction| {
        first_register(&instruction) == Some(Register::STACK_POINTER) && !is_local(&instruction)
    };
    if !found.is_empty() && !rows.filter_map(|row| code.get(row)).any(makes_frame) {
        found.clear();
    }
    Some(found)
}

fn is_local(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Some(Mnemonic::LDL | Mnemonic::STL))
        && !instruction.never_runs()
}

fn first_register(instruction: &Instruction) -> Option<Register> {
    instruction.operands().find_map(Operand::register)
}
