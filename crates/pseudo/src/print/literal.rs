//! Numbers, and the other values that need no statement.

use cubinscope_sass::SpecialRegister;
use cubinscope_semantics::Type;

use super::{Level, Printer};
use crate::driver;
use crate::helper::Helper;
use crate::types::Ty;
use crate::value::{Hardware, Id, signed};

/// An integer of a greater magnitude is written in hexadecimal, unless it is round in decimal.
const LARGEST_DECIMAL: i64 = 1 << 20;

impl Printer<'_> {
    /// A literal as a signed number, if it is written in decimal.
    pub(super) fn small_integer(&self, id: Id) -> Option<i64> {
        let number = signed(self.values.ty(id)).extend(self.values.bits(id)?) as i64;
        Some(number)
            .filter(|it| it.unsigned_abs() <= LARGEST_DECIMAL as u64 || it % 10_000 == 0 && *it > 0)
    }

    /// What is undefined is written as 0.
    pub(super) fn literal(&mut self, id: Id, ty: Ty, level: Level) {
        let bits = self.values.bits(id).unwrap_or(0);
        match ty.scalar {
            _ if ty.is_pointer() && bits == 0 => self.put("nullptr"),
            _ if ty.is_pointer() => self.show(format_args!("reinterpret_cast<{ty}>({bits:#x})")),
            Type::Bool => self.put(if bits == 0 { "false" } else { "true" }),
            Type::F16 | Type::BF16 => self.half_literal(bits, ty),
            _ if ty.lanes > 1 => self.show(format_args!("{ty}{{}}")),
            Type::F32 | Type::F64 => self.float_literal(bits, ty.scalar, level),
            scalar => self.integer_literal(bits & scalar.mask(), scalar, false, level),
        }
    }

    pub(super) fn integer_literal(&mut self, bits: u64, ty: Type, is_mask: bool, level: Level) {
        const LARGEST_PLAIN_MASK: u64 = 63;
        let number = ty.integer(bits);
        let is_decimal = if is_mask {
            bits <= LARGEST_PLAIN_MASK
        } else {
            number.unsigned_abs() <= LARGEST_DECIMAL as u128 || number > 0 && number % 10_000 == 0
        };
        let needs_cast = self.is_compilable && ty.bits() != u32::BITS
            || !is_decimal && number < 0 && (self.is_compilable || !is_mask);
        if needs_cast {
            self.show(format_args!("{}(", Ty::of(ty)));
        }
        let is_open = !needs_cast && is_decimal && number < 0 && self.open(Level::Prefix, level);
        if is_decimal {
            self.put(itoa::Buffer::new().format(number as i64));
        } else {
            self.show(format_args!("{bits:#x}"));
        }
        self.put(if self.is_compilable && ty == Type::U32 { "u" } else { "" });
        self.close(needs_cast || is_open);
    }

    pub(super) fn float_literal(&mut self, bits: u64, ty: Type, level: Level) {
        let (number, is_single) = (ty.float(bits), ty == Type::F32);
        let name = match (ty, bits & !ty.sign_bit()) {
            (Type::F32, 0x7fc0_0000) | (Type::F64, 0x7ff8_0000_0000_0000) => "NAN",
            (Type::F32, 0x7f7f_ffff) => "FLT_MAX",
            (Type::F32, 0x0080_0000) => "FLT_MIN",
            (Type::F64, 0x7fef_ffff_ffff_ffff) => "DBL_MAX",
            _ if number.is_infinite() => "INFINITY",
            _ => "",
        };
        let has_name = !name.is_empty() && !self.is_compilable;
        if !has_name && !number.is_finite() {
            let function = if is_single { "__uint_as_float" } else { "__longlong_as_double" };
            return self.show(format_args!("{function}({bits:#x})"));
        }
        let is_negative = bits & ty.sign_bit() != 0;
        let is_open = is_negative && self.open(Level::Prefix, level);
        if has_name {
            self.put(if is_negative { "-" } else { "" });
            self.put(name);
        } else {
            // Finding the shortest digits is slow, and unrolled code repeats its numbers.
            let digits = self.floats.entry((bits, is_single)).or_insert_with(|| {
                if is_single { format!("{:?}f", number as f32) } else { format!("{number:?}") }
            });
            self.lines.text += digits;
        }
        self.close(is_open);
    }

    fn half_literal(&mut self, bits: u64, ty: Ty) {
        let halves = [bits & Type::U16.mask(), bits >> u16::BITS].map(|half| ty.scalar.float(half));
        if self.is_compilable || halves.iter().any(|half| half.is_nan()) {
            return self
                .show(format_args!("bit_cast<{ty}>({}({bits:#x}))", Ty::of(ty.bits_type())));
        }
        self.show(format_args!("{ty}("));
        for (at, &half) in halves[..ty.lanes.into()].iter().enumerate() {
            self.put(if at == 0 { "" } else { ", " });
            self.float_literal(Type::F32.float_bits(half), Type::F32, Level::Any);
        }
        self.put(")");
    }

    pub(super) fn special(&mut self, register: SpecialRegister) {
        use SpecialRegister::*;
        let axis = |axis: u8| ["x", "y", "z"][usize::from(axis)];
        let name = match register {
            ThreadIndex(along) => return self.show(format_args!("threadIdx.{}", axis(along))),
            BlockIndex(along) => return self.show(format_args!("blockIdx.{}", axis(along))),
            LaneId => "laneid",
            LanesEqual => "lanemask_eq",
            LanesBelow => "lanemask_lt",
            LanesUpTo => "lanemask_le",
            LanesAbove => "lanemask_gt",
            LanesFrom => "lanemask_ge",
            _ => "cluster_ctarank",
        };
        self.read_register(name);
    }

    pub(super) fn hardware(&mut self, register: Hardware) {
        let name = match register {
            Hardware::Warp => return self.read_register("warpid"),
            Hardware::Warps => return self.read_register("nwarpid"),
            Hardware::TotalShared => return self.read_register("total_smem_size"),
            Hardware::AggregateShared => return self.read_register("aggr_smem_size"),
            Hardware::ClusterY => return self.read_register("clusterid.y"),
            Hardware::ClusterZ => return self.read_register("clusterid.z"),
            // PTX cannot ask. With 0, the fence is the system's, which includes the GPU's.
            Hardware::IsAliasFenceLocal => {
                let ptx = "mov.u32 %0, 0;".to_owned();
                return self.helper_call("is_alias_fence_local", ptx, Ty::WORD, &[]);
            }
            Hardware::VirtualId => "sr_virtid",
            Hardware::VirtualConfiguration => "sr_virtcfg",
            Hardware::SharedSize if (80..90).contains(&self.program.section.code.sm()) => {
                return self.read_register("reserved_smem_offset_cap");
            }
            Hardware::SharedSize => "sr_smemsz",
            Hardware::ClusterSize => "sr_cgasize",
        };
        self.need(name, &Helper::Missing, &[], &[], true);
        self.call(name, &[]);
    }

    fn read_register(&mut self, register: &str) {
        let name = crate::helper::identifier(register);
        self.helper_call(&name, format!("mov.u32 %0, %%{register};"), Ty::WORD, &[]);
    }

    pub(super) fn bank(&mut self, id: Id, bank: u8) {
        let (offset, ty) = (self.values.key(id).args[0], self.natural[id]);
        let sm = self.program.section.code.sm();
        let known = self.values.bits(offset).filter(|_| bank == 0 && ty.is_integer());
        let has_variables = self.program.section.banks.whole(3).is_some();
        if let Some((name, ptx)) = known.and_then(|it| driver::word(sm, it as u32, has_variables)) {
            let mut word = |it: &mut Self, _| it.helper_call(&name, ptx.clone(), Ty::WORD, &[]);
            return self.cast(Ty::WORD, ty, Level::Postfix, &mut word);
        }
        self.need("constant_bank", &Helper::Missing, &[], &[], true);
        self.show(format_args!("constant_bank<{ty}>({bank}, "));
        self.operand(offset, Type::U32, true, Level::Any);
        self.put(")");
    }
}
