//! What lies in the constant banks: parameters, variables, addresses and literals.

use std::collections::HashMap;
use std::ops::Range;

use super::{Budget, Cubin};
use crate::info;

const PARAM_CBANK: u8 = 0x0a;
const KPARAM_INFO: u8 = 0x17;
/// Used once the parameters take more than 4 KB.
const KPARAM_INFO_V2: u8 = 0x45;

/// By function, in rising order of offset.
pub(super) type Parameters = HashMap<usize, Vec<Parameter>>;

pub(super) struct Parameter {
    ordinal: u32,
    /// In bank 0.
    bytes: Range<u64>,
}

/// What lies at one offset of a bank. `within` counts bytes from the start of the thing.
#[derive(Debug, PartialEq, Eq)]
pub enum Constant<'a> {
    Parameter {
        ordinal: u32,
        within: u64,
    },
    /// A `__constant__` variable. The host may overwrite `bytes`, which run to its end.
    Variable {
        name: String,
        within: u64,
        bytes: &'a [u8],
    },
    /// A place that the loader fills with the address of a symbol.
    Address {
        symbol: String,
        within: u64,
    },
    /// A literal of the function's own. `bytes` run to the end of the bank.
    Literal {
        bytes: &'a [u8],
    },
}

impl Cubin {
    /// What function number `function` finds at `c[bank][offset]`, as far as the cubin says.
    pub fn constant(&self, function: usize, bank: u8, offset: u64) -> Option<Constant<'_>> {
        if bank == 0 {
            let all = self.parameters.get_or_init(|| self.read_parameters()).get(&function)?;
            let before = &all[..all.partition_point(|parameter| parameter.bytes.start <= offset)];
            let found = before.last().filter(|parameter| parameter.bytes.contains(&offset))?;
            let within = offset - found.bytes.start;
            return Some(Constant::Parameter { ordinal: found.ordinal, within });
        }
        let data = self.data();
        let (section, is_own) = data.bank(function, bank)?;
        let name = |symbol| Some(data.name(symbol)).filter(|name| !name.is_empty());
        // An address takes two words.
        let near = offset.saturating_sub(4)..offset.saturating_add(1);
        if let Some(pointer) = data.pointers(section, near).last() {
            let within = offset - pointer.offset;
            return Some(Constant::Address { symbol: name(pointer.symbol)?, within });
        }
        if is_own {
            let bytes = data.bytes(section, offset..u64::MAX);
            return (!bytes.is_empty()).then_some(Constant::Literal { bytes });
        }
        let variable = data.variable_at(section, offset)?;
        Some(Constant::Variable {
            name: name(variable.symbol)?,
            within: offset - variable.bytes.start,
            bytes: data.bytes(section, offset..variable.bytes.end),
        })
    }

    /// Where in bank 0 the parameters of function number `function` lie, in order.
    pub fn parameters(&self, function: usize) -> impl Iterator<Item = Range<u64>> {
        let all = self.parameters.get_or_init(|| self.read_parameters()).get(&function);
        all.into_iter().flatten().map(|parameter| parameter.bytes.clone())
    }

    fn read_parameters(&self) -> Parameters {
        let mut budget = Budget(self.elf.bytes.len());
        let of_function = |section| {
            let records = self.elf.data(section);
            self.elf.name_onward(section).strip_prefix(b".nv.info.")?;
            let function = self.function_in(section.sh_info as usize)?;
            budget.spend(records.len()).ok()?;
            Some((function, parameters(records)))
        };
        self.elf.sections.iter().filter_map(of_function).collect()
    }
}

/// The fields are those that `cuobjdump -elf` prints for these attributes.
fn parameters(records: &[u8]) -> Vec<Parameter> {
    let bank = info::records(records).find(|record| record.attribute == PARAM_CBANK);
    let Some([_, extent]) = bank.and_then(|record| record.first_words()) else { return Vec::new() };
    let parameter = |record: info::Record| {
        let [_, position, flags] = record.first_words()?;
        let size = match record.attribute {
            KPARAM_INFO => flags >> 18,
            KPARAM_INFO_V2 => flags & 0xffff,
            _ => return None,
        };
        let start = u64::from(extent & 0xffff) + u64::from(position >> 16);
        Some(Parameter { ordinal: position & 0xffff, bytes: start..start + u64::from(size) })
    };
    let mut all: Vec<_> = info::records(records).filter_map(parameter).collect();
    all.sort_by_key(|parameter| parameter.bytes.start);
    all
}
