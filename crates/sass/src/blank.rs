//! The registers and numbers by which words of one shape differ.

use crate::table::{Piece, Site, Template};
use crate::{Code, Register, RegisterFile, Value};

/// A place in an instruction that each word of its shape fills with a register or a number.
#[derive(Clone, Copy)]
pub struct Blank {
    piece: &'static Piece,
    /// Most blanks are that simple, and are read several times faster this way.
    plain: Option<PlainRegister>,
}

/// A register whose number is a run of bits, which stand for `RZ` or `PT` if all are set.
#[derive(Clone, Copy)]
pub(crate) struct PlainRegister {
    pub file: RegisterFile,
    pub start: u8,
    pub ones: u8,
}

impl Blank {
    /// `None` for plain text.
    pub(crate) fn of(piece: &'static Piece) -> Option<Self> {
        match piece {
            Piece::Text(..) => None,
            Piece::Fixed(_) => Some(Self { piece, plain: None }),
            Piece::Field(field) => Some(Self { piece, plain: field.plain_register() }),
        }
    }

    pub(crate) fn all_in(template: &'static Template) -> impl Iterator<Item = Self> {
        template.pieces().iter().filter_map(Self::of)
    }

    /// Whether all words of a shape fill it alike.
    pub(crate) fn is_fixed(self) -> bool {
        !matches!(self.piece, Piece::Field(field) if !field.is_float())
    }

    /// What a word of the shape puts here.
    #[inline]
    pub fn value(self, site: Site) -> Value {
        match self.plain_register(site) {
            Some(register) => Value::Register(register),
            None => self.piece.value(site).expect("a blank is not plain text"),
        }
    }

    /// The same, if it is a register.
    #[inline]
    pub fn register(self, site: Site) -> Option<Register> {
        self.plain_register(site).or_else(|| match self.piece.value(site)? {
            Value::Register(register) => Some(register),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn plain_register(self, site: Site) -> Option<Register> {
        let PlainRegister { file, start, ones } = self.plain?;
        let number = (site.word >> start) as u8 & ones;
        Some(Register { file, number: (number != ones).then_some(number) })
    }
}

impl Code<'_> {
    /// A word and where it lies, which is all that a [`Blank`] needs.
    #[inline]
    pub fn site(&self, row: usize) -> Option<Site> {
        Some(Site::new(self.sm(), self.word(row)?, self.offset_of(row)))
    }
}
