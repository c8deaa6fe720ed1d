//! The order of blocks, which dominate which, and the loops among them.

use smallvec::SmallVec;

use crate::cfg::Block;

const UNREACHED: u32 = u32::MAX;

#[derive(Clone, Default)]
struct Facts {
    /// The place in `order`.
    rank: u32,
    /// The nearest other block that dominates it. An entry has itself.
    dominator: usize,
    /// The numbers of the blocks that it dominates, in a walk of that tree.
    subtree: (u32, u32),
    predecessors: SmallVec<[usize; 2]>,
    /// The header of the innermost loop that holds it, which may be itself.
    header: Option<usize>,
    /// For a header, that of the loop around its own.
    outer: Option<usize>,
    is_irreducible: bool,
}

#[derive(Default)]
pub(crate) struct Dominance {
    /// The reachable blocks in reverse postorder, routine after routine.
    pub order: Vec<usize>,
    facts: Vec<Facts>,
}

impl Dominance {
    pub fn of(blocks: &[Block], entries: &[usize]) -> Self {
        let unreached = Facts { rank: UNREACHED, ..Facts::default() };
        let mut it = Self { order: Vec::new(), facts: vec![unreached; blocks.len()] };
        for &entry in entries {
            it.sort(blocks, entry);
        }
        for &block in &it.order {
            for edge in &blocks[block].edges {
                it.facts[edge.to].predecessors.push(block);
            }
        }
        it.find_dominators(entries);
        it.number_subtrees();
        it.find_loops();
        it
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.facts[block].rank != UNREACHED
    }

    pub fn rank(&self, block: usize) -> u32 {
        self.facts[block].rank
    }

    pub fn dominator(&self, block: usize) -> usize {
        self.facts[block].dominator
    }

    #[inline]
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        let (first, end) = self.facts[a].subtree;
        (first..end).contains(&self.facts[b].subtree.0)
    }

    /// With an entry for each edge, in order.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.facts[block].predecessors
    }

    /// Those that come earlier in the order.
    pub fn forward_predecessors(&self, block: usize) -> &[usize] {
        let all = self.predecessors(block);
        &all[..all.partition_point(|&from| self.rank(from) < self.rank(block))]
    }

    pub fn header(&self, block: usize) -> Option<usize> {
        self.facts[block].header
    }

    /// The headers of the loops around a block, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.header(block), |&header| self.facts[header].outer)
    }

    /// Whether a cycle comes back to this block, and can be entered elsewhere too.
    pub fn is_irreducible(&self, block: usize) -> bool {
        self.facts[block].is_irreducible
    }

    pub fn has_irreducible(&self) -> bool {
        self.facts.iter().any(|facts| facts.is_irreducible)
    }

    /// The successor that comes first in the code is visited last, so the order follows the code.
    fn sort(&mut self, blocks: &[Block], entry: usize) {
        let start = self.order.len();
        self.facts[entry].rank = 0;
        let mut path = vec![entry];
        while let Some(&block) = path.last() {
            let successors = blocks[block].edges.iter().map(|edge| edge.to);
            let unseen = successors.filter(|&to| !self.is_reachable(to));
            if let Some(next) = unseen.max_by_key(|&to| blocks[to].last_row) {
                self.facts[next].rank = 0;
                path.push(next);
            } else {
                self.order.extend(path.pop());
            }
        }
        self.order[start..].reverse();
        for (rank, &block) in self.order.iter().enumerate().skip(start) {
            self.facts[block].rank = rank as u32;
        }
    }

    /// By the iteration of Cooper, Harvey and Kennedy.
    fn find_dominators(&mut self, entries: &[usize]) {
        let mut is_entry = vec![false; self.facts.len()];
        for &entry in entries {
            is_entry[entry] = true;
        }
        for is_first in std::iter::once(true).chain(std::iter::repeat(false)) {
            let mut has_changed = is_first;
            for at in 0..self.order.len() {
                let block = self.order[at];
                let from = if is_first {
                    self.forward_predecessors(block)
                } else {
                    self.predecessors(block)
                };
                let common = from.iter().rev().copied().reduce(|a, b| self.common_dominator(a, b));
                let dominator = common.filter(|_| !is_entry[block]).unwrap_or(block);
                has_changed |= self.facts[block].dominator != dominator;
                self.facts[block].dominator = dominator;
            }
            if !has_changed {
                break;
            }
        }
    }

    pub fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.rank(a) > self.rank(b) { &mut a } else { &mut b };
            *later = self.dominator(*later);
        }
        a
    }

    fn number_subtrees(&mut self) {
        let mut sizes = vec![1; self.facts.len()];
        for &block in self.order.iter().rev() {
            if self.dominator(block) != block {
                sizes[self.dominator(block)] += sizes[block];
            }
        }
        // A block that is not reached keeps the number 0, which nothing dominates.
        let mut next_root = 1;
        let mut next_child = vec![0; self.facts.len()];
        for &block in &self.order {
            let parent = self.facts[block].dominator;
            let next = if parent == block { &mut next_root } else { &mut next_child[parent] };
            let first = *next;
            *next += sizes[block];
            next_child[block] = first + 1;
            self.facts[block].subtree = (first, first + sizes[block]);
        }
    }

    /// Inner loops come later in the order, and are found first.
    fn find_loops(&mut self) {
        let mut work = Vec::new();
        for at in (0..self.order.len()).rev() {
            let header = self.order[at];
            let later = &self.predecessors(header)[self.forward_predecessors(header).len()..];
            work.extend(later.iter().filter(|&&from| self.dominates(header, from)));
            self.facts[header].is_irreducible = work.len() < later.len();
            if !work.is_empty() {
                self.facts[header].header = Some(header);
            }
            while let Some(block) = work.pop() {
                match self.loops_around(block).last() {
                    Some(outermost) if outermost == header => {}
                    Some(inner) => {
                        self.facts[inner].outer = Some(header);
                        work.extend(self.predecessors(inner));
                    }
                    None => {
                        self.facts[block].header = Some(header);
                        work.extend(self.predecessors(block));
                    }
                }
            }
        }
    }
}
