//! Simplifies the graph: skips empty blocks, joins straight runs, and finds `&&` and `||`.

mod unthread;

use cubinscope_semantics::{Operator, Type};

use crate::build::Program;
use crate::cfg::{Edge, End};
use crate::dominance::Dominance;
use crate::value::{Id, Op};

/// The most values that are computed ahead of their turn, so that two tests can become one.
const MOST_HOISTED: usize = 24;

struct Tidier<'p, 'a> {
    program: &'p mut Program<'a>,
    /// How many edges lead to each block. An entry has one more.
    entries: Vec<u32>,
}

pub(crate) fn tidy(program: &mut Program) {
    program.find_dominance();
    let order = program.values.dominance.order.clone();
    let count = |block| program.values.dominance.predecessors(block).len() as u32;
    let mut entries: Vec<_> = (0..program.blocks.len()).map(count).collect();
    for routine in &program.routines {
        entries[routine.entry] += 1;
    }
    let mut tidier = Tidier { program, entries };
    for &block in &order {
        while tidier.entries[block] > 0 && tidier.append_successor(block) {}
    }
    for &block in order.iter().rev() {
        while tidier.entries[block] > 0 && tidier.simplify(block) {}
    }
    program.find_dominance();
    skip_copies(program);
    if unthread::unthread(program) {
        program.find_dominance();
    }
    let Program { values, blocks, .. } = program;
    for &block in &values.dominance.order {
        for &id in blocks[block].nodes.iter().chain(&blocks[block].phis) {
            values.nodes[id].block = block as u32;
            if let Op::Action(action) = values.nodes[id].key.op {
                for &output in &values.actions[action as usize].outputs {
                    values.nodes[output].block = block as u32;
                }
            }
        }
    }
}

/// Makes all that reads a copy read the original.
fn skip_copies(program: &mut Program) {
    let Program { values, blocks, .. } = program;
    for id in blocks.iter().flat_map(|block| &block.nodes) {
        if let Some([test, a, b]) = values.applied(Operator::Select, *id)
            && let Some(loaded) = values
                .load_or_literal((test, true), a, b)
                .or_else(|| values.load_or_literal((test, false), b, a))
        {
            values.redefine(*id, Op::Copy, &[loaded]);
        }
    }
    let mut originals: Vec<_> = (0..values.len() as u32).map(Id).collect();
    for &block in &values.dominance.order {
        blocks[block].nodes.retain(|&id| {
            let key = values.nodes[id].key;
            if key.op == Op::Copy {
                originals[id] = originals[key.args[0]];
            }
            key.op != Op::Copy
        });
    }
    let skip = |id: &mut Id| *id = originals[*id];
    for &id in blocks.iter().flat_map(|block| &block.nodes) {
        values.nodes[id].key.args.iter_mut().for_each(skip);
    }
    values.actions.iter_mut().flat_map(|action| &mut action.operands).for_each(skip);
    values.merges.iter_mut().flat_map(|merge| &mut merge.sources).for_each(|it| skip(&mut it.1));
    for block in blocks {
        block.operands.iter_mut().for_each(skip);
        for edge in &mut block.edges {
            edge.copies
                .retain(|copy| originals[copy.0] == copy.0 && originals[copy.1] != Id::UNDEFINED);
            edge.copies.iter_mut().for_each(|copy| skip(&mut copy.1));
        }
    }
}

impl Program<'_> {
    fn find_dominance(&mut self) {
        let used = self.routines.iter().filter(|routine| routine.is_used);
        let entries: Vec<_> = used.map(|routine| routine.entry).collect();
        self.values.dominance = Dominance::of(&self.blocks, &entries);
    }
}

impl Tidier<'_, '_> {
    fn simplify(&mut self, block: usize) -> bool {
        self.skip_empty(block);
        self.drop_idle_branch(block)
            || self.append_successor(block)
            || (0..2).any(|side| self.join_tests(block, side))
    }

    fn skip_empty(&mut self, block: usize) {
        let blocks = &mut self.program.blocks;
        for side in 0..blocks[block].edges.len() {
            let empty = blocks[block].edges[side].to;
            let it = &blocks[empty];
            let is_empty = it.end == End::Jump && it.nodes.is_empty() && it.phis.is_empty();
            if !is_empty || it.edges[0].to == empty || empty == block {
                continue;
            }
            let edge = it.edges[0].clone();
            self.entries[empty] -= 1;
            self.entries[edge.to] += u32::from(self.entries[empty] > 0);
            blocks[block].edges[side] = edge;
        }
    }

    fn are_alike(&self, a: &Edge, b: &Edge) -> bool {
        let is_exit = |edge: &Edge| {
            let block = &self.program.blocks[edge.to];
            block.end == End::Exit && block.nodes.is_empty()
        };
        a == b || is_exit(a) && is_exit(b)
    }

    fn drop_idle_branch(&mut self, block: usize) -> bool {
        let it = &self.program.blocks[block];
        if it.end != End::Branch || !self.are_alike(&it.edges[0], &it.edges[1]) {
            return false;
        }
        let it = &mut self.program.blocks[block];
        self.entries[it.edges.remove(1).to] -= 1;
        it.end = End::Jump;
        it.operands.clear();
        true
    }

    fn append_successor(&mut self, block: usize) -> bool {
        let blocks = &mut self.program.blocks;
        let next = match &blocks[block].edges[..] {
            [edge] if blocks[block].end == End::Jump && edge.to != block => edge.to,
            _ => return false,
        };
        if self.entries[next] != 1 {
            return false;
        }
        self.entries[next] = 0;
        let (next, it) = (std::mem::take(&mut blocks[next]), &mut blocks[block]);
        for &phi in &next.phis {
            let copy = it.edges[0].copies.iter().find(|copy| copy.0 == phi);
            self.program.values.redefine(
                phi,
                Op::Copy,
                &[copy.map_or(Id::UNDEFINED, |copy| copy.1)],
            );
        }
        it.nodes.extend(next.phis.into_iter().chain(next.nodes));
        (it.end, it.edges, it.operands, it.last_row) =
            (next.end, next.edges, next.operands, next.last_row);
        true
    }

    /// If one side only tests again, and may then go where the other side goes, the tests become one.
    fn join_tests(&mut self, block: usize, side: usize) -> bool {
        let Program { blocks, values, .. } = &*self.program;
        let first = &blocks[block];
        if first.end != End::Branch {
            return false;
        }
        let inner = first.edges[side].to;
        let second = &blocks[inner];
        let is_pure = |&id: &Id| {
            !matches!(values.op(id), Op::Action(_) | Op::Constant | Op::Divide | Op::Remainder)
        };
        if second.end != End::Branch
            || self.entries[inner] != 1
            || inner == block
            || !second.phis.is_empty()
            || second.nodes.len() > MOST_HOISTED
            || !second.nodes.iter().all(is_pure)
        {
            return false;
        }
        let is_shared = |&at: &usize| self.are_alike(&second.edges[at], &first.edges[1 - side]);
        let Some(shared) = (0..2).find(is_shared) else { return false };
        let Program { blocks, values, .. } = &mut *self.program;
        let (second, first) = (std::mem::take(&mut blocks[inner]), &mut blocks[block]);
        self.entries[inner] = 0;
        self.entries[second.edges[shared].to] -= 1;
        first.nodes.extend(second.nodes);
        (values.block, values.row) = (block, first.last_row);
        first.last_row = second.last_row;
        let mut add = |operator, operands: &[Id]| {
            let id = values.unique(Op::Apply(operator), Type::Bool, operands);
            first.nodes.push(id);
            id
        };
        let tests = [(first.operands[0], side == 0), (second.operands[0], shared == 1)];
        let both =
            tests.map(|(test, is_taken)| if is_taken { test } else { add(Operator::Not, &[test]) });
        first.operands[0] = add(Operator::And, &both);
        first.edges = [second.edges[1 - shared].clone(), first.edges[1 - side].clone()].into();
        true
    }
}
