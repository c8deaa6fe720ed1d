//! The occupancy calculator: in the drawer for a kernel, and on the empty screen for none.

mod alone;
mod plot;

use cubinscope_api::words::{count, exact_bytes, percent};
use cubinscope_api::{BlockSizeFrom, Occupancy, OccupancyCurves};
use cubinscope_protocol::{
    Calculate, CalculatedOccupancy, Calculation, FunctionId, LaunchForm, setting,
};
use yew::prelude::*;

pub use alone::Calculator;

use plot::Plot;

use crate::controls::{Field, gpu_choices, prose};
use crate::state::{Move, use_page, use_query};

/// A setting's name, and its new value. `None` takes it back to what the kernel says.
type Change = (&'static str, Option<String>);

#[derive(PartialEq, Properties)]
pub struct OccupancyTabProps {
    pub function: FunctionId,
}

#[component]
pub fn OccupancyTab(&OccupancyTabProps { function }: &OccupancyTabProps) -> Html {
    let page = use_page();
    let form = LaunchForm::of(&page.settings);
    let calculation = use_query(Some(Calculate { function: Some(function), form: form.clone() }));
    let is_changed = form != LaunchForm::default();
    let onreset = {
        let page = page.clone();
        move |_| {
            for name in LaunchForm::SETTINGS {
                page.go(Move::unset(name));
            }
        }
    };
    let onchange =
        Callback::from(move |(name, value): Change| page.go(Move::Set(name.into(), value)));
    let reset =
        html! { <button class="link" disabled={!is_changed} onclick={onreset}>{"Reset"}</button> };
    calculation.iter().map(|found| panel(&form, &found.answer, &onchange, reset.clone())).collect()
}

fn panel(
    form: &LaunchForm,
    calculation: &Calculation,
    onchange: &Callback<Change>,
    reset: Html,
) -> Html {
    let now = calculation.result.as_ref().ok().map(|found| &found.now);
    let number = |name: &'static str,
                  label: &'static str,
                  value: &Option<String>,
                  unset: Option<u64>| {
        let (value, placeholder) = (value.clone(), unset.map(|value| value.to_string()));
        html! { <Field {label} {value} {placeholder} is_number=true onchange={onchange.reform(move |text| (name, text))} /> }
    };
    html! {
        <div class="occupancy">
            <div class="fields">
                <Field
                    label="GPU"
                    value={form.gpu.clone()}
                    placeholder={now.map(|now| now.gpu.to_string())}
                    choices={gpu_choices(&calculation.gpus)}
                    onchange={onchange.reform(|text| (setting::GPU, text))}
                />
                {number(setting::BLOCK, "Threads per block", &form.block, now.map(|now| now.block_size.into()))}
                {number(setting::REGISTERS, "Registers", &form.registers, now.map(|now| now.registers.into()))}
                {number(setting::SHARED, "Static shared", &form.shared, now.map(|now| now.shared))}
                {number(setting::DYNAMIC_SHARED, "Dynamic shared", &form.dynamic_shared, now.map(|now| now.dynamic_shared))}
                {number(setting::CARVEOUT, "Carve-out, %", &form.carveout, Some(100))}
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
            {plot("Registers per thread", &curves.by_registers, now.registers.into(), count, pick(setting::REGISTERS, 0))}
            {plot("Shared memory", &curves.by_shared, shared, exact_bytes, pick(setting::DYNAMIC_SHARED, now.shared))}
        </div>
    }
}
