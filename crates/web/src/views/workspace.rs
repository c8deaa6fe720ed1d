//! The screen of an open file: the kernel list, and the overview or one function.

use std::cell::Cell;
use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_api::words::counted;
use cubinscope_protocol::{Architecture, Index, IndexProgress, Locate, setting};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::controls::{Border, Splitter, caption, prose, use_width};
use crate::platform::{self};
use crate::state::{
    CurrentFunction, Example, Link, Move, Page, Scope, use_current_function, use_growing_query,
    use_page,
};
use crate::views::function::FunctionView;
use crate::views::function_list::FunctionPicker;
use crate::views::overview::OverviewView;

#[derive(PartialEq, Properties)]
pub struct WorkspaceProps {
    pub link: Link,
}

/// The list stays beside an open function only if the first and the last pane then have this many pixels,
const ROOMY_PANE: u32 = 580;
/// and each pane between them this many.
const ROOMY_INNER_PANE: u32 = 420;
const LIST_WIDTH: u32 = 260;
/// On a narrower screen, a function has the screen to itself.
const NARROW: u32 = 820;

/// Whether the list stands beside an open function. If not, it drops down from its filter.
fn keeps_list(page: &Page, current: Option<&CurrentFunction>, width: u32) -> bool {
    if page.is_widget || width < NARROW {
        return false;
    }
    if let Some(asked) = page.setting::<u8>(setting::LIST) {
        return asked != 0;
    }
    // Hiding a pane is for room, so it must not bring the list back.
    let panes = current.iter().flat_map(|current| &current.details().panes);
    let count = panes
        .filter(|pane| pane.blank.is_none() && (pane.is_shown || pane.is_shown_at_first))
        .count();
    let outer = count.min(2) as u32;
    LIST_WIDTH + ROOMY_PANE * outer + ROOMY_INNER_PANE * (count as u32 - outer) <= width
}

#[component]
pub fn Workspace(WorkspaceProps { link }: &WorkspaceProps) -> Html {
    let page = use_page();

    let paused = use_state_eq(|| false);
    let (root, content_node) = (use_node_ref(), use_node_ref());
    let width = use_width(root.clone()).unwrap_or(0);
    let content_width = use_width(content_node.clone()).unwrap_or(0);
    let arch = link.arch_in(&page.overview).unwrap_or(page.overview.first_arch);
    let index = use_index(arch, *paused);
    let is_complete = index.complete.contains(&arch);
    // Each change sorts the lists again, which must not cost more than the reading.
    let stride = if *paused { 1 } else { index.total / 20 + 1 };
    let progress = if is_complete { u32::MAX } else { index.done.next_multiple_of(stride) };
    let scope = Scope {
        arch,
        filter: page.setting(setting::FILTER).unwrap_or_default(),
        progress,
        is_complete,
    };

    let wanted = link.kernel.clone().map(|name| Locate { arch, name, image: link.image });
    let located = use_growing_query(wanted.clone(), progress).filter(|_| wanted.is_some());
    let function = located.as_ref().and_then(|located| located.answer);
    let current = use_current_function(function, link);
    let absent_name = link.arch.as_ref().filter(|_| link.arch_in(&page.overview).is_none());
    let current = current.filter(|_| absent_name.is_none());
    let has_list = current.is_none() || keeps_list(&page, current.as_ref(), width);
    let content = match (&link.kernel, current.clone()) {
        _ if let Some(name) = absent_name => absent_arch(name, &page),
        (None, _) => {
            let example = Example::named_by(link).filter(|example| {
                let view = example.link();
                view.kernel.is_none() && view.settings == link.settings
            });
            let caption = example.map(caption).unwrap_or_default();
            html! { <OverviewView scope={scope.clone()} index={index.clone()} {caption} /> }
        }
        (Some(_), Some(current)) => {
            let is_busy = Some(current.function()) != function;
            html! { <FunctionView {current} {is_busy} {has_list} width={content_width} link={link.clone()} /> }
        }
        (Some(name), None) if located.is_some() && function.is_none() => {
            absent(name, &scope, &page)
        }
        (Some(_), None) => html! { <p class="blank muted waiting">{"Decoding…"}</p> },
    };

    let onleave = {
        let content = content_node.clone();
        Callback::from(move |()| platform::focus_node(&content))
    };
    let class = classes!(
        "workspace",
        link.kernel.is_some().then_some("has-function"),
        (!has_list).then_some("list-away")
    );
    html! {
        <div {class} ref={root}>
            if !page.overview.is_profile_alone() {
                <nav class="sidebar" aria-label="Kernels" tabindex="-1">
                    <FunctionPicker {scope} current={function} {onleave}>
                        {arch_picker(Some(arch), &page)}
                    </FunctionPicker>
                    {index_bar(&index, &paused)}
                </nav>
                <Splitter border={Border::AfterSidebar} label="Resize the kernel list" />
            }
            <div class="content" tabindex="-1" ref={content_node}>{content}</div>
        </div>
    }
}

/// Has the worker read function names, step by step, until all are known or `paused` is set.
#[hook]
fn use_index(arch: Gencode, paused: bool) -> Rc<IndexProgress> {
    let client = use_page().client;
    let progress = use_state_eq(Rc::<IndexProgress>::default);
    let setter = progress.setter();
    use_effect_with((arch, paused), move |(arch, paused)| {
        let stopped = Rc::new(Cell::new(*paused));
        let (stop, query) = (stopped.clone(), Index { arch: *arch });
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

fn arch_picker(current: Option<Gencode>, page: &Page) -> Html {
    html! {
        <div class="arch-picker" role="group" aria-label="Architecture">
            for &Architecture { arch, images } in &page.overview.architectures {
                <button
                    class="chip"
                    aria-pressed={(Some(arch) == current).to_string()}
                    title={counted(images, if arch.is_ptx { "PTX image" } else { "cubin" })}
                    onclick={page.go_on_event(Move::Arch(arch))}
                >
                    {arch.to_string()}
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

fn absent_arch(arch: &str, page: &Page) -> Html {
    let text = format!("This file has no code for `{arch}`. It has:");
    html! {
        <div class="blank">
            <p role="alert">{prose(&text)}</p>
            {arch_picker(None, page)}
        </div>
    }
}

fn absent(name: &str, scope: &Scope, page: &Page) -> Html {
    let text = if scope.is_complete {
        format!("This file has no function `{name}` for {}.", scope.arch)
    } else {
        format!("Looking for `{name}` among the images for {}…", scope.arch)
    };
    html! {
        <div class="blank">
            <p role="status">{prose(&text)}</p>
            <button class="button" onclick={page.go_on_event(Move::Overview)}>{"Show all kernels"}</button>
        </div>
    }
}
