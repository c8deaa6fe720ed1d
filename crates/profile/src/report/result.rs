//! One launch of a report.

use std::collections::BTreeMap;
use std::ops::Range;

use super::reader::{Field, Reader};
use super::{Entry, Report, wire};
use crate::{
    Code, Counter, Counts, Error, Instruction, Kind, Launch, Measurements, Metric, Value, metric,
};

/// The start of the kernel, then those of the functions that it calls.
const FUNCTION_STARTS: &str = "launch__function_pcs";

const LARGE_REPORT: u64 = 64 << 20;

// Fields of a kernel's result, then of a metric.
const NAME_FIELD: u32 = 5;
const GRID_FIELD: u32 = 10;
const BLOCK_FIELD: u32 = 11;
const METRIC_NAME_FIELD: u32 = 1;

/// The numbers of the fields that hold a result's metrics and its modules.
fn field_numbers(kind: Kind) -> (u32, u32) {
    match kind {
        Kind::Kernel => (13, 15),
        Kind::Range => (4, 15),
        Kind::CommandList | Kind::Graph => (4, 17),
    }
}

/// A result as it is stored: by address.
#[derive(Default)]
struct Stored {
    kernel: Option<String>,
    references: Vec<u64>,
    starts: Vec<u64>,
    counts: BTreeMap<u64, Counts>,
}

impl Report {
    /// What a list shows of a launch. `index` is below [`launch_count`](Self::launch_count).
    pub fn launch(&self, index: usize) -> Result<Launch, Error> {
        let most_durations = if self.may_repeat_duration() { usize::MAX } else { 1 };
        Ok(self.read_launch(&self.results[index], most_durations)?.0)
    }

    /// Finding the last duration means reading all of a launch. In a large report that is worth it
    /// only if the release that wrote it repeats the duration, which its first launch shows.
    fn may_repeat_duration(&self) -> bool {
        *self.may_repeat_duration.get_or_init(|| {
            self.file.size() < LARGE_REPORT
                || !matches!(self.read_launch(&self.results[0], 2), Ok((_, 0 | 1)))
        })
    }

    /// Reads no further than to this many durations, and returns how many it met.
    fn read_launch(&self, entry: &Entry, most_durations: usize) -> Result<(Launch, usize), Error> {
        let mut launch =
            Launch { kind: entry.kind, name: entry.kind.name().into(), ..Launch::default() };
        let (mut reader, mut rest) = (Reader::new(&self.file), entry.message.clone());
        let is_kernel = entry.kind == Kind::Kernel;
        let mut durations = 0;
        while durations < most_durations
            && let Some((number, field)) = reader.field(&mut rest)?
        {
            let Field::Part(part) = field else { continue };
            match number {
                NAME_FIELD if is_kernel => launch.name = reader.text(part)?,
                GRID_FIELD if is_kernel => launch.grid = Some(dimensions(&mut reader, part)?),
                BLOCK_FIELD if is_kernel => launch.block = Some(dimensions(&mut reader, part)?),
                _ if number == field_numbers(entry.kind).0
                    && self.name_of(&mut reader, part.clone())?.0 == metric::DURATION =>
                {
                    let value = reader.decode::<wire::MetricTotal>(part)?.value;
                    launch.duration_ns = value.and_then(|value| value.read()?.number());
                    durations += 1;
                }
                _ => {}
            }
        }
        Ok((launch, durations))
    }

    /// The name of the metric whose message this is, and what it counts. Its values are not read.
    fn name_of(
        &self,
        reader: &mut Reader,
        mut message: Range<u64>,
    ) -> Result<&(String, Option<Counter>), Error> {
        let (start, mut index) = (message.start, 0);
        while let Some(field) = reader.field(&mut message)? {
            if let (METRIC_NAME_FIELD, Field::Number(number)) = field {
                index = number;
                break;
            }
        }
        let name = usize::try_from(index).ok().and_then(|index| self.names.get(index));
        name.ok_or_else(|| Error::damaged(start, "a metric has no name"))
    }

    /// Reads all of a launch.
    pub fn measurements(&self, index: usize) -> Result<Measurements, Error> {
        let entry = &self.results[index];
        let (metrics, modules) = field_numbers(entry.kind);
        let (mut reader, mut rest) = (Reader::new(&self.file), entry.message.clone());
        let (mut measurements, mut stored) = (Measurements::default(), Stored::default());
        // A metric can be in a launch twice. Nsight Compute takes the last.
        let mut last_of_name = BTreeMap::new();
        while let Some(field) = reader.field(&mut rest)? {
            match field {
                (NAME_FIELD, Field::Part(name)) if entry.kind == Kind::Kernel => {
                    stored.kernel = Some(reader.text(name)?);
                }
                (number, Field::Number(reference)) if number == modules => {
                    stored.references.push(reference);
                }
                (number, Field::Part(part)) if number == modules && entry.kind == Kind::Kernel => {
                    stored.references.push(reader.decode::<wire::Reference>(part)?.reference);
                }
                (number, Field::Part(part)) if number == metrics => {
                    let (name, counter) = self.name_of(&mut reader, part.clone())?;
                    if metric::is_measurement(name) {
                        let value = reader.decode::<wire::MetricTotal>(part.clone())?.value;
                        last_of_name.insert(name.as_str(), (value, *counter, part));
                    }
                }
                _ => {}
            }
        }
        for (name, (value, counter, part)) in last_of_name {
            if counter.is_some() || name == FUNCTION_STARTS {
                stored.add(counter, reader.decode::<wire::Metric>(part)?.instances);
            }
            if let Some(counter) = counter {
                measurements.measured.insert(counter);
            }
            if let Some(value) = value.and_then(wire::Value::read) {
                measurements.metrics.push(Metric::new(name, value));
            }
        }
        let modules = self.modules_of(entry, &stored.references);
        measurements.sm = capability(&measurements);
        measurements.code = self.place(entry, &modules, stored);
        Ok(measurements)
    }

    /// The modules that these references stood for at the time of the launch.
    fn modules_of(&self, entry: &Entry, references: &[u64]) -> Vec<usize> {
        let module = |&reference: &u64| {
            let loads = self.by_reference.get(&(entry.process, reference))?;
            let before =
                loads.partition_point(|&load| self.modules[load].position < entry.message.start);
            Some(loads[before.saturating_sub(1)])
        };
        let mut modules: Vec<_> = references.iter().filter_map(module).collect();
        modules.sort_unstable();
        modules.dedup();
        modules
    }

    /// Gives each count to the function that starts last at or below its address.
    fn place(&self, entry: &Entry, modules: &[usize], stored: Stored) -> Vec<Code> {
        let mut starts: BTreeMap<u64, (Option<usize>, Option<&str>)> = BTreeMap::new();
        for &module in modules {
            for (address, name) in &self.modules[module].functions {
                starts.insert(*address, (Some(module), Some(name)));
            }
        }
        let kernel = stored.kernel.as_deref();
        let own_module = modules.first().copied();
        let is_placed = starts.values().any(|&(_, name)| name == kernel);
        // Old reports have neither list, but a kernel's first instruction always runs.
        let own_start = stored.starts.first().or(stored.counts.keys().next());
        if let Some(&start) = own_start.filter(|_| kernel.is_some() && !is_placed) {
            starts.insert(start, (own_module, kernel));
        }
        for &start in &stored.starts {
            starts.entry(start).or_insert_with(|| self.function_at(entry, start));
        }

        let mut sections: BTreeMap<u64, Code> = BTreeMap::new();
        for (address, counts) in stored.counts {
            let below = starts.range(..=address).next_back();
            let (start, (module, name)) = match below {
                Some((&start, &found)) if address - start <= u32::MAX.into() => (start, found),
                _ => (address & !u64::from(u32::MAX), (None, None)),
            };
            let code = sections.entry(start).or_insert_with(|| Code {
                module,
                name: name.map(str::to_owned),
                instructions: Vec::new(),
            });
            code.instructions.push(Instruction {
                offset: (address - start) as u32,
                counts,
                text: None,
            });
        }
        let mut code: Vec<_> = sections.into_values().collect();
        let own = code.iter().position(|code| kernel.is_some() && code.name.as_deref() == kernel);
        match own {
            Some(own) => code[..=own].rotate_right(1),
            None if kernel.is_some() => {
                code.insert(0, Code { module: own_module, name: stored.kernel, ..Code::default() });
            }
            None => {}
        }
        code
    }

    /// A function of another module, as one that is called through a pointer can be.
    fn function_at(&self, entry: &Entry, address: u64) -> (Option<usize>, Option<&str>) {
        let loaded = self.modules.iter().enumerate().rev().filter(|(_, module)| {
            module.process == entry.process && module.position < entry.message.start
        });
        let mut found = loaded.filter_map(|(index, module)| {
            let (_, name) = module.functions.iter().find(|function| function.0 == address)?;
            Some((Some(index), Some(name.as_str())))
        });
        found.next().unwrap_or_default()
    }
}

impl Stored {
    /// Without a counter, the values are the starts of functions.
    fn add(&mut self, counter: Option<Counter>, instances: Vec<wire::Instance>) {
        for wire::Instance { key, value } in instances {
            let Some(value) = value.and_then(wire::Value::integer) else { continue };
            match (counter, key.and_then(wire::Value::integer)) {
                (Some(counter), Some(address)) => {
                    self.counts.entry(address).or_default().add(counter, value);
                }
                (None, _) => self.starts.push(value),
                _ => {}
            }
        }
    }
}

fn dimensions(reader: &mut Reader, message: Range<u64>) -> Result<[u64; 3], Error> {
    let wire::Dimensions { x, y, z } = reader.decode(message)?;
    Ok([x, y, z])
}

fn capability(measurements: &Measurements) -> Option<u32> {
    let part = |name| match measurements.metric(name)? {
        Value::Integer(value) => u16::try_from(*value).ok().map(u32::from),
        _ => None,
    };
    let major = part("device__attribute_compute_capability_major")?;
    Some(major * 10 + part("device__attribute_compute_capability_minor")?)
}
