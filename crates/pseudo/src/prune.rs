//! Finds the values that matter, from the actions backwards, and puts them into their blocks.

use cubinscope_semantics::{Operator, Place, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::action::Kind;
use crate::build::{Program, Slots};
use crate::cfg::{Edge, End};
use crate::value::{Id, Op, Site, Values};

struct Pruner<'p, 'a> {
    program: &'p mut Program<'a>,
    is_live: Vec<bool>,
    work: Vec<Id>,
    /// For each routine, what is live as soon as the routine is.
    roots: Vec<Vec<Id>>,
    /// The action of each block that is a call.
    calls: Vec<Id>,
    /// Whether a block computes anything that is live, and its live phis.
    is_busy: Vec<bool>,
    phis: Vec<Vec<Id>>,
    /// Live values that are the low half of a phi, whose high half may be mere leftovers.
    low_halves: Vec<Id>,
    /// For a phi that is not needed whole, the one that has only its low half.
    narrowed: FxHashMap<Id, Id>,
    /// The first value that this pass made.
    first_new: Id,
}

/// A branch whose two sides are straight, and meet again.
struct Diamond {
    fork: usize,
    /// The blocks of each side, after the fork.
    sides: [Vec<usize>; 2],
    join: usize,
}

pub(crate) fn prune(program: &mut Program) {
    let blocks = program.blocks.len();
    let mut pruner = Pruner {
        is_live: Vec::new(),
        work: Vec::new(),
        roots: vec![Vec::new(); program.routines.len()],
        calls: vec![Id::UNDEFINED; blocks],
        is_busy: vec![false; blocks],
        phis: vec![Vec::new(); blocks],
        low_halves: Vec::new(),
        narrowed: FxHashMap::default(),
        first_new: Id(program.values.len() as u32),
        program,
    };
    let mut diamonds = pruner.find_roots();
    for routine in 0..pruner.program.routines.len() {
        let callers = &pruner.program.section.flow.graph().routines()[routine].callers;
        if routine == 0 || callers.is_empty() {
            pruner.enter_from_outside(routine);
        }
    }
    loop {
        pruner.propagate();
        let before = diamonds.len();
        diamonds.retain(|diamond| pruner.is_idle(diamond));
        if diamonds.len() == before {
            break;
        }
    }
    pruner.fill_blocks();
    for Diamond { fork, sides, join } in diamonds {
        let blocks = &mut program.blocks;
        let last = sides[0].last().copied().unwrap_or(fork);
        let edge = blocks[last].edges.iter().find(|edge| edge.to == join).cloned();
        blocks[fork].edges = edge.into_iter().collect();
        blocks[fork].end = End::Jump;
        blocks[fork].operands.clear();
    }
}

impl Pruner<'_, '_> {
    fn find_roots(&mut self) -> Vec<Diamond> {
        let program = &*self.program;
        for action in &program.values.actions {
            let (id, node) = (action.id, &program.values.nodes[action.id]);
            let is_needed = match action.kind {
                Kind::Warp(..) => false,
                _ if action.is_implied => false,
                Kind::Call(callee) => {
                    self.calls[node.block as usize] = id;
                    program.routines[callee].slow_path.is_none()
                }
                _ => true,
            };
            if is_needed {
                self.roots[program.blocks[node.block as usize].routine].push(id);
            }
        }
        let mut diamonds = Vec::new();
        for &block in &program.values.dominance.order {
            match diamond(program, block) {
                Some(diamond) => diamonds.push(diamond),
                None => self.roots[program.blocks[block].routine]
                    .extend(&program.blocks[block].operands),
            }
        }
        diamonds
    }

    fn enter(&mut self, routine: usize) {
        self.program.routines[routine].is_used = true;
        self.work.append(&mut self.roots[routine]);
    }

    /// Its results are all that it may leave in the registers which the convention has for them.
    fn enter_from_outside(&mut self, routine: usize) {
        self.enter(routine);
        if self.program.routines[routine].returns.is_empty() {
            return;
        }
        let written = self.program.slots.written_by_routine(routine);
        let slots = Slots::conventional().filter_map(|it| Slots::of_place(Place::Register(it)));
        for slot in slots.filter(|slot| written.contains(slot)) {
            self.output(routine, (slot as u16, None), Type::U32);
        }
    }

    fn output(&mut self, routine: usize, slots: (u16, Option<u16>), ty: Type) -> Id {
        let Program { values, routines, .. } = &mut *self.program;
        let outputs = &mut routines[routine].outputs;
        let is_it = |&&id: &&Id| values.merge(id).is_some_and(|merge| merge.slots == slots);
        if let Some(&known) = outputs.iter().find(is_it) {
            return known;
        }
        let output = values.new_merge(Site::Return(routine), slots, ty, Id::UNDEFINED);
        outputs.push(output);
        self.work.push(output);
        output
    }

    fn propagate(&mut self) {
        while let Some(id) = self.work.pop().or_else(|| self.narrow_a_phi()) {
            let values = &self.program.values;
            if self.is_live.len() < values.len() {
                self.is_live.resize(values.len(), false);
            }
            if std::mem::replace(&mut self.is_live[id], true) || values.key(id).is_leaf() {
                continue;
            }
            if is_low_half_of_phi(values, id) {
                self.low_halves.push(id);
            } else {
                self.work.extend(values.operands(id).iter().filter(|&&it| !self.is_live[it]));
            }
            let block = values.block_of(id);
            match (values.op(id), values.action(id).map(|action| &action.kind)) {
                (Op::Merge(merge), _) => self.find_sources(id, merge as usize),
                (_, Some(&Kind::Call(callee))) => {
                    self.is_busy[block] = true;
                    self.enter(callee);
                }
                _ => self.is_busy[block] = true,
            }
        }
    }

    /// When all else is known, a half whose phi is not live gets a phi of its own. Gives that.
    fn narrow_a_phi(&mut self) -> Option<Id> {
        let values = &mut self.program.values;
        let half = self.low_halves.pop()?;
        let whole = values.key(half).args[0];
        let Some(phi) = values.merge(whole).filter(|_| !self.is_live[whole]) else {
            // It may have become half of a pair since.
            return Some(whole);
        };
        let slots = phi.slots;
        (values.block, values.row) = (values.block_of(whole), values.nodes[whole].row as usize);
        let narrow = *self
            .narrowed
            .entry(whole)
            .or_insert_with(|| values.new_merge(Site::Block, slots, Type::U16, Id::UNDEFINED));
        values.redefine(half, Op::Copy, &[narrow]);
        Some(narrow)
    }

    fn find_sources(&mut self, id: Id, merge: usize) {
        let values = &mut self.program.values;
        let (site, slots) = (values.merges[merge].site, values.merges[merge].slots);
        let block = values.block_of(id);
        // This keeps it from being fused with another while its sources are put together.
        values.merges[merge].sources.push((block, Id::UNDEFINED));
        let routine = self.program.blocks[block].routine;
        let from: SmallVec<[usize; 4]> = match site {
            Site::Block => values.dominance.predecessors(block).into(),
            // A call is a block of its own, so its arguments are ready in the block before.
            Site::Entry => {
                self.program.routines[routine].inputs.push(id);
                let calls = self.program.routines[routine].calls.iter();
                calls.map(|&call| values.dominance.dominator(call)).collect()
            }
            Site::Return(routine) => self.program.routines[routine].returns[..].into(),
            Site::Call(callee) => {
                let ty = values.ty(id);
                let output = self.output(callee, slots, ty);
                self.program.values.merges[merge].sources = vec![(block, output)];
                return self.work.push(self.calls[block]);
            }
        };
        let mut sources = Vec::with_capacity(from.len());
        for from in from {
            let read = |slot: u16| match site {
                Site::Block => self.program.on_edge(from, block, slot.into()),
                _ => self.program.states[from][usize::from(slot)],
            };
            let (mut value, high) = (read(slots.0), slots.1.map(read));
            if let Some(high) = high {
                let values = &mut self.program.values;
                (values.block, values.row) = (from, self.program.blocks[from].last_row);
                value = if (value, high) == (Id::UNDEFINED, Id::UNDEFINED) {
                    value
                } else {
                    values.join(value, high)
                };
            }
            let values = &mut self.program.values;
            if values.ty(id) == Type::U16 {
                (values.block, values.row) = (from, self.program.blocks[from].last_row);
                value = values.part(value, Type::U16, 0);
            }
            sources.push((from, value));
            self.work.push(value);
        }
        let values = &mut self.program.values;
        let mut others = sources.iter().map(|source| source.1).filter(|&value| value != id);
        let only = others.next().filter(|&first| others.all(|other| other == first));
        // A copy must come before all that reads it, so a phi that was added later stays.
        let is_plain = site == Site::Block && slots.1.is_none() && id < self.first_new;
        match only.filter(|&only| is_plain && only < id) {
            Some(only) => {
                values.redefine(id, Op::Copy, &[only]);
                self.is_busy[block] = true;
            }
            None if site == Site::Block => self.phis[block].push(id),
            None => {}
        }
        values.merges[merge].sources = sources;
    }

    /// Whether it makes no difference which side runs. If it does, the condition is needed.
    fn is_idle(&mut self, diamond: &Diamond) -> bool {
        let Diamond { fork, sides, join } = diamond;
        let program = &*self.program;
        let lasts = [0, 1].map(|side| sides[side].last().unwrap_or(fork));
        let differs = |&phi: &Id| {
            let sources = program.values.merge(phi).map_or(&[][..], |merge| &merge.sources);
            let [a, b] = lasts.map(|last| sources.iter().find(|it| it.0 == *last).map(|it| it.1));
            a != b
        };
        let is_busy = sides.iter().flatten().any(|&block| self.is_busy[block]);
        if !is_busy && !self.phis[*join].iter().any(differs) {
            return true;
        }
        self.work.extend(&program.blocks[*fork].operands);
        false
    }

    fn fill_blocks(&mut self) {
        let Program { values, blocks, routines, .. } = &mut *self.program;
        self.is_live.resize(values.len(), false);
        for action in &mut values.actions {
            action
                .outputs
                .iter_mut()
                .filter(|it| !self.is_live[**it])
                .for_each(|it| *it = Id::UNDEFINED);
        }
        for routine in routines.iter_mut() {
            for list in [&mut routine.inputs, &mut routine.outputs] {
                list.sort_by_key(|&id| values.merge(id).map(|merge| merge.slots));
            }
            for (at, &call) in routine.calls.iter().enumerate() {
                let Op::Action(action) = values.op(self.calls[call]) else { continue };
                let arguments = routine
                    .inputs
                    .iter()
                    .filter_map(|&input| Some(values.merge(input)?.sources[at].1));
                let arguments: Vec<_> = arguments.collect();
                let action = &mut values.actions[action as usize];
                action.operands.extend(arguments);
                action.outputs = vec![Id::UNDEFINED; routine.outputs.len()];
            }
            for (at, &block) in routine.returns.iter().enumerate() {
                let outputs = routine.outputs.iter();
                blocks[block].operands =
                    outputs.filter_map(|&it| Some(values.merge(it)?.sources[at].1)).collect();
            }
        }
        let live = (0..values.len() as u32).map(Id).filter(|&id| self.is_live[id]);
        let mut counts = vec![0; blocks.len()];
        live.clone().for_each(|id| counts[values.block_of(id)] += 1);
        blocks.iter_mut().zip(counts).for_each(|(block, count)| block.nodes.reserve(count));
        for id in live {
            let block = values.block_of(id);
            match values.merge(id) {
                None if values.key(id).is_leaf() => {}
                None => blocks[block].nodes.push(id),
                Some(merge) if merge.site == Site::Block => {
                    blocks[block].phis.push(id);
                    for &(from, value) in merge.sources.iter().filter(|it| it.1 != Id::UNDEFINED) {
                        let edge = blocks[from].edges.iter_mut().find(|edge| edge.to == block);
                        edge.into_iter().for_each(|edge: &mut Edge| edge.copies.push((id, value)));
                    }
                }
                Some(merge) => {
                    if let (Site::Call(callee), Op::Action(call)) =
                        (merge.site, values.op(self.calls[block]))
                    {
                        let at = routines[callee]
                            .outputs
                            .iter()
                            .position(|&it| it == merge.sources[0].1);
                        at.into_iter()
                            .for_each(|at| values.actions[call as usize].outputs[at] = id);
                    }
                }
            }
        }
    }
}

fn is_low_half_of_phi(values: &Values, id: Id) -> bool {
    let Some([whole, ..]) = values.applied(Operator::Part(0), id) else { return false };
    (values.ty(id), values.ty(whole)) == (Type::U16, Type::U32)
        && values.merge(whole).is_some_and(|phi| phi.site == Site::Block)
}

fn diamond(program: &Program, fork: usize) -> Option<Diamond> {
    let (blocks, dominance) = (&program.blocks, &program.values.dominance);
    if blocks[fork].end != End::Branch {
        return None;
    }
    let mut sides = [Vec::new(), Vec::new()];
    let joins = [0, 1].map(|side| {
        let mut block = blocks[fork].edges[side].to;
        while dominance.predecessors(block).len() == 1
            && blocks[block].end == End::Jump
            && block != fork
        {
            sides[side].push(block);
            block = blocks[block].edges[0].to;
        }
        block
    });
    Some(Diamond { fork, sides, join: joins[0] }).filter(|_| joins[0] == joins[1])
}
