//! Reads of the constant banks: parameters, the launch's sizes, literals, variables and jump tables.

use cubinscope_sass::{Space, glossary};
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Destination, Effect, Expr, Meaning, Type};

use super::Builder;
use crate::cfg::End;
use crate::driver::{RECORD_BYTES, is_in_record};
use crate::section::{Constant, Datum};
use crate::value::{Hardware, Id, Op};

pub(crate) const DIMENSIONS: [&str; 6] =
    ["blockDim.x", "blockDim.y", "blockDim.z", "gridDim.x", "gridDim.y", "gridDim.z"];
const WORD: u32 = 4;

impl<'a> Builder<'a> {
    pub(super) fn constant(&mut self, ty: Type, bank: u8, offset: Id) -> Id {
        if let Some(&known) = self.constants.get(&(ty, bank, offset)) {
            return known;
        }
        let value = self.new_constant(ty, bank, offset);
        // Any other value belongs to a block.
        if self.program.values.key(value).is_leaf() {
            self.constants.insert((ty, bank, offset), value);
        }
        value
    }

    fn new_constant(&mut self, ty: Type, bank: u8, offset: Id) -> Id {
        let offset = if bank == 0 { self.within_record(offset).unwrap_or(offset) } else { offset };
        let known = match self.program.values.bits(offset) {
            Some(offset) if ty == Type::U64 => {
                let halves = [0, WORD].map(|after| {
                    let offset = self.values().word((offset as u32).wrapping_add(after));
                    self.constant(Type::U32, bank, offset)
                });
                Some(self.values().join(halves[0], halves[1]))
            }
            Some(offset) if bank == 0 => self.launch_constant(ty, offset as u32),
            Some(offset) => self.bank_constant(ty, bank, offset as u32),
            None => self.indexed_constant(ty, bank, offset),
        };
        self.reads_hardware |= known.is_none();
        known.unwrap_or_else(|| self.values().node(Op::Bank(bank), ty, &[offset]))
    }

    /// The offset without the term that picks the record for the size of the cluster.
    fn within_record(&self, offset: Id) -> Option<Id> {
        let values = &self.program.values;
        let [fixed, term, _] = values.applied(Subtract, offset)?;
        let (size, bytes) = values.with_literal(Multiply, term)?;
        let is_term =
            values.op(size) == Op::Hardware(Hardware::ClusterSize) && bytes == RECORD_BYTES;
        let sm = self.program.section.code.sm();
        Some(fixed)
            .filter(|_| is_term && values.bits(fixed).is_some_and(|it| is_in_record(sm, it as u32)))
    }

    fn parameter_at(&self, offset: u32) -> Option<(u16, u32)> {
        let parameters = &self.program.section.parameters;
        let index = parameters.partition_point(|it| it.offset <= offset).checked_sub(1)?;
        let within = offset - parameters[index].offset;
        Some((index as u16, within)).filter(|_| within < parameters[index].size)
    }

    fn launch_constant(&mut self, ty: Type, offset: u32) -> Option<Id> {
        let section = self.program.section;
        let bytes = ty.bits() / u8::BITS;
        let Some((index, within)) = self.parameter_at(offset) else {
            let word = self.driver_constant(offset - offset % WORD)?;
            let index = Some(offset % WORD / bytes).filter(|_| offset.is_multiple_of(bytes))?;
            return Some(if bytes == WORD {
                word
            } else {
                self.values().part(word, ty, index as u8)
            });
        };
        let size = section.parameters[usize::from(index)].size;
        if within + bytes > size {
            // A word may hold several small parameters, or padding.
            let half = if ty == Type::U32 { Type::U16 } else { Type::U8 };
            let halves = [offset, offset + bytes / 2].map(|offset| {
                self.launch_constant(half, offset).unwrap_or_else(|| self.values().literal(half, 0))
            });
            return Some(self.values().apply(Join, ty, &halves));
        }
        let whole = [Type::U8, Type::U16, Type::U32, Type::U64]
            .into_iter()
            .find(|whole| whole.bits() == size * u8::BITS && within.is_multiple_of(bytes));
        // A structure of two words is read field by field.
        let is_structure = section.parameters[usize::from(index)].declared.is_some()
            && self.program.parameter_types[usize::from(index)].is_none();
        let whole = whole.filter(|&whole| whole != Type::U64 || !is_structure);
        Some(match whole {
            Some(whole) => {
                let parameter = self.values().leaf(Op::Parameter(index, 0), whole);
                self.values().part(parameter, ty, (within / bytes) as u8)
            }
            None => self.values().leaf(Op::Parameter(index, within.try_into().ok()?), ty),
        })
    }

    fn driver_constant(&mut self, offset: u32) -> Option<Id> {
        let section = self.program.section;
        let name = |offset| glossary::driver_constant(section.code.sm(), offset);
        let (space, half) = match name(offset)
            .or_else(|| name(offset.checked_sub(WORD)?).filter(|it| it.ends_with("descriptor")))?
        {
            "stack pointer" => return Some(self.values().word(section.stack_size())),
            "global memory descriptor" => return Some(Id::UNDEFINED),
            "shared memory window" => (Space::Shared, 0),
            "shared memory window, high half" => (Space::Shared, 1),
            "local memory window" => (Space::Local, 0),
            "local memory window, high half" => (Space::Local, 1),
            other => {
                let axis = DIMENSIONS.iter().position(|&name| name == other)?;
                return Some(self.values().leaf(Op::Dimension(axis as u8), Type::U32));
            }
        };
        let window = self.values().leaf(Op::Window(space), Type::U64);
        Some(self.values().part(window, Type::U32, half))
    }

    fn bank_constant(&mut self, ty: Type, bank: u8, offset: u32) -> Option<Id> {
        let bytes = ty.bits() / u8::BITS;
        match self.program.section.banks.at(bank, offset)? {
            Constant::Literal(all) => {
                let bits = little_endian(all.get(..bytes as usize)?);
                Some(self.values().literal(ty, bits))
            }
            Constant::Variable(datum, within) => {
                let base = self.symbol(datum);
                let address = self.values().with_bits(Add, Type::U64, base, within.into());
                Some(self.values().node(Op::Constant, ty, &[address]))
            }
            Constant::Address(datum, within) => {
                let address = self.symbol(datum);
                Some(self.values().part(address, ty, (within / bytes) as u8))
            }
        }
    }

    fn indexed_constant(&mut self, ty: Type, bank: u8, offset: Id) -> Option<Id> {
        let (index, fixed) = self.program.values.with_literal(Add, offset).unwrap_or((offset, 0));
        let (base, fixed) = if bank == 0 {
            let (parameter, within) = self.parameter_at(fixed as u32)?;
            (self.values().leaf(Op::ParameterAddress(parameter), Type::U64), within)
        } else {
            let banks = self.program.section.banks;
            match banks.at(bank, 0) {
                Some(Constant::Variable(datum, 0)) if datum.is_alone => {
                    (self.symbol(datum), fixed as u32)
                }
                _ => (self.symbol(banks.whole(bank)?), fixed as u32),
            }
        };
        // A bank has 64 KiB, so a sum that lies in it does not wrap when it is taken as signed.
        let (index, size) = self.program.values.with_literal(Multiply, index).unwrap_or((index, 1));
        let values = self.values();
        let index = values.extend(index, Type::S32, Type::U64);
        let scaled = values.with_bits(Multiply, Type::U64, index, Type::S32.extend(size));
        let address = values.binary(Add, base, scaled);
        let address = values.with_bits(Add, Type::U64, address, Type::S32.extend(fixed.into()));
        Some(values.node(Op::Constant, ty, &[address]))
    }

    /// A move of a zero, in whose place the loader writes half of an address.
    pub(super) fn move_address(&mut self, meaning: &Meaning) -> Option<()> {
        let section = self.program.section;
        let [Effect::Assign(to, Expr::Literal(Type::U32, 0))] = meaning.effects[..] else {
            return None;
        };
        let half = section.banks.address_in(section.code.offset_of(self.program.values.row))?;
        let start = self.symbol(half.datum);
        let address = self.values().with_bits(Add, Type::U64, start, half.addend as u64);
        let value = self.values().part(address, Type::U32, half.is_high.into());
        self.write(Some(to), value);
        Some(())
    }

    fn symbol(&mut self, datum: Datum<'a>) -> Id {
        let data = &mut self.program.data;
        let index =
            data.iter().position(|known| known.symbol == datum.symbol).unwrap_or_else(|| {
                data.push(datum);
                data.len() - 1
            });
        self.values().leaf(Op::Symbol(index as u32), Type::U64)
    }

    /// Gives a switch its value: the index into its table if that can be read, or else the target.
    pub(super) fn switch(&mut self, block: usize) {
        let section = self.program.section;
        let meaning = section.code.get(self.program.values.row).map(|it| Meaning::of(&it));
        let mut value = match meaning.as_ref().and_then(|meaning| meaning.effects.first()) {
            Some(Effect::Jump { to: Destination::Computed(target), .. }) => self.expr(target),
            _ => {
                self.keep_transfer();
                Id::UNDEFINED
            }
        };
        if let Some((index, targets)) = self.jump_table(value)
            && let End::Switch(cases) = &mut self.program.blocks[block].end
        {
            let leading_to = |case: &Vec<u64>| -> Vec<u64> {
                (0..).zip(&targets).filter(|entry| case.contains(entry.1)).map(|it| it.0).collect()
            };
            let indices: Vec<_> = cases.iter().map(leading_to).collect();
            if indices.iter().map(Vec::len).sum::<usize>() == targets.len() {
                (*cases, value) = (indices, index);
            }
        }
        self.program.blocks[block].operands.push(value);
    }

    fn jump_table(&self, target: Id) -> Option<(Id, Vec<u64>)> {
        let (section, values) = (self.program.section, &self.program.values);
        let (entry, base) = values.with_literal(Add, target).unwrap_or((target, 0));
        let address = Some(values.key(entry)).filter(|key| key.op == Op::Constant)?.args[0];
        let (address, start) = values.with_literal(Add, address).unwrap_or((address, 0));
        let [table, scaled, _] = values.applied(Add, address)?;
        let (index, size) = values.with_literal(Multiply, scaled)?;
        let Op::Symbol(table) = values.op(table) else { return None };
        let offset = section.code.offset_of(values.row);
        let (_, listed) = section.indirect_branches.iter().find(|branch| branch.0 == offset)?;
        let bytes = self.program.data[table as usize].bytes?.get(start.try_into().ok()?..)?;
        let entries = bytes.chunks_exact(WORD as usize).take(listed.len());
        let targets: Vec<_> =
            entries.map(|it| (little_endian(it) + base) & Type::U32.mask()).collect();
        let is_listed = targets.iter().copied().eq(listed.iter().map(|&it| u64::from(it)));
        Some((values.extended(index)?.0, targets)).filter(|_| size == WORD.into() && is_listed)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << u8::BITS | u64::from(byte))
}
