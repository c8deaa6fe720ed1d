//! The page in Chromium, on PyTorch's 1 GB library and on the wheel that holds it.

use std::time::Instant;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::report::{self, Checks};
use crate::site::{self, Build};
use crate::tools::{self, Toolkit};
use crate::wheels;

const LIBRARY: &str = "torch/lib/libtorch_cuda.so";

/// What `tests/browser/bench.js` prints.
#[derive(Deserialize)]
struct Figures {
    overview: Job,
    kernel: Job,
    wheel: Job,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Job {
    seconds: f64,
    /// Of all the browser's processes.
    cpu_seconds: f64,
    /// The peak resident set of the tab, its worker included.
    memory: u64,
    task_cpu_ms: f64,
    task_ms: f64,
}

pub fn run() -> Result<()> {
    let (wheel, member) =
        wheels::members().find(|(_, member)| member.path == LIBRARY).context(LIBRARY)?;
    let library = wheel.unpack(member)?;
    site::dist(&Build::default())?;
    let start = Instant::now();
    tools::output(Toolkit::Cuda13.command("cuobjdump")?.arg("-lelf").arg(&library))?;
    let listing = start.elapsed().as_secs_f64();
    let json = tools::output(
        site::node()?.arg("tests/browser/bench.js").arg(&library).arg(wheel.path()?),
    )?;
    let Figures { overview, kernel, wheel } = serde_json::from_str(&json)?;

    report::table("The page, on PyTorch", &["Job", "Time", "CPU", "Tab's memory"]);
    for (name, job) in [
        ("`libtorch_cuda.so`, from drop to overview", &overview),
        ("Index sm_120, search, open the largest kernel, scroll to its end", &kernel),
        ("The wheel, from drop to overview", &wheel),
    ] {
        let [time, cpu] = [job.seconds, job.cpu_seconds].map(|seconds| format!("{seconds:.1} s"));
        report::row(&[name, &time, &cpu, &format!("{} MiB", job.memory >> 20)]);
    }
    println!(
        "\n`cuobjdump -lelf` takes {listing:.1} s. The longest task on the main thread takes {:.0} ms, \
         {:.0} ms of it CPU.",
        kernel.task_ms, kernel.task_cpu_ms
    );
    let mut checks = Checks::default();
    checks.check(listing >= 5.0 * overview.seconds, "the overview comes 5x sooner than `-lelf`");
    checks.check(kernel.memory <= 1 << 30, "the largest kernel takes at most 1 GiB");
    checks.check(kernel.task_cpu_ms <= 100.0, "no task holds the main thread for 100 ms");
    checks.check(wheel.memory <= 2 << 30, "the wheel takes at most 2 GiB");
    checks.finish()
}
