//! What becomes of the files that the user gives: they replace the open ones, or join them.

use std::rc::Rc;

use cubinscope_protocol::{Arrival, OpenOther, Overview, Pane, Position, SourcesAdded, comparing};
use wasm_bindgen_futures::spawn_local;

use super::given::Given;
use super::opening::{self, Outcome, Reason, Wanted};
use super::{App, Job, Update};
use crate::platform::{Client, Failure, Files, served};
use crate::state::{Action, Link, Message, Move, SourceOffer};
use crate::views::compare;

/// After this many crashes a file is closed instead of opened again.
const MAX_RECOVERIES: u32 = 2;
/// Back reaches so many files that are no longer open.
const MOST_CLOSED: usize = 50;

impl App {
    pub(super) fn give(&mut self, files: Files) {
        let given = match &self.open {
            Some((job, _)) if self.link.example.is_none() => Given::after(&job.given, files),
            _ => Given::new(files),
        };
        self.message = None;
        self.start_opening(
            given.with_sources(self.early_sources.clone()),
            Reason::Given,
            self.wanted(),
        );
    }

    /// The view on screen, for other files. Unlike an offset, a source line outlasts a rebuild.
    pub(super) fn wanted(&self) -> Wanted {
        let mut link = self.link.clone();
        let Some((job, overview)) = &self.open else {
            return Wanted { link, name: self.awaited.clone().map(|stamp| stamp.name), open: None };
        };
        let shown = self.shown.as_ref().filter(|_| link.kernel.is_some());
        if let Some(current) = shown
            && link.position.is_some_and(|position| position.pane != Pane::SOURCE)
        {
            let selection = current.selection();
            let frame = selection.chain.iter().find(|frame| Some(frame.file) == selection.file);
            (link.file, link.position) = (current.path(), frame.map(|it| Position::line(it.line)));
        }
        let open = Some((job.client.clone(), shown.map(|current| current.function())));
        Wanted { link, name: Some(overview.name.clone()), open }
    }

    pub(super) fn start_opening(&mut self, given: Given, reason: Reason, wanted: Wanted) {
        self.cancel_opening();
        self.workers_started += 1;
        let worker = self.workers_started;
        let client = Client::start(
            self.send.reform(move |reading| Update::Progressed { worker, reading }),
            self.send.reform(move |cause| Update::Crashed { worker, cause }),
        );
        let job = Job { worker, client, given, reason, reading: Default::default() };
        self.opening = Some(job.clone());
        let send = self.send.clone();
        spawn_local(async move {
            let outcome = opening::open(&job.client, &job.given, &job.reason, wanted).await;
            send.emit(Update::Opened { worker, outcome });
        });
    }

    pub(super) fn finish_opening(&mut self, job: Job, outcome: Result<Outcome, Failure>) {
        match (outcome, &job.reason) {
            (Ok(Outcome::Binary { overview, link, notice }), reason) => {
                if matches!(reason, Reason::Given)
                    && let Some(joined) = self.joined_with(&job.given, &overview)
                {
                    let reason =
                        Reason::Joined { later: job.given, has_code: !overview.is_profile_alone() };
                    return self.start_opening(joined, reason, self.wanted());
                }
                if notice.is_some() {
                    self.message = notice;
                    // A widget that was told to compare has nothing else to show.
                    if self.host.is_some() {
                        return;
                    }
                }
                self.show(job, overview, link);
            }
            (Ok(Outcome::Unrelated { refusal }), Reason::Joined { later, has_code }) => {
                // A table of another build is no reason to close a binary.
                match refusal.filter(|_| !has_code) {
                    Some(refusal) => self.message = Some(Message::Error(refusal)),
                    None => self.start_opening(later.clone(), Reason::Unrelated, self.wanted()),
                }
            }
            (Err(Failure::Refused(_)), Reason::Revisited) => self.miss_entry(),
            (Ok(Outcome::Text { looks_like_source }), _) => {
                self.offer(SourceOffer::Files(job.given.code), looks_like_source);
            }
            (Err(Failure::Refused(text)), _) => self.message = Some(Message::Error(text)),
            (Ok(Outcome::Unrelated { .. }) | Err(Failure::Gone), _) => {}
        }
    }

    /// The open files and the later ones together, if one may be a profile of the other.
    fn joined_with(&self, later: &Given, new: &Overview) -> Option<Given> {
        let (job, old) = self.open.as_ref()?;
        let open = &job.given.code;
        let (kept, sources) = match (old.has_profile(), new.has_profile()) {
            (had_one, true) if !had_one || new.is_profile_alone() => {
                (open.clone(), job.given.sources.clone())
            }
            (true, false) => (open.only(&old.profiles), later.sources.clone()),
            (true, true) if old.is_profile_alone() => (open.clone(), later.sources.clone()),
            _ => return None,
        };
        // A profile inside an archive cannot be had alone, and an example's is not the user's.
        let is_examples = self.link.example.is_some() && old.has_profile();
        let is_served = served::build_of(&later.code).is_some();
        if kept.is_empty() || is_examples || is_served {
            return None;
        }
        Some(Given { sources, ..Given::new(kept.joined(&later.code)) })
    }

    fn show(&mut self, mut job: Job, overview: Rc<Overview>, link: Link) {
        if let Some(refusal) = overview.refused_profile.clone() {
            self.message = Some(Message::Error(refusal));
        }
        // The entries from before a reload are views of these files.
        let awaited = self.awaited.take().filter(|stamp| stamp.name == overview.name);
        if let Some(stamp) = &awaited {
            job.given.id = stamp.id;
        }
        let is_new_entry = job.reason.is_users() && awaited.is_none();
        if job.reason.is_users() {
            self.early_sources.clear();
        }
        self.previous = self.open.as_ref().map(|(open, _)| open.given.code.clone());
        self.close();
        self.link = link;
        self.open = Some((job, overview));
        self.write_address(is_new_entry);
        if let Some(host) = &self.host {
            host.finish_opening(&self.act);
        }
    }

    /// Sources belong to the build that is open. With none, or an example, they wait for the next.
    pub(super) fn offer(&mut self, offer: SourceOffer, looks_like_source: bool) {
        if self.open.is_none() || self.link.example.is_some() {
            self.early_sources.push(offer.clone());
        }
        let Some((job, _)) = &mut self.open else {
            if let SourceOffer::Files(files) = &offer {
                self.message = Some(Message::for_text(files, looks_like_source));
            }
            return;
        };
        job.given.sources.push((offer.clone(), Arrival::AfterBuild));
        let (client, act) = (job.client.clone(), self.act.clone());
        let has_function = self.link.kernel.is_some() && !compare::is_shown(&self.link);
        spawn_local(async move {
            let Ok(added) = offer.send(&client, Arrival::AfterBuild).await else { return };
            act.emit(Action::Changed);
            let SourceOffer::Files(files) = &offer else { return };
            let added = if has_function { added } else { SourcesAdded::NoFunction };
            act.emit(Action::Tell(if looks_like_source || added == SourcesAdded::Used {
                Message::for_sources(files, added)
            } else {
                Some(Message::for_text(files, false))
            }));
        });
    }

    /// Whether the comparison on screen lacks its other build.
    pub(super) fn awaits_other(&self) -> bool {
        let Some((job, _)) = &self.open else { return false };
        match self.link.settings.get(comparing::WITH).map(String::as_str) {
            None | Some(comparing::WITH_ITSELF) => false,
            Some(comparing::CHOOSING) => true,
            Some(_) => job.given.other.is_none() && self.link.example.is_none(),
        }
    }

    pub(super) fn compare(&mut self, files: Files, with: &'static str) {
        let Some((job, _)) = &self.open else { return };
        self.message = None;
        // After a reload, the address says which side the other build is, and what to show of it.
        let is_choosing =
            self.link.settings.get(comparing::WITH).is_some_and(|it| it == comparing::CHOOSING);
        let is_resumed = self.awaits_other() && !is_choosing;
        let then = (!is_resumed).then(|| compare::start(Some(with), [None; 2]));
        let (client, send, worker) = (job.client.clone(), self.send.clone(), job.worker);
        spawn_local(async move {
            match client.ask_with(OpenOther { name: files.describe() }, &files).await {
                Ok(()) => send.emit(Update::OtherOpened { worker, files, then }),
                Err(Failure::Refused(text)) => send.emit(Update::Act(Action::Warn(text))),
                Err(Failure::Gone) => {}
            }
        });
    }

    pub(super) fn cancel_opening(&mut self) {
        if let Some(job) = self.opening.take() {
            job.client.close();
        }
    }

    pub(super) fn close(&mut self) {
        self.cancel_opening();
        self.shown = None;
        let Some((job, _)) = self.open.take() else { return };
        job.client.close();
        self.closed.retain(|given| given.id != job.given.id);
        self.closed.insert(0, job.given);
        self.closed.truncate(MOST_CLOSED);
    }

    pub(super) fn recover(&mut self, worker: u32, cause: &str) {
        if let Some(job) = self.opening.take_if(|job| job.worker == worker) {
            let name = job.given.code.describe();
            let text = format!("Could not open {name}: the worker stopped ({cause}).");
            self.message = Some(Message::Error(text));
        } else if let Some((job, overview)) = self.open.take_if(|(job, _)| job.worker == worker) {
            let crashes = if let Reason::Recovery(crashes) = job.reason { crashes + 1 } else { 1 };
            // What was on screen may be the cause, so it does not come back.
            self.link.apply(Move::Overview);
            self.link.end_comparison();
            let sequel = if crashes <= MAX_RECOVERIES {
                let given = Given { other: None, ..job.given };
                self.start_opening(given, Reason::Recovery(crashes), self.link.clone().into());
                "was opened again"
            } else {
                "was closed, since this keeps happening"
            };
            let text = format!("The worker stopped ({cause}). {} {sequel}.", overview.name);
            self.message = Some(Message::Error(text));
        }
    }
}
