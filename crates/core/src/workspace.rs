//! An open set of files.

mod cache;
mod module;
mod targets;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cubinscope_api as api;
use cubinscope_container::{self as container, Foreign, Kind, ReadAt, Scan, Span};
use cubinscope_cubin::names_from_start;

use self::cache::Cache;
pub(crate) use self::module::Contents;
pub use self::module::Module;
pub use self::targets::TargetImages;
use crate::profile::Profiles;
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
    /// The images of each fatbin, and of each set of loose files with one stem.
    families: HashMap<Family, Vec<usize>>,
    others: Vec<OtherFile>,
    /// Positions in `others`, by path.
    other_positions: OnceLock<HashMap<String, usize>>,
    pub(crate) warnings: Vec<api::Warning>,
    pub(crate) profiles: Profiles,
    cache: Cache,
}

#[derive(PartialEq, Eq, Hash)]
enum Family {
    Fatbin(u32),
    Stem(String),
}

impl Family {
    fn of(image: &api::Image) -> Self {
        let member = image.member.as_deref().unwrap_or_default();
        let stem = member.rsplit_once('.').map_or(member, |parts| parts.0);
        // `a.sm_90.cubin` belongs with `a.sm_80.ptx`.
        let stem = stem
            .rsplit_once(".sm_")
            .filter(|(_, arch)| !arch.contains(['.', '/']))
            .map_or(stem, |parts| parts.0);
        image.fatbin.map_or_else(|| Self::Stem(stem.into()), Self::Fatbin)
    }
}

impl Workspace {
    /// Lists the images in `inputs`, reading headers only. It fails if there is neither an image nor a
    /// profile, saying what the files are.
    pub fn open(inputs: Vec<Input>) -> Result<Self, Error> {
        match inputs.as_slice() {
            [only] => Self::scan(only.name.clone(), false, inputs),
            _ => Self::open_folder(inputs),
        }
    }

    /// The same, but even a single input is shown as a member.
    pub fn open_folder(inputs: Vec<Input>) -> Result<Self, Error> {
        Self::scan(String::new(), true, inputs)
    }

    fn scan(name: String, as_members: bool, inputs: Vec<Input>) -> Result<Self, Error> {
        let mut scan = Scan::default();
        let input_count = inputs.len();
        for input in inputs {
            scan.add(as_members.then_some(&input.name), Span::new(input.data));
        }
        let profiles = Profiles::open_reports(&mut scan, &name);
        let path = |member: &Option<Arc<str>>| member.as_deref().unwrap_or(&name).to_owned();
        let unreadable = (scan.warnings.iter()).map(|warning| Error::Unreadable {
            name: path(&warning.member),
            reason: warning.error.to_string(),
        });
        let others: Vec<_> = (scan.others.into_iter())
            .map(|other| OtherFile {
                path: path(&other.member),
                what: other.what,
                data: other.data,
            })
            .collect();
        let unreadable: Vec<_> = unreadable.collect();
        let warnings =
            unreadable.iter().map(|error| api::Warning { message: error.to_string() }).collect();

        // Superseded images come last, so that leaving them out leaves no gap in the numbering.
        let mut stored = scan.images;
        stored.sort_by_key(|image| image.superseded);
        let images: Vec<_> = stored.iter().enumerate().map(describe).collect();
        let mut families = HashMap::<_, Vec<_>>::new();
        for image in &images {
            families.entry(Family::of(image)).or_default().push(image.index);
        }
        let cache = Cache::default();
        let mut workspace = Self {
            name,
            stored,
            images,
            families,
            others,
            other_positions: OnceLock::new(),
            warnings,
            profiles,
            cache,
        };
        workspace.open_tables();
        if workspace.images.is_empty() && workspace.profile_names().len() == 0 {
            let cause = workspace.profiles.into_refusals().chain(unreadable).next();
            return Err(cause.unwrap_or_else(|| explain_absence(&workspace.others, input_count)));
        }
        Ok(workspace)
    }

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

    /// What could not be read while opening.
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
        if !matches!(stored.kind, Kind::Cubin | Kind::TextCubin | Kind::Ptx) {
            return Err(self.unreadable(image, "images of this kind are listed, but not decoded"));
        }
        stored.read_into(&mut buffer).map_err(|error| self.unreadable(image, error))?;
        let mut module = Module::parse(self.images[image].clone(), stored, buffer)
            .map_err(|error| self.unreadable(image, error))?;
        module.triton = self.triton_metadata(&self.images[image]);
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

    /// The same number for all builds of the same code.
    pub(crate) fn first_of_family(&self, image: &api::Image) -> usize {
        self.families[&Family::of(image)][0]
    }

    /// The PTX images that may be what a cubin was assembled from, the likeliest first.
    pub fn ptx_beside(&self, cubin: &api::Image) -> Vec<usize> {
        let arch = |index: usize| self.stored[index].arch;
        let family = self.families.get(&Family::of(cubin)).into_iter().flatten().copied();
        // The PTX of a device-linked cubin stays with the inputs of the link.
        let link_inputs =
            self.images[self.images().len()..].iter().filter(|image| image.member == cubin.member);
        let mut found: Vec<_> = family
            .chain(link_inputs.map(|image| image.index))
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

/// Picks the file that says most about why there is no device code.
fn explain_absence(others: &[OtherFile], input_count: usize) -> Error {
    let first = |what| others.iter().find(|other| other.what == what);
    // An archive is recorded after its members.
    let whole = others.last().filter(|_| input_count == 1);
    match first(Foreign::HipLibrary)
        .or(first(Foreign::LtoObject))
        .or(whole)
        .or(first(Foreign::CudaSource))
    {
        Some(other) => Error::Foreign { name: other.path.clone(), what: other.what },
        None => Error::NoDeviceCode { files: input_count },
    }
}

fn describe((index, image): (usize, &container::Image)) -> api::Image {
    api::Image {
        index,
        kind: match image.kind {
            Kind::Cubin | Kind::TextCubin => api::ImageKind::Cubin,
            Kind::Ptx => api::ImageKind::Ptx,
            Kind::LtoIr => api::ImageKind::LtoIr,
            Kind::TileIr => api::ImageKind::TileIr,
            Kind::Unknown(_) => api::ImageKind::Unknown,
        },
        arch: image.arch,
        member: image.member.as_deref().map(str::to_owned),
        size: image.size,
        compression: match image.compression {
            container::Compression::None => api::Compression::None,
            container::Compression::Lz4 => api::Compression::Lz4,
            container::Compression::Zstd => api::Compression::Zstd,
        },
        stored_size: image.stored_size,
        fatbin: image.fatbin,
        source_name: image.source_name.clone(),
        ptx_version: image.ptx_version.map(|(major, minor)| format!("{major}.{minor}")),
        superseded: image.superseded,
    }
}
