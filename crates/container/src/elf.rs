//! The section table of an ELF file, and the target of a cubin, from headers alone.

use goblin::container::Ctx;
use goblin::elf::section_header::{
    SHF_ALLOC, SHF_EXECINSTR, SHN_XINDEX, SHT_NOBITS, SHT_NULL, SHT_PROGBITS, SHT_STRTAB,
};
use goblin::elf::{Elf, Header, ProgramHeader, SectionHeader};
use memchr::memmem;

use cubinscope_api::{Features, Target};

use crate::host::{self, Section};
use crate::read::Fields;
use crate::scan::Scanner;
use crate::{Error, Foreign, Image, Kind, Span};

pub(crate) const MAGIC: &[u8; 4] = b"\x7fELF";
const MACHINE_CUDA: u16 = 190;
const MACHINE_AMD_GPU: u16 = 224;

/// Lists a cubin, or the images inside a host file.
pub(crate) fn scan(scanner: &mut Scanner, file: &Span) -> Result<Foreign, Error> {
    let header = read_header(file)?;
    match header.e_machine {
        MACHINE_CUDA => scanner.push(cubin(file)?).map(|()| Foreign::HostOnly),
        MACHINE_AMD_GPU => Ok(Foreign::AmdCode),
        _ => {
            let sections = sections(file, &header);
            if sections.iter().flatten().any(|section| section.name == ".nv.info") {
                return Err(Error::damaged(
                    "the ELF header",
                    "it is a cubin's, but names another machine",
                ));
            }
            host::scan(scanner, file, sections)
        }
    }
}

pub(crate) fn host_sections(file: &Span) -> Option<Vec<Section>> {
    sections(file, &read_header(file).ok()?).ok()
}

/// Whether these bytes start a cubin.
pub(crate) fn is_cubin(start: &[u8]) -> bool {
    start.starts_with(MAGIC) && start.u16_at(18) == MACHINE_CUDA
}

/// The length of the cubin that starts `data`. Its two header tables come last.
pub(crate) fn cubin_size(data: &Span) -> Result<u64, Error> {
    let header = read_header(data)?;
    let end = |start: u64, count: u16, size: u16| {
        start.saturating_add(u64::from(count) * u64::from(size))
    };
    Ok(end(header.e_shoff, header.e_shnum, header.e_shentsize).max(end(
        header.e_phoff,
        header.e_phnum,
        header.e_phentsize,
    )))
}

/// A cubin outside any fatbin. There is no entry header, so its target comes from its own.
pub(crate) fn cubin(file: &Span) -> Result<Image, Error> {
    let header = read_header(file)?;
    let sections = sections(file, &header)?;
    let start_of = |name: &str| match sections.iter().find(|section| section.name == name) {
        Some(section) => file.clamp(section.offset, section.size).peek(0, 4096),
        None => Ok(Vec::new()),
    };
    let flags = header.e_flags;
    let arch = if header.e_ident[8] < 8 {
        let sm = flags & 0xff;
        target(sm, sm >= 90 && flags & 0x800 != 0)
    } else {
        let sm = flags >> 8 & 0xff;
        // The suffix `f` is recorded nowhere but in the assembler's command line.
        let command = start_of(".note.nv.tkinfo")?;
        let spelled = memmem::find(&command, b"-arch sm_")
            .and_then(|at| Target::from_prefix(&command[at + 9..]));
        let tied = flags & 8 != 0 || is_tied_to_one_gpu(&start_of(".nv.compat")?);
        match spelled {
            Some(spelled) if spelled.sm == sm && spelled.features != Features::Baseline => spelled,
            _ => target(sm, tied),
        }
    };
    Ok(Image::plain(Kind::Cubin, Some(arch), file.clone()))
}

fn target(sm: u32, is_tied_to_one_gpu: bool) -> Target {
    let features = if is_tied_to_one_gpu { Features::Architecture } else { Features::Baseline };
    Target { sm, features }
}

/// CUDA 13 marks the suffix `a` with attribute 9 of `.nv.compat`.
fn is_tied_to_one_gpu(mut records: &[u8]) -> bool {
    while let Some((&[format, attribute, low, high], rest)) = records.split_first_chunk() {
        if attribute == 9 && format != 4 {
            return low == 1;
        }
        let data_size = if format == 4 { u16::from_le_bytes([low, high]) } else { 0 };
        records = rest.get(data_size.into()..).unwrap_or_default();
    }
    false
}

fn read_header(file: &Span) -> Result<Header, Error> {
    const WHAT: &str = "the ELF header";
    let header =
        Elf::parse_header(&file.read(0, 64, WHAT)?).map_err(|error| Error::damaged(WHAT, error))?;
    if usize::from(header.e_ehsize) != Header::size(context(&header)?) {
        return Err(Error::damaged(WHAT, "it gives a wrong size for itself"));
    }
    Ok(header)
}

/// Without a section table, only the segments show whether a file is cut short.
fn check_segments(file: &Span, header: &Header) -> Result<(), Error> {
    const WHAT: &str = "the ELF segment table";
    let (count, context) = (header.e_phnum.into(), context(header)?);
    let table = file.read(header.e_phoff, (count * ProgramHeader::size(context)) as u64, WHAT)?;
    let segments = ProgramHeader::parse(&table, 0, count, context);
    for segment in segments.map_err(|error| Error::damaged(WHAT, error))? {
        file.slice(segment.p_offset, segment.p_filesz, "a segment")?;
    }
    Ok(())
}

fn context(header: &Header) -> Result<Ctx, Error> {
    let damaged = |error| Error::damaged("the ELF header", error);
    Ok(Ctx::new(header.container().map_err(damaged)?, header.endianness().map_err(damaged)?))
}

fn sections(file: &Span, header: &Header) -> Result<Vec<Section>, Error> {
    const WHAT: &str = "the ELF section table";
    let damaged = |error: goblin::error::Error| Error::damaged(WHAT, error);
    if header.e_shoff == 0 {
        return check_segments(file, header).map(|()| Vec::new());
    }
    let context = context(header)?;
    let entry_size = SectionHeader::size(context) as u64;
    let parse = |count: u64| {
        let table = file.read(header.e_shoff, count.saturating_mul(entry_size), WHAT)?;
        SectionHeader::parse_from(&table, 0, count as usize, context).map_err(damaged)
    };
    // A count or an index that does not fit the header is kept in section 0.
    let table = match header.e_shnum {
        0 => parse(parse(1)?[0].sh_size.max(1))?,
        count => parse(count.into())?,
    };
    let names_index = match u32::from(header.e_shstrndx) {
        SHN_XINDEX => table[0].sh_link,
        index => index,
    };
    let names = table.get(names_index as usize).filter(|names| names.sh_type == SHT_STRTAB);
    let names = names.ok_or(Error::damaged(WHAT, "it has no names"))?;
    let names = file.read(names.sh_offset, names.sh_size, "the table of section names")?;
    // A section that lost its entry or its name could be the one with the code.
    let is_sound = |section: &SectionHeader| {
        let has_name = names.get(section.sh_name).is_some_and(u8::is_ascii_graphic);
        section.sh_type != SHT_NULL && (has_name || section.sh_size == 0)
    };
    if !table.iter().skip(1).all(is_sound) {
        return Err(Error::damaged(WHAT, "an entry is blank or has no name"));
    }
    let stored = table.iter().filter(|section| section.sh_type != SHT_NOBITS);
    Ok(stored
        .map(|section| Section {
            name: Section::name(names.get(section.sh_name..).unwrap_or_default()),
            offset: section.sh_offset,
            size: section.sh_size,
            address: Some(section.sh_addr),
            is_code: section.sh_flags as u32 & SHF_EXECINSTR != 0,
            is_data: section.sh_type == SHT_PROGBITS
                && section.sh_flags as u32 & (SHF_ALLOC | SHF_EXECINSTR) == SHF_ALLOC,
        })
        .collect())
}
