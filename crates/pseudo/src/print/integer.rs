//! Integer arithmetic, and conditions.

use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Comparison, Type};

use super::{Level, Printer};
use crate::helper::suffix;
use crate::simplify::swapped;
use crate::types::Ty;
use crate::value::{Id, Op, signed, unsigned};

/// A product with a greater power of two is written as a shift.
const LARGEST_FACTOR: u64 = 1 << 13;

impl Printer<'_> {
    pub(super) fn integer_type(&self, id: Id) -> Ty {
        let key = self.values.key(id);
        if let Some(quotient) = self.remainder_of(id) {
            return Ty::of(self.values.key(quotient).ty);
        }
        let is_sign_free = matches!(
            key.op,
            Op::Apply(Add | Subtract | Multiply | Negate | And | Or | Xor | Not | ShiftLeft)
        );
        if matches!(key.op, Op::Apply(CountOnes | HighestBit) | Op::Library(_))
            || self.counted_zeros(id).is_some()
        {
            return Ty::INT;
        }
        if !is_sign_free || self.is_compilable || key.ty.bits() < u32::BITS {
            return Ty::of(key.ty);
        }
        let count = if key.op == Op::Apply(ShiftLeft) { 1 } else { 2 };
        let dropped = self.implicitly_widened(id);
        let is_unsigned = |&operand: &Id| match self.values.bits(operand) {
            Some(bits) => self.small_integer(operand).is_none() && bits >= key.ty.sign_bit(),
            None => dropped != Some(operand) && self.type_of(operand) != Ty::of(signed(key.ty)),
        };
        let has_unsigned = self.values.operands(id).iter().take(count).any(is_unsigned);
        Ty::of(if has_unsigned { key.ty } else { signed(key.ty) })
    }

    /// The operand of a 64-bit operation whose cast C++ adds by itself.
    fn implicitly_widened(&self, id: Id) -> Option<Id> {
        let key = self.values.key(id);
        let [a, b, _] = key.args;
        let is_binary = matches!(key.op, Op::Apply(Add | Subtract | Multiply));
        let is_widened = |id| {
            self.is_inline(id) && self.values.extended(id).is_some_and(|it| it.1 != Type::Bool)
        };
        if self.is_compilable
            || !is_binary
            || key.ty != Type::U64
            || self.values.bits(b).is_some()
            || a == b
        {
            return None;
        }
        [b, a].into_iter().find(|&operand| is_widened(operand))
    }

    /// The quotient in `a - a / b * b`. It differs from `a % b` only where both are undefined.
    fn remainder_of(&self, id: Id) -> Option<Id> {
        let [a, product, _] = self.values.applied(Subtract, id).filter(|_| !self.is_compilable)?;
        let [x, y, _] =
            self.values.applied(Multiply, product).filter(|_| self.is_inline(product))?;
        let divides = |&(quotient, divisor): &(Id, Id)| {
            let key = self.values.key(quotient);
            key.op == Op::Divide && !key.ty.is_float() && key.args[..2] == [a, divisor]
        };
        [(x, y), (y, x)].into_iter().find(divides).map(|it| it.0)
    }

    /// The `x` of `31 - highest_bit(x)`.
    fn counted_zeros(&self, id: Id) -> Option<Id> {
        let [top, bit, _] = self.values.applied(Subtract, id)?;
        let [x, ..] = self.values.applied(HighestBit, bit).filter(|_| self.is_inline(bit))?;
        Some(x)
            .filter(|_| self.values.bits(top) == Some(31) && self.values.key(bit).ty == Type::U32)
    }

    /// An operand whose sign makes no difference.
    pub(super) fn operand(&mut self, id: Id, ty: Type, is_mask: bool, level: Level) {
        const LARGEST_COMPLEMENT: i64 = 1024;
        let is_compilable = self.is_compilable;
        match (self.values.bits(id), self.small_integer(id)) {
            (_, Some(number @ ..0))
                if is_mask && !is_compilable && number >= -LARGEST_COMPLEMENT =>
            {
                self.show(format_args!("~{}", !number));
            }
            (Some(bits), small) => {
                let is_signed = small.is_some() && !is_mask && !is_compilable;
                self.integer_literal(
                    bits,
                    if is_signed { signed(ty) } else { unsigned(ty) },
                    is_mask,
                    level,
                );
            }
            _ if self.type_of(id).is_integer() && !is_compilable => self.plain(id, level),
            _ => self.value(id, Ty::of(unsigned(ty)), level),
        }
    }

    pub(super) fn integer(&mut self, id: Id, level: Level) {
        let ty = self.natural[id];
        if ty.bits() >= u32::BITS {
            return self.promoted(id, level);
        }
        let is_open = self.open(Level::Prefix, level);
        self.show(format_args!("({ty})"));
        self.promoted(id, Level::Prefix);
        self.close(is_open);
    }

    fn promoted(&mut self, id: Id, level: Level) {
        let key = self.values.key(id);
        let ([a, b, c], ty) = (key.args, Ty::of(key.ty));
        let ptx = |opcode| format!("{opcode}.{}", suffix(key.ty));
        let is_wide = key.ty.bits() == u64::BITS;
        if let Some(quotient) = self.remainder_of(id) {
            self.note_row_of(b);
            return self.division(quotient, " % ", level);
        }
        if let Some(x) = self.counted_zeros(id) {
            self.note_row_of(b);
            return self.call("__clz", &[(x, Ty::INT)]);
        }
        match key.op {
            Op::Apply(operator @ (Negate | Not)) => {
                let is_open = self.open(Level::Prefix, level);
                self.put(if operator == Not { "~" } else { "-" });
                self.operand(a, key.ty, false, Level::Prefix);
                self.close(is_open);
            }
            Op::Apply(operator @ (ShiftLeft | ShiftRight)) => {
                self.shift(id, operator == ShiftLeft, level)
            }
            Op::Divide | Op::Remainder if self.is_compilable && self.values.bits(b).is_none() => {
                self.instruction(
                    &ptx(if key.op == Op::Divide { "div" } else { "rem" }),
                    ty,
                    &[(a, ty), (b, ty)],
                );
            }
            Op::Divide => self.division(id, " / ", level),
            Op::Remainder => self.division(id, " % ", level),
            Op::Apply(operator @ (Min | Max)) => {
                let name = if operator == Min { "min" } else { "max" };
                if self.is_compilable && is_wide {
                    self.instruction(&ptx(name), ty, &[(a, ty), (b, ty)]);
                } else {
                    self.call_on_operands(name, id, ty);
                }
            }
            Op::Apply(Absolute) if self.is_compilable && ty == Ty::INT => {
                self.instruction("abs.s32", ty, &[(a, ty)])
            }
            Op::Apply(Absolute) => self.call("abs", &[(a, ty)]),
            Op::Library(name) => self.call(name.text(), &[(a, Ty::INT)]),
            Op::Apply(CountOnes) => self.call("__popc", &[(a, ty)]),
            Op::Apply(ReverseBits) => self.call("__brev", &[(a, ty)]),
            Op::Apply(HighestBit) if key.ty.is_signed() => {
                self.instruction("bfind.s32", Ty::INT, &[(a, ty)])
            }
            Op::Apply(HighestBit) => {
                let is_open = self.open(Level::Sum, level);
                self.put("31 - ");
                self.call("__clz", &[(a, Ty::INT)]);
                self.close(is_open);
            }
            Op::Apply(Permute) => {
                match self.values.bits(c).filter(|selector| selector & 0x8888 == 0) {
                    Some(selector) => {
                        self.put("__byte_perm(");
                        for word in [a, b] {
                            self.assigned(word, ty);
                            self.put(", ");
                        }
                        self.show(format_args!("{:#06x})", selector & Type::U16.mask()));
                    }
                    None => self.instruction("prmt.b32", ty, &[(a, ty), (b, ty), (c, ty)]),
                }
            }
            _ => self.infix(id, level),
        }
    }

    fn division(&mut self, id: Id, operator: &str, level: Level) {
        let key = self.values.key(id);
        let is_open = self.open(Level::Product, level);
        self.value(key.args[0], Ty::of(key.ty), Level::Product);
        self.put(operator);
        self.beside(key.args[1], Ty::of(key.ty), Level::Prefix);
        self.close(is_open);
    }

    /// The second operand, after one of just this type. Beside an unsigned one, C++ converts it.
    fn beside(&mut self, id: Id, ty: Ty, level: Level) {
        if !self.is_compilable
            && let Some((inner, from)) = self.widened(id)
        {
            return self.value(inner, from, level);
        }
        let own = self.type_of(id);
        let converts = !self.is_compilable
            && own.is_integer()
            && own.bits() >= u32::BITS
            && !ty.scalar.is_signed();
        if converts && self.values.bits(id).is_none() {
            self.plain(id, level)
        } else {
            self.value(id, ty, level)
        }
    }

    fn infix(&mut self, id: Id, level: Level) {
        let key = self.values.key(id);
        let [mut a, mut b, _] = key.args;
        let Op::Apply(operator) = key.op else { return };
        if operator == Add
            && let Some((rest, inverted)) = self.less_one(a, b)
        {
            let is_open = self.open(Level::Sum, level);
            self.operand(rest, key.ty, false, Level::Sum);
            self.put(" - ");
            self.operand(inverted, key.ty, false, Level::Product);
            self.put(" - 1");
            return self.close(is_open);
        }
        let factor = self
            .values
            .bits(b)
            .filter(|&it| operator == Multiply && it.is_power_of_two() && it > LARGEST_FACTOR);
        let (text, own, right) = match operator {
            _ if factor.is_some() => (" << ", Level::Shift, Level::Prefix),
            Add => (" + ", Level::Sum, Level::Sum),
            Subtract => (" - ", Level::Sum, Level::Product),
            Multiply => (" * ", Level::Product, Level::Prefix),
            And => (" & ", Level::Bits, Level::Prefix),
            Or => (" | ", Level::Bits, Level::Prefix),
            _ => (" ^ ", Level::Bits, Level::Prefix),
        };
        // `blockIdx.x * blockDim.x` is the usual order.
        if operator == Multiply
            && matches!(self.values.op(a), Op::Dimension(_))
            && self.values.is_thread_or_block(b)
        {
            (a, b) = (b, a);
        }
        let is_chain = self.is_inline(a) && self.values.op(a) == key.op && factor.is_none();
        let left = if own >= Level::Sum || is_chain { own } else { Level::Prefix };
        let (is_open, dropped) = (self.open(own, level), self.implicitly_widened(id));
        let operand = |it: &mut Self, id: Id, level| match it
            .values
            .extended(id)
            .filter(|_| dropped == Some(id))
        {
            Some((inner, from)) => {
                it.note_row_of(id);
                it.value(inner, Ty::of(from), Level::Prefix);
            }
            None => it.operand(id, key.ty, own == Level::Bits, level),
        };
        operand(self, a, left);
        match (factor, self.small_integer(b)) {
            (Some(factor), _) => self.show(format_args!(" << {}", factor.ilog2())),
            (_, Some(number @ ..0)) if operator == Add => self.show(format_args!(" - {}", -number)),
            _ => {
                self.put(text);
                let is_narrower = key.ty == Type::U64 && self.implicitly_widened(b).is_some();
                operand(
                    self,
                    b,
                    if is_narrower && operator == Add { Level::Product } else { right },
                );
            }
        }
        self.close(is_open);
    }

    /// `y + ~x` is `y - x - 1`.
    fn less_one(&self, a: Id, b: Id) -> Option<(Id, Id)> {
        [(a, b), (b, a)].into_iter().find_map(|(rest, other)| {
            let [inverted, ..] =
                self.values.applied(Not, other).filter(|_| self.is_inline(other))?;
            Some((rest, inverted)).filter(|_| self.values.bits(rest).is_none())
        })
    }

    fn shift(&mut self, id: Id, is_left: bool, level: Level) {
        let key = self.values.key(id);
        let ([a, count, _], ty) = (key.args, Ty::of(key.ty));
        // In C++, a count from the width on is undefined.
        if self.is_compilable && self.values.upper_bound(count) >= key.ty.bits().into() {
            let opcode = if is_left {
                format!("shl.b{}", ty.bits())
            } else {
                format!("shr.{}", suffix(key.ty))
            };
            return self.instruction(&opcode, ty, &[(a, ty), (count, Ty::WORD)]);
        }
        let is_open = self.open(Level::Shift, level);
        if is_left {
            self.operand(a, key.ty, false, Level::Prefix);
        } else {
            self.value(a, ty, Level::Prefix);
        }
        let is_long_literal =
            self.values.bits(a).is_some() && ty.bits() == u64::BITS && !self.is_compilable;
        self.put(if is_long_literal && self.small_integer(a).is_some() { "ll" } else { "" });
        self.put(if is_left { " << " } else { " >> " });
        self.operand(count, Type::U32, false, Level::Prefix);
        self.close(is_open);
    }

    /// Writes a condition, or its opposite.
    pub(super) fn condition(&mut self, id: Id, holds: bool, level: Level) {
        let key = self.values.key(id);
        let [a, b, c] = key.args;
        let op = if self.is_inline(id) { key.op } else { Op::Copy };
        if op != Op::Copy {
            self.note_row_of(id);
        }
        match op {
            Op::Copy if self.is_flipped(id) => {
                let is_open = holds && self.open(Level::Prefix, level);
                self.put(if holds { "!" } else { "" });
                self.variable(id);
                self.close(is_open);
            }
            Op::Apply(Not) => self.condition(a, !holds, level),
            Op::Apply(operator @ (And | Or)) => {
                let own = if (operator == And) == holds { Level::And } else { Level::Or };
                let is_open = self.open(own, level);
                for (operand, text) in
                    [(a, if own == Level::And { " && " } else { " || " }), (b, "")]
                {
                    let is_chain = self.joins(operand, holds) == Some(own);
                    self.condition(operand, holds, if is_chain { own } else { Level::Comparison });
                    self.put(text);
                }
                self.close(is_open);
            }
            Op::Apply(Xor) => {
                let is_open = self.open(Level::Comparison, level);
                self.condition(a, true, Level::Prefix);
                self.put(if holds { " != " } else { " == " });
                self.condition(b, true, Level::Prefix);
                self.close(is_open);
            }
            Op::Apply(Compare(test)) => {
                let test = if holds { test } else { test.opposite() };
                if key.ty.is_float() {
                    self.compare_floats(id, test, level)
                } else {
                    self.compare(id, test, level)
                }
            }
            _ => {
                let is_open = !holds && self.open(Level::Prefix, level);
                self.put(if holds { "" } else { "!" });
                let ty = Ty::of(key.ty);
                match op {
                    Op::Apply(Carry) => self.call("carry", &[(a, ty), (b, ty), (c, ty)]),
                    Op::Apply(NeedsSlowDivision) => {
                        self.call("needs_slow_division", &[(a, ty), (b, ty)])
                    }
                    _ => self.plain(id, if holds { level } else { Level::Prefix }),
                }
                self.close(is_open);
            }
        }
    }

    /// The level of `&&` or `||`, if the condition is written with one.
    fn joins(&self, id: Id, holds: bool) -> Option<Level> {
        match self.values.op(id) {
            _ if !self.is_inline(id) => None,
            Op::Apply(Not) => self.joins(self.values.key(id).args[0], !holds),
            Op::Apply(operator @ (And | Or)) => {
                Some(if (operator == And) == holds { Level::And } else { Level::Or })
            }
            _ => None,
        }
    }

    fn compare(&mut self, id: Id, test: Comparison, level: Level) {
        let key = self.values.key(id);
        let ([a, b, _], ty) = (key.args, Ty::of(key.ty));
        if let Some(flag) =
            self.flag_in(a).filter(|_| self.values.bits(b) == Some(0) && test.less == test.greater)
        {
            self.put(if test.equal { "!" } else { "" });
            return self.plain(flag, Level::Prefix);
        }
        // What changes goes on the left.
        let is_fixed = |id| matches!(self.values.op(id), Op::Parameter(..) | Op::Dimension(_));
        let is_swapped = is_fixed(a) && !is_fixed(b) && self.values.bits(b).is_none();
        let (a, b, test) = if is_swapped { (b, a, swapped(test)) } else { (a, b, test) };
        let is_open = self.open(Level::Comparison, level);
        let (of_a, of_b) = (self.type_of(a), self.type_of(b));
        let is_literal = self.values.bits(b).is_some();
        let is_null =
            self.values.bits(b) == Some(0) && of_a.bits() == u64::BITS && test.less == test.greater;
        if of_a.is_pointer()
            && (of_a == of_b && !is_literal || is_null)
            && (!self.is_compilable || is_null)
        {
            self.plain(a, Level::Sum);
            self.put(relation(test));
            self.value(b, of_a, Level::Sum);
        } else if test.less == test.greater {
            let is_mask = self.is_inline(a) && self.values.applied(And, a).is_some();
            let side = if key.ty.bits() < u32::BITS { Self::narrow_operand } else { Self::operand };
            side(self, a, key.ty, false, Level::Sum);
            self.put(relation(test));
            side(self, b, key.ty, is_mask, Level::Sum);
        } else if let Some(bound) = self.rounder_bound(b, key.ty, test) {
            self.value(a, ty, Level::Sum);
            self.put(relation(Comparison { equal: !test.equal, ..test }));
            self.integer_literal(bound, key.ty, false, Level::Sum);
        } else {
            if of_b == ty && !is_literal && self.values.extended(b).is_none() {
                self.beside(a, ty, Level::Sum)
            } else {
                self.value(a, ty, Level::Sum)
            }
            self.put(relation(test));
            self.beside(b, ty, Level::Sum);
        }
        self.close(is_open);
    }

    /// `x < 32` for `x <= 31`, and `x > 0` for `x >= 1`.
    fn rounder_bound(&self, bound: Id, ty: Type, test: Comparison) -> Option<u64> {
        let bound = self.small_integer(bound).filter(|&it| it >= 0 || ty.is_signed())?;
        if test.less == test.equal {
            return Some((bound + 1) as u64).filter(|_| bound >= -1 && (bound + 1) % 4 == 0);
        }
        Some(0).filter(|_| bound == 1)
    }

    /// C++ extends a byte or a short by its sign before it compares.
    fn narrow_operand(&mut self, id: Id, ty: Type, _: bool, level: Level) {
        self.value(id, Ty::of(ty), level);
    }
}

pub(super) fn relation(test: Comparison) -> &'static str {
    match (test.less, test.equal, test.greater) {
        (true, false, false) => " < ",
        (true, true, false) => " <= ",
        (false, false, true) => " > ",
        (false, true, true) => " >= ",
        (true, _, true) => " != ",
        _ => " == ",
    }
}
