//! What `ncu` prints without `--csv`: a title for each launch, then tables that are aligned by spaces.
//!
//! ```text
//!   damp(int, float *) (16384, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 9.0
//!     ----------- ----------- ------------
//!     Metric Name Metric Unit Metric Value
//!     ----------- ----------- ------------
//!     Duration             us        14.21
//!     ----------- ----------- ------------
//! ```
//!
//! The raw page has only the rule under its heading. Old releases print no heading at all.

use std::ops::Range;

use super::number::Notation;
use super::printed::{self, Printed};
use super::rows::lines;
use crate::{Error, Kind, Launch, Measurements};

const SOURCE_PAGE: &str = "it is the source page as text, whose columns are cut to fit. Export it \
                           with `ncu -i REPORT --csv --page source`, or open the report itself";
const NO_TITLE: &str = "it has a table of Nsight Compute's metrics, but not the line above it that \
                        names the kernel and its context. Copy that too";

pub fn is_announced(text: &str) -> bool {
    let (mut has_rule, mut has_title) = (false, false);
    for line in lines(text) {
        has_rule |= columns_of_rule(line).is_some();
        has_title |= is_heading(line) || is_source_heading(line) || title(line).is_some();
        if has_rule && has_title {
            return true;
        }
    }
    false
}

pub fn parse(text: &str, launches: &mut Vec<(Launch, Measurements)>) -> Result<(), Error> {
    if lines(text).any(is_source_heading) {
        return Err(Error::Unsupported(SOURCE_PAGE));
    }
    // Text that is copied from a web page keeps its columns with no-break spaces.
    let text = text.replace('\u{a0}', " ");
    let mut reader = Reader {
        launches,
        printed: Vec::new(),
        has_headings: lines(&text).any(is_heading),
        sm: None,
        state: State::Outside,
    };
    // A last line without its ending may have lost digits.
    let (whole, last) = text.split_at(text.rfind(['\n', '\r']).map_or(0, |end| end + 1));
    let mut count = 0;
    for line in lines(whole) {
        count += 1;
        reader.add_line(count, line)?;
    }
    let is_last_cut = match &reader.state {
        State::Rows { columns, .. } if !last.trim().is_empty() => {
            columns.last().is_some_and(|column| last.chars().count() < column.end)
        }
        _ => false,
    };
    if !is_last_cut {
        reader.add_line(count + 1, last)?;
    }
    let is_open =
        matches!(reader.state, State::Heading { .. } | State::Rows { is_framed: true, .. });
    let values = reader.printed;
    printed::read_all(&values, Notation::new(true), launches)?;
    if is_open || is_last_cut { Err(Error::Truncated(text.len() as u64)) } else { Ok(()) }
}

enum State {
    Outside,
    /// After a rule that may open a table.
    Rule,
    Heading {
        is_framed: bool,
    },
    /// A table that is framed ends at a rule.
    Rows {
        columns: Vec<Range<usize>>,
        is_framed: bool,
    },
}

struct Reader<'a> {
    launches: &'a mut Vec<(Launch, Measurements)>,
    printed: Vec<Printed>,
    has_headings: bool,
    /// A summary for each GPU names it once, above its kernels.
    sm: Option<u32>,
    state: State,
}

impl Reader<'_> {
    fn add_line(&mut self, number: usize, line: &str) -> Result<(), Error> {
        if line.trim().is_empty() {
            return Ok(());
        }
        if let Some(columns) = columns_of_rule(line) {
            self.state = match self.state {
                State::Heading { is_framed } => State::Rows { columns, is_framed },
                State::Rows { .. } => State::Outside,
                _ if self.has_headings => State::Rule,
                _ => State::Rows { columns, is_framed: true },
            };
        } else if is_heading(line) {
            self.state = State::Heading { is_framed: matches!(self.state, State::Rule) };
        } else if let Some((launch, sm)) = title(line) {
            self.launches.push((launch, Measurements { sm: sm.or(self.sm), ..Default::default() }));
            self.state = State::Outside;
        } else if let State::Rows { columns, is_framed } = &self.state {
            let cells = cells(line, columns);
            // The raw page has names, never labels, so words are the end of its table.
            if *is_framed || cells.as_ref().is_some_and(|cells| !cells[0].contains(' ')) {
                return self.add_row(number, cells);
            }
            self.state = State::Outside;
            return self.add_line(number, line);
        } else {
            if let Some((_, capability)) = line.trim().split_once(", CC ") {
                self.sm = printed::sm(capability);
            }
            self.state = State::Outside;
        }
        Ok(())
    }

    fn add_row(&mut self, line: usize, cells: Option<Vec<String>>) -> Result<(), Error> {
        let launch = self.launches.len().checked_sub(1).ok_or(Error::Unsupported(NO_TITLE))?;
        // The value is in the last column, which in a summary is the average.
        let Some([name, unit, .., value]) = cells.as_deref() else {
            let reason = "the row is not aligned with the rule above it. Keep the spaces as `ncu` \
                          printed them, or add `--csv`";
            return Err(Error::Line { line, reason: reason.into() });
        };
        match self.printed.last_mut() {
            // A long value goes on in the next line.
            Some(above) if name.is_empty() => above.value += &format!(" {value}"),
            _ => self.printed.push(Printed::new(launch, line, [name, unit, value])),
        }
        Ok(())
    }
}

fn is_heading(line: &str) -> bool {
    let line = line.trim();
    line.starts_with("Metric Name ")
        && (line.ends_with("Metric Value") || line.ends_with("Average"))
}

fn is_source_heading(line: &str) -> bool {
    let mut words = line.split_whitespace();
    line.starts_with("Address") && (words.next(), words.next()) == (Some("Address"), Some("Source"))
}

/// The runs of dashes in a line that has three or more of them and nothing else.
fn columns_of_rule(line: &str) -> Option<Vec<Range<usize>>> {
    if !line.chars().all(|letter| matches!(letter, '-' | ' ' | '\u{a0}')) {
        return None;
    }
    let (mut columns, mut start) = (Vec::new(), 0);
    for run in line.split([' ', '\u{a0}']) {
        if !run.is_empty() {
            columns.push(start..start + run.len());
        }
        start += run.len() + 1;
    }
    if columns.len() >= 3 { Some(columns) } else { None }
}

/// `None` if some text lies outside the columns.
fn cells(line: &str, columns: &[Range<usize>]) -> Option<Vec<String>> {
    let mut letters = line.chars();
    let (mut cells, mut position) = (Vec::new(), 0);
    for column in columns {
        if !letters.by_ref().take(column.start - position).all(char::is_whitespace) {
            return None;
        }
        let cell: String = letters.by_ref().take(column.len()).collect();
        cells.push(cell.trim().to_owned());
        position = column.end;
    }
    if letters.all(char::is_whitespace) { Some(cells) } else { None }
}

/// The launch that a line announces, with its architecture. Its fields are taken from the end, since
/// a kernel's name has commas too.
fn title(line: &str) -> Option<(Launch, Option<u32>)> {
    let (mut launch, mut sm) = (Launch::default(), None);
    let (mut rest, mut has_context, mut has_stream) = (line.trim(), false, false);
    while let Some((before, field)) = rest.rsplit_once(", ") {
        match field.rsplit_once(' ') {
            Some(("Context", _)) => has_context = true,
            Some(("Stream", _)) => has_stream = true,
            Some(("CC", capability)) => sm = printed::sm(capability),
            Some(("Invocations", count) | (count, "invocations")) => {
                launch.invocations = Some(count.parse().ok()?);
            }
            Some(("Device" | "Block Size" | "Grid Size" | "Green Context", _)) => {}
            // Old releases print the time, as `2021-Mar-10 12:00:00`.
            Some((day, time)) if day.contains('-') && time.matches(':').count() == 2 => {}
            _ => break,
        }
        rest = before;
    }
    if !has_context && launch.invocations.is_none() {
        return None;
    }
    if let Some((before, block)) = rest.rsplit_once(")x(")
        && let Some((name, grid)) = before.rsplit_once(" (")
    {
        (launch.grid, launch.block) = (printed::dimensions(grid), printed::dimensions(block));
        rest = name;
    }
    if !has_stream {
        let kind = [Kind::Range, Kind::Graph].into_iter().find(|kind| kind.name() == rest);
        launch.kind = kind.unwrap_or_default();
    }
    launch.name = rest.to_owned();
    Some((launch, sm))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_without_a_heading_is_read_by_its_rules() {
        let text = "  f<1, 2>(int, float*), 2021-Mar-10 12:00:00, Context 1, Stream 7\n\
                    Section: GPU Speed Of Light\n\
                    -------------- ------- -----\n\
                    Duration       usecond  2.50\n\
                    Elapsed Cycles   cycle 3,001\n\
                    -------------- ------- -----\n\
                    WRN   Some advice.\n";
        let mut launches = Vec::new();
        parse(text, &mut launches).unwrap();
        let (launch, measurements) = &launches[0];
        assert_eq!((&*launch.name, launch.duration_ns), ("f<1, 2>(int, float*)", Some(2500.0)));
        assert_eq!(measurements.metrics[1].value.number(), Some(3001.0));
    }
}
