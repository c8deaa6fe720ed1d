//! Recognises a file by its first bytes.

use std::borrow::Cow;

use memchr::memmem;

use cubinscope_api::Target;

use crate::read::Fields;
use crate::{Error, Foreign, Image, Kind, Span, coff, elf, fatbin, pickle};

/// CuPy's cache puts a SHA-1 in hexadecimal before each cubin or PTX text.
const CUPY_HASH_LENGTH: usize = 40;
/// For a module with `name_expressions`, this and a list of names come between the two.
const CUPY_NAMES_MAGIC: &[u8] = b"\x93CUPYNE\0";
const MOST_CUPY_NAMES: u32 = 1 << 16;
const START_SIZE: usize = 4096;
/// A licence can fill the first pages of a text.
const LONG_START_SIZE: usize = 64 << 10;

pub(crate) enum Format {
    Elf,
    Coff,
    Fatbin,
    Ar,
    Zip,
    /// An image behind CuPy's header, which has this length.
    Prefixed(u64),
    /// A file that is one image, with no need to read further.
    Image(Box<Image>),
    Foreign(Foreign),
}

pub(crate) fn identify(file: &Span) -> Result<Format, Error> {
    let start = file.peek(0, START_SIZE)?;
    if let Some(length) = cupy_header(file, &start)? {
        return Ok(Format::Prefixed(length));
    }
    Ok(match start.as_slice() {
        [0x7f, b'E', b'L', b'F', ..] => Format::Elf,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Format::Zip,
        bytes if bytes.starts_with(&fatbin::MAGIC) => Format::Fatbin,
        bytes if bytes.starts_with(b"!<arch>\n") => Format::Ar,
        bytes if bytes.starts_with(b"\x7fTileIR\0") => {
            Format::Image(Box::new(Image::plain(Kind::TileIr, None, file.clone())))
        }
        bytes if (bytes.starts_with(b"MZ") && bytes.contains(&0)) || coff::is_object(bytes) => {
            Format::Coff
        }
        bytes if pickle::is_pickle(bytes) => Format::Foreign(Foreign::Pickle),
        bytes => match coff::sectionless(bytes).or(Foreign::by_magic(bytes)) {
            Some(foreign) => Format::Foreign(foreign),
            None => identify_text(file, start)?,
        },
    })
}

/// The length of what CuPy's cache puts before an image.
fn cupy_header(file: &Span, start: &[u8]) -> Result<Option<u64>, Error> {
    const WHAT: &str = "CuPy's list of names";
    let Some((hash, rest)) = start.split_at_checked(CUPY_HASH_LENGTH) else { return Ok(None) };
    if !hash.iter().all(u8::is_ascii_hexdigit) {
        return Ok(None);
    }
    let mut length = CUPY_HASH_LENGTH as u64;
    if let Some(names) = rest.strip_prefix(CUPY_NAMES_MAGIC) {
        length += (CUPY_NAMES_MAGIC.len() + size_of::<u32>()) as u64;
        for _ in 0..names.u32_at(0).min(MOST_CUPY_NAMES) {
            let name_length = file.read(length, size_of::<u32>() as u64, WHAT)?.u32_at(0);
            length += size_of::<u32>() as u64 + u64::from(name_length);
        }
    }
    let image = file.peek(length, START_SIZE)?;
    Ok(if elf::is_cubin(&image) || ptx_header(&image).is_some() { Some(length) } else { None })
}

fn identify_text(file: &Span, mut start: Vec<u8>) -> Result<Format, Error> {
    let is_all_comment = skip_comments(decode(&start).as_bytes()).len() < START_SIZE / 16;
    if is_all_comment && file.size() > START_SIZE as u64 {
        start = file.peek(0, LONG_START_SIZE)?;
    }
    let text = decode(&start);
    let image = if let Some(header) = ptx_header(text.as_bytes()) {
        header.image(file.clone())
    } else if let Some(target) = text_cubin_target(&text) {
        Image::plain(Kind::TextCubin, Some(target), file.clone())
    } else {
        return Ok(Format::Foreign(Foreign::by_text(&text)));
    };
    Ok(Format::Image(Box::new(image)))
}

/// Reads `architecture {sm_10}`.
fn text_cubin_target(text: &str) -> Option<Target> {
    let rest = text.trim_start().strip_prefix("architecture")?.trim_start();
    Target::from_prefix(rest.strip_prefix('{')?.trim_start().strip_prefix("sm_")?.as_bytes())
}

/// UTF-8, or what a byte-order mark says.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The two directives that every PTX module starts with.
pub(crate) struct PtxHeader {
    pub version: (u16, u16),
    pub arch: Target,
}

impl PtxHeader {
    pub fn image(&self, text: Span) -> Image {
        Image { ptx_version: Some(self.version), ..Image::plain(Kind::Ptx, Some(self.arch), text) }
    }
}

pub(crate) fn ptx_header(text: &[u8]) -> Option<PtxHeader> {
    let rest = skip_comments(text).strip_prefix(b".version")?.trim_ascii_start();
    let length = rest.iter().take_while(|byte| byte.is_ascii_digit() || **byte == b'.').count();
    let (major, minor) = str::from_utf8(&rest[..length]).ok()?.split_once('.')?;
    let targets = skip_comments(&rest[length..]).strip_prefix(b".target")?;
    let targets = targets.split(|byte| matches!(byte, b'\n' | b'\r')).next()?;
    let name = [&b"sm_"[..], b"compute_"]
        .iter()
        .find_map(|prefix| Some(memmem::find(targets, prefix)? + prefix.len()))?;
    Some(PtxHeader {
        version: (major.parse().ok()?, minor.parse().ok()?),
        arch: Target::from_prefix(&targets[name..])?,
    })
}

/// What follows the white space and comments that start `text`.
pub(crate) fn skip_comments(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        let end = match text {
            [b'/', b'/', rest @ ..] => memchr::memchr2(b'\n', b'\r', rest).map(|end| &rest[end..]),
            [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map(|end| &rest[end + 2..]),
            _ => return text,
        };
        text = end.unwrap_or_default();
    }
}
