//! Writes statements as text, and notes the instructions that each line stands for.

mod actions;
mod convert;
mod float;
mod heading;
mod integer;
mod lines;
mod literal;
mod memory;
mod names;
mod parameters;
mod statements;

use std::fmt::{Display, Write};

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;
use rustc_hash::FxHashMap;

use crate::build::{DIMENSIONS, Program};
use crate::helper::{self, Definition, Helper};
use crate::infer::Types;
use crate::plan::Plan;
use crate::structure::Statement;
use crate::types::Ty;
use crate::value::{Id, Key, Op, Values};
use crate::variables::Variables;
use crate::{Listing, Spelling};
use lines::Lines;
use names::Names;
use parameters::Parameters;

/// How tightly an expression binds, from the loosest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    Or,
    And,
    Bits,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

struct Printer<'p> {
    program: &'p Program<'p>,
    values: &'p Values,
    types: &'p Types,
    plan: &'p Plan,
    variables: &'p Variables,
    is_compilable: bool,
    /// Whether the plain operators on `float` stand for those that flush subnormal numbers.
    flushes: bool,
    /// The type that C++ gives each value's own expression.
    natural: Vec<Ty>,
    /// The named value whose own expression is being written.
    defining: Id,
    parameters: Parameters,
    names: Names,
    /// The text of each number, by its bits and whether it is a `float`.
    floats: FxHashMap<(u64, bool), String>,
    lines: Lines,
    listing: Listing,
}

pub(crate) fn print(
    program: &Program,
    types: &Types,
    plan: &Plan,
    variables: &Variables,
    bodies: &[Vec<Statement>],
    spelling: Spelling,
) -> Listing {
    let (values, live) = (&program.values, program.live_values());
    let is_compilable = spelling == Spelling::Compilable;
    let mut it = Printer {
        program,
        values,
        types,
        plan,
        variables,
        is_compilable,
        flushes: !is_compilable && float::mostly_flushes(values, &live),
        natural: types.of.clone(),
        defining: Id::UNDEFINED,
        parameters: Parameters::of(program, types, plan, &live),
        names: Names::new(values.len()),
        floats: FxHashMap::default(),
        lines: Lines::new(program.readers.len()),
        listing: Listing::default(),
    };
    for id in values.leaves.iter().copied().chain(live) {
        it.natural[id] = it.natural_type(id);
    }
    it.functions(bodies);
    it.finish()
}

/// Whether it is a comparison of floats that C++ can only write as `!(a < b)`.
fn is_negated_in_c(key: Key) -> bool {
    matches!(key.op, Op::Apply(Compare(test)) if key.ty.is_float() && test.unordered && test.less != test.greater)
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.lines.text.push_str(text);
    }

    fn show(&mut self, it: impl Display) {
        let _ = write!(self.lines.text, "{it}");
    }

    /// Opens a bracket if an expression binds less tightly than its place needs.
    fn open(&mut self, own: Level, needed: Level) -> bool {
        if own < needed {
            self.put("(");
        }
        own < needed
    }

    fn close(&mut self, is_open: bool) {
        if is_open {
            self.put(")");
        }
    }

    fn is_inline(&self, id: Id) -> bool {
        !self.plan.values[id].is_named || id == self.defining
    }

    /// Whether a condition's variable holds its opposite, which is then needed more often.
    fn is_flipped(&self, id: Id) -> bool {
        let it = &self.plan.values[id];
        (it.sense < 0 || is_negated_in_c(self.values.key(id)))
            && it.is_named
            && !it.feeds_phi
            && self.variables.is_alone(id)
            && self.values.ty(id) == Type::Bool
            && matches!(self.values.op(id), Op::Apply(Compare(_) | And | Or))
    }

    /// The type of what [`Self::plain`] writes.
    fn type_of(&self, id: Id) -> Ty {
        if self.is_inline(id) { self.natural[id] } else { self.types.of[id] }
    }

    fn natural_type(&self, id: Id) -> Ty {
        let (key, chosen) = (self.values.key(id), self.types.of[id]);
        match key.op {
            Op::Special(_) | Op::Dimension(_) | Op::Hardware(_) => Ty::WORD,
            Op::Parameter(..) => self.parameter_type(id),
            Op::Window(space) => self.types.array(space).at(cubinscope_sass::Space::Generic),
            Op::Constant | Op::Bank(_) => chosen.stored(),
            Op::Element(_) => self.element_type(id),
            Op::Action(action) => self.result_type(id, &self.values.actions[action as usize]),
            Op::Packed(_) => Ty::vector(key.ty, 2),
            _ if key.result() == Type::Bool => Ty::BOOL,
            Op::Apply(Add | Subtract) if self.types.is_address[id] && chosen.is_pointer() => chosen,
            // With an unsigned side, C++ makes both unsigned.
            Op::Apply(Select)
                if chosen == Ty::INT
                    && key.args[1..].iter().any(|&arm| {
                        self.type_of(arm) == Ty::WORD && self.values.bits(arm).is_none()
                    }) =>
            {
                Ty::WORD
            }
            Op::Apply(Select) => chosen,
            Op::Apply(Part(_) | Join | Convert(..)) => self.converted_type(id),
            _ if key.ty.is_float() => Ty::of(key.ty),
            Op::Apply(_) | Op::Divide | Op::Remainder | Op::Library(_) => self.integer_type(id),
            _ => chosen,
        }
    }

    /// Writes a value's variable, or else its expression.
    fn plain(&mut self, id: Id, level: Level) {
        if self.is_flipped(id) && !self.is_inline(id) {
            return self.condition(id, true, level);
        }
        if !self.is_inline(id) {
            return self.variable(id);
        }
        let key = self.values.key(id);
        self.note_row_of(id);
        match key.op {
            Op::Undefined | Op::Literal(_) => self.literal(id, self.natural[id], level),
            Op::Special(register) => self.special(register),
            Op::Hardware(register) => self.hardware(register),
            Op::Dimension(axis) => self.put(DIMENSIONS[usize::from(axis)]),
            Op::Parameter(..) => self.parameter(id, level),
            Op::ParameterAddress(_) | Op::Symbol(_) => self.symbol(id, level),
            Op::Bank(bank) => self.bank(id, bank),
            Op::Constant => self.place(key.args[0], self.natural[id], level),
            Op::Element(word) => self.element(id, word, level),
            Op::Action(action) => self.action(id, &self.values.actions[action as usize], level),
            Op::Merge(_) | Op::Output | Op::Copy => self.variable(id),
            Op::Apply(Select) => self.select(id, level),
            _ if self.natural[id].is_pointer() => self.pointer(id, self.natural[id], level),
            _ if key.result() == Type::Bool => self.condition(id, true, level),
            Op::Apply(Part(_) | Join | Convert(..)) => self.conversion(id, level),
            _ if key.ty.is_float() => self.float(id, level),
            _ => self.integer(id, level),
        }
    }

    fn note_row_of(&mut self, id: Id) {
        if !self.values.key(id).is_leaf() {
            self.lines.note_row(self.values.nodes[id].row as usize);
        }
    }

    fn select(&mut self, id: Id, level: Level) {
        let [test, a, b] = self.values.key(id).args;
        let ty = self.natural[id];
        let is_open = self.open(Level::Any, level);
        // The side that does something reads better first.
        let holds = if self.is_inline(test) {
            let key = self.values.key(test);
            let is_negated = |id| self.is_inline(id) && is_negated_in_c(self.values.key(id));
            let are_negated =
                key.op == Op::Apply(And) && key.args[..2].iter().all(|&it| is_negated(it));
            !is_negated(test)
                && !are_negated
                && (self.values.bits(a).is_none() || self.values.bits(b).is_some())
        } else {
            !self.is_flipped(test)
        };
        let [a, b] = if holds { [a, b] } else { [b, a] };
        self.condition(test, holds, Level::Or);
        self.put(" ? ");
        self.arm(a, ty, Level::Or);
        self.put(" : ");
        self.arm(b, ty, Level::Any);
        self.close(is_open);
    }

    fn arm(&mut self, id: Id, ty: Ty, level: Level) {
        let is_word = ty == Ty::WORD && self.type_of(id) == Ty::INT && !self.is_compilable;
        if is_word { self.operand(id, Type::U32, false, level) } else { self.value(id, ty, level) }
    }

    /// Each argument gets just its type, which picks the overload.
    fn call(&mut self, name: &str, arguments: &[(Id, Ty)]) {
        self.put(name);
        self.put("(");
        for (at, &(argument, ty)) in arguments.iter().enumerate() {
            self.put(if at == 0 { "" } else { ", " });
            self.value(argument, ty, Level::Any);
        }
        self.put(")");
    }

    /// Calls a function with the value's operands, all of one type.
    fn call_on_operands(&mut self, name: &str, id: Id, ty: Ty) {
        let arguments: Vec<_> = self.values.operands(id).iter().map(|&it| (it, ty)).collect();
        self.call(name, &arguments);
    }

    /// Calls a pure helper that is one instruction of PTX, and is named after it.
    fn instruction(&mut self, opcode: &str, result: Ty, arguments: &[(Id, Ty)]) {
        let ptx = format!("{opcode} {};", helper::operands(0, 1 + arguments.len()));
        self.helper_call(&helper::identifier(opcode), ptx, result, arguments);
    }

    fn helper_call(&mut self, name: &str, ptx: String, result: Ty, arguments: &[(Id, Ty)]) {
        let takes: Vec<_> = arguments.iter().map(|argument| argument.1).collect();
        self.need(name, &Helper::Ptx(ptx), &takes, &[result], true);
        self.call(name, arguments);
    }

    /// Notes what a compilable text must have for a call.
    fn need(&mut self, name: &str, helper: &Helper, takes: &[Ty], gives: &[Ty], is_pure: bool) {
        match helper {
            Helper::Missing => self.miss(name),
            Helper::Ptx(ptx) if self.is_compilable => {
                let key = takes.iter().fold(name.to_owned(), |key, ty| format!("{key} {ty}"));
                self.define(key, &|| helper::define(name, ptx, takes, gives, is_pure));
            }
            _ => {}
        }
    }

    fn define(&mut self, key: String, text: &dyn Fn() -> String) {
        if !self.listing.definitions.iter().any(|known| known.key == key) {
            self.listing.definitions.push(Definition { key, text: text() });
        }
    }

    fn miss(&mut self, name: &str) {
        const MOST: usize = 8;
        let missing = &mut self.listing.missing;
        if missing.len() < MOST && !missing.iter().any(|known| known == name) {
            missing.push(name.to_owned());
        }
    }
}
