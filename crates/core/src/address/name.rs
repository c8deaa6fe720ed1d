//! A function's name as NVIDIA's debugging tools print it, which is not quite how we do.

use crate::short_name;

const CLONE: &str = "[clone ";

/// How well a name fits, rising.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// The text is a part of it.
    Part,
    /// It is that name, or that template with other arguments or in some namespace.
    Template,
    /// The template's arguments agree too.
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PrintedName {
    /// Without return type or parameters.
    text: String,
    /// The last identifier outside brackets, which a mangled name must contain.
    identifier: String,
}

impl PrintedName {
    pub fn new(printed: &str) -> Option<Self> {
        let text = without_signature(printed.trim()).to_owned();
        let identifier = last_identifier(&text);
        (!identifier.is_empty()).then_some(Self { text, identifier })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn fit(&self, mangled: &str) -> Option<Fit> {
        if mangled == self.text {
            return Some(Fit::Whole);
        }
        // The names of operators are not spelled out when they are mangled.
        if !mangled.contains(&self.identifier) && self.identifier != "operator" {
            return None;
        }
        let short = short_name(mangled);
        let (theirs, ours) = (plain(&self.text), plain(&short));
        if theirs == ours {
            Some(Fit::Whole)
        } else if last_identifier(&short) == self.identifier {
            Some(Fit::Template)
        } else {
            (ours.contains(&theirs) || mangled.contains(&self.text)).then_some(Fit::Part)
        }
    }
}

/// Drops what the tools print before a name: `========= at`, `Device Frame:`, or `=> 0x7ffd90 <`.
pub(super) fn without_lead(text: &str) -> &str {
    let text = text.trim_start_matches(['=', ' ', '\t']);
    let mut depth = 0;
    // cuda-gdb's bracket is still open where the offset begins.
    for (at, letter) in text.char_indices().rev() {
        match letter {
            '>' => depth += 1,
            '<' if depth == 0 => return &text[at + 1..],
            '<' => depth -= 1,
            _ => {}
        }
    }
    ["at ", "Device Frame:"].into_iter().find_map(|lead| text.strip_prefix(lead)).unwrap_or(text)
}

/// Splits `callee [clone kernel]`, `[clone kernel] callee` and `$kernel$callee` into the callee and the kernel.
pub(super) fn split_clone(text: &str) -> (String, Option<&str>) {
    let text = text.trim();
    if let Some((kernel, callee)) = text.strip_prefix('$').and_then(|rest| rest.split_once('$')) {
        // The compiler's own routines are `$__internal_0_$NAME`.
        return (callee.to_owned(), Some(kernel).filter(|name| !name.starts_with("__internal")));
    }
    if let Some((before, rest)) = text.split_once(CLONE)
        && let Some((kernel, after)) = rest.rsplit_once(']')
    {
        return (format!("{before}{after}"), Some(kernel));
    }
    (text.to_owned(), None)
}

/// Each character with its place and with how many brackets lie around it. A bracket lies in its own pair.
fn with_depth(text: &str) -> impl Iterator<Item = (usize, char, u32)> {
    text.char_indices().scan(0_u32, |depth, (at, letter)| {
        *depth += u32::from(matches!(letter, '<' | '(' | '[' | '{'));
        let around = *depth;
        *depth = depth.saturating_sub(matches!(letter, '>' | ')' | ']' | '}').into());
        Some((at, letter, around))
    })
}

/// `void a::f<int>(T1 *) const` becomes `a::f<int>`.
fn without_signature(text: &str) -> &str {
    let mut text = text.trim_end_matches(" const");
    if text.ends_with(')') {
        let opening =
            with_depth(text).filter(|&(_, letter, depth)| letter == '(' && depth == 1).last();
        text = opening.map_or(text, |(at, ..)| text[..at].trim_end());
    }
    let space = with_depth(text).filter(|&(_, letter, depth)| letter == ' ' && depth == 0);
    let space = space.filter(|&(at, ..)| !text[..at].ends_with("operator")).last();
    space.map_or(text, |(at, ..)| &text[at + 1..])
}

fn last_identifier(text: &str) -> String {
    let outside: String = with_depth(text).filter(|it| it.2 == 0).map(|it| it.1).collect();
    let mut words = outside.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.find(|word| !word.is_empty()).unwrap_or_default().to_owned()
}

/// Evens out how the demanglers differ: in spaces, in the place of `const`, and in the types of numbers.
fn plain(name: &str) -> String {
    let name = name.replace("(anonymous namespace)", "").replace("<unnamed>", "");
    let mut words = Vec::new();
    let mut is_in_cast = false;
    for piece in name.split_inclusive(|letter: char| !letter.is_alphanumeric() && letter != '_') {
        let word =
            piece.trim_end_matches(|letter: char| !letter.is_alphanumeric() && letter != '_');
        match word {
            _ if is_in_cast => {}
            "" | "const" => {}
            "true" => words.push("1"),
            "false" => words.push("0"),
            _ if word.starts_with(|it: char| it.is_ascii_digit()) => {
                words.push(word.trim_end_matches(['u', 'l', 'U', 'L']));
            }
            _ => words.push(word),
        }
        is_in_cast = piece.ends_with('(') || (is_in_cast && !piece.ends_with(')'));
        if piece.ends_with(['*', '-']) {
            words.push(&piece[word.len()..]);
        }
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_fits_however_its_arguments_are_spelled() {
        let fit = |printed, mangled| PrintedName::new(printed).unwrap().fit(mangled);
        let mangled = "_ZN4demo4fillIPKfLj2ELb1EEEvT_";
        for printed in [
            "void demo::fill<const float *, (unsigned int)2, (bool)1>(T1)",
            "void demo::fill<float const*, 2u, true>(float const*)",
            mangled,
        ] {
            assert_eq!(fit(printed, mangled), Some(Fit::Whole), "{printed}");
        }
        assert_eq!(
            fit("demo::fill<const float *, (unsigned int)3, (bool)1>", mangled),
            Some(Fit::Template)
        );
        assert_eq!(fit("fill", mangled), Some(Fit::Template));
        assert_eq!(fit("fil", mangled), Some(Fit::Part));
        assert_eq!(fit("spill", mangled), None);
    }
}
