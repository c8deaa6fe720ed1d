//! An ELF cubin and its functions.

pub(crate) mod constants;
pub(crate) mod data;

use std::ops::Range;
use std::sync::OnceLock;

use goblin::elf::header::ET_EXEC;
use goblin::elf::sym::STT_FUNC;

use crate::elf::{self, Elf, string_at};
use crate::{Error, LineTable, Resources, Toolkit, info, lines};

/// The bit of `st_other` that nvdisasm calls `STO_CUDA_ENTRY`.
const KERNEL: u8 = 0x10;
/// From sm_90 on, the shared section of a linked kernel counts this much that the system takes.
const RESERVED_SHARED: u64 = 1024;

/// An ELF cubin. Line tables are read only when they are asked for.
pub struct Cubin {
    elf: Elf,
    toolkit: Toolkit,
    functions: Vec<Function>,
    placement: Placement,
    /// The first fault that was met in the sections that describe the functions.
    damage: Option<&'static str>,
    data: OnceLock<data::Index>,
    parameters: OnceLock<constants::Parameters>,
}

/// Where the functions lie.
#[derive(Default)]
pub(crate) struct Placement {
    /// The index of the function in each code section.
    function_of_section: Vec<Option<u32>>,
    /// By function: 0, but in a cubin that was read back from a GPU, as Nsight Compute did in 2020.
    addresses: Vec<u64>,
}

impl Placement {
    pub fn function_in(&self, section: usize) -> Option<usize> {
        self.function_of_section.get(section).copied().flatten().map(|index| index as usize)
    }

    pub fn address(&self, function: usize) -> u64 {
        self.addresses[function]
    }

    /// The functions that have an address, each after it, in rising order.
    pub fn by_address(&self) -> Vec<(u64, u32)> {
        let mut loaded: Vec<_> = self.addresses.iter().copied().zip(0..).collect();
        loaded.retain(|&(address, _)| address != 0);
        loaded.sort_unstable();
        loaded
    }
}

/// One code section: a kernel with the callees that were placed inside it, or a device function.
pub struct Function {
    /// Mangled.
    pub name: String,
    pub is_kernel: bool,
    pub resources: Resources,
    code: Range<usize>,
    /// The offset and the symbol number of each.
    callees: Vec<(u64, usize)>,
    /// Section numbers.
    relocation_tables: Vec<usize>,
}

/// A function that lies inside another's section.
pub struct Callee {
    pub offset: u32,
    /// Mangled, without the prefix that names the caller.
    pub name: String,
}

/// An instruction that the loader completes with the address of a symbol.
pub struct Reference {
    pub offset: u32,
    /// Mangled.
    pub symbol: String,
}

impl Cubin {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Error> {
        let elf = Elf::parse(bytes)?;
        let function_of_section = vec![None; elf.sections.len()];
        let mut cubin = Self {
            toolkit: Toolkit::read(&elf),
            damage: None,
            elf,
            functions: Vec::new(),
            placement: Placement { function_of_section, addresses: Vec::new() },
            data: OnceLock::new(),
            parameters: OnceLock::new(),
        };
        // Sections may overlap, so a small file could otherwise describe any amount of work.
        let mut budget = Budget(cubin.elf.bytes.len().saturating_mul(8));
        cubin.read_code_sections(&mut budget)?;
        let common = cubin.read_attached_sections(&mut budget)?;
        cubin.read_symbols();
        let reserved = if cubin.sm() >= 90 && cubin.is_linked() { RESERVED_SHARED } else { 0 };
        for function in &mut cubin.functions {
            function.resources.finish(reserved, &common);
        }
        Ok(cubin)
    }

    fn read_code_sections(&mut self, budget: &mut Budget) -> Result<(), Error> {
        for (index, section) in self.elf.sections.iter().enumerate() {
            let Some(name) = self.elf.name_onward(section).strip_prefix(b".text.") else {
                continue;
            };
            let name = string_at(name)?;
            let code = self.elf.range(section).ok_or(Error::Truncated("a code section"))?;
            budget.spend(name.len() + code.len())?;
            // Older toolkits keep these two in spare bits. An attribute, if there is one, replaces them.
            let resources = Resources {
                registers: Some(section.sh_info >> 24).filter(|&count| count != 0),
                barriers: (section.sh_flags >> 20 & 0x7f) as u32,
                ..Resources::default()
            };
            self.placement.function_of_section[index] = Some(self.functions.len() as u32);
            self.functions.push(Function {
                name,
                is_kernel: false,
                resources,
                code,
                callees: Vec::new(),
                relocation_tables: Vec::new(),
            });
        }
        Ok(())
    }

    /// A function's other sections point to its code section with `sh_info`. Returns what belongs to none.
    fn read_attached_sections(&mut self, budget: &mut Budget) -> Result<Resources, Error> {
        let mut common = Resources::default();
        let mut has_records = vec![false; self.functions.len()];
        for (index, section) in self.elf.sections.iter().enumerate() {
            let owner = self.function_in(section.sh_info as usize);
            let name = self.elf.name_onward(section);
            if let Some(bank) = name.strip_prefix(b".nv.constant") {
                let resources =
                    owner.map_or(&mut common, |owner| &mut self.functions[owner].resources);
                resources.add_constant_bank(bank, section.sh_size);
            }
            let Some(owner) = owner else {
                if name.starts_with(b".nv.info.") {
                    self.damage.get_or_insert("it has attributes for code that is not there");
                } else if let Some(name) = name.strip_prefix(b".nv.shared.") {
                    budget.spend(self.functions.len())?;
                    let name = string_at(name)?;
                    for function in self.functions.iter_mut().filter(|found| found.name == name) {
                        function.resources.is_damaged = true;
                    }
                }
                continue;
            };
            let function = &mut self.functions[owner];
            if name.starts_with(b".nv.info.") {
                budget.spend(self.elf.data(section).len())?;
                let records = self.elf.data(section);
                let is_whole = info::read_all(records, |record| function.resources.add(record));
                function.resources.is_damaged |= !is_whole || self.elf.range(section).is_none();
                has_records[owner] |= !records.is_empty();
            } else if name.starts_with(b".nv.shared.") {
                function.resources.shared = section.sh_size;
            } else if name.starts_with(b".nv.local.") {
                function.resources.local = section.sh_size;
            } else if elf::is_relocations(section) {
                budget.spend(self.elf.data(section).len())?;
                function.relocation_tables.push(index);
            }
        }
        // Toolkits that mark spills give every function its records. Older ones may have none to give.
        let needs_records = self.toolkit.marks_spills();
        for (function, has_records) in self.functions.iter_mut().zip(has_records) {
            let resources = &mut function.resources;
            resources.is_damaged |= needs_records && !has_records
                || resources.spill_offsets.iter().any(|&at| at as usize >= function.code.len());
            if resources.is_damaged {
                self.damage
                    .get_or_insert("the attributes of a function in `.nv.info` cannot be read");
            }
        }
        Ok(common)
    }

    fn read_symbols(&mut self) {
        let symbols = self.elf.symbols();
        let mut function_of_symbol = vec![None; symbols.len()];
        let mut found = Vec::new();
        let mut lowest = vec![None::<u64>; self.functions.len()];
        for (index, symbol) in symbols.iter().enumerate() {
            if symbol.st_type() == STT_FUNC
                && let Some(owner) = self.function_in(self.elf.section_of(index, &symbol))
            {
                // An offset lies within its section, and an address far beyond it.
                let is_address = symbol.st_value > self.functions[owner].code.len() as u64;
                if is_address && lowest[owner].is_none_or(|lowest| symbol.st_value < lowest) {
                    lowest[owner] = Some(symbol.st_value);
                }
                found.push((index, symbol, owner));
            }
        }
        self.placement.addresses = lowest.into_iter().map(Option::unwrap_or_default).collect();
        for (index, symbol, owner) in found {
            let address = self.placement.address(owner);
            let offset = symbol.st_value.checked_sub(address).unwrap_or(symbol.st_value);
            if offset == 0 {
                self.functions[owner].is_kernel |= symbol.st_other & KERNEL != 0;
                function_of_symbol[index] = Some(owner);
            } else {
                self.functions[owner].callees.push((offset, index));
            }
        }
        let is_whole = info::read_all(self.elf.data_named(".nv.info"), |record| {
            if let Some([symbol, value]) = record.first_words()
                && let Some(&Some(owner)) = function_of_symbol.get(symbol as usize)
            {
                self.functions[owner].resources.add_global(record.attribute, value);
            }
        });
        let lacks_registers = |function: &Function| function.resources.registers.is_none();
        if !is_whole || self.toolkit.marks_spills() && self.functions.iter().any(lacks_registers) {
            self.damage.get_or_insert("the registers and stack sizes in `.nv.info` cannot be read");
        }
    }

    fn function_in(&self, section: usize) -> Option<usize> {
        self.placement.function_in(section)
    }

    /// What is wrong with a cubin that could still be opened. Some of its resources are then unknown.
    pub fn damage(&self) -> Option<&'static str> {
        self.damage
    }

    /// Gives the buffer back, to be filled with the next image.
    pub fn into_bytes(self) -> Vec<u8> {
        self.elf.bytes
    }

    /// The architecture's number: 90 for both sm_90 and sm_90a.
    pub fn sm(&self) -> u32 {
        let header = &self.elf.header;
        if header.e_ident[8] < 8 { header.e_flags & 0xff } else { header.e_flags >> 8 & 0xff }
    }

    /// False for `-rdc` code before device linking, whose resources are not final.
    pub fn is_linked(&self) -> bool {
        self.elf.header.e_type == ET_EXEC
    }

    /// Whether it was built with `-G`, which alone records where variables live.
    pub fn is_debug_build(&self) -> bool {
        self.elf.section_named(".nv_debug_info_reg_sass").is_some()
    }

    pub fn toolkit(&self) -> Toolkit {
        self.toolkit.clone()
    }

    /// In the order of their sections.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    pub fn code(&self, function: &Function) -> &[u8] {
        &self.elf.bytes[function.code.clone()]
    }

    /// The functions inside this one's section, by offset.
    pub fn callees(&self, function: &Function) -> Vec<Callee> {
        let symbols = self.elf.symbols();
        let callee = |&(offset, index): &(u64, usize)| {
            let symbol = symbols.get(index)?;
            // The names are `$CALLER$NAME` and `$__internal_0_$NAME`.
            let name = self.elf.symbol_name(&symbol).ok()?;
            let name = name
                .strip_prefix('$')
                .and_then(|rest| rest.split_once('$'))
                .map_or(&*name, |parts| parts.1);
            Some(Callee { offset: offset.try_into().ok()?, name: name.to_owned() })
        };
        let most = function.code.len() / 8;
        let mut callees: Vec<_> = function.callees.iter().take(most).filter_map(callee).collect();
        callees.sort_by_key(|callee| callee.offset);
        callees
    }

    /// The instructions of this function that name a symbol, by offset.
    pub fn references(&self, function: &Function) -> Vec<Reference> {
        let symbols = self.elf.symbols();
        let tables = function.relocation_tables.iter().map(|&index| &self.elf.sections[index]);
        let mut references: Vec<_> = tables
            .flat_map(|table| self.elf.relocations(table))
            .take(function.code.len() / 8)
            .filter_map(|relocation| {
                let symbol = self.elf.symbol_name(&symbols.get(relocation.r_sym)?).ok()?;
                let offset = relocation.r_offset.try_into().ok()?;
                Some(Reference { offset, symbol })
            })
            .filter(|reference| !reference.symbol.is_empty())
            .collect();
        references.sort_by_key(|reference| reference.offset);
        references
    }

    /// Maps instructions to source lines. Empty without `-lineinfo` or `-G`.
    pub fn source_lines(&self) -> Result<LineTable, Error> {
        lines::read(&self.elf, ".debug_line", &self.placement)
    }

    /// Maps instructions to PTX lines. Its files are names for [`ptx_text`](Self::ptx_text).
    pub fn ptx_lines(&self) -> Result<LineTable, Error> {
        lines::read(&self.elf, ".nv_debug_line_sass", &self.placement)
    }

    /// The names of the sections that hold PTX. A linked cubin has one for each input.
    pub fn ptx_sections(&self) -> Vec<String> {
        let mut budget = Budget(self.elf.bytes.len());
        let sections = self.elf.sections.iter();
        sections
            .filter(|section| self.elf.name_onward(section).starts_with(b".nv_debug_ptx_txt"))
            .filter_map(|section| Some((section, string_at(self.elf.name_onward(section)).ok()?)))
            .take_while(|(section, name)| {
                budget.spend(name.len() + self.elf.data(section).len()).is_ok()
            })
            .map(|(_, name)| name)
            .collect()
    }

    /// The PTX in one of [`ptx_sections`](Self::ptx_sections). Its `.loc` and `.file` lines are blank.
    pub fn ptx_text(&self, section: &str) -> String {
        String::from_utf8_lossy(self.elf.data_named(section)).replace('\0', "\n")
    }
}

struct Budget(usize);

impl Budget {
    fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        let overlap =
            || Error::damaged("the section table", "its sections hold more than the file");
        self.0 = self.0.checked_sub(bytes).ok_or_else(overlap)?;
        Ok(())
    }
}
