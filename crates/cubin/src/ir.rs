//! The IR that Triton leaves beside a cubin, with the source position of each operation.
//!
//! TTIR and TTGIR are MLIR, and `.llir` is LLVM's. Both give an operation a reference to its location, and
//! spell the locations out on lines of their own. Only those are parsed; the operations stay text.

mod llvm;
mod mlir;
mod token;

use std::collections::HashMap;
use std::sync::Arc;

pub use token::tokens;

use crate::LONGEST_NAME;

/// References between locations can form a cycle, so only this many are followed for one line.
const MOST_REFERENCES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Mlir,
    Llvm,
}

/// A line that is neither blank nor the definition of a location.
pub struct Line {
    /// In the file, from 1.
    pub number: u32,
    /// Without its references to locations.
    pub text: String,
    /// Where it was compiled from, then each call that it was inlined into.
    pub chain: Vec<Position>,
}

/// A place in a source file. Triton gives each expression a column of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// As recorded.
    pub path: Arc<str>,
    pub line: u32,
    pub column: u32,
}

/// A location that cannot be read leaves its line without a chain.
pub fn parse(text: &str, syntax: Syntax) -> Vec<Line> {
    match syntax {
        Syntax::Mlir => mlir::parse(text),
        Syntax::Llvm => llvm::parse(text),
    }
}

/// Makes positions, which share each path.
#[derive(Default)]
struct Positions<'a>(HashMap<[&'a str; 2], Arc<str>>);

impl<'a> Positions<'a> {
    /// `directory` and `name` are as they stand between quotes. Line 0 is code of no line.
    fn at(
        &mut self,
        directory: &'a str,
        name: &'a str,
        line: u32,
        column: u32,
    ) -> Option<Position> {
        if line == 0 || directory.len() + name.len() > LONGEST_NAME {
            return None;
        }
        let path = self.0.entry([directory, name]).or_insert_with(|| {
            let (directory, name) = (unescape(directory), unescape(name));
            if directory.is_empty() || name.starts_with('/') {
                name.into()
            } else {
                format!("{}/{name}", directory.trim_end_matches('/')).into()
            }
        });
        Some(Position { path: path.clone(), line, column })
    }
}

/// Both syntaxes write `\\` for a backslash, and `\` with two hexadecimal digits for any other odd byte.
fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    let digit = |byte: u8| char::from(byte).to_digit(16);
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The contents of the string that `text` starts with, and what follows it. A quote inside is written `\22`.
fn split_string(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('"')?.split_once('"')
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    let end = text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len());
    Some((text[..end].parse().ok()?, &text[end..]))
}

#[cfg(test)]
mod tests;
