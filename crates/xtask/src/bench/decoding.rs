//! The decoder alone, with no file to read and nothing to print: native, and as wasm in Chromium.

use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;
use cubinscope_sass::Encoding;

use super::sass::cubins::LARGE;
use crate::report::{self, Checks};
use crate::shell::{self, command, root};
use crate::{site, tools, wheels};

const MOST_SLOWER: f64 = 3.0;

pub fn run() -> Result<()> {
    let code = tools::cached(tools::folder("bench/large.code"), |partial| {
        let (workspace, mut words) = (wheels::open(&LARGE.path()?)?, Vec::new());
        for function in 0..workspace.module(0)?.names().count() {
            words.extend(workspace.function(0, function)?.code().iter().map(|found| found.bits()));
        }
        Ok(fs::write(partial, Encoding::Wide.write(&words))?)
    })?;
    let rates = |command: &mut Command| -> Result<Vec<f64>> {
        let printed = tools::output(command.stdin(File::open(&code)?))?;
        Ok(printed.lines().map(str::parse).collect::<Result<_, _>>()?)
    };
    let native = rates(command("cargo").args(["run", "--release", "--package", "wasm-bench"]))?;

    let build = ["build", "--lib", "--package", "wasm-bench", "--profile", "site"];
    let target = ["--target", "wasm32-unknown-unknown", "--target-dir", "target/wasm"];
    shell::run(site::cargo_for_wasm()?.args(build).args(target))?;
    let module = root().join("target/wasm/wasm32-unknown-unknown/site/decoding.wasm");
    let wasm = rates(site::node()?.arg("tests/browser/bench-decoding.js").arg(module))?;

    let columns = ["Job", "Native", "Chromium", "Slower"];
    report::table("Decoding alone, in millions of instructions per second", &columns);
    let mut checks = Checks::default();
    for ((job, native), wasm) in ["Word to form", "Word to text"].into_iter().zip(native).zip(wasm)
    {
        let [ours, browser] = [native, wasm].map(|rate| format!("{:.1}", rate / 1e6));
        checks.check(
            native <= MOST_SLOWER * wasm,
            format!("{job}: wasm is at most {MOST_SLOWER}x slower"),
        );
        report::row(&[job, &ours, &browser, &format!("{:.1}x", native / wasm)]);
    }
    checks.finish()
}
