//! Layouts of a shared array under which none of its traced accesses conflicts.
//!
//! A cubin does not say where its arrays lie. Instructions whose addresses overlap are taken to
//! share one, which starts at the lowest of those addresses.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use cubinscope_api::prediction::{Padding, Swizzle};

use crate::Tally;
use crate::cost::{BANK_BYTES, LINE_BYTES, Request, Service};
use crate::lanes::each;
use crate::machine::Trace;

const LONGEST_ROW: u64 = 1 << 14;
const MOST_PADDING: u64 = 64;
/// After so many requests have been tried under other layouts, the search gives up.
const MOST_TRIALS: u32 = 1 << 19;

/// What would remove every conflict from one array. At least one way does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// The instructions that access it.
    pub rows: Vec<usize>,
    pub start: u64,
    /// The least.
    pub padding: Option<Padding>,
    /// The simplest.
    pub swizzle: Option<Swizzle>,
}

struct Array<'a> {
    bytes: Range<u64>,
    rows: Vec<usize>,
    /// Those that conflict come first, since they rule out most layouts.
    requests: Vec<&'a (Request, Service)>,
    /// Of all arrays together.
    trials: &'a Cell<u32>,
}

/// An access whose addresses were not all seen may go to any array, so then nothing is proposed.
pub(crate) fn remedies(traces: &BTreeMap<usize, Trace>, tallies: &[Tally]) -> Vec<Remedy> {
    let is_skipped = |tally: &Tally| tally.shared.is_some() && tally.threads.get().is_none();
    if tallies.iter().any(is_skipped) {
        return Vec::new();
    }
    let mut remedies = Vec::new();
    let trials = Cell::new(0);
    for mut array in arrays(traces, &trials) {
        array.requests.sort_by_cached_key(|(request, service)| !conflicts(request, *service));
        if array.requests.first().is_some_and(|(request, service)| conflicts(request, *service)) {
            let (start, padding, swizzle) = (array.start(), array.padding(), array.swizzle());
            if padding.is_some() || swizzle.is_some() {
                remedies.push(Remedy { rows: array.rows, start, padding, swizzle });
            }
        }
    }
    remedies
}

/// Whether it costs more than the same lanes would with neighbouring addresses.
fn conflicts(request: &Request, service: Service) -> bool {
    let cost = request.wavefronts(service);
    let neighbours = std::array::from_fn(|lane| lane as u64 * u64::from(request.bytes));
    cost.actual > cost.ideal
        && cost.actual
            > Request::new(&neighbours, request.lanes, request.bytes).wavefronts(service).actual
}

fn addresses(request: &Request) -> impl Iterator<Item = u64> {
    each(request.lanes).map(|lane| request.addresses[lane])
}

fn arrays<'a>(traces: &'a BTreeMap<usize, Trace>, trials: &'a Cell<u32>) -> Vec<Array<'a>> {
    let mut parts = Vec::new();
    for (&row, trace) in traces {
        let starts = trace.keys().flat_map(|(request, _)| addresses(request));
        let ends = trace
            .keys()
            .flat_map(|(request, _)| addresses(request).map(|at| at + u64::from(request.bytes)));
        if let (Some(start), Some(end)) = (starts.min(), ends.max()) {
            parts.push(Array {
                bytes: start..end,
                rows: vec![row],
                requests: trace.keys().collect(),
                trials,
            });
        }
    }
    parts.sort_by_key(|part| part.bytes.start);
    let mut arrays: Vec<Array> = Vec::new();
    for part in parts {
        match arrays.last_mut() {
            Some(array) if part.bytes.start < array.bytes.end => {
                array.bytes.end = array.bytes.end.max(part.bytes.end);
                array.rows.extend(part.rows);
                array.requests.extend(part.requests);
            }
            _ => arrays.push(part),
        }
    }
    arrays
}

impl Array<'_> {
    /// The least that can move without splitting or misaligning an access.
    fn unit(&self) -> u64 {
        self.requests.iter().map(|(request, _)| u64::from(request.bytes)).fold(BANK_BYTES, u64::max)
    }

    /// The distances between the first lanes of accesses that conflict are likely lengths of a row.
    fn padding(&self) -> Option<Padding> {
        let unit = self.unit();
        let mut strides = BTreeSet::new();
        for (request, _) in
            self.requests.iter().take_while(|(request, service)| conflicts(request, *service))
        {
            let mut sorted: Vec<_> = addresses(request).collect();
            sorted.sort_unstable();
            strides.extend(sorted.windows(2).map(|pair| pair[1] - pair[0]).max());
        }
        let powers = (LINE_BYTES.ilog2() - 2..=LONGEST_ROW.ilog2()).map(|power| 1 << power);
        let is_row = |row: &u64| {
            *row >= LINE_BYTES / 4
                && row.is_multiple_of(unit)
                && *row < self.bytes.end - self.bytes.start
        };
        let rows = strides
            .into_iter()
            .rev()
            .filter(is_row)
            .take(MOST_PADDING as usize)
            .chain(powers.filter(is_row));
        let mut layouts = rows.flat_map(|row| {
            (unit..=MOST_PADDING.min(row / 2))
                .step_by(unit as usize)
                .map(move |padding| Padding { row_bytes: row, padding_bytes: padding })
        });
        layouts.find(|&layout| self.is_free_under(|offset| layout.place(offset)))
    }

    fn swizzle(&self) -> Option<Swizzle> {
        let (least, line) = (self.unit().ilog2(), LINE_BYTES.ilog2());
        for bits in 1..=line.saturating_sub(least) {
            for lowest in least..=line - bits {
                for source in line..=LONGEST_ROW.ilog2() {
                    let layout =
                        Swizzle { shift: source - lowest, mask: ((1 << bits) - 1) << lowest };
                    if self.is_free_under(|offset| layout.place(offset)) {
                        return Some(layout);
                    }
                }
            }
        }
        None
    }

    fn start(&self) -> u64 {
        self.bytes.start - self.bytes.start % self.unit()
    }

    fn is_free_under(&self, place: impl Fn(u64) -> u64) -> bool {
        let start = self.start();
        self.requests.iter().all(|(request, service)| {
            if self.trials.get() == MOST_TRIALS {
                return false;
            }
            self.trials.set(self.trials.get() + 1);
            let moved =
                request.addresses.map(|address| start + place(address.saturating_sub(start)));
            !conflicts(&Request::new(&moved, request.lanes, request.bytes), *service)
        })
    }
}
