//! A finished prediction as the drawer shows it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::BlockSizeFrom;
use cubinscope_api::prediction::{
    AccessCost, MemorySpace, PredictedAccess, Prediction, sides_in_words,
};
use cubinscope_api::words::count;
use cubinscope_core::own_frame;
use cubinscope_protocol::{AccessPicture, AccessRow, HeatChoice, PredictionReport, Tone};

use super::annotations::HEATS;
use super::{Predicted, lanes};
use crate::{Session, View};

const MOST_ROWS: usize = 100;
/// From this many tenths of the ideal on, a cost is coloured, and from the second it is alarming.
const NOTABLE: u64 = 15;
const ALARMING: u64 = 40;

/// Some accesses to one space, added up.
#[derive(Default)]
pub(super) struct Sum {
    /// `None` if no cost is known.
    cost: Option<AccessCost>,
    /// What the first one waits for that is unknown, or known only at its best.
    waits_for: Option<usize>,
    has_unknown_cost: bool,
}

impl Sum {
    pub fn of<'a>(accesses: impl IntoIterator<Item = &'a PredictedAccess>) -> Self {
        let mut sum = Self::default();
        for access in accesses {
            sum.waits_for = sum.waits_for.or(access.waits_for);
            sum.has_unknown_cost |= access.cost.is_none();
            if let Some(cost) = access.cost {
                let total = sum.cost.get_or_insert_default();
                total.actual = total.actual.saturating_add(cost.actual);
                total.ideal = total.ideal.saturating_add(cost.ideal);
                total.estimate |= cost.estimate;
            }
        }
        sum
    }

    pub fn excess(&self) -> u64 {
        self.cost.map_or(0, |cost| cost.actual.saturating_sub(cost.ideal))
    }

    /// The ratio to the ideal, in tenths.
    fn tenths(&self) -> Option<u64> {
        let cost = self.cost?;
        Some((10.0 * cost.actual as f64 / cost.ideal.max(1) as f64).round() as u64)
    }

    /// The signs are those of the command line.
    fn sign(&self) -> &'static str {
        match (self.waits_for, self.cost) {
            (Some(_), _) => "≥",
            (_, Some(cost)) if cost.estimate => "~",
            _ => "",
        }
    }

    pub fn ratio(&self) -> String {
        match self.tenths().filter(|_| !self.has_unknown_cost) {
            None => "?".to_owned(),
            Some(tenths) if tenths % 10 == 0 => format!("{}{}×", self.sign(), tenths / 10),
            Some(tenths) => format!("{}{}.{}×", self.sign(), tenths / 10, tenths % 10),
        }
    }

    pub fn tone(&self) -> Tone {
        match self.tenths().unwrap_or(0) {
            ALARMING.. => Tone::Error,
            NOTABLE.. => Tone::Warning,
            _ => Tone::Plain,
        }
    }

    fn amount(&self, space: MemorySpace) -> String {
        self.cost.map_or(format!("? {}s", space.unit()), |cost| {
            format!("{}{}", self.sign(), units(cost.actual, space))
        })
    }

    pub fn in_words(&self, space: MemorySpace, prediction: &Prediction) -> String {
        let known = self.cost.map(|cost| {
            format!("Predicted: {}, against an ideal of {}.", self.amount(space), count(cost.ideal))
        });
        let waiting = self.waits_for.map(|position| {
            let subject = if self.cost.is_some() { "Whether it is more" } else { "The cost" };
            format!("{subject} depends on {}.", prediction.unknowns[position].what)
        });
        Vec::from_iter(known.into_iter().chain(waiting)).join(" ")
    }
}

pub(super) fn units(number: u64, space: MemorySpace) -> String {
    format!("{} {}{}", count(number), space.unit(), if number == 1 { "" } else { "s" })
}

/// Greater for an access that is more worth seeing.
fn interest(access: &PredictedAccess) -> impl Ord + use<> {
    (Sum::of([access]).excess(), access.example.is_some(), Reverse(access.offset))
}

impl Session {
    /// `selected` are rows of the function.
    pub(super) fn report(
        &self,
        view: &View,
        predicted: &Predicted,
        file_on_show: Option<u32>,
        selected: &[usize],
    ) -> PredictionReport {
        let (prediction, code) = (&predicted.prediction, view.function.code());
        let in_selection =
            selected.iter().flat_map(|&row| prediction.accesses_at(code.offset_of(row)));
        let drawn = (in_selection.max_by_key(|access| interest(access)))
            .or_else(|| prediction.accesses.iter().max_by_key(|access| interest(access)))
            .map(|access| access.offset);
        let mut accesses = rows(view, prediction, file_on_show, drawn);
        let unlisted = accesses.len().saturating_sub(MOST_ROWS) as u32;
        accesses.truncate(MOST_ROWS);
        let pictures = drawn.into_iter().flat_map(|offset| prediction.accesses_at(offset));
        let chosen = self.predicted_heat(predicted);
        let heats = HEATS.iter().map(|&heat| HeatChoice {
            name: heat.name().to_owned(),
            label: heat.label().to_owned(),
            is_chosen: heat == chosen,
        });
        PredictionReport {
            grid: sides_in_words(prediction.grid.0),
            block: sides_in_words(prediction.block.0),
            verdict: verdict(prediction),
            is_cancelled: predicted.is_cancelled,
            heats: heats.collect(),
            accesses,
            unlisted,
            assumptions: prediction.assumptions.clone(),
            pictures: pictures
                .map(|access| picture(view, prediction, access, file_on_show))
                .collect(),
        }
    }
}

fn verdict(prediction: &Prediction) -> String {
    let mut titles = Vec::new();
    for finding in &prediction.findings {
        if !titles.contains(&finding.code.title()) {
            titles.push(finding.code.title());
        }
    }
    let is_whole = prediction.unknowns.is_empty() && !prediction.stopped;
    let found = match (titles.is_empty(), is_whole) {
        (false, _) => format!("Predicted: {}.", titles.join(", ")),
        (true, true) => {
            "No bank conflict, uncoalesced access or divergence is predicted.".to_owned()
        }
        (true, false) => "Nothing was found in what could be predicted.".to_owned(),
    };
    let stop = if prediction.stopped { "Stopped early. " } else { "" };
    let guess = match prediction.block_size_from {
        BlockSizeFrom::Assumed => " The block size is a guess, so give your own.",
        _ => "",
    };
    format!("{stop}{found}{guess}")
}

/// The user's own line of an instruction, or else its offset, and its mnemonic.
fn place_and_mnemonic(view: &View, offset: u32, file_on_show: Option<u32>) -> (String, String) {
    let code = view.function.code();
    let row = code.index_at(offset);
    let chain = row.and_then(|row| view.origins.get(row)).map_or(&[][..], |origin| &origin.chain);
    let own = own_frame(chain.iter().map(|frame| view.files[frame.at.file as usize].as_str()));
    let place = own.map(|own| view.line_label(chain[own].at, file_on_show));
    let mnemonic = row.and_then(|row| code.get(row)?.mnemonic());
    (
        place.unwrap_or_else(|| format!("{offset:#06x}")),
        mnemonic.map(|mnemonic| mnemonic.to_string()).unwrap_or_default(),
    )
}

fn rows(
    view: &View,
    prediction: &Prediction,
    file_on_show: Option<u32>,
    drawn: Option<u32>,
) -> Vec<AccessRow> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for access in &prediction.accesses {
        let names = place_and_mnemonic(view, access.offset, file_on_show);
        groups.entry((names, access.space, access.cost.is_some())).or_default().push(access);
    }
    let mut rows = Vec::new();
    for (((place, mnemonic), space, _), accesses) in groups {
        let Some(worst) = accesses.iter().max_by_key(|access| interest(access)) else { continue };
        let sum = Sum::of(accesses.iter().copied());
        let row = AccessRow {
            offset: worst.offset,
            place,
            mnemonic,
            cost: sum.amount(space),
            ratio: sum.ratio(),
            tone: sum.tone(),
            is_drawn: accesses.iter().any(|access| Some(access.offset) == drawn),
        };
        rows.push((sum.excess(), row));
    }
    rows.sort_by_key(|(excess, row)| (Reverse(*excess), row.offset));
    rows.into_iter().map(|(_, row)| row).collect()
}

fn picture(
    view: &View,
    prediction: &Prediction,
    access: &PredictedAccess,
    file_on_show: Option<u32>,
) -> AccessPicture {
    let (place, mnemonic) = place_and_mnemonic(view, access.offset, file_on_show);
    let name = format!("`{mnemonic}` at {place}, in {} memory", access.space.name());
    let waits_for = access.waits_for.map(|position| &prediction.unknowns[position].what);
    let Some(trace) = &access.example else {
        let what = waits_for.map_or("data", String::as_str);
        let caption = format!("{name}: where its lanes go depends on {what}.");
        return AccessPicture { caption, plots: Vec::new(), remedy: None };
    };
    let [x, y, z] = trace.block;
    let mut caption = format!("{name}: warp {} of block ({x},{y},{z}).", trace.warp);
    if let Some(what) = waits_for {
        caption += &format!(" It is drawn at its best alignment, which depends on {what}.");
    }
    let is_conflict = access.space == MemorySpace::Shared && trace.cost.actual > trace.cost.ideal;
    let remedy = prediction.remedy_at(access.offset).filter(|_| is_conflict);
    AccessPicture {
        caption,
        plots: lanes::plots(trace, access.space, remedy),
        remedy: remedy.map(|remedy| remedy.message.clone()),
    }
}
