//! The state of the whole page, and everything that changes it.

mod opening;
mod served;
mod shell;
mod widget;

use std::collections::VecDeque;
use std::rc::Rc;

use cubinscope_protocol::{Overview, comparing};
use gloo_events::EventListener;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::opening::{Outcome, Reason};
use self::served::Served;
use self::shell::{Progress, Shell};
use self::widget::Host;
use crate::platform::served::News;
use crate::platform::{self, Client, Failure, Files, window};
use crate::state::{Action, Example, Link, Message, Move, Page, SourceOffer};
use crate::views::compare::{self, ComparisonView};
use crate::views::welcome::Welcome;
use crate::views::workspace::Workspace;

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

/// All that can happen to the page.
pub enum Update {
    Act(Action),
    /// The address changed, and the screen must follow.
    Visit(Link),
    ExampleLoaded(Files, Link),
    News(News),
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
}

/// Runs the site, which owns the window's address, title and keys.
#[wasm_bindgen(js_name = mountSite)]
pub fn mount_site(root: web_sys::Element) {
    yew::Renderer::<App>::with_root_and_props(root, AppProps { home: Home::Site }).render();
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
    /// Only in the page that `cubinscope open` serves.
    served: Option<Served>,
    act: Callback<Action>,
    send: Callback<Update>,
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
    type Message = Update;
    type Properties = AppProps;

    fn create(context: &Context<Self>) -> Self {
        let act = context.link().callback(Update::Act);
        let send = context.link().callback(|update| update);
        let mut app = Self {
            host: None,
            served: None,
            act,
            send: send.clone(),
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
            app.served = Served::start(send.clone());
            app.visit(address());
            let follow = move |_: &Event| send.emit(Update::Visit(address()));
            app._on_popstate = Some(EventListener::new(&window(), "popstate", follow));
        }
        app
    }

    fn update(&mut self, _: &Context<Self>, action: Update) -> bool {
        match action {
            Update::Act(Action::Compare(files, with)) => self.compare(files, with),
            Update::Act(Action::Give(files))
                if self.open.is_some() && compare::is_shown(&self.link) =>
            {
                self.compare(files, comparing::WITH_NEWER);
            }
            Update::Act(Action::Give(files)) => self.waiting.push_back(files),
            Update::Act(Action::Offer(offer)) => self.offer(offer, None),
            Update::Act(Action::Go(change)) => {
                let (before, makes_history) = (self.link.clone(), change.makes_history());
                self.link.apply(change);
                self.write_address(makes_history && self.link != before);
            }
            Update::Visit(link) => self.visit(link),
            Update::ExampleLoaded(files, link) => {
                if link.example == self.link.example {
                    self.start_opening(files, Reason::Linked, link);
                }
            }
            Update::News(news) => self.hear(news),
            Update::Act(Action::Showed(current)) => {
                self.served.iter_mut().for_each(|served| served.note_selection(&current));
                self.host.iter().for_each(|host| host.announce(&current));
                return false;
            }
            Update::Progressed { worker, bytes } => {
                match self.opening.as_mut().filter(|job| job.worker == worker) {
                    Some(job) => job.bytes_read = bytes,
                    None => return false,
                }
            }
            Update::Opened { worker, outcome } => {
                if let Some(job) = self.opening.take_if(|job| job.worker == worker) {
                    self.finish_opening(job, outcome);
                }
            }
            Update::Crashed { worker, cause } => self.recover(worker, &cause),
            Update::Act(Action::CancelOpening) => self.cancel_opening(),
            Update::Act(Action::Changed) => self.revision += 1,
            Update::Act(Action::Warn(text)) => self.message = Some(Message::Error(text)),
            Update::Act(Action::Tell(message)) => self.message = message,
            Update::Act(Action::Close) => {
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
                let context = Page {
                    settings: self.link.settings.clone(),
                    client: job.client.clone(),
                    overview: overview.clone(),
                    revision: self.revision,
                    is_widget: self.host.is_some(),
                    act: self.act.clone(),
                };
                html! {
                    <ContextProvider<Page> key={job.worker} {context}>
                        if compare::is_shown(&self.link) {
                            <ComparisonView link={self.link.clone()} previous={self.previous.clone()} />
                        } else {
                            <Workspace link={self.link.clone()} />
                        }
                    </ContextProvider<Page>>
                }
            }
            None if self
                .served
                .as_ref()
                .is_some_and(|it| it.is_starting() || progress.is_some()) =>
            {
                html! {}
            }
            None if self.host.is_none() => html! { <Welcome act={&self.act} /> },
            None => html! {},
        };
        html! {
            <Shell is_site={self.host.is_none()} {name} {progress} message={self.message.clone()} build_bar={self.build_bar()} act={&self.act}>
                {body}
            </Shell>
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
            self.send.reform(move |bytes| Update::Progressed { worker, bytes }),
            self.send.reform(move |cause| Update::Crashed { worker, cause }),
        );
        self.opening = Some(Job {
            worker,
            client: client.clone(),
            files: files.clone(),
            reason: reason.clone(),
            bytes_read: 0,
        });
        let (act, offers) = (self.send.clone(), self.offers.clone());
        spawn_local(async move {
            let outcome = opening::open(&client, &files, &offers, &reason, link).await;
            act.emit(Update::Opened { worker, outcome });
        });
    }

    fn finish_opening(&mut self, job: Job, outcome: Result<Outcome, Failure>) {
        match outcome {
            Ok(Outcome::Binary { overview, link }) => {
                if let Some((open, current)) = &self.open
                    && job.reason == Reason::Given
                    && belong_together(current, &overview)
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
                self.resume_comparison(&job);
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
        if let Some(served) = &mut self.served {
            served.other = Some(files.clone());
        }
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
        let current = Example::named_by(&self.link).map(|example| example.folder);
        self.message = None;
        if let Some((_, overview)) = self.open.as_ref().filter(|_| wanted == current) {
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
            let act = self.send.clone();
            spawn_local(async move {
                act.emit(match Files::promised(platform::files_of_example(folder)).await {
                    Some(files) => Update::ExampleLoaded(files, link),
                    None => Update::Act(Action::Warn(
                        "The example could not be loaded from this site.".into(),
                    )),
                });
            });
        } else if link.kernel.is_some() && self.served.is_none() {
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
