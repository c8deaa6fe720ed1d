//! The open file beside another build: the table of functions, worked out a step at a time.

mod pair;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use cubinscope_api::diff::{FIGURES, ImageChange, Sides};
use cubinscope_api::words::{count, counted};
use cubinscope_api::{Gencode, Identity, Unchecked};
use cubinscope_protocol::{
    Answers, Candidate, Change, Compare, ComparedBuild, Comparison, ListCandidates, ListChanges,
    OpenOther, Refusal, Window, comparing,
};

use crate::Session;
use crate::latest::Latest;
use cubinscope_core::diff::{self, Comparer, Options, Pair, Plan, Strictness, Summary};
use cubinscope_core::names::{Instance, Query, labels};
use cubinscope_core::{Error, TargetImages, Workspace, short_name};

/// Queries wait while a step runs, so it reads about this many bytes of images, or compares this much code.
const STEP_BYTES: u64 = 2 << 20;
const MOST_CANDIDATES: usize = 300;
/// A longer title is cut down to what tells it from those around it.
const LONGEST_TITLE: usize = 80;

#[derive(Default)]
pub(crate) struct ComparisonState {
    other: RefCell<Option<Rc<OtherBuild>>>,
    /// Counts both the builds that were opened and the steps that were taken.
    clock: Cell<u32>,
    opened_at: Cell<u32>,
    work: Latest<Terms, RefCell<Work>>,
    pair: pair::PairCache,
}

/// The build that the open file is compared with.
struct OtherBuild {
    name: String,
    workspace: Workspace,
}

/// All that a comparison depends on.
#[derive(Clone, PartialEq)]
struct Terms {
    with: String,
    other_opened_at: u32,
    targets: [TargetImages; 2],
    options: Options,
}

/// A comparison as the settings describe it.
struct Compared<'a> {
    session: &'a Session,
    other: Option<Rc<OtherBuild>>,
    terms: Terms,
}

#[derive(Default)]
struct Work {
    /// How many images of each build were read.
    read: [usize; 2],
    identities: [Vec<Identity>; 2],
    pairs: Option<Vec<Pair>>,
    compared: usize,
    summaries: Vec<Summary>,
    columns: [bool; FIGURES.len()],
    /// What could not be read of each build.
    unread: [Vec<Unchecked>; 2],
    unchecked: Vec<Unchecked>,
    images: Vec<ImageChange>,
}

impl Work {
    fn is_done(&self) -> bool {
        self.pairs.as_ref().is_some_and(|pairs| pairs.len() == self.compared)
    }
}

impl<'a> Compared<'a> {
    fn of(session: &'a Session) -> Option<Self> {
        let (with, state) = (session.setting::<String>(comparing::WITH)?, &session.comparison);
        let other = match with.as_str() {
            comparing::CHOOSING => return None,
            comparing::WITH_ITSELF => None,
            _ => Some(state.other.borrow().clone()?),
        };
        let strict = session.setting::<String>(comparing::STRICT).unwrap_or_default();
        let [addresses, labels, scheduling, registers] =
            comparing::NOISE.map(|noise| strict.split(',').any(|word| word == noise));
        let options = Options {
            strictness: Strictness { addresses, labels, scheduling, registers },
            ptx: session.setting::<String>(comparing::CODE).is_some_and(|code| code == "ptx"),
            ..Options::default()
        };
        let terms = Terms {
            with,
            other_opened_at: state.opened_at.get(),
            targets: Default::default(),
            options,
        };
        let mut compared = Self { session, other, terms };
        compared.terms.targets = compared.targets();
        Some(compared)
    }

    /// The name and the files of each build.
    fn builds(&self) -> [(&str, &Workspace); 2] {
        let own = (self.session.name.as_str(), &*self.session.workspace);
        let other = self.other.as_ref().map_or(own, |other| (&other.name, &other.workspace));
        if self.terms.with == comparing::WITH_OLDER { [other, own] } else { [own, other] }
    }

    fn comparer(&self) -> Comparer<'_> {
        Comparer { workspaces: self.builds().map(|build| build.1), options: &self.terms.options }
    }

    /// What the user chose for this side, or else for the other, or else the newest machine code that both have.
    fn targets(&self) -> [TargetImages; 2] {
        let workspaces = self.comparer().workspaces;
        let mut pairings = Plan::new(workspaces, [None, None]).pairings;
        pairings.retain(|targets| targets.iter().all(|group| !group.images.is_empty()));
        let usual = pairings.pop().unwrap_or_default();
        [0, 1].map(|side| {
            let targets = TargetImages::group(workspaces[side].images());
            let chosen = [side, 1 - side].into_iter().find_map(|at| {
                let asked: Gencode = self.session.setting(comparing::ARCH[at])?;
                let found = asked.best_match(targets.iter().map(|group| group.gencode))?;
                targets.iter().find(|group| group.gencode == found)
            });
            chosen.unwrap_or(&usual[side]).clone()
        })
    }

    fn work(&self) -> Rc<RefCell<Work>> {
        self.session.comparison.work.get(self.terms.clone(), RefCell::default)
    }

    /// One architecture of one file has nothing to show but what the user pairs by hand.
    fn is_mirror(&self) -> bool {
        self.other.is_none() && self.terms.targets[0] == self.terms.targets[1]
    }

    fn step(&self, work: &mut Work) {
        let (comparer, mut bytes) = (self.comparer(), 0);
        for (side, workspace) in comparer.workspaces.into_iter().enumerate() {
            for &image in &self.terms.targets[side].images[work.read[side]..] {
                if bytes >= STEP_BYTES {
                    return;
                }
                bytes = bytes.saturating_add(workspace.images()[image].size);
                work.read[side] += 1;
                match workspace.module(image) {
                    Ok(module) => {
                        work.identities[side].extend(module.all_identities());
                        work.unread[side].extend(
                            workspace
                                .faults(&module)
                                .into_iter()
                                .map(|fault| diff::in_build(side, fault)),
                        );
                    }
                    Err(error) => work.unread[side]
                        .push(diff::in_build(side, unchecked(format!("Image {image}"), &error))),
                }
            }
        }
        let pairs = work.pairs.get_or_insert_with(|| {
            let pairings =
                if self.is_mirror() { Vec::new() } else { vec![self.terms.targets.clone()] };
            let mut pairs = Plan { pairings, note: None }.pair(&work.identities);
            if self.other.is_some() {
                for side in [0, 1] {
                    work.unread[side].extend(comparer.unread(side));
                }

                work.images = comparer.undecoded(&Default::default(), &mut work.unchecked);
            }
            work.unchecked
                .extend(diff::set_aside_unpaired(&mut pairs, work.unread.each_ref().map(Vec::len)));
            pairs
        });
        for batch in diff::batches(&pairs[work.compared..]) {
            if bytes >= STEP_BYTES {
                break;
            }
            bytes += diff::cost(batch);
            work.compared += batch.len();
            match comparer.summaries(batch) {
                Ok(summaries) => {
                    for summary in summaries {
                        for (column, figure) in work.columns.iter_mut().zip(summary.figures()) {
                            *column |= !figure.text.is_empty();
                        }
                        work.summaries.push(summary);
                    }
                }
                Err(error) => {
                    work.unchecked.push(unchecked(counted(batch.len() as u32, "function"), &error))
                }
            }
        }
        diff::sort(&mut work.summaries);
    }

    fn progress(&self, work: &Work) -> Option<String> {
        let (what, done, total) = match &work.pairs {
            _ if work.is_done() => return None,
            Some(pairs) => ("Comparing functions", work.compared, pairs.len()),
            None => {
                let images = self.terms.targets.iter().map(|group| group.images.len()).sum();
                ("Reading images", work.read.iter().sum(), images)
            }
        };
        Some(format!("{what}: {} of {}", count(done as u64), count(total as u64)))
    }
}

fn unchecked(what: String, error: &Error) -> Unchecked {
    Unchecked {
        what,
        reason: error.to_string().trim_end_matches('.').to_owned(),
        affects_gate: true,
    }
}

/// Puts in place of each long title the part that tells it from the others.
fn shorten_titles<'a>(titles: impl Iterator<Item = (&'a str, &'a mut String)>) {
    let mut long: Vec<_> = titles.filter(|(_, title)| title.len() > LONGEST_TITLE).collect();
    let instances =
        long.iter().map(|(mangled, title)| Instance { mangled, short: title, configuration: "" });
    let labels = labels(&instances.collect::<Vec<_>>(), LONGEST_TITLE);
    for ((_, title), label) in long.iter_mut().zip(labels) {
        **title = label;
    }
}

fn candidate(identity: &Identity) -> Candidate {
    let title = short_name(&identity.name);
    Candidate { mangled: identity.name.to_string(), image: identity.image as u32, title }
}

fn change(summary: &Summary) -> Change {
    Change {
        functions: summary.pair().map(|identity| identity.as_ref().map(candidate)).into(),
        title: summary.title(),
        status: summary.status,
        changes: summary.changed_instructions as u32,
        figures: summary.figures(),
        findings: summary.finding_changes(),
    }
}

impl Answers<OpenOther> for Session {
    fn answer(&self, OpenOther { name }: OpenOther) -> Result<(), Refusal> {
        let is_source =
            || self.given().iter().any(|file| crate::sources::is_named_like_source(&file.name));
        let workspace = match Workspace::open(self.given().to_vec()) {
            Err(Error::Foreign { .. } | Error::NoDeviceCode { .. }) if is_source() => {
                return Err(Refusal(format!(
                    "{name} is source text, and a comparison is between two builds. Give the other build's \
                     binary, together with its sources if you want to see their text."
                )));
            }
            opened => opened?,
        };
        if TargetImages::group(workspace.images()).is_empty() {
            return Err(Refusal(format!("{name} has no cubin and no PTX to compare.")));
        }
        let state = &self.comparison;
        state.other.replace(Some(Rc::new(OtherBuild { name, workspace })));
        state.clock.update(|clock| clock + 1);
        state.opened_at.set(state.clock.get());
        Ok(())
    }
}

impl Answers<Compare> for Session {
    fn answer(&self, _: Compare) -> Result<Option<Comparison>, Refusal> {
        let Some(compared) = Compared::of(self) else { return Ok(None) };
        let (work, state) = (compared.work(), &self.comparison);
        let work = &mut *work.borrow_mut();
        if !work.is_done() {
            compared.step(work);
            state.clock.update(|clock| clock + 1);
        }
        let build = |side: usize| {
            let (name, workspace) = compared.builds()[side];
            ComparedBuild {
                name: name.to_owned(),
                arch: compared.terms.targets[side].gencode,
                arches: TargetImages::group(workspace.images())
                    .into_iter()
                    .map(|group| group.gencode)
                    .collect(),
            }
        };
        let unchecked = [&work.unread[0][..], &work.unread[1], &work.unchecked].concat();
        Ok(Some(Comparison {
            builds: [0, 1].map(build).into(),
            steps: state.clock.get(),
            progress: compared.progress(work),
            headline: if compared.is_mirror() {
                "Choose two functions of this file to compare.".to_owned()
            } else {
                diff::whole_headline(&work.summaries, &work.images, &unchecked)
            },
            has_nothing_in_common: diff::has_nothing_in_common(&work.summaries),
            columns: work.columns,
            unchecked,
        }))
    }
}

impl Answers<ListChanges> for Session {
    fn answer(&self, ListChanges { filter, rows }: ListChanges) -> Result<Window<Change>, Refusal> {
        let work = Compared::of(self).map(|compared| compared.work()).unwrap_or_default();
        let work = work.borrow();
        let filter = Query::new(&filter);
        let is_wanted = |summary: &&Summary| {
            summary.versions.iter().flatten().any(|version| filter.matches(&version.described.name))
        };
        let wanted: Vec<_> = work.summaries.iter().filter(is_wanted).collect();
        let mut window = Window::of(wanted.len(), rows, |row| change(wanted[row]));
        shorten_titles(window.rows.iter_mut().filter_map(|Change { functions, title, .. }| {
            Some((functions.after.as_ref().or(functions.before.as_ref())?.mangled.as_str(), title))
        }));
        Ok(window)
    }
}

impl Answers<ListCandidates> for Session {
    fn answer(&self, query: ListCandidates) -> Result<Sides<Vec<Candidate>>, Refusal> {
        let work = Compared::of(self).map(|compared| compared.work()).unwrap_or_default();
        let filter = Query::new(&query.filter);
        let candidates = work.borrow().identities.each_ref().map(|identities| {
            let wanted = identities.iter().filter(|identity| filter.matches(&identity.name));
            let wanted: Vec<_> = wanted.take(MOST_CANDIDATES).collect();
            let mut candidates: Vec<_> = wanted.iter().copied().map(candidate).collect();
            shorten_titles(candidates.iter_mut().map(|it| (it.mangled.as_str(), &mut it.title)));
            let mut copies = HashMap::<_, usize>::new();
            for identity in &wanted {
                *copies.entry(&identity.name).or_default() += 1;
            }
            for (candidate, identity) in candidates.iter_mut().zip(&wanted) {
                if copies[&identity.name] > 1 {
                    let options = identity.options.as_deref().unwrap_or_default();
                    candidate.title += &format!(" {options} · image {}", identity.image);
                }
            }
            candidates.sort_by(|a, b| a.title.cmp(&b.title));
            candidates
        });
        Ok(candidates.into())
    }
}
