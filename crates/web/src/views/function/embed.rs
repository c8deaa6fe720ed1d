//! "Embed": the function on screen as a zip, what that discloses, and the HTML that shows it.

use cubinscope_api::embed_snippet;
use cubinscope_api::words::size;
use cubinscope_protocol::{Bundle, Embed, Pane, Tab, setting};
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlDialogElement;
use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self};
use crate::state::{CurrentFunction, FunctionProps, Page, use_page, use_query};

#[component]
pub fn EmbedButton(FunctionProps { current }: &FunctionProps) -> Html {
    let is_open = use_state_eq(|| false);
    let set_open = |open| {
        let is_open = is_open.setter();
        Callback::from(move |()| is_open.set(open))
    };
    html! {
        <>
            <button class="tool site-only wide-only" title="Show this kernel in a page of your own" onclick={set_open(true).reform(drop)}>
                {"Embed"}
            </button>
            if *is_open {
                <EmbedDialog current={current.clone()} onclose={set_open(false)} />
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct DialogProps {
    current: CurrentFunction,
    onclose: Callback<()>,
}

#[component]
fn EmbedDialog(DialogProps { current, onclose }: &DialogProps) -> Html {
    let page = use_page();
    let dialog = use_node_ref();
    use_effect_with(dialog.clone(), |dialog| {
        if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
            let _ = dialog.show_modal();
        }
    });
    let with_sources = use_state_eq(|| true);
    let copied = use_state_eq(|| None::<bool>);
    let query = Embed { function: current.function(), with_sources: *with_sources };
    // A zip that was packed before the box was cleared must not be on offer.
    let packed = use_query(Some(query.clone())).filter(|packed| packed.query == query);

    let steps = packed.map(|packed| {
        let snippet = snippet(&packed.answer.name, current, &page);
        let (text, set_copied) = (snippet.clone(), copied.setter());
        let copy = move |_| {
            let (text, set_copied) = (text.clone(), set_copied.clone());
            spawn_local(async move { set_copied.set(Some(platform::copy(&text).await)) });
        };
        let Bundle { name, bytes, .. } = &packed.answer;
        let label = format!("Download {name} ({})", size(*bytes));
        let disclosure = disclosure(&packed.answer, *with_sources);
        let save = move |_| platform::save_base64(&packed.answer.name, &packed.answer.base64);
        html! {
            <>
                {disclosure}
                if current.has_tab(Tab::Profile) {
                    <p class="caution">
                        {prose("The zip holds the code without the profile. To show the profile too, publish its file and name it in the widget's `profile` attribute, or for a report in `src`.")}
                    </p>
                }
                <h2>{"Put the zip and the script beside your page, and paste this"}</h2>
                <pre tabindex="0">{snippet}</pre>
                <div class="embed-actions">
                    <button class="button primary" onclick={save}>{label}</button>
                    <button class="button" onclick={|_| platform::save_script()}>{"Download cubinscope.js"}</button>
                    <button class="button" onclick={copy}>{"Copy the HTML"}</button>
                    <span role="status">
                        {copied.map(|done| if done { "Copied." } else { "The browser refused; select the text instead." })}
                    </span>
                </div>
            </>
        }
    });
    let close = {
        let dialog = dialog.clone();
        move |_| {
            if let Some(dialog) = dialog.cast::<HtmlDialogElement>() {
                dialog.close();
            }
        }
    };
    let checked = *with_sources;
    html! {
        <dialog class="help embed" aria-label="Embed" ref={dialog} onclose={onclose.reform(drop)}>
            <button class="tool" aria-label="Close" onclick={close}>{"×"}</button>
            <h2>{"Show "}<code>{&current.details().summary.short_name}</code>{" in a page of your own"}</h2>
            <label>
                <input type="checkbox" {checked} onchange={move |_| with_sources.set(!checked)} />
                {"Include the source files"}
            </label>
            {steps.unwrap_or_else(|| html! { <p class="muted">{"Packing…"}</p> })}
        </dialog>
    }
}

fn disclosure(Bundle { disclosure, .. }: &Bundle, with_sources: bool) -> Html {
    let missing = if with_sources { &disclosure.missing_sources[..] } else { &[] };
    let lists = [
        ("The code of", &disclosure.functions[..]),
        ("The whole text of", &disclosure.sources),
        ("The paths that the build recorded", &disclosure.paths),
        ("The code of the other functions in the same image", &disclosure.other_functions),
    ];
    html! {
        <>
            <h2>{"Whoever sees that page can read"}</h2>
            <dl tabindex="0">
                for (title, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
                    <dt>{title}</dt>
                    <dd>for item in items { <code>{item}</code>{" "} }</dd>
                }
            </dl>
            if !missing.is_empty() {
                <p class="caution">{format!("Left out, because you have not opened them: {}", missing.join(", "))}</p>
            }
        </>
    }
}

/// The HTML for the view on screen.
fn snippet(zip: &str, current: &CurrentFunction, page: &Page) -> String {
    let (details, selection) = (current.details(), current.selection());

    let file = current.file().filter(|_| selection.file != Some(0)).map(|file| file.label.as_str());
    let line = selection.number_in(Pane::SOURCE).map(|line| line.to_string());
    let offset = selection.number_in(Pane::SASS).map(|offset| format!("{offset:#x}"));
    let view = page.settings.get(setting::ENCODING).map(|name| format!("encoding={name}"));
    embed_snippet(&[
        ("src", Some(zip)),
        ("kernel", Some(&details.summary.mangled)),
        ("panes", page.settings.get(setting::PANES).map(String::as_str)),
        ("file", file),
        ("line", line.as_deref()),
        ("offset", offset.as_deref()),
        ("view", view.as_deref()),
    ])
}
