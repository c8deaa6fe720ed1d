//! The two builds, and what counts as a change.

use cubinscope_api::diff::Sides;
use cubinscope_protocol::ComparedBuild;
use cubinscope_protocol::comparing::{self, ARCH, CODE, IMAGE, KERNEL, NOISE, STRICT, WITH};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::start;
use crate::app::{Action, Session, use_session};
use crate::link::Move;

/// What each of [`NOISE`] is.
const MEANINGS: [&str; NOISE.len()] = [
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
    let session = use_session();
    let builds = [&builds.before, &builds.after];
    let strict = session.setting::<String>(STRICT).unwrap_or_default();
    let counts = |noise: &str| strict.split(',').any(|word| word == noise);
    let toggle = |noise| {
        let kept: Vec<_> = NOISE.into_iter().filter(|&at| counts(at) != (at == noise)).collect();
        session.mover(Move::Set(STRICT.to_owned(), (!kept.is_empty()).then(|| kept.join(","))))
    };
    let is_ptx = session.setting::<String>(CODE).is_some_and(|code| code == "ptx");
    html! {
        <div class="compare-bar">
            <div class="builds">
                {build(&session, builds, 0)}
                <button class="tool" aria-label="Swap old and new" title="Swap old and new" onclick={session.mover(swap(&session, builds))}>{"⇄"}</button>
                {build(&session, builds, 1)}
            </div>
            <div role="group" aria-label="Code to compare">
                <button class="chip" aria-pressed={(!is_ptx).to_string()} onclick={session.mover(Move::Set(CODE.to_owned(), None))}>{"SASS"}</button>
                <button class="chip" aria-pressed={is_ptx.to_string()} onclick={session.mover(Move::set(CODE, "ptx"))}>{"PTX"}</button>
            </div>
            <div class="site-only" role="group" aria-label="Count as changes">
                <span class="muted">{"Also count "}</span>
                for (noise, meaning) in NOISE.into_iter().zip(MEANINGS) {
                    <button class="chip" aria-pressed={counts(noise).to_string()} title={meaning} onclick={toggle(noise)}>{noise}</button>
                }
            </div>
            <button class="button site-only" onclick={session.mover(start(None, [None; 2]))}>{"Stop comparing"}</button>
        </div>
    }
}

fn build(session: &Session, builds: [&ComparedBuild; 2], side: usize) -> Html {
    let (ComparedBuild { name, arch, arches }, age) = (builds[side], ["Old", "New"][side]);
    let other = builds[1 - side].arch.clone();
    // Two builds on one architecture change it together, where both have it.
    let follows = builds[0].arch == builds[1].arch && builds[0].name != builds[1].name;
    let onchange = session.act.reform(move |event: Event| {
        let chosen = event.target_unchecked_into::<HtmlSelectElement>().value();
        let other = (side == 1 || !follows).then(|| other.clone());
        Action::Go(Move::SetAll(vec![(ARCH[side], Some(chosen)), (ARCH[1 - side], other)]))
    });
    html! {
        <span class={classes!("build", age.to_lowercase())}>
            <span class="age">{age}</span>
            <b title={name.clone()}>{name}</b>
            if arches.len() > 1 {
                <select key={arch.as_str()} aria-label={format!("{age} architecture")} {onchange}>
                    for name in arches {
                        <option selected={name == arch}>{name}</option>
                    }
                </select>
            } else {
                <span class="muted">{arch}</span>
            }
        </span>
    }
}

fn swap(session: &Session, builds: [&ComparedBuild; 2]) -> Move {
    let with = session.setting::<String>(WITH).map(|with| match with.as_str() {
        comparing::WITH_ITSELF => with,
        comparing::WITH_OLDER => comparing::WITH_NEWER.to_owned(),
        _ => comparing::WITH_OLDER.to_owned(),
    });
    let mut settings = vec![(WITH, with)];
    for side in [0, 1] {
        settings.push((ARCH[side], Some(builds[1 - side].arch.clone())));
        settings.extend([KERNEL, IMAGE].map(|keys| (keys[side], session.setting(keys[1 - side]))));
    }
    Move::SetAll(settings)
}
