//! Which launch the page shows, and its counts on the function on screen.

mod annotations;
mod details;
mod launches;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use self::annotations::{
    BANK_CONFLICTS, EXCESS_SECTORS, EXECUTED, SAMPLES, STALLS, badges, facts,
};
use crate::latest::Latest;
use crate::view::SourceLine;
use crate::{RowKey, Session, View};
use cubinscope_core::Error;
use cubinscope_core::profile::{
    Attribution, Cause, Counter, Counts, Heat, Kind, Launch, MeasuredFunction, Measurement,
    StallGroup, by_kernel,
};
use cubinscope_protocol::{BarPart, setting};

/// How many kernels are searched for one that calls a device function.
const MOST_CALLERS: usize = 64;

#[derive(Default)]
pub(crate) struct ProfileCache {
    /// By launch, and whether its kernel's launches are summed.
    measurement: Latest<(usize, bool), Result<Rc<Measurement>, Arc<Error>>>,
    /// The launches in each row of the list.
    listed: Latest<launches::Order, Vec<Vec<usize>>>,
}

pub(crate) type OverlayCache = Latest<OverlaySettings, Option<Rc<Overlay>>>;

#[derive(PartialEq)]
pub(crate) struct OverlaySettings {
    launch: Option<usize>,
    is_summing: bool,
    attribution: Attribution,
    heat: Option<Heat>,
}

/// A measurement, laid over one function.
pub(crate) struct Overlay {
    measurement: Rc<Measurement>,
    /// The function's position in the measurement.
    function: usize,
    heat: Option<Heat>,
    lines: HashMap<SourceLine, Counts>,
    /// The line and the instruction with the most samples get the longest bars.
    most_line_samples: u64,
    most_instruction_samples: u64,
    causes: Vec<Cause>,
}

impl Session {
    fn is_summing(&self) -> bool {
        self.setting(setting::SUM) == Some(1)
    }

    fn attribution(&self) -> Attribution {
        match self.setting::<String>(setting::INLINE).as_deref() {
            Some(setting::CALL_SITE) => Attribution::CallSite,
            _ => Attribution::OwnLine,
        }
    }

    fn chosen_launch(&self) -> Option<&Launch> {
        self.workspace.launches().get(self.setting::<usize>(setting::LAUNCH)?)
    }

    fn heat_of(&self, measurement: &Measurement) -> Option<Heat> {
        let chosen =
            self.setting::<Heat>(setting::HEAT).filter(|heat| heat.is_in(measurement.measured));
        chosen.or(measurement.usual_heat())
    }

    fn launches_alike(&self, launch: &Launch) -> Vec<&Launch> {
        let all = self.workspace.launches().iter();
        all.filter(|other| other.first_alike == launch.first_alike).collect()
    }

    /// The launch, or its kernel's sum. The latest one is kept.
    fn measurement(&self, launch: &Launch) -> Result<Rc<Measurement>, Arc<Error>> {
        let key =
            if self.is_summing() { (launch.first_alike, true) } else { (launch.index, false) };
        let made = self.profile.measurement.get(key, || {
            let launches =
                if self.is_summing() { self.launches_alike(launch) } else { vec![launch] };
            self.workspace.measure(&launches).map(Rc::new).map_err(Arc::new)
        });
        (*made).clone()
    }

    /// The chosen launch if it ran this function, or else the longest launch that did.
    fn overlay(&self, view: &View) -> Option<Rc<Overlay>> {
        self.workspace.profile_names().next()?;
        let key = OverlaySettings {
            launch: self.setting(setting::LAUNCH),
            is_summing: self.is_summing(),
            attribution: self.attribution(),
            heat: self.setting(setting::HEAT),
        };
        let made = view.cache.overlay.get(key, || {
            let (name, is_kernel) = (view.function.name(), view.function.is_kernel());
            let may_cover =
                |launch: &&Launch| launch.name == name || !is_kernel || launch.kind != Kind::Kernel;
            let kernels = by_kernel(self.workspace.launches().iter().filter(may_cover));
            let longest = kernels.into_iter().filter_map(|launches| {
                launches.into_iter().rev().max_by_key(|launch| launch.duration_ns)
            });
            let mut launches = self
                .chosen_launch()
                .filter(may_cover)
                .into_iter()
                .chain(longest.take(MOST_CALLERS));
            launches.find_map(|launch| Overlay::new(self, view, self.measurement(launch).ok()?))
        });
        (*made).clone()
    }

    pub(crate) fn is_profiled(&self, view: &View) -> bool {
        self.overlay(view).is_some()
    }

    /// The hottest instruction of the hottest line.
    pub(crate) fn hottest_instruction(&self, view: &View) -> Option<usize> {
        let overlay = self.overlay(view)?;
        let heat = overlay.heat?;
        let hottest_line = overlay.lines.iter().max_by_key(|&(at, counts)| (heat.of(counts), *at));
        let candidates = match hottest_line {
            Some((&SourceLine { file, line }, _)) => {
                view.instructions(RowKey::Source { file, line })
            }
            None => (0..view.length).collect(),
        };
        let heat_of = |index| heat.of(&overlay.counts(view, view.key_of_instruction(index)));
        candidates
            .into_iter()
            .rev()
            .max_by_key(|&index| heat_of(index))
            .filter(|&index| heat_of(index) > 0)
    }

    /// For each row of the function, padding included.
    pub(crate) fn samples(&self, view: &View) -> Option<Vec<u64>> {
        let overlay =
            self.overlay(view).filter(|it| it.measurement.measured.has(Counter::Samples))?;
        let counts =
            (0..view.function.len()).map(|row| overlay.counts(view, view.key_of_instruction(row)));
        Some(counts.map(|counts| counts.get(Counter::Samples)).collect())
    }

    pub(crate) fn has_measured(&self, view: &View, heat: Heat) -> bool {
        self.overlay(view).is_some_and(|overlay| heat.is_in(overlay.measurement.measured))
    }

    pub(crate) fn has_heat(&self, view: &View) -> bool {
        self.overlay(view).is_some_and(|overlay| overlay.heat.is_some())
    }
}

impl Overlay {
    fn new(session: &Session, view: &View, measurement: Rc<Measurement>) -> Option<Rc<Self>> {
        let function = measurement.position_of(&view.function)?;
        let lines = measurement.lines(session.attribution()).into_iter().filter_map(|line| {
            let location = line.location?;
            let file = view.files.iter().position(|file| *file == location.file)?;
            Some((SourceLine { file: file as u32, line: location.line }, line.counts))
        });
        let lines: HashMap<_, _> = lines.collect();
        let instructions = measurement.functions[function].instructions.iter();
        let samples = |counts: &Counts| counts.get(Counter::Samples);

        Some(Rc::new(Self {
            function,
            heat: session.heat_of(&measurement),
            most_line_samples: lines.values().map(samples).max().unwrap_or(0),
            most_instruction_samples: instructions.map(|it| samples(&it.counts)).max().unwrap_or(0),
            lines,
            causes: measurement.causes(),
            measurement,
        }))
    }

    fn function(&self) -> &MeasuredFunction {
        &self.measurement.functions[self.function]
    }

    fn most_samples(&self, key: RowKey) -> u64 {
        match key {
            RowKey::Sass { .. } => self.most_instruction_samples,
            _ => self.most_line_samples,
        }
    }

    fn counts(&self, view: &View, key: RowKey) -> Counts {
        if let RowKey::Source { file, line } = key {
            return self.lines.get(&SourceLine { file, line }).copied().unwrap_or_default();
        }
        let (code, rows) = (view.function.code(), view.instructions(key).into_iter());
        rows.filter_map(|row| self.function().counts_at(code.offset_of(row))).sum()
    }
}

const GROUPS: [(StallGroup, &str); 6] = [
    (StallGroup::Memory, "stall-memory"),
    (StallGroup::Shared, "stall-shared"),
    (StallGroup::Compute, "stall-compute"),
    (StallGroup::Sync, "stall-sync"),
    (StallGroup::Fetch, "stall-fetch"),
    (StallGroup::Ready, "stall-ready"),
];

/// The samples by group of reasons, in a bar that `most` samples would fill.
fn stall_bar(counts: &Counts, most: u64) -> Vec<BarPart> {
    let stalls = counts.stalls();
    let part = |(group, class): (StallGroup, &str)| {
        let within = stalls.iter().filter(|(stall, _)| stall.group() == group);
        let samples = within.map(|&(_, samples)| samples).reduce(u64::saturating_add)?;
        Some(BarPart { class: class.to_owned(), length: scaled(samples, most, 1000) })
    };
    GROUPS.into_iter().filter_map(part).collect()
}

/// A part of a whole, from 0 to `full`. It is 0 only for nothing.
fn scaled(part: u64, whole: u64, full: u16) -> u16 {
    let scaled = f64::from(full) * part as f64 / whole.max(1) as f64;
    (scaled.ceil() as u16).min(full)
}
