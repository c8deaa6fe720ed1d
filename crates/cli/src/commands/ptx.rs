//! `cubinscope ptx`

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use cubinscope_api::{PtxFunction, PtxImage};
use cubinscope_core::{Function, PtxView};

use crate::output::Output;
use crate::selection::{Files, Page, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::status;
use crate::text::Style;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Show the source line above the PTX that it became, as a comment.
    #[arg(long, short)]
    source: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Ptx)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let lacks_lines = AtomicBool::new(false);
    let found = selection.print(output, "images", |module, functions, page| {
        if args.source {
            sources.learn_sizes(module);
        }
        let (index, arch) = (module.image().index, module.image().arch);
        for ptx in module.ptx() {
            let chosen: Vec<_> =
                ptx.functions().filter(|(name, _)| selection.has_function(name)).collect();
            if selection.is_by_name() && chosen.is_empty() {
                continue;
            }
            page.item()?;
            if output.json {
                let functions = (chosen.into_iter())
                    .map(|(name, lines)| PtxFunction {
                        name,
                        first_line: lines.start,
                        last_line: lines.end - 1,
                    })
                    .collect();
                page.json(&PtxImage { index, arch, text: ptx.text(), functions });
                continue;
            }
            page.trusted(Style::Dim, "// ");
            page.image_line(Style::Heading, module.image());
            let mut ranges = ptx.ranges().to_vec();
            if selection.is_by_name() {
                ranges = chosen.into_iter().map(|(_, lines)| lines).collect();
            }
            let annotation = args.source.then(|| Annotation::new(&ptx, functions, &sources));
            if annotation.as_ref().is_some_and(|annotation| !annotation.has_lines()) {
                lacks_lines.store(true, Ordering::Relaxed);
            }
            for lines in ranges {
                write_lines(&ptx, lines, annotation.as_ref(), output.colour, page)?;
            }
        }
        Ok(())
    })?;
    if !found {
        status::note(
            "There is no PTX here. To keep it, build with -lineinfo, or with -gencode arch=compute_90,code=compute_90.",
        );
    }
    if lacks_lines.into_inner() {
        status::note("Some of this PTX has no source lines. To get them, build with -lineinfo.");
    }
    sources.note_missing();
    Ok(())
}

/// The source line of each line of one PTX text.
struct Annotation<'a> {
    ptx: &'a PtxView,
    sources: &'a Sources<'a>,
    /// For a cubin's own copy, which has no `.loc`.
    inferred: HashMap<u32, (&'a str, u32)>,
}

impl<'a> Annotation<'a> {
    fn new(ptx: &'a PtxView, functions: &'a [Function], sources: &'a Sources<'a>) -> Self {
        let mut inferred = HashMap::new();
        if let Some(any) = functions.first().filter(|_| !ptx.has_source_lines()) {
            for (number, chain) in ptx.infer_sources(functions) {
                if let Some(frame) = any.chain(Some(chain)).next() {
                    inferred.insert(number, (frame.file, frame.line));
                }
            }
        }
        Self { ptx, sources, inferred }
    }

    fn has_lines(&self) -> bool {
        self.ptx.has_source_lines() || !self.inferred.is_empty()
    }

    fn place(&self, number: u32) -> Option<(&'a str, u32)> {
        self.ptx.chain(number).next().or(self.inferred.get(&number).copied())
    }
}

fn write_lines(
    ptx: &PtxView,
    lines: Range<u32>,
    annotation: Option<&Annotation>,
    colour: bool,
    page: &mut Page,
) -> Result<()> {
    let mut shown = None;
    for number in lines {
        if let Some(annotation) = annotation {
            let place = annotation.place(number);
            if let Some((file, line)) = place.filter(|_| place != shown) {
                annotation.sources.write_line(page.trusted(Style::Dim, "// "), file, line);
                page.newline();
                shown = place;
            } else if place.is_none() && shown.is_some() && ptx.is_statement(number) {
                page.trusted(Style::Dim, "// source line unknown").newline();
                shown = None;
            }
        }
        if colour {
            ptx.tokens(number, |kind, text| _ = page.put(Style::Token(kind), text));
        } else {
            page.put(Style::Plain, ptx.line(number));
        }
        page.newline();
        page.pass_on()?;
    }
    Ok(())
}
