//! Conversions. Where an opcode names two types of one kind, the result's comes first.

use cubinscope_sass::Modifier::{self, *};

use super::float::MODES;
use super::integer::clamp;
use super::operands::{Lifter, require};
use crate::Operator::*;
use crate::{Expr, Type};

const TYPES: [Modifier; 14] =
    [U8, S8, U16, S16, U32, S32, U64, S64, E4M3, E5M2, F16, BF16, F32, F64];

impl Lifter<'_> {
    pub fn integer_to_float(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &MODES])?;
        self.convert(self.integer_type(), self.float_type())
    }

    pub fn float_to_integer(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &MODES, &[NTZ]])?;
        let (from, to) = (self.float_type(), self.integer_type());
        // `.NTZ` turns a NaN into 0, which is what `Convert` does for just these types.
        require(self.has(NTZ) == (from.bits().max(to.bits()) < u64::BITS))?;
        self.convert(from, to)
    }

    pub fn float_to_float(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &MODES])?;
        let (to, from) = (self.types().next()?, self.types().nth(1)?);
        self.convert(from, to)
    }

    pub fn round(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &MODES])?;
        let ty = self.float_type();
        let (to, value) = (self.target()?, self.source(ty)?);
        self.assign(to, Expr::apply(Round(self.mode()), ty, [value]))
    }

    pub fn narrow(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &[SAT]])?;
        require(self.has(SAT))?;
        let (ty, from) = (self.types().next()?, self.types().nth(1)?);
        let (to, value) = (self.target()?, self.source(from)?);
        self.assign(to, clamp(value, from, ty))
    }

    /// Converts two numbers, a above b. If they fill only half a word, c gives the other half.
    pub fn pack_floats(&mut self) -> Option<()> {
        let forms = [MERGE_C, PACK_AB, PACK_AB_MERGE_C, UNPACK_B, UNPACK_B_MERGE_C];
        self.allow(&[&TYPES, &MODES, &forms, &[RELU, SATFINITE]])?;
        let (ty, from) = (self.type_or(Type::F16), self.types().nth(1).unwrap_or(Type::F32));
        let to = self.target()?;
        if self.has(MERGE_C) {
            // One number alone. ptxas was seen to merge only zeros with it.
            let value = Expr::apply(Convert(from, self.mode()), ty, [self.source(from)?]);
            require(from == Type::F32 && ty.bits() == u16::BITS && self.next()?.is_zero())?;
            return self.assign(to, self.limited(value));
        }
        let [high, low] = if from == Type::F32 {
            [self.source(from)?, self.source(from)?]
        } else {
            let both = self.source(from.doubled())?;
            [both.clone().part(from, 1), both.part(from, 0)]
        };
        let convert = |value| self.limited(Expr::apply(Convert(from, self.mode()), ty, [value]));
        let mut packed = convert(low).join(convert(high));
        if ty.bits() == u8::BITS {
            packed = packed.join(self.source(Type::U16)?);
        }
        self.assign(to, packed)
    }

    /// The same for integers, which saturate.
    pub fn pack_integers(&mut self) -> Option<()> {
        self.allow(&[&TYPES, &MODES, &[SAT, NTZ]])?;
        let (ty, from) = (self.types().next()?, self.types().nth(1)?);
        require(self.has(if from.is_float() { NTZ } else { SAT }) && ty.bits() <= u16::BITS)?;
        let (to, high, low) = (self.target()?, self.source(from)?, self.source(from)?);
        let [low, high] = [low, high].map(|value| {
            if from.is_float() {
                return Expr::apply(Convert(from, self.mode()), ty, [value]);
            }
            clamp(value, from, ty)
        });
        let (packed, rest) = (low.join(high), self.source(Type::U16)?);
        self.assign(to, if ty.bits() == u8::BITS { packed.join(rest) } else { packed })
    }

    fn convert(&mut self, from: Type, ty: Type) -> Option<()> {
        let (to, value) = (self.target()?, self.source(from)?);
        self.assign(to, Expr::apply(Convert(from, self.mode()), ty, [value]))
    }

    fn float_type(&self) -> Type {
        self.types().find(|ty| ty.is_float()).unwrap_or(Type::F32)
    }

    fn integer_type(&self) -> Type {
        self.types().find(|ty| !ty.is_float()).unwrap_or(Type::S32)
    }
}
