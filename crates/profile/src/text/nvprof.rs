//! `nvprof --metrics` and `--events`, as CSV or as an indented table. Values are means over a kernel's launches.

use std::collections::HashMap;

use super::number::{self, Notation};
use super::rows::{Rows, lines};
use super::{Page, Table};
use crate::{Error, Launch, Measurements, Metric, Value, metric};

/// One row, as it was printed.
#[derive(Default)]
struct MetricRow {
    line: usize,
    device: String,
    kernel: String,
    invocations: u64,
    name: String,
    description: String,
    mean: String,
}

pub fn parse_rows(rows: &Rows, launches: &mut Vec<(Launch, Measurements)>) -> Result<(), Error> {
    let mut printed = Vec::new();
    let mut heading = None;
    let outcome = rows.iter().try_for_each(|row| {
        let name = row.column("Metric Name").or(row.column("Event Name"));
        if let (Some(name), [Some(kernel), Some(invocations), Some(mean)]) =
            (name, ["Kernel", "Invocations", "Avg"].map(|name| row.column(name)))
        {
            let optional = ["Device", "Metric Description"].map(|name| row.column(name));
            heading = Some(([kernel, invocations, name, mean], optional));
        } else if let Some(([kernel, invocations, name, mean], optional)) = heading
            && is_name(row.cell(name))
            && (row.width() > mean
                || row.cell(invocations).starts_with(|it: char| it.is_ascii_digit()))
        {
            row.check_whole(mean + 1)?;
            let text = |column: usize| row.cell(column).to_owned();
            let [device, description] = optional.map(|column| column.map(text).unwrap_or_default());
            printed.push(MetricRow {
                line: row.line,
                device,
                kernel: text(kernel),
                invocations: number::count(&row, invocations)?,
                name: text(name),
                description,
                mean: text(mean),
            });
        }
        Ok(())
    });
    *launches = by_kernel(printed, Notation::new(rows.is_separated_by_commas()))?;
    outcome
}

pub fn is_indented_table(text: &str) -> bool {
    lines(text).any(|line| trailing_columns(line).is_some())
}

/// In a heading of the indented table, how many columns of values end each row.
fn trailing_columns(line: &str) -> Option<usize> {
    let mut words = line.split_whitespace();
    if words.next() != Some("Invocations") {
        return None;
    }
    words.position(|word| word == "Min").map(|_| 1 + words.count()).filter(|&count| count >= 3)
}

pub fn parse_indented(text: &str) -> Option<Table> {
    let (mut device, mut kernel, mut columns) = ("", None, None);
    let mut printed = Vec::new();
    for (index, line) in lines(text).map(str::trim).enumerate() {
        if let Some(count) = trailing_columns(line) {
            columns = Some(count);
        } else if let Some(name) = line.strip_prefix("Device \"") {
            device = name.trim_end_matches('"');
        } else if let Some(name) = line.strip_prefix("Kernel: ") {
            kernel = Some(name.trim());
        } else if let (Some(columns), Some(kernel)) = (columns, kernel)
            && let Some(row) = indented_row(line, columns)
        {
            printed.push(MetricRow {
                line: index + 1,
                device: device.into(),
                kernel: kernel.into(),
                ..row
            });
        }
    }
    columns?;
    let (launches, fault) = match by_kernel(printed, Notation::new(true)) {
        Ok(launches) => (launches, None),
        Err(error) => (Vec::new(), Some(error)),
    };
    Some(Table { page: Page::Nvprof, launches, fault })
}

/// Wide values push the columns together, so a row is read by words, from both ends.
fn indented_row(line: &str, columns: usize) -> Option<MetricRow> {
    let mut words = line.split_whitespace();
    let invocations = words.next()?.parse().ok()?;
    let name = words.next().filter(|name| is_name(name))?;
    let mut values = Vec::new();
    for _ in 0..columns {
        values.push(match words.next_back()? {
            level if level.starts_with('(') => format!("{} {level}", words.next_back()?),
            value if value.starts_with(|letter: char| letter.is_ascii_digit() || letter == '<') => {
                value.to_owned()
            }
            _ => return None,
        });
    }
    Some(MetricRow {
        invocations,
        name: name.to_owned(),
        description: words.collect::<Vec<_>>().join(" "),
        // The columns are Min, Max, Avg and, for events, Total.
        mean: values.swap_remove(columns - 3),
        ..MetricRow::default()
    })
}

fn is_name(text: &str) -> bool {
    text.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Splits `6.41GB/s` and `25.00%`. `Low (2)` has no number.
fn number_and_unit(value: &str) -> (&str, &str) {
    let number = value.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    if number.starts_with(|letter: char| letter.is_ascii_digit()) {
        (number, value[number.len()..].trim())
    } else {
        (value, "")
    }
}

fn by_kernel(
    printed: Vec<MetricRow>,
    mut notation: Notation,
) -> Result<Vec<(Launch, Measurements)>, Error> {
    for row in &printed {
        notation.observe(row.line, number_and_unit(&row.mean).0);
    }
    let mut launches: Vec<(Launch, Measurements)> = Vec::new();
    let mut index_of = HashMap::new();
    for row in &printed {
        let index = *index_of.entry((&row.device, &row.kernel)).or_insert_with(|| {
            let invocations = Some(row.invocations).filter(|&count| count > 0);
            let device = Metric::new(metric::DEVICE, Value::Text(row.device.clone()));
            launches.push((
                Launch { name: row.kernel.clone(), invocations, ..Launch::default() },
                Measurements { metrics: vec![device], ..Measurements::default() },
            ));
            launches.len() - 1
        });
        let (number, unit) = number_and_unit(&row.mean);
        launches[index].1.metrics.push(Metric {
            name: row.name.clone(),
            value: notation.value(row.line, number, 0)?,
            printed_unit: Some(unit.to_owned()),
            printed_label: Some(row.description.clone()).filter(|label| !label.is_empty()),
        });
    }
    Ok(launches)
}
