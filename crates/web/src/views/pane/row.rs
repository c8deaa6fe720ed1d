//! One row: its gutter, its coloured text, and where it came from.

use std::ops::Range;
use std::rc::Rc;

use cubinscope_protocol::{Badge, Pane, PaneRow, Position, Span, Style};
use yew::prelude::*;

use super::columns::GutterColumn;
use super::{drawing, gutter};
use crate::controls::tone_class;
use crate::state::{Action, Move};

/// The number of `.band-N` classes in the style sheet.
const BAND_COLOURS: u32 = 7;
/// A wider one might fill a narrow pane, so a row may wrap after it.
const WIDEST_HELD_INDENT: usize = 12;

#[derive(PartialEq, Properties)]
pub struct RowProps {
    pub pane: Pane,
    pub index: u32,
    pub row: PaneRow,
    pub selected: bool,
    /// The width of the line number or offset.
    pub digits: usize,
    pub columns: Rc<[GutterColumn]>,
    /// Lower-case text to highlight.
    pub needle: AttrValue,
    /// Gets the place to select, and whether it is a jump.
    pub go: Callback<(Position, bool)>,
    pub act: Callback<Action>,
}

pub fn id(pane: Pane, index: u32) -> String {
    format!("{}-{index}", pane.name())
}

pub fn number(position: Position) -> String {
    match position.pane {
        Pane::SASS => format!("{:04x}", position.number),
        _ => position.number.to_string(),
    }
}

#[component]
pub fn RowView(props: &RowProps) -> Html {
    let RowProps { pane, index, row, selected, digits, columns, needle, go, act } = props;
    let work = row.class.as_ref().map(|class| format!("work-{class}"));
    let offset =
        row.position.filter(|_| *pane == Pane::SASS).map(|position| position.number.to_string());
    let band = row.band.map(|band| format!("band band-{}", band % BAND_COLOURS));
    let onclick = row.position.or(row.target).map(|position| go.reform(move |_| (position, false)));
    html! {
        <div
            id={id(*pane, *index)}
            class={classes!("row", band, work, row.faint.then_some("faint"))}
            role="row"
            aria-rowindex={(index + 1).to_string()}
            aria-selected={selected.to_string()}
            {onclick}
        >
            <span class="gutter" role="gridcell">
                <span class="number">{format!("{:>digits$}", row.position.map(number).unwrap_or_default())}</span>
                {gutter::cells(columns, &row.cells)}
                {drawing::cells(columns, row, act)}
            </span>
            <span class={classes!("body", hanging_indent(row, *pane))} role="gridcell">
                <span class="text" data-offset={offset}>{text(row, needle, go, act)}</span>
                for entry in &row.badges { {badge(entry, act)} }
            </span>
            if let Some(origin) = &row.origin {
                <span class="origin" role="gridcell" title={origin.clone()}><span>{origin}</span></span>
            }
        </div>
    }
}

/// The class that indents the rest of a wrapped row further than its start.
fn hanging_indent(row: &PaneRow, pane: Pane) -> &'static str {
    let first = row.spans.first().map_or("", |span| &span.text);
    let blanks = first.chars().take_while(char::is_ascii_whitespace);
    match blanks.map(|blank| if blank == '\t' { 4 } else { 1 }).sum() {
        _ if pane == Pane::SASS => "hang-8",
        0..4 => "hang-4",
        4..8 => "hang-8",
        8..12 => "hang-12",
        _ => "hang-16",
    }
}

/// A click goes on to the row, so it selects the row as well.
fn badge(badge: &Badge, act: &Callback<Action>) -> Html {
    let Badge { text, meaning, tone, tab, subject, class } = badge.clone();
    let act = act.clone();
    let onclick = tab.map(|tab| {
        Callback::from(move |_| {
            if let Some((name, value)) = &subject {
                act.emit(Action::Go(Move::set(name, value)));
            }
            act.emit(Action::Go(Move::open_tab(tab)));
        })
    });
    let class = match class {
        Some(work) => classes!("aside", format!("work-{work}")),
        None => classes!("badge", tone_class(tone), tab.is_some().then_some("more")),
    };
    html! { <span {class} title={meaning} {onclick}>{text}</span> }
}

fn text(
    row: &PaneRow,
    needle: &str,
    go: &Callback<(Position, bool)>,
    act: &Callback<Action>,
) -> Html {
    let matches = matches(row, needle);
    let mut start = 0;
    let spans = row.spans.iter().map(|Span { style, text }| {
        let content = highlight(text, start, &matches);
        let is_indent = start == 0 && text.len() <= WIDEST_HELD_INDENT && text.trim().is_empty();
        start += text.len();
        match (style, row.target) {
            (Style::Plain, _) if is_indent => html! { <span class="indent">{content}</span> },
            (Style::Plain, _) => content,
            (Style::Target, Some(target)) => {
                let onclick = go.reform(move |event: MouseEvent| {
                    event.prevent_default();
                    event.stop_propagation();
                    (target, true)
                });
                html! { <a class="label" href="#" tabindex="-1" {onclick}>{content}</a> }
            }
            // The click goes on to the row.
            (Style::TraceableRegister | Style::TraceablePredicate, _) => {
                let trace = Move::trace(text, row.position.map_or(0, |position| position.number));
                let onclick = act.reform(move |_| Action::Go(trace.clone()));
                html! { <span class={classes!(class(*style), "traceable")} {onclick}>{content}</span> }
            }
            _ => html! { <span class={class(*style)}>{content}</span> },
        }
    });
    spans.collect()
}

/// Where the needle occurs in the row's whole text. A match can cover several spans.
fn matches(row: &PaneRow, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    let text: String = row.spans.iter().map(|span| span.text.to_ascii_lowercase()).collect();
    text.match_indices(needle).map(|(start, _)| start..start + needle.len()).collect()
}

/// Marks the parts of a span that lie in a match. The span begins at `start` in its row.
fn highlight(text: &str, start: usize, matches: &[Range<usize>]) -> Html {
    let inside = |position: usize| position.saturating_sub(start).min(text.len());
    let (mut pieces, mut done) = (Vec::new(), 0);
    for found in matches.iter().map(|found| inside(found.start)..inside(found.end)) {
        if !found.is_empty() {
            pieces
                .push(html! { <>{&text[done..found.start]}<mark>{&text[found.clone()]}</mark></> });
            done = found.end;
        }
    }
    let rest = html! { {&text[done..]} };
    if pieces.is_empty() { rest } else { pieces.into_iter().chain([rest]).collect() }
}

fn class(style: Style) -> &'static str {
    match style {
        Style::Plain => "plain",
        Style::Comment => "comment",
        Style::Note => "comment note",
        Style::Keyword => "keyword",
        Style::Type => "type",
        Style::Directive => "directive",
        Style::String => "string",
        Style::Number => "literal",
        Style::Opcode => "opcode",
        Style::Modifier => "modifier",
        Style::Register | Style::TraceableRegister => "register",
        Style::Predicate | Style::TraceablePredicate => "predicate",
        Style::Builtin => "builtin",
        Style::Label | Style::Target => "label",
        Style::Unknown => "unknown",
    }
}
