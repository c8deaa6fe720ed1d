//! `cubinscope line`

mod address;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use cubinscope_api::words::file_name;
use cubinscope_api::{LineAnswer, LineStatus};
use cubinscope_core::{CodeAddress, LineSearch, short_name};

use crate::files;
use crate::output::Output;
use crate::selection::{Filters, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

#[derive(clap::Args)]
pub struct Args {
    /// A cubin, fatbin, PTX file, program, library, object, wheel, zip or folder.
    #[arg(value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    path: PathBuf,
    /// A source file's name, or any end of its path, and a line. Or an address, as
    /// compute-sanitizer and cuda-gdb print it.
    #[arg(value_name = "NAME.cu:N|KERNEL+0xOFFSET", value_parser = Question::parse)]
    question: Question,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

#[derive(Clone)]
enum Question {
    Line(String, u32),
    Address(CodeAddress),
}

impl Question {
    /// compute-sanitizer prints a line after an address, so the address is tried first.
    fn parse(text: &str) -> Result<Self> {
        if let Some(address) = CodeAddress::parse(text) {
            return Ok(Self::Address(address));
        }
        let (name, line) = parse_place(text)
            .map_err(|error| anyhow!("{error}, or an address such as kernel+0x1a0"))?;
        Ok(Self::Line(name, line))
    }
}

/// Also takes `a.cu:12:5` and `a.cu(12)`, as compilers print them.
pub fn parse_place(text: &str) -> Result<(String, u32)> {
    fn split(text: &str) -> Option<(&str, u32)> {
        let (name, line) = text.trim().trim_end_matches([')', ':']).rsplit_once([':', '('])?;
        Some((name, line.trim().parse().ok()?))
    }
    (split(text).map(|last| split(last.0).unwrap_or(last)))
        .filter(|&(name, line)| !name.is_empty() && line > 0)
        .map(|(name, line)| (name.to_owned(), line))
        .context("give a source file and a line from 1 up, such as kernel.cu:42")
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.filters.select(files::open(&[args.path])?, Wanted::Everything)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let (name, line) = match &args.question {
        Question::Line(name, line) => (name, *line),
        Question::Address(address) => return address::run(address, &selection, &sources, output),
    };
    let mut search = LineSearch::new(name, line);
    selection.each_module(
        |module, functions, emit| {
            let mut part = LineSearch::new(name, line);
            part.add(module, functions);
            sources.learn_sizes(module);
            emit(part)
        },
        |part| {
            search.merge(part);
            Ok(())
        },
    )?;
    if selection.is_by_name() {
        search.narrow();
    }
    let highest_lines = search.highest_lines();
    let answer = search.answer();
    if output.json {
        return output.print_json(&answer);
    }
    let mut text = output.text();
    let (style, status) = match answer.status {
        LineStatus::Code if answer.only_inlined => (Style::Good, "code, inlined"),
        LineStatus::Code => (Style::Good, "code"),
        LineStatus::NoCode => (Style::Warning, "no code"),
        LineStatus::NoLineInfo => (Style::Bad, "no line info"),
        LineStatus::UnknownFile => (Style::Bad, "unknown file"),
    };
    text.trusted(style, status).raw(": ");
    match answer.files.first() {
        Some(file) => {
            let source = sources.reaching(file, highest_lines[file]);
            text.put(Style::Good, format_args!("{}:{line}", file_name(file)));
            // The line is the user's, so one past the end says nothing of the file.
            if let Some(code) = source.as_ref().and_then(|source| source.line(line)) {
                text.spaces(2).put(Style::Heading, code.trim());
            }
            if let Some(next) = answer.next_line {
                text.newline().trusted(Style::Dim, "   next: ");
                sources.write_line(&mut text, file, next);
            }
        }
        None => _ = text.put(Style::Plain, format_args!("{name}:{line}")),
    }
    text.newline().newline().paragraph("", &answer.message);
    write_details(&mut text, &answer);
    output.print(&text)
}

fn write_details(text: &mut Text, answer: &LineAnswer) {
    if answer.status == LineStatus::NoLineInfo {
        text.newline().line_info_recipes();
    } else if !answer.locations.is_empty() {
        let mut table = Table::new([Left("ARCH"), Right("OFFSET"), Name("FUNCTION")]).grouped();
        for location in &answer.locations {
            let suffix = if location.inlined { "  (inlined)" } else { "" };
            table.row([
                Cell::new(location.arch),
                Cell::new(format_args!("{:04x}", location.offset)),
                Cell::function(&location.function, &short_name(&location.function), "")
                    .with_suffix(suffix),
            ]);
        }
        table.write(text.newline());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_as_compilers_print_them() {
        for text in [r"C:\a.cu:12", r"C:\a.cu:12:5:", r"C:\a.cu(12)"] {
            assert_eq!(parse_place(text).unwrap(), (r"C:\a.cu".to_owned(), 12));
        }
        for text in ["a.cu", "a.cu:0", "a.cu:-1", ":3", "a.cu:x"] {
            assert!(parse_place(text).is_err(), "{text}");
        }
    }
}
