//! Logic, shifts and bit fields.

use cubinscope_sass::Modifier::*;

use super::operands::{Lifter, require};
use crate::Operator::*;
use crate::{Comparison, Expr, Type};

impl Lifter<'_> {
    /// The predicate in front says whether the result is not zero.
    pub fn logic(&mut self) -> Option<()> {
        self.allow(&[&[LUT, PAND]])?;
        let (is_set, to) = (self.optional_target(), self.target()?);
        let inputs = self.sources(Type::U32, 3)?;
        let value = truth_table(self.integer()? as u8, Type::U32, &inputs);
        let other = self.predicate_or(Expr::FALSE)?;
        let test = value.clone().compare(Comparison::DIFFERENT, Expr::word(0));
        self.assign(is_set, test.with(if self.has(PAND) { And } else { Or }, other))?;
        self.assign(to, value)
    }

    /// `SHF d, low, count, high` shifts `high:low`, and keeps its low word or, with `.HI`, its high one.
    pub fn funnel_shift(&mut self) -> Option<()> {
        self.allow(&[&[L, R, W, HI, U32, S32, U64, S64]])?;
        let (ty, to) = (self.type_or(Type::U32), self.target()?);
        let [low, mut count, high] = self.sources(Type::U32, 3)?.try_into().ok()?;
        let operator = if self.has(L) { ShiftLeft } else { ShiftRight };
        if self.has(W) {
            count = count.with(And, Expr::word(ty.bits() - 1));
        }
        if ty.bits() == u32::BITS {
            if self.has(L) != self.has(HI) {
                let word = if self.has(L) { low } else { high };
                return self.assign(to, Expr::apply(operator, ty, [word, count]));
            }
            if !self.has(W) {
                count = count.with(Min, Expr::word(u32::BITS));
            }
        }
        let wide = if ty.is_signed() { Type::S64 } else { Type::U64 };
        let shifted = Expr::apply(operator, wide, [low.join(high), count]);
        self.assign(to, shifted.part(Type::U32, self.has(HI).into()))
    }

    pub fn permute(&mut self) -> Option<()> {
        // The four selectors of each mode, of which the operand's low bits pick one.
        const MODES: [(cubinscope_sass::Modifier, u64); 2] =
            [(F4E, 0x6543_5432_4321_3210), (B4E, 0x0123_7012_6701_5670)];
        self.allow(&[&[F4E, B4E]])?;
        let to = self.target()?;
        let [low, mut selector, high] = self.sources(Type::U32, 3)?.try_into().ok()?;
        if let Some(selectors) = self.choose(&MODES) {
            let position = selector.with(And, Expr::word(3)).with(Multiply, Expr::word(u16::BITS));
            selector =
                Expr::Literal(Type::U64, selectors).with(ShiftRight, position).part(Type::U32, 0);
        }
        self.assign(to, Expr::apply(Permute, Type::U32, [low, high, selector]))
    }

    /// With `.SH`, the shift that would move the bit to the top.
    pub fn highest_bit(&mut self) -> Option<()> {
        self.allow(&[&[U32, SH]])?;
        let (ty, to) = (self.type_or(Type::S32), self.target()?);
        self.unused_targets()?;
        let mut position = Expr::apply(HighestBit, ty, [self.source(ty)?]);
        if self.has(SH) {
            let is_none = position.clone().compare(Comparison::EQUAL, Expr::word(u32::MAX));
            let shift = Expr::word(u32::BITS - 1).with(Subtract, position);
            position = is_none.select(Expr::word(u32::MAX), shift);
        }
        self.assign(to, position)
    }

    pub fn bit_mask(&mut self) -> Option<()> {
        self.allow(&[&[W]])?;
        let (to, position, length) = (self.target()?, self.bit_count()?, self.bit_count()?);
        self.assign(to, low_ones(length).with(ShiftLeft, position))
    }

    pub fn extend_field(&mut self) -> Option<()> {
        self.allow(&[&[W, U32]])?;
        let (to, value, length) = (self.target()?, self.source(Type::U32)?, self.bit_count()?);
        if self.has(U32) {
            return self.assign(to, value.with(And, low_ones(length)));
        }
        let rest = Expr::word(u32::BITS).with(Subtract, length.with(Min, Expr::word(u32::BITS)));
        let at_top = value.with(ShiftLeft, rest.clone());
        self.assign(to, Expr::apply(ShiftRight, Type::S32, [at_top, rest]))
    }

    fn bit_count(&mut self) -> Option<Expr> {
        require(!self.at_predicate())?;
        let count = self.source(Type::U32)?;
        Some(if self.has(W) { count.with(And, Expr::word(u32::BITS - 1)) } else { count })
    }
}

fn low_ones(count: Expr) -> Expr {
    Expr::word(u32::MAX).with(ShiftLeft, count).then(Not)
}

/// The tables of the three inputs themselves.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// A formula for a truth table, by splitting it on one input at a time.
pub(super) fn truth_table(table: u8, ty: Type, inputs: &[Expr]) -> Expr {
    let formula = |table| truth_table(table, ty, inputs);
    let mut general = None;
    for (input, ones) in inputs.iter().zip(INPUTS) {
        let distance = ones.trailing_zeros();
        let if_set = table & ones | (table & ones) >> distance;
        let if_clear = table & !ones | (table & !ones) << distance;
        let (set, clear) = (|| input.clone(), || input.clone().then(Not));
        return match (if_set, if_clear) {
            _ if if_set == if_clear => continue,
            (_, 0) => set().with(And, formula(if_set)),
            (0, _) => clear().with(And, formula(if_clear)),
            (u8::MAX, _) => set().with(Or, formula(if_clear)),
            (_, u8::MAX) => clear().with(Or, formula(if_set)),
            _ if if_set == !if_clear => set().with(Xor, formula(if_clear)),
            _ => {
                // An input that chooses between the two others gives the shortest formula.
                let chooses = INPUTS.contains(&if_set) && INPUTS.contains(&if_clear);
                if general.is_none() || chooses {
                    general = Some((input, if_set, if_clear));
                }
                continue;
            }
        };
    }
    let Some((input, if_set, if_clear)) = general else {
        return Expr::literal(ty, if table == 0 { 0 } else { u64::MAX });
    };
    let when_clear = input.clone().then(Not).with(And, formula(if_clear));
    input.clone().with(And, formula(if_set)).with(Or, when_clear)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_of_the_inputs_own_tables_gives_its_table() {
        let inputs = INPUTS.map(|ones| Expr::Literal(Type::U8, ones.into()));
        for table in 0..=u8::MAX {
            assert_eq!(truth_table(table, Type::U8, &inputs).bits(), Some(table.into()));
        }
    }
}
