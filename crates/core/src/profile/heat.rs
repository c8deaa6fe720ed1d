//! What lines and instructions are ranked by.

use std::str::FromStr;

use cubinscope_api::Tone;

use super::{Counter, Counts, Measured};

/// A part is hot above one in this many of the whole, and warm above the second.
const HOT: u64 = 5;
const WARM: u64 = 20;

/// A count by which a line can be hot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Samples,
    Executed,
    ExcessSectors,
    BankConflicts,
}

impl Heat {
    pub const ALL: [Self; 4] =
        [Self::Samples, Self::Executed, Self::ExcessSectors, Self::BankConflicts];

    /// The word for `--metric`, and in links.
    pub fn name(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Executed => "executed",
            Self::ExcessSectors => "excess-sectors",
            Self::BankConflicts => "bank-conflicts",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Samples => "Samples",
            Self::Executed => "Executions",
            Self::ExcessSectors => "Excess sectors",
            Self::BankConflicts => "Bank conflicts",
        }
    }

    /// What follows a number.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Executed => "instructions executed",
            Self::ExcessSectors => "excess sectors",
            Self::BankConflicts => "bank conflicts",
        }
    }

    pub fn of(self, counts: &Counts) -> u64 {
        let (counter, ideal) = self.counters();
        counts.get(counter).saturating_sub(ideal.map_or(0, |ideal| counts.get(ideal)))
    }

    pub fn is_in(self, measured: Measured) -> bool {
        let (counter, ideal) = self.counters();
        measured.has(counter) && ideal.is_none_or(|ideal| measured.has(ideal))
    }

    /// How much attention a part of the whole deserves.
    pub fn tone(part: u64, whole: u64) -> Tone {
        match whole / part.max(1) {
            0..HOT => Tone::Error,
            HOT..WARM => Tone::Warning,
            _ => Tone::Plain,
        }
    }

    /// The counter, and the ideal that it is in excess of.
    pub(super) fn counters(self) -> (Counter, Option<Counter>) {
        match self {
            Self::Samples => (Counter::Samples, None),
            Self::Executed => (Counter::Executed, None),
            Self::ExcessSectors => (Counter::Sectors, Some(Counter::IdealSectors)),
            Self::BankConflicts => (Counter::Wavefronts, Some(Counter::IdealWavefronts)),
        }
    }
}

impl FromStr for Heat {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.replace('_', "-");
        Self::ALL.into_iter().find(|heat| heat.name().eq_ignore_ascii_case(&text)).ok_or(())
    }
}
