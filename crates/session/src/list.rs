//! The kernel list and the table: the functions that pass a filter, in some order.

use std::cmp::{Ordering, Reverse};
use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_core::names::Query;
use cubinscope_protocol::{
    Answers, Column, FindInList, FunctionList, FunctionSummary, KernelList, ListFunctions,
    ListGroup, ListKernels, ListedFunction, Refusal, Window,
};

use crate::Session;
use crate::filter::Filter;
use crate::index::{Entry, TargetIndex};

/// With more functions than this and no filter, the kernel list starts with its groups folded.
const MOST_UNFOLDED: usize = 300;
/// A folded group shows its first few.
const FOLDED_ROWS: usize = 2;

/// The entries that pass a filter. It grows with the index, and shrinks as the filter is typed.
#[derive(Default)]
pub(crate) struct Matches {
    arch: Gencode,
    query: Query,
    searched: usize,
    /// Those whose names pass.
    found: Vec<u32>,
    /// What `orders` were made for.
    filter: Rc<Filter>,
    orders: Vec<((Column, bool), Vec<u32>)>,
}

impl Matches {
    /// Positions in the index.
    pub fn sorted(
        &mut self,
        session: &Session,
        target: &TargetIndex,
        list: &FunctionList,
    ) -> &[u32] {
        let filter = session.filter(target, &list.filter);
        self.update(target, &filter.names);
        if !Rc::ptr_eq(&self.filter, &filter) {
            self.filter = filter;
            self.orders.clear();
        }
        let wanted = (list.sort, list.is_reversed);
        if self.orders.iter().all(|(order, _)| *order != wanted) {
            let mut sorted = self.found.clone();
            if let Some(hits) = &self.filter.hits {
                sorted.retain(|entry| hits.contains_key(entry));
            }
            sorted
                .sort_by_cached_key(|&entry| self.rank(&target.entries[entry as usize], list.sort));
            if list.is_reversed {
                sorted.reverse();
            }
            self.orders.push((wanted, sorted));
        }
        self.orders.iter().find(|(order, _)| *order == wanted).map_or(&[], |(_, sorted)| sorted)
    }

    fn update(&mut self, target: &TargetIndex, filter: &str) {
        if self.arch != target.arch || !filter.starts_with(self.query.text()) {
            *self = Self { arch: target.arch, ..Self::default() };
        }
        if self.query.text() == filter && self.searched == target.entries.len() {
            return;
        }
        let query = Query::new(filter);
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

    fn rank<'a>(&self, entry: &'a Entry, column: Column) -> impl Ord + use<'a> {
        let short = entry.name.short.to_ascii_lowercase();
        // The second figure orders those that the first leaves equal.
        let weight = match column {
            // A word in the name itself counts for more than one in a template argument.
            Column::Name => {
                let score =
                    |word: &String| u64::from(short.contains(word)) + u64::from(short == *word);
                (Some(self.query.words().iter().map(score).sum()), Some(entry.is_kernel.into()))
            }
            Column::Registers => (entry.registers.map(u64::from), None),
            Column::Shared => (
                entry.shared.map(|fixed| fixed.saturating_add(entry.dynamic_shared.unwrap_or(0))),
                None,
            ),
            Column::Stack => (entry.stack, None),
            // Where spills are not marked, a stack is the only sign of them.
            Column::Spills if entry.spills.is_none() && entry.stack > Some(0) => {
                (Some(0), entry.stack)
            }
            Column::Spills => (entry.spills, None),
            Column::CodeBytes => (entry.code_bytes, None),
            Column::Occupancy => (entry.occupancy.map(|(warps, _)| warps.into()), None),
        };
        (Reverse(weight), short, &entry.name.short, ByNumbers(&entry.name.arguments))
    }
}

/// Text in which numbers are ordered by their value, so that `<64>` comes before `<128>`.
#[derive(PartialEq, Eq)]
struct ByNumbers<'a>(&'a str);

impl Ord for ByNumbers<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let (one, other) = (self.0.as_bytes(), other.0.as_bytes());
        let same = one.iter().zip(other).take_while(|(one, other)| one == other).count();
        let digits = |text: &[u8]| text[same..].iter().take_while(|it| it.is_ascii_digit()).count();
        let lengths = (digits(one), digits(other));
        let is_in_number = one[..same].last().is_some_and(u8::is_ascii_digit);
        if lengths.0 != lengths.1 && (is_in_number || lengths.0.min(lengths.1) > 0) {
            return lengths.0.cmp(&lengths.1);
        }
        one.get(same).cmp(&other.get(same))
    }
}

impl PartialOrd for ByNumbers<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Answers<ListFunctions> for Session {
    fn answer(&self, query: ListFunctions) -> Result<Window<FunctionSummary>, Refusal> {
        let (catalog, mut matches) = (self.catalog.borrow(), self.matches.borrow_mut());
        let Some(target) = catalog.target(query.list.arch) else { return Ok(Window::empty()) };
        let order = matches.sorted(self, target, &query.list);
        Ok(Window::of(order.len(), query.rows, |row| {
            target.summary(&self.workspace, &target.entries[order[row] as usize])
        }))
    }
}

impl Answers<ListKernels> for Session {
    fn answer(&self, query: ListKernels) -> Result<Window<ListedFunction>, Refusal> {
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(query.list.arch) else { return Ok(Window::empty()) };
        let rows = self.kernel_rows(target, &query.list);
        let filter = self.filter(target, &query.list.filter);
        Ok(Window::of(rows.len(), query.rows, |row| {
            let (at, group) = rows[row];
            let function = target.summary(&self.workspace, &target.entries[at as usize]);
            let hit = filter.hits.as_ref().and_then(|hits| hits.get(&at)).cloned();
            ListedFunction { function, group, hit }
        }))
    }
}

impl Answers<FindInList> for Session {
    fn answer(&self, FindInList { list }: FindInList) -> Result<Option<u32>, Refusal> {
        let catalog = self.catalog.borrow();
        let Some(target) = catalog.target(list.arch) else { return Ok(None) };
        let rows = self.kernel_rows(target, &list);
        let is_current = |&(at, _): &(u32, _)| Some(target.entries[at as usize].id) == list.current;
        Ok(rows.iter().position(is_current).map(|row| row as u32))
    }
}

impl Session {
    /// Each row's position in the index.
    fn kernel_rows(
        &self,
        target: &TargetIndex,
        list: &KernelList,
    ) -> Vec<(u32, Option<ListGroup>)> {
        let by_name = FunctionList {
            arch: list.arch,
            filter: list.filter.clone(),
            sort: Column::Name,
            is_reversed: false,
        };
        let mut matches = self.matches.borrow_mut();
        let entries = matches.sorted(self, target, &by_name);
        let entry = |&at: &u32| &target.entries[at as usize];
        let folds_at_first = list.filter.trim().is_empty() && entries.len() > MOST_UNFOLDED;
        let mut rows = Vec::new();
        for members in entries.chunk_by(|one, next| entry(one).name.short == entry(next).name.short)
        {
            let is_toggled = list.toggled.contains(&entry(&members[0]).name.short);
            let is_folded =
                (members.len() > FOLDED_ROWS + 1).then_some(folds_at_first != is_toggled);
            for (position, at) in members.iter().enumerate() {
                if is_folded != Some(true)
                    || position < FOLDED_ROWS
                    || Some(entry(at).id) == list.current
                {
                    let group = ListGroup {
                        starts_here: position == 0,
                        functions: members.len() as u32,
                        is_folded,
                    };
                    rows.push((*at, (members.len() > 1).then_some(group)));
                }
            }
        }
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn template_arguments_are_ordered_by_value() {
        let names =
            ["<1, 64>", "<1, 128>", "<1>", "<2>", "<10>", "<12>", "<100>", "<float>", "<int>"];
        for (position, one) in names.into_iter().enumerate() {
            for (other_position, other) in names.into_iter().enumerate() {
                assert_eq!(ByNumbers(one).cmp(&ByNumbers(other)), position.cmp(&other_position));
            }
        }
    }
}
