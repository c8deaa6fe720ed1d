//! One row: its gutter, its coloured text, and where it came from.

use std::ops::Range;
use std::rc::Rc;

use cubinscope_protocol::{Badge, Pane, Place, Row, Span, Style, Tone};
use yew::prelude::*;

use super::columns::Column;
use super::{drawing, gutter};
use crate::app::Action;
use crate::drawer;
use crate::format::tone_class;

/// The number of `.band-N` classes in the style sheet.
const BAND_COLOURS: u32 = 7;

#[derive(PartialEq, Properties)]
pub struct RowProps {
    pub pane: Pane,
    pub index: u32,
    pub row: Row,
    pub selected: bool,
    /// The width of the line number or offset.
    pub digits: usize,
    pub columns: Rc<[Column]>,
    /// Lower-case text to highlight.
    pub needle: AttrValue,
    /// Gets the place to select, and whether it is a jump.
    pub go: Callback<(Place, bool)>,
    pub act: Callback<Action>,
}

pub fn id(pane: Pane, index: u32) -> String {
    format!("{}-{index}", super::class(pane))
}

pub fn number(place: Place) -> String {
    match place.pane {
        Pane::Sass => format!("{:04x}", place.number),
        _ => place.number.to_string(),
    }
}

#[component]
pub fn RowView(props: &RowProps) -> Html {
    let RowProps { pane, index, row, selected, digits, columns, needle, go, act } = props;
    let work = row.class.as_ref().map(|class| format!("work-{class}"));
    let offset = row.place.filter(|_| *pane == Pane::Sass).map(|place| place.number.to_string());
    let band = row.band.map(|band| format!("band band-{}", band % BAND_COLOURS));
    let onclick = row.place.map(|place| go.reform(move |_| (place, false)));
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
                <span class="number">{format!("{:>digits$}", row.place.map(number).unwrap_or_default())}</span>
                {gutter::cells(columns, &row.cells)}
                {drawing::cells(columns, row, act)}
            </span>
            <span class="text" role="gridcell" data-offset={offset}>{text(row, needle, go, act)}</span>
            if let Some(first) = row.badges.iter().find(|badge| badge.tone != Tone::Plain) {
                <span class="flag" aria-hidden="true">{badge(&flag(first), act)}</span>
            }
            if !row.badges.is_empty() {
                <span class="badges" role="gridcell">{for row.badges.iter().map(|entry| badge(entry, act))}</span>
            }
            if let Some(origin) = &row.origin {
                <span class="origin" role="gridcell" title={origin.clone()}><span>{origin}</span></span>
            }
        </div>
    }
}

/// What stays in view when a long row pushes its badges out.
fn flag(badge: &Badge) -> Badge {
    let meaning = format!("{}. {}", badge.text, badge.meaning);
    Badge { text: "!".to_owned(), meaning, ..badge.clone() }
}

/// A click goes on to the row, so it selects the row as well.
fn badge(Badge { text, meaning, tone, tab }: &Badge, act: &Callback<Action>) -> Html {
    let onclick = tab.clone().map(|tab| act.reform(move |_| Action::Go(drawer::open(&tab))));
    let class = classes!("badge", tone_class(*tone), tab.is_some().then_some("more"));
    html! { <span {class} title={meaning.clone()} {onclick}>{text}</span> }
}

fn text(row: &Row, needle: &str, go: &Callback<(Place, bool)>, act: &Callback<Action>) -> Html {
    let matches = matches(row, needle);
    let mut start = 0;
    let spans = row.spans.iter().map(|Span(style, text)| {
        let content = highlight(text, start, &matches);
        start += text.len();
        match (style, row.target) {
            (Style::Plain, _) => content,
            (Style::Target, Some(target)) => {
                let onclick = go.reform(move |event: MouseEvent| {
                    event.prevent_default();
                    event.stop_propagation();
                    (target, true)
                });
                html! { <a class="label" href="#" tabindex="-1" {onclick}>{content}</a> }
            }
            // The click goes on to the row. `RZ` and `PT` hold nothing to trace.
            (Style::Register | Style::Predicate, _)
                if let Some(Place { pane: Pane::Sass, number }) = row.place
                    && !text.ends_with(['Z', 'T']) =>
            {
                let name = text.clone();
                let onclick = act.reform(move |_| drawing::trace(&name, number));
                html! { <span class={classes!(class(*style), "traceable")} {onclick}>{content}</span> }
            }
            _ => html! { <span class={class(*style)}>{content}</span> },
        }
    });
    spans.collect()
}

/// Where the needle occurs in the row's whole text. A match can cover several spans.
fn matches(row: &Row, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    let text: String = row.spans.iter().map(|Span(_, text)| text.to_ascii_lowercase()).collect();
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
        Style::Keyword => "keyword",
        Style::Type => "type",
        Style::Directive => "directive",
        Style::String => "string",
        Style::Number => "literal",
        Style::Opcode => "opcode",
        Style::Modifier => "modifier",
        Style::Register => "register",
        Style::Predicate => "predicate",
        Style::Builtin => "builtin",
        Style::Label | Style::Target => "label",
        Style::Unknown => "unknown",
    }
}
