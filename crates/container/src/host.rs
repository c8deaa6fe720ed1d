//! Where device code lies in a host program, library or object, whether ELF or COFF.

use memchr::memmem;

use crate::read::{Fields, until_nul};
use crate::scan::Scanner;
use crate::{Error, Foreign, Span, embedded, fatbin};

const RUNNABLE: &str = ".nv_fatbin";
/// The inputs of device linking.
const RELOCATABLE: &str = "__nv_relfatbin";
/// The records by which the host code registers each fatbin.
const WRAPPERS: &str = ".nvFatBinSegment";
/// The same for the fatbins of tile kernels.
const TILE_WRAPPERS: &str = ".nvFatBinSegmentAlt";
/// The magic number of such a record, and the low byte of its version.
const WRAPPER_MAGICS: [&[u8]; 2] = [b"\xb1CbF\x01", b"\xb1CbF\x02"];
const WRAPPER_SIZE: usize = 24;
/// Where in such a record the fatbin's address is.
const WRAPPED_ADDRESS: usize = 8;
const LONGEST_MODULE_ID: usize = 1024;
const LONGEST_NAME: usize = 32;

/// Beside fatbins, data is searched for images only up to this size, so that a large library opens at once.
const MOST_SEARCHED: u64 = 64 << 20;

pub(crate) struct Section {
    pub name: String,
    pub offset: u64,
    pub size: u64,
    /// Where it is loaded, if the table says so.
    pub address: Option<u64>,
    pub is_code: bool,
    /// Whether it holds constants or variables.
    pub is_data: bool,
}

impl Section {
    /// As much of a name as it takes to recognise one.
    pub fn name(bytes: &[u8]) -> String {
        String::from_utf8_lossy(until_nul(bytes, LONGEST_NAME)).into_owned()
    }

    /// Windows' linker cuts names to 8 bytes.
    fn is(&self, name: &str) -> bool {
        self.name == name || self.name == name[..8]
    }

    pub fn holds_fatbins(&self) -> bool {
        self.is(RUNNABLE) || self.is(RELOCATABLE)
    }

    /// clang's objects for device linking hold bare cubins in a section that is never loaded.
    fn may_hold_arrays(&self) -> bool {
        (self.is_data || self.name == ".llvm.offloading") && !self.holds_fatbins()
    }
}

/// How far the registered fatbins lie after the start of a section, in rising order.
///
/// These are only hints: some linkers leave the addresses to the loader.
pub(crate) fn fatbin_distances(file: &Span, sections: &[Section], from: &Section) -> Vec<u64> {
    let list = sections.iter().find(|section| section.is(WRAPPERS));
    let list = list.and_then(|it| file.read(it.offset, it.size, "the list of fatbins").ok());
    let mut addresses = Vec::new();
    for wrapper in list.unwrap_or_default().chunks_exact(WRAPPER_SIZE) {
        if WRAPPER_MAGICS.iter().any(|magic| wrapper.starts_with(magic)) {
            addresses.push(wrapper.u64_at(WRAPPED_ADDRESS));
        }
    }
    addresses.sort_unstable();
    addresses.dedup();
    let start = from.address.or(addresses.first().copied()).unwrap_or_default();
    addresses.iter().filter_map(|address| address.checked_sub(start)).collect()
}

/// Lists the images of a host file. The result says what the file is if it has none.
pub(crate) fn scan(
    scanner: &mut Scanner,
    file: &Span,
    sections: Result<Vec<Section>, Error>,
) -> Result<Foreign, Error> {
    let sections = match sections {
        Ok(sections) if !sections.is_empty() => sections,
        // A file that was stripped or cut short has lost its section table, but maybe not its fatbins.
        lost => {
            if let Err(error) = lost {
                scanner.warn(error);
            }
            embedded::search(scanner, file)?;
            return Ok(Foreign::HostOnly);
        }
    };
    let mut host = Host { file, sections: &sections, unread: file.size() };
    let (images, fatbins, warnings) =
        (scanner.image_count(), scanner.fatbin_count(), scanner.warning_count());
    host.scan_fatbins(scanner)?;
    let has_images = scanner.image_count() > images;
    if !has_images && host.named(".hip_fatbin").any(|section| section.size > 0) {
        return Ok(Foreign::HipLibrary);
    }
    host.scan_data(scanner, has_images)?;
    if scanner.warning_count() == warnings {
        host.check_whole(scanner.fatbin_count() - fatbins)?;
    }
    Ok(if host.is_intermediate_code() { Foreign::LtoObject } else { Foreign::HostOnly })
}

struct Host<'a> {
    file: &'a Span,
    sections: &'a [Section],
    /// No more bytes are handed out than the file has, so that sections that overlap cannot multiply the work.
    unread: u64,
}

impl<'a> Host<'a> {
    fn named(&self, name: &'a str) -> impl Iterator<Item = &'a Section> + use<'a> {
        self.sections.iter().filter(move |section| section.is(name))
    }

    fn contents(&mut self, section: &Section) -> Span {
        let span = self.file.clamp(section.offset, section.size.min(self.unread));
        self.unread -= span.size();
        span
    }

    fn scan_fatbins(&mut self, scanner: &mut Scanner) -> Result<(), Error> {
        let first = scanner.image_count();
        for section in self.named(RUNNABLE) {
            fatbin::scan_run(scanner, &self.contents(section))?;
        }
        let first_input = scanner.image_count();
        for section in self.named(RELOCATABLE) {
            fatbin::scan_run(scanner, &self.contents(section))?;
        }
        let module_id = match self.named("__nv_module_id").next() {
            Some(section) => {
                self.file.clamp(section.offset, section.size).peek(0, LONGEST_MODULE_ID)?
            }
            None => Vec::new(),
        };
        if first_input > first || scanner.is_device_linked(until_nul(&module_id, LONGEST_MODULE_ID))
        {
            scanner.supersede_from(first_input);
        }
        Ok(())
    }

    fn scan_data(&mut self, scanner: &mut Scanner, has_images: bool) -> Result<(), Error> {
        let data = self.sections.iter().filter(|section| section.may_hold_arrays());
        let size = data.clone().map(|section| section.size).fold(0, u64::saturating_add);
        if has_images && size.min(self.unread) > MOST_SEARCHED && !scanner.searches_all() {
            scanner.warn(Error::NotSearched { size });
            return Ok(());
        }
        let first = scanner.image_count();
        for section in data {
            embedded::search(scanner, &self.contents(section))?;
        }
        scanner.mark_embedded_from(first);
        Ok(())
    }

    /// Fails if device code is missing although all that is left was sound.
    fn check_whole(&self, fatbins: u32) -> Result<(), Error> {
        for section in self.sections.iter().filter(|section| section.size > 0) {
            if section.holds_fatbins() {
                self.file.slice(
                    section.offset,
                    section.size,
                    "the section with the device code",
                )?;
            } else if section.may_hold_arrays() {
                self.file.slice(section.offset, section.size, "a section of data")?;
            }
        }
        let mut registered = 0;
        let lists = self.sections.iter().filter(|it| it.is(WRAPPERS) || it.is(TILE_WRAPPERS));
        for section in lists.take(2) {
            let wrappers = self.file.read(section.offset, section.size, "the list of fatbins")?;
            for magic in WRAPPER_MAGICS {
                registered += memmem::find_iter(&wrappers, magic).count();
            }
        }
        if registered > fatbins as usize {
            return Err(Error::MissingFatbins { registered, found: fatbins });
        }
        if fatbins == 0 && self.sections.iter().any(Section::holds_fatbins) {
            return Err(Error::Unsupported(
                "its section for device code is empty, as if a tool had cleared it. Build it again",
            ));
        }
        Ok(())
    }

    /// With `-ffat-lto-objects`, an object of `gcc -flto` has its ordinary contents too.
    fn is_intermediate_code(&self) -> bool {
        self.sections.iter().any(|section| section.name.starts_with(".gnu.lto_"))
            && !self.sections.iter().any(|section| section.is_code && section.size > 0)
    }
}
