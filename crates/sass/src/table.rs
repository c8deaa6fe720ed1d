//! The decode tables: their text format, and its interpreter. `docs/dev/decoder.md` describes the format.
//!
//! Only the table generator needs this module.

mod bits;
mod choice;
mod field;
mod form;
mod index;
mod shape;
mod template;

pub use bits::Bits;
pub use choice::{Choice, Input};
pub use field::{Field, Format, Site};
pub(crate) use form::MAX_PARTS;
pub use form::{Form, Header, Place, Selection};
pub use index::{Files, ROLES, TEXT, Tables, blocks};
pub(crate) use shape::Questions;
pub use template::{Lexeme, Piece, Template, lexemes};

/// A piece of table text that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("expected {expected} in the decode tables, found `{found}`")]
pub struct SyntaxError {
    expected: &'static str,
    found: String,
}

fn expected(expected: &'static str, found: &str) -> SyntaxError {
    SyntaxError { expected, found: found.to_owned() }
}
