//! Finds the instruction behind an address that a debugger printed.
//!
//! The two tools count from different places, and each has its own base for numbers. compute-sanitizer
//! writes `NAME+0x80`, in bytes from the start of the section, whether NAME is the kernel, a callee
//! inside it, or a function that was inlined there. cuda-gdb writes `<NAME+128>`, from NAME's own symbol.

mod name;

use std::collections::BTreeSet;

use cubinscope_api::words::{counted, file_name};
use cubinscope_api::{AddressAnswer, AddressStatus, AddressedInstruction, Frame};

use self::name::{Fit, PrintedName};
use crate::names::Query;
use crate::selection::{Selection, SelectionError};
use crate::{Emit, Function, Module, Runner, short_name};

/// A function's name and an offset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CodeAddress {
    name: PrintedName,
    /// The function whose section holds a copy of `name`, if the text says so.
    section: Option<PrintedName>,
    offset: u32,
    counts_from_symbol: bool,
}

impl CodeAddress {
    /// Reads `kernel+0x1a0`, or a whole line of compute-sanitizer or cuda-gdb that holds an address.
    pub fn parse(text: &str) -> Option<Self> {
        let found = text.rmatch_indices('+').find_map(|(at, _)| {
            let (offset, is_decimal) = parse_offset(&text[at + 1..])?;
            Some((&text[..at], offset, is_decimal))
        });
        let (before, offset, counts_from_symbol) = found?;
        let (name, section) = name::split_clone(name::without_lead(before));
        let section = section.and_then(PrintedName::new);
        Some(Self { name: PrintedName::new(&name)?, section, offset, counts_from_symbol })
    }

    /// The name without its parameters, for a message.
    pub fn name(&self) -> &str {
        self.name.text()
    }

    /// Those whose names fit best. Only their code can tell of a callee or of an inlined function.
    pub fn closest<T>(&self, all: impl IntoIterator<Item = T>, name: fn(&T) -> &str) -> Vec<T> {
        let own = self.section.as_ref().unwrap_or(&self.name);
        let fitting: Vec<_> =
            all.into_iter().filter_map(|it| Some((own.fit(name(&it))?, it))).collect();
        let best = fitting.iter().map(|it| it.0).max();
        fitting.into_iter().filter(|it| Some(it.0) == best).map(|it| it.1).collect()
    }

    /// How well a function fits, and the offset that is meant in its section.
    pub fn place_in(&self, function: &Function) -> Option<AddressMatch> {
        let mut section_fit = Fit::Whole;
        if let Some(section) = &self.section {
            section_fit = section.fit(function.name())?;
        }
        let code = function.code();
        let mut places = vec![(self.name.fit(function.name()), self.offset)];
        for callee in function.callees() {
            let start = if self.counts_from_symbol { callee.offset } else { 0 };
            let offset = start.saturating_add(self.offset);
            if self.counts_from_symbol || function.chains().routine_at(offset) == callee.name {
                places.push((self.name.fit(&callee.name), offset));
            }
        }
        if !self.counts_from_symbol && code.index_at(self.offset).is_some() {
            for inlined in
                function.chain(function.chain_id(self.offset)).filter_map(|it| it.function)
            {
                places.push((self.name.fit(inlined).filter(|&fit| fit > Fit::Part), self.offset));
            }
        }
        // Of equal fits, the first is the function itself.
        let (fit, offset) = places.into_iter().rev().max_by_key(|place| place.0)?;
        Some(AddressMatch { fit: fit?.min(section_fit), offset })
    }
}

/// The number at the start of the text, and whether it is decimal.
fn parse_offset(text: &str) -> Option<(u32, bool)> {
    let text = text.trim_start();
    let (number, rest) =
        text.split_at(text.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(text.len()));
    // An instruction that is printed after the address may hold a sum too: `[R2+0x10]`.
    if !rest.is_empty() && !rest.starts_with([' ', '\t', '\r', '\n', '>']) {
        return None;
    }
    match number.strip_prefix("0x").or(number.strip_prefix("0X")) {
        Some(digits) => Some((u32::from_str_radix(digits, 16).ok()?, false)),
        None => Some((number.parse().ok()?, true)),
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AddressMatch {
    fit: Fit,
    /// From the start of the section.
    pub offset: u32,
}

impl Selection {
    /// Fails with near matches if the address names no function.
    pub fn locate(
        &self,
        address: &CodeAddress,
        runner: &impl Runner,
    ) -> Result<AddressAnswer, SelectionError> {
        let work = |_: &Module, functions: &[Function], emit: Emit<_, SelectionError>| {
            let mut part = AddressSearch::default();
            for function in functions {
                part.add(address, function);
            }
            emit((part, Vec::from_iter(functions.iter().map(|it| it.name().to_owned()))))
        };
        let (mut search, mut names) = (AddressSearch::default(), BTreeSet::new());
        self.each_module(runner, work, |(part, named)| {
            search.merge(part);
            names.extend(named);
            Ok(())
        })?;
        let query = Query::new(address.name());
        search
            .answer()
            .ok_or_else(|| SelectionError::no_function(&query, names.iter().map(String::as_str)))
    }
}

/// The functions that fit an address best. Threads search parts, and the parts are merged.
#[derive(Default)]
pub struct AddressSearch {
    best: Option<Fit>,
    found: Vec<AddressedInstruction>,
    /// Why the first function without an instruction there has none.
    miss: Option<String>,
}

impl AddressSearch {
    pub fn add(&mut self, address: &CodeAddress, function: &Function) {
        let Some(AddressMatch { fit, offset }) = address.place_in(function) else { return };
        let mut part = Self { best: Some(fit), ..Self::default() };
        let code = function.code();
        let instruction = code.index_at(offset).and_then(|row| code.get(row));
        match instruction {
            Some(instruction) => {
                let mut text = String::new();
                instruction.write_text(&mut text);
                part.found.push(AddressedInstruction {
                    image: function.module().image().index,
                    arch: function.module().target(),
                    function: function.name().to_owned(),
                    offset: instruction.offset(),
                    text,
                    source: function
                        .chains()
                        .at(instruction.offset())
                        .iter()
                        .map(Frame::from)
                        .collect(),
                });
            }
            None if offset as usize >= code.bytes().len() => {
                let (name, end) = (short_name(function.name()), code.bytes().len());
                part.miss = Some(format!(
                    "`{name}` ends at {end:#x}, before {offset:#x}. Is this the build that ran?"
                ));
            }
            None => {
                let name = short_name(function.name());
                part.miss = Some(format!("No instruction of `{name}` starts at {offset:#x}."));
            }
        }
        self.merge(part);
    }

    pub fn merge(&mut self, other: Self) {
        if other.best > self.best {
            *self = other;
        } else if other.best == self.best {
            self.found.extend(other.found);
            self.miss = self.miss.take().or(other.miss);
        }
    }

    /// `None` if the name fits no function.
    pub fn answer(self) -> Option<AddressAnswer> {
        self.best?;
        let places = |found: &AddressedInstruction| -> Vec<_> {
            found.source.iter().map(|frame| (frame.file.clone(), frame.line)).collect()
        };
        let mut source = Vec::new();
        let (status, message) = match &self.found[..] {
            [] => (AddressStatus::NoCode, self.miss.unwrap_or_default()),
            [first, others @ ..] if others.iter().any(|other| places(other) != places(first)) => {
                let functions = counted(self.found.len() as u32, "function");
                let advice = "Say which one ran, by its architecture or its full name.";
                (AddressStatus::Ambiguous, format!("The name fits {functions}, whose lines differ there. {advice}"))
            }
            [first, ..] => match first.source.first() {
                None => (
                    AddressStatus::NoLineInfo,
                    "This instruction has no line info. A build with `-lineinfo` has the same code, and its lines.".to_owned(),
                ),
                Some(frame) => {
                    source.clone_from(&first.source);
                    let (text, file) = (&first.text, file_name(&frame.file));
                    (AddressStatus::Code, format!("`{text}` comes from {file}:{}.", frame.line))
                }
            },
        };
        Some(AddressAnswer { status, source, message, locations: self.found })
    }
}
