//! The Pseudo-code pane. Without line info it stands where the source would, and its statements give the colours.

use cubinscope_api::words::counted;
use cubinscope_core::SourceText;
use cubinscope_protocol::{Pane, Style};

use super::text::PaneText;
use super::{Presence, TextLine, TextPane, TextPaneKind};
use crate::highlight::Highlighted;
use crate::{RowKey, Session, View};

const NAME: Pane = Pane::named("pseudo");

pub(super) const PANE: TextPaneKind = TextPaneKind {
    pane: NAME,
    title: "Pseudo-code",
    shown_at_first: |view| view.files.is_empty(),
    letters: 44..=84,
    presence,
    build,
};

fn presence(_: &Session, view: &View) -> Presence {
    match view.function.why_no_pseudo() {
        None => Presence::Present,
        Some(_) if view.function.is_empty() || !view.files.is_empty() => Presence::Absent,
        Some(reason) => Presence::Blank(reason),
    }
}

fn build(_: &Session, view: &View) -> Option<TextPane> {
    if view.function.why_no_pseudo().is_some() {
        return None;
    }
    let (pseudo, code) = (view.function.pseudo(), view.function.code());
    let blank = |number| TextLine { number, chain: Default::default(), instructions: Vec::new() };
    let mut lines: Vec<_> = (1..=pseudo.text.lines().count() as u32).map(blank).collect();
    let mut bands = vec![None; view.function.len()];
    for (band, statement) in (0..).zip(&pseudo.statements) {
        let line = &mut lines[statement.line as usize - 1];
        for row in statement.offsets.iter().filter_map(|&offset| code.index_at(offset)) {
            line.instructions.push(row as u32);
            // The last instruction is the one that the others lead up to.
            line.chain = view.origins[row].chain.clone();
            bands[row] = Some(band);
        }
    }
    view.cache.panes.statement_bands.get_or_init(|| bands);
    let is_heading = |line: &str| line.starts_with("__global__") || line.starts_with("__device__");
    let mut caution =
        "Reconstructed from the SASS. It is not the source, and its names are made up.".to_owned();
    if pseudo.unlifted > 0 {
        caution += &format!(" Left as SASS: {}.", counted(pseudo.unlifted, "instruction"));
    }
    Some(TextPane {
        lines: lines.into(),
        first_work: pseudo.text.lines().position(is_heading).map(|index| index as u32 + 1),
        caution: Some(caution),
        text: Box::new(Highlighted::new("", SourceText::new(pseudo.text))),
    })
}

impl PaneText for Highlighted {
    fn spans(&self, _: &View, line: u32, emit: &mut dyn FnMut(Style, &str)) {
        Highlighted::spans(self, line, emit);
    }
}

impl Session {
    /// The colour of a row by its statement, where there are no source lines to give one.
    pub(crate) fn statement_band(&self, view: &View, key: RowKey) -> Option<u32> {
        if !view.files.is_empty() || !self.shows_pane(view, NAME) {
            return None;
        }
        self.build_text_pane(view, NAME)?;
        let bands = view.cache.panes.statement_bands.get()?;
        view.instructions(key).into_iter().find_map(|row| bands[row])
    }
}
