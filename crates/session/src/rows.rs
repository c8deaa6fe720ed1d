//! Windows of rows, with their colours and annotations.

use cubinscope_protocol::{Answers, ListRows, Pane, PaneRow, Refusal, Span, Style, Window};

use crate::annotations::{BADGES, shown_gutters};
use crate::panes::PaneRows;
use crate::{RowKey, Session, View};

/// A generated source can have a line of megabytes, which no browser lays out in time.
const LONGEST_ROW: usize = 1000;

impl Answers<ListRows> for Session {
    fn answer(&self, query: ListRows) -> Result<Window<PaneRow>, Refusal> {
        let rows = self.pane_rows(query.pane)?;
        let view = &rows.view;
        let gutters = shown_gutters(self, view, rows.pane);
        let drawn = crate::flow::shown_drawings(self, &rows);
        let indentation = rows.shared_indentation();
        let lines: Vec<_> =
            rows.file.into_iter().flat_map(|file| view.lines_with_code(file)).collect();
        Ok(Window::of(rows.len(), query.rows, |row| {
            let (key, spans) = (rows.key(row), spans(&rows, row, indentation));
            let is_padding = matches!(key, RowKey::Sass { index, .. } if index >= view.length);
            let drawings = drawn.iter().map(|gutter| (gutter.draw)(self, &rows, row)).collect();
            if rows.is_label(row) {
                return PaneRow {
                    spans,
                    cells: vec![None; gutters.len()],
                    drawings,
                    badges: crate::loops::label_badges(view, key),
                    target: Some(rows.position(row)),
                    faint: is_padding,
                    ..PaneRow::default()
                };
            }
            let line = rows.file.and_then(|file| view.line_in(file, key));
            let band = line.and_then(|line| lines.binary_search(&line).ok());
            PaneRow {
                position: Some(rows.position(row)),
                spans,
                band: band.map(|band| band as u32).or_else(|| self.statement_band(view, key)),
                cells: gutters.iter().map(|gutter| (gutter.cell)(self, view, key)).collect(),
                drawings,
                badges: BADGES.iter().flat_map(|badges| badges(self, view, key)).collect(),
                class: class(view, key).map(str::to_owned),
                origin: origin(&rows, row),
                target: rows.target(row),
                faint: is_padding || rows.pane == Pane::SOURCE && band.is_none(),
            }
        }))
    }
}

/// A row's text, without as much of `indentation` as it starts with.
fn spans(rows: &PaneRows, row: usize, mut indentation: &str) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let mut length = 0;
    rows.shown_spans(row, &mut |style, text| {
        let same =
            text.bytes().zip(indentation.bytes()).take_while(|(one, other)| one == other).count();
        indentation = if same == text.len() { &indentation[same..] } else { "" };
        let text = &text[same..];
        let shown = &text[..text.floor_char_boundary(LONGEST_ROW.saturating_sub(length))];
        length += text.len();
        match spans.last_mut() {
            _ if shown.is_empty() => {}
            Some(last) if last.style == style => last.text += shown,
            _ => spans.push(Span { style, text: shown.to_owned() }),
        }
    });
    if length > LONGEST_ROW {
        spans.push(Span { style: Style::Comment, text: "…".to_owned() });
    }
    spans
}

fn class(view: &View, key: RowKey) -> Option<&'static str> {
    let RowKey::Sass { index, .. } = key else { return None };
    Some(view.function.code().get(index)?.class()?.name())
}

/// Says in words what the colour says, at each change of line.
fn origin(rows: &PaneRows, row: usize) -> Option<String> {
    let innermost = |row| Some(rows.view.chain_of(rows.key(row)).first()?.at);
    let at = innermost(row)?;
    if row > 0 && !rows.is_label(row - 1) && innermost(row - 1) == Some(at) {
        return None;
    }
    Some(rows.view.line_label(at, rows.file))
}
