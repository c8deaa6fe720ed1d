//! Addresses, as indexing wherever the size of an element divides them.

use cubinscope_sass::Space;
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::Type;
use smallvec::SmallVec;

use super::convert::array_name;
use super::{Level, Printer};
use crate::types::{Ty, is_wide};
use crate::value::{Id, Op, signed};

#[derive(Clone, Copy)]
enum Base {
    Pointer(Id),
    Array(Space),
}

/// An address taken apart: a base, and bytes that are added to it.
#[derive(Default)]
struct Address {
    base: Option<Base>,
    /// Each with its factor.
    terms: SmallVec<[(Id, i64); 4]>,
    offset: i64,
    /// The values that were taken apart.
    parts: SmallVec<[Id; 6]>,
    is_wide: bool,
}

impl Address {
    fn is_in_units_of(&self, ty: Ty) -> bool {
        let size = i64::from(ty.bytes());
        size > 0 && self.offset % size == 0 && self.terms.iter().all(|term| term.1 % size == 0)
    }

    fn has_index(&self) -> bool {
        self.offset != 0 || !self.terms.is_empty()
    }
}

impl Printer<'_> {
    fn take_apart(&self, id: Id, space: Space) -> Address {
        let mut address = Address { is_wide: is_wide(space), ..Address::default() };
        self.add_term(&mut address, id, 1);
        if !address.is_wide {
            address.offset = (address.offset as i32).into();
            address.base.get_or_insert(Base::Array(space));
        }
        if let Some(Base::Array(space)) = address.base {
            address.offset = address.offset.wrapping_sub(self.start_of(space).into());
        }
        address
    }

    fn add_term(&self, address: &mut Address, id: Id, factor: i64) {
        let key = self.values.key(id);
        let [a, b, _] = key.args;
        let number = |id| self.values.bits(id).map(|bits| signed(key.ty).extend(bits) as i64);
        let can_be_base = factor == 1 && address.base.is_none();
        match if self.is_inline(id) { key.op } else { Op::Copy } {
            Op::Literal(_) => {
                address.offset =
                    address.offset.wrapping_add(factor.wrapping_mul(number(id).unwrap_or(0)));
            }
            Op::Window(space) if can_be_base => address.base = Some(Base::Array(space)),
            // What is scaled already is the index as it was written.
            Op::Apply(operator @ (Add | Subtract)) if factor == 1 || factor == -1 => {
                address.parts.push(id);
                self.add_term(address, a, factor);
                self.add_term(address, b, if operator == Add { factor } else { -factor });
            }
            Op::Apply(Multiply) if number(b).is_some() => {
                address.parts.push(id);
                self.add_term(address, a, factor.wrapping_mul(number(b).unwrap_or(1)));
            }
            _ if can_be_base && self.type_of(id).is_pointer() => {
                address.base = Some(Base::Pointer(id))
            }
            _ => address.terms.push((id, factor)),
        }
    }

    fn element_of(&self, base: Base) -> Ty {
        match base {
            Base::Pointer(id) => self.type_of(id).pointee(),
            Base::Array(space) => self.types.array(space),
        }
    }

    /// The type that the base of an address points to.
    pub(super) fn element_at(&self, space: Space, address: Id) -> Option<Ty> {
        Some(self.element_of(self.take_apart(address, space).base?))
    }

    /// What lies at an address that never changes, or that has 64 bits.
    pub(super) fn place(&mut self, address: Id, ty: Ty, level: Level) {
        self.place_in(Space::Global, address, ty, level);
    }

    pub(super) fn place_in(&mut self, space: Space, address: Id, ty: Ty, level: Level) {
        let parts = self.take_apart(address, space);
        let is_indexed = parts.base.is_some_and(|base| {
            parts.is_in_units_of(ty) && (parts.has_index() || self.element_of(base) == ty)
        });
        if let Some(base) = parts.base.filter(|_| is_indexed) {
            return self.indexed(&parts, base, ty);
        }
        let is_open = self.open(Level::Prefix, level);
        self.put("*");
        self.pointer_from(&parts, ty.at(space), Level::Prefix);
        self.close(is_open);
    }

    pub(super) fn pointer(&mut self, address: Id, to: Ty, level: Level) {
        let parts = self.take_apart(address, to.space.unwrap_or(Space::Global));
        self.pointer_from(&parts, to, level);
    }

    fn pointer_from(&mut self, parts: &Address, to: Ty, level: Level) {
        let space = to.space.unwrap_or(Space::Global);
        let Some(base) = parts.base else {
            let is_open = self.open(Level::Prefix, level);
            self.show(format_args!("({to})("));
            self.index(parts, 1, Level::Any);
            self.put(")");
            return self.close(is_open);
        };
        let own = self.element_of(base);
        if !parts.has_index() {
            parts.parts.iter().for_each(|&part| self.note_row_of(part));
            return self.cast(own.at(space), to, level, &mut |it, level| it.base(base, level));
        }
        let Some(unit) = [own, to.pointee(), Ty::of(own.scalar)]
            .into_iter()
            .find(|&unit| parts.is_in_units_of(unit))
        else {
            return self.cast(Ty::BYTE.at(space), to, level, &mut |it, level| {
                let is_open = it.open(Level::Sum, level);
                it.put("(uint8_t*)");
                it.base(base, Level::Prefix);
                it.put(" + ");
                it.index(parts, 1, Level::Sum);
                it.close(is_open);
            });
        };
        self.cast(unit.at(space), to, level, &mut |it, level| {
            let is_open = it.open(Level::Prefix, level);
            it.put("&");
            it.indexed(parts, base, unit);
            it.close(is_open);
        });
    }

    fn base(&mut self, base: Base, level: Level) {
        match base {
            Base::Pointer(id) => self.plain(id, level),
            Base::Array(space) => self.put(array_name(space)),
        }
    }

    fn indexed(&mut self, parts: &Address, base: Base, unit: Ty) {
        let [from, to] = [self.element_of(base), unit].map(|ty| ty.at(Space::Global));
        self.cast(from, to, Level::Postfix, &mut |it, level| it.base(base, level));
        self.put("[");
        self.index(parts, unit.bytes().into(), Level::Any);
        self.put("]");
    }

    /// For the reader, an index is a whole number. For nvcc, it has the width of the address.
    fn index(&mut self, parts: &Address, size: i64, level: Level) {
        let width = if parts.is_wide { Type::U64 } else { Type::U32 };
        let is_cast = self.is_compilable && !parts.is_wide && !parts.terms.is_empty();
        parts.parts.iter().for_each(|&part| self.note_row_of(part));
        self.put(if is_cast { "int(" } else { "" });
        // For nvcc, no partial sum may leave the array.
        let is_open = self.is_compilable && !is_cast && self.open(Level::Any, level);
        let is_alone = parts.terms.len() == 1 && parts.offset == 0;
        for (at, &(term, factor)) in parts.terms.iter().enumerate() {
            let factor = factor / size;
            self.put(match (at, factor < 0) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            });
            let level = match factor {
                1 if is_alone => level,
                1 => Level::Sum,
                _ if at == 0 && factor < 0 => Level::Postfix,
                _ => Level::Product,
            };
            match self.values.extended(term).filter(|_| self.is_inline(term) && !self.is_compilable)
            {
                Some((inner, from)) if from != Type::Bool => {
                    self.note_row_of(term);
                    self.index_term(inner, from, level);
                }
                _ => self.operand(term, width, false, level),
            }
            if factor.unsigned_abs() != 1 {
                self.show(format_args!(" * {}", factor.unsigned_abs()));
            }
        }
        match (parts.terms.is_empty(), parts.offset / size) {
            (true, offset) => self.show(offset),
            (false, 0) => {}
            (false, offset) => self.show(format_args!(
                " {} {}",
                if offset < 0 { '-' } else { '+' },
                offset.unsigned_abs()
            )),
        }
        self.close(is_cast || is_open);
    }

    /// An index within 2^31 is the same with either sign, and one beyond is out of any array's reach.
    fn index_term(&mut self, id: Id, ty: Type, level: Level) {
        if ty.bits() == u32::BITS {
            self.operand(id, ty, false, level)
        } else {
            self.value(id, Ty::of(ty), level)
        }
    }

    /// Whether it is a pointer variable plus so many of its elements.
    pub(super) fn steps_pointer(
        &self,
        value: Id,
        ty: Ty,
        is_target: &dyn Fn(&Self, Id) -> bool,
    ) -> bool {
        let parts = self.take_apart(value, ty.space.unwrap_or(Space::Global));
        let is_own = matches!(parts.base, Some(Base::Pointer(base)) if is_target(self, base));
        is_own && parts.is_in_units_of(ty.pointee())
    }

    pub(super) fn step_pointer(&mut self, value: Id, ty: Ty) {
        let parts = self.take_apart(value, ty.space.unwrap_or(Space::Global));
        self.put(" += ");
        self.index(&parts, ty.pointee().bytes().into(), Level::Any);
    }

    pub(super) fn element_type(&self, id: Id) -> Ty {
        let key = self.values.key(id);
        let loaded = self.type_of(key.args[0]);
        match (loaded.bits() == key.ty.bits(), loaded.stored().scalar) {
            (true, _) => loaded,
            (_, lane) if lane.bits() == key.ty.bits() => Ty::of(lane),
            (_, Type::F64) if !loaded.is_pointer() => Ty::INT,
            _ => Ty::WORD,
        }
    }

    /// The part of a wide load that starts at a word.
    pub(super) fn element(&mut self, id: Id, word: u8, level: Level) {
        let key = self.values.key(id);
        let (loaded, ty) = (key.args[0], self.type_of(key.args[0]));
        let is_vector = !ty.is_pointer() && ty.lanes > 1;
        let lane = if is_vector { Ty::of(ty.scalar) } else { ty };
        let words = (lane.bits() / u32::BITS) as u8;
        let mut write = |it: &mut Self, level| {
            it.plain(loaded, if is_vector { Level::Postfix } else { level });
            it.put(if is_vector {
                [".x", ".y", ".z", ".w"][usize::from(word / words)]
            } else {
                ""
            });
        };
        if lane.bits() == key.ty.bits() {
            return write(self, level);
        }
        let bits = if lane.is_integer() { lane } else { Ty::of(Type::U64) };
        let (function, taken) = match (lane == Ty::of(Type::F64), word.is_multiple_of(2)) {
            (true, true) => ("__double2loint(", lane),
            (true, false) => ("__double2hiint(", lane),
            (false, false) => ("high(", bits),
            (false, true) => {
                return self.cast(bits, Ty::WORD, level, &mut |it, level| {
                    it.cast(lane, bits, level, &mut write)
                });
            }
        };
        self.put(function);
        self.cast(lane, taken, Level::Any, &mut write);
        self.put(")");
    }
}
