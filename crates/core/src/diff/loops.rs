//! Pairs the loops of two builds, and compares them for equal work.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use cubinscope_analysis::loops::greatest_common_divisor;
use cubinscope_api::diff::{Figure, LineChange, LoopChange, Trend};
use cubinscope_api::words::{count, counted, file_name};
use cubinscope_api::{Accesses, Frame, Loop, MnemonicCount, accesses_in_words};

use super::{Detail, Summary};
use crate::own_frame;

const MOST_MNEMONICS: usize = 4;
/// Beyond so many rounds, two amounts of work have a ratio only by chance.
const MOST_ROUNDS: u64 = 64;
/// Loops without a line are paired if this part of their instructions is of the same kinds.
const LEAST_LIKENESS: f64 = 0.5;

impl Detail {
    /// Every loop of either build but the waits: those of the new one in its order, then those that are gone.
    pub fn loops(&self) -> Vec<LoopChange> {
        if self.is_ptx().contains(&true) {
            return Vec::new();
        }
        let mut loops = self.texts.each_ref().map(|text| text.function.loops());
        for loops in &mut loops {
            loops.retain(|found| !found.is_wait);
        }
        if loops.iter().all(Vec::is_empty) {
            return Vec::new();
        }
        let partners = pair(&loops, &self.paired_lines());
        let [old, new] = &loops;
        let mut changes = Vec::new();
        for (after, partner) in new.iter().zip(&partners) {
            changes.push(describe(partner.map(|index| &old[index]), Some(after)));
        }
        for (index, before) in old.iter().enumerate() {
            if !partners.contains(&Some(index)) {
                changes.push(describe(Some(before), None));
            }
        }
        changes
    }

    /// The aligned row at which a loop starts, in the new build if that has it.
    pub fn row_of_loop(&self, change: &LoopChange) -> Option<usize> {
        let side = usize::from(change.after.is_some());
        let header = change.after.as_ref().or(change.before.as_ref())?.header;
        let start = self.texts[side].function.code().index_at(header)?;
        self.alignment.rows.iter().position(|row| row.sides()[side] == Some(start))
    }
}

impl Summary {
    /// The instructions of a line. Where a loop was unrolled otherwise, more of them are not worse.
    pub fn line_figure(&self, line: &LineChange) -> Figure {
        let figure = Figure::of_counts(line.instructions);
        if self.loops.iter().any(|change| change.rounds.before != change.rounds.after) {
            return Figure { trend: Trend::Steady, ..figure };
        }
        figure
    }
}

fn own_line(found: &Loop) -> Option<&Frame> {
    Some(&found.source[own_frame(found.source.iter().map(|frame| &*frame.file))?])
}

/// For each new loop, the old one. `lines` gives a line and what it became the same number.
fn pair(loops: &[Vec<Loop>; 2], lines: &[HashMap<(&str, u32), usize>; 2]) -> Vec<Option<usize>> {
    let mut partners = vec![None; loops[1].len()];
    let mut by_line = BTreeMap::<_, [Vec<usize>; 2]>::new();
    let mut left: [Vec<usize>; 2] = Default::default();
    for side in [0, 1] {
        for (index, found) in loops[side].iter().enumerate() {
            match own_line(found).and_then(|at| lines[side].get(&(&*at.file, at.line))) {
                Some(line) => by_line.entry((line, found.depth)).or_default()[side].push(index),
                None => left[side].push(index),
            }
        }
    }
    for mut indexes in by_line.into_values() {
        // One line makes several loops where unrolling leaves a remainder. The main one is the largest.
        if indexes[0].len() != indexes[1].len() {
            for side in [0, 1] {
                indexes[side].sort_by_key(|&index| Reverse(loops[side][index].round.instructions));
            }
        }
        for (&old, &new) in indexes[0].iter().zip(&indexes[1]) {
            partners[new] = Some(old);
        }
        let paired = indexes[0].len().min(indexes[1].len());
        for side in [0, 1] {
            left[side].extend(&indexes[side][paired..]);
        }
    }
    for (old, new) in pair_by_shape(loops, left) {
        partners[new] = Some(old);
    }
    partners
}

/// In order if the nests are alike. Otherwise each, from the largest, takes the most similar of its depth.
fn pair_by_shape(loops: &[Vec<Loop>; 2], mut left: [Vec<usize>; 2]) -> Vec<(usize, usize)> {
    for indexes in &mut left {
        indexes.sort_unstable();
    }
    let [mut olds, mut news] = left;
    let are_alike = |old: usize, new: usize| {
        let (old, new) = (&loops[0][old], &loops[1][new]);
        old.depth == new.depth && likeness(old, new) >= LEAST_LIKENESS
    };
    if olds.len() == news.len() && olds.iter().zip(&news).all(|(&old, &new)| are_alike(old, new)) {
        return olds.into_iter().zip(news).collect();
    }
    olds.sort_by_key(|&old| Reverse(loops[0][old].round.instructions));
    news.sort_by_key(|&new| Reverse(loops[1][new].round.instructions));
    let mut pairs = Vec::new();
    for old in olds {
        let same = news.iter().position(|&new| loops[0][old].opcodes == loops[1][new].opcodes);
        if let Some(at) = same.or_else(|| news.iter().position(|&new| are_alike(old, new))) {
            pairs.push((old, news.remove(at)));
        }
    }
    pairs
}

/// From 0 to 1: how far the shares of the classes overlap.
fn likeness(old: &Loop, new: &Loop) -> f64 {
    let share = |found: &Loop, name: &str| {
        let class = found.round.classes.iter().find(|class| class.class == name);
        class.map_or(0.0, |class| class.instructions as f64 / found.round.instructions as f64)
    };
    old.round
        .classes
        .iter()
        .map(|class| share(old, &class.class).min(share(new, &class.class)))
        .sum()
}

fn describe(before: Option<&Loop>, after: Option<&Loop>) -> LoopChange {
    let sides = [before, after];
    let (rounds, is_equal_work, message) = match sides {
        [Some(old), Some(new)] => {
            let equal = equal_work(old, new);
            let rounds = equal.unwrap_or([1, 1]);
            let is_whole = old.round_is_whole && new.round_is_whole;
            (rounds, equal.is_some() && is_whole, differences([old, new], rounds))
        }
        [Some(_), None] => ([1, 0], false, "gone: unrolled whole, or removed".to_owned()),
        [None, _] => ([0, 1], false, "new".to_owned()),
    };
    let scaled = |figure: fn(&Loop) -> Option<u64>| {
        [0, 1].map(|side| Some(figure(sides[side]?)?.saturating_mul(rounds[side]))).into()
    };
    let title = after.or(before).map(|found| match own_line(found) {
        Some(frame) => format!("{}:{}", file_name(&frame.file), frame.line),
        None => format!("at {:04x}", found.header),
    });
    LoopChange {
        before: before.cloned(),
        after: after.cloned(),
        title: title.unwrap_or_default(),
        rounds: rounds.into(),
        is_equal_work,
        instructions: scaled(|found| Some(found.round.instructions)),
        floor_cycles: scaled(|found| Some(found.floor.as_ref()?.cycles)),
        message,
    }
}

/// How many rounds of each do the same work.
///
/// More arithmetic in a round may mean more work, and not more rounds in one. So a ratio other than 1
/// counts only if a second measure has it too.
fn equal_work(old: &Loop, new: &Loop) -> Option<[u64; 2]> {
    let measures: [fn(&Loop) -> Option<u64>; 4] = [
        |found| Some(flops(found)),
        |found| {
            let moved = found.round.bytes.iter().filter(|(space, _)| *space != "local");
            Some(
                moved
                    .flat_map(|(_, bytes)| [bytes.loaded, bytes.stored])
                    .fold(0, u64::saturating_add),
            )
        },
        |found| found.unrolled,
        |found| Some(found.step?.unsigned_abs()),
    ];
    let in_one_round = measures.map(|measure| [measure(new), measure(old)]);
    let amounts = in_one_round.into_iter().chain([[old.trip_count, new.trip_count]]);
    let ratios: Vec<_> = amounts.filter_map(|[old, new]| lowest_terms(old?, new?)).collect();
    let Some((&first, others)) = ratios.split_first() else { return Some([1, 1]) };
    let is_confirmed = others.contains(&first) && first.iter().all(|&rounds| rounds <= MOST_ROUNDS);
    (first == [1, 1] || is_confirmed).then_some(first)
}

fn flops(found: &Loop) -> u64 {
    found.round.flops.values().copied().fold(0, u64::saturating_add)
}

fn lowest_terms(one: u64, other: u64) -> Option<[u64; 2]> {
    let divisor = greatest_common_divisor(one, other);
    (one > 0 && other > 0).then(|| [one / divisor, other / divisor])
}

/// Empty if nothing that a round does has changed.
fn differences(loops: [&Loop; 2], rounds: [u64; 2]) -> String {
    let [old, new] = loops;
    let mut parts = Vec::new();
    if rounds != [1, 1] {
        parts.push(format!("{} became {}", counted(rounds[0] as u32, "round"), count(rounds[1])));
    }
    let scaled = |figure: fn(&Loop) -> Option<u64>| {
        [0, 1].map(|side| figure(loops[side]).map(|amount| amount.saturating_mul(rounds[side])))
    };
    let mut figures = vec![
        ("FLOP", scaled(|found| Some(flops(found)))),
        ("spill instructions", scaled(|found| Some(found.spills?.instructions))),
    ];
    if rounds == [1, 1] {
        figures.insert(0, ("trip count", [old.trip_count, new.trip_count]));
    }
    for (name, amounts) in figures {
        if let [Some(before), Some(after)] = amounts
            && before != after
        {
            parts.push(format!("{name} {} → {}", count(before), count(after)));
        }
    }
    let [before, after] = [0, 1].map(|side| -> Vec<_> {
        let scale =
            |it: &Accesses| Accesses { count: it.count.saturating_mul(rounds[side]), ..it.clone() };
        loops[side].round.accesses.iter().map(scale).collect()
    });
    let lost = accesses_in_words(before.iter().filter(|accesses| !after.contains(accesses)));
    let gained = accesses_in_words(after.iter().filter(|accesses| !before.contains(accesses)));
    match (&*lost, &*gained) {
        ("", "") => parts.extend(mnemonic_changes(loops, rounds)),
        (_, "") => parts.push(format!("lost {lost}")),
        ("", _) => parts.push(format!("gained {gained}")),
        _ => parts.push(format!("{lost} became {gained}")),
    }
    if parts.is_empty() && old.floor != new.floor {
        parts.push("the same instructions, scheduled otherwise".to_owned());
    }
    parts.join("; ")
}

/// `lost 8 ULEA and 4 BRA`, `gained 1 MOV`
fn mnemonic_changes(loops: [&Loop; 2], rounds: [u64; 2]) -> Vec<String> {
    let mut counts = BTreeMap::<&str, [u64; 2]>::new();
    for side in [0, 1] {
        for entry in loops[side].round.classes.iter().flat_map(|class| &class.mnemonics) {
            let sum = &mut counts.entry(&entry.mnemonic).or_default()[side];
            *sum = sum.saturating_add(entry.instructions.saturating_mul(rounds[side]));
        }
    }
    let mut parts = Vec::new();
    for (verb, more, less) in [("lost", 0, 1), ("gained", 1, 0)] {
        let excess =
            counts.iter().map(|(&name, sums)| (name, sums[more].saturating_sub(sums[less])));
        let words = MnemonicCount::in_words(excess, MOST_MNEMONICS);
        if !words.is_empty() {
            parts.push(format!("{verb} {words}"));
        }
    }
    parts
}
