//! Which image of a fatbin a GPU loads, and which driver that takes.
//!
//! The rules are those of the CUDA Programming Guide: "Binary Compatibility", "PTX Compatibility"
//! and "Feature Set Compiler Targets".

use cubinscope_api::{Features, Target};

use crate::gpu::{Driver, Limits, Version};

const ORIN: u32 = 87;
/// The release that moved Orin to the same Arm toolkit as servers. From then on it loads the machine
/// code of other Ampere GPUs. That is what PyTorch's `torch.cuda` assumes and what users of JetPack 7.2
/// report; no statement of it was found in NVIDIA's manuals.
pub const ORIN_JOINS_AMPERE: Version = Version(13, 2);

/// One image of a fatbin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build {
    pub target: Target,
    pub is_ptx: bool,
    /// For PTX its version, and for a cubin that of its toolkit.
    pub version: Option<Version>,
    pub packing: Option<Packing>,
}

/// A way to store an image that older drivers cannot read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// From `--compress-mode`.
    Zstd,
    /// From `--concat`.
    Group,
}

impl Packing {
    /// The release that brought it.
    fn oldest_driver(self) -> Version {
        match self {
            Self::Zstd => Version(12, 4),
            Self::Group => Version(13, 4),
        }
    }
}

impl Build {
    /// Whether the GPU can run this, given a driver that is new enough.
    pub fn runs_on(&self, gpu: &Limits) -> bool {
        // CUDA 13 renamed sm_101 to sm_110, and still takes PTX under the old name.
        let renamed = |sm| if sm == 101 && self.is_ptx { 110 } else { sm };
        let is_tied = self.target.features != Features::Baseline;
        let (built, sm) = if is_tied {
            (renamed(self.target.sm), renamed(gpu.sm))
        } else {
            (self.target.sm, gpu.sm)
        };
        let in_family = built / 10 == sm / 10 && built <= sm;
        let involves_tegra = gpu.is_tegra || Limits::of(built).is_some_and(|built| built.is_tegra);
        match self.target.features {
            Features::Architecture => built == sm,
            Features::Baseline if self.is_ptx => built <= sm,
            _ if involves_tegra => built == sm,
            _ => in_family,
        }
    }

    /// Whether this is machine code that Orin loads only from [`ORIN_JOINS_AMPERE`] on.
    pub fn is_lent_to_orin(&self, gpu: &Limits) -> bool {
        gpu.sm == ORIN && !self.is_ptx && (80..ORIN).contains(&self.target.sm)
    }

    /// The oldest CUDA version of a driver that loads this, where the file tells.
    pub fn oldest_driver(&self) -> Option<Version> {
        let for_code = self.version.map(|version| match version {
            _ if self.is_ptx => version.cuda_for_ptx(),
            // From CUDA 11 on, a cubin runs on every driver of its major version.
            Version(major @ 11.., _) => Version(major, 0),
            _ => version,
        });
        for_code.max(self.packing.map(Packing::oldest_driver))
    }
}

/// The position of the build that the driver picks: a cubin before PTX, and then the closest.
pub fn pick(builds: &[Build], gpu: &Limits, driver: Option<Driver>) -> Option<usize> {
    let has_joined = driver.is_some_and(|driver| driver.cuda >= ORIN_JOINS_AMPERE);
    let runs = |build: &Build| build.runs_on(gpu) || (has_joined && build.is_lent_to_orin(gpu));
    let runnable = builds.iter().enumerate().filter(|(_, build)| runs(build));
    runnable.max_by_key(|(_, build)| (!build.is_ptx, build.target)).map(|(position, _)| position)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(name: &str) -> Build {
        let target = name.parse().unwrap();
        Build { target, is_ptx: name.starts_with("compute"), version: None, packing: None }
    }

    #[track_caller]
    fn check(name: &str, expected: &[u32]) {
        let gpus = Limits::all().iter().filter(|gpu| build(name).runs_on(gpu));
        assert_eq!(gpus.map(|gpu| gpu.sm).collect::<Vec<_>>(), expected, "{name}");
    }

    #[test]
    fn a_cubin_stays_within_its_major_version() {
        check("sm_70", &[70, 75]);
        check("sm_80", &[80, 86, 88, 89]);
        check("sm_87", &[87]);
        check("sm_100", &[100, 103, 107]);
        check("sm_120", &[120, 121]);
    }

    #[test]
    fn suffixes_tie_cubins_and_ptx_alike() {
        for kind in ["sm", "compute"] {
            check(&format!("{kind}_90a"), &[90]);
            check(&format!("{kind}_100a"), &[100]);
            check(&format!("{kind}_100f"), &[100, 103, 107]);
            check(&format!("{kind}_103f"), &[103, 107]);
            check(&format!("{kind}_120f"), &[120, 121]);
        }
        check("compute_101a", &[101, 110]);
        check("compute_103", &[103, 107, 110, 120, 121]);
    }

    #[test]
    fn the_closest_cubin_is_picked_before_any_ptx() {
        let builds = ["sm_80", "sm_86", "compute_89", "compute_80"].map(build);
        let picks = [75, 80, 87, 89, 120].map(|sm| pick(&builds, Limits::of(sm).unwrap(), None));
        assert_eq!(picks, [None, Some(0), Some(3), Some(1), Some(2)]);
    }

    #[test]
    fn ptx_needs_a_newer_driver_than_a_cubin_of_the_same_toolkit() {
        let ptx = Build { version: Some(Version(8, 7)), ..build("compute_80") };
        let cubin = Build { version: Some(Version(12, 8)), ..build("sm_80") };
        assert_eq!(ptx.oldest_driver(), Some(Version(12, 8)));
        assert_eq!(cubin.oldest_driver(), Some(Version(12, 0)));
        assert_eq!(
            Build { packing: Some(Packing::Zstd), ..cubin }.oldest_driver(),
            Some(Version(12, 4))
        );
    }
}
