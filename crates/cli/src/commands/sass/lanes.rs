//! The columns of `--live`: for each register file a count, and a lane for each register in use.

use std::num::NonZeroU16;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use cubinscope_api::words::counted;
use cubinscope_core::{Flow, Function, Liveness, RegisterSet, Slot};
use cubinscope_sass::RegisterFile;

use crate::status;
use crate::text::{Style, Text};

const FILES: [RegisterFile; 4] = [
    RegisterFile::General,
    RegisterFile::Predicate,
    RegisterFile::Uniform,
    RegisterFile::UniformPredicate,
];
const GAP: usize = 2;
const SPILL_TITLE: &str = "spilled";

/// How wide a row may be.
pub struct Room {
    columns: usize,
    was_short: AtomicBool,
}

impl Room {
    /// Output to a file or a pipe has no limit unless one is asked for.
    pub fn new(asked: Option<usize>) -> Self {
        let variable = || std::env::var("COLUMNS").ok()?.parse().ok().filter(|&count| count > 0);
        let terminal = || Some(terminal_size::terminal_size_of(std::io::stdout())?.0.0.into());
        let columns = asked.or_else(variable).or_else(terminal).unwrap_or(usize::MAX);
        Self { columns, was_short: AtomicBool::new(false) }
    }

    pub fn note_if_short(&self) {
        if self.was_short.load(Ordering::Relaxed) {
            status::note(format_args!(
                "Some lanes do not fit in {} columns, so only their counts are shown. \
                 To see them, pipe the output to `less -S` or give a larger --width.",
                self.columns
            ));
        }
    }
}

struct Column {
    file: RegisterFile,
    /// The room for the count.
    digits: usize,
    /// The numbers of the registers that have a lane. Empty if only the count fits.
    numbers: Vec<u8>,
}

impl Column {
    fn width(&self) -> usize {
        GAP + self.digits + usize::from(!self.numbers.is_empty()) + self.numbers.len()
    }
}

pub struct Lanes<'a> {
    listing: &'a Function,
    flow: &'a Flow,
    liveness: &'a Liveness,
    columns: Vec<Column>,
    spill_slots: Option<&'a [u16]>,
    /// The room that is left after them.
    pub spare_columns: usize,
    /// The latest row without its reads and writes. The next one differs from it in few places.
    line: Vec<u8>,
    /// The registers that have a mark in `line`.
    shown: RegisterSet,
    /// For each register, the place of its lane in `line`.
    places: [Option<NonZeroU16>; Slot::COUNT],
    /// For each register file.
    counters: [Counter; FILES.len()],
}

#[derive(Default)]
struct Counter {
    count: u32,
    place: Range<usize>,
}

impl<'a> Lanes<'a> {
    /// `start` is the width of what comes before the lanes.
    pub fn new(listing: &'a Function, start: usize, room: &Room) -> Self {
        let (flow, liveness) = (listing.flow(), listing.liveness());
        let used = liveness.ever_occupied(flow);
        let column = |file: RegisterFile| {
            let numbers: Vec<_> = used.numbers(file).collect();
            let digits = (numbers.len().checked_ilog10()? as usize + 1).max(file.prefix().len());
            Some(Column { file, digits, numbers })
        };
        let mut lanes = Self {
            listing,
            flow,
            liveness,
            columns: FILES.into_iter().filter_map(column).collect(),
            spill_slots: listing.live_spill_slots(),
            spare_columns: 0,
            line: Vec::new(),
            shown: Default::default(),
            places: [None; Slot::COUNT],
            counters: Default::default(),
        };
        // The lanes of the general registers say the most, so they are the last to go.
        for keep in [1, 0] {
            if start + lanes.width() > room.columns {
                for column in lanes.columns.iter_mut().skip(keep) {
                    column.numbers.clear();
                }
                room.was_short.store(true, Ordering::Relaxed);
            }
        }
        lanes.spare_columns = room.columns.saturating_sub(start + lanes.width());
        lanes.line = vec![b' '; lanes.width()];
        let mut end = 0;
        for column in &lanes.columns {
            lanes.counters[column.file as usize].place = end + GAP..end + GAP + column.digits;
            end += column.width();
            let slots = used.slots().filter(|slot| slot.file() == column.file);
            for (slot, place) in slots.zip(end - column.numbers.len()..end) {
                lanes.places[slot.index()] = NonZeroU16::new(place as u16);
            }
        }
        lanes
    }

    fn width(&self) -> usize {
        let columns: usize = self.columns.iter().map(Column::width).sum();
        columns + self.spill_slots.map_or(0, |_| GAP + SPILL_TITLE.len())
    }

    /// The key to the marks, and each lane's number from top to bottom.
    pub fn write_heading(&self, start: usize, text: &mut Text) {
        let mut unsure = self.flow.unsure_rows();
        if let Some(first) = unsure.next() {
            let (count, offset) = (unsure.count() + 1, self.listing.code().offset_of(first));
            let count = counted(count as u32, "instruction");
            let doubt = "Unsure: the registers or the target of";
            text.put(
                Style::Warning,
                format_args!("{doubt} {count} are unknown, first at {offset:04x}."),
            );
            text.newline();
        }
        let highest = self.columns.iter().filter_map(|column| column.numbers.last()).max();
        if highest.is_some() {
            text.trusted(Style::Dim, "^ written  v read  x both  : live").newline();
        }
        for unit in [100, 10, 1].into_iter().filter(|&unit| unit == 1 || highest >= Some(&unit)) {
            let mut line = " ".repeat(start);
            for column in &self.columns {
                let title = if unit == 1 { column.file.prefix() } else { "" };
                line += &format!("{title:>0$}", GAP + column.digits);
                if !column.numbers.is_empty() {
                    line.push(' ');
                }
                line.extend(column.numbers.iter().map(|&number| match number / unit {
                    0 if unit > 1 => ' ',
                    leading => char::from(b'0' + leading % 10),
                }));
            }
            if unit == 1 && self.spill_slots.is_some() {
                line += &format!("{SPILL_TITLE:>0$}", GAP + SPILL_TITLE.len());
            }
            text.trusted(Style::Dim, line.trim_end()).newline();
        }
    }

    /// Rows must come in order.
    pub fn write_row(&mut self, row: usize, text: &mut Text) {
        let occupied = self.liveness.occupied(self.flow, row);
        let changed = std::mem::replace(&mut self.shown, occupied) ^ occupied;
        changed.for_each(|slot| {
            let is_occupied = occupied.has(slot);
            if let Some(place) = self.place(slot) {
                self.line[place] = if is_occupied { b':' } else { b' ' };
            }
            let counter = &mut self.counters[slot.file() as usize];
            counter.count = if is_occupied { counter.count + 1 } else { counter.count - 1 };
            put_count(counter.count, &mut self.line[counter.place.clone()]);
        });
        if let Some(slots) = self.spill_slots {
            let start = self.line.len() - SPILL_TITLE.len();
            put_count(slots[row].into(), &mut self.line[start..]);
        }
        if text.has_colour() {
            let mut line = self.line.clone();
            self.mark_accesses(row, &mut line);
            write_coloured(&line, text);
        } else {
            self.mark_accesses(row, text.repeat_mut(&self.line));
        }
    }

    #[inline]
    fn mark_accesses(&self, row: usize, line: &mut [u8]) {
        let [reads, writes] = self.flow.accesses(row);
        for place in reads.iter().filter_map(|&slot| self.place(slot)) {
            line[place] = b'v';
        }
        for place in writes.iter().filter_map(|&slot| self.place(slot)) {
            line[place] = if matches!(line[place], b'v' | b'x') { b'x' } else { b'^' };
        }
    }

    #[inline]
    fn place(&self, slot: Slot) -> Option<usize> {
        Some(self.places[slot.index()]?.get().into())
    }
}

/// At the right of its room. None is left blank.
fn put_count(mut count: u32, room: &mut [u8]) {
    for digit in room.iter_mut().rev() {
        *digit = if count == 0 { b' ' } else { b'0' + (count % 10) as u8 };
        count /= 10;
    }
}

fn write_coloured(marks: &[u8], text: &mut Text) {
    let style = |mark: u8| match mark {
        b'^' | b'x' => Style::Warning,
        b'v' => Style::Good,
        _ => Style::Plain,
    };
    for run in marks.chunk_by(|&left, &right| style(left) == style(right)) {
        text.trusted(style(run[0]), str::from_utf8(run).unwrap_or_default());
    }
}
