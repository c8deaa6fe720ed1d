//! Syntax colours for source text. It knows comments, strings, numbers and words, which is enough to read by.

use cubinscope_core::SourceText;
use cubinscope_protocol::Style;

struct Language {
    line_comment: &'static str,
    /// What opens and closes a run that can span lines.
    block: (&'static str, &'static str, Style),
    keywords: &'static str,
}

const C_LIKE: Language = Language {
    line_comment: "//",
    block: ("/*", "*/", Style::Comment),
    keywords: "alignas asm auto break case class const const_cast constexpr continue decltype default do \
        else enum explicit extern false fn for friend goto if impl inline let loop match mut namespace \
        noexcept nullptr operator private protected pub public reinterpret_cast return sizeof static \
        static_assert static_cast struct switch template this true typedef typename union unsafe using \
        volatile while",
};

const PYTHON_LIKE: Language = Language {
    line_comment: "#",
    block: ("\"\"\"", "\"\"\"", Style::String),
    keywords: "False None True and as assert break class continue def elif else elseif end for from \
        function if import in is lambda not or pass raise return while with yield",
};

const TYPES: &str = "bool char double float half int long short signed uchar uint unsigned void";
const BUILTINS: &str = "blockDim blockIdx gridDim threadIdx warpSize";

/// A source file, any line of which can be coloured without reading those before it.
pub(crate) struct Highlighted {
    source: SourceText,
    language: &'static Language,
    starts_in_block: Vec<bool>,
}

impl Highlighted {
    pub fn new(path: &str, source: SourceText) -> Self {
        let is_python_like = [".py", ".jl", ".mojo"].iter().any(|end| path.ends_with(end));
        let language = if is_python_like { &PYTHON_LIKE } else { &C_LIKE };
        let mut in_block = false;
        let starts_in_block = source.text().split('\n').map(|line| {
            let at_start = in_block;
            if in_block || line.contains(language.block.0) {
                in_block = language.split(line, in_block, &mut |_, _| {});
            }
            at_start
        });
        Self { starts_in_block: starts_in_block.collect(), source, language }
    }

    pub fn source(&self) -> &SourceText {
        &self.source
    }

    /// Yields pieces that join to exactly the line.
    pub fn spans(&self, number: u32, emit: &mut dyn FnMut(Style, &str)) {
        if let Some(line) = self.source.line(number) {
            self.language.split(line, self.starts_in_block[number as usize - 1], emit);
        }
    }
}

fn is_word_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Language {
    /// Returns whether the line ends inside a block.
    fn split(&self, line: &str, mut in_block: bool, emit: &mut dyn FnMut(Style, &str)) -> bool {
        let (opener, closer, block_style) = self.block;
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let run = |belongs: fn(char) -> bool| {
                rest.len() - rest[first.len_utf8()..].trim_start_matches(belongs).len()
            };
            let (style, length) = match first {
                _ if in_block || rest.starts_with(opener) => {
                    let skip = if in_block { 0 } else { opener.len() };
                    let end = rest[skip..].find(closer);
                    in_block = end.is_none();
                    (block_style, end.map_or(rest.len(), |end| skip + end + closer.len()))
                }
                _ if rest.starts_with(self.line_comment) => (Style::Comment, rest.len()),
                '"' | '\'' => {
                    quoted(rest, first).map_or((Style::Plain, 1), |length| (Style::String, length))
                }
                '#' | '@' => (Style::Directive, run(is_word_letter)),
                '0'..='9' => {
                    (Style::Number, run(|letter| is_word_letter(letter) || ".'".contains(letter)))
                }
                _ if is_word_letter(first) => {
                    let length = run(is_word_letter);
                    (self.word_style(&rest[..length]), length)
                }
                _ => (Style::Plain, first.len_utf8()),
            };
            emit(style, &rest[..length]);
            rest = &rest[length..];
        }
        in_block
    }

    fn word_style(&self, word: &str) -> Style {
        let is_in = |list: &str, word: &str| list.split(' ').any(|entry| entry == word);
        if is_in(self.keywords, word) || word.starts_with("__") && word.ends_with("__") {
            Style::Keyword
        } else if is_in(TYPES, word.trim_end_matches(['2', '3', '4']))
            || word == "dim3"
            || word.ends_with("_t")
        {
            Style::Type
        } else if is_in(BUILTINS, word) {
            Style::Builtin
        } else {
            Style::Plain
        }
    }
}

/// The length of the quoted text that `text` starts with, if it closes soon enough to be one.
fn quoted(text: &str, quote: char) -> Option<usize> {
    const LONGEST: usize = 2000;
    let mut escaped = false;
    let end = text.char_indices().skip(1).take(LONGEST).find(|&(_, letter)| {
        let closes = letter == quote && !escaped;
        escaped = letter == '\\' && !escaped;
        closes
    })?;
    Some(end.0 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(path: &str, source: &str, line: u32, expected: &str) {
        let text = Highlighted::new(path, SourceText::new(source.to_owned()));
        let (mut joined, mut styled) = (String::new(), Vec::new());
        text.spans(line, &mut |style, piece| {
            joined += piece;
            if style != Style::Plain {
                styled.push(format!("{style:?}:{piece}"));
            }
        });
        assert_eq!(Some(joined.as_str()), text.source().line(line));
        assert_eq!(styled.join(" "), expected);
    }

    #[test]
    fn a_comment_can_span_lines_but_not_start_in_a_string() {
        check("a.cu", "/* é\nif */ float4 x = 0.5f;", 2, "Comment:if */ Type:float4 Number:0.5f");
        check(
            "a.cu",
            "s = \"\\\"/*\";\nif (threadIdx.x) // é",
            2,
            "Keyword:if Builtin:threadIdx Comment:// é",
        );
    }

    #[test]
    fn python_has_its_own_comments() {
        check("a.py", "return a // 2 # half", 1, "Keyword:return Number:2 Comment:# half");
    }
}
