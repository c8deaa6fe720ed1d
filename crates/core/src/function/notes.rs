//! Names for what an instruction's text gives only as numbers: `c[0x0][0x210]` is "parameter 0".

use std::collections::BTreeMap;
use std::fmt::Write;

use cubinscope_cubin::Constant;
use cubinscope_sass::table::Site;
use cubinscope_sass::{self as sass, Blank, Class, Instruction, Mnemonic, Space, glossary};

use crate::{Function, demangle};

const WORD_BYTES: u64 = 4;

/// The constant operands of all words of one shape.
pub struct ConstantReads {
    operands: Vec<Vec<Blank>>,
    format: Format,
}

impl ConstantReads {
    /// `None` if there is none.
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let constants = instruction.operands().filter(|operand| operand.constant().is_some());
        let operands: Vec<_> = constants.map(|operand| operand.blanks().collect()).collect();
        (!operands.is_empty()).then(|| Self { operands, format: Format::of(instruction) })
    }

    fn place(&self, site: Site) -> Option<Place> {
        let mut constants = self
            .operands
            .iter()
            .filter_map(|blanks| sass::Constant::of(blanks.iter().map(|blank| blank.value(site))));
        // Where a register adds to the offset, the target could be anything.
        let constant = constants.find(|constant| constant.index.is_none())?;
        Some((constant.offset.try_into().ok()?, constant.bank, self.format))
    }
}

/// An offset in a bank, and how it is read.
type Place = (u64, u8, Format);

/// The [`Function::note`]s of a whole function, by number. Each constant's is worked out once.
pub struct Remarks<'a> {
    function: &'a Function,
    texts: Vec<String>,
    by_place: BTreeMap<Place, Option<u32>>,
}

impl<'a> Remarks<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, texts: Vec::new(), by_place: BTreeMap::new() }
    }

    pub fn on_row(&mut self, row: usize, instruction: &Instruction) -> Option<u32> {
        self.texts.push(self.function.note(row, instruction)?);
        Some(self.texts.len() as u32 - 1)
    }

    /// The same for a word that the loader does not complete.
    pub fn on_reads(&mut self, reads: &ConstantReads, site: Site) -> Option<u32> {
        *self.by_place.entry(reads.place(site)?).or_insert_with_key(|&place| {
            self.texts.push(self.function.note_on_constant(place)?);
            Some(self.texts.len() as u32 - 1)
        })
    }

    pub fn get(&self, number: u32) -> &str {
        &self.texts[number as usize]
    }
}

impl Function {
    /// What the instruction's relocation or constant operand stands for, where the cubin says.
    pub fn note(&self, row: usize, instruction: &Instruction) -> Option<String> {
        if let Some(symbol) = self.labels().reference(row) {
            return Some(symbol.to_owned());
        }
        self.note_on_constant(ConstantReads::of(instruction)?.place(instruction.site())?)
    }

    fn note_on_constant(&self, (offset, bank, format): Place) -> Option<String> {
        let mut note = String::new();
        // One wide load can fetch several small things.
        for step in (0..format.bytes()).step_by(WORD_BYTES as usize) {
            self.name_constant(bank, offset + step, step == 0, format, &mut note);
        }
        (!note.is_empty()).then_some(note)
    }

    /// After the first word of a load, only a thing that starts there is named.
    fn name_constant(
        &self,
        bank: u8,
        offset: u64,
        is_first: bool,
        format: Format,
        note: &mut String,
    ) {
        let module = self.module();
        let mut add = |text: std::fmt::Arguments, within: u64, value: Option<String>| {
            if within == 0 || is_first {
                let _ = write!(note, "{}{text}", if note.is_empty() { "" } else { ", " });
                if within != 0 {
                    let _ = write!(note, " + {within}");
                }
                note.extend(value.iter().flat_map(|value| [", initially ", value]));
            }
        };
        match module.constant(self.index(), bank, offset) {
            Some(Constant::Parameter { ordinal, within }) => {
                add(format_args!("parameter {ordinal}"), within, None)
            }
            Some(Constant::Variable { name, within, bytes }) => {
                // Zeros are what a variable holds when only the host fills it.
                let is_set = bytes.iter().take(format.bytes() as usize).any(|&byte| byte != 0);
                add(
                    format_args!("{}", demangle(&name)),
                    within,
                    format.spell(bytes).filter(|_| is_set && is_first),
                );
            }
            Some(Constant::Address { symbol, within: 0 }) => {
                add(format_args!("&{}", demangle(&symbol)), 0, None)
            }
            Some(Constant::Address { symbol, .. }) if is_first => {
                add(format_args!("&{}, high half", demangle(&symbol)), 0, None);
            }
            Some(Constant::Literal { bytes }) if is_first => {
                if let Some(value) = format.spell(bytes) {
                    add(format_args!("{value}"), 0, None);
                }
            }
            None if bank == 0 => {
                let name = offset
                    .try_into()
                    .ok()
                    .and_then(|offset| glossary::driver_constant(module.sm(), offset));
                if let Some(name) = name.filter(|name| is_first || !name.ends_with("high half")) {
                    add(format_args!("{name}"), 0, None);
                }
            }
            _ => {}
        }
    }
}

/// How an instruction reads its constant operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    Float,
    Double,
    /// So many bytes of no known type.
    Bits(u64),
}

impl Format {
    fn of(instruction: &Instruction) -> Self {
        if let Some(load) = instruction.memory_access().filter(|it| it.space == Space::Constant) {
            return Self::Bits(load.bytes.into());
        }
        match instruction.class() {
            // A select moves bits, and is used on the halves of a double too.
            Some(Class::Fp32) if !instruction.is(Mnemonic::FSEL) => Self::Float,
            Some(Class::Fp64) => Self::Double,
            _ => Self::Bits(WORD_BYTES),
        }
    }

    fn bytes(self) -> u64 {
        match self {
            Self::Float => 4,
            Self::Double => 8,
            Self::Bits(bytes) => bytes,
        }
    }

    fn spell(self, bytes: &[u8]) -> Option<String> {
        let bytes =
            bytes.get(..self.bytes() as usize).filter(|all| all.len() <= size_of::<u128>())?;
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        Some(match self {
            Self::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Double => format!("{:?}", f64::from_bits(bits as u64)),
            Self::Bits(_) => format!("{bits:#x}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::sync::Arc;

    use crate::{Input, Workspace};

    /// The notes on nvcc's build of `tests/fixtures/names/names.cu`, apart from the driver's plumbing.
    fn notes(sm: u32) -> BTreeSet<String> {
        let path = format!(
            "{}/../../tests/fixtures/names/names.sm_{sm}.cubin",
            env!("CARGO_MANIFEST_DIR")
        );
        let input = Input { data: Arc::new(std::fs::read(&path).unwrap()), name: path };
        let function = Workspace::open(vec![input]).unwrap().function(0, 0).unwrap();
        let notes =
            function.code().iter().enumerate().filter_map(|(row, word)| function.note(row, &word));
        notes
            .filter(|note| !["stack pointer", "global memory descriptor"].contains(&note.as_str()))
            .collect()
    }

    #[test]
    fn constants_are_named_as_the_source_names_them() {
        let everywhere = [
            "&hits",
            "blockDim.y",
            "gridDim.x",
            "limit, initially 0x7",
            "parameter 0",
            "parameter 1",
            "parameter 1 + 4",
            "parameter 1 + 8",
            "parameter 2",
            "parameter 3",
        ];
        let with =
            |more: &[&str]| everywhere.iter().chain(more).map(|&note| note.to_owned()).collect();
        // Before sm_90 arithmetic reads the banks itself, which tells the type.
        assert_eq!(notes(75), with(&["0.97", "parameter 3 + 4", "weights + 8, initially 2.5"]));
        for sm in [90, 120] {
            assert_eq!(notes(sm), with(&["weights + 8, initially 0x40200000"]), "sm_{sm}");
        }
    }
}
