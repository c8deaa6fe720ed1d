//! What features add to a function's view: facts, gutters and badges. The page draws whatever is listed here.

use cubinscope_protocol::{self as protocol, Badge, Cell, Fact, Pane};

use crate::{Session, Spot, View};

/// The strip above the panes, from left to right.
pub(crate) const FACTS: &[fn(&Session, &View) -> Vec<Fact>] = &[
    super::resources::facts,
    super::flow::peak_fact,
    super::occupancy::fact,
    super::profile::facts,
    super::findings::fact,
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
    // Last, since it belongs to the text.
    super::control::GUTTER,
];

type Badges = fn(&Session, &View, Spot) -> Vec<Badge>;

/// What follows a row's text. Each is asked about every row on screen, in all three panes.
pub(crate) const BADGES: &[Badges] =
    &[super::findings::badges, super::flow::trace_badges, super::profile::badges];

/// A column beside the rows, which the user can show and hide.
pub(crate) struct Gutter {
    /// The name of its setting, which is part of links.
    pub id: &'static str,
    /// One short word.
    pub title: &'static str,
    pub meaning: &'static str,
    pub panes: &'static [Pane],
    /// In characters.
    pub width: u8,
    pub shown_at_first: bool,
    /// Whether it has anything to say about this function.
    pub applies: fn(&Session, &View) -> bool,
    pub cell: fn(&Session, &View, Spot) -> Option<Cell>,
}

impl Gutter {
    fn is_shown(&self, session: &Session) -> bool {
        session.setting(self.id).map_or(self.shown_at_first, |value: u8| value != 0)
    }
}

pub(crate) fn shown_gutters(session: &Session, view: &View, pane: Pane) -> Vec<&'static Gutter> {
    let shown =
        GUTTERS.iter().filter(|gutter| gutter.panes.contains(&pane) && gutter.is_shown(session));
    shown.filter(|gutter| (gutter.applies)(session, view)).collect()
}

pub(crate) fn describe_gutters(session: &Session, view: &View) -> Vec<protocol::Gutter> {
    let gutters = GUTTERS.iter().filter(|gutter| (gutter.applies)(session, view));
    let each = gutters.flat_map(|gutter| gutter.panes.iter().map(move |&pane| (gutter, pane)));
    each.map(|(gutter, pane)| protocol::Gutter {
        id: gutter.id.to_owned(),
        pane,
        title: gutter.title.to_owned(),
        meaning: gutter.meaning.to_owned(),
        width: gutter.width,
        shown: gutter.is_shown(session),
        canvas: None,
    })
    .chain(super::flow::describe_drawings(session, view))
    .collect()
}
