//! What a view can ask the page to do.

use cubinscope_protocol::{AddSources, ChooseSource};
use js_sys::Promise;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::platform::{self, Choice, Client, Failure, Files};
use crate::state::current::CurrentFunction;
use crate::state::link::Move;

pub enum Action {
    /// Files of any kind: device code replaces what is open, and text joins it.
    Give(Files),
    /// The build to compare the open one with, and whether it is the newer or the older.
    Compare(Files, &'static str),
    Offer(SourceOffer),
    Go(Move),
    /// A function is on screen, with this selection.
    Showed(CurrentFunction),
    CancelOpening,
    /// The worker was told something, so every query must be asked again.
    Changed,
    Warn(String),
    Tell(Option<Message>),
    Close,
}

impl Action {
    /// Acts on files once the browser has them.
    pub fn with_files(
        act: &Callback<Action>,
        promise: Promise,
        action: impl FnOnce(Files) -> Action + 'static,
    ) {
        let act = act.clone();
        spawn_local(async move {
            if let Some(files) = Files::promised(promise).await {
                act.emit(action(files));
            }
        });
    }
}

/// An event handler that asks for files and opens them.
pub fn open_dialog(act: &Callback<Action>, choice: Choice) -> Callback<MouseEvent> {
    let act = act.clone();
    Callback::from(move |_| Action::with_files(&act, platform::choose(choice), Action::Give))
}

/// Something that the user said about sources. These outlive a binary: a rebuilt one needs them again.
#[derive(Clone)]
pub enum SourceOffer {
    Files(Files),
    Assigned { recorded: String, file: Files },
    Chosen(ChooseSource),
}

impl SourceOffer {
    /// Tells a worker, and returns whether the function on screen has no use for it.
    pub async fn send(&self, client: &Client) -> Result<bool, Failure> {
        let (assign_to, files) = match self {
            Self::Files(files) => (None, files),
            Self::Assigned { recorded, file } => (Some(recorded.clone()), file),
            Self::Chosen(choice) => return client.ask(choice.clone()).await.map(|()| false),
        };
        Ok(client.ask_with(AddSources { assign_to }, files).await?.unused)
    }
}

#[derive(Clone, PartialEq)]
pub enum Message {
    Error(String),
    Note(String),
    /// A confirmation that fades by itself.
    Passing(String),
}

const HOW_TO_COMPILE: &str = "`nvcc -cubin -lineinfo -arch=sm_90 kernel.cu`";

impl Message {
    /// For text that came without device code.
    pub fn for_text(files: &Files, looks_like_source: bool) -> Self {
        let name = files.describe();
        if looks_like_source {
            Self::Note(format!(
                "Keeping {name} as source. Nothing is compiled here, so add the binary that was \
                 built from it: your program, your library, or the output of {HOW_TO_COMPILE}."
            ))
        } else {
            Self::Error(format!(
                "Found text but no CUDA device code in {name}. What works: a cubin, a fatbin, PTX, or \
                 a program or library built by nvcc."
            ))
        }
    }

    pub fn for_unused_sources(files: &Files) -> Self {
        Self::Note(format!(
            "This kernel records no path that ends like {}. If the file was renamed, use \
             “Choose file” in the Source pane.",
            files.describe()
        ))
    }

    pub fn for_kept_sources(files: &Files) -> Self {
        Self::Passing(format!("Added {} as source.", files.describe()))
    }

    pub fn for_lost_file() -> Self {
        Self::Note(
            "This address names a view of a file on your machine, which the page did not keep. \
             Open the file again to return to it."
                .to_owned(),
        )
    }
}
