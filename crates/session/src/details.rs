//! What the page says about a function as a whole, and about each of its panes.

use cubinscope_core::{Error, demangle};
use cubinscope_protocol::{
    Answers, Describe, Fact, FunctionDetails, Pane, PaneDetails, PaneId, Refusal, SourceFile,
    SourceText, StripFact,
};

use crate::annotations::{FACTS, TABS, describe_gutters};
use crate::panes::{self, PaneRows, TextPaneKind};
use crate::sources::Source;
use crate::{Session, View};

/// Even on a phone, a pane shows so many rows under its first.
const NEAR_ROWS: u32 = 4;

impl Answers<Describe> for Session {
    fn answer(&self, Describe { function }: Describe) -> Result<FunctionDetails, Refusal> {
        let view = self.view(function)?;
        let (module, index) = (view.function.module(), view.function.index());
        let missing = Error::NoSuchFunction { image: function.image as usize, function: index };
        let files = (0..view.files.len() as u32).map(|file| self.source_file(&view, file));
        let panes = self.panes_of(&view).into_iter();
        let panes = panes.map(|(pane, blank)| self.pane_details(&view, pane, blank));
        let tabs = TABS.iter().filter(|(_, applies)| applies(self, &view));
        Ok(FunctionDetails {
            summary: self.summary(module, index).ok_or(missing)?,
            demangled: demangle(view.function.name()),
            arch: module.image().gencode().unwrap_or_default(),
            facts: FACTS.iter().flat_map(|facts| facts(self, &view)).collect(),
            files: files.collect::<Result<_, _>>()?,
            panes: panes.collect::<Result<_, _>>()?,
            tabs: tabs.map(|&(tab, _)| tab).collect(),
        })
    }
}

impl Session {
    fn pane_details(
        &self,
        view: &View,
        pane: Pane,
        blank: Option<String>,
    ) -> Result<PaneDetails, Error> {
        let mut details = PaneDetails {
            pane,
            title: panes::title(pane).to_owned(),
            is_shown: self.shows_pane(view, pane),
            is_shown_at_first: panes::is_shown_at_first(view, pane),
            is_minor: TextPaneKind::of(pane).is_some(),
            blank,
            caution: None,
            first_row: 0,
            letters: 0,
            gutters: Vec::new(),
        };
        // A pane that is not shown is not even built.
        if details.is_shown && details.blank.is_none() {
            let rows = self.pane_rows(PaneId { function: view.id, file: Some(0), pane })?;
            details.caution = rows.caution();
            details.first_row = self.first_row(&rows);
            details.letters = rows.letters();
            details.gutters = describe_gutters(self, view, pane);
        }
        Ok(details)
    }

    /// Where the function's work starts, unless its hottest instruction would then be out of view.
    fn first_row(&self, rows: &PaneRows) -> u32 {
        let work = rows.first_work().and_then(|number| rows.row_of(number)).unwrap_or(0) as u32;
        let Some(index) = self.hottest_instruction(&rows.view) else { return work };
        let hottest = rows.tied_to(rows.view.key_of_instruction(index)).focus;
        let is_near = (work..work + NEAR_ROWS).contains(&hottest.start);
        if hottest.is_empty() || is_near { work } else { hottest.start }
    }

    fn source_file(&self, view: &View, file: u32) -> Result<SourceFile, Error> {
        let path = &view.files[file as usize];
        let source = self.source(path);
        let text = match &*source {
            Source::Missing => SourceText::Missing,
            Source::Ambiguous(paths) => SourceText::Ambiguous(paths.clone()),
            Source::Unreadable(error) => SourceText::Unreadable(error.to_string()),
            Source::Found { file: supplied, .. } => SourceText::Found {
                supplied: supplied.path.clone(),
                doubt: source.doubt(view, file),
            },
        };
        let rows =
            self.pane_rows(PaneId { function: view.id, file: Some(file), pane: Pane::SOURCE })?;
        Ok(SourceFile {
            path: path.clone(),
            label: view.file_label(file).to_owned(),
            text,
            first_row: self.first_row(&rows),
            encodings: self.encodings_for(&source),
        })
    }
}

pub(crate) fn member_fact(session: &Session, view: &View) -> Vec<StripFact> {
    let member = &view.function.module().image().member;
    match member {
        Some(path) if session.workspace.images().iter().any(|image| image.member != *member) => {
            vec![Fact::new("In", path.clone(), "The file that holds this code").into()]
        }
        _ => Vec::new(),
    }
}
