//! What holds the registers at one instruction: the live values, by the lines that produced them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use cubinscope_api::code::{HeldRegisters, RegisterGroup};
use cubinscope_api::words::listed;
use cubinscope_api::{Frame, Location};
use cubinscope_sass::{Mnemonic, Register, RegisterFile};

use crate::mix::UNKNOWN;
use crate::{Function, own_frame};

const MOST_MNEMONICS: usize = 4;

/// Where a value comes from. `L` names a line.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin<L> {
    Lines(BTreeSet<L>),
    /// For a value without a line.
    Words(String),
}

/// Registers whose values have one origin.
pub struct Holder<L> {
    pub origin: Origin<L>,
    pub registers: Vec<Register>,
}

impl<L> Holder<L> {
    /// How many of them are general registers.
    pub fn general(&self) -> u32 {
        self.registers.iter().filter(|register| register.file == RegisterFile::General).count()
            as u32
    }
}

impl Function {
    /// The general registers in use at a row, and the spilled values that wait on the stack.
    pub fn register_demand(&self, row: usize) -> [u16; 2] {
        let live = self.liveness().occupied(self.flow(), row).count(RegisterFile::General) as u16;
        [live, self.live_spill_slots().map_or(0, |slots| slots[row])]
    }

    /// The first of these rows with the highest demand.
    pub fn busiest_row(&self, rows: impl IntoIterator<Item = usize>) -> Option<usize> {
        rows.into_iter().min_by_key(|&row| Reverse(self.register_demand(row).iter().sum::<u16>()))
    }

    /// Those with the most general registers first. `line_of` gives the line that speaks for a row.
    pub fn register_holders<L: Ord>(
        &self,
        row: usize,
        line_of: impl Fn(usize) -> Option<L>,
    ) -> Vec<Holder<L>> {
        let mut by_origin = BTreeMap::<_, Vec<_>>::new();
        for register in self.liveness().occupied(self.flow(), row).iter() {
            by_origin.entry(self.origin(row, register, &line_of)).or_default().push(register);
        }
        let holders = by_origin.into_iter().map(|(origin, registers)| Holder { origin, registers });
        let mut holders: Vec<_> = holders.collect();
        holders.sort_by_key(|holder| Reverse(holder.general()));
        holders
    }

    /// The same as plain data, by the lines that the user can edit.
    pub fn held_registers(&self, row: usize) -> HeldRegisters {
        let (code, chains) = (self.code(), self.chains());
        let own_line = |row| {
            let chain = chains.at(code.offset_of(row));
            let frame = chain[own_frame(chain.iter().map(|frame| frame.file))?];
            Some(Location { file: frame.file.to_owned(), line: frame.line })
        };
        let mut groups = Vec::new();
        for holder in self.register_holders(row, own_line) {
            let general = holder.general();
            let (source, note) = match holder.origin {
                Origin::Lines(lines) => (Vec::from_iter(lines), None),
                Origin::Words(words) => (Vec::new(), Some(words)),
            };
            let registers = holder.registers.iter().map(Register::to_string).collect();
            groups.push(RegisterGroup { general, registers, source, note });
        }
        let (offset, [live, spilled]) = (code.offset_of(row), self.register_demand(row));
        HeldRegisters {
            offset,
            source: chains.at(offset).iter().map(Frame::from).collect(),
            live,
            spilled,
            groups,
            unsure_at: self.unsure_offsets(),
        }
    }

    fn origin<L: Ord>(
        &self,
        row: usize,
        register: Register,
        line_of: impl Fn(usize) -> Option<L>,
    ) -> Origin<L> {
        if register == Register::STACK_POINTER {
            return Origin::Words("the stack pointer".to_owned());
        }
        let flow = self.flow();
        let is_written_here = flow.writes(row).contains(register);
        let writers = if is_written_here { vec![row] } else { flow.writes_reaching(row, register) };
        let lines: BTreeSet<_> = writers.iter().filter_map(|&writer| line_of(writer)).collect();
        if !lines.is_empty() {
            return Origin::Lines(lines);
        }
        if writers.is_empty() {
            let words = if self.is_kernel() { "no write that we know of" } else { "the caller" };
            return Origin::Words(words.to_owned());
        }
        let mnemonic = |&row: &usize| self.code().get(row).and_then(|it| it.mnemonic());
        let names: BTreeSet<_> =
            writers.iter().map(|row| mnemonic(row).map_or(UNKNOWN, Mnemonic::name)).collect();
        Origin::Words(listed(names.into_iter().map(|name| format!("`{name}`")), MOST_MNEMONICS))
    }
}
