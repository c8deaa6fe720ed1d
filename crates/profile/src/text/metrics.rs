//! `ncu --csv --page raw`, with a row for each launch; `--page details`, with one for each metric;
//! and `--print-summary`, with one for each metric of each kernel.

use std::collections::HashMap;

use super::Page;
use super::number::{self, Notation};
use super::printed::{self, Printed};
use super::rows::{Row, Rows};
use crate::{Error, Launch, Measurements};

/// The columns that describe the launch. Some of them name the host, and none is a metric.
const DESCRIPTIVE: [&str; 13] = [
    "",
    "ID",
    "Process ID",
    "Process Name",
    "Host Name",
    "Kernel Name",
    "Kernel Time",
    "Context",
    "Stream",
    "Block Size",
    "Grid Size",
    "Device",
    "CC",
];

struct Heading {
    row: Row,
    /// The column that numbers the launches, or in a summary counts them.
    number: usize,
    is_summary: bool,
    kernel: usize,
    /// Where each metric has a row, the columns of the name, the unit and the value.
    details: Option<[usize; 3]>,
    /// On the raw page, the row under the heading.
    units: Option<Row>,
}

struct Reader<'a> {
    page: Page,
    heading: Option<Heading>,
    /// By a launch's number, or in a summary by all the cells that describe it.
    launch_of_key: HashMap<String, usize>,
    launches: &'a mut Vec<(Launch, Measurements)>,
    printed: Vec<Printed>,
}

/// The page that a row is the heading of, if it is one of these.
pub fn page_of(row: &Row) -> Option<Page> {
    let has = |name| row.column(name).is_some();
    if !has("Kernel Name") {
        None
    } else if has("Invocations") && has("Average") {
        Some(Page::Details)
    } else if has("ID") {
        Some(if has("Metric Value") { Page::Details } else { Page::Raw })
    } else {
        None
    }
}

pub fn parse(
    rows: &Rows,
    page: Page,
    launches: &mut Vec<(Launch, Measurements)>,
) -> Result<(), Error> {
    let mut reader = Reader {
        page,
        heading: None,
        launch_of_key: HashMap::new(),
        launches,
        printed: Vec::new(),
    };
    let outcome = rows.iter().try_for_each(|row| reader.add_row(row));
    let values = reader.printed;
    printed::read_all(&values, Notation::new(rows.is_separated_by_commas()), launches)?;
    outcome
}

impl Heading {
    fn read(row: Row, page: Page) -> Result<Self, Error> {
        let is_summary = row.column("ID").is_none();
        let (number, value) =
            if is_summary { ("Invocations", "Average") } else { ("ID", "Metric Value") };
        let column =
            |name| row.column(name).ok_or_else(|| row.error(format!("the heading lacks `{name}`")));
        let mut details = None;
        if page == Page::Details || row.column(value).is_some() {
            details = Some([column("Metric Name")?, column("Metric Unit")?, column(value)?]);
        }
        let (number, kernel) = (column(number)?, column("Kernel Name")?);
        Ok(Self { row, number, is_summary, kernel, details, units: None })
    }

    /// What the rows of one launch share, and those of no other.
    fn key(&self, row: &Row, number: u64) -> String {
        if !self.is_summary {
            return number.to_string();
        }
        let described = self.row.cells().zip(row.cells()).filter(|(name, _)| {
            is_descriptive(name) || name.starts_with("Range") || name.starts_with("Domain")
        });
        described.map(|(_, cell)| cell).collect::<Vec<_>>().join("\n")
    }
}

impl Reader<'_> {
    fn add_row(&mut self, row: Row) -> Result<(), Error> {
        if page_of(&row).is_some() {
            // The output of another run may follow, with its own numbering.
            self.launch_of_key.clear();
            self.heading = Some(Heading::read(row, self.page)?);
            return Ok(());
        }
        let Some(heading) = &mut self.heading else { return Ok(()) };
        let width = heading.details.map_or(heading.row.width(), |[.., value]| value + 1);
        let is_wide = row.cells().count() >= width;
        let number = match (row.cell(heading.number), number::count(&row, heading.number)) {
            ("", _) => {
                if heading.is_summary && row.is_cut() && row.width() > 1 {
                    row.check_whole(width)?;
                }
                if is_wide && row.width() > 0 && self.launch_of_key.is_empty() {
                    heading.units = Some(row);
                }
                return Ok(());
            }
            // A program may well print numbers, but not as many cells as it takes to name a kernel.
            (_, Ok(number))
                if is_wide || row.cell(heading.kernel).contains(char::is_alphabetic) =>
            {
                number
            }
            (cell, _) if is_wide && !row.cell(heading.kernel).is_empty() => {
                return Err(row.intruded(cell));
            }
            _ => return Ok(()),
        };
        row.check_whole(width)?;
        // A row of totals, say.
        if heading.is_summary && row.cell(heading.kernel).is_empty() {
            return Ok(());
        }
        let launch = *self.launch_of_key.entry(heading.key(&row, number)).or_insert_with(|| {
            let (mut launch, measurements) = describe(heading, &row);
            if heading.is_summary {
                launch.invocations = Some(number);
            }
            self.launches.push((launch, measurements));
            self.launches.len() - 1
        });
        if let Some(columns) = heading.details {
            self.printed.push(Printed::new(launch, row.line, columns.map(|at| row.cell(at))));
            return Ok(());
        }
        let units = heading.units.as_ref().ok_or_else(|| {
            row.error(
                "the row of units under the heading is missing, so no value has a scale".into(),
            )
        })?;
        for (column, name) in heading.row.cells().enumerate() {
            if !is_descriptive(name) {
                let cells = [name, units.cell(column), row.cell(column)];
                self.printed.push(Printed::new(launch, row.line, cells));
            }
        }
        Ok(())
    }
}

fn is_descriptive(column: &str) -> bool {
    DESCRIPTIVE.iter().any(|name| name.eq_ignore_ascii_case(column))
}

fn describe(heading: &Heading, row: &Row) -> (Launch, Measurements) {
    let cell = |name| heading.row.column(name).map(|column| row.cell(column));
    let launch = Launch {
        name: row.cell(heading.kernel).to_owned(),
        grid: cell("Grid Size").and_then(printed::dimensions),
        block: cell("Block Size").and_then(printed::dimensions),
        ..Launch::default()
    };
    (launch, Measurements { sm: cell("CC").and_then(printed::sm), ..Measurements::default() })
}
