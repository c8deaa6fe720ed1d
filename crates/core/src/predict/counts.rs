//! The counts of each instruction and line.

use std::collections::BTreeMap;

use cubinscope_api::Location;
use cubinscope_api::prediction::{PredictedCounts, PredictedInstruction, PredictedLine};
use cubinscope_emulate::cost::Cost;
use cubinscope_emulate::{Tally, Traffic};

use super::Counted;
use super::unknowns::Unknowns;
use crate::Function;

impl Counted {
    /// Whether the sums are not those of the whole grid, block by block.
    pub(super) fn is_rough(&self) -> bool {
        self.is_sampled() || self.is_stopped()
    }

    pub(super) fn instructions(&self, unknowns: &mut Unknowns) -> Vec<PredictedInstruction> {
        let mut instructions = Vec::with_capacity(self.outcome.tallies.len());
        for (row, tally) in self.outcome.tallies.iter().enumerate() {
            let traffics = [&tally.global, &tally.shared].into_iter().flatten();
            let counts = [tally.executed, tally.lanes, tally.threads].into_iter();
            let dependency = (counts.filter_map(|count| count.dependency()))
                .chain(traffics.filter_map(|traffic| traffic.dependency()))
                .next();
            instructions.push(PredictedInstruction {
                offset: self.offset_of(row),
                counts: self.counts(tally),
                waits_for: dependency.map(|dependency| unknowns.position(dependency)),
            });
        }
        instructions
    }

    fn counts(&self, tally: &Tally) -> PredictedCounts {
        let [global, shared] = [&tally.global, &tally.shared]
            .map(|traffic| traffic.as_deref().map_or(Some(Cost::default()), Traffic::cost));
        let has_estimate = [global, shared].into_iter().flatten().any(|cost| cost.is_estimate);
        PredictedCounts {
            executed: tally.executed.get(),
            threads: tally.threads.get(),
            active_threads: tally.lanes.get(),
            sectors: global.map(|cost| cost.actual),
            ideal_sectors: global.map(|cost| cost.ideal),
            wavefronts: shared.map(|cost| cost.actual),
            ideal_wavefronts: shared.map(|cost| cost.ideal),
            estimate: has_estimate || self.is_rough(),
        }
    }
}

/// The lines that ran or may have, in the order of files and lines.
pub(super) fn by_line(
    kernel: &Function,
    instructions: &[PredictedInstruction],
) -> Vec<PredictedLine> {
    let mut lines = BTreeMap::new();
    for instruction in instructions.iter().filter(|found| found.counts.executed != Some(0)) {
        if let Some(frame) = kernel.chain(kernel.chain_id(instruction.offset)).next() {
            let sum = lines.entry((frame.file, frame.line)).or_insert(PredictedCounts::ZERO);
            *sum = sum.plus(instruction.counts);
        }
    }
    let line = |((file, line), counts): ((&str, u32), _)| PredictedLine {
        location: Location { file: file.to_owned(), line },
        counts,
    };
    lines.into_iter().map(line).collect()
}
