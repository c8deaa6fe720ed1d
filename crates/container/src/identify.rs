//! Recognises a file by its first bytes.

use memchr::memmem;

use cubinscope_api::Target;

use crate::{Error, Foreign, Image, Kind, Span, coff, elf, fatbin};

/// CuPy's cache puts a SHA-1 in hexadecimal before each cubin or PTX text.
const CUPY_HASH_LENGTH: usize = 40;

pub(crate) enum Format {
    Elf,
    Coff,
    Fatbin,
    Ar,
    Zip,
    /// An image behind a hash of this length.
    Hashed(u64),
    /// A file that is one image, with no need to read further.
    Image(Box<Image>),
    Foreign(Foreign),
}

pub(crate) fn identify(file: &Span) -> Result<Format, Error> {
    let start = file.peek(0, 4096)?;
    let after_hash = start
        .split_at_checked(CUPY_HASH_LENGTH)
        .and_then(|(hash, rest)| hash.iter().all(u8::is_ascii_hexdigit).then_some(rest));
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
        _ if after_hash.is_some_and(|rest| elf::is_cubin(rest) || ptx_header(rest).is_some()) => {
            Format::Hashed(CUPY_HASH_LENGTH as u64)
        }
        bytes => match Foreign::by_magic(bytes) {
            Some(foreign) => Format::Foreign(foreign),
            None => identify_text(file, narrow(start))?,
        },
    })
}

fn identify_text(file: &Span, mut text: Vec<u8>) -> Result<Format, Error> {
    if skip_comments(&text).len() < 256 && file.size() > 4096 {
        // A licence can fill the first pages.
        text = narrow(file.peek(0, 64 << 10)?);
    }
    let image = ptx_header(&text).map(|header| header.image(file.clone())).or_else(|| {
        let rest = text.trim_ascii_start().strip_prefix(b"architecture")?.trim_ascii_start();
        let name = rest.strip_prefix(b"{")?.trim_ascii_start().strip_prefix(b"sm_")?;
        Some(Image::plain(Kind::TextCubin, Some(Target::from_prefix(name)?), file.clone()))
    });
    Ok(image.map_or_else(
        || Format::Foreign(Foreign::by_text(&text)),
        |image| Format::Image(Box::new(image)),
    ))
}

/// Drops a byte-order mark and the zero bytes of UTF-16, which leaves the ASCII readable.
fn narrow(mut bytes: Vec<u8>) -> Vec<u8> {
    match bytes.as_slice() {
        [0xef, 0xbb, 0xbf, ..] => bytes.split_off(3),
        [0xff, 0xfe, rest @ ..] | [0xfe, 0xff, rest @ ..] => {
            rest.iter().copied().filter(|&byte| byte != 0).collect()
        }
        _ => bytes,
    }
}

/// The two directives that every PTX module starts with.
pub(crate) struct PtxHeader {
    version: (u16, u16),
    arch: Target,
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
    let targets = targets.split(|&byte| byte == b'\n').next()?;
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
        let closer: &[u8] = match text {
            [b'/', b'/', ..] => b"\n",
            [b'/', b'*', ..] => b"*/",
            _ => return text,
        };
        text = memmem::find(&text[2..], closer).map_or(&[], |end| &text[2 + end + closer.len()..]);
    }
}
