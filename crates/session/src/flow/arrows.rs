//! The gutter with an arrow for each branch, and the depth of loops.

use std::collections::BTreeMap;
use std::fmt::Write;

use cubinscope_api::words::counted;
use cubinscope_protocol::{Canvas, Drawing};

use super::{DrawnGutter, instruction_of, strokes};
use crate::View;
use crate::panes::PaneRows;
use cubinscope_core::Transfer;

const MOST_TRACKS: usize = 6;
/// In units, of which a character has two: the room for the depth, and for an arrow's head.
const LEFT: usize = 3;
const RIGHT: usize = 2;

pub const ARROWS: DrawnGutter = DrawnGutter {
    id: "flow",
    title: "Flow",
    meaning: "Where each branch leads, and how many loops lie around each instruction",
    shown_at_first: true,
    gives_way: Some(3),
    measure: |view| {
        let arrows = Arrows::of(view);
        let canvas = Canvas { units: arrows.units() as u16, lanes: Vec::new() };
        (!arrows.tracks.is_empty()).then(|| (arrows.units().div_ceil(2) as u8, canvas))
    },
    draw: |_, pane_rows, row| Arrows::of(&pane_rows.view).draw(pane_rows, row),
};

/// The branches to one instruction from one side, which share a line.
struct Arrow {
    target: usize,
    /// In order.
    sources: Vec<usize>,
}

impl Arrow {
    fn top(&self) -> usize {
        self.target.min(self.sources[0])
    }

    fn bottom(&self) -> usize {
        self.target.max(self.sources[self.sources.len() - 1])
    }

    fn leads_up(&self) -> bool {
        self.target <= self.sources[0]
    }
}

/// One end of an arrow that found no room.
#[derive(Clone, Copy)]
struct Stub {
    /// Whether the other end is above.
    points_up: bool,
    is_head: bool,
}

pub(super) struct Arrows {
    /// From the text outward. Each has its arrows by their top rows.
    tracks: Vec<BTreeMap<usize, Arrow>>,
    /// By row.
    stubs: BTreeMap<usize, Stub>,
}

impl Arrows {
    fn of(view: &View) -> &Self {
        view.cache.flow.arrows.get_or_init(|| Self::new(view))
    }

    fn new(view: &View) -> Self {
        let flow = view.function.flow();
        let blocks = flow.graph().blocks();
        let mut sources = BTreeMap::<_, Vec<_>>::new();
        for block in blocks.iter().filter(|block| !block.is_padding) {
            let last = block.rows.end - 1;
            let mut add =
                |target: usize| sources.entry((target, target <= last)).or_default().push(last);
            match flow.transfer(last) {
                Transfer::Jump(target) => add(target as usize),
                Transfer::Switch => {
                    for &to in &block.successors {
                        add(blocks[to].rows.start);
                    }
                }
                _ => {}
            }
        }
        let mut arrows: Vec<_> =
            sources.into_iter().map(|((target, _), sources)| Arrow { target, sources }).collect();
        arrows.sort_by_key(|arrow| arrow.bottom() - arrow.top());
        let mut placed = Self { tracks: Vec::new(), stubs: BTreeMap::new() };
        for arrow in arrows {
            placed.place(arrow);
        }
        placed
    }

    fn place(&mut self, arrow: Arrow) {
        let is_free = |track: &BTreeMap<usize, Arrow>| {
            let above = track.range(..=arrow.bottom()).next_back();
            above.is_none_or(|(_, other)| other.bottom() < arrow.top())
        };
        if let Some(track) = self.tracks.iter_mut().find(|track| is_free(track)) {
            track.insert(arrow.top(), arrow);
        } else if self.tracks.len() < MOST_TRACKS {
            self.tracks.push(BTreeMap::from([(arrow.top(), arrow)]));
        } else {
            let points_up = arrow.leads_up();
            for &row in &arrow.sources {
                self.stubs.insert(row, Stub { points_up, is_head: false });
            }
            self.stubs.insert(arrow.target, Stub { points_up: !points_up, is_head: true });
        }
    }

    fn units(&self) -> usize {
        LEFT + self.tracks.len().max(3) + RIGHT
    }

    fn draw(&self, pane_rows: &PaneRows, row: usize) -> Drawing {
        let (index, is_label) = (instruction_of(pane_rows, row), pane_rows.is_label(row));
        let edge = self.units() - 1;
        let head = format!("M{} .32L{edge} .5L{0} .68", edge - 1);
        let mut paths = [String::new(), String::new(), String::new()];
        for (number, track) in self.tracks.iter().enumerate() {
            let Some((_, arrow)) = track.range(..=index).next_back() else { continue };
            if arrow.bottom() < index {
                continue;
            }
            let (x, path) = (edge - RIGHT - number, &mut paths[usize::from(arrow.leads_up())]);
            let top = if index == arrow.top() { ".5" } else { "0" };
            let bottom = if index == arrow.bottom() && !is_label { ".5" } else { "1" };
            if !is_label || index > arrow.top() {
                let _ = write!(path, "M{x} {top}V{bottom}");
            }
            if !is_label && (index == arrow.target || arrow.sources.binary_search(&index).is_ok()) {
                let _ = write!(
                    path,
                    "M{x} .5H{edge}{}",
                    if index == arrow.target { &head } else { "" }
                );
            }
        }
        if let Some(&Stub { points_up, is_head }) = self.stubs.get(&index).filter(|_| !is_label) {
            let (end, head) = (u8::from(!points_up), if is_head { &head } else { "" });
            let _ = write!(paths[2], "M{LEFT} {end}L{} .5H{edge}{head}", LEFT + 1);
        }
        let depth = pane_rows.view.function.flow().graph().loop_depth(index);
        let mut drawing = Drawing {
            strokes: strokes(["forward", "backward", "far"], paths),
            ..Drawing::default()
        };
        if depth > 0 && !is_label {
            drawing.text = if depth < 10 { depth.to_string() } else { "+".to_owned() };
            drawing.meaning = format!("Inside {}", counted(depth, "loop"));
            if let Some(innermost) = pane_rows.view.innermost_loop(index) {
                drawing.meaning += &format!("\n{}", pane_rows.view.loop_in_words(innermost));
            }
        }
        drawing
    }
}
