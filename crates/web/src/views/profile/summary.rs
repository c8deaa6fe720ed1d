//! A launch at a glance: its figures, its hottest lines and why its warps waited.

use cubinscope_protocol::{DescribeLaunch, Gauge, HotSpot, LaunchDetails, Position, StallCause};
use yew::prelude::*;

use super::{LaunchProps, MetricTable, notes};
use crate::controls::{prose, stacked_bar};
use crate::state::{Move, Page, use_page, use_query};

#[component]
pub fn LaunchSummary(&LaunchProps { function }: &LaunchProps) -> Html {
    let page = use_page();
    let described = use_query(Some(DescribeLaunch { function }));
    let Some(launch) = described.as_ref().and_then(|described| described.answer.as_ref()) else {
        return html! {};
    };
    let summary = html! {
        <div class="launch-summary">
            {notes(&launch.notes)}
            if !launch.facts.is_empty() { <dl class="gauges">{for launch.facts.iter().map(gauge)}</dl> }
            {hottest(launch, &page)}
            {stalls(launch)}
        </div>
    };
    match function {
        Some(_) => summary,
        None => html! {
            <section class="launch-alone" aria-label="Profile">
                <header><h2>{&launch.name}</h2><span class="muted">{&launch.title}</span></header>
                {summary}
                <MetricTable {function} />
            </section>
        },
    }
}

fn gauge(Gauge { label, text, percent }: &Gauge) -> Html {
    html! {
        <div class={percent.map(|_| "gauge")}>
            <dt>{label}</dt>
            <dd>
                if let Some(percent) = percent {
                    <svg aria-hidden="true"><rect width={format!("{percent}%")} height="100%" /></svg>
                }
                <span>{text}</span>
            </dd>
        </div>
    }
}

fn hottest(launch: &LaunchDetails, page: &Page) -> Html {
    let Some(heat) = launch.heats.iter().find(|heat| heat.is_chosen) else { return html! {} };
    let causes = launch.causes.iter().map(|StallCause { message, offset }| {
        let position = offset.map(Position::offset);
        html! {
            <p class="cause">
                {prose(message)}{" "}
                if position.is_some() {
                    <button class="link" onclick={page.go_on_event(Move::Follow { file: None, position })}>{"Show the cause"}</button>
                }
            </p>
        }
    });
    html! {
        <div class="hottest">
            <h2>{format!("Hottest by {}", heat.label.to_lowercase())}</h2>
            if launch.hottest.is_empty() { <p class="muted">{"No line or instruction has any."}</p> }
            <ol>{for launch.hottest.iter().map(|spot| hot_spot(spot, page))}</ol>
            {for causes}
        </div>
    }
}

fn hot_spot(spot: &HotSpot, page: &Page) -> Html {
    html! {
        <li title={spot.main_stall.clone()}>
            <span>{&spot.share}</span>
            {stacked_bar(&spot.bar)}
            if spot.position.is_some() {
                <button class="link" onclick={page.go_on_event(Move::Follow { file: spot.file.clone(), position: spot.position })}>
                    {&spot.label}
                </button>
            } else {
                <span>{&spot.label}</span>
            }
            <code>{&spot.code}</code>
        </li>
    }
}

fn stalls(launch: &LaunchDetails) -> Html {
    html! {
        if !launch.stalls.is_empty() {
            <div class="stalls">
                <h2>{"Why warps waited"}</h2>
                <ul>
                    for stall in &launch.stalls {
                        <li class={stall.class.clone()}>
                            <b>{format!("{} {}", stall.name, stall.share)}</b>{" "}
                            <span class="muted">{&stall.advice}</span>
                        </li>
                    }
                </ul>
            </div>
        }
    }
}
