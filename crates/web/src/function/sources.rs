//! The Source pane's choice of file, and what it says when a file's text is missing or in doubt.

use cubinscope_protocol::{ChooseSource, Pane, SourceFile, SourceText};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::Shown;
use crate::app::{Action, Session};
use crate::format::prose;
use crate::link::Move;
use crate::opening::SourceOffer;
use crate::platform::{self, Choice};

pub fn picker(shown: &Shown, session: &Session) -> Html {
    let (files, Some(current)) = (&shown.details().files, shown.file()) else { return html! {} };
    let title = match &current.text {
        SourceText::Found { supplied, .. } => format!("{}\nRead from {supplied}", current.path),
        _ => current.path.clone(),
    };
    let onchange = {
        let shown = shown.clone();
        session.act.reform(move |event: Event| {
            let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index() as u32;
            let selection = shown.selection();
            // A selected instruction stays selected in any file that it was inlined through.
            let in_chain = selection.chain.iter().any(|frame| frame.file == index);
            let place = selection.place.filter(|place| place.pane != Pane::Source && in_chain);
            let file = shown.details().files.get(index as usize).map(|file| file.path.clone());
            Action::Go(Move::Follow { file, place })
        })
    };
    html! {
        <>
            if files.len() == 1 {
                <span class="source-name" {title}>{&current.label}</span>
            } else {
                <select class="source-name" aria-label="Source file" {title} {onchange}>
                    for file in files {
                        <option selected={file == current}>
                            {&file.label}{(file.text == SourceText::Missing).then_some(" (not supplied)")}
                        </option>
                    }
                </select>
            }
            if matches!(current.text, SourceText::Found { .. }) {
                <button class="tool site-only" title="Show another file in its place" onclick={assign(current, session)}>
                    {"Replace"}
                </button>
            }
        </>
    }
}

pub fn notice(shown: &Shown, session: &Session) -> Html {
    let Some(file) = shown.file() else { return html! {} };
    match &file.text {
        SourceText::Found { caution: None, .. } => html! {},
        SourceText::Found { caution: Some(text), .. } | SourceText::Unreadable(text) => html! {
            <div class="caution">
                <p role="alert">{prose(text)}</p>
                <button class="button" onclick={assign(file, session)}>{"Choose file"}</button>
            </div>
        },
        SourceText::Ambiguous(candidates) => question(file, candidates, session),
        SourceText::Missing => wanted(shown, session),
    }
}

fn question(file: &SourceFile, candidates: &[String], session: &Session) -> Html {
    let choose = |supplied: &String| {
        let choice = ChooseSource { recorded: file.path.clone(), supplied: supplied.clone() };
        session.act.reform(move |_| Action::Offer(SourceOffer::Chosen(choice.clone())))
    };
    html! {
        <div class="wanted">
            <p>{"Several files match equally well. Which one is "}<code>{&file.path}</code>{"?"}</p>
            <ul>
                for candidate in candidates {
                    <li><button class="link" onclick={choose(candidate)}><code>{candidate}</code></button></li>
                }
            </ul>
            <button class="button" onclick={assign(file, session)}>{"Choose file"}</button>
        </div>
    }
}

fn wanted(shown: &Shown, session: &Session) -> Html {
    let missing = shown.details().files.iter().filter(|file| file.text == SourceText::Missing);
    let add = |choice| {
        let act = session.act.clone();
        move |_| {
            let offer = |files| Action::Offer(SourceOffer::Files(files));
            Action::with_files(&act, platform::choose(choice), offer);
        }
    };
    html! {
        <div class="wanted">
            <p>
                <strong>{"A binary records paths and line numbers, but no source text. "}</strong>
                <span class="site-only">{"Drop these files here, or a folder that holds them:"}</span>
                <span class="widget-only">{prose("The widget's `sources` attribute can name these files:")}</span>
            </p>
            <ul>
                for file in missing {
                    <li>
                        <code>{&file.path}</code>
                        <button class="link" title="Use any file for this path" onclick={assign(file, session)}>
                            {"Choose file"}
                        </button>
                    </li>
                }
            </ul>
            <button class="button" onclick={add(Choice::Files)}>{"Add files"}</button>
            <button class="button" onclick={add(Choice::Folder)}>{"Add a folder"}</button>
        </div>
    }
}

/// An event handler that asks for the file to show for a recorded path.
fn assign(file: &SourceFile, session: &Session) -> Callback<MouseEvent> {
    let (recorded, act) = (file.path.clone(), session.act.clone());
    Callback::from(move |_| {
        let recorded = recorded.clone();
        let offer = |file| Action::Offer(SourceOffer::Assigned { recorded, file });
        Action::with_files(&act, platform::choose(Choice::OneFile), offer);
    })
}
