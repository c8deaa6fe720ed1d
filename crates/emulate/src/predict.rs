//! A launch without data, run a slice at a time, for its counts.

use std::sync::Arc;

use crate::launch::Sample;
use crate::machine::{Block, Machine};
use crate::program::Transfer;
use crate::{Launch, Program, Remedy, Tally, layout};

pub struct Predictor {
    machine: Machine,
    block: Block,
    samples: Vec<Sample>,
    /// How many of the samples have ended. The next one has been started.
    ended: usize,
}

pub struct Outcome {
    /// By instruction.
    pub tallies: Vec<Tally>,
    /// The parameters that were not given and that hold pointers. Each got an allocation of its own.
    pub assumed_pointers: Vec<usize>,
    /// How many blocks were to be run. If the grid has more, each stands for several.
    pub sampled_blocks: usize,
    /// How many of them ended. If not all did, the tallies hold what was counted until then.
    pub ended_blocks: usize,
    pub steps: u64,
    pub remedies: Vec<Remedy>,
}

impl Predictor {
    pub fn new(program: Arc<Program>, launch: Launch) -> Self {
        let samples = launch.samples();
        let mut machine = Machine::new(program, launch, None);
        let mut block = Block::new(&machine);
        if let Some(&first) = samples.first() {
            machine.start(&mut block, first);
        }
        Self { machine, block, samples, ended: 0 }
    }

    /// Runs until the launch has ended, which gives true, or until it has taken `limit` steps in all.
    ///
    /// A step is one instruction of one warp, or other work of about that size.
    pub fn advance_to(&mut self, limit: u64) -> bool {
        while self.ended < self.samples.len() {
            if !self.machine.resume(&mut self.block, limit) {
                return false;
            }
            self.ended += 1;
            if let Some(&next) = self.samples.get(self.ended) {
                self.machine.start(&mut self.block, next);
            }
        }
        true
    }

    pub fn steps(&self) -> u64 {
        self.machine.steps
    }

    /// The blocks that have ended, and those that are to be run.
    pub fn blocks(&self) -> (usize, usize) {
        (self.ended, self.samples.len())
    }

    /// What has been counted so far.
    pub fn finish(self) -> Outcome {
        let mut machine = self.machine;
        note_avoided(&machine.program, &mut machine.tallies);
        let has_seen_all = self.ended == self.samples.len()
            && machine.has_whole_traces
            && machine.program.sees_shared;
        Outcome {
            remedies: if has_seen_all {
                layout::remedies(&machine.traces, &machine.tallies)
            } else {
                Vec::new()
            },
            tallies: machine.tallies,
            assumed_pointers: machine.assumed_pointers,
            sampled_blocks: self.samples.len(),
            ended_blocks: self.ended,
            steps: machine.steps,
        }
    }
}

/// Marks the instructions that no thread ran only because of an assumption.
fn note_avoided(program: &Program, tallies: &mut [Tally]) {
    for branch in 0..tallies.len() {
        let arguments = tallies[branch].assumed.large;
        if arguments.is_empty() {
            continue;
        }
        if tallies[branch].threads.get() == Some(0) {
            tallies[branch].assumed.avoiding = arguments;
        }
        let mut pending = program.graph.successors(branch).to_vec();
        while let Some(row) = pending.pop() {
            let Some(tally) = tallies.get_mut(row) else { continue };
            if tally.executed.get() == Some(0) && tally.assumed.avoiding.is_empty() {
                tally.assumed.avoiding = arguments;
                pending.extend(program.graph.successors(row));
                if let Transfer::Call(callee) = program.steps[row].transfer {
                    pending.push(callee);
                }
            }
        }
    }
}
