//! What was measured of one launch or of several, on the code that ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::Location;
use cubinscope_profile::{Code, Measurements, Page};

use super::metrics::MetricSum;
use super::open::unreadable;
use super::{Contents, Counts, Heat, Instruction, Kind, Launch, Measured, Metric, join};
use crate::{Error, Function, Workspace};

/// One launch, or the sum of several.
pub struct Measurement {
    /// Never empty.
    pub launches: Vec<Launch>,
    /// The architecture of the GPU.
    pub sm: Option<u32>,
    /// By name. See [`MetricSum`] for what they are in a sum.
    pub metrics: Vec<Metric>,
    pub measured: Measured,
    /// The kernel first, then the functions in other sections that it called.
    pub functions: Vec<MeasuredFunction>,
    /// The sum over all instructions.
    pub total: Counts,
    /// `None` for a report.
    pub(super) page: Option<Page>,
    /// How many instructions are not known to be those of the binary that they are shown on.
    pub(super) unchecked: usize,
}

/// The counts within one code section.
pub struct MeasuredFunction {
    /// Spelled as [`Launch::name`] is. `None` for code that the driver supplied.
    pub name: Option<String>,
    /// `None` if neither the profile nor an open binary holds its code.
    pub decoded: Option<Function>,
    /// By offset. One that is absent has no counts.
    pub instructions: Vec<Instruction>,
}

/// Which line inlined code counts for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Attribution {
    /// The innermost one.
    #[default]
    OwnLine,
    /// The outermost one, which lies in the function that was compiled.
    CallSite,
}

/// The counts of one source line.
pub struct Line {
    /// `None` for the instructions that have no line.
    pub location: Option<Location>,
    pub counts: Counts,
    /// Positions in [`Measurement::functions`] and in that function's `instructions`.
    pub instructions: Vec<(usize, usize)>,
}

impl Workspace {
    /// Reads one launch, or adds up several.
    pub fn measure(&self, launches: &[&Launch]) -> Result<Measurement, Error> {
        let mut measurement = Measurement {
            launches: launches.iter().map(|&launch| launch.clone()).collect(),
            sm: None,
            metrics: Vec::new(),
            measured: Measured::default(),
            functions: Vec::new(),
            total: Counts::default(),
            page: None,
            unchecked: 0,
        };
        let mut metrics = MetricSum::default();
        for launch in launches {
            let file = &self.profiles.files[launch.file];
            // Searching every cubin is slow, and of no use if all came with this profile.
            let mut has_other_code = false;
            let mut read = match &file.contents {
                Contents::Table { page, launches } => {
                    let joined = &launches[launch.within_file];
                    (measurement.page, measurement.unchecked) = (Some(*page), joined.unchecked);
                    joined.measurements.clone()
                }
                Contents::Report { report, images } => {
                    let read = report.measurements(launch.within_file);
                    let mut read = read.map_err(|error| unreadable(&file.name, error))?;
                    has_other_code = images.iter().flatten().count() < self.images().len();
                    for code in &mut read.code {
                        code.module = code.module.and_then(|module| images[module]);
                    }
                    read
                }
            };
            for code in std::mem::take(&mut read.code) {
                let own = code.module.zip(code.name.as_deref());
                let own = own.and_then(|(image, name)| self.function_named(image, name));
                let decoded = match (own, has_other_code) {
                    (Some(own), true) if !own.has_source_lines() => {
                        self.twin_with_lines(&own).or(Some(own))
                    }
                    (None, true) => {
                        let stand_in = self.stand_in(&code, &read);
                        if stand_in.is_some() {
                            let count = code.instructions.len();
                            measurement.unchecked = measurement.unchecked.max(count);
                        }
                        stand_in
                    }
                    (own, _) => own,
                };
                measurement.add(code, decoded);
            }
            measurement.sm = measurement.sm.or(read.sm);
            measurement.measured = measurement.measured.union(read.measured);
            metrics.add(read.metrics, launch.duration_ns);
        }
        measurement.metrics = metrics.finish();
        Ok(measurement)
    }

    fn in_binaries<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Function> {
        let images = self.binaries().get(name).into_iter().flatten();
        images.filter_map(|&image| self.function_named(image, name))
    }

    /// `-lineinfo` changes no instruction, so a later build can lend its lines to a report that has none.
    fn twin_with_lines(&self, own: &Function) -> Option<Function> {
        self.in_binaries(own.name()).find(|twin| twin.has_source_lines() && is_same_code(own, twin))
    }

    /// The function in an open binary, for a report that was recorded without its cubins.
    fn stand_in(&self, code: &Code, read: &Measurements) -> Option<Function> {
        self.in_binaries(code.name.as_deref()?).find(|decoded| {
            let holds = |last: &Instruction| decoded.code().index_at(last.offset).is_some();
            code.instructions.last().is_none_or(holds)
                && (!decoded.is_kernel() || join::same_resources(read, decoded).is_ok())
        })
    }
}

fn is_same_code(a: &Function, b: &Function) -> bool {
    a.module().sm() == b.module().sm()
        && a.module().code_bytes(a.index()) == b.module().code_bytes(b.index())
}

impl Measurement {
    /// The first launch, which stands for all.
    pub fn launch(&self) -> &Launch {
        &self.launches[0]
    }

    /// That of the launch, which in a summary is a mean, or else the time of all.
    pub fn duration_ns(&self) -> Option<u64> {
        match &self.launches[..] {
            [only] => only.duration_ns,
            all => super::total_duration_ns(all),
        }
    }

    /// How many launches the profiler itself averaged.
    pub fn invocations(&self) -> Option<u64> {
        self.launches.iter().filter_map(|launch| launch.invocations).reduce(u64::saturating_add)
    }

    pub fn is_from_nvprof(&self) -> bool {
        self.page == Some(Page::Nvprof)
    }

    /// What to rank by if the user has not said.
    pub fn usual_heat(&self) -> Option<Heat> {
        let mut measured = Heat::ALL.into_iter().filter(|heat| heat.is_in(self.measured));
        let unplaced = self.unplaced();
        measured.clone().find(|heat| heat.of(&self.total) > heat.of(&unplaced)).or(measured.next())
    }

    /// The counts at addresses that lie in no function that the profile names.
    pub fn unplaced(&self) -> Counts {
        let unnamed = self.functions.iter().filter(|function| function.name.is_none());
        unnamed.flat_map(|function| &function.instructions).map(|found| &found.counts).sum()
    }

    /// The code of the kernel that was launched, if it is open.
    pub fn kernel(&self) -> Option<&Function> {
        self.functions.first()?.decoded.as_ref().filter(|_| self.launch().kind == Kind::Kernel)
    }

    /// The counts on this function.
    pub fn function(&self, decoded: &Function) -> Option<&MeasuredFunction> {
        Some(&self.functions[self.position_of(decoded)?])
    }

    /// Goes by the code, since every process of a report has its own copy of a cubin.
    pub fn position_of(&self, decoded: &Function) -> Option<usize> {
        self.functions.iter().position(|function| function.is(Some(decoded.name()), Some(decoded)))
    }

    /// The lines that have any of this count, the most first, and whether they are lines at all.
    /// Without line info, each is one instruction.
    pub fn hottest(&self, heat: Heat, attribution: Attribution) -> (Vec<Line>, bool) {
        let mut lines = self.lines(attribution);
        let has_lines = lines.iter().any(|line| line.location.is_some());
        if !has_lines {
            lines = self.each_instruction();
        }
        lines.retain(|line| heat.of(&line.counts) > 0);
        lines.sort_by_cached_key(|line| Reverse(heat.of(&line.counts)));
        (lines, has_lines)
    }

    /// The lines that have counts, in the order of files and lines.
    pub fn lines(&self, attribution: Attribution) -> Vec<Line> {
        let mut lines = BTreeMap::<_, (Counts, Vec<_>)>::new();
        for (function_index, function) in self.functions.iter().enumerate() {
            for (index, instruction) in function.instructions.iter().enumerate() {
                let line =
                    lines.entry(function.line_of(instruction.offset, attribution)).or_default();
                line.0 += &instruction.counts;
                line.1.push((function_index, index));
            }
        }
        let lines = lines.into_iter().filter(|(_, (counts, _))| *counts != Counts::default());
        let line = |(place, (counts, instructions)): (Option<(&str, u32)>, _)| {
            let location = place.map(|(file, line)| Location { file: file.to_owned(), line });
            Line { location, counts, instructions }
        };
        lines.map(line).collect()
    }

    fn each_instruction(&self) -> Vec<Line> {
        let named = self.functions.iter().enumerate().filter(|(_, found)| found.name.is_some());
        let each = named.flat_map(|(function, found)| {
            found.instructions.iter().enumerate().map(move |(index, instruction)| Line {
                location: None,
                counts: instruction.counts,
                instructions: vec![(function, index)],
            })
        });
        each.collect()
    }

    fn add(&mut self, code: Code, decoded: Option<Function>) {
        let Code { name, mut instructions, .. } = code;
        for instruction in &instructions {
            self.total += &instruction.counts;
        }
        // An address past the end of a function is in code that the report does not describe.
        let is_within = |instruction: &Instruction| {
            decoded.as_ref().is_none_or(|decoded| {
                (instruction.offset as usize) < decoded.module().code_bytes(decoded.index()).len()
            })
        };
        let beyond = instructions.split_off(instructions.partition_point(is_within));
        self.merge(MeasuredFunction { name, decoded, instructions });
        if !beyond.is_empty() {
            self.merge(MeasuredFunction { name: None, decoded: None, instructions: beyond });
        }
    }

    fn merge(&mut self, new: MeasuredFunction) {
        let mut functions = self.functions.iter_mut();
        let Some(old) = functions.find(|old| old.is(new.name.as_deref(), new.decoded.as_ref()))
        else {
            return self.functions.push(new);
        };
        old.instructions.extend(new.instructions);
        old.instructions.sort_by_key(|instruction| instruction.offset);
        old.instructions.dedup_by(|later, earlier| {
            let is_same = later.offset == earlier.offset;
            if is_same {
                earlier.counts += &later.counts;
            }
            is_same
        });
    }
}

impl MeasuredFunction {
    pub fn counts_at(&self, offset: u32) -> Option<&Counts> {
        let found =
            self.instructions.binary_search_by_key(&offset, |instruction| instruction.offset);
        found.ok().map(|index| &self.instructions[index].counts)
    }

    /// As the decoder spells it, or else as the profiler printed it.
    pub fn text_of(&self, instruction: &Instruction) -> Option<String> {
        let code = self.decoded.as_ref().map(Function::code);
        let decoded = code.and_then(|code| code.get(code.index_at(instruction.offset)?));
        match (decoded, &instruction.text) {
            (Some(decoded), printed) if decoded.is_known() || printed.is_none() => {
                let mut text = String::new();
                decoded.write_text(&mut text);
                Some(text)
            }
            (_, printed) => {
                Some(printed.as_ref()?.split_whitespace().collect::<Vec<_>>().join(" "))
            }
        }
    }

    /// The file and line that an instruction counts for.
    pub fn line_of(&self, offset: u32, attribution: Attribution) -> Option<(&str, u32)> {
        let decoded = self.decoded.as_ref()?;
        let mut chain = decoded.chain(decoded.chain_id(offset));
        let frame = if attribution == Attribution::OwnLine { chain.next() } else { chain.last() };
        frame.map(|frame| (frame.file, frame.line))
    }

    fn is(&self, name: Option<&str>, decoded: Option<&Function>) -> bool {
        self.name.as_deref() == name
            && match (&self.decoded, decoded) {
                (Some(own), Some(other)) => is_same_code(own, other),
                (own, other) => own.is_none() && other.is_none(),
            }
    }
}
