//! One operand of a decoded instruction.

mod address;
mod immediate;
mod name;
mod role;

pub use address::{Address, Constant};
pub use immediate::Immediate;
pub use name::{Name, SpecialRegister};
pub use role::Role;

use crate::table::{Piece, Site, Template};
use crate::{Blank, Modifier, Register, TokenKind, Value};

const REUSE: &str = ".reuse";

/// An operand as the text shows it, with its signs and suffixes.
#[derive(Clone, Copy)]
pub struct Operand {
    template: &'static Template,
    site: Site,
    position: u8,
}

/// What an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OperandKind {
    /// `R4`, `!P0`, `-|UR6|`
    Register(Register),
    /// `0x10`
    Integer(i128),
    /// `0.5`
    Float(f64),
    /// A code address, in bytes from the start of the section.
    Target(i64),
    /// `c[0x0][0x210]`
    Constant(Constant),
    /// `[R2+0x10]` or `desc[UR4][R2.64]`: see [`Operand::address`].
    Address,
    /// Anything else in brackets: `cx[UR4][0x10]`, `tmem[UR4]`, `gdesc[UR4]`.
    Indirect,
    /// `SR_TID.X`, `B0`, `2D`: see [`Operand::name`].
    Name,
}

/// The part of a register or constant that an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// `.B0` to `.B3`, from the lowest.
    Byte(u8),
    /// `.H0` or `.H1`: the low or the high 16 bits.
    Half(u8),
    /// `.H0_H0` or `.H1_H1`: that half, for both lanes of a pair.
    HalfTwice(u8),
    /// `.H0_NH1`: both halves, the high one negated.
    HighHalfNegated,
    /// `.F32`: one float, for both lanes of a pair.
    FloatTwice,
    /// `.F32x2.HI_LO`: a pair of floats.
    FloatPair,
    /// `.F32x2.LO_HI`: a pair of floats, the other way round.
    SwappedFloatPair,
    /// `.SIGN`: the sign bit, as a predicate.
    Sign,
}

impl Operand {
    pub(crate) fn new(template: &'static Template, site: Site, position: u8) -> Self {
        Self { template, site, position }
    }

    /// Where its registers and numbers lie, left to right.
    pub fn blanks(self) -> impl Iterator<Item = Blank> {
        Blank::all_in(self.template)
    }

    /// What the operand stands for.
    pub fn kind(self) -> OperandKind {
        if self.has_punctuation('[') {
            return match self.constant() {
                Some(constant) => OperandKind::Constant(constant),
                None if self.is_address() => OperandKind::Address,
                None => OperandKind::Indirect,
            };
        }
        match self.values().next() {
            Some(Value::Register(register)) => OperandKind::Register(register),
            Some(Value::Integer(integer)) => OperandKind::Integer(integer),
            Some(Value::Float(float)) => OperandKind::Float(float),
            Some(Value::Target(target)) => OperandKind::Target(target),
            None => OperandKind::Name,
        }
    }

    /// The register, if the operand is one. A pair or a vector is named by its first register.
    pub fn register(self) -> Option<Register> {
        match self.kind() {
            OperandKind::Register(register) => Some(register),
            _ => None,
        }
    }

    /// `RZ`, `URZ` or the integer 0.
    pub fn is_zero(self) -> bool {
        match self.kind() {
            OperandKind::Register(Register { file, number }) => {
                number.is_none() && !file.holds_predicates()
            }
            kind => kind == OperandKind::Integer(0),
        }
    }

    /// `-R4`. The sign of a number is part of the number.
    pub fn is_negated(self) -> bool {
        self.has_punctuation('-') || self.has(Modifier::NEG)
    }

    /// `~R4` or `!P0`
    pub fn is_inverted(self) -> bool {
        self.has_punctuation('~') || self.has_punctuation('!') || self.has(Modifier::INV)
    }

    /// `|R4|`. A negation applies after this.
    pub fn is_absolute(self) -> bool {
        self.has_punctuation('|') || self.has(Modifier::ABS)
    }

    /// The part that a suffix selects.
    pub fn lane(self) -> Option<Lane> {
        self.suffixes().iter().find_map(|suffix| {
            Some(match suffix {
                Modifier::B0 => Lane::Byte(0),
                Modifier::B1 => Lane::Byte(1),
                Modifier::B2 => Lane::Byte(2),
                Modifier::B3 => Lane::Byte(3),
                Modifier::H0 => Lane::Half(0),
                Modifier::H1 => Lane::Half(1),
                Modifier::H0_H0 => Lane::HalfTwice(0),
                Modifier::H1_H1 => Lane::HalfTwice(1),
                Modifier::H0_NH1 => Lane::HighHalfNegated,
                Modifier::F32 => Lane::FloatTwice,
                Modifier::HI_LO => Lane::FloatPair,
                Modifier::LO_HI => Lane::SwappedFloatPair,
                Modifier::SIGN => Lane::Sign,
                _ => return None,
            })
        })
    }

    /// All that follows a dot in the operand, `.reuse` included.
    pub fn suffixes(self) -> &'static [Modifier] {
        self.template.modifiers()
    }

    /// Whether the operand has this suffix.
    pub fn has(self, suffix: Modifier) -> bool {
        self.suffixes().contains(&suffix)
    }

    /// The registers that the operand names. A pair or a vector is named by its first register.
    pub fn registers(self) -> impl Iterator<Item = Register> {
        self.values().filter_map(|value| match value {
            Value::Register(register) => Some(register),
            _ => None,
        })
    }

    /// The registers and numbers in the operand, left to right.
    pub fn values(self) -> impl Iterator<Item = Value> {
        self.template.pieces().iter().filter_map(move |piece| piece.value(self.site))
    }

    /// The names and suffixes in the operand, to be shown or hashed: `desc` and `.64` for `desc[UR4][R2.64]`.
    ///
    /// `.reuse` is left out, since it is scheduling.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let words = self.texts().filter(|(kind, _)| *kind != TokenKind::Punctuation);
        words.map(|(_, text)| text).filter(|text| *text != REUSE)
    }

    fn has_punctuation(self, mark: char) -> bool {
        self.texts().any(|(kind, text)| kind == TokenKind::Punctuation && text.contains(mark))
    }

    fn texts(self) -> impl Iterator<Item = (TokenKind, &'static str)> {
        self.template.pieces().iter().filter_map(|piece| match piece {
            Piece::Text(kind, text) => Some((*kind, &**text)),
            Piece::Field(_) | Piece::Fixed(_) => None,
        })
    }
}

/// The text, without `.reuse`.
impl std::fmt::Display for Operand {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = String::new();
        for piece in self.template.pieces() {
            match (piece, piece.value(self.site)) {
                (_, Some(value)) => value.spell(&mut |_, spelling| text.push_str(spelling)),
                (Piece::Text(_, word), _) if &**word != REUSE => text.push_str(word),
                _ => {}
            }
        }
        formatter.pad(&text)
    }
}
