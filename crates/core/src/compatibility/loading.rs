//! What a driver does with one fatbin.

use std::sync::PoisonError;

use cubinscope_analysis::compatibility::{self, Build};
use cubinscope_analysis::gpu::{Driver, Limits, Version};
use cubinscope_api::{Gap, Target, Warning};

use super::{Fatbin, Fatbins};
use crate::Workspace;

/// How a fatbin gets onto a GPU.
pub(super) struct Load {
    pub route: Route,
    pub need: Option<Need>,
}

pub(super) enum Route {
    Native(Build),
    /// The driver compiles the PTX of these targets.
    Compiled(Vec<Target>),
    Unknown(Warning),
    /// With the oldest driver that would take machine code from the same toolkit.
    NoImage {
        once_rebuilt: Option<Version>,
    },
    /// The driver would link it afresh, but this many inputs have nothing for the GPU.
    NoLink {
        lacking: usize,
    },
}

/// The oldest driver that will do, and the build that asks for it.
#[derive(Clone, Copy)]
pub(super) struct Need {
    pub cuda: Version,
    pub build: Build,
}

pub(super) struct Loader<'a> {
    pub fatbins: &'a Fatbins,
    pub workspace: &'a Workspace,
    pub driver: Option<Driver>,
    /// Whether to read each image that is picked. Doing so for every GPU would read a whole library.
    pub reads_picked: bool,
}

impl Loader<'_> {
    /// Without a GPU, any image will do.
    pub fn load(&self, fatbin: &Fatbin, gpu: Option<&Limits>) -> Load {
        let load = match gpu {
            Some(gpu) => self.load_on(fatbin, gpu),
            None => self.load_any(fatbin),
        };
        let load =
            load.unwrap_or_else(|warning| Load { route: Route::Unknown(warning), need: None });
        match (self.driver, load.need) {
            (Some(driver), Some(need)) if driver.is_lower_bound && need.cuda > driver.cuda => {
                let reason = format!(
                    "it needs a driver for CUDA {}, and this one is newer than any that cubinscope \
                     knows. Give the CUDA version that nvidia-smi shows",
                    need.cuda
                );
                Load { route: Route::Unknown(self.warning(fatbin, reason)), need: None }
            }
            _ => load,
        }
    }

    fn load_on(&self, fatbin: &Fatbin, gpu: &Limits) -> Result<Load, Warning> {
        if let Some(position) = compatibility::pick(&fatbin.builds, gpu, self.driver) {
            return Ok(Load::of(self.build(fatbin, position)?));
        }
        if let Some(image) = fatbin.undecoded {
            return Err(self.workspace.undecoded_image(image));
        }
        if self.workspace.is_listing(&self.workspace.all_images()[fatbin.first_image()]) {
            let reason = "a listing does not show what else its binary holds, so it is not judged \
                          for other GPUs";
            return Err(self.warning(fatbin, reason));
        }
        self.link_afresh(fatbin, gpu)
    }

    /// A library keeps the inputs of its device link, for the driver to compile and link on a GPU that
    /// has no machine code.
    fn link_afresh(&self, fatbin: &Fatbin, gpu: &Limits) -> Result<Load, Warning> {
        let (mut builds, mut lacking) = (Vec::new(), 0);
        for input in fatbin.link_inputs.iter() {
            match compatibility::pick(&input.builds, gpu, self.driver) {
                Some(position) => builds.push(self.build(input, position)?),
                None => lacking += 1,
            }
        }
        let compiled = builds.iter().filter(|build| build.is_ptx);
        let targets: Vec<_> = compiled.map(|build| build.target).collect();
        if targets.is_empty() {
            let once_rebuilt = self.driver.and_then(|_| self.driver_for_toolkit(fatbin));
            return Ok(Load { route: Route::NoImage { once_rebuilt }, need: None });
        }
        if lacking > 0 {
            return Ok(Load { route: Route::NoLink { lacking }, need: None });
        }
        let need = builds.into_iter().filter_map(Need::of).max_by_key(|need| need.cuda);
        Ok(Load { route: Route::Compiled(targets), need })
    }

    fn driver_for_toolkit(&self, fatbin: &Fatbin) -> Option<Version> {
        let build = self.build(fatbin, 0).ok()?;
        let version =
            if build.is_ptx { build.version.map(Version::cuda_for_ptx) } else { build.version };
        Build { is_ptx: false, version, ..build }.oldest_driver()
    }

    /// The first image that the driver can load, or else the one that asks least of it.
    fn load_any(&self, fatbin: &Fatbin) -> Result<Load, Warning> {
        let (mut least, mut failure) = (None::<Need>, None);
        for position in 0..fatbin.builds.len() {
            let build = match self.build(fatbin, position) {
                Ok(build) => build,
                Err(warning) => {
                    failure = Some(warning);
                    continue;
                }
            };
            match Need::of(build) {
                Some(need) if self.driver.is_some_and(|driver| need.cuda > driver.cuda) => {
                    if least.is_none_or(|least| need.cuda < least.cuda) {
                        least = Some(need);
                    }
                }
                _ => return Ok(Load::of(build)),
            }
        }
        match (least, failure) {
            (Some(need), _) => Ok(Load::of(need.build)),
            (None, Some(warning)) => Err(warning),
            (None, None) => Err(self.workspace.undecoded_image(fatbin.first_image())),
        }
    }

    /// One of a fatbin's builds, with the toolkit's version if it is a cubin.
    fn build(&self, fatbin: &Fatbin, position: usize) -> Result<Build, Warning> {
        let build = fatbin.builds[position];
        let toolkit = if self.reads_picked {
            self.inspect(fatbin.images[position])?
        } else if self.driver.is_some() && !build.is_ptx {
            // One toolkit made all the cubins of a fatbin, so the first speaks for them.
            let first = fatbin.builds.iter().position(|build| !build.is_ptx).unwrap_or(position);
            self.inspect(fatbin.images[first]).unwrap_or_default()
        } else {
            None
        };
        Ok(Build { version: build.version.or(toolkit), ..build })
    }

    fn inspect(&self, image: usize) -> Result<Option<Version>, Warning> {
        let mut inspected = self.fatbins.inspected.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || match self.workspace.load(image, Vec::new()) {
            Ok(module) => Ok(module.toolkit_version().map(|(major, minor)| Version(major, minor))),
            Err(error) => Err(self.workspace.unreadable_image(image, error)),
        };
        inspected.entry(image).or_insert_with(read).clone()
    }

    fn warning(&self, fatbin: &Fatbin, reason: impl ToString) -> Warning {
        Warning::new(self.workspace.image_name(fatbin.first_image()), reason, Gap::Code)
    }
}

impl Load {
    fn of(build: Build) -> Self {
        let route =
            if build.is_ptx { Route::Compiled(vec![build.target]) } else { Route::Native(build) };
        Self { route, need: Need::of(build) }
    }
}

impl Need {
    fn of(build: Build) -> Option<Self> {
        Some(Self { cuda: build.oldest_driver()?, build })
    }
}
