//! A function's loops, each with its source line and the figures of one round.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use cubinscope_analysis::loops::{self, InnerLoop, LoopBody};
use cubinscope_api::{BusyUnit, Floor, FloorLimit, Frame, Loop, Spills};
use cubinscope_sass::Space;

use crate::frames::Chains;
use crate::mix::{Opcodes, Tally};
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
            let is_wait = trip_count.is_none() && body.is_wait();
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
                around.lacks_trip_count |=
                    round.lacks_trip_count || (trip_count.is_none() && !is_wait);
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
                is_wait,
                unrolled: body.unrolling(counter, |row| self.chain_id(code.offset_of(row))),
                step: counter.map(|counter| counter.step),
                round: round.instructions.mix(),
                round_is_whole: !round.lacks_trip_count,
                spills: self.loop_spills(&round),
                floor: floor.as_ref().map(describe_floor),
            };
            let mut place_in_nest = Vec::from_iter(self.loops_around(body.first_row()));
            place_in_nest.reverse();
            found.push((place_in_nest, described));
        }
        found.sort_by(|one, other| one.0.cmp(&other.0));
        found.into_iter().map(|(_, described)| described).collect()
    }

    /// The rows of some loops in order, with those of the loops inside them.
    pub fn rows_in_loops(&self, is_wanted: impl Fn(&Loop) -> bool) -> Vec<usize> {
        let headers: BTreeSet<_> =
            self.loops().into_iter().filter(is_wanted).map(|it| it.header).collect();
        let is_inside =
            |&row: &usize| self.loops_around(row).any(|header| headers.contains(&header));
        (0..self.code().unpadded_len()).filter(is_inside).collect()
    }

    /// Some rows as one round of a loop runs them: those in an inner loop as often as its trip count says,
    /// and those outside not at all. `loops` are the function's own.
    pub fn tally_in_round(
        &self,
        opcodes: &Opcodes,
        loops: &[Loop],
        header: u32,
        rows: impl IntoIterator<Item = usize>,
    ) -> Tally {
        let trip_counts: HashMap<_, _> =
            loops.iter().map(|it| (it.header, it.trip_count)).collect();
        let mut by_repeats = BTreeMap::<u64, Vec<_>>::new();
        for row in rows {
            let mut repeats = 1_u64;
            for around in self.loops_around(row) {
                if around == header {
                    by_repeats.entry(repeats).or_default().push(row);
                    break;
                }
                let rounds = trip_counts.get(&around).copied().flatten();
                repeats = repeats.saturating_mul(rounds.unwrap_or(1));
            }
        }
        let mut tally = Tally::default();
        for (repeats, rows) in by_repeats {
            tally.add(&opcodes.tally(rows), repeats);
        }
        tally
    }

    /// The headers of the loops around a row, from the inside out.
    pub fn loops_around(&self, row: usize) -> impl Iterator<Item = u32> {
        let (code, graph) = (self.code(), self.flow().graph());
        let start = move |index: usize| graph.blocks()[graph.loops()[index].header].rows.start;
        graph.loops_around(row).map(move |index| code.offset_of(start(index)))
    }

    fn arguments(&self) -> RegisterSet {
        if self.is_kernel() {
            RegisterSet::default()
        } else {
            self.liveness().before(self.flow(), 0)
        }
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
