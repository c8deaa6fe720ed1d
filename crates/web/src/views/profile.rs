//! Profiles on screen: the launch list, the bar above the panes, and a launch's summary and metrics.

mod heat_bar;
mod launches;
mod metrics;
mod summary;

use cubinscope_protocol::{Advice, FunctionId, setting};
use yew::prelude::*;

use crate::controls::prose;
use crate::state::{Move, Page};

pub use self::heat_bar::HeatBar;
pub use self::launches::Launches;
pub use self::metrics::MetricTable;
pub use self::summary::LaunchSummary;

#[derive(PartialEq, Properties)]
pub struct LaunchProps {
    /// `None` on the overview, which shows a launch that has no code to open.
    pub function: Option<FunctionId>,
}

/// A button that turns a setting on with `value`, and off again.
fn toggle(page: &Page, label: &'static str, hint: &'static str, name: &str, value: &str) -> Html {
    let is_on = page.settings.get(name).is_some_and(|set| set == value);
    let change = if is_on { Move::unset(name) } else { Move::set(name, value) };
    html! {
        <button class="chip" title={hint} aria-pressed={is_on.to_string()} onclick={page.go_on_event(change)}>{label}</button>
    }
}

fn sum_toggle(page: &Page) -> Html {
    toggle(page, "Sum repeats", "Add up the launches of each kernel", setting::SUM, "1")
}

/// Sentences, each with the command that it leads up to.
fn notes(notes: &[Advice]) -> Html {
    html! {
        for Advice { message, command } in notes {
            <div class="profile-note">
                <p>{prose(message)}</p>
                if let Some(command) = command { <p><code class="command">{command}</code></p> }
            </div>
        }
    }
}
