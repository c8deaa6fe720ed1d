//! Local memory other than marked spills: arrays, and spills that an old toolkit did not mark.

use std::ops::RangeInclusive;

use cubinscope_sass::Mnemonic::*;
use cubinscope_sass::{Instruction, MemoryOperation, Register};

use super::DataFlow;
use super::data_flow::{address_registers, integers};

/// How many instructions are followed from an array's index back to an exponent.
const INDEX_REACH: usize = 24;
/// Where the exponent starts and how many bits it has: in a float, and in the upper half of a double.
const EXPONENTS: [(i128, i128); 2] = [(23, 8), (20, 11)];

/// The loads and stores of local memory that are no marked spills, and not the maths library's.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LocalUse {
    /// Those whose address is worked out at run time.
    pub indexed: Vec<usize>,
    /// Those at a fixed place in the frame of the section's own function. Empty if that is only
    /// written, as the arguments of `printf` are.
    pub fixed: Vec<usize>,
    /// Whether the address of anything in the frame is taken.
    pub takes_address: bool,
}

/// `spills` are the marked rows, in order.
pub fn local_use(data: &DataFlow, spills: &[usize]) -> LocalUse {
    let is_load = |&row: &usize| data.mnemonic(row) == Some(LDL);
    let mut accesses = data.start(is_local);
    accesses.retain(|row| spills.binary_search(row).is_err());
    let (mut indexed, mut fixed): (Vec<_>, Vec<_>) = accesses.into_iter().partition(|&row| {
        address_registers(&data.at(row)).iter().any(|&register| register != Register::STACK_POINTER)
    });
    let reductions: Vec<_> = indexed
        .iter()
        .copied()
        .filter(is_load)
        .filter_map(|load| reduction_before(data, load))
        .collect();
    if data.is_exhausted() {
        return LocalUse::default();
    }
    let is_user_code = |row: &usize| !reductions.iter().any(|reduction| reduction.contains(row));
    indexed.retain(is_user_code);
    fixed.retain(|row| is_user_code(row) && data.routine(*row) == 0);
    // The slow path of `sin` hands its quadrant back through the stack.
    let has_quadrant = data.builtins().any(|name| name.contains("trig_reduction"));
    if !indexed.iter().any(is_load) && (has_quadrant || !fixed.iter().any(is_load)) {
        return LocalUse::default();
    }
    let takes_address = (0..data.flow.len()).any(|row| {
        data.flow.reads(row).contains(Register::STACK_POINTER)
            && !data.flow.writes(row).contains(Register::STACK_POINTER)
            && !is_local(&data.at(row))
    });
    LocalUse { indexed, fixed, takes_address }
}

fn is_local(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Some(LDL | STL))
}

/// For huge arguments, `sinf` and its kin multiply by many digits of 2/π into a scratch array, and
/// read it at an index that comes from the argument's exponent. Returns the rows of that rare path.
fn reduction_before(data: &DataFlow, load: usize) -> Option<RangeInclusive<usize>> {
    let registers = address_registers(&data.at(load));
    let makers = registers.into_iter().flat_map(|register| data.writers(load, register)).collect();
    let backward = |row| match data.at(row).memory_access() {
        Some(access) if access.operation == MemoryOperation::Load => Vec::new(),
        _ => data.sources(row),
    };
    let index = data.reach(makers, INDEX_REACH, backward);
    let exponent = index.into_iter().find(|&row| takes_exponent(&data.at(row)))?;
    // The exponent may be taken after the array is filled, but never before the path is entered.
    let graph = data.flow.graph();
    let is_on_path = |&block: &usize| {
        let mut rows = graph.blocks()[block].rows.clone();
        rows.any(|row| data.mnemonic(row) == Some(STL))
    };
    let first = graph.block_of(exponent.min(load));
    let filling = (first.saturating_sub(2)..first).rev().take_while(is_on_path).last();
    Some(
        graph.blocks()[filling.unwrap_or(first)].rows.start
            ..=graph.blocks()[graph.block_of(load)].rows.end - 1,
    )
}

pub(super) fn takes_exponent(instruction: &Instruction) -> bool {
    let has = |wanted| integers(instruction).any(|number| number == wanted);
    EXPONENTS.into_iter().any(|(start, length)| match instruction.mnemonic() {
        Some(SHF | USHF | SHR) => has(start),
        Some(BFE) => has(length << u8::BITS | start),
        _ => false,
    })
}
