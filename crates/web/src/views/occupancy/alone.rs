//! The calculator without a file.

use std::rc::Rc;

use cubinscope_protocol::{Calculate, LaunchForm, Settings};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{Change, panel};
use crate::platform::Client;

const FIRST_GPU: &str = "H100";
const FIRST_REGISTERS: &str = "40";

/// It has a worker of its own, which ends with it.
#[component]
pub fn Calculator() -> Html {
    let client = use_memo((), |()| Client::start(Callback::noop(), Callback::noop()));
    let settings = use_state_eq(Settings::new);
    let calculation = use_state_eq(|| None);
    let show = calculation.setter();
    use_effect_with((*settings).clone(), move |given| {
        let mut form = LaunchForm::of(given);
        form.gpu.get_or_insert_with(|| FIRST_GPU.to_owned());
        form.registers.get_or_insert_with(|| FIRST_REGISTERS.to_owned());
        spawn_local(async move {
            if let Ok(answer) = client.ask(Calculate { function: None, form }).await {
                show.set(Some(Rc::new(answer)));
            }
        });
    });
    let onchange = {
        let settings = settings.clone();
        Callback::from(move |(name, value): Change| {
            let mut changed = (*settings).clone();
            match value {
                Some(value) => changed.insert(name.to_owned(), value),
                None => changed.remove(name),
            };
            settings.set(changed);
        })
    };
    calculation
        .iter()
        .map(|found| panel(&LaunchForm::of(&settings), found, &onchange, html! {}))
        .collect()
}
