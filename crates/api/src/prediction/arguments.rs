//! A grid and a kernel's arguments, as users write them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::parse_sides;

/// The blocks of a grid along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GridShape(pub [u32; 3]);

impl FromStr for GridShape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const LONGEST: [u32; 3] = [i32::MAX as u32, u16::MAX as u32, u16::MAX as u32];
        let sides = parse_sides(text).ok_or("write the blocks of a grid as 128, 4x2 or 4x2x2")?;
        if sides.into_iter().zip(LONGEST).any(|(side, longest)| side > longest) {
            return Err(
                "a grid has at most 2,147,483,647 blocks along x, and 65,535 along y and z",
            );
        }
        Ok(Self(sides))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArgumentValue {
    Integer(i128),
    /// A float of the parameter's size.
    Float(f64),
    /// The start of an allocation of its own.
    Pointer,
    /// In the order of memory.
    Bytes(Vec<u8>),
}

/// `INDEX=VALUE`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// From 0.
    pub index: usize,
    pub value: ArgumentValue,
}

impl FromStr for ArgumentValue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        if text == "ptr" {
            return Ok(Self::Pointer);
        }
        if let Some(digits) = text.strip_prefix("bytes:") {
            let bytes = parse_hex(digits).ok_or("write each byte as two hexadecimal digits")?;
            return Ok(Self::Bytes(bytes));
        }
        let integer = parse_integer(&text).map(Self::Integer);
        let float =
            || text.trim_end_matches('f').parse().ok().filter(|_| text.contains(['.', 'e']));
        (integer.or_else(|| float().map(Self::Float)))
            .ok_or("a value is an integer, a number with a decimal point, `ptr` or `bytes:HEX`")
    }
}

impl FromStr for Argument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write INDEX=VALUE, such as 2=1024; the first argument has index 0";
        let (index, value) = text.split_once('=').ok_or(FORM)?;
        Ok(Self { index: index.trim().parse().or(Err(FORM))?, value: value.parse()? })
    }
}

fn parse_integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u128::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    Some(sign * i128::try_from(magnitude.ok()?).ok()?)
}

fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digits =
        text.trim_start_matches("0x").chars().filter(|letter| !matches!(letter, ' ' | '_'));
    let digits: Vec<_> = digits.map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, []) = digits.as_chunks() else { return None };
    Some(pairs.iter().map(|[high, low]| (high << 4 | low) as u8).collect())
}

#[cfg(test)]
mod tests {
    use super::ArgumentValue::*;
    use super::*;

    #[test]
    fn values_are_read_as_people_write_them() {
        let read = ["-3", "0xFF", " 2.5 ", "1e-3", "0.5f", "PTR", "bytes:01ff"].map(str::parse);
        let [half, small] = [Float(0.5), Float(0.001)];
        let expected =
            [Integer(-3), Integer(255), Float(2.5), small, half, Pointer, Bytes(vec![1, 255])];
        assert_eq!(read, expected.map(Ok));
        for text in
            ["", "2", "=1", "-1=1", "0=", "0=n", "0=--1", "0=bytes:1", "0=bytes:zz", "0=1,5"]
        {
            assert!(text.parse::<Argument>().is_err(), "{text}");
        }
        assert!("1x65536".parse::<GridShape>().is_err());
    }
}
