//! `small-grid`: a launch with fewer blocks than the GPU has multiprocessors.

use cubinscope_api::words::{count, counted, percent};
use cubinscope_api::{Basis, Finding, FindingCode, Severity};

use super::Language;
use crate::profile::Measurement;

/// What the launch was given, which is less under MIG or in a green context, and then the whole GPU.
const MULTIPROCESSORS: [&str; 2] = ["launch__sm_count", "device__attribute_multiprocessor_count"];

impl Measurement {
    /// The blocks of the longest launch and the GPU's multiprocessors, if the profile has both.
    pub(crate) fn blocks_and_multiprocessors(&self) -> Option<(u64, u64)> {
        let blocks = self
            .launches
            .iter()
            .max_by_key(|launch| launch.duration_ns)?
            .grid?
            .into_iter()
            .fold(1, u64::saturating_mul);
        let multiprocessors = MULTIPROCESSORS.iter().find_map(|name| self.number(name))?;
        Some((blocks, multiprocessors as u64))
    }

    pub(crate) fn small_grid(&self) -> Option<Finding> {
        let (blocks, multiprocessors) = self.blocks_and_multiprocessors()?;
        let idle = multiprocessors.checked_sub(blocks).filter(|&idle| idle > 0)?;
        let message = format!(
            "The grid has {}, and the GPU has {} multiprocessors (SMs). A block runs on one, so at \
             least {} of them ({}) are idle throughout.",
            counted(blocks as u32, "block"),
            count(multiprocessors),
            count(idle),
            percent(idle, multiprocessors),
        );
        let smaller = match self.kernel().map(Language::of) {
            Some(Language::Triton) => "smaller block sizes",
            _ => "smaller blocks or tiles",
        };
        let fix = format!(
            "Launch at least {} blocks, and better several times as many: use {smaller}, split the \
             longest loop among blocks, or batch small problems. Or run other kernels beside it, on other streams.",
            count(multiprocessors)
        );
        let severity = if idle >= blocks { Severity::Major } else { Severity::Minor };
        let finding = Finding {
            basis: Basis::Measured,
            amount: idle,
            weight: Finding::weight_of(idle, multiprocessors),
            ..Finding::new(FindingCode::SmallGrid, severity, message, fix)
        };
        Some(match self.kernel() {
            Some(kernel) => kernel.locate_entry(finding),
            None => finding,
        })
    }
}
