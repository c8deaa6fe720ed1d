//! Bytes to text. Nothing is guessed: a byte-order mark decides, or else the user does.

use std::fmt;
use std::str::FromStr;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

/// How to read a file that has no byte-order mark. The default is UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not an encoding that source can be read in. Name one such as utf-8, latin1, gbk, shift_jis or utf-16le"
)]
pub struct UnknownEncoding(String);

impl Encoding {
    /// The usual ones, each with the languages that it serves. Any label of the WHATWG Encoding Standard parses.
    pub const MENU: &[(&str, &str)] = &[
        ("utf-8", "Unicode"),
        ("windows-1252", "Western European, Latin-1"),
        ("windows-1250", "Central European"),
        ("windows-1251", "Cyrillic"),
        ("gbk", "Simplified Chinese"),
        ("big5", "Traditional Chinese"),
        ("shift_jis", "Japanese, Windows"),
        ("euc-jp", "Japanese, Unix"),
        ("euc-kr", "Korean"),
        ("utf-16le", "Unicode, without a mark"),
        ("utf-16be", "Unicode, big-endian, without a mark"),
    ];

    /// The text, and whether it has U+FFFD in place of any bad bytes.
    pub(super) fn decode(self, bytes: &[u8]) -> (String, bool) {
        let (text, _, has_bad_bytes) = self.0.decode(bytes);
        (text.into_owned(), has_bad_bytes)
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self(UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = UnknownEncoding;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        // The standard has `latin1` and `shift-jis`, and Python `latin-1` and `euc_kr`.
        let spellings = [name.to_owned(), name.replace('_', "-"), name.replace(['-', '_'], "")];
        let found = spellings.iter().find_map(|it| encoding_rs::Encoding::for_label(it.as_bytes()));
        // In an encoding with shift states, a bad byte could swallow the end of a line.
        match found {
            Some(found) if found.is_ascii_compatible() || [UTF_16LE, UTF_16BE].contains(&found) => {
                Ok(Self(found))
            }
            _ => Err(UnknownEncoding(name.to_owned())),
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.name().to_ascii_lowercase())
    }
}

/// Reads what a tool wrote: UTF-8, or what a byte-order mark says.
pub fn decode_text(bytes: &[u8]) -> String {
    Encoding::default().decode(bytes).0
}
