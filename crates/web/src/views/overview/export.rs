//! Saves the table of functions.

use cubinscope_protocol::ExportCsv;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::platform::{self, Failure};
use crate::state::{Action, Scope, use_page};

#[derive(PartialEq, Properties)]
pub struct ExportButtonProps {
    pub scope: Scope,
}

#[component]
pub fn ExportButton(ExportButtonProps { scope }: &ExportButtonProps) -> Html {
    let page = use_page();
    let is_busy = use_state_eq(|| false);
    let (set_busy, arch, filter) = (is_busy.setter(), scope.arch, scope.filter.clone());
    let onclick = move |_| {
        let (page, set_busy) = (page.clone(), set_busy.clone());
        let mut query = ExportCsv { arch, filter: filter.clone(), from: 0 };
        set_busy.set(true);
        spawn_local(async move {
            let mut text = String::new();
            loop {
                match page.client.ask(query.clone()).await {
                    Ok(part) => {
                        text += &part.text;
                        let Some(next) = part.next else {
                            break platform::save_text(
                                &format!("resources.{}.csv", query.arch),
                                &text,
                            );
                        };
                        query.from = next;
                    }
                    Err(Failure::Refused(message)) => {
                        break page.act.emit(Action::Warn(message));
                    }
                    Err(Failure::Gone) => break,
                }
            }
            set_busy.set(false);
        });
    };
    html! {
        <button class="button" title="Every fact of the functions that pass the filter" disabled={*is_busy || !scope.is_complete} {onclick}>
            {if *is_busy { "Exporting…" } else { "Export CSV" }}
        </button>
    }
}
