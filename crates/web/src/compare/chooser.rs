//! Asks what the open file is to be compared with.

use cubinscope_protocol::comparing::{WITH_ITSELF, WITH_NEWER, WITH_OLDER};
use yew::prelude::*;

use super::start;
use crate::app::{Action, use_session};
use crate::platform::{self, Choice, Files};

#[derive(PartialEq, Properties)]
pub struct ChooserProps {
    pub previous: Option<Files>,
    /// The architecture that was on screen.
    pub arch: Option<String>,
}

#[component]
pub fn Chooser(ChooserProps { previous, arch }: &ChooserProps) -> Html {
    let session = use_session();
    let dialog = |choice| {
        let act = session.act.clone();
        let compare = |files| Action::Compare(files, WITH_NEWER);
        Callback::from(move |_| Action::with_files(&act, platform::choose(choice), compare))
    };
    let arch = arch.as_deref().unwrap_or(&session.overview.first_arch);
    let within = |other| session.mover(start(Some(WITH_ITSELF), [Some(arch), Some(other)]));
    let is_like = |name: &str| name != arch && name.starts_with("sm") == arch.starts_with("sm");
    let others = session.overview.architectures.iter().filter(|other| is_like(&other.name));
    html! {
        <div class="welcome chooser">
            <h1>{format!("Compare {} with…", session.overview.name)}</h1>
            <div class="drop-zone">
                <p class="invitation">{"Drop the other build here"}</p>
                <p class="muted">{"Any binary, PTX or profile. It counts as the newer one, and you can swap the two."}</p>
                <p class="actions">
                    <button class="button primary" onclick={dialog(Choice::Files)}>{"Choose files"}</button>
                    <button class="button" onclick={dialog(Choice::Folder)}>{"Choose a folder"}</button>
                    if let Some(files) = previous.clone() {
                        <button class="button" onclick={session.act.reform({
                            let files = files.clone();
                            move |_| Action::Compare(files.clone(), WITH_OLDER)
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
                    <button class="button" onclick={within(&other.name)}>{format!("{arch} with {}", other.name)}</button>
                }
            </p>
            <p class="small-print">
                <button class="link" onclick={session.mover(start(None, [None; 2]))}>{"Back to the file"}</button>
            </p>
        </div>
    }
}
