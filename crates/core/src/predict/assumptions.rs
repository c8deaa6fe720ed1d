//! All that a prediction took for granted, as sentences.

use cubinscope_api::BlockSizeFrom;
use cubinscope_api::prediction::sides_in_words;
use cubinscope_api::words::{count, counted, listed};
use cubinscope_emulate::{ASSUMED_ROUNDS, Arguments, Assumed, Tally};

use super::unknowns::{arguments_in_words, indices_in_words, place_in_words};
use super::{Counted, MEASURED_SM};

const MOST_PLACES: usize = 3;

impl Counted {
    pub(super) fn assumptions(&self) -> Vec<String> {
        let all = [
            self.stop(),
            self.sampling(),
            self.block(),
            self.flat_block(),
            self.failure(),
            self.grid(),
            self.pointers(),
            self.bounds(),
            self.loops(),
            self.avoided_accesses(),
            self.calls(),
            self.traps(),
            self.rules(),
        ];
        all.into_iter().flatten().collect()
    }

    pub(super) fn assumed_arguments(&self, choose: impl Fn(Assumed) -> Arguments) -> Arguments {
        let each = self.outcome.tallies.iter().map(|tally| choose(tally.assumed));
        each.fold(Arguments::default(), Arguments::union)
    }

    /// `None` if there are none.
    fn places(&self, is_meant: impl Fn(&Tally) -> bool) -> Option<String> {
        let mut rows =
            (0..).zip(&self.outcome.tallies).filter(|(_, tally)| is_meant(tally)).peekable();
        rows.peek()?;
        Some(listed(rows.map(|(row, _)| place_in_words(&self.setup.kernel, row)), MOST_PLACES))
    }

    fn stop(&self) -> Option<String> {
        self.is_stopped().then(|| {
            format!(
                "The run stopped after {} steps, when {} of {} had ended. The counts are those until then.",
                count(self.outcome.steps),
                self.outcome.ended_blocks,
                counted(self.outcome.sampled_blocks as u32, "block"),
            )
        })
    }

    fn sampling(&self) -> Option<String> {
        self.is_sampled().then(|| {
            format!(
                "The grid is sampled: {} of its {} blocks are run, and each stands for those around it.",
                self.outcome.sampled_blocks,
                count(self.setup.emulated.blocks()),
            )
        })
    }

    fn block(&self) -> Option<String> {
        let why = match self.setup.launch.block_size_from() {
            BlockSizeFrom::Assumed => "since the block size is not recorded",
            BlockSizeFrom::LaunchBounds => "which is the kernel's launch bound",
            _ => return None,
        };
        let threads = sides_in_words(self.setup.emulated.block);
        Some(format!("A block is taken to have {threads} threads, {why}."))
    }

    fn flat_block(&self) -> Option<String> {
        let axis = self.setup.missing_axis()?;
        Some(format!(
            "The block has one dimension, although the kernel reads `threadIdx.{axis}`. If it is \
             launched with more, as in 32x8, its accesses differ from these."
        ))
    }

    fn failure(&self) -> Option<String> {
        let failure = self.setup.launch.failure()?;
        Some(format!("The launch is taken to start, which it would not. {}", failure.message))
    }

    fn grid(&self) -> Option<String> {
        let blocks = counted(self.setup.emulated.blocks() as u32, "block");
        self.setup.is_grid_assumed.then(|| format!("The grid is taken to have {blocks}."))
    }

    fn pointers(&self) -> Option<String> {
        let pointers = &self.outcome.assumed_pointers;
        (!pointers.is_empty()).then(|| {
            format!(
                "Each pointer in {} is taken to be the start of a separate allocation.",
                indices_in_words(pointers)
            )
        })
    }

    fn bounds(&self) -> Option<String> {
        let arguments = self.assumed_arguments(|assumed| assumed.large);
        (!arguments.is_empty()).then(|| {
            format!(
                "Bounds checks are taken to pass: what comes from {} is greater than whatever it is \
                 compared with.",
                arguments_in_words(arguments)
            )
        })
    }

    fn loops(&self) -> Option<String> {
        let places = self.places(|tally| !tally.assumed.ending_loop.is_empty())?;
        Some(format!(
            "A loop that {} would end is taken to run {ASSUMED_ROUNDS} times: at {places}.",
            arguments_in_words(self.assumed_arguments(|assumed| assumed.ending_loop))
        ))
    }

    fn avoided_accesses(&self) -> Option<String> {
        let is_access = |tally: &Tally| tally.global.is_some() || tally.shared.is_some();
        let places = self.places(|tally| is_access(tally) && !tally.assumed.avoiding.is_empty())?;
        Some(format!("Under these assumptions, no thread makes the access at {places}."))
    }

    fn calls(&self) -> Option<String> {
        let places = self.places(|tally| tally.assumed.returns)?;
        Some(format!(
            "A function outside the kernel's section is taken to return, and is not counted: at {places}."
        ))
    }

    fn traps(&self) -> Option<String> {
        let places = self.places(|tally| tally.assumed.passes)?;
        Some(format!("A trap whose condition is unknown is taken not to happen: at {places}."))
    }

    fn rules(&self) -> Option<String> {
        let module = self.setup.kernel.module();
        (module.sm() != MEASURED_SM).then(|| {
            format!(
                "This code for {} is counted with sm_{MEASURED_SM}'s counting rules, the only ones that \
                 were measured.",
                module.target()
            )
        })
    }
}
