//! Tries the widget in the real tools that people write docs with.

use std::env;

use anyhow::Result;

use super::{Build, dist, node, package};
use crate::shell::run;
use crate::tools;

/// Installs the tools, and runs `tests/browser/recipes.js` with them on the path.
pub fn test_recipes(build: &Build) -> Result<()> {
    let (python, conda) = (tools::folder("docs-python"), tools::folder("mdbook"));
    if !python.join("bin/jupyter-lab").exists() {
        run(tools::python()?.args(["-m", "venv"]).arg(&python))?;
        let mut pip = crate::shell::command(python.join("bin/pip"));
        run(pip.args(["install", "--quiet", "--no-compile", "mkdocs", "sphinx", "jupyterlab"]))?;
    }
    if !conda.join("bin/mdbook").exists() {
        tools::conda_install(&conda, &["mdbook"])?;
    }
    let wheel = package::wheel(&dist(build)?, true)?;
    let mut pip = crate::shell::command(python.join("bin/pip"));
    run(pip.args(["install", "--quiet", "--no-index", "--force-reinstall"]).arg(wheel))?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = [python.join("bin"), conda.join("bin")];
    let path = env::join_paths(folders.into_iter().chain(env::split_paths(&inherited)))?;
    let options = ["--test", "--test-reporter=spec", "tests/browser/recipes.js"];
    run(node()?.env("PATH", path).env("PYTHONPATH", package::test_packages()?).args(options))
}
