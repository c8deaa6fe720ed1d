//! A loop's figures, on its own line and at the head of its arrow.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use cubinscope_api::Loop;
use cubinscope_api::words::{count, counted};
use cubinscope_core::own_frame;
use cubinscope_protocol::{Badge, Tab, Tone, loop_setting, setting};

use crate::view::SourceLine;
use crate::{RowKey, Session, View};

/// One line makes several loops where unrolling leaves a remainder, or where it is inlined again.
const MOST_BADGES: usize = 2;

pub(crate) type LoopCache = OnceCell<Loops>;

pub(crate) struct Loops {
    all: Vec<Loop>,
    /// Positions in `all`.
    by_header: HashMap<u32, usize>,
    /// The same without the waits, the largest first.
    by_line: HashMap<SourceLine, Vec<usize>>,
}

impl View {
    pub(crate) fn loops(&self) -> &[Loop] {
        &self.indexed_loops().all
    }

    pub(crate) fn loop_at(&self, header: u32) -> Option<&Loop> {
        let loops = self.indexed_loops();
        Some(&loops.all[*loops.by_header.get(&header)?])
    }

    pub(crate) fn innermost_loop(&self, row: usize) -> Option<&Loop> {
        self.function.loops_around(row).find_map(|header| self.loop_at(header))
    }

    /// `line 32`, or without line info `0780`.
    pub(crate) fn loop_place(&self, found: &Loop, file_on_show: Option<u32>) -> String {
        match self.own_line(found) {
            Some(at) => self.line_label(at, file_on_show),
            None => format!("{:04x}", found.header),
        }
    }

    /// All that is known of it, in several lines.
    pub(crate) fn loop_in_words(&self, found: &Loop) -> String {
        let mut words = format!("Loop at {}: {}", self.loop_place(found, None), found.headline());
        for (title, fact) in [("Mix", found.mix_in_words())].into_iter().chain(found.facts()) {
            words += &format!("\n{title}: {fact}");
        }
        words
    }

    fn own_line(&self, found: &Loop) -> Option<SourceLine> {
        let frame = &found.source[own_frame(found.source.iter().map(|frame| &*frame.file))?];
        self.source_line(&frame.file, frame.line)
    }

    fn indexed_loops(&self) -> &Loops {
        self.cache.loops.get_or_init(|| {
            let all = self.function.loops();
            let mut by_size = Vec::from_iter(0..all.len());
            by_size.retain(|&index| !all[index].is_wait);
            by_size.sort_by_key(|&index| Reverse(all[index].round.instructions));
            let mut by_line = HashMap::<_, Vec<_>>::new();
            for index in by_size {
                // A loop in a header of the toolkit shows on the line that calls it too.
                let innermost = all[index].source.first();
                let innermost = innermost.and_then(|at| self.source_line(&at.file, at.line));
                let own = self.own_line(&all[index]).filter(|&own| Some(own) != innermost);
                for at in innermost.into_iter().chain(own) {
                    by_line.entry(at).or_default().push(index);
                }
            }
            let by_header = all.iter().enumerate().map(|(index, it)| (it.header, index)).collect();
            Loops { all, by_header, by_line }
        })
    }
}

impl Session {
    /// The loop that the user chose, if this function has it.
    pub(crate) fn chosen_loop<'a>(&self, view: &'a View) -> Option<&'a Loop> {
        let chosen: String = self.setting(setting::LOOP)?;
        view.loop_at(u32::from_str_radix(chosen.trim_start_matches("0x"), 16).ok()?)
    }
}

pub(crate) fn line_badges(_: &Session, view: &View, key: RowKey) -> Vec<Badge> {
    let loops = view.indexed_loops();
    let here = match key {
        RowKey::Source { file, line } => loops.by_line.get(&SourceLine { file, line }),
        // A round may start where no branch leads, and so without a label.
        RowKey::Sass { index, .. } if view.function.labels().at(index).is_none() => {
            return label_badges(view, key);
        }
        _ => None,
    };
    let here = here.map_or(&[][..], Vec::as_slice);
    let mut badges: Vec<_> =
        here.iter().take(MOST_BADGES).map(|&index| badge(view, &loops.all[index])).collect();
    if let more @ 1.. = here.len() - badges.len() {
        let text = counted(more as u32, "more loop");
        badges.push(Badge { text, tab: Some(Tab::Mix), ..Badge::default() });
    }
    badges
}

pub(crate) fn label_badges(view: &View, key: RowKey) -> Vec<Badge> {
    let RowKey::Sass { offset, .. } = key else { return Vec::new() };
    Vec::from_iter(view.loop_at(offset).map(|found| badge(view, found)))
}

/// `loop: 8 × 74 instructions, floor 100 cycles`
fn badge(view: &View, found: &Loop) -> Badge {
    if found.is_wait {
        return Badge {
            text: "wait loop".to_owned(),
            meaning: view.loop_in_words(found),
            ..Badge::default()
        };
    }
    let rounds = found.trip_count.map(|rounds| format!("{} × ", count(rounds))).unwrap_or_default();
    let bound = if found.round_is_whole { "" } else { "+" };
    let mut text = format!("loop: {rounds}{}{bound} instructions", count(found.round.instructions));
    if found.calls > 0 {
        text += &format!(" with {}", counted(found.calls as u32, "call"));
    }
    let spills = found.spills.map_or(0, |spills| spills.instructions);
    if spills > 0 {
        text += &format!(", {}", counted(spills.min(u32::MAX.into()) as u32, "spill"));
    }
    if let Some(times @ 2..) = found.unrolled {
        text += &format!(", unrolled {times}×");
    }
    if let Some(floor) = &found.floor {
        text += &format!(", floor {} cycles", count(floor.cycles));
    }
    Badge {
        text,
        meaning: view.loop_in_words(found),
        tone: if spills > 0 { Tone::Warning } else { Tone::Plain },
        tab: Some(Tab::Mix),
        subject: Some((setting::LOOP.to_owned(), loop_setting(found.header))),
        class: None,
    }
}
