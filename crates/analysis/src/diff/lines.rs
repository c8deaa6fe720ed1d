//! Tells which new source line each old one became, from the code alone.
//!
//! The old source is usually gone, so its text cannot help. Instead each instruction that is in both
//! builds votes for its two lines. Neighbouring lines tend to move together, which places the lines
//! whose code changed entirely.

use std::collections::{BTreeMap, BTreeSet};

use super::{Alignment, Row};

/// A file, by a number that both builds share, and a line in it.
pub type SourceLine = (u32, u32);
/// A line of the old build and what it became. One may be missing.
pub type LinePair = [Option<SourceLine>; 2];

/// A line whose instructions all vote for one shift scores this much for it.
const ALL_VOTES: u64 = 100;
const LANDS_ON_CODE: u64 = 25;
const CHANGE_OF_SHIFT: u64 = 55;
/// How many shifts stay in the running from one line to the next.
const BEAM: usize = 8;

/// `places` has the line of each old row, and of each new row.
pub fn pair_lines(alignment: &Alignment, places: [&[Option<SourceLine>]; 2]) -> Vec<LinePair> {
    let mut lines = BTreeMap::<SourceLine, Line>::new();
    for &place in places[0].iter().flatten() {
        lines.entry(place).or_default().rows += 1;
    }
    let mut unclaimed: BTreeSet<SourceLine> = places[1].iter().flatten().copied().collect();
    let paired = alignment.rows.iter().filter_map(|row| match *row {
        Row::Paired { old, new, .. } => Some((old, new)),
        Row::Unpaired { .. } => None,
    });
    for (old, new) in paired.chain(alignment.moves.iter().copied()) {
        if let (Some(old), Some(new)) = (places[0][old as usize], places[1][new as usize])
            && old.0 == new.0
        {
            let shift = i64::from(new.1) - i64::from(old.1);
            *lines.entry(old).or_default().votes.entry(shift).or_default() += 1;
        }
    }

    let lines: Vec<_> = lines.into_iter().collect();
    let files = lines.chunk_by(|a, b| a.0.0 == b.0.0);
    let mut claims: Vec<_> = files.flat_map(|file| likeliest_shifts(file, &unclaimed)).collect();
    claims.sort_by_key(|&(_, _, votes)| std::cmp::Reverse(votes));
    let claim =
        |(old, shift, _)| [Some(old), shifted(old, shift).filter(|new| unclaimed.remove(new))];
    let mut pairs: Vec<LinePair> = claims.into_iter().map(claim).collect();
    pairs.extend(unclaimed.into_iter().map(|new| [None, Some(new)]));
    pairs.sort_unstable_by_key(|&[old, new]| (new.or(old), old));
    pairs
}

#[derive(Default)]
struct Line {
    rows: u64,
    /// By how far the line moved.
    votes: BTreeMap<i64, u64>,
}

fn shifted((file, line): SourceLine, shift: i64) -> Option<SourceLine> {
    Some((file, (i64::from(line) + shift).try_into().ok()?))
}

#[derive(Clone, Copy, Default)]
struct Guess {
    shift: i64,
    score: u64,
    /// Its position among the guesses for the line before.
    from: usize,
}

/// Viterbi's algorithm over the lines of one file. Gives each line, its shift and the votes for that.
fn likeliest_shifts(
    lines: &[(SourceLine, Line)],
    new: &BTreeSet<SourceLine>,
) -> Vec<(SourceLine, i64, u64)> {
    let votes = |line: &Line, shift| line.votes.get(&shift).copied().unwrap_or(0);
    let mut steps = vec![vec![Guess { score: CHANGE_OF_SHIFT, ..Guess::default() }]];
    for (place, line) in lines {
        let earlier = &steps[steps.len() - 1];
        // The first line may have any shift, though none is a little likelier.
        let cost = if steps.len() == 1 { 1 } else { CHANGE_OF_SHIFT };
        let score = earlier[0].score.saturating_sub(cost);
        let changed = line.votes.keys().map(|&shift| Guess { shift, score, from: 0 });
        let kept = earlier.iter().enumerate().map(|(from, guess)| Guess { from, ..*guess });
        let mut guesses: Vec<_> = kept.chain(changed).collect();
        for guess in &mut guesses {
            let has_code = shifted(*place, guess.shift).is_some_and(|place| new.contains(&place));
            guess.score += ALL_VOTES * votes(line, guess.shift) / line.rows.max(1);
            guess.score += LANDS_ON_CODE * u64::from(has_code);
        }
        guesses.sort_by_key(|guess| std::cmp::Reverse(guess.score));
        let mut seen = BTreeSet::new();
        steps.push(guesses.into_iter().filter(|at| seen.insert(at.shift)).take(BEAM).collect());
    }
    let mut position = 0;
    let back = |((place, line), guesses): (&(SourceLine, Line), &Vec<Guess>)| {
        let Guess { shift, from, .. } = guesses[position];
        position = from;
        (*place, shift, votes(line, shift))
    };
    lines.iter().zip(&steps[1..]).rev().map(back).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::Fields;

    /// Each row is its old line, its new line, and whether it is paired. Line 0 is no row.
    fn paired(rows: &[(u32, u32, bool)]) -> Vec<(u32, u32)> {
        let place = |line: u32| (line > 0).then_some((0, line));
        let (old, new): (Vec<_>, Vec<_>) = rows.iter().map(|at| (place(at.0), place(at.1))).unzip();
        let row = |(&(_, _, is_paired), at): (&(u32, u32, bool), u32)| {
            if is_paired {
                Row::Paired { old: at, new: at, marks: Fields::default() }
            } else {
                Row::Unpaired { old: Some(at), new: Some(at) }
            }
        };
        let rows = rows.iter().zip(0..).map(row).collect();
        let alignment = Alignment { rows, moves: Vec::new(), distrusts_renaming: false };
        let line = |place: Option<SourceLine>| place.map_or(0, |place| place.1);
        pair_lines(&alignment, [&old, &new]).iter().map(|at| (line(at[0]), line(at[1]))).collect()
    }

    #[test]
    fn a_line_whose_code_is_all_new_moves_with_its_neighbours() {
        let rows = [(5, 6, true), (6, 7, false), (7, 8, true)];
        assert_eq!(paired(&rows), [(5, 6), (6, 7), (7, 8)]);
    }

    #[test]
    fn each_line_can_move_by_its_own_distance() {
        let rows = [(1, 2, true), (2, 4, true), (0, 5, false), (3, 7, true), (4, 0, false)];
        assert_eq!(paired(&rows), [(1, 2), (2, 4), (4, 0), (0, 5), (3, 7)]);
    }

    #[test]
    fn one_stray_vote_moves_no_line() {
        let rows = [(1, 1, true), (2, 3, true), (2, 2, false), (2, 2, false), (3, 3, true)];
        assert_eq!(paired(&rows), [(1, 1), (2, 2), (3, 3)]);
    }
}
