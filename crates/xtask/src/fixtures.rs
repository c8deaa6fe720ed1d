//! Rebuilds `tests/fixtures` from their recipe.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::{self, command, root};
use crate::tools::{self, Toolkit};

/// Binaries record where they were built, so that place is the same for everyone.
const NEUTRAL_FOLDER: &str = "/tmp/cubinscope";

pub fn run() -> Result<()> {
    let fixtures = root().join("tests/fixtures");
    let cuda11 = tools::folder("cuda11/nvidia/cuda_nvcc/bin");
    if !cuda11.exists() {
        tools::pip_install(&tools::folder("cuda11"), &["nvidia-cuda-nvcc-cu11==11.8.89"])?;
    }
    let libraries = tools::output(command("rustc").args(["--print", "target-libdir"]))?;
    let mut recipe = command("bash");
    recipe.arg(fixtures.join("build.sh")).current_dir(NEUTRAL_FOLDER).envs([
        ("CUDA11", cuda11),
        ("CUDA12", Toolkit::Cuda12.bin()?),
        ("CUDA13", Toolkit::Cuda13.bin()?),
        ("LLD", Path::new(libraries.trim()).join("../bin/rust-lld")),
        ("OUT", fixtures.clone()),
    ]);

    fs::create_dir(NEUTRAL_FOLDER).with_context(|| format!("could not create {NEUTRAL_FOLDER}"))?;
    for source in fs::read_dir(fixtures.join("src"))? {
        let source = source?;
        fs::copy(source.path(), Path::new(NEUTRAL_FOLDER).join(source.file_name()))?;
    }
    let built = shell::run(&mut recipe);
    fs::remove_dir_all(NEUTRAL_FOLDER)?;
    built?;
    for folder in ["answers", "cubins", "inputs", "loading"] {
        check_neutral(&fixtures.join(folder))?;
    }
    Ok(())
}

fn check_neutral(folder: &Path) -> Result<()> {
    for file in fs::read_dir(folder)? {
        let path = file?.path();
        let names_checkout = String::from_utf8_lossy(&fs::read(&path)?).contains("target/tools");
        ensure!(!names_checkout, "{} records the path of this checkout", path.display());
    }
    Ok(())
}
