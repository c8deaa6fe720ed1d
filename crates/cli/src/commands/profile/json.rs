//! A profile as JSON.

use std::collections::BTreeMap;

use anyhow::Result;
use cubinscope_api::Finding;
use cubinscope_core::profile::{Counter, Counts, Launch, Measured, Measurement, Stall, Value};
use serde::Serialize;

use super::Job;
use crate::output::Output;

#[derive(Serialize)]
struct Answer<'a> {
    index: usize,
    /// With `--sum`, the launches that were added up.
    summed: Vec<usize>,
    kind: &'static str,
    name: &'a str,
    demangled: String,
    duration_ns: Option<u64>,
    invocations: Option<u64>,
    grid: Option<[u64; 3]>,
    block: Option<[u64; 3]>,
    metrics: BTreeMap<&'a str, serde_json::Value>,
    units: BTreeMap<&'a str, String>,
    nvprof: Vec<Equivalent>,
    instructions: Vec<Instruction<'a>>,
    lines: Vec<Line>,
    findings: Vec<Finding>,
    inferred_causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
struct Cause<'a> {
    function: Option<&'a str>,
    offset: u32,
    stall: &'static str,
    samples: u64,
    message: String,
    waits_for: Vec<u32>,
}

#[derive(Serialize)]
struct Equivalent {
    name: &'static str,
    equivalent: Option<&'static str>,
    value: Option<f64>,
    unit: Option<String>,
    command: Option<String>,
}

#[derive(Serialize)]
struct Instruction<'a> {
    function: Option<&'a str>,
    offset: u32,
    #[serde(flatten)]
    counts: Figures,
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: u32,
    #[serde(flatten)]
    counts: Figures,
}

#[derive(Serialize)]
struct Figures {
    samples: Option<u64>,
    executed: Option<u64>,
    threads: Option<u64>,
    sectors: Option<u64>,
    ideal_sectors: Option<u64>,
    wavefronts: Option<u64>,
    ideal_wavefronts: Option<u64>,
    /// Only the reasons that have samples.
    stalls: Option<BTreeMap<&'static str, u64>>,
}

impl Figures {
    fn new(counts: &Counts, measured: Measured) -> Self {
        let get = |counter| measured.has(counter).then(|| counts.get(counter));
        let has_stalls = Stall::all().any(|stall| measured.has(Counter::Stalled(stall)));
        let stalls = counts.stalls().into_iter().map(|(stall, samples)| (stall.name(), samples));
        Self {
            samples: get(Counter::Samples),
            executed: get(Counter::Executed),
            threads: get(Counter::Threads),
            sectors: get(Counter::Sectors),
            ideal_sectors: get(Counter::IdealSectors),
            wavefronts: get(Counter::Wavefronts),
            ideal_wavefronts: get(Counter::IdealWavefronts),
            stalls: has_stalls.then(|| stalls.collect()),
        }
    }
}

pub fn print(job: &Job, groups: &[Vec<&Launch>], output: &Output) -> Result<()> {
    const OPENING: &str = "{\"launches\":[";
    let mut before = OPENING;
    job.each(groups, |measurement| {
        let mut text = output.text();
        text.raw(std::mem::replace(&mut before, ","));
        output.print(text.json(&describe(job, measurement)))
    })?;
    output.write(b"]}\n")
}

fn describe<'a>(job: &Job, measurement: &'a Measurement) -> Answer<'a> {
    let (launch, [grid, block]) = (measurement.launch(), measurement.shape());
    let figures = |counts: &Counts| Figures::new(counts, measurement.measured);
    let metrics = job.metrics(measurement);
    let value = |value: &Value| match *value {
        Value::Integer(number) => number.into(),
        Value::Real(number) => number.into(),
        Value::Text(ref text) => text.as_str().into(),
    };
    let nvprof = job.equivalents(measurement).into_iter().map(|found| Equivalent {
        name: found.nvprof,
        equivalent: found.formula,
        value: found.value,
        unit: found.unit,
        command: found.command,
    });
    let instructions = measurement.functions.iter().flat_map(|function| {
        function.instructions.iter().map(|instruction| Instruction {
            function: function.name.as_deref(),
            offset: instruction.offset,
            counts: figures(&instruction.counts),
        })
    });
    let lines = measurement.lines(job.attribution).into_iter().filter_map(|line| {
        let location = line.location?;
        Some(Line { file: location.file, line: location.line, counts: figures(&line.counts) })
    });
    let causes = measurement.causes().into_iter().map(|cause| Cause {
        function: measurement.functions[cause.function].name.as_deref(),
        offset: cause.waiter,
        stall: cause.stall.name(),
        samples: cause.samples,
        message: measurement.explain(&cause),
        waits_for: cause.awaited,
    });
    Answer {
        index: launch.index,
        summed: measurement.launches.iter().map(|launch| launch.index).collect(),
        kind: launch.kind.name(),
        name: &launch.name,
        demangled: launch.demangled(),
        duration_ns: measurement.duration_ns(),
        invocations: launch.invocations,
        grid,
        block,
        units: metrics.iter().filter_map(|metric| Some((&*metric.name, metric.unit()?))).collect(),
        metrics: metrics.iter().map(|metric| (&*metric.name, value(&metric.value))).collect(),
        nvprof: nvprof.collect(),
        instructions: instructions.collect(),
        lines: lines.collect(),
        findings: measurement.findings(),
        inferred_causes: causes.collect(),
    }
}
