//! The verdict on each kernel, and on all of them.

use std::collections::HashSet;

use cubinscope_analysis::compatibility::ORIN_JOINS_AMPERE;
use cubinscope_analysis::gpu::{Driver, Gpu, Limits, Version};
use cubinscope_api::words::{count, counted};
use cubinscope_api::{Compatibility, Finding, Target, Verdict, Warning};

use super::loading::{Load, Loader, Route};
use super::{Fatbin, Fatbins, Kernel, findings};
use crate::Workspace;

/// The grid goes back to Maxwell, and further only for code that is older.
const OLDEST_IN_GRID: u32 = 50;

/// Whether the open files run on one GPU, under one driver, or both.
#[derive(Default)]
pub struct Judgement {
    /// `None` without a GPU.
    pub compatibility: Option<Compatibility>,
    pub findings: Vec<Finding>,
    /// The code that it says nothing of.
    pub unjudged: Vec<Warning>,
}

/// A kernel, with the fatbin that decides how it fares.
pub(super) struct KernelLoad<'a> {
    pub name: &'a str,
    pub fatbin: &'a Fatbin,
    pub load: &'a Load,
    outcome: Outcome,
}

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Native,
    Jit,
    Unknown,
    DriverTooOld,
    NoImage,
}

impl Fatbins {
    /// Reads each image that the GPU would load.
    pub fn judge(
        &self,
        workspace: &Workspace,
        gpu: Option<Gpu>,
        driver: Option<Driver>,
    ) -> Judgement {
        let mut judgement = Judgement::default();
        if gpu.is_none() && driver.is_none() {
            return judgement;
        }
        let loads =
            self.loads(&Loader { fatbins: self, workspace, driver, reads_picked: true }, gpu);
        let kernels = self.kernel_loads(&loads, gpu, driver);
        if let Some(gpu) = gpu {
            judgement.compatibility = Some(self.summarise(&kernels, gpu));
            judgement.findings = findings::of_images(&kernels, gpu);
        }
        if let Some(driver) = driver {
            judgement.findings.extend(findings::of_driver(&kernels, gpu, driver));
        }
        let mut seen = HashSet::new();
        let unjudged = self.unjudged(&kernels).filter(|warning| seen.insert(&warning.message));
        judgement.unjudged = unjudged.cloned().collect();
        judgement
    }

    /// The verdict on every GPU. With a driver it reads one cubin of each fatbin, and otherwise none.
    pub fn grid(&self, workspace: &Workspace, driver: Option<Driver>) -> Vec<Compatibility> {
        let loader = Loader { fatbins: self, workspace, driver, reads_picked: false };
        let builds = self.fatbins.iter().flat_map(|fatbin| &fatbin.builds);
        let oldest = builds.map(|build| build.target.sm).fold(OLDEST_IN_GRID, u32::min);
        let mut grid = Vec::new();
        for limits in Limits::all().iter().filter(|limits| limits.sm >= oldest) {
            let gpu = Gpu { product: None, limits };
            let loads = self.loads(&loader, Some(gpu));
            grid.push(self.summarise(&self.kernel_loads(&loads, Some(gpu), driver), gpu));
        }
        grid
    }

    fn loads(&self, loader: &Loader, gpu: Option<Gpu>) -> Vec<Load> {
        self.fatbins.iter().map(|fatbin| loader.load(fatbin, gpu.map(|gpu| gpu.limits))).collect()
    }

    /// `loads` has an entry for each fatbin.
    fn kernel_loads<'a>(
        &'a self,
        loads: &'a [Load],
        gpu: Option<Gpu>,
        driver: Option<Driver>,
    ) -> Vec<KernelLoad<'a>> {
        let outcomes: Vec<_> = loads.iter().map(|load| outcome(load, gpu, driver)).collect();
        let decide = |kernel: &'a Kernel| {
            // The runtime loads each registered copy of a kernel, and a program picks among its arrays.
            let all = kernel.fatbins.iter().copied();
            let arrays = all.clone().filter(|&at| self.fatbins[at].is_embedded);
            let registered = all.filter(|&at| !self.fatbins[at].is_embedded);
            let best_array = arrays.min_by_key(|&at| outcomes[at]);
            let worst = registered.chain(best_array).max_by_key(|&at| outcomes[at])?;
            let (fatbin, load) = (&self.fatbins[worst], &loads[worst]);
            Some(KernelLoad { name: &kernel.name, fatbin, load, outcome: outcomes[worst] })
        };
        self.kernels.iter().filter_map(decide).collect()
    }

    fn unjudged<'a>(&'a self, kernels: &'a [KernelLoad]) -> impl Iterator<Item = &'a Warning> {
        let unknown = kernels.iter().filter_map(|kernel| match &kernel.load.route {
            Route::Unknown(warning) => Some(warning),
            _ => None,
        });
        self.unread.iter().chain(unknown)
    }

    fn summarise(&self, kernels: &[KernelLoad], gpu: Gpu) -> Compatibility {
        let number = |outcome| kernels.iter().filter(|kernel| kernel.outcome == outcome).count();
        let (native, jit) = (number(Outcome::Native), number(Outcome::Jit));
        let (too_old, no_image) = (number(Outcome::DriverTooOld), number(Outcome::NoImage));
        let share = |part: usize| match part {
            _ if part < kernels.len() => {
                format!("{} of {}", count(part as u64), counted(kernels.len() as u32, "kernel"))
            }
            1 => "its kernel".to_owned(),
            _ => format!("all {} kernels", count(part as u64)),
        };
        let driver = oldest_driver(kernels, Some(gpu));
        let needed = driver.map(driver_in_words).unwrap_or_default();
        let (mut verdict, mut message) = if no_image > 0 {
            let which =
                if no_image == kernels.len() { "any kernel".into() } else { share(no_image) };
            (Some(Verdict::Fails), format!("{gpu} has no image for {which}."))
        } else if too_old > 0 {
            let message = format!(
                "{gpu} fails under this driver: it takes {needed} to run {}.",
                share(too_old)
            );
            (Some(Verdict::Fails), message)
        } else if jit > 0 {
            (
                Some(Verdict::Jit),
                format!("{gpu} runs {} by compiling PTX, given {needed}.", share(jit)),
            )
        } else if native > 0 {
            (Some(Verdict::Native), format!("{gpu} has machine code for {}.", share(native)))
        } else if self.unjudged(kernels).next().is_some() {
            (None, format!("Whether {gpu} runs this is unknown."))
        } else {
            (None, format!("There is no kernel that {gpu} could load."))
        };
        if let Some(first) = self.unjudged(kernels).next() {
            verdict = verdict.filter(|&verdict| verdict == Verdict::Fails);
            message += &format!(" {}", first.message);
        }
        let is_lent = |kernel: &KernelLoad| matches!(kernel.load.route, Route::Native(build) if build.is_lent_to_orin(gpu.limits));
        if kernels.iter().any(is_lent) {
            message += &format!(
                " That it loads the code of other Ampere GPUs from CUDA {ORIN_JOINS_AMPERE} on rests \
                 on PyTorch's table and on users' reports, not on NVIDIA's manuals."
            );
        }
        let is_compiled = |kernel: &KernelLoad| matches!(kernel.load.route, Route::Compiled(_));
        Compatibility {
            gpu: Target::baseline(gpu.limits.sm),
            verdict,
            native,
            jit,
            fails: too_old + no_image,
            unjudged: self.unjudged(kernels).count(),
            oldest_driver: driver
                .filter(|_| kernels.iter().any(is_compiled))
                .map(|it| it.to_string()),
            message,
        }
    }
}

fn outcome(load: &Load, gpu: Option<Gpu>, driver: Option<Driver>) -> Outcome {
    let needed = load.need.map(|need| need.cuda).max(gpu.map(|gpu| gpu.limits.first_driver()));
    let is_too_old = driver.is_some_and(|it| !it.is_lower_bound && Some(it.cuda) < needed);
    match load.route {
        Route::NoImage { .. } | Route::NoLink { .. } => Outcome::NoImage,
        _ if is_too_old => Outcome::DriverTooOld,
        Route::Unknown(_) => Outcome::Unknown,
        Route::Compiled(_) => Outcome::Jit,
        Route::Native(_) => Outcome::Native,
    }
}

/// The oldest driver that knows the GPU and takes all that it would be given.
pub(super) fn oldest_driver(kernels: &[KernelLoad], gpu: Option<Gpu>) -> Option<Version> {
    let for_code = kernels.iter().filter_map(|kernel| Some(kernel.load.need?.cuda)).max();
    for_code.max(gpu.map(|gpu| gpu.limits.first_driver()))
}

pub(super) fn driver_in_words(cuda: Version) -> String {
    match Driver::for_cuda(cuda).branch() {
        Some(branch) => format!("a driver for CUDA {cuda} (R{branch}) or later"),
        None => format!("a driver for CUDA {cuda} or later"),
    }
}
