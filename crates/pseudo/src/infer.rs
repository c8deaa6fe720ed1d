//! Gives each value a type, from how it is made and used.
//!
//! Values that are only moved into each other form a class, which has one type. Whatever is chosen,
//! the printer adds the casts that keep the bits, so a bad choice costs only readability.

mod pointers;

use cubinscope_sass::Space;
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{AtomicOperator, Type, WarpOperator};

use crate::action::{Action, Kind};
use crate::build::Program;
use crate::types::Ty;
use crate::value::{Id, Op, Values, signed, unsigned};
pub(crate) use pointers::Usage;

/// The weights of votes.
const HINT: u32 = 1;
const USE: u32 = 4;
const MADE: u32 = 16;

pub(crate) struct Types {
    /// The type of a variable that holds each value.
    pub of: Vec<Ty>,
    /// Whether a sum is arithmetic on a pointer.
    pub is_address: Vec<bool>,
    /// What is done through each pointer.
    pub usage: Vec<Usage>,
    /// The elements of the arrays that stand for shared and for local memory.
    pub shared: Ty,
    pub local: Ty,
}

/// Disjoint sets of values.
struct Sets(Vec<Id>);

impl Sets {
    fn new(count: usize) -> Self {
        Self((0..count as u32).map(Id).collect())
    }

    fn find(&mut self, mut id: Id) -> Id {
        while self.0[id] != id {
            self.0[id] = self.0[self.0[id]];
            id = self.0[id];
        }
        id
    }

    fn unite(&mut self, a: Id, b: Id) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}

#[derive(Clone, Copy, Default)]
struct Votes {
    /// For an integer of either sign.
    integer: u32,
    signed: u32,
    unsigned: u32,
    float: u32,
    half: u32,
    bfloat: u32,
}

impl Votes {
    fn winner(&self, width: Type) -> Option<Ty> {
        let halves = (width.bits() / u16::BITS) as u8;
        let integer = Ty::of(if self.unsigned > self.signed { width } else { signed(width) });
        let float = Ty::of(if width == Type::U64 { Type::F64 } else { Type::F32 });
        let mut best = (self.integer + self.signed + self.unsigned, integer);
        for (votes, ty) in [
            (self.half, Ty::vector(Type::F16, halves)),
            (self.bfloat, Ty::vector(Type::BF16, halves)),
            (self.float, float),
        ] {
            if votes >= best.0 && votes > 0 && ty.bits() == width.bits() && ty.lanes <= 2 {
                best = (votes, ty);
            }
        }
        Some(best.1).filter(|_| best.0 > 0)
    }
}

struct Inference<'p> {
    program: &'p Program<'p>,
    values: &'p Values,
    /// Each after its operands, apart from those of merges.
    order: Vec<Id>,
    /// For a wide load, the width of its lanes.
    widths: Vec<Type>,
    classes: Sets,
    votes: Vec<Votes>,
}

pub(crate) fn infer(program: &Program) -> Types {
    let values = &program.values;
    let mut it = Inference {
        program,
        values,
        order: program.live_values(),
        widths: values.nodes.iter().map(|node| unsigned(node.key.result())).collect(),
        classes: Sets::new(values.len()),
        votes: vec![Votes::default(); values.len()],
    };
    for &id in &it.order {
        if let (Op::Element(_), Type::U64) = (values.op(id), values.ty(id)) {
            it.widths[values.key(id).args[0]] = Type::U64;
        }
    }
    for at in 0..it.order.len() {
        it.unite_moves(it.order[at]);
    }
    for at in (0..it.order.len()).rev() {
        it.vote_around(it.order[at]);
    }
    it.finish()
}

impl Inference<'_> {
    fn unite(&mut self, a: Id, b: Id) {
        if !self.values.key(b).is_leaf() && self.widths[a] == self.widths[b] {
            self.classes.unite(a, b);
        }
    }

    /// What is moved into a value unchanged.
    fn moved_into(&self, id: Id, visit: &mut dyn FnMut(Id)) {
        let key = self.values.key(id);
        match (key.op, self.values.action(id)) {
            (Op::Apply(Select), _) => key.args[1..].iter().for_each(|&arm| visit(arm)),
            (_, Some(action @ Action { kind: Kind::Warp(WarpOperator::Shuffle(_), _), .. })) => {
                visit(action.arguments()[0]);
            }
            _ => {
                let sources = self.values.merge(id).map_or(&[][..], |merge| &merge.sources);
                sources.iter().for_each(|source| visit(source.1));
            }
        }
    }

    fn unite_moves(&mut self, id: Id) {
        if !matches!(
            self.values.op(id),
            Op::Apply(Select) | Op::Action(_) | Op::Merge(_) | Op::Element(_)
        ) {
            return;
        }
        let mut sources = smallvec::SmallVec::<[Id; 4]>::new();
        self.moved_into(id, &mut |source| sources.push(source));
        if let Op::Element(_) = self.values.op(id) {
            // The lanes of a structure may have different types, and pointers are no lanes.
            let loaded = self.values.key(id).args[0];
            let bytes = self.values.action(loaded).and_then(Action::memory).map(|it| it.bytes);
            if self.widths[id] == Type::U32 || bytes == Some(u64::BITS / u8::BITS) {
                sources.push(loaded);
            }
        }
        for source in sources {
            self.unite(id, source);
        }
    }

    fn vote(&mut self, id: Id, ty: Ty, weight: u32) {
        let class = self.classes.find(id);
        let votes = &mut self.votes[class];
        *match ty.scalar {
            _ if ty.is_pointer() => &mut votes.unsigned,
            Type::F32 | Type::F64 => &mut votes.float,
            Type::F16 => &mut votes.half,
            Type::BF16 => &mut votes.bfloat,
            scalar if scalar.is_signed() => &mut votes.signed,
            _ => &mut votes.unsigned,
        } += weight;
    }

    fn vote_integer(&mut self, id: Id, weight: u32) {
        let class = self.classes.find(id);
        self.votes[class].integer += weight;
    }

    /// What the votes so far say.
    fn leaning(&mut self, id: Id) -> Option<Ty> {
        let class = self.classes.find(id);
        self.votes[class].winner(self.widths[id])
    }

    fn vote_all(&mut self, ids: &[Id], ty: Ty, weight: u32) {
        ids.iter().for_each(|&id| self.vote(id, ty, weight));
    }

    /// Uses come first, so that what they say of a value can be passed on to its operands.
    fn vote_around(&mut self, id: Id) {
        let (key, operands) = (self.values.key(id), self.values.operands(id));
        let ty = Ty::of(key.ty);
        if let Some((word, _)) = self.values.widened_bfloat(id)
            && self.leaning(id) == Some(Ty::of(Type::F32))
        {
            return self.vote(
                self.values.extended(word).map_or(word, |it| it.0),
                Ty::of(Type::BF16),
                USE,
            );
        }
        match key.op {
            Op::Action(action) => {
                self.vote_around_action(id, &self.values.actions[action as usize])
            }
            Op::Merge(_) | Op::Apply(Select) => self.pass_to_parameters(id),
            Op::Element(_) if key.ty == self.widths[operands[0]] => {
                if let Some(ty) = self.leaning(id) {
                    self.vote(operands[0], ty, HINT);
                }
            }
            Op::Element(_) | Op::Output | Op::Constant | Op::Bank(_) => {}
            Op::Packed(_) => {
                self.vote(id, Ty::vector(key.ty, 2), MADE);
                self.vote_all(operands, ty, USE);
            }
            Op::Apply(Part(_)) => match self.leaning(id) {
                Some(half) if half.scalar.is_float() && half.bits() == u16::BITS => {
                    self.vote(operands[0], half, USE);
                }
                _ => self.vote_integer(operands[0], HINT),
            },
            Op::Apply(Join) if key.ty == Type::U32 => {
                let made =
                    operands.iter().map(|&half| self.values.ty(half)).find(|it| it.is_float());
                match made.map(Ty::of).or(self.leaning(id)).filter(|it| it.scalar.bits() == 16) {
                    Some(half) => {
                        self.vote(id, half, MADE);
                        self.vote_all(operands, half, USE);
                    }
                    None => self.vote(id, ty, HINT),
                }
            }
            Op::Apply(Join) => {}
            Op::Apply(Convert(Type::U16, _)) if self.values.ty(operands[0]).is_float() => {}
            Op::Apply(Convert(from, _)) => {
                self.vote(operands[0], Ty::of(from), USE);
                if from.is_float() || key.ty.is_float() {
                    self.vote(id, ty, MADE);
                } else {
                    self.vote_integer(id, USE);
                }
            }
            Op::Apply(Compare(test)) if !key.ty.is_float() && test.less == test.greater => {
                operands.iter().for_each(|&operand| self.vote_integer(operand, USE));
            }
            Op::Apply(Compare(_) | Carry | NeedsSlowDivision) => self.vote_all(operands, ty, USE),
            Op::Apply(Add | Subtract | Multiply | Negate) if !key.ty.is_float() => {
                self.vote_integer(id, MADE);
                operands.iter().for_each(|&operand| self.vote_integer(operand, USE));
            }
            Op::Apply(And | Or | Xor | Not | ShiftLeft | Permute) => {
                self.vote_integer(id, USE);
                self.vote(id, ty, HINT);
                operands.iter().for_each(|&operand| self.vote_integer(operand, HINT));
            }
            Op::Apply(ShiftRight) => {
                self.vote(id, ty, MADE);
                self.vote(operands[0], ty, HINT);
            }
            _ => {
                self.vote(id, ty, MADE);
                self.vote_all(operands, ty, USE);
            }
        }
    }

    /// A parameter is in no class, since it is everywhere.
    fn pass_to_parameters(&mut self, id: Id) {
        let mut parameters = Vec::new();
        self.moved_into(id, &mut |source| {
            parameters
                .extend(Some(source).filter(|&it| matches!(self.values.op(it), Op::Parameter(..))));
        });
        for parameter in parameters {
            match (self.program.declared(parameter), self.leaning(id)) {
                (Some(ty), _) => self.vote(id, ty, USE),
                (None, Some(ty)) => self.vote(parameter, ty, HINT),
                (None, None) => {}
            }
        }
    }

    fn vote_around_action(&mut self, id: Id, action: &Action) {
        match &action.kind {
            Kind::Load(memory) if memory.is_signed => self.vote(id, Ty::INT, USE),
            Kind::Atomic(_, operator, ty) if *operator != AtomicOperator::Exchange => {
                let weight = if ty.is_float() { MADE } else { HINT };
                self.vote(id, Ty::of(*ty), weight);
                self.vote_all(&action.arguments()[1..], Ty::of(*ty), weight);
            }
            Kind::Warp(WarpOperator::Ballot | WarpOperator::Match, _) => {
                self.vote(id, Ty::WORD, MADE);
            }
            Kind::Named(named) => {
                for (&argument, &ty) in action.arguments().iter().zip(&named.parameters) {
                    self.vote(argument, ty, if ty == Ty::WORD { HINT } else { USE });
                }
                let own = [id];
                let outputs = if action.outputs.is_empty() { &own[..] } else { &action.outputs };
                for (&output, &ty) in outputs.iter().zip(&named.results) {
                    self.vote(output, ty, MADE);
                }
            }
            _ => {}
        }
    }

    /// What is loaded, or what is stored, in lanes of this type.
    fn accessed(&mut self, id: Id, action: &Action) -> Option<(Id, Option<Ty>)> {
        let lane = match action.kind {
            Kind::Load(_) => id,
            Kind::Atomic(_, _, ty) => return Some((id, Some(Ty::of(ty)))),
            Kind::Store(_) => self.values.telling_lane(&action.arguments()[1..]),
            _ => return None,
        };
        let is_literal = self.values.bits(lane).is_some();
        Some((
            lane,
            if is_literal { None } else { self.program.declared(lane).or(self.leaning(lane)) },
        ))
    }
}

impl Values {
    /// The lane of a store that says most about its type.
    pub fn telling_lane(&self, lanes: &[Id]) -> Id {
        let is_computed = |&&lane: &&Id| lane != Id::UNDEFINED && self.bits(lane).is_none();
        *lanes.iter().find(is_computed).unwrap_or(&lanes[0])
    }
}

/// The type of an access of so many bytes, in lanes like this one.
pub(crate) fn in_lanes(lane: Ty, bytes: u32) -> Ty {
    let lane = lane.stored();
    match bytes / lane.bytes() {
        0 => Ty::of(if bytes == 1 { Type::U8 } else { Type::U16 }),
        1 => lane,
        lanes if lane.lanes > 1 => Ty::vector(Type::U32, lanes as u8),
        lanes => Ty::vector(lane.scalar, lanes as u8),
    }
}

impl Types {
    pub fn array(&self, space: Space) -> Ty {
        if space == Space::Shared { self.shared } else { self.local }
    }
}

impl Program<'_> {
    /// The type that the mangled name gives a value, if it is a whole parameter.
    pub fn declared(&self, id: Id) -> Option<Ty> {
        let Op::Parameter(index, 0) = self.values.op(id) else { return None };
        self.parameter_types[usize::from(index)].filter(|ty| ty.bits() == self.values.ty(id).bits())
    }
}
