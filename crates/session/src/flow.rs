//! Live registers and control flow, as the page shows them.

mod arrows;
mod fold;
mod graph;
mod lanes;
mod links;
mod live;
mod pressure;

use cubinscope_protocol::{self as protocol, Canvas, Drawing, Pane};

pub(crate) use links::{next_traced, trace_badges};
pub(crate) use pressure::{LIVE, peak_fact};

use crate::panes::PaneRows;
use crate::{Session, Spot, View};

/// A column of the SASS pane that is drawn, and runs on through the rows of labels.
pub(crate) struct DrawnGutter {
    /// The name of its setting, which is part of links.
    id: &'static str,
    title: &'static str,
    meaning: &'static str,
    shown_at_first: bool,
    /// Its width in characters and its units, if it has anything to draw for this function.
    measure: fn(&View) -> Option<(u8, Canvas)>,
    pub draw: fn(&Session, &PaneRows, usize) -> Drawing,
}

/// From left to right, after the other gutters.
const DRAWN: [DrawnGutter; 2] = [lanes::LANES, arrows::ARROWS];

impl DrawnGutter {
    fn is_shown(&self, session: &Session) -> bool {
        session.setting(self.id).map_or(self.shown_at_first, |value: u8| value != 0)
    }
}

pub(crate) fn shown_drawings(session: &Session, sheet: &PaneRows) -> Vec<&'static DrawnGutter> {
    let shown = DRAWN.iter().filter(|gutter| sheet.pane == Pane::Sass && gutter.is_shown(session));
    shown.filter(|gutter| (gutter.measure)(&sheet.view).is_some()).collect()
}

pub(crate) fn describe_drawings(session: &Session, view: &View) -> Vec<protocol::Gutter> {
    let describe = |gutter: &DrawnGutter| {
        let (width, canvas) = (gutter.measure)(view)?;
        Some(protocol::Gutter {
            id: gutter.id.to_owned(),
            pane: Pane::Sass,
            title: gutter.title.to_owned(),
            meaning: gutter.meaning.to_owned(),
            width,
            shown: gutter.is_shown(session),
            canvas: Some(canvas),
        })
    };
    DRAWN.iter().filter_map(describe).collect()
}

/// Whether the roles of any of its registers are known.
fn has_registers(view: &View) -> bool {
    view.listing.code().has_tables()
        && (0..view.length).any(|row| !view.listing.flow().writes(row).is_empty())
}

/// The instruction of a SASS row, or for a label the one below.
fn instruction_of(sheet: &PaneRows, row: usize) -> usize {
    match sheet.spot(row) {
        Spot::Sass { index, .. } => index,
        Spot::Source { .. } | Spot::Ptx { .. } => 0,
    }
}

/// The file and line that speak best for an instruction: the innermost in the file on show, or else the outermost.
fn line_of(sheet: &PaneRows, index: usize) -> Option<(u32, u32)> {
    let chain = sheet.view.chain(sheet.view.ties[index].chain);
    let step = chain.iter().find(|step| Some(step.file) == sheet.file).or(chain.last())?;
    Some((step.file, step.line))
}

fn mnemonic(view: &View, index: usize) -> &'static str {
    view.listing
        .code()
        .get(index)
        .and_then(|found| found.mnemonic())
        .map_or("unknown", |found| found.name())
}

/// A source line's text, or without one the name of its file.
fn quote(session: &Session, view: &View, (file, line): (u32, u32), most: usize) -> String {
    let text = session.source_line(&view.files[file as usize], line);
    shorten(text.as_deref().map_or(view.file_label(file), str::trim), most)
}

fn shorten(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
    }
}
