//! Floats or integers that are made doubles, worked on, and narrowed again.
//!
//! All the instructions that one double value touches form a web. A web is stray if floats and
//! constants are all that goes in, and floats, integers or comparisons all that comes out. With only
//! integers going in, a float must come out, since a double is the only exact home for a large integer.

use std::collections::{BTreeSet, HashSet};

use cubinscope_sass::Mnemonic::*;
use cubinscope_sass::{Instruction, Modifier, Register};

use super::DataFlow;
use super::data_flow::{address_registers, is_copy, reads_bank};
use super::literals::{BankReader, literals};
use super::local::takes_exponent;
use crate::flow::Transfer;

/// The bank of a kernel's parameters.
const PARAMETERS: u8 = 0;
/// The bank with the addresses of global variables, such as the maths library's tables.
const ADDRESSES: u8 = 4;
/// `sinf` and its kin scale the 64-bit remainder of a huge argument by this, as a double.
pub const QUARTER_TURN_PER_2_64: f64 = f64::from_bits(0x3bf9_21fb_5444_2d19);
/// How many instructions are followed from a converted integer back to an exponent.
const EXPONENT_REACH: usize = 8;
const ROWS_WITH_LITERALS: usize = 16;
/// How many instructions are followed from a load back to the bank that its address came from.
const ADDRESS_REACH: usize = 8;
/// Parts of the names of the helpers that divide and take roots, for the operands that need care.
const SLOW_PATHS: [&str; 3] = ["_slowpath", "_mediumpath", "_f64_full"];

/// The stray webs of one function, taken together.
#[derive(Debug, Default, PartialEq)]
pub struct StrayFp64 {
    /// The conversions and FP64 instructions, in order, without those inside the compiler's helpers.
    pub rows: Vec<usize>,
    /// How many lie inside those helpers.
    pub in_helpers: usize,
    /// Whether a float is widened. If not, only integers are converted.
    pub widens: bool,
    /// Whether a result becomes a float again. If not, it is only compared or made an integer.
    pub narrows: bool,
    /// Whether a `double` parameter takes part.
    pub has_parameter: bool,
    /// Whether there is a division, a root or a function such as `exp`.
    pub has_function: bool,
    /// The constants of the first few instructions. Empty with a function, whose own would mislead.
    pub literals: Vec<f64>,
}

pub fn stray_fp64(data: &DataFlow, in_bank: BankReader) -> Option<StrayFp64> {
    let (mut stray, mut seen) = (StrayFp64::default(), HashSet::<usize>::new());
    let mut conversions = data.start(|found| is_widening(found) || converts_integer(found));
    conversions.sort_by_key(|&row| !is_widening(&data.at(row)));
    for conversion in conversions {
        if seen.contains(&conversion) {
            continue;
        }
        let web = Web::around(data, conversion);
        seen.extend(&web.rows);
        let in_fp64 = web.rows.iter().filter(|&&row| is_fp64(&data.at(row)));
        let computes = in_fp64.clone().any(|&row| is_arithmetic(&data.at(row)));
        if web.is_deliberate || !web.comes_back || !computes || data.is_exhausted() {
            continue;
        }
        let widens = web.rows.iter().any(|&row| is_widening(&data.at(row)));
        if !widens && (!web.narrows || is_inside_library(data, &web, conversion, in_bank)) {
            continue;
        }
        stray.widens |= widens;
        stray.rows.extend(in_fp64);
        stray.narrows |= web.narrows;
        stray.has_parameter |= web.has_parameter;
        stray.has_function |= web.rows.iter().any(|&row| {
            // Library functions work on the exponent with integer instructions.
            let instruction = data.at(row);
            !is_copy(&instruction) && !is_fp64(&instruction) || instruction.is(MUFU)
        });
    }
    stray.rows.sort_unstable();
    stray.rows.dedup();
    stray.in_helpers = stray.rows.extract_if(.., |row| !data.is_user_code(*row)).count();
    let own = stray.rows.iter().filter(|&&row| !stray.has_function && is_arithmetic(&data.at(row)));
    stray.literals =
        own.take(ROWS_WITH_LITERALS).flat_map(|&row| literals(data, row, in_bank)).collect();
    (!stray.rows.is_empty()).then_some(stray)
}

/// The maths library converts integers of its own: an exponent in `log`, a remainder in `sinf`.
fn is_inside_library(data: &DataFlow, web: &Web, conversion: usize, in_bank: BankReader) -> bool {
    let makers = data.reach(vec![conversion], EXPONENT_REACH, |row| data.sources(row));
    let is_scaling = |&row: &usize| {
        // A factor that cannot be read may be that one.
        data.at(row).is(DMUL)
            && literals(data, row, in_bank).iter().all(|&it| it == QUARTER_TURN_PER_2_64)
    };
    let is_remainder = data.at(conversion).has(Modifier::S64) && web.rows.iter().any(is_scaling);
    is_remainder || makers.into_iter().any(|row| takes_exponent(&data.at(row)))
}

#[derive(Default)]
struct Web {
    rows: BTreeSet<usize>,
    pending: Vec<usize>,
    /// Copies that lead into the web.
    traced: HashSet<usize>,
    /// Whether doubles are loaded, stored, passed on or summed over a loop.
    is_deliberate: bool,
    comes_back: bool,
    narrows: bool,
    has_parameter: bool,
}

impl Web {
    fn around(data: &DataFlow, conversion: usize) -> Self {
        let mut web = Self::default();
        web.add(conversion);
        while let Some(row) = web.pending.pop() {
            let instruction = data.at(row);
            if takes_double(&instruction) {
                web.follow_sources(data, row);
            }
            if takes_double(&instruction) && !gives_double(&instruction) {
                web.comes_back = true;
                web.narrows |= instruction.is(F2F);
                continue;
            }
            for (user, register) in data.users(row) {
                web.follow_user(data, user, register);
            }
        }
        web
    }

    fn add(&mut self, row: usize) {
        if self.rows.insert(row) {
            self.pending.push(row);
        }
    }

    fn follow_user(&mut self, data: &DataFlow, user: usize, register: Register) {
        let instruction = data.at(user);
        match instruction.mnemonic() {
            // The maths library indexes tables and scratch arrays with bits of its argument.
            Some(LDG | LDC | LDCU | ULDC | LDL | LD) => {}
            Some(STL) => self.is_deliberate |= data.is_user_code(user) && is_wide(&instruction),
            Some(ST | STG | STS) if !data.is_user_code(user) => {}
            Some(ST | STG | STS) if address_registers(&instruction).contains(&register) => {}
            None | Some(ST | STG | STS | SHFL | DMMA) => self.is_deliberate = true,
            Some(ATOM | ATOMG | ATOMS | RED | REDG | REDAS | REDUX) => self.is_deliberate = true,
            _ if data.flow.transfer(user) == Transfer::CallOutside => {
                self.is_deliberate |= !calls_slow_path(data, user);
            }
            _ => self.add(user),
        }
    }

    fn follow_sources(&mut self, data: &DataFlow, row: usize) {
        let graph = data.flow.graph();
        let mut readers = vec![row];
        while let Some(reader) = readers.pop() {
            self.has_parameter |= reads_bank(&data.at(reader), PARAMETERS);
            for source in data.sources(reader) {
                let instruction = data.at(source);
                // A value from further down comes from the round before.
                self.is_deliberate |= source >= reader
                    && data.is_user_code(source)
                    && is_arithmetic(&instruction)
                    && graph.innermost_loop(reader).is_some_and(|around| {
                        graph.loops_around(source).any(|other| other == around)
                    });
                match instruction.mnemonic() {
                    _ if gives_double(&instruction) => self.add(source),
                    Some(LDG | LD) => self.is_deliberate |= !reads_library_table(data, source),
                    Some(LDL) => self.is_deliberate |= data.is_user_code(source),
                    Some(CALL | JCAL) => self.is_deliberate |= !calls_slow_path(data, source),
                    None | Some(LDS | SHFL | DMMA | ATOMG | ATOMS | ATOM) => {
                        self.is_deliberate = true;
                    }
                    Some(LDC | LDCU | ULDC) => {
                        self.has_parameter |= reads_bank(&instruction, PARAMETERS);
                    }
                    mnemonic
                        if (is_copy(&instruction)
                            || matches!(mnemonic, Some(LOP | LOP3 | LOP32I)))
                            && self.traced.insert(source) =>
                    {
                        readers.push(source);
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Such a helper stands in for instructions beside the call, which show where the values come from and go.
fn calls_slow_path(data: &DataFlow, row: usize) -> bool {
    data.called_builtin(row).is_some_and(|name| SLOW_PATHS.iter().any(|part| name.contains(part)))
}

/// Whether a load's address is that of a global variable, not one that the kernel was given.
fn reads_library_table(data: &DataFlow, load: usize) -> bool {
    let instruction = data.at(load);
    let registers = address_registers(&instruction);
    let makers = registers.into_iter().flat_map(|register| data.writers(load, register)).collect();
    let is_read_only = instruction.has(Modifier::CONSTANT) || instruction.has(Modifier::CI);
    !data.is_user_code(load)
        || is_read_only
            && (data.reach(makers, ADDRESS_REACH, |row| data.sources(row)).into_iter())
                .any(|row| reads_bank(&data.at(row), ADDRESSES))
}

fn is_wide(access: &Instruction) -> bool {
    access.has(Modifier::Bits64) || access.has(Modifier::Bits128)
}

/// The types of an `F2F`'s result and operand. It names one if they are the same.
fn types(conversion: &Instruction) -> (Modifier, Modifier) {
    use Modifier::{BF16, F16, F32, F64};
    let modifiers = conversion.modifiers();
    let mut types = modifiers.iter().copied().filter(|it| matches!(it, F16 | BF16 | F32 | F64));
    let result = types.next().unwrap_or(F32);
    (result, types.next().unwrap_or(result))
}

pub(super) fn changes_width(conversion: &Instruction) -> bool {
    gives_double(conversion) != takes_double(conversion)
}

fn converts_integer(instruction: &Instruction) -> bool {
    instruction.is(I2F) && gives_double(instruction)
}

fn is_widening(instruction: &Instruction) -> bool {
    instruction.is(F2F) && gives_double(instruction) && !takes_double(instruction)
}

fn is_arithmetic(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(DADD | DMUL | DFMA | DMNMX | DSETP | DSET) => true,
        Some(FRND) => instruction.has(Modifier::F64),
        Some(F2F) => types(instruction) == (Modifier::F64, Modifier::F64),
        Some(MUFU) => instruction.has(Modifier::RCP64H) || instruction.has(Modifier::RSQ64H),
        _ => false,
    }
}

fn takes_double(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(F2F) => types(instruction).1 == Modifier::F64,
        Some(F2I) => instruction.has(Modifier::F64),
        _ => is_arithmetic(instruction),
    }
}

fn gives_double(instruction: &Instruction) -> bool {
    match instruction.mnemonic() {
        Some(F2F) => types(instruction).0 == Modifier::F64,
        Some(I2F) => instruction.has(Modifier::F64),
        Some(DSETP | DSET) => false,
        _ => is_arithmetic(instruction),
    }
}

fn is_fp64(instruction: &Instruction) -> bool {
    takes_double(instruction) || gives_double(instruction)
}
