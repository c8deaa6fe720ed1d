//! The page as `cubinscope open` serves it: the program's files open by themselves, and again after each rebuild.

use cubinscope_protocol::{Pane, Position, comparing};
use wasm_bindgen::closure::Closure;
use yew::prelude::*;

use super::opening::Reason;
use super::{App, Job, Update};
use crate::controls::prose;
use crate::platform::Files;
use crate::platform::served::{self, News};
use crate::state::{Action, CurrentFunction, Link, Move};
use crate::views::compare;

pub struct Served {
    news: Option<News>,
    /// The source line that the selected code came from. Unlike an offset, it outlasts a rebuild.
    line: Option<Position>,
    /// What the user chose to compare with.
    pub other: Option<Files>,
    _on_news: Closure<dyn Fn(News)>,
}

impl Served {
    /// `None` on the public site.
    pub fn start(send: Callback<Update>) -> Option<Self> {
        if !served::is_served() {
            return None;
        }
        let on_news = Closure::new(move |news| send.emit(Update::News(news)));
        served::follow(&on_news);
        Some(Self { news: None, line: None, other: None, _on_news: on_news })
    }

    pub fn is_starting(&self) -> bool {
        self.news.is_none()
    }

    pub fn note_selection(&mut self, current: &CurrentFunction) {
        let selection = current.selection();
        let frame = selection.chain.iter().find(|frame| Some(frame.file) == selection.file);
        self.line = frame.map(|frame| Position::line(frame.line));
    }
}

fn build_before(build: u32) -> Files {
    served::files("the build before", build - 1)
}

impl App {
    pub(super) fn hear(&mut self, news: News) {
        let Some(state) = &mut self.served else { return };
        let (line, known) =
            (state.line, state.news.replace(news.clone()).map_or(0, |old| old.build()));
        if news.build() == known {
            return;
        }
        let files = served::files(&news.name(), news.build());
        if known == 0 {
            if self.link.example.is_none() {
                self.message = None;
                self.start_opening(files, Reason::Linked, self.link.clone());
            }
            return;
        }
        let latest = self.opening.as_ref().or(self.open.as_ref().map(|(job, _)| job));
        // The user may have opened something else, or added a profile.
        if let Some(job) = latest.filter(|job| served::build_of(&job.files).is_some()) {
            let files = job.files.joined(&files);
            self.start_opening(files, Reason::Rebuilt, after_rebuild(self.link.clone(), line));
        }
    }

    /// Gives a comparison that is on screen its other side again.
    pub(super) fn resume_comparison(&self, job: &Job) {
        let (Some(state), Some(build)) = (&self.served, served::build_of(&job.files)) else {
            return;
        };
        let with = self.link.settings.get(comparing::WITH).map(String::as_str);
        let other = match state.other.clone().filter(|files| served::build_of(files).is_none()) {
            Some(chosen) if with.is_some() => chosen,
            None if with == Some(comparing::WITH_OLDER) && build > 1 => build_before(build),
            _ => return,
        };
        compare::open_other(&job.client, &self.act, other, None);
    }

    /// One line on the program's files.
    pub(super) fn build_bar(&self) -> Html {
        let Some(news) = self.served.as_ref().and_then(|state| state.news.as_ref()) else {
            return html! {};
        };
        let (name, build) = (news.name(), news.build());
        let button = |label: String, onclick: Callback<MouseEvent>| html! { <button class="button" {onclick}>{label}</button> };
        let shown = self.open.iter().map(|(job, _)| job).chain(&self.opening);
        let (mut is_trouble, mut action) = (false, html! {});
        let text = if news.unreachable().is_some() {
            is_trouble = true;
            "`cubinscope open` does not answer. It was stopped, or the tunnel to it is down."
                .to_owned()
        } else if shown.clone().all(|job| served::build_of(&job.files).is_none()) {
            let files = served::files(&name, build);
            action = button(
                format!("Show {name}"),
                self.act.reform(move |_| Action::Give(files.clone())),
            );
            format!("`cubinscope open` has {name} open.")
        } else if let Some(problem) = news.problem() {
            is_trouble = true;
            format!("This is still the last good build. On disk now: {problem}")
        } else if !news.watching() {
            return html! {};
        } else if build == 1 {
            format!("Watching {name} for rebuilds.")
        } else {
            if !compare::is_shown(&self.link) {
                let compare = move |_| Action::Compare(build_before(build), comparing::WITH_OLDER);
                action = button("Compare".to_owned(), self.act.reform(compare));
            }
            format!("Build {build}. {}", news.change().unwrap_or_default())
        };
        html! {
            <div class={classes!("message", "build", is_trouble.then_some("trouble"))}>
                <p role="status" title={text.clone()}>{prose(&text)}</p>
                {action}
            </div>
        }
    }
}

fn after_rebuild(mut link: Link, line: Option<Position>) -> Link {
    if link.position.is_some_and(|position| position.pane != Pane::SOURCE) {
        link.position = line;
    }
    link.apply(Move::SetAll(comparing::IMAGE.map(|key| (key, None)).into()));
    link.for_another_build()
}
