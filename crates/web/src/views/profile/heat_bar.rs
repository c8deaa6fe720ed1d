//! The controls above the panes of a profiled function.

use cubinscope_protocol::{DescribeLaunch, HeatChoice, HotSpot, LaunchDetails, Tab, setting};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{sum_toggle, toggle};
use crate::state::{Action, CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

#[component]
pub fn HeatBar(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let query = current
        .has_tab(Tab::Profile)
        .then(|| DescribeLaunch { function: Some(current.function()) });
    let described = use_query(query.clone()).filter(|_| query.is_some());
    let launch = described.as_ref().and_then(|described| described.answer.as_ref());
    let Some(launch) = launch.filter(|launch| launch.is_repeated || !launch.heats.is_empty())
    else {
        return html! {};
    };
    let onchange = page.act.reform(|event: Event| {
        Action::Go(Move::set(
            setting::HEAT,
            event.target_unchecked_into::<HtmlSelectElement>().value(),
        ))
    });
    html! {
        <div class="heat-bar" role="group" aria-label="Profile controls">
            if !launch.heats.is_empty() {
                {next_hottest(&launch.hottest, current, &page)}
                <select aria-label="Rank by" title="What lines are ranked by" {onchange}>
                    for HeatChoice { name, label, is_chosen } in &launch.heats {
                        <option key={format!("{name} {is_chosen}")} value={name.clone()} selected={*is_chosen}>{label}</option>
                    }
                </select>
            }
            if launch.has_inlining {
                <span>
                    {toggle(&page, "By call site", "Count inlined code for the line that calls it, not for its own", setting::INLINE, setting::CALL_SITE)}
                </span>
            }
            {launch_picker(launch, &page)}
        </div>
    }
}

/// Goes to the spot after the selected one, or to the hottest if the selection is none of them.
fn next_hottest(hottest: &[HotSpot], current: &CurrentFunction, page: &Page) -> Html {
    let spots: Vec<_> = hottest.iter().filter(|spot| spot.position.is_some()).collect();
    let is_selected = |spot: &&HotSpot| {
        spot.position == current.selection().position
            && (spot.file.is_none() || spot.file == current.path())
    };
    let next = spots.iter().position(is_selected).and_then(|current| spots.get(current + 1));
    let Some(next) = next.or(spots.first()) else {
        return html! { <button class="button next-hottest" disabled=true>{"No line has any"}</button> };
    };
    let noun = if spots.iter().any(|spot| spot.file.is_some()) { "line" } else { "instruction" };
    let onclick =
        page.go_on_event(Move::Follow { file: next.file.clone(), position: next.position });
    html! {
        <button class="button next-hottest" title={format!("Go to {} (h)", next.label)} {onclick}>
            {format!("Next hottest {noun}")}
        </button>
    }
}

fn launch_picker(launch: &LaunchDetails, page: &Page) -> Html {
    let step = |neighbour: Option<u32>, label: &'static str, arrow: &'static str| {
        let onclick = neighbour.map(|index| page.go_on_event(Move::set(setting::LAUNCH, index)));
        html! { <button class="tool" aria-label={label} disabled={onclick.is_none()} {onclick}>{arrow}</button> }
    };
    html! {
        <span class="launch-picker">
            if launch.is_repeated { {step(launch.previous, "Previous launch", "‹")} }
            <span class="muted">{&launch.title}</span>
            if launch.is_repeated { {step(launch.next, "Next launch", "›")} {sum_toggle(page)} }
        </span>
    }
}
