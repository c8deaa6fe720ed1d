//! Blocks, edges and the functions inside a section.

use std::ops::Range;

use smallvec::SmallVec;

use super::condition::Guard;
use super::loops::{self, Loop};
use super::program::{Program, Transfer};

/// The blocks at the other end of a block's edges. There are seldom more than two.
pub type Neighbours = SmallVec<[usize; 2]>;

/// Rows that run one after another. Only the last can be a jump, call, return or exit.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub rows: Range<usize>,
    /// Blocks, in order. A call leads to the block after it, not into its callee.
    pub successors: Neighbours,
    pub predecessors: Neighbours,
    pub routine: usize,
    /// The routine that the last row calls, if it lies in this section.
    pub callee: Option<usize>,
    pub innermost_loop: Option<usize>,
    /// Whether a path leads here from the start of a routine.
    pub is_reachable: bool,
    /// The endless branch and the `NOP`s that fill up the section.
    pub is_padding: bool,
}

/// The section's own function, which is routine 0, or one that was placed after it.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    /// The first is its entry.
    pub blocks: Range<usize>,
    /// The blocks that call it.
    pub callers: Vec<usize>,
    /// The blocks that end in a return.
    pub returns: Vec<usize>,
    /// How many loops lie around its most deeply nested call, those of indirect callers included.
    pub call_depth: u32,
}

/// The control flow of one section. Blocks are in the order of the code, and cover every row.
pub struct Graph {
    blocks: Vec<Block>,
    routines: Vec<Routine>,
    loops: Vec<Loop>,
    block_of_row: Vec<u32>,
}

impl Graph {
    pub(super) fn of(program: &Program) -> Self {
        let mut graph = Self::split(program);
        graph.connect(program);
        let entries: Vec<_> = graph.routines.iter().map(|routine| routine.blocks.start).collect();
        graph.loops = loops::find(&mut graph.blocks, &entries);
        graph.mark_padding(program);
        graph.measure_call_depths();
        graph
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn routines(&self) -> &[Routine] {
        &self.routines
    }

    /// Every loop comes after the one around it.
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    pub fn block_of(&self, row: usize) -> usize {
        self.block_of_row[row] as usize
    }

    pub fn routine_of(&self, row: usize) -> usize {
        self.blocks[self.block_of(row)].routine
    }

    pub fn innermost_loop(&self, row: usize) -> Option<usize> {
        self.blocks[self.block_of(row)].innermost_loop
    }

    /// The loops around a row, innermost first.
    pub fn loops_around(&self, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.innermost_loop(row), |&inner| self.loops[inner].parent)
    }

    /// How many loops of its own routine lie around a row.
    pub fn loop_depth(&self, row: usize) -> u32 {
        self.innermost_loop(row).map_or(0, |inner| self.loops[inner].depth)
    }

    /// The same, plus the loops from which its routine is called.
    pub fn loop_depth_with_callers(&self, row: usize) -> u32 {
        let routine = &self.routines[self.routine_of(row)];
        self.loop_depth(row).saturating_add(routine.call_depth)
    }

    fn split(program: &Program) -> Self {
        let rows = program.steps.len();
        let (mut starts_block, mut starts_routine) = (vec![false; rows + 1], vec![false; rows + 1]);
        for &row in [0].iter().chain(&program.symbols) {
            starts_routine[row] = true;
        }
        for (row, step) in program.steps.iter().enumerate() {
            starts_block[row + 1] |= step.transfer != Transfer::None;
            for target in program.targets(row) {
                starts_block[target] = true;
            }
            if let Transfer::Call(callee) = step.transfer {
                starts_routine[callee as usize] = true;
            }
        }
        let (mut blocks, mut routines) = (Vec::<Block>::new(), Vec::<Routine>::new());
        let mut block_of_row = Vec::with_capacity(rows);
        for row in 0..rows {
            if starts_routine[row] {
                routines.push(Routine { blocks: blocks.len()..blocks.len(), ..Routine::default() });
            }
            let routine = routines.len() - 1;
            if starts_routine[row] || starts_block[row] {
                blocks.push(Block { rows: row..row, routine, ..Block::default() });
                routines[routine].blocks.end += 1;
            }
            let block = blocks.len() - 1;
            blocks[block].rows.end += 1;
            block_of_row.push(block as u32);
        }
        Self { blocks, routines, loops: Vec::new(), block_of_row }
    }

    fn connect(&mut self, program: &Program) {
        for block in 0..self.blocks.len() {
            let (last, routine) = (self.blocks[block].rows.end - 1, self.blocks[block].routine);
            let step = &program.steps[last];
            let targets = program.targets(last).filter(|_| step.guard != Guard::Never);
            let mut successors: Neighbours = targets.map(|row| self.block_of(row)).collect();
            // A routine can end in a trap, or in a call that never returns.
            if step.may_reach_next() && block + 1 < self.routines[routine].blocks.end {
                successors.push(block + 1);
            }
            successors.sort_unstable();
            successors.dedup();
            for &next in successors.iter() {
                self.blocks[next].predecessors.push(block);
            }
            self.blocks[block].successors = successors;
            match step.transfer {
                Transfer::Return => self.routines[routine].returns.push(block),
                Transfer::Call(entry) => {
                    let callee = self.routine_of(entry as usize);
                    self.blocks[block].callee = Some(callee);
                    self.routines[callee].callers.push(block);
                }
                _ => {}
            }
        }
    }

    fn mark_padding(&mut self, program: &Program) {
        let is_filler = |row: usize| {
            let step = &program.steps[row];
            step.is_nop || step.transfer == Transfer::Jump(row as u32)
        };
        for block in self.blocks.iter_mut().filter(|block| !block.is_reachable) {
            block.is_padding = block.rows.clone().all(is_filler);
        }
    }

    /// Callers come before their callees. Recursion has no depth, so a call that closes a cycle is left out.
    fn measure_call_depths(&mut self) {
        let mut seen = vec![false; self.routines.len()];
        for root in 0..self.routines.len() {
            let mut path = vec![(root, 0)];
            seen[root] = true;
            while let Some((routine, next)) = path.pop() {
                let Some(&call) = self.routines[routine].callers.get(next) else { continue };
                let caller = self.blocks[call].routine;
                if std::mem::replace(&mut seen[caller], true) {
                    let depth = self.loop_depth_with_callers(self.blocks[call].rows.start);
                    let deepest = &mut self.routines[routine].call_depth;
                    *deepest = if caller == routine { *deepest } else { depth.max(*deepest) };
                    path.push((routine, next + 1));
                } else {
                    path.extend([(routine, next), (caller, 0)]);
                }
            }
        }
    }
}
