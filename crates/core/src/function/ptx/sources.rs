//! Ties the PTX inside a cubin to its source, by way of the instructions.

use std::collections::HashMap;
use std::sync::Arc;

use super::{PtxView, embedded};
use crate::Function;

impl PtxView {
    /// For PTX without `.loc`: by line, the [`Function::chain_id`] of each statement of these functions of one module.
    ///
    /// A statement has the chain of its instructions. A cubin's copy has a blank line for each `.loc`, so
    /// one without instructions has that of the others between the same two blanks.
    pub fn infer_sources<'a>(
        &self,
        functions: impl IntoIterator<Item = &'a Function>,
    ) -> HashMap<u32, u32> {
        let mut votes = HashMap::<u32, Vec<u32>>::new();
        for function in functions {
            let (module, index) = (function.module(), function.index());
            let is_here =
                embedded(module, index).is_some_and(|own| Arc::ptr_eq(&own.ptx, &self.ptx));
            let Some(table) = module.ptx_lines().filter(|_| is_here) else { continue };
            // Only the start of a row votes, since the last row runs on through the helpers.
            for row in table.rows(index) {
                if let (Some(line), Some(chain)) =
                    (function.ptx_line(row.offset), function.chain_id(row.offset))
                {
                    votes.entry(line).or_default().push(chain);
                }
            }
        }
        let written: Vec<_> =
            self.numbers().filter(|&at| !self.line(at).trim().is_empty()).collect();
        let mut chains = HashMap::new();
        for run in written.chunk_by(|above, below| above + 1 == *below) {
            let of_run = commonest(run.iter().filter_map(|line| votes.get(line)).flatten());
            for &line in run.iter().filter(|&&line| self.is_statement(line)) {
                if let Some(chain) = commonest(votes.get(&line).into_iter().flatten()).or(of_run) {
                    chains.insert(line, chain);
                }
            }
        }
        chains
    }

    /// False for a directive, a label, a comment or a brace.
    pub fn is_statement(&self, number: u32) -> bool {
        let line = self.line(number).trim_ascii_start();
        line.contains(';') && !line.starts_with(['.', '/'])
    }
}

fn commonest<'a>(votes: impl Iterator<Item = &'a u32>) -> Option<u32> {
    let mut votes: Vec<_> = votes.copied().collect();
    votes.sort_unstable();
    votes.chunk_by(PartialEq::eq).max_by_key(|same| same.len()).map(|same| same[0])
}
