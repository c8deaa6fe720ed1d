//! Splits each register into the values that it holds.
//!
//! A read and every write that can reach it belong to one value. Giving each value a register of its
//! own would not change what the code does, so two builds are the same if their values correspond.

use cubinscope_sass::{Register, RegisterFile};

use super::Body;
use crate::flow::{Flow, Graph, Liveness, Transfer};

/// A name is a register's file above the byte of its number.
const NAMES: usize = RegisterFile::ALL.len() << u8::BITS;

pub(super) fn name_of(register: Register) -> u32 {
    (register.file as u32) << u8::BITS | u32::from(register.number.unwrap_or(u8::MAX))
}

fn register_of(name: u32) -> Register {
    Register { file: RegisterFile::ALL[name as usize >> u8::BITS], number: Some(name as u8) }
}

/// One use of a register. Its node is the index of a mention, or lies past them all.
#[derive(Clone, Copy)]
struct Touch {
    block: u32,
    node: u32,
    writes: bool,
    /// Whether what the register held before matters.
    continues: bool,
}

/// Sets the `value` and `is_pinned` of every mention. `guarded` tells which rows may not run.
pub(super) fn find(
    body: &mut Body,
    guarded: &[bool],
    (flow, liveness): (&Flow, &Liveness),
    is_kernel: bool,
) {
    let graph = flow.graph();
    let mut values = Values {
        graph,
        flow,
        is_kernel,
        parents: (0..body.mentions.len() as u32).collect(),
        pinned: Vec::new(),
        leaving: vec![None; graph.blocks().len()],
        visited: Vec::new(),
    };
    let mut touches = vec![Vec::new(); NAMES];
    for (row, &is_guarded) in guarded.iter().enumerate() {
        let block = graph.block_of(row) as u32;
        let is_unknown = !flow.knows_registers(row);
        for writes in [false, true] {
            for node in body.mention_range(row).filter(|&at| body.mentions[at].writes == writes) {
                let name = body.mentions[node].name;
                let may_survive = || liveness.before(flow, row).contains(register_of(name));
                let continues = !writes || (is_guarded && may_survive());
                let writes = writes || is_unknown;
                touches[name as usize].push(Touch { block, node: node as u32, writes, continues });
            }
        }
        if values.meets_other_code(row) {
            for register in liveness.occupied(flow, row).iter() {
                let node = values.parents.len() as u32;
                values.parents.push(node);
                values.pinned.push(node);
                let touch = Touch { block, node, writes: true, continues: true };
                touches[name_of(register) as usize].push(touch);
            }
        }
    }
    for touches in touches.iter().filter(|touches| !touches.is_empty()) {
        values.link(touches);
    }

    let mut is_pinned = vec![false; values.parents.len()];
    for node in std::mem::take(&mut values.pinned) {
        is_pinned[values.root(node) as usize] = true;
    }
    for (mention, node) in body.mentions.iter_mut().zip(0..) {
        mention.value = values.root(node);
        mention.is_pinned = is_pinned[mention.value as usize];
    }
}

struct Values<'a> {
    graph: &'a Graph,
    flow: &'a Flow,
    is_kernel: bool,
    /// A union-find forest over the nodes.
    parents: Vec<u32>,
    pinned: Vec<u32>,
    /// For the register at hand, what it holds at the end of each block.
    leaving: Vec<Option<u32>>,
    visited: Vec<usize>,
}

impl Values<'_> {
    fn is_called_from_elsewhere(&self, routine: usize) -> bool {
        match routine {
            0 => !self.is_kernel,
            _ => self.graph.routines()[routine].callers.is_empty(),
        }
    }

    fn meets_other_code(&self, row: usize) -> bool {
        match self.flow.transfer(row) {
            Transfer::CallOutside => true,
            Transfer::Return => {
                self.is_called_from_elsewhere(self.graph.blocks()[self.graph.block_of(row)].routine)
            }
            _ => false,
        }
    }

    /// Joins the touches of one register, which are in the order of the code.
    fn link(&mut self, touches: &[Touch]) {
        let mut exposed = Vec::new();
        for touch in touches {
            let block = touch.block as usize;
            match self.leaving[block].replace(touch.node) {
                Some(earlier) if touch.continues => self.join(earlier, touch.node),
                Some(_) => {}
                None => {
                    self.visited.push(block);
                    if touch.continues {
                        exposed.push((block, touch.node));
                    }
                }
            }
        }
        let (blocks, routines) = (self.graph.blocks(), self.graph.routines());
        let is_written_by = self.routines_that_write(touches);
        while let Some((block, node)) = exposed.pop() {
            for &earlier in &blocks[block].predecessors {
                let callee = blocks[earlier].callee.filter(|&callee| is_written_by[callee]);
                let returns = callee.map_or(&[][..], |callee| &routines[callee].returns);
                // Only a guard makes a call read a register.
                let is_passed =
                    callee.is_none() || !self.flow.reads(blocks[earlier].rows.end - 1).is_empty();
                for &source in returns {
                    self.reach(source, node, &mut exposed);
                }
                if is_passed {
                    self.reach(earlier, node, &mut exposed);
                }
            }
            let routine = blocks[block].routine;
            if routines[routine].blocks.start == block {
                if self.is_called_from_elsewhere(routine) {
                    self.pinned.push(node);
                }
                for &caller in &routines[routine].callers {
                    self.reach(caller, node, &mut exposed);
                }
            }
        }
        for block in self.visited.drain(..) {
            self.leaving[block] = None;
        }
    }

    /// `node` may be what the register holds at the end of `block`.
    fn reach(&mut self, block: usize, node: u32, exposed: &mut Vec<(usize, u32)>) {
        match self.leaving[block] {
            Some(held) => self.join(held, node),
            None => {
                self.leaving[block] = Some(node);
                self.visited.push(block);
                exposed.push((block, node));
            }
        }
    }

    /// A value passes any other callee untouched, and so does not meet those of other calls.
    fn routines_that_write(&self, touches: &[Touch]) -> Vec<bool> {
        let (blocks, routines) = (self.graph.blocks(), self.graph.routines());
        let mut writes = vec![false; routines.len()];
        let writers = touches.iter().filter(|touch| touch.writes && routines.len() > 1);
        let mut pending: Vec<_> = writers.map(|touch| touch.block as usize).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut writes[blocks[block].routine], true) {
                pending.extend(&routines[blocks[block].routine].callers);
            }
        }
        writes
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    fn join(&mut self, one: u32, other: u32) {
        let (one, other) = (self.root(one), self.root(other));
        self.parents[one.max(other) as usize] = one.min(other);
    }
}
