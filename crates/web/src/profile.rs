//! Profiles on screen: the launch list, the bar above the panes, and a launch's summary and metrics.

mod heat_bar;
mod launches;
mod metrics;
mod summary;

use cubinscope_protocol::BarPart;
use yew::prelude::*;

pub use self::heat_bar::HeatBar;
pub use self::launches::Launches;
pub use self::metrics::MetricTable;
pub use self::summary::LaunchSummary;
use crate::app::Session;
use crate::format::prose;
use crate::function::Shown;
use crate::link::Move;

/// Whether a profile covers the function.
pub fn covers(shown: &Shown) -> bool {
    shown.details().facts.iter().any(|fact| fact.tab.as_deref() == Some("profile"))
}

pub fn stacked_bar(parts: &[BarPart]) -> Html {
    let mut end = 0;
    let parts = parts.iter().map(|BarPart { class, length }| {
        end += length;
        html! { <rect class={class.clone()} x={(end - length).to_string()} width={length.to_string()} height="1" /> }
    });
    html! {
        <svg class="stacked" aria-hidden="true" viewBox="0 0 1000 1" preserveAspectRatio="none">{for parts}</svg>
    }
}

/// A button that turns a setting on with `value`, and off again.
fn toggle(
    session: &Session,
    label: &'static str,
    hint: &'static str,
    name: &str,
    value: &str,
) -> Html {
    let is_on = session.settings.get(name).is_some_and(|set| set == value);
    let change = Move::Set(name.to_owned(), (!is_on).then(|| value.to_owned()));
    html! {
        <button class="chip" title={hint} aria-pressed={is_on.to_string()} onclick={session.mover(change)}>{label}</button>
    }
}

fn sum_toggle(session: &Session) -> Html {
    toggle(session, "Sum repeats", "Add up the launches of each kernel", "sum", "1")
}

/// Sentences, each with the command that it leads up to.
fn notes(notes: &[(String, Option<String>)]) -> Html {
    html! {
        for (message, command) in notes {
            <div class="profile-note">
                <p>{prose(message)}</p>
                if let Some(command) = command { <p><code class="command">{command}</code></p> }
            </div>
        }
    }
}
