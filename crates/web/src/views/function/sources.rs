//! The Source pane's choice of file, and what it says when a file's text is missing or in doubt.

use cubinscope_protocol::{
    ChooseSource, Doubt, EncodingChoice, Pane, SourceFile, SourceText, setting,
};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self, Choice};
use crate::state::{Action, CurrentFunction, Move, Page, SourceOffer};

pub fn picker(current: &CurrentFunction, page: &Page) -> Html {
    let (files, Some(shown)) = (&current.details().files, current.file()) else {
        return html! {};
    };
    let title = match &shown.text {
        SourceText::Found { supplied, .. } => format!("{}\nRead from {supplied}", shown.path),
        _ => shown.path.clone(),
    };
    let onchange = {
        let current = current.clone();
        page.act.reform(move |event: Event| {
            let index = event.target_unchecked_into::<HtmlSelectElement>().selected_index() as u32;
            let selection = current.selection();
            // A selected instruction stays selected in any file that it was inlined through.
            let in_chain = selection.chain.iter().any(|frame| frame.file == index);
            let position =
                selection.position.filter(|position| position.pane != Pane::SOURCE && in_chain);
            let file = current.details().files.get(index as usize).map(|file| file.path.clone());
            Action::Go(Move::Follow { file, position })
        })
    };
    html! {
        <>
            if files.len() == 1 {
                <span class="source-name" {title}>{&shown.label}</span>
            } else {
                <select class="source-name" aria-label="Source file" {title} {onchange}>
                    for file in files {
                        <option selected={file == shown}>
                            {&file.label}{(file.text == SourceText::Missing).then_some(" (not supplied)")}
                        </option>
                    }
                </select>
            }
            if let SourceText::Found { doubt: Some(Doubt::Unconfirmed(reason)), .. } = &shown.text {
                <span class="badge tone-warning" title={reason.clone()}>{"unconfirmed"}</span>
            }
            if matches!(shown.text, SourceText::Found { .. }) {
                <button class="tool site-only" title="Show another file in its place" onclick={assign(shown, page)}>
                    {"Replace"}
                </button>
            }
        </>
    }
}

pub fn notice(current: &CurrentFunction, page: &Page) -> Html {
    let Some(file) = current.file() else { return html! {} };
    let state = match &file.text {
        SourceText::Found { doubt: None | Some(Doubt::Unconfirmed(_)), .. } => html! {},
        SourceText::Found { doubt: Some(Doubt::Likely(text)), .. }
        | SourceText::Unreadable(text) => html! {
            <div class="caution doubt">
                <p role="alert">{prose(text)}</p>
                <button class="button site-only" onclick={assign(file, page)}>{"Choose file"}</button>
            </div>
        },
        SourceText::Ambiguous(candidates) => question(file, candidates, page),
        SourceText::Missing => wanted(current, page),
    };
    html! { <>{state}{encoding_menu(&file.encodings, page)}</> }
}

fn encoding_menu(choices: &[EncodingChoice], page: &Page) -> Html {
    let Some(first) = choices.first() else { return html! {} };
    let usual = first.name.clone();
    let onchange = page.act.reform(move |event: Event| {
        let name = event.target_unchecked_into::<HtmlSelectElement>().value();
        Action::Go(Move::Set(
            setting::ENCODING.to_owned(),
            Some(name).filter(|name| *name != usual),
        ))
    });
    html! {
        <label class={classes!("encoding", first.is_chosen.then_some("caution"))}>
            {if first.is_chosen { "This file is not UTF-8. Read it as" } else { "Read as" }}
            <select aria-label="Encoding" {onchange}>
                for EncodingChoice { name, languages, is_chosen } in choices {
                    <option key={format!("{name} {is_chosen}")} value={name.clone()} selected={*is_chosen}>
                        {format!("{name} ({languages})")}
                    </option>
                }
            </select>
        </label>
    }
}

fn question(file: &SourceFile, candidates: &[String], page: &Page) -> Html {
    let choose = |supplied: &String| {
        let choice = ChooseSource { recorded: file.path.clone(), supplied: supplied.clone() };
        page.act.reform(move |_| Action::Offer(SourceOffer::Chosen(choice.clone())))
    };
    html! {
        <div class="wanted">
            <p>{"Several files match equally well. Which one is "}<code>{&file.path}</code>{"?"}</p>
            <ul>
                for candidate in candidates {
                    <li><button class="link" onclick={choose(candidate)}><code>{candidate}</code></button></li>
                }
            </ul>
            <button class="button" onclick={assign(file, page)}>{"Choose file"}</button>
        </div>
    }
}

fn wanted(current: &CurrentFunction, page: &Page) -> Html {
    let missing = current.details().files.iter().filter(|file| file.text == SourceText::Missing);
    let add = |choice| {
        let act = page.act.clone();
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
                        <button class="link" title="Use any file for this path" onclick={assign(file, page)}>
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
fn assign(file: &SourceFile, page: &Page) -> Callback<MouseEvent> {
    let (recorded, act) = (file.path.clone(), page.act.clone());
    Callback::from(move |_| {
        let recorded = recorded.clone();
        let offer = |file| Action::Offer(SourceOffer::Assigned { recorded, file });
        Action::with_files(&act, platform::choose(Choice::OneFile), offer);
    })
}
