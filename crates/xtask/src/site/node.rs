//! Node's packages, the browsers, and the tests that need both.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{command, find_program, root, run};

struct Browser {
    /// The environment variable that holds its path.
    variable: &'static str,
    programs: &'static [&'static str],
    debian_package: &'static str,
}

const CHROMIUM: Browser = Browser {
    variable: "CHROMIUM",
    programs: &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"],
    debian_package: "chromium",
};

const FIREFOX: Browser = Browser {
    variable: "FIREFOX",
    programs: &["firefox", "firefox-esr"],
    debian_package: "firefox-esr",
};

impl Browser {
    fn path(&self) -> Option<PathBuf> {
        std::env::var_os(self.variable).map(PathBuf::from).or_else(|| find_program(self.programs))
    }
}

/// Runs the tests of `tests/browser` against `dist/`.
pub fn browser_tests() -> Result<()> {
    let mut tests = Vec::new();
    for entry in fs::read_dir(root().join("tests/browser"))? {
        let path = PathBuf::from("tests/browser").join(entry?.file_name());
        if path.to_string_lossy().ends_with(".test.js") {
            tests.push(path);
        }
    }
    tests.sort();
    run(node()?.args(["--test", "--test-concurrency=2", "--test-reporter=spec"]).args(tests))
}

/// Runs one file of tests with nothing beside it, as timed tests need.
pub fn test_alone(path: &str) -> Result<()> {
    run(node()?.args(["--test", "--test-reporter=spec", path]))
}

/// A command for Node, which tells `tests/browser/harness.js` where the browsers are.
pub fn node() -> Result<Command> {
    install_browsers()?;
    let mut node = command("node");
    node.envs(
        [CHROMIUM, FIREFOX].iter().filter_map(|browser| Some((browser.variable, browser.path()?))),
    );
    Ok(node)
}

/// A command for a program of one of our npm packages.
pub fn npm_tool(name: &str) -> Result<Command> {
    install_packages()?;
    let mut npm = npm()?;
    npm.args(["exec", "--no", "--", name]);
    Ok(npm)
}

fn npm() -> Result<Command> {
    let npm = find_program(&[if cfg!(windows) { "npm.cmd" } else { "npm" }]);
    Ok(command(npm.context("npm is not on the path: install Node.js 20 or newer")?))
}

fn install_packages() -> Result<()> {
    let modified = |path| fs::metadata(root().join(path)).and_then(|file| file.modified()).ok();
    if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
        run(npm()?.args(["ci", "--no-audit", "--no-fund"]))?;
    }
    Ok(())
}

/// As root on Debian, installs the missing browsers. Elsewhere Playwright downloads a Chromium of its own.
pub fn install_browsers() -> Result<()> {
    install_packages()?;
    let missing = [CHROMIUM, FIREFOX].into_iter().filter(|browser| browser.path().is_none());
    let packages: Vec<_> = missing.map(|browser| browser.debian_package).collect();
    if !packages.is_empty() && is_root() && find_program(&["apt-get"]).is_some() {
        let apt = |arguments: &[&str]| {
            let mut apt = command("apt-get");
            run(apt.env("DEBIAN_FRONTEND", "noninteractive").args(["-qq", "--yes"]).args(arguments))
        };
        let install =
            [&["install", "--no-install-recommends", "fonts-dejavu-core"], &packages[..]].concat();
        if let Err(error) = apt(&["update"]).and_then(|()| apt(&install)) {
            eprintln!("{error}");
        }
    }
    if CHROMIUM.path().is_none() {
        run(npm_tool("playwright-core")?.args(["install", "--only-shell", "chromium"]))
            .context("no browser: install Chromium, or set CHROMIUM to the path of one")?;
    }
    Ok(())
}

fn is_root() -> bool {
    command("id").arg("-u").output().is_ok_and(|output| output.stdout.trim_ascii() == b"0")
}
