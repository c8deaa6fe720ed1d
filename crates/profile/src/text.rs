//! What a profiler printed: the pages of Nsight Compute, as CSV or as text, and nvprof's metrics.
//!
//! Such a file is often redirected output with the program's own lines in it, or has been through a
//! spreadsheet. Lines that are no part of a table are skipped. A row that is part of one is either
//! read exactly or refused.

mod aligned;
mod metrics;
mod number;
mod nvprof;
mod printed;
mod rows;
mod source;

use self::rows::{Row, Rows};
use crate::{Error, Launch, Measurements};

/// Which kind of table a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Page {
    /// `--page source`: every instruction of each function.
    Sass,
    /// `--page source --print-source cuda,sass`: the instructions that have a line.
    SassByLine,
    Raw,
    /// `--page details`, and either page of totals as text or as a summary.
    Details,
    Nvprof,
}

/// A profiler's printed output.
pub struct Table {
    pub page: Page,
    /// A source page does not say which functions are kernels, so there each function is a launch.
    pub launches: Vec<(Launch, Measurements)>,
    /// Why the end of the file could not be read.
    pub fault: Option<Error>,
}

/// Text that is a profiler's but holds no table to read, by a mark that only it has.
const UNSUPPORTED: [(&str, &str); 8] = [
    (
        "\"Session Attribute\",\"Value\"",
        "it is the session page, which holds no measurements. Export another with `--page details`, \
         `raw` or `source`",
    ),
    (
        "\"Line No\",\"Source\"",
        "it is a source page without instructions, so it holds no counts. Export it with \
         `ncu -i REPORT --csv --page source --print-source sass`",
    ),
    (
        "Warp Stall Sampling (All Samples)\",",
        "it is a source page without its `Address` and `Source` columns. Export it again with \
         `ncu -i REPORT --csv --page source --print-source sass`",
    ),
    (
        "\"Process Name\",\"Host Name\"",
        "it is a page of Nsight Compute without its `ID` and `Kernel Name` columns. Export it again \
         with `ncu -i REPORT --csv`",
    ),
    (
        "ERR_NVGPUCTRPERM",
        "the profiler was not allowed to read the GPU's counters (ERR_NVGPUCTRPERM), so it recorded \
         nothing. Run it as root, or have the counters opened to all users",
    ),
    (
        "No kernels were profiled",
        "the profiler saw no kernel, so it recorded nothing. Check its filters, and that the \
         program launches one",
    ),
    (
        "==PROF== ",
        "it is output of Nsight Compute with no table of metrics in it. If `ncu -o` wrote a report, \
         open that",
    ),
    (
        "== Profiling result:",
        "it is output of nvprof with no table of each kernel's metrics. Record one with \
         `nvprof --metrics all`",
    ),
];

impl Table {
    /// Whether a file that starts so may be a profiler's output.
    pub fn is_announced(start: &str) -> bool {
        rows::separator(start).is_some()
            || aligned::is_announced(start)
            || nvprof::is_indented_table(start)
            || rows::lines(start).any(|line| {
                line.starts_with("==") && (line.contains("PROF") || line.contains("ERR_NVGPU"))
            })
    }

    /// `None` if the text is not a profiler's.
    pub fn parse(text: &str) -> Result<Option<Self>, Error> {
        let mut table = match rows::separator(text) {
            Some(separator) => Self::parse_rows(Rows::new(text, separator))?,
            None => None,
        };
        if table.is_none() && aligned::is_announced(text) {
            let mut launches = Vec::new();
            let outcome = aligned::parse(text, &mut launches);
            table = Some(Self::new(Page::Details, launches, outcome)?);
        }
        let table = table.or_else(|| nvprof::parse_indented(text));
        if let Some(table) = table {
            return match table {
                Self { fault: Some(fault), ref launches, .. } if launches.is_empty() => Err(fault),
                table if table.launches.is_empty() => {
                    Err(Error::Unsupported("its table has a heading but no rows"))
                }
                table => Ok(Some(table)),
            };
        }
        match UNSUPPORTED.iter().find(|(mark, _)| text.contains(mark)) {
            Some((_, message)) => Err(Error::Unsupported(message)),
            None => Ok(None),
        }
    }

    fn parse_rows(rows: Rows) -> Result<Option<Self>, Error> {
        let Some(page) = rows.iter().find_map(|row| page_of(&row)) else { return Ok(None) };
        let mut launches = Vec::new();
        let outcome = match page {
            Page::Sass | Page::SassByLine => source::parse(&rows, &mut launches),
            Page::Raw | Page::Details => metrics::parse(&rows, page, &mut launches),
            Page::Nvprof => nvprof::parse_rows(&rows, &mut launches),
        };
        Self::new(page, launches, outcome).map(Some)
    }

    /// A file that ends too soon keeps its launches. Any other fault refuses it.
    fn new(
        page: Page,
        launches: Vec<(Launch, Measurements)>,
        outcome: Result<(), Error>,
    ) -> Result<Self, Error> {
        match outcome {
            Err(error) if !error.is_early_end() => Err(error),
            outcome => Ok(Self { page, launches, fault: outcome.err() }),
        }
    }
}

/// The page that a row is the heading of.
fn page_of(row: &Row) -> Option<Page> {
    let has = |name| row.column(name).is_some();
    if source::is_heading(row) {
        Some(if has("Line No") { Page::SassByLine } else { Page::Sass })
    } else if has("Kernel") && has("Invocations") && has("Avg") {
        Some(Page::Nvprof)
    } else {
        metrics::page_of(row)
    }
}
