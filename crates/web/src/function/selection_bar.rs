//! The line under the panes: what is selected, and the calls that it was inlined through.

use cubinscope_protocol::{Frame, Pane, Place};
use yew::prelude::*;

use super::Shown;
use super::links::LinksBar;
use crate::app::{Session, use_session};
use crate::format::prose;
use crate::link::Move;

#[derive(PartialEq, Properties)]
pub struct SelectionBarProps {
    pub shown: Shown,
}

#[component]
pub fn SelectionBar(SelectionBarProps { shown }: &SelectionBarProps) -> Html {
    let session = use_session();
    let selection = shown.selection();
    // A chain stays up while the reader walks along its frames.
    let function = shown.details().summary.id;
    let kept = use_mut_ref(|| (function, Vec::new()));
    let mut kept = kept.borrow_mut();
    if kept.0 != function || !kept.1.iter().any(|frame| is_selected(frame, shown)) {
        *kept = (function, selection.chain.clone());
    }
    html! {
        <div class="selection-bar">
            <p role="status" class={selection.place.is_none().then_some("muted")}>{prose(&selection.summary)}</p>
            for function in &selection.elsewhere {
                <button class="link" onclick={session.mover(Move::to_function(function, true))}>
                    {format!("Show it in {}", function.short_name)}
                </button>
            }
            if !kept.1.is_empty() {
                <ol class="chain" aria-label="Inline chain, innermost first">
                    {for kept.1.iter().enumerate().filter_map(|(depth, frame)| step(depth, frame, shown, &session))}
                </ol>
            }
            <LinksBar shown={shown.clone()} />
        </div>
    }
}

fn place_of(frame: &Frame) -> Option<Place> {
    Some(Place { pane: Pane::Source, number: frame.line })
}

fn is_selected(frame: &Frame, shown: &Shown) -> bool {
    shown.selection().file == Some(frame.file) && shown.selection().place == place_of(frame)
}

fn step(depth: usize, frame: &Frame, shown: &Shown, session: &Session) -> Option<Html> {
    let file = shown.details().files.get(frame.file as usize)?;
    let follow =
        session.mover(Move::Follow { file: Some(file.path.clone()), place: place_of(frame) });
    let onclick = move |event: MouseEvent| {
        event.prevent_default();
        follow.emit(());
    };
    Some(html! {
        <li>
            <span class="muted">{if depth == 0 { "from " } else { "inlined at " }}</span>
            <a href="#" title={file.path.clone()} aria-current={is_selected(frame, shown).then_some("true")} {onclick}>
                {format!("{}:{}", file.label, frame.line)}
            </a>
            if let Some(function) = &frame.function {
                <span class="muted">{" in "}</span><code>{function}</code>
            }
        </li>
    })
}
