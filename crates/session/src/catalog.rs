//! The overview, and listing and finding the functions that were read so far.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use cubinscope_api::Gencode;
use cubinscope_core::names::{Fit, Query};
use cubinscope_protocol::{
    Answers, Architecture, Column, FunctionId, FunctionList, FunctionSummary, ListFunctions,
    Locate, Overview, Refusal, UndecodedImages, Window,
};

use crate::Session;
use crate::index::{Entry, TargetIndex};

/// Up to this size, the first architecture is read before the overview is shown.
const SMALL_FILE: u64 = 2 << 20;

impl Session {
    pub(crate) fn overview(&self, bytes: u64) -> Overview {
        let mut catalog = self.catalog.borrow_mut();
        let images = self.workspace.images();
        // The architecture that most of the code was built for, and of those the newest.
        let first = catalog.targets.iter();
        let first =
            first.max_by_key(|target| (!target.arch.is_ptx, target.images.len(), target.arch));
        let first_arch = first.map(|target| target.arch).unwrap_or_default();
        if images.iter().try_fold(SMALL_FILE, |left, image| left.checked_sub(image.size)).is_some()
        {
            catalog.step(&self.workspace, first_arch);
        }
        let only = catalog.target(first_arch).filter(|target| target.is_complete());
        let only = only.filter(|target| target.entries.len() == 1);

        let mut undecoded = BTreeMap::new();
        for image in images.iter().filter(|image| image.gencode().is_none()) {
            *undecoded.entry(image.kind.name().to_owned()).or_default() += 1;
        }
        let architecture = |target: &TargetIndex| Architecture {
            arch: target.arch,
            images: target.images.len() as u32,
        };
        Overview {
            name: self.name.clone(),
            bytes,
            architectures: catalog.targets.iter().map(architecture).collect(),
            undecoded: undecoded
                .into_iter()
                .map(|(kind, images)| UndecodedImages { kind, images })
                .collect(),
            members: images.iter().map(|image| &image.member).collect::<HashSet<_>>().len() as u32,
            only_function: only.map(|target| target.entries[0].name.mangled.clone()),
            first_arch,
            has_profile: self.workspace.profile_names().len() > 0,
            refused_profile: self.workspace.refused_profiles().first().map(ToString::to_string),
        }
    }
}

/// The entries that pass a filter. It grows with the index, and shrinks as the filter is typed.
#[derive(Default)]
pub(crate) struct Matches {
    arch: Gencode,
    query: Query,
    searched: usize,
    found: Vec<u32>,
    orders: Vec<(Column, Vec<u32>)>,
}

impl Matches {
    fn update(&mut self, target: &TargetIndex, filter: String) {
        if self.arch != target.arch || !filter.starts_with(self.query.text()) {
            *self = Self { arch: target.arch, ..Self::default() };
        }
        if self.query.text() == filter && self.searched == target.entries.len() {
            return;
        }
        let query = Query::new(&filter);
        let passes = |&entry: &u32| {
            let name = &target.entries[entry as usize].name;
            query.finds(&name.mangled, &name.searchable)
        };
        if self.query != query {
            self.found.retain(passes);
        }
        self.found.extend((self.searched as u32..target.entries.len() as u32).filter(passes));
        (self.searched, self.query) = (target.entries.len(), query);
        self.orders.clear();
    }

    fn sorted(&mut self, entries: &[Entry], column: Column) -> &[u32] {
        let position = self.orders.iter().position(|order| order.0 == column);
        let position = position.unwrap_or_else(|| {
            let mut order = self.found.clone();
            order.sort_by_cached_key(|&entry| self.rank(&entries[entry as usize], column));
            self.orders.push((column, order));
            self.orders.len() - 1
        });
        &self.orders[position].1
    }

    fn rank<'a>(&self, entry: &'a Entry, column: Column) -> impl Ord + use<'a> {
        let short = entry.name.short.to_ascii_lowercase();
        let weight = match column {
            // A word in the name itself counts for more than one in a template argument.
            Column::Name => {
                let score =
                    |word: &String| u64::from(short.contains(word)) + u64::from(short == *word);
                Some(
                    self.query.words().iter().map(score).sum::<u64>() * 2
                        + u64::from(entry.is_kernel),
                )
            }
            Column::Registers => entry.registers.map(u64::from),
            Column::Shared => entry.shared,
            Column::Stack => entry.stack,
            Column::Spills => entry.spills,
            Column::CodeBytes => entry.code_bytes,
        };
        (Reverse(weight), short, &entry.name.arguments)
    }
}

impl Answers<ListFunctions> for Session {
    fn answer(&self, query: ListFunctions) -> Result<Window<FunctionSummary>, Refusal> {
        let FunctionList { arch, filter, sort } = query.list;
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(arch) else {
            return Ok(Window { total: 0, start: 0, rows: Vec::new() });
        };
        let mut matches = self.matches.borrow_mut();
        matches.update(target, filter);
        let order = matches.sorted(&target.entries, sort);
        Ok(Window::of(order.len(), query.rows, |row| target.entries[order[row] as usize].summary()))
    }
}

impl Answers<Locate> for Session {
    fn answer(&self, Locate { arch, name, image }: Locate) -> Result<Option<FunctionId>, Refusal> {
        let mut catalog = self.catalog.borrow_mut();
        let Some(target) = catalog.target(arch) else { return Ok(None) };
        // A link that names the image need not wait for the index to reach it.
        if let Some(image) = image.filter(|&image| target.images.contains(&(image as usize)))
            && let Some(index) = self.workspace.module(image as usize)?.find(&name)
        {
            return Ok(Some(FunctionId { image, index: index as u32 }));
        }
        if target.read == 0 {
            catalog.step(&self.workspace, arch);
        }
        Ok(catalog.target(arch).and_then(|target| best_match(target, &name)))
    }
}

fn best_match(target: &TargetIndex, name: &str) -> Option<FunctionId> {
    let query = Query::new(name);
    let entries = target.entries.iter();
    let found = entries.filter(|entry| query.finds(&entry.name.mangled, &entry.name.searchable));
    let best = *query.closest(found, |entry| &entry.name.mangled).first()?;
    // Until all names are known, a better match than a partial one may still come.
    let is_settled = target.is_complete() || query.fit(&best.name.mangled) >= Some(Fit::Whole);
    is_settled.then_some(best.id)
}
