//! Follows every path from one row, into callees and back out to the call that it came by.

mod frontier;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::frontier::Frontier;
use super::Flow;
use super::condition::Condition;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Backward,
    Forward,
}

/// What a walk looks for. A path ends once its condition is [`Condition::NEVER`].
pub(super) trait Visitor {
    /// Passes a row, and gives the condition on its other side.
    fn row(&mut self, row: usize, condition: Condition) -> Condition;

    /// Whether any path that enters a block can still come to what is looked for.
    fn may_find_from(&self, _block: usize) -> bool {
        true
    }

    /// Passes a whole block at once, if none of its rows can be what is looked for.
    fn skip(&self, _block: usize, _condition: Condition) -> Option<Condition> {
        None
    }

    /// Passes the edge between two blocks, named in the order in which they run.
    fn edge(&mut self, _from: usize, _to: usize, condition: Condition) -> Condition {
        condition
    }
}

/// A block, and whether the walk went into its routine through a call.
type Visit = (usize, bool);

thread_local! {
    static FRONTIER: RefCell<Frontier> = RefCell::default();
}

pub(super) struct PathWalk<'a, V> {
    flow: &'a Flow,
    direction: Direction,
    visitor: &'a mut V,
    frontier: Frontier,
    /// For each routine that was gone into, the calls that wait for a path through it.
    waiting: BTreeMap<usize, BTreeSet<Visit>>,
    /// The routines that a path leads through.
    crossed: BTreeSet<usize>,
}

impl<'a, V: Visitor> PathWalk<'a, V> {
    /// Visits the rows before or after `row`. Around a loop, that includes `row` itself.
    pub fn run(
        flow: &'a Flow,
        direction: Direction,
        row: usize,
        condition: Condition,
        visitor: &'a mut V,
    ) {
        let block = flow.graph.block_of(row);
        let rows = &flow.graph.blocks()[block].rows;
        let rest = match direction {
            Direction::Backward => rows.start..row,
            Direction::Forward => row + 1..rows.end,
        };
        let mut frontier = FRONTIER.take();
        frontier.start(2 * flow.graph.blocks().len());
        let (waiting, crossed) = Default::default();
        let mut walk = Self { flow, direction, visitor, frontier, waiting, crossed };
        let left = walk.pass(rest, condition);
        walk.leave((block, false), left);
        while let Some((place, condition)) = walk.frontier.pop() {
            let (block, inside) = (walk.in_order(place / 2), place % 2 == 1);
            let left = match walk.visitor.skip(block, condition) {
                Some(left) => left,
                None => walk.pass(flow.graph.blocks()[block].rows.clone(), condition),
            };
            walk.leave((block, inside), left);
        }
        FRONTIER.set(walk.frontier);
    }

    /// A block's position along the walk, and the reverse. In that order, paths meet before they go on.
    fn in_order(&self, block: usize) -> usize {
        match self.direction {
            Direction::Backward => self.flow.graph.blocks().len() - 1 - block,
            Direction::Forward => block,
        }
    }

    fn pass(&mut self, rows: Range<usize>, mut condition: Condition) -> Condition {
        for step in 0..rows.len() {
            let row = match self.direction {
                Direction::Backward => rows.end - 1 - step,
                Direction::Forward => rows.start + step,
            };
            condition = self.visitor.row(row, condition);
            if condition == Condition::NEVER {
                break;
            }
        }
        condition
    }

    fn leave(&mut self, visit: Visit, condition: Condition) {
        match self.direction {
            _ if condition == Condition::NEVER => {}
            Direction::Backward => self.leave_start(visit, condition),
            Direction::Forward => self.leave_end(visit, condition),
        }
    }

    fn leave_start(&mut self, (block, inside): Visit, condition: Condition) {
        let graph = &self.flow.graph;
        for &from in &graph.blocks()[block].predecessors {
            self.cross_edge(from, block, inside, condition);
        }
        let routine = graph.blocks()[block].routine;
        if graph.routines()[routine].blocks.start == block {
            self.leave_routine(routine, inside);
        }
    }

    fn leave_end(&mut self, (block, inside): Visit, condition: Condition) {
        let graph = &self.flow.graph;
        let here = &graph.blocks()[block];
        for &to in &here.successors {
            self.cross_edge(block, to, inside, condition);
        }
        if let (Some(callee), []) = (here.callee, here.successors.as_slice()) {
            self.enter_callee(callee, (block, inside));
        }
        if graph.routines()[here.routine].returns.binary_search(&block).is_ok() {
            self.leave_routine(here.routine, inside);
        }
    }

    fn cross_edge(&mut self, from: usize, to: usize, inside: bool, condition: Condition) {
        let source = &self.flow.graph.blocks()[from];
        if let Some(callee) = source.callee {
            self.enter_callee(callee, (from, inside));
            if !self.flow.program.steps[source.rows.end - 1].is_conditional() {
                return;
            }
        }
        let condition = self.visitor.edge(from, to, condition);
        let next = if self.direction == Direction::Forward { to } else { from };
        self.enter((next, inside), condition);
    }

    fn enter_callee(&mut self, callee: usize, call: Visit) {
        if self.crossed.contains(&callee) {
            return self.resume(call);
        }
        self.waiting.entry(callee).or_default().insert(call);
        let routine = &self.flow.graph.routines()[callee];
        let entry = [routine.blocks.start];
        let ends = if self.direction == Direction::Forward { &entry[..] } else { &routine.returns };
        for &block in ends.iter() {
            self.enter((block, true), Condition::ALWAYS);
        }
    }

    fn leave_routine(&mut self, routine: usize, inside: bool) {
        if inside {
            self.crossed.insert(routine);
            for call in self.waiting.remove(&routine).into_iter().flatten() {
                self.resume(call);
            }
        } else {
            let callers = &self.flow.graph.routines()[routine].callers;
            for &call in callers.iter() {
                self.resume((call, false));
            }
        }
    }

    /// Goes on from the far side of a callee, which may have changed any predicate.
    fn resume(&mut self, (call, inside): Visit) {
        let next = match self.direction {
            Direction::Backward => Some(call),
            Direction::Forward => self.flow.graph.blocks()[call].successors.first().copied(),
        };
        if let Some(next) = next {
            self.enter((next, inside), Condition::ALWAYS);
        }
    }

    fn enter(&mut self, (block, inside): Visit, condition: Condition) {
        if self.visitor.may_find_from(block) {
            self.frontier.enter(2 * self.in_order(block) + usize::from(inside), condition);
        }
    }
}
