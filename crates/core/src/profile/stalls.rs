//! What a stall means in one launch.
//!
//! A reason names a queue or a scoreboard that several kinds of instruction share. FP64 goes through
//! the texture queue on GeForce and workstation cards, for one. So the advice follows the instructions.

use std::collections::BTreeMap;

use cubinscope_sass::{Class, Mnemonic};

use super::cause::instruction_at;
use super::{Counter, Instruction, Measurement, Stall};

/// Reasons with a smaller share of a launch's samples are not explained unasked.
const CHIEF_SHARE: f64 = 0.15;

/// For a scoreboard, the classes are those of what is waited for. Otherwise they are the waiter's.
#[rustfmt::skip]
const ADVICE: [(Stall, &[Class], &str); 14] = {
    use Class::*;
    [
        (Stall::TEX_THROTTLE, &[Fp64, Conversion],
            "FP64 instructions wait here: this GPU has few units for them, behind the texture queue. Compute in float, and look for double literals and conversions."),
        (Stall::TEX_THROTTLE, &[Texture],
            "The queue that texture and surface accesses go through is full: make fewer and wider fetches, or use plain loads."),
        (Stall::LG_THROTTLE, &[LocalMemory],
            "Accesses to local memory fill their queue: remove the spills or the local arrays."),
        (Stall::MIO_THROTTLE, &[SpecialFunction, Conversion],
            "Special functions and conversions fill their queue: use fewer of them, or keep their results for reuse."),
        (Stall::MIO_THROTTLE, &[Warp],
            "Exchanges between a warp's threads fill their queue: shuffle less often, or more data at a time."),
        (Stall::MATH_PIPE_THROTTLE, &[Tensor],
            "The tensor cores are busy, as they should be in a matrix product: only less work, or a narrower type, would help."),
        (Stall::MATH_PIPE_THROTTLE, &[Fp64],
            "The FP64 unit is busy: compute in float where that is exact enough."),
        (Stall::BARRIER, &[Tensor],
            "The warp waits for its warpgroup's matrix products (wgmma.wait_group), which is expected while the tensor cores are busy: if they are not, issue the next product or load before waiting for this one."),
        (Stall::SHORT_SCOREBOARD, &[Fp64],
            "The warp waits for the result of FP64 arithmetic, which is slow on this GPU: compute in float where that is exact enough."),
        (Stall::SHORT_SCOREBOARD, &[SpecialFunction, Conversion],
            "The warp waits for the result of a special function or a conversion: use fewer of them, or give each thread independent work meanwhile."),
        (Stall::SHORT_SCOREBOARD, &[SharedMemory],
            "The warp waits for shared memory: remove bank conflicts, and keep values that are reused in registers."),
        (Stall::SHORT_SCOREBOARD, &[Warp],
            "The warp waits for an exchange between its threads: interleave independent shuffles, or use fewer."),
        (Stall::LONG_SCOREBOARD, &[LocalMemory],
            "The warp waits for a value from local memory: remove the spills or the local arrays."),
        (Stall::LONG_SCOREBOARD, &[Texture],
            "The warp waits for a texture or surface access: fetch earlier, or have neighbouring threads fetch neighbouring texels."),
    ]
};

impl Measurement {
    /// The reasons that take a large share of the samples, the commonest first.
    pub fn chief_stalls(&self) -> Vec<Stall> {
        let stalls = self.total.stalls();
        let least = CHIEF_SHARE * stalls.iter().map(|&(_, samples)| samples as f64).sum::<f64>();
        stalls.into_iter().filter(|it| it.1 as f64 >= least).map(|(stall, _)| stall).collect()
    }

    /// What a reason means here and what to try, going by the instructions that have most of its samples.
    pub fn advice(&self, stall: Stall) -> &'static str {
        let rows = || ADVICE.iter().filter(|row| row.0 == stall);
        if rows().next().is_none() {
            return stall.advice();
        }
        let counter = Counter::Stalled(stall);
        let mut by_class = BTreeMap::<Class, u64>::new();
        for (position, function) in self.functions.iter().enumerate() {
            for instruction in &function.instructions {
                let samples = instruction.counts.get(counter);
                if samples > 0
                    && let Some(class) = self.class_behind(stall, position, instruction)
                {
                    let sum = by_class.entry(class).or_default();
                    *sum = sum.saturating_add(samples);
                }
            }
        }
        let have_most = |classes: &[Class]| {
            let samples = classes.iter().filter_map(|class| by_class.get(class).copied());
            samples.fold(0, u64::saturating_add) > self.total.get(counter) / 2
        };
        rows().find(|row| have_most(row.1)).map_or(stall.advice(), |row| row.2)
    }

    fn class_behind(&self, stall: Stall, position: usize, waiter: &Instruction) -> Option<Class> {
        let is_scoreboard = matches!(stall, Stall::LONG_SCOREBOARD | Stall::SHORT_SCOREBOARD);
        let Some(function) = &self.functions[position].decoded else {
            // A source page without its binary has only the text.
            let name = waiter.printed_mnemonic().filter(|_| !is_scoreboard)?;
            let mnemonic = Mnemonic::parse(name)?;
            return Some(waiting_class(mnemonic, mnemonic.class()));
        };
        let mut offset = waiter.offset;
        if is_scoreboard {
            offset = *self.awaited(position, offset, stall)?.first()?;
        }
        let instruction = instruction_at(function, offset)?;
        Some(waiting_class(instruction.mnemonic()?, instruction.class()?))
    }
}

/// A wait for matrix products is sampled as a barrier, though no other warp is waited for.
fn waiting_class(mnemonic: Mnemonic, class: Class) -> Class {
    if mnemonic == Mnemonic::WARPGROUP { Class::Tensor } else { class }
}
