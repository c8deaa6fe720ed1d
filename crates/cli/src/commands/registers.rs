//! `cubinscope registers`

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use cubinscope_api::code::{FunctionRegisters, HeldRegisters};
use cubinscope_api::words::{counted, file_name, listed};
use cubinscope_api::{Location, Loop, TokenKind};
use cubinscope_core::{Function, PathMatch, match_path, own_frame};

use super::line::parse_place;
use super::sass::{Notes, write_heading};
use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::table::Column::{Left, Quote, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

const MOST_LINES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Look at this offset, such as 0x1a0, or at the busiest instruction of NAME.cu:N [default: the peak].
    #[arg(long, value_name = "PLACE", value_parser = Place::parse)]
    at: Option<Place>,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

/// An instruction, or a source line.
#[derive(Clone)]
pub enum Place {
    Offset(u32),
    Line(String, u32),
}

impl Place {
    /// An offset is hexadecimal with or without its `0x`, as `sass` prints it.
    pub fn parse(text: &str) -> Result<Self> {
        if let Ok(offset) = u32::from_str_radix(text.trim_start_matches("0x"), 16) {
            return Ok(Self::Offset(offset));
        }
        let (name, line) = parse_place(text)
            .ok()
            .context("give an offset such as 0x1a0, or a line such as kernel.cu:42")?;
        Ok(Self::Line(name, line))
    }

    pub fn names_loop(&self, found: &Loop) -> bool {
        match self {
            Self::Offset(offset) => found.header == *offset,
            Self::Line(name, line) => found.source.iter().any(|frame| {
                frame.line == *line && match_path(name, [&*frame.file]) != PathMatch::Missing
            }),
        }
    }

    fn rows(&self, function: &Function) -> Vec<usize> {
        match self {
            Self::Offset(offset) => Vec::from_iter(function.code().index_at(*offset)),
            Self::Line(name, line) => function.rows_of_line(name, *line),
        }
    }
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let (notes, has_place) = (Notes::default(), AtomicBool::new(args.at.is_none()));
    selection.print(output, "functions", |module, functions, page| {
        sources.learn_sizes(module);
        notes.add_blanks(functions, true);
        let decoded = functions.iter().filter(|function| function.code().has_tables());
        for function in decoded.map(Function::fresh) {
            let rows = match &args.at {
                Some(place) => place.rows(&function),
                None => Vec::from_iter(0..function.code().unpadded_len()),
            };
            let Some(row) = function.busiest_row(rows) else { continue };
            has_place.store(true, Relaxed);
            let held = function.held_registers(row);
            page.item()?;
            if output.json {
                page.json(&FunctionRegisters { id: function.id(), held });
            } else {
                write_heading(&function, page);
                write(&held, args.at.is_none(), &sources, page);
            }
        }
        Ok(())
    })?;
    notes.print();
    sources.note_missing();
    ensure!(has_place.into_inner(), "No function has an instruction at the place that --at names.");
    Ok(())
}

fn write(held: &HeldRegisters, is_peak: bool, sources: &Sources, text: &mut Text) {
    let which = if is_peak { ", the peak" } else { "" };
    let live = counted(held.live.into(), "live register");
    text.put(Style::Heading, format_args!("At {:04x}{which}: {live}", held.offset));
    if held.spilled > 0 {
        text.put(Style::Warning, format_args!(" and {} spilled", held.spilled));
    }
    if !held.unsure_at.is_empty() {
        text.trusted(Style::Warning, " (unsure: some instructions are unknown)");
    }
    text.newline();
    if let Some(own) = own_frame(held.source.iter().map(|frame| &*frame.file)) {
        sources.write_line(text, &held.source[own].file, held.source[own].line);
        text.newline();
    }
    let mut table =
        Table::new([Right("GENERAL"), Left("PRODUCED BY"), Left("REGISTERS"), Quote("SOURCE")]);
    let place = |at: &Location| format!("{}:{}", file_name(&at.file), at.line);
    for group in &held.groups {
        let lines = listed(group.source.iter().map(place), MOST_LINES);
        // Of a sum that one line clears and a later one adds to, the later says more.
        let quote = group.source.last().and_then(|at| sources.line(&at.file, at.line));
        table.row([
            Cell::new(group.general),
            Cell::styled(Style::Token(TokenKind::Label), group.note.as_ref().unwrap_or(&lines)),
            Cell::styled(Style::Token(TokenKind::Register), as_ranges(&group.registers)),
            Cell::new(quote.unwrap_or_default()),
        ]);
    }
    table.write(text);
}

/// `R4-R7 R9 P0`
fn as_ranges(names: &[String]) -> String {
    fn split(name: &str) -> (&str, u32) {
        let file = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        (file, name[file.len()..].parse().unwrap_or_default())
    }
    let follows = |one: &String, next: &String| (split(one).0, split(one).1 + 1) == split(next);
    let ranges = names.chunk_by(follows).map(|run| match run {
        [first, _, .., last] => format!("{first}-{last}"),
        _ => run.join(" "),
    });
    ranges.collect::<Vec<_>>().join(" ")
}
