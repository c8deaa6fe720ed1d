//! What a rebuild changed, in one line.

use std::fmt::Display;

use cubinscope_api::diff::{FIGURES, Status};
use cubinscope_api::words::counted;
use cubinscope_core::diff::{Choice, ChoiceError, Comparer, Comparison, Options, Summary};
use cubinscope_core::{Cancelled, Emit, Runner, Sequential, Workspace};

const LONGEST_NAME: usize = 60;

/// `None` once it is no longer wanted.
pub fn describe(builds: [&Workspace; 2], is_wanted: &(dyn Fn() -> bool + Sync)) -> Option<String> {
    let comparer = Comparer { workspaces: builds, options: &Options::default() };
    match comparer.compare(&Choice::default(), &WhileWanted(is_wanted)) {
        Ok(comparison) => Some(sentences(&comparison)),
        Err(ChoiceError::Cancelled(_)) => None,
        Err(error) => Some(format!("It could not be compared with the one before: {error}")),
    }
}

/// The function that changed most, and then the count.
fn sentences(comparison: &Comparison) -> String {
    let Some(most) = comparison.summaries.first().filter(|summary| summary.status != Status::Same)
    else {
        return comparison.headline();
    };
    let mut name = format!("{:.LONGEST_NAME$}", most.title());
    if comparison.summaries.iter().any(|other| other.arch() != most.arch()) {
        name += &format!(" for {}", most.arch());
    }
    let what = match most.status {
        Status::Added => format!("{name} is new"),
        Status::Removed => format!("{name} is gone"),
        _ => format!("{name}: {}", differences(most).join(", ")),
    };
    format!("{what}. {}", comparison.headline())
}

fn differences(summary: &Summary) -> Vec<String> {
    let mut parts = Vec::new();
    for (title, figure) in FIGURES.iter().zip(summary.figures()) {
        if figure.text.contains('→') {
            parts.push(format!("{} {}", title.to_lowercase(), figure.text));
        }
    }
    if parts.is_empty() {
        parts.push(match summary.changed_instructions {
            0 => "its launch changed".to_owned(),
            changed => format!("{} changed", counted(changed as u32, "instruction")),
        });
    }
    parts.extend(summary.finding_changes().into_iter().map(|finding| finding.text));
    parts
}

/// Uses one core, since the user's compiler and browser need the others.
struct WhileWanted<'a>(&'a (dyn Fn() -> bool + Sync));

impl Runner for WhileWanted<'_> {
    fn in_order<T: Send, E: Send + From<Cancelled>>(
        &self,
        job: &str,
        items: &[usize],
        work: impl Fn(usize, &mut Vec<u8>, Emit<T, E>) -> Result<(), E> + Sync,
        take: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        let work = |item, buffer: &mut _, emit: Emit<T, E>| {
            if self.0() { work(item, buffer, emit) } else { Err(Cancelled.into()) }
        };
        Sequential.in_order(job, items, work, take)
    }

    fn warn(&self, _message: impl Display) {}
}
