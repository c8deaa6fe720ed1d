//! The metrics of a launch: their sum, their summary, and searches in them.

use std::collections::BTreeMap;

use cubinscope_profile::{NvprofName, Page};

use super::{Kind, Measurement, Metric, Value, metric, words};

/// The metrics of several launches as one.
///
/// Counts are added. A value that all launches share stays. Rates and ratios become means, weighted
/// by duration. Anything else that differs has no meaning in a sum, and is left out.
#[derive(Default)]
pub(super) struct MetricSum {
    launches: usize,
    parts: BTreeMap<String, Part>,
}

struct Part {
    first: Metric,
    launches: usize,
    is_constant: bool,
    sum: f64,
    weighted: f64,
    weight: f64,
}

impl MetricSum {
    pub fn add(&mut self, metrics: Vec<Metric>, duration_ns: Option<u64>) {
        self.launches += 1;
        let weight = duration_ns.unwrap_or(1).max(1) as f64;
        for metric in metrics {
            let number = metric.value.number().unwrap_or(f64::NAN);
            if let Some(part) = self.parts.get_mut(&metric.name) {
                // nvprof's output can list a metric twice.
                if part.launches < self.launches {
                    part.launches += 1;
                    part.is_constant &= part.first.value == metric.value;
                    part.sum += number;
                    part.weighted += number * weight;
                    part.weight += weight;
                }
            } else {
                let (name, weighted) = (metric.name.clone(), number * weight);
                let part = Part {
                    first: metric,
                    launches: 1,
                    is_constant: true,
                    sum: number,
                    weighted,
                    weight,
                };
                self.parts.insert(name, part);
            }
        }
    }

    pub fn finish(self) -> Vec<Metric> {
        let in_all = self.parts.into_values().filter(|part| part.launches == self.launches);
        in_all.filter_map(Part::finish).collect()
    }
}

impl Part {
    fn finish(self) -> Option<Metric> {
        let name = self.first.name.as_str();
        let is_count = name.ends_with(".sum") || super::Counter::named(name).is_some();
        let is_rate = ["pct", ".per_", ".ratio"].iter().any(|part| name.contains(part));
        if self.launches == 1 || (self.is_constant && !is_count) {
            return Some(self.first);
        }
        let value = if is_count { self.sum } else { self.weighted / self.weight };
        if !(is_count || is_rate) || !value.is_finite() {
            return None;
        }
        Some(Metric { value: Value::from_number(value), ..self.first })
    }
}

/// One entry of a launch's summary.
#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub label: &'static str,
    pub text: String,
    /// For a percentage, its value.
    pub percent: Option<f64>,
}

/// What became of one of nvprof's metrics.
#[derive(Clone, Debug, PartialEq)]
pub struct Equivalent {
    pub nvprof: &'static str,
    /// In Nsight Compute's metrics. `None` if there is no equivalent.
    pub formula: Option<&'static str>,
    pub value: Option<f64>,
    pub unit: Option<String>,
    /// What records it, if this profile did not.
    pub command: Option<String>,
}

impl Equivalent {
    /// What follows nvprof's name. A [`command`](Self::command) goes after it.
    pub fn message(&self) -> String {
        match (self.formula, self.value) {
            (None, _) => "has no equivalent in Nsight Compute.".into(),
            (Some(formula), Some(value)) => {
                let value = words::quantity(&Value::from_number(value), self.unit.as_deref());
                format!("is now {formula}: {value}")
            }
            (Some(formula), None) => {
                format!("is now {formula}, which this profile does not hold. Record it with:")
            }
        }
    }
}

impl Measurement {
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        let found = self.metrics.binary_search_by(|metric| metric.name.as_str().cmp(name));
        found.ok().map(|index| &self.metrics[index])
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.metric(name)?.value.number()
    }

    /// The grid and the block, each if all launches share it.
    pub fn shape(&self) -> [Option<[u64; 3]>; 2] {
        let (first, mut all) = (self.launch(), self.launches.iter());
        [
            first.grid.filter(|_| all.clone().all(|launch| launch.grid == first.grid)),
            first.block.filter(|_| all.all(|launch| launch.block == first.block)),
        ]
    }

    /// What was recorded of the few things that one looks at first.
    pub fn summary(&self) -> Vec<Fact> {
        let text = |label, text: Option<String>| Some(Fact { label, text: text?, percent: None });
        let percent = |label, value: Option<f64>| {
            Some(Fact { label, text: format!("{:.1}%", value?), percent: value })
        };
        let quantity = |name| {
            let metric = self.metric(name).filter(|metric| metric.value != Value::Integer(0))?;
            Some(words::value(&metric.value))
        };
        let of_kernel = |name| quantity(name).filter(|_| self.launch().kind == Kind::Kernel);
        let achieved = self.number("achieved_occupancy").map(|share| 100.0 * share);
        let [grid, block] = self.shape().map(|sizes| sizes.map(words::dimensions));
        let is_mean = self.launches.len() == 1 && self.invocations() > Some(1);
        let duration_label = if is_mean { "Mean duration" } else { "Duration" };
        let facts = [
            text(duration_label, self.duration_ns().map(words::duration)),
            text("Invocations", self.invocations().map(words::count)),
            text("Grid", grid),
            text("Block", block),
            // The code has the exact count. The launch's is never below 16.
            text("Registers", of_kernel(metric::REGISTERS).filter(|_| self.kernel().is_none())),
            text("Dynamic shared", of_kernel(metric::DYNAMIC_SHARED).map(|bytes| bytes + " B")),
            text("GPU", quantity(metric::DEVICE)),
            percent("Achieved occupancy", self.number(metric::ACHIEVED_OCCUPANCY).or(achieved)),
            percent("Theoretical occupancy", self.number(metric::THEORETICAL_OCCUPANCY)),
            percent("Compute throughput", self.number(metric::COMPUTE_THROUGHPUT)),
            percent("Memory throughput", self.number(metric::MEMORY_THROUGHPUT)),
        ];
        facts.into_iter().flatten().collect()
    }

    /// The metrics whose name or label has every word of `query`.
    pub fn search(&self, query: &str) -> Vec<&Metric> {
        let is_found = |metric: &&Metric| {
            has_words(&format!("{} {}", metric.name, metric.label().unwrap_or_default()), query)
        };
        let mut found: Vec<_> = self.metrics.iter().filter(is_found).collect();
        // Labelled ones are those that people look for, and a device's attributes are the least so.
        found.sort_by_key(|metric| (metric.label().is_none(), metric.name.starts_with("device__")));
        found
    }

    /// What any of these searches finds, or with none, all the metrics.
    pub fn search_all(&self, queries: &[&str]) -> Vec<&Metric> {
        match queries {
            [] => self.metrics.iter().collect(),
            _ => queries.iter().flat_map(|query| self.search(query)).collect(),
        }
    }

    /// The metrics of nvprof that `query` is a part of, unless they are here under those names. One that
    /// is the whole query comes first.
    pub fn equivalents(&self, query: &str) -> Vec<Equivalent> {
        let is_asked_for = |name: &NvprofName| {
            !query.trim().is_empty()
                && has_words(name.name, query)
                && (self.page != Some(Page::Nvprof) || self.metric(name.name).is_none())
        };
        let describe = |name: NvprofName| {
            let value = name.value(|metric| self.number(metric));
            let mut command = None;
            if value.is_none() && name.formula.is_some() {
                let metrics: Vec<_> = name.metrics().collect();
                command = Some(format!("ncu --metrics {} PROGRAM", metrics.join(",")));
            }
            Equivalent {
                nvprof: name.name,
                formula: name.formula,
                value,
                unit: name.unit(),
                command,
            }
        };
        let mut found: Vec<_> = NvprofName::all().filter(is_asked_for).map(describe).collect();
        found.sort_by_key(|found| !found.nvprof.eq_ignore_ascii_case(query.trim()));
        found
    }
}

fn has_words(text: &str, query: &str) -> bool {
    let text = text.to_ascii_lowercase();
    query.split_whitespace().all(|word| text.contains(&word.to_ascii_lowercase()))
}
