//! DWARF line tables, with NVIDIA's extension for inlining.
//!
//! Each function has its own sequence, which starts at address 0. Only the relocation on that address
//! says which function it is. A cubin that was read back from a GPU has absolute addresses instead.

mod amend;

use std::collections::HashMap;
use std::iter;

use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, EndianSlice, IncompleteLineProgram,
    LineInstruction, LineProgramHeader, LineRow, LittleEndian, Reader as _,
};

pub use self::amend::Amender;
use crate::cubin::Placement;
use crate::elf::{Elf, string_at, text};
use crate::ptx::DEEPEST_INLINING;
use crate::{Error, paths};

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// Takes the 1-based number of the caller's row within the sequence, and the offset of the callee's name.
const INLINED_CALL: u8 = 0x90;
const SET_FUNCTION_NAME: u8 = 0x91;
/// Paths and names may take this many bytes for each of the cubin.
const TEXT_PER_BYTE: usize = 4;

/// The rows of every function in one cubin.
#[derive(Default)]
pub struct LineTable {
    files: Vec<String>,
    /// By file. 0 where none is recorded.
    file_sizes: Vec<u64>,
    names: Vec<String>,
    frames: Vec<Frame>,
    rows: Vec<Vec<Row>>,
}

/// One link of an inline chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// An index into [`LineTable::files`].
    pub file: u32,
    /// From 1. Line 0 is code that the compiler attributes to no line.
    pub line: u32,
    name: Option<u32>,
    caller: Option<u32>,
}

/// From `offset` to the next row, instructions belong to one chain.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub offset: u32,
    /// For [`LineTable::chain`]. Equal chains have equal numbers. `None` ends a sequence.
    pub chain: Option<u32>,
}

impl LineTable {
    /// The paths as recorded, each once.
    pub fn files(&self) -> &[String] {
        &self.files
    }

    /// The bytes that a file had when it was compiled. The compiler records them if it finds the file on disk.
    pub fn file_size(&self, path: &str) -> Option<u64> {
        self.recorded_sizes().find(|&(other, _)| other == path).map(|(_, size)| size)
    }

    /// Each file that has such a size.
    pub fn recorded_sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        let files = self.files.iter().map(String::as_str);
        files.zip(self.file_sizes.iter().copied()).filter(|&(_, size)| size > 0)
    }

    /// The rows of a function, in rising order of offset.
    pub fn rows(&self, function: usize) -> &[Row] {
        self.rows.get(function).map_or(&[], Vec::as_slice)
    }

    /// The chain of the instruction at `offset`.
    pub fn chain_at(&self, function: usize, offset: u32) -> Option<u32> {
        let rows = self.rows(function);
        rows[..rows.partition_point(|row| row.offset <= offset)].last()?.chain
    }

    /// A chain's frames, innermost first.
    pub fn chain(&self, chain: Option<u32>) -> impl Iterator<Item = &Frame> {
        let frame = |index: Option<u32>| self.frames.get(index? as usize);
        iter::successors(frame(chain), move |inner| frame(inner.caller)).take(DEEPEST_INLINING)
    }

    /// The mangled name of the inlined function that a frame lies in.
    pub fn inlined_name(&self, frame: &Frame) -> Option<&str> {
        Some(&self.names[frame.name? as usize])
    }
}

pub(crate) fn read(
    elf: &Elf,
    section_name: &str,
    placement: &Placement,
) -> Result<LineTable, Error> {
    let Some((index, section)) = elf.section_named(section_name) else {
        return Ok(LineTable::default());
    };
    let address_size =
        if elf.header.container().is_ok_and(|container| container.is_big()) { 8 } else { 4 };
    let mut bytes = elf.data(section).to_vec();
    let starts = relocate(elf, index, &mut bytes, placement);
    let mut builder = Builder {
        starts,
        loaded: placement.by_address(),
        strings: elf.data_named(".debug_str"),
        budget: elf.bytes.len().saturating_mul(TEXT_PER_BYTE),
        ..Builder::default()
    };
    let units = DebugLine::new(&bytes, LittleEndian);
    let mut offset = 0;
    while bytes.get(offset..).is_some_and(|rest| rest.iter().any(|&byte| byte != 0)) {
        let program = units.program(DebugLineOffset(offset), address_size, None, None)?;
        let header = program.header();
        let end =
            offset + usize::from(header.format().initial_length_size()) + header.unit_length();
        let name_base = name_base(header, &bytes[offset..end]);
        // nvlink joins the string sections of its inputs without moving their bases.
        builder.unit(program, name_base.filter(|&base| base != 0 || offset == 0))?;
        offset = end;
    }
    for rows in &mut builder.table.rows {
        // Where one sequence ends and another starts, the start must come last.
        rows.sort_by_key(|row| (row.offset, row.chain.is_some()));
    }
    Ok(builder.table)
}

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self::damaged("the line table", error)
    }
}

/// The function and offset of each relocated address. The address itself becomes a 1-based index into the result.
fn relocate(
    elf: &Elf,
    section: usize,
    bytes: &mut [u8],
    placement: &Placement,
) -> Vec<(Option<u32>, u64)> {
    let symbols = elf.symbols();
    let mut starts = Vec::new();
    for relocation in elf.relocation_tables_of(section).flat_map(|table| elf.relocations(table)) {
        let field =
            usize::try_from(relocation.r_offset).ok().and_then(|offset| bytes.get_mut(offset..));
        let (Some(field), Some(symbol)) =
            (field.and_then(<[u8]>::first_chunk_mut), symbols.get(relocation.r_sym))
        else {
            continue;
        };
        let function = placement.function_in(elf.section_of(relocation.r_sym, &symbol));
        let base = function.map_or(0, |function| placement.address(function));
        let symbol_offset = symbol.st_value.checked_sub(base).unwrap_or(symbol.st_value);
        let stored = u32::from_le_bytes(*field);
        let offset = match relocation.r_addend {
            Some(addend) => symbol_offset.wrapping_add_signed(addend),
            // The loader has already added the symbol's address to the field.
            None if base != 0 && stored != 0 => stored.wrapping_sub(base as u32).into(),
            None => symbol_offset.wrapping_add(stored.into()),
        };
        starts.push((function.map(|function| function as u32), offset));
        *field = (starts.len() as u32).to_le_bytes();
    }
    starts
}

/// Where this unit's names start in `.debug_str`: four bytes after the file table, or 0 if there are none.
fn name_base(header: &LineProgramHeader<Slice>, unit: &[u8]) -> Option<u64> {
    let before_program = &unit[..unit.len().checked_sub(header.raw_program_buf().len())?];
    let last_path = header.file_names().last()?.path_name();
    let AttributeValue::String(last_path) = last_path else { return None };
    let mut rest = Slice::new(before_program, LittleEndian);
    rest.skip(last_path.offset_from(Slice::new(unit, LittleEndian)) + last_path.len() + 1).ok()?;
    for _directory_time_and_size in 0..3 {
        rest.skip_leb128().ok()?;
    }
    rest.skip(1).ok()?;
    Some(rest.read_u32().unwrap_or(0).into())
}

#[derive(Default)]
struct Builder<'a> {
    table: LineTable,
    starts: Vec<(Option<u32>, u64)>,
    /// The functions that have an absolute address, in its order.
    loaded: Vec<(u64, u32)>,
    strings: &'a [u8],
    /// Bytes left for paths and names. Each can repeat a long prefix, so their total needs a bound.
    budget: usize,
    file_numbers: HashMap<String, u32>,
    name_numbers: HashMap<u64, Option<u32>>,
    frame_numbers: HashMap<Frame, u32>,
}

#[derive(Default)]
struct Sequence {
    function: Option<u32>,
    start: u64,
    /// The frame of each row so far.
    frames: Vec<u32>,
    caller: Option<u32>,
    name: Option<u32>,
}

impl Builder<'_> {
    /// gimli's own row iterator skips extended opcodes that it does not know, so this drives the program itself.
    fn unit(
        &mut self,
        mut program: IncompleteLineProgram<Slice>,
        name_base: Option<u64>,
    ) -> Result<(), Error> {
        let mut files = HashMap::new();
        let mut instructions = program.header().instructions();
        let mut row = LineRow::new(program.header());
        let mut sequence = Sequence::default();
        while let Some(instruction) = instructions.next_instruction(program.header())? {
            match instruction {
                LineInstruction::SetAddress(number) => {
                    let (function, start) = self.start(number);
                    (sequence.function, sequence.start) =
                        (function, start.wrapping_sub(row.address()));
                }
                LineInstruction::UnknownExtended(opcode, mut operands) => {
                    if opcode.0 == INLINED_CALL {
                        let caller_row = usize::try_from(operands.read_uleb128()?).unwrap_or(0);
                        sequence.caller = sequence.frames.get(caller_row.wrapping_sub(1)).copied();
                    }
                    if matches!(opcode.0, INLINED_CALL | SET_FUNCTION_NAME) {
                        let offset = operands.read_uleb128()?;
                        sequence.name =
                            name_base.and_then(|base| self.name(base.saturating_add(offset)));
                    }
                }
                _ if row.execute(instruction, &mut program)? => {
                    let file = match files.get(&row.file_index()) {
                        Some(&file) => file,
                        None => self.file(program.header(), row.file_index())?,
                    };
                    files.insert(row.file_index(), file);
                    self.row(&mut sequence, &row, file);
                    row.reset(program.header());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The function and offset that a sequence's address stands for.
    fn start(&self, address: u64) -> (Option<u32>, u64) {
        if !self.starts.is_empty() {
            let start = self.starts.get((address as u32 as usize).wrapping_sub(1));
            return start.copied().unwrap_or_default();
        }
        let below = &self.loaded[..self.loaded.partition_point(|&(start, _)| start <= address)];
        below.last().map_or((None, 0), |&(start, function)| (Some(function), address - start))
    }

    fn row(&mut self, sequence: &mut Sequence, row: &LineRow, file: u32) {
        let line = row.line().map_or(0, |line| line.get().try_into().unwrap_or(0));
        let frame =
            Frame { file, line, name: sequence.caller.and(sequence.name), caller: sequence.caller };
        let number = *self.frame_numbers.entry(frame).or_insert_with(|| {
            self.table.frames.push(frame);
            self.table.frames.len() as u32 - 1
        });
        sequence.frames.push(number);
        if let (Some(function), Ok(offset)) =
            (sequence.function, sequence.start.wrapping_add(row.address()).try_into())
        {
            let rows = &mut self.table.rows;
            rows.resize_with(rows.len().max(function as usize + 1), Vec::new);
            // Rows at one address spell out a chain from the outside in, so only the last is needed.
            let rows = &mut rows[function as usize];
            if sequence.frames.len() > 1 {
                rows.pop_if(|last| last.offset == offset);
            }
            let chain = if row.end_sequence() { None } else { Some(number) };
            rows.push(Row { offset, chain });
        }
        if row.end_sequence() {
            *sequence = Sequence::default();
        }
    }

    /// A file that the header does not list has the empty path. The PTX table of an unlinked cubin lists none.
    fn file(&mut self, header: &LineProgramHeader<Slice>, index: u64) -> Result<u32, Error> {
        let string = |value: Option<AttributeValue<Slice>>| match value {
            Some(AttributeValue::String(bytes)) => text(bytes.slice()),
            _ => Ok(String::new()),
        };
        let entry = header.file(index);
        let path = paths::join(
            &string(entry.and_then(|entry| entry.directory(header)))?,
            &string(entry.map(|entry| entry.path_name()))?,
        );
        let too_many = || Error::damaged("the line table", "its paths are longer than the file");
        self.budget = self.budget.checked_sub(path.len()).ok_or_else(too_many)?;
        Ok(*self.file_numbers.entry(path).or_insert_with_key(|path| {
            self.table.files.push(path.clone());
            self.table.file_sizes.push(entry.map_or(0, |entry| entry.size()));
            self.table.files.len() as u32 - 1
        }))
    }

    fn name(&mut self, offset: u64) -> Option<u32> {
        *self.name_numbers.entry(offset).or_insert_with(|| {
            let name = string_at(self.strings.get(usize::try_from(offset).ok()?..)?).ok()?;
            self.budget = self.budget.checked_sub(name.len()).filter(|_| !name.is_empty())?;
            self.table.names.push(name);
            Some(self.table.names.len() as u32 - 1)
        })
    }
}
