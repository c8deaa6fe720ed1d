//! The command line: it paints what the core returns, as aligned text or as JSON.

mod commands;
mod files;
mod gate;
mod launch;
mod output;
mod parallel;
mod prose;
mod selection;
mod sources;
mod status;
mod table;
mod text;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, io};

use clap::{ColorChoice, Parser, Subcommand};

use commands::Command;
use output::Output;

/// Shows what the compiler made of your CUDA code, with no GPU and no NVIDIA tool.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of text.
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// When to use colour. `auto` honours NO_COLOR.
    #[arg(long, global = true, value_name = "WHEN", default_value_t, display_order = 100)]
    color: ColorChoice,
    /// Search all of a large library's data for cubins, fatbins and PTX that it holds as arrays.
    #[arg(long, global = true, display_order = 100)]
    search_all: bool,
}

const AFTER_HELP: &str = "\
Start with:
  cubinscope open a.out --watch
  cubinscope resources a.out
  cubinscope check a.out --gpu 'RTX 5090'
  cubinscope sass a.out --kernel saxpy --source

Exit status: 0 done; 1 a gate that you asked for failed; 2 wrong usage, unreadable input,
or a gate that could not check everything.";

fn main() -> ExitCode {
    let cli = Cli::parse_from(arguments());
    files::SEARCHES_ALL.store(cli.search_all, Relaxed);
    let mut output = Output::new(cli.json, cli.color);
    let result = cli.command.run(&mut output);
    status::clear_progress();
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            status::error(format_args!("{error:#}"));
            ExitCode::from(2)
        }
        _ => match output.gate_incomplete {
            Some(message) => {
                status::error(message);
                ExitCode::from(2)
            }
            None => ExitCode::from(u8::from(output.gate_failed)),
        },
    }
}

/// `cubinscope FILE` stands for `cubinscope open FILE`. A word that is no path stays a mistyped command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<_> = env::args_os().collect();
    let mut words = arguments.iter().skip(1).map(|word| word.to_string_lossy());
    let is_path = |word: &str| Path::new(word).exists() || word.contains(['.', '/', '\\']);
    if let Some(first) = words.find(|word| !word.starts_with('-'))
        && first != "help"
        && !Command::has_subcommand(&first)
        && is_path(&first)
    {
        arguments.insert(1, "open".into());
    }
    arguments
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
