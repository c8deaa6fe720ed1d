//! A section boiled down to what the analyses need, so that each word is decoded once.

use super::condition::Guard;
use super::registers::Slot;

const USUAL_SLOTS_PER_ROW: usize = 4;

/// Where an instruction leads, apart from the next one. The numbers are rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    None,
    Jump(u32),
    /// An indirect branch whose targets the cubin lists. They are the successors of its block.
    Switch,
    /// A call of a function inside the section.
    Call(u32),
    /// A call of a function elsewhere, or through a pointer.
    CallOutside,
    Return,
    Exit,
    /// A jump to a place that the cubin does not tell.
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub transfer: Transfer,
    pub guard: Guard,
    /// Whether the transfer depends on more than the guard, as in `BRA.DIV` or `BRA P1`.
    pub has_second_condition: bool,
    /// False if the word or its registers are unknown.
    pub known: bool,
    pub is_nop: bool,
    /// A bit for each scoreboard that is released once the result is written.
    pub signals_write: u8,
    /// A bit for each scoreboard that is released once the operands are read.
    pub signals_read: u8,
    /// A bit for each scoreboard that must have nothing outstanding.
    pub drains: u8,
    /// A bit for each scoreboard that must have no more than some number outstanding.
    pub limits: u8,
}

impl Step {
    pub const PLAIN: Self = Self {
        transfer: Transfer::None,
        guard: Guard::Always,
        has_second_condition: false,
        known: true,
        is_nop: false,
        signals_write: 0,
        signals_read: 0,
        drains: 0,
        limits: 0,
    };

    /// Whether the transfer may be skipped.
    pub fn is_conditional(&self) -> bool {
        self.guard != Guard::Always || self.has_second_condition
    }

    pub fn may_change_any_predicate(&self) -> bool {
        !self.known || matches!(self.transfer, Transfer::Call(_) | Transfer::CallOutside)
    }

    pub fn may_reach_next(&self) -> bool {
        self.is_conditional()
            || matches!(self.transfer, Transfer::None | Transfer::Call(_) | Transfer::CallOutside)
    }
}

#[derive(Default)]
pub(super) struct Program {
    pub steps: Vec<Step>,
    /// The targets of each [`Transfer::Switch`], sorted by its row.
    pub switches: Vec<(usize, Vec<usize>)>,
    /// The first rows of the functions that have a symbol.
    pub symbols: Vec<usize>,
    pub is_kernel: bool,
    /// Whether a call through a pointer may lead to a function of this section.
    pub calls_through_pointers: bool,
    /// Row after row: what it reads, then what it writes.
    slots: Vec<Slot>,
    /// For each row, where its reads, its writes and the next row's reads start in `slots`.
    bounds: Vec<[u32; 3]>,
}

impl Program {
    /// An empty program for the same section.
    pub fn without_steps(&self) -> Self {
        Self {
            switches: self.switches.clone(),
            symbols: self.symbols.clone(),
            is_kernel: self.is_kernel,
            calls_through_pointers: self.calls_through_pointers,
            ..Self::default()
        }
    }

    pub fn reserve(&mut self, rows: usize) {
        self.steps.reserve(rows);
        self.bounds.reserve(rows);
        self.slots.reserve(USUAL_SLOTS_PER_ROW * rows);
    }

    #[inline]
    pub fn push(&mut self, step: Step, reads: &[Slot], writes: &[Slot]) {
        let start = self.slots.len();
        self.slots.extend_from_slice(reads);
        self.slots.extend_from_slice(writes);
        self.bounds.push([start, start + reads.len(), self.slots.len()].map(|at| at as u32));
        self.steps.push(step);
    }

    /// The same, where `add_slots` appends both lists and returns where the second starts. It may give up.
    #[inline]
    pub fn try_push(
        &mut self,
        step: Step,
        add_slots: impl FnOnce(&mut Vec<Slot>) -> Option<usize>,
    ) -> bool {
        let start = self.slots.len();
        let Some(middle) = add_slots(&mut self.slots) else {
            self.slots.truncate(start);
            return false;
        };
        self.bounds.push([start as u32, middle as u32, self.slots.len() as u32]);
        self.steps.push(step);
        true
    }

    /// What a row reads, and what it writes.
    #[inline]
    pub fn accesses(&self, row: usize) -> [&[Slot]; 2] {
        let [start, middle, end] = self.bounds[row];
        let (start, middle, end) = (start as usize, middle as usize, end as usize);
        [&self.slots[start..middle], &self.slots[middle..end]]
    }

    #[inline]
    pub fn reads(&self, row: usize) -> impl Iterator<Item = Slot> {
        self.accesses(row)[0].iter().copied()
    }

    #[inline]
    pub fn writes(&self, row: usize) -> impl Iterator<Item = Slot> {
        self.accesses(row)[1].iter().copied()
    }

    /// Both lists as one.
    #[inline]
    pub fn touched_by(&self, row: usize) -> &[Slot] {
        let [start, _, end] = self.bounds[row];
        &self.slots[start as usize..end as usize]
    }

    /// What any row reads or writes, with repeats.
    pub fn touched(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().copied()
    }

    /// The rows that a jump or switch leads to.
    pub fn targets(&self, row: usize) -> impl Iterator<Item = usize> {
        let (direct, listed) = match self.steps[row].transfer {
            Transfer::Jump(target) => (Some(target as usize), None),
            Transfer::Switch => {
                (None, self.switches.binary_search_by_key(&row, |switch| switch.0).ok())
            }
            _ => (None, None),
        };
        direct.into_iter().chain(listed.into_iter().flat_map(|at| &self.switches[at].1).copied())
    }
}
