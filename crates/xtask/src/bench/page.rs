//! The page in Chromium, on PyTorch's 1 GB library and on the wheel that holds it.

use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::report::{self, Checks};
use crate::shell::command;
use crate::site::{self, Build};
use crate::tools::{self, Toolkit};
use crate::wheels;

const LIBRARY: &str = "torch/lib/libtorch_cuda.so";

/// What `tests/browser/bench.js` prints.
#[derive(Deserialize)]
struct Figures {
    library: Job,
    kernel: Job,
    wheel: Job,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Job {
    /// Seconds from the drop: until images are first named, until the overview, and to the end.
    first: f64,
    overview: f64,
    seconds: f64,
    /// Seconds from the click on a kernel until its SASS and pseudo-code are shown.
    opening: f64,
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
    let listing = seconds(Toolkit::Cuda13.command("cuobjdump")?.arg("-lelf").arg(&library))?;
    let unzipping = seconds(command("unzip").arg("-tq").arg(wheel.path()?))?;
    let json = tools::output(
        site::node()?.arg("tests/browser/bench.js").arg(&library).arg(wheel.path()?),
    )?;
    let Figures { library, kernel, wheel } = serde_json::from_str(&json)?;

    let columns = [
        "File",
        "First images named",
        "Overview",
        "All sm_120 kernels",
        "CPU",
        "Tab's memory",
        "Beside",
    ];
    report::table("The page, on PyTorch", &columns);
    for (name, job, peer) in [
        ("`libtorch_cuda.so`", &library, format!("`cuobjdump -lelf`: {listing:.1} s")),
        ("The wheel", &wheel, format!("`unzip -t`: {unzipping:.1} s")),
    ] {
        let [first, overview, all, cpu] =
            [job.first, job.overview, job.seconds, job.cpu_seconds].map(|it| format!("{it:.1} s"));
        let memory = format!("{} MiB", job.memory >> 20);
        report::row(&[name, &first, &overview, &all, &cpu, &memory, &peer]);
    }
    println!(
        "\nThe largest kernel opens in {:.1} s. With its SASS and pseudo-code scrolled to their ends, the \
         tab takes {} MiB. The longest task on the main thread takes {:.0} ms, {:.0} ms of it CPU.",
        kernel.opening,
        kernel.memory >> 20,
        kernel.task_ms,
        kernel.task_cpu_ms
    );
    let mut checks = Checks::default();
    checks.check(library.first <= 1.0, "there is something to read within 1 s");
    checks.check(listing >= 5.0 * library.overview, "the overview comes 5x sooner than `-lelf`");
    checks.check(listing >= 2.0 * library.seconds, "the kernels come 2x sooner than `-lelf`");
    checks.check(wheel.overview <= 1.5 * unzipping, "the wheel opens in 1.5x of `unzip -t`");
    checks.check(wheel.seconds <= 2.5 * unzipping, "its kernels come in 2.5x of `unzip -t`");
    checks.check(kernel.memory.max(wheel.memory) <= 1 << 30, "the tab takes at most 1 GiB");
    checks.check(kernel.task_cpu_ms <= 100.0, "no task holds the main thread for 100 ms");
    checks.finish()
}

fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    tools::output(command)?;
    Ok(start.elapsed().as_secs_f64())
}
