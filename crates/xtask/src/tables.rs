//! Regenerates the decode tables: gathers compiled code for an architecture, and runs `sassgen` on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use cubinscope_api::ImageKind;
use cubinscope_core::Workspace;

use crate::corpus::{self, ARCHITECTURES, Set};
use crate::shell::{command, root, run as run_command};
use crate::tools::{self, Toolkit};
use crate::wheels;

/// Real code from the oldest and the newest toolkit that the seed wheel was built with.
const SEED_LIBRARIES: [&str; 2] =
    ["bitsandbytes/libbitsandbytes_cuda118.dll", "bitsandbytes/libbitsandbytes_cuda130.dll"];

/// The options of `cargo xtask tables`.
#[derive(clap::Args)]
pub struct Args {
    /// Only these architectures, such as 75,90. Each starts from the tables of the older ones.
    #[arg(long, value_delimiter = ',')]
    sm: Vec<u32>,
}

pub fn run(args: Args) -> Result<()> {
    // Built once: it would be out of date again after each change to the tables.
    let program = tools::release_program("sassgen")?;
    for &sm in if args.sm.is_empty() { &ARCHITECTURES[..] } else { &args.sm } {
        let mut sources = corpus::build(Set::Seed, sm)?;
        for library in SEED_LIBRARIES {
            sources.push(wheels::library(library)?);
        }
        let code = gather_code(sm, &sources)?;
        for job in ["text", "roles"] {
            run_command(sassgen(&program, sm, &code, "answers")?.arg(job))?;
        }
    }
    Ok(())
}

/// The code sections for an architecture in some files, one after another.
pub fn gather_code(sm: u32, files: &[PathBuf]) -> Result<Vec<u8>> {
    let mut code = Vec::new();
    for file in files {
        append_code(&wheels::open(file)?, sm, &mut code)?;
    }
    Ok(code)
}

fn append_code(workspace: &Workspace, sm: u32, code: &mut Vec<u8>) -> Result<()> {
    for image in workspace.images().iter().filter(|image| image.kind == ImageKind::Cubin) {
        let module = workspace.module(image.index)?;
        for function in (0..module.names().count()).filter(|_| module.sm() == sm) {
            code.extend_from_slice(workspace.function(image.index, function)?.code().bytes());
        }
    }
    Ok(())
}

/// A command for `sassgen` that lacks only its job. nvdisasm's answers are kept in the folder `cache`.
pub fn sassgen(program: &Path, sm: u32, code: &[u8], cache: &str) -> Result<Command> {
    let cache = tools::folder(cache);
    let code_file = cache.join(format!("sm_{sm}.code"));
    fs::create_dir_all(&cache)?;
    fs::write(&code_file, code)?;
    let mut sassgen = command(program);
    sassgen.args(["--sm", &sm.to_string()]).arg("--code").arg(code_file).arg("--cache").arg(cache);
    sassgen.arg("--nvdisasm").arg(Toolkit::for_sm(sm).bin()?.join("nvdisasm"));
    sassgen.arg("--tables").arg(root().join("crates/sass/tables"));
    Ok(sassgen)
}
