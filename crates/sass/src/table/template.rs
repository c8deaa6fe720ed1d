//! Text with fields in it, such as `-|<R 24-31>|.reuse`.

use super::{Field, Place, Site, SyntaxError, expected};
use crate::{Mnemonic, Modifier, TokenKind, Value};

/// One part of an instruction's text, ready to be filled in.
#[derive(Debug, Default)]
pub struct Template {
    pieces: Box<[Piece]>,
    mnemonic: Option<Mnemonic>,
    modifiers: Box<[Modifier]>,
}

/// One token of a template.
#[derive(Debug)]
pub enum Piece {
    /// A name, a modifier or punctuation.
    Text(TokenKind, Box<str>),
    /// A register or number that is the same in every word.
    Fixed(Value),
    /// A register or number that the word holds.
    Field(Field),
}

impl Piece {
    /// Whether this piece is a code address, which does not depend on the word.
    pub fn is_target(&self) -> bool {
        matches!(self.value(Site::new(0, 0, 0)), Some(Value::Target(_)))
    }

    /// Whether both are fields for the same register. One may be wider than the other.
    pub(crate) fn has_bits_of(&self, other: &Self) -> bool {
        let (Self::Field(one), Self::Field(other)) = (self, other) else { return false };
        one.addend == other.addend && one.bits.positions().next() == other.bits.positions().next()
    }

    /// The register or number that this piece stands for, if it is not plain text.
    #[inline]
    pub fn value(&self, site: Site) -> Option<Value> {
        match self {
            Self::Text(..) => None,
            Self::Fixed(value) => Some(*value),
            Self::Field(field) => Some(field.value(site)),
        }
    }
}

impl Template {
    /// Reads a template. Its place decides whether a word is a mnemonic or a name.
    pub fn parse(mut text: &str, place: Place) -> Result<Self, SyntaxError> {
        let mut pieces = Vec::new();
        loop {
            let (plain, rest) = text.split_once('<').unwrap_or((text, ""));
            pieces.extend(lexemes(plain).map(|lexeme| match lexeme {
                Lexeme::Value(value, _) => Piece::Fixed(value),
                Lexeme::Text(TokenKind::Name, name) if place == Place::Opcode => {
                    Piece::Text(TokenKind::Mnemonic, name.into())
                }
                Lexeme::Text(kind, text) => Piece::Text(kind, text.into()),
            }));
            if rest.is_empty() {
                return Ok(Self::new(pieces));
            }
            let (field, rest) = rest.split_once('>').ok_or_else(|| expected("`>`", rest))?;
            pieces.push(Piece::Field(field.parse()?));
            text = rest;
        }
    }

    fn new(pieces: Vec<Piece>) -> Self {
        let mut mnemonic = None;
        let mut modifiers = Vec::new();
        for piece in &pieces {
            match piece {
                Piece::Text(TokenKind::Mnemonic, name) => mnemonic = Mnemonic::parse(name),
                Piece::Text(TokenKind::Modifier, name) => modifiers.push(Modifier::parse(name)),
                _ => {}
            }
        }
        Self { pieces: pieces.into(), mnemonic, modifiers: modifiers.into() }
    }

    /// The mnemonic among the pieces.
    #[inline]
    pub fn mnemonic(&self) -> Option<Mnemonic> {
        self.mnemonic
    }

    /// The modifiers among the pieces, in order.
    #[inline]
    pub fn modifiers(&self) -> &[Modifier] {
        &self.modifiers
    }

    /// The tokens in order. An omitted operand has none.
    #[inline]
    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }
}

/// A token of SASS text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lexeme<'t> {
    /// A name, a modifier or punctuation.
    Text(TokenKind, &'t str),
    /// A register or a number, and its spelling.
    Value(Value, &'t str),
}

/// Splits SASS text into tokens.
pub fn lexemes(mut text: &str) -> impl Iterator<Item = Lexeme<'_>> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        if let Some((value, length)) = Value::scan(text) {
            let (spelling, rest) = text.split_at(length);
            text = rest.strip_prefix(' ').filter(|_| value.takes_space()).unwrap_or(rest);
            return Some(Lexeme::Value(value, spelling));
        }
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let end_of = |accept: &dyn Fn(char) -> bool| {
            text[1..].find(|c| !accept(c)).map_or(text.len(), |end| end + 1)
        };
        let (kind, length) = match first {
            '.' => (TokenKind::Modifier, end_of(&in_word)),
            // A set of scoreboards, such as `{5,2}`, holds no floats.
            '{' => (TokenKind::Name, text.find('}').map_or(1, |end| end + 1)),
            _ if in_word(first) => {
                (TokenKind::Name, end_of(&|c| in_word(c) || (c == '.' && text.starts_with("SR_"))))
            }
            _ => (TokenKind::Punctuation, first.len_utf8()),
        };
        let (token, rest) = text.split_at(length);
        text = rest;
        Some(Lexeme::Text(kind, token))
    })
}
