//! What the page is told about builds. It asks for the next edition, and the answer waits until there is one.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;

/// Tunnels and browsers drop a request that waits much longer.
const LONGEST_WAIT: Duration = Duration::from_secs(25);

/// `www/loader/served.js` reads this.
#[derive(Clone, Default, Serialize)]
pub struct News {
    pub edition: u64,
    /// The files in a few words.
    pub name: String,
    /// The number of the last good build, from 1.
    pub build: u32,
    pub watching: bool,
    /// What that build changed, once it is known.
    pub change: Option<String>,
    /// Why the files on disk are no good build.
    pub problem: Option<String>,
}

pub struct NewsFeed {
    latest: Mutex<News>,
    published: Condvar,
}

impl NewsFeed {
    pub fn new(first: News) -> Self {
        Self { latest: Mutex::new(News { edition: 1, ..first }), published: Condvar::new() }
    }

    pub fn publish(&self, edit: impl FnOnce(&mut News)) {
        let mut news = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        edit(&mut news);
        news.edition += 1;
        self.published.notify_all();
    }

    /// A later edition than `seen`, or the same if none comes in time.
    pub fn after(&self, seen: u64) -> News {
        let news = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let waited =
            self.published.wait_timeout_while(news, LONGEST_WAIT, |news| news.edition <= seen);
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}
