//! `cubinscope extract`

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cubinscope_api::words::{counted, file_name, size};
use cubinscope_api::{Disclosure, Extraction, ImageKind, embed_snippet};
use cubinscope_core::{Extract, is_named_like_source, short_name};

use crate::output::Output;
use crate::selection::{Files, Selection, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::text::{Style, Text};
use crate::{files, status};

/// How many names and paths the text shows under each heading. The JSON has all.
const MOST_SHOWN: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// The zip to write.
    #[arg(long, short, value_name = "OUT.zip")]
    output: PathBuf,
    #[command(flatten)]
    source_dirs: SourceDirs,
    /// Leave the source text out.
    #[arg(long)]
    no_sources: bool,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let target = &args.output;
    ensure!(!target.exists() || target.is_file(), "{} is not a regular file.", target.display());
    let is_input = files::is_among(target, &args.files.paths);
    ensure!(
        !is_input,
        "The zip would replace {}, one of the files that it is cut from.",
        target.display()
    );
    let mut selection = args.files.open(Wanted::Everything)?;
    let all = selection.images().count();
    selection.retain(|image| matches!(image.kind, ImageKind::Cubin | ImageKind::Ptx));
    ensure!(selection.images().next().is_some(), "There is no cubin or PTX to extract.");
    if let others @ 1.. = all - selection.images().count() {
        let others = counted(others as u32, "image");
        status::warn(format_args!("The zip takes only cubins and PTX, and leaves out {others}."));
    }

    // A file without a name cannot be left behind, even by Ctrl-C.
    let failed = || format!("cannot write {}", target.display());
    let folder = std::path::absolute(target).with_context(failed)?.with_file_name("");
    let mut zip = tempfile::tempfile_in(&folder).with_context(failed)?;
    let disclosure = write(&args, &selection, &zip)?;
    ensure!(
        !is_source(target, &disclosure.paths),
        "The zip would replace {}, which is a source file.",
        target.display()
    );
    publish(&mut zip, &folder, target).with_context(failed)?;

    let kernel = disclosure.functions.first().filter(|_| selection.is_by_name());
    let arch = args.files.filters.arch.map(String::from);
    let zip = args.output.file_name().unwrap_or_default().to_string_lossy();
    let snippet = embed_snippet(&[
        ("src", Some(zip.as_ref())),
        ("kernel", kernel.map(String::as_str)),
        ("arch", arch.as_deref()),
    ]);
    if output.json {
        return output.print_json(&Extraction { disclosure: &disclosure, snippet: &snippet });
    }
    let mut text = output.text();
    let (files, bytes) = (disclosure.files.len() as u32, fs::metadata(&args.output)?.len());
    let written =
        format!("{}: {}, {}.", args.output.display(), counted(files, "file"), size(bytes));
    text.put(Style::Heading, written).raw(" Whoever gets it can read:\n");
    describe(&disclosure, !args.no_sources, &mut text);
    text.newline().trusted(Style::Heading, "To show it in a page:\n");
    for line in snippet.lines() {
        text.spaces(2).put(Style::Plain, line).newline();
    }
    output.print(&text)
}

fn write(args: &Args, selection: &Selection, file: &File) -> Result<Disclosure> {
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let what = Extract {
        is_wanted: &|name| selection.has_function(name),
        source: &|path| if args.no_sources { None } else { sources.read(path) },
    };
    let total = selection.images().count() as u64;
    let images = selection.images().zip(0..).map(|(image, done)| {
        status::progress("Packing", done, total);
        image.index
    });
    Ok(selection.workspace.extract(images, &what, BufWriter::new(file))?)
}

/// Whether a file is there that is named like source, or like one that the build recorded.
fn is_source(target: &Path, recorded: &[String]) -> bool {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let is_recorded = recorded.iter().any(|path| file_name(path).eq_ignore_ascii_case(&name));
    target.exists() && (is_recorded || is_named_like_source(&name))
}

/// Gives the finished zip its name in one step, so that `target` is never half-written.
fn publish(zip: &mut File, folder: &Path, target: &Path) -> io::Result<()> {
    // `File::create_new` gives the permissions of any new file, where the default is private.
    let mut named = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    zip.rewind()?;
    io::copy(zip, named.as_file_mut())?;
    named.persist(target)?;
    Ok(())
}

fn describe(disclosure: &Disclosure, wants_sources: bool, text: &mut Text) {
    let mut list = |title: &str, items: &[String], spell: fn(&str) -> String| {
        if !items.is_empty() {
            text.newline().trusted(Style::Heading, title).newline();
        }
        for item in items.iter().take(MOST_SHOWN) {
            text.spaces(2).put(Style::Plain, format_args!("{:.200}", spell(item))).newline();
        }
        if let more @ 1.. = items.len().saturating_sub(MOST_SHOWN) {
            text.put(Style::Dim, format_args!("  and {more} more, which --json lists")).newline();
        }
    };
    list("The code of", &disclosure.functions, short_name);
    list(
        "The code of the other functions in the same images",
        &disclosure.other_functions,
        short_name,
    );
    list("The whole text of", &disclosure.sources, str::to_owned);
    list("The paths that the build recorded", &disclosure.paths, str::to_owned);
    if wants_sources {
        let title = "Left out, because they were not found; name their folder with --source-dir";
        list(title, &disclosure.missing_sources, str::to_owned);
    }
}
