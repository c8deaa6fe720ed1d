//! Runs the kernel on screen a slice at a time, so that other queries and a stop can come between.

mod annotations;
mod lanes;
mod report;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use cubinscope_api::prediction::{Argument, ParameterStatus, Prediction};
use cubinscope_core::{LaunchOptions, PredictOptions, PredictionRun};
use cubinscope_protocol::{
    Answers, PaneId, Predict, PredictionStage, PredictionState, Refusal, Tab, given_arguments,
    setting,
};

use self::annotations::Heats;
pub(crate) use self::annotations::{BANK_CONFLICTS, EXCESS_SECTORS, EXECUTED, fact};
use crate::{Session, View};

/// Some hundredths of a second. Most launches end within one.
const SLICE_STEPS: u64 = 200_000;
/// All that a run depends on.
const SETTINGS: [&str; 5] =
    [setting::BLOCK, setting::DYNAMIC_SHARED, setting::GRID, setting::ARGUMENTS, setting::LAUNCH];

/// Those of [`SETTINGS`].
type SettingValues = Vec<Option<String>>;

#[derive(Default)]
pub(crate) struct PredictionCache {
    latest: RefCell<Option<(SettingValues, Run)>>,
    /// It only grows, so that no field of the form goes away while it is typed in.
    wanted_arguments: RefCell<BTreeSet<u32>>,
}

enum Run {
    Refused(String),
    Going { run: Box<PredictionRun>, slices: u32 },
    Ended(Rc<Predicted>),
}

struct Predicted {
    prediction: Prediction,
    heats: Heats,
    is_cancelled: bool,
}

impl Answers<Predict> for Session {
    fn answer(&self, query: Predict) -> Result<PredictionState, Refusal> {
        let Predict { function, file, position, stops } = query;
        let view = self.view(function)?;
        let run = match self.take_run(&view) {
            Some(Run::Ended(predicted)) if predicted.is_cancelled && !stops => self.start(&view),
            Some(Run::Going { run, .. }) if stops => Run::ended(&view, *run, true),
            Some(Run::Going { run, slices }) => Run::advanced(&view, run, slices),
            Some(run) => run,
            None => self.start(&view),
        };
        let stage = match &run {
            Run::Refused(reason) => Err(PredictionStage::Refused(reason.clone())),
            Run::Going { run, slices } => Err(PredictionStage::Running {
                percent: (run.progress() * 100.0) as u8,
                slices: *slices,
            }),
            Run::Ended(predicted) => Ok(predicted.clone()),
        };
        self.keep_run(&view, run);
        let stage = match stage {
            Err(stage) => stage,
            Ok(predicted) => {
                let mut selected = Vec::new();
                if let Some(position) = position {
                    let rows = self.pane_rows(PaneId { function, file, pane: position.pane })?;
                    let key = rows.row_of(position.number).map(|row| rows.key(row));
                    selected.extend(key.into_iter().flat_map(|key| view.instructions(key)));
                }
                PredictionStage::Ended(self.report(&view, &predicted, file, &selected))
            }
        };
        let mut arguments = view.cache.prediction.wanted_arguments.borrow_mut();
        let given = given_arguments(&self.settings).filter_map(|given| given.split_once('='));
        arguments.extend(given.filter_map(|(index, _)| index.parse::<u32>().ok()));
        Ok(PredictionState { arguments: arguments.iter().copied().collect(), stage })
    }
}

impl Session {
    /// The grid and the arguments, read as the command line reads its flags.
    pub(crate) fn predict_options(&self) -> Result<PredictOptions, Refusal> {
        let refusal =
            |what, text: &str, advice| Refusal(format!("{what} cannot be `{text}`: {advice}."));
        let mut options = PredictOptions::default();
        if let Some(grid) = self.settings.get(setting::GRID) {
            options.grid = Some(grid.parse().map_err(|advice| refusal("The grid", grid, advice))?);
        }
        for given in given_arguments(&self.settings) {
            let argument = given.parse::<Argument>();
            options
                .arguments
                .push(argument.map_err(|advice| refusal("An argument", given, advice))?);
        }
        Ok(options)
    }

    /// The run for the settings, if it has ended. While its tab is open, a short one is made at once.
    fn predicted(&self, view: &View) -> Option<Rc<Predicted>> {
        let is_open =
            self.settings.get(setting::DRAWER).is_some_and(|tab| tab == Tab::Prediction.id());
        let run = self.take_run(view).or_else(|| is_open.then(|| self.start(view)))?;
        let predicted =
            if let Run::Ended(predicted) = &run { Some(predicted.clone()) } else { None };
        self.keep_run(view, run);
        predicted
    }

    fn run_settings(&self) -> SettingValues {
        SETTINGS.iter().map(|&name| self.settings.get(name).cloned()).collect()
    }

    fn take_run(&self, view: &View) -> Option<Run> {
        let (settings, run) = view.cache.prediction.latest.take()?;
        (settings == self.run_settings()).then_some(run)
    }

    fn keep_run(&self, view: &View, run: Run) {
        view.cache.prediction.latest.replace(Some((self.run_settings(), run)));
    }

    fn start(&self, view: &View) -> Run {
        let set_up = || -> Result<_, Refusal> {
            let launch =
                LaunchOptions { gpu: None, ..self.launch_options(&self.launch_settings())? };
            Ok(self.workspace.start_prediction(
                &view.function,
                &launch,
                &self.predict_options()?,
            )?)
        };
        match set_up() {
            Ok(run) => Run::advanced(view, Box::new(run), 0),
            Err(Refusal(reason)) => Run::Refused(reason),
        }
    }
}

impl Run {
    fn advanced(view: &View, mut run: Box<PredictionRun>, slices: u32) -> Self {
        if run.advance(SLICE_STEPS) {
            Self::ended(view, *run, false)
        } else {
            Self::Going { run, slices: slices + 1 }
        }
    }

    fn ended(view: &View, run: PredictionRun, is_cancelled: bool) -> Self {
        let prediction = run.finish();
        let parameters = (0..).zip(&prediction.parameters);
        let wanted = parameters.filter(|(_, it)| it.status == ParameterStatus::Wanted);
        view.cache.prediction.wanted_arguments.borrow_mut().extend(wanted.map(|(index, _)| index));
        Self::Ended(Rc::new(Predicted { heats: Heats::of(&prediction), prediction, is_cancelled }))
    }
}
