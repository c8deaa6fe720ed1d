//! The lines of a file, each split into cells.

use std::io::{Cursor, SeekFrom};

use csv::{Position, ReaderBuilder, StringRecord, Trim};

use crate::Error;

/// How a table's first row starts.
const OPENINGS: [&str; 5] = [
    "\"ID\",\"Process ID\"",
    "\"Process ID\",\"Process Name\"",
    "\"Kernel Name\",\"",
    "\"File Path\",\"",
    "\"Device\",\"Kernel\"",
];

/// The separator of the first row that has a profiler's headings.
pub fn separator(text: &str) -> Option<u8> {
    const PAIRS: [[&str; 2]; 4] = [
        ["address", "source"],
        ["id", "kernel name"],
        ["kernel name", "invocations"],
        ["kernel", "invocations"],
    ];
    lines(text).map(without_intruder).find_map(|line| {
        b",;\t|".iter().copied().find(|&separator| {
            let has = |name: &str| {
                let mut cells = line.split(char::from(separator));
                cells.any(|cell| cell.trim_matches(['"', ' ']).eq_ignore_ascii_case(name))
            };
            line.contains(char::from(separator)) && PAIRS.iter().any(|[a, b]| has(a) && has(b))
        })
    })
}

/// Drops what a program printed without a line end just before a table began.
fn without_intruder(line: &str) -> &str {
    let opening = OPENINGS.iter().find_map(|opening| line.find(opening));
    opening.filter(|&start| !line[..start].ends_with("\",")).map_or(line, |start| &line[start..])
}

/// Lines end at LF, at CRLF or at a lone CR, which is also how a program redraws its progress.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

pub struct Rows<'a> {
    text: &'a str,
    separator: u8,
}

pub struct Row {
    /// From 1.
    pub line: usize,
    cells: StringRecord,
    /// For a last line that has no ending, the length of the text.
    cut_at: Option<u64>,
    has_open_quote: bool,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, separator: u8) -> Self {
        Self { text, separator }
    }

    pub fn is_separated_by_commas(&self) -> bool {
        self.separator == b','
    }

    /// Each line is parsed alone, so that a stray quote in a program's output cannot swallow the table.
    pub fn iter(&self) -> impl Iterator<Item = Row> {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(self.separator);
        let mut reader = builder.from_reader(Cursor::new(Vec::new()));
        let mut split = move |line: &str| {
            let mut cells = StringRecord::new();
            *reader.get_mut().get_mut() = line.into();
            let rewound = reader.seek_raw(SeekFrom::Start(0), Position::new());
            // Neither fails: the input is in memory, and is UTF-8.
            rewound.and_then(|()| reader.read_record(&mut cells)).unwrap_or_default();
            cells
        };
        let end = self.text.as_bytes().as_ptr_range().end;
        lines(self.text).enumerate().map(move |(index, line)| {
            let is_cut = line.as_bytes().as_ptr_range().end == end;
            let mut cells = split(without_intruder(line));
            // A spreadsheet that expects another separator saves each line as one cell.
            if cells.len() == 1 && cells[0].contains(",\"") {
                cells = split(&cells[0]);
            }
            Row {
                line: index + 1,
                cells,
                cut_at: if is_cut { Some(self.text.len() as u64) } else { None },
                has_open_quote: is_cut && line.matches('"').count() % 2 == 1,
            }
        })
    }
}

impl Row {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }

    /// Empty past the end.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// In a heading, the last column of this name.
    pub fn column(&self, name: &str) -> Option<usize> {
        (0..self.cells.len()).rev().find(|&column| self.cell(column).eq_ignore_ascii_case(name))
    }

    /// The number of cells up to the last that is not empty.
    pub fn width(&self) -> usize {
        (0..self.cells.len())
            .rfind(|&column| !self.cell(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// Whether it is the last line, and has no ending.
    pub fn is_cut(&self) -> bool {
        self.cut_at.is_some()
    }

    /// Checks that a row of a table has at least `width` cells.
    pub fn check_whole(&self, width: usize) -> Result<(), Error> {
        let found = self.cells.len();
        match self.cut_at {
            Some(size) if found < width || self.has_open_quote => Err(Error::Truncated(size)),
            None if found < width => {
                Err(self.error(format!("the row has {found} cells, and its heading has {width}")))
            }
            _ => Ok(()),
        }
    }

    /// For a row that is as wide as the table, but does not start as its rows do.
    pub fn intruded(&self, cell: &str) -> Error {
        self.error(format!(
            "`{cell}` does not belong in this table. If it is the program's own output, \
             keep that apart with `--log-file`"
        ))
    }

    pub fn error(&self, reason: String) -> Error {
        Error::Line { line: self.line, reason }
    }
}
