//! A profile for people: the launches, then the hottest lines of each.

use anyhow::Result;
use cubinscope_api::Tone;
use cubinscope_api::words::{self, count, counted, file_name};
use cubinscope_core::profile::words::{main_stall, stall as stall_name, value as value_in_words};
use cubinscope_core::profile::{
    Counts, Heat, Instruction, Launch, Line, MeasuredFunction, Measurement, Metric, shared_sizes,
    total_duration_ns,
};
use cubinscope_core::short_name;

use super::Job;
use crate::output::Output;
use crate::status;
use crate::table::Column::{Left, Name, Right};
use crate::table::{Cell, Table};
use crate::text::{Style, Text};

/// With more launches than this, adding them up is suggested.
const MANY_LAUNCHES: usize = 30;

pub fn print(job: &Job, groups: &[Vec<&Launch>], output: &Output) -> Result<()> {
    let mut text = output.text();
    if groups.len() > 1 && job.searches.is_empty() {
        launch_table(job, groups).write(&mut text);
        text.newline();
    }
    let mut stalls = Vec::new();
    job.each(groups, |measurement| {
        write_title(&mut text, measurement);
        if job.searches.is_empty() {
            write_summary(&mut text, measurement);
            write_hottest(job, &mut text, measurement);
            for cause in measurement.causes() {
                text.newline().paragraph("", &measurement.explain(&cause));
            }
            write_findings(job, &mut text, measurement);
            for stall in measurement.chief_stalls() {
                let explained = (stall, measurement.advice(stall));
                if !stalls.contains(&explained) {
                    stalls.push(explained);
                }
            }
        } else {
            write_metrics(job, &mut text, measurement);
        }
        output.print(text.newline())?;
        text.clear();
        Ok(())
    })?;
    for (stall, advice) in stalls {
        text.paragraph(&format!("{:<20}", stall_name(stall)), advice);
    }
    output.print(&text)?;
    if groups.len() > MANY_LAUNCHES && !job.args.sum {
        status::note(
            "--sum adds up the launches of each kernel; --kernel and --launch choose some.",
        );
    }
    Ok(())
}

fn launch_table(job: &Job, groups: &[Vec<&Launch>]) -> Table<7> {
    let mut table = Table::new([
        Right("LAUNCH"),
        Right("TIMES"),
        Right("DURATION"),
        Right("SHARE"),
        Right("GRID"),
        Right("BLOCK"),
        Name("KERNEL"),
    ]);
    let files = 0..job.workspace.profile_names().len();
    let totals: Vec<_> = files.map(|file| job.workspace.total_duration_ns(file)).collect();
    for group in groups {
        let (first, duration) = (group[0], total_duration_ns(group.iter().copied()));
        let times = group.iter().map(|it| it.invocations.unwrap_or(1)).fold(0, u64::saturating_add);
        let cells = [
            Some(first.index.to_string()),
            Some(count(times)).filter(|_| job.args.sum || first.invocations.is_some()),
            duration.map(words::duration),
            duration.zip(totals[first.file]).map(|(part, whole)| words::share(part, whole)),
            shared_sizes(group, |launch| launch.grid),
            shared_sizes(group, |launch| launch.block),
            None,
        ];
        let mut cells = cells.map(|cell| Cell::new(cell.unwrap_or_default()));
        let [.., name] = &mut cells;
        *name = Cell::function(&first.name, &first.short_name(), "");
        table.row(cells);
    }
    table
}

fn write_title(text: &mut Text, measurement: &Measurement) {
    let launch = measurement.launch();
    text.put(Style::Heading, launch.demangled()).spaces(2);
    match measurement.launches.len() {
        1 => text.put(Style::Dim, format_args!("launch {}", launch.index)),
        all => text.put(Style::Dim, format_args!("the sum of {} launches", count(all as u64))),
    };
    text.newline();
}

fn write_summary(text: &mut Text, measurement: &Measurement) {
    for facts in measurement.summary().chunk_by(|a, b| a.percent.is_some() == b.percent.is_some()) {
        for (position, fact) in facts.iter().enumerate() {
            text.spaces(if position == 0 { 0 } else { 2 });
            text.trusted(Style::Dim, fact.label).spaces(1).put(Style::Plain, &fact.text);
        }
        text.newline();
    }
}

fn write_metrics(job: &Job, text: &mut Text, measurement: &Measurement) {
    let metrics = measurement.search_all(&job.searches);
    write_metric_table(text, metrics.iter().copied());
    let equivalents = job.equivalents(measurement);
    for found in &equivalents {
        text.put(Style::Good, found.nvprof).spaces(1).put(Style::Plain, found.message()).newline();
        if let Some(command) = &found.command {
            text.spaces(2).put(Style::Plain, command).newline();
        }
    }
    if metrics.is_empty() && equivalents.is_empty() {
        text.trusted(Style::Dim, "No such metric was recorded for this launch.").newline();
    }
}

fn write_metric_table<'a>(text: &mut Text, metrics: impl ExactSizeIterator<Item = &'a Metric>) {
    if metrics.len() == 0 {
        return;
    }
    let mut table = Table::new([Right("VALUE"), Left("UNIT"), Left("METRIC")]);
    for metric in metrics {
        let name = match metric.label() {
            Some(label) => format!("{} ({label})", metric.name),
            None => metric.name.clone(),
        };
        // One long list of units would push every other value aside.
        let value = value_in_words(&metric.value);
        let (value, name) = match value.chars().count() {
            0..=24 => (value, name),
            _ => (String::new(), format!("{name}: {value}")),
        };
        let unit = Cell::styled(Style::Dim, metric.unit().unwrap_or_default());
        table.row([Cell::new(value), unit, Cell::new(name)]);
    }
    table.write(text);
}

/// Lines and instructions, in the columns that they share.
struct Ranking<'a> {
    job: &'a Job<'a>,
    measurement: &'a Measurement,
    heat: Heat,
    table: Table<5>,
}

fn write_hottest(job: &Job, text: &mut Text, measurement: &Measurement) {
    let Some(heat) = job.heat.or(measurement.usual_heat()) else {
        // nvprof has nothing else to show.
        if measurement.is_from_nvprof() {
            write_metric_table(text.newline(), measurement.metrics.iter());
        }
        return;
    };
    if heat.of(&measurement.total) == 0 {
        let what = if heat.is_in(measurement.measured) {
            "There are no"
        } else {
            "This launch has no record of"
        };
        text.newline().put(Style::Dim, format_args!("{what} {}.", heat.noun())).newline();
        return;
    }
    let (mut lines, has_lines) = measurement.hottest(heat, job.attribution);
    if lines.is_empty() {
        return;
    } else if !has_lines && job.args.sass {
        lines = measurement.lines(job.attribution);
    }
    let rest = lines.split_off(if job.args.top == 0 {
        lines.len()
    } else {
        lines.len().min(job.args.top)
    });

    let title = ["SAMPLES", "EXECUTED", "EXCESS", "CONFLICTS"][heat as usize];
    let [place, code] = if has_lines { ["LINE", "SOURCE"] } else { ["OFFSET", "SASS"] }.map(Left);
    let table = Table::new([Right("SHARE"), Right(title), Left("MAIN STALL"), place, code]);
    let mut ranking = Ranking { job, measurement, heat, table };
    for line in &lines {
        if has_lines {
            ranking.add_line(line);
        }
        for &(function, index) in line.instructions.iter().filter(|_| job.args.sass || !has_lines) {
            let function = &measurement.functions[function];
            ranking.add_instruction(function, &function.instructions[index], has_lines);
        }
    }
    ranking.table.write(text.newline());
    if !rest.is_empty() {
        let left = rest.iter().map(|line| heat.of(&line.counts)).fold(0, u64::saturating_add);
        let noun = if has_lines { "more line" } else { "more instruction" };
        let (share, rest) = (words::share(left, heat.of(&measurement.total)), rest.len() as u32);
        text.put(Style::Dim, format_args!("{share} in {}; see --top", counted(rest, noun)))
            .newline();
    }
}

impl Ranking<'_> {
    fn add_line(&mut self, line: &Line) {
        let (place, code) = match &line.location {
            Some(location) => {
                let code = self.job.sources.line(&location.file, location.line);
                let place = format!("{}:{}", file_name(&location.file), location.line);
                (Cell::styled(Style::Good, place), code.unwrap_or_default())
            }
            None => (Cell::styled(Style::Dim, "no line"), String::new()),
        };
        let style = if self.job.args.sass { Style::Heading } else { Style::Plain };
        self.add(&line.counts, place, Cell::styled(style, code));
    }

    fn add_instruction(
        &mut self,
        function: &MeasuredFunction,
        instruction: &Instruction,
        is_indented: bool,
    ) {
        let indent = if is_indented { "  " } else { "" };
        let mut place = format!("{indent}{:04x}", instruction.offset);
        if !std::ptr::eq(function, &self.measurement.functions[0]) {
            let name = function.name.as_deref().map_or("unnamed code".into(), short_name);
            place += &format!(" in {name:.40}");
        }
        let code = format!("{indent}{}", function.text_of(instruction).unwrap_or_default());
        self.add(&instruction.counts, Cell::styled(Style::Dim, place), Cell::new(code.trim_end()));
    }

    fn add(&mut self, counts: &Counts, place: Cell, code: Cell) {
        let (part, whole) = (self.heat.of(counts), self.heat.of(&self.measurement.total));
        let style = match Heat::tone(part, whole) {
            Tone::Error => Style::Bad,
            Tone::Warning => Style::Warning,
            Tone::Plain => Style::Plain,
        };
        let figure =
            |text: String| Cell::styled(style, if part > 0 { text } else { String::new() });
        let stall = Cell::new(main_stall(counts).unwrap_or_default());
        self.table.row([
            figure(words::share(part, whole)),
            figure(count(part)),
            stall,
            place,
            code,
        ]);
    }
}

fn write_findings(job: &Job, text: &mut Text, measurement: &Measurement) {
    for finding in measurement.findings() {
        text.newline().put(
            Style::Warning,
            format_args!("{}[{}]", finding.severity.name(), finding.code.name()),
        );
        if let Some(location) = finding.source.first() {
            job.sources.write_line(text.spaces(1), &location.file, location.line);
        }
        text.newline().paragraph("  ", &finding.message).paragraph("  Fix: ", &finding.fix);
    }
}
