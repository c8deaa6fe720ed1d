//! Which values get a statement of their own, and in which block.
//!
//! A pure value moves down to where it is needed, but stays in its own loop. It is folded into
//! its user if it has only one, and the line stays short enough to read.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;

use crate::action::Kind;
use crate::build::Program;
use crate::infer::Types;
use crate::value::{Id, Op, Values};

/// About how many characters an expression may have.
pub(crate) const LONGEST: u32 = 76;
const NAME_WIDTH: u32 = 3;
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Planned {
    /// How often it is read, counting each copy of an expression that is repeated.
    pub uses: u32,
    pub block: u32,
    /// It is held in a variable. Any other value is written out where it is read.
    pub is_named: bool,
    pub feeds_phi: bool,
    /// An action is folded into its statement.
    pub has_effect: bool,
    /// How much more often a condition is needed to hold than to fail.
    pub sense: i32,
    /// The guard of everything that reads it.
    pub guard: Id,
    /// About how many characters its expression has.
    pub width: u32,
    is_repeated: bool,
    is_only_in_addresses: bool,
    is_in_an_address: bool,
}

pub(crate) struct Plan {
    pub values: Vec<Planned>,
    /// The statements of each block.
    pub blocks: Vec<Vec<Id>>,
}

/// How a value is read.
#[derive(Clone, Copy)]
struct Read {
    times: u32,
    block: usize,
    guard: Id,
    is_in_address: bool,
}

impl Plan {
    pub fn of(program: &Program, types: &Types) -> Self {
        let values = &program.values;
        let unused = Planned {
            uses: 0,
            block: NOWHERE,
            is_named: false,
            feeds_phi: false,
            has_effect: false,
            sense: 0,
            is_in_an_address: false,
            guard: Id::TRUE,
            width: 0,
            is_repeated: false,
            is_only_in_addresses: true,
        };
        let blocks = vec![Vec::new(); program.blocks.len()];
        let mut plan = Self { values: vec![unused; values.len()], blocks };
        for &block in values.dominance.order.iter().rev() {
            let it = &program.blocks[block];
            let read = Read { times: 1, block, guard: Id::TRUE, is_in_address: false };
            for &operand in &it.operands {
                plan.read(values, operand, read);
            }
            for &(_, source) in it.edges.iter().flat_map(|edge| &edge.copies) {
                plan.read(values, source, read);
                plan.values[source].feeds_phi = true;
            }
            for &id in it.nodes.iter().rev() {
                plan.place(values, types, id);
            }
        }
        for (planned, node) in plan.values.iter_mut().zip(&values.nodes) {
            if let Op::Merge(_) | Op::Output = node.key.op {
                (planned.is_named, planned.block) = (true, node.block);
            }
        }
        let nodes = values.dominance.order.iter().flat_map(|&block| &program.blocks[block].nodes);
        for &id in nodes.clone() {
            if plan.values[id].block != NOWHERE {
                plan.measure(values, id);
            }
        }
        for &id in nodes.filter(|&&id| plan.values[id].is_named && values.op(id) != Op::Output) {
            plan.blocks[plan.values[id].block as usize].push(id);
        }
        plan
    }

    fn read(&mut self, values: &Values, id: Id, read: Read) {
        let it = &mut self.values[id];
        if it.uses == 0 {
            (it.block, it.guard) = (read.block as u32, read.guard);
        } else if !values.key(id).is_leaf() {
            it.block = values.dominance.common_dominator(it.block as usize, read.block) as u32;
        }
        it.uses = it.uses.saturating_add(read.times);
        it.is_only_in_addresses &= read.is_in_address;
        it.is_in_an_address |= read.is_in_address;
        if it.guard != read.guard {
            it.guard = Id::TRUE;
        }
    }

    /// All its readers have been placed.
    fn place(&mut self, values: &Values, types: &Types, id: Id) {
        let (key, home) = (values.key(id), values.block_of(id));
        if let Some(action) = values.action(id) {
            (self.values[id].is_named, self.values[id].block) = (true, home as u32);
            let guard = if action.otherwise.is_some() { Id::TRUE } else { action.guard() };
            let read = Read { times: 1, block: home, guard, is_in_address: false };
            self.values[action.guard()].sense += 1;
            self.read(values, action.guard(), Read { guard: Id::TRUE, ..read });
            for (at, &argument) in action.arguments().iter().enumerate() {
                let is_in_address = match &action.kind {
                    Kind::Named(named) => named.parameters[at].is_pointer(),
                    _ => at == 0 && action.memory().is_some(),
                };
                self.read(values, argument, Read { is_in_address, ..read });
            }
            return;
        }
        let it = &mut self.values[id];
        if it.uses == 0 || key.op == Op::Output {
            return;
        }
        let is_in_address = it.is_only_in_addresses || types.is_address[id];
        it.is_repeated = !it.feeds_phi && is_trivial(values, types, id, it);
        if merges_guarded_result(values, id) {
            (it.is_named, it.block) = (true, home as u32);
        } else if !it.is_repeated {
            let dominance = &values.dominance;
            let mut block = it.block as usize;
            // An offset that was moved out of a loop reads better where it is used.
            let is_offset = it.uses == 1 && !it.feeds_phi && values.with_literal(Add, id).is_some();
            let stays = is_offset
                && dominance
                    .header(home)
                    .is_none_or(|own| dominance.loops_around(block).any(|it| it == own));
            while !stays && block != home && dominance.header(block) != dominance.header(home) {
                block = dominance.dominator(block);
            }
            it.is_named = it.uses > 1 || it.feeds_phi || block != it.block as usize;
            it.block = block as u32;
        }
        let is_linear = matches!(key.op, Op::Apply(Add | Subtract | Multiply));
        let read = Read {
            times: if it.is_repeated { it.uses } else { 1 },
            block: it.block as usize,
            guard: it.guard,
            is_in_address: key.op == Op::Constant
                || is_in_address && is_linear && (!it.is_named || types.is_address[id]),
        };
        let sense = it.sense;
        for &operand in values.operands(id) {
            self.read(values, operand, read);
        }
        self.values[key.args[0]].sense += match key.op {
            Op::Apply(Not) => -sense,
            Op::Apply(Select)
                if values.bits(key.args[1]).is_some() && values.bits(key.args[2]).is_none() =>
            {
                -1
            }
            Op::Apply(Select) => 1,
            _ => 0,
        };
        if key.op == Op::Apply(And) && key.ty == Type::Bool {
            key.args[..2].iter().for_each(|&operand| self.values[operand].sense += 1);
        }
    }

    /// Names the longest operands until the rest fits.
    fn measure(&mut self, values: &Values, id: Id) {
        let operands = values.operands(id);
        let longest = if operands.len() > 3 {
            LONGEST + NAME_WIDTH * 2 * operands.len() as u32
        } else {
            LONGEST
        };
        loop {
            let width = operands.iter().map(|&it| self.width(values, it)).sum::<u32>()
                + own_width(values, id);
            self.values[id].width = width;
            let nameable = operands.iter().filter_map(|&operand| self.nameable(values, operand));
            match nameable.max_by_key(|&it| self.values[it].width).filter(|_| width > longest) {
                Some(operand) => self.values[operand].is_named = true,
                None => return,
            }
            operands.iter().for_each(|&operand| self.measure_repeated(values, operand));
        }
    }

    fn measure_repeated(&mut self, values: &Values, id: Id) {
        if self.values[id].is_repeated {
            let mut width = own_width(values, id);
            for &operand in values.operands(id) {
                self.measure_repeated(values, operand);
                width += self.width(values, operand);
            }
            self.values[id].width = width;
        }
    }

    /// The value itself, or the longest inside it, that a name would make shorter.
    fn nameable(&self, values: &Values, id: Id) -> Option<Id> {
        let it = &self.values[id];
        if it.is_named || values.key(id).is_leaf() {
            return None;
        }
        if !it.is_repeated {
            return Some(id).filter(|_| it.width > 4 * NAME_WIDTH);
        }
        let inner =
            values.operands(id).iter().filter_map(|&operand| self.nameable(values, operand));
        inner.max_by_key(|&it| self.values[it].width)
    }

    /// Where it is read.
    pub fn width(&self, values: &Values, id: Id) -> u32 {
        match values.op(id) {
            _ if self.values[id].is_named => NAME_WIDTH,
            Op::Literal(_) if id == Id::TRUE => 0,
            Op::Literal(bits) if bits < 1 << 14 => 2,
            Op::Literal(_) | Op::Special(_) | Op::Dimension(_) | Op::Hardware(_) => 10,
            Op::Parameter(_, 1..) => 9,
            _ if values.key(id).is_leaf() => NAME_WIDTH,
            _ => self.values[id].width,
        }
    }

    /// The variables that an expression reads, from left to right.
    pub fn reads(&self, values: &Values, id: Id, visit: &mut dyn FnMut(Id)) {
        if self.values[id].is_named {
            visit(id);
        } else {
            self.reads_of_operands(values, id, visit);
        }
    }

    pub fn reads_of_operands(&self, values: &Values, id: Id, visit: &mut dyn FnMut(Id)) {
        for &operand in values.operands(id) {
            self.reads(values, operand, visit);
        }
    }
}

/// Whether it reads better written out each time than named.
fn is_trivial(values: &Values, types: &Types, id: Id, it: &Planned) -> bool {
    const LARGEST_ELEMENT: u64 = 16;
    let (key, is_only_in_addresses) = (values.key(id), it.is_only_in_addresses);
    let has_literal = values.bits(key.args[1]).is_some();
    // A chain of these could make a line of any length.
    let is_repeated_op = matches!(values.op(key.args[0]), Op::Apply(Part(_) | Not | Absolute));
    match key.op {
        Op::Element(_) => true,
        Op::Constant => values.operands(key.args[0]).iter().all(|&it| values.key(it).is_leaf()),
        Op::Apply(Not) => key.ty == Type::Bool && !is_repeated_op,
        // A `bool` parameter.
        Op::Apply(Compare(_)) => {
            let flag = values.extended(key.args[0]).filter(|it| it.1.bits() == u8::BITS);
            values.bits(key.args[1]) == Some(0)
                && flag.is_some_and(|it| matches!(values.op(it.0), Op::Parameter(_, 0)))
        }
        Op::Apply(Part(_)) => !is_repeated_op,
        Op::Apply(Negate | Absolute | Flush) => key.ty.is_float(),
        Op::Apply(Convert(..)) => values.extended(id).is_some(),
        Op::Apply(Add) if has_literal => is_only_in_addresses || types.is_address[id],
        Op::Apply(Multiply) if has_literal => {
            let inner = values.with_literal(Add, key.args[0]);
            let is_nested = inner.is_some_and(|sum| values.applied(Multiply, sum.0).is_some());
            let is_size = values
                .bits(key.args[1])
                .is_some_and(|it| it.is_power_of_two() && it <= LARGEST_ELEMENT);
            !is_nested && (is_only_in_addresses || it.is_in_an_address && is_size)
        }
        Op::Apply(Add) => {
            let is_sum = |&it: &Id| matches!(values.op(it), Op::Apply(Add | Subtract));
            is_only_in_addresses && types.is_address[id] && !key.args.iter().any(is_sum)
        }
        _ => false,
    }
}

/// Whether it is `guard ? result : old`, which belongs beside the action that gives the result.
pub(crate) fn merges_guarded_result(values: &Values, id: Id) -> bool {
    let Some([test, arms @ ..]) = values.applied(Select, id) else { return false };
    arms.into_iter().any(|arm| {
        let result = values.loaded_by(arm);
        let is_guarded = |guard| values.positive(guard).0 == test;
        values.block_of(result) == values.block_of(id)
            && values
                .action(result)
                .is_some_and(|it| it.otherwise.is_none() && is_guarded(it.guard()))
    })
}

/// About how many characters an operation adds to its operands.
fn own_width(values: &Values, id: Id) -> u32 {
    let key = values.key(id);
    match key.op {
        Op::Element(_) | Op::Constant => 2,
        Op::Apply(Not | Negate) => 1,
        Op::Apply(Convert(..)) if values.extended(id).is_some() => 2,
        Op::Apply(Multiply) if key.ty == Type::U64 && values.bits(key.args[1]).is_some() => 0,
        Op::Apply(Add | Subtract | Multiply | FloatAdd(_) | FloatMultiply(_)) | Op::Divide => 3,
        Op::Apply(And | Or | Xor | ShiftLeft | ShiftRight | Compare(_)) | Op::Remainder => 5,
        Op::Apply(Select | FusedMultiplyAdd(_) | Part(_) | Convert(..) | Min | Max) => 7,
        Op::Action(_) => match values.action(id).map(|action| &action.kind) {
            Some(Kind::Load(_) | Kind::Store(_)) => 2,
            _ => 20,
        },
        _ => 12,
    }
}
