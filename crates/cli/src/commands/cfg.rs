//! `cubinscope cfg`.

mod graphviz;

use anyhow::Result;
use cubinscope_core::Function;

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

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    selection.print(output, "functions", |module, functions, page| {
        sources.learn_sizes(module);
        for function in functions.iter().map(Function::fresh) {
            if output.json {
                page.item()?.json(&function.describe_blocks());
            } else {
                graphviz::write(&function, &sources, args.brief, page)?;
            }
        }
        Ok(())
    })?;
    Ok(())
}
