//! The functions of each architecture, read a few images at a time.

use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_protocol::{Answers, FunctionId, FunctionSummary, Index, IndexProgress, Refusal};

use crate::Session;
use crate::labels::Labels;
use crate::names::Name;
use cubinscope_core::{LaunchOptions, Module, TargetImages, Workspace};

/// Queries wait while a step runs, so a step ends after this many bytes or images.
const STEP_BYTES: u64 = 4 << 20;
const STEP_IMAGES: usize = 32;
const LISTED_WARNINGS: usize = 50;

pub(crate) struct Catalog {
    /// Cubins before PTX, and old before new.
    pub targets: Vec<TargetIndex>,
    /// A library holds each name once for every architecture.
    names: HashMap<String, Rc<Name>>,
    warnings: Vec<String>,
    buffer: Vec<u8>,
}

/// The images of one architecture, and the functions of those that were read.
pub(crate) struct TargetIndex {
    pub arch: Gencode,
    pub images: Vec<usize>,
    pub read: usize,
    pub entries: Vec<Entry>,
    pub labels: Labels,
}

pub(crate) struct Entry {
    pub id: FunctionId,
    pub name: Rc<Name>,
    pub is_kernel: bool,
    pub registers: Option<u32>,
    /// Triton's options, in words.
    pub configuration: Option<Rc<str>>,
    pub shared: Option<u64>,
    pub dynamic_shared: Option<u64>,
    pub stack: Option<u64>,
    pub spills: Option<u64>,
    pub code_bytes: Option<u64>,
    pub occupancy: Option<(u32, u32)>,
}

impl Catalog {
    pub fn new(workspace: &Workspace) -> Self {
        let unread = |TargetImages { gencode, images }| TargetIndex {
            arch: gencode,
            images,
            read: 0,
            entries: Vec::new(),
            labels: Labels::default(),
        };
        let targets = TargetImages::group(workspace.images()).into_iter().map(unread).collect();
        let warnings = workspace.warnings().iter().map(|warning| warning.message.clone()).collect();
        Self { targets, names: HashMap::new(), warnings, buffer: Vec::new() }
    }

    pub fn target(&self, arch: Gencode) -> Option<&TargetIndex> {
        self.targets.iter().find(|target| target.arch == arch)
    }

    /// What went wrong, if every image was read and none gave a function.
    pub fn total_loss(&self) -> Option<&str> {
        let is_lost = |target: &TargetIndex| target.is_complete() && target.entries.is_empty();
        let is_total = !self.targets.is_empty() && self.targets.iter().all(is_lost);
        self.warnings.first().filter(|_| is_total).map(String::as_str)
    }

    /// The architecture to read next: that of `arch` until it is complete.
    fn next(&self, arch: Gencode) -> Option<usize> {
        let open = || self.targets.iter().enumerate().filter(|(_, target)| !target.is_complete());
        Some(open().find(|(_, target)| target.arch == arch).or(open().next())?.0)
    }

    /// Reads a few more images.
    pub fn step(&mut self, workspace: &Workspace, arch: Gencode) {
        let Some(position) = self.next(arch) else { return };
        let mut bytes = 0;
        for _ in 0..STEP_IMAGES {
            let target = &mut self.targets[position];
            let Some(&image) = target.images.get(target.read).filter(|_| bytes < STEP_BYTES) else {
                break;
            };
            target.read += 1;
            bytes = bytes.saturating_add(workspace.images()[image].size);
            match workspace.load(image, std::mem::take(&mut self.buffer)) {
                Ok(module) => {
                    let entries = (0..).map_while(|index| self.entry(workspace, &module, index));
                    for entry in entries.collect::<Vec<_>>() {
                        self.targets[position].add(entry);
                    }
                    self.buffer = module.into_buffer();
                }
                Err(error) => self.warnings.push(error.to_string()),
            }
        }
    }

    pub fn entry(&mut self, workspace: &Workspace, module: &Module, index: usize) -> Option<Entry> {
        let (mangled, is_kernel) = module.name(index)?;
        let name = self.names.entry(mangled.to_owned());
        let resources = module.resources(index);
        Some(Entry {
            id: FunctionId { image: module.image().index as u32, index: index as u32 },
            name: name.or_insert_with(|| Rc::new(Name::new(mangled))).clone(),
            is_kernel,
            registers: resources.registers,
            configuration: module.triton().map(|triton| triton.words().into()),
            shared: resources.shared,
            dynamic_shared: module.triton().map(|triton| triton.dynamic_shared),
            stack: resources.stack.map(u64::from),
            spills: resources.spilled(),
            code_bytes: Some(module.code_bytes(index).len() as u64).filter(|&bytes| bytes > 0),
            occupancy: recorded_occupancy(workspace, module, index),
        })
    }
}

fn recorded_occupancy(workspace: &Workspace, module: &Module, index: usize) -> Option<(u32, u32)> {
    module.triton()?;
    module.image().gencode().filter(|gencode| !gencode.is_ptx)?;
    let kernel = workspace.function(module.image().index, index).ok()?;
    let occupancy = workspace.launch(&kernel, &LaunchOptions::default()).ok()?.occupancy();
    Some((occupancy.warps_per_sm, occupancy.max_warps_per_sm))
}

impl TargetIndex {
    fn add(&mut self, entry: Entry) {
        self.labels.add(&entry.name.short, self.entries.len());
        self.entries.push(entry);
    }

    /// What a list shows of a function of this architecture, which need not have been indexed yet.
    pub fn summary(&self, workspace: &Workspace, entry: &Entry) -> FunctionSummary {
        let label = self.labels.of(workspace, &self.entries, entry);
        FunctionSummary {
            id: entry.id,
            mangled: entry.name.mangled.clone(),
            short_name: entry.name.short.clone(),
            arguments: entry.name.arguments.clone(),
            difference: label.difference,
            is_repeated: label.is_repeated,
            is_kernel: entry.is_kernel,
            registers: entry.registers,
            shared: entry.shared,
            dynamic_shared: entry.dynamic_shared,
            stack: entry.stack,
            spills: entry.spills,
            code_bytes: entry.code_bytes,
            occupancy: entry.occupancy,
        }
    }

    pub fn is_complete(&self) -> bool {
        self.read == self.images.len()
    }
}

impl Session {
    /// What a list shows of a function, and all that the page needs in order to open it.
    pub fn summary(&self, module: &Module, function: usize) -> Option<FunctionSummary> {
        let mut catalog = self.catalog.borrow_mut();
        let entry = catalog.entry(&self.workspace, module, function)?;
        Some(catalog.target(module.image().gencode()?)?.summary(&self.workspace, &entry))
    }
}

impl Answers<Index> for Session {
    fn answer(&self, Index { arch }: Index) -> Result<IndexProgress, Refusal> {
        let mut catalog = self.catalog.borrow_mut();
        catalog.step(&self.workspace, arch);
        let reading = catalog.next(arch).map(|position| &catalog.targets[position]);
        let complete = catalog.targets.iter().filter(|target| target.is_complete());
        Ok(IndexProgress {
            reading: reading.map(|target| target.arch),
            done: reading.map_or(0, |target| target.read as u32),
            total: reading.map_or(0, |target| target.images.len() as u32),
            complete: complete.map(|target| target.arch).collect(),
            warnings: catalog.warnings.iter().take(LISTED_WARNINGS).cloned().collect(),
            warning_count: catalog.warnings.len() as u32,
        })
    }
}
