//! Joins the pages that were exported from one run, so that each launch is listed once.
//!
//! A source page has a launch's counts and a raw or details page its totals, and no number in them
//! names the run. So two pages are of one run if they have the same kernels in the same order, and
//! agree wherever both say something.

use std::collections::HashSet;

use cubinscope_profile::{Counter, Page};

use super::join::identifier;
use super::{Contents, Joined, ProfileFile, Workspace};
use crate::demangle;

const EXECUTED: &str = "smsp__inst_executed.sum";
/// A page rounds its figures.
const TOLERANCE: f64 = 0.01;

impl Workspace {
    /// Whether any of the open tables are pages of one run.
    pub fn has_merged_tables(&self) -> bool {
        self.profiles.has_merged_tables
    }
}

/// Moves the launches of each page into the first page of its run. Returns whether any moved.
pub(super) fn merge_pages(files: &mut [ProfileFile]) -> bool {
    let mut has_merged = false;
    for first in 0..files.len() {
        let (earlier, later) = files.split_at_mut(first + 1);
        let Contents::Table { page, launches } = &mut earlier[first].contents else { continue };
        let mut pages = vec![*page];
        for file in later {
            if let Contents::Table { page: other, launches: others } = &mut file.contents
                && pages.iter().all(|&page| complement(page, *other))
            {
                // The one with counts leads: without its binary, it lists called functions too.
                let is_led_by_other = has_counts(*other);
                let (leading, totals) =
                    if is_led_by_other { (&*others, &*launches) } else { (&*launches, &*others) };
                let Some(positions) = positions_in(leading, totals) else { continue };
                pages.push(*other);
                if is_led_by_other {
                    std::mem::swap(launches, others);
                    *page = *other;
                }
                for (position, totals) in positions.into_iter().zip(std::mem::take(others)) {
                    launches[position].take_totals(totals);
                }
                has_merged = true;
            }
        }
    }
    has_merged
}

fn has_counts(page: Page) -> bool {
    matches!(page, Page::Sass | Page::SassByLine)
}

fn complement(a: Page, b: Page) -> bool {
    a != b && !(has_counts(a) && has_counts(b)) && a != Page::Nvprof && b != Page::Nvprof
}

/// Where each of `totals` is among `leading`, if the two are of one run.
fn positions_in(leading: &[Joined], totals: &[Joined]) -> Option<Vec<usize>> {
    let name = |joined: &Joined| identifier(&demangle(&joined.launch.name)).to_owned();
    let kernels: Vec<_> = totals.iter().map(name).collect();
    let known: HashSet<_> = kernels.iter().collect();
    let named = leading.iter().map(name).enumerate();
    let (positions, names): (Vec<_>, Vec<_>) = named.filter(|it| known.contains(&it.1)).unzip();
    let has_callees_apart = positions.len() < leading.len();
    let agrees = |(&position, totals): (&usize, &Joined)| {
        leading[position].agrees_with(totals, has_callees_apart)
    };
    if names.is_empty() || names != kernels || !positions.iter().zip(totals).all(agrees) {
        return None;
    }
    Some(positions)
}

impl Joined {
    fn agrees_with(&self, totals: &Self, has_callees_apart: bool) -> bool {
        let is_near = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * a.max(b);
        let total = totals.measurements.metric(EXECUTED).and_then(|value| value.number());
        let is_comparable = self.measurements.measured.has(Counter::Executed) && !has_callees_apart;
        let instructions = self.measurements.code.iter().flat_map(|code| &code.instructions);
        let executed: f64 = instructions.map(|it| it.counts.get(Counter::Executed) as f64).sum();
        let durations = self.launch.duration_ns.zip(totals.launch.duration_ns);
        self.launch.invocations == totals.launch.invocations
            && durations.is_none_or(|(a, b)| is_near(a, b))
            && total.is_none_or(|total| !is_comparable || is_near(total, executed))
    }

    fn take_totals(&mut self, totals: Self) {
        let launch = &mut self.launch;
        launch.grid = launch.grid.or(totals.launch.grid);
        launch.block = launch.block.or(totals.launch.block);
        launch.duration_ns = launch.duration_ns.or(totals.launch.duration_ns);
        self.measurements.sm = self.measurements.sm.or(totals.measurements.sm);
        let mut metrics = totals.measurements.metrics;
        metrics.retain(|metric| self.measurements.metric(&metric.name).is_none());
        self.measurements.metrics.extend(metrics);
    }
}
