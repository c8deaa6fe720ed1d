//! Takes a demangled name apart at its brackets.

const ANONYMOUS: &str = "(anonymous namespace)";

/// A name without its return type, cut where its arguments start.
pub(super) struct Parts<'a> {
    /// `at::native::fill`
    pub template: &'a str,
    /// `<c10::Half, 4>`, and the parameters if the name has them.
    pub arguments: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(name: &'a str) -> Self {
        // A return type can have arguments of its own, so the name starts after the last outer space.
        let (mut start, mut end) = (0, None);
        let mut nesting = Nesting::default();
        for (at, byte) in marks(name, b' ') {
            if nesting.is_outside() {
                let rest = &name.as_bytes()[at..];
                if rest.starts_with(b" const") || rest.starts_with(b" [") {
                    break;
                } else if byte == b' ' {
                    (start, end) = (at + 1, None);
                } else if matches!(byte, b'<' | b'(') && !rest.starts_with(ANONYMOUS.as_bytes()) {
                    end.get_or_insert(at);
                }
            }
            nesting.pass(byte);
        }
        let end = end.unwrap_or(name.len());
        if start == end {
            return Self { template: name, arguments: "" };
        }
        Self { template: &name[start..end], arguments: &name[end..] }
    }
}

/// The brackets and separators of a text, with their positions.
fn marks(text: &str, separator: u8) -> impl Iterator<Item = (usize, u8)> {
    const IS_BRACKET: [bool; 256] = {
        let (mut table, mut brackets) = ([false; 256], b"()<>{}".as_slice());
        while let [bracket, rest @ ..] = brackets {
            (table[*bracket as usize], brackets) = (true, rest);
        }
        table
    };
    let is_mark =
        move |&(_, byte): &(usize, u8)| IS_BRACKET[usize::from(byte)] || byte == separator;
    text.bytes().enumerate().filter(is_mark)
}

/// How deep in brackets a reader is. Within parentheses, `<` and `>` may be operators.
#[derive(Default)]
struct Nesting {
    round: u32,
    other: u32,
}

impl Nesting {
    fn is_outside(&self) -> bool {
        self.depth() == 0
    }

    fn depth(&self) -> u32 {
        self.round + self.other
    }

    fn pass(&mut self, byte: u8) {
        match byte {
            b'(' => self.round += 1,
            b')' => self.round = self.round.saturating_sub(1),
            b'<' | b'{' if self.round == 0 => self.other += 1,
            b'>' | b'}' if self.round == 0 => self.other = self.other.saturating_sub(1),
            _ => {}
        }
    }
}

/// Splits `Tile<64, Pair<a, b> >` into the text outside its brackets, `Tile`, and what they hold.
pub(super) fn unwrap(text: &str) -> (String, Vec<&str>) {
    let (mut outside, mut items) = (String::new(), Vec::new());
    // Brackets are counted anew inside each pair, so that `(Pair<a, b>, c)` holds two items.
    let (mut outer, mut inner) = (Nesting::default(), Nesting::default());
    let mut start = 0;
    for (at, byte) in marks(text, b',') {
        let was_outside = outer.is_outside();
        outer.pass(byte);
        if was_outside && outer.is_outside() {
            continue;
        }
        if was_outside {
            outside += &text[start..at];
            (start, inner) = (at + 1, Nesting::default());
        } else if outer.is_outside() || (byte == b',' && inner.is_outside()) {
            items.push(text[start..at].trim());
            start = at + 1;
        } else {
            inner.pass(byte);
        }
    }
    outside += &text[start..];
    (outside, items)
}

/// `fill<Half>` for `at::(anonymous namespace)::fill<c10::Half>`. What follows a bracket keeps its `::`.
pub(super) fn without_namespaces(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut start = 0;
    for colon in memchr::memchr_iter(b':', text.as_bytes()) {
        if colon < start || !text[colon..].starts_with("::") {
            continue;
        }
        let piece = &text[start..colon];
        let before_scope = piece.strip_suffix(ANONYMOUS).unwrap_or_else(|| {
            piece.trim_end_matches(|letter: char| letter.is_alphanumeric() || "_$".contains(letter))
        });
        if before_scope.len() == piece.len() || piece.ends_with(" const") {
            kept += &text[start..colon + 2];
        } else {
            kept += before_scope;
        }
        start = colon + 2;
    }
    kept + &text[start..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(name: &str) -> (&str, &str) {
        let Parts { template, arguments } = Parts::of(name);
        (template, arguments)
    }

    #[test]
    fn a_name_stands_apart_from_its_return_type_and_arguments() {
        assert_eq!(parts("softmax"), ("softmax", ""));
        assert_eq!(parts("void a::t<float, 32>(int)"), ("a::t", "<float, 32>(int)"));
        assert_eq!(parts("std::enable_if<(1)>(2), void>::type f<1>()"), ("f", "<1>()"));
        assert_eq!(parts("(anonymous namespace)::f(int)"), ("(anonymous namespace)::f", "(int)"));
        assert_eq!(parts("Grid::size() const"), ("Grid::size", "() const"));
    }

    #[test]
    fn only_the_outer_brackets_are_opened() {
        assert_eq!(unwrap("Tile<64, Pair<a, b> >"), ("Tile".into(), vec!["64", "Pair<a, b>"]));
        assert_eq!(
            unwrap("f(P<a, b>, c)::{lambda(int)#2}"),
            ("f::".into(), vec!["P<a, b>", "c", "lambda(int)#2"])
        );
    }

    #[test]
    fn namespaces_go() {
        let name = "at::(anonymous namespace)::fill<c10::Half, a::Tile<1>::Row>";
        assert_eq!(without_namespaces(name), "fill<Half, Tile<1>::Row>");
    }
}
