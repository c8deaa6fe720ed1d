//! Values in static single assignment. One that was computed before is found again, not repeated.

use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use std::ops::{Index, IndexMut};

use cubinscope_sass::{Space, SpecialRegister};
use cubinscope_semantics::{Operator, Type};
use rustc_hash::FxHashMap;

use crate::action::Action;
use crate::dominance::Dominance;
use crate::simplify::Library;

const SMALL_WORDS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub u32);

impl Id {
    /// What a register holds before it is written. It also fills the operands that a node lacks.
    pub const UNDEFINED: Self = Self(0);
    pub const FALSE: Self = Self(1);
    pub const TRUE: Self = Self(2);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Undefined,
    Literal(u64),
    Special(SpecialRegister),
    /// `blockDim` and then `gridDim`, each along three axes.
    Dimension(u8),
    Hardware(Hardware),
    /// So many bytes into a parameter.
    Parameter(u16, u16),
    /// Where a parameter lies.
    ParameterAddress(u16),
    /// The address of a datum.
    Symbol(u32),
    /// The generic address that stands for address 0 of a space.
    Window(Space),

    /// What lies at an offset of a bank, where the cubin does not say what that is.
    Bank(u8),
    /// What lies at an address whose content never changes.
    Constant,
    Apply(Operator),
    /// The operator on both halves of a word. The type is that of a half.
    Packed(Operator),
    Divide,
    Remainder,
    SquareRoot,
    Library(Library),
    /// The part of a wide load that starts at this word.
    Element(u8),
    /// A phi that turned out to have only one value.
    Copy,

    /// One of [`Values::merges`].
    Merge(u32),
    /// One of [`Values::actions`].
    Action(u32),
    /// One of the several results of the action that is its operand.
    Output,
}

/// Special registers that have no semantics, and those of PTX that are computed from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hardware {
    VirtualId,
    VirtualConfiguration,
    SharedSize,
    ClusterSize,
    Warp,
    Warps,
    TotalShared,
    AggregateShared,
    ClusterY,
    ClusterZ,
    /// Whether the driver lets `fence.proxy.alias` stop at the GPU.
    IsAliasFenceLocal,
}

/// A pure value's identity. Where a sign changes nothing, the type is unsigned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    pub op: Op,
    pub ty: Type,
    pub args: [Id; 3],
}

/// Every value is looked up, so only what tells most of them apart is hashed.
impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c] = self.args.map(|id| u64::from(id.0));
        state.write_u64(a << u32::BITS | b);
        match self.op {
            Op::Literal(bits) => state.write_u64(bits),
            Op::Apply(operator) => (discriminant(&operator), c).hash(state),
            other => other.hash(state),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub key: Key,
    pub block: u32,
    /// The instruction that it was first made for.
    pub row: u32,
    /// Equal for values whose low words are.
    pub fingerprint: u64,
}

/// What a register holds where control comes from several places.
pub(crate) struct Merge {
    pub site: Site,
    /// The register, and for 64 bits that of the high half.
    pub slots: (u16, Option<u16>),
    /// One of the values that arrive.
    pub example: Id,
    /// All of them, each with the block that it comes from. They are found once it is known to be live.
    pub sources: Vec<(usize, Id)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Site {
    /// A phi.
    Block,
    /// A parameter of a routine.
    Entry,
    /// What a routine returns.
    Return(usize),
    /// The same, as one call of this routine gets it.
    Call(usize),
}

pub(crate) struct Values {
    pub nodes: Vec<Node>,
    /// By rising number. Later passes use this to skip the many values that are dead.
    pub leaves: Vec<Id>,
    pub merges: Vec<Merge>,
    pub actions: Vec<Action>,
    pub dominance: Dominance,
    /// Where new nodes go.
    pub block: usize,
    pub row: usize,
    known: FxHashMap<Key, Id>,
    /// The literals that are needed most often, once they are made.
    small_words: [Id; SMALL_WORDS],
    /// The 32-bit sum that was computed along with a carry, or that is the low half of a 64-bit value.
    pub low_halves: FxHashMap<Id, Id>,
    /// The 64-bit value that has these two halves.
    pub wholes: FxHashMap<(Id, Id), Id>,
    /// For a condition that a sum of many words overflows: how many times, and the words.
    pub long_carries: FxHashMap<Id, (u64, Vec<Id>)>,
}

impl Key {
    /// The type of the result.
    pub fn result(self) -> Type {
        match self.op {
            Op::Apply(Operator::Compare(_) | Operator::Carry | Operator::NeedsSlowDivision) => {
                Type::Bool
            }
            Op::Packed(_) => Type::U32,
            _ => self.ty,
        }
    }

    fn arity(self) -> usize {
        use Operator::*;
        match self.op {
            Op::Apply(operator) | Op::Packed(operator) => match operator {
                Carry | Permute | Select | FusedMultiplyAdd(_) => 3,
                Negate | Absolute | Not | CountOnes | ReverseBits | HighestBit | Part(_)
                | Convert(..) | Round(_) | Saturate | Flush | Approximate(_) => 1,
                _ => 2,
            },
            Op::Divide | Op::Remainder | Op::Library(Library::CopySign) => 2,
            Op::Bank(_) | Op::Constant | Op::SquareRoot | Op::Element(_) => 1,
            Op::Copy | Op::Output | Op::Library(_) => 1,
            _ => 0,
        }
    }

    /// Whether it is the same everywhere in a thread, and needs no statement.
    pub fn is_leaf(self) -> bool {
        self.arity() == 0 && !matches!(self.op, Op::Merge(_) | Op::Action(_))
    }
}

/// The unsigned integer of a type's width.
pub(crate) fn unsigned(ty: Type) -> Type {
    match ty.bits() {
        1 => Type::Bool,
        8 => Type::U8,
        16 => Type::U16,
        32 => Type::U32,
        _ => Type::U64,
    }
}

/// The signed one.
pub(crate) fn signed(ty: Type) -> Type {
    match ty.bits() {
        1 => Type::Bool,
        8 => Type::S8,
        16 => Type::S16,
        32 => Type::S32,
        _ => Type::S64,
    }
}

impl Values {
    pub fn new(dominance: Dominance, rows: usize) -> Self {
        let mut values = Self {
            nodes: Vec::with_capacity(3 * rows),
            leaves: Vec::new(),
            merges: Vec::new(),
            actions: Vec::new(),
            dominance,
            block: 0,
            row: 0,
            known: FxHashMap::with_capacity_and_hasher(rows + rows / 2, Default::default()),
            small_words: [Id::UNDEFINED; SMALL_WORDS],
            low_halves: FxHashMap::default(),
            wholes: FxHashMap::default(),
            long_carries: FxHashMap::default(),
        };
        values.leaf(Op::Undefined, Type::U32);
        values.literal(Type::Bool, 0);
        values.literal(Type::Bool, 1);
        values
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn key(&self, id: Id) -> Key {
        self.nodes[id].key
    }

    pub fn op(&self, id: Id) -> Op {
        self.key(id).op
    }

    pub fn ty(&self, id: Id) -> Type {
        self.key(id).result()
    }

    pub fn block_of(&self, id: Id) -> usize {
        self.nodes[id].block as usize
    }

    /// An action's guard comes first. A merge has none: its sources lie on edges.
    pub fn operands(&self, id: Id) -> &[Id] {
        let key = &self.nodes[id].key;
        match key.op {
            Op::Action(action) => &self.actions[action as usize].operands,
            _ => &key.args[..key.arity()],
        }
    }

    pub fn action(&self, id: Id) -> Option<&Action> {
        let Op::Action(action) = self.op(id) else { return None };
        Some(&self.actions[action as usize])
    }

    pub fn merge(&self, id: Id) -> Option<&Merge> {
        let Op::Merge(merge) = self.op(id) else { return None };
        Some(&self.merges[merge as usize])
    }

    /// The bits, if it is a literal.
    pub fn bits(&self, id: Id) -> Option<u64> {
        let Op::Literal(bits) = self.op(id) else { return None };
        Some(bits)
    }

    /// The operands, if it applies this operator.
    #[inline]
    pub fn applied(&self, operator: Operator, id: Id) -> Option<[Id; 3]> {
        let key = &self.nodes[id].key;
        let Op::Apply(own) = &key.op else { return None };
        // Most tests fail, and this tells so sooner than `==`.
        let is_it = discriminant(own) == discriminant(&operator) && *own == operator;
        is_it.then_some(key.args)
    }

    /// The first operand and the bits of the second, if it applies this operator to a literal.
    #[inline]
    pub fn with_literal(&self, operator: Operator, id: Id) -> Option<(Id, u64)> {
        let [a, b, _] = self.applied(operator, id)?;
        Some((a, self.bits(b)?))
    }

    /// Two branches may each have made a node for one value.
    pub fn same(&self, a: Id, b: Id) -> bool {
        a == b || self.key(a) == self.key(b) && self.op(a) != Op::Output
    }

    /// Whether every path to the current block computes it.
    pub fn is_available(&self, id: Id) -> bool {
        let node = &self.nodes[id];
        let block = node.block as usize;
        block == self.block || node.key.is_leaf() || self.dominance.dominates(block, self.block)
    }

    pub fn literal(&mut self, ty: Type, bits: u64) -> Id {
        let (bits, ty) = (bits & ty.mask(), unsigned(ty));
        if ty != Type::U32 || bits >= SMALL_WORDS as u64 {
            return self.leaf(Op::Literal(bits), ty);
        }
        if self.small_words[bits as usize] == Id::UNDEFINED {
            self.small_words[bits as usize] = self.leaf(Op::Literal(bits), ty);
        }
        self.small_words[bits as usize]
    }

    pub fn word(&mut self, bits: u32) -> Id {
        self.literal(Type::U32, bits.into())
    }

    pub fn leaf(&mut self, op: Op, ty: Type) -> Id {
        self.node(op, ty, &[])
    }

    /// A pure value, just as it is given.
    pub fn node(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let key = Self::key_of(op, ty, operands);
        let new = Id(self.nodes.len() as u32);
        match self.known.entry(key) {
            Entry::Vacant(free) => {
                free.insert(new);
                if key.is_leaf() {
                    self.leaves.push(new);
                }
            }
            Entry::Occupied(mut found) => {
                let block = self.nodes[*found.get()].block as usize;
                if operands.is_empty() || self.dominance.dominates(block, self.block) {
                    return *found.get();
                }
                found.insert(new);
            }
        }
        self.unique(op, ty, operands)
    }

    /// The same, but only if it is at hand already.
    pub fn made_before(&self, op: Op, ty: Type, operands: &[Id]) -> Option<Id> {
        self.known.get(&Self::key_of(op, ty, operands)).copied().filter(|&id| self.is_available(id))
    }

    /// A value that equals no other.
    pub fn unique(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        let key = Self::key_of(op, ty, operands);
        let (block, row, fingerprint) = (self.block as u32, self.row as u32, self.fingerprint(key));
        self.nodes.push(Node { key, block, row, fingerprint });
        Id(self.nodes.len() as u32 - 1)
    }

    pub fn new_merge(
        &mut self,
        site: Site,
        slots: (u16, Option<u16>),
        ty: Type,
        example: Id,
    ) -> Id {
        self.merges.push(Merge { site, slots, example, sources: Vec::new() });
        self.unique(Op::Merge(self.merges.len() as u32 - 1), ty, &[])
    }

    /// Gives a node another definition of the same value.
    pub fn redefine(&mut self, id: Id, op: Op, operands: &[Id]) {
        let key = Self::key_of(op, self.key(id).ty, operands);
        self.nodes[id].key = key;
        self.known.insert(key, id);
    }

    fn key_of(op: Op, ty: Type, operands: &[Id]) -> Key {
        let args = std::array::from_fn(|at| operands.get(at).copied().unwrap_or(Id::UNDEFINED));
        Key { op, ty, args }
    }
}

impl<T> Index<Id> for Vec<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        &self[id.0 as usize]
    }
}

impl<T> IndexMut<Id> for Vec<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        &mut self[id.0 as usize]
    }
}
