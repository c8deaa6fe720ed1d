//! Pairs the rows of two lists in order, in time and memory that grow about linearly.
//!
//! Myers' algorithm is quadratic on long lists of few different keys, which is what machine code is.
//! So it only ever sees a window. Runs that occur once on each side keep the windows in step.

use std::collections::HashMap;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::Digest;

const WINDOW: usize = 1024;
/// How many keys in a row make an anchor.
const ANCHOR_LENGTH: usize = 8;

/// An old row and a new row.
pub(super) type Pair = (u32, u32);
/// A key for each old row, and for each new row.
pub(super) type Keys<'a> = [&'a [Digest]; 2];
type Span = [Range<usize>; 2];

/// Pairs rows by the first keys, then what lies between those pairs by the next keys, and so on.
pub(super) fn align(passes: &[Keys]) -> Vec<Pair> {
    let mut aligner = Aligner::default();
    for keys in passes {
        let end = (keys[0].len() as u32, keys[1].len() as u32);
        let earlier = std::mem::take(&mut aligner.pairs);
        let mut from = (0, 0);
        for (old, new) in earlier.into_iter().chain([end]) {
            aligner.span(*keys, [from.0..old as usize, from.1..new as usize]);
            aligner.pairs.push((old, new));
            from = (old as usize + 1, new as usize + 1);
        }
        aligner.pairs.pop();
    }
    aligner.pairs
}

#[derive(Default)]
struct Aligner {
    pairs: Vec<Pair>,
    input: InternedInput<Digest>,
    diff: Diff,
}

impl Aligner {
    fn span(&mut self, keys: Keys, [mut old, mut new]: Span) {
        let alike = |&(old, new): &(usize, usize)| keys[0][old] == keys[1][new];
        let head = old.clone().zip(new.clone()).take_while(alike).count();
        self.run(old.start, new.start, head);
        (old.start, new.start) = (old.start + head, new.start + head);
        let tail = old.clone().rev().zip(new.clone().rev()).take_while(alike).count();
        (old.end, new.end) = (old.end - tail, new.end - tail);
        if old.len().max(new.len()) > WINDOW {
            for (old_cut, new_cut) in anchors([&keys[0][old.clone()], &keys[1][new.clone()]])
                .into_iter()
                .map(|(at_old, at_new)| (old.start + at_old as usize, new.start + at_new as usize))
                .collect::<Vec<_>>()
            {
                self.slide(keys, [old.start..old_cut, new.start..new_cut]);
                self.run(old_cut, new_cut, 1);
                (old.start, new.start) = (old_cut + 1, new_cut + 1);
            }
        }
        self.slide(keys, [old.clone(), new.clone()]);
        self.run(old.end, new.end, tail);
    }

    fn run(&mut self, old: usize, new: usize, length: usize) {
        self.pairs.extend((0..length).map(|step| ((old + step) as u32, (new + step) as u32)));
    }

    /// The far half of a window lacks its context, so it is left for the next one.
    fn slide(&mut self, keys: Keys, [mut old, mut new]: Span) {
        while !old.is_empty() && !new.is_empty() {
            let window = |rows: &Range<usize>| rows.start..rows.end.min(rows.start + WINDOW);
            let found_before = self.pairs.len();
            self.myers(keys, [window(&old), window(&new)]);
            let longer = old.len().max(new.len());
            if longer <= WINDOW {
                return;
            }
            let is_near = |&(at_old, at_new): &Pair| {
                (at_old as usize - old.start).min(at_new as usize - new.start) < WINDOW / 2
            };
            let kept = self.pairs[found_before..].partition_point(is_near);
            self.pairs.truncate(found_before + kept);
            let last = self.pairs[found_before..].last();
            let (mut old_next, mut new_next) =
                last.map_or((old.start, new.start), |at| (at.0 as usize + 1, at.1 as usize + 1));
            if (old_next - old.start).max(new_next - new.start) < WINDOW / 4 {
                let share = |rows: &Range<usize>| rows.len() * (WINDOW / 2) / longer;
                old_next = old_next.max(old.start + share(&old));
                new_next = new_next.max(new.start + share(&new));
            }
            (old.start, new.start) = (old_next, new_next);
        }
    }

    fn myers(&mut self, keys: Keys, [old, new]: Span) {
        let Self { pairs, input, diff } = self;
        input.clear();
        input.update_before(keys[0][old.clone()].iter().copied());
        input.update_after(keys[1][new.clone()].iter().copied());
        let tokens = input.interner.num_tokens();
        diff.compute_with(Algorithm::Myers, &input.before, &input.after, tokens);
        let kept_old = (0..old.len() as u32).filter(|&row| !diff.is_removed(row));
        let kept_new = (0..new.len() as u32).filter(|&row| !diff.is_added(row));
        let place = |(at_old, at_new)| (old.start as u32 + at_old, new.start as u32 + at_new);
        pairs.extend(kept_old.zip(kept_new).map(place));
    }
}

/// The longest chain, rising on both sides, of runs that occur exactly once on each.
fn anchors(keys: Keys) -> Vec<Pair> {
    let runs = keys.map(|keys| {
        let digest = |run: &[Digest]| run.iter().fold(Digest(0), |sum, key| sum.number(key.0));
        keys.windows(ANCHOR_LENGTH).map(digest).collect::<Vec<_>>()
    });
    let mut seen = HashMap::<Digest, ([u32; 2], u32)>::with_capacity(runs[0].len());
    for &run in runs[0].iter() {
        seen.entry(run).or_default().0[0] += 1;
    }
    for (run, row) in runs[1].iter().zip(0..) {
        if let Some((counts, last)) = seen.get_mut(run) {
            (counts[1], *last) = (counts[1] + 1, row);
        }
    }
    let unique = |(run, row)| Some(seen[run]).filter(|at| at.0 == [1, 1]).map(|at| (row, at.1));
    longest_rising(&runs[0].iter().zip(0..).filter_map(unique).collect::<Vec<_>>())
}

/// Patience sorting, of pairs that already rise on the old side.
fn longest_rising(pairs: &[Pair]) -> Vec<Pair> {
    let (mut tops, mut below) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (index, pair) in pairs.iter().enumerate() {
        let pile = tops.partition_point(|&top| pairs[top].1 < pair.1);
        below.push(pile.checked_sub(1).map(|left| tops[left]));
        match tops.get_mut(pile) {
            Some(top) => *top = index,
            None => tops.push(index),
        }
    }
    let chain = std::iter::successors(tops.last().copied(), |&index| below[index]);
    let mut chain: Vec<_> = chain.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_keys(seed: u64, length: u64, alphabet: u64) -> Vec<Digest> {
        (0..length).map(|at| Digest(Digest(seed << 32).number(at).number(0).0 % alphabet)).collect()
    }

    /// How many rows are paired, having checked that the pairs rise and are alike.
    fn paired(old: &[Digest], new: &[Digest]) -> usize {
        let pairs = align(&[[old, new]]);
        assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
        assert!(pairs.iter().all(|pair| old[pair.0 as usize] == new[pair.1 as usize]));
        pairs.len()
    }

    #[test]
    fn an_insertion_longer_than_a_window_loses_nothing_around_it() {
        let old = random_keys(1, 6000, 12);
        let mut new = [&old[..2000], &random_keys(2, 3000, 12), &old[2000..]].concat();
        (new[0], new[8999]) = (Digest(99), Digest(99));
        assert_eq!(paired(&old, &new), 5998);
    }

    #[test]
    fn a_list_that_repeats_itself_has_no_anchors_and_still_aligns() {
        let old: Vec<_> = (0..5000).map(|row| Digest(row % 5)).collect();
        let new: Vec<_> = old.chunks(100).flat_map(|run| [&[Digest(9)], run].concat()).collect();
        assert!(paired(&old, &new) >= 4950);
    }

    #[test]
    fn unrelated_lists_of_any_lengths_give_valid_pairs() {
        for (old, new) in [(0, 5), (1, 3000), (3000, 2), (1500, 2500)] {
            paired(&random_keys(3, old, 7), &random_keys(4, new, 7));
            paired(&random_keys(5, old, 5000), &random_keys(6, new, 5000));
        }
    }
}
