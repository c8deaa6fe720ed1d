//! Windows of rows, with their colours and annotations.

use cubinscope_protocol::{Answers, ListRows, Refusal, Row, Span, Style, Window};

use crate::annotations::{BADGES, shown_gutters};
use crate::panes::PaneRows;
use crate::{Session, Spot};

/// A generated source can have a line of megabytes, which no browser lays out in time.
const LONGEST_ROW: usize = 2000;

impl Answers<ListRows> for Session {
    fn answer(&self, ListRows { listing, rows }: ListRows) -> Result<Window<Row>, Refusal> {
        let sheet = self.sheet(listing)?;
        let view = &sheet.view;
        let gutters = shown_gutters(self, view, sheet.pane);
        let drawn = super::flow::shown_drawings(self, &sheet);
        let lines: Vec<_> =
            sheet.file.into_iter().flat_map(|file| view.lines_with_code(file)).collect();
        Ok(Window::of(sheet.len(), rows, |row| {
            let (spot, spans) = (sheet.spot(row), spans(&sheet, row));
            let is_padding = matches!(spot, Spot::Sass { index, .. } if index >= view.length);
            let drawings = drawn.iter().map(|gutter| (gutter.draw)(self, &sheet, row)).collect();
            if sheet.is_label(row) {
                let cells = vec![None; gutters.len()];
                return Row { spans, cells, drawings, faint: is_padding, ..Row::default() };
            }
            let line = sheet.file.and_then(|file| view.line_in(file, spot));
            let band = line.and_then(|line| lines.binary_search(&line).ok());
            Row {
                place: Some(sheet.place(row)),
                spans,
                band: band.map(|band| band as u32),
                cells: gutters.iter().map(|gutter| (gutter.cell)(self, view, spot)).collect(),
                drawings,
                badges: BADGES.iter().flat_map(|badges| badges(self, view, spot)).collect(),
                class: class(&sheet, spot).map(str::to_owned),
                origin: origin(&sheet, row),
                target: sheet.target(row),
                faint: is_padding || matches!(spot, Spot::Source { .. }) && band.is_none(),
            }
        }))
    }
}

fn spans(sheet: &PaneRows, row: usize) -> Vec<Span> {
    let (mut spans, mut room) = (Vec::new(), Some(LONGEST_ROW));
    sheet.spans(row, &mut |style, text| {
        let Some(left) = room.filter(|_| !text.is_empty()) else { return };
        room = left.checked_sub(text.len());
        let text = &text[..text.floor_char_boundary(left)];
        match spans.last_mut() {
            Some(Span(last, joined)) if *last == style => *joined += text,
            _ => spans.push(Span(style, text.to_owned())),
        }
    });
    if room.is_none() {
        spans.push(Span(Style::Comment, "…".to_owned()));
    }
    spans
}

fn class(sheet: &PaneRows, spot: Spot) -> Option<&'static str> {
    let Spot::Sass { index, .. } = spot else { return None };
    Some(sheet.view.listing.code().get(index)?.class()?.name())
}

/// Says in words what the colour says, at each change of line.
fn origin(sheet: &PaneRows, row: usize) -> Option<String> {
    let innermost = |row| {
        let step = sheet.view.chain_of(sheet.spot(row)).first()?;
        Some((step.file, step.line))
    };
    let (file, line) = innermost(row)?;
    if row > 0 && !sheet.is_label(row - 1) && innermost(row - 1) == Some((file, line)) {
        return None;
    }
    Some(match sheet.file == Some(file) {
        true => format!("line {line}"),
        false => format!("{}:{line}", sheet.view.file_label(file)),
    })
}
