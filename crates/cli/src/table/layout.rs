//! Shares a screen's width among a table's columns, and writes rows in them.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Cell, Column};
use crate::text::{Style, Text};

const GAP: usize = 2;
/// With less room than this, a long name gets a line of its own.
const NARROWEST_NAME: usize = 22;
/// Text and paths are squeezed no further.
const NARROWEST_TEXT: usize = 16;
const NARROWEST_QUOTE: usize = 24;

pub struct Layout<'a> {
    columns: &'a [Column],
    /// 0 for a column that is left out, and for that of the names.
    widths: Vec<usize>,
    /// Whether a title of two words takes two lines.
    stacks_titles: bool,
    /// What is left for a last column of names. At 0 they go above their rows.
    pub room_for_names: Option<usize>,
}

impl<'a> Layout<'a> {
    pub fn new<const N: usize>(columns: &'a [Column], rows: &[[Cell; N]], screen: usize) -> Self {
        let widest = |index: usize| rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
        let mut cells: Vec<_> = (0..N).map(widest).collect();
        let mut names = 0;
        if let Some(Column::Name(title)) = columns.last()
            && cells[N - 1] > 0
        {
            names = std::mem::take(&mut cells[N - 1]).max(title.len());
        }
        let mut layout = Self::natural(columns, &cells, false);
        if layout.taken() + names > screen + if names == 0 { GAP } else { 0 } {
            layout = Self::natural(columns, &cells, true);
        }
        let least = names.min(NARROWEST_NAME);
        if names > 0
            && let Some(widths) = layout.squeezed(screen.saturating_sub(least))
        {
            layout.widths = widths;
            layout.room_for_names = Some(screen - layout.taken());
            return layout;
        }
        // A quote gives way before any text wraps.
        if let Some(quote) = columns.iter().position(|column| matches!(column, Column::Quote(_))) {
            let (width, excess) =
                (layout.widths[quote], layout.taken().saturating_sub(screen + GAP));
            layout.widths[quote] = width.saturating_sub(excess).max(width.min(NARROWEST_QUOTE));
        }
        layout.widths = layout.squeezed(screen + GAP).unwrap_or(layout.widths);
        layout.room_for_names = (names > 0).then_some(0);
        layout
    }

    fn natural(columns: &'a [Column], cells: &[usize], stacks_titles: bool) -> Self {
        let mut layout = Self { columns, widths: Vec::new(), stacks_titles, room_for_names: None };
        for (column, &width) in columns.iter().zip(cells) {
            let [upper, lower] = layout.title_lines(*column, width);
            layout.widths.push(if width == 0 {
                0
            } else {
                width.max(upper.len()).max(lower.len())
            });
        }
        layout
    }

    /// The width of the columns, with a gap after each.
    fn taken(&self) -> usize {
        taken(&self.widths)
    }

    /// Widths that take at most `room`, if narrowing the widest texts and paths gets there.
    fn squeezed(&self, room: usize) -> Option<Vec<usize>> {
        for most in (NARROWEST_TEXT..=room.max(NARROWEST_TEXT)).rev() {
            let mut widths = self.widths.clone();
            for (width, column) in widths.iter_mut().zip(self.columns) {
                if !matches!(column, Column::Right(_)) {
                    *width = most.min(*width);
                }
            }
            if taken(&widths) <= room {
                return Some(widths);
            }
        }
        None
    }

    fn title_lines(&self, column: Column, width: usize) -> [&'static str; 2] {
        let title = column.title();
        match title.rfind([' ', '/']) {
            Some(at) if self.stacks_titles && title.len() > width => {
                [&title[..at], title[at..].trim_start()]
            }
            _ => ["", title],
        }
    }

    pub fn write_titles(&self, text: &mut Text) {
        let titles = self.columns.iter().zip(&self.widths);
        let titles: Vec<_> =
            titles.map(|(&column, &width)| self.title_lines(column, width)).collect();
        if titles
            .iter()
            .zip(&self.widths)
            .any(|([upper, _], &width)| !upper.is_empty() && width > 0)
        {
            self.write_line(titles.iter().map(|[upper, _]| (Style::Dim, *upper)), None, text);
        }
        let name = match (self.columns.last(), self.room_for_names) {
            (Some(column), Some(1..)) => Some((Style::Dim, column.title())),
            _ => None,
        };
        self.write_line(titles.iter().map(|[_, lower]| (Style::Dim, *lower)), name, text);
    }

    /// `name` stands for the cell in the column of names.
    pub fn write_row(&self, row: &[Cell], name: &str, text: &mut Text) {
        let mut name = row.last().map(|cell| (cell.style, name));
        let is_too_wide = |(cell, &width): (&Cell, &usize)| width > 0 && cell.columns > width;
        if !row.iter().zip(&self.widths).any(is_too_wide) {
            return self.write_line(row.iter().map(|cell| (cell.style, &*cell.text)), name, text);
        }
        let mut cells = Vec::new();
        for ((cell, column), &width) in row.iter().zip(self.columns).zip(&self.widths) {
            cells.push(match column {
                _ if width == 0 => Vec::new(),
                Column::Path(_) => vec![end_of(&cell.text, width)],
                Column::Quote(_) => vec![start_of(&cell.text, width)],
                _ => wrap(&cell.text, width),
            });
        }
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let parts = cells.iter().map(|lines| lines.get(line).map_or("", String::as_str));
            self.write_line(row.iter().map(|cell| cell.style).zip(parts), name.take(), text);
        }
    }

    fn write_line<'t>(
        &self,
        cells: impl Iterator<Item = (Style, &'t str)>,
        name: Option<(Style, &str)>,
        text: &mut Text,
    ) {
        // Spaces are held back until something follows them.
        let mut owed = 0;
        for (((style, cell), column), &width) in cells.zip(self.columns).zip(&self.widths) {
            if width == 0 {
                continue;
            }
            if cell.is_empty() {
                owed += width + GAP;
                continue;
            }
            let slack = width.saturating_sub(cell.width());
            let before = if matches!(column, Column::Right(_)) { slack } else { 0 };
            text.spaces(owed + before).put_str(style, cell);
            owed = slack - before + GAP;
        }
        if let Some((style, name)) = name.filter(|(_, name)| !name.is_empty()) {
            text.spaces(owed).put_str(style, name);
        }
        text.newline();
    }
}

fn taken(widths: &[usize]) -> usize {
    widths.iter().filter(|&&width| width > 0).map(|width| width + GAP).sum()
}

/// As many of these letters as fit.
fn fitting(letters: impl Iterator<Item = char>, width: usize) -> impl Iterator<Item = char> {
    let mut taken = 0;
    letters.take_while(move |letter| {
        taken += letter.width().unwrap_or(0);
        taken <= width
    })
}

fn start_of(line: &str, width: usize) -> String {
    if line.width() <= width {
        return line.to_owned();
    }
    fitting(line.chars(), width - 1).chain(['…']).collect()
}

fn end_of(path: &str, width: usize) -> String {
    if path.width() <= width {
        return path.to_owned();
    }
    let length: usize = fitting(path.chars().rev(), width - 1).map(char::len_utf8).sum();
    format!("…{}", &path[path.len() - length..])
}

/// Breaks at a space where there is one, and by choice at one that no number follows, as in `Shape<64, 64>`.
pub fn wrap(mut text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    while !text.is_empty() {
        let mut end: usize = fitting(text.chars(), width.max(2)).map(char::len_utf8).sum();
        if end < text.len() {
            let spaces = || {
                text[..end + usize::from(text[end..].starts_with(' '))]
                    .rmatch_indices(' ')
                    .map(|(at, _)| at)
                    .filter(|&at| at > 0)
            };
            let before_word =
                |at: &usize| !text[at + 1..].starts_with(|next: char| next.is_ascii_digit());
            end = spaces().find(before_word).or(spaces().next()).unwrap_or(end);
        }
        end = text.ceil_char_boundary(end.max(1));
        lines.push(text[..end].trim_end().to_owned());
        text = text[end..].trim_start();
    }
    lines
}
