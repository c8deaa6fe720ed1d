//! The registers and numbers in an instruction, and how they are spelled.

use std::fmt::Write;

use arrayvec::ArrayString;

use crate::{Register, TokenKind};

/// Holds the longest spelling, a float of 28 characters.
pub(crate) type Spelling = ArrayString<32>;

const QUIET_BIT: u64 = 1 << 51;

/// A register or a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// `R4`
    Register(Register),
    /// `-0x10`. Wide enough for every signed and unsigned 64-bit number.
    Integer(i128),
    /// `0.5`. A NaN keeps its sign and its quiet bit, and nothing else.
    Float(f64),
    /// A code address, in bytes from the start of the section.
    Target(i64),
}

impl Value {
    /// Reads a register or a number from the start of `text`, and gives its length too.
    pub fn scan(text: &str) -> Option<(Self, usize)> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let sign = &text[..text.len() - unsigned.len()];
        let word = leading(unsigned, |c| c.is_ascii_alphanumeric() || c == '_');
        let signed = |float: f64| Self::Float(if sign == "-" { -float } else { float });
        let (value, length) = match (sign, word) {
            ("-" | "+", "INF") => (signed(f64::INFINITY), 3),
            ("-" | "+", "QNAN") => (signed(nan(true)), 4),
            ("-" | "+", "SNAN") => (signed(nan(false)), 4),
            ("+", _) => return None,
            _ if word.starts_with("0x") => {
                let magnitude = i128::from(u64::from_str_radix(&word[2..], 16).ok()?);
                (Self::Integer(if sign == "-" { -magnitude } else { magnitude }), word.len())
            }
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => {
                let digits = leading(unsigned, |c| c.is_ascii_digit() || ".e+-".contains(c))
                    .trim_end_matches('.');
                (signed(digits.parse().ok().filter(|_| digits.len() >= word.len())?), digits.len())
            }
            ("", _) => (Self::Register(Register::parse(word)?), word.len()),
            _ => return None,
        };
        Some((value, sign.len() + length))
    }

    /// Whether NVIDIA's tools print a space between this value and whatever follows it.
    #[inline]
    pub fn takes_space(self) -> bool {
        matches!(self, Self::Float(float) if !float.is_finite() || float.to_bits() == (-0.0f64).to_bits())
    }

    /// Passes the value's text to `emit`.
    #[inline]
    pub fn spell(self, emit: &mut impl FnMut(TokenKind, &str)) {
        let mut text = Spelling::new();
        let kind = match self {
            Self::Register(register) => {
                write_register(register, &mut text);
                TokenKind::Register(register)
            }
            Self::Integer(integer) => {
                write_hex(integer < 0, integer.unsigned_abs() as u64, &mut text);
                TokenKind::Number
            }
            Self::Float(float) => {
                write_float(float, &mut text);
                TokenKind::Number
            }
            Self::Target(target) => {
                write_hex(target < 0, target.unsigned_abs(), &mut text);
                TokenKind::Target(target)
            }
        };
        emit(kind, &text);
    }

    /// Appends the same text.
    #[inline]
    pub(crate) fn append_to(self, out: &mut Vec<u8>) {
        if let Self::Integer(integer) = self
            && let Ok(small) = u32::try_from(integer)
        {
            out.extend_from_slice(b"0x");
            return append_hex(small, (small | 1).ilog2() / 4 + 1, out);
        }
        self.spell(&mut |_, text| out.extend_from_slice(text.as_bytes()));
    }
}

/// Appends the last `digits` hexadecimal digits of a number, from 1 to 8.
#[inline]
pub fn append_hex(number: u32, digits: u32, out: &mut Vec<u8>) {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    // All eight digits are made at once, each in a byte of its own, and the extra ones come off.
    let mut nibbles = u64::from(number << (4 * (8 - digits)));
    nibbles = (nibbles | nibbles << 16) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles | nibbles << 8) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles | nibbles << 4) & (EACH_BYTE * 0xf);
    let letters = (nibbles + EACH_BYTE * 6) >> 4 & EACH_BYTE;
    let text = nibbles + EACH_BYTE * u64::from(b'0') + letters * u64::from(b'a' - b'0' - 10);
    let end = out.len() + digits as usize;
    out.extend_from_slice(&text.to_be_bytes());
    out.truncate(end);
}

/// The NaN that stands for all quiet ones, or for all signalling ones.
pub(crate) fn nan(quiet: bool) -> f64 {
    f64::from_bits(f64::INFINITY.to_bits() | if quiet { QUIET_BIT } else { 1 })
}

fn leading(text: &str, accept: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !accept(c)).unwrap_or(text.len())]
}

#[inline]
fn write_register(register: Register, out: &mut Spelling) {
    let Some(number) = register.number else {
        return out.push_str(register.file.constant_name());
    };
    out.push_str(register.file.prefix());
    if number >= 100 {
        out.push(char::from(b'0' + number / 100));
    }
    if number >= 10 {
        out.push(char::from(b'0' + number / 10 % 10));
    }
    out.push(char::from(b'0' + number % 10));
}

#[inline]
fn write_hex(negative: bool, magnitude: u64, out: &mut Spelling) {
    out.push_str(if negative { "-0x" } else { "0x" });
    for digit in (0..=(magnitude | 1).ilog2() / 4).rev() {
        out.push(char::from(b"0123456789abcdef"[(magnitude >> (digit * 4)) as usize & 15] & 0x7f));
    }
}

/// C's `%.20g`, or `%.20e` from 1e9 up.
fn write_float(float: f64, out: &mut Spelling) {
    let negative = float.is_sign_negative();
    if !float.is_finite() {
        out.push(if negative { '-' } else { '+' });
        let quiet = float.to_bits() & QUIET_BIT != 0;
        return out.push_str(if float.is_infinite() {
            "INF"
        } else if quiet {
            "QNAN"
        } else {
            "SNAN"
        });
    }
    if float == 0.0 {
        return out.push_str(if negative { "-0.0" } else { "0" });
    }
    if negative {
        out.push('-');
    }
    let large = float.abs() >= 1e9;
    // Most constants are short in binary, and so in decimal. Exact formatting is slowest for just those.
    let scaled = float.abs() * 1024.0;
    if !large && scaled.fract() == 0.0 {
        let _ = write!(out, "{}", scaled as u64 / 1024);
        let mut rest = scaled as u64 % 1024;
        if rest != 0 {
            out.push('.');
        }
        while rest != 0 {
            out.push(char::from(b'0' + (rest * 10 / 1024) as u8));
            rest = rest * 10 % 1024;
        }
        return;
    }
    let mut scientific = Spelling::new();
    // The buffers hold the longest text, here and below.
    let _ = write!(scientific, "{:.*e}", if large { 20 } else { 19 }, float.abs());
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let mantissa =
        if large { mantissa } else { mantissa.trim_end_matches('0').trim_end_matches('.') };
    if large || exponent < -4 {
        let _ = write!(out, "{mantissa}e{exponent:+03}");
        return;
    }
    let mut digits = mantissa.chars().filter(|&c| c != '.').peekable();
    for power in (exponent.min(0)..=exponent.max(0)).rev() {
        if power == -1 {
            out.push('.');
        }
        out.push(if power <= exponent { digits.next().unwrap_or('0') } else { '0' });
    }
    if exponent >= 0 && digits.peek().is_some() {
        out.push('.');
    }
    for digit in digits {
        out.push(digit);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(value: Value) -> String {
        let mut out = String::new();
        value.spell(&mut |_, text| out.push_str(text));
        out
    }

    #[test]
    fn what_nvdisasm_prints_reads_and_spells_back() {
        let printed = "R0 R107 RZ UR4 URZ P6 UPT 0x0 0x210 -0x1 0xffffffffffffffff 0 -0.0 1 -2 0.5 100 3.625 \
            141535920 0.0009765625 -22.578125 0.000445842742919921875 9.918212890625e-05 4.4934358892456450608e-32 \
            2.50731262949608682479e+26 1.00000000000000000000e+09 +INF -INF +QNAN -QNAN +SNAN";
        for text in printed.split(' ') {
            let (value, length) = Value::scan(text).unwrap();
            assert_eq!((spelled(value).as_str(), length), (text, text.len()));
        }
    }

    #[test]
    fn names_are_not_values() {
        for text in ["2D", "1D_BUFFER", "SR_TID", "PR", "RGB", "-R4", "+0x10", "R256", ""] {
            assert_eq!(Value::scan(text), None, "{text}");
        }
    }
}
