//! Finds the 64-bit arithmetic that pairs of registers and their carries stand for.
//!
//! A sum is taken apart into the addends of its low word and the terms of its high word. Any way of
//! pairing them gives the same sum, so a rule that guesses badly costs only readability.

use cubinscope_sass::Space;
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Comparison, Type};
use smallvec::SmallVec;

use super::swapped;
use crate::value::{Id, Op, Values, unsigned};

pub(super) type Terms = SmallVec<[Id; 8]>;

const WORD: u64 = 32;
/// How far a pair is looked for inside selects, logic and phis.
const DEPTH: u32 = 3;
pub(super) const MOST_TERMS: usize = 8;

impl Values {
    pub fn join(&mut self, low: Id, high: Id) -> Id {
        self.apply(Join, Type::U64, &[low, high])
    }

    pub(super) fn half_of_wide(&mut self, whole: Id, index: u8) -> Option<Id> {
        let key = self.key(whole);
        let [a, b, _] = key.args;
        if key.ty.is_float() && matches!(key.op, Op::Apply(_)) {
            return None;
        }
        if index == 0
            && let Some(&low) = self.low_halves.get(&whole)
            && self.is_available(low)
        {
            return Some(low);
        }
        match (key.op, index) {
            (Op::Apply(Convert(Type::S32, _)), 1) if key.ty == Type::U64 => {
                Some(self.with_bits(ShiftRight, Type::S32, a, WORD - 1))
            }
            (Op::Apply(Multiply), 0) if self.bits(b).is_some() => {
                let [a, b] = [a, b].map(|factor| self.part(factor, Type::U32, 0));
                Some(self.apply(Multiply, Type::U32, &[a, b]))
            }
            (Op::Apply(ShiftLeft), 0) => {
                let low = self.part(a, Type::U32, 0);
                Some(self.apply(ShiftLeft, Type::U32, &[low, b]))
            }
            (Op::Apply(ShiftRight), 1) => {
                let high = self.part(a, Type::U32, 1);
                let ty = if key.ty.is_signed() { Type::S32 } else { Type::U32 };
                Some(self.apply(ShiftRight, ty, &[high, b]))
            }
            (Op::Apply(Multiply), 1) => self.unsigned_quotient(whole, 0),
            (Op::Element(first), _) => Some(self.node(Op::Element(first + index), Type::U32, &[a])),
            _ => None,
        }
    }

    /// The two are certainly the halves of one value.
    pub(super) fn join_words(&mut self, low: Id, high: Id) -> Option<Id> {
        self.pair(low, high, DEPTH).or_else(|| self.combine(low, high, DEPTH))
    }

    /// The value with these halves, if there are signs that they belong together.
    pub fn known_pair(&mut self, low: Id, high: Id) -> Option<Id> {
        self.pair(low, high, DEPTH).filter(|_| self.bits(high) != Some(0))
    }

    fn pair(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        if let Some([whole, ..]) = self.applied(Part(1), high)
            && self.applied(Part(0), low).is_some_and(|it| it[0] == whole)
        {
            return Some(whole);
        }
        if let Some(&whole) = self.wholes.get(&(low, high))
            && self.is_available(whole)
        {
            return Some(whole);
        }
        if let (Some(low), Some(high)) = (self.bits(low), self.bits(high)) {
            return Some(self.literal(Type::U64, low | high << WORD));
        }
        if self.bits(high) == Some(0) {
            return Some(self.extend(low, Type::U32, Type::U64));
        }
        let (a, b) = (self.key(low), self.key(high));
        if b.ty == Type::S32 && self.with_literal(ShiftRight, high) == Some((low, WORD - 1)) {
            return Some(self.extend(low, Type::S32, Type::U64));
        }
        if let Some([whole, ..]) = self.applied(Part(1), high)
            && self.have_same_low_word(whole, low)
        {
            return Some(whole);
        }
        if let Some(extreme) = self.extreme_of_doubles(low, high) {
            return Some(extreme);
        }
        for (half, other, index) in [(high, low, 1), (low, high, 0)] {
            let Some([whole, ..]) = self.applied(Part(index), half) else { continue };
            let expected = self.part(whole, Type::U32, 1 - index);
            if self.same(expected, other) {
                return Some(whole);
            }
        }
        match (a.op, b.op) {
            (_, Op::Apply(Part(1))) if self.op(b.args[0]) == Op::Window(Space::Shared) => {
                let offset = self.extend(low, Type::U32, Type::U64);
                Some(self.binary(Add, b.args[0], offset))
            }
            (Op::Element(x), Op::Element(y)) if a.args == b.args && x % 2 == 0 && y == x + 1 => {
                Some(self.node(a.op, Type::U64, &a.args[..1]))
            }
            (Op::Parameter(p, x), Op::Parameter(q, y)) if p == q && x % 8 == 0 && y == x + 4 => {
                Some(self.leaf(a.op, Type::U64))
            }
            (Op::Constant, Op::Constant) => self.adjacent_constants(a.args[0], b.args[0]),
            (Op::Apply(Multiply), Op::Apply(ShiftRight)) => self.scaled_pair(low, high),
            (Op::Apply(Part(0) | Multiply), Op::Apply(Add | Subtract)) => {
                self.product_pair(low, high)
            }
            (Op::Apply(And), Op::Apply(Part(1)))
                if self.have_same_low_word(a.args[0], b.args[0]) =>
            {
                let mask = self.bits(a.args[1])? | u64::MAX << WORD;
                Some(self.with_bits(And, Type::U64, b.args[0], mask))
            }
            _ if depth > 0 && self.have_paired_operands(low, high, depth - 1) => {
                self.combine(low, high, depth)
            }
            _ => None,
        }
    }

    /// `DSETP.MIN` says which operand to pick, and whether both are NaN, so that the result is made quiet.
    fn extreme_of_doubles(&mut self, low: Id, high: Id) -> Option<Id> {
        let [is_first, first, second] = self.applied(Select, low)?;
        let [extreme, ..] = self.applied(Compare(Comparison::EQUAL), is_first)?;
        let key = self.key(extreme);
        if key.ty != Type::F64 || !matches!(key.op, Op::Apply(Min | Max)) {
            return None;
        }
        let [_, _, picked] = self.applied(Select, high)?;
        let [test, first_high, second_high] = self.applied(Select, picked)?;
        let operands = [self.pair(first, first_high, 1)?, self.pair(second, second_high, 1)?];
        Some(extreme).filter(|_| test == is_first && operands == key.args[..2])
    }

    fn adjacent_constants(&mut self, low: Id, high: Id) -> Option<Id> {
        let next = self.with_bits(Add, Type::U64, low, 4);
        let offset = self.with_literal(Add, low).map_or(0, |sum| sum.1);
        if next != high || !offset.is_multiple_of(8) {
            return None;
        }
        Some(self.node(Op::Constant, Type::U64, &[low]))
    }

    /// `x << n` below `x >> (32 - n)`.
    fn scaled_pair(&mut self, low: Id, high: Id) -> Option<Id> {
        let (value, count) = self.with_literal(ShiftRight, high)?;
        let scale = 1 << (WORD - count);
        let expected = self.with_bits(Multiply, Type::U32, value, scale);
        if !self.same(expected, low) {
            return None;
        }
        let wide = self.extend(value, self.key(high).ty, Type::U64);
        Some(self.with_bits(Multiply, Type::U64, wide, scale))
    }

    /// A wide product of low halves, with the products of high halves added to its high word.
    fn product_pair(&mut self, low: Id, high: Id) -> Option<Id> {
        let mut terms = self.signed_terms(high);
        let whole = self.take_high(low, &mut terms)?;
        Some(whole).filter(|_| terms.is_empty())
    }

    fn have_paired_operands(&mut self, low: Id, high: Id, depth: u32) -> bool {
        let (a, b) = (self.key(low), self.key(high));
        let examples = self.merge(low).zip(self.merge(high)).map(|(a, b)| (a.example, b.example));
        let mut is_pair =
            |low, high| self.bits(high).is_none() && self.pair(low, high, depth).is_some();
        match a.op {
            Op::Merge(_) => examples.is_some_and(|(low, high)| is_pair(low, high)),
            _ if a.op != b.op => false,
            Op::Apply(Select) if a.args[0] == b.args[0] => {
                is_pair(a.args[1], b.args[1]) || is_pair(a.args[2], b.args[2])
            }
            Op::Apply(Not) => is_pair(a.args[0], b.args[0]),
            Op::Apply(And | Or | Xor) => {
                is_pair(a.args[0], b.args[0]) || is_pair(a.args[1], b.args[1])
            }
            _ => false,
        }
    }

    /// Does to both halves at once what was done to each.
    fn combine(&mut self, low: Id, high: Id, depth: u32) -> Option<Id> {
        let (a, b) = (self.key(low), self.key(high));
        if let (Op::Merge(_), Op::Merge(_)) = (a.op, b.op) {
            return self.fuse_merges(low, high);
        }
        let Op::Apply(operator) = a.op else { return None };
        let first = usize::from(operator == Select);
        let is_bitwise = matches!(operator, Not | And | Or | Xor | Select);
        if a.op != b.op || !is_bitwise || a.args[..first] != b.args[..first] || depth == 0 {
            return None;
        }
        let (mut operands, count) = (a.args, self.operands(low).len());
        for (operand, high) in operands.iter_mut().zip(b.args).take(count).skip(first) {
            let low = *operand;
            let whole =
                self.pair(low, high, depth - 1).or_else(|| self.combine(low, high, depth - 1));
            *operand = whole.unwrap_or_else(|| self.node(Op::Apply(Join), Type::U64, &[low, high]));
        }
        let whole = self.apply(operator, Type::U64, &operands[..count]);
        self.wholes.insert((low, high), whole);
        Some(whole)
    }

    fn fuse_merges(&mut self, low: Id, high: Id) -> Option<Id> {
        let (a, b) = (self.merge(low)?, self.merge(high)?);
        // One that already has its sources is in use as it is.
        let are_free = a.sources.is_empty() && b.sources.is_empty();
        if low == high || a.site != b.site || self.block_of(low) != self.block_of(high) || !are_free
        {
            return None;
        }
        let (site, slots) = (a.site, (a.slots.0, Some(b.slots.0)));
        let whole = self.new_merge(site, slots, Type::U64, Id::UNDEFINED);
        self.nodes[whole].block = self.nodes[low].block;
        self.nodes[whole].fingerprint = self.nodes[low].fingerprint;
        self.redefine(low, Op::Apply(Part(0)), &[whole]);
        self.redefine(high, Op::Apply(Part(1)), &[whole]);
        Some(whole)
    }

    /// If the sum takes in the carries of another, the high half of the 64-bit sum that both make.
    pub fn with_carries(&mut self, sum: Id) -> Option<Id> {
        let mut terms = self.terms(sum);
        let (carry, mut lows) = self.take_carries(&mut terms)?;
        let mut wides = Terms::new();
        let mut unpaired = Terms::new();
        lows.retain(|low| self.bits(*low) != Some(0));
        for low in lows {
            match self.take_high(low, &mut terms) {
                Some(wide) => wides.push(wide),
                None => unpaired.push(low),
            }
        }
        let mut literal = 0u64;
        for list in [&mut unpaired, &mut terms].into_iter().zip([0, WORD]) {
            list.0.retain(|id| {
                literal = literal.wrapping_add(self.bits(*id).unwrap_or(0) << list.1);
                self.bits(*id).is_none()
            });
        }
        let zero = self.word(0);
        // Halves that were made in the same way most likely belong together.
        unpaired.retain(|low| {
            let is_twin = |&high: &Id| match (self.op(*low), self.op(high)) {
                (Op::Merge(_), Op::Merge(_)) => self.block_of(*low) == self.block_of(high),
                (a, b) => a == b && a == Op::Apply(Select),
            };
            let high = terms.iter().position(is_twin).map(|at| terms.remove(at));
            wides.extend(high.map(|high| self.join(*low, high)));
            high.is_none()
        });
        for low in unpaired {
            let inverted = self.applied(Not, low).map(|inner| inner[0]);
            let is_alike = |high: &Id| self.applied(Not, *high).is_some() == inverted.is_some();
            let high = terms.iter().position(is_alike).map(|at| terms.remove(at));
            wides.push(match (inverted, high) {
                (Some(inner), None) => {
                    // The high word of ~x is all ones, which the literal has to give.
                    literal = literal.wrapping_add(1 << WORD);
                    let wide = self.extend(inner, Type::U32, Type::U64);
                    self.apply(Not, Type::U64, &[wide])
                }
                _ => self.join(low, high.unwrap_or(zero)),
            });
        }
        for high in terms {
            wides.push(self.node(Op::Apply(Join), Type::U64, &[zero, high]));
        }
        let whole = self.wide_sum(wides, literal);
        let high = self.part(whole, Type::U32, 1);
        if let Some(&low) = self.low_halves.get(&carry)
            && self.is_available(low)
        {
            self.low_halves.entry(whole).or_insert(low);
            self.wholes.insert((low, high), whole);
        }
        Some(high)
    }

    /// `~x` is written as `-x - 1`, and `-x` comes after what it is taken from.
    fn wide_sum(&mut self, mut wides: Terms, mut literal: u64) -> Id {
        wides.sort_by_key(|&wide| self.applied(Not, wide).is_some());
        let mut sum = self.literal(Type::U64, 0);
        for wide in wides {
            sum = match self.applied(Not, wide) {
                Some([inner, ..]) => {
                    literal = literal.wrapping_sub(1);
                    self.apply(Subtract, Type::U64, &[sum, inner])
                }
                None => self.apply(Add, Type::U64, &[sum, wide]),
            };
        }
        self.with_bits(Add, Type::U64, sum, literal)
    }

    /// Removes all that one sum carries, and gives one of those carries and the sum's addends.
    fn take_carries(&mut self, terms: &mut Terms) -> Option<(Id, Terms)> {
        let carries = terms.iter().enumerate().filter_map(|(at, &term)| {
            let (carry, _) = self.extended(term).filter(|found| found.1 == Type::Bool)?;
            let (times, addends) = self.carried(carry)?;
            Some((at, carry, times, addends))
        });
        let carries: SmallVec<[_; 2]> = carries.collect();
        let (_, carry, _, addends) = carries.first()?.clone();
        let largest: u64 = addends.iter().map(|&addend| self.upper_bound(addend)).sum();
        let mut times: Vec<_> = carries.iter().map(|found| found.2).collect();
        times.sort_unstable();
        let are_alike = carries.iter().all(|found| found.3 == addends);
        let count = times.len() as u64;
        if !are_alike || count < largest >> WORD || !times.into_iter().eq(1..=count) {
            return None;
        }
        for found in carries.iter().rev() {
            terms.remove(found.0);
        }
        Some((carry, addends))
    }

    /// The words that are added, if the condition is that their sum overflows at least so many times.
    fn carried(&self, condition: Id) -> Option<(u64, Terms)> {
        let mut addends = Terms::new();
        let mut times = 1;
        if let Some(words) = self.applied(Carry, condition) {
            Some(()).filter(|_| self.key(condition).ty == Type::U32)?;
            addends.extend(words.into_iter().filter(|&word| self.bits(word) != Some(0)));
        } else {
            let &(limit, ref listed) = self.long_carries.get(&condition)?;
            times = limit;
            addends.extend_from_slice(listed);
        }
        addends.sort_unstable();
        Some((times, addends))
    }

    /// Removes the terms that make up the high half of `low`, and gives the whole.
    fn take_high(&mut self, low: Id, terms: &mut Terms) -> Option<Id> {
        if self.bits(low).is_some() {
            return None;
        }
        for at in 0..terms.len() {
            let is_plain = self.bits(terms[at]).is_none() && self.applied(Add, terms[at]).is_none();
            if is_plain && let Some(whole) = self.pair(low, terms[at], DEPTH - 1) {
                terms.remove(at);
                return Some(self.take_cross_products(whole, terms, false));
            }
        }
        None
    }

    pub(super) fn terms(&self, sum: Id) -> Terms {
        let mut terms = Terms::from_slice(&[sum]);
        let mut at = 0;
        while at < terms.len() && terms.len() < MOST_TERMS {
            if let Some([a, b, _]) = self.applied(Add, terms[at]) {
                terms[at] = a;
                terms.insert(at + 1, b);
            } else {
                at += 1;
            }
        }
        terms
    }

    /// `high == high ? low < low : high < high`, which is what `ISETP.EX` computes.
    pub fn compare_wide(
        &mut self,
        test: Comparison,
        ty: Type,
        highs: [Id; 2],
        low: Id,
    ) -> Option<Id> {
        let key = self.key(low);
        let Op::Apply(Compare(given)) = key.op else { return None };
        let [x, y, _] = key.args;
        let is_symmetric = test == swapped(test);
        let is_swapped = given != test
            || is_symmetric
                && (self.bits(highs[0]).is_some() && self.bits(y).is_some()
                    || self.known_pair(y, highs[0]).is_some()
                    || self.known_pair(x, highs[1]).is_some());
        if key.ty != Type::U32 || unsigned(ty) != Type::U32 || is_swapped && given != swapped(test)
        {
            return None;
        }
        let lows = if is_swapped { [y, x] } else { [x, y] };
        let operands = [0, 1].map(|side| self.join(lows[side], highs[side]));
        Some(self.apply(
            Compare(test),
            if ty.is_signed() { Type::S64 } else { Type::U64 },
            &operands,
        ))
    }
}
