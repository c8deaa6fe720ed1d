//! The occupancy calculator: in the drawer for a kernel, and on the empty screen for none.

mod alone;
mod plot;

use cubinscope_api::words::percent;
use cubinscope_api::{BlockSizeFrom, LaunchSettings, Occupancy, OccupancyCurves};
use cubinscope_protocol::{Calculate, Calculation, FunctionId};
use yew::prelude::*;

pub use alone::Calculator;

use crate::app::use_session;
use crate::client::use_query;
use crate::field::{Field, gpu_choices};
use crate::format::{count, exact_bytes, prose};
use crate::link::Move;
use plot::Plot;

/// A setting's name, and its new value. `None` takes it back to what the kernel says.
type Change = (&'static str, Option<String>);

const LINKED: [&str; 4] = ["gpu", "block", "dynamic-shared", "carveout"];

#[derive(PartialEq, Properties)]
pub struct OccupancyTabProps {
    pub function: FunctionId,
}

/// The launch is part of the link. What-ifs about the kernel itself last only while it is shown.
#[component]
pub fn OccupancyTab(&OccupancyTabProps { function }: &OccupancyTabProps) -> Html {
    let session = use_session();
    let what_if = use_state_eq(LaunchSettings::default);
    let settings = LaunchSettings {
        registers: what_if.registers,
        shared: what_if.shared,
        ..LaunchSettings::from_link(|name| session.setting(name))
    };
    let calculation =
        use_query(Some(Calculate { function: Some(function), settings: settings.clone() }));
    let is_changed = settings != LaunchSettings::default();
    let onreset = {
        let (session, what_if) = (session.clone(), what_if.setter());
        move |_| {
            LINKED.iter().for_each(|&name| session.go(Move::Set(name.into(), None)));
            what_if.set(LaunchSettings::default());
        }
    };
    let onchange = Callback::from(move |(name, value): Change| match LINKED.contains(&name) {
        true => session.go(Move::Set(name.into(), value)),
        false => what_if.set(changed(&what_if, (name, value))),
    });
    let reset =
        html! { <button class="link" disabled={!is_changed} onclick={onreset}>{"Reset"}</button> };
    calculation
        .iter()
        .map(|found| panel(&settings, &found.answer, &onchange, reset.clone()))
        .collect()
}

fn changed(settings: &LaunchSettings, (name, value): Change) -> LaunchSettings {
    let mut settings = settings.clone();
    let number = value.as_ref().and_then(|text| text.parse::<u32>().ok());
    match name {
        "gpu" => settings.gpu = value,
        "block" => settings.block_size = number,
        "registers" => settings.registers = number,
        "shared" => settings.shared = number.map(u64::from),
        "dynamic-shared" => settings.dynamic_shared = number.map(u64::from),
        _ => settings.carveout = number,
    }
    settings
}

fn panel(
    settings: &LaunchSettings,
    calculation: &Calculation,
    onchange: &Callback<Change>,
    reset: Html,
) -> Html {
    let now = calculation.result.as_ref().ok().map(|(now, _)| now);
    let number = |name: &'static str,
                  label: &'static str,
                  value: Option<u64>,
                  unset: Option<u64>| {
        let (value, placeholder) =
            (value.map(|value| value.to_string()), unset.map(|value| value.to_string()));
        html! { <Field {label} {value} {placeholder} is_number=true onchange={onchange.reform(move |text| (name, text))} /> }
    };
    html! {
        <div class="occupancy">
            <div class="fields">
                <Field
                    label="GPU"
                    value={settings.gpu.clone()}
                    placeholder={now.map(|now| now.gpu.to_string())}
                    choices={gpu_choices(&calculation.gpus)}
                    onchange={onchange.reform(|text| ("gpu", text))}
                />
                {number("block", "Threads per block", settings.block_size.map(u64::from), now.map(|now| now.block_size.into()))}
                {number("registers", "Registers", settings.registers.map(u64::from), now.map(|now| now.registers.into()))}
                {number("shared", "Static shared, B", settings.shared, now.map(|now| now.shared))}
                {number("dynamic-shared", "Dynamic shared, B", settings.dynamic_shared, now.map(|now| now.dynamic_shared))}
                {number("carveout", "Carve-out, %", settings.carveout.map(u64::from), Some(100))}
                {reset}
            </div>
            {for calculation.caution.iter().map(|caution| html! { <p class="tone-warning">{caution}</p> })}
            {match &calculation.result {
                Ok((now, curves)) => html! { <div class="outcome">{verdict(now)}{plots(now, curves, onchange)}</div> },
                Err(message) => html! { <p class="tone-error" role="alert">{prose(message)}</p> },
            }}
        </div>
    }
}

fn verdict(now: &Occupancy) -> Html {
    let share = percent(now.warps_per_sm.into(), now.max_warps_per_sm.into());
    html! {
        <div class="verdict">
            <p role="status">
                <strong class={classes!("share", (now.blocks_per_sm == 0).then_some("tone-error"))}>{share}</strong>
                {" "}{prose(&now.message)}
            </p>
            <ul>
                for step in &now.next_steps { <li><p>{prose(step)}</p></li> }
                if let Some(largest) = now.largest_block.filter(|_| now.blocks_per_sm > 0) {
                    <li>{format!("The largest block that can launch has {} threads.", count(largest))}</li>
                }
                if now.block_size_from == BlockSizeFrom::Assumed {
                    <li class="muted">{"A binary does not record its launches, so the block size is assumed."}</li>
                }
            </ul>
        </div>
    }
}

fn plots(now: &Occupancy, curves: &OccupancyCurves, onchange: &Callback<Change>) -> Html {
    let plot = |title, points, current: u64, format, onpick: Callback<u32>| {
        let (warps, max_warps) = (now.warps_per_sm, now.max_warps_per_sm);
        Plot { title, points, current, warps, max_warps, format, onpick }.view()
    };
    let pick = |name: &'static str, less: u64| {
        onchange.reform(move |value: u32| {
            (name, Some(u64::from(value).saturating_sub(less).to_string()))
        })
    };
    let shared = now.shared.saturating_add(now.dynamic_shared);
    html! {
        <div class="plots">
            {plot("Threads per block", &curves.by_block_size, now.block_size.into(), count, pick("block", 0))}
            {plot("Registers per thread", &curves.by_registers, now.registers.into(), count, pick("registers", 0))}
            {plot("Shared memory", &curves.by_shared, shared, exact_bytes, pick("dynamic-shared", now.shared))}
        </div>
    }
}
