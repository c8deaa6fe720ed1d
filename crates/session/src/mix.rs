//! How many instructions of each kind a function or a line has. These are counts in the code, not at run time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{Answers, Cell, CountMix, MixPart, Pane, PaneId, Refusal, Work};
use cubinscope_sass::{Class, Instruction, Mnemonic};

use crate::annotations::Gutter;
use crate::explain::work;
use crate::{Session, View};

pub(crate) const GUTTER: Gutter = Gutter {
    id: "count",
    title: "Count",
    meaning: "The SASS instructions that each line became, with those of the calls inlined there",
    panes: &[Pane::Source],
    width: 5,
    shown_at_first: true,
    // A profile's counts say more, and need the room.
    applies: |session, view| view.listing.has_source_lines() && !session.has_heat(view),
    cell: |_, view, spot| {
        let rows = view.instructions(spot);
        let total = Some(rows.len()).filter(|&total| total > 0)?;
        let kinds = view
            .mix(rows)
            .into_iter()
            .map(|part| format!("\n{} × {}", count(part.count), part.work.title));
        Some(Cell {
            text: total.to_string(),
            meaning: counted(total as u32, "instruction") + &kinds.collect::<String>(),
            percent: Some((total * 100).div_ceil(view.length) as u8),
            ..Cell::default()
        })
    },
};

impl Answers<CountMix> for Session {
    fn answer(
        &self,
        CountMix { function, file, place }: CountMix,
    ) -> Result<Vec<MixPart>, Refusal> {
        let view = self.view(function)?;
        let mut parts = Vec::clone(&view.memo.get(|| view.mix(0..view.length)));
        let Some(place) = place else { return Ok(parts) };
        let sheet = self.sheet(PaneId { function, file, pane: place.pane })?;
        let rows = sheet.row_of(place.number).map(|row| view.instructions(sheet.spot(row)));
        for selected in view.mix(rows.into_iter().flatten().filter(|&row| row < view.length)) {
            if let Some(part) = parts.iter_mut().find(|part| part.work == selected.work) {
                part.selected = selected.count;
            }
        }
        Ok(parts)
    }
}

impl View {
    fn mix(&self, rows: impl IntoIterator<Item = usize>) -> Vec<MixPart> {
        /// By row. Decoding is the costly part, and one line can be most of a function.
        struct Mnemonics(Vec<Option<(Class, Mnemonic)>>);
        let kind = |word: Instruction| word.class().zip(word.mnemonic());
        let mnemonics = self.memo.get(|| Mnemonics(self.listing.code().iter().map(kind).collect()));
        let mut counts = BTreeMap::<_, u32>::new();
        for row in rows {
            *counts.entry(mnemonics.0[row]).or_default() += 1;
        }
        let mut parts = BTreeMap::new();
        for (kind, count) in counts {
            let (class, mnemonic) = kind.unzip();
            let part = parts.entry(class).or_insert_with(|| {
                let unknown =
                    || Work { class: "unknown".to_owned(), title: "Not decoded".to_owned() };
                MixPart {
                    work: class.map_or_else(unknown, work),
                    count: 0,
                    selected: 0,
                    mnemonics: Vec::new(),
                }
            });
            part.count += count;
            part.mnemonics.extend(mnemonic.map(|name| (name.to_string(), count)));
        }
        let mut parts: Vec<_> = parts.into_values().collect();
        for part in &mut parts {
            part.mnemonics.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        }
        parts.sort_by_key(|part| Reverse(part.count));
        parts
    }
}
