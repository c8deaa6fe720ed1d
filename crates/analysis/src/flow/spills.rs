//! How many spilled values wait on the stack at each row.

use std::ops::Range;

use cubinscope_sass::{Code, MemoryOperation, Operand, RegisterFile, Space};

use super::convention::Convention;
use super::registers::Slot;
use super::{Flow, Liveness};

const WORD_BYTES: u32 = 4;
/// The stack words are taken for general registers, so many at a time.
const BATCH: usize = 256;
/// Each batch costs one liveness analysis. A kernel that spills more than 64 KiB gets no answer.
const MOST_WORDS: usize = 64 * BATCH;

/// For each row, the 4-byte stack slots that hold a spilled value which may still be loaded.
///
/// `spills` are the offsets of the stores and loads that ptxas marked as spills.
pub fn live_spill_slots(flow: &Flow, code: Code, spills: &[u32]) -> Option<Vec<u16>> {
    let spill = |&offset: &u32| {
        let row = code.index_at(offset)?;
        let instruction = code.get(row)?;
        let routine = flow.graph.blocks()[flow.graph.block_of(row)].routine;
        let access = instruction.memory_access().filter(|access| access.space == Space::Local)?;
        let first =
            instruction.operands().find_map(Operand::address)?.offset / i64::from(WORD_BYTES);
        let words = first..first + i64::from(access.bytes.div_ceil(WORD_BYTES));
        Some(Spill { row, routine, is_store: access.operation == MemoryOperation::Store, words })
    };
    count(flow, spills.iter().filter_map(spill).collect())
}

pub(super) struct Spill {
    pub row: usize,
    /// Each routine has a frame of its own.
    pub routine: usize,
    pub is_store: bool,
    pub words: Range<i64>,
}

pub(super) fn count(flow: &Flow, mut spills: Vec<Spill>) -> Option<Vec<u16>> {
    spills.sort_by_key(|spill| spill.row);
    let words_of = |spill: &Spill| {
        let routine = spill.routine;
        spill.words.clone().map(move |word| (routine, word))
    };
    let mut words: Vec<_> = spills.iter().flat_map(words_of).collect();
    words.sort_unstable();
    words.dedup();
    if words.is_empty() || words.len() > MOST_WORDS {
        return None;
    }
    let mut counts = vec![0; flow.len()];
    for batch in words.chunks(BATCH) {
        let mut program = flow.program.without_steps();
        let mut spills = spills.iter().peekable();
        for (row, &step) in flow.program.steps.iter().enumerate() {
            // The predicates stay, since a store under a guard ends a range like any other write.
            let mut writes: Vec<_> =
                flow.program.writes(row).filter(|slot| slot.is_predicate()).collect();
            let mut reads = Vec::new();
            while let Some(spill) = spills.next_if(|spill| spill.row == row) {
                let slots = words_of(spill).filter_map(|word| batch.binary_search(&word).ok());
                let touched = if spill.is_store { &mut writes } else { &mut reads };
                touched.extend(slots.map(|slot| Slot(slot as u16)));
            }
            program.push(step, &reads, &writes);
        }
        let stack = Flow::new(program, Convention::default());
        let liveness = Liveness::of(&stack);
        for (row, count) in counts.iter_mut().enumerate() {
            // At its store or last load a value is in a register too, and counts there.
            let waiting = liveness.before(&stack, row) & liveness.after(row);
            *count += waiting.count(RegisterFile::General) as u16;
        }
    }
    Some(counts)
}
