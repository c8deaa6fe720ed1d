//! How a kernel is launched, as users and Triton write it down.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MOST_THREADS: u32 = 1024;

/// The threads of a block along x, y and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockShape(pub [u32; 3]);

impl BlockShape {
    /// A block of one dimension.
    pub fn flat(threads: u32) -> Self {
        Self([threads, 1, 1])
    }

    pub fn threads(self) -> u32 {
        self.0.into_iter().fold(1, u32::saturating_mul).max(1)
    }
}

impl FromStr for BlockShape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shape = parse_sides(text).map(Self).filter(|shape| shape.threads() <= MOST_THREADS);
        shape.ok_or("a block has from 1 to 1024 threads, written as 256 or 16x16")
    }
}

/// Reads `256`, `16x16` or `8x8x4`. No side is 0.
pub fn parse_sides(text: &str) -> Option<[u32; 3]> {
    let mut sides = [1; 3];
    for (axis, side) in text.split(['x', 'X', '×']).enumerate() {
        *sides.get_mut(axis)? = side.trim().parse().ok().filter(|&side| side > 0)?;
    }
    Some(sides)
}

/// Reads `49152`, `48K` or `48 KiB`.
pub fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    let lower = text.trim().to_ascii_lowercase();
    let number = lower.trim_end_matches(['b', 'i']);
    let (number, unit) = number.strip_suffix('k').map_or((number, 1), |number| (number, 1024));
    match number.trim().parse::<u32>() {
        Ok(count) => Ok(u64::from(count) * unit),
        Err(_) => Err("give 0 or more bytes, as 49152 or 48K"),
    }
}

/// The options that Triton compiled one variant of a kernel with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    pub num_warps: u32,
    pub num_stages: Option<u32>,
    pub num_ctas: Option<u32>,
    pub maxnreg: Option<u32>,
    /// The values of `tl.constexpr` parameters, where they are recorded.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<String, Constant>,
}

/// The value of a parameter that is fixed when a kernel is compiled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Constant {
    Flag(bool),
    Integer(i64),
    Float(f64),
    Text(String),
}

impl Configuration {
    /// `BLOCK=64 num_warps=4 num_stages=3`. Options that have their neutral value are left out.
    pub fn words(&self) -> String {
        let mut words = Vec::new();
        for (name, value) in &self.constants {
            words.push(match value {
                Constant::Flag(value) => format!("{name}={value}"),
                Constant::Integer(value) => format!("{name}={value}"),
                Constant::Float(value) => format!("{name}={value}"),
                Constant::Text(value) => format!("{name}={}", value.replace(' ', "")),
            });
        }
        let options = [
            ("num_warps", Some(self.num_warps)),
            ("num_stages", self.num_stages),
            ("num_ctas", self.num_ctas.filter(|&blocks| blocks > 1)),
            ("maxnreg", self.maxnreg),
        ];
        for (name, value) in options {
            if let Some(value) = value {
                words.push(format!("{name}={value}"));
            }
        }
        words.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_and_bytes_are_read_as_people_write_them() {
        assert_eq!("16 X 8".parse(), Ok(BlockShape([16, 8, 1])));
        for text in ["", "0", "16x", "64x32", "2x2x2x2", "-1", "65536x65536"] {
            assert!(text.parse::<BlockShape>().is_err(), "{text}");
        }
        assert_eq!(["49152", "48K", "48 KiB"].map(parse_bytes), [Ok(49152); 3]);
        assert!(parse_bytes("48M").is_err());
    }
}
