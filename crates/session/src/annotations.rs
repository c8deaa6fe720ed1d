//! What features add to a function's view: facts, gutters, badges and tabs. The page draws whatever is listed here.

use cubinscope_protocol::{self as protocol, Badge, Cell, Pane, StripFact, Tab};

use crate::panes::TextPaneKind;
use crate::{RowKey, Session, View};

/// The strip above the panes, from left to right.
pub(crate) const FACTS: &[fn(&Session, &View) -> Vec<StripFact>] = &[
    super::resources::facts,
    super::flow::peak_fact,
    super::occupancy::fact,
    super::profile::facts,
    super::findings::fact,
    super::prediction::fact,
    // Last, since it can be long.
    super::details::member_fact,
];

/// The columns beside the rows, from left to right.
const GUTTERS: &[Gutter] = &[
    super::mix::GUTTER,
    super::flow::LIVE,
    super::profile::SAMPLES,
    super::profile::EXECUTED,
    super::profile::EXCESS_SECTORS,
    super::profile::BANK_CONFLICTS,
    super::profile::STALLS,
    super::prediction::EXECUTED,
    super::prediction::EXCESS_SECTORS,
    super::prediction::BANK_CONFLICTS,
    // Last, since it belongs to the text.
    super::control::GUTTER,
];

type Applies = fn(&Session, &View) -> bool;

/// The drawer's tabs from left to right, each with whether it has anything to say about a function.
pub(crate) const TABS: &[(Tab, Applies)] = &[
    (Tab::Profile, Session::is_profiled),
    (Tab::Metrics, Session::is_profiled),
    (Tab::Findings, is_machine_code),
    (Tab::Prediction, |_, view| view.function.is_kernel() && !view.function.is_empty()),
    (Tab::Occupancy, |_, view| view.function.is_kernel()),
    (Tab::Registers, |_, view| super::flow::has_registers(view)),
    (Tab::Graph, is_machine_code),
    (Tab::Resources, is_machine_code),
    (Tab::Mix, is_machine_code),
    (Tab::Inlined, |_, view| super::inlined::has_calls(view)),
];

fn is_machine_code(_: &Session, view: &View) -> bool {
    !view.function.is_empty()
}

type Badges = fn(&Session, &View, RowKey) -> Vec<Badge>;

/// What follows a row's text. Each is asked about every row on screen, in every pane.
pub(crate) const BADGES: &[Badges] = &[
    super::findings::badges,
    super::flow::trace_badges,
    super::profile::badges,
    super::loops::line_badges,
    super::mix::width_badges,
];

/// A column beside the rows, which the user can show and hide.
pub(crate) struct Gutter {
    /// The name of its setting, which is part of links.
    pub id: &'static str,
    /// One short word.
    pub title: &'static str,
    pub meaning: &'static str,
    pub panes: Panes,
    /// In characters.
    pub width: u8,
    pub shown_at_first: bool,
    /// In a narrow pane it gives way to the code, the lowest number first. With `None` it stays.
    pub gives_way: Option<u8>,
    /// Whether it has anything to say about this function.
    pub applies: Applies,
    pub cell: fn(&Session, &View, RowKey) -> Option<Cell>,
}

/// Which panes have a gutter.
pub(crate) enum Panes {
    All,
    Only(&'static [Pane]),
}

impl Session {
    /// Whether the user asked to show a gutter or to hide it.
    pub(crate) fn asked_for_gutter(&self, id: &str) -> Option<bool> {
        self.setting::<u8>(id).map(|value| value != 0)
    }
}

impl Gutter {
    fn is_shown(&self, session: &Session) -> bool {
        session.asked_for_gutter(self.id).unwrap_or(self.shown_at_first)
    }

    fn is_in(&self, session: &Session, view: &View, pane: Pane) -> bool {
        let has_pane = match self.panes {
            Panes::All => true,
            Panes::Only(panes) => panes.contains(&pane),
        };
        has_pane && (self.applies)(session, view)
    }
}

pub(crate) fn shown_gutters(session: &Session, view: &View, pane: Pane) -> Vec<&'static Gutter> {
    GUTTERS
        .iter()
        .filter(|gutter| gutter.is_shown(session) && gutter.is_in(session, view, pane))
        .collect()
}

pub(crate) fn describe_gutters(
    session: &Session,
    view: &View,
    pane: Pane,
) -> Vec<protocol::Gutter> {
    let mut described = Vec::new();
    for gutter in GUTTERS.iter().filter(|gutter| gutter.is_in(session, view, pane)) {
        // The panes between the two ends are narrow.
        let is_narrow = TextPaneKind::of(pane).is_some();
        let gives_way = gutter.gives_way.or(is_narrow.then_some(u8::MAX));
        let is_asked_for = session.asked_for_gutter(gutter.id).is_some();
        described.push(protocol::Gutter {
            id: gutter.id.to_owned(),
            title: gutter.title.to_owned(),
            meaning: gutter.meaning.to_owned(),
            width: gutter.width,
            is_shown: gutter.is_shown(session),
            gives_way: gives_way.filter(|_| !is_asked_for),
            canvas: None,
        });
    }
    if pane == Pane::SASS {
        described.extend(super::flow::describe_drawings(session, view));
    }
    described
}
