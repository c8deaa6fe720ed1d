//! When a check predicts a kernel's counts, which takes about as long as all else that it does.

use cubinscope_api::{BlockSizeFrom, Finding, FindingCode};

use super::CheckOptions;
use crate::predict::{Counted, PREDICTED_CODES};
use crate::{Function, Launch, LaunchOptions, PredictOptions, Workspace};

/// Without a gate, ratios are all that matters, and they show early.
const STEPS_WITHOUT_GATE: u64 = 300_000;
/// In more bytes of images than this, a launch bound alone is no reason to predict.
const SMALL_WORKSPACE: u64 = 16 << 20;

impl CheckOptions {
    fn gates_a_prediction(&self) -> bool {
        PREDICTED_CODES.iter().any(|code| self.deny.contains(code))
    }
}

/// What a prediction adds to the measurements of one kernel.
#[derive(Default)]
pub struct Predicted {
    pub findings: Vec<Finding>,
    /// The codes that it looked for, each with the number of instructions that it could not judge.
    pub unjudged: Vec<(FindingCode, usize)>,
    /// Why it cannot rule out a code that no profile has measured.
    pub doubts: Vec<(FindingCode, Doubt)>,
}

pub enum Doubt {
    /// It ends the sentence "it is not predicted, since".
    NotRun(String),
    /// Giving arguments would remove it.
    Arguments(String),
    Other(String),
}

impl Predicted {
    /// Whether a finding that the other build lacks is gone, and has not just become unknown.
    pub(crate) fn sees_as_much_as(&self, other: &Self, code: FindingCode) -> bool {
        let unjudged =
            |it: &Self| it.unjudged.iter().find(|entry| entry.0 == code).map(|entry| entry.1);
        unjudged(self).zip(unjudged(other)).is_some_and(|(own, other)| own <= other)
    }
}

impl Workspace {
    /// A measurement outranks a prediction, so this leaves out what an open profile can show.
    pub fn predicted(&self, kernel: &Function, options: &CheckOptions) -> Predicted {
        let mut codes = PREDICTED_CODES.to_vec();
        codes.retain(|&code| !self.is_measured(kernel, code));
        let mut predicted = Predicted::default();
        if codes.is_empty() {
            return predicted;
        }
        let counted = match self.predict_for_check(kernel, options) {
            Ok(counted) => counted,
            Err(reason) => {
                predicted
                    .doubts
                    .extend(codes.into_iter().map(|code| (code, Doubt::NotRun(reason.clone()))));
                return predicted;
            }
        };
        predicted.findings = counted.findings();
        predicted.findings.retain(|finding| codes.contains(&finding.code));
        for code in codes {
            let needs_arguments = counted.blocker(code).is_some_and(|it| it.is_only_arguments());
            match counted.doubt(code) {
                Some(doubt) if needs_arguments => {
                    predicted.doubts.push((code, Doubt::Arguments(doubt)))
                }
                Some(doubt) => predicted.doubts.push((code, Doubt::Other(doubt))),
                None => {}
            }
            predicted.unjudged.push((code, counted.blockers(code).count()));
        }
        predicted
    }

    /// Runs the kernel if its block size is known.
    fn predict_for_check(
        &self,
        kernel: &Function,
        options: &CheckOptions,
    ) -> Result<Counted, String> {
        const UNKNOWN_BLOCK: &str = "the block size is not known; give it with --block-size";
        if kernel.why_unpredictable().is_some() {
            return Err("only cubins for sm_70 and later can be run".to_owned());
        }
        let shape = LaunchOptions { gpu: None, ..options.launch };
        let launch = self.launch(kernel, &shape).ok();
        let from = launch.as_ref().map_or(BlockSizeFrom::User, Launch::block_size_from);
        let is_gated = options.gates_a_prediction();
        let is_large = || {
            self.images().iter().map(|image| image.size).fold(0, u64::saturating_add)
                > SMALL_WORKSPACE
        };
        if from == BlockSizeFrom::Assumed
            || from == BlockSizeFrom::LaunchBounds && !is_gated && is_large()
        {
            return Err(UNKNOWN_BLOCK.to_owned());
        }
        if launch.is_some_and(|launch| launch.failure().is_some()) {
            return Err("it cannot be launched in this way".to_owned());
        }
        let usual = if is_gated { PredictOptions::MOST_STEPS } else { STEPS_WITHOUT_GATE };
        let most_steps = options.predict.most_steps.or(Some(usual));
        let run = self.start_prediction(
            kernel,
            &shape,
            &PredictOptions { most_steps, ..options.predict.clone() },
        );
        let run = run.map_err(|error| {
            format!("the launch does not fit: {error}").trim_end_matches('.').to_owned()
        })?;
        if run.knows_block() { Ok(run.run_to_end()) } else { Err(UNKNOWN_BLOCK.to_owned()) }
    }
}
