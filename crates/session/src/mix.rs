//! How many instructions of each kind a function or a line has. These are counts in the code, not at run time.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_api::words::{count, counted};
use cubinscope_protocol::{
    Answers, Cell, CountMix, MixPart, MnemonicCount, Pane, PaneId, Refusal, Work,
};
use cubinscope_sass::{Class, Instruction, Mnemonic};

use crate::annotations::{Gutter, Panes};
use crate::explain::work;
use crate::{Session, View};

pub(crate) const GUTTER: Gutter = Gutter {
    id: "count",
    title: "Count",
    meaning: "The SASS instructions that each line became, with those of the calls inlined there",
    panes: Panes::Only(&[Pane::SOURCE]),
    width: 4,
    shown_at_first: true,
    gives_way: Some(0),
    // A profile's counts say more, and need the room.
    applies: |session, view| view.function.has_source_lines() && !session.has_heat(view),
    cell: |_, view, key| {
        let rows = view.instructions(key);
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

#[derive(Default)]
pub(crate) struct MixCache {
    whole: OnceCell<Vec<MixPart>>,
    /// By row. Decoding is the costly part, and one line can be most of a function.
    mnemonics: OnceCell<Vec<Option<(Class, Mnemonic)>>>,
}

impl Answers<CountMix> for Session {
    fn answer(
        &self,
        CountMix { function, file, position }: CountMix,
    ) -> Result<Vec<MixPart>, Refusal> {
        let view = self.view(function)?;
        let mut parts = view.cache.mix.whole.get_or_init(|| view.mix(0..view.length)).clone();
        let Some(position) = position else { return Ok(parts) };
        let pane_rows = self.pane_rows(PaneId { function, file, pane: position.pane })?;
        let rows =
            pane_rows.row_of(position.number).map(|row| view.instructions(pane_rows.key(row)));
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
        let kind = |word: Instruction| word.class().zip(word.mnemonic());
        let mnemonics = self
            .cache
            .mix
            .mnemonics
            .get_or_init(|| self.function.code().iter().map(kind).collect());
        let mut counts = BTreeMap::<_, u32>::new();
        for row in rows {
            *counts.entry(mnemonics[row]).or_default() += 1;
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
            if let Some(name) = mnemonic {
                part.mnemonics.push(MnemonicCount { mnemonic: name.to_string(), count });
            }
        }
        let mut parts: Vec<_> = parts.into_values().collect();
        for part in &mut parts {
            part.mnemonics
                .sort_by(|a, b| b.count.cmp(&a.count).then_with(|| a.mnemonic.cmp(&b.mnemonic)));
        }
        parts.sort_by_key(|part| Reverse(part.count));
        parts
    }
}
