//! A prediction for people: the accesses of each line, the findings, and what was assumed.

use std::collections::BTreeMap;

use cubinscope_api::BlockSizeFrom;
use cubinscope_api::prediction::{
    AccessCost, MemorySpace, ParameterStatus, PredictedAccess, Prediction, sides_in_words,
};
use cubinscope_api::words::{count, counted, file_name, listed};
use cubinscope_core::{Function, own_frame};

use crate::sources::Sources;
use crate::table::Column::{Left, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

const MOST_UNKNOWNS: usize = 12;
const MOST_OFFSETS: usize = 4;
/// From this ratio to the ideal on, a figure is coloured.
const NOTABLE: f64 = 1.5;

pub struct Printer<'a> {
    pub kernel: &'a Function,
    pub prediction: &'a Prediction,
    pub sources: &'a Sources<'a>,
}

/// Accesses that share a row of the table.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    /// A line, or without line info an offset.
    place: Result<(&'a str, u32), u32>,
    space: MemorySpace,
    opcode: String,
    waits_for: Option<usize>,
    has_cost: bool,
}

impl Printer<'_> {
    pub fn write(&self, text: &mut Text, lists_instructions: bool) {
        self.write_title(text);
        text.newline();
        if lists_instructions {
            self.instruction_table().write(text);
        } else if self.prediction.accesses.is_empty() {
            text.trusted(Style::Dim, "No access to global or shared memory ran.").newline();
        } else {
            self.access_table().write(text);
        }
        self.write_unknowns(text, lists_instructions);
        self.write_findings(text);
        self.write_assumptions(text);
    }

    fn write_title(&self, text: &mut Text) {
        let prediction = self.prediction;
        text.put(Style::Heading, &prediction.demangled);
        let arch = self.kernel.module().target();
        text.put(Style::Dim, format_args!("  {arch}  image {}", prediction.image)).newline();
        let (grid, block) = (sides_in_words(prediction.grid.0), sides_in_words(prediction.block.0));
        let mut line =
            format!("Predicted without a GPU, for a grid of {grid} and blocks of {block}.");
        let (mut executed, mut threads, mut is_whole) = (0u64, 0u64, true);
        for counts in prediction.instructions.iter().map(|instruction| instruction.counts) {
            match counts.executed.zip(counts.active_threads) {
                Some((warps, lanes)) => {
                    (executed, threads) =
                        (executed.saturating_add(warps), threads.saturating_add(lanes));
                }
                None => is_whole = false,
            }
        }
        let about = match (is_whole && !prediction.stopped, prediction.sampled) {
            (false, _) => "At least ",
            (_, true) => "About ",
            _ => "",
        };
        let average = threads as f64 / executed.max(1) as f64;
        line += &format!(
            " {about}{} warp instructions run, with {average:.1} threads each.",
            count(executed)
        );
        text.paragraph("", &line);
    }

    fn access_table(&self) -> Table<8> {
        let mut groups = BTreeMap::<_, AccessCost>::new();
        for access in &self.prediction.accesses {
            let (sum, cost) =
                (groups.entry(self.group_of(access)).or_default(), access.cost.unwrap_or_default());
            sum.actual = sum.actual.saturating_add(cost.actual);
            sum.ideal = sum.ideal.saturating_add(cost.ideal);
            sum.estimate |= cost.estimate;
        }
        let has_lines = groups.keys().any(|group| group.place.is_ok());
        let mut table = Table::new([
            Left(if has_lines { "LINE" } else { "OFFSET" }),
            Left("ACCESS"),
            Right("SECTORS"),
            Right("WAVEFRONTS"),
            Right("IDEAL"),
            Right("RATIO"),
            Left("NOTE"),
            Left("SOURCE"),
        ]);
        for (group, cost) in groups {
            let (place, source) = match group.place {
                Ok((file, line)) => {
                    (format!("{}:{line}", file_name(file)), self.sources.line(file, line))
                }
                Err(offset) => (format!("{offset:04x}"), None),
            };
            let ratio = cost.actual as f64 / cost.ideal.max(1) as f64;
            let style = if ratio >= NOTABLE { Style::Bad } else { Style::Plain };
            let sign = match (group.waits_for, cost.estimate) {
                (Some(_), _) => "≥",
                (_, true) => "~",
                _ => "",
            };
            let known = |text: String| if group.has_cost { text } else { "?".to_owned() };
            let actual = |space| {
                let figure = known(format!("{sign}{}", count(cost.actual)));
                Cell::styled(style, if group.space == space { &figure } else { "" })
            };
            table.row([
                Cell::styled(Style::Good, place),
                Cell::new(&group.opcode),
                actual(MemorySpace::Global),
                actual(MemorySpace::Shared),
                Cell::new(known(count(cost.ideal))),
                Cell::styled(style, known(format!("{}x", (ratio * 10.0).round() / 10.0))),
                mark(group.waits_for),
                Cell::new(source.unwrap_or_default()),
            ]);
        }
        table
    }

    fn group_of(&self, access: &PredictedAccess) -> Group<'_> {
        let (kernel, code) = (self.kernel, self.kernel.code());
        let chain: Vec<_> = kernel.chain(kernel.chain_id(access.offset)).collect();
        let own = own_frame(chain.iter().map(|frame| frame.file)).map(|own| chain[own]);
        let instruction = code.index_at(access.offset).and_then(|row| code.get(row));
        let mnemonic = instruction.and_then(|instruction| instruction.mnemonic());
        Group {
            place: own.map(|frame| (frame.file, frame.line)).ok_or(access.offset),
            space: access.space,
            opcode: mnemonic.map(|mnemonic| mnemonic.to_string()).unwrap_or_default(),
            waits_for: access.waits_for,
            has_cost: access.cost.is_some(),
        }
    }

    fn instruction_table(&self) -> Table<7> {
        let mut table = Table::new([
            Left("OFFSET"),
            Right("EXECUTED"),
            Right("THREADS"),
            Right("SECTORS/IDEAL"),
            Right("WAVEFRONTS/IDEAL"),
            Left("NOTE"),
            Left("SASS"),
        ]);
        let code = self.kernel.code();
        for (instruction, predicted) in
            code.iter().zip(&self.prediction.instructions).take(code.unpadded_len())
        {
            let counts = predicted.counts;
            let figure = |known: Option<u64>| Cell::new(known.map_or("?".to_owned(), count));
            let pair = |actual: Option<u64>, ideal: Option<u64>| match actual.zip(ideal) {
                Some((0, _)) => Cell::new(""),
                Some((actual, ideal)) => {
                    let style = if actual as f64 >= NOTABLE * ideal as f64 {
                        Style::Bad
                    } else {
                        Style::Plain
                    };
                    let sign = if counts.estimate { "~" } else { "" };
                    Cell::styled(style, format_args!("{sign}{}/{}", count(actual), count(ideal)))
                }
                None => Cell::new("?"),
            };
            let mut spelled = String::new();
            instruction.write_text(&mut spelled);
            table.row([
                Cell::styled(Style::Dim, format_args!("{:04x}", predicted.offset)),
                figure(counts.executed),
                figure(counts.threads),
                pair(counts.sectors, counts.ideal_sectors),
                pair(counts.wavefronts, counts.ideal_wavefronts),
                mark(predicted.waits_for),
                Cell::new(spelled),
            ]);
        }
        table
    }

    /// Those of the accesses are numbered first.
    fn write_unknowns(&self, text: &mut Text, lists_instructions: bool) {
        let prediction = self.prediction;
        let of_accesses = prediction.accesses.iter().filter_map(|access| access.waits_for);
        let marked = if lists_instructions {
            prediction.unknowns.len()
        } else {
            of_accesses.max().map_or(0, |last| last + 1)
        };
        if marked > 0 {
            text.newline();
        }
        for (position, unknown) in
            prediction.unknowns.iter().enumerate().take(marked.min(MOST_UNKNOWNS))
        {
            text.paragraph(
                &format!("[{}] ", position + 1),
                &format!("Depends on {}.", unknown.what),
            );
        }
        if marked > MOST_UNKNOWNS {
            let rest = counted((marked - MOST_UNKNOWNS) as u32, "more note");
            text.put(Style::Dim, format_args!("--json has {rest}.")).newline();
        }
        let is_least =
            |access: &PredictedAccess| access.waits_for.is_some() && access.cost.is_some();
        if !lists_instructions && prediction.accesses.iter().any(is_least) {
            text.paragraph(
                "",
                "With ≥, that moves all lanes alike, and the count is that of the best alignment.",
            );
        }
        let mut unexecuted =
            prediction.instructions.iter().filter(|it| it.counts.executed.is_none());
        if let Some(first) = unexecuted.next().filter(|_| !lists_instructions)
            && let Some(position) = first.waits_for
        {
            let all = counted(unexecuted.count() as u32 + 1, "instruction");
            let what = &prediction.unknowns[position].what;
            let sentence = format!(
                "It is unknown how often {all} run. The first, at {:04x}, depends on {what}.",
                first.offset
            );
            text.newline().paragraph("", &sentence);
        }
    }

    fn write_findings(&self, text: &mut Text) {
        for finding in &self.prediction.findings {
            let label = format_args!("{}[{}]", finding.severity.name(), finding.code.name());
            text.newline().put(Style::Warning, label).spaces(1);
            match finding.source.first() {
                Some(location) => self.sources.write_line(text, &location.file, location.line),
                None => {
                    let offsets = finding.sites.iter().flat_map(|site| &site.offsets);
                    let offsets =
                        listed(offsets.map(|offset| format!("{offset:04x}")), MOST_OFFSETS);
                    text.put(Style::Dim, format_args!("at {offsets}"));
                }
            }
            text.newline().paragraph("  ", &finding.message).paragraph("  Fix: ", &finding.fix);
        }
        if self.prediction.findings.is_empty() {
            let is_whole = self.prediction.unknowns.is_empty() && !self.prediction.stopped;
            let verdict = if is_whole {
                "No findings."
            } else {
                "Nothing was found in what could be predicted."
            };
            text.newline().trusted(Style::Plain, verdict).newline();
        }
    }

    fn write_assumptions(&self, text: &mut Text) {
        let prediction = self.prediction;
        if !prediction.assumptions.is_empty() {
            text.newline().trusted(Style::Heading, "Assumptions").newline();
        }
        for assumption in &prediction.assumptions {
            text.paragraph("  - ", assumption);
        }
        let mut flags = Vec::new();
        if matches!(
            prediction.block_size_from,
            BlockSizeFrom::Assumed | BlockSizeFrom::LaunchBounds
        ) {
            flags.push("--block-size N".to_owned());
        }
        for (index, parameter) in prediction.parameters.iter().enumerate() {
            if parameter.status == ParameterStatus::Wanted {
                let value =
                    if parameter.bytes as usize > size_of::<u64>() { "bytes:HEX" } else { "N" };
                flags.push(format!("--arg {index}={value}"));
            }
        }
        if prediction.stopped {
            flags.push("--max-steps N".to_owned());
        }
        if !flags.is_empty() {
            text.newline().paragraph("", &format!("To know more, give `{}`.", flags.join(" ")));
        }
    }
}

fn mark(waits_for: Option<usize>) -> Cell {
    let text = waits_for.map(|position| format!("[{}]", position + 1));
    Cell::styled(Style::Dim, text.unwrap_or_default())
}
