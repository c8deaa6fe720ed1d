//! Assignments and control flow.

use cubinscope_semantics::Operator::*;

use super::lines::FOR;
use super::{Level, Printer};
use crate::cfg::End;
use crate::structure::{Repeat, Statement, Test};
use crate::types::Ty;
use crate::value::{Id, Op};
use crate::variables::Move;

/// An `if` with a statement of up to about so many characters fits on one line.
const SHORT: u32 = 60;

impl Printer<'_> {
    pub(super) fn statements(&mut self, list: &[Statement]) {
        let mut rest = list;
        while let Some(statement) = rest.first() {
            let count = self.chain(rest);
            rest = &rest[count.max(1)..];
            match statement {
                _ if count > 0 => {}
                Statement::If(test, then, otherwise) => self.branch(*test, then, otherwise),
                Statement::Loop(header, repeat, body) => self.repeat(*header, *repeat, body),
                Statement::Switch(block, arms) => self.switch(*block, arms),
                Statement::Return(block) if self.program.blocks[*block].end == End::Trap => {}
                Statement::Label(block) => {
                    self.lines.begin_label();
                    self.label(*block);
                    self.put(":;");
                }
                simple => {
                    self.lines.begin();
                    self.simple(simple);
                    self.put(";");
                }
            }
        }
    }

    /// Writes `a = b = c = 0` if many moves of one literal come first, and gives how many.
    fn chain(&mut self, list: &[Statement]) -> usize {
        const LENGTHS: std::ops::RangeInclusive<usize> = 4..=8;
        let Some(&Statement::Move(Move::Assign { to: first, from: literal })) = list.first() else {
            return 0;
        };
        let ty = self.types.of[first];
        let target = |statement: &Statement| match *statement {
            Statement::Move(Move::Assign { to, from })
                if from == literal && self.types.of[to] == ty =>
            {
                Some(to)
            }
            _ => None,
        };
        let targets: Vec<_> = list.iter().map_while(target).take(*LENGTHS.end()).collect();
        if !LENGTHS.contains(&targets.len()) || self.values.bits(literal).is_none() {
            return 0;
        }
        self.lines.begin();
        for &to in &targets {
            self.variable(to);
            self.put(" = ");
        }
        self.assigned(literal, ty);
        self.put(";");
        targets.len()
    }

    fn label(&mut self, block: usize) {
        let it = &self.program.blocks[block];
        let row = if it.rows.is_empty() { it.last_row } else { it.rows.start };
        let kind = if it.rows.is_empty() { "after" } else { "at" };
        self.show(format_args!("{kind}_{:04x}", self.program.section.code.offset_of(row)));
        if it.rows.is_empty() {
            self.show(format_args!("_{block}"));
        }
    }

    /// A statement of one line, without its semicolon.
    fn simple(&mut self, statement: &Statement) {
        match *statement {
            Statement::Value(id) => {
                self.defining = id;
                match self.values.action(id) {
                    Some(action) => self.action_statement(id, action),
                    None => self.assign(id, id),
                }
                self.defining = Id::UNDEFINED;
            }
            Statement::Write(to, value) => {
                self.note_row_of(to);
                self.assign(to, value);
            }
            Statement::Move(Move::Assign { to, from }) => self.assign(to, from),
            Statement::Move(Move::Save(variable)) => {
                self.target(variable, true);
                self.put(" = ");
                self.variable(variable);
            }
            Statement::Move(Move::Restore { to, saved }) => {
                self.target(to, false);
                let (from, to) = (self.types.of[saved], self.types.of[to]);
                self.put(" = ");
                self.cast(from, to, Level::Any, &mut |it, _| it.target(saved, true));
            }
            Statement::Break => self.put("break"),
            Statement::Continue => self.put("continue"),
            Statement::Goto(block) => {
                self.listing.gotos += 1;
                self.put("goto ");
                self.label(block);
            }
            Statement::Return(block) => self.end(block),
            _ => {}
        }
    }

    pub(super) fn assign(&mut self, to: Id, value: Id) {
        let (ty, variable) = (self.types.of[to], self.variables.of[to]);
        let is_target = |it: &Self, id: Id| !it.is_inline(id) && it.variables.of[id] == variable;
        if self.is_update(value, ty, &is_target) {
            self.variable(to);
            return self.update(value, ty, &is_target);
        }
        self.target(to, false);
        self.put(" = ");
        if value == to && self.is_flipped(value) {
            return self.condition(value, false, Level::Any);
        }
        self.assigned(value, ty);
    }

    /// The operator of `x += …` and the operands that stay, if the value has that form.
    fn compound(
        &self,
        value: Id,
        ty: Ty,
        is_target: &dyn Fn(&Self, Id) -> bool,
    ) -> Option<(&'static str, Id)> {
        let (key, own) = (self.values.key(value), self.natural[value]);
        let fits = own == ty || own.is_integer() && ty.is_integer();
        if self.is_compilable || !self.is_inline(value) || !fits {
            return None;
        }
        let [a, b, c] = key.args;
        let (operator, commutes) = match key.op {
            _ if ty.is_pointer() => {
                return Some(("", value)).filter(|_| self.steps_pointer(value, ty, is_target));
            }
            Op::Apply(FusedMultiplyAdd(mode)) | Op::Packed(FusedMultiplyAdd(mode)) => {
                return Some(("", value))
                    .filter(|_| self.is_plain(mode, key.ty) && is_target(self, c));
            }
            Op::Apply(FloatAdd(mode)) | Op::Packed(FloatAdd(mode))
                if self.is_plain(mode, key.ty) =>
            {
                ("+", true)
            }
            Op::Apply(FloatMultiply(mode)) | Op::Packed(FloatMultiply(mode))
                if self.is_plain(mode, key.ty) =>
            {
                ("*", true)
            }
            _ if ty.bits() < u32::BITS => return None,
            Op::Apply(Add) => ("+", true),
            Op::Apply(Subtract) => ("-", false),
            Op::Apply(Multiply) => ("*", true),
            Op::Apply(And) => ("&", true),
            Op::Apply(Or) => ("|", true),
            Op::Apply(Xor) => ("^", true),
            Op::Apply(ShiftRight) if Ty::of(key.ty) == ty => (">>", false),
            _ => return None,
        };
        match (is_target(self, a), commutes && is_target(self, b)) {
            (true, _) => Some((operator, b)),
            (_, true) => Some((operator, a)),
            _ => None,
        }
    }

    pub(super) fn is_update(
        &self,
        value: Id,
        ty: Ty,
        is_target: &dyn Fn(&Self, Id) -> bool,
    ) -> bool {
        self.compound(value, ty, is_target).is_some()
    }

    /// What follows the target of a compound assignment.
    pub(super) fn update(&mut self, value: Id, ty: Ty, is_target: &dyn Fn(&Self, Id) -> bool) {
        let Some((operator, operand)) = self.compound(value, ty, is_target) else { return };
        self.note_row_of(value);
        if ty.is_pointer() {
            return self.step_pointer(value, ty);
        }
        if operator.is_empty() {
            let [a, b, _] = self.values.key(value).args;
            let (is_negative, [a, b]) = self.without_signs([a, b]);
            self.put(if is_negative { " -= " } else { " += " });
            return self.product(a, b, ty);
        }
        if !ty.is_integer() {
            let (is_negative, [positive]) = self.without_signs([operand]);
            let (operator, operand) =
                if is_negative && operator == "+" { ("-", positive) } else { (operator, operand) };
            self.show(format_args!(" {operator}= "));
            return if operator == "*" {
                self.value(operand, ty, Level::Any)
            } else {
                self.addend(operand, ty, Level::Any)
            };
        }
        match (operator, self.small_integer(operand)) {
            ("+", Some(1)) => self.put("++"),
            ("+", Some(-1)) => self.put("--"),
            ("+", Some(number)) if number < 0 => self.show(format_args!(" -= {}", -number)),
            ("+" | "-", _) if let Some((word, ty)) = self.widened(operand) => {
                self.show(format_args!(" {operator}= "));
                self.value(word, ty, Level::Any);
            }
            _ => {
                self.show(format_args!(" {operator}= "));
                self.operand(
                    operand,
                    ty.bits_type(),
                    matches!(operator, "&" | "|" | "^"),
                    Level::Any,
                );
            }
        }
    }

    fn end(&mut self, block: usize) {
        let it = &self.program.blocks[block];
        let results = self.results_of(&self.program.routines[it.routine]);
        self.lines.note_row(it.last_row);
        match (&it.end, &it.operands[..]) {
            (End::Nowhere, _) if self.is_compilable => self.put("__trap()"),
            (End::Nowhere, _) => self.put("__builtin_unreachable()"),
            (End::Exit, _) if it.routine > 0 || !self.program.section.is_kernel => {
                self.put("asm volatile(\"exit;\")")
            }
            (_, []) => self.put("return"),
            (_, operands) => {
                let is_tuple = operands.len() > 1;
                self.put(if is_tuple { "return {" } else { "return " });
                for (at, (&operand, &ty)) in operands.iter().zip(&results).enumerate() {
                    self.put(if at == 0 { "" } else { ", " });
                    self.value(operand, ty, Level::Any);
                }
                self.put(if is_tuple { "}" } else { "" });
            }
        }
    }

    fn test(&mut self, test: Test) {
        if let Some(row) = test.row {
            self.lines.note_row(row);
        }
        self.condition(test.condition, test.holds, Level::Any);
    }

    fn body(&mut self, statement: usize, list: &[Statement]) {
        self.put(" {");
        self.lines.enter(statement);
        self.statements(list);
        self.lines.leave();
        self.lines.whole("}");
    }

    fn is_short(&self, test: Test, list: &[Statement]) -> bool {
        let width = match *list {
            [Statement::Break | Statement::Continue | Statement::Goto(_)] => return true,
            [Statement::Return(block)] => {
                let it = &self.program.blocks[block];
                return it.operands.len() <= 1 && it.end != End::Trap;
            }
            [Statement::Value(id), Statement::Return(block)] => {
                let is_bare = self.values.action(id).is_some_and(|it| it.arguments().is_empty());
                return is_bare && self.program.blocks[block].end == End::Trap;
            }
            [Statement::Move(Move::Assign { .. })] => 0,
            [Statement::Value(id)]
                if self.values.action(id).is_none_or(|it| it.outputs.is_empty()) =>
            {
                self.plan.values[id].width
            }
            [Statement::Write(_, value)] => self.plan.width(self.values, value),
            _ => return false,
        };
        width + self.plan.width(self.values, test.condition) <= SHORT
    }

    fn branch<'s>(
        &mut self,
        mut test: Test,
        mut then: &'s [Statement],
        mut otherwise: &'s [Statement],
    ) {
        let first = self.lines.begin();
        loop {
            self.put("if (");
            self.test(test);
            self.put(")");
            if otherwise.is_empty() && self.lines.current() == first && self.is_short(test, then) {
                self.put(" ");
                self.simple(&then[0]);
                return self.put(";");
            }
            self.body(first, then);
            match otherwise {
                [] => return,
                [Statement::If(next, a, b)] => {
                    self.put(" else ");
                    (test, then, otherwise) = (*next, a, b);
                }
                _ => {
                    self.put(" else");
                    return self.body(first, otherwise);
                }
            }
        }
    }

    fn repeat(&mut self, header: usize, repeat: Repeat, body: &[Statement]) {
        let first = self.lines.begin();
        if !matches!(repeat, Repeat::Once) {
            // What a loop carries from round to round is declared outside it.
            for &phi in &self.program.blocks[header].phis {
                self.mention(phi, false);
            }
        }
        match repeat {
            Repeat::Forever => self.put("while (true)"),
            Repeat::DoWhile(_) | Repeat::Once => self.put("do"),
            Repeat::While(test) => {
                self.put("while (");
                self.test(test);
                self.put(")");
            }
            Repeat::For(start, test, step) => {
                self.put(FOR);
                if let Some(start) = start {
                    self.simple(&Statement::Move(start));
                }
                self.put("; ");
                self.test(test);
                self.put("; ");
                self.simple(&Statement::Value(step));
                self.put(")");
            }
        }
        self.body(first, body);
        match repeat {
            Repeat::Once => self.put(" while (false);"),
            Repeat::DoWhile(test) => {
                self.put(" while (");
                self.test(test);
                self.put(");");
            }
            _ => {}
        }
    }

    fn switch(&mut self, block: usize, arms: &[Vec<Statement>]) {
        let it = &self.program.blocks[block];
        let End::Switch(cases) = &it.end else { return };
        let first = self.lines.begin();
        self.lines.note_row(it.last_row);
        self.put("switch (");
        self.assigned(it.operands[0], Ty::WORD);
        self.put(") {");
        for (at, (values, arm)) in cases.iter().zip(arms).enumerate() {
            self.lines.begin();
            let labels: Vec<_> = values.iter().map(|value| format!("case {value}:")).collect();
            self.put(&labels.join(" "));
            // No other value can occur, and nvcc is not to expect one.
            self.put(if at + 1 == arms.len() && self.is_compilable { " default:" } else { "" });
            self.body(first, arm);
        }
        self.lines.whole("}");
    }
}
