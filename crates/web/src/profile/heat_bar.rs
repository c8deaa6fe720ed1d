//! The controls above the panes of a profiled function.

use cubinscope_protocol::{DescribeLaunch, HotSpot, LaunchDetails};
use yew::prelude::*;

use super::{covers, sum_toggle, toggle};
use crate::app::{Session, use_session};
use crate::client::use_query;
use crate::drawer::TabProps;
use crate::function::Shown;
use crate::link::Move;

#[component]
pub fn HeatBar(TabProps { shown }: &TabProps) -> Html {
    let session = use_session();
    let query = covers(shown).then(|| DescribeLaunch { function: Some(shown.function()) });
    let described = use_query(query.clone()).filter(|_| query.is_some());
    let launch = described.as_ref().and_then(|described| described.answer.as_ref());
    let Some(launch) = launch.filter(|launch| launch.is_repeated || !launch.heats.is_empty())
    else {
        return html! {};
    };
    let heats = (0..).zip(&launch.heats).map(|(position, (value, label))| {
        let onclick = session.mover(Move::set("heat", value));
        html! { <button class="chip" aria-pressed={(position == launch.heat).to_string()} {onclick}>{label}</button> }
    });
    html! {
        <div class="heat-bar" role="group" aria-label="Profile controls">
            if !launch.heats.is_empty() {
                {next_hottest(&launch.hottest, shown, &session)}
                <span role="group" aria-label="Rank by">{for heats}</span>
            }
            if launch.has_inlining {
                <span>
                    {toggle(&session, "Bill to call site", "Count inlined code for the line that calls it, not for its own", "inline", "call-site")}
                </span>
            }
            {launch_picker(launch, &session)}
        </div>
    }
}

/// Goes to the spot after the selected one, or to the hottest if the selection is none of them.
fn next_hottest(hottest: &[HotSpot], shown: &Shown, session: &Session) -> Html {
    let spots: Vec<_> = hottest.iter().filter(|spot| spot.place.is_some()).collect();
    let is_selected = |spot: &&HotSpot| {
        spot.place == shown.selection().place && (spot.file.is_none() || spot.file == shown.path())
    };
    let next = spots.iter().position(is_selected).and_then(|current| spots.get(current + 1));
    let Some(next) = next.or(spots.first()) else {
        return html! { <button class="button next-hottest" disabled=true>{"No line has any"}</button> };
    };
    let noun = if spots.iter().any(|spot| spot.file.is_some()) { "line" } else { "instruction" };
    let onclick = session.mover(Move::Follow { file: next.file.clone(), place: next.place });
    html! {
        <button class="button next-hottest" title={format!("Go to {} (h)", next.label)} {onclick}>
            {format!("Next hottest {noun}")}
        </button>
    }
}

fn launch_picker(launch: &LaunchDetails, session: &Session) -> Html {
    let step = |side: usize, label: &'static str, arrow: &'static str| {
        let onclick =
            launch.neighbours[side].map(|index| session.mover(Move::set("launch", index)));
        html! { <button class="tool" aria-label={label} disabled={onclick.is_none()} {onclick}>{arrow}</button> }
    };
    html! {
        <span class="launch-picker">
            if launch.is_repeated { {step(0, "Previous launch", "‹")} }
            <span class="muted">{&launch.title}</span>
            if launch.is_repeated { {step(1, "Next launch", "›")} {sum_toggle(session)} }
        </span>
    }
}
