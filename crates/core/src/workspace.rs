//! An open set of files.

mod cache;
mod family;
mod file_names;
mod left_out;
mod module;
mod open;
mod targets;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cubinscope_api as api;
use cubinscope_container::{self as container, Foreign, Kind, ReadAt, Span};
use cubinscope_cubin::names_from_start;

use self::cache::Cache;
use self::family::Family;
pub use self::file_names::is_named_like_source;
pub(crate) use self::module::Contents;
pub use self::module::Module;
pub use self::open::OpenOptions;
pub use self::targets::TargetImages;
use crate::profile::Profiles;
use crate::triton::BestConfigs;
use crate::{Error, Function};

/// A file that the user gave.
#[derive(Clone)]
pub struct Input {
    /// Its name, or its path within the folder that was given.
    pub name: String,
    pub data: Arc<dyn ReadAt>,
}

/// A file or archive member without device code, such as a source file or Triton's JSON.
pub struct OtherFile {
    /// The name of the input, or the path inside an archive or folder.
    pub path: String,
    pub what: Foreign,
    pub(crate) data: Option<Span>,
}

impl OtherFile {
    /// Up to `most` bytes, or none if they cannot be read.
    pub(crate) fn start(&self, most: usize) -> Vec<u8> {
        self.data.as_ref().and_then(|data| data.peek(0, most).ok()).unwrap_or_default()
    }

    pub fn read(&self) -> Result<Vec<u8>, Error> {
        let Some(data) = &self.data else {
            return Err(Error::Foreign { name: self.path.clone(), what: self.what });
        };
        data.read_all().map_err(|error| Error::Unreadable {
            name: self.path.clone(),
            reason: error.to_string(),
        })
    }
}

/// An open set of files. It never changes, and threads may share it.
pub struct Workspace {
    /// What messages call an image that is no member of anything.
    name: String,
    pub(crate) stored: Vec<container::Image>,
    images: Vec<api::Image>,
    families: HashMap<Family, Vec<usize>>,
    others: Vec<OtherFile>,
    /// Positions in `others`, by path.
    other_positions: OnceLock<HashMap<String, usize>>,
    pub(crate) best_configs: OnceLock<BestConfigs>,
    pub(crate) warnings: Vec<api::Warning>,
    pub(crate) profiles: Profiles,
    cache: Cache,
}

impl Workspace {
    /// The images that can run, in file order.
    pub fn images(&self) -> &[api::Image] {
        &self.images[..self.images.partition_point(|image| !image.superseded)]
    }

    /// [`images`](Self::images), then the inputs of device linking that a library carries beside their result.
    pub fn all_images(&self) -> &[api::Image] {
        &self.images
    }

    /// The files and members without device code.
    pub fn other_files(&self) -> &[OtherFile] {
        &self.others
    }

    pub(crate) fn other_file(&self, path: &str) -> Option<&OtherFile> {
        let positions = self.other_positions.get_or_init(|| {
            self.others.iter().enumerate().map(|(at, file)| (file.path.clone(), at)).collect()
        });
        Some(&self.others[*positions.get(path)?])
    }

    /// What was left out while opening.
    pub fn warnings(&self) -> &[api::Warning] {
        &self.warnings
    }

    /// An image's decompressed bytes.
    pub fn image_bytes(&self, image: usize) -> Result<Vec<u8>, Error> {
        self.stored(image)?.read().map_err(|error| self.unreadable(image, error))
    }

    /// An image in memory, through a bounded cache.
    pub fn module(&self, image: usize) -> Result<Arc<Module>, Error> {
        self.cache.get_or_load(image, || self.load(image, Vec::new()))
    }

    /// An image in memory, past the cache. A pass over many images is faster if it hands each
    /// [`Module::into_buffer`] to the next call.
    pub fn load(&self, image: usize, mut buffer: Vec<u8>) -> Result<Module, Error> {
        let stored = self.stored(image)?;
        if !matches!(stored.kind, Kind::Cubin | Kind::TextCubin | Kind::SassListing | Kind::Ptx) {
            return Err(self.unreadable(image, "images of this kind are listed, but not decoded"));
        }
        stored.read_into(&mut buffer).map_err(|error| self.unreadable(image, error))?;
        let mut module = Module::parse(self.images[image].clone(), stored, buffer)
            .map_err(|error| self.unreadable(image, error))?;
        module.triton = self.triton_metadata(&self.images[image]);
        if module.cubin().is_some_and(|cubin| !cubin.ptx_sections().is_empty()) {
            let beside = self.ptx_beside(module.image()).into_iter();
            module.ptx_beside = beside.map(|index| self.stored[index].clone()).collect();
        }
        Ok(module)
    }

    /// The names of an image's functions, in no particular order. Where it can, it decompresses only the start.
    pub fn function_names(&self, image: usize) -> Result<Vec<api::FunctionName>, Error> {
        let stored = self.stored(image)?;
        let mut size = 64 << 10;
        while stored.kind == Kind::Cubin
            && (size as u64) < stored.size / 2
            && let Some(start) =
                stored.read_start(size).map_err(|error| self.unreadable(image, error))?
        {
            if let Some(names) = names_from_start(&start) {
                let names = names.into_iter();
                return Ok(names
                    .map(|found| api::FunctionName { name: found.name, kernel: found.is_kernel })
                    .collect());
            }
            size *= 4;
        }
        let module = self.load(image, Vec::new())?;
        Ok(module
            .names()
            .map(|(name, kernel)| api::FunctionName { name: name.to_owned(), kernel })
            .collect())
    }

    /// One function's instructions. `index` counts within the image; see [`Module::find`].
    pub fn function(&self, image: usize, index: usize) -> Result<Function, Error> {
        Function::new(self.module(image)?, index)
    }

    /// The builds of the same code: a fatbin, or loose files whose paths differ only in architecture.
    pub(crate) fn family(&self, image: &api::Image) -> &[usize] {
        &self.families[&Family::of(image.index, &self.stored[image.index])]
    }

    /// The same number for all of a [`family`](Self::family).
    pub fn first_of_family(&self, image: &api::Image) -> usize {
        self.family(image)[0]
    }

    /// Whether an image is a disassembler's listing, which holds instructions and nothing else.
    pub fn is_listing(&self, image: &api::Image) -> bool {
        self.stored[image.index].kind == Kind::SassListing
    }

    /// The PTX images that may be what a cubin was assembled from, the likeliest first.
    pub fn ptx_beside(&self, cubin: &api::Image) -> Vec<usize> {
        let arch = |index: usize| self.stored[index].arch;
        let (own, family) = (&self.stored[cubin.index], self.family(cubin));
        // The PTX of a device-linked cubin stays with the inputs of the link, and that of an array
        // may be any other array.
        let first = if own.is_embedded { 0 } else { self.images().len() };
        let unattached = (first..self.stored.len()).filter(|index| {
            let other = &self.stored[*index];
            other.binary == own.binary
                && (other.superseded || other.is_embedded)
                && !family.contains(index)
        });
        let mut found: Vec<_> = (family.iter().copied())
            .chain(unattached)
            .filter(|&index| self.stored[index].kind == Kind::Ptx)
            .filter(|&index| {
                arch(index).map(|arch| arch.sm) <= arch(cubin.index).map(|arch| arch.sm)
            })
            .collect();
        found.sort_by_key(|&index| {
            (arch(index) != arch(cubin.index), std::cmp::Reverse(arch(index)))
        });
        found
    }

    /// The path of the file or member that holds an image.
    pub(crate) fn file_of<'a>(&'a self, image: &'a api::Image) -> &'a str {
        image.member.as_deref().unwrap_or(&self.name)
    }

    fn stored(&self, image: usize) -> Result<&container::Image, Error> {
        self.stored.get(image).ok_or(Error::NoSuchImage(image))
    }

    fn unreadable(&self, image: usize, reason: impl ToString) -> Error {
        Error::Unreadable { name: self.image_name(image), reason: reason.to_string() }
    }

    /// What messages call an image.
    pub(crate) fn image_name(&self, index: usize) -> String {
        let image = &self.images[index];
        let file = self.file_of(image);
        match (image.fatbin, &image.arch) {
            (None, _) => file.to_owned(),
            (Some(_), None) => format!("{file}, image {index}"),
            (Some(_), Some(arch)) => format!("{file}, image {index} ({arch})"),
        }
    }
}
