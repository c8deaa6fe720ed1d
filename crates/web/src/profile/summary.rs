//! A launch at a glance: its figures, its hottest lines and why its warps waited.

use cubinscope_protocol::{DescribeLaunch, FunctionId, Gauge, HotSpot, LaunchDetails, Pane, Place};
use yew::prelude::*;

use super::{MetricTable, notes, stacked_bar};
use crate::app::{Session, use_session};
use crate::client::use_query;
use crate::format::prose;
use crate::link::Move;

#[derive(PartialEq, Properties)]
pub struct LaunchProps {
    /// `None` on the overview, which shows a launch that has no code to open.
    pub function: Option<FunctionId>,
}

#[component]
pub fn LaunchSummary(&LaunchProps { function }: &LaunchProps) -> Html {
    let session = use_session();
    let described = use_query(Some(DescribeLaunch { function }));
    let Some(launch) = described.as_ref().and_then(|described| described.answer.as_ref()) else {
        return html! {};
    };
    let summary = html! {
        <div class="launch-summary">
            {notes(&launch.notes)}
            if !launch.facts.is_empty() { <dl class="gauges">{for launch.facts.iter().map(gauge)}</dl> }
            {hottest(launch, &session)}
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

fn hottest(launch: &LaunchDetails, session: &Session) -> Html {
    let Some((_, heat)) = launch.heats.get(launch.heat as usize) else { return html! {} };
    let causes = launch.causes.iter().map(|(sentence, offset)| {
        let place = offset.map(|number| Place { pane: Pane::Sass, number });
        html! {
            <p class="cause">
                {prose(sentence)}{" "}
                if place.is_some() {
                    <button class="link" onclick={session.mover(Move::Follow { file: None, place })}>{"Show the cause"}</button>
                }
            </p>
        }
    });
    html! {
        <div class="hottest">
            {for causes}
            <h2>{format!("Hottest by {}", heat.to_lowercase())}</h2>
            if launch.hottest.is_empty() { <p class="muted">{"No line or instruction has any."}</p> }
            <ol>{for launch.hottest.iter().map(|spot| hot_spot(spot, session))}</ol>
        </div>
    }
}

fn hot_spot(spot: &HotSpot, session: &Session) -> Html {
    html! {
        <li title={spot.main_stall.clone()}>
            <span>{&spot.share}</span>
            {stacked_bar(&spot.bar)}
            if spot.place.is_some() {
                <button class="link" onclick={session.mover(Move::Follow { file: spot.file.clone(), place: spot.place })}>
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
