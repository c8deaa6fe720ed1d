//! Finds all that is tied to a place, in the three panes.

use cubinscope_protocol::{Answers, Frame, Pane, PaneId, Refusal, Select, Selection};

use crate::names::Name;
use crate::summary::summarise;
use crate::view::Step;
use crate::{Session, Spot, View};
use cubinscope_core::{PathMatch, match_path};

impl Answers<Select> for Session {
    fn answer(&self, Select { function, file, place }: Select) -> Result<Selection, Refusal> {
        let view = self.view(function)?;
        let sheet = |pane, file| self.sheet(PaneId { function, file, pane });
        let named = file.as_deref().and_then(|path| view.file_named(path));
        let asked = named.or((!view.files.is_empty()).then_some(0));
        // A line of another file says nothing about this one.
        let place =
            place.filter(|place| place.pane != Pane::Source || file.is_none() || named.is_some());
        let origin = place.map(|place| sheet(place.pane, asked)).transpose()?;
        let spot = origin
            .zip(place)
            .and_then(|(sheet, place)| Some(sheet.spot(sheet.row_of(place.number)?)));
        let Some(spot) = spot else {
            let summary = summarise(self, &view, None).text;
            return Ok(Selection { file: asked, summary, ..Selection::default() });
        };

        let chain = view.chain_of(spot);
        let is_asked = |step: &Step| Some(step.file) == asked;
        let file =
            chain.last().filter(|_| !chain.iter().any(is_asked)).map(|step| step.file).or(asked);
        let code = view.listing.code();
        let offsets = view.instructions(spot).into_iter().map(|index| code.offset_of(index));
        let summary = summarise(self, &view, Some(spot));
        Ok(Selection {
            file,
            place,
            rows: [
                sheet(Pane::Source, file)?.runs(file.and_then(|file| view.line_in(file, spot))),
                sheet(Pane::Ptx, file)?.runs(view.ptx_lines_of(spot)),
                sheet(Pane::Sass, file)?.runs(offsets),
            ],
            chain: chain.iter().map(frame).collect(),
            summary: summary.text,
            elsewhere: summary.elsewhere,
        })
    }
}

fn frame(step: &Step) -> Frame {
    Frame {
        file: step.file,
        line: step.line,
        function: step.function.as_deref().map(|name| Name::new(name).short),
    }
}

impl View {
    /// The file with this recorded path, or with one that ends like it.
    pub fn file_named(&self, path: &str) -> Option<u32> {
        match match_path(path, self.files.iter().map(String::as_str)) {
            PathMatch::Missing => None,
            PathMatch::One(file) => Some(file as u32),
            PathMatch::Ambiguous(files) => {
                let exact = files.iter().find(|&&file| self.files[file] == path);
                Some(*exact.or(files.first())? as u32)
            }
        }
    }

    /// The PTX lines that a row stands for, in rising order.
    pub fn ptx_lines_of(&self, spot: Spot) -> Vec<u32> {
        match spot {
            Spot::Source { file, line } => {
                let is_it = |step: &Step| (step.file, step.line) == (file, line);
                let lines =
                    self.ptx_lines.iter().filter(|(_, chain)| self.chain(*chain).iter().any(is_it));
                lines.map(|(number, _)| *number).collect()
            }
            Spot::Ptx { line } => vec![line],
            Spot::Sass { index, .. } => self.ties[index].ptx_line.into_iter().collect(),
        }
    }
}
