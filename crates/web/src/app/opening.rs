//! From given files to a worker that has them open, and the view to show of them.
//!
//! Each drop gets a worker of its own. A wasm memory never shrinks, so this is the only way to give
//! back what the last file took; and until the new worker succeeds, the old one is untouched.

use std::rc::Rc;

use cubinscope_api::Gencode;
use cubinscope_protocol::{
    Arrival, FindSuccessor, FunctionId, Identify, Index, JudgeJoin, Locate, OpenOther, Opened,
    Overview, setting,
};

use super::given::Given;
use crate::platform::{Client, Failure};
use crate::state::{Link, Message, SourceOffer};

/// So many steps of the index are spent on looking for the open function in a file of another name.
const STEPS_IN_OTHER_FILE: usize = 8;

/// Why files are being opened.
#[derive(Clone)]
pub enum Reason {
    /// The user gave them. If they hold the function on screen, as a rebuild does, it stays on screen.
    Given,
    /// They may be a profile and its code, given one after the other. If not, the later ones open alone.
    Joined { later: Given, has_code: bool },
    /// The user gave them, and they have no use for the open files.
    Unrelated,
    /// The program that serves the page has a new build of them.
    Rebuilt,
    /// A link names them.
    Linked,
    /// Back or Forward led to a view of them.
    Revisited,
    /// Their worker crashed, for the nth time.
    Recovery(u32),
}

impl Reason {
    pub fn is_users(&self) -> bool {
        matches!(self, Self::Given | Self::Joined { .. } | Self::Unrelated)
    }
}

/// The view that the files are opened for.
#[derive(Default)]
pub struct Wanted {
    pub link: Link,
    /// The files that the link was made for, if that is known.
    pub name: Option<String>,
    /// Their worker, if they are open, and the function on screen.
    pub open: Option<(Client, Option<FunctionId>)>,
}

impl From<Link> for Wanted {
    fn from(link: Link) -> Self {
        Self { link, ..Self::default() }
    }
}

pub enum Outcome {
    Binary {
        overview: Rc<Overview>,
        link: Link,
        /// Why the view is not the one that was wanted.
        notice: Option<Message>,
    },
    Text {
        looks_like_source: bool,
    },
    /// The files that were joined do not belong together. A table says why not.
    Unrelated {
        refusal: Option<String>,
    },
}

/// Opens files in a fresh worker, and works out how much of the wanted view applies to them.
pub async fn open(
    client: &Client,
    given: &Given,
    reason: &Reason,
    wanted: Wanted,
) -> Result<Outcome, Failure> {
    let overview = match client.open(&given.code).await? {
        Opened::Binary(overview) => Rc::new(overview),
        Opened::Text { looks_like_source } => return Ok(Outcome::Text { looks_like_source }),
    };
    if matches!(reason, Reason::Joined { .. }) && !client.ask(JudgeJoin).await? {
        return Ok(Outcome::Unrelated { refusal: overview.refused_profile.clone() });
    }
    let own = (SourceOffer::Files(given.code.clone()), Arrival::WithBuild);
    for (offer, arrival) in given.sources.iter().chain([&own]) {
        offer.send(client, *arrival).await?;
    }

    let mut notice = None;
    if let Some(other) = &given.other {
        match client.ask_with(OpenOther { name: other.describe() }, other).await {
            Err(Failure::Refused(text)) => notice = Some(Message::Error(text)),
            result => result?,
        }
    }
    let mut link = wanted.link.clone();
    match reason {
        Reason::Revisited | Reason::Recovery(_) => {}
        Reason::Linked => link.kernel = link.kernel.or(overview.only_function.clone()),
        _ => {
            let lost;
            (link, lost) = carry_over(client, &overview, reason, wanted).await?;
            notice = notice.or(lost);
        }
    }
    Ok(Outcome::Binary { overview, link, notice })
}

/// The view of new files that is nearest to the wanted one, and a message if a rebuild lost its function.
async fn carry_over(
    client: &Client,
    overview: &Overview,
    reason: &Reason,
    wanted: Wanted,
) -> Result<(Link, Option<Message>), Failure> {
    let has_same_name = wanted.name.as_ref() == Some(&overview.name);
    // The address was reloaded or pasted, and has waited for these files.
    let is_awaited = wanted.open.is_none() && (has_same_name || wanted.name.is_none());
    let is_related = is_awaited || has_same_name || matches!(reason, Reason::Joined { .. });
    let mut link = wanted.link.clone();
    if !is_awaited {
        link = link.for_another_build();
        if reason.is_users() {
            link.end_comparison();
        }
        if matches!(reason, Reason::Given | Reason::Unrelated) {
            link.unset(&[setting::LAUNCH]);
        }
    }
    if link.arch_in(overview).is_none() {
        link.arch = None;
    }
    let Some(name) = link.kernel.clone() else {
        if !is_related {
            link = link.for_another_program();
        }
        if !has_same_name {
            link.kernel.clone_from(&overview.only_function);
        }
        return Ok((link, None));
    };

    let arch = link.arch_in(overview).unwrap_or(overview.first_arch);
    let locate = Locate { arch, name: name.clone(), image: link.image };
    if is_awaited && client.ask(locate.clone()).await?.is_some() {
        return Ok((link, None));
    }
    read_names(client, arch, if is_related { usize::MAX } else { STEPS_IN_OTHER_FILE }).await?;
    // Joined files may hold the code twice, and the first copy is the one with line info.
    if !matches!(reason, Reason::Joined { .. })
        && let Some((old, Some(function))) = wanted.open
        && let Ok(namesakes) = old.ask(Identify { function }).await
        && let Some(successor) = client.ask(FindSuccessor { arch, namesakes }).await?
    {
        (link.kernel, link.image) = (Some(successor.mangled), Some(successor.id.image));
        return Ok((link, None));
    }
    if client.ask(locate).await?.is_some() {
        return Ok((link, None));
    }
    let lost = format!(
        "{} has no function for {arch} that matches the one you were looking at.",
        overview.name
    );
    link = Link { kernel: overview.only_function.clone(), ..link.for_another_program() };
    Ok((link, is_related.then_some(Message::Note(lost))))
}

async fn read_names(client: &Client, arch: Gencode, most_steps: usize) -> Result<(), Failure> {
    for _ in 0..most_steps {
        if client.ask(Index { arch }).await?.reading != Some(arch) {
            break;
        }
    }
    Ok(())
}
