//! A measurement in the shape of its JSON.

use cubinscope_api::profile::{
    self as api, InferredCause, InstructionCounts, LineCounts, MetricValue, NvprofEquivalent,
};

use super::{Attribution, Counter, Counts, Measurement, Stall, Value};

impl Measurement {
    /// `searches` choose among the metrics, as for [`search_all`](Self::search_all).
    pub fn answer(&self, attribution: Attribution, searches: &[&str]) -> api::Launch<'_> {
        let (launch, [grid, block]) = (self.launch(), self.shape());
        let metrics = self.search_all(searches);
        let mut instructions = Vec::new();
        for function in &self.functions {
            instructions.extend(function.instructions.iter().map(|instruction| {
                InstructionCounts {
                    function: function.name.as_deref(),
                    offset: instruction.offset,
                    counts: self.recorded(&instruction.counts),
                }
            }));
        }
        let lines = self.lines(attribution).into_iter().filter_map(|line| {
            let (location, counts) = (line.location?, self.recorded(&line.counts));
            Some(LineCounts { file: location.file, line: location.line, counts })
        });
        let causes = self.causes().into_iter().map(|cause| InferredCause {
            function: self.functions[cause.function].name.as_deref(),
            offset: cause.waiter,
            stall: cause.stall.name(),
            samples: cause.samples,
            message: self.explain(&cause),
            waits_for: cause.awaited,
        });
        let equivalents = searches.iter().flat_map(|text| self.equivalents(text));
        let nvprof = equivalents.map(|found| NvprofEquivalent {
            name: found.nvprof,
            equivalent: found.formula,
            value: found.value,
            unit: found.unit,
            command: found.command,
        });
        api::Launch {
            index: launch.index,
            summed: self.launches.iter().map(|launch| launch.index).collect(),
            kind: launch.kind.name(),
            name: &launch.name,
            demangled: launch.demangled(),
            duration_ns: self.duration_ns(),
            invocations: self.invocations(),
            grid,
            block,
            metrics: metrics.iter().map(|metric| (&*metric.name, value(&metric.value))).collect(),
            units: metrics.iter().filter_map(|it| Some((&*it.name, it.unit()?))).collect(),
            nvprof: nvprof.collect(),
            instructions,
            lines: lines.collect(),
            findings: self.findings(),
            inferred_causes: causes.collect(),
        }
    }

    fn recorded(&self, counts: &Counts) -> api::Counts {
        let get = |counter| Some(counts.get(counter)).filter(|_| self.measured.has(counter));
        let mut stalls = None;
        if Stall::all().any(|stall| self.measured.has(Counter::Stalled(stall))) {
            stalls = Some(counts.stalls().into_iter().map(|it| (it.0.name(), it.1)).collect());
        }
        api::Counts {
            samples: get(Counter::Samples),
            executed: get(Counter::Executed),
            threads: get(Counter::Threads),
            sectors: get(Counter::Sectors),
            ideal_sectors: get(Counter::IdealSectors),
            wavefronts: get(Counter::Wavefronts),
            ideal_wavefronts: get(Counter::IdealWavefronts),
            stalls,
        }
    }
}

fn value(value: &Value) -> MetricValue<'_> {
    match value {
        Value::Integer(number) => MetricValue::Integer(*number),
        Value::Real(number) => MetricValue::Real(*number),
        Value::Text(text) => MetricValue::Text(text),
    }
}
