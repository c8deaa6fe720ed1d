//! Casts that keep the bits, conversions that keep the number, and parts of values.

use cubinscope_sass::Space;
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Mode, Rounding, Type};

use super::float::{cuda_rounding, ptx_rounding};
use super::{Level, Printer};
use crate::helper::{identifier, suffix};
use crate::types::{Ty, is_wide};
use crate::value::{Id, Op, signed};

const UINT64: Ty = Ty::of(Type::U64);

/// Writes an expression that binds at least so tightly.
pub(super) type Write<'w, 'p> = &'w mut dyn FnMut(&mut Printer<'p>, Level);

/// CUDA's own name for reading bits as another type, with the integer type that it takes or gives.
fn reinterpretation(from: Ty, to: Ty) -> Option<&'static str> {
    use Type::*;
    if from.lanes != 1 || to.lanes != 1 {
        return None;
    }
    Some(match (from.scalar, to.scalar) {
        (F32, S32) => "__float_as_int",
        (F32, U32) => "__float_as_uint",
        (S32, F32) => "__int_as_float",
        (U32, F32) => "__uint_as_float",
        (S64 | U64, F64) => "__longlong_as_double",
        (F16, U16) => "__half_as_ushort",
        (U16, F16) => "__ushort_as_half",
        _ => return None,
    })
}

impl<'p> Printer<'p> {
    /// Writes a value as an expression of just this type.
    pub(super) fn value(&mut self, id: Id, to: Ty, level: Level) {
        let from = self.type_of(id);
        let is_sum = self.is_inline(id) && matches!(self.values.op(id), Op::Apply(Add | Subtract));
        match to.space {
            Some(space) if id != Id::UNDEFINED && (is_sum || !is_wide(space)) => {
                self.pointer(id, to, level)
            }
            _ if id == Id::UNDEFINED || self.values.bits(id).is_some() => {
                self.literal(id, to, level)
            }
            _ if self.is_index(id) && to.is_integer() && !self.is_compilable => {
                self.plain(id, level)
            }
            _ if self.widens_bfloat(id, to, level) => {}
            _ if let Some((inner, ty)) =
                self.widened(id).filter(|_| to.is_integer() && to.bits() == u64::BITS) =>
            {
                self.prefixed(to, inner, ty, level);
            }
            _ => self.cast(from, to, level, &mut |it, level| it.plain(id, level)),
        }
    }

    /// The same where C++ converts between the two signs by itself.
    pub(super) fn assigned(&mut self, id: Id, to: Ty) {
        let from = self.type_of(id);
        if let Some((inner, ty)) = self.widened(id).filter(|_| to.is_integer()) {
            return self.value(inner, ty, Level::Any);
        }
        if self.values.bits(id).is_none() && from.is_integer() && to.is_integer() {
            return self.plain(id, Level::Any);
        }
        let is_negative = to.is_integer()
            && to.scalar != Type::U8
            && !self.is_compilable
            && self.small_integer(id).is_some();
        self.value(id, if is_negative { Ty::of(signed(to.scalar)) } else { to }, Level::Any);
    }

    /// The word that is extended to 64 bits here, and its type.
    pub(super) fn widened(&mut self, id: Id) -> Option<(Id, Ty)> {
        let (inner, from) =
            self.values.extended(id).filter(|it| self.is_inline(id) && it.1.bits() == u32::BITS)?;
        self.note_row_of(id);
        Some((inner, Ty::of(from)))
    }

    /// These are never negative, so the reader needs no cast to `int`.
    fn is_index(&self, id: Id) -> bool {
        matches!(self.values.op(id), Op::Dimension(_)) || self.values.is_thread_or_block(id)
    }

    /// A `bfloat16` is the high half of the float that it stands for.
    fn widens_bfloat(&mut self, id: Id, to: Ty, level: Level) -> bool {
        let values = self.values;
        if to != Ty::of(Type::F32) || self.is_compilable || !self.is_inline(id) {
            return false;
        }
        let Some((word, lane)) = values.widened_bfloat(id) else { return false };
        let half = values.extended(word).filter(|_| self.is_inline(word)).map(|found| found.0);
        self.note_row_of(id);
        let is_open = self.open(Level::Prefix, level);
        self.put("(float)");
        match half.or(Some(word)).filter(|&half| values.ty(half).bits() == u16::BITS) {
            Some(half) => self.value(half, Ty::of(Type::BF16), Level::Prefix),
            None => {
                self.value(word, Ty::vector(Type::BF16, 2), Level::Postfix);
                self.put([".x", ".y"][lane]);
            }
        }
        self.close(is_open);
        true
    }

    pub(super) fn cast(&mut self, from: Ty, to: Ty, level: Level, write: Write<'_, 'p>) {
        let is_same_pointer = from.is_pointer() && to.is_pointer() && from.bits() == to.bits();
        if from == to || is_same_pointer && (from.pointee() == to.pointee() || to.lanes == 0) {
            return write(self, level);
        }
        if let Some(space) = from.space.filter(|&space| !is_wide(space) && !is_same_pointer) {
            return self
                .cast(Ty::WORD, to, level, &mut |it, level| it.offset_of(space, level, write));
        }
        if let Some(space) = to.space.filter(|&space| !is_wide(space) && !is_same_pointer) {
            let is_open = self.open(Level::Prefix, level);
            self.show(format_args!("({to})((char*){} + ", array_name(space)));
            self.cast(from, Ty::INT, Level::Product, write);
            self.show(format_args!(" - {})", self.start_of(space)));
            return self.close(is_open);
        }
        let is_plain = |ty: Ty| ty.is_integer() || ty.is_pointer() || ty == Ty::BOOL;
        if is_plain(from) && is_plain(to) {
            let is_open = self.open(Level::Prefix, level);
            self.show(format_args!("({to})"));
            write(self, Level::Prefix);
            return self.close(is_open);
        }
        match reinterpretation(from, to).filter(|_| !from.is_pointer() && !to.is_pointer()) {
            Some(function) => self.put(function),
            None => self.show(format_args!("bit_cast<{to}>")),
        }
        self.put("(");
        write(self, Level::Any);
        self.put(")");
    }

    /// The address that the GPU has for a pointer into shared or local memory.
    fn offset_of(&mut self, space: Space, level: Level, write: Write<'_, 'p>) {
        if !self.is_compilable {
            self.show(format_args!("{}_address(", array_name(space)));
            write(self, Level::Any);
            return self.put(")");
        }
        let is_open = self.open(Level::Prefix, level);
        self.put("(unsigned)((char*)");
        write(self, Level::Prefix);
        self.show(format_args!(" - (char*){} + {})", array_name(space), self.start_of(space)));
        self.close(is_open);
    }

    /// The address of the first element of the array that stands for a space.
    pub(super) fn start_of(&self, space: Space) -> u32 {
        if space == Space::Shared { self.program.section.shared_start() } else { 0 }
    }

    pub(super) fn converted_type(&self, id: Id) -> Ty {
        let (key, chosen) = (self.values.key(id), self.types.of[id]);
        let is_half = matches!(chosen.scalar, Type::F16 | Type::BF16) && !chosen.is_pointer();
        let of_operand = self.type_of(key.args[0]);
        match key.op {
            Op::Apply(Part(_))
                if is_half && key.ty == Type::U16 && of_operand.bits() == u32::BITS =>
            {
                chosen
            }
            Op::Apply(Part(_)) if of_operand == Ty::of(Type::F64) && key.ty == Type::U32 => Ty::INT,
            Op::Apply(Part(1)) if self.word_factors(id).is_some() => {
                self.word_factors(id).map_or(Ty::WORD, |it| it.1)
            }
            Op::Apply(Part(1)) if key.ty == Type::U32 => Ty::WORD,
            Op::Apply(Part(_)) if chosen.is_integer() => chosen,
            Op::Apply(Join) if chosen.is_half_pair() || chosen == Ty::of(Type::F64) => chosen,
            Op::Apply(Convert(from, _)) if !from.is_float() && !key.ty.is_float() => match key.ty {
                Type::U32 => Ty::INT,
                ty if from.is_signed() => Ty::of(signed(ty)),
                ty => Ty::of(ty),
            },
            _ => Ty::of(key.ty),
        }
    }

    /// The two words whose product this is the high half of, and their type.
    fn word_factors(&self, id: Id) -> Option<([Id; 2], Ty)> {
        let product = self.values.key(id).args[0];
        let [a, b, _] =
            self.values.applied(Multiply, product).filter(|_| self.is_inline(product))?;
        let word = |id| {
            self.values.extended(id).filter(|it| self.is_inline(id) && it.1.bits() == u32::BITS)
        };
        let (a, ty) = word(a)?;
        let b = match (word(b), self.values.bits(b)) {
            (Some((b, other)), _) if other == ty => b,
            (_, Some(bits)) if ty.extend(bits & ty.mask()) == bits => b,
            _ => return None,
        };
        Some(([a, b], Ty::of(ty)))
    }

    pub(super) fn conversion(&mut self, id: Id, level: Level) {
        let (key, ty) = (self.values.key(id), self.natural[id]);
        let [a, b, _] = key.args;
        match key.op {
            Op::Apply(Part(index)) => self.part(id, index, level),
            Op::Apply(Join) if ty.is_half_pair() => {
                self.call_on_operands(&ty.to_string(), id, Ty::of(ty.scalar))
            }
            Op::Apply(Join) if ty.scalar.is_float() => {
                self.call("__hiloint2double", &[(b, Ty::INT), (a, Ty::INT)])
            }
            Op::Apply(Join) => {
                let half =
                    Ty::of([Type::U8, Type::U16, Type::U32][(ty.bits() / u32::BITS) as usize]);
                self.show(format_args!("join{}(", ty.bits()));
                self.assigned(a, half);
                self.put(", ");
                self.assigned(b, half);
                self.put(")");
            }
            Op::Apply(Convert(from, mode)) if from.is_float() || key.ty.is_float() => {
                self.convert_number(a, from, mode, key.ty, level);
            }
            // C++ makes an `int` of anything narrower.
            Op::Apply(Convert(from, _))
                if ty == Ty::INT && from != Type::Bool && !self.is_compilable =>
            {
                self.value(a, Ty::of(from), level);
            }
            Op::Apply(Convert(from, _)) => self.prefixed(ty, a, Ty::of(from), level),
            _ => {}
        }
    }

    /// `(to)operand`
    fn prefixed(&mut self, to: Ty, operand: Id, from: Ty, level: Level) {
        let is_open = self.open(Level::Prefix, level);
        self.show(format_args!("({to})"));
        self.value(operand, from, Level::Prefix);
        self.close(is_open);
    }

    fn part(&mut self, id: Id, index: u8, level: Level) {
        let (whole, ty) = (self.values.key(id).args[0], self.natural[id]);
        let of_whole = self.type_of(whole);
        let bits = if of_whole.is_integer() { of_whole } else { Ty::of(of_whole.bits_type()) };
        let is_word = ty.bits() == u32::BITS;
        if ty.scalar.is_float() {
            self.value(whole, Ty::vector(ty.scalar, 2), Level::Postfix);
            self.put([".x", ".y"][usize::from(index)]);
        } else if is_word && of_whole == Ty::of(Type::F64) {
            self.call(
                ["__double2loint", "__double2hiint"][usize::from(index)],
                &[(whole, of_whole)],
            );
        } else if index == 0 {
            self.prefixed(ty, whole, bits, level);
        } else if let Some(([a, b], _)) = self.word_factors(id).filter(|_| is_word) {
            self.note_row_of(whole);
            self.call(if ty == Ty::INT { "__mulhi" } else { "__umulhi" }, &[(a, ty), (b, ty)]);
        } else if is_word {
            self.put("high(");
            self.assigned(whole, UINT64);
            self.put(")");
        } else {
            let is_open = self.open(Level::Prefix, level);
            self.show(format_args!("({ty})("));
            self.value(whole, bits, Level::Product);
            self.show(format_args!(" >> {})", u32::from(index) * ty.bits()));
            self.close(is_open);
        }
    }

    fn convert_number(&mut self, operand: Id, from: Type, mut mode: Mode, to: Type, level: Level) {
        use Type::*;
        let is_toward_zero = matches!(mode.rounding, Rounding::TowardZero | Rounding::NearestEven);
        mode.flushes &=
            (from == F32 || to == F32) && from.is_float() && (to.is_float() || !is_toward_zero);
        let usual = if to.is_float() { Rounding::NearestEven } else { Rounding::TowardZero };
        let is_tiny = |ty| matches!(ty, E4M3 | E5M2);
        let is_ordinary =
            (!mode.flushes || self.flushes) && !mode.stays_finite && !is_tiny(from) && !is_tiny(to);
        // In C++, a float that does not fit an integer is undefined, and halves have few casts.
        let has_cast = !self.is_compilable || matches!(to, F32 | F64) && from.bits() >= u32::BITS;
        if is_ordinary && mode.rounding == usual && has_cast {
            return self.prefixed(Ty::of(to), operand, Ty::of(from), level);
        }
        let cuda = |ty| match ty {
            F32 => Some("float"),
            F64 => Some("double"),
            S32 => Some("int"),
            U32 => Some("uint"),
            S64 if !self.is_compilable => Some("ll"),
            U64 if !self.is_compilable => Some("ull"),
            _ => None,
        };
        let arguments = [(operand, Ty::of(from))];
        let is_exact = to.is_float() && from.is_float() && to.bits() > from.bits();
        if let Some((a, b)) = cuda(from)
            .zip(cuda(to))
            .filter(|_| is_ordinary && !is_exact && (to, from.bits()) != (F64, 32))
        {
            return self.call(&format!("__{a}2{b}_{}", cuda_rounding(mode.rounding)), &arguments);
        }
        let rounding = if is_exact && !is_tiny(from) { "" } else { ptx_rounding(mode.rounding) };
        let whole = if to.is_float() { "" } else { "i" };
        let flush = if mode.flushes { ".ftz" } else { "" };
        let finite = if mode.stays_finite { ".satfinite" } else { "" };
        let opcode = format!("cvt{rounding}{whole}{flush}{finite}.{}", suffix(to));
        let name = identifier(&format!("{opcode}.{}", suffix(from)));
        let ptx = match (from, to) {
            (E4M3 | E5M2, _) => {
                let convert = format!("{opcode}x2.{}x2 t, %1;", suffix(from));
                format!("{{ .reg .b32 t; .reg .b16 u; {convert} mov.b32 {{%0, u}}, t; }}")
            }
            (F32, E4M3 | E5M2) => format!("{opcode}x2.f32 %0, %1, %1;"),
            (_, E4M3 | E5M2) => {
                let convert = format!("{opcode}x2.{}x2 %0, t;", suffix(from));
                format!("{{ .reg .b32 t; mov.b32 t, {{%1, %1}}; {convert} }}")
            }
            (U8 | S8, BF16) => {
                format!("{{ .reg .b8 t; cvt.u8.u16 t, %1; {opcode}.{} %0, t; }}", suffix(from))
            }
            (BF16, U8 | S8) => format!("{{ .reg .b8 t; {opcode}.bf16 t, %1; cvt.u16.u8 %0, t; }}"),
            _ => format!("{opcode}.{} %0, %1;", suffix(from)),
        };
        self.helper_call(&name, ptx, Ty::of(to), &arguments);
    }
}

pub(super) fn array_name(space: Space) -> &'static str {
    if space == Space::Shared { "shared" } else { "local" }
}
