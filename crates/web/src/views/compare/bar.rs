//! The two builds, and what counts as a change.

use cubinscope_api::diff::Sides;
use cubinscope_protocol::{ComparedBuild, comparing};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::start;
use crate::state::{Action, Move, Page, use_page};

/// What each of [`NOISE`] is.
const MEANINGS: [&str; comparing::NOISE.len()] = [
    "The offsets of instructions and constants",
    "The numbers of labels",
    "Stall counts, scoreboards, and the yield and reuse flags",
    "Registers that were renamed consistently",
];

#[derive(PartialEq, Properties)]
pub struct BarProps {
    pub builds: Sides<ComparedBuild>,
}

#[component]
pub fn Bar(BarProps { builds }: &BarProps) -> Html {
    let page = use_page();
    let builds = [&builds.before, &builds.after];
    let strict = page.setting::<String>(comparing::STRICT).unwrap_or_default();
    let counts = |noise: &str| strict.split(',').any(|word| word == noise);
    let toggle = |noise| {
        let kept: Vec<_> =
            comparing::NOISE.into_iter().filter(|&at| counts(at) != (at == noise)).collect();
        page.go_on_event(Move::Set(
            comparing::STRICT.to_owned(),
            (!kept.is_empty()).then(|| kept.join(",")),
        ))
    };
    let is_ptx = page.setting::<String>(comparing::CODE).is_some_and(|code| code == "ptx");
    html! {
        <div class="compare-bar">
            <div class="builds">
                {build(&page, builds, 0)}
                <button class="tool" aria-label="Swap old and new" title="Swap old and new" onclick={page.go_on_event(swap(&page, builds))}>{"⇄"}</button>
                {build(&page, builds, 1)}
            </div>
            <div role="group" aria-label="Code to compare">
                <button class="chip" aria-pressed={(!is_ptx).to_string()} onclick={page.go_on_event(Move::unset(comparing::CODE))}>{"SASS"}</button>
                <button class="chip" aria-pressed={is_ptx.to_string()} onclick={page.go_on_event(Move::set(comparing::CODE, "ptx"))}>{"PTX"}</button>
            </div>
            <div class="site-only" role="group" aria-label="Count as changes">
                <span class="muted">{"Also count "}</span>
                for (noise, meaning) in comparing::NOISE.into_iter().zip(MEANINGS) {
                    <button class="chip" aria-pressed={counts(noise).to_string()} title={meaning} onclick={toggle(noise)}>{noise}</button>
                }
            </div>
            <button class="button site-only" onclick={page.go_on_event(start(None, [None; 2]))}>{"Stop comparing"}</button>
        </div>
    }
}

fn build(page: &Page, builds: [&ComparedBuild; 2], side: usize) -> Html {
    let (ComparedBuild { name, arch, arches }, age) = (builds[side], ["Old", "New"][side]);
    let other = builds[1 - side].arch;
    // Two builds on one architecture change it together, where both have it.
    let follows = builds[0].arch == builds[1].arch && builds[0].name != builds[1].name;
    let onchange = page.act.reform(move |event: Event| {
        let chosen = event.target_unchecked_into::<HtmlSelectElement>().value();
        let other = if side == 0 && follows { None } else { Some(other.to_string()) };
        Action::Go(Move::SetAll(vec![
            (comparing::ARCH[side], Some(chosen)),
            (comparing::ARCH[1 - side], other),
        ]))
    });
    html! {
        <span class={classes!("build", age.to_lowercase())}>
            <span class="age">{age}</span>
            <b title={name.clone()}>{name}</b>
            if arches.len() > 1 {
                <select key={arch.to_string()} aria-label={format!("{age} architecture")} {onchange}>
                    for name in arches {
                        <option selected={name == arch}>{name.to_string()}</option>
                    }
                </select>
            } else {
                <span class="muted">{arch.to_string()}</span>
            }
        </span>
    }
}

fn swap(page: &Page, builds: [&ComparedBuild; 2]) -> Move {
    let with = page.setting::<String>(comparing::WITH).map(|with| match with.as_str() {
        comparing::WITH_ITSELF => with,
        comparing::WITH_OLDER => comparing::WITH_NEWER.to_owned(),
        _ => comparing::WITH_OLDER.to_owned(),
    });
    let mut settings = vec![(comparing::WITH, with)];
    for side in [0, 1] {
        settings.push((comparing::ARCH[side], Some(builds[1 - side].arch.to_string())));
        settings.extend(
            [comparing::KERNEL, comparing::IMAGE]
                .map(|keys| (keys[side], page.setting(keys[1 - side]))),
        );
    }
    Move::SetAll(settings)
}
