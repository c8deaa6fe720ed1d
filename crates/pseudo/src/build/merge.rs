//! What the slots hold where a block begins.

use cubinscope_sass::Register;
use cubinscope_semantics::{Operator, Place, Type};
use smallvec::SmallVec;

use super::{Builder, Program, Slots};
use crate::cfg::Callee;
use crate::simplify::SlowPath;
use crate::value::{Id, Op, Site};

const USUAL_PHIS: usize = 64;

impl Builder<'_> {
    /// False if no way leads there any more.
    pub(super) fn enter(&mut self, block: usize) -> bool {
        let (dominance, blocks) = (&self.program.values.dominance, &self.program.blocks);
        let mut from = SmallVec::<[usize; 4]>::from(dominance.forward_predecessors(block));
        let is_entry = from.is_empty();
        let is_irreducible = dominance.is_irreducible(block);
        let is_loop = dominance.predecessors(block).len() > from.len();
        if !is_irreducible {
            from.retain(|&mut it| blocks[it].edges.iter().any(|edge| edge.to == block));
        }
        if from.is_empty() && !is_entry {
            return false;
        }
        let is_joined = is_loop || from.len() > 1;
        self.facts[block] = self.facts[dominance.dominator(block)].clone();
        if is_joined {
            self.join_slow_paths(&from, block);
        }
        self.values().block = block;
        let routine = self.program.blocks[block].routine;
        let Some(&first) = from.first() else {
            self.enter_routine(routine);
            return true;
        };
        self.state.clone_from(&self.program.states[first]);
        self.state.resize(self.program.slots.count, Id::UNDEFINED);
        if !is_joined {
            self.masks[block] = self.masks[first];
            self.program.assume_edge(&mut self.facts[block], first, block);
            return true;
        }
        let slots = &self.program.slots;
        let mut merged = if is_irreducible {
            slots.written_by_routine(routine)
        } else {
            slots.written_by_loop(block)
        };
        merged.reserve(USUAL_PHIS);
        for &other in &from[1..] {
            let pairs = self.state.iter().zip(&self.program.states[other]).enumerate();
            merged.extend(pairs.filter(|(_, pair)| pair.0 != pair.1).map(|(slot, _)| slot));
            merged.sort_unstable();
            merged.dedup();
        }
        for slot in merged {
            let (example, name) = (self.state[slot], (slot as u16, None));
            let Program { values, states, .. } = &mut self.program;
            if !is_loop && from.iter().all(|&it| values.same(example, states[it][slot])) {
                // Each way has computed the same, from values that all of them share.
                let key = values.key(example);
                self.state[slot] =
                    values.node(key.op, key.ty, &key.args[..values.operands(example).len()]);
                continue;
            }
            let ty =
                if !is_loop && self.are_shorts(&from, slot) { Type::U16 } else { Slots::ty(slot) };
            let phi = self.values().new_merge(Site::Block, name, ty, example);
            self.state[slot] =
                if ty == Type::U16 { self.values().extend(phi, ty, Type::U32) } else { phi };
        }
        true
    }

    /// Whether a slot holds a half or a short on every way in.
    fn are_shorts(&self, from: &[usize], slot: usize) -> bool {
        let values = &self.program.values;
        let mut all = from.iter().map(|&it| self.program.states[it][slot]);
        let is_short = |id| values.extended(id).is_some_and(|it| it.1 == Type::U16);
        let fits = |id| {
            id == Id::UNDEFINED || values.bits(id).is_some_and(|bits| bits <= Type::U16.mask())
        };
        all.clone().all(|id| is_short(id) || fits(id)) && all.any(is_short)
    }

    fn enter_routine(&mut self, routine: usize) {
        let section = self.program.section;
        self.state = vec![Id::UNDEFINED; self.program.slots.count];
        if routine == 0 && section.is_kernel {
            return;
        }
        let calls = &self.program.routines[routine].calls;
        let call = calls.first().map(|&call| self.program.states[call].clone()).unwrap_or_default();
        for slot in 0..self.state.len() {
            let example = call.get(slot).copied().unwrap_or(Id::UNDEFINED);
            let name = (slot as u16, None);
            self.state[slot] = self.values().new_merge(Site::Entry, name, Slots::ty(slot), example);
        }
        let is_called_from_outside = self.program.routines[routine].calls.is_empty();
        let pointer = Slots::of_place(Place::Register(Register::STACK_POINTER));
        if let Some(pointer) = pointer.filter(|_| is_called_from_outside) {
            self.state[pointer] = self.values().word(section.stack_size());
        }
    }

    /// Where a short sequence and its slow path meet, both are given the whole operation's result.
    fn join_slow_paths(&mut self, from: &[usize], to: usize) {
        for (at, &slow) in from.iter().enumerate() {
            let Some((call, path)) = self.slow_call_before(slow) else { continue };
            let Some(fork) = self.program.fork_before(slow) else { continue };
            // The two sides are next to each other in the order.
            let near = &from[at.saturating_sub(1)..from.len().min(at + 2)];
            let is_fast = |&&it: &&usize| it != slow && self.program.fork_before(it) == Some(fork);
            let Some(&fast) = near.iter().find(is_fast) else { continue };
            let Some(&test) = self.program.blocks[fork].operands.first() else { continue };
            self.values().block = fork;
            self.values().row = self.program.blocks[fork].last_row;
            let values = &self.program.values;
            let is_result = |&slot: &usize| {
                let value = self.program.states[slow][slot];
                let whole = if matches!(values.op(value), Op::Apply(Operator::Part(_))) {
                    values.key(value).args[0]
                } else {
                    value
                };
                values.merge(whole).is_some() && values.block_of(whole) == call
            };
            let results: Vec<_> = (0..self.program.slots.count).filter(is_result).collect();
            let (mut high, mut is_found) = (None, false);
            for &slot in &results {
                let value = self.program.on_edge(fast, to, slot);
                let Some(mut whole) = self.values().with_slow_path(path, value, test) else {
                    continue;
                };
                is_found = true;
                if let SlowPath::Integer(..) = path {
                    self.join_remainders([slow, fast], slot, whole);
                    high = Some(self.values().part(whole, Type::U32, 1));
                    whole = self.values().apply(Operator::Part(0), Type::U32, &[whole]);
                }
                self.program.states[slow][slot] = whole;
                self.program.states[fast][slot] = whole;
            }
            is_found |= self.join_tests([slow, fast], call, path, test);
            if is_found {
                self.tie_slow_path([call, slow], fork);
            }
            for slot in results {
                if let Some(high) = high
                    && self.program.values.op(self.program.states[fast][slot]) == Op::Literal(0)
                {
                    self.program.states[slow][slot] = high;
                    self.program.states[fast][slot] = high;
                } else if is_found
                    && high.is_none()
                    && self.program.values.merge(self.program.states[slow][slot]).is_some()
                {
                    // The callee only worked in it, and nothing after a call can count on that.
                    self.program.states[slow][slot] = Id::UNDEFINED;
                }
            }
        }
    }

    /// Each side may only ask whether its result is zero. Gives whether they do.
    fn join_tests(
        &mut self,
        [slow, fast]: [usize; 2],
        call: usize,
        path: SlowPath,
        test: Id,
    ) -> bool {
        let Program { values, states, .. } = &mut self.program;
        let mut is_found = false;
        for slot in Slots::predicates() {
            let [long, short] = [slow, fast].map(|side| values.key(states[side][slot]));
            let Op::Apply(operator @ Operator::Compare(asked)) = long.op else { continue };
            let is_result =
                values.merge(long.args[0]).is_some() && values.block_of(long.args[0]) == call;
            let is_alike = long.op == short.op
                && (long.ty, short.ty) == (Type::U64, Type::U32)
                && asked.less == asked.greater
                && [long, short].iter().all(|key| values.bits(key.args[1]) == Some(0));
            if is_result
                && is_alike
                && let Some(whole) = values.with_slow_path(path, short.args[0], test)
            {
                let answer = values.with_bits(operator, Type::U64, whole, 0);
                (states[slow][slot], states[fast][slot], is_found) = (answer, answer, true);
            }
        }
        is_found
    }

    /// The call goes with the operation's statement, and so does a callee that serves no other.
    fn tie_slow_path(&mut self, [call, slow]: [usize; 2], fork: usize) {
        let Program { blocks, readers, routines, section, values, .. } = &mut self.program;
        let before = values.dominance.dominator(call);
        let mut rows =
            vec![blocks[call].last_row..blocks[call].last_row + 1, blocks[slow].rows.clone()];
        rows.extend(Some(blocks[before].rows.clone()).filter(|_| before != fork));
        if let Some(Callee::Routine(callee)) = blocks[call].call
            && routines[callee].calls.len() == 1
        {
            let graph = section.flow.graph();
            let own = graph.blocks()[graph.routines()[callee].blocks.clone()].iter();
            rows.extend(own.filter(|block| !block.is_padding).map(|block| block.rows.clone()));
        }
        for row in rows.into_iter().flatten() {
            readers[row] = Some(blocks[fork].last_row as u32);
        }
    }

    /// Each side may also take its quotient, which is in this slot, from the dividend.
    fn join_remainders(&mut self, [slow, fast]: [usize; 2], slot: usize, quotient: Id) {
        let Program { values, states, .. } = &mut self.program;
        let key = values.key(quotient);
        let [dividend, divisor, _] = key.args;
        let is_rest = |at: usize, side: usize| {
            values.is_rest(states[side][at], [dividend, states[side][slot], divisor])
        };
        let mut slots = 0..states[slow].len();
        let Some(low) = slots.clone().find(|&at| is_rest(at, slow) && is_rest(at, fast)) else {
            return;
        };
        let is_high = |&at: &usize| {
            let is_computed = matches!(
                values.op(states[slow][at]),
                Op::Apply(Operator::Add | Operator::Subtract | Operator::Part(1))
            );
            let is_quotient = values.merge(values.key(states[slow][at]).args[0]).is_some();
            values.bits(states[fast][at]) == Some(0)
                && is_computed
                && !is_quotient
                && values.block_of(states[slow][at]) == slow
        };
        let high = slots.find(is_high);
        if key.op != Op::Divide || slots.any(|at| is_high(&at)) {
            return;
        }
        let product = values.binary(Operator::Multiply, quotient, divisor);
        let rest = values.binary(Operator::Subtract, dividend, product);
        for (slot, half) in [(Some(low), 0), (high, 1)] {
            let value = values.part(rest, Type::U32, half);
            slot.into_iter()
                .for_each(|slot| (states[slow][slot], states[fast][slot]) = (value, value));
        }
    }

    /// The call of a slow path, if this block is one or only moves its results.
    fn slow_call_before(&self, block: usize) -> Option<(usize, SlowPath)> {
        let call = match self.program.values.dominance.predecessors(block) {
            &[before] if self.program.blocks[block].call.is_none() => before,
            _ => block,
        };
        let Callee::Routine(callee) = self.program.blocks[call].call? else { return None };
        Some((call, self.program.routines[callee].slow_path?))
    }
}
