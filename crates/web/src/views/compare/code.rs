//! Aligned code, side by side.

use cubinscope_api::TokenKind;
use cubinscope_api::diff::{Fate, Half, Piece, Sides};
use cubinscope_api::words::{count, counted, file_name};
use cubinscope_protocol::{AlignedRow, ListAligned};
use gloo_events::EventListener;
use wasm_bindgen::JsCast;
use web_sys::Element;
use yew::prelude::*;

use crate::controls::use_virtual_list;
use crate::platform::{self};

const ROW_HEIGHT: u32 = 19;
/// How many rows under a change are brought into view with it.
const REVEALED: u32 = 4;

/// Where the user last went in the code.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Cursor {
    /// This is other code, which is shown from its top.
    #[default]
    Start,
    /// A fold was opened, so rows have other numbers and the view stays.
    Unfolded,
    /// `jumps` tells a second jump to one row from none.
    At { row: u32, jumps: u32 },
}

impl Cursor {
    pub fn moved_to(self, row: u32) -> Self {
        let jumps = if let Self::At { jumps, .. } = self { jumps + 1 } else { 0 };
        Self::At { row, jumps }
    }

    fn row(self) -> Option<u32> {
        if let Self::At { row, .. } = self { Some(row) } else { None }
    }
}

#[derive(PartialEq, Properties)]
pub struct CodeProps {
    pub unfolded: Vec<u32>,
    pub steps: u32,
    /// The first row of each run of changes.
    pub runs: Vec<u32>,
    pub is_ptx: Sides<bool>,
    pub cursor: Cursor,
    pub go: Callback<u32>,
    pub onunfold: Callback<u32>,
}

#[component]
pub fn AlignedCode(props: &CodeProps) -> Html {
    let CodeProps { unfolded, steps, runs, is_ptx, cursor, go, onunfold } = props;
    let root = use_node_ref();
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, *steps, |rows| ListAligned {
        unfolded: unfolded.clone(),
        rows,
    });
    use_effect_with(*cursor, {
        let scroller = scroller.clone();
        move |cursor| match *cursor {
            Cursor::At { row, .. } => scroller.reveal(row..row + REVEALED),
            Cursor::Start => scroller.scroll_to(0),
            Cursor::Unfolded => {}
        }
    });
    let passed = cursor.row().map_or(0, |row| runs.partition_point(|&start| start <= row));
    let next = runs.get(passed).or(runs.first()).copied();
    let earlier = &runs[..cursor.row().map_or(0, |row| runs.partition_point(|&start| start < row))];
    let previous = earlier.last().or(runs.last()).copied();
    use_change_keys(root.clone(), [next, previous], go.clone());

    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    let rows = rows.map(|(index, row)| {
        let cells = match row {
            AlignedRow::Code(halves) => html! {
                <>{half(&halves.before, "old", is_ptx.before)}{half(&halves.after, "new", is_ptx.after)}</>
            },
            &AlignedRow::Fold { start, length } => html! {
                <span class="fold" role="gridcell">
                    <button onclick={onunfold.reform(move |_| start)}>
                        {format!("Show {}", counted(length, "unchanged row"))}
                    </button>
                </span>
            },
        };
        let is_current = cursor.row() == Some(index);
        html! {
            <div key={index} class="aligned-row" role="row" aria-rowindex={(index + 1).to_string()} aria-selected={is_current.to_string()}>
                {cells}
            </div>
        }
    });
    let total = window.as_ref().map_or(0, |window| window.answer.total);
    let jump = |row: Option<u32>| row.map(|row| go.reform(move |_: MouseEvent| row));
    let language = if is_ptx.before && is_ptx.after { "PTX" } else { "SASS" };
    let position = match (runs.len() as u32, passed) {
        (0, _) => "No row differs".to_owned(),
        (runs, 0) => format!("Changes in {}", counted(runs, "place")),
        (runs, passed) => format!("Place {passed} of {}", count(runs)),
    };
    html! {
        <section class="aligned" aria-label={format!("Aligned {language}")} ref={root}>
            <div class="aligned-head">
                <h2>{language}</h2>
                <span class="muted" role="status">{position}</span>
                <span class="legend wide-only">
                    <span class="lone old">{"− removed"}</span>
                    <span class="lone new">{"+ added"}</span>
                    <span class="edited">{"! edited"}</span>
                    <span class="moved">{"~ moved"}</span>
                </span>
                <button class="button" disabled={runs.is_empty()} title="Previous change (N)" onclick={jump(previous)}>{"Previous"}</button>
                <button class="button" disabled={runs.is_empty()} title="Next change (n)" onclick={jump(next)}>{"Next"}</button>
            </div>
            <div class="viewport" role="grid" tabindex="0" aria-label="Old and new code" aria-rowcount={total.to_string()} ref={scroller.viewport()} onscroll={scroller.onscroll()}>
                {scroller.wrap(rows)}
            </div>
        </section>
    }
}

/// `n` and `N` go to the next and previous change. A widget hears them only inside its shadow root.
#[hook]
fn use_change_keys(root: NodeRef, rows: [Option<u32>; 2], go: Callback<u32>) {
    // Effects run some time after the screen changes, and a key must act on what the screen shows.
    let latest = use_mut_ref(Default::default);
    latest.replace((rows, go));
    use_effect_with((), move |()| {
        let listener = root.cast::<Element>().map(|root| {
            EventListener::new(&root.get_root_node(), "keydown", move |event| {
                let event: &KeyboardEvent = event.unchecked_ref();
                let is_typing = platform::origin(event)
                    .is_some_and(|at| at.matches("input, select") == Ok(true));
                let ([next, previous], go) = latest.borrow().clone();
                if is_typing || platform::has_modifier(event) {
                    return;
                }
                let row = match event.key().as_str() {
                    "n" => next,
                    "N" | "p" => previous,
                    _ => None,
                };
                if let Some(row) = row {
                    go.emit(row);
                }
            })
        });
        move || drop(listener)
    });
}

fn half(half: &Option<Half>, age: &'static str, is_ptx: bool) -> Html {
    let Some(half) = half else { return html! { <span class="half absent" role="gridcell" /> } };
    let (fate, sign) = match half.fate {
        Fate::Same => ("same", " "),
        Fate::Edited => ("edited", "!"),
        Fate::Moved => ("moved", "~"),
        Fate::Unmatched => ("lone", if age == "old" { "−" } else { "+" }),
    };
    let position =
        if is_ptx { half.position.to_string() } else { format!("{:04x}", half.position) };
    let source = half.source.as_ref().map(|at| format!("{}:{}", file_name(&at.file), at.line));
    html! {
        <span class={classes!("half", age, fate)} role="gridcell">
            <span class="sign">{sign}</span>
            <span class="position">if half.is_shifted { <mark>{position}</mark> } else { {position} }</span>
            if let Some(samples) = half.samples {
                <span class="samples" title="Samples">{if samples > 0 { count(samples) } else { String::new() }}</span>
            }
            <span class="text" title={half.text()}>
                if let Some(label) = &half.label {
                    <span class="label">{format!("{label}: ")}</span>
                }
                {for half.pieces.chunk_by(|a, b| a.is_marked == b.is_marked).map(run)}
            </span>
            if let Some(source) = source {
                <span class="from-line wide-only">{source}</span>
            }
        </span>
    }
}

fn run(pieces: &[Piece]) -> Html {
    let spans = pieces.iter().map(|Piece { kind, text, .. }| match class(*kind) {
        Some(class) => html! { <span {class}>{text}</span> },
        None => html! { {text} },
    });
    if pieces[0].is_marked {
        html! { <mark>{for spans}</mark> }
    } else {
        spans.collect()
    }
}

fn class(kind: TokenKind) -> Option<&'static str> {
    Some(match kind {
        TokenKind::Mnemonic => "opcode",
        TokenKind::Modifier => "modifier",
        TokenKind::Directive => "directive",
        TokenKind::Register => "register",
        TokenKind::Predicate => "predicate",
        TokenKind::Number => "literal",
        TokenKind::Label => "label",
        TokenKind::String => "string",
        TokenKind::Comment => "comment",
        TokenKind::Unknown => "unknown",
        TokenKind::Name | TokenKind::Punctuation => return None,
    })
}
