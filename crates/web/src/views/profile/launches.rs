//! The overview's list of launches.

use cubinscope_api::words::count;
use cubinscope_protocol::{LaunchRow, ListLaunches, LocateLaunch, Tab, setting};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{LaunchSummary, sum_toggle};
use crate::controls::use_virtual_list;
use crate::platform::Failure;
use crate::state::{Action, Move, Page, Scope, use_page};

const ROW_HEIGHT: u32 = 28;
const HEADINGS: [&str; 4] = ["Duration", "Share", "Grid", "Block"];

#[derive(PartialEq, Properties)]
pub struct LaunchesProps {
    pub scope: Scope,
}

#[component]
pub fn Launches(LaunchesProps { scope }: &LaunchesProps) -> Html {
    let page = use_page();
    let longest_first = !page.is_on(setting::IN_ORDER);
    let (scroller, window) = use_virtual_list(ROW_HEIGHT, 0, |rows| ListLaunches {
        longest_first,
        filter: scope.filter.clone(),
        rows,
    });
    let orders = [(true, "Longest first"), (false, "In order")].map(|(value, label)| {
        let (is_chosen, onclick) =
            (longest_first == value, page.go_on_event(Move::switch(setting::IN_ORDER, !value)));
        html! {
            <button class="chip" aria-pressed={is_chosen.to_string()} {onclick}>{label}</button>
        }
    });
    let total = window.as_ref().map(|window| window.answer.total);
    let rows = window.iter().flat_map(|window| (window.answer.start..).zip(&window.answer.rows));
    html! {
        <>
            <section class="launches">
                <header>
                    <h2>{"Launches"}</h2>
                    <div role="group" aria-label="Order">{for orders}</div>
                    {sum_toggle(&page)}
                    <span class="muted" role="status">{total.map_or("Reading…".to_owned(), |total| format!("{} listed", count(total)))}</span>
                </header>
                <div role="table" aria-label="Launches" aria-rowcount={(total.unwrap_or(0) + 1).to_string()}>
                    <div role="row" class="head" aria-rowindex="1">
                        <span role="columnheader">{"#"}</span>
                        <span role="columnheader">{"Kernel"}</span>
                        for heading in HEADINGS { <span role="columnheader">{heading}</span> }
                    </div>
                    <div role="rowgroup" class="viewport" ref={scroller.viewport()} onscroll={scroller.onscroll()}>
                        {scroller.wrap(rows.map(|(position, launch)| row(position, launch, &page)))}
                    </div>
                </div>
            </section>
            <LaunchSummary function={None} />
        </>
    }
}

fn row(position: u32, launch: &LaunchRow, page: &Page) -> Html {
    let LaunchRow { duration, share, grid, block, .. } = launch;
    let is_chosen = page.setting(setting::LAUNCH) == Some(launch.index);
    let (page, index) = (page.clone(), launch.index);
    html! {
        <div
            role="row"
            key={position}
            class={is_chosen.then_some("chosen")}
            aria-rowindex={(position + 2).to_string()}
            onclick={move |_| spawn_local(open(page.clone(), index))}
        >
            <span role="cell" class="muted">{index}</span>
            <span role="cell">
                <button class="name" title={launch.name.clone()}>
                    <b>{&launch.name}</b>
                    if launch.times > 1 { {format!(" × {}", count(launch.times))} }
                </button>
            </span>
            <span role="cell">{duration}</span>
            <span role="cell" class="share">
                <svg aria-hidden="true"><rect width={format!("{}%", launch.percent)} height="100%" rx="2" /></svg>
                <span>{share}</span>
            </span>
            <span role="cell" class="muted">{grid}</span>
            <span role="cell" class="muted">{block}</span>
        </div>
    }
}

/// Opens the launch's kernel. One without code is shown under the list instead.
async fn open(page: Page, index: u32) {
    match page.client.ask(LocateLaunch { index }).await {
        Ok(target) => {
            page.go(Move::set(setting::LAUNCH, index));
            let Some(target) = target else { return };
            page.go(Move::Arch(target.arch));
            page.go(Move::Function { name: target.mangled, image: target.image, keep_line: false });
            page.go(Move::open_tab(Tab::Profile));
        }
        Err(Failure::Refused(message)) => page.act.emit(Action::Warn(message)),
        Err(Failure::Gone) => {}
    }
}
