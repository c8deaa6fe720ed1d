//! The section table of a Windows program, library or object.
//!
//! It takes `object`'s headers one by one, since its readers of whole files refuse one that is cut short.

use object::read::coff::CoffHeader;
use object::{LittleEndian as Le, pe};

use crate::host::{self, Section};
use crate::read::Fields;
use crate::scan::Scanner;
use crate::tables::Tables;
use crate::{Error, Foreign, Span};

/// x86, x86-64 and ARM64.
const MACHINES: [u16; 3] = [0x14c, 0x8664, 0xaa64];
/// How every object starts that is not a plain one. Its version and class follow.
const ANONYMOUS: [u8; 4] = [0, 0, 0xff, 0xff];
const CLASS_AT: usize = 12;
const PE_SIGNATURE: &[u8] = b"PE\0\0";
const PE_OFFSET_AT: usize = 0x3c;

/// A plain object has no magic number: it starts with a machine, and has sections but no optional header.
pub(crate) fn is_object(start: &[u8]) -> bool {
    let Ok((header, _)) = object::from_bytes::<pe::ImageFileHeader>(start) else { return false };
    let is_plain = MACHINES.contains(&start.u16_at(0))
        && header.number_of_sections() != 0
        && header.size_of_optional_header.get(Le) == 0;
    is_plain || is_bigobj(start)
}

fn is_bigobj(start: &[u8]) -> bool {
    start.starts_with(&ANONYMOUS)
        && start.array_at(CLASS_AT) == pe::ANON_OBJECT_HEADER_BIGOBJ_CLASS_ID.0
}

/// An object without sections: an entry of an import library, or the intermediate code of `cl /GL`.
pub(crate) fn sectionless(start: &[u8]) -> Option<Foreign> {
    match start.strip_prefix(&ANONYMOUS)?.u16_at(0) {
        0 => Some(Foreign::HostOnly),
        _ => Some(Foreign::LtoObject),
    }
}

pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<Foreign, Error> {
    match section_table(file)? {
        Some(sections) => host::scan(scanner, file, sections),
        None => Ok(Foreign::Unknown),
    }
}

pub(crate) fn host_sections(file: &Span) -> Option<Vec<Section>> {
    section_table(file).ok()??.ok()
}

/// `None` for a DOS program. The inner error is about the table alone.
fn section_table(file: &Span) -> Result<Option<Result<Vec<Section>, Error>>, Error> {
    let start = file.peek(0, 64)?;
    Ok(Some(if is_bigobj(&start) {
        sections::<pe::AnonObjectHeaderBigobj>(file, 0)
    } else if start.starts_with(b"MZ") {
        let (signature, length) = (start.u32_at(PE_OFFSET_AT).into(), PE_SIGNATURE.len() as u64);
        if file.read(signature, length, "the PE header")? != PE_SIGNATURE {
            return Ok(None);
        }
        sections::<pe::ImageFileHeader>(file, signature + length)
    } else {
        sections::<pe::ImageFileHeader>(file, 0)
    }))
}

fn sections<Header: CoffHeader>(file: &Span, mut offset: u64) -> Result<Vec<Section>, Error> {
    let damaged =
        |error| Error::damaged("the COFF section table", format!("{error}. It may be truncated"));
    let (tables, is_linked) = (Tables::of(file), offset != 0);
    let header = Header::parse(&tables, &mut offset).map_err(damaged)?;
    let table = header.sections(&tables, offset).map_err(damaged)?;
    // Long names follow the symbols. A linker cuts the names of the sections that matter here.
    let mut names = object::StringTable::default();
    if !is_linked {
        names = header.symbols(&tables).map_err(damaged)?.strings();
    }
    let mut sections = Vec::new();
    for section in table.iter() {
        let (offset, size) = if is_linked {
            section.pe_file_range()
        } else {
            section.coff_file_range().unwrap_or_default()
        };
        let name =
            if is_linked { section.raw_name() } else { section.name(names).map_err(damaged)? };
        let flags = section.characteristics.get(Le);
        let is_code = flags.contains(pe::IMAGE_SCN_MEM_EXECUTE);
        sections.push(Section {
            name: Section::name(name),
            offset: offset.into(),
            size: size.into(),
            address: None,
            is_code,
            is_data: flags.contains(pe::IMAGE_SCN_CNT_INITIALIZED_DATA)
                && !flags.contains(pe::IMAGE_SCN_MEM_DISCARDABLE)
                && !is_code,
        });
    }
    Ok(sections)
}
