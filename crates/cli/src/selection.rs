//! The files that a command reads, narrowed by `--arch` and `--kernel`.

mod print;
mod search;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail, ensure};
use cubinscope_api::Target;
use cubinscope_api::{Image, ImageKind};
use cubinscope_core::{Function, Module, Workspace};

pub use print::Page;
pub use search::suggest;

use crate::parallel::{self, Emit};
use crate::{files, status};

/// `FILE...` and the filters. A command with other positional arguments takes [`Filters`] alone.
#[derive(clap::Args)]
pub struct Files {
    /// A cubin, fatbin, PTX file, program, library, object, wheel, zip or folder; `-` is standard input.
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
}

impl Files {
    pub fn open(&self, wanted: Wanted) -> Result<Selection> {
        self.filters.select(files::open(&self.paths)?, wanted)
    }
}

#[derive(clap::Args, Clone, Default)]
pub struct Filters {
    /// Only this architecture. sm_90 also selects sm_90a.
    #[arg(long, value_name = "SM")]
    pub arch: Option<Target>,
    /// Only the function with this mangled name, or else those whose names contain it.
    #[arg(long, short, value_name = "TEXT")]
    pub kernel: Option<String>,
}

/// The kinds of image that a command can use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Everything,
    /// With a note to the user if there is none.
    Cubins,
    /// PTX images, and the cubins of files that have none: those with line info carry their own.
    Ptx,
}

impl Filters {
    /// Fails with near matches if a filter matches nothing.
    pub fn select(&self, workspace: Workspace, wanted: Wanted) -> Result<Selection> {
        let in_arch = |image: &&Image| self.arch.as_ref().is_none_or(|arch| image.is_for(*arch));
        let indexes = |images: &[Image], kind: Option<ImageKind>| -> Vec<usize> {
            let of_kind = images.iter().filter(|image| kind.is_none_or(|kind| kind == image.kind));
            of_kind.filter(in_arch).map(|image| image.index).collect()
        };
        let runnable = workspace.images();
        let everything = indexes(runnable, None);
        if let Some(arch) = self.arch.as_ref().filter(|_| everything.is_empty()) {
            bail!("No image is for {}. The file has {}.", arch, architectures(runnable));
        }
        let (cubin, ptx) = (Some(ImageKind::Cubin), Some(ImageKind::Ptx));
        let images = match wanted {
            Wanted::Everything => everything.clone(),
            Wanted::Cubins => indexes(runnable, cubin),
            Wanted::Ptx => {
                let mut images = indexes(workspace.all_images(), ptx);
                // Triton leaves `a.ptx` beside `a.cubin`.
                let file = |index: usize| {
                    let member = workspace.all_images()[index].member.as_deref()?;
                    Some(member.trim_end_matches(".cubin").trim_end_matches(".ptx"))
                };
                let with_ptx: HashSet<_> = images.iter().map(|&index| file(index)).collect();
                let cubins = indexes(runnable, cubin).into_iter();
                images.extend(cubins.filter(|&index| !with_ptx.contains(&file(index))));
                images.sort_unstable();
                images
            }
        };
        // Even where the command has nothing to read, a name that matches nothing is an error.
        let is_blank = images.is_empty();
        let images = if is_blank { everything } else { images };
        let mut selection = Selection { workspace, images, names: None };
        if let Some(text) = &self.kernel {
            search::narrow(&mut selection, text)?;
        }
        selection.retain(|_| !is_blank);
        if is_blank && wanted == Wanted::Cubins {
            status::note(NO_MACHINE_CODE);
        }
        Ok(selection)
    }
}

const NO_MACHINE_CODE: &str = "There is no machine code here, only PTX or IR, which is compiled when it is linked or loaded.
See it with `cubinscope list` and `cubinscope ptx`, or assemble PTX with `ptxas -arch=sm_90 -lineinfo FILE.ptx -o FILE.cubin`.";

fn architectures(images: &[Image]) -> String {
    let mut names: Vec<_> = images.iter().filter_map(|image| image.arch).collect();
    names.sort();
    names.dedup();
    let names: Vec<_> = names.iter().map(Target::to_string).collect();
    if names.is_empty() { "no named architecture".into() } else { names.join(", ") }
}

/// The images and functions that the filters chose.
pub struct Selection {
    pub workspace: Workspace,
    images: Vec<usize>,
    /// The mangled names that `--kernel` matched.
    names: Option<HashSet<String>>,
}

impl Selection {
    pub fn images(&self) -> impl Iterator<Item = &Image> {
        self.images.iter().map(|&index| &self.workspace.all_images()[index])
    }

    /// Whether `--kernel` was given.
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

    /// Runs `work` on each image's selected functions, on all cores, and `take` on what it emits, in order.
    ///
    /// An image that cannot be read is a warning, unless none can.
    pub fn each_module<T: Send>(
        &self,
        work: impl Fn(&Module, &[Function], Emit<T>) -> Result<()> + Sync,
        take: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let (images, failures) = (self.readable(), AtomicUsize::new(0));
        let visit = |image, buffer: &mut Vec<u8>, emit: Emit<T>| {
            let module = match self.workspace.load(image, std::mem::take(buffer)) {
                Ok(module) => Arc::new(module),
                Err(error) => return skip(error, &failures, images.len()),
            };
            let functions = (module.names().enumerate())
                .filter(|(_, (name, _))| self.has_function(name))
                .map(|(index, _)| Function::new(module.clone(), index))
                .collect::<Result<Vec<_>, _>>()?;
            work(&module, &functions, emit)?;
            drop(functions);
            *buffer = Arc::into_inner(module).map(Module::into_buffer).unwrap_or_default();
            Ok(())
        };
        parallel::in_order("Reading", &images, visit, take)
    }

    fn readable(&self) -> Vec<usize> {
        let is_readable = |image: &&Image| matches!(image.kind, ImageKind::Cubin | ImageKind::Ptx);
        self.images().filter(is_readable).map(|image| image.index).collect()
    }
}

/// Warns of an unreadable image, or fails if all `total` were.
pub fn skip(error: cubinscope_core::Error, failures: &AtomicUsize, total: usize) -> Result<()> {
    ensure!(failures.fetch_add(1, Relaxed) + 1 < total, error);
    status::warn(error);
    Ok(())
}
