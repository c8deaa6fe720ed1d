//! The gutter with a lane for each register.

use cubinscope_protocol::{Canvas, Drawing};
use cubinscope_sass::{Register, RegisterFile};

use super::links::Trace;
use super::{DrawnGutter, has_registers, instruction_of, strokes};
use crate::panes::PaneRows;
use crate::{Session, View};
use cubinscope_core::RegisterSet;

pub const LANES: DrawnGutter = DrawnGutter {
    id: "lanes",
    title: "Lanes",
    meaning: "A lane for each register: a line while it is live, a block where it is written, and a \
              tick where it is read. Click a lane to trace its value",
    shown_at_first: false,
    gives_way: None,
    measure: |view| {
        if !has_registers(view) {
            return None;
        }
        let lanes = Lanes::of(view);
        let name = |lane: &Option<Register>| lane.map(|it| it.to_string()).unwrap_or_default();
        let names: Vec<_> = lanes.0.iter().map(name).collect();
        // Few lanes get four fifths of a character each, and many get less than half.
        let width = (names.len() * 4 / 5).min(16 + names.len() * 2 / 5).max(5);
        Some((width as u8, Canvas { units: names.len() as u16, lanes: names }))
    },
    draw,
};

/// The registers that the function uses, with a gap between files.
pub(super) struct Lanes(Vec<Option<Register>>);

impl Lanes {
    fn of(view: &View) -> &Self {
        view.cache.flow.lanes.get_or_init(|| Self::new(view))
    }

    fn new(view: &View) -> Self {
        let flow = view.function.flow();
        let used = (0..view.length)
            .fold(RegisterSet::default(), |used, row| used | flow.reads(row) | flow.writes(row));
        let mut lanes: Vec<Option<Register>> = Vec::new();
        for register in used.iter() {
            if lanes.last().copied().flatten().is_some_and(|last| last.file != register.file) {
                lanes.push(None);
            }
            lanes.push(Some(register));
        }
        Self(lanes)
    }
}

const CLASSES: [&str; 6] = ["traced", "general", "uniform", "predicate", "write", "read"];

fn draw(session: &Session, pane_rows: &PaneRows, row: usize) -> Drawing {
    let (view, index) = (&pane_rows.view, instruction_of(pane_rows, row));
    if index >= view.length {
        return Drawing::default();
    }
    let (flow, liveness) = (view.function.flow(), view.function.liveness());
    let before = liveness.before(flow, index);
    let (after, reads, writes) = if pane_rows.is_label(row) {
        (before, RegisterSet::default(), RegisterSet::default())
    } else {
        (liveness.after(index), flow.reads(index), flow.writes(index))
    };
    let traced = Trace::of(session, view).map(|trace| trace.register);
    let mut paths = CLASSES.map(|_| String::new());
    let lanes = Lanes::of(view);
    for (x, register) in lanes.0.iter().enumerate().filter_map(|(x, lane)| Some((x, (*lane)?))) {
        let [highlight, general, uniform, predicate, write, read] = &mut paths;
        let line = match register.file {
            RegisterFile::General => general,
            RegisterFile::Uniform => uniform,
            RegisterFile::Predicate | RegisterFile::UniformPredicate => predicate,
        };
        let (above, below) = (before.contains(register), after.contains(register));
        let draw = |path: &mut String, stroke: &str| *path += &format!("M{x} {stroke}");
        if traced == Some(register) {
            draw(highlight, "0v1");
        }
        if above && below {
            draw(line, "0v1");
        } else if above {
            draw(line, "0v.3");
        } else if below {
            draw(line, ".7v.3");
        }
        // An instruction reads before it writes, so the tick is above the block.
        if writes.contains(register) {
            draw(write, ".45v.4");
        }
        if reads.contains(register) {
            draw(read, ".2v.14");
        }
    }
    Drawing { strokes: strokes(CLASSES, paths), ..Drawing::default() }
}
