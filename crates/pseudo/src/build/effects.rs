//! One instruction's effects: assignments, and accesses to memory.

use cubinscope_sass::{Instruction, Modifier};
use cubinscope_semantics::Operator::{Add, Carry, Compare, Convert};
use cubinscope_semantics::{
    Access, AtomicOperator, Comparison, Effect, Expr, Meaning, Place, Type,
};
use smallvec::SmallVec;

use super::Builder;
use crate::action::{Kind, Memory, Scope};
use crate::types::is_wide;
use crate::value::{Id, Op, signed, unsigned};

const WORD: u32 = 4;
/// CUDA's widest vector has this many words.
const VECTOR: usize = 4;
/// How far into a sum its base is looked for.
const DEPTH: u32 = 3;

impl Builder<'_> {
    pub(super) fn effects(&mut self, meaning: &Meaning) {
        let (section, row) = (self.program.section, self.program.values.row);
        let is_plain = |effect| matches!(effect, &Effect::Assign(..));
        let is_completed_later = section.reference(row).is_some();
        if is_completed_later && self.move_address(meaning).is_some() {
            return;
        }
        // Most instructions only assign, and need not be decoded again.
        let only_assigns = !meaning.effects.is_empty()
            && meaning.effects.iter().all(is_plain)
            && !is_completed_later;
        let instruction = if only_assigns { None } else { section.code.get(row) };
        let is_copy = matches!(meaning.effects[..], [Effect::Copy { .. }]);
        if let Some(instruction) = &instruction {
            if !meaning.is_complete() && !is_copy || is_completed_later {
                return self.without_semantics(instruction);
            }
            if meaning.effects.is_empty() {
                return self.ordering(instruction);
            }
        }
        let scope = instruction.as_ref().and_then(scope_if_ordered);
        let mut carries = SmallVec::<[Id; 2]>::new();
        for effect in &meaning.effects {
            match effect {
                Effect::Assign(place, expr) => {
                    let mut value = self.expr(expr);
                    if takes_carry(expr) {
                        value = self.values().with_carries(value).unwrap_or(value);
                    }
                    value = self.values().high_of_product(value).unwrap_or(value);
                    match self.program.values.ty(value) {
                        Type::Bool => carries.push(value),
                        Type::U32 if matches!(expr, Expr::Apply(..)) => {
                            self.note_sum(&carries, value)
                        }
                        _ => {}
                    }
                    self.write(Some(*place), value);
                }
                Effect::Load { access, is_signed, to } => {
                    self.load(
                        Memory { is_signed: *is_signed, ..memory(scope, access) },
                        access,
                        to,
                    );
                }
                Effect::Store { access, words } => self.store(memory(scope, access), access, words),
                Effect::Atomic { access, operator, ty, operands, to } => {
                    let memory = memory(scope, access);
                    let old = self.atomic(memory, access, *operator, *ty, operands, *to);
                    self.write(*to, old);
                }
                other => self.cooperative(other),
            }
        }
    }

    /// Remembers the sum that a carry came from, to know it again as the low half of 64 bits.
    fn note_sum(&mut self, conditions: &[Id], sum: Id) {
        let values = self.values();
        for &carry in conditions {
            let is_of_words =
                values.applied(Carry, carry).is_some() && values.key(carry).ty == Type::U32;
            if is_of_words || values.long_carries.contains_key(&carry) {
                values.low_halves.insert(carry, sum);
            }
        }
    }

    pub(super) fn address(&mut self, access: &Access) -> Id {
        let address = self.expr(&access.address);
        if is_wide(access.space) { address } else { self.values().indexed(address, access.bytes) }
    }

    fn load(&mut self, memory: Memory, access: &Access, to: &[Option<Place>]) {
        if let Some(slots) = self.program.slots.spilled(self.program.values.row) {
            let slots: SmallVec<[usize; VECTOR]> = slots.into();
            for (slot, &place) in slots.into_iter().zip(to) {
                let value = self.read_slot(slot);
                self.write(place, value);
            }
            return;
        }
        let start = self.address(access);
        for (at, places) in to.chunks(VECTOR).enumerate() {
            let (memory, address) = self.vector_at(memory, start, at);
            let ty = scalar(memory.bytes);
            let loaded = self.act(Kind::Load(memory), ty, &[address]);
            for (word, &place) in places.iter().enumerate() {
                let value = if memory.bytes > WORD {
                    self.values().node(Op::Element(word as u8), Type::U32, &[loaded])
                } else {
                    let from = if memory.is_signed { signed(ty) } else { ty };
                    self.values().extend(loaded, from, Type::U32)
                };
                self.write(place, value);
            }
        }
    }

    fn store(&mut self, memory: Memory, access: &Access, words: &[Expr]) {
        let words: SmallVec<[_; VECTOR]> = words.iter().map(|word| self.expr(word)).collect();
        if let Some(slots) = self.program.slots.spilled(self.program.values.row) {
            return self.pending.extend(slots.iter().copied().zip(words));
        }
        let start = self.address(access);
        for (at, words) in words.chunks(VECTOR).enumerate() {
            let (memory, address) = self.vector_at(memory, start, at);
            let mut arguments = self.lanes(memory.bytes, words);
            if memory.bytes > WORD
                && arguments.len() == words.len()
                && self.points_to_wide(address, DEPTH)
            {
                arguments =
                    words.chunks(2).map(|pair| self.values().join(pair[0], pair[1])).collect();
            }
            arguments.insert(0, address);
            self.act(Kind::Store(memory), Type::U32, &arguments);
        }
    }

    /// Whether an address is based on a parameter that is declared to point to values of 64 bits.
    fn points_to_wide(&self, address: Id, depth: u32) -> bool {
        match self.program.values.applied(Add, address) {
            Some([a, b, _]) => {
                depth > 0 && [a, b].into_iter().any(|it| self.points_to_wide(it, depth - 1))
            }
            None => self
                .program
                .declared(address)
                .is_some_and(|ty| ty.is_pointer() && ty.scalar.bits() == u64::BITS),
        }
    }

    /// An access of 256 bits is written as two.
    fn vector_at(&mut self, memory: Memory, start: Id, at: usize) -> (Memory, Id) {
        let bytes = memory.bytes.min(VECTOR as u32 * WORD);
        let ty = if is_wide(memory.space) { Type::U64 } else { Type::U32 };
        (
            Memory { bytes, ..memory },
            self.values().with_bits(Add, ty, start, u64::from(bytes) * at as u64),
        )
    }

    /// What is stored: a vector that was loaded whole, values of 64 bits, or words.
    fn lanes(&mut self, bytes: u32, words: &[Id]) -> SmallVec<[Id; VECTOR + 1]> {
        let values = self.values();
        if bytes <= WORD {
            return [values.part(words[0], scalar(bytes), 0)].into_iter().collect();
        }
        let loaded = values.key(words[0]).args[0];
        let is_element = |(at, &word): (usize, &Id)| {
            values.op(word) == Op::Element(at as u8) && values.key(word).args[0] == loaded
        };
        let has_size =
            values.action(loaded).and_then(|it| it.memory()).is_some_and(|it| it.bytes == bytes);
        if has_size && words.iter().enumerate().all(is_element) {
            return [loaded].into_iter().collect();
        }
        let are_elements =
            words.iter().any(|&word| matches!(values.op(word), Op::Element(_) | Op::Literal(_)));
        let pairs: Option<_> =
            words.chunks(2).map(|pair| values.known_pair(pair[0], pair[1])).collect();
        pairs.filter(|_| !are_elements || bytes == 2 * WORD).unwrap_or_else(|| words.into())
    }

    fn atomic(
        &mut self,
        memory: Memory,
        access: &Access,
        operator: AtomicOperator,
        ty: Type,
        operands: &[Expr],
        to: Option<Place>,
    ) -> Id {
        let mut arguments = vec![self.address(access)];
        arguments.extend(operands.iter().map(|operand| self.expr(operand)));
        let is_try = operator == AtomicOperator::TryCompareAndSwap;
        let operator = match operator {
            AtomicOperator::TryCompareAndSwap => AtomicOperator::CompareAndSwap,
            AtomicOperator::Count => {
                arguments.truncate(1);
                arguments.push(self.values().literal(ty, 1));
                AtomicOperator::Apply(Add)
            }
            other => other,
        };
        let mut old = self.act(Kind::Atomic(memory, operator, ty), unsigned(ty), &arguments);
        if is_try {
            old = self.values().binary(Compare(Comparison::EQUAL), old, arguments[1]);
        }
        let is_predicate = matches!(to, Some(Place::Register(it)) if it.file.holds_predicates());
        let from = self.program.values.ty(old);
        if from.bits() < u32::BITS && !is_predicate {
            let width = if ty.bits() == u64::BITS { Type::U64 } else { Type::U32 };
            old = self.values().extend(old, from, width);
        }
        old
    }
}

/// Whether the last thing that a sum adds is a predicate.
fn takes_carry(expr: &Expr) -> bool {
    match expr {
        Expr::Apply(Convert(Type::Bool, _), Type::U32, _) => true,
        Expr::Apply(Add, Type::U32, terms) => terms.iter().any(takes_carry),
        _ => false,
    }
}

fn scalar(bytes: u32) -> Type {
    match bytes {
        1 => Type::U8,
        2 => Type::U16,
        _ => Type::U32,
    }
}

fn scope_if_ordered(instruction: &Instruction) -> Option<Scope> {
    let modifiers = instruction.modifiers();
    let is_ordered = modifiers.has(Modifier::STRONG) || modifiers.has(Modifier::MMIO);
    is_ordered.then(|| scope(instruction))
}

fn memory(scope: Option<Scope>, access: &Access) -> Memory {
    Memory { space: access.space, bytes: access.bytes, is_signed: false, scope }
}

pub(super) fn scope(instruction: &Instruction) -> Scope {
    let modifiers = instruction.modifiers();
    if modifiers.has(Modifier::SYS) {
        Scope::System
    } else if modifiers.has(Modifier::CTA) || modifiers.has(Modifier::SM) {
        Scope::Block
    } else {
        Scope::Device
    }
}
