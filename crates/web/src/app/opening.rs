//! From given files to a worker that has them open.
//!
//! Each drop gets a worker of its own. A wasm memory never shrinks, so this is the only way to give
//! back what the last file took; and until the new worker succeeds, the old one is untouched.

use std::rc::Rc;

use cubinscope_protocol::{Locate, Opened, Overview};

use crate::platform::{Client, Failure, Files};
use crate::state::{Link, SourceOffer};

/// Why files are being opened.
#[derive(Clone, PartialEq)]
pub enum Reason {
    /// The user gave them. If they hold the kernel on screen, as a rebuild does, it stays on screen.
    Given,
    /// The user gave a profile and its code one after the other.
    Joined,
    /// The program that serves the page has a new build of them.
    Rebuilt,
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
    if matches!(reason, Reason::Given | Reason::Joined | Reason::Rebuilt)
        && let Some(name) = link.kernel.clone()
    {
        let arch = link.arch_in(&overview).unwrap_or(overview.first_arch);
        if client.ask(Locate { arch, name, image: None }).await?.is_none() {
            link = Link { settings: link.settings, ..Link::default() };
        }
    }
    if link.kernel.is_none() && !matches!(reason, Reason::Recovery(_)) {
        link.kernel.clone_from(&overview.only_function);
    }
    Ok(Outcome::Binary { overview, link })
}

/// If the files lack the link's architecture, only a link keeps asking for it.
pub fn settle_arch(link: &mut Link, overview: &Overview, reason: &Reason) {
    if *reason != Reason::Linked && link.arch_in(overview).is_none() {
        link.arch = None;
    }
}
