//! The state of the whole page, and everything that changes it.

use std::collections::VecDeque;
use std::rc::Rc;
use std::str::FromStr;

use cubinscope_protocol::{Overview, Settings, comparing};
use gloo_events::EventListener;
use js_sys::Promise;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use crate::client::{Client, Failure};
use crate::compare::{self, ComparisonView};
use crate::examples::Example;
use crate::frame::{Frame, Message, Progress};
use crate::function::Shown;
use crate::link::{Link, Move};
use crate::opening::{self, Outcome, Reason, SourceOffer};
use crate::platform::{self, Files, window};
use crate::welcome::Welcome;
use crate::widget::Host;
use crate::workspace::Workspace;

/// After this many crashes a file is closed instead of opened again.
const MAX_RECOVERIES: u32 = 2;

#[derive(PartialEq, Properties)]
pub struct AppProps {
    pub home: Home,
}

#[derive(PartialEq)]
pub enum Home {
    Site,
    Widget { host: Host, link: Link },
}

/// What every view of an open file needs.
#[derive(Clone, PartialEq)]
pub struct Session {
    pub client: Client,
    pub overview: Rc<Overview>,
    pub settings: Rc<Settings>,
    /// Grows with every [`Action::Changed`].
    pub revision: u32,
    pub act: Callback<Action>,
}

impl Session {
    pub fn go(&self, change: Move) {
        self.act.emit(Action::Go(change));
    }

    /// One of the user's choices, unless it is absent or malformed. [`Move::Set`] changes it.
    pub fn setting<T: FromStr>(&self, name: &str) -> Option<T> {
        self.settings.get(name)?.parse().ok()
    }

    /// An event handler that makes one fixed move.
    pub fn mover<E: 'static>(&self, change: Move) -> Callback<E> {
        self.act.reform(move |_| Action::Go(change.clone()))
    }
}

#[hook]
pub fn use_session() -> Session {
    use_context().expect("views of a file are rendered inside its session")
}

pub enum Action {
    /// Files of any kind: device code replaces what is open, and text joins it.
    Give(Files),
    /// The build to compare the open one with, and whether it is the newer or the older.
    Compare(Files, &'static str),
    Offer(SourceOffer),
    Go(Move),
    /// The address changed, and the screen must follow.
    Visit(Link),
    ExampleLoaded(Files, Link),
    /// A function is on screen, with this selection.
    Showed(Shown),
    Progressed {
        worker: u32,
        bytes: u64,
    },
    Opened {
        worker: u32,
        outcome: Result<Outcome, Failure>,
    },
    Crashed {
        worker: u32,
        cause: String,
    },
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

/// A worker and the files that it was given.
struct Job {
    worker: u32,
    client: Client,
    files: Files,
    reason: Reason,
    bytes_read: u64,
}

pub struct App {
    /// The element of a widget. The site has none.
    host: Option<Host>,
    act: Callback<Action>,
    open: Option<(Job, Rc<Overview>)>,
    opening: Option<Job>,
    /// Files that came while others were opening. They may be their sources, so they wait their turn.
    waiting: VecDeque<Files>,
    /// What the open files took the place of.
    previous: Option<Files>,
    workers_started: u32,
    offers: Vec<SourceOffer>,
    revision: u32,
    link: Link,
    message: Option<Message>,
    _on_popstate: Option<EventListener>,
}

impl Component for App {
    type Message = Action;
    type Properties = AppProps;

    fn create(context: &Context<Self>) -> Self {
        let act = context.link().callback(|action| action);
        let mut app = Self {
            host: None,
            act: act.clone(),
            open: None,
            opening: None,
            waiting: VecDeque::new(),
            previous: None,
            workers_started: 0,
            offers: Vec::new(),
            revision: 0,
            link: Link::default(),
            message: None,
            _on_popstate: None,
        };
        if let Home::Widget { host, link } = &context.props().home {
            app.host = Some(host.clone());
            app.offers.push(SourceOffer::Files(host.sources()));
            app.start_opening(host.code(), Reason::Linked, link.clone());
        } else {
            let address = || Link::parse(&window().location().hash().unwrap_or_default());
            app.visit(address());
            let follow = move |_: &Event| act.emit(Action::Visit(address()));
            app._on_popstate = Some(EventListener::new(&window(), "popstate", follow));
        }
        app
    }

    fn update(&mut self, _: &Context<Self>, action: Action) -> bool {
        match action {
            Action::Compare(files, with) => self.compare(files, with),
            Action::Give(files) if self.open.is_some() && compare::is_shown(&self.link) => {
                self.compare(files, comparing::WITH_NEWER);
            }
            Action::Give(files) => self.waiting.push_back(files),
            Action::Offer(offer) => self.offer(offer, None),
            Action::Go(change) => {
                let (before, makes_history) = (self.link.clone(), change.makes_history());
                self.link.apply(change);
                self.write_address(makes_history && self.link != before);
            }
            Action::Visit(link) => self.visit(link),
            Action::ExampleLoaded(files, link) => {
                if link.example == self.link.example {
                    self.start_opening(files, Reason::Linked, link);
                }
            }
            Action::Showed(shown) => {
                self.host.iter().for_each(|host| host.announce(&shown));
                return false;
            }
            Action::Progressed { worker, bytes } => {
                match self.opening.as_mut().filter(|job| job.worker == worker) {
                    Some(job) => job.bytes_read = bytes,
                    None => return false,
                }
            }
            Action::Opened { worker, outcome } => {
                if let Some(job) = self.opening.take_if(|job| job.worker == worker) {
                    self.finish_opening(job, outcome);
                }
            }
            Action::Crashed { worker, cause } => self.recover(worker, &cause),
            Action::CancelOpening => self.cancel_opening(),
            Action::Changed => self.revision += 1,
            Action::Warn(text) => self.message = Some(Message::Error(text)),
            Action::Tell(message) => self.message = message,
            Action::Close => {
                self.close();
                (self.link, self.message) = Default::default();
                self.write_address(true);
            }
        }
        if self.opening.is_none()
            && let Some(files) = self.waiting.pop_front()
        {
            self.message = None;
            self.start_opening(files, Reason::Given, self.link.clone().for_another_build());
        }
        if let (Some(host), None, None) = (&self.host, &self.open, &self.opening) {
            host.give_up(self.message.as_ref());
        }
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        let progress = self
            .opening
            .as_ref()
            .map(|job| Progress { name: job.files.describe(), bytes: job.bytes_read });
        let name = self.open.as_ref().map(|(_, overview)| overview.name.clone());
        let body = match &self.open {
            Some((job, overview)) => {
                job.client.configure(&self.link.settings);
                let context = Session {
                    settings: self.link.settings.clone(),
                    client: job.client.clone(),
                    overview: overview.clone(),
                    revision: self.revision,
                    act: self.act.clone(),
                };
                html! {
                    <ContextProvider<Session> key={job.worker} {context}>
                        if compare::is_shown(&self.link) {
                            <ComparisonView link={self.link.clone()} previous={self.previous.clone()} />
                        } else {
                            <Workspace link={self.link.clone()} />
                        }
                    </ContextProvider<Session>>
                }
            }
            None if self.host.is_none() => html! { <Welcome act={&self.act} /> },
            None => html! {},
        };
        html! {
            <Frame is_site={self.host.is_none()} {name} {progress} message={self.message.clone()} act={&self.act}>
                {body}
            </Frame>
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.close();
    }
}

/// Whether one is a profile without code, and the other is code that it may be about.
fn belong_together(open: &Overview, given: &Overview) -> bool {
    if open.is_profile_alone() { !given.has_profile } else { given.is_profile_alone() }
}

impl App {
    fn start_opening(&mut self, files: Files, reason: Reason, link: Link) {
        self.cancel_opening();
        self.workers_started += 1;
        let worker = self.workers_started;
        let client = Client::start(
            self.act.reform(move |bytes| Action::Progressed { worker, bytes }),
            self.act.reform(move |cause| Action::Crashed { worker, cause }),
        );
        self.opening = Some(Job {
            worker,
            client: client.clone(),
            files: files.clone(),
            reason: reason.clone(),
            bytes_read: 0,
        });
        let (act, offers) = (self.act.clone(), self.offers.clone());
        spawn_local(async move {
            let outcome = opening::open(&client, &files, &offers, &reason, link).await;
            act.emit(Action::Opened { worker, outcome });
        });
    }

    fn finish_opening(&mut self, job: Job, outcome: Result<Outcome, Failure>) {
        match outcome {
            Ok(Outcome::Binary { overview, link }) => {
                if let Some((open, shown)) = &self.open
                    && job.reason == Reason::Given
                    && belong_together(shown, &overview)
                {
                    let link = self.link.clone().for_another_build();
                    return self.start_opening(open.files.joined(&job.files), Reason::Joined, link);
                }
                if let Some(refusal) = overview.refused_profile.clone() {
                    self.message = Some(Message::Error(refusal));
                    if job.reason == Reason::Joined {
                        return;
                    }
                }
                self.previous = self.open.as_ref().map(|(open, _)| open.files.clone());
                self.close();
                self.link = link;
                self.write_address(job.reason == Reason::Given);
                if job.reason == Reason::Given {
                    self.offers.push(SourceOffer::Files(job.files.clone()));
                }
                if let Some(host) = &self.host {
                    host.finish_opening(&job.client, &self.act);
                }
                self.open = Some((job, overview));
            }
            Ok(Outcome::Text { looks_like_source }) => {
                let if_unused = match (&self.open, &self.link.kernel) {
                    (Some(_), Some(_)) if looks_like_source => {
                        Message::for_unused_sources(&job.files)
                    }
                    (Some(_), None) if looks_like_source => Message::for_kept_sources(&job.files),
                    _ => Message::for_text(&job.files, looks_like_source),
                };
                self.offer(SourceOffer::Files(job.files), Some(if_unused));
            }
            Err(Failure::Refused(text)) => self.message = Some(Message::Error(text)),
            Err(Failure::Gone) => {}
        }
    }

    fn compare(&mut self, files: Files, with: &str) {
        let Some((job, _)) = &self.open else { return };
        self.message = None;
        compare::open_other(
            &job.client,
            &self.act,
            files,
            Some(compare::start(Some(with), [None; 2])),
        );
    }

    fn cancel_opening(&mut self) {
        if let Some(job) = self.opening.take() {
            job.client.close();
        }
    }

    fn close(&mut self) {
        self.cancel_opening();
        if let Some((job, _)) = self.open.take() {
            job.client.close();
        }
    }

    /// `if_unused` is shown unless the function on screen has a use for the offer.
    fn offer(&mut self, offer: SourceOffer, if_unused: Option<Message>) {
        self.offers.push(offer.clone());
        let Some((job, _)) = &self.open else {
            self.message = if_unused;
            return;
        };
        let (client, act) = (job.client.clone(), self.act.clone());
        spawn_local(async move {
            let unused = offer.send(&client).await.unwrap_or(false);
            act.emit(Action::Changed);
            if unused && if_unused.is_some() {
                act.emit(Action::Tell(if_unused));
            }
        });
    }

    fn recover(&mut self, worker: u32, cause: &str) {
        if let Some(job) = self.opening.take_if(|job| job.worker == worker) {
            let name = job.files.describe();
            let text = format!("Could not open {name}: the worker stopped ({cause}).");
            self.message = Some(Message::Error(text));
        } else if let Some((job, overview)) = self.open.take_if(|(job, _)| job.worker == worker) {
            let crashes = if let Reason::Recovery(crashes) = job.reason { crashes + 1 } else { 1 };
            // What was on screen may be the cause, so it does not come back.
            self.link.apply(Move::Overview);
            let sequel = if crashes <= MAX_RECOVERIES {
                self.start_opening(job.files, Reason::Recovery(crashes), self.link.clone());
                "was opened again"
            } else {
                "was closed, since this keeps happening"
            };
            let text = format!("The worker stopped ({cause}). {} {sequel}.", overview.name);
            self.message = Some(Message::Error(text));
        }
    }

    fn visit(&mut self, link: Link) {
        let wanted = Example::named_by(&link).map(|example| example.folder);
        let shown = Example::named_by(&self.link).map(|example| example.folder);
        self.message = None;
        if let Some((_, overview)) = self.open.as_ref().filter(|_| wanted == shown) {
            self.link = link;
            if self.host.is_some() {
                opening::settle_arch(&mut self.link, overview, &Reason::Linked);
                self.link.kernel = self.link.kernel.take().or(overview.only_function.clone());
            }
            return;
        }
        self.close();
        self.link = link.clone();
        if let Some(folder) = wanted {
            let act = self.act.clone();
            spawn_local(async move {
                act.emit(match Files::promised(platform::files_of_example(folder)).await {
                    Some(files) => Action::ExampleLoaded(files, link),
                    None => Action::Warn("The example could not be loaded from this site.".into()),
                });
            });
        } else if link.kernel.is_some() {
            self.message = Some(Message::for_lost_file());
        }
    }

    fn write_address(&self, makes_history: bool) {
        let (None, Ok(history)) = (&self.host, window().history()) else { return };
        let fragment = self.link.to_fragment();
        // Browsers limit how often the address may change. Missing an update does no harm.
        let _ = match makes_history {
            true => history.push_state_with_url(&JsValue::NULL, "", Some(&fragment)),
            false => history.replace_state_with_url(&JsValue::NULL, "", Some(&fragment)),
        };
    }
}
