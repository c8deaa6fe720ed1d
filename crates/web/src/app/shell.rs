//! What surrounds every screen: the top bar, messages, the drop target and the global keys.

use cubinscope_api::words::size;
use cubinscope_protocol::comparing;
use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{Element, EventTarget};
use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self, Choice, Files, Reading, window};
use crate::state::{Action, Message, SourceOffer, open_dialog};
use crate::views::compare;
use crate::views::help::Help;

#[derive(PartialEq)]
pub struct Progress {
    pub name: String,
    pub reading: Reading,
}

#[derive(PartialEq, Properties)]
pub struct ShellProps {
    pub is_site: bool,
    /// The open file's name.
    pub name: Option<String>,
    /// Whether any file that is given now is the other side of a comparison.
    pub awaits_other: bool,
    pub progress: Option<Progress>,
    pub message: Option<Message>,
    pub build_bar: Html,
    pub act: Callback<Action>,
    pub children: Html,
}

#[component]
pub fn Shell(props: &ShellProps) -> Html {
    let ShellProps { is_site, name, act, .. } = props;
    let root = use_node_ref();
    let dragging = use_state_eq(|| false);
    let help_open = use_state_eq(|| false);
    use_global_keys(root.clone(), *is_site, help_open.setter());
    use_effect_with((*is_site, name.clone()), |(is_site, name)| {
        if let (true, Some(document)) = (is_site, window().document()) {
            let name = name.as_ref().map(|name| format!("{name} · ")).unwrap_or_default();
            document.set_title(&format!("{name}cubinscope"));
        }
    });

    let ondragover = is_site.then(|| {
        let dragging = dragging.setter();
        Callback::from(move |event: DragEvent| {
            if brings_files(&event) {
                event.prevent_default();
                dragging.set(true);
            }
        })
    });
    let ondragleave = {
        let dragging = dragging.setter();
        move |event: DragEvent| dragging.set(event.related_target().is_some())
    };
    let ondrop = is_site.then(|| {
        let (act, dragging) = (act.clone(), dragging.setter());
        Callback::from(move |event| {
            dragging.set(false);
            accept_drop(&event, &act);
        })
    });
    let set_help = |open| {
        let help_open = help_open.setter();
        Callback::from(move |()| help_open.set(open))
    };

    html! {
        <div class="app" ref={root} {ondragover} {ondragleave} {ondrop}>
            if *is_site {
                {top_bar(name.as_deref(), act, &set_help(true))}
            }
            <div class="messages">
                {props.build_bar.clone()}
                {for props.progress.iter().map(|progress| progress_bar(progress, act))}
                {for props.message.iter().map(|message| message_bar(message, act))}
            </div>
            <div class="screen" role={is_site.then_some("main")}>{props.children.clone()}</div>
            if *dragging {
                {drop_targets(name.as_deref(), props.awaits_other)}
            }
            if *help_open {
                <Help is_modal={*is_site} onclose={set_help(false)} />
            }
        </div>
    }
}

/// While files are dragged over the page, each part of it says what a drop there does.
fn drop_targets(open: Option<&str>, awaits_other: bool) -> Html {
    let target = |class: &'static str, title: &str, effect: &str| {
        html! { <div {class}><strong>{title}</strong><span>{effect}</span></div> }
    };
    let compare = |name| target("compare-target", "Drop here to compare", &format!("with {name}"));
    html! {
        <div class="drop-targets">
            {match open {
                None => target("open-target", "Drop to open", "A binary, a profile, sources or a folder"),
                Some(name) if awaits_other => compare(name),
                Some(name) => html! {
                    <>
                        {target("open-target", "Drop here to open", &format!("A binary replaces {name}. Sources and profiles join it."))}
                        {compare(name)}
                        {target("sources-target", "Drop here for sources only", "The binaries in a folder are ignored")}
                    </>
                },
            }}
        </div>
    }
}

fn accept_drop(event: &DragEvent, act: &Callback<Action>) {
    event.prevent_default();
    let transfer = event.data_transfer().filter(|_| brings_files(event));
    let Some(transfer) = transfer else { return };
    let is_on = |target| {
        platform::origin(event).is_some_and(|origin| matches!(origin.closest(target), Ok(Some(_))))
    };
    let action: fn(Files) -> Action = if is_on(".compare-target") {
        |files| Action::Compare(files, comparing::WITH_NEWER)
    } else if is_on(".sources-target") {
        |files| Action::Offer(SourceOffer::Files(files))
    } else {
        Action::Give
    };
    Action::with_files(act, platform::files_of_drop(&transfer), action);
}

fn brings_files(event: &DragEvent) -> bool {
    event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
}

fn top_bar(name: Option<&str>, act: &Callback<Action>, show_help: &Callback<()>) -> Html {
    let onchange = {
        let act = act.clone();
        move |event: Event| {
            let files = platform::files_of_input(&event.target_unchecked_into());
            if files.length() > 0 {
                act.emit(Action::Give(files));
            }
        }
    };
    html! {
        <header class="top-bar">
            <button class="brand" title="Close the file and start again" onclick={act.reform(|_| Action::Close)}>
                {"cubinscope"}
            </button>
            <span class="open-name">{name.unwrap_or_default()}</span>
            if name.is_some() {
                <button class="button" onclick={act.reform(|_| Action::Go(compare::start(Some(comparing::CHOOSING), [None; 2])))}>
                    {"Compare with…"}
                </button>
            }
            <label class="button">
                {"Open files"}
                <input type="file" multiple=true class="unseen" {onchange} />
            </label>
            <button class="button wide-only" onclick={open_dialog(act, Choice::Folder)}>{"Open folder"}</button>
            <button class="button" aria-label="Keys" title="Keys (?)" onclick={show_help.reform(drop)}>{"?"}</button>
        </header>
    }
}

fn progress_bar(Progress { name, reading }: &Progress, act: &Callback<Action>) -> Html {
    let Reading { bytes, found } = reading;
    html! {
        <div class="message opening" key="progress">
            <progress aria-label="Opening" />
            <p>
                {format!("Opening {name}")}
                if *bytes > 0 {
                    <span class="muted">{format!(" · {} read", size(*bytes))}</span>
                }
                if !found.is_empty() {
                    <span class="found">{format!("\n{found}")}</span>
                }
            </p>
            <button class="button" onclick={act.reform(|_| Action::CancelOpening)}>{"Cancel"}</button>
        </div>
    }
}

fn message_bar(message: &Message, act: &Callback<Action>) -> Html {
    let (class, role, text) = match message {
        Message::Error(text) => ("error", "alert", text),
        Message::Note(text) => ("note", "status", text),
        Message::Passing(text) => {
            let onanimationend = act.reform(|_| Action::Tell(None));
            return html! { <p class="toast" role="status" key="toast" {onanimationend}>{text}</p> };
        }
    };
    html! {
        <div class={classes!("message", class)} key={role}>
            <p {role}>{prose(text)}</p>
            <button class="tool" aria-label="Dismiss" onclick={act.reform(|_| Action::Tell(None))}>{"×"}</button>
        </div>
    }
}

/// The site hears keys anywhere in the window, a widget only inside itself.
#[hook]
fn use_global_keys(root: NodeRef, is_site: bool, help_open: UseStateSetter<bool>) {
    use_effect_with((), move |()| {
        let listener = root.cast::<Element>().map(|root| {
            let target: EventTarget = if is_site { window().into() } else { root.clone().into() };
            let options = EventListenerOptions::enable_prevent_default();
            EventListener::new_with_options(&target, "keydown", options, move |event| {
                let event: &KeyboardEvent = event.unchecked_ref();
                let typing = platform::origin(event)
                    .is_some_and(|origin| origin.matches("[type=search], [type=text]") == Ok(true));
                if typing || platform::has_modifier(event) {
                    return;
                }
                match event.key().as_str() {
                    "?" => help_open.set(true),
                    "/" => platform::focus(&root, "[role=searchbox]"),
                    "1" => platform::focus(&root, ".pane.source [role=grid]"),
                    "2" => platform::focus(&root, ".pane.ptx [role=grid]"),
                    "3" => platform::focus(&root, ".pane.sass [role=grid]"),
                    "h" => platform::click(&root, ".next-hottest"),
                    // A pane that has the focus has used these already.
                    "f" | "g" if !event.default_prevented() => {
                        let Ok(Some(rows)) = root.query_selector(".pane.main [role=grid]") else {
                            return;
                        };
                        platform::forward_key(event, &rows);
                    }
                    _ => return,
                }
                event.prevent_default();
            })
        });
        move || drop(listener)
    });
}
