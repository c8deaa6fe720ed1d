//! The line under the panes: what is selected, and the calls that it was inlined through.

use cubinscope_protocol::{ChainFrame, Position};
use yew::prelude::*;

use super::links::LinksBar;
use crate::controls::prose;
use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page};

#[component]
pub fn SelectionBar(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let selection = current.selection();
    // A chain stays up while the reader walks along its frames.
    let function = current.details().summary.id;
    let kept = use_mut_ref(|| (function, Vec::new()));
    let mut kept = kept.borrow_mut();
    if kept.0 != function || !kept.1.iter().any(|frame| is_selected(frame, current)) {
        *kept = (function, selection.chain.clone());
    }
    html! {
        <div class="selection-bar">
            <p role="status" class={selection.position.is_none().then_some("muted")}>{prose(&selection.summary)}</p>
            for function in &selection.elsewhere {
                <button class="link" onclick={page.go_on_event(Move::to_function(function, true))}>
                    {format!("Show it in {}", function.short_name)}
                </button>
            }
            if !kept.1.is_empty() {
                <ol class="chain" aria-label="Inline chain, innermost first">
                    {for kept.1.iter().enumerate().filter_map(|(depth, frame)| frame_link(depth, frame, current, &page))}
                </ol>
            }
            <LinksBar current={current.clone()} />
        </div>
    }
}

fn position_of(frame: &ChainFrame) -> Option<Position> {
    Some(Position::line(frame.line))
}

fn is_selected(frame: &ChainFrame, current: &CurrentFunction) -> bool {
    current.selection().file == Some(frame.file)
        && current.selection().position == position_of(frame)
}

fn frame_link(
    depth: usize,
    frame: &ChainFrame,
    current: &CurrentFunction,
    page: &Page,
) -> Option<Html> {
    let file = current.details().files.get(frame.file as usize)?;
    let follow = page
        .go_on_event(Move::Follow { file: Some(file.path.clone()), position: position_of(frame) });
    let onclick = move |event: MouseEvent| {
        event.prevent_default();
        follow.emit(());
    };
    Some(html! {
        <li>
            <span class="muted">{if depth == 0 { "from " } else { "inlined at " }}</span>
            <a href="#" title={file.path.clone()} aria-current={is_selected(frame, current).then_some("true")} {onclick}>
                {format!("{}:{}", file.label, frame.line)}
            </a>
            if let Some(function) = &frame.function {
                <span class="muted">{" in "}</span><code>{function}</code>
            }
        </li>
    })
}
