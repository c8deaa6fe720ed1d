//! Local memory other than marked spills: arrays, and spills that an old toolkit did not mark.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use cubinscope_sass::Mnemonic::*;
use cubinscope_sass::glossary::driver_constant;
use cubinscope_sass::{Constant, Instruction, MemoryOperation, Operand, Register};

use super::DataFlow;
use super::data_flow::{address_registers, integers, is_copy};
use crate::flow::Slot;

/// How many instructions are followed from an array's index back to an exponent.
const INDEX_REACH: usize = 24;
/// How many copies and sums are followed from an address back to its base.
const BASE_REACH: usize = 4;
/// Where the exponent starts and how many bits it has: in a float, and in the upper half of a double.
const EXPONENTS: [(i128, i128); 2] = [(23, 8), (20, 11)];

/// The loads and stores of local memory that are no marked spills, and not the maths library's.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct LocalUse {
    /// Those whose address is worked out at run time.
    pub indexed: Vec<usize>,
    /// Those at a fixed place, in the section's own function and in the callees that index. Empty if
    /// the frame is only written, as the arguments of `printf` are.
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
        bases(data, row, address_registers(&data.at(row)), BASE_REACH).is_none_or(|count| count > 1)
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
    let routines: HashSet<_> = indexed.iter().map(|&row| data.routine(row)).chain([0]).collect();
    fixed.retain(|row| is_user_code(row) && routines.contains(&data.routine(*row)));
    // The slow path of `sin` hands its quadrant back through the stack.
    let has_quadrant = data.builtins().any(|name| name.contains("trig_reduction"));
    if !indexed.iter().any(is_load) && (has_quadrant || !fixed.iter().any(is_load)) {
        return LocalUse::default();
    }
    let stack_pointer = Slot::of(Register::STACK_POINTER);
    let takes_address = (0..data.flow.len()).any(|row| {
        let [reads, writes] = data.flow.accesses(row);
        let has_it = |slots: &[Slot]| slots.iter().any(|&slot| Some(slot) == stack_pointer);
        has_it(reads) && !has_it(writes) && !is_local(&data.at(row))
    });
    LocalUse { indexed, fixed, takes_address }
}

/// How many addresses add up to what `row` finds in some registers: the stack pointer, and those that
/// the caller passed. `None` if any term is neither that nor a constant. One alone is a fixed place.
fn bases(data: &DataFlow, row: usize, registers: Vec<Register>, reach: usize) -> Option<usize> {
    let mut count = 0;
    for register in registers {
        if register == Register::STACK_POINTER {
            count += 1;
            continue;
        }
        // A choice between two places reads a predicate.
        if register.file.holds_predicates() {
            return None;
        }
        count += match data.writers(row, register)[..] {
            [] => 1,
            [writer] if reach > 0 && adds_constants(&data.at(writer)) => {
                bases(data, writer, data.flow.reads(writer).iter().collect(), reach - 1)?
            }
            _ => return None,
        };
    }
    Some(count)
}

/// Whether it copies or adds, and reads no parameter or variable from a bank.
fn adds_constants(instruction: &Instruction) -> bool {
    let is_drivers = |Constant { bank, index, offset }| {
        let name = u32::try_from(offset).ok().and_then(|at| driver_constant(instruction.sm(), at));
        bank == 0 && index.is_none() && name.is_some()
    };
    let adds = matches!(
        instruction.mnemonic(),
        Some(IADD | IADD3 | IADD32I | VIADD | UIADD3 | LDC | LDCU | ULDC)
    );
    (adds || is_copy(instruction))
        && instruction.operands().filter_map(Operand::constant).all(is_drivers)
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
