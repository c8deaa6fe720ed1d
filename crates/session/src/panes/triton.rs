//! The panes of Triton's stages: TTIR, TTGIR and LLVM IR.

use cubinscope_api::TokenKind;
use cubinscope_core::triton::{Stage, StageLine};
use cubinscope_protocol::{Pane, Style};

use super::text::PaneText;
use super::{Presence, TextLine, TextPane, TextPaneKind, style};
use crate::view::{Chain, InlineFrame, SourceLine};
use crate::{Session, View};

/// The pane of `Stage::ALL[STAGE]`.
pub(super) const fn pane<const STAGE: usize>() -> TextPaneKind {
    let stage = Stage::ALL[STAGE];
    TextPaneKind {
        pane: Pane::named(stage.extension()),
        title: stage.title(),
        shown_at_first: |_| false,
        letters: 44..=72,
        presence: |session, view| presence(session, view, Stage::ALL[STAGE]),
        build: |session, view| build(session, view, Stage::ALL[STAGE]),
    }
}

fn presence(session: &Session, view: &View, stage: Stage) -> Presence {
    match session.workspace.stage_beside(view.function.module().image(), stage) {
        Some(_) => Presence::Present,
        None => Presence::Absent,
    }
}

fn build(session: &Session, view: &View, stage: Stage) -> Option<TextPane> {
    let (lines, caution) = match session.workspace.stage(&view.function, stage) {
        Ok(listing) => {
            let listing = listing?;
            let caution = caution(view, &listing.lines, listing.is_tied_by_column);
            (listing.lines, caution.map(str::to_owned))
        }
        Err(error) => (Vec::new(), Some(error.to_string())),
    };
    let text_line = |line: &StageLine| TextLine {
        number: line.number(),
        chain: chain(view, line),
        instructions: line.instructions.clone(),
    };
    // The definitions of TTGIR's layouts are worth seeing, and what stands before LLVM's function is not.
    let heading = lines.iter().find(|line| stage == Stage::Llir && line.chain().next().is_some());
    Some(TextPane {
        lines: lines.iter().map(text_line).collect(),
        first_work: heading.map(StageLine::number),
        caution,
        text: Box::new(StageText(lines)),
    })
}

fn caution(view: &View, lines: &[StageLine], is_tied_by_column: bool) -> Option<&'static str> {
    if lines.iter().all(|line| line.chain().next().is_none()) {
        Some(
            "Nothing here has a location, so nothing is tied to it. `TRITON_DISABLE_LINE_INFO=1` does that.",
        )
    } else if !is_tied_by_column && !view.function.is_empty() {
        Some(
            "Without the `.ptx` beside the cubin, each operation is tied to the SASS of its whole source line.",
        )
    } else {
        None
    }
}

/// A file that no code is left of is not among the view's, and its frames are left out.
fn chain(view: &View, line: &StageLine) -> Chain {
    let frame = |(path, line)| {
        Some(InlineFrame { at: SourceLine { file: view.file_named(path)?, line }, function: None })
    };
    line.chain().filter_map(frame).collect()
}

struct StageText(Vec<StageLine>);

impl PaneText for StageText {
    fn spans(&self, _: &View, line: u32, emit: &mut dyn FnMut(Style, &str)) {
        let Ok(index) = self.0.binary_search_by_key(&line, StageLine::number) else { return };
        self.0[index].tokens(|kind, text| match kind {
            TokenKind::Name => emit(Style::Plain, text),
            _ => emit(style(kind), text),
        });
    }
}
