//! Where control can go: what lies behind an unknown branch, and which branches end loops.
//!
//! It is built on steps and not on the analyses' blocks, so that it agrees with what is run.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cubinscope_sass::Space;

use super::{CONVERGENCE_BARRIERS, Condition, Kernel, Slot, Step, Transfer, row_at};

/// Loops that are closed by an unconditional jump are looked for only up to this length.
const LONGEST_LOOP: usize = 4096;

pub(crate) struct Graph {
    /// By row. The row after the last stands for the end of a function or a thread. A call leads to
    /// the row after it, and a trap nowhere.
    successors: Vec<Vec<usize>>,
    /// For a branch that ends a loop, whether it does so when it is taken.
    loop_ends: BTreeMap<usize, bool>,
    post_dominators: OnceLock<Vec<Option<usize>>>,
}

/// Some rows, and what running them may do.
#[derive(Default)]
pub(crate) struct Region {
    pub rows: Vec<usize>,
    pub writes: Vec<Slot>,
    pub stores_shared: bool,
    pub stores_local: bool,
    pub has_barrier: bool,
    pub may_exit: bool,
    pub calls_outside: bool,
    /// A bit for each convergence barrier that is set, waited for, or left.
    pub gathers: u16,
    pub converges: u16,
    pub leaves: u16,
}

impl Graph {
    pub(super) fn new(kernel: &Kernel, steps: &[Step]) -> Self {
        let end = steps.len();
        let row = |offset: &u32| row_at((*offset).into(), end);
        let tables: BTreeMap<_, _> = kernel
            .indirect_branches
            .iter()
            .map(|(offset, targets)| (row(offset), targets))
            .collect();
        let successors = steps.iter().enumerate().map(|(at, step)| {
            let mut targets = match step.transfer {
                _ if matches!(step.guard, Condition::Never) => return vec![at + 1],
                Transfer::Jump(target) => vec![target],
                Transfer::JumpTo(_) => match tables.get(&at) {
                    Some(table) => table.iter().map(row).collect(),
                    None => vec![end],
                },
                Transfer::Return(_) | Transfer::Exit | Transfer::Unknown => vec![end],
                Transfer::Trap => Vec::new(),
                _ => return vec![at + 1],
            };
            if step.is_conditional() {
                targets.push(at + 1);
            }
            targets
        });
        Self {
            successors: successors.collect(),
            loop_ends: loop_ends(steps),
            post_dominators: OnceLock::new(),
        }
    }

    pub fn successors(&self, row: usize) -> &[usize] {
        &self.successors[row]
    }

    pub fn ends_loop_when(&self, row: usize) -> Option<bool> {
        self.loop_ends.get(&row).copied()
    }

    /// The nearest row of its function that every path from this one passes.
    pub fn post_dominator(&self, row: usize) -> Option<usize> {
        let all = self.post_dominators.get_or_init(|| post_dominators(&self.successors));
        all.get(row).copied().flatten().filter(|&next| next < self.successors.len())
    }

    /// All that can run from `starts` on, callees included, without passing `stop` or returning.
    pub fn region(&self, steps: &[Step], starts: &[usize], stop: Option<usize>) -> Region {
        let (mut region, mut pending) = (Region::default(), starts.to_vec());
        let mut seen = vec![false; steps.len()];
        let mut goes_anywhere = false;
        while let Some(row) = pending.pop() {
            if row >= steps.len() || Some(row) == stop || std::mem::replace(&mut seen[row], true) {
                continue;
            }
            let step = &steps[row];
            region.add(row, step);
            pending.extend(&self.successors[row]);
            let is_wild = match step.transfer {
                Transfer::Call(callee) => {
                    pending.push(callee);
                    false
                }
                Transfer::JumpTo(_) => self.successors[row].contains(&steps.len()),
                transfer => matches!(transfer, Transfer::CallTo(_) | Transfer::Unknown),
            };
            if is_wild && !std::mem::replace(&mut goes_anywhere, true) {
                (region.may_exit, region.stores_shared) = (true, true);
                pending.extend(0..steps.len());
            }
        }
        region.writes.sort_unstable();
        region.writes.dedup();
        region
    }
}

impl Region {
    fn add(&mut self, row: usize, step: &Step) {
        self.rows.push(row);
        // A callee puts back the convergence barriers that it saves.
        self.writes.extend(step.writes.iter().filter(|&&slot| slot >= CONVERGENCE_BARRIERS));
        self.stores_shared |= step.stores && step.may_touch(Space::Shared);
        self.stores_local |= step.stores && step.may_touch(Space::Local);
        match step.transfer {
            Transfer::Exit => self.may_exit = true,
            Transfer::Barrier { .. } => self.has_barrier = true,
            Transfer::CallOutside => self.calls_outside = true,
            Transfer::Gather(barrier) => self.gathers |= 1 << barrier,
            Transfer::Converge(barrier) => self.converges |= 1 << barrier,
            Transfer::Leave(barrier) => self.leaves |= 1 << barrier,
            _ => {}
        }
    }
}

/// A conditional jump backwards ends its loop. Failing that, every branch out of the loop does.
fn loop_ends(steps: &[Step]) -> BTreeMap<usize, bool> {
    let mut ends = BTreeMap::new();
    for (last, step) in steps.iter().enumerate() {
        let Transfer::Jump(first) = step.transfer else { continue };
        if first > last {
            continue;
        }
        if step.is_conditional() {
            ends.insert(last, false);
            continue;
        }
        let body = &steps[first..last];
        // Code that was moved behind the function's end jumps back too, but is no loop.
        let is_end = |it: &Step| {
            matches!(it.transfer, Transfer::Exit | Transfer::Return(_)) && !it.is_conditional()
        };
        if body.len() > LONGEST_LOOP || body.iter().any(is_end) {
            continue;
        }
        for (row, step) in (first..).zip(body).filter(|(_, step)| step.is_conditional()) {
            let leaves = match step.transfer {
                Transfer::Jump(target) => target > last,
                transfer => matches!(transfer, Transfer::Exit),
            };
            if leaves {
                ends.insert(row, true);
            }
        }
    }
    ends
}

/// By the algorithm of Cooper, Harvey and Kennedy, on the reversed graph.
fn post_dominators(successors: &[Vec<usize>]) -> Vec<Option<usize>> {
    let end = successors.len();
    let mut predecessors = vec![Vec::new(); end + 1];
    for (row, targets) in successors.iter().enumerate() {
        for &target in targets {
            predecessors[target].push(row);
        }
    }
    let (mut order, mut rank) = (Vec::new(), vec![None; end + 1]);
    let mut path = vec![end];
    rank[end] = Some(0);
    while let Some(&row) = path.last() {
        if let Some(before) = predecessors[row].pop() {
            if rank[before].is_none() {
                rank[before] = Some(0);
                path.push(before);
            }
        } else {
            rank[row] = Some(order.len());
            order.extend(path.pop());
        }
    }
    let mut nearest = vec![None; end + 1];
    nearest[end] = Some(end);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &row in order.iter().rev().skip(1) {
            let known = successors[row].iter().copied().filter(|&next| nearest[next].is_some());
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = nearest[*lower].unwrap_or(end);
                }
                a
            });
            has_changed |= std::mem::replace(&mut nearest[row], common) != common;
        }
    }
    nearest
}
