//! Aligned columns that fit the screen.

mod layout;
mod names;

use std::borrow::Cow;
use std::fmt::Display;

use cubinscope_api::words::printable;
use unicode_width::UnicodeWidthStr;

use crate::text::{Style, Text};
use layout::Layout;
use names::INDENT;

/// Tables fit this many columns, or a wider terminal.
pub const NARROWEST_SCREEN: usize = 100;

/// A column's title, and how its cells are set.
#[derive(Clone, Copy)]
pub enum Column {
    /// Text, which wraps if it must.
    Left(&'static str),
    /// Figures, which are never cut.
    Right(&'static str),
    /// Paths, which lose their start if they must.
    Path(&'static str),
    /// Lines of source, which lose their end if they must.
    Quote(&'static str),
    /// The last column, for [`Cell::function`]. Long names go under their template, with the part that differs.
    Name(&'static str),
}

impl Column {
    fn title(self) -> &'static str {
        let (Self::Left(title)
        | Self::Right(title)
        | Self::Path(title)
        | Self::Quote(title)
        | Self::Name(title)) = self;
        title
    }
}

pub struct Cell {
    style: Style,
    text: String,
    /// What the text takes of a screen.
    columns: usize,
    function: Option<Identity>,
    suffix: &'static str,
}

/// What tells a function from others with the same short name.
#[derive(PartialEq)]
struct Identity {
    mangled: String,
    configuration: String,
}

impl Cell {
    pub fn new(value: impl Display) -> Self {
        Self::styled(Style::Plain, value)
    }

    pub fn styled(style: Style, value: impl Display) -> Self {
        let mut text = value.to_string();
        if let Cow::Owned(spelled) = printable(&text) {
            text = spelled;
        }
        if text.contains('\t') {
            text = text.replace('\t', " ");
        }
        Self { style, columns: text.width(), text, function: None, suffix: "" }
    }

    /// A dash stands for a value that the file does not hold.
    pub fn optional(style: Style, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => Self::styled(style, value),
            None => Self::styled(Style::Dim, "-"),
        }
    }

    /// For [`Column::Name`], with the fields of a [`cubinscope_core::names::Instance`]. Any other cell
    /// there is printed whole.
    pub fn function(mangled: &str, short: &str, configuration: &str) -> Self {
        let configuration = printable(configuration).into_owned();
        let function = Some(Identity { mangled: mangled.to_owned(), configuration });
        Self { function, ..Self::new(short) }
    }

    /// Words after a name, such as `  (inlined)`, which are never cut.
    pub fn with_suffix(self, suffix: &'static str) -> Self {
        Self { suffix, ..self }
    }

    fn width(&self) -> usize {
        self.columns + self.suffix.len()
    }
}

/// A table whose columns are as wide as their cells, if the screen allows. An empty column is left out.
pub struct Table<const N: usize> {
    columns: [Column; N],
    rows: Vec<[Cell; N]>,
    is_grouped: bool,
}

impl<const N: usize> Table<N> {
    pub fn new(columns: [Column; N]) -> Self {
        Self { columns, rows: Vec::new(), is_grouped: false }
    }

    /// The order of the rows means nothing, so those with long names may move up to their template.
    pub fn grouped(self) -> Self {
        Self { is_grouped: true, ..self }
    }

    pub fn row(&mut self, cells: [Cell; N]) {
        self.rows.push(cells);
    }

    pub fn write(&self, text: &mut Text) {
        self.write_within(screen_width(), text);
    }

    fn write_within(&self, screen: usize, text: &mut Text) {
        let layout = Layout::new(&self.columns, &self.rows, screen);
        layout.write_titles(text);
        let Some(room) = layout.room_for_names else {
            for row in &self.rows {
                layout.write_row(row, "", text);
            }
            return;
        };
        let cells: Vec<_> = self.rows.iter().map(|row| &row[N - 1]).collect();
        for line in names::arrange(&cells, room, screen, self.is_grouped) {
            if let Some(heading) = line.heading {
                let indent =
                    if room == 0 { 0 } else { screen - room.max(heading.width()).min(screen) };
                text.spaces(indent).put(Style::Heading, heading).newline();
            }
            let row = &self.rows[line.row];
            let Some(difference) =
                line.name.strip_prefix(INDENT).filter(|_| line.name.width() > room)
            else {
                layout.write_row(row, &line.name, text);
                continue;
            };
            // The rest takes one more line, and reaches as far to the left as it must.
            let first = layout::wrap(difference, room - INDENT.len()).remove(0);
            let rest = difference[first.len()..].trim_start();
            layout.write_row(row, &format!("{INDENT}{first}"), text);
            let indent = screen.saturating_sub(rest.width().max(room - INDENT.len() - 1));
            text.spaces(indent).put_str(Style::Plain, rest).newline();
        }
    }
}

/// How many columns a table may take.
pub fn screen_width() -> usize {
    terminal_width().unwrap_or(0).max(NARROWEST_SCREEN)
}

/// `COLUMNS`, or else the width of the terminal that is written to.
pub fn terminal_width() -> Option<usize> {
    let variable = std::env::var("COLUMNS").ok().and_then(|text| text.parse::<u16>().ok());
    let terminal = || Some(terminal_size::terminal_size_of(std::io::stdout())?.0.0);
    variable.filter(|&count| count > 0).or_else(terminal).map(usize::from)
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::Column::{Left, Name, Path, Right};
    use super::*;

    fn check<const N: usize>(table: &Table<N>, screen: usize, expected: Expect) {
        let mut text = Text::new(false);
        table.write_within(screen, &mut text);
        let text = str::from_utf8(text.as_bytes()).unwrap();
        assert!(text.lines().all(|line| line.width() <= screen), "{text}");
        expected.assert_eq(&text.lines().map(|line| format!("|{line}\n")).collect::<String>());
    }

    fn functions(names: &[&str]) -> Table<2> {
        let mut table = Table::new([Right("SPILL STORES"), Name("FUNCTION")]);
        for (row, name) in names.iter().enumerate() {
            let (name, configuration) = name.split_once('|').unwrap_or((name, ""));
            table.row([Cell::new(row), Cell::function(name, name, configuration)]);
        }
        table
    }

    #[test]
    fn columns_line_up_and_empty_ones_vanish() {
        let mut table = Table::new([Left("NAME"), Left("NONE"), Right("N")]);
        table.row(["线程块", "", "7"].map(Cell::new));
        table.row(["\x1b", "", "120"].map(Cell::new));
        check(
            &table,
            100,
            expect![[r#"
            |NAME      N
            |线程块    7
            |\u{1b}  120
        "#]],
        );
    }

    #[test]
    fn text_wraps_and_paths_lose_their_start() {
        let mut table = Table::new([Path("MEMBER"), Right("N"), Left("CHANGE")]);
        table.row(
            ["torch/lib/a/b/c/libtorch.so", "7", "2 F2F and 1 DFMA became 1 FFMA"].map(Cell::new),
        );
        check(
            &table,
            40,
            expect![[r#"
            |MEMBER             N  CHANGE
            |…/b/c/libtorch.so  7  2 F2F and 1 DFMA
            |                      became 1 FFMA
        "#]],
        );
    }

    #[test]
    fn names_that_fit_are_left_alone() {
        check(
            &functions(&["a::fill<float>", "copy", "a::fill<int>"]).grouped(),
            40,
            expect![[r#"
            |SPILL STORES  FUNCTION
            |           0  a::fill<float>
            |           1  copy
            |           2  a::fill<int>
        "#]],
        );
        check(
            &functions(&["mm|num_warps=4 x=1", "mm|num_warps=8 x=1"]),
            40,
            expect![[r#"
            |SPILL STORES  FUNCTION
            |           0  mm num_warps=4
            |           1  mm num_warps=8
        "#]],
        );
    }

    #[test]
    fn a_long_difference_wraps() {
        let names = [
            "bfloat16_t, Shape<128, 256, 64>",
            "bfloat16_t, Shape<128, 128, 64>",
            "half_t, Shape<128, 256, 64>",
        ];
        let names = names.map(|arguments| {
            format!("Kernel<{arguments}, Epilogue<{arguments}, Swizzle<1>, Tree<a, b, c>>>")
        });
        check(
            &functions(&names.each_ref().map(String::as_str)),
            36,
            expect![[r#"
            | SPILL
            |STORES  FUNCTION
            |        Kernel
            |     0    <… bfloat16_t,
            |           Shape<128, 256, 64>>
            |     1    <… bfloat16_t,
            |           Shape<128, 128, 64>>
            |     2    <… half_t,
            |           Shape<128, 256, 64>>
        "#]],
        );
    }

    #[test]
    fn long_names_go_under_their_template() {
        let names = [
            "vision::ops::deformable_col2im_coord_kernel<c10::Half, long>",
            "vision::ops::nms<float>",
            "vision::ops::deformable_col2im_coord_kernel<float, long>",
        ];
        check(
            &functions(&names).grouped(),
            40,
            expect![[r#"
            | SPILL
            |STORES  FUNCTION
            |        deformable_col2im_coord_kernel
            |     0    <Half, long>
            |     2    <float, long>
            |     1  nms<float>
        "#]],
        );
        check(
            &functions(&names),
            40,
            expect![[r#"
            | SPILL
            |STORES  FUNCTION
            |        deformable_col2im_coord_kernel
            |     0    <Half, long>
            |     1  nms<float>
            |        deformable_col2im_coord_kernel
            |     2    <float, long>
        "#]],
        );
        check(
            &functions(&names),
            28,
            expect![[r#"
            | SPILL
            |STORES
            |deforma…kernel<Half, long>
            |     0
            |nms<float>
            |     1
            |deforma…kernel<float, long>
            |     2
        "#]],
        );
    }
}
