//! What the file holds, shown while no function is open.

mod export;
mod findings;
mod gpus;
mod sizes;
mod table;

use std::rc::Rc;

use cubinscope_api::words::{counted, size};
use cubinscope_protocol::{IndexProgress, Overview, UndecodedImages};
use yew::prelude::*;

use crate::state::{Scope, use_page};
use crate::views::profile::Launches;
use findings::WorstFindings;
use gpus::GpuGrid;
use sizes::SizeChart;
use table::FunctionTable;

/// From top to bottom. Each is a `<section>` that starts with a `<header>`.
const SECTIONS: &[fn(Scope) -> Html] = &[
    |scope| html! { <GpuGrid {scope} /> },
    |scope| html! { <WorstFindings {scope} /> },
    |scope| html! { <SizeChart {scope} /> },
    // Last, since it takes the rest of the height.
    |scope| html! { <FunctionTable {scope} /> },
];

#[derive(PartialEq, Properties)]
pub struct OverviewProps {
    pub scope: Scope,
    pub index: Rc<IndexProgress>,
    /// The question that an example answers here.
    pub caption: Html,
}

#[component]
pub fn OverviewView(OverviewProps { scope, index, caption }: &OverviewProps) -> Html {
    let overview = use_page().overview;
    html! {
        <div class="overview">
            <div>
                <h1>{&overview.name}</h1>
                <p class="muted">{contents(&overview)}</p>
            </div>
            {caption.clone()}
            {warnings(index)}
            if overview.has_profile() { <Launches scope={scope.clone()} /> }
            if !overview.is_profile_alone() {
                {for SECTIONS.iter().map(|section| section(scope.clone()))}
            }
        </div>
    }
}

fn contents(overview: &Overview) -> String {
    let mut parts = vec![size(overview.bytes)];
    if overview.is_profile_alone() {
        return format!(
            "{} · a profile with no code in it; drop its binary here to join them",
            parts[0]
        );
    }
    if overview.members > 1 {
        parts.push(format!("{} with device code", counted(overview.members, "file")));
    }
    for (is_ptx, noun) in [(false, "cubin"), (true, "PTX image")] {
        let architectures = overview.architectures.iter().filter(|it| it.arch.is_ptx == is_ptx);
        let images = architectures.clone().map(|arch| arch.images).sum();
        let names: Vec<_> = architectures.map(|it| it.arch.to_string()).collect();
        parts.push(match images {
            0 => format!("no {noun}"),
            _ => format!("{} for {}", counted(images, noun), names.join(", ")),
        });
    }
    for UndecodedImages { kind, images } in &overview.undecoded {
        parts.push(format!("{} (not decoded)", counted(*images, &format!("{kind} image"))));
    }
    parts.join(" · ")
}

fn warnings(index: &IndexProgress) -> Html {
    let unlisted = index.warning_count as usize - index.warnings.len();
    html! {
        if index.warning_count > 0 {
            <details class="caution" open={index.warning_count <= 3}>
                <summary>
                    <span role="alert">
                        {format!("{} while reading. The rest is shown.", counted(index.warning_count, "problem"))}
                    </span>
                </summary>
                <ul tabindex="0">
                    for warning in &index.warnings { <li>{warning}</li> }
                    if unlisted > 0 { <li>{format!("and {unlisted} more")}</li> }
                </ul>
            </details>
        }
    }
}
