//! The images and functions that `--arch`, `--image` and `--kernel` choose, and passes over them.

mod error;
mod gpu;
mod search;
mod skipped;

use std::collections::HashSet;
use std::sync::Arc;

use cubinscope_api::{Image, ImageKind, Target};

pub use self::error::SelectionError;
pub use self::skipped::Skipped;
use crate::names::Query;
use crate::{Cancelled, Emit, Error, Function, Module, Runner, Workspace};

#[derive(Clone, Debug, Default)]
pub struct Filters {
    pub arch: Option<Target>,
    pub image: Option<usize>,
    pub kernel: Option<Query>,
}

/// The kinds of image that an answer can use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Everything,
    Cubins,
    /// PTX images, and the cubins of files that have none: those with line info carry their own.
    Ptx,
}

/// The images and functions that the filters chose.
pub struct Selection {
    pub workspace: Arc<Workspace>,
    /// What to tell the user about how the filters were read.
    pub notes: Vec<String>,
    images: Vec<usize>,
    /// Before any name was looked for.
    searched: Vec<usize>,
    /// Whether the user chose the images, rather than leaving that to a GPU.
    has_chosen_images: bool,
    /// The mangled names that were matched.
    names: Option<HashSet<String>>,
    skipped: Skipped,
}

impl Filters {
    pub(crate) fn keeps(&self, image: &Image) -> bool {
        self.arch.is_none_or(|arch| image.is_for(arch))
            && self.image.is_none_or(|index| index == image.index)
    }

    /// Fails, saying what there is, if `arch` or `image` keeps nothing.
    pub(crate) fn ensure_present(&self, workspace: &Workspace) -> Result<(), SelectionError> {
        let all = workspace.all_images();
        let among = match self.image {
            Some(image) if image >= all.len() => {
                return Err(SelectionError::NoImage { image, count: workspace.images().len() });
            }
            Some(image) => &all[image..=image],
            None => workspace.images(),
        };
        match self.arch {
            Some(arch) if !among.iter().any(|image| image.is_for(arch)) => {
                Err(SelectionError::no_arch(arch, self.image, among))
            }
            _ => Ok(()),
        }
    }

    fn images(&self, workspace: &Workspace, wanted: Wanted) -> Vec<usize> {
        let of_kind = |images: &[Image], kind: ImageKind| -> Vec<usize> {
            let kept = images.iter().filter(|image| image.kind == kind && self.keeps(image));
            kept.map(|image| image.index).collect()
        };
        let (all, runnable) = (workspace.all_images(), workspace.images());
        match wanted {
            Wanted::Everything => {
                runnable.iter().filter(|image| self.keeps(image)).map(|image| image.index).collect()
            }
            Wanted::Cubins => of_kind(runnable, ImageKind::Cubin),
            Wanted::Ptx => {
                let mut images = of_kind(all, ImageKind::Ptx);
                let files: HashSet<_> = images.iter().map(|&ptx| &all[ptx].member).collect();
                let builds: HashSet<_> =
                    images.iter().map(|&ptx| workspace.first_of_family(&all[ptx])).collect();
                for cubin in of_kind(runnable, ImageKind::Cubin) {
                    let has_ptx = files.contains(&all[cubin].member)
                        || builds.contains(&workspace.first_of_family(&all[cubin]));
                    if !has_ptx {
                        images.push(cubin);
                    }
                }
                images.sort_unstable();
                images
            }
        }
    }
}

impl Selection {
    /// Fails, with near matches, if a filter matches nothing. It is empty if no image is of a wanted kind.
    pub fn new(
        workspace: Arc<Workspace>,
        filters: &Filters,
        wanted: Wanted,
        runner: &impl Runner,
    ) -> Result<Self, SelectionError> {
        filters.ensure_present(&workspace)?;
        let mut images = filters.images(&workspace, wanted);
        // Even where there is nothing to read, a name that matches nothing is an error.
        let is_blank = images.is_empty();
        if is_blank {
            images = filters.images(&workspace, Wanted::Everything);
        }
        let mut selection = Self {
            workspace,
            notes: Vec::new(),
            searched: images.clone(),
            images,
            has_chosen_images: filters.arch.is_some() || filters.image.is_some(),
            names: None,
            skipped: Skipped::default(),
        };
        if let Some(query) = &filters.kernel {
            selection.search(query, runner)?;
        }
        if is_blank {
            selection.images.clear();
        }
        Ok(selection)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().map(|&index| &self.workspace.all_images()[index])
    }

    /// Whether a name was asked for.
    pub fn is_by_name(&self) -> bool {
        self.names.is_some()
    }

    pub fn has_function(&self, name: &str) -> bool {
        self.names.as_ref().is_none_or(|names| names.contains(name))
    }

    /// Leaves out the images that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&Image) -> bool) {
        self.images.retain(|&index| keep(&self.workspace.all_images()[index]));
    }

    /// The images that could not be read so far.
    pub fn skipped(&self) -> &Skipped {
        &self.skipped
    }

    /// The images that are not decoded, with no cubin of the same code among those that the filters keep.
    pub(crate) fn undecoded(&self) -> Vec<&Image> {
        let searched = || self.searched.iter().map(|&index| &self.workspace.all_images()[index]);
        let assembled = self.workspace.assembled_families(searched());
        let is_alone = |image: &&Image| !assembled.contains(&self.workspace.first_of_family(image));
        searched().filter(|image| image.gencode().is_none()).filter(is_alone).collect()
    }

    /// Runs `work` on each image's selected functions, and `take` on what it emits, in order.
    ///
    /// An image that cannot be read is a warning, unless none can.
    pub fn each_module<T: Send, E: Send + From<Error> + From<Cancelled>>(
        &self,
        runner: &impl Runner,
        work: impl Fn(&Module, &[Function], Emit<T, E>) -> Result<(), E> + Sync,
        take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let images = self.decoded();
        let pass = self.skipped.pass(images.len());
        let visit = |image, buffer: &mut Vec<u8>, emit: Emit<T, E>| {
            let module = match self.workspace.load(image, std::mem::take(buffer)) {
                Ok(module) => Arc::new(module),
                Err(error) => return Ok(pass.skip(image, error, runner)?),
            };
            let mut functions = Vec::new();
            for (index, (name, _)) in module.names().enumerate() {
                if self.has_function(name) {
                    functions.push(Function::new(module.clone(), index)?);
                }
            }
            for fault in self.workspace.faults(&module) {
                runner.warn(fault.message());
            }
            work(&module, &functions, emit)?;
            drop(functions);
            *buffer = Arc::into_inner(module).map(Module::into_buffer).unwrap_or_default();
            Ok(())
        };
        runner.in_order("Reading", &images, visit, take)
    }

    fn decoded(&self) -> Vec<usize> {
        self.images().filter(|image| image.gencode().is_some()).map(|image| image.index).collect()
    }
}

impl Workspace {
    /// The builds that have a cubin among `images`, each as its [`first_of_family`](Self::first_of_family).
    pub(crate) fn assembled_families<'a>(
        &self,
        images: impl Iterator<Item = &'a Image>,
    ) -> HashSet<usize> {
        let cubins = images.filter(|image| image.kind == ImageKind::Cubin);
        cubins.map(|image| self.first_of_family(image)).collect()
    }
}
