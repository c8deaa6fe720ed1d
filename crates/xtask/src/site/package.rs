//! The program with the page inside it, and the Python package around that.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, root, run};
use crate::tools;

/// A new release of a linter brings new warnings, so each has a fixed version.
const LINTERS: &[&str] = &["ruff==0.17.8", "mypy==2.5.0", "maturin==1.17.0"];
const TEST_PACKAGES: &[&str] = &["pytest", "triton==3.9.0; sys_platform == 'linux'"];

/// Where the tests install the wheel. `tests/browser/program.js` knows it too.
const ENVIRONMENT: &str = "target/venv";
const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

/// Copies a built site to where the feature `page` and the Python package take it from.
pub fn place_page(site: &Path) -> Result<()> {
    let page = root().join("crates/cli/page");
    if page.exists() {
        fs::remove_dir_all(&page)?;
    }
    copy_folder(site, &page)?;
    fs::copy(site.join("cubinscope.js"), root().join("pkg/python/cubinscope/cubinscope.js"))?;
    Ok(())
}

/// The copies are new files, which makes cargo build the program again.
fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        } else {
            fs::write(to.join(entry.file_name()), fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

pub fn install(site: &Path) -> Result<()> {
    place_page(site)?;
    let options = ["--locked", "--force", "--path", "crates/cli", "--features", "page"];
    run(command("cargo").arg("install").args(options))
}

/// Builds the one wheel in `target/wheels`.
pub fn wheel(site: &Path, is_quick: bool) -> Result<PathBuf> {
    place_page(site)?;
    let folder = root().join("target/wheels");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let profile = if is_quick { "dev" } else { "release" };
    run(tool("maturin")?.args(["build", "--profile", profile, "--out"]).arg(&folder))?;
    Ok(fs::read_dir(folder)?.next().context("maturin wrote no wheel")??.path())
}

/// Makes a fresh virtual environment that holds the wheel and nothing else.
///
/// The program in it is not optimised, which would take minutes.
pub fn install_for_tests(site: &Path) -> Result<()> {
    let wheel = wheel(site, true)?;
    run(tools::python()?.args(["-m", "venv", "--clear", ENVIRONMENT]))?;
    run(installed_python().args(["-m", "pip", "install", "--quiet", "--no-index"]).arg(wheel))
}

/// Runs the tests of `tests/python` on what [`install_for_tests`] installed.
pub fn test() -> Result<()> {
    let mut python = installed_python();
    run(python.env("PYTHONPATH", test_packages()?).args(["-B", "-m", "pytest", "--quiet"]))
}

fn installed_python() -> Command {
    command(root().join(ENVIRONMENT).join(SCRIPTS).join("python"))
}

pub fn lint() -> Result<()> {
    run(tool("ruff")?.arg("check"))?;
    run(tool("ruff")?.args(["format", "--check"]))?;
    run(&mut tool("mypy")?)
}

/// The folder of pytest and Triton, which are installed on first use.
pub fn test_packages() -> Result<PathBuf> {
    packages("python-tests", TEST_PACKAGES)
}

fn tool(name: &str) -> Result<Command> {
    let folder = packages("python-linters", LINTERS)?;
    let mut tool = command(folder.join("bin").join(name));
    tool.env("PYTHONPATH", folder);
    Ok(tool)
}

fn packages(name: &str, wanted: &[&str]) -> Result<PathBuf> {
    let folder = tools::folder(name);
    let (record, listed) = (folder.join("installed.txt"), wanted.join("\n"));
    if fs::read_to_string(&record).ok().as_ref() != Some(&listed) {
        tools::pip_install(&folder, wanted)?;
        fs::write(record, listed)?;
    }
    Ok(folder)
}
