//! Whether the open files run on a GPU. The driver picks from each fatbin separately.

mod findings;
mod loading;
mod verdict;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use cubinscope_analysis::compatibility::{Build, Packing};
use cubinscope_analysis::gpu::{Gpu, Version};
use cubinscope_api::{self as api, Gap, ImageKind, Warning};

pub use self::verdict::Judgement;
use crate::Workspace;

/// The fatbins of a workspace that hold kernels. One without any is never loaded.
pub struct Fatbins {
    fatbins: Vec<Fatbin>,
    /// Each kernel of each member once, though several fatbins may hold it.
    kernels: Vec<Kernel>,
    /// The fatbins of which not even the kernels are known.
    unread: Vec<Warning>,
    /// By image, for those that have been read: a cubin's toolkit, or why it cannot be read.
    inspected: Mutex<HashMap<usize, Result<Option<Version>, Warning>>>,
}

/// Builds of the same code: a fatbin, or another [family](Workspace::family).
struct Fatbin {
    member: Option<String>,
    /// The cubins and the PTX.
    images: Vec<usize>,
    /// One for each of `images`. The versions of cubins are left out, since only their contents tell.
    builds: Vec<Build>,
    /// An image that a driver may be able to compile, but that is not decoded.
    undecoded: Option<usize>,
    /// Whether it is an array that the program itself chooses to load, or a part of a dump.
    is_embedded: bool,
    /// If it is the result of device linking, the inputs of the link.
    link_inputs: Arc<[Fatbin]>,
}

struct Kernel {
    name: String,
    /// Positions in [`Fatbins::fatbins`].
    fatbins: Vec<usize>,
}

/// The inputs of device linking that one binary carries, and their kernels.
struct DeviceLink {
    inputs: Arc<[Fatbin]>,
    kernels: HashSet<String>,
}

impl Workspace {
    /// Reads the names in one image of each fatbin, and keeps the kernels that `wanted` accepts.
    pub fn fatbins(&self, wanted: impl Fn(&str) -> bool) -> Fatbins {
        self.fatbins_knowing(wanted, |_| None)
    }

    /// The same, but it reads nothing of a fatbin if `kernels_of` knows one of its images.
    pub fn fatbins_knowing(
        &self,
        wanted: impl Fn(&str) -> bool,
        mut kernels_of: impl FnMut(usize) -> Option<Vec<String>>,
    ) -> Fatbins {
        let (mut fatbins, mut kernels, mut unread) = (Vec::new(), Vec::<Kernel>::new(), Vec::new());
        let links = self.device_links();
        let mut positions = HashMap::new();
        for mut fatbin in self.group_builds(self.images()) {
            let known = fatbin.images.iter().find_map(|&image| kernels_of(image));
            let mut names = match known.map_or_else(|| self.kernel_names(&fatbin), Ok) {
                Ok(names) => names,
                Err(warning) => {
                    unread.push(warning);
                    continue;
                }
            };
            if let Some(link) = links.get(&self.stored[fatbin.first_image()].binary)
                && !fatbin.is_embedded
                && names.iter().any(|name| link.kernels.contains(name))
            {
                fatbin.link_inputs = link.inputs.clone();
            }
            names.retain(|name| wanted(name));
            if names.is_empty() {
                continue;
            }
            names.sort_unstable();
            for name in names {
                let key = (fatbin.member.clone(), name.clone());
                let kernel = *positions.entry(key).or_insert_with(|| {
                    kernels.push(Kernel { name, fatbins: Vec::new() });
                    kernels.len() - 1
                });
                kernels[kernel].fatbins.push(fatbins.len());
            }
            fatbins.push(fatbin);
        }
        Fatbins { fatbins, kernels, unread, inspected: Mutex::default() }
    }

    /// The images worth analysing for these GPUs: of each fatbin, the cubin that one loads or else the nearest.
    pub fn cubins_for(&self, gpus: &[Gpu]) -> Vec<(usize, Gpu)> {
        let mut chosen = Vec::new();
        for fatbin in self.group_builds(self.images()) {
            for &gpu in gpus {
                let closeness = |build: &Build| {
                    let distance = Reverse(build.target.sm.abs_diff(gpu.limits.sm));
                    (build.runs_on(gpu.limits), distance, build.target)
                };
                let cubins = fatbin.images.iter().zip(&fatbin.builds).filter(|it| !it.1.is_ptx);
                if let Some((&image, _)) = cubins.max_by_key(|(_, build)| closeness(build)) {
                    chosen.push((image, gpu));
                }
            }
        }
        chosen
    }

    fn group_builds(&self, images: &[api::Image]) -> Vec<Fatbin> {
        let mut fatbins = Vec::new();
        for first in images.iter().filter(|image| self.first_of_family(image) == image.index) {
            let mut fatbin = Fatbin {
                member: first.member.clone(),
                images: Vec::new(),
                builds: Vec::new(),
                undecoded: None,
                is_embedded: self.stored[first.index].is_embedded,
                link_inputs: Arc::default(),
            };
            for &image in self.family(first) {
                let Some(mut build) = build(&self.all_images()[image]) else {
                    fatbin.undecoded.get_or_insert(image);
                    continue;
                };
                if self.stored[image].is_grouped() {
                    build.packing = Some(Packing::Group);
                }
                fatbin.images.push(image);
                fatbin.builds.push(build);
            }
            fatbins.push(fatbin);
        }
        fatbins
    }

    /// By binary. Which input went into which result is not recorded, so a binary counts as one link.
    fn device_links(&self) -> HashMap<u32, DeviceLink> {
        let mut inputs_of = HashMap::<_, Vec<_>>::new();
        for input in self.group_builds(&self.all_images()[self.images().len()..]) {
            inputs_of.entry(self.stored[input.first_image()].binary).or_default().push(input);
        }
        let link = |inputs: Vec<Fatbin>| DeviceLink {
            kernels: inputs.iter().filter_map(|it| self.kernel_names(it).ok()).flatten().collect(),
            inputs: inputs.into(),
        };
        inputs_of.into_iter().map(|(binary, inputs)| (binary, link(inputs))).collect()
    }

    /// From the newest cubin that can be read, or else from PTX.
    fn kernel_names(&self, fatbin: &Fatbin) -> Result<Vec<String>, Warning> {
        let mut images: Vec<_> = fatbin.images.iter().zip(&fatbin.builds).collect();
        images.sort_by_key(|(_, build)| (build.is_ptx, Reverse(build.target)));
        let mut failure = None;
        for (&image, _) in images {
            match self.function_names(image) {
                Ok(functions) => {
                    let kernels = functions.into_iter().filter(|function| function.kernel);
                    return Ok(kernels.map(|kernel| kernel.name).collect());
                }
                Err(error) => failure = Some(self.unreadable_image(image, error)),
            }
        }
        Err(failure.unwrap_or_else(|| self.undecoded_image(fatbin.first_image())))
    }

    fn unreadable_image(&self, image: usize, error: crate::Error) -> Warning {
        match error {
            crate::Error::Unreadable { name, reason } => Warning::new(name, reason, Gap::Code),
            other => Warning::new(self.image_name(image), other, Gap::Code),
        }
    }

    fn undecoded_image(&self, image: usize) -> Warning {
        let what = match self.all_images()[image].kind {
            ImageKind::LtoIr => "LTO IR, which becomes machine code only when it is linked",
            ImageKind::TileIr => "Tile IR, which a driver may compile for other GPUs",
            _ => "an image of an unknown kind or architecture",
        };
        Warning::new(
            self.image_name(image),
            format!("it holds {what}, and is not judged"),
            Gap::Code,
        )
    }
}

impl Fatbin {
    /// A family is never empty.
    fn first_image(&self) -> usize {
        self.images.first().copied().or(self.undecoded).unwrap_or_default()
    }
}

/// Whether the GPU can run an image, given a driver that is new enough.
pub fn runs_on(image: &api::Image, gpu: Gpu) -> bool {
    build(image).is_some_and(|build| build.runs_on(gpu.limits))
}

fn build(image: &api::Image) -> Option<Build> {
    let api::Gencode { is_ptx, target } = image.gencode()?;
    Some(Build {
        target,
        is_ptx,
        version: image.ptx_version.as_deref().and_then(Version::parse),
        packing: if image.compression == api::Compression::Zstd {
            Some(Packing::Zstd)
        } else {
            None
        },
    })
}
