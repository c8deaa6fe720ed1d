//! The counter that ends a loop, and the number of rounds where its start and its bound are constants.
//!
//! The search goes backwards from the branch that leaves the loop: to the comparison behind its
//! predicate, and from there through additions and moves to constants, or to a register that each
//! round takes over from the one before.

use cubinscope_sass::{
    Instruction, Mnemonic, Modifier, Moved, Name, Operand, Register, RegisterFile, SpecialRegister,
};

use super::LoopBody;
use crate::flow::Transfer;

/// How many instructions are followed for one value. Each costs a walk over a register's live range.
const MOST_STEPS: u32 = 12;

/// A register that each round adds a constant to, and that decides whether there is another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub register: Register,
    pub step: i64,
    /// How often the loop's first instruction runs, each time that the loop is entered.
    pub trip_count: Option<u64>,
}

/// `offset`, plus what `counter` holds at the start of a round. Only the low `bits` bits are known.
#[derive(Clone, Copy)]
struct Term {
    counter: Option<Register>,
    offset: u64,
    bits: u32,
}

/// The comparison that decides whether to leave.
struct Test {
    row: usize,
    /// The outcome for which the loop goes on.
    goes_on_if: bool,
}

impl LoopBody<'_> {
    /// The row that computes whether to leave the loop, at its last exit.
    pub fn exit_test(&self) -> Option<usize> {
        Some(self.last_test()?.row)
    }

    pub fn counter(&self) -> Option<Counter> {
        let test = self.last_test()?;
        let comparison = self.code.get(test.row)?;
        let (relation, [left, right]) = Relation::of(&comparison)?;
        let [left, right] = [left, right].map(|operand| self.value(test.row, operand, MOST_STEPS));
        let (counted, bound, relation) = match (left, right) {
            (Some(left), _) if left.counter.is_some() => (left, right, relation),
            (_, Some(right)) => (right, left, relation.mirrored()),
            _ => return None,
        };
        let register = counted.counter?;
        let (step, start) = self.step_and_start(register)?;

        let is_wide = comparison.has(Modifier::U64) || comparison.has(Modifier::S64);
        let is_signed = !comparison.has(Modifier::U64) && !comparison.has(Modifier::U32);
        let bits = if is_wide { u64::BITS } else { u32::BITS };
        let is_constant = |term: &Term| term.counter.is_none() && term.bits >= bits;
        let is_only_exit = self.exits().count() == 1 && !self.has_side_entrance();
        let mut trip_count = None;
        if let (Some(start), Some(bound)) = (start.filter(is_constant), bound.filter(is_constant))
            && counted.bits.min(step.bits) >= bits
            && is_only_exit
        {
            let range = Range { bits, is_signed };
            let relation = if test.goes_on_if { relation } else { relation.negated() };
            let first = range.read(start.offset.wrapping_add(counted.offset));
            let step = Range { bits, is_signed: true }.read(step.offset);
            trip_count = relation.rounds(first, step, range.read(bound.offset), range);
        }
        let step = Range { bits: step.bits, is_signed: true }.read(step.offset) as i64;
        Some(Counter { register, step, trip_count })
    }

    fn last_test(&self) -> Option<Test> {
        let last_row = |block: usize| self.block(block).rows.end - 1;
        let mut row = last_row(self.exits().last()?);
        let branch = self.code.get(row).filter(|_| self.is_passed_once(row))?;
        let is_taken_to_stay = match self.flow.transfer(row) {
            Transfer::Jump(target) => self.contains_row(target as usize),
            Transfer::Exit | Transfer::Return => false,
            _ => return None,
        };
        let (mut predicate, is_inverted) = condition(&branch)?;
        let mut goes_on_if = is_taken_to_stay != is_inverted;
        for _ in 0..MOST_STEPS {
            let writer;
            (row, writer) =
                self.only_writer(row, predicate).filter(|at| self.contains_row(at.0))?;
            let Some((copied, is_inverted)) = copied_predicate(&writer) else {
                return Some(Test { row, goes_on_if });
            };
            predicate = copied;
            goes_on_if ^= is_inverted;
        }
        None
    }

    /// What a round adds to a counter, and what the counter holds before the first.
    fn step_and_start(&self, counter: Register) -> Option<(Term, Option<Term>)> {
        let (update, outside) = self.carried(self.first_row(), counter)?;
        let step = self.result(update, counter, MOST_STEPS)?;
        if step.counter != Some(counter) || step.offset == 0 {
            return None;
        }
        let mut starts = outside.into_iter().map(|row| self.result(row, counter, MOST_STEPS));
        let first = starts.next().flatten();
        let agrees = |other: Option<Term>| {
            let key = |term: Term| (term.counter, term.offset, term.bits);
            other.map(key) == first.map(key)
        };
        Some((step, first.filter(|_| starts.all(agrees))))
    }

    /// For a register that `row` takes over from the round before: the one row that writes it in each
    /// round, and those that write it before the loop.
    fn carried(&self, row: usize, register: Register) -> Option<(usize, Vec<usize>)> {
        let writers = self.flow.writes_reaching(row, register).into_iter();
        let (inside, outside): (Vec<_>, Vec<_>) = writers.partition(|&row| self.contains_row(row));
        let [update] = inside[..] else { return None };
        let is_unguarded = self.code.get(update)?.guard().is_none();
        (!outside.is_empty() && is_unguarded && self.is_passed_once(update))
            .then_some((update, outside))
    }

    fn only_writer(&self, row: usize, register: Register) -> Option<(usize, Instruction)> {
        let [writer] = self.flow.writes_reaching(row, register)[..] else { return None };
        Some((writer, self.whole_write(writer, register)?))
    }

    /// The instruction of a row, if it always runs and this register is its first result.
    fn whole_write(&self, row: usize, register: Register) -> Option<Instruction> {
        let instruction = self.code.get(row)?;
        let is_first = instruction.operands().next()?.register() == Some(register);
        (is_first && instruction.guard().is_none()).then_some(instruction)
    }

    /// What an operand of `row` stands for.
    fn value(&self, row: usize, operand: Operand, steps: u32) -> Option<Term> {
        if operand.is_inverted() || operand.is_absolute() || operand.lane().is_some() {
            return None;
        }
        if let Some(integer) = operand.integer() {
            return Some(Term::constant(integer as u64, u64::BITS));
        }
        let register = operand.register()?;
        if register.number.is_none() {
            return Some(Term::constant(0, u64::BITS));
        }
        let writers = self.flow.writes_reaching(row, register);
        if operand.register_count()? > 1 {
            let high = Register { number: register.number?.checked_add(1), ..register };
            if self.flow.writes_reaching(row, high) != writers {
                return None;
            }
        }
        let term = match writers[..] {
            [writer] => self.result(writer, register, steps.checked_sub(1)?)?,
            _ if self.contains_row(row) => {
                let (update, _) = self.carried(row, register)?;
                // A write earlier in the same round would hide what the round took over.
                self.carried(self.first_row(), register).filter(|at| at.0 == update)?;
                Term { counter: Some(register), offset: 0, bits: u64::BITS }
            }
            _ => return None,
        };
        if operand.is_negated() {
            let negated = Term { offset: term.offset.wrapping_neg(), ..term };
            return term.counter.is_none().then_some(negated);
        }
        Some(term)
    }

    /// What `row` writes to a register.
    fn result(&self, row: usize, register: Register, steps: u32) -> Option<Term> {
        // The caller's value may arrive by another way, which no row stands for.
        if self.arguments.contains(register) && !self.contains_row(row) {
            return None;
        }
        if self.code.get(row).is_some_and(|instruction| clears_pair(&instruction)) {
            return Some(Term::constant(0, u64::BITS));
        }
        let instruction = self.whole_write(row, register)?;
        let bits = u32::from(instruction.operands().next()?.register_count()?) * u32::BITS;
        let addends = match instruction.moved() {
            Some(Moved::Bits(value)) => return Some(Term::constant(value, bits.min(u64::BITS))),
            Some(Moved::Operand(source)) => vec![source],
            None => addends(&instruction)?,
        };
        let mut sum = Term::constant(0, bits.min(u64::BITS));
        // Sharing the steps keeps a tree of additions as cheap as a chain.
        let registers = addends.iter().filter(|it| it.register_count().is_some()).count();
        for addend in addends {
            sum = sum.plus(self.value(row, addend, steps / registers.max(1) as u32)?)?;
        }
        Some(sum)
    }
}

impl Term {
    fn constant(offset: u64, bits: u32) -> Self {
        Self { counter: None, offset, bits }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let counter = match (self.counter, other.counter) {
            (Some(_), Some(_)) => return None,
            (one, other) => one.or(other),
        };
        let offset = self.offset.wrapping_add(other.offset);
        Some(Self { counter, offset, bits: self.bits.min(other.bits) })
    }
}

fn is_predicate(operand: &Operand) -> bool {
    let file = operand.register().map(|register| register.file);
    matches!(file, Some(RegisterFile::Predicate | RegisterFile::UniformPredicate))
}

/// `PT` or `UPT`
fn is_true(operand: &Operand) -> bool {
    is_predicate(operand) && !operand.is_inverted() && operand.register_count().is_none()
}

/// The one predicate that a branch depends on, and whether it is taken if that is false.
fn condition(branch: &Instruction) -> Option<(Register, bool)> {
    let tests_more = branch.has(Modifier::DIV)
        || branch.has(Modifier::CONV)
        || branch.operands().any(|operand| operand.name() == Some(Name::ConditionCode));
    match (branch.guard(), branch.operands().find(is_predicate)) {
        _ if tests_more => None,
        (Some(guard), None) => Some((guard.register, guard.negated)),
        (None, Some(operand)) => Some((operand.register()?, operand.is_inverted())),
        _ => None,
    }
}

/// `PLOP3.LUT P0, PT, PT, PT, UP0, 0x80, 0x0` copies a uniform predicate. Gives it, and whether it is inverted.
fn copied_predicate(instruction: &Instruction) -> Option<(Register, bool)> {
    let operands: Vec<_> = instruction.operands().collect();
    let [_, _, a, b, c, table, _] = operands[..] else { return None };
    if !instruction.is(Mnemonic::PLOP3) || !is_true(&a) || !is_true(&b) {
        return None;
    }
    // With the first two inputs true, only the top two bits of the truth table matter.
    match table.integer()? >> 6 {
        0b10 => Some((c.register()?, c.is_inverted())),
        0b01 => Some((c.register()?, !c.is_inverted())),
        _ => None,
    }
}

/// `CS2R R2, SRZ`
fn clears_pair(instruction: &Instruction) -> bool {
    let zero = Some(Name::Special(SpecialRegister::Zero));
    instruction.is(Mnemonic::CS2R)
        && instruction.guard().is_none()
        && instruction.operands().any(|operand| operand.name() == zero)
}

/// The operands of an instruction that only adds them.
pub(super) fn addends(instruction: &Instruction) -> Option<Vec<Operand>> {
    use Mnemonic::*;
    let opcode = instruction.opcode()?;
    let has_only = |allowed: &[Modifier]| opcode.modifiers.iter().all(|it| allowed.contains(it));
    let sources: Vec<_> = instruction.operands().skip(1).filter(|it| !is_predicate(it)).collect();
    match (opcode.mnemonic, &sources[..]) {
        (IADD | IADD32I | IADD3 | VIADD | UIADD3 | UVIADD, _) if has_only(&[Modifier::Bits64]) => {
            Some(sources)
        }
        (IMAD, &[a, one, c]) if has_only(&[Modifier::IADD, Modifier::U32]) => {
            (one.integer() == Some(1)).then(|| vec![a, c])
        }
        _ => None,
    }
}

/// The integers that a comparison tells apart.
#[derive(Clone, Copy)]
struct Range {
    bits: u32,
    is_signed: bool,
}

impl Range {
    fn read(self, raw: u64) -> i128 {
        let at_top = raw << (u64::BITS - self.bits);
        if self.is_signed {
            (at_top.cast_signed() >> (u64::BITS - self.bits)).into()
        } else {
            (at_top >> (u64::BITS - self.bits)).into()
        }
    }
}

/// For which of `a < b`, `a == b` and `a > b` a comparison holds.
#[derive(Clone, Copy, Debug)]
struct Relation {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Relation {
    /// Of a comparison of integers that nothing else is combined with.
    fn of(instruction: &Instruction) -> Option<(Self, [Operand; 2])> {
        use Modifier::*;
        let opcode = instruction.opcode()?;
        let operands: Vec<_> = instruction.operands().collect();
        let [_, _, left, right, combined] = operands[..] else { return None };
        let ([comparison, AND] | [comparison, U32 | U64 | S64, AND]) = opcode.modifiers[..] else {
            return None;
        };
        let (less, equal, greater) = match comparison {
            LT => (true, false, false),
            LE => (true, true, false),
            EQ => (false, true, false),
            NE => (true, false, true),
            GE => (false, true, true),
            GT => (false, false, true),
            _ => return None,
        };
        (matches!(opcode.mnemonic, Mnemonic::ISETP | Mnemonic::UISETP) && is_true(&combined))
            .then_some((Self { less, equal, greater }, [left, right]))
    }

    fn mirrored(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }

    fn negated(self) -> Self {
        Self { less: !self.less, equal: !self.equal, greater: !self.greater }
    }

    fn holds(self, left: i128, right: i128) -> bool {
        (self.less && left < right)
            || (self.equal && left == right)
            || (self.greater && left > right)
    }

    /// How many values from `first` on are tested until one fails. `None` if that takes an overflow.
    fn rounds(self, first: i128, step: i128, bound: i128, range: Range) -> Option<u64> {
        let mut distance = bound - first;
        if self.less == self.greater {
            // A test for equality does not mind a counter that wraps around on its way.
            distance = Range { is_signed: true, ..range }.read(distance as u64);
        }
        // The outcome can change only where the counter meets or passes the bound.
        let at_bound = distance.checked_div(step)?.max(0);
        let fails = |&steps: &i128| !self.holds(steps * step, distance);
        let steps = [0, at_bound, at_bound + 1].into_iter().find(fails)?;
        let last = first + steps * step;
        if self.less != self.greater && range.read(last as u64) != last {
            return None;
        }
        u64::try_from(steps + 1).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closed_form_agrees_with_running_the_loop() {
        let values = [0, 1, 2, 7, 8, 100, 120, 127, 128, 129, 200, 254, 255];
        let mut answered = 0;
        for bits in 1..7 {
            let relation =
                Relation { less: bits & 1 != 0, equal: bits & 2 != 0, greater: bits & 4 != 0 };
            for range in [true, false].map(|is_signed| Range { bits: 8, is_signed }) {
                for (first, bound) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
                    for step in [-16_i64, -3, -1, 1, 2, 7, 64] {
                        let bound = range.read(bound);
                        let tested = |round: u64| first.wrapping_add_signed(step * round as i64);
                        let ran =
                            (0..300).find(|&at| !relation.holds(range.read(tested(at)), bound));
                        let rounds = relation.rounds(range.read(first), step.into(), bound, range);
                        if let Some(rounds) = rounds {
                            assert_eq!(
                                Some(rounds - 1),
                                ran,
                                "{relation:?} {first} {step} {bound}"
                            );
                            answered += 1;
                        }
                    }
                }
            }
        }
        assert!(answered > 9000, "{answered}");
    }
}
