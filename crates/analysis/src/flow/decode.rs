//! From instructions to a [`Program`].

use std::cell::RefCell;

use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{
    Code, Control, Instruction, Modifier, Name, Operand, Register, RegisterFile, ShapeCache,
};

use super::condition::Guard;
use super::plain_shape::PlainShape;
use super::program::{Program, Step, Transfer};
use super::reconverge::{self, Mark};
use super::registers::{PREDICATES, Slot};

/// What the cubin says about a section, beyond its words.
#[derive(Default)]
pub struct Recorded<'a> {
    /// The architecture's number.
    pub sm: u32,
    pub is_kernel: bool,
    /// The first rows of the functions that were placed inside the section.
    pub callees: &'a [usize],
    /// The rows that the loader completes with an address, in order.
    pub relocated: &'a [usize],
    /// The offset of each indirect branch, with those that it can jump to.
    pub indirect_branches: &'a [(u32, Vec<u32>)],
}

/// How many instructions before a call the return address is looked for.
const RETURN_ADDRESS_REACH: usize = 64;

thread_local! {
    /// A shape that has `None` is decoded each time.
    static PLAIN_SHAPES: RefCell<ShapeCache<Option<PlainShape>>> = RefCell::new(ShapeCache::of_accesses());
}

pub(super) fn program(code: Code, recorded: &Recorded) -> Program {
    let mut program = Program::default();
    program.reserve(code.len());
    program.is_kernel = recorded.is_kernel;
    program.symbols = recorded.callees.iter().copied().filter(|&row| row < code.len()).collect();
    program.symbols.sort_unstable();
    program.switches = switches(code, recorded);
    let mut decoder = Decoder { code, recorded, program, marks: Vec::new(), return_row: None };
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    PLAIN_SHAPES.with_borrow_mut(|shapes| {
        for (row, site) in (0..).map_while(|row| Some((row, code.site(row)?))) {
            let shape = shapes.get(site);
            let is_new = shape.is_none();
            if let Some(Some(plain)) = shape
                && let Some(transfer) = decoder.repeat_transfer(row, plain.target(site))
            {
                let step = scheduled(Step { transfer, ..plain.step(site) }, Control::of(site.word));
                if decoder.program.try_push(step, |slots| plain.add_slots(site, slots)) {
                    continue;
                }
            }
            let Some(instruction) = code.get(row) else { break };
            let step = decoder.step(row, &instruction, &mut reads, &mut writes);
            if is_new {
                shapes.insert(site, PlainShape::of(&instruction, step));
            }
            let step = instruction.control().map_or(step, |control| scheduled(step, control));
            decoder.program.push(step, &reads, &writes);
        }
    });
    reconverge::resolve(&mut decoder.program, &decoder.marks);
    decoder.program
}

fn switches(code: Code, recorded: &Recorded) -> Vec<(usize, Vec<usize>)> {
    let switch = |(branch, targets): &(u32, Vec<u32>)| {
        let targets: Option<Vec<_>> = targets.iter().map(|&at| code.index_at(at)).collect();
        Some((code.index_at(*branch)?, targets.filter(|targets| !targets.is_empty())?))
    };
    let mut switches: Vec<_> = recorded.indirect_branches.iter().filter_map(switch).collect();
    switches.sort_by_key(|switch| switch.0);
    switches
}

struct Decoder<'a> {
    code: Code<'a>,
    recorded: &'a Recorded<'a>,
    program: Program,
    marks: Vec<(usize, Mark)>,
    /// The row that the latest `PRET` named.
    return_row: Option<usize>,
}

impl Decoder<'_> {
    /// All but what the scheduling bits say. The lists stay empty if the registers are unknown.
    fn step(
        &mut self,
        row: usize,
        instruction: &Instruction,
        reads: &mut Vec<Slot>,
        writes: &mut Vec<Slot>,
    ) -> Step {
        let mut step =
            Step { guard: instruction.guard().map_or(Guard::Always, guard), ..Step::PLAIN };
        if let Some(mnemonic) = instruction.mnemonic() {
            step.is_nop = mnemonic == NOP;
            step.transfer = self.transfer(row, mnemonic, instruction);
            step.has_second_condition =
                step.transfer != Transfer::None && has_second_condition(instruction);
            if mnemonic == DEPBAR {
                add_named_waits(instruction, &mut step);
            }
        }
        step.known = registers(instruction, reads, writes).is_some();
        if !step.known {
            reads.clear();
            writes.clear();
        }
        step
    }

    /// Where a [`PlainShape`] leads from this row, unless it must be decoded to tell.
    #[inline]
    fn repeat_transfer(&self, row: usize, target: Option<i64>) -> Option<Transfer> {
        let Some(target) = target else { return Some(Transfer::None) };
        self.recorded.relocated.binary_search(&row).err()?;
        Some(Transfer::Jump(self.code.index_at(target.try_into().ok()?)? as u32))
    }

    fn transfer(&mut self, row: usize, mnemonic: Mnemonic, instruction: &Instruction) -> Transfer {
        match mnemonic {
            BRA | JMP => self
                .target(row, instruction)
                .map_or_else(|| self.listed(row), |target| Transfer::Jump(target as u32)),
            BRX | JMX if self.return_row == Some(row + 1) => {
                self.program.calls_through_pointers |= mnemonic == BRX;
                Transfer::CallOutside
            }
            BRX | BRXU | JMX | JMXU => self.listed(row),
            CALL | CAL => self.call(row, instruction),
            JCAL => Transfer::CallOutside,
            RET => Transfer::Return,
            EXIT | KILL | KIL | RTT => Transfer::Exit,
            LONGJMP => Transfer::Unknown,
            PRET => {
                self.return_row = self.target(row, instruction);
                Transfer::None
            }
            _ => match Mark::of(mnemonic, || self.target(row, instruction)) {
                None => Transfer::None,
                Some(mark) => {
                    self.marks.push((row, mark));
                    if mark.leaves() { self.listed(row) } else { Transfer::None }
                }
            },
        }
    }

    fn call(&mut self, row: usize, instruction: &Instruction) -> Transfer {
        if instruction.has(Modifier::ABS) {
            return Transfer::CallOutside;
        }
        let mut registers = instruction.operands().flat_map(Operand::registers);
        let through_pointer = registers.any(|register| !register.file.holds_predicates());
        self.program.calls_through_pointers |= through_pointer;
        let Some(target) = self.target(row, instruction).filter(|_| !through_pointer) else {
            return Transfer::CallOutside;
        };
        // From sm_70 on, a `CALL` that has no return address is how ptxas leaves some long loops.
        let returns = instruction.is(CAL)
            || self.program.symbols.binary_search(&target).is_ok()
            || self.has_return_address(row);
        if returns { Transfer::Call(target as u32) } else { Transfer::Jump(target as u32) }
    }

    fn has_return_address(&self, call: usize) -> bool {
        let address = Some(self.code.offset_of(call + 1).into());
        (call.saturating_sub(RETURN_ADDRESS_REACH)..call)
            .rev()
            .take_while(|&row| self.program.steps[row].transfer == Transfer::None)
            .filter_map(|row| self.code.get(row))
            .filter(|earlier| earlier.is(MOV))
            .any(|earlier| earlier.operands().any(|operand| operand.integer() == address))
    }

    fn target(&self, row: usize, instruction: &Instruction) -> Option<usize> {
        if self.recorded.relocated.binary_search(&row).is_ok() {
            return None;
        }
        self.code.index_at(instruction.target()?.try_into().ok()?)
    }

    fn listed(&self, row: usize) -> Transfer {
        match self.program.switches.binary_search_by_key(&row, |switch| switch.0) {
            Ok(_) => Transfer::Switch,
            Err(_) => Transfer::Unknown,
        }
    }
}

#[inline]
pub(super) fn guard(guard: cubinscope_sass::Guard) -> Guard {
    match Slot::of(guard.register).filter(|slot| slot.is_predicate()) {
        Some(predicate) => Guard::If { predicate, value: !guard.negated },
        None if guard.negated => Guard::Never,
        None => Guard::Always,
    }
}

fn has_second_condition(instruction: &Instruction) -> bool {
    let is_condition = |operand: Operand| {
        operand.register().is_some_and(|register| register.file.holds_predicates())
            || operand.name() == Some(Name::ConditionCode)
    };
    instruction.has(Modifier::DIV)
        || instruction.has(Modifier::CONV)
        || instruction.operands().any(is_condition)
}

fn bit(scoreboard: Option<u8>) -> u8 {
    scoreboard.map_or(0, |number| 1 << number)
}

fn scheduled(step: Step, control: Control) -> Step {
    Step {
        signals_write: bit(control.write_barrier),
        signals_read: bit(control.read_barrier),
        drains: step.drains | control.wait_mask,
        ..step
    }
}

/// `DEPBAR.LE SB0, 0x1, {3,2}` waits until SB0 has at most one outstanding, and 3 and 2 none.
fn add_named_waits(instruction: &Instruction, step: &mut Step) {
    let outstanding = instruction.operands().find_map(Operand::integer);
    for name in instruction.operands().filter_map(Operand::name) {
        match name {
            Name::Scoreboard(number) if outstanding == Some(0) => step.drains |= 1 << number,
            Name::Scoreboard(number) => step.limits |= 1 << number,
            Name::Scoreboards(mask) => step.drains |= mask,
            _ => {}
        }
    }
}

/// Fills the two lists, or gives `None` if the registers are unknown.
fn registers(
    instruction: &Instruction,
    reads: &mut Vec<Slot>,
    writes: &mut Vec<Slot>,
) -> Option<()> {
    reads.clear();
    writes.clear();
    for access in instruction.accesses()? {
        for register in access.registers() {
            let list = if access.writes { &mut *writes } else { &mut *reads };
            list.push(Slot::of(register)?);
        }
    }
    add_moved_predicates(instruction, reads, writes);
    Some(())
}

/// `P2R` and `R2P` move predicates that only a mask names.
fn add_moved_predicates(instruction: &Instruction, reads: &mut Vec<Slot>, writes: &mut Vec<Slot>) {
    let (mask_position, sets) = match instruction.mnemonic() {
        Some(P2R | UP2UR) => (3, false),
        Some(R2P | UR2UP) => (2, true),
        _ => return,
    };
    let file = match instruction.operands().find_map(Operand::name) {
        Some(Name::Predicates) => RegisterFile::Predicate,
        Some(Name::UniformPredicates) => RegisterFile::UniformPredicate,
        // Before sm_70 these can also move the condition code, which is no register of ours.
        _ => return,
    };
    let mask = match instruction.operands().nth(mask_position) {
        None => Some(u8::MAX.into()),
        Some(operand) if operand.is_zero() => Some(0),
        Some(operand) => operand.integer(),
    };
    for number in 0..PREDICATES {
        let is_selected = mask.is_none_or(|mask| mask >> number & 1 != 0);
        let slot = Slot::of(Register { file, number: Some(number) }).filter(|_| is_selected);
        // Under a mask that is only known at run time, any predicate may keep its old value.
        if !sets || mask.is_none() {
            reads.extend(slot);
        }
        if sets {
            writes.extend(slot);
        }
    }
}
