//! `cubinscope count`

mod tree;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Result, ensure};
use cubinscope_api::words::{count, counted, file_name, listed, percent};
use cubinscope_api::{CountRow, Counts, TokenKind};
use cubinscope_core::mix::Pattern;
use cubinscope_core::{Count, CountBy, short_name};

use super::registers::Place;
use super::sass::Notes;
use crate::output::Output;
use crate::selection::{Files, Selection, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::status;
use crate::table::Column::{Left, Name, Quote, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// What to add up by.
    #[arg(long, value_enum, default_value_t = By::Opcode)]
    by: By,
    /// Only the opcodes that this matches, such as 'LDG.*128', or classes, such as 'tensor|atomic|fp64'.
    #[arg(long = "match", value_name = "REGEX")]
    pattern: Option<Pattern>,
    /// Only the code of this loop: its offset as `loops` prints it, or its line as NAME.cu:N.
    #[arg(long = "loop", value_name = "PLACE", value_parser = Place::parse)]
    within: Option<Place>,
    /// With --by line, count inlined code on the line of the outermost call.
    #[arg(long)]
    call_site: bool,
    /// Show only the N largest rows; 0 is all. JSON has all.
    #[arg(long, value_name = "N", default_value_t = 50)]
    top: usize,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum By {
    /// The opcode with its modifiers.
    Opcode,
    /// The kind of work, such as fp32 or global-memory.
    Class,
    /// The function, over all images that hold it.
    Kernel,
    /// The source line, with the widths of its accesses.
    Line,
    /// A tree of the inlined functions, with their spills and samples.
    Inlined,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    ensure!(!args.call_site || args.by == By::Line, "--call-site goes with --by line.");
    let by = match args.by {
        By::Opcode => CountBy::Opcode,
        By::Class => CountBy::Class,
        By::Kernel => CountBy::Kernel,
        By::Line if args.call_site => CountBy::CallSite,
        By::Line => CountBy::Line,
        By::Inlined => CountBy::Inlined,
    };
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let new_count = || Count::new(&selection.workspace, by, args.pattern.as_ref());
    let (mut whole, notes) = (new_count(), Notes::default());
    let has_loop = AtomicBool::new(args.within.is_none());
    selection.each_module(
        |_, functions, emit| {
            notes.add_blanks(functions, matches!(args.by, By::Line | By::Inlined));
            let mut part = new_count();
            for function in functions {
                let Some(place) = &args.within else {
                    part.add(function, None);
                    continue;
                };
                let function = function.fresh();
                let rows = function.rows_in_loops(|found| place.names_loop(found));
                has_loop.fetch_or(!rows.is_empty(), Relaxed);
                part.add(&function, Some(&rows));
            }
            emit(part)
        },
        |part| {
            whole.merge(part);
            Ok(())
        },
    )?;
    ensure!(
        has_loop.into_inner(),
        "No function has a loop at the place that --loop names. `loops` lists them."
    );
    let counts = whole.finish();
    if output.json {
        output.print_json(&counts)?;
    } else {
        let mut text = output.text();
        write(&args, &counts, &sources, &mut text);
        output.print(&text)?;
        note_architectures(&selection);
    }
    if counts.undecoded > 0 && args.pattern.is_some() {
        let words = count(counts.undecoded);
        status::warn(format_args!("Instructions that are not decoded cannot match: {words}."));
    }
    notes.print();
    sources.note_missing();
    Ok(())
}

fn write(args: &Args, counts: &Counts, sources: &Sources, text: &mut Text) {
    if counts.rows.is_empty() {
        text.raw(if args.pattern.is_some() {
            "No instruction matches.\n"
        } else {
            "No instructions.\n"
        });
        return;
    }
    let top = if args.top == 0 { usize::MAX } else { args.top };
    let (left_out, noun) = if args.by == By::Inlined {
        (tree::write(&counts.tree, top, text), "function")
    } else {
        write_rows(args.by, counts, top, sources, text)
    };
    let (total, rows) = (count(counts.instructions), counted(counts.rows.len() as u32, noun));
    let instructions = if counts.instructions == 1 { "instruction" } else { "instructions" };
    text.put(Style::Heading, format_args!("{total} {instructions} in {rows}."));
    if left_out > 0 {
        let left_out = counted(left_out as u32, "smaller row");
        text.put(Style::Dim, format_args!(" Not shown: {left_out}; see all with --top 0."));
    }
    text.newline();
}

/// Gives how many rows were left out, and the word for one.
fn write_rows(
    by: By,
    counts: &Counts,
    top: usize,
    sources: &Sources,
    text: &mut Text,
) -> (usize, &'static str) {
    let (key_column, noun) = match by {
        By::Opcode => (Left("OPCODE"), "opcode"),
        By::Class => (Left("CLASS"), "kind"),
        By::Kernel | By::Inlined => (Name("FUNCTION"), "function"),
        By::Line => (Quote("SOURCE"), "line"),
    };
    let mut table =
        Table::new([Right("COUNT"), Right("SHARE"), Left("LINE"), Left("ACCESSES"), key_column]);
    for row @ CountRow { key, instructions, .. } in counts.rows.iter().take(top) {
        let (line, last) = match (by, &row.location) {
            (By::Line, Some(at)) => (
                format!("{}:{}", file_name(&at.file), at.line),
                Cell::new(sources.line(&at.file, at.line).unwrap_or_default()),
            ),
            (By::Line, None) => (key.clone(), Cell::new("")),
            (By::Kernel, _) => (String::new(), Cell::function(key, &short_name(key), "")),
            _ => (String::new(), Cell::new(key)),
        };
        let mut accesses = row.accesses.iter().flatten().map(Cell::new);
        table.row([
            Cell::new(count(*instructions)),
            Cell::styled(Style::Dim, percent(*instructions, counts.instructions)),
            Cell::styled(Style::Token(TokenKind::Label), line),
            accesses.next().unwrap_or(Cell::new("")),
            last,
        ]);
        for more in accesses {
            table.row([Cell::new(""), Cell::new(""), Cell::new(""), more, Cell::new("")]);
        }
    }
    table.write(text);
    (counts.rows.len().saturating_sub(top), noun)
}

fn note_architectures(selection: &Selection) {
    let mut targets: Vec<_> = selection.images().filter_map(|image| image.arch).collect();
    targets.sort_unstable();
    targets.dedup();
    if targets.len() > 1 {
        let targets = listed(targets.iter().map(ToString::to_string), usize::MAX);
        status::note(format_args!("These counts add up {targets}. Choose one with --arch."));
    }
}
