//! Splits a line of MLIR or LLVM IR into typed pieces, for colour.

use crate::ptx::TokenKind;

/// Yields pieces that join to exactly `line`. A value is a `Register`, and an attribute a `Directive`.
pub fn tokens(line: &str, mut emit: impl FnMut(TokenKind, &str)) {
    let is_name =
        |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '.');
    let starts_piece = |letter: char| is_name(letter) || "\"%#!^@;/".contains(letter);
    let mut rest = line;
    // The first word of a statement, after its results, names the operation.
    let mut awaits_operation = !line.trim_start().starts_with(['#', '!', '@', '^']);
    while let Some(first) = rest.chars().next() {
        let run = |belongs: &dyn Fn(char) -> bool| {
            let others = &rest[first.len_utf8()..];
            others.find(|letter| !belongs(letter)).map_or(rest.len(), |end| end + first.len_utf8())
        };
        let (kind, length) = match first {
            ';' => (TokenKind::Comment, rest.len()),
            '/' if rest.starts_with("//") => (TokenKind::Comment, rest.len()),
            '"' => (TokenKind::String, (run(&|letter| letter != '"') + 1).min(rest.len())),
            '%' => (TokenKind::Register, run(&is_name)),
            '#' | '!' => (TokenKind::Directive, run(&is_name)),
            '^' => (TokenKind::Label, run(&is_name)),
            '@' => (TokenKind::Name, run(&is_name)),
            _ if rest.len() == line.len() && rest[run(&is_name)..].starts_with(':') => {
                (TokenKind::Label, run(&is_name))
            }
            '0'..='9' => (TokenKind::Number, run(&is_name)),
            _ if is_name(first) => (TokenKind::Name, run(&is_name)),
            _ => (TokenKind::Punctuation, run(&|letter| !starts_piece(letter))),
        };
        let text;
        (text, rest) = rest.split_at(length);
        if awaits_operation && matches!(kind, TokenKind::Name | TokenKind::String) {
            // LLVM writes `tail call`.
            awaits_operation = text == "tail";
            emit(TokenKind::Mnemonic, text);
        } else {
            awaits_operation &= !text.contains('}') || rest.starts_with("else");
            emit(kind, text);
        }
    }
}
