//! From given files to a worker that has them open.
//!
//! Each drop gets a worker of its own. A wasm memory never shrinks, so this is the only way to give
//! back what the last file took; and until the new worker succeeds, the old one is untouched.

use std::rc::Rc;

use cubinscope_protocol::{AddSources, ChooseSource, Locate, Opened, Overview};

use crate::client::{Client, Failure};
use crate::link::Link;
use crate::platform::Files;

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

/// Why files are being opened.
#[derive(Clone, PartialEq)]
pub enum Reason {
    /// The user gave them. If they hold the kernel on screen, as a rebuild does, it stays on screen.
    Given,
    /// The user gave a profile and its code one after the other.
    Joined,
    /// A link names them.
    Linked,
    /// Their worker crashed, for the nth time.
    Recovery(u32),
}

pub enum Outcome {
    Binary { overview: Rc<Overview>, link: Link },
    Text { looks_like_source: bool },
}

/// Opens `files` in a fresh worker, and works out how much of `link` applies to them.
pub async fn open(
    client: &Client,
    files: &Files,
    offers: &[SourceOffer],
    reason: &Reason,
    mut link: Link,
) -> Result<Outcome, Failure> {
    let overview = match client.open(files).await? {
        Opened::Binary(overview) => Rc::new(overview),
        Opened::Text { looks_like_source } => return Ok(Outcome::Text { looks_like_source }),
    };
    for offer in offers.iter().chain([&SourceOffer::Files(files.clone())]) {
        offer.send(client).await?;
    }
    settle_arch(&mut link, &overview, reason);
    if matches!(reason, Reason::Given | Reason::Joined)
        && let Some(name) = link.kernel.clone()
    {
        let arch = link.arch.clone().unwrap_or_else(|| overview.first_arch.clone());
        if client.ask(Locate { arch, name, image: None }).await?.is_none() {
            link = Link { hidden: link.hidden, settings: link.settings, ..Link::default() };
        }
    }
    if link.kernel.is_none() && !matches!(reason, Reason::Recovery(_)) {
        link.kernel.clone_from(&overview.only_function);
    }
    Ok(Outcome::Binary { overview, link })
}

/// Spells the link's architecture as the files do. If they lack it, only a link keeps asking for it.
pub fn settle_arch(link: &mut Link, overview: &Overview, reason: &Reason) {
    link.arch = link.arch.take().and_then(|asked| {
        let wanted = asked.trim().to_lowercase();
        let names = overview.architectures.iter().map(|arch| &arch.name);
        let found = names
            .filter(|name| name.trim_end_matches(['a', 'f']) == wanted || **name == wanted)
            .min();
        found.cloned().or((*reason == Reason::Linked).then_some(asked))
    });
}
