//! The findings of a whole architecture, gathered a few functions at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cubinscope_api::{Finding, FindingCode, Unchecked};
use cubinscope_core::{CheckOptions, Examination, JoinKey, Joining, Workspace};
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
    options: CheckOptions,
    done: usize,
    /// Of the functions so far. Their findings move on to `by_code`.
    examination: Examination,
    damaged: Vec<Unchecked>,
    by_code: BTreeMap<FindingCode, OfCode>,
}

#[derive(Clone, Default)]
struct OfCode {
    count: u32,
    /// The most severe of each group, the most severe first.
    worst: Vec<Leader>,
    /// The functions of each group, by their positions in the index.
    groups: HashMap<JoinKey, BTreeSet<usize>>,
}

/// The finding that stands for its group.
#[derive(Clone)]
struct Leader {
    key: JoinKey,
    finding: Finding,
    entry: usize,
}

impl OfCode {
    fn add(&mut self, finding: Finding, entry: usize) {
        self.count += 1;
        let key = Joining::Templates.key(&finding);
        self.groups.entry(key.clone()).or_default().insert(entry);
        if let Some(place) = self.worst.iter().position(|leader| leader.key == key) {
            if self.worst[place].finding.rank() <= finding.rank() {
                return;
            }
            self.worst.remove(place);
        }
        let place = self.worst.partition_point(|leader| leader.finding.rank() <= finding.rank());
        let finding = Finding { sites: Vec::new(), ..finding };
        self.worst.insert(place, Leader { key, finding, entry });
        self.worst.truncate(KEPT);
    }
}

impl Swept {
    fn step(&mut self, workspace: &Workspace, entries: &[Entry]) {
        let mut bytes = 0;
        while let Some(first) = entries.get(self.done).filter(|_| bytes < STEP_BYTES) {
            let (start, image) = (self.done, first.id.image);
            let mut functions = Vec::new();
            while let Some(entry) = entries.get(self.done)
                && entry.id.image == image
                && bytes < STEP_BYTES
            {
                bytes += entry.code_bytes.unwrap_or(0);
                self.done += 1;
                // The index has already warned of an image that cannot be read.
                functions.extend(workspace.function(image as usize, entry.id.index as usize));
            }
            if let Some(function) = functions.first().filter(|function| function.index() == 0) {
                self.damaged.extend(workspace.faults(function.module()));
            }
            let mut found = workspace.examine(&functions, &self.options);
            for finding in found.findings.drain(..) {
                let is_its = |entry: &Entry| finding.index == Some(entry.id.index as usize);
                let entry = start + entries[start..self.done].iter().position(is_its).unwrap_or(0);
                self.by_code.entry(finding.code).or_default().add(finding, entry);
            }
            self.examination.merge(found);
        }
    }

    /// With the findings about whole libraries, each of which leads to its library's first function.
    fn all_by_code(
        &self,
        workspace: &Workspace,
        entries: &[Entry],
    ) -> BTreeMap<FindingCode, OfCode> {
        let mut first_of_member = HashMap::new();
        for (position, entry) in entries[..self.done].iter().enumerate() {
            let member = &workspace.images()[entry.id.image as usize].member;
            first_of_member.entry(member).or_insert(position);
        }
        let mut by_code = self.by_code.clone();
        for finding in self.examination.build_findings() {
            let entry = first_of_member.get(&finding.member).copied().unwrap_or(0);
            by_code.entry(finding.code).or_default().add(finding, entry);
        }
        by_code
    }
}

impl Answers<Sweep> for Session {
    fn answer(&self, query: Sweep) -> Result<SweepProgress, Refusal> {
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(query.arch) else { return Ok(SweepProgress::default()) };
        let mut sweeps = self.sweeps.borrow_mut();
        let swept = sweeps.entry(query.arch).or_default();
        let options = self.check_options();
        if swept.options != options {
            *swept = Swept { options, ..Swept::default() };
        }
        let sizes = target.images.iter().map(|&image| self.workspace.images()[image].size);
        let may_go_on = query.is_asked_for || sizes.fold(0, u64::saturating_add) <= UNASKED_BYTES;
        if may_go_on {
            swept.step(&self.workspace, &target.entries);
        }
        let by_code = swept.all_by_code(&self.workspace, &target.entries);
        let unread = self.workspace.unread(&swept.options);
        let wanted =
            by_code.iter().filter(|(code, _)| query.code.is_none_or(|only| only == **code));
        let mut worst: Vec<_> = wanted.flat_map(|(_, of_code)| &of_code.worst).collect();
        worst.retain(|leader| query.code.is_some() || !leader.finding.is_slight());
        worst.sort_by_key(|leader| leader.finding.rank());
        let rows = KEPT.min(worst.len()) as u32;
        worst.truncate(KEPT.min(query.most as usize));
        Ok(SweepProgress {
            done: swept.done as u32,
            total: target.entries.len() as u32,
            is_waiting: !may_go_on && swept.done < target.entries.len(),
            unchecked: [unread, swept.damaged.clone(), swept.examination.unchecked()].concat(),
            counts: by_code
                .iter()
                .map(|(&code, of_code)| FindingCount { code, count: of_code.count })
                .collect(),
            worst: (worst.into_iter())
                .map(|Leader { key, finding, entry }| SweptFinding {
                    finding: finding.clone(),
                    function: target.summary(&self.workspace, &target.entries[*entry]),
                    instances: by_code[&finding.code].groups[key].len() as u32,
                })
                .collect(),
            rows,
        })
    }
}
