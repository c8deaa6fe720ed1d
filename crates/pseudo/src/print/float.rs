//! Arithmetic on floats, doubles and halves.

use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Function, Mode, Rounding, Type};

use super::integer::relation;
use super::{Level, Printer};
use crate::helper::{Helper, suffix};
use crate::simplify::Library;
use crate::types::Ty;
use crate::value::{Id, Op, Values};

pub(super) fn ptx_rounding(rounding: Rounding) -> &'static str {
    [".rn", ".rz", ".rm", ".rp"][rounding as usize]
}

pub(super) fn cuda_rounding(rounding: Rounding) -> &'static str {
    ["rn", "rz", "rd", "ru"][rounding as usize]
}

/// Whether the function was built with `-ftz=true`, as far as its arithmetic shows.
pub(super) fn mostly_flushes(values: &Values, live: &[Id]) -> bool {
    let lead = live.iter().map(|&id| match values.key(id) {
        key if key.ty != Type::F32 => 0,
        key => match key.op {
            Op::Apply(FloatAdd(mode) | FloatMultiply(mode) | FusedMultiplyAdd(mode)) => {
                if mode.flushes { 1 } else { -1 }
            }
            Op::Apply(Flush) => 1,
            _ => 0,
        },
    });
    lead.sum::<i64>() > 0
}

impl Printer<'_> {
    /// Whether an operation in this mode is written with an operator.
    pub(super) fn is_plain(&self, mode: Mode, ty: Type) -> bool {
        mode.rounding == Rounding::NearestEven && mode.flushes == (self.flushes && ty == Type::F32)
    }

    /// The factors without their negations, and whether the product is negated.
    pub(super) fn without_signs<const N: usize>(&mut self, mut ids: [Id; N]) -> (bool, [Id; N]) {
        let mut is_negative = false;
        for id in &mut ids {
            let key = self.values.key(*id);
            if self.is_inline(*id)
                && key.ty.is_float()
                && matches!(key.op, Op::Apply(Negate) | Op::Packed(Negate))
            {
                self.note_row_of(*id);
                (*id, is_negative) = (key.args[0], !is_negative);
            }
        }
        (is_negative, ids)
    }

    pub(super) fn float(&mut self, id: Id, level: Level) {
        let (key, ty) = (self.values.key(id), self.natural[id]);
        let [a, b, _] = key.args;
        let pick = |names: [&'static str; 4]| match (key.ty, ty.lanes) {
            (Type::F32, _) => names[0],
            (Type::F64, _) => names[1],
            (_, 1) => names[2],
            _ => names[3],
        };
        let operator = match key.op {
            Op::Apply(operator) | Op::Packed(operator) => operator,
            Op::Library(Library::EarlierErf) if self.is_compilable => {
                return self.call_on_operands("earlier_erff", id, ty);
            }
            Op::Library(name) => return self.call_on_operands(name.text(), id, ty),
            Op::SquareRoot => {
                return self.call_on_operands(pick(["sqrtf", "sqrt", "", ""]), id, ty);
            }
            _ => {
                let is_open = self.open(Level::Product, level);
                self.value(a, ty, Level::Product);
                self.put(" / ");
                self.value(b, ty, Level::Prefix);
                return self.close(is_open);
            }
        };
        if key.ty.bits() == u8::BITS {
            // CUDA has no arithmetic on floats of 8 bits, but a half holds each of them exactly.
            let own = suffix(key.ty);
            let ptx = format!(
                "{{ .reg .b32 t; cvt.rn.f16x2.{own}x2 t, %1; \
                 cvt.rn.satfinite.relu.{own}x2.f16x2 %0, t; }}"
            );
            return self.helper_call(&format!("relu_{own}"), ptx, ty, &[(a, ty)]);
        }
        let name = match operator {
            FloatAdd(mode) | FloatMultiply(mode) | FusedMultiplyAdd(mode) => {
                return self.arithmetic(id, operator, mode, level);
            }
            Negate => {
                let is_open = self.open(Level::Prefix, level);
                self.put("-");
                self.value(a, ty, Level::Postfix);
                return self.close(is_open);
            }
            Flush if self.flushes && key.ty == Type::F32 => return self.value(a, ty, level),
            Flush => "flush",
            Absolute => pick(["fabsf", "fabs", "__habs", "__habs2"]),
            Min => pick(["fminf", "fmin", "__hmin", "__hmin2"]),
            Max => pick(["fmaxf", "fmax", "__hmax", "__hmax2"]),
            MinOrNan => pick(["", "", "__hmin_nan", "__hmin2_nan"]),
            MaxOrNan => pick(["", "", "__hmax_nan", "__hmax2_nan"]),
            Saturate => pick(["__saturatef", "", "", ""]),
            Round(mode) if !mode.flushes || self.flushes => pick(match mode.rounding {
                Rounding::NearestEven => ["rintf", "rint", "hrint", ""],
                Rounding::TowardZero => ["truncf", "trunc", "htrunc", ""],
                Rounding::Down => ["floorf", "floor", "hfloor", ""],
                Rounding::Up => ["ceilf", "ceil", "hceil", ""],
            }),
            _ => "",
        };
        if name.is_empty() {
            self.by_ptx(id, operator)
        } else {
            self.call_on_operands(name, id, ty)
        }
    }

    /// What CUDA has no function for.
    fn by_ptx(&mut self, id: Id, operator: Operator) {
        let (key, ty) = (self.values.key(id), self.natural[id]);
        let own = format!("{}{}", suffix(key.ty), if ty.lanes == 2 { "x2" } else { "" });
        let mode = |mode: Mode| {
            format!("{}{}", ptx_rounding(mode.rounding), if mode.flushes { ".ftz" } else { "" })
        };
        let opcode = match operator {
            FloatAdd(it) => format!("add{}.{own}", mode(it)),
            FloatMultiply(it) => format!("mul{}.{own}", mode(it)),
            FusedMultiplyAdd(it) => format!("fma{}.{own}", mode(it)),
            MinOrNan => format!("min.NaN.{own}"),
            MaxOrNan => format!("max.NaN.{own}"),
            Saturate => format!("cvt.sat.{own}.{own}"),
            Round(it) => format!("cvt{}i.ftz.{own}.{own}", ptx_rounding(it.rounding)),
            Approximate(function) => return self.approximation(id, function),
            _ => return,
        };
        let arguments: Vec<_> = self.values.operands(id).iter().map(|&it| (it, ty)).collect();
        self.instruction(&opcode, ty, &arguments);
    }

    fn approximation(&mut self, id: Id, function: Function) {
        let (key, ty) = (self.values.key(id), self.natural[id]);
        let name = match function {
            Function::Reciprocal => "rcp",
            Function::ReciprocalRoot => "rsqrt",
            Function::Root => "sqrt",
            Function::Exp2 => "ex2",
            Function::Log2 => "lg2",
            Function::Tanh => "tanh",
            // PTX has these only with the product that turns radians into turns.
            Function::Sine | Function::Cosine => {
                let name = if function == Function::Sine { "sin_of_turns" } else { "cos_of_turns" };
                self.need(name, &Helper::Missing, &[], &[], true);
                return self.call_on_operands(name, id, ty);
            }
        };
        let flush = if key.ty == Type::F16 || function == Function::Tanh { "" } else { ".ftz" };
        let ptx = format!("{name}.approx{flush}.{} %0, %1;", suffix(key.ty));
        self.helper_call(&format!("{name}_approx"), ptx, ty, &[(key.args[0], ty)]);
    }

    fn arithmetic(&mut self, id: Id, operator: Operator, mode: Mode, level: Level) {
        let (key, ty) = (self.values.key(id), self.natural[id]);
        let [a, b, c] = key.args;
        let is_half = key.ty.bits() == u16::BITS;
        let has_operator = !self.is_compilable || matches!(operator, FloatAdd(_)) && !is_half;
        if !self.is_plain(mode, key.ty) || !has_operator {
            return if mode.flushes {
                self.by_ptx(id, operator)
            } else {
                self.intrinsic(id, operator, mode)
            };
        }
        let own = if matches!(operator, FloatMultiply(_)) { Level::Product } else { Level::Sum };
        let is_open = self.open(own, level);
        match operator {
            FloatMultiply(_) => self.product(a, b, ty),
            FloatAdd(_) => {
                // A longer sum goes first, so that a chain needs no brackets.
                let is_second = self.is_sum(b) && !self.is_sum(a)
                    || self.without_signs([a]).0
                        && self.values.bits(b) != Some(ty.scalar.sign_bit());
                let [a, b] = if is_second { [b, a] } else { [a, b] };
                self.addend(a, ty, Level::Sum);
                self.signed_addend(b, ty);
            }
            _ => {
                let (is_negative, [x, y]) = self.without_signs([a, b]);
                if is_negative || self.is_sum(c) && !self.is_sum(x) && !self.is_sum(y) {
                    self.addend(c, ty, Level::Sum);
                    self.put(if is_negative { " - " } else { " + " });
                    self.product(x, y, ty);
                } else {
                    self.product(x, y, ty);
                    self.signed_addend(c, ty);
                }
            }
        }
        self.close(is_open);
    }

    /// CUDA's names for an operation that rounds in a given way, and is never fused with another.
    fn intrinsic(&mut self, id: Id, operator: Operator, mode: Mode) {
        let ty = self.natural[id];
        let verb = match operator {
            FloatAdd(_) => "add",
            FloatMultiply(_) => "mul",
            _ => "fma",
        };
        let (rounding, pair) = (cuda_rounding(mode.rounding), if ty.lanes == 2 { "2" } else { "" });
        let name = match (ty.scalar, verb) {
            (Type::F32, "fma") => format!("__fmaf_{rounding}"),
            (Type::F64, "fma") => format!("__fma_{rounding}"),
            (_, "fma") => format!("__hfma{pair}"),
            (Type::F32, _) => format!("__f{verb}_{rounding}"),
            (Type::F64, _) => format!("__d{verb}_{rounding}"),
            _ => format!("__h{verb}{pair}_rn"),
        };
        self.call_on_operands(&name, id, ty);
    }

    fn is_sum(&self, id: Id) -> bool {
        let (Op::Apply(operator) | Op::Packed(operator)) = self.values.op(id) else { return false };
        self.is_inline(id) && matches!(operator, FloatAdd(_) | FusedMultiplyAdd(_))
    }

    pub(super) fn product(&mut self, a: Id, b: Id, ty: Ty) {
        let is_parameter = |id| matches!(self.values.op(id), Op::Parameter(..));
        let [a, b] = if is_parameter(b)
            && !self.values.key(a).is_leaf()
            && self.plan.width(self.values, a) < 12
        {
            [b, a]
        } else {
            [a, b]
        };
        self.value(a, ty, Level::Product);
        self.put(" * ");
        self.value(b, ty, Level::Prefix);
    }

    /// A product that is rounded before it is added must not look like part of a multiply-add.
    pub(super) fn addend(&mut self, id: Id, ty: Ty, level: Level) {
        let key = self.values.key(id);
        let is_product = matches!(key.op, Op::Apply(FloatMultiply(mode)) | Op::Packed(FloatMultiply(mode)) if self.is_plain(mode, key.ty));
        if is_product && self.is_inline(id) && !self.is_compilable {
            self.put("(");
            self.value(id, ty, Level::Any);
            return self.put(")");
        }
        self.value(id, ty, level);
    }

    fn signed_addend(&mut self, id: Id, ty: Ty) {
        let negative = self
            .values
            .bits(id)
            .filter(|&bits| ty.bits() >= u32::BITS && ty.lanes == 1 && ty.scalar.float(bits) < 0.0);
        if let Some(bits) = negative {
            self.put(" - ");
            return self.float_literal(bits ^ ty.scalar.sign_bit(), ty.scalar, Level::Product);
        }
        let (is_negative, [id]) = self.without_signs([id]);
        self.put(if is_negative { " - " } else { " + " });
        self.addend(id, ty, Level::Product);
    }

    pub(super) fn compare_floats(&mut self, id: Id, test: Comparison, level: Level) {
        let key = self.values.key(id);
        let ([a, b, _], ty) = (key.args, Ty::of(key.ty));
        // C++ has `!=` and the comparisons that fail for a NaN.
        let is_direct = |test: Comparison| test.unordered == (test.less && test.greater);
        let is_order = test.less == test.equal && test.equal == test.greater;
        let is_apart =
            test.less && test.greater && !test.equal || !test.less && !test.greater && test.equal;
        let has_operator = !is_order && (is_direct(test) || !is_apart);
        let is_negated = if is_order {
            !test.unordered
        } else {
            !is_direct(test) && (has_operator || test.equal)
        };
        let is_open = self.open(
            if is_negated || !has_operator { Level::Prefix } else { Level::Comparison },
            level,
        );
        self.put(if is_negated { "!" } else { "" });
        if is_order && a == b && !self.is_compilable {
            self.call("isnan", &[(a, ty)]);
        } else if !has_operator {
            self.call_on_operands(
                if is_order { "is_unordered" } else { "is_less_or_greater" },
                id,
                ty,
            );
        } else {
            self.put(if is_negated { "(" } else { "" });
            self.value(a, ty, Level::Sum);
            self.put(relation(if is_negated { test.opposite() } else { test }));
            self.value(b, ty, Level::Sum);
            self.close(is_negated);
        }
        self.close(is_open);
    }
}
