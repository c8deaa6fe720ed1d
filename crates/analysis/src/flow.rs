//! Control flow and data flow in one code section.
//!
//! [`Flow::of`] decodes the section once. A row is the index of an instruction, and blocks, loops
//! and routines are numbered by their place in the slices of [`Graph`].

#[cfg(test)]
mod assembler;
mod condition;
mod convention;
mod decode;
mod graph;
mod liveness;
mod loops;
mod needs;
mod path_walk;
mod plain_shape;
mod program;
mod reconverge;
mod registers;
mod saves;
mod spills;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

use std::sync::OnceLock;

use cubinscope_sass::{Code, Encoding};

pub use decode::Recorded;
pub use graph::{Block, Graph, Routine};
pub use liveness::Liveness;
pub use loops::Loop;
pub use program::Transfer;
pub use registers::{RegisterSet, Slot};
pub use saves::saves_and_restores;
pub use spills::live_spill_slots;
pub use trace::Wait;

use convention::Convention;
use program::Program;
use summary::BlockSummary;

/// What each instruction of a section reads and writes, and where it leads.
pub struct Flow {
    program: Program,
    graph: Graph,
    convention: Convention,
    summaries: OnceLock<Vec<BlockSummary>>,
}

impl Flow {
    pub fn of(code: Code, recorded: &Recorded) -> Self {
        Self::new(decode::program(code, recorded), Convention::of(Encoding::of(recorded.sm)))
    }

    fn new(program: Program, convention: Convention) -> Self {
        Self { graph: Graph::of(&program), program, convention, summaries: OnceLock::new() }
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of rows, padding included.
    pub fn len(&self) -> usize {
        self.program.steps.len()
    }

    pub fn is_empty(&self) -> bool {
        self.program.steps.is_empty()
    }

    /// Where a row leads, apart from the next row.
    pub fn transfer(&self, row: usize) -> Transfer {
        self.program.steps[row].transfer
    }

    /// The registers that a row itself reads, its guard included. A callee's are not among them.
    pub fn reads(&self, row: usize) -> RegisterSet {
        self.program.reads(row).collect()
    }

    /// The registers that a row itself writes.
    pub fn writes(&self, row: usize) -> RegisterSet {
        self.program.writes(row).collect()
    }

    /// The two as lists, perhaps with repeats.
    #[inline]
    pub fn accesses(&self, row: usize) -> [&[Slot]; 2] {
        self.program.accesses(row)
    }

    /// Whether [`reads`](Self::reads) and [`writes`](Self::writes) are known. If not, both are empty.
    pub fn knows_registers(&self, row: usize) -> bool {
        self.program.steps[row].known
    }

    /// The rows that make every answer here unsure: unknown words, and jumps to unknown places.
    pub fn unsure_rows(&self) -> impl Iterator<Item = usize> {
        let blocks = self.graph.blocks().iter().filter(|block| !block.is_padding);
        blocks.flat_map(|block| block.rows.clone()).filter(|&row| {
            let step = &self.program.steps[row];
            !step.known || step.transfer == Transfer::Unknown
        })
    }
}
