//! Asks what the open file is to be compared with.

use cubinscope_api::Gencode;
use cubinscope_protocol::comparing;
use yew::prelude::*;

use super::start;
use crate::platform::{self, Choice, Files};
use crate::state::{Action, use_page};

#[derive(PartialEq, Properties)]
pub struct ChooserProps {
    pub previous: Option<Files>,
    /// The architecture that was on screen.
    pub arch: Option<Gencode>,
}

#[component]
pub fn Chooser(ChooserProps { previous, arch }: &ChooserProps) -> Html {
    let page = use_page();
    let dialog = |choice| {
        let act = page.act.clone();
        let compare = |files| Action::Compare(files, comparing::WITH_NEWER);
        Callback::from(move |_| Action::with_files(&act, platform::choose(choice), compare))
    };
    let arch = arch.unwrap_or(page.overview.first_arch);
    let within =
        |other| page.go_on_event(start(Some(comparing::WITH_ITSELF), [Some(arch), Some(other)]));
    let others = page.overview.architectures.iter().map(|other| other.arch);
    let others = others.filter(|other| *other != arch && other.is_ptx == arch.is_ptx);
    html! {
        <div class="welcome chooser">
            <h1>{format!("Compare {} with…", page.overview.name)}</h1>
            <div class="drop-zone">
                <p class="invitation">{"Drop the other build here"}</p>
                <p class="muted">{"Any binary, PTX or profile. It counts as the newer one, and you can swap the two."}</p>
                <p class="actions">
                    <button class="button primary" onclick={dialog(Choice::Files)}>{"Choose files"}</button>
                    <button class="button" onclick={dialog(Choice::Folder)}>{"Choose a folder"}</button>
                    if let Some(files) = previous.clone() {
                        <button class="button" onclick={page.act.reform({
                            let files = files.clone();
                            move |_| Action::Compare(files.clone(), comparing::WITH_OLDER)
                        })}>
                            {format!("The previous file, {}", files.describe())}
                        </button>
                    }
                </p>
            </div>
            <h2>{"Or compare within this file"}</h2>
            <p class="actions">
                <button class="button" onclick={within(arch)}>{"Two kernels"}</button>
                for other in others {
                    <button class="button" onclick={within(other)}>{format!("{arch} with {other}")}</button>
                }
            </p>
            <p class="small-print">
                <button class="link" onclick={page.go_on_event(start(None, [None; 2]))}>{"Back to the file"}</button>
            </p>
        </div>
    }
}
