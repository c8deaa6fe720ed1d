//! The row above a function: its name, and the choice of panes.

use cubinscope_protocol::{Pane, PaneDetails, setting};
use yew::prelude::*;

use super::embed::EmbedButton;
use crate::state::{CurrentFunction, Move, Page};
use crate::views::profile::HeatBar;

pub fn header(
    current: &CurrentFunction,
    shown: &[&PaneDetails],
    has_list: bool,
    page: &Page,
) -> Html {
    let details = current.details();
    let summary = &details.summary;
    let shown: Vec<_> = shown.iter().map(|details| details.pane).collect();
    let toggle = |PaneDetails { pane, title, .. }: &PaneDetails| {
        let is_shown = shown.contains(pane);
        let others = details.panes.iter().map(|other| &other.pane);
        let after = others.filter(|&other| shown.contains(other) != (other == pane));
        let names = after.map(Pane::name).collect::<Vec<_>>().join(",");
        html! {
            <button
                class="chip"
                aria-pressed={is_shown.to_string()}
                title={format!("{} {title}", if is_shown { "Hide" } else { "Show" })}
                onclick={page.go_on_event(Move::set(setting::PANES, names))}
            >
                {title}
            </button>
        }
    };
    html! {
        <div class="function-head">
            <button
                class="tool wide-only site-only"
                aria-label="Kernel list"
                aria-pressed={has_list.to_string()}
                title={if has_list { "Put the kernel list away" } else { "Keep the kernel list open" }}
                onclick={page.go_on_event(Move::set(setting::LIST, u8::from(!has_list)))}
            >
                {if has_list { "«" } else { "»" }}
            </button>
            if !has_list {
                <button class="tool back" title="All kernels of the file" onclick={page.go_on_event(Move::Overview)}>{"Overview"}</button>
            }
            <details class="signature">
                <summary><h1><b>{&summary.short_name}</b>{if summary.is_repeated { format!(" {}", summary.difference) } else { summary.arguments.clone() }}</h1></summary>
                <div tabindex="0">
                    <p>{&details.demangled}</p>
                    <p class="muted">{&summary.mangled}</p>
                </div>
            </details>
            <HeatBar current={current.clone()} />
            <div class="pane-toggles" role="group" aria-label="Panes to show">
                {for details.panes.iter().map(toggle)}
            </div>
            <EmbedButton current={current.clone()} />
        </div>
    }
}
