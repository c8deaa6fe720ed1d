//! Which values are pointers, into which space, and to what.

use cubinscope_sass::Space;
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;

use super::{HINT, Inference, Sets, Types, in_lanes};
use crate::action::Kind;
use crate::types::{Ty, is_wide};
use crate::value::{Id, Op, signed};

/// How far into a sum its base is looked for.
const DEPTH: u32 = 4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    pub is_read: bool,
    pub is_written: bool,
}

/// The commonest type, if one is in the majority, by the vote of Boyer and Moore.
#[derive(Clone, Copy, Default)]
struct Majority {
    ty: Option<Ty>,
    lead: u32,
}

impl Majority {
    fn add(&mut self, ty: Ty, weight: u32) {
        let is_alike =
            |own: Ty| own == ty || own.is_integer() && ty.is_integer() && own.bits() == ty.bits();
        if self.ty.is_some_and(is_alike) {
            self.lead += weight;
        } else if self.lead >= weight {
            self.lead -= weight;
        } else {
            *self = Self { ty: Some(ty), lead: weight - self.lead };
        }
    }
}

struct Pointers {
    /// Those that are derived from each other, and so point to the same type.
    groups: Sets,
    /// By class.
    spaces: Vec<Option<Space>>,
    is_marked: Vec<bool>,
}

/// One use of an address.
struct Use {
    by: Id,
    address: Id,
    space: Space,
    /// 0 if it is only passed on.
    bytes: u32,
}

impl Inference<'_> {
    fn uses_of_addresses(&self) -> Vec<Use> {
        let mut uses = Vec::new();
        for &by in &self.order {
            let key = self.values.key(by);
            if key.op == Op::Constant {
                let bytes = Ty::of(key.ty).bytes();
                uses.push(Use { by, address: key.args[0], space: Space::Constant, bytes });
            }
            let Some(action) = self.values.action(by) else { continue };
            if let Some(memory) = action.memory() {
                let address = action.arguments()[0];
                uses.push(Use { by, address, space: memory.space, bytes: memory.bytes });
            } else if let Kind::Named(named) = &action.kind {
                for (&address, ty) in action.arguments().iter().zip(&named.parameters) {
                    uses.extend(ty.space.map(|space| Use { by, address, space, bytes: 0 }));
                }
            }
        }
        uses
    }

    /// How much a term of an address looks like its base. 0 is an offset.
    fn rank(&self, id: Id, depth: u32) -> u32 {
        let key = self.values.key(id);
        let inner = |id| if depth == 0 { 1 } else { self.rank(id, depth - 1) };
        let is_narrow = key.ty != Type::U64;
        match key.op {
            Op::Apply(Add) if is_narrow && depth == 0 => 0,
            Op::Apply(Add) => inner(key.args[0]).max(inner(key.args[1])),
            Op::Apply(Subtract) if depth > 0 => inner(key.args[0]),
            // In shared memory, only what a loop steps through is worth a pointer of its own.
            Op::Merge(_) if is_narrow => self.steps(id).into(),
            _ if is_narrow => 0,
            Op::Symbol(_) | Op::Window(_) | Op::ParameterAddress(_) => 5,
            Op::Parameter(..) => match self.program.declared(id) {
                Some(ty) if ty.is_pointer() => 5,
                Some(_) => 0,
                None => 4,
            },
            Op::Merge(_) => {
                let sources = self.values.merge(id).map_or(&[][..], |merge| &merge.sources);
                sources.iter().take(2).map(|source| inner(source.1)).max().unwrap_or(0).max(1)
            }
            Op::Apply(Select) => inner(key.args[1]).max(inner(key.args[2])),
            Op::Element(_) | Op::Constant | Op::Action(_) | Op::Output | Op::Bank(_) => 3,
            Op::Apply(Join | And) => 2,
            _ => 0,
        }
    }

    fn steps(&self, merge: Id) -> bool {
        let sources = self.values.merge(merge).map_or(&[][..], |merge| &merge.sources);
        sources
            .iter()
            .any(|it| self.values.applied(Add, it.1).is_some_and(|sum| sum.contains(&merge)))
    }

    fn mark(&mut self, pointers: &mut Pointers, address: Id, space: Space) {
        let mut work = vec![address];
        while let Some(id) = work.pop() {
            let key = self.values.key(id);
            let is_fixed = key.is_leaf() && self.rank(id, 0) == 0;
            if is_fixed || std::mem::replace(&mut pointers.is_marked[id], true) {
                continue;
            }
            pointers.spaces[self.classes.find(id)].get_or_insert(space);
            let before = work.len();
            match key.op {
                Op::Apply(operator @ (Add | Subtract)) => {
                    let [a, b] = [0, 1].map(|side| self.rank(key.args[side], DEPTH));
                    let side = usize::from(operator == Add && b > a);
                    work.extend(Some(key.args[side]).filter(|_| [a, b][side] > 0));
                }
                Op::Merge(_) => self.moved_into(id, &mut |source| work.push(source)),
                _ if is_wide(space) => self.moved_into(id, &mut |source| work.push(source)),
                _ => {}
            }
            for &from in &work[before..] {
                if !self.values.key(from).is_leaf() || self.rank(from, 0) > 0 {
                    pointers.groups.unite(id, from);
                }
            }
        }
    }

    fn find_pointers(&mut self, uses: &[Use], needed: &[Id]) -> Pointers {
        let count = self.values.len();
        let mut pointers = Pointers {
            groups: Sets(self.classes.0.clone()),
            spaces: vec![None; count],
            is_marked: vec![false; count],
        };
        for it in uses {
            // An index into an array of bytes is no pointer.
            if is_wide(it.space) || it.bytes != 1 && self.rank(it.address, DEPTH) > 0 {
                self.mark(&mut pointers, it.address, it.space);
            }
        }
        for &id in needed {
            let key = self.values.key(id);
            let is_base = |id| self.values.key(id).is_leaf() && self.rank(id, 0) == 5;
            if is_base(id)
                || key.op == Op::Apply(Add) && key.args[..2].iter().any(|&it| is_base(it))
            {
                self.mark(&mut pointers, id, Space::Global);
            }
        }
        pointers
    }

    /// Pointers and what they point to inform each other: first by the declared types, and then by use.
    pub(super) fn finish(mut self) -> Types {
        const DECLARED: u32 = 1 << 24;
        const ROUNDS: u32 = 5;
        let (count, uses) = (self.values.len(), self.uses_of_addresses());
        let needed = self.leaves_and_live();
        let mut pointers = self.find_pointers(&uses, &needed);
        let mut pointees = vec![Majority::default(); count];
        let mut arrays = [Majority::default(); 2];
        let mut usage = vec![Usage::default(); count];
        for &id in &needed {
            if let Some(ty) = self.program.declared(id).filter(|ty| ty.is_pointer() && ty.lanes > 0)
            {
                pointees[pointers.groups.find(id)] =
                    Majority { ty: Some(ty.pointee()), lead: DECLARED };
            }
        }
        for it in &uses {
            let (usage, action) =
                (&mut usage[pointers.groups.find(it.address)], self.values.action(it.by));
            usage.is_read |= action.is_none_or(|it| matches!(it.kind, Kind::Load(_)));
            usage.is_written |= action.is_some_and(|it| it.writes_memory());
        }
        // A copy tells one end what the other holds. What nothing tells is an integer.
        let mut untold: Vec<_> = uses.iter().filter(|it| it.bytes > 0).collect();
        for round in 0..=ROUNDS {
            untold.retain(|it| {
                let (group, array) = (
                    pointers.groups.find(it.address),
                    &mut arrays[usize::from(it.space == Space::Local)],
                );
                let (lane, ty) = match self.values.action(it.by) {
                    Some(action) => self.accessed(it.by, action).unwrap_or((Id::UNDEFINED, None)),
                    None => (it.by, self.leaning(it.by)),
                };
                let pointee = if is_wide(it.space) { pointees[group].ty } else { array.ty };
                let width = self.widths[lane].bits();
                let fitting = pointee.filter(|it| it.scalar.bits() == width || it.bits() == width);
                if let Some(pointee) = fitting.filter(|_| !self.values.key(lane).is_leaf()) {
                    self.vote(lane, pointee, HINT);
                }
                let integer = Ty::of(if width < u32::BITS {
                    self.widths[lane]
                } else {
                    signed(self.widths[lane])
                });
                let Some(ty) =
                    ty.or(Some(integer).filter(|_| round == ROUNDS && pointee.is_none()))
                else {
                    return true;
                };
                let ty = in_lanes(ty, it.bytes);
                pointees[group].add(ty, 1);
                if !is_wide(it.space) {
                    let is_in_bytes =
                        !self.is_scaled(it.address) && !pointers.is_marked[it.address];
                    let element = if ty.is_half_pair() { ty } else { Ty::of(ty.scalar) };
                    array.add(if is_in_bytes { Ty::BYTE } else { element }, 1);
                }
                false
            });
        }
        let mut of = vec![Ty::WORD; count];
        for id in needed {
            let group = pointers.groups.find(id);
            usage[id] = usage[group];
            let width = self.widths[id];
            let space = pointers.spaces[self.classes.find(id)];
            let ty = match (self.program.declared(id), space) {
                _ if width == Type::Bool => Ty::BOOL,
                (Some(ty), _) if ty.lanes > 0 => ty,
                (_, Some(space)) if is_wide(space) == (width == Type::U64) => {
                    pointees[group].ty.unwrap_or(Ty::BYTE).at(space)
                }
                _ if width.bits() < u32::BITS => self.leaning(id).unwrap_or(Ty::of(width)),
                _ => self.leaning(id).unwrap_or(Ty::of(signed(width))),
            };
            let memory = self.values.action(id).and_then(|action| action.memory());
            of[id] = match memory.filter(|memory| memory.bytes > ty.bytes()) {
                Some(memory) => in_lanes(ty, memory.bytes),
                None => ty,
            };
        }
        let [shared, local] = arrays.map(|array| array.ty.unwrap_or(Ty::BYTE));
        Types { of, is_address: pointers.is_marked, usage, shared, local }
    }

    /// By rising number. Most other values are what an idiom or an unread register left behind.
    fn leaves_and_live(&self) -> Vec<Id> {
        let mut is_needed = vec![false; self.values.len()];
        self.values.leaves.iter().chain(&self.order).for_each(|&id| is_needed[id] = true);
        (0..is_needed.len() as u32).map(Id).filter(|&id| is_needed[id]).collect()
    }

    /// Whether an address is a literal, or a multiple of something with a literal added.
    fn is_scaled(&self, address: Id) -> bool {
        let rest = self.values.with_literal(Add, address).map_or(address, |sum| sum.0);
        self.values.bits(rest).is_some() || self.values.with_literal(Multiply, rest).is_some()
    }
}
