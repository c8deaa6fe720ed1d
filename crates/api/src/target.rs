//! What code was compiled for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An architecture with its feature set: `sm_90`, `sm_90a` or `sm_100f`. In JSON it is that name.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Target {
    /// 90 for both `sm_90` and `sm_90a`.
    pub sm: u32,
    pub features: Features,
}

/// Which instructions a target may use, and so how far its code travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Features {
    #[default]
    Baseline,
    /// The suffix `f`.
    Family,
    /// The suffix `a`.
    Architecture,
}

/// Text that names no architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadTarget(pub String);

/// Machine code or PTX for a target, named as `-gencode` names it: `sm_90a` or `compute_90a`.
/// Machine code sorts before PTX, and old before new.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Gencode {
    pub is_ptx: bool,
    pub target: Target,
}

impl Target {
    /// The target without a suffix.
    pub fn baseline(sm: u32) -> Self {
        Self { sm, features: Features::Baseline }
    }

    /// Reads `90a` from the start of `text`, ignoring what follows.
    pub fn from_prefix(text: &[u8]) -> Option<Self> {
        let digits = text.iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
        let sm = str::from_utf8(&text[..digits]).ok()?.parse().ok()?;
        let features = match text.get(digits) {
            Some(b'a') => Features::Architecture,
            Some(b'f') => Features::Family,
            _ => Features::Baseline,
        };
        Some(Self { sm, features })
    }

    /// Whether someone who asks for this target means `other` too. `sm_90` selects `sm_90a`, but not the other way round.
    pub fn selects(self, other: Self) -> bool {
        self == other || self == Self::baseline(other.sm)
    }

    /// The name under another prefix: `lto_90a`.
    pub fn prefixed(self, prefix: &str) -> String {
        format!("{prefix}_{}{}", self.sm, self.features.suffix())
    }

    /// Reads exactly what [`prefixed`](Self::prefixed) writes, whatever number a damaged file gave.
    fn from_name(name: &str) -> Option<Self> {
        let (_, rest) = name.split_once('_')?;
        Self::from_suffixed(rest)
    }

    fn from_suffixed(text: &str) -> Option<Self> {
        let features = [Features::Architecture, Features::Family, Features::Baseline];
        features.into_iter().find_map(|features| {
            Some(Self { sm: text.strip_suffix(features.suffix())?.parse().ok()?, features })
        })
    }
}

impl Features {
    fn suffix(self) -> &'static str {
        match self {
            Self::Baseline => "",
            Self::Family => "f",
            Self::Architecture => "a",
        }
    }
}

impl Gencode {
    /// Which of `present` someone means who asks for this: itself, or else the same with a suffix, or else
    /// the other kind of code for that architecture.
    pub fn best_match(self, present: impl IntoIterator<Item = Self>) -> Option<Self> {
        let selected = present.into_iter().filter(|other| self.target.selects(other.target));
        selected.min_by_key(|other| (other.is_ptx != self.is_ptx, other.target))
    }
}

impl FromStr for Target {
    type Err = BadTarget;

    /// Accepts `sm_90a`, `SM90`, `compute_90`, `90` and `9.0`.
    fn from_str(text: &str) -> Result<Self, BadTarget> {
        let lower = text.trim().to_ascii_lowercase();
        let rest = lower.strip_prefix("sm").or(lower.strip_prefix("compute")).unwrap_or(&lower);
        let rest = rest.trim_start_matches(['_', '-']).replacen('.', "", 1);
        match Self::from_suffixed(&rest) {
            Some(target) if (10..1000).contains(&target.sm) && !rest.starts_with('+') => Ok(target),
            _ => Err(BadTarget(text.to_owned())),
        }
    }
}

impl FromStr for Gencode {
    type Err = BadTarget;

    fn from_str(text: &str) -> Result<Self, BadTarget> {
        let is_ptx = text.trim().to_ascii_lowercase().starts_with("compute");
        Ok(Self { is_ptx, target: text.parse()? })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.prefixed("sm"))
    }
}

impl fmt::Display for Gencode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.target.prefixed(if self.is_ptx { "compute" } else { "sm" }))
    }
}

impl fmt::Display for BadTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "`{}` is not an architecture. Write it as sm_90, sm_90a or 9.0.", self.0)
    }
}

impl std::error::Error for BadTarget {}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl From<Gencode> for String {
    fn from(gencode: Gencode) -> Self {
        gencode.to_string()
    }
}

impl TryFrom<String> for Target {
    type Error = BadTarget;

    fn try_from(name: String) -> Result<Self, BadTarget> {
        Self::from_name(&name).ok_or(BadTarget(name))
    }
}

impl TryFrom<String> for Gencode {
    type Error = BadTarget;

    fn try_from(name: String) -> Result<Self, BadTarget> {
        Ok(Self { is_ptx: name.starts_with("compute"), target: Target::try_from(name)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn architectures_are_read_as_people_write_them() {
        for text in ["sm_90", "SM90", "compute_90", "90", "9.0", " sm-90"] {
            assert_eq!(text.parse::<Target>().unwrap().to_string(), "sm_90");
        }
        for text in ["", "sm_9", "hopper", "sm_90x", "1.2.3", "+90"] {
            assert!(text.parse::<Target>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_request_finds_the_nearest_code_of_its_architecture() {
        let present = ["sm_80", "sm_90a", "compute_90", "compute_120"].map(|n| n.parse().unwrap());
        let find =
            |name: &str| Some(name.parse::<Gencode>().ok()?.best_match(present)?.to_string());
        assert_eq!(find("9.0").unwrap(), "sm_90a");
        assert_eq!(find("compute_90").unwrap(), "compute_90");
        assert_eq!(find("compute_80").unwrap(), "sm_80");
        assert_eq!(find("sm_120").unwrap(), "compute_120");
        assert_eq!(find("sm_80a"), None);
    }
}
