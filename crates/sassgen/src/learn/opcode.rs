//! Splits the mnemonic and its modifiers into parts that each depend on few bits.

use std::collections::BTreeMap;

use cubinscope_sass::table::Place;

use super::evidence::Symbol;
use super::part::{Part, Supports};
use super::space::Variables;
use super::support::Inquiry;

/// Neighbouring parts that share variables are joined up to this many.
const JOINED_INPUTS: usize = 7;

/// A modifier, and how many equal ones stand before it in the same opcode.
type Node = (Symbol, usize);

/// The parts of the opcode, left to right.
pub fn parts(inquiry: &mut Inquiry, supports: &mut Supports) -> Vec<Part> {
    let evidence = inquiry.evidence;
    let mut distinct = BTreeMap::<&[Symbol], usize>::new();
    let mut index_of = |opcode| {
        let next = distinct.len();
        *distinct.entry(opcode).or_insert(next)
    };
    let opcode_of: Vec<usize> =
        evidence.examples.iter().map(|example| index_of(&example.opcode[..])).collect();
    let mut opcodes = vec![Vec::new(); distinct.len()];
    for (opcode, index) in distinct {
        opcodes[index] = nodes(opcode);
    }

    // The text that some nodes give in each example, as an index into a list of texts.
    let label = |group: &[Node]| {
        let text = |opcode: &Vec<Node>| -> String {
            opcode
                .iter()
                .filter(|node| group.contains(node))
                .map(|node| evidence.string(node.0))
                .collect()
        };
        let texts: Vec<String> = opcodes.iter().map(text).collect();
        let first_equal: Vec<u32> =
            texts.iter().map(|a| texts.iter().position(|b| a == b).unwrap_or(0) as u32).collect();
        (opcode_of.iter().map(|&opcode| first_equal[opcode]).enumerate().collect::<Vec<_>>(), texts)
    };

    let order = Order::of(&opcodes);
    let mut pending: Vec<(Vec<Node>, Variables)> = Vec::new();
    for group in order.groups() {
        let support = supports.update(format!("opcode {group:?}"), inquiry, &label(&group).0);
        pending.push((group, support));
    }
    let name = |group: &[Node]| group.iter().map(|node| evidence.string(node.0)).min();
    pending.sort_by_key(|(group, support)| (support.bits, name(group)));

    let mut joined: Vec<(Vec<Node>, Variables)> = Vec::new();
    while !pending.is_empty() {
        let last = joined.last().map(|(_, support)| *support).unwrap_or_default();
        let is_ready = |index: &usize| {
            pending
                .iter()
                .enumerate()
                .all(|(i, other)| i == *index || !order.precedes(other.0[0], pending[*index].0[0]))
        };
        let shared = |index: &usize| (pending[*index].1 & last).count();
        let (group, support) = pending
            .remove((0..pending.len()).rev().filter(is_ready).max_by_key(shared).unwrap_or(0));
        joined.push((group, support));
        join_last(&mut joined);
    }

    let part = |(group, support): (Vec<Node>, Variables)| {
        let (labels, texts) = label(&group);
        Part::new(inquiry, Place::Opcode, support, &labels, |label| {
            (texts[label as usize].clone(), true)
        })
    };
    joined.into_iter().map(part).collect()
}

fn join_last(parts: &mut Vec<(Vec<Node>, Variables)>) {
    while let [.., (nodes, left), (more, right)] = &mut parts[..] {
        let both = *left | *right;
        let is_small = both.count() <= JOINED_INPUTS.max(left.count()).max(right.count());
        if !(both.is_empty() || (!(*left & *right).is_empty() && is_small)) {
            return;
        }
        nodes.append(more);
        *left = both;
        parts.pop();
    }
}

fn nodes(opcode: &[Symbol]) -> Vec<Node> {
    let node = |(index, &symbol)| {
        (symbol, opcode[..index].iter().filter(|&&earlier| earlier == symbol).count())
    };
    opcode.iter().enumerate().map(node).collect()
}

/// Which modifiers have been seen before which, directly or through others.
struct Order {
    indexes: BTreeMap<Node, usize>,
    before: Vec<Vec<bool>>,
}

impl Order {
    fn of(opcodes: &[Vec<Node>]) -> Self {
        let mut indexes: BTreeMap<Node, usize> =
            opcodes.iter().flatten().map(|&node| (node, 0)).collect();
        for (index, value) in indexes.values_mut().enumerate() {
            *value = index;
        }
        let count = indexes.len();
        let mut before = vec![vec![false; count]; count];
        for opcode in opcodes {
            for pair in opcode.windows(2) {
                before[indexes[&pair[0]]][indexes[&pair[1]]] = true;
            }
            // Every mnemonic goes before every modifier, so all mnemonics form one part.
            let (first, ours) = (indexes[&opcodes[0][0]], indexes[&opcode[0]]);
            (before[first][ours], before[ours][first]) = (true, true);
        }
        for middle in 0..count {
            let after_middle = before[middle].clone();
            for row in before.iter_mut().filter(|row| row[middle]) {
                for (cell, after) in row.iter_mut().zip(&after_middle) {
                    *cell |= after;
                }
            }
        }
        Self { indexes, before }
    }

    fn precedes(&self, a: Node, b: Node) -> bool {
        self.before[self.indexes[&a]][self.indexes[&b]]
    }

    /// Nodes that occur in either order, as in `.F32.F64` and `.F64.F32`, stay together.
    fn groups(&self) -> Vec<Vec<Node>> {
        let mut groups: Vec<Vec<Node>> = Vec::new();
        for &node in self.indexes.keys() {
            match groups
                .iter_mut()
                .find(|group| self.precedes(group[0], node) && self.precedes(node, group[0]))
            {
                Some(group) => group.push(node),
                None => groups.push(vec![node]),
            }
        }
        groups
    }
}
