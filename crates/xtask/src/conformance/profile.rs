//! Reports against NVIDIA's `ncu-report` reader, and their source pages against the same.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::report::{self, Checks, count};
use crate::shell::{command, root};
use crate::tools;

pub const RECORDINGS: &str = "tests/fixtures/profiles";

#[derive(clap::Args)]
pub struct Args {
    /// Reports to compare, in place of those in tests/fixtures/profiles.
    reports: Vec<PathBuf>,
}

/// Nsight Compute's command line, which reads reports without a GPU.
pub fn ncu() -> Result<Command> {
    let prefix = tools::folder("nsight");
    let program = prefix.join("bin/ncu");
    if !program.exists() {
        tools::conda_install(&prefix, &["nsight-compute=2026.1.0"])?;
    }
    Ok(command(program))
}

pub fn run(Args { mut reports }: Args) -> Result<()> {
    if reports.is_empty() {
        let files = fs::read_dir(root().join(RECORDINGS))?.flatten().map(|entry| entry.path());
        reports.extend(files.filter(|path| path.to_string_lossy().contains(".ncu-rep")));
        reports.sort();
    }
    let program = tools::cubinscope()?;
    let ours = |arguments: &[&Path]| -> Result<Vec<Value>> {
        let json = tools::output(command(&program).args(["profile", "--json"]).args(arguments))?;
        Ok(serde_json::from_value(serde_json::from_str::<Value>(&json)?["launches"].take())?)
    };
    let mut checks = Checks::default();
    let columns =
        ["Report", "Launches", "Instructions", "Lines", "Report equal", "Source page equal"];
    report::table("Profiles against ncu-report", &columns);
    for path in &reports {
        let (found, expected) = (ours(&[path])?, expected(path)?);
        let by_call_site = ours(&[path, Path::new("--call-site")])?;
        let all_agree = |found: &[Value]| {
            let mut launches = found.iter().zip(&expected).zip(&by_call_site);
            found.len() == expected.len() && launches.all(|((a, b), c)| agree(a, b, c))
        };
        let duration = |launch: &Value| launch["duration_ns"].as_f64();
        let is_equal =
            all_agree(&found) && found.iter().map(duration).eq(expected.iter().map(duration));
        let is_kernel_with_code = |launch: &Value| {
            launch["kind"] == "kernel" && launch["instructions"] != Value::Array(Vec::new())
        };
        let has_code = tools::output(command(&program).arg("list").arg(path)).is_ok();
        let page = if has_code && found.iter().all(is_kernel_with_code) {
            let csv = tools::folder("source-page.csv");
            fs::write(
                &csv,
                tools::output(ncu()?.arg("-i").arg(path).args(["--csv", "--page", "source"]))?,
            )?;
            let found = ours(&[&csv, Path::new("--binary"), path])
                .inspect_err(|error| eprintln!("{error}"));
            let agrees = found.is_ok_and(|found| all_agree(&found));
            checks.check(agrees, format!("the source page of {} is read right", path.display()));
            report::yes_or_no(agrees)
        } else {
            "has none"
        };
        let size = |list: &str| {
            count(expected.iter().filter_map(|launch| launch[list].as_array()).map(Vec::len).sum())
        };
        let name = format!("`{}`", path.file_name().context("a report is a file")?.display());
        let launches = count(expected.len());
        report::row(&[
            &name,
            &launches,
            &size("instructions"),
            &size("lines"),
            report::yes_or_no(is_equal),
            page,
        ]);
        checks.check(is_equal, format!("{name} is read right"));
    }
    checks.finish()
}

fn expected(report: &Path) -> Result<Vec<Value>> {
    let package = tools::folder("ncu-report");
    if !package.exists() {
        tools::pip_install(&package, &["ncu-report==2026.3.1"])?;
    }
    let script = Path::new(RECORDINGS).join("expected.py");
    let lines = tools::output(tools::python()?.env("PYTHONPATH", package).arg(script).arg(report))?;
    Ok(lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// For inlined code the reader names one line of the chain, but not always the innermost. So the
/// lines that inlining touches are compared as a sum, and all others one by one.
fn agree(ours: &Value, theirs: &Value, by_call_site: &Value) -> bool {
    let rows = |launch: &Value, list: &str, keys: &[&str]| -> Vec<Value> {
        let items = launch[list].as_array().into_iter().flatten();
        items.filter_map(|item| as_expected(item, keys)).collect()
    };
    let expected = |list: &str| theirs[list].as_array().cloned().unwrap_or_default();
    let [own, outermost] =
        [ours, by_call_site].map(|launch| rows(launch, "lines", &["file", "line"]));
    let sums = |lines: &[Value]| {
        [2, 3].map(|column| lines.iter().filter_map(|line| line[column].as_u64()).sum::<u64>())
    };
    // The reader gives no offsets for a range.
    let offset = if ours["kind"] == "kernel" { "offset" } else { "" };
    let their_lines = expected("lines");
    ours["name"] == theirs["name"]
        && sorted(rows(ours, "instructions", &[offset])) == sorted(expected("instructions"))
        && own.iter().all(|line| !outermost.contains(line) || their_lines.contains(line))
        && sums(&own) == sums(&their_lines)
}

/// An instruction or a line as `expected.py` prints it, unless it has no counts.
fn as_expected(item: &Value, keys: &[&str]) -> Option<Value> {
    let counts = ["samples", "executed"].map(|key| item[key].as_u64().unwrap_or(0));
    let cells = keys.iter().map(|key| item[key].clone()).chain(counts.map(Value::from));
    if counts == [0, 0] { None } else { Some(cells.collect()) }
}

fn sorted(rows: Vec<Value>) -> Vec<String> {
    let mut rows: Vec<_> = rows.iter().map(Value::to_string).collect();
    rows.sort_unstable();
    rows
}
