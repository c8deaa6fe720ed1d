//! A part of an instruction's text that depends on a few bits of the word.

use std::fmt;
use std::str::FromStr;

use super::{Bits, Place, SyntaxError, Template, expected};

/// Marks a combination of inputs that the table does not cover.
const MISSING: u16 = u16::MAX;

/// A yes-or-no question about a word.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Input {
    /// Whether a bit is set. Written `72`.
    Bit(u8),
    /// Whether bits hold a number. Written `24-31=0xff`.
    Equals(Bits, u64),
    /// Whether exactly one of the bits is set. Written `32-63=pow2`.
    PowerOfTwo(Bits),
}

impl Input {
    /// The answer for a word.
    pub fn holds(&self, word: u128) -> bool {
        match self {
            Self::Bit(at) => word >> at & 1 == 1,
            Self::Equals(bits, number) => bits.extract(word) == *number,
            Self::PowerOfTwo(bits) => bits.extract(word).is_power_of_two(),
        }
    }
}

/// An [`Input`] as a mask, which leaves the processor no kinds to tell apart for each word.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Test {
    mask: u128,
    /// `None` asks for exactly one bit.
    value: Option<u128>,
}

impl Test {
    pub fn of(input: &Input) -> Self {
        match input {
            Input::Bit(position) => Self { mask: 1 << position, value: Some(1 << position) },
            Input::Equals(bits, number) => {
                Self { mask: bits.mask(), value: Some(bits.deposit(*number)) }
            }
            Input::PowerOfTwo(bits) => Self { mask: bits.mask(), value: None },
        }
    }

    /// The bits that it looks at.
    pub fn mask(&self) -> u128 {
        self.mask
    }

    #[inline]
    pub fn holds(&self, word: u128) -> bool {
        match self.value {
            Some(value) => word & self.mask == value,
            None => (word & self.mask).is_power_of_two(),
        }
    }
}

impl FromStr for Input {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let input = match text.split_once('=') {
            None => text.parse().ok().filter(|&position| position < 128).map(Self::Bit),
            Some((bits, "pow2")) => Some(Self::PowerOfTwo(bits.parse()?)),
            Some((bits, number)) => {
                let bits = bits.parse()?;
                let number = number
                    .strip_prefix("0x")
                    .and_then(|digits| u64::from_str_radix(digits, 16).ok());
                number.map(|number| Self::Equals(bits, number))
            }
        };
        input.ok_or_else(|| expected("a bit or a test", text))
    }
}

impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bit(position) => write!(formatter, "{position}"),
            Self::Equals(bits, number) => write!(formatter, "{bits}={number:#x}"),
            Self::PowerOfTwo(bits) => write!(formatter, "{bits}=pow2"),
        }
    }
}

/// A table from the answers to some inputs to a template.
#[derive(Debug)]
pub struct Choice {
    inputs: Box<[Input]>,
    tests: Box<[Test]>,
    /// An index into `templates` for each combination of answers, the first input in the top bit.
    rows: Box<[u16]>,
    templates: Box<[Template]>,
}

impl Choice {
    /// A table is expanded in memory, so its inputs are few.
    pub const MAX_INPUTS: usize = 14;

    /// A choice with one outcome.
    pub(super) fn fixed(template: Template) -> Self {
        Self { inputs: [].into(), tests: [].into(), rows: [0].into(), templates: [template].into() }
    }

    /// Reads the text after `choice NAME`: the inputs, then a row a line.
    pub fn parse(text: &str, place: Place) -> Result<Self, SyntaxError> {
        let (header, body) = text.split_once('\n').unwrap_or((text, ""));
        let inputs: Box<[Input]> =
            header.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
        if inputs.len() > Self::MAX_INPUTS {
            return Err(expected("fewer inputs", header));
        }
        let mut rows = vec![MISSING; 1 << inputs.len()];
        let mut templates = Vec::new();
        for line in body.lines().map(str::trim) {
            let (patterns, template) = line.split_once(' ').unwrap_or((line, ""));
            for pattern in patterns.split('|') {
                if pattern.len() != inputs.len() {
                    return Err(expected("an answer for each input", line));
                }
                fill(&mut rows, pattern, templates.len() as u16);
            }
            templates.push(Template::parse(template, place)?);
        }
        let tests = inputs.iter().map(Test::of).collect();
        Ok(Self { inputs, tests, rows: rows.into(), templates: templates.into() })
    }

    /// The index of the word's template, or `None` if the table does not cover the word.
    #[inline]
    pub fn select(&self, word: u128) -> Option<u16> {
        let row = self.tests.iter().fold(0, |row, test| row << 1 | usize::from(test.holds(word)));
        Some(self.rows[row]).filter(|&index| index != MISSING)
    }

    /// The word's template itself.
    #[inline]
    pub(super) fn template(&self, word: u128) -> Option<&Template> {
        self.templates.get(usize::from(self.select(word)?))
    }

    /// Whether the table covers every word.
    pub(super) fn is_complete(&self) -> bool {
        !self.rows.contains(&MISSING)
    }

    pub(super) fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// The questions that this choice asks.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Its outcomes.
    #[inline]
    pub fn templates(&self) -> &[Template] {
        &self.templates
    }
}

/// Sets every row that a pattern such as `1x0` matches.
fn fill(rows: &mut [u16], pattern: &str, template: u16) {
    let places_of =
        |digit| pattern.bytes().fold(0, |places, byte| places << 1 | usize::from(byte == digit));
    let (ones, free) = (places_of(b'1'), places_of(b'x'));
    let mut subset = free;
    loop {
        rows[ones | subset] = template;
        if subset == 0 {
            return;
        }
        subset = (subset - 1) & free;
    }
}
