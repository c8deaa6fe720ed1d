//! What a profile adds to the facts, the gutters and the rows.

use super::{scaled, stall_bar};
use crate::annotations::{Gutter, Panes};
use crate::{RowKey, Session, View};
use cubinscope_core::profile::{Counter, Heat, metric, words};
use cubinscope_protocol::{Badge, Cell, Fact, Pane, StripFact, Tab, Tone};

/// A row with more than a fifth of the launch is marked as hot, and with more than a twentieth as warm.
const HOT_ONE_IN: u64 = 5;
const WARM_ONE_IN: u64 = 20;

pub(crate) const SAMPLES: Gutter =
    heat::<0>("Samples", "How often a warp was found here, as a share of the launch's samples");
pub(crate) const EXECUTED: Gutter =
    heat::<1>("Executed", "The instructions that warps ran here, as a share of the launch's");
pub(crate) const EXCESS_SECTORS: Gutter =
    heat::<2>("Excess", "Global sectors beyond the ideal, as a share of the launch's excess");
pub(crate) const BANK_CONFLICTS: Gutter =
    heat::<3>("Conflicts", "Shared passes beyond the ideal, as a share of the launch's excess");

/// The gutter for one of [`Heat::ALL`]. Only the chosen one applies, so all share an id.
const fn heat<const HEAT: usize>(title: &'static str, meaning: &'static str) -> Gutter {
    Gutter {
        id: "hot",
        title,
        meaning,
        panes: Panes::All,
        width: 6,
        shown_at_first: true,
        gives_way: None,
        applies: |session, view| {
            session.overlay(view).is_some_and(|overlay| overlay.heat == Some(Heat::ALL[HEAT]))
        },
        cell: heat_cell,
    }
}

fn heat_cell(session: &Session, view: &View, key: RowKey) -> Option<Cell> {
    let overlay = session.overlay(view)?;
    let (heat, counts) = (overlay.heat?, overlay.counts(view, key));
    let (part, whole) = (heat.of(&counts), heat.of(&overlay.measurement.total));
    let measured = Heat::ALL.into_iter().filter(|other| other.of(&counts) > 0);
    let figures =
        measured.map(|other| format!("{} {}", words::count(other.of(&counts)), other.noun()));
    if part == 0 {
        return None;
    }
    let stalls = if heat == Heat::Samples {
        stall_bar(&counts, overlay.most_samples(key))
    } else {
        Vec::new()
    };
    Some(Cell {
        text: words::share(part, whole),
        meaning: figures.chain(words::stall_shares(&counts)).collect::<Vec<_>>().join("\n"),
        percent: stalls.is_empty().then(|| scaled(part, whole, 100) as u8),
        bar: stalls,
        tone: match whole / part {
            ..HOT_ONE_IN => Tone::Error,
            HOT_ONE_IN..WARM_ONE_IN => Tone::Warning,
            _ => Tone::Plain,
        },
    })
}

pub(crate) const STALLS: Gutter = Gutter {
    id: "stalls",
    title: "Stalls",
    meaning: "Why warps waited here. The Profile drawer explains the colours",
    panes: Panes::Only(&[Pane::SOURCE, Pane::SASS]),
    width: 8,
    shown_at_first: false,
    gives_way: None,
    applies: |session, view| {
        session.overlay(view).is_some_and(|overlay| {
            overlay.heat == Some(Heat::Samples) && !overlay.measurement.total.stalls().is_empty()
        })
    },
    cell: |session, view, key| {
        let overlay = session.overlay(view)?;
        let counts = overlay.counts(view, key);

        (counts.get(Counter::Samples) > 0).then(|| Cell {
            meaning: words::stall_shares(&counts).collect::<Vec<_>>().join("\n"),
            bar: stall_bar(&counts, overlay.most_samples(key)),
            ..Cell::default()
        })
    },
};

pub(crate) fn facts(session: &Session, view: &View) -> Vec<StripFact> {
    let Some(overlay) = session.overlay(view) else { return Vec::new() };
    let measurement = &overlay.measurement;
    let fact =
        |label, value, meaning| StripFact::linked(Fact::new(label, value, meaning), Tab::Profile);
    let first = match measurement.duration_ns().filter(|_| overlay.function == 0) {
        Some(duration) => {
            fact("Duration", words::duration(duration), "As the profiler measured it")
        }
        None => fact("Profile", measurement.launch().short_name(), "The launch that is shown"),
    };
    let achieved = measurement.number(metric::ACHIEVED_OCCUPANCY).filter(|_| overlay.function == 0);
    let achieved = achieved.map(|percent| {
        fact(
            "Achieved occupancy",
            format!("{percent:.0}%"),
            "The warps that were resident, on average",
        )
    });
    [first].into_iter().chain(achieved).collect()
}

/// Marks both ends of each long wait.
pub(crate) fn badges(session: &Session, view: &View, key: RowKey) -> Vec<Badge> {
    let (RowKey::Sass { offset, .. }, Some(overlay)) = (key, session.overlay(view)) else {
        return Vec::new();
    };
    let here = overlay.causes.iter().filter(|cause| cause.function == overlay.function);
    let badges = here.filter(|_| overlay.heat == Some(Heat::Samples)).filter_map(|cause| {
        let (text, tone) = if cause.waiter == offset {
            (format!("waits for {:04x}", cause.awaited[0]), Tone::Plain)
        } else if cause.awaited.contains(&offset) {
            ("likely cause".into(), Tone::Warning)
        } else {
            return None;
        };
        let meaning = overlay.measurement.explain(cause).replace('`', "");
        Some(Badge { text, meaning, tone, tab: Some(Tab::Profile), ..Badge::default() })
    });
    let mut badges: Vec<_> = badges.collect();
    badges.dedup_by(|a, b| a.text == b.text);
    badges
}
