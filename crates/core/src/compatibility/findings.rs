//! `no-image-for-gpu`, `needs-jit` and `driver-too-old`.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_analysis::compatibility::{Build, ORIN_JOINS_AMPERE, Packing};
use cubinscope_analysis::gpu::{Driver, Gpu, Limits, Version};
use cubinscope_api::words::{counted, listed};
use cubinscope_api::{Features, Finding, FindingCode, Gencode, Severity, Target};

use super::Fatbin;
use super::loading::{Need, Route};
use super::verdict::{KernelLoad, driver_in_words, oldest_driver};
use crate::demangle;

/// A finding for each kernel that has no image, and one for each library that needs its PTX compiled.
pub(super) fn of_images(kernels: &[KernelLoad], gpu: Gpu) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut compiled = BTreeMap::<_, Vec<_>>::new();
    for kernel in kernels {
        let finding = match &kernel.load.route {
            Route::NoImage { .. } => no_image(kernel.fatbin, gpu),
            Route::NoLink { lacking } => no_link(kernel.fatbin, *lacking, gpu),
            Route::Compiled(targets) => {
                compiled.entry(&kernel.fatbin.member).or_default().push(&targets[..]);
                continue;
            }
            Route::Native(_) | Route::Unknown(_) => continue,
        };
        findings.push(Finding {
            function: kernel.name.to_owned(),
            demangled: demangle(kernel.name),
            member: kernel.fatbin.member.clone(),
            ..finding
        });
    }
    let driver = oldest_driver(kernels, Some(gpu));
    for (member, targets) in compiled {
        findings.push(Finding { member: member.clone(), ..needs_jit(&targets, gpu, driver) });
    }
    for finding in &mut findings {
        finding.arch = Some(Target::baseline(gpu.limits.sm));
    }
    findings
}

/// A finding for each library with code that the driver cannot load. All name the one driver that
/// meets every need.
pub(super) fn of_driver(kernels: &[KernelLoad], gpu: Option<Gpu>, driver: Driver) -> Vec<Finding> {
    let once_rebuilt = kernels.iter().filter_map(|kernel| match kernel.load.route {
        Route::NoImage { once_rebuilt } => once_rebuilt,
        _ => None,
    });
    let Some(enough) = once_rebuilt.chain(oldest_driver(kernels, gpu)).max() else {
        return Vec::new();
    };
    let (cuda, install) = (driver.cuda, format!("Install {}", driver_in_words(enough)));
    let finding = |message, fix| Finding {
        arch: gpu.map(|gpu| Target::baseline(gpu.limits.sm)),
        ..Finding::new(FindingCode::DriverTooOld, Severity::Error, message, fix)
    };
    if let Some(gpu) = gpu
        && !driver.is_lower_bound
        && cuda < gpu.limits.first_driver()
    {
        let mut message = format!("A driver for CUDA {cuda} is older than {gpu} itself.");
        if enough > gpu.limits.first_driver() {
            message += &format!(
                " The GPU needs one for CUDA {}, and the code one for CUDA {enough}.",
                gpu.limits.first_driver()
            );
        }
        return vec![finding(message, install + ".")];
    }
    let mut too_new = BTreeMap::<_, (Need, u32)>::new();
    for kernel in kernels {
        if let Some(need) = kernel.load.need.filter(|need| need.cuda > cuda) {
            let (highest, count) = too_new.entry(&kernel.fatbin.member).or_insert((need, 0));
            if need.cuda > highest.cuda {
                *highest = need;
            }
            *count += 1;
        }
    }
    let mut findings = Vec::new();
    for (member, (need, count)) in too_new {
        let (cause, remedy) = why_too_new(need.build, cuda, gpu);
        let message =
            format!("A driver for CUDA {cuda} cannot load {}: {cause}.", counted(count, "kernel"));
        let finding = finding(message, format!("{install}, or {remedy}."));
        findings.push(Finding { member: member.clone(), amount: count.into(), ..finding });
    }
    findings
}

fn why_too_new(build: Build, driver: Version, gpu: Option<Gpu>) -> (String, String) {
    let code_is_too_new = Build { packing: None, ..build }.oldest_driver() > Some(driver);
    match build.version.filter(|_| code_is_too_new) {
        Some(ptx) if build.is_ptx => {
            let target = gpu.map_or(build.target.sm, |gpu| gpu.limits.sm);
            let cause = format!(
                "the PTX is version {ptx}, from CUDA {} (\"the provided PTX was compiled with an \
                 unsupported toolchain\")",
                ptx.cuda_for_ptx()
            );
            if ptx.cuda_for_ptx().0 == driver.0 {
                (cause, format!("ship machine code with {}", gencode(target)))
            } else {
                (cause, format!("build with CUDA {driver} or older"))
            }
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
        _ if builds.iter().any(|build| build.is_lent_to_orin(gpu.limits)) => format!(
            "Orin loads the machine code of other Ampere GPUs only under a driver for CUDA \
             {ORIN_JOINS_AMPERE} or later (JetPack 7.2); name the driver if yours is one"
        ),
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

fn no_link(fatbin: &Fatbin, lacking: usize, gpu: Gpu) -> Finding {
    let message = format!(
        "{gpu} has no machine code for it, and the driver cannot link it afresh \
         (`cudaErrorInvalidSource`): of the {} of the device link, {lacking} {} no PTX that it can compile.",
        counted(fatbin.link_inputs.len() as u32, "input"),
        if lacking == 1 { "has" } else { "have" },
    );
    let fix = add_target(gpu.limits) + " Or give every input of the device link PTX.";
    Finding::new(FindingCode::NoImageForGpu, Severity::Error, message, fix)
}

/// `kernels` has the targets of each one's PTX.
fn needs_jit(kernels: &[&[Target]], gpu: Gpu, driver: Option<Version>) -> Finding {
    let sources = BTreeSet::from_iter(kernels.iter().copied().flatten());
    let sources: Vec<_> = sources.iter().map(|target| target.prefixed("compute")).collect();
    let message = format!(
        "There is no machine code for {gpu} in {}, so the driver compiles the PTX for {} at the \
         first launch.{} Code guarded for a newer architecture is not in that PTX.",
        counted(kernels.len() as u32, "kernel"),
        sources.join(" and "),
        driver.map_or_else(String::new, |cuda| format!(" That takes {}.", driver_in_words(cuda))),
    );
    Finding {
        amount: kernels.len() as u64,
        ..Finding::new(FindingCode::NeedsJit, Severity::Minor, message, add_target(gpu.limits))
    }
}

fn add_target(gpu: &Limits) -> String {
    let toolkits = match gpu.sm {
        ..50 => "an old toolkit: CUDA 12 dropped this architecture".to_owned(),
        50..75 | 101 => "CUDA 12.9 or older".to_owned(),
        _ => format!("CUDA {} or later", gpu.first_driver().max(first_toolkit(gpu))),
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
