//! The drawer under the panes. Its open tab is the setting `drawer`.

mod findings;
mod graph;
mod mix;
mod registers;
mod resources;

use cubinscope_protocol::Pane;
use yew::prelude::*;

use crate::app::use_session;
use crate::function::Shown;
use crate::link::Move;
use crate::occupancy::OccupancyTab;
use crate::profile;
use crate::splitter::{Border, Splitter};
use findings::FindingsTab;
use resources::ResourcesTab;

struct Tab {
    /// Part of links, and what a fact or a badge names.
    id: &'static str,
    title: &'static str,
    /// Whether it has anything to say about this function.
    applies: fn(&Shown) -> bool,
    view: fn(Shown) -> Html,
}

/// From left to right.
const TABS: &[Tab] = &[
    Tab {
        id: "profile",
        title: "Profile",
        applies: profile::covers,
        view: |shown| html! { <profile::LaunchSummary function={shown.function()} /> },
    },
    Tab {
        id: "metrics",
        title: "Metrics",
        applies: profile::covers,
        view: |shown| html! { <profile::MetricTable function={shown.function()} /> },
    },
    Tab {
        id: "findings",
        title: "Findings",
        applies: is_machine_code,
        view: |shown| html! { <FindingsTab {shown} /> },
    },
    Tab {
        id: "occupancy",
        title: "Occupancy",
        applies: |shown| shown.details().summary.is_kernel,
        view: |shown| {
            let function = shown.function();
            html! { <OccupancyTab key={format!("{} {}", function.image, function.index)} {function} /> }
        },
    },
    Tab {
        id: "registers",
        title: "Registers",
        applies: |shown| shown.details().gutters.iter().any(|gutter| gutter.id == "live"),
        view: |shown| html! { <registers::Registers {shown} /> },
    },
    Tab {
        id: "graph",
        title: "Control flow",
        applies: is_machine_code,
        view: |shown| html! { <graph::ControlFlow {shown} /> },
    },
    Tab {
        id: "resources",
        title: "Resources",
        applies: is_machine_code,
        view: |shown| html! { <ResourcesTab {shown} /> },
    },
    Tab {
        id: "mix",
        title: "Instruction mix",
        applies: is_machine_code,
        view: |shown| html! { <mix::MixTab {shown} /> },
    },
];

fn is_machine_code(shown: &Shown) -> bool {
    shown.blank(Pane::Sass).is_none()
}

/// The move that opens a tab.
pub fn open(tab: &str) -> Move {
    Move::set("drawer", tab)
}

#[derive(PartialEq, Properties)]
pub struct TabProps {
    pub shown: Shown,
}

#[component]
pub fn Drawer(TabProps { shown }: &TabProps) -> Html {
    let session = use_session();
    let tabs = TABS.iter().filter(|tab| (tab.applies)(shown));
    let wanted: Option<String> = session.setting("drawer");
    let current = tabs.clone().find(|tab| wanted.as_deref() == Some(tab.id));
    let close = Move::Set("drawer".to_owned(), None);
    let buttons = tabs.clone().map(|tab| {
        let is_open = current.is_some_and(|current| current.id == tab.id);
        let onclick = session.mover(if is_open { close.clone() } else { open(tab.id) });
        html! { <button class="chip" aria-pressed={is_open.to_string()} {onclick}>{tab.title}</button> }
    });
    html! {
        if tabs.count() > 0 {
            if current.is_some() {
                <Splitter border={Border::AboveDrawer} label="Resize the drawer" />
            }
            <div class={classes!("drawer", current.map(|_| "open"))}>
                <div class="drawer-tabs" role="group" aria-label="Drawer">
                    {for buttons}
                    if current.is_some() {
                        <button class="tool" aria-label="Close the drawer" onclick={session.mover(close.clone())}>{"×"}</button>
                    }
                </div>
                if let Some(tab) = current {
                    <section class="drawer-body" key={tab.id} aria-label={tab.title} tabindex="0">
                        {(tab.view)(shown.clone())}
                    </section>
                }
            </div>
        }
    }
}
