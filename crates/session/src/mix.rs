//! How many instructions of each kind a function or a line has. These are counts in the code, not at run time.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use cubinscope_api::words::{count, counted, listed};
use cubinscope_api::{Accesses, Fact, Loop, accesses_in_words};
use cubinscope_core::mix::Opcodes;
use cubinscope_protocol::{
    Answers, Badge, Cell, CountMix, InstructionMix, ListedLoop, Pane, PaneId, Refusal,
};

use crate::annotations::{Gutter, Panes};
use crate::{RowKey, Session, View};

const MOST_LOOPS: usize = 200;
const MOST_WIDTHS: usize = 2;

pub(crate) const GUTTER: Gutter = Gutter {
    id: "count",
    title: "Count",
    meaning: "The SASS instructions that each line became, with those of the calls inlined there",
    panes: Panes::Only(&[Pane::SOURCE]),
    width: 4,
    shown_at_first: true,
    gives_way: Some(0),
    // A profile's counts say more, and need the room.
    applies: |session, view| {
        view.function.has_source_lines() && !session.has_heat(view) && !session.is_predicted(view)
    },
    cell: |_, view, key| {
        let rows = view.instructions(key);
        let total = Some(rows.len()).filter(|&total| total > 0)?;
        let classes = view.opcodes().tally(rows).mix().classes;
        let kinds = classes.iter().map(|it| format!("\n{} × {}", count(it.instructions), it.title));
        Some(Cell {
            text: total.to_string(),
            meaning: counted(total as u32, "instruction") + &kinds.collect::<String>(),
            percent: Some((total * 100).div_ceil(view.length) as u8),
            ..Cell::default()
        })
    },
};

/// Decoding is the costly part, and one line can be most of a function.
pub(crate) type MixCache = OnceCell<Opcodes>;

impl View {
    pub(crate) fn opcodes(&self) -> &Opcodes {
        self.cache.mix.get_or_init(|| self.function.opcodes())
    }
}

/// For each address space, how wide a source line's accesses are. Spills have a badge of their own.
pub(crate) fn width_badges(_: &Session, view: &View, key: RowKey) -> Vec<Badge> {
    if !matches!(key, RowKey::Source { .. }) {
        return Vec::new();
    }
    let (code, spills) = (view.function.code(), view.function.spill_offsets());
    let mut rows = view.instructions(key);
    rows.retain(|&row| {
        view.opcodes().at(row).is_some_and(|facts| facts.access.is_some())
            && !spills.contains(&code.offset_of(row))
    });
    let accesses = view.opcodes().tally(rows).accesses();
    let spaces = accesses.chunk_by(|one, next| one.space == next.space);
    let badge = |accesses: &[Accesses]| Badge {
        text: accesses_in_brief(accesses),
        meaning: format!("{}, with the calls that were inlined here", accesses_in_words(accesses)),
        class: Some(format!("{}-memory", accesses[0].space)),
        ..Badge::default()
    };
    spaces.map(badge).collect()
}

/// For those of one space. One call of a library can have every width.
fn accesses_in_brief(accesses: &[Accesses]) -> String {
    if accesses.len() <= MOST_WIDTHS {
        return accesses_in_words(accesses);
    }
    let all: u64 = accesses.iter().map(|it| it.count).sum();
    let widths = BTreeSet::from_iter(accesses.iter().map(|it| it.bits));
    let widths = listed(widths.iter().map(u32::to_string), usize::MAX);
    format!("{} {} accesses of {widths} bits", count(all), accesses[0].space)
}

impl Answers<CountMix> for Session {
    fn answer(&self, query: CountMix) -> Result<InstructionMix, Refusal> {
        let CountMix { function, file, position } = query;
        let view = self.view(function)?;
        let (opcodes, loops, chosen) = (view.opcodes(), view.loops(), self.chosen_loop(&view));
        let mut selected = None;
        if let Some(position) = position {
            let pane_rows = self.pane_rows(PaneId { function, file, pane: position.pane })?;
            let rows = pane_rows.key_of(position.number).map(|key| view.instructions(key));
            let rows = rows.unwrap_or_default();
            selected = Some(match chosen {
                Some(found) => view.function.tally_in_round(opcodes, loops, found.header, rows),
                None => opcodes.tally(rows),
            });
        }
        let (whole, headline, facts) = match chosen {
            Some(found) => (found.round.clone(), found.headline(), found.facts()),
            None => {
                let whole = opcodes.tally(0..view.length).mix();
                let facts = whole.facts();
                (whole, counted(view.length as u32, "instruction") + " in the code", facts)
            }
        };
        let list = |found: &Loop| ListedLoop {
            header: found.header,
            depth: found.depth,
            title: format!("Loop at {}", view.loop_place(found, file)),
            instructions: found.round.instructions,
        };
        let working: Vec<_> = loops.iter().filter(|found| !found.is_wait).collect();
        Ok(InstructionMix {
            whole,
            selected: selected.map(|tally| tally.mix()),
            headline,
            facts: facts.into_iter().map(|(title, words)| Fact::new(title, words, "")).collect(),
            length: view.length as u32,
            loops: working.iter().copied().take(MOST_LOOPS).map(list).collect(),
            unlisted_loops: working.len().saturating_sub(MOST_LOOPS) as u32,
            counted_loop: chosen.map(|found| found.header),
        })
    }
}
