//! The page as `cubinscope open` serves it: the program's files open by themselves, and again after each rebuild.

use cubinscope_protocol::comparing;
use wasm_bindgen::closure::Closure;
use yew::prelude::*;

use super::given::Given;
use super::opening::Reason;
use super::{App, Update};
use crate::controls::prose;
use crate::platform::Files;
use crate::platform::served::{self, News};
use crate::state::Action;
use crate::views::compare;

pub struct Served {
    news: Option<News>,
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
        Some(Self { news: None, _on_news: on_news })
    }

    pub fn is_starting(&self) -> bool {
        self.news.is_none()
    }
}

fn build_before(build: u32) -> Files {
    served::files("the build before", build - 1)
}

impl App {
    pub(super) fn hear(&mut self, news: News) {
        let Some(state) = &mut self.served else { return };
        let known = state.news.replace(news.clone()).map_or(0, |old| old.build());
        if news.build() == known {
            return;
        }
        let files = served::files(&news.name(), news.build());
        if known == 0 {
            if self.link.example.is_none() {
                self.message = None;
                let other = self.other_side(None, news.build());
                let given = Given { other, ..Given::new(files) };
                self.start_opening(given, Reason::Linked, self.link.clone().into());
            }
            return;
        }
        let latest = self.opening.as_ref().or(self.open.as_ref().map(|(job, _)| job));
        // The user may have opened something else, or added a profile.
        let old = latest.map(|job| &job.given);
        if let Some(old) = old.filter(|old| served::build_of(&old.code).is_some()) {
            let other = self.other_side(old.other.clone(), news.build());
            let given = Given { id: old.id, other, ..Given::after(old, old.code.joined(&files)) };
            self.start_opening(given, Reason::Rebuilt, self.wanted());
        }
    }

    /// What a comparison that is on screen has beside a new build.
    fn other_side(&self, chosen: Option<Files>, build: u32) -> Option<Files> {
        let with = self.link.settings.get(comparing::WITH)?;
        let before = (with == comparing::WITH_OLDER && build > 1).then(|| build_before(build));
        chosen.filter(|files| served::build_of(files).is_none()).or(before)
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
        } else if shown.clone().all(|job| served::build_of(&job.given.code).is_none()) {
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
