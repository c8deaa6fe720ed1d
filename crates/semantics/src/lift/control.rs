//! Branches, calls, convergence and barriers.

use cubinscope_sass::Modifier::*;
use cubinscope_sass::{Encoding, Name, Operand, Value};

use super::operands::{Lifter, read, require};
use super::warp::across;
use crate::Operator::*;
use crate::{BarrierKind, Comparison, Destination, Effect, Expr, Place, Type, WarpOperator};

impl Lifter<'_> {
    /// `.DIV` jumps if the lanes of its mask are apart, and `.CONV` if they are together.
    pub fn branch(&mut self) -> Option<()> {
        self.allow(&[&[U, DIV, CONV]])?;
        let mut condition = self.predicate_or(Expr::TRUE)?;
        if self.has(DIV) || self.has(CONV) {
            let has_mask = self.peek()?.register().is_some();
            let mask = if has_mask { self.source(Type::U32)? } else { Expr::word(u32::MAX) };
            let apart = across(WarpOperator::Diverged, mask);
            condition = condition.with(And, if self.has(DIV) { apart } else { apart.then(Not) });
        }
        require(self.next()?.register().is_none())?;
        self.emit(Effect::Jump { to: Destination::Offset(self.instruction.target()?), condition })
    }

    pub fn indirect_branch(&mut self) -> Option<()> {
        self.allow(&[])?;
        let (condition, to) = (self.predicate_or(Expr::TRUE)?, self.computed_target()?);
        self.emit(Effect::Jump { to: Destination::Computed(to), condition })
    }

    pub fn call(&mut self) -> Option<()> {
        self.allow(&[&[REL, ABS, NOINC]])?;
        let condition = self.predicate_or(Expr::TRUE)?;
        let to = if self.has(ABS) {
            Destination::External
        } else if self.peek()?.registers().next().is_some() {
            Destination::Computed(self.computed_target()?)
        } else {
            Destination::Offset(self.instruction.target()?)
        };
        self.nothing()?;
        self.emit(Effect::Call { to, condition })
    }

    pub fn go_back(&mut self) -> Option<()> {
        self.allow(&[&[REL, ABS, NODEC]])?;
        let (condition, to) = (self.predicate_or(Expr::TRUE)?, self.computed_target()?);
        self.emit(Effect::Return { to, condition })
    }

    pub fn exit(&mut self) -> Option<()> {
        let condition = self.predicate_or(Expr::TRUE)?;
        self.emit(Effect::Exit { condition })
    }

    pub fn trap(&mut self) -> Option<()> {
        if self.has(TRAP) {
            self.emit(Effect::Trap)?;
        }
        self.nothing()
    }

    pub fn gather(&mut self) -> Option<()> {
        let barrier = convergence_barrier(self.next()?)?;
        self.next()?;
        self.emit(Effect::Gather(barrier))
    }

    pub fn converge(&mut self) -> Option<()> {
        let barrier = convergence_barrier(self.next()?)?;
        self.emit(Effect::Converge(barrier))
    }

    pub fn leave(&mut self) -> Option<()> {
        let (condition, barrier) =
            (self.predicate_or(Expr::TRUE)?, convergence_barrier(self.next()?)?);
        self.emit(Effect::Leave { barrier, condition })
    }

    pub fn move_convergence(&mut self) -> Option<()> {
        self.allow(&[&[Bits32, CLEAR]])?;
        let to = match convergence_barrier(self.peek()?) {
            Some(barrier) => self.next().map(|_| Place::Convergence(barrier)),
            None => self.target()?,
        };
        let Some(barrier) = convergence_barrier(self.peek()?) else {
            let value = self.source(Type::U32)?;
            return self.assign(to, value);
        };
        self.next()?;
        let from = Place::Convergence(barrier);
        if self.has(CLEAR) {
            self.assign(Some(from), Expr::word(0))?;
        }
        self.assign(to, Expr::Read(Type::U32, from))
    }

    pub fn sync_warp(&mut self) -> Option<()> {
        let mask = if self.has(ALL) { Expr::word(u32::MAX) } else { self.source(Type::U32)? };
        self.nothing()?;
        self.emit(Effect::SyncWarp(mask))
    }

    pub fn barrier(&mut self) -> Option<()> {
        const NUMBER_MASK: u32 = 0xf;
        const PACKED_COUNT: u32 = 0xfff_0000;
        self.allow(&[&[SYNC, ARV, RED, POPC, AND, OR, DEFER_BLOCKING]])?;
        let registers = self.instruction.operands().filter_map(Operand::register);
        let is_packed = registers.filter(|it| !it.file.holds_predicates()).count() == 2;
        let number = self.source(Type::U32)?.with(And, Expr::word(NUMBER_MASK));
        let mut threads = None;
        if self.peek().is_some() && !self.at_predicate() {
            let count = self.source(Type::U32)?;
            // With one register for both, ptxas 12.9 and 13.5 put the count into its high half.
            let count = if is_packed { count.with(And, Expr::word(PACKED_COUNT)) } else { count };
            let shift = if is_packed { PACKED_COUNT.trailing_zeros() } else { 0 };
            threads = Some(count.with(ShiftRight, Expr::word(shift)));
        }
        let kind = match self.choose(&[(POPC, Add), (AND, And), (OR, Or)]) {
            Some(operator) => BarrierKind::Reduce(operator, self.source(Type::Bool)?),
            None if self.has(ARV) => BarrierKind::Arrive,
            None => BarrierKind::Wait,
        };
        self.emit(Effect::Barrier { kind, number, threads })
    }

    pub fn barrier_result(&mut self) -> Option<()> {
        require(self.has(RESULT))?;
        let result = Expr::Read(Type::U32, Place::BarrierResult);
        let (count, outcome) = (self.target()?, self.optional_target());
        self.assign(count, result.clone())?;
        self.assign(outcome, result.compare(Comparison::DIFFERENT, Expr::word(0)))
    }

    /// A register, plus an address in the section or a distance from the next instruction.
    fn computed_target(&mut self) -> Option<Expr> {
        let next = self.instruction.offset().wrapping_add(Encoding::Wide.instruction_size());
        let mut base = if self.has(ABS) || self.has(REL) { 0 } else { next };
        let mut target = None;
        while let Some(operand) = self.next() {
            for value in operand.values() {
                match value {
                    Value::Register(register) => target = Some(read(register, Type::U32)),
                    Value::Integer(distance) => base = base.wrapping_add(distance as u32),
                    Value::Target(offset) => base = offset as u32,
                    Value::Float(_) => return None,
                }
            }
        }
        Some(target?.with(Add, Expr::word(base)))
    }
}

fn convergence_barrier(operand: Operand) -> Option<u8> {
    match operand.name()? {
        Name::ConvergenceBarrier(number) => Some(number),
        _ => None,
    }
}
