//! `cubinscope predict`

mod text;

use anyhow::{Result, bail};
use cubinscope_api::prediction::{Prediction, PredictionList};
use cubinscope_core::{Function, PredictOptions, PredictionRun};

use self::text::Printer;
use crate::launch::{LaunchArgs, PredictArgs};
use crate::output::Output;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};
use crate::status;

/// The steps between two looks at the progress bar.
const SLICE: u64 = 1 << 20;
const PERCENT: u64 = 100;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    predict: PredictArgs,
    /// List every instruction with its counts, instead of the accesses of each line.
    #[arg(long)]
    sass: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

pub fn run(args: Args, output: &Output) -> Result<()> {
    let selection = args.files.open(Wanted::Cubins)?;
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let (launch, options): (_, PredictOptions) = (args.launch.options(), args.predict.options());
    let (mut launches, mut refusals) = (Vec::new(), Vec::new());
    let mut has_any = false;
    selection.each_module(
        |module, functions, emit| {
            sources.learn_sizes(module);
            for function in functions {
                if let Some(refusal) = function.why_unpredictable() {
                    emit(Err((function.is_kernel(), refusal.to_string())))?;
                    continue;
                }
                let run = selection.workspace.start_prediction(function, &launch, &options)?;
                emit(Ok((function.fresh(), finish(run, functions.len() == 1))))?;
            }
            Ok(())
        },
        |result: Result<(Function, Prediction), _>| {
            match result {
                Ok((_, prediction)) if output.json => launches.push(prediction),
                Ok((kernel, prediction)) => {
                    let mut text = output.text();
                    if has_any {
                        text.newline();
                    }
                    let printer =
                        Printer { kernel: &kernel, prediction: &prediction, sources: &sources };
                    printer.write(&mut text, args.sass);
                    output.print(&text)?;
                }
                Err(refusal) => {
                    if !refusals.contains(&refusal) {
                        refusals.push(refusal);
                    }
                    return Ok(());
                }
            }
            has_any = true;
            Ok(())
        },
    )?;
    if !has_any {
        let refusal = refusals.iter().max_by_key(|(is_kernel, _)| is_kernel);
        bail!("{}", refusal.map_or("There is no kernel to run.", |(_, message)| message));
    }
    for (_, message) in refusals.iter().filter(|(is_kernel, _)| *is_kernel) {
        status::note(message);
    }
    if output.json {
        return output.print_json(&PredictionList { launches });
    }
    sources.note_missing();
    Ok(())
}

fn finish(mut run: PredictionRun, shows_progress: bool) -> Prediction {
    while !run.advance(SLICE) {
        if shows_progress {
            status::progress("Running", (run.progress() * PERCENT as f64) as u64, PERCENT);
        }
    }
    run.finish()
}
