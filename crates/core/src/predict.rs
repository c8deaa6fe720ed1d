//! A profile without a GPU: runs a launch in the emulator, and says what that counted and assumed.

mod accesses;
mod arguments;
mod assumptions;
mod counts;
mod findings;
mod remedies;
mod unknowns;

use std::sync::Arc;

use cubinscope_api::prediction::{Argument, GridShape, Prediction};
use cubinscope_api::words::counted;
use cubinscope_api::{BlockSizeFrom, ImageKind, Target};
use cubinscope_emulate::{self as emulate, Outcome, Predictor, Program};

pub(crate) use self::findings::PREDICTED_CODES;
use self::unknowns::Unknowns;
use crate::{Error, Function, Launch, LaunchOptions, Workspace, demangle, short_name};

/// The architecture on which the rules for counting were measured.
const MEASURED_SM: u32 = 90;

/// What the user says about a launch, beyond what its occupancy needs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PredictOptions {
    /// The default is that of a profile, or else one block.
    pub grid: Option<GridShape>,
    /// Of two with one index, the later counts.
    pub arguments: Vec<Argument>,
    /// The default is [`Self::MOST_STEPS`].
    pub most_steps: Option<u64>,
}

impl PredictOptions {
    /// A few seconds' worth.
    pub const MOST_STEPS: u64 = 50_000_000;
}

#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    #[error("`{0}` is a device function. Choose a kernel that calls it.")]
    NotAKernel(String),
    #[error("Only a cubin can be run, and this is {0}.")]
    NotACubin(&'static str),
    #[error("Code for {0} cannot be run: only instructions for sm_70 and later have semantics.")]
    Architecture(Target),
    #[error("`{kernel}` has {}, so there is no argument {index}. The first has index 0.", counted(*count, "parameter"))]
    NoSuchArgument { kernel: String, index: usize, count: u32 },
    #[error("Argument {index} of `{kernel}` has {}, {reason}.", counted(*bytes, "byte"))]
    Misfit { kernel: String, index: usize, bytes: u32, reason: String },
    #[error(transparent)]
    Launch(#[from] Error),
}

/// A prediction under way. Drop it to cancel.
pub struct PredictionRun {
    setup: Setup,
    predictor: Predictor,
}

/// What was settled before the run.
struct Setup {
    kernel: Function,
    program: Arc<Program>,
    launch: Launch,
    emulated: emulate::Launch,
    is_grid_assumed: bool,
    most_steps: u64,
}

/// What a run counted.
pub(crate) struct Counted {
    setup: Setup,
    outcome: Outcome,
}

impl Function {
    /// Why it cannot be predicted, whatever the launch.
    pub fn why_unpredictable(&self) -> Option<PredictError> {
        let module = self.module();
        if module.image().kind == ImageKind::Ptx {
            Some(PredictError::NotACubin("PTX"))
        } else if !cubinscope_semantics::covers(module.sm()) {
            Some(PredictError::Architecture(module.target()))
        } else if module.cubin().is_none() {
            Some(PredictError::NotACubin("a listing, which lacks the parameters and constants"))
        } else if !self.is_kernel() {
            Some(PredictError::NotAKernel(short_name(self.name())))
        } else {
            None
        }
    }
}

impl Workspace {
    /// Sets up a run of the launch that [`launch`](Self::launch) settles on.
    pub fn start_prediction(
        &self,
        kernel: &Function,
        launch: &LaunchOptions,
        options: &PredictOptions,
    ) -> Result<PredictionRun, PredictError> {
        if let Some(error) = kernel.why_unpredictable() {
            return Err(error);
        }
        let launch = self.launch(kernel, launch)?;
        let program = Arc::new(kernel.program().ok_or(PredictError::NotACubin("none"))?);
        let grid = options.grid.map(|grid| grid.0).or(launch.grid());
        let cluster = kernel.module().unmeasured_resources(kernel.index()).cluster;
        let emulated = emulate::Launch {
            grid: grid.or(cluster).unwrap_or([1; 3]).map(|side| side.max(1)),
            block: launch.block().0.map(|side| side.max(1)),
            dynamic_shared: (!launch.lacks_dynamic_shared())
                .then(|| launch.dynamic_shared() as u32),
            arguments: arguments::encode(kernel, &program, &options.arguments)?,
        };
        let predictor = Predictor::new(program.clone(), emulated.clone());
        let setup = Setup {
            kernel: kernel.fresh(),
            program,
            launch,
            emulated,
            is_grid_assumed: grid.is_none(),
            most_steps: options.most_steps.unwrap_or(PredictOptions::MOST_STEPS),
        };
        Ok(PredictionRun { setup, predictor })
    }
}

impl PredictionRun {
    /// Takes about so many more steps. Gives true once the launch has ended or the budget is spent.
    pub fn advance(&mut self, steps: u64) -> bool {
        let limit = self.predictor.steps().saturating_add(steps).min(self.setup.most_steps);
        self.predictor.advance_to(limit) || self.predictor.steps() >= self.setup.most_steps
    }

    /// From 0 to 1: the share of the blocks that have ended, or of the budget if that is more.
    pub fn progress(&self) -> f64 {
        let (ended, all) = self.predictor.blocks();
        let spent = self.predictor.steps() as f64 / self.setup.most_steps.max(1) as f64;
        spent.max(ended as f64 / all.max(1) as f64).min(1.0)
    }

    /// What has been counted so far. Before the end, it says that it stopped.
    pub fn finish(self) -> Prediction {
        Counted { setup: self.setup, outcome: self.predictor.finish() }.describe()
    }

    pub(crate) fn run_to_end(mut self) -> Counted {
        self.advance(u64::MAX);
        Counted { setup: self.setup, outcome: self.predictor.finish() }
    }

    /// Whether the block's shape is known as far as the kernel cares. A launch bound gives only a number.
    pub(crate) fn knows_block(&self) -> bool {
        match self.setup.launch.block_size_from() {
            BlockSizeFrom::Assumed => false,
            BlockSizeFrom::LaunchBounds => self.setup.missing_axis().is_none(),
            _ => true,
        }
    }
}

impl Setup {
    /// An axis of `threadIdx` that the kernel reads, although the block is flat.
    fn missing_axis(&self) -> Option<char> {
        let is_flat = self.emulated.block[1..] == [1, 1];
        let mut axes = [(1, 'y'), (2, 'z')].into_iter();
        axes.find(|&(axis, _)| is_flat && self.program.reads_thread_index(axis)).map(|axis| axis.1)
    }
}

impl Counted {
    fn is_sampled(&self) -> bool {
        (self.outcome.sampled_blocks as u64) < self.setup.emulated.blocks()
    }

    fn is_stopped(&self) -> bool {
        self.outcome.ended_blocks < self.outcome.sampled_blocks
    }

    fn offset_of(&self, row: usize) -> u32 {
        self.setup.kernel.code().offset_of(row)
    }

    fn describe(&self) -> Prediction {
        let Setup { kernel, launch, emulated, .. } = &self.setup;
        let mut unknowns = Unknowns::default();
        let accesses = self.accesses(&mut unknowns);
        let instructions = self.instructions(&mut unknowns);
        let unknowns = unknowns.describe(kernel);
        Prediction {
            image: kernel.module().image().index,
            arch: kernel.module().image().arch,
            name: kernel.name().to_owned(),
            demangled: demangle(kernel.name()),
            rules: Target::baseline(MEASURED_SM),
            grid: GridShape(emulated.grid),
            block: launch.block(),
            block_size_from: launch.block_size_from(),
            parameters: self.parameters(&unknowns),
            sampled: self.is_sampled(),
            stopped: self.is_stopped(),
            steps: self.outcome.steps,
            assumptions: self.assumptions(),
            unknowns,
            lines: counts::by_line(kernel, &instructions),
            instructions,
            accesses,
            remedies: self.remedies(),
            findings: self.findings(),
        }
    }
}
