//! A function's instructions, blocks and loops in the shapes of the JSON.

mod json;

use std::sync::LazyLock;

use cubinscope_api::FunctionRef;
use cubinscope_api::code::{Block, FunctionBlocks, FunctionLoops};
use cubinscope_sass::Encoding;

pub use self::json::{CodeColumns, CodeJson};
use crate::{Demangler, Function, demangle};

static DEMANGLER: LazyLock<Demangler> = LazyLock::new(|| Demangler::new(demangle));

impl Function {
    /// The fields that name it in every answer.
    pub fn id(&self) -> FunctionRef<'_> {
        let (image, name) = (self.module().image(), self.name());
        FunctionRef { image: image.index, arch: image.arch, name, demangled: DEMANGLER.get(name) }
    }

    pub fn describe_blocks(&self) -> FunctionBlocks<'_> {
        let (code, graph) = (self.code(), self.flow().graph());
        let size = Encoding::of(self.module().sm()).instruction_size();
        let start = |block: usize| code.offset_of(graph.blocks()[block].rows.start);
        let blocks = graph.blocks().iter().map(|block| Block {
            start: code.offset_of(block.rows.start),
            end: code.offset_of(block.rows.end - 1) + size,
            successors: block.successors.iter().map(|&next| start(next)).collect(),
            loop_depth: graph.loop_depth(block.rows.start),
            loop_header: block.innermost_loop.map(|inner| start(graph.loops()[inner].header)),
            calls: block.callee.map(|callee| start(graph.routines()[callee].blocks.start)),
            reachable: block.is_reachable,
        });
        FunctionBlocks { id: self.id(), blocks: blocks.collect(), unsure_at: self.unsure_offsets() }
    }

    pub fn describe_loops(&self) -> FunctionLoops<'_> {
        FunctionLoops { id: self.id(), loops: self.loops(), unsure_at: self.unsure_offsets() }
    }

    /// The unknown words, and the jumps to unknown places.
    pub fn unsure_offsets(&self) -> Vec<u32> {
        self.flow().unsure_rows().map(|row| self.code().offset_of(row)).collect()
    }
}
