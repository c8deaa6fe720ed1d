//! `cubinscope loops`

use anyhow::Result;
use cubinscope_api::words::{counted, file_name, listed};
use cubinscope_api::{Loop, TokenKind};
use cubinscope_core::{Function, own_frame};

use super::sass::{Notes, write_heading};
use crate::output::Output;
use crate::selection::{Files, Page, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::text::{Style, Text};

const INDENT: usize = 4;
const MOST_WAITS: usize = 12;
/// The longest title of a fact, and a gap.
const TITLE_WIDTH: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let notes = Notes::default();
    let has_any = selection.print(output, "functions", |module, functions, page| {
        sources.learn_sizes(module);
        notes.add_blanks(functions, !output.json);
        for function in functions.iter().map(Function::fresh) {
            if output.json {
                page.item()?.json(&function.describe_loops());
            } else {
                write_function(&function, &sources, page)?;
            }
        }
        Ok(())
    })?;
    if !has_any && !output.json {
        output.print(output.text().raw("No loops.\n"))?;
    }
    notes.print();
    sources.note_missing();
    Ok(())
}

/// A function without loops is left out.
fn write_function(function: &Function, sources: &Sources, page: &mut Page) -> Result<()> {
    let (loops, unsure) = (function.loops(), function.unsure_offsets());
    if loops.is_empty() && unsure.is_empty() {
        return Ok(());
    }
    page.item()?;
    write_heading(function, page);
    if let Some(first) = unsure.first() {
        let count = counted(unsure.len() as u32, "unknown instruction");
        let warning = format_args!("Unsure: {count}, first at {first:04x}, may hide a loop.");
        page.put(Style::Warning, warning).newline();
    }
    let (waits, working): (Vec<_>, Vec<_>) = loops.iter().partition(|found| found.is_wait);
    for found in working {
        write_loop(found, sources, page.newline());
    }
    if !waits.is_empty() {
        let headers = listed(waits.iter().map(|found| format!("{:04x}", found.header)), MOST_WAITS);
        page.newline().paragraph("Loops that only wait: ", &format!("at {headers}."));
    }
    Ok(())
}

fn write_loop(found: &Loop, sources: &Sources, text: &mut Text) {
    let indent = INDENT * (found.depth as usize - 1);
    let place = format_args!("loop at {:04x}", found.header);
    text.spaces(indent).put(Style::Token(TokenKind::Label), place);
    if let Some(own) = own_frame(found.source.iter().map(|frame| &*frame.file)) {
        sources.write_line(text.spaces(2), &found.source[own].file, found.source[own].line);
        if own > 0 {
            let (file, line) = (file_name(&found.source[0].file), found.source[0].line);
            text.put(Style::Dim, format_args!("  inlined from {file}:{line}"));
        }
    }
    text.newline().spaces(indent + 2).put(Style::Heading, found.headline()).newline();
    for (title, words) in [("Mix", found.mix_in_words())].into_iter().chain(found.facts()) {
        text.paragraph(&format!("{:indent$}  {title:TITLE_WIDTH$}", ""), &words);
    }
}
