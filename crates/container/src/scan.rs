//! Walks a file and everything nested in it, collecting images.

use std::collections::HashSet;
use std::sync::Arc;

use crate::identify::{Format, identify};
use crate::image::LatestGroup;
use crate::inflate::{Cursors, Inflated};
use crate::limits::{self, Limit};
use crate::{
    Error, Foreign, Image, ReadAt, Sighting, Span, ar, coff, dump, elf, fatbin, pickle, zip,
};

/// A damaged file can have a fault in every header, and the first ones say enough.
const MOST_WARNINGS: usize = 1000;

/// What was found in a set of files.
#[derive(Default)]
pub struct Scan {
    /// In file order.
    pub images: Vec<Image>,
    /// The files and members without device code: sources, metadata, host binaries.
    pub others: Vec<OtherFile>,
    /// What could not be read. The rest still was.
    pub warnings: Vec<Warning>,
    /// Whether a library's data is searched for images however large it is.
    pub searches_all: bool,
    fatbins: u32,
    binaries: u32,
    faults: usize,
    members: u64,
    latest_group: LatestGroup,
    inflated_members: u64,
    cursors: Cursors,
}

/// A file or member without device code.
#[derive(Clone)]
pub struct OtherFile {
    /// The path inside an archive or folder.
    pub member: Option<Arc<str>>,
    pub what: Foreign,
    /// Absent for host binaries and archives, whose unpacking state is not worth keeping.
    pub data: Option<Span>,
}

/// A part of a file that could not be read.
#[derive(Debug)]
pub struct Warning {
    /// The path inside an archive or folder.
    pub member: Option<Arc<str>>,
    pub error: Error,
    /// False if not even its first bytes could be read, so that only its name says what it is.
    pub is_identified: bool,
}

impl Scan {
    /// Adds a file. `member` is its path if it is one of several, and starts the paths of its own members.
    pub fn add(&mut self, member: Option<&str>, file: Span) {
        let (before, limit) = (self.images.len(), limits::decompressed_size(file.size()));
        let mut scanner = Scanner::new(self, member.map(Arc::from), &file);
        scanner.file(file);
        if let Err(error) = limit.check(Image::total_size(&scanner.scan.images[before..])) {
            scanner.scan.images.truncate(before);
            scanner.warn(error);
        }
    }

    /// Reads all of a text or a pickle, and lists the images in it. Returns whether it had any, or a fault.
    ///
    /// That is left to the caller, since such files often repeat code that lies beside them.
    pub fn search(&mut self, other: &OtherFile) -> bool {
        let Some(file) = &other.data else { return false };
        let mut scanner = Scanner::new(self, other.member.clone(), file);
        let before = (scanner.image_count(), scanner.warning_count());
        let outcome = match other.what {
            Foreign::Pickle => pickle::scan(&mut scanner, file),
            what if what.is_text() => dump::scan(&mut scanner, file),
            _ => Ok(()),
        };
        if let Err(error) = outcome {
            scanner.warn(error);
        }
        before != (scanner.image_count(), scanner.warning_count())
    }
}

/// How far the scan of one file went.
#[derive(PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Its first bytes showed that it holds no images.
    Identified,
    Searched,
    Failed,
}

/// The state of a scan within one file. Each format's module reports to it.
pub(crate) struct Scanner<'a> {
    scan: &'a mut Scan,
    outermost: Arc<dyn ReadAt>,
    path: Option<Arc<str>>,
    depth: u64,
    unpacked: u64,
    unpacked_limit: Limit,
    /// Inside a static library, the modules that a device-link object of it has taken in.
    linked_modules: Option<HashSet<Vec<u8>>>,
}

impl<'a> Scanner<'a> {
    fn new(scan: &'a mut Scan, path: Option<Arc<str>>, file: &Span) -> Self {
        scan.binaries += 1;
        let unpacked_limit = limits::unpacked_size(file.size());
        Self {
            scan,
            outermost: file.file(),
            path,
            depth: 0,
            unpacked: 0,
            unpacked_limit,
            linked_modules: None,
        }
    }

    pub fn file(&mut self, file: Span) -> Outcome {
        let format = match identify(&file) {
            Ok(format) => format,
            Err(error) => {
                self.warn_unidentified(error);
                return Outcome::Failed;
            }
        };
        let is_foreign = matches!(format, Format::Foreign(_));
        let before = (self.image_count(), self.warning_count());
        match self.contents(format, &file) {
            Ok(what) if before == (self.image_count(), self.warning_count()) => {
                let data = if is_foreign { Some(file) } else { None };
                self.scan.others.push(OtherFile { member: self.path.clone(), what, data });
            }
            Ok(_) => {}
            Err(error) => {
                self.warn(error);
                return Outcome::Failed;
            }
        }
        if is_foreign { Outcome::Identified } else { Outcome::Searched }
    }

    /// Lists the images of a file, and returns what the file is if it has none.
    fn contents(&mut self, format: Format, file: &Span) -> Result<Foreign, Error> {
        let scan_format = match format {
            Format::Foreign(foreign) => return Ok(foreign),
            Format::Image(image) => return self.push(*image).map(|()| Foreign::Unknown),
            Format::Prefixed(length) => {
                let image = file.clamp(length, u64::MAX);
                return self.contents(identify(&image)?, &image);
            }
            Format::Elf => elf::scan,
            Format::Coff => coff::scan,
            Format::Fatbin => fatbin::scan,
            Format::Ar => ar::scan,
            Format::Zip => zip::scan,
        };
        let unpacked = self.unpacked.saturating_add(file.size());
        self.unpacked_limit.check(unpacked)?;
        self.unpacked = unpacked;
        if self.linked_modules.is_some() {
            return scan_format(self, file);
        }
        self.scan.binaries += 1;
        if matches!(format, Format::Ar) {
            self.linked_modules = Some(HashSet::new());
        }
        let found = scan_format(self, file);
        self.linked_modules = None;
        found
    }

    /// Scans a member of the current archive. An error means that the rest of the archive is refused too.
    pub fn member(&mut self, name: &[u8], data: Span) -> Result<(), Error> {
        self.within(name, |scanner| {
            scanner.file(data);
        })
    }

    /// Runs `visit` with a member as the current file.
    pub fn within(&mut self, name: &[u8], visit: impl FnOnce(&mut Self)) -> Result<(), Error> {
        limits::NESTING.check(self.depth + 1)?;
        limits::PATH_LENGTH.check(name.len() as u64)?;
        self.scan.members += 1;
        limits::ENTRIES.check(self.scan.members)?;
        let name = String::from_utf8_lossy(name);
        let path = match &self.path {
            Some(outer) => format!("{outer}/{name}").into(),
            None => name.into(),
        };
        let outer = self.path.replace(path);
        self.depth += 1;
        visit(self);
        self.depth -= 1;
        self.path = outer;
        Ok(())
    }

    pub fn push(&mut self, image: Image) -> Result<(), Error> {
        limits::ENTRIES.check(self.scan.images.len() as u64 + 1)?;
        self.outermost.found(self.path.as_deref(), image.arch, Sighting::Scanned);
        self.scan.images.push(Image {
            member: self.path.clone(),
            binary: self.scan.binaries,
            ..image
        });
        Ok(())
    }

    pub fn warn(&mut self, error: Error) {
        self.scan.faults += 1;
        if self.scan.faults <= MOST_WARNINGS {
            self.scan.warnings.push(Warning {
                member: self.path.clone(),
                error,
                is_identified: true,
            });
        }
    }

    /// These are never dropped, since the one that matters could follow many that do not.
    pub fn warn_unidentified(&mut self, error: Error) {
        self.scan.warnings.push(Warning { member: self.path.clone(), error, is_identified: false });
    }

    pub fn image_count(&self) -> usize {
        self.scan.images.len()
    }

    pub fn fatbin_count(&self) -> u32 {
        self.scan.fatbins
    }

    pub fn warning_count(&self) -> usize {
        self.scan.warnings.len() + self.scan.faults
    }

    pub fn searches_all(&self) -> bool {
        self.scan.searches_all
    }

    /// Marks the images from this index on as inputs of a device link whose result is present.
    pub fn supersede_from(&mut self, index: usize) {
        for image in &mut self.scan.images[index..] {
            image.superseded = true;
        }
    }

    pub fn mark_embedded_from(&mut self, index: usize) {
        for image in &mut self.scan.images[index..] {
            image.is_embedded = true;
        }
    }

    pub fn note_device_linked(&mut self, module_id: &[u8]) {
        self.linked_modules.get_or_insert_default().insert(module_id.to_vec());
    }

    /// `module_id` is the text of an object's `__nv_module_id` section.
    pub fn is_device_linked(&self, module_id: &[u8]) -> bool {
        let module_id = module_id.strip_prefix(b"__nv").unwrap_or(module_id);
        self.linked_modules.as_ref().is_some_and(|modules| modules.contains(module_id))
    }

    pub fn next_fatbin(&mut self) -> u32 {
        self.scan.fatbins += 1;
        self.scan.fatbins - 1
    }

    /// The current member, if it is deflated. It shares its buffers with all the others.
    pub fn inflate(&mut self, stored: Span, size: u64) -> Inflated {
        self.scan.inflated_members += 1;
        let (file, path) = (self.outermost.clone(), self.path.clone());
        Inflated::new(stored, size, self.scan.inflated_members, self.scan.cursors.clone())
            .on_entry(move |arch| file.found(path.as_deref(), arch, Sighting::Ahead))
    }

    /// A key for a new group, and the cache that all groups share.
    pub fn next_group(&self) -> (usize, LatestGroup) {
        (self.scan.images.len(), self.scan.latest_group.clone())
    }
}
