//! Bits of a word that are printed as a register or a number.

use std::fmt;
use std::str::FromStr;

use super::{Bits, SyntaxError, expected};
use crate::blank::PlainRegister;
use crate::value::nan;
use crate::{Encoding, Register, RegisterFile, Value};

/// A word and where it lies: all that an instruction's text depends on.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The instruction word.
    pub word: u128,
    /// The offset of the instruction's end.
    pub end: i64,
    /// The architecture's number.
    pub sm: u32,
}

impl Site {
    /// The site of a word that starts at `offset`.
    #[inline]
    pub fn new(sm: u32, word: u128, offset: u32) -> Self {
        Self { word, end: i64::from(offset) + i64::from(Encoding::of(sm).instruction_size()), sm }
    }
}

/// Bits and their meaning. Written `R 16-23`, `signed 40-53 *4` with a scale, or `UR 32-37 +2`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    /// How the bits are read.
    pub format: Format,
    /// Where they lie.
    pub bits: Bits,
    /// How many zero bits go below an integer.
    pub shift: u8,
    /// What is added to a register's number: some operands name the register after another.
    pub addend: u8,
}

/// How the bits of a field are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    /// A register's number.
    Register(RegisterFile),
    /// A register's number with every bit inverted.
    Inverted(RegisterFile),
    /// An integer.
    Unsigned,
    /// A two's complement integer.
    Signed,
    /// An integer, printed with the opposite sign.
    NegatedUnsigned,
    /// A two's complement integer, printed with the opposite sign.
    NegatedSigned,
    /// A two's complement integer, extended to 32 bits and printed without a sign.
    Extended,
    /// A signed distance from the instruction's end, printed as an address.
    Relative,
    /// The top bits of a half-precision float.
    Half,
    /// The top bits of a single-precision float; 16 of them make a bfloat16.
    Single,
    /// The top bits of a double-precision float.
    Double,
}

const NUMBER_FORMATS: [(&str, Format); 9] = [
    ("unsigned", Format::Unsigned),
    ("signed", Format::Signed),
    ("-unsigned", Format::NegatedUnsigned),
    ("-signed", Format::NegatedSigned),
    ("extended", Format::Extended),
    ("relative", Format::Relative),
    ("f16", Format::Half),
    ("f32", Format::Single),
    ("f64", Format::Double),
];

impl Field {
    /// The register or number that this field holds.
    #[inline]
    pub fn value(&self, site: Site) -> Value {
        let raw = self.bits.extract(site.word);
        let spare = 64 - self.bits.width();
        let signed = || ((raw << spare) as i64 >> spare) << self.shift;
        // CUDA 12, the last toolkit for these architectures, shows every narrow NaN as quiet.
        let narrow_float = |exponent_width| match widen(raw << spare, exponent_width) {
            float if float.is_nan() && matches!(site.sm, ..75 | 101) => {
                Value::Float(nan(true).copysign(float))
            }
            float => Value::Float(float),
        };
        match self.format {
            Format::Register(file) => self.register(file, raw),
            Format::Inverted(file) => self.register(file, !raw << spare >> spare),
            Format::Unsigned => Value::Integer((raw << self.shift).into()),
            Format::Signed => Value::Integer(signed().into()),
            Format::NegatedUnsigned => Value::Integer(-i128::from(raw << self.shift)),
            Format::NegatedSigned => Value::Integer(-i128::from(signed())),
            Format::Extended => Value::Integer((signed() as u32).into()),
            Format::Relative => Value::Target(site.end.wrapping_add(signed())),
            Format::Half => narrow_float(5),
            Format::Single => narrow_float(8),
            Format::Double => Value::Float(widen(raw << spare, 11)),
        }
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.format, Format::Half | Format::Single | Format::Double)
    }

    pub(crate) fn plain_register(&self) -> Option<PlainRegister> {
        let Format::Register(file) = self.format else { return None };
        let (width, start) = (self.bits.width(), self.bits.positions().next()?);
        let is_plain = (full_width(file)..=u8::BITS).contains(&width)
            && (self.shift, self.addend) == (0, 0)
            && self.bits.positions().eq(start..start + width as u8);
        is_plain.then(|| PlainRegister { file, start, ones: u8::MAX >> (u8::BITS - width) })
    }

    /// All ones is `RZ` or `PT`, unless the field is too narrow to reach every register.
    #[inline]
    fn register(&self, file: RegisterFile, number: u64) -> Value {
        let width = self.bits.width();
        let is_constant = width >= full_width(file) && number.trailing_ones() == width;
        Value::Register(Register {
            file,
            number: (!is_constant)
                .then_some(((number << self.shift) as u8).wrapping_add(self.addend)),
        })
    }
}

/// How many bits it takes to reach every register of a file.
fn full_width(file: RegisterFile) -> u32 {
    match file {
        RegisterFile::General => 8,
        RegisterFile::Uniform => 6,
        RegisterFile::Predicate | RegisterFile::UniformPredicate => 3,
    }
}

/// Reads a float that is aligned to the top of 64 bits. Casts would not keep a NaN signalling.
fn widen(bits: u64, exponent_width: u32) -> f64 {
    let exponent = (bits << 1 >> (64 - exponent_width)) as i32;
    let fraction = bits << (1 + exponent_width);
    let bias = (1 << (exponent_width - 1)) - 1;
    let magnitude = match (exponent == 2 * bias + 1, fraction) {
        (true, 0) => f64::INFINITY,
        (true, _) => nan(fraction >> 63 == 1),
        (false, _) => {
            let significand =
                f64::from(u8::from(exponent != 0)) + (fraction >> 12) as f64 * f64::EPSILON;
            significand * f64::from_bits(((exponent.max(1) - bias + 1023) as u64) << 52)
        }
    };
    if bits >> 63 == 1 { -magnitude } else { magnitude }
}

impl FromStr for Field {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let (rest, addend) = text.split_once(" +").unwrap_or((text, "0"));
        let addend = addend.parse().map_err(|_| expected("a number to add", text))?;
        let (rest, scale) = rest.split_once(" *").unwrap_or((rest, "1"));
        let (name, bits) =
            rest.split_once(' ').ok_or_else(|| expected("a format and bits", text))?;
        let number =
            NUMBER_FORMATS.iter().find(|(known, _)| *known == name).map(|(_, format)| *format);
        let format = number
            .or_else(|| RegisterFile::from_prefix(name).map(Format::Register))
            .or_else(|| RegisterFile::from_prefix(name.strip_prefix('~')?).map(Format::Inverted))
            .ok_or_else(|| expected("a field format", name))?;
        let scale = scale.parse::<u64>().ok().filter(|scale| scale.is_power_of_two());
        let shift = scale.ok_or_else(|| expected("a power of two", text))?.ilog2() as u8;
        Ok(Self { format, bits: bits.parse()?, shift, addend })
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.format {
            Format::Register(file) => formatter.write_str(file.prefix())?,
            Format::Inverted(file) => write!(formatter, "~{}", file.prefix())?,
            number => {
                let named = NUMBER_FORMATS.iter().find(|(_, format)| *format == number);
                formatter.write_str(named.map_or("", |(name, _)| name))?;
            }
        }
        write!(formatter, " {}", self.bits)?;
        if self.shift > 0 {
            write!(formatter, " *{}", 1u64 << self.shift)?;
        }
        if self.addend > 0 {
            write!(formatter, " +{}", self.addend)?;
        }
        Ok(())
    }
}
