//! A function's findings, each with links to its lines.

use cubinscope_api::Site;
use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{ListFindings, Position};
use yew::prelude::*;

use crate::controls::{finding_entry, location_name, prose, unchecked_list};
use crate::state::{FunctionProps, Move, Page, use_page, use_query};

const MOST_LINKS: usize = 12;

#[component]
pub fn FindingsTab(FunctionProps { current }: &FunctionProps) -> Html {
    let page = use_page();
    let Some(found) = use_query(Some(ListFindings { function: current.function() })) else {
        return html! {};
    };
    let (findings, recipes) = (&found.answer.findings, &found.answer.recipes);
    html! {
        <>
            {unchecked_list("Not checked", &found.answer.unchecked)}
            if findings.is_empty() && found.answer.unchecked.is_empty() {
                <p class="muted">
                    {"No spills, arrays in local memory, stray FP64 or division by a run-time value were found."}
                </p>
            }
            <ul class="findings">
                for found in findings { {finding_entry(found, links(&found.sites, &page))} }
            </ul>
            if !recipes.is_empty() {
                <details class="recipes">
                    <summary>{"Line info with other build systems"}</summary>
                    <dl class="sheet">
                        for recipe in recipes { <dt>{&recipe.tool}</dt><dd><p>{prose(&recipe.switch)}</p></dd> }
                    </dl>
                </details>
            }
        </>
    }
}

/// To each line, or where there is none to each instruction.
fn links(sites: &[Site], page: &Page) -> Html {
    let mut links = Vec::new();
    for site in sites {
        match &site.location {
            Some(location) => {
                let position = Position::line(location.line);
                links.push((
                    location_name(location),
                    remark(site),
                    Some(location.file.clone()),
                    position,
                ));
            }
            None => links.extend(site.offsets.iter().map(|&number| {
                (format!("{number:#06x}"), String::new(), None, Position::offset(number))
            })),
        }
    }
    let more = links.len().saturating_sub(MOST_LINKS);
    html! {
        <p class="places">
            for (name, remark, file, position) in links.into_iter().take(MOST_LINKS) {
                <span>
                    <button class="link" onclick={page.go_on_event(Move::Follow { file, position: Some(position) })}>{name}</button>
                    <span class="muted">{remark}</span>
                </span>
            }
            if more > 0 { <span class="muted">{format!("and {} more", count(more as u64))}</span> }
        </p>
    }
}

fn remark(site: &Site) -> String {
    match (site.offsets.len() as u32, site.in_loops) {
        (..=1, 0) => String::new(),
        (1, _) => " in a loop".to_owned(),
        (all, 0) => format!(" {}", counted(all, "instruction")),
        (all, some) if all == some => format!(" {} in loops", count(all)),
        (all, some) => format!(" {} in loops, {} outside", count(some), count(all - some)),
    }
}
