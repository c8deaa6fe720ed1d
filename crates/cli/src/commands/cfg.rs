//! `cubinscope cfg`.

mod graphviz;

use anyhow::Result;
use cubinscope_core::Function;
use serde::Serialize;

use crate::json::FunctionId;
use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Leave the instructions out of the graph, and keep each block's source lines.
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

#[derive(Serialize)]
struct FunctionGraph<'a> {
    #[serde(flatten)]
    id: FunctionId<'a>,
    blocks: Vec<Block>,
    /// The offsets of unknown words, and of jumps to unknown places.
    unsure_at: Vec<u32>,
}

/// Other blocks are named by their `start`.
#[derive(Serialize)]
struct Block {
    start: u32,
    /// The end of the last instruction.
    end: u32,
    successors: Vec<u32>,
    loop_depth: u32,
    loop_header: Option<u32>,
    calls: Option<u32>,
    reachable: bool,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    selection.print(output, "functions", |_, functions, page| {
        functions.iter().try_for_each(|function| {
            let function = &function.fresh();
            match output.json {
                true => page.item().map(|text| _ = text.json(&describe(function))),
                false => graphviz::write(function, &sources, args.brief, page),
            }
        })
    })?;
    Ok(())
}

fn describe(function: &Function) -> FunctionGraph<'_> {
    let (code, graph) = (function.code(), function.flow().graph());
    let size = cubinscope_sass::Encoding::of(function.module().sm()).instruction_size();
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
    let unsure_at = function.flow().unsure_rows().map(|row| code.offset_of(row)).collect();
    FunctionGraph { id: FunctionId::of(function), blocks: blocks.collect(), unsure_at }
}
