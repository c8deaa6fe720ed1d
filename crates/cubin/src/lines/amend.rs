//! Corrections to a line table, for what the assembler left out.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::{Frame, LineTable, Row};

/// Changes a table. Equal chains keep equal numbers.
pub struct Amender<'a> {
    table: &'a mut LineTable,
    file_numbers: HashMap<String, u32>,
    /// By file, line and caller.
    frame_numbers: HashMap<(u32, u32, Option<u32>), u32>,
    /// The inlined function that a file's line lies in.
    names: HashMap<(u32, u32), u32>,
}

impl<'a> Amender<'a> {
    pub fn new(table: &'a mut LineTable) -> Self {
        let file_numbers = table.files.iter().cloned().zip(0..).collect();
        let (mut frame_numbers, mut names) = (HashMap::new(), HashMap::new());
        for (frame, number) in table.frames.iter().zip(0..) {
            frame_numbers.insert((frame.file, frame.line, frame.caller), number);
            if let Some(name) = frame.name {
                names.insert((frame.file, frame.line), name);
            }
        }
        Self { table, file_numbers, frame_numbers, names }
    }

    pub fn table(&self) -> &LineTable {
        self.table
    }

    /// The number of a chain of paths and lines, innermost first.
    pub fn chain(&mut self, places: &[(&str, u32)]) -> Option<u32> {
        let mut caller = None;
        for &(path, line) in places.iter().rev() {
            let file = *self.file_numbers.entry(path.to_owned()).or_insert_with(|| {
                self.table.files.push(path.to_owned());
                self.table.files.len() as u32 - 1
            });
            let number = self.frame_numbers.entry((file, line, caller)).or_insert_with(|| {
                let name = caller.and(self.names.get(&(file, line)).copied());
                self.table.frames.push(Frame { file, line, name, caller });
                self.table.frames.len() as u32 - 1
            });
            caller = Some(*number);
        }
        caller
    }
}

impl LineTable {
    /// Gives ranges of a function's offsets another chain, or none. No row may start inside a range.
    pub fn assign(&mut self, function: usize, ranges: &[(Range<u32>, Option<u32>)]) {
        if ranges.is_empty() || function >= self.rows.len() {
            return;
        }
        let mut rows: BTreeMap<_, _> =
            self.rows(function).iter().map(|row| (row.offset, row.chain)).collect();
        rows.extend(
            ranges.iter().map(|(range, _)| (range.end, self.chain_at(function, range.end))),
        );
        rows.extend(ranges.iter().map(|(range, chain)| (range.start, *chain)));
        self.rows[function] =
            rows.into_iter().map(|(offset, chain)| Row { offset, chain }).collect();
    }
}
