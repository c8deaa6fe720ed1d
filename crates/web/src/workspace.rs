//! The screen of an open file: the kernel list, and the overview or one function.

use std::cell::Cell;
use std::rc::Rc;

use cubinscope_protocol::{Index, IndexProgress, Locate};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::app::{Session, use_session};
use crate::client::use_growing_query;
use crate::format;
use crate::function::FunctionView;
use crate::function_list::FunctionPicker;
use crate::link::{Link, Move};
use crate::overview::OverviewView;
use crate::splitter::{Border, Splitter};

#[derive(PartialEq, Properties)]
pub struct WorkspaceProps {
    pub link: Link,
}

/// The functions that the list and the overview both show.
#[derive(Clone, PartialEq)]
pub struct Scope {
    pub arch: String,
    pub filter: String,
    /// Grows as more functions of this architecture become known.
    pub progress: u32,
    pub is_complete: bool,
}

/// The setting that, as `0`, gives the list's room to the open function.
pub const LIST: &str = "list";

pub fn hides_list(session: &Session) -> bool {
    session.setting(LIST) == Some(0)
}

#[component]
pub fn Workspace(WorkspaceProps { link }: &WorkspaceProps) -> Html {
    let session = use_session();
    let filter = use_state_eq(String::new);
    let paused = use_state_eq(|| false);
    let arch = link.arch.clone().unwrap_or_else(|| session.overview.first_arch.clone());
    let index = use_index(arch.clone(), *paused);
    let is_complete = index.complete.contains(&arch);
    // Each change sorts the lists again, which must not cost more than the reading.
    let stride = if *paused { 1 } else { index.total / 20 + 1 };
    let progress = if is_complete { u32::MAX } else { index.done.next_multiple_of(stride) };
    let scope = Scope { arch: arch.clone(), filter: (*filter).clone(), progress, is_complete };

    let wanted = link.kernel.clone().map(|name| Locate { arch, name, image: link.image });
    let located = use_growing_query(wanted.clone(), progress).filter(|_| wanted.is_some());
    let function = located.as_ref().and_then(|located| located.answer);
    let mut architectures = session.overview.architectures.iter();
    let has_arch = architectures.any(|arch| arch.name == scope.arch);
    let content = match (&link.kernel, function) {
        _ if !has_arch && link.arch.is_some() => absent_arch(&scope.arch, &session),
        (None, _) => html! { <OverviewView scope={scope.clone()} index={index.clone()} /> },
        (Some(_), Some(function)) => html! { <FunctionView {function} link={link.clone()} /> },
        (Some(name), None) if located.is_some() => absent(name, &scope, &session),
        (Some(_), None) => html! {},
    };
    let has_list =
        !session.overview.is_profile_alone() && (function.is_none() || !hides_list(&session));
    let onfilter = Callback::from(move |text| filter.set(text));
    html! {
        <div class={classes!("workspace", link.kernel.is_some().then_some("has-function"))}>
            if has_list {
                <nav class="sidebar" aria-label="Kernels">
                    {arch_picker(&scope.arch, &session)}
                    <FunctionPicker {scope} current={function} {onfilter} />
                    {index_bar(&index, &paused)}
                </nav>
                <Splitter border={Border::AfterSidebar} label="Resize the kernel list" />
            }
            <div class="content">{content}</div>
        </div>
    }
}

/// Has the worker read function names, step by step, until all are known or `paused` is set.
#[hook]
fn use_index(arch: String, paused: bool) -> Rc<IndexProgress> {
    let client = use_session().client;
    let progress = use_state_eq(Rc::<IndexProgress>::default);
    let setter = progress.setter();
    use_effect_with((arch, paused), move |(arch, paused)| {
        let stopped = Rc::new(Cell::new(*paused));
        let (stop, query) = (stopped.clone(), Index { arch: arch.clone() });
        spawn_local(async move {
            while !stopped.get()
                && let Ok(progress) = client.ask(query.clone()).await
            {
                stopped.update(|stopped| stopped || progress.reading.is_none());
                setter.set(Rc::new(progress));
            }
        });
        move || stop.set(true)
    });
    (*progress).clone()
}

fn arch_picker(current: &str, session: &Session) -> Html {
    html! {
        <div class="arch-picker" role="group" aria-label="Architecture">
            for arch in &session.overview.architectures {
                <button
                    class="chip"
                    aria-pressed={(arch.name == current).to_string()}
                    title={format::counted(arch.images, if arch.is_ptx { "PTX image" } else { "cubin" })}
                    onclick={session.mover(Move::Arch(arch.name.clone()))}
                >
                    {&arch.name}
                </button>
            }
        </div>
    }
}

fn index_bar(index: &IndexProgress, paused: &UseStateHandle<bool>) -> Html {
    let Some(arch) = &index.reading else { return html! {} };
    let (state, action) = if **paused { ("Stopped at", "Resume") } else { ("Reading", "Stop") };
    let paused = paused.clone();
    html! {
        <div class="index-bar">
            <span>{format!("{state} {arch}: {} of {}", index.done, index.total)}</span>
            <button class="button" onclick={move |_| paused.set(!*paused)}>{action}</button>
            <progress aria-label="Reading kernel names" value={index.done.to_string()} max={index.total.to_string()} />
        </div>
    }
}

fn absent_arch(arch: &str, session: &Session) -> Html {
    let text = format!("This file has no code for `{arch}`. It has:");
    html! {
        <div class="blank">
            <p role="alert">{format::prose(&text)}</p>
            {arch_picker(arch, session)}
        </div>
    }
}

fn absent(name: &str, scope: &Scope, session: &Session) -> Html {
    let text = match scope.is_complete {
        true => format!("This file has no function `{name}` for {}.", scope.arch),
        false => format!("Looking for `{name}` among the images for {}…", scope.arch),
    };
    html! {
        <div class="blank">
            <p role="status">{format::prose(&text)}</p>
            <button class="button" onclick={session.mover(Move::Overview)}>{"Show all kernels"}</button>
        </div>
    }
}
