//! What a view can ask the page to do.

use cubinscope_protocol::{AddSources, Arrival, ChooseSource, SourcesAdded};
use js_sys::Promise;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::platform::{self, Choice, Client, Failure, Files};
use crate::state::current::CurrentFunction;
use crate::state::link::Move;

const NO_FILES: &str =
    "There are no files in that folder. Give the one that holds your binary or its sources.";

pub enum Action {
    /// Files of any kind: device code replaces what is open, and sources and profiles join it.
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
            match Files::promised(promise).await {
                Some(files) if files.is_empty() => act.emit(Action::Warn(NO_FILES.to_owned())),
                Some(files) => act.emit(action(files)),
                None => {}
            }
        });
    }
}

/// An event handler that asks for files and opens them.
pub fn open_dialog(act: &Callback<Action>, choice: Choice) -> Callback<MouseEvent> {
    let act = act.clone();
    Callback::from(move |_| Action::with_files(&act, platform::choose(choice), Action::Give))
}

/// Something that the user said about sources.
#[derive(Clone)]
pub enum SourceOffer {
    Files(Files),
    Assigned { recorded: String, file: Files },
    Chosen(ChooseSource),
}

impl SourceOffer {
    pub async fn send(&self, client: &Client, arrival: Arrival) -> Result<SourcesAdded, Failure> {
        let (assign_to, files) = match self {
            Self::Files(files) => (None, files),
            Self::Assigned { recorded, file } => (Some(recorded.clone()), file),
            Self::Chosen(choice) => {
                return client.ask(choice.clone()).await.map(|()| SourcesAdded::Used);
            }
        };
        client.ask_with(AddSources { arrival, assign_to }, files).await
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
        if looks_like_source && files.is_folder() {
            Self::Note(format!(
                "Found no CUDA device code in {name}. Its files are kept as the sources of the next \
                 binary that you open: a program, a library, a cubin or PTX."
            ))
        } else if looks_like_source {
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

    /// For sources that joined the open files, unless the Source pane speaks for itself.
    pub fn for_sources(files: &Files, added: SourcesAdded) -> Option<Self> {
        let name = files.describe();
        Some(match added {
            SourcesAdded::Used => return None,
            SourcesAdded::NoFunction => Self::Passing(format!("Added {name} as source.")),
            SourcesAdded::NoLineInfo => Self::Note(format!(
                "This kernel has no line info, so nothing ties it to {name}. Build it with \
                 `-lineinfo`, and drop that binary."
            )),
            SourcesAdded::NotNamed if files.is_folder() => Self::Note(format!(
                "Nothing in {name} is among this kernel's sources. The Source pane names the files \
                 that it was compiled from."
            )),
            SourcesAdded::NotNamed => Self::Note(format!(
                "This kernel records no path that ends like {name}. If the file was renamed, use \
                 “Choose file” or “Replace” in the Source pane."
            )),
        })
    }

    /// For an address whose files the page does not have.
    pub fn for_lost_file(name: Option<&str>) -> Self {
        Self::Note(format!(
            "This address is a view of {}, which the page did not keep. Open the file again to \
             return to it.",
            name.unwrap_or("a file on your machine")
        ))
    }
}
