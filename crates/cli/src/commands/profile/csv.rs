//! A profile as CSV.

use anyhow::Result;
use cubinscope_core::csv_row;
use cubinscope_core::profile::{Counter, Counts, Heat, Launch, Measurement, Value};

use super::Job;
use crate::output::Output;

const COUNTS: [&str; 5] = ["samples", "executed", "excess_sectors", "bank_conflicts", "main_stall"];

type Rows = Vec<Vec<String>>;

pub fn print(job: &Job, groups: &[Vec<&Launch>], output: &Output) -> Result<()> {
    let (titles, rows): (Vec<_>, fn(&Job, &Measurement) -> Rows) = if !job.searches.is_empty() {
        (vec!["metric", "value", "unit"], metrics)
    } else if job.args.sass {
        ([&["function", "offset", "file", "line"][..], &COUNTS, &["sass"]].concat(), instructions)
    } else {
        ([&["file", "line"][..], &COUNTS, &["source"]].concat(), lines)
    };
    output.write(csv_row(["launch", "kernel"].iter().chain(&titles)).as_bytes())?;
    job.each(groups, |measurement| {
        let launch = measurement.launch();
        let (start, mut text) = ([launch.index.to_string(), launch.demangled()], output.text());
        for row in rows(job, measurement) {
            text.raw(&csv_row(start.iter().chain(&row)));
        }
        output.print(&text)
    })
}

fn metrics(job: &Job, measurement: &Measurement) -> Rows {
    let own = measurement.search_all(&job.searches).into_iter().map(|metric| {
        let value = match &metric.value {
            Value::Integer(number) => number.to_string(),
            Value::Real(number) => number.to_string(),
            Value::Text(text) => text.clone(),
        };
        vec![metric.name.clone(), value, metric.unit().unwrap_or_default()]
    });
    let nvprof = job.equivalents(measurement).into_iter().map(|found| {
        vec![
            found.nvprof.into(),
            or_blank(found.value.filter(|value| value.is_finite())),
            found.unit.unwrap_or_default(),
        ]
    });
    own.chain(nvprof).collect()
}

fn lines(job: &Job, measurement: &Measurement) -> Rows {
    let lines = measurement.lines(job.attribution).into_iter().map(|line| {
        let place = line.location.as_ref().map(|location| (location.file.as_str(), location.line));
        let source = place.and_then(|(file, line)| job.sources.line(file, line));
        [location(place), counts(measurement, &line.counts), vec![or_blank(source)]].concat()
    });
    lines.collect()
}

fn instructions(job: &Job, measurement: &Measurement) -> Rows {
    let rows = measurement.functions.iter().flat_map(|function| {
        function.instructions.iter().map(|instruction| {
            [
                vec![or_blank(function.name.as_ref()), instruction.offset.to_string()],
                location(function.line_of(instruction.offset, job.attribution)),
                counts(measurement, &instruction.counts),
                vec![or_blank(function.text_of(instruction))],
            ]
            .concat()
        })
    });
    rows.collect()
}

fn location(place: Option<(&str, u32)>) -> Vec<String> {
    vec![or_blank(place.map(|place| place.0)), or_blank(place.map(|place| place.1))]
}

fn counts(measurement: &Measurement, counts: &Counts) -> Vec<String> {
    let figure =
        |heat: Heat| or_blank(Some(heat.of(counts)).filter(|_| heat.is_in(measurement.measured)));
    let has_samples = counts.get(Counter::Samples) > 0;
    let stall = counts.stalls().first().filter(|_| has_samples).map(|(stall, _)| stall.name());
    Heat::ALL.map(figure).into_iter().chain([or_blank(stall)]).collect()
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
