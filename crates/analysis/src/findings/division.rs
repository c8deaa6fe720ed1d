//! Integer division by a value that the compiler does not know.
//!
//! There is no instruction for it. ptxas converts the divisor to a float, rounding up, takes the
//! reciprocal, and refines that with one high multiplication. A second, by the dividend, gives the
//! quotient. The reciprocal is often shared or hoisted, so the second one marks each division.

use std::collections::{BTreeMap, HashSet};

use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{Instruction, Modifier};

use super::DataFlow;
use super::data_flow::{integers, is_copy};

/// How many instructions are followed from the divisor to a high product. A reciprocal may be shared widely.
const PRODUCT_REACH: usize = 512;
/// How many from the divisor to its reciprocal.
const RECIPROCAL_REACH: usize = 4;
/// How many from a quotient to the tests of an unrolled loop.
const ROUND_COUNT_REACH: usize = 48;
/// One less than the factors by which loops are unrolled.
const UNROLL_MASKS: [i128; 5] = [1, 3, 7, 15, 31];

/// One division or remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Division {
    pub row: usize,
    /// Whether it has 64 bits, which takes a call and several times the instructions.
    pub is_wide: bool,
}

/// In order. Those with which the compiler counts the rounds of a loop that it unrolls are left out.
pub fn divisions(data: &DataFlow) -> Vec<Division> {
    let graph = data.flow.graph();
    let starts = data.start(starts_reciprocal);
    let (mut found, mut may_count_rounds) = (BTreeMap::new(), HashSet::new());
    let last_loop = graph.loops().iter().map(|found| graph.blocks()[found.header].rows.start).max();
    for start in starts {
        let is_unsigned = data.at(start).modifiers().iter().any(is_unsigned_type);
        for row in quotients(data, start) {
            found.insert(row, false);
            if is_unsigned && last_loop > Some(row) {
                may_count_rounds.insert(row);
            }
        }
    }
    let mut calls = Vec::new();
    for (index, block) in graph.blocks().iter().enumerate() {
        let call = block.rows.end - 1;
        let name = data.called_builtin(call);
        let Some(is_wide) = name.and_then(divides_wide).filter(|_| data.is_user_code(call)) else {
            continue;
        };
        // Beside the call lies a short cut for operands that fit in 32 bits. The two are one division.
        let siblings = block.predecessors.iter().flat_map(|&fork| &graph.blocks()[fork].successors);
        let short_cut =
            siblings.filter(|&&sibling| sibling != index && is_wide).find_map(|&sibling| {
                found.range(graph.blocks()[sibling].rows.clone()).next().map(|(&row, _)| row)
            });
        if let Some(row) = short_cut {
            found.insert(row, true);
        } else {
            calls.push(Division { row: call, is_wide });
        }
    }
    let inline = found.into_iter().map(|(row, is_wide)| Division { row, is_wide });
    let written = inline.filter(|found| {
        !may_count_rounds.contains(&found.row)
            || !counts_rounds(data, found.row) && !data.is_exhausted()
    });
    calls.extend(written);
    calls.sort_by_key(|division| division.row);
    calls
}

pub(super) fn starts_reciprocal(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Some(I2F | UI2F)) && instruction.has(Modifier::RP)
}

fn is_unsigned_type(modifier: &Modifier) -> bool {
    matches!(modifier, Modifier::U8 | Modifier::U16 | Modifier::U32 | Modifier::U64)
}

/// Whether a helper such as `__cuda_sm20_rem_u64` has 64 bits. `None` if it divides no integers.
pub fn divides_wide(helper: &str) -> Option<bool> {
    let (_, operands) = helper.split_once("_div_").or(helper.split_once("_rem_"))?;
    operands.starts_with(['s', 'u']).then(|| operands.contains("64"))
}

fn quotients(data: &DataFlow, start: usize) -> Vec<usize> {
    let refined = next_high_products(data, &[start]);
    if refined.is_empty() {
        return refined;
    }
    let near = data.reach(vec![start], RECIPROCAL_REACH, |row| data.user_rows(row));
    if !near.into_iter().any(|row| data.at(row).has(Modifier::RCP)) {
        return Vec::new();
    }
    let quotients = next_high_products(data, &refined);
    // A spilled reciprocal cannot be followed.
    if quotients.is_empty() { refined } else { quotients }
}

/// The first high products that the values of `rows` come to.
fn next_high_products(data: &DataFlow, rows: &[usize]) -> Vec<usize> {
    let is_high = |&row: &usize| is_high_product(&data.at(row));
    let onward = |row| {
        if is_high(&row) && !rows.contains(&row) {
            return Vec::new();
        }
        data.user_rows(row).into_iter().filter(|&user| is_arithmetic(&data.at(user))).collect()
    };
    let reached = data.reach(rows.to_vec(), PRODUCT_REACH, onward);
    reached.into_iter().skip(rows.len()).filter(is_high).collect()
}

/// The instruction that completes the upper half of a product. Before sm_70 it takes several `XMAD`s.
fn is_high_product(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(IMAD | UIMAD | IMUL) => {
            instruction.has(Modifier::HI) || instruction.has(Modifier::WIDE)
        }
        Some(IADD3) => instruction.has(Modifier::RS),
        _ => false,
    }
}

fn is_sum(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(IADD | IADD3 | IADD32I | VIADD | VIADDMNMX | UIADD3 | UVIADD) => true,
        Some(IMAD) if instruction.has(Modifier::IADD) || instruction.has(Modifier::X) => true,
        _ => is_copy(instruction),
    }
}

fn is_arithmetic(instruction: &Instruction) -> bool {
    is_sum(instruction)
        || matches!(instruction.mnemonic(), Some(MUFU | F2I | UF2I | IMAD | UIMAD | IMUL | XMAD))
}

/// To unroll a loop with a run-time step by 4, the compiler divides its unsigned length by the step. It
/// then takes the quotient `& 3` for the odd rounds, and compares it with 3 to see if there are more.
fn counts_rounds(data: &DataFlow, quotient: usize) -> bool {
    let onward = |row| {
        if row == quotient || is_sum(&data.at(row)) { data.user_rows(row) } else { Vec::new() }
    };
    let rows = data.reach(vec![quotient], ROUND_COUNT_REACH, onward);
    let uses: Vec<_> = rows.into_iter().map(|row| data.at(row)).collect();
    let among = |kinds: &'static [Mnemonic]| {
        uses.iter().filter(move |found| found.mnemonic().is_some_and(|it| kinds.contains(&it)))
    };
    // The last number of a `LOP3` is its truth table.
    let masks = || among(&[LOP, LOP32I, LOP3, ULOP3]).filter_map(|logic| integers(logic).next());
    // Before sm_70, a comparison of 64 bits starts with a subtraction.
    let subtracted =
        || among(&[IADD32I]).flat_map(integers).filter(|&term| term < 0).map(i128::abs);
    let compared = || among(&[ISETP, UISETP]).map(|compare| integers(compare).next().unwrap_or(0));
    masks().filter(|mask| UNROLL_MASKS.contains(mask)).any(|mask| {
        let is_bound = |bound| bound == mask || bound == mask + 1 || (mask, bound) == (1, 0);
        // The whole rounds can also be the quotient with all but those bits kept.
        let keeps_the_rest = |other: i128| other & (2 * mask + 1) == mask + 1 && other != mask + 1;
        compared().chain(subtracted()).any(is_bound) || masks().any(keeps_the_rest)
    })
}
