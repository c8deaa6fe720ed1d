//! Source files: finding the one that a binary names, and reading it.

mod encoding;
mod files;
mod paths;
mod text;

pub use encoding::{Encoding, UnknownEncoding, decode_text};
pub use files::{Lookup, SourceError, SourceFile, SourceFiles, find_source};
pub use paths::{Certainty, PathMatch, match_path};
pub use text::SourceText;
