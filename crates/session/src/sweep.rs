//! The findings of a whole architecture, gathered a few functions at a time.

use std::collections::BTreeMap;

use cubinscope_api::{Finding, FindingCode};
use cubinscope_protocol::{Answers, FindingCount, Refusal, Sweep, SweepProgress, SweptFinding};

use crate::Session;
use crate::index::Entry;

/// Queries wait while a step runs, so a step ends after this many bytes of code.
const STEP_BYTES: u64 = 256 << 10;
/// With more bytes of images than this, a sweep takes long enough to ask first.
const UNASKED_BYTES: u64 = 24 << 20;
/// Of each code, only this many of the most severe are kept.
const KEPT: usize = 200;

#[derive(Default)]
pub(crate) struct Swept {
    done: usize,
    by_code: BTreeMap<FindingCode, OfCode>,
}

#[derive(Default)]
struct OfCode {
    count: u32,
    /// Each with the position of its function in the index.
    worst: Vec<(Finding, usize)>,
}

impl Swept {
    fn step(&mut self, session: &Session, entries: &[Entry]) {
        let mut bytes = 0;
        while let Some(entry) = entries.get(self.done).filter(|_| bytes < STEP_BYTES) {
            bytes += entry.code_bytes.unwrap_or(0);
            // The index has already warned of an image that cannot be read.
            let function =
                session.workspace.function(entry.id.image as usize, entry.id.index as usize);
            for finding in function.iter().flat_map(|function| session.findings_of(function)) {
                let of_code = self.by_code.entry(finding.code).or_default();
                let place =
                    of_code.worst.partition_point(|(kept, _)| kept.rank() <= finding.rank());
                of_code.count += 1;
                of_code.worst.insert(place, (Finding { sites: Vec::new(), ..finding }, self.done));
                of_code.worst.truncate(KEPT);
            }
            self.done += 1;
        }
    }
}

impl Answers<Sweep> for Session {
    fn answer(&self, query: Sweep) -> Result<SweepProgress, Refusal> {
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(query.arch) else { return Ok(SweepProgress::default()) };
        let mut sweeps = self.sweeps.borrow_mut();
        let swept = sweeps.entry(query.arch).or_default();
        let sizes = target.images.iter().map(|&image| self.workspace.images()[image].size);
        let may_go_on = query.is_asked_for || sizes.fold(0, u64::saturating_add) <= UNASKED_BYTES;
        if may_go_on {
            swept.step(self, &target.entries);
        }
        let wanted =
            swept.by_code.iter().filter(|(code, _)| query.code.is_none_or(|only| only == **code));
        let mut worst: Vec<_> = wanted.flat_map(|(_, of_code)| &of_code.worst).collect();
        worst.sort_by_key(|(finding, _)| finding.rank());
        worst.truncate(KEPT.min(query.most as usize));
        Ok(SweepProgress {
            done: swept.done as u32,
            total: target.entries.len() as u32,
            is_waiting: !may_go_on && swept.done < target.entries.len(),
            counts: swept
                .by_code
                .iter()
                .map(|(&code, of_code)| FindingCount { code, count: of_code.count })
                .collect(),
            worst: (worst.into_iter())
                .map(|(finding, entry)| SweptFinding {
                    finding: finding.clone(),
                    function: target.entries[*entry].summary(),
                })
                .collect(),
        })
    }
}
