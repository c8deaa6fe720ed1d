//! What happens at a branch whose way is unknown.
//!
//! The group goes straight to a later instruction at which its lanes are sure to be together again.
//! The counts of all that lies between, and the registers written there, become unknown. After
//! that, counts are exact again. Where there is no such instruction, the group is given up.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Machine;
use crate::lanes::{Mask, Origin};
use crate::program::{CONVERGENCE_BARRIERS, Region, Transfer};
use crate::warp::{Group, Warp};
use crate::{Dependency, Fault};

/// So many candidates are looked at, which bounds the work for one branch.
const MOST_CANDIDATES: usize = 8;
/// So many are remembered. Recursion can make each situation a new one.
const MOST_JOINS: usize = 4096;
/// So many rows are visited, or registers forgotten, in the time of one step.
const ITEMS_IN_STEP: usize = 8;

/// All that decides where a group goes. Kernels meet the same few again and again.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Situation {
    starts: Vec<usize>,
    returns: Vec<usize>,
    open_barriers: u16,
    is_uniform: bool,
    may_join: bool,
}

pub(super) struct Join {
    /// The row at which the group goes on, and how many calls it is then in.
    at: Option<(usize, usize)>,
    /// Its `rows` are dropped once their counts are lost.
    region: Region,
}

pub(super) type Joins = BTreeMap<Situation, Arc<Join>>;

impl Machine {
    pub(super) fn skip(&mut self, warp: &mut Warp, group: &mut Group, row: usize, why: Origin) {
        let program = Arc::clone(&self.program);
        let step = &program.steps[row];
        let mut situation = Situation {
            starts: program.graph.successors(row).to_vec(),
            returns: group.returns.clone(),
            open_barriers: warp.open_barriers(group.lanes),
            is_uniform: !why.varies || group.lanes.is_power_of_two(),
            may_join: true,
        };
        match step.transfer {
            // A failed assertion is taken not to happen.
            Transfer::Trap => return self.tallies[row].assumed.passes = true,
            Transfer::Jump(_) | Transfer::Return(_) => {}
            Transfer::Exit => situation.may_join = false,
            Transfer::JumpTo(_) if !situation.starts.contains(&program.steps.len()) => {}
            // What these do is part of the region.
            _ => situation.starts = vec![row],
        }
        self.fail(Fault::Unknown { row });
        self.go_on(warp, group, situation, Some(row), why);
    }

    /// Gives the group up. Whatever can run from `starts` on has unknown counts.
    pub(super) fn lose(
        &mut self,
        warp: &mut Warp,
        group: &mut Group,
        starts: &[usize],
        why: Origin,
    ) {
        self.fail(Fault::Unknown { row: why.dependency.row.unwrap_or(0) as usize });
        let returns = group.returns.clone();
        let situation = Situation {
            starts: starts.to_vec(),
            returns,
            open_barriers: 0,
            is_uniform: false,
            may_join: false,
        };
        self.go_on(warp, group, situation, None, why);
    }

    fn go_on(
        &mut self,
        warp: &mut Warp,
        group: &mut Group,
        situation: Situation,
        branch: Option<usize>,
        why: Origin,
    ) {
        let (open, is_uniform) = (situation.open_barriers, situation.is_uniform);
        self.steps += (situation.returns.len() / ITEMS_IN_STEP) as u64;
        let join = match self.joins.get(&situation) {
            Some(join) => Arc::clone(join),
            None => {
                let join = Arc::new(self.find_join(&situation, branch, why.dependency));
                if self.joins.len() == MOST_JOINS {
                    self.joins.clear();
                }
                self.joins.insert(situation, Arc::clone(&join));
                join
            }
        };
        let region = &join.region;
        // Other warps may now be ahead of writes that they should have waited for.
        if region.has_barrier || region.stores_shared && join.at.is_none() {
            self.shared.give_up();
        }
        let Some((row, depth)) = join.at else {
            warp.alive &= !std::mem::take(&mut group.lanes);
            return;
        };
        group.row = row;
        group.returns.truncate(depth);
        self.forget_region(warp, group.lanes, region, why, is_uniform);
        for barrier in 0..CONVERGENCE_BARRIERS {
            let has = |barriers: u16| barriers >> barrier & 1 == 1;
            let is_join =
                matches!(self.program.steps[row].transfer, Transfer::Converge(at) if at == barrier);
            if has(open) && has(region.converges | region.leaves) && !is_join {
                warp.leave_barrier(barrier, group.lanes);
            } else if !has(open) && has(region.gathers & !region.converges) {
                warp.set_barrier(barrier, group.lanes, group.lanes);
            }
        }
    }

    fn forget_region(
        &mut self,
        warp: &mut Warp,
        lanes: Mask,
        region: &Region,
        why: Origin,
        is_uniform: bool,
    ) {
        self.steps += (region.writes.len() / ITEMS_IN_STEP) as u64;
        for &slot in &region.writes {
            let place = self.program.places[slot];
            // A callee puts the stack pointer back.
            if place
                == cubinscope_semantics::Place::Register(cubinscope_sass::Register::STACK_POINTER)
            {
                continue;
            }
            // What the region computes may differ from lane to lane even if its branches do not.
            let (lanes, varies) =
                if place.is_uniform() { (Mask::MAX, !is_uniform) } else { (lanes, true) };
            let dependency = why.dependency;
            warp.slots[slot].forget(
                lanes,
                warp.alive,
                Origin { dependency, varies, ..Origin::default() },
            );
        }
        if region.calls_outside {
            self.call_outside(warp, lanes, why);
        }
        if region.stores_shared {
            self.shared.forget();
        }
        if region.stores_local {
            warp.stack.forget();
        }
    }

    /// Also loses the counts on the way.
    fn find_join(&mut self, situation: &Situation, branch: Option<usize>, why: Dependency) -> Join {
        let found = branch
            .filter(|_| situation.may_join)
            .and_then(|branch| self.nearest_join(situation, branch));
        let mut join =
            found.unwrap_or_else(|| Join { at: None, region: self.region(situation, 0, None) });
        for row in std::mem::take(&mut join.region.rows) {
            self.tallies[row].lose_all(why);
        }
        if let Some((row, _)) = join.at.filter(|_| {
            !situation.is_uniform || join.region.converges & situation.open_barriers != 0
        }) {
            self.tallies[row].executed.lose(why);
        }
        join
    }

    /// Tries the instructions that every path passes, nearest first, out through the callers.
    fn nearest_join(&mut self, situation: &Situation, branch: usize) -> Option<Join> {
        let program = Arc::clone(&self.program);
        let (mut row, mut depth, mut tried) = (branch, situation.returns.len(), 0);
        while tried < MOST_CANDIDATES {
            self.steps += 1;
            row = match program.graph.post_dominator(row) {
                Some(next) => next,
                None => {
                    depth = depth.checked_sub(1)?;
                    situation.returns[depth]
                }
            };
            let transfer = program.steps.get(row)?.transfer;
            let barrier = match transfer {
                Transfer::Converge(barrier) => situation.open_barriers & 1 << barrier,
                _ => 0,
            };
            let is_meeting = !program.steps[row].is_conditional()
                && (barrier != 0
                    || matches!(
                        transfer,
                        Transfer::SyncWarp { is_whole: true, .. }
                            | Transfer::Barrier { waits: true, .. }
                    ));
            let is_candidate = is_meeting || situation.is_uniform && tried == 0;
            if !is_candidate {
                continue;
            }
            tried += 1;
            let region = self.region(situation, depth, Some(row));
            if region.may_exit {
                return None;
            }
            let passes_meeting = (region.converges | region.leaves) & situation.open_barriers != 0;
            if is_meeting && region.leaves & barrier == 0 || !is_meeting && !passes_meeting {
                return Some(Join { at: Some((row, depth)), region });
            }
        }
        None
    }

    /// All that can run before `stop`, which lies in the function at this depth of calls.
    fn region(&mut self, situation: &Situation, depth: usize, stop: Option<usize>) -> Region {
        let starts = [&situation.starts[..], &situation.returns[depth..]].concat();
        self.steps += (self.program.steps.len() / ITEMS_IN_STEP) as u64;
        self.program.graph.region(&self.program.steps, &starts, stop)
    }
}
