//! How a command that can gate CI ends, and says what it left out.

use cubinscope_api::Unchecked;
use cubinscope_api::words::counted;

use crate::output::Output;
use crate::text::{Style, Text};

const MOST_UNCHECKED: usize = 10;

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit with 0, not 2, when the gate passes but could not check everything.
    #[arg(long)]
    allow_unchecked: bool,
}

impl GateArgs {
    /// Sets the exit status. Call it before printing, so that the status holds if the pipe closes.
    pub fn settle(&self, failed: bool, unchecked: &[Unchecked], output: &mut Output) {
        output.gate_failed = failed;
        let mut missed = unchecked.iter().filter(|unchecked| unchecked.affects_gate);
        if let Some(first) = missed.next().filter(|_| !failed && !self.allow_unchecked) {
            let mut message = format!("The gate could not check everything. {}", first.message());
            if let more @ 1.. = missed.count() {
                message += &format!(" And {}.", counted(more as u32, "more part"));
            }
            output.gate_incomplete = Some(message + "\nTo accept that, add --allow-unchecked.");
        }
    }
}

pub fn write_unchecked(text: &mut Text, unchecked: &[Unchecked], shows_all: bool) {
    if unchecked.is_empty() {
        return;
    }
    text.trusted(Style::Warning, "Not checked:").newline();
    let shown = if shows_all { unchecked.len() } else { unchecked.len().min(MOST_UNCHECKED) };
    for part in &unchecked[..shown] {
        text.paragraph("  - ", &part.message());
    }
    if let more @ 1.. = unchecked.len() - shown {
        let more = counted(more as u32, "more part");
        text.spaces(2).put(Style::Dim, format_args!("And {more}, which --json lists.")).newline();
    }
}
