//! Versions of CUDA and of PTX, and how they relate.

use std::fmt;

/// A major and a minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32, pub u32);

/// PTX versions whose CUDA release is not simply four majors on. From the PTX manual's release history.
const IRREGULAR_PTX: [(Version, Version); 18] = [
    (Version(1, 1), Version(1, 1)),
    (Version(1, 2), Version(2, 0)),
    (Version(1, 3), Version(2, 1)),
    (Version(1, 4), Version(2, 2)),
    (Version(2, 0), Version(3, 0)),
    (Version(2, 1), Version(3, 1)),
    (Version(2, 2), Version(3, 2)),
    (Version(2, 3), Version(4, 0)),
    (Version(3, 0), Version(4, 1)),
    (Version(3, 1), Version(5, 0)),
    (Version(3, 2), Version(5, 5)),
    (Version(4, 0), Version(6, 0)),
    (Version(4, 1), Version(6, 5)),
    (Version(4, 2), Version(7, 0)),
    (Version(4, 3), Version(7, 5)),
    (Version(5, 0), Version(8, 0)),
    (Version(6, 0), Version(9, 0)),
    (Version(6, 1), Version(9, 1)),
];

impl Version {
    /// Reads `12`, `12.4` or `12.4.1`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = text.split('.').map(str::parse);
        let version = Self(numbers.next()?.ok()?, numbers.next().unwrap_or(Ok(0)).ok()?);
        if numbers.all(|number| number.is_ok()) { Some(version) } else { None }
    }

    /// The first CUDA release whose driver compiles this version of PTX.
    pub fn cuda_for_ptx(self) -> Self {
        match self {
            Self(0, _) | Self(1, 0) => Self(1, 0),
            Self(6, 2) => Self(9, 2),
            Self(6, minor @ 3..) => Self(10, minor - 3),
            // CUDA 12.6 brought no new PTX, which shifts the rest of that series.
            Self(8, minor @ 6..) => Self(12, minor.saturating_add(1)),
            Self(major @ 7.., minor) => Self(major.saturating_add(4), minor),
            _ => IRREGULAR_PTX.iter().find(|(ptx, _)| *ptx >= self).map_or(self, |(_, cuda)| *cuda),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ptx_versions_follow_the_release_history() {
        let history = "1.4=2.2 4.3=7.5 6.0=9.0 6.4=10.1 7.8=11.8 8.5=12.5 8.7=12.8 9.5=13.5";
        for (ptx, cuda) in history.split(' ').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(Version::parse(ptx).unwrap().cuda_for_ptx().to_string(), cuda);
        }
    }
}
