//! Drivers, and the CUDA version that each offers.

use std::str::FromStr;

use super::Version;

/// A driver, by the newest CUDA version that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Driver {
    pub cuda: Version,
    /// Whether it is newer than every branch that is known, so that it may offer more than `cuda`.
    pub is_lower_bound: bool,
}

/// A driver version that could not be read.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a driver version. Give the CUDA version that nvidia-smi shows, such as 12.4, \
     or the driver's own, such as 550.54."
)]
pub struct BadDriver(String);

/// The first driver branch of each CUDA release. From the CUDA Toolkit's release notes.
const BRANCHES: [(u32, Version); 33] = [
    (346, Version(7, 0)),
    (352, Version(7, 5)),
    (367, Version(8, 0)),
    (384, Version(9, 0)),
    (390, Version(9, 1)),
    (396, Version(9, 2)),
    (410, Version(10, 0)),
    (418, Version(10, 1)),
    (440, Version(10, 2)),
    (450, Version(11, 0)),
    (455, Version(11, 1)),
    (460, Version(11, 2)),
    (465, Version(11, 3)),
    (470, Version(11, 4)),
    (495, Version(11, 5)),
    (510, Version(11, 6)),
    (515, Version(11, 7)),
    (520, Version(11, 8)),
    (525, Version(12, 0)),
    (530, Version(12, 1)),
    (535, Version(12, 2)),
    (545, Version(12, 3)),
    (550, Version(12, 4)),
    (555, Version(12, 5)),
    (560, Version(12, 6)),
    (565, Version(12, 7)),
    (570, Version(12, 8)),
    (575, Version(12, 9)),
    (580, Version(13, 0)),
    (590, Version(13, 1)),
    (595, Version(13, 2)),
    (610, Version(13, 3)),
    (615, Version(13, 4)),
];
const OLDEST_BRANCH: u32 = BRANCHES[0].0;
const NEWEST: (u32, Version) = BRANCHES[BRANCHES.len() - 1];
/// A branch's drivers for Windows are numbered up to this much higher.
const BRANCH_WIDTH: u32 = 5;
/// A CUDA version further ahead than this is taken for a slip, not for a driver that runs everything.
const LAST_LIKELY_MAJOR: u32 = NEWEST.1.0 + 3;

/// Only JetPack 6 has this branch. It offers CUDA 12.2 in 6.0, and 12.6 from 6.1, whose driver is 540.4.
const JETPACK_6_BRANCH: u32 = 540;

impl Driver {
    /// The oldest that offers this CUDA version.
    pub fn for_cuda(cuda: Version) -> Self {
        Self { cuda, is_lower_bound: false }
    }

    /// The first branch that offers its CUDA version, where that is known.
    pub fn branch(self) -> Option<u32> {
        BRANCHES.iter().find(|(_, cuda)| *cuda == self.cuda).map(|(branch, _)| *branch)
    }

    fn of_branch(branch: u32) -> Option<Self> {
        let &(_, cuda) = BRANCHES.iter().rfind(|(first, _)| *first <= branch)?;
        Some(Self { cuda, is_lower_bound: branch >= NEWEST.0 + BRANCH_WIDTH })
    }

    fn of_number(number: &str) -> Option<Self> {
        if let Some(branch) = branch_in_device_manager(number) {
            return Self::of_branch(branch);
        }
        let cuda = match Version::parse(number)? {
            Version(JETPACK_6_BRANCH, 4..) => Version(12, 6),
            Version(branch @ OLDEST_BRANCH..1000, _) => return Self::of_branch(branch),
            // As `cudaDriverGetVersion` reports it.
            Version(number @ 1000.., 0) => Version(number / 1000, number % 1000 / 10),
            cuda => cuda,
        };
        match cuda {
            Version(1..=LAST_LIKELY_MAJOR, 0..=9) => Some(Self::for_cuda(cuda)),
            _ => None,
        }
    }
}

/// Windows shows driver 560.94 as `32.0.15.6094`: the version is in the last five digits.
fn branch_in_device_manager(number: &str) -> Option<u32> {
    let parts: Vec<u32> = number.split('.').map(str::parse).collect::<Result<_, _>>().ok()?;
    match parts[..] {
        [20..100, _, high @ 10..20, low @ 0..10_000] => Some(high % 10 * 100 + low / 100),
        _ => None,
    }
}

impl FromStr for Driver {
    type Err = BadDriver;

    /// Accepts `12.4`, `CUDA 12.4`, `12040`, `550.54` and `R550`.
    fn from_str(text: &str) -> Result<Self, BadDriver> {
        let lower = text.trim().to_ascii_lowercase().replace(',', ".");
        let number = lower.trim_start_matches("cuda").trim_start_matches([' ', '-', 'r', 'v']);
        Self::of_number(number).ok_or_else(|| BadDriver(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cuda(text: &str) -> String {
        let driver: Driver = text.parse().unwrap_or_else(|error| panic!("{error}"));
        format!("{}{}", driver.cuda, if driver.is_lower_bound { "+" } else { "" })
    }

    #[test]
    fn drivers_are_read_as_people_quote_them() {
        for text in [
            "12.4",
            "12,4",
            "CUDA 12.4",
            "12.4.1",
            "12040",
            "550.54.14",
            "R550",
            "551.78",
            "31.0.15.5178",
        ] {
            assert_eq!(cuda(text), "12.4", "{text}");
        }
        for text in ["", "0", "new", "12.x", "99", "55.54", "124", "300", "99000", "12.40"] {
            assert!(text.parse::<Driver>().is_err(), "{text}");
        }
    }

    #[test]
    fn every_branch_has_its_cuda_version() {
        let pairs = "384.81=9.0 418.87.01=10.1 430.50=10.1 440.33=10.2 540.3.0=12.2 540.4.0=12.6 \
                     540.5.0=12.6 566.36=12.7 595.71.05=13.2 610.57.04=13.3 615.71.09=13.4 \
                     616.92=13.4 620.10=13.4+ 700=13.4+ 14.0=14.0";
        for (driver, expected) in pairs.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(cuda(driver), expected, "{driver}");
        }
    }
}
