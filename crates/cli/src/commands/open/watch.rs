//! Follows the named files from build to build.
//!
//! It polls, since no notice of a change arrives over the network file systems of clusters, or from a
//! container's host.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::build::Build;
use super::change;
use super::news::{News, NewsFeed};
use super::snapshot::Stamp;
use crate::{files, status};

/// Files must stay as they are for this long before they are opened.
const PAUSE: Duration = Duration::from_millis(100);
/// In a large folder, the pause is this many times as long as a look at its files took.
const IDLE_SHARE: u32 = 5;
/// The last, the one that it is compared with, and one for a page that is a step behind.
const KEPT_BUILDS: usize = 3;

type Stamps = Vec<(PathBuf, Stamp)>;

pub struct Builds {
    paths: Vec<PathBuf>,
    is_watched: bool,
    /// The files when they were last opened, whatever came of it.
    tried: Mutex<Stamps>,
    /// By number.
    good: Mutex<BTreeMap<u32, Arc<Build>>>,
    pub news: NewsFeed,
}

impl Builds {
    pub fn open(paths: Vec<PathBuf>, is_watched: bool) -> Result<Self> {
        let tried = Mutex::new(stamps(&paths));
        let build = Build::open(&with_ptx(&paths), None)?;
        files::warn(&build.workspace);
        if is_watched {
            build.keep()?;
        }
        let news =
            News { name: describe(&paths), build: 1, watching: is_watched, ..News::default() };
        let good = Mutex::new(BTreeMap::from([(1, Arc::new(build))]));
        Ok(Self { paths, is_watched, tried, good, news: NewsFeed::new(news) })
    }

    pub fn get(&self, number: u32) -> Option<Arc<Build>> {
        lock(&self.good).get(&number).cloned()
    }

    pub fn watch(self: Arc<Self>) {
        let mut before = Stamps::new();
        loop {
            let start = Instant::now();
            let now = stamps(&self.paths);
            let pause = PAUSE.max(start.elapsed() * IDLE_SHARE);
            if now == before {
                self.refresh(&now);
            }
            before = now;
            thread::sleep(pause);
        }
    }

    /// Without `--watch`, loading the page again still shows the files as they are now.
    pub fn refresh_unless_watched(self: &Arc<Self>) {
        if !self.is_watched {
            self.refresh(&stamps(&self.paths));
        }
    }

    fn refresh(self: &Arc<Self>, now: &Stamps) {
        let mut tried = lock(&self.tried);
        if *tried == *now {
            return;
        }
        tried.clone_from(now);
        let Some((number, last)) = self.last() else { return };
        let opened = Build::open(&with_ptx(&self.paths), Some(&last)).and_then(|build| {
            build.ensure_whole(&last)?;
            if self.is_watched {
                build.keep()?;
            }
            Ok(build)
        });
        status::clear_progress();
        match opened {
            Ok(build) if build.is_newer_than(&last) => self.add(number + 1, last, Arc::new(build)),
            Ok(_) => self.news.publish(|news| news.problem = None),
            Err(error) => self.news.publish(|news| news.problem = Some(format!("{error:#}"))),
        }
    }

    fn last(&self) -> Option<(u32, Arc<Build>)> {
        lock(&self.good).last_key_value().map(|(&number, build)| (number, build.clone()))
    }

    fn add(self: &Arc<Self>, number: u32, last: Arc<Build>, build: Arc<Build>) {
        let mut good = lock(&self.good);
        good.insert(number, build.clone());
        if good.len() > KEPT_BUILDS {
            good.pop_first();
        }
        drop(good);
        self.news.publish(|news| (news.build, news.change, news.problem) = (number, None, None));
        if !self.is_watched {
            return;
        }
        // A large library takes a while to compare, and the next build must not wait for that.
        let builds = self.clone();
        thread::spawn(move || {
            let is_wanted = || builds.get(number + 1).is_none();
            let Some(change) = change::describe([&last.workspace, &build.workspace], &is_wanted)
            else {
                return;
            };
            status::note(format_args!("Build {number}. {change}"));
            builds.news.publish(|news| {
                if news.build == number {
                    news.change = Some(change);
                }
            });
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Adds the PTX beside a cubin of Triton's, whose columns tie the stages to the SASS.
fn with_ptx(paths: &[PathBuf]) -> Vec<PathBuf> {
    let is_tritons =
        |path: &&PathBuf| files::beside_cubin(path).iter().any(|other| other.is_file());
    let ptx = paths.iter().filter(is_tritons).map(|cubin| cubin.with_extension("ptx"));
    paths.iter().cloned().chain(ptx.filter(|ptx| ptx.is_file())).collect()
}

fn stamps(paths: &[PathBuf]) -> Stamps {
    let beside = paths.iter().flat_map(|path| files::beside_cubin(path));
    let all = with_ptx(paths).into_iter().chain(beside).flat_map(|path| files::walk(&path));
    all.filter_map(|(path, _)| Stamp::of(&path).map(|stamp| (path, stamp))).collect()
}

fn describe(paths: &[PathBuf]) -> String {
    let first = paths.first().map_or(Path::new(""), PathBuf::as_path);
    let whole = std::path::absolute(first).unwrap_or_else(|_| first.to_owned());
    let name = whole.file_name().unwrap_or(first.as_os_str()).to_string_lossy();
    let slash = if first.is_dir() { "/" } else { "" };
    match paths.len() {
        0 | 1 => format!("{name}{slash}"),
        count => format!("{name}{slash} and {} more", count - 1),
    }
}
