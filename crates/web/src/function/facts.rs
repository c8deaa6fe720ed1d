//! A function's name and its strip of facts.

use cubinscope_protocol::{Fact, Pane};
use yew::prelude::*;

use super::Shown;
use super::embed::EmbedButton;
use crate::app::Session;
use crate::drawer;
use crate::format::tone_class;
use crate::link::Move;
use crate::pane;
use crate::workspace::{LIST, hides_list};

pub fn header(shown: &Shown, hidden: [bool; 3], session: &Session) -> Html {
    let details = shown.details();
    let summary = &details.summary;
    let facts = details.facts.iter().map(|entry| fact(entry, session));
    let has_list = !hides_list(session);
    html! {
        <div class="function-head">
            <button class="button narrow-only" onclick={session.mover(Move::Overview)}>{"‹ Kernels"}</button>
            <button class="tool wide-only site-only" aria-label="Kernel list" aria-pressed={has_list.to_string()} title="Show or hide the kernel list" onclick={session.mover(Move::Set(LIST.to_owned(), has_list.then(|| "0".to_owned())))}>
                {if has_list { "«" } else { "»" }}
            </button>
            <details class="signature">
                <summary><h1><b>{&summary.short_name}</b>{&summary.arguments}</h1></summary>
                <div tabindex="0">
                    <p>{&details.demangled}</p>
                    <p class="muted">{&summary.mangled}</p>
                </div>
            </details>
            <div class="pane-toggles" role="group" aria-label="Panes to show">
                for pane in Pane::ALL {
                    <button
                        class="chip"
                        aria-pressed={(!hidden[pane as usize]).to_string()}
                        title={format!("Show or hide {}", pane::title(pane))}
                        onclick={session.mover(Move::TogglePane(pane))}
                    >
                        {pane::title(pane)}
                    </button>
                }
            </div>
            <EmbedButton shown={shown.clone()} {hidden} />
            <dl class="facts">{for facts}</dl>
        </div>
    }
}

fn fact(Fact { label, value, meaning, tone, tab }: &Fact, session: &Session) -> Html {
    html! {
        <div title={meaning.clone()}>
            <dt>{label}</dt>
            <dd class={tone_class(*tone)}>
                if let Some(tab) = tab {
                    <button class="more" onclick={session.mover(drawer::open(tab))}>{value}</button>
                } else {
                    {value}
                }
            </dd>
        </div>
    }
}
