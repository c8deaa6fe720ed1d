//! What one round of a loop takes, and how many rounds there are.

mod counter;
mod floor;
mod units;
mod unrolling;

use std::collections::BTreeSet;

use cubinscope_sass::{Class, Code, Mnemonic, Modifier, Space};

pub use self::counter::Counter;
pub use self::floor::{Floor, InnerLoop};
pub use self::units::Unit;
pub use self::unrolling::greatest_common_divisor;
use crate::flow::{Block, Flow, RegisterSet, Transfer};

/// The instructions of a loop that only waits. Those of CUTLASS have 4 or 5.
const LONGEST_WAIT: usize = 16;

/// One loop of a section, with the loops inside it.
pub struct LoopBody<'a> {
    code: Code<'a>,
    flow: &'a Flow,
    arguments: RegisterSet,
    /// Its place in [`Graph::loops`](crate::flow::Graph::loops).
    index: usize,
    header: usize,
    blocks: BTreeSet<usize>,
}

impl<'a> LoopBody<'a> {
    /// A block lies in the body of every loop around it, so without a bound the bodies of a crafted
    /// nest would take quadratic time. No compiler nests this deep.
    pub const DEEPEST: u32 = 32;

    /// The loops of a section down to [`DEEPEST`](Self::DEEPEST), each after the one around it.
    ///
    /// `arguments` are the registers in which a caller hands values to the section's own function.
    pub fn all(code: Code<'a>, flow: &'a Flow, arguments: RegisterSet) -> Vec<Self> {
        let loops = flow.graph().loops();
        let mut bodies = Vec::<Self>::new();
        // For each loop, the body that its own blocks go to first, and the body around each body.
        let (mut body_of_loop, mut around) = (Vec::<usize>::new(), Vec::new());
        for (index, found) in loops.iter().enumerate() {
            let parent = found.parent.map(|parent| body_of_loop[parent]);
            let innermost = match parent {
                Some(parent) if found.depth > Self::DEEPEST => parent,
                _ => {
                    let (header, blocks) = (found.header, BTreeSet::new());
                    bodies.push(Self { code, flow, arguments, index, header, blocks });
                    around.push(parent);
                    bodies.len() - 1
                }
            };
            body_of_loop.push(innermost);
            for body in std::iter::successors(Some(innermost), |&inner| around[inner]) {
                bodies[body].blocks.extend(&found.blocks);
            }
        }
        bodies
    }

    /// Its place in [`Graph::loops`](crate::flow::Graph::loops).
    pub fn index(&self) -> usize {
        self.index
    }

    /// The row at which each round starts.
    pub fn first_row(&self) -> usize {
        self.block(self.header).rows.start
    }

    /// Every row in order, those of inner loops included.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|&block| self.block(block).rows.clone())
    }

    /// The rows that lie in no inner loop.
    pub fn own_rows(&self) -> impl Iterator<Item = usize> {
        let own = &self.flow.graph().loops()[self.index].blocks;
        own.iter().flat_map(|&block| self.block(block).rows.clone())
    }

    /// The last branch back to the start.
    pub fn closing_branch(&self) -> usize {
        self.block(self.latches().max().unwrap_or(self.header)).rows.end - 1
    }

    /// Whether all that it does is to try a barrier or a request for registers again, or to sleep.
    pub fn is_wait(&self) -> bool {
        if self.rows().nth(LONGEST_WAIT).is_some() {
            return false;
        }
        let mut retries = false;
        for instruction in self.rows().filter_map(|row| self.code.get(row)) {
            let is_work = instruction.memory_access().is_some_and(|it| it.space != Space::Constant)
                || instruction.flops() > 0
                || matches!(
                    instruction.class(),
                    None | Some(Class::Tensor | Class::AsyncCopy | Class::Texture)
                );
            if is_work {
                return false;
            }
            retries |= instruction.has(Modifier::PHASECHK)
                || instruction.has(Modifier::TRY_ALLOC)
                || instruction.is(Mnemonic::NANOSLEEP);
        }
        retries
    }

    fn block(&self, block: usize) -> &'a Block {
        &self.flow.graph().blocks()[block]
    }

    fn contains_row(&self, row: usize) -> bool {
        self.blocks.contains(&self.flow.graph().block_of(row))
    }

    /// The blocks that lead back to the header.
    fn latches(&self) -> impl Iterator<Item = usize> {
        let from = self.block(self.header).predecessors.iter().copied();
        from.filter(|block| self.blocks.contains(block))
    }

    /// The blocks from which a thread can leave the loop, in order.
    fn exits(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().copied().filter(|&index| {
            let block = self.block(index);
            let transfer = self.flow.transfer(block.rows.end - 1);
            matches!(transfer, Transfer::Exit | Transfer::Return | Transfer::Unknown)
                || block.successors.iter().any(|next| !self.blocks.contains(next))
        })
    }

    /// Whether a round can start anywhere but at the header.
    fn has_side_entrance(&self) -> bool {
        let is_outside =
            |from: &usize| self.block(*from).is_reachable && !self.blocks.contains(from);
        let mut others = self.blocks.iter().filter(|&&block| block != self.header);
        others.any(|&block| self.block(block).predecessors.iter().any(is_outside))
    }

    /// Whether every whole round passes this row exactly once.
    fn is_passed_once(&self, row: usize) -> bool {
        let avoided = self.flow.graph().block_of(row);
        if self.block(avoided).innermost_loop != Some(self.index) {
            return false;
        }
        let (mut pending, mut seen) = (vec![self.header], BTreeSet::from([avoided]));
        while let Some(block) = pending.pop() {
            if self.blocks.contains(&block) && seen.insert(block) {
                if self.block(block).successors.contains(&self.header) {
                    return false;
                }
                pending.extend(&self.block(block).successors);
            }
        }
        true
    }
}
