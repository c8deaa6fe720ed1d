//! The calculator without a file.

use std::rc::Rc;

use cubinscope_api::LaunchSettings;
use cubinscope_protocol::Calculate;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::{changed, panel};
use crate::platform::Client;

/// It has a worker of its own, which ends with it.
#[component]
pub fn Calculator() -> Html {
    let client = use_memo((), |()| Client::start(Callback::noop(), Callback::noop()));
    let settings = use_state_eq(LaunchSettings::default);
    let calculation = use_state_eq(|| None);
    let show = calculation.setter();
    use_effect_with((*settings).clone(), move |given| {
        let settings = LaunchSettings {
            gpu: given.gpu.clone().or(Some("H100".into())),
            registers: given.registers.or(Some(40)),
            ..given.clone()
        };
        spawn_local(async move {
            if let Ok(answer) = client.ask(Calculate { function: None, settings }).await {
                show.set(Some(Rc::new(answer)));
            }
        });
    });
    let onchange = {
        let settings = settings.clone();
        Callback::from(move |change| settings.set(changed(&settings, change)))
    };
    calculation.iter().map(|found| panel(&settings, found, &onchange, html! {})).collect()
}
