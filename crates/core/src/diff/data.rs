//! The data that a function reads, in words that stay the same wherever it lies.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use cubinscope_analysis::diff::{Context, Digest, Relocation};
use cubinscope_api::words::exact_bytes;
use cubinscope_cubin::{Data, Pointer};

use crate::names::stable_name;
use crate::{Function, Module, demangle};

const WHOLE: Range<u64> = 0..u64::MAX;
const POINTER_SIZE: u64 = 8;
/// Longer data is shown by its size and a hash.
const LONGEST_QUOTED: usize = 48;
/// The compiler numbers these in the order in which it meets them, so only their contents tell.
const NUMBERED: [&str; 3] = ["$str", "__unnamed_", "_$_str"];

/// The data of one cubin. Hashes are kept, since every kernel may refer to one large table.
pub(super) struct Constants<'a> {
    data: Data<'a>,
    symbols: RefCell<HashMap<usize, String>>,
    sections: RefCell<HashMap<usize, Digest>>,
}

/// The name of a symbol for people, which is the same in every build.
pub(super) fn plain_name(name: &str) -> String {
    if NUMBERED.iter().any(|prefix| name.starts_with(prefix)) {
        return "literal".to_owned();
    }
    demangle(&stable_name(name))
}

pub(super) fn short_hash(digest: Digest) -> String {
    format!("#{:010x}", digest.0 >> 24)
}

impl<'a> Constants<'a> {
    pub fn of(module: &'a Module) -> Option<Self> {
        Some(Self {
            data: module.cubin()?.data(),
            symbols: RefCell::default(),
            sections: RefCell::default(),
        })
    }

    /// A symbol's name and, for a variable, what it starts out with.
    fn symbol(&self, symbol: usize) -> String {
        let describe = || {
            let name = plain_name(&self.data.name(symbol));
            let variable = self.data.variable(symbol).filter(|at| !self.data.is_code(at.section));
            let Some(variable) = variable else { return name };
            let bytes = self.data.bytes(variable.section, variable.bytes.clone());
            let pointers = self.data.pointers(variable.section, variable.bytes.clone());
            let text = bytes.strip_suffix(&[0]).filter(|text| {
                let is_letter = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
                (4..=LONGEST_QUOTED).contains(&text.len()) && text.iter().all(is_letter)
            });
            if let Some(text) = text {
                return format!("{name} \"{}\"", text.escape_ascii());
            }
            if pointers.is_empty() && bytes.iter().all(|&byte| byte == 0) {
                return name;
            }
            let digest = pointers.iter().fold(Digest::default().bytes(bytes), |sum, pointer| {
                let target = plain_name(&self.data.name(pointer.symbol));
                let place = sum.number(pointer.offset - variable.bytes.start);
                place.bytes(target.as_bytes()).number(pointer.addend as u64)
            });
            format!("{name}, {} {}", exact_bytes(bytes.len() as u64), short_hash(digest))
        };
        self.symbols.borrow_mut().entry(symbol).or_insert_with(describe).clone()
    }

    fn pointer(&self, pointer: &Pointer) -> String {
        match pointer.addend {
            0 => format!("&{}", self.symbol(pointer.symbol)),
            addend => format!("{addend} + &{}", self.symbol(pointer.symbol)),
        }
    }

    fn section(&self, section: usize) -> Digest {
        let digest = || {
            let bytes = Digest::default().bytes(self.data.bytes(section, WHOLE));
            let pointers = self.data.pointers(section, WHOLE).iter();
            let pointers = pointers.map(|pointer| (pointer.offset, self.pointer(pointer)));
            let variables = (self.data.variables(section).iter()).map(|variable| {
                (variable.bytes.start, plain_name(&self.data.name(variable.symbol)))
            });
            (pointers.chain(variables))
                .fold(bytes, |sum, (offset, text)| sum.number(offset).bytes(text.as_bytes()))
        };
        *self.sections.borrow_mut().entry(section).or_insert_with(digest)
    }

    /// Bank 0 is blank in the file, and filled at each launch.
    fn is_for_launch(&self, bank: u8, section: usize, range: Range<u64>) -> bool {
        bank == 0
            && self.data.pointers(section, range.clone()).is_empty()
            && self.data.bytes(section, range).iter().all(|&byte| byte == 0)
    }
}

/// One function among the constants of its cubin, if that has any.
pub(super) struct CubinContext<'a> {
    pub function: &'a Function,
    pub constants: Option<&'a Constants<'a>>,
}

impl CubinContext<'_> {
    /// Whether two functions are the same bit for bit, in their code and in all that they can read.
    pub fn is_identical_to(&self, other: &CubinContext) -> bool {
        self.sm() == other.sm()
            && self.function.code().bytes() == other.function.code().bytes()
            && self.indirect_branches() == other.indirect_branches()
            && self.banks(None) == other.banks(None)
            && self.relocations().eq(other.relocations())
    }

    fn relocations(&self) -> impl Iterator<Item = (u64, u32, String)> {
        self.constants.into_iter().flat_map(|constants| {
            let section = constants.data.code_section(self.function.index());
            let pointers = section.map_or(&[][..], |at| constants.data.pointers(at, WHOLE));
            pointers
                .iter()
                .map(|pointer| (pointer.offset, pointer.kind, constants.pointer(pointer)))
        })
    }
}

impl Context for CubinContext<'_> {
    fn sm(&self) -> u32 {
        self.function.module().sm()
    }

    fn is_kernel(&self) -> bool {
        self.function.is_kernel()
    }

    fn indirect_branches(&self) -> &[(u32, Vec<u32>)] {
        self.function.indirect_branches()
    }

    fn relocation(&self, offset: u32) -> Option<(u32, Relocation)> {
        let constants = self.constants?;
        let section = constants.data.code_section(self.function.index())?;
        let pointer =
            constants.data.pointers(section, offset.into()..u64::from(offset) + 1).first()?;
        let own = constants.data.variable(pointer.symbol).filter(|at| at.section == section);
        let target = match own.map(|symbol| symbol.bytes.start.wrapping_add_signed(pointer.addend))
        {
            Some(target) => Relocation::Own(target as u32),
            None => Relocation::Symbol(constants.pointer(pointer)),
        };
        Some((pointer.kind, target))
    }

    fn constant(&self, bank: u8, offset: u32, width: u32) -> Option<String> {
        let (constants, start) = (self.constants?, u64::from(offset));
        let (data, end) = (&constants.data, start + u64::from(width));
        let (section, is_own) = data.bank(self.function.index(), bank)?;
        let pointers = data.pointers(section, start.saturating_sub(POINTER_SIZE - 1)..end);
        let bytes = data.bytes(section, start..end);
        if bytes.is_empty()
            || (pointers.is_empty() && constants.is_for_launch(bank, section, start..end))
        {
            return None;
        }
        let value = bytes.iter().rev().fold("0x".to_owned(), |mut text, byte| {
            let _ = write!(text, "{byte:02x}");
            text
        });
        let mut parts: Vec<_> = (pointers.iter())
            .map(|pointer| match start.saturating_sub(pointer.offset) {
                0 => constants.pointer(pointer),
                within => format!("byte {within} of {}", constants.pointer(pointer)),
            })
            .collect();
        if parts.is_empty() || bytes.iter().any(|&byte| byte != 0) {
            // The host can write to a variable, so it matters which one this is.
            parts.push(match data.variable_at(section, start).filter(|_| !is_own) {
                Some(variable) => {
                    let name = plain_name(&data.name(variable.symbol));
                    format!("{name}+{} = {value}", start - variable.bytes.start)
                }
                None if is_own && bank != 0 => value,
                None => format!("{value} at {start:#x}"),
            });
        }
        Some(parts.join(", "))
    }

    fn banks(&self, only: Option<u8>) -> Option<String> {
        let (constants, function) = (self.constants?, self.function.index());
        let digest = |bank| {
            let (section, _) = constants.data.bank(function, bank)?;
            let is_blank = constants.is_for_launch(bank, section, WHOLE);
            (!is_blank).then(|| constants.section(section).number(bank.into()))
        };
        match only {
            Some(bank) => Some(format!("any of c[{bank:#x}], {}", short_hash(digest(bank)?))),
            None => {
                let digests = constants.data.banks(function).into_iter().filter_map(digest);
                let all = digests.reduce(|sum, digest| sum.number(digest.0))?;
                Some(format!("any constant, {}", short_hash(all)))
            }
        }
    }

    fn bank_bytes(&self, bank: u8) -> &[u8] {
        let bytes = self.constants.and_then(|Constants { data, .. }| {
            Some(data.bytes(data.bank(self.function.index(), bank)?.0, WHOLE))
        });
        bytes.unwrap_or_default()
    }
}
