//! Fatbins: builds of the same code for several targets. NVIDIA does not document the layout;
//! `docs/dev/formats.md` describes it as seen from CUDA 10.1 to 13.5.

use cubinscope_api::{Features, Target};

use crate::image::Group;
use crate::read::{Fields, until_nul};
use crate::scan::Scanner;
use crate::{Compression, Error, Foreign, Image, Kind, Span, limits};

/// The magic number, version 1 and a header size of 16.
pub(crate) const MAGIC: [u8; 8] = [0x50, 0xed, 0x55, 0xba, 1, 0, 16, 0];
pub(crate) const HEADER_SIZE: u64 = 16;
const ENTRY_HEADER_SIZE: usize = 64;
/// Toolkits older than compression write no field past the flags.
const SHORTEST_ENTRY_HEADER: u64 = 48;

const ENTRY_VERSION: u16 = 0x0101;

/// Where the fields of an entry's header lie.
mod field {
    pub const KIND: usize = 0x00;
    pub const VERSION: usize = 0x02;
    pub const HEADER_SIZE: usize = 0x04;
    /// In the header of an image within a group.
    pub const OFFSET_IN_GROUP: usize = 0x04;
    pub const PAYLOAD_SIZE: usize = 0x08;
    pub const COMPRESSED_SIZE: usize = 0x10;
    pub const OPTIONS: usize = 0x14;
    pub const MINOR: usize = 0x18;
    pub const MAJOR: usize = 0x1a;
    pub const SM: usize = 0x1c;
    pub const NAME: usize = 0x20;
    pub const NAME_LENGTH: usize = 0x24;
    pub const FLAGS: usize = 0x28;
    pub const DECOMPRESSED_SIZE: usize = 0x38;
}

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO_IR: u16 = 8;
const KIND_TILE_IR: u16 = 0x80;
const KIND_GROUP: u16 = 0x100;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAG_SUFFIX_A: u64 = 0x10_0000;
const FLAG_SUFFIX_F: u64 = 0x20_0000;

/// Whether these bytes start a fatbin and its first entry. Code that reads fatbins holds their magic number too.
pub(crate) fn has_entry(start: &[u8]) -> bool {
    start.starts_with(&MAGIC)
        && start.u16_at(HEADER_SIZE as usize + field::VERSION) == ENTRY_VERSION
}

/// The size of the fatbin that these bytes start, if they do.
pub(crate) fn outline(header: &[u8]) -> Option<u64> {
    header.starts_with(&MAGIC).then(|| header.u64_at(8).saturating_add(HEADER_SIZE))
}

/// The same for an entry, with its target.
pub(crate) fn outline_entry(header: &[u8]) -> Option<(u64, Option<Target>)> {
    let header_size = u64::from(header.u32_at(field::HEADER_SIZE));
    let size = header.u64_at(field::PAYLOAD_SIZE).saturating_add(header_size);
    (header_size >= SHORTEST_ENTRY_HEADER).then(|| (size, target(header)))
}

/// Lists a file that is one fatbin or several.
pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<Foreign, Error> {
    scan_run(scanner, file).map(|()| Foreign::EmptyFatbin)
}

/// Lists a run of fatbins. After one that is damaged, it goes on at the next magic number.
pub(crate) fn scan_run(scanner: &mut Scanner, run: &Span) -> Result<(), Error> {
    let mut offset = 0;
    while let Some(start) = find_next(scanner, run, offset)? {
        offset = start + scan_one(scanner, run, start)?;
    }
    Ok(())
}

/// The next fatbin at or after `offset`. Zero padding is usual; anything else is reported.
fn find_next(scanner: &mut Scanner, run: &Span, mut offset: u64) -> Result<Option<u64>, Error> {
    let mut window_size = 256;
    let mut reported = false;
    while offset < run.size() {
        let window = run.peek(offset, window_size + MAGIC.len())?;
        let found = memchr::memmem::find(&window, &MAGIC);
        let skipped = &window[..found.unwrap_or(window.len().min(window_size))];
        if !reported && skipped.iter().any(|&byte| byte != 0) {
            scanner
                .warn(Error::damaged("a fatbin", format!("there is no header at byte {offset}")));
            reported = true;
        }
        offset += skipped.len() as u64;
        if found.is_some() {
            return Ok(Some(offset));
        }
        window_size = (window_size * 4).min(1 << 20);
    }
    Ok(None)
}

/// Lists the fatbin at `start`, and returns how many bytes of it were understood or can be skipped.
pub(crate) fn scan_one(scanner: &mut Scanner, run: &Span, start: u64) -> Result<u64, Error> {
    let claimed = run.read(start, HEADER_SIZE, "a fatbin header")?.u64_at(8);
    let end = (start + HEADER_SIZE).saturating_add(claimed);
    let within = run.clamp(0, end);
    let fatbin = scanner.next_fatbin();
    let mut offset = start + HEADER_SIZE;
    while offset < end {
        match scan_entry(scanner, &within, offset, fatbin) {
            Ok(size) => offset += size,
            Err(error @ (Error::OverLimit { .. } | Error::Read(_))) => return Err(error),
            Err(error) => {
                scanner.warn(error);
                return Ok(within.size() - start);
            }
        }
    }
    Ok(offset - start)
}

fn scan_entry(scanner: &mut Scanner, run: &Span, offset: u64, fatbin: u32) -> Result<u64, Error> {
    const WHAT: &str = "a fatbin entry";
    run.slice(offset, SHORTEST_ENTRY_HEADER, WHAT)?;
    // One read covers the usual header, its source name included.
    let mut header = run.peek(offset, 512)?;
    let header_size = u64::from(header.u32_at(field::HEADER_SIZE));
    if header_size < SHORTEST_ENTRY_HEADER {
        return Err(Error::damaged(WHAT, format!("its header at byte {offset} is too short")));
    }
    let padded = run.slice(offset + header_size, header.u64_at(field::PAYLOAD_SIZE), WHAT)?;
    if header_size > header.len() as u64 {
        header = run.read(offset, header_size, WHAT)?;
    }
    header.truncate(header_size as usize);

    let mut image = describe(&header, padded.clone(), fatbin);
    let flags = header.u64_at(field::FLAGS);
    if flags & (FLAG_LZ4 | FLAG_ZSTD) != 0 {
        image.compression =
            if flags & FLAG_ZSTD != 0 { Compression::Zstd } else { Compression::Lz4 };
        image.payload = padded.clamp(0, header.u32_at(field::COMPRESSED_SIZE).into());
        image.size = header.u64_at(field::DECOMPRESSED_SIZE);
    }
    if header.u16_at(field::KIND) == KIND_GROUP {
        scan_group(scanner, &header, &image, fatbin)?;
    } else {
        scanner.push(image)?;
    }
    Ok(header_size + padded.size())
}

/// What the headers of an entry and of an image in a group have in common.
fn describe(header: &[u8], payload: Span, fatbin: u32) -> Image {
    let kind = match header.u16_at(field::KIND) {
        KIND_PTX => Kind::Ptx,
        KIND_CUBIN => Kind::Cubin,
        KIND_LTO_IR => Kind::LtoIr,
        KIND_TILE_IR => Kind::TileIr,
        other => Kind::Unknown(other),
    };
    let name_size =
        u64::from(header.u32_at(field::NAME_LENGTH)).min(limits::PATH_LENGTH.most) as usize;
    let name =
        until_nul(header.get(header.u32_at(field::NAME) as usize..).unwrap_or_default(), name_size);
    let name = String::from_utf8_lossy(name.trim_ascii());
    let mut image = Image { fatbin: Some(fatbin), ..Image::plain(kind, target(header), payload) };
    if !name.is_empty() {
        image.source_name = Some(name.into_owned());
    }
    if kind == Kind::Ptx {
        image.ptx_version = Some((header.u16_at(field::MAJOR), header.u16_at(field::MINOR)));
    }
    image
}

fn target(header: &[u8]) -> Option<Target> {
    let flags = header.u64_at(field::FLAGS);
    let features = if flags & FLAG_SUFFIX_A != 0 {
        Features::Architecture
    } else if flags & FLAG_SUFFIX_F != 0 {
        Features::Family
    } else {
        Features::Baseline
    };
    Some(Target { sm: header.u32_at(field::SM), features }).filter(|arch| arch.sm != 0)
}

/// Lists the images that `nvcc --concat` compressed together into `whole`.
fn scan_group(
    scanner: &mut Scanner,
    header: &[u8],
    whole: &Image,
    fatbin: u32,
) -> Result<(), Error> {
    let damaged = |reason| Error::damaged("a group of images", reason);
    let table = header.get(header.u32_at(field::OPTIONS) as usize..).unwrap_or_default();
    let mut rest = table.get(8..).ok_or(damaged("it has no table"))?;
    let (id, latest) = scanner.next_group();
    let (mut covered, mut billed) = (0, 0);
    for _ in 0..table.u32_at(0) {
        if rest.len() < ENTRY_HEADER_SIZE {
            return Err(damaged("its table is cut short"));
        }
        let (offset, size) =
            (u64::from(rest.u32_at(field::OFFSET_IN_GROUP)), rest.u64_at(field::PAYLOAD_SIZE));
        covered = size.saturating_add(covered);
        if offset.saturating_add(size).max(covered) > whole.size {
            return Err(damaged("an image lies outside it"));
        }
        // Billing by the running total keeps the sum of the shares exact.
        let share =
            u128::from(covered) * u128::from(whole.stored_size) / u128::from(whole.size.max(1));
        scanner.push(Image {
            size,
            stored_size: share as u64 - billed,
            compression: whole.compression,
            group: Some(Group { id, size: whole.size, offset, latest: latest.clone() }),
            ..describe(rest, whole.payload.clone(), fatbin)
        })?;
        billed = share as u64;
        rest = usize::try_from(inner_header_size(rest))
            .ok()
            .and_then(|size| rest.get(size..))
            .unwrap_or_default();
    }
    Ok(())
}

/// The length of an inner header is not stored: it ends after the last string that it points to.
fn inner_header_size(header: &[u8]) -> u64 {
    let string_end = |at: usize| match header.u32_at(at) {
        0 => 0,
        start => u64::from(start) + u64::from(header.u32_at(at.saturating_add(4))) + 1,
    };
    let options_end = match header.u32_at(field::OPTIONS) {
        0 => 0,
        at => string_end(at as usize).max(u64::from(at) + 8),
    };
    string_end(field::NAME).max(options_end).max(ENTRY_HEADER_SIZE as u64).next_multiple_of(8)
}
