//! The steps from one instruction of a function to the next along a value.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{Code, Constant, Instruction, Operand, Register};
use foldhash::fast::FixedState;

use super::Suspects;
use crate::flow::{Flow, Transfer};

/// One step along a value can visit every row, so a search gets this many rows' worth of steps.
const BUDGET: usize = 1 << 29;

/// The answers of walks in one direction, by the row and register that they started at.
type Walks = RefCell<HashMap<(usize, Register), Vec<usize>, FixedState>>;

/// The values of one function, followed on demand and within a budget.
pub struct DataFlow<'a> {
    pub(super) code: Code<'a>,
    pub(super) flow: &'a Flow,
    /// For each routine, its name if it is one of the compiler's own.
    builtins: Vec<Option<&'a str>>,
    /// The rows that name one of those in another section, as relocatable code does.
    linked_builtins: Vec<(usize, &'a str)>,
    starts: &'a [usize],
    steps_left: Cell<usize>,
    forward: Walks,
    backward: Walks,
}

/// Whether a function is a helper that the compiler or its maths library brought in.
pub fn is_builtin(name: &str) -> bool {
    ["__cuda_", "__internal_", "__nv_"].iter().any(|prefix| name.starts_with(prefix))
        && !name.starts_with("__nv_static_")
}

impl<'a> DataFlow<'a> {
    /// `callees` are the first rows and names of the functions inside the section. `references` are the
    /// rows that name a symbol, in order.
    pub fn new(
        code: Code<'a>,
        flow: &'a Flow,
        suspects: &'a Suspects,
        callees: &[(usize, &'a str)],
        references: &[(usize, &'a str)],
    ) -> Self {
        let graph = flow.graph();
        let mut builtins = vec![None; graph.routines().len()];
        for &(row, name) in callees.iter().filter(|(_, name)| is_builtin(name)) {
            builtins[graph.routine_of(row)] = Some(name);
        }
        let linked_builtins = references.iter().copied().filter(|it| is_builtin(it.1)).collect();
        Self {
            code,
            flow,
            builtins,
            linked_builtins,
            starts: &suspects.starts,
            steps_left: Cell::new(0),
            forward: Walks::default(),
            backward: Walks::default(),
        }
    }

    /// Starts a search: the user's own suspects that `wanted` accepts, in order.
    pub(super) fn start(&self, wanted: impl Fn(&Instruction) -> bool) -> Vec<usize> {
        self.steps_left.set(BUDGET / self.code.len().max(1));
        let rows = self.starts.iter().copied();
        rows.filter(|&row| self.is_user_code(row) && wanted(&self.at(row))).collect()
    }

    /// Whether values are no longer followed, so that what was seen last may be incomplete.
    pub fn is_exhausted(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub(super) fn at(&self, row: usize) -> Instruction {
        self.code.get(row).expect("the flow is of this code")
    }

    pub(super) fn mnemonic(&self, row: usize) -> Option<Mnemonic> {
        self.at(row).mnemonic()
    }

    pub(super) fn routine(&self, row: usize) -> usize {
        self.flow.graph().routine_of(row)
    }

    /// The name of the compiler's own function that a row calls.
    pub(super) fn called_builtin(&self, row: usize) -> Option<&'a str> {
        match self.flow.transfer(row) {
            Transfer::Call(entry) => self.builtins[self.routine(entry as usize)],
            Transfer::CallOutside => {
                let at = self.linked_builtins.binary_search_by_key(&row, |it| it.0).ok()?;
                Some(self.linked_builtins[at].1)
            }
            _ => None,
        }
    }

    pub(super) fn builtins(&self) -> impl Iterator<Item = &'a str> {
        self.builtins.iter().flatten().copied().chain(self.linked_builtins.iter().map(|it| it.1))
    }

    pub(super) fn is_user_code(&self, row: usize) -> bool {
        self.builtins[self.routine(row)].is_none()
    }

    /// The rows that read what `row` writes, predicates aside, each with the register.
    pub(super) fn users(&self, row: usize) -> Vec<(usize, Register)> {
        let (mut users, mut walks) = (Vec::new(), self.forward.borrow_mut());
        for register in self.flow.writes(row).iter().filter(|&it| self.may_follow(it)) {
            let fed = walks.entry((row, register));
            let fed = fed.or_insert_with(|| self.flow.reads_fed(row, register));
            users.extend(fed.iter().map(|&user| (user, register)));
        }
        users
    }

    /// The same without the registers.
    pub(super) fn user_rows(&self, row: usize) -> Vec<usize> {
        self.users(row).into_iter().map(|(user, _)| user).collect()
    }

    /// The rows that write what `row` reads, predicates aside.
    pub(super) fn sources(&self, row: usize) -> Vec<usize> {
        self.flow.reads(row).iter().flat_map(|register| self.writers(row, register)).collect()
    }

    pub(super) fn writers(&self, row: usize, register: Register) -> Vec<usize> {
        if !self.may_follow(register) {
            return Vec::new();
        }
        let mut walks = self.backward.borrow_mut();
        let writers = walks.entry((row, register));
        writers.or_insert_with(|| self.flow.writes_reaching(row, register)).clone()
    }

    /// Up to `most` rows, the nearest first, that `step` leads to from `start` and from each other.
    pub(super) fn reach(
        &self,
        start: Vec<usize>,
        most: usize,
        step: impl Fn(usize) -> Vec<usize>,
    ) -> Vec<usize> {
        let (mut found, mut next) = (start, 0);
        while next < found.len() && found.len() < most {
            for row in step(found[next]) {
                if !found.contains(&row) && found.len() < most {
                    found.push(row);
                }
            }
            next += 1;
        }
        found
    }

    fn may_follow(&self, register: Register) -> bool {
        let is_data = !register.file.holds_predicates();
        let left = self.steps_left.get();
        self.steps_left.set(left.saturating_sub(is_data.into()));
        is_data && left > 0
    }
}

pub(super) fn integers(instruction: &Instruction) -> impl Iterator<Item = i128> {
    instruction.operands().filter_map(Operand::integer)
}

pub(super) fn reads_bank(instruction: &Instruction, wanted: u8) -> bool {
    instruction.operands().filter_map(Operand::constant).any(|Constant { bank, .. }| bank == wanted)
}

/// The registers that add up to the address of a load or store.
pub(super) fn address_registers(instruction: &Instruction) -> Vec<Register> {
    let addresses = instruction.operands().filter_map(Operand::address);
    addresses.flat_map(|address| [address.base, address.uniform]).flatten().collect()
}

/// Whether an instruction only copies or picks one of its operands, or negates it.
pub(super) fn is_copy(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(MOV | MOV32I | UMOV | R2UR | SEL | FSEL | USEL | ICMP) => true,
        Some(IMAD) => instruction.sources().next().is_some_and(Operand::is_zero),
        _ => false,
    }
}
