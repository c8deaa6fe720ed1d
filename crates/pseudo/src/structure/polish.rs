//! Gives loops their usual forms, and removes the jumps that need not be written.

use cubinscope_semantics::Operator::{Add, Compare, Subtract};

use super::{Repeat, Statement, Structurer, Test};
use crate::cfg::End;
use crate::simplify::swapped;
use crate::value::{Id, Op};
use crate::variables::Move;

/// How far above a loop a test that guards it is looked for.
const GUARD_DISTANCE: usize = 4;

/// Why a loop's test holds before its first round.
#[derive(PartialEq, Eq)]
enum Entry {
    /// The branch on this condition makes the same test.
    Tested(Id),
    Implied,
}

/// The jumps in some statements, apart from those that their own loops and switches catch.
#[derive(Default)]
struct Jumps {
    breaks: bool,
    continues: bool,
    /// To the label that was asked about.
    gotos: u32,
}

impl Jumps {
    fn add(&mut self, list: &[Statement], label: Option<usize>) {
        for statement in list {
            match statement {
                Statement::Break => self.breaks = true,
                Statement::Continue => self.continues = true,
                Statement::Goto(to) => self.gotos += u32::from(Some(*to) == label),
                Statement::If(_, then, otherwise) => {
                    self.add(then, label);
                    self.add(otherwise, label);
                }
                Statement::Switch(_, arms) => {
                    self.continues |= arms.iter().any(|arm| Self::of(arm, None).continues);
                }
                _ => {}
            }
        }
    }

    fn of(list: &[Statement], label: Option<usize>) -> Self {
        let mut jumps = Self::default();
        jumps.add(list, label);
        jumps
    }
}

fn gotos_to_breaks(list: &mut [Statement], label: usize) {
    for statement in list {
        match statement {
            Statement::Goto(to) if *to == label => *statement = Statement::Break,
            Statement::If(_, then, otherwise) => {
                gotos_to_breaks(then, label);
                gotos_to_breaks(otherwise, label);
            }
            _ => {}
        }
    }
}

/// The test, if the statement is `if (test) break;`.
fn exit_test(statement: Option<&Statement>) -> Option<Test> {
    match statement? {
        Statement::If(test, then, otherwise) if otherwise.is_empty() => {
            Some(*test).filter(|_| matches!(then[..], [Statement::Break]))
        }
        _ => None,
    }
}

impl Structurer<'_> {
    /// `is_last` says that the function ends where the list does.
    pub(super) fn polish(&mut self, list: &mut Vec<Statement>, is_last: bool) {
        let count = list.len();
        let all = std::mem::replace(list, Vec::with_capacity(count));
        for (at, mut statement) in all.into_iter().enumerate() {
            let is_last = is_last && at + 1 == count;
            match &mut statement {
                Statement::Label(block) if self.gotos[*block] == 0 || self.wrap(list, *block) => {
                    continue;
                }
                Statement::Return(block) if is_last && self.is_plain_return(*block) => continue,
                Statement::If(test, then, otherwise) => {
                    self.join_guard(list, *test, then, otherwise);
                    self.polish(then, is_last && !otherwise.is_empty());
                    self.polish(otherwise, is_last);
                    if otherwise.is_empty() && self.only_guards_loop(*test, then) {
                        let mut repeat = then.split_off(then.len() - 1);
                        if let Statement::Loop(_, Repeat::For(start, _, step), _) = &mut repeat[0] {
                            *start = self.take_start(list, *step);
                        }
                        list.extend(then.drain(..).chain(repeat));
                        continue;
                    }
                }
                Statement::Switch(_, arms) => {
                    arms.iter_mut().for_each(|arm| self.polish(arm, false))
                }
                Statement::Loop(header, repeat, body) => {
                    self.polish(body, false);
                    if let Some(Statement::If(_, exit, _)) = body.last_mut().filter(|_| is_last)
                        && matches!(exit[..], [Statement::Return(block)] if self.is_plain_return(block))
                    {
                        exit[0] = Statement::Break;
                    }
                    *repeat = self.form(*header, body);
                    if let Repeat::For(start, _, step) = repeat {
                        *start = self.take_start(list, *step);
                    }
                }
                _ => {}
            }
            list.push(statement);
        }
    }

    /// Takes in the guarded statements just before a branch on the same condition.
    fn join_guard(
        &mut self,
        list: &mut Vec<Statement>,
        test: Test,
        then: &mut Vec<Statement>,
        otherwise: &mut Vec<Statement>,
    ) {
        let (condition, is_positive) = self.program.values.positive(test.condition);
        let Some(Statement::If(guard, first, second)) = list.last_mut() else { return };
        let is_same = guard.row.is_none()
            && guard.condition == condition
            && self.variables.is_alone(condition);
        let count = (first.len() + second.len()) as u32;
        let [same, opposite] = if guard.holds == (test.holds == is_positive) {
            [first, second]
        } else {
            [second, first]
        };
        // After an early return, the opposite side is better left where it is.
        if !is_same || !opposite.is_empty() && otherwise.is_empty() && !super::falls_through(then) {
            return;
        }
        then.splice(..0, same.drain(..));
        otherwise.splice(..0, opposite.drain(..));
        list.pop();
        let is_last = matches!(list.last(), Some(&Statement::Value(last)) if last == condition);
        let it = &mut self.plan.values[condition];
        if is_last && (it.uses, count) == (2, 1) && self.program.values.action(condition).is_none()
        {
            it.is_named = false;
            list.pop();
        }
    }

    /// Whether the statements are a `for` that makes just this test first, after values that only it needs.
    fn only_guards_loop(&self, test: Test, list: &[Statement]) -> bool {
        let [before @ .., Statement::Loop(header, Repeat::For(None, own, step), _)] = list else {
            return false;
        };
        let is_harmless = |it: &Statement| {
            matches!(*it, Statement::Value(id) if self.variables.is_alone(id)
                && !self.plan.values[id].has_effect
                && matches!(self.program.values.op(id), Op::Apply(_)))
        };
        before.iter().all(is_harmless)
            && self.holds_at_first(*header, *own, *step) == Some(Entry::Tested(test.condition))
    }

    /// Removes the move that starts a counter, if only moves of literals to other variables follow it.
    fn take_start(&self, list: &mut Vec<Statement>, step: Id) -> Option<Move> {
        let mut written = Vec::new();
        for at in (0..list.len()).rev() {
            let Statement::Move(start @ Move::Assign { to, from }) = list[at] else { break };
            if to == self.variables.of[step] && !written.contains(&from) {
                list.remove(at);
                return Some(start);
            }
            if to == self.variables.of[step] || !self.program.values.key(from).is_leaf() {
                break;
            }
            written.push(to);
        }
        None
    }

    fn is_plain_return(&self, block: usize) -> bool {
        let it = &self.program.blocks[block];
        it.operands.is_empty()
            && it.end != End::Trap
            && (it.end != End::Exit || it.routine == 0 && self.program.section.is_kernel)
    }

    /// If `break` can do for all the gotos to a label at the end of the list, puts them in a block.
    fn wrap(&mut self, list: &mut Vec<Statement>, label: usize) -> bool {
        let mut jumps = Jumps::default();
        let mut start = list.len();
        while jumps.gotos < self.gotos[label] {
            if start == 0 || matches!(list[start - 1], Statement::Label(_)) {
                return false;
            }
            start -= 1;
            jumps.add(&list[start..=start], Some(label));
            if jumps.breaks || jumps.continues {
                return false;
            }
        }
        let mut body = list.split_off(start);
        gotos_to_breaks(&mut body, label);
        list.push(Statement::Loop(label, Repeat::Once, body));
        true
    }

    fn form(&self, header: usize, body: &mut Vec<Statement>) -> Repeat {
        if let Some(exit) = exit_test(body.last()).filter(|_| !Jumps::of(body, None).continues) {
            body.pop();
            let test = exit.opposite();
            if let Some(&Statement::Value(step)) = body.last()
                && self.holds_at_first(header, test, step).is_some()
            {
                body.pop();
                return Repeat::For(None, test, step);
            }
            return Repeat::DoWhile(test);
        }
        let Some(exit) = exit_test(body.first()) else { return Repeat::Forever };
        body.remove(0);
        Repeat::While(exit.opposite())
    }

    /// Whether the test of a stepped counter is known to hold for its first value too.
    fn holds_at_first(&self, header: usize, test: Test, step: Id) -> Option<Entry> {
        let (values, blocks) = (&self.program.values, &self.program.blocks);
        let sum = values.applied(Add, step).or(values.applied(Subtract, step))?;
        let is_counter = |&id: &Id| {
            blocks[header].phis.contains(&id) && self.variables.of[id] == self.variables.of[step]
        };
        let counter = sum.into_iter().find(is_counter)?;
        let &[before] = values.dominance.forward_predecessors(header) else { return None };
        let edge = blocks[before].edges.iter().find(|edge| edge.to == header)?;
        let first = edge.copies.iter().find(|copy| copy.0 == counter)?.1;
        // A comparison with the counter on the left.
        let oriented = |condition: Id, holds: bool, left: Id| {
            let (condition, is_positive) = values.positive(condition);
            let key = values.key(condition);
            let Op::Apply(Compare(mut comparison)) = key.op else { return None };
            if holds != is_positive {
                comparison = comparison.opposite();
            }
            comparison.unordered = false;
            match key.args {
                [a, b, _] if a == left => Some((comparison, key.ty, b)),
                [a, b, _] if b == left => Some((swapped(comparison), key.ty, a)),
                _ => None,
            }
        };
        if self.plan.values[values.positive(test.condition).0].is_named {
            return None;
        }
        let (comparison, ty, bound) = oriented(test.condition, test.holds, step)?;
        let is_fixed = values.key(bound).is_leaf()
            || self.plan.values[bound].is_named
                && values.dominance.dominates(self.plan.values[bound].block as usize, before);
        if !is_fixed {
            return None;
        }
        if let (Some(a), Some(b)) = (values.bits(first), values.bits(bound)) {
            return Some(Entry::Implied)
                .filter(|_| Compare(comparison).evaluate(ty, [a, b, 0]) != 0);
        }
        let (mut from, mut to) = (before, header);
        for _ in 0..GUARD_DISTANCE {
            let it = &blocks[from];
            if it.end == End::Branch {
                let (condition, holds) = (it.operands[0], it.edges[0].to == to);
                if oriented(condition, holds, first) == Some((comparison, ty, bound)) {
                    return Some(Entry::Tested(condition));
                }
                // `n >= 1` is how `0 < n` is tested, and `i <= 31` how `i < 32` is.
                for (tested, other, relation) in
                    [(bound, first, swapped(comparison)), (first, bound, comparison)]
                {
                    if let Some((known, own, limit)) = oriented(condition, holds, tested)
                        && let (Some(other), Some(limit)) = (values.bits(other), values.bits(limit))
                        && known.less != known.greater
                        && (if known.less { relation.less } else { relation.greater })
                        && (own == ty || relation.less == relation.greater)
                    {
                        let step = if known.less { -1 } else { 1 };
                        let nearest = own.integer(limit) + if known.equal { 0 } else { step };
                        let needed = own.integer(other) + if relation.equal { 0 } else { step };
                        if nearest == needed && relation.less != relation.greater {
                            return Some(Entry::Tested(condition));
                        } else if (nearest - needed) * step >= 0 {
                            return Some(Entry::Implied);
                        }
                    }
                }
            }
            let &[above] = values.dominance.predecessors(from) else { return None };
            (from, to) = (above, from);
        }
        None
    }
}
