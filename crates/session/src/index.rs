//! The functions of each architecture, read a few images at a time.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::Image;
use cubinscope_protocol::{Answers, FunctionId, FunctionSummary, Index, IndexProgress, Refusal};

use crate::Session;
use crate::names::Name;
use cubinscope_core::{Module, Workspace};

/// Queries wait while a step runs, so a step ends after this many bytes or images.
const STEP_BYTES: u64 = 4 << 20;
const STEP_IMAGES: usize = 32;
const LISTED_WARNINGS: usize = 50;

pub(crate) struct Catalog {
    /// Cubins before PTX, and old before new.
    pub shelves: Vec<Shelf>,
    /// A library holds each name once for every architecture.
    names: HashMap<String, Rc<Name>>,
    warnings: Vec<String>,
    buffer: Vec<u8>,
}

/// The images of one architecture, and the functions of those that were read.
pub(crate) struct Shelf {
    pub arch: String,
    pub images: Vec<usize>,
    pub read: usize,
    pub entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub id: FunctionId,
    pub name: Rc<Name>,
    pub is_kernel: bool,
    pub registers: Option<u32>,
    pub shared: Option<u64>,
    pub stack: Option<u64>,
    pub spills: Option<u64>,
    pub code_bytes: Option<u64>,
}

/// `sm_90a` for a cubin and `compute_90a` for PTX. Other images are not decoded.
pub(crate) fn shelf_name(image: &Image) -> Option<String> {
    image.gencode().map(String::from)
}

impl Catalog {
    pub fn new(workspace: &Workspace) -> Self {
        let mut images = HashMap::<_, Vec<_>>::new();
        for image in workspace.images() {
            if let Some(arch) = shelf_name(image) {
                images.entry(arch).or_default().push(image.index);
            }
        }
        let shelf = |(arch, images)| Shelf { arch, images, read: 0, entries: Vec::new() };
        let mut shelves: Vec<_> = images.into_iter().map(shelf).collect();
        shelves.sort_by_key(|shelf| (shelf.is_ptx(), shelf.number(), shelf.arch.clone()));
        let warnings = workspace.warnings().iter().map(|warning| warning.message.clone()).collect();
        Self { shelves, names: HashMap::new(), warnings, buffer: Vec::new() }
    }

    pub fn shelf(&self, arch: &str) -> Option<&Shelf> {
        self.shelves.iter().find(|shelf| shelf.arch == arch)
    }

    /// What went wrong, if every image was read and none gave a function.
    pub fn total_loss(&self) -> Option<&str> {
        let is_lost = |shelf: &Shelf| shelf.is_complete() && shelf.entries.is_empty();
        let is_total = !self.shelves.is_empty() && self.shelves.iter().all(is_lost);
        self.warnings.first().filter(|_| is_total).map(String::as_str)
    }

    /// The shelf to read next: that of `arch` until it is complete.
    fn next(&self, arch: &str) -> Option<usize> {
        let open = || self.shelves.iter().enumerate().filter(|(_, shelf)| !shelf.is_complete());
        Some(open().find(|(_, shelf)| shelf.arch == arch).or(open().next())?.0)
    }

    /// Reads a few more images.
    pub fn step(&mut self, workspace: &Workspace, arch: &str) {
        let Some(position) = self.next(arch) else { return };
        let mut bytes = 0;
        for _ in 0..STEP_IMAGES {
            let shelf = &mut self.shelves[position];
            let Some(&image) = shelf.images.get(shelf.read).filter(|_| bytes < STEP_BYTES) else {
                break;
            };
            shelf.read += 1;
            bytes = bytes.saturating_add(workspace.images()[image].size);
            match workspace.load(image, std::mem::take(&mut self.buffer)) {
                Ok(module) => {
                    let entries = (0..).map_while(|index| self.entry(&module, index));
                    let mut entries = entries.collect();
                    self.shelves[position].entries.append(&mut entries);
                    self.buffer = module.into_buffer();
                }
                Err(error) => self.warnings.push(error.to_string()),
            }
        }
    }

    pub fn entry(&mut self, module: &Module, index: usize) -> Option<Entry> {
        let (mangled, is_kernel) = module.name(index)?;
        let name = self.names.entry(mangled.to_owned());
        let resources = module.resources(index);
        Some(Entry {
            id: FunctionId { image: module.image().index as u32, index: index as u32 },
            name: name.or_insert_with(|| Rc::new(Name::new(mangled))).clone(),
            is_kernel,
            registers: resources.registers,
            shared: resources.shared,
            stack: resources.stack.map(u64::from),
            spills: resources.spilled(),
            code_bytes: resources.code_size,
        })
    }
}

impl Shelf {
    pub fn is_ptx(&self) -> bool {
        self.arch.starts_with("compute")
    }

    /// 90 for `sm_90a`.
    pub fn number(&self) -> u32 {
        self.arch.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().unwrap_or(0)
    }

    pub fn is_complete(&self) -> bool {
        self.read == self.images.len()
    }
}

impl Entry {
    pub fn summary(&self) -> FunctionSummary {
        FunctionSummary {
            id: self.id,
            mangled: self.name.mangled.clone(),
            short_name: self.name.short.clone(),
            arguments: self.name.arguments.clone(),
            is_kernel: self.is_kernel,
            registers: self.registers,
            shared: self.shared,
            stack: self.stack,
            spills: self.spills,
            code_bytes: self.code_bytes,
        }
    }
}

impl Session {
    /// What a list shows of a function, and all that the page needs in order to open it.
    pub fn summary(&self, module: &Module, function: usize) -> Option<FunctionSummary> {
        Some(self.catalog.borrow_mut().entry(module, function)?.summary())
    }
}

impl Answers<Index> for Session {
    fn answer(&self, Index { arch }: Index) -> Result<IndexProgress, Refusal> {
        let mut catalog = self.catalog.borrow_mut();
        catalog.step(&self.workspace, &arch);
        let reading = catalog.next(&arch).map(|position| &catalog.shelves[position]);
        let complete = catalog.shelves.iter().filter(|shelf| shelf.is_complete());
        Ok(IndexProgress {
            reading: reading.map(|shelf| shelf.arch.clone()),
            done: reading.map_or(0, |shelf| shelf.read as u32),
            total: reading.map_or(0, |shelf| shelf.images.len() as u32),
            complete: complete.map(|shelf| shelf.arch.clone()).collect(),
            warnings: catalog.warnings.iter().take(LISTED_WARNINGS).cloned().collect(),
            warning_count: catalog.warnings.len() as u32,
        })
    }
}
