//! The arithmetic units of an SM, and how long each instruction keeps one busy.

use cubinscope_sass::{Instruction, Mnemonic, Modifier};

const WARP_SIZE: u32 = 32;

/// A pipeline that takes one warp's instruction at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Fp16,
    Fp32,
    Fp64,
    /// Integer addition, logic, shifts and comparisons.
    Integer,
    IntegerMultiply,
    /// Transcendental functions, bit counts, and conversions between floats and integers.
    SpecialFunction,
    Tensor,
}

impl Unit {
    pub const ALL: [Self; 7] = [
        Self::Fp16,
        Self::Fp32,
        Self::Fp64,
        Self::Integer,
        Self::IntegerMultiply,
        Self::SpecialFunction,
        Self::Tensor,
    ];

    /// The word in JSON, and the one for people.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Fp16 => ("fp16", "FP16"),
            Self::Fp32 => ("fp32", "FP32"),
            Self::Fp64 => ("fp64", "FP64"),
            Self::Integer => ("integer", "integer"),
            Self::IntegerMultiply => ("integer-multiply", "integer multiply"),
            Self::SpecialFunction => ("special-function", "special function"),
            Self::Tensor => ("tensor", "tensor core"),
        }
    }
}

/// For one SM: its warp schedulers, and in the order of [`Unit::ALL`] the threads that each unit serves
/// in a cycle. For the tensor cores it is multiply-adds of halves. 0 is unknown.
///
/// The source is "Throughput of Native Arithmetic Instructions" in NVIDIA's guides, and for tensor
/// cores the architectures' white papers. Where editions disagree this has the higher figure, so that
/// a floor stays a floor.
fn throughput(sm: u32) -> Option<(u32, [u32; Unit::ALL.len()])> {
    Some(match sm {
        50 | 52 | 61 => (4, [0, 128, 4, 128, 0, 32, 0]),
        53 | 62 => (4, [128, 128, 4, 128, 0, 32, 0]),
        60 => (2, [64, 64, 32, 64, 0, 16, 0]),
        70 | 72 => (4, [64, 64, 32, 64, 64, 16, 512]),
        75 => (4, [64, 64, 2, 64, 64, 16, 512]),
        80 => (4, [128, 64, 32, 64, 64, 16, 1024]),
        86 | 89 => (4, [128, 128, 2, 64, 64, 16, 512]),
        87 => (4, [128, 128, 2, 64, 64, 16, 0]),
        90 => (4, [128, 128, 64, 64, 64, 16, 2048]),
        100 => (4, [128, 128, 64, 64, 64, 16, 0]),
        103 => (4, [128, 128, 2, 64, 64, 32, 0]),
        120 | 121 => (4, [128, 128, 2, 128, 64, 16, 0]),
        _ => return None,
    })
}

/// The unit that an instruction needs, and the cycles for which no other can start there.
///
/// An instruction whose guard is false takes as long.
pub(super) fn occupied(instruction: &Instruction) -> Option<(Unit, u32)> {
    let (unit, threads) = demand(instruction)?;
    let (schedulers, rates) = throughput(instruction.sm())?;
    let rate = rates[unit as usize];
    // A unit this narrow serves all schedulers, and a warp that runs alone has the whole of it.
    let lanes = if rate <= schedulers { rate } else { rate / schedulers };
    Some((unit, threads.checked_div(lanes)?))
}

/// A multiplication that yields all 64 bits, or the high 32.
pub(super) fn is_wide_multiply(instruction: &Instruction) -> bool {
    instruction.is(Mnemonic::IMAD)
        && (instruction.has(Modifier::WIDE) || instruction.has(Modifier::HI))
}

/// The unit, and how much of its throughput one warp's instruction takes.
fn demand(instruction: &Instruction) -> Option<(Unit, u32)> {
    use Mnemonic::*;
    if instruction.never_runs() {
        return None;
    }
    let mnemonic = instruction.opcode()?.mnemonic;
    let unit = match mnemonic {
        HADD2 | HADD2_32I | HMUL2 | HMUL2_32I | HFMA2 | HFMA2_32I => Unit::Fp16,
        FADD | FADD32I | FMUL | FMUL32I | FFMA | FFMA32I => Unit::Fp32,
        FADD2 | FMUL2 | FFMA2 => return Some((Unit::Fp32, 2 * WARP_SIZE)),
        DADD | DMUL | DFMA => Unit::Fp64,
        IADD3 | LOP3 | SHF | LEA | ISETP | IMNMX | PRMT | SEL | FSEL | FMNMX | FSETP => {
            Unit::Integer
        }
        IMAD if is_wide_multiply(instruction) => {
            return Some((Unit::IntegerMultiply, 2 * WARP_SIZE));
        }
        IMAD | IDP => Unit::IntegerMultiply,
        MUFU | POPC | F2I | I2F => Unit::SpecialFunction,
        F2F if instruction.has(Modifier::F64) => Unit::SpecialFunction,
        HMMA | IMMA | QMMA | HGMMA | IGMMA | QGMMA => {
            let product = instruction.matrix_product()?;
            let as_halves = product.multiply_adds * product.input_bits / u16::BITS;
            // Only `wgmma` reaches Hopper's peak. `mma` was measured at two thirds of it.
            let is_slowed = instruction.sm() == 90 && matches!(mnemonic, HMMA | IMMA);
            return Some((Unit::Tensor, if is_slowed { as_halves * 3 / 2 } else { as_halves }));
        }
        _ => return None,
    };
    Some((unit, WARP_SIZE))
}
