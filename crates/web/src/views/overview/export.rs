//! Saves the table of functions.

use cubinscope_protocol::{ExportCsv, FunctionList};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::platform::{self, Client, Failure};
use crate::state::{Action, use_page};

#[derive(PartialEq, Properties)]
pub struct ExportButtonProps {
    pub list: FunctionList,
    /// Whether all functions are known.
    pub is_ready: bool,
}

#[component]
pub fn ExportButton(ExportButtonProps { list, is_ready }: &ExportButtonProps) -> Html {
    let page = use_page();
    let is_busy = use_state_eq(|| false);
    let (set_busy, list) = (is_busy.setter(), list.clone());
    let onclick = move |_| {
        let (page, set_busy, list) = (page.clone(), set_busy.clone(), list.clone());
        set_busy.set(true);
        spawn_local(async move {
            let name = format!("resources.{}.csv", list.arch);
            match gather(&page.client, list).await {
                Ok(text) => platform::save_text(&name, &text),
                Err(Failure::Refused(message)) => page.act.emit(Action::Warn(message)),
                Err(Failure::Gone) => {}
            }
            set_busy.set(false);
        });
    };
    html! {
        <button class="button" title="Every fact of the functions that pass the filter, in this order" disabled={*is_busy || !is_ready} {onclick}>
            {if *is_busy { "Exporting…" } else { "Export CSV" }}
        </button>
    }
}

async fn gather(client: &Client, list: FunctionList) -> Result<String, Failure> {
    let (mut rows, mut from) = (Vec::new(), 0);
    loop {
        let part = client.ask(ExportCsv { list: list.clone(), from }).await?;
        rows.extend(part.rows);
        let Some(next) = part.next else {
            rows.sort_by_key(|row| row.rank);
            return Ok(part.header + &rows.into_iter().map(|row| row.text).collect::<String>());
        };
        from = next;
    }
}
