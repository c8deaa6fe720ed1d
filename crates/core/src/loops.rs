//! A function's loops, each with its source line and the figures of one round.

use std::collections::{BTreeSet, HashMap};

use cubinscope_analysis::loops::{self, InnerLoop, LoopBody};
use cubinscope_api::{BusyUnit, Floor, FloorLimit, Frame, Loop, Spills};
use cubinscope_sass::Space;

use crate::frames::Chains;
use crate::mix::Tally;
use crate::{Function, RegisterSet, Transfer};

/// A unit or the instructions' number limits a floor if it fills this many quarters of it.
const LIMITING_QUARTERS: u64 = 3;
/// Bank conflicts do if they cause one cycle in so many.
const LIMITING_CONFLICTS: u64 = 10;

/// What an inner loop hands to the one around it: all its rounds.
#[derive(Default)]
struct InnerRounds {
    instructions: Tally,
    spills: Tally,
    lacks_trip_count: bool,
}

impl Function {
    /// In the order of the code, each loop followed by those inside it.
    pub fn loops(&self) -> Vec<Loop> {
        let (code, flow) = (self.code(), self.flow());
        if flow.graph().loops().is_empty() {
            return Vec::new();
        }
        let (opcodes, chains) = (self.opcodes(), self.chains());
        let spill_rows: BTreeSet<_> =
            self.spill_offsets().iter().filter_map(|&offset| code.index_at(offset)).collect();
        let mut inner_rounds = HashMap::<usize, InnerRounds>::new();
        let mut inner_floors = HashMap::new();
        let mut found = Vec::new();
        for body in LoopBody::all(code, flow, self.arguments()).iter().rev() {
            let counter = body.counter();
            let trip_count = counter.and_then(|counter| counter.trip_count);
            let floor = body.floor(|inner| inner_floors.get(&inner).copied());
            if let (Some(floor), Some(trip_count)) = (floor, trip_count) {
                inner_floors.insert(body.index(), InnerLoop { floor, trip_count });
            }

            let mut round = inner_rounds.remove(&body.index()).unwrap_or_default();
            round.instructions.add(&opcodes.tally(body.own_rows()), 1);
            round
                .spills
                .add(&opcodes.tally(body.own_rows().filter(|row| spill_rows.contains(row))), 1);
            let nested = &flow.graph().loops()[body.index()];
            if let Some(parent) = nested.parent {
                let around = inner_rounds.entry(parent).or_default();
                around.instructions.add(&round.instructions, trip_count.unwrap_or(1));
                around.spills.add(&round.spills, trip_count.unwrap_or(1));
                around.lacks_trip_count |= round.lacks_trip_count || trip_count.is_none();
            }

            let once = opcodes.tally(body.rows());
            let is_call = |&row: &usize| {
                matches!(flow.transfer(row), Transfer::Call(_) | Transfer::CallOutside)
            };
            let described = Loop {
                header: code.offset_of(body.first_row()),
                depth: nested.depth,
                source: self.loop_source(body, &chains),
                instructions: once.instructions(),
                opcodes: once.by_opcode(),
                issue_cycles: floor.map(|floor| floor.stall_counts),
                calls: body.rows().filter(is_call).count() as u64,
                trip_count,
                unrolled: body.unrolling(counter, |row| self.chain_id(code.offset_of(row))),
                step: counter.map(|counter| counter.step),
                round: round.instructions.mix(),
                round_is_whole: !round.lacks_trip_count,
                spills: self.loop_spills(&round),
                floor: floor.as_ref().map(describe_floor),
            };
            found.push((self.place_in_nest(body), described));
        }
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found.into_iter().map(|(_, described)| described).collect()
    }

    /// The rows of the loop that starts at this offset, those of inner loops included.
    pub fn loop_rows(&self, header: u32) -> Vec<usize> {
        let (code, start) = (self.code(), self.code().index_at(header));
        let bodies = LoopBody::all(code, self.flow(), RegisterSet::default());
        let body = bodies.iter().find(|body| Some(body.first_row()) == start);
        body.map_or_else(Vec::new, |body| body.rows().collect())
    }

    fn arguments(&self) -> RegisterSet {
        if self.is_kernel() {
            RegisterSet::default()
        } else {
            self.liveness().before(self.flow(), 0)
        }
    }

    /// The headers of the loops around this one and its own, from the outside in.
    fn place_in_nest(&self, body: &LoopBody) -> Vec<usize> {
        let graph = self.flow().graph();
        let around = graph.loops_around(body.first_row());
        let mut headers: Vec<_> = around.map(|index| graph.loops()[index].header).collect();
        headers.reverse();
        headers
    }

    /// The `for` or `while` has both the branch back and the comparison before it, but either may be
    /// billed to a line of the body, and the comparison may be inlined. So this takes the frames that
    /// the two share, and where they part the earlier line.
    fn loop_source(&self, body: &LoopBody, chains: &Chains) -> Vec<Frame> {
        let chain = |row| chains.at(self.code().offset_of(row));
        let branch = chain(body.closing_branch());
        let test = body.exit_test().map(chain).filter(|test| !test.is_empty());
        let test = test.as_ref().unwrap_or(&branch);
        if branch.is_empty() {
            return test.iter().map(Frame::from).collect();
        }
        let mut frames = Vec::new();
        for (of_branch, of_test) in branch.iter().rev().zip(test.iter().rev()) {
            frames.push(Frame::from(if of_test.line < of_branch.line {
                of_test
            } else {
                of_branch
            }));
            if of_branch != of_test {
                break;
            }
        }
        frames.reverse();
        frames
    }

    fn loop_spills(&self, round: &InnerRounds) -> Option<Spills> {
        let uses_stack = round.instructions.traffic().contains_key(&Space::Local);
        if uses_stack && !self.module().marks_spills() {
            return None;
        }
        let bytes = round.spills.traffic().remove(&Space::Local).unwrap_or_default();
        Some(Spills { instructions: round.spills.instructions(), bytes })
    }
}

fn describe_floor(floor: &loops::Floor) -> Floor {
    let (cycles, busiest) = (floor.cycles(), floor.busiest_unit());
    let unit_cycles = busiest.map_or(0, |(_, cycles)| cycles);
    let fills = |part: u64| part >= (cycles / 4).saturating_mul(LIMITING_QUARTERS);
    let limited_by = if fills(unit_cycles) && unit_cycles >= floor.issue_slots {
        FloorLimit::Unit
    } else if floor.register_banks > cycles / LIMITING_CONFLICTS {
        FloorLimit::RegisterBanks
    } else if fills(floor.issue_slots) {
        FloorLimit::Issue
    } else {
        FloorLimit::Stalls
    };
    let busiest_unit = busiest.map(|(unit, cycles)| {
        let (name, title) = unit.names();
        BusyUnit { unit: name.to_owned(), title: title.to_owned(), cycles }
    });
    Floor { cycles, limited_by, issue_slots: floor.issue_slots, busiest_unit }
}
