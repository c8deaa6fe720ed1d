//! Orders the statements of each block.
//!
//! Actions keep their order. A pure value comes just before the first statement that needs it. An
//! action's result is folded into its only reader if no other action would be passed.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;
use smallvec::SmallVec;

use crate::action::Kind;
use crate::build::Program;
use crate::cfg::Block;
use crate::plan::{LONGEST, Plan, merges_guarded_result};
use crate::value::{Id, Op, Values};

/// How many pure statements a result may be moved past.
const MOST_PASSED: usize = 8;

/// The strongest action in a statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    None,
    /// Plain loads, which may share a statement.
    Load,
    Other,
}

/// A condition without its negation, and whether it holds.
type Condition = (Id, bool);
const ALWAYS: Condition = (Id::TRUE, true);

struct Scheduler<'p> {
    values: &'p Values,
    plan: &'p mut Plan,
    block: usize,
    list: Vec<Id>,
    is_done: Vec<bool>,
    effects: Vec<Effect>,
    stack: Vec<(Id, bool)>,
}

pub(crate) fn schedule(program: &Program, plan: &mut Plan) {
    let values = &program.values;
    let mut it = Scheduler {
        values,
        plan,
        block: 0,
        list: Vec::new(),
        is_done: vec![false; values.len()],
        effects: vec![Effect::None; values.len()],
        stack: Vec::new(),
    };
    for &block in &values.dominance.order {
        it.block = block;
        it.order(&program.blocks[block]);
        it.plan.blocks[block] = std::mem::take(&mut it.list);
    }
}

impl Scheduler<'_> {
    fn order(&mut self, block: &Block) {
        let values = self.values;
        let mut named = std::mem::take(&mut self.plan.blocks[self.block]);
        self.list.reserve(named.len());
        for &id in &named {
            if values.action(id).is_some() || merges_guarded_result(values, id) {
                self.add(id);
            }
        }
        named.extend(self.name_early_test(block));
        // What overwrites a loop's variable comes last, and its counters at the very end.
        for lateness in 0..=3 {
            for &id in &named {
                if !self.is_done[id]
                    && self.lateness(id, block.operands.first().copied()) == lateness
                {
                    self.add(id);
                }
            }
        }
        if let [operand] = block.operands[..] {
            self.fold(&[operand], ALWAYS, self.plan.width(values, operand));
        }
    }

    fn lateness(&self, id: Id, test: Option<Id>) -> u32 {
        let sum = self.values.applied(Add, id).or(self.values.applied(Subtract, id));
        let is_step = sum.is_some_and(|sum| sum.iter().any(|&it| self.values.merge(it).is_some()));
        let is_tested = test
            .is_some_and(|test| self.values.operands(self.values.positive(test).0).contains(&id));
        if self.plan.values[id].feeds_phi {
            1 + u32::from(is_step) + u32::from(is_step && is_tested)
        } else {
            0
        }
    }

    /// A test of a loop's variable must be made before the variable takes its next value.
    fn name_early_test(&mut self, block: &Block) -> Option<Id> {
        let (values, plan) = (self.values, &*self.plan);
        let test = values.positive(*block.operands.first()?).0;
        let mut reads = SmallVec::<[Id; 8]>::new();
        plan.reads(values, test, &mut |read| reads.push(read));
        let is_early = block.edges.iter().flat_map(|edge| &edge.copies).any(|&(phi, next)| {
            let is_to_come = plan.values[next].block as usize == self.block && !self.is_done[next];
            reads.contains(&phi)
                && !reads.contains(&next)
                && is_to_come
                && !values.key(next).is_leaf()
        });
        let it = &mut self.plan.values[test];
        if !is_early || it.is_named || it.uses > 1 || values.ty(test) != Type::Bool {
            return None;
        }
        (it.is_named, it.block) = (true, self.block as u32);
        Some(test)
    }

    /// Adds a statement after those that it needs. Chains of them are too long for recursion.
    fn add(&mut self, id: Id) {
        let values = self.values;
        self.stack.push((id, false));
        while let Some((id, is_ready)) = self.stack.pop() {
            if is_ready {
                self.append(id);
                continue;
            }
            if std::mem::replace(&mut self.is_done[id], true) {
                continue;
            }
            self.stack.push((id, true));
            let Self { plan, stack, is_done, block, .. } = self;
            let first = stack.len();
            plan.reads_of_operands(values, id, &mut |read| {
                let is_pure = !matches!(values.op(read), Op::Merge(_) | Op::Output | Op::Action(_));
                if is_pure && !is_done[read] && plan.values[read].block as usize == *block {
                    stack.push((read, false));
                }
            });
            stack[first..].reverse();
        }
    }

    fn append(&mut self, id: Id) {
        let (values, width) = (self.values, self.plan.values[id].width);
        let (own, (inner, width)) = match values.action(id) {
            Some(action) => {
                let is_plain = matches!(action.kind, Kind::Load(memory) if memory.scope.is_none());
                let folded = self.fold(action.arguments(), values.positive(action.guard()), width);
                (if is_plain { Effect::Load } else { Effect::Other }, folded)
            }
            None => {
                self.plan.values[id].is_named = false;
                let folded = self.fold(&[id], ALWAYS, width);
                self.plan.values[id].is_named = true;
                (Effect::None, folded)
            }
        };
        self.effects[id] = own.max(inner);
        self.plan.values[id].width = width;
        self.plan.values[id].has_effect = inner != Effect::None;
        self.list.push(id);
    }

    /// Takes results from the end of the list into expressions that are evaluated on a condition.
    fn fold(&mut self, roots: &[Id], condition: Condition, mut width: u32) -> (Effect, u32) {
        let mut candidates = SmallVec::new();
        for &root in roots {
            self.find_candidates(root, Some(condition), &mut candidates);
        }
        let mut folded = Effect::None;
        let (mut at, mut passed) = (self.list.len(), 0);
        while at > 0 && passed < MOST_PASSED && folded != Effect::Other && !candidates.is_empty() {
            at -= 1;
            let id = self.list[at];
            let (effect, it) = (self.effects[id], self.plan.values[id]);
            if effect == Effect::None && !it.feeds_phi {
                passed += 1;
                continue;
            }
            let is_alone = effect == Effect::Load || folded == Effect::None;
            if !candidates.contains(&id) || !is_alone || width + it.width > LONGEST + LONGEST / 4 {
                break;
            }
            self.list.remove(at);
            self.plan.values[id].is_named = false;
            if let Some(action) = self.values.action(id).filter(|action| action.otherwise.is_none())
            {
                let guard = &mut self.plan.values[self.values.positive(action.guard()).0];
                guard.uses = guard.uses.saturating_sub(1);
            }
            (folded, width) = (folded.max(effect), width + it.width);
        }
        (folded, width)
    }

    /// The results that are read only here, just when their actions happen.
    fn find_candidates(&self, id: Id, when: Option<Condition>, found: &mut SmallVec<[Id; 8]>) {
        let (values, it) = (self.values, &self.plan.values[id]);
        let key = values.key(id);
        if let Some(action) = values.action(id) {
            let guard =
                if action.otherwise.is_some() { ALWAYS } else { values.positive(action.guard()) };
            if it.uses == 1 && !it.feeds_phi && when == Some(guard) {
                found.push(id);
            }
            return;
        }
        if it.is_named {
            return;
        }
        for (at, &operand) in values.operands(id).iter().enumerate() {
            let when = match key.op {
                Op::Apply(Select) if at > 0 => {
                    Some((key.args[0], at == 1)).filter(|_| when == Some(ALWAYS))
                }
                Op::Apply(And | Or) if at > 0 && key.ty == Type::Bool => None,
                _ => when,
            };
            self.find_candidates(operand, when, found);
        }
    }
}
