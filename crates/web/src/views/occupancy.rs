//! The occupancy calculator: in the drawer for a kernel, and on the empty screen for none.

mod alone;
mod plot;

use cubinscope_api::words::{count, exact_bytes, percent};
use cubinscope_api::{BlockSizeFrom, LaunchSettings, Occupancy, OccupancyCurves};
use cubinscope_protocol::{Calculate, CalculatedOccupancy, Calculation, FunctionId, setting};
use yew::prelude::*;

pub use alone::Calculator;

use plot::Plot;

use crate::controls::{Field, gpu_choices, prose};
use crate::state::{Move, use_page, use_query};

/// A setting's name, and its new value. `None` takes it back to what the kernel says.
type Change = (&'static str, Option<String>);

const LINKED: [&str; 4] =
    [setting::GPU, setting::BLOCK, setting::DYNAMIC_SHARED, setting::CARVEOUT];

#[derive(PartialEq, Properties)]
pub struct OccupancyTabProps {
    pub function: FunctionId,
}

/// The launch is part of the link. What-ifs about the kernel itself last only while it is shown.
#[component]
pub fn OccupancyTab(&OccupancyTabProps { function }: &OccupancyTabProps) -> Html {
    let page = use_page();
    let what_if = use_state_eq(LaunchSettings::default);
    let settings = LaunchSettings {
        registers: what_if.registers,
        shared: what_if.shared,
        ..LaunchSettings::from_link(|name| page.setting(name))
    };
    let calculation =
        use_query(Some(Calculate { function: Some(function), settings: settings.clone() }));
    let is_changed = settings != LaunchSettings::default();
    let onreset = {
        let (page, what_if) = (page.clone(), what_if.setter());
        move |_| {
            for name in LINKED {
                page.go(Move::unset(name));
            }
            what_if.set(LaunchSettings::default());
        }
    };
    let onchange = Callback::from(move |(name, value): Change| {
        if LINKED.contains(&name) {
            page.go(Move::Set(name.into(), value));
        } else {
            what_if.set(changed(&what_if, (name, value)));
        }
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
        setting::GPU => settings.gpu = value,
        setting::BLOCK => settings.block_size = number,
        "registers" => settings.registers = number,
        "shared" => settings.shared = number.map(u64::from),
        setting::DYNAMIC_SHARED => settings.dynamic_shared = number.map(u64::from),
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
    let now = calculation.result.as_ref().ok().map(|found| &found.now);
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
                    onchange={onchange.reform(|text| (setting::GPU, text))}
                />
                {number(setting::BLOCK, "Threads per block", settings.block_size.map(u64::from), now.map(|now| now.block_size.into()))}
                {number("registers", "Registers", settings.registers.map(u64::from), now.map(|now| now.registers.into()))}
                {number("shared", "Static shared, B", settings.shared, now.map(|now| now.shared))}
                {number(setting::DYNAMIC_SHARED, "Dynamic shared, B", settings.dynamic_shared, now.map(|now| now.dynamic_shared))}
                {number(setting::CARVEOUT, "Carve-out, %", settings.carveout.map(u64::from), Some(100))}
                {reset}
            </div>
            {for calculation.caution.iter().map(|caution| html! { <p class="tone-warning">{caution}</p> })}
            {match &calculation.result {
                Ok(CalculatedOccupancy { now, curves }) => html! { <div class="outcome">{verdict(now)}{plots(now, curves, onchange)}</div> },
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
            {plot("Threads per block", &curves.by_block_size, now.block_size.into(), count, pick(setting::BLOCK, 0))}
            {plot("Registers per thread", &curves.by_registers, now.registers.into(), count, pick("registers", 0))}
            {plot("Shared memory", &curves.by_shared, shared, exact_bytes, pick(setting::DYNAMIC_SHARED, now.shared))}
        </div>
    }
}
