//! The drawer under the panes. The worker says which tabs a function has.

mod findings;
mod graph;
mod inlined;
mod mix;
mod prediction;
mod registers;
mod resources;

use cubinscope_protocol::{Tab, setting};
use yew::prelude::*;

use crate::controls::{Border, Splitter};
use crate::state::{CurrentFunction, FunctionProps, Move, use_page};
use crate::views::occupancy::OccupancyTab;
use crate::views::profile::{LaunchSummary, MetricTable};

fn title(tab: Tab) -> &'static str {
    match tab {
        Tab::Profile => "Profile",
        Tab::Metrics => "Metrics",
        Tab::Findings => "Findings",
        Tab::Prediction => "Prediction",
        Tab::Occupancy => "Occupancy",
        Tab::Registers => "Registers",
        Tab::Graph => "Control flow",
        Tab::Resources => "Resources",
        Tab::Mix => "Instruction mix",
        Tab::Inlined => "Inlined calls",
    }
}

fn body(tab: Tab, current: CurrentFunction) -> Html {
    let function = current.function();
    match tab {
        Tab::Profile => html! { <LaunchSummary {function} /> },
        Tab::Metrics => html! { <MetricTable {function} /> },
        Tab::Findings => html! { <findings::FindingsTab {current} /> },
        Tab::Prediction => {
            html! { <prediction::PredictionTab key={current.key()} current={current.clone()} /> }
        }
        Tab::Occupancy => html! { <OccupancyTab key={current.key()} {function} /> },
        Tab::Registers => html! { <registers::Registers {current} /> },
        Tab::Graph => html! { <graph::ControlFlow {current} /> },
        Tab::Resources => html! { <resources::ResourcesTab {current} /> },
        Tab::Mix => html! { <mix::MixTab {current} /> },
        Tab::Inlined => {
            html! { <inlined::InlinedTab key={current.key()} current={current.clone()} /> }
        }
    }
}

#[component]
pub fn Drawer(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let tabs = &current.details().tabs;
    let wanted: Option<String> = page.setting(setting::DRAWER);
    let open = tabs.iter().copied().find(|tab| wanted.as_deref() == Some(tab.id()));
    let close = Move::unset(setting::DRAWER);
    let buttons = tabs.iter().map(|&tab| {
        let is_open = open == Some(tab);
        let onclick = page.go_on_event(if is_open { close.clone() } else { Move::open_tab(tab) });
        html! { <button class="chip" aria-pressed={is_open.to_string()} {onclick}>{title(tab)}</button> }
    });
    html! {
        if !tabs.is_empty() {
            if open.is_some() {
                <Splitter border={Border::AboveDrawer} label="Resize the drawer" />
            }
            <div class={classes!("drawer", open.map(|_| "open"))}>
                <div class="drawer-tabs" role="group" aria-label="Drawer">
                    {for buttons}
                    if open.is_some() {
                        <button class="tool" aria-label="Close the drawer" onclick={page.go_on_event(close.clone())}>{"×"}</button>
                    }
                </div>
                if let Some(tab) = open {
                    <section class="drawer-body" key={tab.id()} aria-label={title(tab)} tabindex="0">
                        {body(tab, current.clone())}
                    </section>
                }
            </div>
        }
    }
}
