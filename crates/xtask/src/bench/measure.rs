//! What a command costs, with its start-up and the programs that it runs.

use std::fmt;
use std::io;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::report::{self, Checks};

/// A quick command is repeated, and one that takes seconds is run once.
const ENOUGH: Duration = Duration::from_secs(1);
const MOST_RUNS: usize = 25;
const ROUNDS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// User and system time, on all cores.
    pub cpu: Duration,
    /// The peak resident set, in bytes.
    pub memory: u64,
}

impl Cost {
    /// The run with the median CPU time. The output goes through a pipe, as it would to a pager.
    pub fn of(command: &mut Command) -> Result<Self> {
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < MOST_RUNS && start.elapsed() < ENOUGH {
            let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            let mut stdout = child.stdout.take().expect("it was piped");
            let printed = io::copy(&mut stdout, &mut io::sink())?;
            let used = child.wait4()?;
            ensure!(used.status.success() && printed > 0, "{command:?} failed ({})", used.status);
            let usage = used.rusage;
            runs.push(Self { cpu: usage.utime + usage.stime, memory: usage.maxrss });
        }
        runs.sort_by_key(|run| run.cpu);
        Ok(runs[runs.len() / 2])
    }

    /// Ours and a peer's, in the round with the median ratio. A shared machine's speed drifts, so they take turns.
    pub fn in_turns(ours: &mut Command, theirs: &mut Command) -> Result<(Self, Self)> {
        let mut rounds = [(Self::default(), Self::default()); ROUNDS];
        for round in &mut rounds {
            *round = (Self::of(ours)?, Self::of(theirs)?);
        }
        rounds.sort_by(|a, b| a.0.times_less_than(a.1).total_cmp(&b.0.times_less_than(b.1)));
        Ok(rounds[ROUNDS / 2])
    }

    pub fn times_less_than(self, other: Self) -> f64 {
        other.cpu.as_secs_f64() / self.cpu.as_secs_f64()
    }
}

/// Of some ratios.
pub struct Spread {
    pub median: f64,
    least: f64,
    most: f64,
}

impl Spread {
    pub fn of(mut ratios: Vec<f64>) -> Self {
        ratios.sort_by(f64::total_cmp);
        Self { median: ratios[ratios.len() / 2], least: ratios[0], most: ratios[ratios.len() - 1] }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { median, least, most } = self;
        write!(formatter, "the median is {median:.0}x and the range {least:.0}x to {most:.0}x")
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.cpu.as_secs_f64() {
            seconds @ 1.0.. => write!(formatter, "{seconds:.2} s")?,
            seconds => write!(formatter, "{:.1} ms", seconds * 1e3)?,
        }
        write!(formatter, ", {} MiB", report::count((self.memory >> 20) as usize))
    }
}

/// A table of our CPU time and memory beside cuobjdump's.
pub struct Race(pub Checks);

impl Race {
    pub fn start(title: &str) -> Self {
        report::table(title, &["Job", "cubinscope", "cuobjdump", "Less CPU"]);
        Self(Checks::default())
    }

    pub fn row(&mut self, job: &str, ours: Cost, theirs: Cost, bound: Bound) {
        let ratio = ours.times_less_than(theirs);
        let Bound { times_less_cpu, most_mib } = bound;
        self.0.check(ratio >= times_less_cpu, format!("{job} takes {times_less_cpu}x less CPU"));
        if let Some(most) = most_mib {
            self.0.check(ours.memory <= most << 20, format!("{job} takes at most {most} MiB"));
        }
        let ratio = format!("{ratio:.*}x", usize::from(ratio < 20.0));
        report::row(&[job, &ours.to_string(), &theirs.to_string(), &ratio]);
    }
}

/// What a job may cost beside cuobjdump before that is a regression.
#[derive(Clone, Copy)]
pub struct Bound {
    pub times_less_cpu: f64,
    pub most_mib: Option<u64>,
}

impl Bound {
    pub const fn times_less_cpu(times_less_cpu: f64) -> Self {
        Self { times_less_cpu, most_mib: None }
    }
}
