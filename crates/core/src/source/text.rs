//! A source file's text, by line.

use cubinscope_api::words::{count, counted};

use super::Encoding;

/// A source file, with its lines numbered from 1 as the compiler numbered them.
pub struct SourceText {
    text: String,
    line_starts: Vec<usize>,
    has_bad_bytes: bool,
    /// The bytes of its file.
    size: usize,
}

impl SourceText {
    /// Reads UTF-8, or what a byte-order mark says.
    pub fn decode(bytes: &[u8]) -> Self {
        Self::decode_as(bytes, Encoding::default())
    }

    /// A byte-order mark outranks `encoding`. Bad bytes never move a line.
    pub fn decode_as(bytes: &[u8], encoding: Encoding) -> Self {
        let (text, has_bad_bytes) = encoding.decode(bytes);
        Self { has_bad_bytes, size: bytes.len(), ..Self::new(text) }
    }

    pub fn new(text: String) -> Self {
        let size = text.len();
        // Like GCC, this ends a line at LF, at CRLF and at a lone CR.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let starts = [0].into_iter().chain(text.match_indices('\n').map(|(end, _)| end + 1));
        let line_starts = starts.filter(|&start| start < text.len()).collect();
        Self { text, line_starts, has_bad_bytes: false, size }
    }

    /// Whether the file is in another encoding than it was read in, so that some characters are lost.
    pub fn has_bad_bytes(&self) -> bool {
        self.has_bad_bytes
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// A warning if the binary names a line that this text, read from `path`, does not have.
    pub fn too_short(&self, path: &str, needed_line: u32) -> Option<String> {
        if needed_line <= self.line_count() {
            return None;
        }
        Some(format!(
            "`{path}` has {}, but the binary names line {needed_line}. It is not the text that was \
             compiled, so the other lines may be wrong too.",
            counted(self.line_count(), "line")
        ))
    }

    /// A warning if this text, read from `path`, is not as long as the file that was compiled.
    /// Saving it with other line endings or as other Unicode changes nothing.
    pub fn other_size(&self, path: &str, compiled_size: u64) -> Option<String> {
        let with_crlf = self.text.len() + self.text.matches('\n').count();
        if [self.size, self.text.len(), with_crlf].iter().any(|&size| size as u64 == compiled_size)
        {
            return None;
        }
        Some(format!(
            "`{path}` is not the text that was compiled: it has {} bytes, not {}. Its lines may not be \
             those of the code.",
            count(self.size as u64),
            count(compiled_size)
        ))
    }

    /// A line without its ending.
    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.line_starts.get(number.checked_sub(1)? as usize)?;
        self.text[start..].split('\n').next()
    }

    /// The whole text, with every line ending as LF.
    pub fn text(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(bytes: &[u8], encoding: &str, second_line: &str) {
        let source = SourceText::decode_as(bytes, encoding.parse().unwrap());
        let lines = [0, 1, 2, 3, 4].map(|number| source.line(number));
        assert_eq!(lines, [None, Some("int a;"), Some(second_line), Some("int b;"), None]);
        assert_eq!(source.has_bad_bytes(), second_line.contains('\u{fffd}'));
    }

    #[test]
    fn line_endings_change_nothing() {
        check("int a;\n// größe\nint b;".as_bytes(), "utf-8", "// größe");
        check("int a;\r\n// größe\r\nint b;\r\n".as_bytes(), "utf8", "// größe");
        check(b"int a;\r\rint b;\r", "UTF-8", "");
    }

    #[test]
    fn a_byte_order_mark_outranks_the_named_encoding() {
        // U+4E0A has a line feed as one of its bytes.
        let text = "\u{feff}int a;\r\n// 上\r\nint b;";
        check(text.as_bytes(), "gbk", "// 上");
        for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
            check(&text.encode_utf16().flat_map(to_bytes).collect::<Vec<_>>(), "utf-8", "// 上");
        }
    }

    #[test]
    fn an_edit_changes_the_size_and_a_way_of_saving_does_not() {
        let fits =
            |bytes: &[u8], size| SourceText::decode(bytes).other_size("a.cu", size).is_none();
        assert!(fits(b"a\nb\n", 4) && fits(b"a\nb\n", 6) && fits(b"a\r\nb\r\n", 4));
        assert!(fits(b"\xef\xbb\xbfa\nb\n", 4) && fits(b"\xe9\nb\n", 4));
        assert!(!fits(b"a\nbc\n", 4) && !fits(b"a\n", 4));
    }

    #[test]
    fn any_other_encoding_must_be_named() {
        check(b"int a;\n// caf\xe9\nint b;", "utf-8", "// caf\u{fffd}");
        check(b"int a;\n// caf\xe9\nint b;", "latin-1", "// café");
        check(b"int a;\n// \xcf\xdf\xb3\xcc\xbf\xe9\nint b;", "GB2312", "// 线程块");
        for name in ["klingon", "iso-2022-jp", "iso-2022-kr", ""] {
            assert!(name.parse::<Encoding>().is_err(), "{name}");
        }
    }

    #[test]
    fn bad_bytes_never_move_a_line() {
        let mut random = fastrand::Rng::with_seed(1);
        for (name, _) in Encoding::MENU.iter().filter(|(name, _)| !name.starts_with("utf-16")) {
            let encoding: Encoding = name.parse().unwrap();
            assert_eq!(encoding.to_string(), *name);
            for _ in 0..500 {
                let noise: Vec<_> = (0..random.usize(..6)).map(|_| random.u8(b' '..)).collect();
                let bytes = [b"int a;\n//", &*noise, b"\nint b;"].concat();
                let source = SourceText::decode_as(&bytes, encoding);
                assert_eq!(source.line(3), Some("int b;"), "{name}: {noise:x?}");
            }
        }
    }
}
