//! Undoes jump threading: a branch that skips a test whose outcome it knows goes through that test again.
//!
//! `if (i < n) {…} if (i < n) {…}` compiles to a jump over the second test, which only a `goto` could say.

use smallvec::SmallVec;

use crate::build::Program;
use crate::cfg::{Edge, End};
use crate::value::{Id, Op};

/// Where more edges meet, none is looked at.
const MOST_EDGES: usize = 4;

/// Later branches go first, since an earlier one may skip to where those then lead.
/// Gives whether any edge has changed.
pub(super) fn unthread(program: &mut Program) -> bool {
    let mut has_changed = false;
    let dominance = &program.values.dominance;
    let mut into: Vec<SmallVec<[usize; 2]>> =
        (0..program.blocks.len()).map(|it| dominance.predecessors(it).into()).collect();
    for block in dominance.order.clone().into_iter().rev() {
        for side in 0..program.blocks[block].edges.len() {
            let to = program.blocks[block].edges[side].to;
            if program.blocks[block].end != End::Branch || into[to].len() > MOST_EDGES {
                continue;
            }
            // What is skipped may also be found where the other side goes on.
            let beside = &program.blocks[program.blocks[block].edges[1 - side].to];
            let mut tests = into[to].iter().copied().chain(beside.edges.iter().map(|edge| edge.to));
            if let Some(edge) = tests.find_map(|test| through(program, block, side, test)) {
                into[to].retain(|from| *from != block);
                into[edge.to].push(block);
                program.blocks[block].edges[side] = edge;
                has_changed = true;
            }
        }
    }
    has_changed
}

/// An edge to `test` that ends where one side of `block` does, with the same values.
fn through(program: &Program, block: usize, side: usize, test: usize) -> Option<Edge> {
    let (values, dominance) = (&program.values, &program.values.dominance);
    let (own, other) = (&program.blocks[block], &program.blocks[test]);
    let edge = &own.edges[side];
    let is_exit =
        |to: usize| program.blocks[to].end == End::Exit && program.blocks[to].nodes.is_empty();
    let is_skipped = other.end == End::Branch
        && dominance.rank(test) > dominance.rank(block)
        && (is_exit(edge.to) || dominance.rank(edge.to) > dominance.rank(test))
        && own.edges[1 - side].to != test
        && dominance.predecessors(test).len() > 1
        && dominance.header(test) == dominance.header(block)
        && dominance.dominates(dominance.dominator(test), block)
        && other.nodes.iter().all(|&id| matches!(values.op(id), Op::Apply(_)));
    if !is_skipped {
        return None;
    }
    let onward =
        other.edges.iter().position(|it| it.to == edge.to || is_exit(it.to) && is_exit(edge.to))?;
    let mut copies: Vec<(Id, Id)> = Vec::new();
    for &(phi, value) in &edge.copies {
        let source = other.edges[onward].copies.iter().find(|copy| copy.0 == phi)?.1;
        match copies.iter().find(|copy| copy.0 == source) {
            None if other.phis.contains(&source) => copies.push((source, value)),
            given if given.map_or(source, |copy| copy.1) == value => {}
            _ => return None,
        }
    }
    let ((known, is_positive), (asked, is_asked)) =
        (values.positive(own.operands[0]), values.positive(other.operands[0]));
    let mut key = values.key(asked);
    for (phi, value) in key.args.into_iter().zip(values.key(known).args) {
        if other.phis.contains(&phi) && copies.iter().all(|copy| copy.0 != phi) {
            copies.push((phi, value));
        }
    }
    // An early return reads better, unless the test is part of a chain whose variable goes on.
    if is_exit(edge.to) && copies.is_empty() {
        return None;
    }
    key.args = key.args.map(|id| copies.iter().find(|copy| copy.0 == id).map_or(id, |copy| copy.1));
    let is_same = matches!(key.op, Op::Apply(_)) && key == values.key(known);
    let is_decided = is_same && (is_positive == (side == 0)) == (is_asked == (onward == 0));
    Some(Edge { to: test, copies }).filter(|_| is_decided)
}
