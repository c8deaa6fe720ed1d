//! The Source pane.

use std::rc::Rc;

use super::{PaneRows, Slot};
use crate::View;
use crate::sources::Source;

/// The pane is as wide as the function's longest line, within these bounds.
const LETTERS: (usize, usize) = (44, 74);
const TAB_WIDTH: usize = 4;
/// A function opens at its heading if its first statement follows within so many lines.
const LONGEST_HEADING: u32 = 8;

pub(super) fn slots(view: &View, file: Option<u32>, source: Option<&Source>) -> Rc<Vec<Slot>> {
    let length = source.and_then(Source::text).map_or(0, |text| text.source().line_count());
    view.cache.panes.source_slots.get((file, length), || {
        // Where there is no text, only the lines with code are worth a row.
        let with_code = file.into_iter().flat_map(|file| view.lines_with_code(file));
        (1..=length).chain(with_code.filter(|&line| line > length)).map(Slot::line).collect()
    })
}

/// The text of the lines that have code, unless they are blank.
fn lines_with_code(rows: &PaneRows) -> impl Iterator<Item = &str> {
    let text = rows.source.as_deref().and_then(Source::text);
    let numbers = rows.file.into_iter().flat_map(|file| rows.view.lines_with_code(file));
    numbers
        .filter_map(move |number| text?.source().line(number))
        .filter(|line| !line.trim().is_empty())
}

pub(super) fn shared_indentation(rows: &PaneRows) -> &str {
    let indentations =
        lines_with_code(rows).map(|line| &line[..line.len() - line.trim_ascii_start().len()]);
    let shared = indentations.reduce(|shared, other| {
        let same = shared.bytes().zip(other.bytes()).take_while(|(one, other)| one == other);
        &shared[..same.count()]
    });
    shared.unwrap_or_default()
}

pub(super) fn letters(rows: &PaneRows) -> u8 {
    let width = |text: &str| -> usize {
        text.chars().map(|letter| if letter == '\t' { TAB_WIDTH } else { 1 }).sum()
    };
    let longest = lines_with_code(rows).map(|line| width(line.trim_end())).max().unwrap_or(0);
    longest.saturating_sub(width(shared_indentation(rows))).clamp(LETTERS.0, LETTERS.1) as u8
}

pub(super) fn first_work(view: &View, file: u32) -> Option<u32> {
    let of_instructions = view.origins.iter().map(|origin| &origin.chain);
    let mut chains = of_instructions.chain(view.ptx_lines.iter().map(|line| &line.chain));
    // The outermost frame of the first instruction is the function's own heading.
    let heading =
        chains.find_map(|chain| chain.iter().rfind(|frame| frame.at.file == file))?.at.line;
    match view.lines_with_code(file).find(|&line| line > heading) {
        Some(first) if file == 0 && first - heading > LONGEST_HEADING => Some(first),
        _ => Some(heading),
    }
}

pub(super) fn why_blank(view: &View) -> Option<String> {
    if !view.files.is_empty() {
        return None;
    }
    Some(match view.function.module().line_table_fault() {
        Some(fault) => format!("The line table could not be read: {fault}."),
        None => {
            "No line info was recorded for this function. Build it with `nvcc -lineinfo`, which \
                 leaves the code as it is. (`-G` records lines too, but turns optimisation off.)"
                .to_owned()
        }
    })
}
