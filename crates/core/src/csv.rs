//! Rows for a spreadsheet, in which text from a file stays text.

use cubinscope_api::words::printable;

/// One line of a CSV file. No cell can end the row, steer a terminal or start a formula.
pub fn csv_row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    let cells = cells.into_iter().map(|cell| harmless(cell.as_ref()));
    writer.write_record(cells).expect("memory can be written to");
    let bytes = writer.into_inner().expect("memory can be written to");
    String::from_utf8(bytes).expect("the cells are text")
}

fn harmless(cell: &str) -> String {
    let cell = printable(cell).replace('\t', "\\t");
    let mut guarded = String::with_capacity(cell.len());
    // Where the comma is the decimal mark, a spreadsheet starts a cell after each semicolon.
    for part in cell.split_inclusive(';') {
        if part.trim_start().starts_with(['=', '+', '-', '@']) {
            guarded.push('\'');
        }
        guarded += part;
    }
    guarded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text() {
        let row = csv_row(["f<1, 2>", "=cmd|\"x\"", "a\r\n\tb\x1b\u{202e}", " @x", "a;=b", ""]);
        let expected = r#""f<1, 2>","'=cmd|""x""",a\r\n\tb\u{1b}\u{202e},' @x,a;'=b,"#;
        assert_eq!(row, format!("{expected}\n"));
    }
}
