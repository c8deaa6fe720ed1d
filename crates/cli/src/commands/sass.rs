//! `cubinscope sass`. Nothing on the way of an instruction allocates.

mod json;
mod lanes;
mod memo;
mod spelling;
mod text;

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use cubinscope_core::Function;

use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::status;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Show the source line of each instruction, with the calls that it was inlined into.
    #[arg(long, short)]
    source: bool,
    /// Show the PTX line of each instruction.
    #[arg(long, short)]
    ptx: bool,
    /// Show which registers are live, written and read at each instruction.
    #[arg(long, short)]
    live: bool,
    /// The columns that --live may fill. Beyond them it shows counts without lanes [default: the terminal's width].
    #[arg(long, value_name = "COLUMNS", requires = "live")]
    width: Option<usize>,
    /// Show the scheduling bits: barriers waited for, read and write barrier, yield, stall.
    #[arg(long)]
    control: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let notes = Mutex::new(BTreeSet::new());
    let room = lanes::Room::new(args.width);
    selection.print(output, "functions", |_, functions, page| {
        let blanks = blanks(&args, functions);
        notes.lock().unwrap_or_else(PoisonError::into_inner).extend(blanks);
        functions.iter().map(Function::fresh).try_for_each(|function| match output.json {
            true => json::write(&args, &function, page),
            false => text::write(&args, &selection.workspace, &sources, &room, &function, page),
        })
    })?;
    notes.into_inner().unwrap_or_else(PoisonError::into_inner).iter().for_each(status::note);
    sources.note_missing();
    room.note_if_short();
    Ok(())
}

/// Why something that was asked for is missing from one image's functions.
fn blanks(args: &Args, functions: &[Function]) -> Vec<String> {
    let Some(first) = functions.first() else { return Vec::new() };
    let (module, mut notes) = (first.module(), Vec::new());
    if !first.code().has_tables() {
        let sm = module.sm();
        notes.push(format!(
            "Instructions for sm_{sm} are not decoded. They are shown as raw words."
        ));
    }
    if (args.source || args.ptx) && !functions.iter().any(Function::has_source_lines) {
        notes.push(match module.line_table_fault() {
            Some(fault) => format!("Image {} has no source lines: {fault}.", module.image().index),
            None => "Some code has no line info. Rebuild it with -lineinfo, which, unlike -G, \
                     leaves the code as it is."
                .into(),
        });
    }
    notes
}
