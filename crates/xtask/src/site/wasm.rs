//! Compiling the page and the worker, with whatever toolchain can do it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, root, run};
use crate::tools;

const TARGET: &str = "wasm32-unknown-unknown";
const CONDA_RUST: &str = "1.96.0";

/// A wasm file, and the script that starts it. The script declares `wasm_bindgen`.
pub struct Module {
    pub wasm: Vec<u8>,
    pub glue: String,
}

/// A profile of `Cargo.toml`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Profile {
    Dev,
    Draft,
    Site,
}

/// Builds the page and the worker, in that order.
pub fn build(profile: Profile) -> Result<[Module; 2]> {
    let (name, folder) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Draft => ("draft", "draft"),
        Profile::Site => ("site", "site"),
    };
    // A folder of its own, so that two toolchains do not keep rebuilding each other's work.
    let target_dir = root().join("target/wasm");
    let mut cargo = cargo_for_wasm()?;
    cargo.args(["build", "--locked", "--profile", name, "--target", TARGET]);
    cargo.args(["--package", "cubinscope-web", "--package", "cubinscope-worker"]);
    if profile != Profile::Dev {
        // Searching names and unpacking gain from it, and every browser that runs the page has it.
        cargo.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS", "-C target-feature=+simd128");
    }
    run(cargo.arg("--target-dir").arg(&target_dir))?;
    let folder = target_dir.join(TARGET).join(folder);
    Ok([bind(&folder, "cubinscope_web")?, bind(&folder, "cubinscope_worker")?])
}

fn bind(folder: &Path, name: &str) -> Result<Module> {
    let (input, bound) = (folder.join(format!("{name}.wasm")), folder.join("bound"));
    let output = bound.join(format!("{name}_bg.wasm"));
    let modified = |path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    if modified(&output) < modified(&input) {
        let arguments = ["run", "--locked", "--quiet", "--package", "wasm-glue", "--"];
        run(command("cargo").args(arguments).arg(&input).arg(&bound))?;
    }
    Ok(Module {
        wasm: fs::read(&output).with_context(|| format!("could not read {}", output.display()))?,
        glue: fs::read_to_string(bound.join(format!("{name}.js")))?,
    })
}

/// The current toolchain if it has the wasm target or can get it, and else one from conda-forge.
pub fn cargo_for_wasm() -> Result<Command> {
    if has_target(Path::new("rustc")) {
        return Ok(command("cargo"));
    }
    let prefix = tools::folder("wasm-rust");
    let bin = prefix.join(if cfg!(windows) { "Library/bin" } else { "bin" });
    if !has_target(&bin.join("rustc")) {
        if run(command("rustup").args(["target", "add", TARGET])).is_ok() {
            return Ok(command("cargo"));
        }
        let packages = [format!("rust={CONDA_RUST}"), format!("rust-std-{TARGET}={CONDA_RUST}")];
        tools::conda_install(&prefix, &packages.each_ref().map(String::as_str)).with_context(
            || format!("this Rust cannot build for {TARGET}, and rustup could not add that"),
        )?;
    }
    let mut cargo = command(bin.join("cargo"));
    // Without this, that cargo would call the rustc on the path.
    cargo.env("RUSTC", bin.join("rustc"));
    Ok(cargo)
}

fn has_target(rustc: &Path) -> bool {
    let output = command(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    output
        .is_ok_and(|output| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}
