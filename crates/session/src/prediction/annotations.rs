//! What a prediction adds to the facts and the gutters.

use cubinscope_api::prediction::{MemorySpace, PredictedCounts, Prediction};
use cubinscope_api::words::{count, share};
use cubinscope_core::profile::Heat;
use cubinscope_protocol::{Cell, Fact, StripFact, Tab, setting};

use super::Predicted;
use super::report::Sum;
use crate::annotations::{Gutter, Panes};
use crate::{RowKey, Session, View};

/// What can be predicted, in the order in which it is worth seeing.
pub(super) const HEATS: [Heat; 3] = [Heat::BankConflicts, Heat::ExcessSectors, Heat::Executed];

pub(crate) const BANK_CONFLICTS: Gutter =
    gutter::<0>("Bank conflicts, predicted without a GPU: shared wavefronts against the ideal");
pub(crate) const EXCESS_SECTORS: Gutter =
    gutter::<1>("Coalescing, predicted without a GPU: global sectors against the ideal");
pub(crate) const EXECUTED: Gutter =
    gutter::<2>("Executions, predicted without a GPU, as a share of the launch's");

/// The gutter for one of [`HEATS`]. Only the chosen one applies, and a measurement outranks it.
const fn gutter<const HEAT: usize>(meaning: &'static str) -> Gutter {
    Gutter {
        id: "predicted",
        title: "Predicted",
        meaning,
        panes: Panes::All,
        width: 7,
        shown_at_first: true,
        gives_way: None,
        applies: |session, view| {
            let heat = session.predicted(view).map(|predicted| session.predicted_heat(&predicted));
            heat == Some(HEATS[HEAT]) && !session.has_measured(view, HEATS[HEAT])
        },
        cell: |session, view, key| {
            let predicted = session.predicted(view)?;
            match HEATS[HEAT] {
                Heat::Executed => executed_cell(&predicted, view, key),
                heat => access_cell(&predicted, view, key, heat),
            }
        },
    }
}

/// The launch's total of each of [`HEATS`], as far as it is known.
pub(super) struct Heats([u64; 3]);

impl Heats {
    pub fn of(prediction: &Prediction) -> Self {
        Self(HEATS.map(|heat| match space_of(heat) {
            Some(space) => {
                Sum::of(prediction.accesses.iter().filter(|access| access.space == space)).excess()
            }
            None => {
                let executed = prediction.instructions.iter().filter_map(|it| it.counts.executed);
                executed.fold(0, u64::saturating_add)
            }
        }))
    }

    fn total(&self, heat: Heat) -> u64 {
        HEATS.iter().position(|&other| other == heat).map_or(0, |position| self.0[position])
    }
}

fn space_of(heat: Heat) -> Option<MemorySpace> {
    match heat {
        Heat::BankConflicts => Some(MemorySpace::Shared),
        Heat::ExcessSectors => Some(MemorySpace::Global),
        Heat::Samples | Heat::Executed => None,
    }
}

impl Session {
    /// The user's choice, or else the first of which there is any.
    pub(super) fn predicted_heat(&self, predicted: &Predicted) -> Heat {
        let chosen = self.setting(setting::HEAT).filter(|heat| HEATS.contains(heat));
        let usual = HEATS.into_iter().find(|&heat| predicted.heats.total(heat) > 0);
        chosen.or(usual).unwrap_or(Heat::Executed)
    }

    pub(crate) fn is_predicted(&self, view: &View) -> bool {
        self.predicted(view).is_some()
    }
}

/// As in a profile, a line counts its own instructions, and not those that were inlined there.
fn own_offsets(view: &View, key: RowKey) -> impl Iterator<Item = u32> {
    let is_own = move |&row: &usize| match key {
        RowKey::Source { file, line } => {
            let innermost = view.origins[row].chain.first();
            innermost.is_some_and(|frame| (frame.at.file, frame.at.line) == (file, line))
        }
        _ => true,
    };
    view.instructions(key).into_iter().filter(is_own).map(|row| view.function.code().offset_of(row))
}

/// A ratio can stand at every call that an access was inlined through, since ratios are not added up.
fn access_cell(predicted: &Predicted, view: &View, key: RowKey, heat: Heat) -> Option<Cell> {
    let space = space_of(heat)?;
    let (prediction, code) = (&predicted.prediction, view.function.code());
    let rows = view.instructions(key).into_iter();
    let accesses = rows.flat_map(|row| prediction.accesses_at(code.offset_of(row)));
    let accesses: Vec<_> = accesses.filter(|access| access.space == space).collect();
    accesses.first()?;
    let sum = Sum::of(accesses);
    Some(Cell {
        text: sum.ratio(),
        meaning: sum.in_words(space, prediction).replace('`', ""),
        percent: bar(sum.excess(), predicted.heats.total(heat)),
        tone: sum.tone(),
        ..Cell::default()
    })
}

fn executed_cell(predicted: &Predicted, view: &View, key: RowKey) -> Option<Cell> {
    let prediction = &predicted.prediction;
    let instructions: Vec<_> =
        own_offsets(view, key).filter_map(|offset| prediction.instruction_at(offset)).collect();
    let counts = instructions.iter().fold(PredictedCounts::ZERO, |sum, it| sum.plus(it.counts));
    let Some(executed) = counts.executed else {
        let unknown = instructions.iter().find(|it| it.counts.executed.is_none())?;
        let what = unknown.waits_for.map_or("data", |position| &prediction.unknowns[position].what);
        let meaning = format!("How often it runs depends on {what}.").replace('`', "");
        return Some(Cell { text: "?".to_owned(), meaning, ..Cell::default() });
    };
    if executed == 0 {
        return None;
    }
    let whole = predicted.heats.total(Heat::Executed);
    let about = if prediction.sampled || prediction.stopped { "about " } else { "" };
    let mut meaning = format!("Predicted: {about}{} {}", count(executed), Heat::Executed.noun());
    if let Some(threads) = counts.active_threads {
        meaning += &format!(", by {} threads each", threads.div_ceil(executed));
    }
    Some(Cell {
        text: share(executed, whole),
        meaning,
        percent: bar(executed, whole),
        tone: Heat::tone(executed, whole),
        ..Cell::default()
    })
}

fn bar(part: u64, whole: u64) -> Option<u8> {
    (part > 0).then(|| (100.0 * part as f64 / whole.max(part) as f64).ceil() as u8)
}

pub(crate) fn fact(session: &Session, view: &View) -> Vec<StripFact> {
    let Some(predicted) = session.predicted(view) else { return Vec::new() };
    let heat = session.predicted_heat(&predicted);
    if session.has_measured(view, heat) {
        return Vec::new();
    }
    let value = format!("{} (predicted)", heat.label().to_lowercase());
    let fact = Fact::new("Gutter", value, "The kernel was run here, without a GPU");
    vec![StripFact::linked(fact, Tab::Prediction)]
}
