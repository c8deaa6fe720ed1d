//! What the user gave for one build. The page holds handles, and no contents.

use cubinscope_protocol::Arrival;

use crate::platform::{Files, history, served};
use crate::state::SourceOffer;

/// Each is sent to every new worker, and one can be a folder of many thousand files.
const MOST_INHERITED: usize = 12;

/// All that it takes to open a build again.
#[derive(Clone)]
pub struct Given {
    /// What the entries of the history know it by.
    pub id: u32,
    pub code: Files,
    /// The oldest first.
    pub sources: Vec<(SourceOffer, Arrival)>,
    /// The build that it was last compared with.
    pub other: Option<Files>,
}

impl Given {
    pub fn new(code: Files) -> Self {
        Self { id: history::new_id(), code, sources: Vec::new(), other: None }
    }

    /// The sources of `earlier` stay within reach, but as another build's, so they are shown as doubtful.
    pub fn after(earlier: &Self, code: Files) -> Self {
        // The program that serves the page finds the sources of its own builds.
        let is_served = served::build_of(&earlier.code).is_some();
        let own = (!is_served).then(|| SourceOffer::Files(earlier.code.clone()));
        let offers = |is_later: bool| {
            let sources = earlier.sources.iter();
            sources.filter(move |(_, arrival)| (*arrival == Arrival::AfterBuild) == is_later)
        };
        let [before, later] = [false, true].map(|it| offers(it).map(|(offer, _)| offer.clone()));
        let mut sources: Vec<_> = before.chain(own).chain(later).collect();
        sources.drain(..sources.len().saturating_sub(MOST_INHERITED));
        let sources = sources.into_iter().map(|offer| (offer, Arrival::ForEarlierBuild));
        Self { sources: sources.collect(), ..Self::new(code) }
    }

    pub fn with_sources(mut self, offers: impl IntoIterator<Item = SourceOffer>) -> Self {
        self.sources.extend(offers.into_iter().map(|offer| (offer, Arrival::WithBuild)));
        self
    }
}
