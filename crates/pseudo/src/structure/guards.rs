//! Joins the statements of a block that have one guard into one `if`.

use super::{Statement, Structurer, Test};
use crate::value::Id;

impl Structurer<'_> {
    pub(super) fn statements(&mut self, block: usize, list: &mut Vec<Statement>) {
        let ids = self.plan.blocks[block].clone();
        let mut rest = &ids[..];
        list.reserve(ids.len());
        while let Some(&first) = rest.first() {
            let Some((condition, holds)) = self.guard(first).0 else {
                list.push(Statement::Value(first));
                rest = &rest[1..];
                continue;
            };
            let mut then = self.take_needed_only_by(list, (condition, holds));
            let (mut run, count) = self.run(&mut rest, (condition, holds));
            then.append(&mut run);
            let (otherwise, more) = self.run(&mut rest, (condition, !holds));
            // A test that only this statement needs is written into it.
            let it = &mut self.plan.values[condition];
            let is_last = matches!(list.last(), Some(&Statement::Value(last)) if last == condition);
            let is_pure = self.program.values.action(condition).is_none();
            if is_last && is_pure && it.uses == count + more && self.variables.is_alone(condition) {
                it.is_named = false;
                list.pop();
            }
            list.push(Statement::If(Test { condition, holds, row: None }, then, otherwise));
        }
    }

    /// Takes the last statements, as far as they compute what only this guard's actions read.
    fn take_needed_only_by(&self, list: &mut Vec<Statement>, guard: (Id, bool)) -> Vec<Statement> {
        let is_needed =
            |it: &&Statement| matches!(it, Statement::Value(id) if self.is_only_for(*id, guard));
        list.split_off(list.len() - list.iter().rev().take_while(is_needed).count())
    }

    fn is_only_for(&self, id: Id, guard: (Id, bool)) -> bool {
        let (values, it) = (&self.program.values, &self.plan.values[id]);
        values.action(id).is_none() && !it.has_effect && values.positive(it.guard) == guard
    }

    /// When a statement happens, unless always, and what it is then.
    fn guard(&self, id: Id) -> (Option<(Id, bool)>, Statement) {
        let values = &self.program.values;
        if let Some((test, holds, value)) = self.variables.guarded_write(values, self.plan, id) {
            return (Some((test, holds)), Statement::Write(id, value));
        }
        let action =
            values.action(id).filter(|it| it.guard() != Id::TRUE && it.otherwise.is_none());
        (action.map(|action| values.positive(action.guard())), Statement::Value(id))
    }

    /// Takes the statements with this guard, and those between them that only they need. Counts the first kind.
    fn run(&self, rest: &mut &[Id], guard: (Id, bool)) -> (Vec<Statement>, u32) {
        let (mut run, mut length, mut count) = (Vec::new(), 0, 0);
        for &id in *rest {
            let (own, statement) = self.guard(id);
            let is_inner = own.is_none() && self.is_only_for(id, guard);
            if own != Some(guard) && !is_inner {
                break;
            }
            run.push(statement);
            if !is_inner {
                (length, count) = (run.len(), count + 1);
            }
        }
        run.truncate(length);
        *rest = &rest[length..];
        (run, count)
    }
}
