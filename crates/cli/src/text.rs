//! A buffer of output, with colour, in which text from a file cannot steer the terminal.

use std::fmt::{self, Write};

use cubinscope_api::TokenKind;
use cubinscope_api::words::printable;
use cubinscope_sass::table::Site;
use cubinscope_sass::{Stencil, append_hex};
use serde::Serialize;

/// What a piece of text is for. The terminal's own palette gives the colours.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    Heading,
    Dim,
    Good,
    Warning,
    Bad,
    /// What differs between two rows.
    Marked,
    Token(TokenKind),
}

impl Style {
    fn code(self) -> &'static str {
        use TokenKind::*;
        match self {
            Self::Plain | Self::Token(Punctuation | Name) => "",
            Self::Marked => "\x1b[7;33m",
            Self::Heading => "\x1b[1m",
            Self::Dim | Self::Token(Comment) => "\x1b[2m",
            Self::Bad | Self::Token(Unknown) => "\x1b[31m",
            Self::Good | Self::Token(Number | String) => "\x1b[32m",
            Self::Warning | Self::Token(Label) => "\x1b[33m",
            Self::Token(Mnemonic) => "\x1b[1;34m",
            Self::Token(Modifier | Directive) => "\x1b[34m",
            Self::Token(Predicate) => "\x1b[35m",
            Self::Token(Register) => "\x1b[36m",
        }
    }
}

/// Output that is being put together. The methods chain, and none allocates beyond the buffer.
pub struct Text {
    bytes: Vec<u8>,
    colour: bool,
}

impl Text {
    pub fn new(colour: bool) -> Self {
        Self { bytes: Vec::new(), colour }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn has_colour(&self) -> bool {
        self.colour
    }

    /// Appends a part of what [`Self::as_bytes`] gave earlier.
    pub fn repeat(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// The same, and gives the copy to be changed.
    #[inline]
    pub fn repeat_mut(&mut self, bytes: &[u8]) -> &mut [u8] {
        let start = self.bytes.len();
        self.repeat(bytes);
        &mut self.bytes[start..]
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Leaves it empty.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.bytes.reserve(bytes);
    }

    /// Goes back to an earlier length of [`Self::as_bytes`].
    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
    }

    /// Appends anything, with control characters spelled out. A newline is one of them.
    pub fn put(&mut self, style: Style, text: impl fmt::Display) -> &mut Self {
        self.styled(style, |this| {
            let _ = write!(Escaping(this), "{text}");
        })
    }

    /// The same as [`Self::put`], but quicker.
    #[inline]
    pub fn put_str(&mut self, style: Style, text: &str) -> &mut Self {
        self.styled(style, |this| _ = Escaping(this).write_str(text))
    }

    /// Appends text that does not come from a file, as it is.
    #[inline]
    pub fn trusted(&mut self, style: Style, text: &str) -> &mut Self {
        // Most pieces of an instruction are too short to be worth a call of `memcpy`.
        self.styled(style, |this| match *text.as_bytes() {
            [a] => this.bytes.push(a),
            [a, b] => this.bytes.extend_from_slice(&[a, b]),
            [a, b, c] => this.bytes.extend_from_slice(&[a, b, c]),
            _ => this.bytes.extend_from_slice(text.as_bytes()),
        })
    }

    #[inline]
    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn newline(&mut self) -> &mut Self {
        self.raw("\n")
    }

    #[inline]
    pub fn spaces(&mut self, count: usize) -> &mut Self {
        let end = self.bytes.len() + count;
        // A copy of a fixed size needs no call, and is nearly always enough.
        self.bytes.extend_from_slice(&[b' '; 64]);
        self.bytes.resize(end, b' ');
        self
    }

    #[inline]
    pub fn number(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    /// Takes the spaces off the end.
    pub fn trim_end(&mut self) {
        let mut text = &self.bytes[..];
        // A row of lanes can end with hundreds, so they first come off eight at a time.
        while let Some((rest, b"        ")) = text.split_last_chunk() {
            text = rest;
        }
        while let [rest @ .., b' '] = text {
            text = rest;
        }
        self.bytes.truncate(text.len());
    }

    /// The last `digits` hexadecimal digits of a number, from 1 to 8.
    #[inline]
    pub fn hex(&mut self, style: Style, value: u32, digits: u32) -> &mut Self {
        self.styled(style, |this| append_hex(value, digits, &mut this.bytes))
    }

    /// Appends an instruction, and returns how many bytes that took.
    #[inline]
    pub fn fill(&mut self, stencil: &Stencil, site: Site) -> usize {
        let start = self.bytes.len();
        stencil.fill(site, &mut self.bytes);
        self.bytes.len() - start
    }

    /// What stands before and after text of a style.
    #[inline]
    pub fn codes(&self, style: Style) -> [&'static str; 2] {
        let code = if self.colour { style.code() } else { "" };
        if code.is_empty() { ["", ""] } else { [code, "\x1b[0m"] }
    }

    pub fn json(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        serde_json::to_writer(&mut self.bytes, value).expect("answers are plain data");
        self
    }

    #[inline(always)]
    fn styled(&mut self, style: Style, write: impl FnOnce(&mut Self)) -> &mut Self {
        let [before, after] = self.codes(style);
        if before.is_empty() {
            write(self);
            return self;
        }
        write(self.raw(before));
        self.raw(after)
    }
}

struct Escaping<'a>(&'a mut Text);

impl Write for Escaping<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.raw(&printable(text));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_file_cannot_steer_the_terminal() {
        let mut text = Text::new(false);
        text.put(Style::Bad, "a\x1b[2J\r\n\u{9b}\u{202e}\tgröße");
        assert_eq!(text.as_bytes(), "a\\u{1b}[2J\\r\\n\\u{9b}\\u{202e}\tgröße".as_bytes());
    }
}
