//! `cubinscope sass`. Nothing on the way of an instruction allocates.

mod chain;
mod lanes;
mod notes;
mod spelling;
mod text;

use anyhow::Result;
use cubinscope_core::{CodeColumns, CodeJson, Function};

pub use self::notes::Notes;
use self::spelling::Speller;
pub use self::text::write_heading;
use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Show the source line of each instruction, with the calls that it was inlined into.
    #[arg(long, short)]
    source: bool,
    /// Show only the line of the outermost call for inlined code. It implies --source.
    #[arg(long)]
    call_site: bool,
    /// Show the PTX line of each instruction.
    #[arg(long, short)]
    ptx: bool,
    /// Show which registers are live, written and read at each instruction.
    #[arg(long, short)]
    live: bool,
    /// The columns that --live may fill. Beyond them it shows counts without lanes [default: the terminal's width].
    #[arg(long, value_name = "COLUMNS", requires = "live")]
    width: Option<usize>,
    /// Show the scheduling bits: scoreboards waited for, read and write scoreboard, yield, stall.
    #[arg(long)]
    control: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

pub fn run(mut args: Args, output: &Output) -> Result<()> {
    args.source |= args.call_site;
    keep_freed_memory();
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let (notes, room) = (Notes::default(), lanes::Room::new(args.width));
    let Args { source, ptx, live, control, .. } = args;
    selection.print(output, "functions", |module, functions, page| {
        if source {
            sources.learn_sizes(module);
        }
        notes.add_blanks(functions, source || ptx);
        for function in functions.iter().map(Function::fresh) {
            if output.json {
                page.item()?;
                CodeJson::new(&function, CodeColumns { source, ptx, live, control }).write(
                    |piece| {
                        page.repeat(piece);
                        page.pass_on()
                    },
                )?;
            } else {
                Speller::with(&function, output.colour, |speller| {
                    text::write(&args, &selection.workspace, &sources, &room, speller, page)
                })?;
            }
        }
        Ok(())
    })?;
    notes.print();
    sources.note_missing();
    room.note_if_short();
    Ok(())
}

/// glibc returns memory to the system after each large function, and the next one faults it in
/// again. Once it has seen a large block freed, it keeps twice as much (see `M_MMAP_THRESHOLD`).
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(8 << 20)));
}
