//! Which launch the page shows, and its counts on the function on screen.

mod annotations;
mod details;
mod launches;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use cubinscope_protocol::BarPart;

pub(crate) use self::annotations::{
    BANK_CONFLICTS, EXCESS_SECTORS, EXECUTED, SAMPLES, STALLS, badges, facts,
};
use crate::{Session, Spot, View};
use cubinscope_core::Error;
use cubinscope_core::profile::{
    Attribution, Cause, Counter, Counts, Heat, Kind, Launch, MeasuredFunction, Measurement,
    StallGroup, by_kernel,
};

/// How many kernels are searched for one that calls a device function.
const MOST_CALLERS: usize = 64;

/// A measurement, laid over one function.
struct Overlay {
    measurement: Rc<Measurement>,
    /// The function's position in the measurement.
    function: usize,
    heat: Option<Heat>,
    /// By position in [`View::files`] and line.
    lines: HashMap<(u32, u32), Counts>,
    /// The samples of the line and of the instruction that have most, which get the longest bars.
    most_samples: [u64; 2],
    causes: Vec<Cause>,
}

impl Session {
    fn is_summing(&self) -> bool {
        self.setting("sum") == Some(1)
    }

    fn attribution(&self) -> Attribution {
        match self.setting::<String>("inline").as_deref() {
            Some("call-site") => Attribution::CallSite,
            _ => Attribution::OwnLine,
        }
    }

    fn chosen_launch(&self) -> Option<&Launch> {
        self.workspace.launches().get(self.setting::<usize>("launch")?)
    }

    fn heat_of(&self, measurement: &Measurement) -> Option<Heat> {
        let chosen = self.setting::<Heat>("heat").filter(|heat| heat.is_in(measurement.measured));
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
        let made = self.memo.keyed(key, || {
            let launches = if key.1 { self.launches_alike(launch) } else { vec![launch] };
            self.workspace.measure(&launches).map(Rc::new).map_err(Arc::new)
        });
        (*made).clone()
    }

    /// The chosen launch if it ran this function, or else the longest launch that did.
    fn overlay(&self, view: &View) -> Option<Rc<Overlay>> {
        self.workspace.profile_names().next()?;
        let key = (
            self.setting::<usize>("launch"),
            self.is_summing(),
            self.attribution(),
            self.setting::<Heat>("heat"),
        );
        let made = view.memo.keyed(key, || {
            let (name, is_kernel) = (view.listing.name(), view.listing.is_kernel());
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

    pub(crate) fn has_heat(&self, view: &View) -> bool {
        self.overlay(view).is_some_and(|overlay| overlay.heat.is_some())
    }
}

impl Overlay {
    fn new(session: &Session, view: &View, measurement: Rc<Measurement>) -> Option<Rc<Self>> {
        let function = measurement.position_of(&view.listing)?;
        let lines = measurement.lines(session.attribution()).into_iter().filter_map(|line| {
            let location = line.location?;
            let file = view.files.iter().position(|file| *file == location.file)?;
            Some(((file as u32, location.line), line.counts))
        });
        let lines: HashMap<_, _> = lines.collect();
        let instructions = measurement.functions[function].instructions.iter();
        let samples = |counts: &Counts| counts.get(Counter::Samples);
        let most_samples =
            [lines.values().map(samples).max(), instructions.map(|it| samples(&it.counts)).max()];
        Some(Rc::new(Self {
            function,
            heat: session.heat_of(&measurement),
            lines,
            most_samples: most_samples.map(Option::unwrap_or_default),
            causes: measurement.causes(),
            measurement,
        }))
    }

    fn function(&self) -> &MeasuredFunction {
        &self.measurement.functions[self.function]
    }

    fn counts(&self, view: &View, spot: Spot) -> Counts {
        if let Spot::Source { file, line } = spot {
            return self.lines.get(&(file, line)).copied().unwrap_or_default();
        }
        let (code, rows) = (view.listing.code(), view.instructions(spot).into_iter());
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
