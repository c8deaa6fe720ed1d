//! Register pressure over the whole function, and what is live at the selection.

use std::fmt::Write;

use cubinscope_protocol::{
    Demand, ListLive, Live, LiveGroup, Pane, PlotPressure, Position, Pressure, Quote, RegisterLimit,
};
use yew::prelude::*;

use crate::controls::prose;
use crate::platform::{self};
use crate::state::{CurrentFunction, FunctionProps, Move, Page, use_page, use_query};

#[component]
pub fn Registers(FunctionProps { current }: &FunctionProps) -> Html {
    let (page, position) = (use_page(), current.selection().position);
    let pressure = use_query(Some(PlotPressure { function: current.function() }));
    let pane = current.pane_id(position.map_or(Pane::SASS, |position| position.pane));
    let live = use_query(Some(ListLive { pane, number: position.map(|position| position.number) }));
    let (Some(pressure), Some(live)) = (pressure, live) else { return html! {} };
    let (pressure, live) = (&pressure.answer, &live.answer);
    html! {
        <div class="registers">
            <figure>
                <figcaption>{prose(&pressure.summary)}</figcaption>
                {strip(pressure, live, current, &page)}
                <p class="legend">
                    <span class="in-registers">{"in registers"}</span>
                    if pressure.columns.iter().any(|column| column.spilled > 0) {
                        <span class="spilled">{"spilled to the stack"}</span>
                    }
                    {"From the first instruction to the last. Click to go there."}
                </p>
                if let Some(caution) = &pressure.caution {
                    <p class="tone-warning">{prose(caution)}</p>
                }
            </figure>
            <table>
                <caption>{prose(&live.summary)}</caption>
                <thead>
                    <tr><th>{"General"}</th><th>{"Produced by"}</th><th>{"Registers"}</th></tr>
                </thead>
                <tbody>{for live.groups.iter().map(|group| row(group, live.offset, current, &page))}</tbody>
            </table>
        </div>
    }
}

fn strip(
    Pressure { columns, limit, .. }: &Pressure,
    live: &Live,
    current: &CurrentFunction,
    page: &Page,
) -> Html {
    let total = |column: &Demand| column.live + column.spilled;
    let highest = columns
        .iter()
        .map(|column| u32::from(total(column)))
        .chain(limit.as_ref().map(|limit| limit.registers));
    // The room above the highest is for the words on the limit.
    let top = f64::from(highest.max().unwrap_or(0).max(1)) * 1.2;
    let area = |height: fn(&Demand) -> u16| {
        let mut path = "M0 0".to_owned();
        for column in columns {
            let _ = write!(path, "V-{}h1", height(column));
        }
        path + "V0z"
    };
    let offsets: Vec<_> = columns.iter().map(|column| column.offset).collect();
    let (file, go) = (current.path(), page.clone());
    let go_to = Callback::from(move |column: usize| {
        let position = offsets.get(column).map(|&number| Position::offset(number));
        if position.is_some() {
            go.go(Move::Select { file: file.clone(), position });
        }
    });
    let (count, here) = (columns.len(), live.column as usize);
    let onclick = go_to.filter_reform(move |event: MouseEvent| {
        let bounds = platform::origin(&event)?.get_bounding_client_rect();
        Some(
            ((f64::from(event.client_x()) - bounds.left()) / bounds.width() * count as f64)
                as usize,
        )
    });
    let onkeydown = go_to.filter_reform(move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => here.checked_sub(1),
        "ArrowRight" => Some(here + 1),
        _ => None,
    });
    let marker = format!("{:.2}%", (here as f64 + 0.5) * 100.0 / count.max(1) as f64);
    html! {
        <svg
            class="strip"
            role="slider"
            tabindex="0"
            aria-label="Register pressure"
            aria-valuemin="0"
            aria-valuemax={count.saturating_sub(1).to_string()}
            aria-valuenow={here.to_string()}
            aria-valuetext={live.summary.replace('`', "")}
            onclick={move |event| { onclick.emit(event); }}
            onkeydown={move |event| { onkeydown.emit(event); }}
        >
            <svg viewBox={format!("0 -{top} {count} {top}")} preserveAspectRatio="none">
                <path class="spilled" d={area(total)} />
                <path class="in-registers" d={area(|column| column.live)} />
            </svg>
            if let Some(RegisterLimit { registers, label }) = limit {
                <svg class="limit" y={format!("{:.2}%", 100.0 - f64::from(*registers) * 100.0 / top)}>
                    <line x2="100%" />
                    <text x="4" y="-4">{label}</text>
                </svg>
            }
            <line class="here" x1={marker.clone()} x2={marker} y2="100%" />
        </svg>
    }
}

fn row(group: &LiveGroup, offset: u32, current: &CurrentFunction, page: &Page) -> Html {
    let line = |Quote { file, line, text }: &Quote| {
        let file = current.details().files.get(*file as usize)?;
        let position = Some(Position::line(*line));
        let onclick = page.go_on_event(Move::Follow { file: Some(file.path.clone()), position });
        Some(html! {
            <div>
                <button class="link" {onclick}>{format!("{}:{line}", file.label)}</button>
                if *text != file.label {
                    {" "}<code>{text}</code>
                }
            </div>
        })
    };
    let register = |name: &String| {
        let onclick = page.go_on_event(Move::trace(name, offset));
        html! { <button class="link" title="Trace this value" {onclick}>{name}</button> }
    };
    html! {
        <tr>
            <td>{(group.general > 0).then_some(group.general)}</td>
            <td>{for group.lines.iter().filter_map(line)}{prose(&group.note)}</td>
            <td class="names">{for group.registers.iter().map(register)}</td>
        </tr>
    }
}
