//! `cubinscope ptx`

use std::ops::Range;

use anyhow::Result;
use cubinscope_api::Target;
use cubinscope_core::PtxView;
use serde::Serialize;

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

#[derive(Serialize)]
struct Image<'a> {
    index: usize,
    arch: Option<Target>,
    /// The whole module, whatever `--kernel` says, so that line numbers hold.
    text: &'a str,
    functions: Vec<Function<'a>>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    first_line: u32,
    last_line: u32,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Ptx)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let found = selection.print(output, "images", |module, _, page| {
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
                    .map(|(name, lines)| Function {
                        name,
                        first_line: lines.start,
                        last_line: lines.end - 1,
                    })
                    .collect();
                page.json(&Image { index, arch, text: ptx.text(), functions });
                continue;
            }
            page.trusted(Style::Dim, "// ");
            page.image_line(Style::Heading, module.image());
            let ranges = match selection.is_by_name() {
                true => chosen.into_iter().map(|(_, lines)| lines).collect(),
                false => ptx.ranges().to_vec(),
            };
            for lines in ranges {
                write_lines(&ptx, lines, args.source.then_some(&sources), output.colour, page)?;
            }
        }
        Ok(())
    })?;
    if !found {
        status::note(
            "There is no PTX here. To keep it, build with -lineinfo, or with -gencode arch=compute_90,code=compute_90.",
        );
    }
    sources.note_missing();
    Ok(())
}

fn write_lines(
    ptx: &PtxView,
    lines: Range<u32>,
    sources: Option<&Sources>,
    colour: bool,
    page: &mut Page,
) -> Result<()> {
    let mut shown = None;
    for number in lines {
        if let Some(sources) = sources
            && let Some((file, line)) = ptx.chain(number).next()
            && shown.replace((file, line)) != Some((file, line))
        {
            sources.write_line(page.trusted(Style::Dim, "// "), file, line);
            page.newline();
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
