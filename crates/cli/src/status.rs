//! Standard error: warnings, errors, and a line of progress on a terminal.

use std::fmt::Display;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::text::{Style, Text};

/// Quick commands show no progress at all.
const FIRST_DRAW: Duration = Duration::from_millis(300);

static STARTED: OnceLock<Instant> = OnceLock::new();
static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn error(message: impl Display) {
    say(Style::Bad, "error", message);
}

pub fn warn(message: impl Display) {
    say(Style::Warning, "warning", message);
}

/// Explains a blank in the answer.
pub fn note(message: impl Display) {
    say(Style::Heading, "note", message);
}

fn say(style: Style, kind: &str, message: impl Display) {
    let mut text = Text::new(true);
    text.trusted(style, kind).raw(": ");
    // Later lines are indented, so that a name with a newline in it cannot pass for another message.
    for (index, line) in message.to_string().lines().enumerate() {
        text.spaces(if index == 0 { 0 } else { 2 }).put(Style::Plain, line).newline();
    }
    clear_progress();
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// Shows how far a long job is. It is cheap enough to call for every step.
pub fn progress(job: &str, done: u64, total: u64) {
    if STARTED.get_or_init(Instant::now).elapsed() < FIRST_DRAW {
        return;
    }
    let mut bar = lock();
    let bar = bar.get_or_insert_with(|| {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {percent}%");
        ProgressBar::new(total)
            .with_style(style.expect("the template is sound").progress_chars("# "))
    });
    if bar.prefix() != job {
        bar.set_length(total);
        bar.set_prefix(job.to_owned());
    }
    bar.set_position(done);
}

/// Takes the bar off the screen, until the next step draws it again.
pub fn clear_progress() {
    if let Some(bar) = lock().take() {
        bar.finish_and_clear();
    }
}

fn lock() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}
