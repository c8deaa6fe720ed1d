//! The state of the whole page, and everything that changes it.

mod files;
mod given;
mod opening;
mod served;
mod shell;
mod travel;
mod widget;

use std::collections::VecDeque;
use std::rc::Rc;

use cubinscope_protocol::{Overview, comparing};
use gloo_events::EventListener;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use self::given::Given;
use self::opening::{Outcome, Reason};
use self::served::Served;
use self::shell::{Progress, Shell};
use self::widget::Host;
use crate::platform::history::{self, Stamp};
use crate::platform::served::News;
use crate::platform::{Client, Failure, Files, Reading, window};
use crate::state::{Action, CurrentFunction, Link, Message, Move, Page, SourceOffer};
use crate::views::compare::{self, ComparisonView};
use crate::views::welcome::Welcome;
use crate::views::workspace::Workspace;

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
    Visit(Link, Option<Stamp>),
    /// A widget's attributes changed.
    Show(Link),
    ExampleLoaded(Files, Link),
    News(News),
    Progressed {
        worker: u32,
        reading: Reading,
    },
    Opened {
        worker: u32,
        outcome: Result<Outcome, Failure>,
    },
    OtherOpened {
        worker: u32,
        files: Files,
        then: Option<Move>,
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
#[derive(Clone)]
struct Job {
    worker: u32,
    client: Client,
    given: Given,
    reason: Reason,
    reading: Reading,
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
    /// What was open earlier, for Back to return to. The latest first.
    closed: Vec<Given>,
    /// The files of the current entry of the history, while the page does not have them.
    awaited: Option<Stamp>,
    /// Sources that came before their binary.
    early_sources: Vec<SourceOffer>,
    /// The function that was last on screen.
    shown: Option<CurrentFunction>,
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
            closed: Vec::new(),
            awaited: None,
            early_sources: Vec::new(),
            shown: None,
            revision: 0,
            link: Link::default(),
            message: None,
            _on_popstate: None,
        };
        if let Home::Widget { host, link } = &context.props().home {
            app.host = Some(host.clone());
            app.start_opening(host.given(), Reason::Linked, link.clone().into());
        } else {
            let address = || Link::parse(&history::fragment());
            app.served = Served::start(send.clone());
            app.visit(address(), history::stamp());
            let follow = move |_: &Event| send.emit(Update::Visit(address(), history::stamp()));
            app._on_popstate = Some(EventListener::new(&window(), "popstate", follow));
        }
        app
    }

    fn update(&mut self, _: &Context<Self>, action: Update) -> bool {
        match action {
            Update::Act(Action::Compare(files, with)) => self.compare(files, with),
            Update::Act(Action::Give(files)) if self.awaits_other() => {
                self.compare(files, comparing::WITH_NEWER);
            }
            Update::Act(Action::Give(files)) => self.waiting.push_back(files),
            Update::Act(Action::Offer(offer)) => self.offer(offer, true),
            Update::Act(Action::Go(change)) => self.go(change),
            Update::Visit(link, stamp) => self.visit(link, stamp),
            Update::Show(mut link) => {
                let only = self.open.as_ref().and_then(|(_, open)| open.only_function.clone());
                link.kernel = link.kernel.or(only);
                (self.link, self.message) = (link, None);
            }
            Update::ExampleLoaded(files, link) => {
                if link.example == self.link.example && self.opening.is_none() {
                    self.start_opening(Given::new(files), Reason::Linked, link.into());
                }
            }
            Update::News(news) => self.hear(news),
            Update::Act(Action::Showed(current)) => {
                self.host.iter().for_each(|host| host.announce(&current));
                self.shown = Some(current);
                return false;
            }
            Update::OtherOpened { worker, files, then } => {
                if let Some((job, _)) = self.open.as_mut().filter(|(job, _)| job.worker == worker) {
                    job.given.other = Some(files);
                    self.revision += 1;
                    if let Some(change) = then {
                        // An example's caption is not about the user's build.
                        self.link.example = None;
                        self.go(change);
                    }
                }
            }
            Update::Progressed { worker, reading } => {
                match self.opening.as_mut().filter(|job| job.worker == worker) {
                    Some(job) => job.reading = reading,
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
                (self.link, self.message, self.previous, self.awaited) = Default::default();
                self.early_sources.clear();
                self.write_address(true);
            }
        }
        if self.opening.is_none()
            && let Some(files) = self.waiting.pop_front()
        {
            self.give(files);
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
            .map(|job| Progress { name: job.given.code.describe(), reading: job.reading.clone() });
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
            <Shell is_site={self.host.is_none()} {name} awaits_other={self.awaits_other()} {progress} message={self.message.clone()} build_bar={self.build_bar()} act={&self.act}>
                {body}
            </Shell>
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.close();
    }
}

impl App {
    fn go(&mut self, change: Move) {
        let (before, makes_history) = (self.link.clone(), change.makes_history());
        self.link.apply(change);
        self.write_address(makes_history && self.link != before);
    }
}
