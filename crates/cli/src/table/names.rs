//! Fits a column of names into its room, by the rule of [`cubinscope_core::names`].

use std::collections::HashMap;

use cubinscope_core::names::{self, Instance};
use unicode_width::UnicodeWidthStr;

use super::Cell;

/// What stands before a difference under its template.
pub const INDENT: &str = "  ";

/// A row, and how it is named.
pub struct Line {
    pub row: usize,
    /// A line of its own, above the row.
    pub heading: Option<String>,
    pub name: String,
}

/// The lines in the order in which they are printed. Without any room, each name is a heading.
pub fn arrange(cells: &[&Cell], room: usize, screen: usize, may_move: bool) -> Vec<Line> {
    let whole = |(row, cell): (usize, &&Cell)| Line { row, heading: None, name: cell.text.clone() };
    let mut lines: Vec<_> = cells.iter().enumerate().map(whole).collect();
    let (rows, instances): (Vec<_>, Vec<_>) =
        cells.iter().enumerate().filter_map(|(row, cell)| Some((row, instance(cell)?))).unzip();
    let suffix = cells.iter().map(|cell| cell.suffix.len()).max().unwrap_or(0);
    if room == 0 {
        for (&row, label) in rows.iter().zip(names::labels(&instances, screen - suffix)) {
            lines[row].name = label;
        }
    } else if rows.iter().any(|&row| cells[row].width() > room) || has_namesakes(cells) {
        let width = room.saturating_sub(suffix).max(room / 2);
        lines = under_templates(lines, &rows, &instances, [width, screen], may_move);
    }
    for line in &mut lines {
        line.name += cells[line.row].suffix;
        if room == 0 {
            line.heading = Some(std::mem::take(&mut line.name));
        }
    }
    lines
}

fn instance(cell: &Cell) -> Option<Instance<'_>> {
    let function = cell.function.as_ref()?;
    let (mangled, configuration) = (&function.mangled, &function.configuration);
    Some(Instance { mangled, short: &cell.text, configuration })
}

/// Whether a short name stands for two different functions.
fn has_namesakes(cells: &[&Cell]) -> bool {
    let mut meanings = HashMap::new();
    cells.iter().any(|cell| *meanings.entry(&cell.text).or_insert(&cell.function) != &cell.function)
}

fn under_templates(
    mut lines: Vec<Line>,
    rows: &[usize],
    instances: &[Instance],
    [width, screen]: [usize; 2],
    may_move: bool,
) -> Vec<Line> {
    let one_line = width.saturating_sub(INDENT.len());
    // A difference that would be cut gets a second line instead.
    let groups = names::group(instances, &[one_line, screen]);
    let titles: Vec<_> = groups.iter().map(|group| group.title.as_str()).collect();
    let short_titles = names::shorten_apart(&titles, width);
    let headings = names::shorten_apart(&titles, screen);
    // The group whose heading a row needs, and the row that it moves up to.
    let mut heading_of = vec![None; lines.len()];
    let mut places: Vec<_> = (0..lines.len()).collect();
    for (number, group) in groups.iter().enumerate() {
        let widest = group.members.iter().map(|member| member.difference.width()).max();
        let is_plain = widest == Some(0);
        let needs_heading = !is_plain && group.title.width() + widest.unwrap_or(0) > width;
        for member in &group.members {
            let row = rows[member.index];
            places[row] = rows[group.members[0].index];
            if needs_heading && !member.difference.is_empty() {
                lines[row].name = format!("{INDENT}{}", member.difference.trim_start());
                heading_of[row] = Some(number);
            } else {
                lines[row].name = format!("{}{}", short_titles[number], member.difference);
            }
        }
    }
    if may_move {
        lines.sort_by_key(|line| places[line.row]);
    }
    let mut above = None;
    for line in &mut lines {
        let wanted = heading_of[line.row];
        if wanted != above {
            line.heading = wanted.map(|number| headings[number].clone());
        }
        above = wanted;
    }
    lines
}
