//! `no-image-for-gpu`, `needs-jit` and `driver-too-old`.

use std::collections::BTreeMap;

use cubinscope_analysis::compatibility::{Build, Packing};
use cubinscope_analysis::gpu::{Gpu, Limits, Version};
use cubinscope_api::words::{counted, listed};
use cubinscope_api::{Features, Gencode, Target};
use cubinscope_api::{Finding, FindingCode, Severity, Verdict};

use super::{Fatbin, Fatbins, driver_in_words, jit_driver};
use crate::{Workspace, demangle};

impl Fatbins {
    /// A finding for each kernel that fails on the GPU, and one for each library that needs its PTX compiled.
    pub fn findings(&self, gpu: Gpu) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut compiled = BTreeMap::<_, Vec<_>>::new();
        for (kernel, fatbin, verdict) in self.kernel_verdicts(gpu) {
            match verdict {
                Verdict::Native => {}
                Verdict::Jit => compiled.entry(&fatbin.member).or_default().push(fatbin),
                Verdict::Fails => findings.push(Finding {
                    function: kernel.name.clone(),
                    demangled: demangle(&kernel.name),
                    member: fatbin.member.clone(),
                    ..no_image(fatbin, gpu)
                }),
            }
        }
        findings.extend(compiled.into_values().map(|fatbins| needs_jit(&fatbins, gpu)));
        for finding in &mut findings {
            finding.arch = Some(Target::baseline(gpu.limits.sm));
        }
        findings
    }

    /// A finding for each library with code that the driver cannot load. Without a GPU, any image will do.
    pub fn driver_findings(
        &self,
        workspace: &Workspace,
        gpu: Option<Gpu>,
        driver: Version,
    ) -> Vec<Finding> {
        let finding = |message, fix| Finding {
            arch: gpu.map(|gpu| Target::baseline(gpu.limits.sm)),
            ..Finding::new(FindingCode::DriverTooOld, Severity::Error, message, fix)
        };
        if let Some(gpu) = gpu
            && let first = gpu.limits.first_ptx.cuda_for_ptx()
            && driver < first
        {
            let message = format!("A driver for CUDA {driver} is older than {gpu} itself.");
            return vec![finding(message, format!("Install {}.", driver_in_words(first)))];
        }
        let mut too_new = BTreeMap::<_, (Version, Build, usize)>::new();
        for fatbin in &self.fatbins {
            if let Some((needed, build)) = unmet_need(workspace, fatbin, gpu, driver) {
                let worst = too_new.entry(&fatbin.member).or_insert((needed, build, 0));
                let kernels = worst.2 + fatbin.kernels.len();
                *worst = if needed > worst.0 {
                    (needed, build, kernels)
                } else {
                    (worst.0, worst.1, kernels)
                };
            }
        }
        let findings = too_new.into_iter().map(|(member, (needed, build, kernels))| {
            let (cause, remedy) = why_too_new(build, driver, gpu);
            let message = format!(
                "A driver for CUDA {driver} cannot load {}: {cause}.",
                counted(kernels as u32, "kernel")
            );
            let fix = format!("Install {}, or {remedy}.", driver_in_words(needed));
            Finding { member: member.clone(), amount: kernels as u64, ..finding(message, fix) }
        });
        findings.collect()
    }
}

/// The least driver that the fatbin needs and the build that needs it, if `driver` is older.
fn unmet_need(
    workspace: &Workspace,
    fatbin: &Fatbin,
    gpu: Option<Gpu>,
    driver: Version,
) -> Option<(Version, Build)> {
    let candidates = match gpu {
        Some(gpu) => fatbin.pick(gpu.limits).map(|position| position..position + 1)?,
        None => 0..fatbin.builds.len(),
    };
    let mut least = None;
    for position in candidates {
        let mut build = fatbin.builds[position];
        if !build.is_ptx {
            let module = workspace.load(fatbin.images[position], Vec::new()).ok()?;
            build.version = module.toolkit_version().map(|(major, minor)| Version(major, minor));
        }
        let needed = build.oldest_driver().filter(|&needed| needed > driver)?;
        least = least.filter(|&(least, _)| least <= needed).or(Some((needed, build)));
    }
    least
}

fn why_too_new(build: Build, driver: Version, gpu: Option<Gpu>) -> (String, String) {
    let code_is_too_new = Build { packing: None, ..build }.oldest_driver() > Some(driver);
    match build.version.filter(|_| code_is_too_new) {
        Some(ptx) if build.is_ptx => {
            let target = gpu.map_or(build.target.sm, |gpu| gpu.limits.sm);
            (
                format!(
                    "the PTX is version {ptx}, from CUDA {} (\"the provided PTX was compiled with \
                     an unsupported toolchain\")",
                    ptx.cuda_for_ptx()
                ),
                match ptx.cuda_for_ptx().0 == driver.0 {
                    true => format!("ship machine code with {}", gencode(target)),
                    false => format!("build with CUDA {driver} or older"),
                },
            )
        }
        Some(toolkit) => (
            format!("the machine code is from CUDA {toolkit}"),
            format!("build with CUDA {driver} or older"),
        ),
        None if build.packing == Some(Packing::Group) => (
            "the fatbin's images are compressed together (\"no kernel image is available\")"
                .to_owned(),
            "build without `--concat`".to_owned(),
        ),
        None => (
            "the fatbin is compressed with Zstandard".to_owned(),
            "build without `--compress-mode`".to_owned(),
        ),
    }
}

fn no_image(fatbin: &Fatbin, gpu: Gpu) -> Finding {
    let sm = gpu.limits.sm;
    let mut builds = fatbin.builds.clone();
    builds.sort_by_key(|build| (build.is_ptx, build.target));
    let mut names: Vec<_> = builds.iter().map(name).collect();
    names.dedup();
    let older = builds.iter().filter(|build| build.target.sm <= sm);
    let nearest = older.max_by_key(|build| (build.target.sm, build.is_ptx));
    let is_tegra = |sm| Limits::of(sm).is_some_and(|limits| limits.is_tegra);
    let rule = match nearest.map(|build| (build.target.features, build.target.sm)) {
        None => "Code never runs on a GPU older than its target".to_owned(),
        Some((Features::Architecture, built)) => {
            format!("The suffix `a` ties code to sm_{built} alone")
        }
        Some((_, built)) if built / 10 == sm / 10 && (is_tegra(sm) || is_tegra(built)) => {
            "NVIDIA does not promise that machine code crosses between Jetson and other GPUs".to_owned()
        }
        Some((Features::Family, built)) => {
            format!("The suffix `f` ties code to the family {}.x", built / 10)
        }
        Some(_) => {
            "Machine code runs only within its major version, and there is no PTX to compile instead"
                .to_owned()
        }
    };
    let message = format!(
        "{gpu} reports \"no kernel image is available for execution on the device\": the code is \
         built only for {}. {rule}.",
        listed(names.into_iter(), 16)
    );
    let mut fix = add_target(gpu.limits);
    match nearest.map(|build| build.target).filter(|built| built.features != Features::Baseline) {
        Some(built) if built.sm / 10 == sm / 10 => {
            let family = built.sm;
            fix += &format!(
                " If the kernel needs only what its family shares, \
                 `-gencode arch=compute_{family}f,code=sm_{family}f` covers both."
            );
        }
        Some(built) => fix += &format!(" Instructions that only {built} has must be ported first."),
        None => {}
    }
    Finding::new(FindingCode::NoImageForGpu, Severity::Error, message, fix)
}

/// `fatbins` has an entry for each kernel.
fn needs_jit(fatbins: &[&Fatbin], gpu: Gpu) -> Finding {
    let driver = jit_driver(fatbins.iter().copied(), gpu.limits);
    let mut sources: Vec<_> = (fatbins.iter())
        .filter_map(|fatbin| Some(fatbin.builds[fatbin.pick(gpu.limits)?].target))
        .collect();
    sources.sort_unstable();
    sources.dedup();
    let sources: Vec<_> = sources.iter().map(|target| target.prefixed("compute")).collect();
    let message = format!(
        "There is no machine code for {gpu} in {}, so the driver compiles the PTX for {} at the \
         first launch.{} Code guarded for a newer architecture is not in that PTX.",
        counted(fatbins.len() as u32, "kernel"),
        sources.join(" and "),
        driver.map_or_else(String::new, |cuda| format!(" That takes {}.", driver_in_words(cuda))),
    );
    Finding {
        member: fatbins[0].member.clone(),
        amount: fatbins.len() as u64,
        ..Finding::new(FindingCode::NeedsJit, Severity::Minor, message, add_target(gpu.limits))
    }
}

fn add_target(gpu: &Limits) -> String {
    let toolkits = match gpu.sm {
        ..50 => "an old toolkit: CUDA 12 dropped this architecture".to_owned(),
        50..75 | 101 => "CUDA 12.9 or older".to_owned(),
        _ => format!("CUDA {} or later", gpu.first_ptx.cuda_for_ptx().max(first_toolkit(gpu))),
    };
    format!(
        "Add {}, with {toolkits}. In CMake that is {} in `CMAKE_CUDA_ARCHITECTURES`; \
         in PyTorch, {} in `TORCH_CUDA_ARCH_LIST`.",
        gencode(gpu.sm),
        gpu.sm,
        gpu.capability()
    )
}

/// CUDA 12.7 was a driver without a toolkit.
fn first_toolkit(gpu: &Limits) -> Version {
    if gpu.sm >= 100 { Version(12, 8) } else { Version(1, 0) }
}

fn gencode(sm: u32) -> String {
    format!("`-gencode arch=compute_{sm},code=sm_{sm}`")
}

fn name(build: &Build) -> String {
    Gencode { is_ptx: build.is_ptx, target: build.target }.to_string()
}
