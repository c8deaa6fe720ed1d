//! Operators over lanes that may be unknown.

use cubinscope_semantics::{Comparison, Operator, Type, WarpOperator};

use super::{Execution, Machine};
use crate::lanes::{LANES, Lanes, Mask, Origin, each, mask_of};
use crate::memory::space_of;
use crate::program::Node;

/// What a slow operator costs in steps, so that the budget bounds time whatever the code.
const SLOW_OPERATOR_STEPS: u64 = 2;

impl Machine {
    /// Fills the temporaries, which start at slot `first`.
    pub(super) fn compute(&mut self, it: &mut Execution, first: usize, group: Mask) {
        let lanes = it.guard.lanes();
        for (slot, node) in (first..).zip(&it.step.nodes) {
            let (before, rest) = it.warp.slots.split_at_mut(slot);
            let out = &mut rest[0];
            match *node {
                Node::Literal(bits) => out.fill(Some(bits), Origin::default()),
                Node::Constant(ty, bank, None, offset) => {
                    let (bits, origin) = self.constant(it.row, ty, bank, offset.into());
                    out.fill(bits, origin);
                }
                Node::Constant(ty, bank, Some(offsets), _) => {
                    *out = self.indexed_constant(it.row, ty, bank, &before[offsets], lanes);
                }
                Node::Special(register) => *out = self.special(it.row, it.warp.index, register),
                Node::Apply(operator, ty, slots) => {
                    apply(operator, ty, slots.map(|slot| &before[slot]), lanes, out);
                    if ty.is_float() && out.known != 0 {
                        self.steps += SLOW_OPERATOR_STEPS;
                    }
                }
                Node::Warp(operator, ty, slots) => {
                    let elsewhere = it.warp.alive & !group;
                    *out = across(operator, ty, slots.map(|slot| &before[slot]), lanes, elsewhere);
                }
            }
        }
    }
}

fn apply(operator: Operator, ty: Type, operands: [&Lanes; 3], lanes: Mask, out: &mut Lanes) {
    let [a, b, c] = operands;
    let bits = operands.map(|operand| &operand.bits);
    (out.known, out.relative) = (a.known & b.known & c.known, 0);
    out.origin = a.origin_in(lanes).union(b.origin_in(lanes)).union(c.origin_in(lanes));
    if out.knows(lanes) {
        return evaluate(operator, ty, bits, out);
    }
    out.origin.varies =
        out.origin.varies && operands.iter().any(|operand| operand.varies_in(lanes));
    match operator {
        Operator::Select => select(operands, lanes, out),
        // One operand decides alone: `false && x`, or `x * 0`.
        Operator::And | Operator::Or | Operator::Multiply => {
            let decisive = if operator == Operator::Or { ty.mask() } else { 0 };
            for operand in [a, b].into_iter().filter(|operand| operand.known != 0) {
                out.known |= operand.known & mask_of(|lane| operand.bits[lane] == decisive);
            }
        }
        Operator::Compare(comparison) if out.origin.dependency.is_only_arguments() => {
            evaluate(operator, ty, bits, out);
            return assume_large(comparison, a, b, out);
        }
        // An index that is clamped to an unknown bound.
        Operator::Min if out.origin.dependency.is_only_arguments() && !ty.is_float() => {
            if let Some(index) = [a, b].into_iter().find(|it| it.origin.is_index && it.knows(lanes))
            {
                (out.bits, out.known, out.origin.is_assumed) = (index.bits, index.known, true);
                return;
            }
        }
        _ => {}
    }
    if out.known & lanes == 0 {
        out.known = 0;
        if out.origin.varies && !ty.is_float() {
            keep_offsets(operator, ty, operands, lanes, out);
        }
    } else if operator != Operator::Select {
        evaluate(operator, ty, bits, out);
    }
}

/// Follows `base + lane * 4` and the like where only `base` is unknown, since the distances between
/// lanes decide most of what an access costs.
fn keep_offsets(
    operator: Operator,
    ty: Type,
    [a, b, c]: [&Lanes; 3],
    lanes: Mask,
    out: &mut Lanes,
) {
    use Operator::*;
    let is_constant = |value: &Lanes| value.is_constant(lanes);
    let is_word = |ty: Type| !ty.is_float() && ty.bits() >= u32::BITS;
    let (operator, left, right) = match operator {
        _ if !is_word(ty) => return,
        Add | Subtract | Negate | Not => (operator, a, b),
        Multiply if is_constant(a) || is_constant(b) => (operator, a, b),
        ShiftLeft if is_constant(b) => (operator, a, b),
        Join | Part(0) => (Part(0), a, a),
        Convert(from, _) if is_word(from) => (Part(0), a, a),
        Select if is_constant(a) => {
            let chosen = if a.set_lanes() & lanes != 0 { b } else { c };
            (Part(0), chosen, chosen)
        }
        _ => return,
    };
    if let (Some(left), Some(right)) = (left.offsets(lanes), right.offsets(lanes)) {
        out.known = Mask::MAX;
        evaluate(operator, Type::U32, [left, right, right], out);
        (out.known, out.relative) = (0, lanes);
    }
}

fn select([test, yes, no]: [&Lanes; 3], lanes: Mask, out: &mut Lanes) {
    let holds = test.set_lanes();
    let agree = yes.known & no.known & mask_of(|lane| yes.bits[lane] == no.bits[lane]);
    out.known = test.known & (holds & yes.known | !holds & no.known) | agree;
    out.origin = test.origin_in(lanes);
    for (arm, chosen) in [(yes, holds), (no, !holds)] {
        let chosen = lanes & (chosen | !test.known);
        if chosen != 0 {
            out.origin = out.origin.union(arm.origin_in(chosen));
        }
    }
    out.bits =
        std::array::from_fn(
            |lane| if holds >> lane & 1 == 1 { yes.bits[lane] } else { no.bits[lane] },
        );
}

/// Takes a value that depends on unknown arguments to be greater than the other, so that bounds
/// checks pass. If both do, the bound is the one that depends on no index.
fn assume_large(comparison: Comparison, a: &Lanes, b: &Lanes, out: &mut Lanes) {
    let a_is_bound = if b.origin.is_index && !a.origin.is_index { Mask::MAX } else { b.known };
    for lane in each(!out.known) {
        let is_greater = (a_is_bound & !a.known) >> lane & 1 == 1;
        out.bits[lane] = u64::from(if is_greater { comparison.greater } else { comparison.less });
    }
    (out.known, out.origin.is_assumed) = (Mask::MAX, true);
}

/// Computes the bits. The common operators each get a loop of their own, which is several times faster.
fn evaluate(operator: Operator, ty: Type, [a, b, c]: [&[u64; LANES]; 3], out: &mut Lanes) {
    use Operator::*;
    use Type::*;
    macro_rules! all_lanes {
        ($operator:expr, $ty:expr) => {
            for lane in 0..LANES {
                out.bits[lane] = $operator.evaluate($ty, [a[lane], b[lane], c[lane]]);
            }
        };
    }
    match (operator, ty) {
        // Vector code shifts all lanes by one count.
        (ShiftLeft, _) if b.iter().all(|&count| count == b[0]) => {
            out.bits = a.map(|bits| ShiftLeft.evaluate(U64, [bits, b[0], 0]) & ty.mask());
        }
        (Add, _) => all_lanes!(Add, ty),
        (Subtract, _) => all_lanes!(Subtract, ty),
        (Negate, U32 | S32) => all_lanes!(Negate, U32),
        (Absolute, S32) => all_lanes!(Absolute, S32),
        (Multiply, U32 | S32) => all_lanes!(Multiply, U32),
        (Multiply, _) => all_lanes!(Multiply, ty),
        (Carry, U32) => all_lanes!(Carry, U32),
        (And, _) => all_lanes!(And, ty),
        (Or, _) => all_lanes!(Or, ty),
        (Xor, _) => all_lanes!(Xor, ty),
        (Not, _) => all_lanes!(Not, ty),
        (Select, _) => all_lanes!(Select, ty),
        (Join, U64 | S64 | F64) => all_lanes!(Join, U64),
        (Part(index), U32) => all_lanes!(Part(index), U32),
        (ShiftLeft, _) => all_lanes!(ShiftLeft, ty),
        (ShiftRight, U32 | U64) => all_lanes!(ShiftRight, U64),
        (ShiftRight, S32) => all_lanes!(ShiftRight, S32),
        (ShiftRight, S64) => all_lanes!(ShiftRight, S64),
        (Convert(S32, mode), U64) => all_lanes!(Convert(S32, mode), U64),
        (Convert(U32 | Bool, _), U32 | U64) => out.bits = *a,
        (Compare(comparison), U64) => all_lanes!(Compare(comparison), U64),
        (Compare(comparison), U32) => all_lanes!(Compare(comparison), U32),
        (Compare(comparison), S32) => all_lanes!(Compare(comparison), S32),
        _ => {
            // Neighbours often have the same operands. Unknown lanes may hold bits of any type.
            let mut last = None;
            for lane in 0..LANES {
                let operands = [a[lane], b[lane], c[lane]];
                let result = match last {
                    Some((same, result)) if same == operands => result,
                    _ if out.known >> lane & 1 == 0 => continue,
                    _ => operator.evaluate(ty, operands),
                };
                (out.bits[lane], last) = (result, Some((operands, result)));
            }
        }
    }
}

/// `elsewhere` are the lanes that are alive, but in another group.
fn across(
    operator: WarpOperator,
    ty: Type,
    [a, b, c]: [&Lanes; 3],
    lanes: Mask,
    elsewhere: Mask,
) -> Lanes {
    let per_lane = |known: Mask, origin: Origin, value: &dyn Fn(usize) -> u64| Lanes {
        bits: std::array::from_fn(value),
        known,
        relative: 0,
        origin: Origin { varies: true, ..origin },
    };
    let origin = a.origin_in(lanes);
    let all_known = if a.knows(lanes) { Mask::MAX } else { 0 };
    let first = lanes.trailing_zeros() as usize % LANES;
    let (bits, is_known) = match operator {
        WarpOperator::Shuffle(mode) => {
            let mut sources = [0; LANES];
            for (lane, source) in (0..).zip(&mut sources) {
                let chosen =
                    mode.source(lane, b.bits[lane as usize] as u32, c.bits[lane as usize] as u32);
                *source = chosen.unwrap_or(lane) as usize;
            }
            // What a lane that takes no part would give is undefined.
            let known =
                b.known & c.known & mask_of(|lane| (a.known & lanes) >> sources[lane] & 1 == 1);
            let origin = origin.union(b.origin_in(lanes)).union(c.origin_in(lanes));
            let mut value = per_lane(known, origin, &|lane| a.bits[sources[lane]]);
            let is_broadcast =
                b.knows(lanes) && each(lanes).all(|lane| sources[lane] == sources[first]);
            value.origin.varies = a.origin.varies && !is_broadcast;
            return value;
        }
        WarpOperator::ShuffleInRange(mode) => {
            let source =
                |lane: usize| mode.source(lane as u32, a.bits[lane] as u32, b.bits[lane] as u32);
            let origin = origin.union(b.origin_in(lanes));
            return per_lane(a.known & b.known, origin, &|lane| source(lane).is_some().into());
        }
        WarpOperator::Match => {
            let equal = |lane: usize| lanes & mask_of(|other| a.bits[other] == a.bits[lane]);
            return per_lane(all_known, origin, &|lane| equal(lane).into());
        }
        WarpOperator::InSpace(space) => {
            return per_lane(a.known, origin, &|lane| (space_of(a.bits[lane]) == space).into());
        }
        WarpOperator::Ballot => ((a.set_lanes() & lanes).into(), a.knows(lanes)),
        WarpOperator::Any | WarpOperator::All => {
            let is_any = operator == WarpOperator::Any;
            let decisive = if is_any { a.set_lanes() } else { !a.set_lanes() } & a.known & lanes;
            (u64::from((decisive != 0) == is_any), decisive != 0 || a.knows(lanes))
        }
        WarpOperator::Same => {
            (each(lanes).all(|lane| a.bits[lane] == a.bits[first]).into(), a.knows(lanes))
        }
        WarpOperator::Reduce(operator) => {
            let values = each(lanes).map(|lane| a.bits[lane]);
            (values.reduce(|x, y| operator.evaluate(ty, [x, y, 0])).unwrap_or(0), a.knows(lanes))
        }
        WarpOperator::First => (a.bits[first], a.knows(1 << first)),
        WarpOperator::Diverged => {
            ((a.bits[first] as Mask & elsewhere != 0).into(), a.knows(1 << first) || elsewhere == 0)
        }
    };
    let known = if is_known { Mask::MAX } else { 0 };
    Lanes { bits: [bits; LANES], known, relative: 0, origin: Origin { varies: false, ..origin } }
}
