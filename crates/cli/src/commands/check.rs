//! `cubinscope check`

mod baseline;
mod text;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cubinscope_api::FindingCode;
use cubinscope_core::mix::Pattern;
use cubinscope_core::{CheckOptions, Driver, Gpu};

use crate::gate::GateArgs;
use crate::launch::{LaunchArgs, PredictArgs};
use crate::output::Output;
use crate::parallel::Threads;
use crate::selection::{Files, Wanted};
use crate::sources::{SourceDirs, Sources};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Will it run on this GPU? A product such as "RTX 5090", or a compute capability. It may be repeated.
    #[arg(long, value_name = "NAME")]
    gpu: Vec<Gpu>,
    /// Will this driver load it? The CUDA version that nvidia-smi shows, or a driver such as 550.54.
    #[arg(long, value_name = "CUDA-VERSION")]
    driver: Option<Driver>,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    predict: PredictArgs,
    /// Fail if a function has more registers than this.
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=255))]
    max_registers: Option<u32>,
    /// Fail on findings with this code. It may be repeated, or be a list with commas.
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = code_parser())]
    deny: Vec<FindingCode>,
    /// Fail if a function has no opcode that this matches, such as HMMA, or of this class. It may be repeated.
    #[arg(long, value_name = "REGEX")]
    require: Vec<Pattern>,
    /// Fail if a function has one, such as 'LDL|STL', or a class such as fp64. It may be repeated.
    #[arg(long, value_name = "REGEX")]
    forbid: Vec<Pattern>,
    /// Count only what is new or worse than in this older binary, or in its saved `check --json`.
    #[arg(long, value_name = "OLD-FILE", value_hint = clap::ValueHint::AnyPath)]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    /// Print every finding, not only the weightiest.
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    source_dirs: SourceDirs,
}

fn code_parser() -> impl TypedValueParser<Value = FindingCode> {
    PossibleValuesParser::new(FindingCode::ALL.map(FindingCode::name)).try_map(|name| {
        FindingCode::ALL.into_iter().find(|code| code.name() == name).context("no such code")
    })
}

pub fn run(args: Args, output: &mut Output) -> Result<()> {
    let mut selection = args.files.open(Wanted::Everything)?;
    let options = CheckOptions {
        gpus: args.gpu,
        driver: args.driver,
        launch: args.launch.options(),
        predict: args.predict.options(),
        max_registers: args.max_registers,
        deny: args.deny,
        require: args.require,
        forbid: args.forbid,
    };
    let read = |path| baseline::read(path, args.files.filters.arch, &options);
    let baseline = args.baseline.as_deref().map(read).transpose().context("--baseline")?;
    let report = selection.check(&options, baseline.as_ref(), &Threads)?;
    args.gate.settle(report.failed, &report.unchecked, output);
    if output.json {
        return output.print_json(&report);
    }
    let sources = Sources::new(&args.source_dirs, &selection.workspace)?;
    let printer = text::Printer { options: &options, shows_all: args.all, sources };
    output.print(printer.write(&mut output.text(), &report))
}
