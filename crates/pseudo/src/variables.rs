//! Puts named values into variables. A phi shares one with its sources if their lives do not overlap.

use std::ops::Range;

use cubinscope_semantics::Operator::Select;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::build::Program;
use crate::infer::Types;
use crate::plan::Plan;
use crate::value::{Id, Op, Site, Values};

/// Sorted runs of positions. A statement reads at an even one, and writes at the next.
type Life = SmallVec<[Range<u32>; 2]>;

/// A variable is known by one of its values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Move {
    /// From another variable, or from a value that needs none.
    Assign { to: Id, from: Id },
    /// Breaks a cycle of moves: puts the variable aside.
    Save(Id),
    /// And takes what was put aside.
    Restore { to: Id, saved: Id },
}

pub(crate) struct Variables {
    /// The variable of each named value.
    pub of: Vec<Id>,
    /// For the variables that a loop carries, one of the phis that do so.
    pub loop_phis: FxHashMap<Id, Id>,
    is_shared: Vec<bool>,
    /// For each block, the moves before its branch.
    pub before_branch: Vec<Vec<Move>>,
    /// And those on each of its edges, in an order that is safe.
    pub on_edges: Vec<SmallVec<[Vec<Move>; 2]>>,
}

struct Lives {
    of: Vec<Id>,
    lives: Vec<Life>,
    /// The positions of each block. Its end reads at the last.
    spans: Vec<Range<u32>>,
}

impl Variables {
    pub fn of(program: &Program, types: &Types, plan: &Plan) -> Self {
        let values = &program.values;
        let pairs = wanted_pairs(program, plan);
        let mut lives = Lives::of(program, plan, &pairs);
        for &(a, b) in pairs.iter().filter(|pair| types.of[pair.0] == types.of[pair.1]) {
            lives.try_to_share(a, b);
        }
        let of: Vec<_> = (0..values.len() as u32).map(|id| lives.find(Id(id))).collect();
        let mut is_shared = vec![false; of.len()];
        for (id, &variable) in (0..).map(Id).zip(&of).filter(|(id, variable)| id != *variable) {
            (is_shared[id], is_shared[variable]) = (true, true);
        }
        let headers =
            values.dominance.order.iter().filter(|&&it| values.dominance.header(it) == Some(it));
        let phis = headers.flat_map(|&header| &program.blocks[header].phis);
        let mut it = Self {
            loop_phis: phis.map(|&phi| (of[phi], phi)).collect(),
            of,
            is_shared,
            before_branch: vec![Vec::new(); program.blocks.len()],
            on_edges: vec![SmallVec::new(); program.blocks.len()],
        };
        // The unchanging values that variables are known to hold at the end of each block.
        let mut held = vec![Vec::new(); program.blocks.len()];
        for &block in &values.dominance.order {
            if let &[before] = values.dominance.predecessors(block) {
                let is_untouched =
                    |&&(to, _): &&(Id, Id)| !overlaps(&lives.lives[to], &lives.spans[block]);
                held[block] = held[before].iter().filter(is_untouched).copied().collect();
            }
            it.add_moves(program, &lives, block, &mut held[block]);
        }
        it
    }

    fn add_moves(
        &mut self,
        program: &Program,
        lives: &Lives,
        block: usize,
        held: &mut Vec<(Id, Id)>,
    ) {
        let (edges, end) = (&program.blocks[block].edges, lives.spans[block].end);
        // The variables whose values before the branch an edge counts on.
        let mut fixed = Vec::new();
        for edge in edges {
            let (mut waiting, mut literals) = (Vec::new(), Vec::new());
            for &(phi, source) in &edge.copies {
                let (to, from) = (self.of[phi], self.of[source]);
                let is_free = !fixed.contains(&to) && !overlaps(&lives.lives[to], &(end - 1..end));
                let is_fixed = program.values.key(source).is_leaf()
                    || self.is_alone(source) && program.values.merge(source).is_none();
                if !is_fixed {
                    waiting.extend(Some((to, from)).filter(|_| to != from));
                } else if held.contains(&(to, from)) {
                    fixed.push(to);
                } else if is_free && edges.len() > 1 {
                    // `x = 0; if (c) x = …` reads better than a second branch.
                    held.retain(|it| it.0 != to);
                    held.push((to, from));
                    fixed.push(to);
                    self.before_branch[block].push(Move::Assign { to, from });
                } else {
                    literals.push(Move::Assign { to, from });
                }
            }
            let mut moves = in_safe_order(waiting);
            moves.append(&mut literals);
            self.on_edges[block].push(moves);
        }
    }

    pub fn is_alone(&self, id: Id) -> bool {
        !self.is_shared[id]
    }

    /// If a select leaves its variable as it is on one side: its test, when it writes, and what.
    pub fn guarded_write(&self, values: &Values, plan: &Plan, id: Id) -> Option<(Id, bool, Id)> {
        let [test, a, b] = values.applied(Select, id)?;
        let is_kept = |arm: Id| plan.values[arm].is_named && self.of[arm] == self.of[id];
        match (is_kept(a), is_kept(b)) {
            (false, true) => Some((test, true, a)),
            (true, false) => Some((test, false, b)),
            _ => None,
        }
    }
}

/// Orders moves that happen at once, so that nothing is overwritten before it is read.
fn in_safe_order(mut waiting: Vec<(Id, Id)>) -> Vec<Move> {
    let mut moves = Vec::new();
    let mut saved = None;
    while !waiting.is_empty() {
        let before = waiting.len();
        let mut at = 0;
        while let Some(&(to, from)) = waiting.get(at) {
            if saved != Some(to) && waiting.iter().any(|other| other.1 == to) {
                at += 1;
                continue;
            }
            waiting.remove(at);
            let is_saved = saved == Some(from);
            moves.push(if is_saved {
                Move::Restore { to, saved: from }
            } else {
                Move::Assign { to, from }
            });
        }
        if waiting.len() == before {
            saved = Some(waiting[0].0);
            moves.push(Move::Save(waiting[0].0));
        }
    }
    moves
}

/// The values that had best share a variable: first around loops, then at joins, then under guards.
fn wanted_pairs(program: &Program, plan: &Plan) -> Vec<(Id, Id)> {
    let (values, mut pairs) = (&program.values, Vec::new());
    let dominance = &values.dominance;
    for wants_back_edges in [true, false] {
        for &block in &dominance.order {
            for edge in &program.blocks[block].edges {
                if (dominance.rank(edge.to) <= dominance.rank(block)) == wants_back_edges {
                    pairs.extend(edge.copies.iter().filter(|copy| plan.values[copy.1].is_named));
                }
            }
        }
    }
    for &id in dominance.order.iter().flat_map(|&block| &plan.blocks[block]) {
        let Some([test, a, b]) = values.applied(Select, id) else { continue };
        let is_named = |id: Id| plan.values[id].is_named;
        if plan.values[id].feeds_phi || plan.values[test].uses > 1 && is_named(a) != is_named(b) {
            pairs.extend([b, a].into_iter().filter(|&arm| is_named(arm)).map(|arm| (id, arm)));
        }
    }
    pairs
}

fn overlaps(life: &Life, run: &Range<u32>) -> bool {
    let next = life.partition_point(|own| own.end <= run.start);
    life.get(next).is_some_and(|own| own.start < run.end)
}

fn normalise(life: &mut Life) {
    life.sort_unstable_by_key(|run| run.start);
    life.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        if touches {
            run.end = run.end.max(next.end);
        }
        touches
    });
}

impl Lives {
    fn of(program: &Program, plan: &Plan, pairs: &[(Id, Id)]) -> Self {
        let values = &program.values;
        let mut is_wanted = vec![false; values.len()];
        for &(a, b) in pairs {
            (is_wanted[a], is_wanted[b]) = (true, true);
        }
        let mut spans = vec![0..0; program.blocks.len()];
        let mut births = vec![(0, 0); values.len()];
        let mut reads = Vec::new();
        let mut position = 0;
        for &block in &values.dominance.order {
            let (it, start) = (&program.blocks[block], position);
            let routine = &program.routines[it.routine];
            let inputs = if routine.entry == block { &routine.inputs[..] } else { &[] };
            for &merge in it.phis.iter().chain(inputs) {
                (births[merge], is_wanted[merge]) = ((block, start), true);
            }
            for &id in &plan.blocks[block] {
                position += 2;
                plan.reads_of_operands(values, id, &mut |read| reads.push((read, block, position)));
                births[id] = (block, position + 1);
                for &output in values.action(id).map_or(&[][..], |action| &action.outputs) {
                    births[output] = (block, position + 1);
                }
            }
            position += 2;
            let sources = it.edges.iter().flat_map(|edge| &edge.copies).map(|copy| &copy.1);
            for &operand in it.operands.iter().chain(sources) {
                plan.reads(values, operand, &mut |read| reads.push((read, block, position)));
            }
            spans[block] = start..position + 1;
            position += 1;
        }
        reads.retain(|read| is_wanted[read.0]);
        reads.sort_unstable_by_key(|read| read.0);
        let mut lives = vec![Life::new(); values.len()];
        let mut visited_for = vec![Id::UNDEFINED; spans.len()];
        let mut work = Vec::new();
        for reads in reads.chunk_by(|a, b| a.0 == b.0) {
            let id = reads[0].0;
            let ((home, birth), life) = (births[id], &mut lives[id]);
            work.extend(reads.iter().map(|read| (read.1, read.2 + 1)));
            while let Some((block, end)) = work.pop() {
                life.push(if block == home { birth..end } else { spans[block].start..end });
                if block != home && std::mem::replace(&mut visited_for[block], id) != id {
                    let from = values.dominance.predecessors(block).iter();
                    work.extend(from.map(|&from| (from, spans[from].end)));
                }
            }
            normalise(life);
        }
        for (id, life) in (0..).map(Id).zip(&mut lives) {
            let is_merge = matches!(values.op(id), Op::Merge(_));
            let is_phi = is_merge && values.merge(id).is_some_and(|it| it.site == Site::Block);
            if life.is_empty() && is_phi && is_wanted[id] {
                life.push(births[id].1..births[id].1 + 1);
            }
        }
        Self { of: (0..values.len() as u32).map(Id).collect(), lives, spans }
    }

    fn find(&mut self, mut id: Id) -> Id {
        while self.of[id] != id {
            self.of[id] = self.of[self.of[id]];
            id = self.of[id];
        }
        id
    }

    fn try_to_share(&mut self, a: Id, b: Id) {
        let (mut small, mut large) = (self.find(a), self.find(b));
        if self.lives[small].len() > self.lives[large].len() {
            (small, large) = (large, small);
        }
        if small == large || self.lives[small].iter().any(|run| overlaps(&self.lives[large], run)) {
            return;
        }
        for run in std::mem::take(&mut self.lives[small]) {
            let life = &mut self.lives[large];
            life.insert(life.partition_point(|own| own.end <= run.start), run);
        }
        self.of[small] = large;
    }
}
