//! A C++ name in the forms that a list needs.

use cubinscope_core::names::{demangle, searchable, short_name};
use std::cell::OnceCell;

/// More than a list or a heading has room for.
const LONGEST_ARGUMENTS: usize = 240;

pub(crate) struct Name {
    pub mangled: String,
    /// The name alone: `transpose`.
    pub short: String,
    /// The start of what follows it, without namespaces: `<float, 32>(int, float*)`.
    pub arguments: String,
    /// The demangled and the mangled name, in lower case.
    pub searchable: String,
    title: OnceCell<String>,
}

impl Name {
    pub fn new(mangled: &str) -> Self {
        let demangled = demangle(mangled);
        let (short, arguments) = split(&demangled).unwrap_or((&demangled, ""));
        Self {
            mangled: mangled.to_owned(),
            short: short.to_owned(),
            arguments: without_namespaces(arguments),
            searchable: searchable(mangled, &demangled),
            title: OnceCell::new(),
        }
    }

    /// With its scope and template arguments.
    pub fn title(&self) -> &str {
        self.title.get_or_init(|| short_name(&self.mangled))
    }
}

fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '$' | '~')
}

/// Reads from the end, since a return type and a scope can hold anything.
fn split(signature: &str) -> Option<(&str, &str)> {
    let (mut parentheses, mut angles) = (0, 0);
    let parameters_end = signature.rfind(')')? + 1;
    let (last, letter) =
        signature[..parameters_end].char_indices().rev().find(|&(_, letter)| {
            match letter {
                ')' => parentheses += 1,
                '(' => parentheses -= 1,
                '>' if parentheses == 0 => angles += 1,
                '<' if parentheses == 0 => angles -= 1,
                _ => return parentheses == 0 && angles == 0,
            }
            false
        })?;
    let (before, arguments) = signature.split_at(last + letter.len_utf8());
    let short = &before[before.trim_end_matches(is_name_letter).len()..];
    (!short.is_empty()).then_some((short, arguments))
}

fn without_namespaces(text: &str) -> String {
    let mut out = String::new();
    let mut pieces = text.split("::").peekable();
    while let Some(piece) = pieces.next().filter(|_| out.len() <= LONGEST_ARGUMENTS) {
        let outside = piece.strip_suffix("(anonymous namespace)");
        let outside = outside.unwrap_or_else(|| piece.trim_end_matches(is_name_letter));
        match pieces.peek() {
            None => out += piece,
            Some(_) if outside.len() < piece.len() => out += outside,
            Some(_) => out.extend([piece, "::"]),
        }
    }
    if out.len() > LONGEST_ARGUMENTS {
        out.truncate(out.floor_char_boundary(LONGEST_ARGUMENTS));
        out.push('…');
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(mangled: &str, short: &str, arguments: &str) {
        let name = Name::new(mangled);
        assert_eq!((name.short.as_str(), name.arguments.as_str()), (short, arguments));
    }

    #[test]
    fn the_name_stands_apart_from_its_scope_and_arguments() {
        check("softmax", "softmax", "");
        check(
            "_Z9transposeIfLi32EEviPKT_PS0_",
            "transpose",
            "<float, 32>(int, float const*, float*)",
        );
        check("_ZN2at12_GLOBAL__N_14fillIN3c104HalfEEEvPT_", "fill", "<Half>(Half*)");
        check("_ZNK4Grid4sizeEv", "size", "() const");
    }
}
