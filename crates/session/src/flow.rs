//! Live registers and control flow, as the page shows them.

mod arrows;
mod fold;
mod graph;
mod lanes;
mod links;
mod live;
mod pressure;

use cubinscope_protocol::{self as protocol, Canvas, Drawing, Pane, Stroke};
use cubinscope_sass::Register;
use std::cell::OnceCell;

pub(crate) use links::{next_traced, trace_badges};
pub(crate) use pressure::{LIVE, peak_fact};

use crate::latest::Latest;
use crate::panes::PaneRows;
use crate::view::SourceLine;
use crate::{RowKey, Session, View};

#[derive(Default)]
pub(crate) struct FlowCache {
    arrows: OnceCell<arrows::Arrows>,
    lanes: OnceCell<lanes::Lanes>,
    demands: OnceCell<pressure::Demands>,
    /// By register and instruction.
    trace: Latest<(Register, usize), links::Trace>,
    layout: Latest<graph::Shape, graph::Layout>,
}

/// A column of the SASS pane that is drawn, and runs on through the rows of labels.
pub(crate) struct DrawnGutter {
    /// The name of its setting, which is part of links.
    id: &'static str,
    title: &'static str,
    meaning: &'static str,
    shown_at_first: bool,
    gives_way: Option<u8>,
    /// Its width in characters and its units, if it has anything to draw for this function.
    measure: fn(&View) -> Option<(u8, Canvas)>,
    pub draw: fn(&Session, &PaneRows, usize) -> Drawing,
}

/// From left to right, after the other gutters.
const DRAWN: [DrawnGutter; 2] = [lanes::LANES, arrows::ARROWS];

impl DrawnGutter {
    fn is_shown(&self, session: &Session) -> bool {
        session.asked_for_gutter(self.id).unwrap_or(self.shown_at_first)
    }
}

pub(crate) fn shown_drawings(session: &Session, pane_rows: &PaneRows) -> Vec<&'static DrawnGutter> {
    let shown =
        DRAWN.iter().filter(|gutter| pane_rows.pane == Pane::SASS && gutter.is_shown(session));
    shown.filter(|gutter| (gutter.measure)(&pane_rows.view).is_some()).collect()
}

pub(crate) fn describe_drawings(session: &Session, view: &View) -> Vec<protocol::Gutter> {
    let describe = |gutter: &DrawnGutter| {
        let (width, canvas) = (gutter.measure)(view)?;
        Some(protocol::Gutter {
            id: gutter.id.to_owned(),

            title: gutter.title.to_owned(),
            meaning: gutter.meaning.to_owned(),
            width,
            is_shown: gutter.is_shown(session),
            gives_way: gutter.gives_way.filter(|_| session.asked_for_gutter(gutter.id).is_none()),
            canvas: Some(canvas),
        })
    };
    DRAWN.iter().filter_map(describe).collect()
}

/// Whether the roles of any of its registers are known.
pub(crate) fn has_registers(view: &View) -> bool {
    view.function.code().has_tables()
        && (0..view.length).any(|row| !view.function.flow().writes(row).is_empty())
}

/// The instruction of a SASS row, or for a label the one below.
fn instruction_of(pane_rows: &PaneRows, row: usize) -> usize {
    match pane_rows.key(row) {
        RowKey::Sass { index, .. } => index,
        RowKey::Source { .. } | RowKey::Text { .. } => 0,
    }
}

/// The file and line that speak best for an instruction: the innermost in the file on show, or else the outermost.
fn line_of(pane_rows: &PaneRows, index: usize) -> Option<SourceLine> {
    let chain = &pane_rows.view.origins[index].chain;
    Some(chain.iter().find(|frame| Some(frame.at.file) == pane_rows.file).or(chain.last())?.at)
}

/// Leaves out the paths that are empty.
fn strokes<const N: usize>(classes: [&str; N], paths: [String; N]) -> Vec<Stroke> {
    let drawn = classes.into_iter().zip(paths).filter(|(_, path)| !path.is_empty());
    drawn.map(|(class, path)| Stroke { class: class.to_owned(), path }).collect()
}

fn mnemonic(view: &View, index: usize) -> &'static str {
    view.function
        .code()
        .get(index)
        .and_then(|found| found.mnemonic())
        .map_or("unknown", |found| found.name())
}

/// A source line's text, or without one the name of its file.
fn quote(
    session: &Session,
    view: &View,
    SourceLine { file, line }: SourceLine,
    most: usize,
) -> String {
    let text = session.source_line(&view.files[file as usize], line);
    shorten(text.as_deref().map_or(view.file_label(file), str::trim), most)
}

fn shorten(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
    }
}
