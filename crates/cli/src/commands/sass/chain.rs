//! The line above the instructions of one inline chain.

use std::sync::LazyLock;

use cubinscope_api::words::file_name;
use cubinscope_core::{Demangler, FrameRef, bare_name, own_frame};

use crate::sources::Sources;
use crate::text::{Style, Text};

/// Of a longer chain into headers, the middle is left out.
const MOST_CALLEES: usize = 3;

static NAMES: LazyLock<Demangler> = LazyLock::new(|| Demangler::new(bare_name));

/// Leads with the user's own line. Then come the functions of headers that it calls, and the calls
/// that it was inlined at.
pub fn write(frames: &[FrameRef], sources: &Sources, text: &mut Text) {
    let Some(own) = own_frame(frames.iter().map(|frame| frame.file)) else {
        text.trusted(Style::Dim, "no source line").newline();
        return;
    };
    sources.write_line(text, frames[own].file, frames[own].line);
    for (depth, frame) in frames[..own].iter().rev().enumerate() {
        if depth == 0 {
            write_name("  calls ", frame, text);
        } else if own <= MOST_CALLEES {
            write_name(" > ", frame, text);
        } else if depth + 1 == own {
            write_name(" > … > ", frame, text);
        }
    }
    if own > 0 {
        write_place(" at ", &frames[0], text);
    }
    for (depth, pair) in frames[own..].windows(2).enumerate() {
        write_name(if depth == 0 { "  in " } else { " in " }, &pair[0], text);
        write_place(", inlined at ", &pair[1], text);
    }
    text.newline();
}

fn write_name(lead: &str, frame: &FrameRef, text: &mut Text) {
    let name = frame.function.map(|name| NAMES.get(name));
    text.put(Style::Dim, format_args!("{lead}{}", name.as_deref().unwrap_or("a function")));
}

fn write_place(lead: &str, frame: &FrameRef, text: &mut Text) {
    text.put(Style::Dim, format_args!("{lead}{}:{}", file_name(frame.file), frame.line));
}
