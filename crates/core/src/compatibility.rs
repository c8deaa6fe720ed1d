//! Whether the open files run on a GPU. The driver picks from each fatbin separately.

mod findings;

use std::collections::HashMap;

use cubinscope_analysis::compatibility::{self, Build, Packing};
use cubinscope_analysis::gpu::{Driver, Gpu, Limits, Version};
use cubinscope_api::Target;
use cubinscope_api::words::{count, counted};
use cubinscope_api::{self as api, ImageKind, Verdict};

use crate::Workspace;

/// The fatbins of a workspace that hold kernels. One without any is never loaded.
pub struct Fatbins {
    fatbins: Vec<Fatbin>,
    /// Each kernel of each member once, though several fatbins may hold it.
    kernels: Vec<Kernel>,
}

/// Builds of the same code: a fatbin, or loose files whose names differ only in architecture.
struct Fatbin {
    member: Option<String>,
    images: Vec<usize>,
    /// One for each image. The versions of cubins are left out, since only their contents tell.
    builds: Vec<Build>,
    /// Positions in [`Fatbins::kernels`].
    kernels: Vec<usize>,
}

struct Kernel {
    name: String,
    /// Positions in [`Fatbins::fatbins`].
    fatbins: Vec<usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Origin {
    Fatbin(u32),
    Loose(String),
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
        let (mut fatbins, mut kernels) = (Vec::new(), Vec::<Kernel>::new());
        let mut known = HashMap::new();
        for mut fatbin in self.group_builds() {
            let names = fatbin.images.iter().find_map(|&image| kernels_of(image));
            let mut names = names.unwrap_or_else(|| self.kernel_names(&fatbin));
            names.sort_unstable();
            for name in names.into_iter().filter(|name| wanted(name)) {
                let kernel =
                    *known.entry((fatbin.member.clone(), name.clone())).or_insert_with(|| {
                        kernels.push(Kernel { name, fatbins: Vec::new() });
                        kernels.len() - 1
                    });
                kernels[kernel].fatbins.push(fatbins.len());
                fatbin.kernels.push(kernel);
            }
            fatbins.extend(Some(fatbin).filter(|fatbin| !fatbin.kernels.is_empty()));
        }
        Fatbins { fatbins, kernels }
    }

    /// The images worth analysing for these GPUs: of each fatbin, the cubin that one loads or else the nearest.
    pub fn cubins_for(&self, gpus: &[Gpu]) -> Vec<(usize, Gpu)> {
        let fatbins = self.group_builds();
        let nearest = |fatbin: &Fatbin, gpu: Gpu| {
            let cubins =
                fatbin.images.iter().zip(&fatbin.builds).filter(|(_, build)| !build.is_ptx);
            let closeness = |build: &Build| {
                let distance = std::cmp::Reverse(build.target.sm.abs_diff(gpu.limits.sm));
                (build.runs_on(gpu.limits), distance, build.target)
            };
            cubins.max_by_key(|(_, build)| closeness(build)).map(|(&image, _)| (image, gpu))
        };
        fatbins
            .iter()
            .flat_map(|fatbin| gpus.iter().filter_map(|&gpu| nearest(fatbin, gpu)))
            .collect()
    }

    fn group_builds(&self) -> Vec<Fatbin> {
        let mut fatbins = Vec::new();
        let mut positions = HashMap::new();
        for image in self.images() {
            let Some(mut build) = build(image) else { continue };
            if self.stored[image.index].is_grouped() {
                build.packing = Some(Packing::Group);
            }
            let position = *positions.entry(Origin::of(image)).or_insert_with(|| {
                let (images, builds, kernels) = Default::default();
                fatbins.push(Fatbin { member: image.member.clone(), images, builds, kernels });
                fatbins.len() - 1
            });
            fatbins[position].images.push(image.index);
            fatbins[position].builds.push(build);
        }
        fatbins
    }

    /// From the newest cubin that can be read, or else from PTX.
    fn kernel_names(&self, fatbin: &Fatbin) -> Vec<String> {
        let mut images: Vec<_> = fatbin.images.iter().zip(&fatbin.builds).collect();
        images.sort_by_key(|(_, build)| (build.is_ptx, std::cmp::Reverse(build.target)));
        let names = images.into_iter().find_map(|(&image, _)| self.function_names(image).ok());
        let kernels = names.into_iter().flatten().filter(|function| function.kernel);
        kernels.map(|kernel| kernel.name).collect()
    }
}

impl Origin {
    fn of(image: &api::Image) -> Self {
        image.fatbin.map(Self::Fatbin).unwrap_or_else(|| {
            let member = image.member.as_deref().unwrap_or_default();
            let stem = member.rsplit_once('.').map_or(member, |(stem, _)| stem);
            let arch = image.arch.unwrap_or_default();
            let spellings =
                [arch.to_string(), arch.to_string().replace('_', ""), arch.prefixed("compute")];
            let plain = spellings.iter().fold(stem.to_owned(), |stem, arch| stem.replace(arch, ""));
            // Several modules can lie in one file, as strings in a program do.
            let place =
                if image.member.is_some() && is_loose_file(member) { 0 } else { image.index };
            Self::Loose(format!("{place} {}", plain.trim_end_matches(['.', '_', '-'])))
        })
    }
}

/// Whether the GPU can run an image, given a driver that is new enough.
pub fn runs_on(image: &api::Image, gpu: Gpu) -> bool {
    build(image).is_some_and(|build| build.runs_on(gpu.limits))
}

fn is_loose_file(member: &str) -> bool {
    member.ends_with(".cubin") || member.ends_with(".ptx")
}

fn build(image: &api::Image) -> Option<Build> {
    matches!(image.kind, ImageKind::Cubin | ImageKind::Ptx).then_some(Build {
        target: image.arch?,
        is_ptx: image.kind == ImageKind::Ptx,
        version: image.ptx_version.as_deref().and_then(Version::parse),
        packing: (image.compression == api::Compression::Zstd).then_some(Packing::Zstd),
    })
}

impl Fatbin {
    fn pick(&self, gpu: &Limits) -> Option<usize> {
        compatibility::pick(&self.builds, gpu)
    }

    fn verdict(&self, gpu: &Limits) -> Verdict {
        match self.pick(gpu).map(|position| self.builds[position].is_ptx) {
            Some(false) => Verdict::Native,
            Some(true) => Verdict::Jit,
            None => Verdict::Fails,
        }
    }
}

impl Fatbins {
    /// The verdict on every GPU from the oldest that any code is for, or from Maxwell if that is older.
    pub fn grid(&self) -> Vec<api::Compatibility> {
        let targets = self.fatbins.iter().flat_map(|fatbin| &fatbin.builds);
        let oldest = targets.fold(50, |oldest, build| build.target.sm.min(oldest));
        let gpus = Limits::all().iter().filter(|limits| limits.sm >= oldest);
        gpus.map(|limits| self.verdict(Gpu { product: None, limits })).collect()
    }

    pub fn verdict(&self, gpu: Gpu) -> api::Compatibility {
        let kernels: Vec<_> = self.kernel_verdicts(gpu).map(|(_, _, verdict)| verdict).collect();
        let [native, jit, fails] = [Verdict::Native, Verdict::Jit, Verdict::Fails]
            .map(|wanted| kernels.iter().filter(|&&verdict| verdict == wanted).count());
        let oldest_driver = jit_driver(self.fatbins.iter(), gpu.limits);
        let share = |part: usize| match (part == kernels.len(), part) {
            (true, 1) => "its kernel".to_owned(),
            (true, _) => format!("all {} kernels", count(part as u64)),
            _ => format!("{} of {}", count(part as u64), counted(kernels.len() as u32, "kernel")),
        };
        let verdict = kernels.iter().copied().max();
        let message = match verdict {
            None => format!("There is no kernel that {gpu} could load."),
            Some(Verdict::Native) => format!("{gpu} has machine code for {}.", share(native)),
            Some(Verdict::Jit) => format!(
                "{gpu} runs {} by compiling PTX{}.",
                share(jit),
                oldest_driver
                    .map_or_else(String::new, |cuda| format!(", given {}", driver_in_words(cuda)))
            ),
            Some(Verdict::Fails) if fails == kernels.len() => {
                format!("{gpu} has no image for any kernel.")
            }
            Some(Verdict::Fails) => format!("{gpu} has no image for {}.", share(fails)),
        };
        api::Compatibility {
            gpu: Target::baseline(gpu.limits.sm),
            verdict,
            native,
            jit,
            fails,
            oldest_driver: oldest_driver.map(|cuda| cuda.to_string()),
            message,
        }
    }

    /// Each kernel with the fatbin of it that fares worst.
    fn kernel_verdicts(&self, gpu: Gpu) -> impl Iterator<Item = (&Kernel, &Fatbin, Verdict)> {
        let verdicts: Vec<_> =
            self.fatbins.iter().map(|fatbin| fatbin.verdict(gpu.limits)).collect();
        self.kernels.iter().filter_map(move |kernel| {
            let worst = *kernel.fatbins.iter().max_by_key(|&&fatbin| verdicts[fatbin])?;
            Some((kernel, &self.fatbins[worst], verdicts[worst]))
        })
    }
}

/// The oldest driver that knows the GPU and takes all the PTX that it would be given.
fn jit_driver<'a>(fatbins: impl Iterator<Item = &'a Fatbin>, gpu: &Limits) -> Option<Version> {
    let picked = fatbins.filter_map(|fatbin| Some(fatbin.builds[fatbin.pick(gpu)?]));
    let for_ptx = picked.filter(|build| build.is_ptx).filter_map(|build| build.oldest_driver());
    Some(for_ptx.max()?.max(gpu.first_ptx.cuda_for_ptx()))
}

fn driver_in_words(cuda: Version) -> String {
    match Driver::for_cuda(cuda).branch() {
        Some(branch) => format!("a driver for CUDA {cuda} (R{branch}) or later"),
        None => format!("a driver for CUDA {cuda} or later"),
    }
}
