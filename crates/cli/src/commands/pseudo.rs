//! `cubinscope pseudo`

use anyhow::Result;
use cubinscope_api::words::counted;
use cubinscope_core::{CudaFile, CudaPart, Function};

use super::sass::write_heading;
use crate::output::Output;
use crate::selection::{Files, Page, Selection, Wanted};
use crate::status;
use crate::text::Style;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print one .cu file that nvcc compiles: the same statements, with the casts and helpers that they need.
    #[arg(long)]
    compilable: bool,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    if args.compilable && !output.json {
        return print_file(&selection, output);
    }
    selection.print(output, "functions", |_, functions, page| {
        for function in functions.iter().map(Function::fresh) {
            if !output.json {
                write_function(&function, page)?;
            } else if args.compilable {
                page.item()?.json(&function.compilable_pseudo());
            } else {
                page.item()?.json(&function.pseudo());
            }
        }
        Ok(())
    })?;
    Ok(())
}

fn write_function(function: &Function, page: &mut Page) -> Result<()> {
    let pseudo = function.pseudo();
    page.item()?;
    write_heading(function, page);
    if pseudo.unlifted > 0 {
        let count = counted(pseudo.unlifted, "instruction");
        page.put(Style::Warning, format_args!("Left as SASS: {count}.")).newline();
    }
    page.newline();
    for line in pseudo.text.lines() {
        page.put_str(Style::Plain, line).newline();
    }
    Ok(())
}

fn print_file(selection: &Selection, output: &Output) -> Result<()> {
    let mut file = CudaFile::default();
    let (mut repeated, mut left_out) = (0, Vec::new());
    output.write(CudaFile::START.as_bytes())?;
    selection.each_module(
        |_, functions, emit| functions.iter().try_for_each(|it| emit(it.fresh().compilable_part())),
        |part: CudaPart| {
            let mut text = String::new();
            if !file.add(&part, &mut text) {
                repeated += 1;
            } else if let Some(reason) = part.why_not() {
                left_out.push((part.symbol, reason));
            }
            output.write(text.as_bytes())
        },
    )?;
    if let Some((symbol, reason)) = left_out.first() {
        let count = counted(left_out.len() as u32, "function");
        status::warn(format_args!("Under `#if 0`: {count}. The first is {symbol}: {reason}."));
    }
    if repeated > 0 {
        let count = counted(repeated, "function");
        status::note(format_args!(
            "Left out: {count} whose name an earlier image has too. Choose with --arch or --image."
        ));
    }
    Ok(())
}
