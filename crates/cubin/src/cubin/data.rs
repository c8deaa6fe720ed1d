//! The data that code refers to: constant banks, variables, and the addresses that the loader fills in.

use std::collections::BTreeMap;
use std::ops::Range;

use goblin::elf::sym::STT_SECTION;

use super::Cubin;
use crate::elf;

/// A cubin's data. Sections and symbols are named by their numbers.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    cubin: &'a Cubin,
    index: &'a Index,
}

pub(super) struct Index {
    /// By the function that owns the bank, if one does, and the bank's number.
    banks: BTreeMap<(Option<usize>, u8), usize>,
    /// By section and start.
    variables: Vec<Variable>,
    /// By section and offset.
    pointers: Vec<Pointer>,
    code_sections: Vec<usize>,
}

/// A symbol, and the bytes of a section that it names.
#[derive(Clone)]
pub struct Variable {
    pub symbol: usize,
    pub section: usize,
    pub bytes: Range<u64>,
}

/// A place that the loader completes with the address of a symbol.
pub struct Pointer {
    pub section: usize,
    pub offset: u64,
    pub symbol: usize,
    pub addend: i64,
    /// The type of the relocation, which says what part of the address goes where.
    pub kind: u32,
}

impl Cubin {
    /// The first call builds an index.
    pub fn data(&self) -> Data<'_> {
        Data { cubin: self, index: self.data.get_or_init(|| self.index_data()) }
    }

    fn index_data(&self) -> Index {
        let (mut banks, mut pointers, mut code_sections) = (BTreeMap::new(), vec![], vec![]);
        let is_loaded =
            |section: usize| self.elf.sections.get(section).is_some_and(|at| at.is_alloc());
        // Sections may overlap, so a small file could otherwise hold any number of relocations.
        let mut unread = self.elf.bytes.len();
        for (index, section) in self.elf.sections.iter().enumerate() {
            let linked = section.sh_info as usize;
            if self.function_in(index).is_some() {
                code_sections.push(index);
            }
            let name = self.elf.name_onward(section);
            if let Some(bank) = name.strip_prefix(b".nv.constant").and_then(bank_number) {
                banks.insert((self.function_in(linked), bank), index);
            } else if elf::is_relocations(section)
                && is_loaded(linked)
                && let Some(left) = unread.checked_sub(self.elf.data(section).len())
            {
                unread = left;
                pointers.extend(self.elf.relocations(section).into_iter().map(|found| Pointer {
                    section: linked,
                    offset: found.r_offset,
                    symbol: found.r_sym,
                    addend: found.r_addend.unwrap_or(0),
                    kind: found.r_type,
                }));
            }
        }
        pointers.sort_by_key(|pointer| (pointer.section, pointer.offset));
        let symbols = self.elf.symbols();
        let sized = (symbols.iter().enumerate())
            .filter(|(_, symbol)| symbol.st_size > 0 && symbol.st_type() != STT_SECTION);
        let mut variables: Vec<_> = sized.filter_map(|(index, _)| self.variable(index)).collect();
        variables.sort_by_key(|variable| (variable.section, variable.bytes.start));
        Index { banks, variables, pointers, code_sections }
    }

    fn variable(&self, symbol: usize) -> Option<Variable> {
        let found = self.elf.symbols().get(symbol)?;
        let bytes = found.st_value..found.st_value.saturating_add(found.st_size);
        Some(Variable { symbol, section: self.elf.section_of(symbol, &found), bytes })
    }
}

/// Reads the `2` of `2.NAME`.
fn bank_number(name: &[u8]) -> Option<u8> {
    let digits = name.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&name[..digits]).ok()?.parse().ok()
}

impl<'a> Data<'a> {
    /// The section of a bank, and whether it is the function's own rather than the whole cubin's.
    pub fn bank(&self, function: usize, bank: u8) -> Option<(usize, bool)> {
        let own = self.index.banks.get(&(Some(function), bank)).map(|&section| (section, true));
        own.or_else(|| Some((*self.index.banks.get(&(None, bank))?, false)))
    }

    /// The numbers of the banks that a function can read, rising.
    pub fn banks(&self, function: usize) -> Vec<u8> {
        let of =
            |owner| self.index.banks.range((owner, 0)..=(owner, u8::MAX)).map(|(key, _)| key.1);
        let mut banks: Vec<_> = of(None).chain(of(Some(function))).collect();
        banks.sort_unstable();
        banks
    }

    pub fn code_section(&self, function: usize) -> Option<usize> {
        self.index.code_sections.get(function).copied()
    }

    pub fn is_code(&self, section: usize) -> bool {
        self.cubin.function_in(section).is_some()
    }

    /// As many of the bytes as the file holds.
    pub fn bytes(&self, section: usize, range: Range<u64>) -> &'a [u8] {
        let elf = &self.cubin.elf;
        let bytes = elf.sections.get(section).map_or(&[][..], |section| elf.data(section));
        let end = range.end.min(bytes.len() as u64);
        &bytes[range.start.min(end) as usize..end as usize]
    }

    /// The pointers that start within a range of a section.
    pub fn pointers(&self, section: usize, range: Range<u64>) -> &[Pointer] {
        let position = |offset| {
            self.index.pointers.partition_point(|at| (at.section, at.offset) < (section, offset))
        };
        &self.index.pointers[position(range.start.min(range.end))..position(range.end)]
    }

    /// The variables of a section, by their start.
    pub fn variables(&self, section: usize) -> &[Variable] {
        let start = self.index.variables.partition_point(|variable| variable.section < section);
        let end = self.index.variables.partition_point(|variable| variable.section <= section);
        &self.index.variables[start..end]
    }

    pub fn variable_at(&self, section: usize, offset: u64) -> Option<&Variable> {
        let variables = self.variables(section);
        let after = variables.partition_point(|variable| variable.bytes.start <= offset);
        variables[..after].last().filter(|variable| variable.bytes.contains(&offset))
    }

    pub fn variable(&self, symbol: usize) -> Option<Variable> {
        self.cubin.variable(symbol)
    }

    /// Mangled. Empty if the symbol has no readable name.
    pub fn name(&self, symbol: usize) -> String {
        let elf = &self.cubin.elf;
        elf.symbols().get(symbol).and_then(|at| elf.symbol_name(&at).ok()).unwrap_or_default()
    }
}
