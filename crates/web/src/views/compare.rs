//! Two builds compared: a table of functions, then the lines and the code of one pair.
//!
//! It takes the whole screen while the setting `compare` is there. [`Action::Compare`] gives it the other build.

mod bar;
mod chooser;
mod code;
mod pair;
mod table;

use cubinscope_api::Gencode;
use cubinscope_api::diff::{Figure, Trend};
use cubinscope_protocol::{Candidate, Compare, OpenOther, comparing};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::{chooser::Chooser, pair::PairView};
use crate::controls::{caption, unchecked_list};
use crate::platform::{self, Files};
use crate::state::{Action, Example, Link, Move, use_growing_query, use_page};

/// The example that compares, and the folder of its newer build.
const EXAMPLE: (&str, &str) = ("compare", "tour-fixed");

#[derive(PartialEq, Properties)]
pub struct ComparisonProps {
    pub link: Link,
    /// What was open before the open file.
    pub previous: Option<Files>,
}

pub fn is_shown(link: &Link) -> bool {
    link.settings.contains_key(comparing::WITH)
}

/// Starts afresh with one of the values of [`comparing::WITH`], or with `None` ends the comparison.
pub fn start(with: Option<&str>, arches: [Option<Gencode>; 2]) -> Move {
    let cleared = comparing::KERNEL.into_iter().chain(comparing::IMAGE).map(|key| (key, None));
    let arches = arches.map(|arch| arch.map(String::from));
    let settings = cleared.chain(comparing::ARCH.into_iter().zip(arches));
    Move::SetAll(settings.chain([(comparing::WITH, with.map(str::to_owned))]).collect())
}

/// Shows two functions.
fn choose(functions: [Option<&Candidate>; 2]) -> Move {
    let names = functions.map(|function| Some(function?.mangled.clone()));
    let images = functions.map(|function| Some(function?.image.to_string()));
    let names = comparing::KERNEL.into_iter().zip(names);
    Move::SetAll(names.chain(comparing::IMAGE.into_iter().zip(images)).collect())
}

#[component]
pub fn ComparisonView(ComparisonProps { link, previous }: &ComparisonProps) -> Html {
    let page = use_page();
    // Each answer that did some work asks for the next.
    let steps = use_state_eq(|| 0);
    let overview = page.overview.clone();
    let answered = use_growing_query(Some(Compare), *steps);
    let comparison = answered.as_ref().and_then(|answered| answered.answer.as_ref());
    use_effect_with(comparison.map(|comparison| comparison.steps), {
        let steps = steps.setter();
        move |taken| steps.set(taken.unwrap_or(0))
    });
    let example = Example::named_by(link).filter(|example| example.id == EXAMPLE.0);
    use_effect_with(example.is_some(), move |&is_example| {
        if is_example {
            spawn_local(async move {
                if let Some(files) = Files::promised(platform::files_of_example(EXAMPLE.1)).await {
                    let query = OpenOther { name: files.describe() };
                    if page.client.ask_with(query, &files).await.is_ok() {
                        page.act.emit(Action::Changed);
                    }
                }
            });
        }
    });

    let Some(comparison) = comparison else {
        let is_choosing =
            link.settings.get(comparing::WITH).is_some_and(|with| with == comparing::CHOOSING);
        let is_needed = is_choosing || (answered.is_some() && example.is_none());
        return html! { if is_needed { <Chooser previous={previous.clone()} arch={link.arch_in(&overview)} /> } };
    };
    html! {
        <div class="comparison">
            <bar::Bar builds={comparison.builds.clone()} />
            {example.map(caption)}
            {unchecked_list("Not compared", &comparison.unchecked)}
            <PairView comparison={comparison.clone()} />
        </div>
    }
}

fn trend_class(trend: Trend) -> Option<&'static str> {
    match trend {
        Trend::Steady => None,
        Trend::Better => Some("better"),
        Trend::Worse => Some("worse"),
    }
}

fn figure(Figure { text, trend }: &Figure) -> Html {
    html! { <span class={classes!("figure", trend_class(*trend))}>{text}</span> }
}
