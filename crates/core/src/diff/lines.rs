//! The opcodes that each source line gained and lost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use cubinscope_analysis::diff::{Row, SourceLine, pair_lines};
use cubinscope_api::diff::{LineChange, OpcodeCount};
use cubinscope_api::words::{count, file_name, listed};

use super::Detail;

const MOST_OPCODES: usize = 6;

impl Detail {
    /// The lines whose code changed or has samples, in order, each with its first changed row.
    ///
    /// Unless both builds have line info, all of the code counts as one line without a location.
    pub fn lines(&self) -> Vec<(LineChange, Option<usize>)> {
        let places = self.places();
        let pairs = pair_lines(&self.alignment, [&places[0], &places[1]]);
        let groups = [0, 1].map(|side| {
            let known = pairs.iter().enumerate().filter_map(|(at, pair)| Some((pair[side]?, at)));
            known.collect::<HashMap<_, _>>()
        });
        let mut lines = vec![Line::default(); pairs.len() + 1];
        for (index, row) in self.alignment.rows.iter().enumerate() {
            for (side, at) in row.sides().into_iter().enumerate() {
                let Some(at) = at else { continue };
                let group = places[side][at].map_or(pairs.len(), |place| groups[side][&place]);
                let line = &mut lines[group];
                line.rows[side].push(at);
                if row.is_change() {
                    line.first_change.get_or_insert(index);
                    let is_edited = matches!(row, Row::Paired { .. });
                    line.edited.extend((is_edited && side == 1).then_some(at));
                    line.rewritten[side] |= !is_edited && !self.is_moved[side][at];
                }
            }
        }
        let change = |(group, line): (usize, &Line)| {
            let change = self.describe(line, group < pairs.len());
            let has_samples = change.samples.is_some_and(|at| at.before.max(at.after) > 0);
            (has_samples || !change.message.is_empty()).then_some((change, line.first_change))
        };
        lines.iter().enumerate().filter_map(change).collect()
    }

    /// For each build, its lines by file and number. A line and what it became have the same value.
    pub(super) fn paired_lines(&self) -> [HashMap<(&str, u32), usize>; 2] {
        let places = self.places();
        let pairs = pair_lines(&self.alignment, [&places[0], &places[1]]);
        [0, 1].map(|side| {
            let known = pairs.iter().enumerate().filter_map(|(at, pair)| Some((pair[side]?, at)));
            let numbers: HashMap<_, _> = known.collect();
            let rows = places[side].iter().enumerate();
            rows.filter_map(|(row, &place)| Some((self.texts[side].line(row)?, numbers[&place?])))
                .collect()
        })
    }

    /// Whether each build has source lines.
    pub fn has_lines(&self) -> [bool; 2] {
        self.texts.each_ref().map(|text| (0..text.body.len()).any(|row| text.line(row).is_some()))
    }

    fn places(&self) -> [Vec<Option<SourceLine>>; 2] {
        let has_lines = self.has_lines() == [true; 2];
        let mut files: [Vec<&str>; 2] = Default::default();
        let mut places = [0, 1].map(|side| {
            let (text, mut numbers) = (&self.texts[side], HashMap::new());
            let place = |row| {
                let (file, line) = has_lines.then(|| text.line(row))??;
                let number = numbers.entry(file).or_insert_with(|| {
                    files[side].push(file);
                    files[side].len() as u32 - 1
                });
                Some((*number, line))
            };
            (0..text.body.len()).map(place).collect::<Vec<_>>()
        });
        let old_files = self.old_files(&files, &places);
        for (file, _) in places[1].iter_mut().flatten() {
            *file = old_files[*file as usize].unwrap_or(files[0].len() as u32 + *file);
        }
        places
    }

    /// For each new file, the old one with its path, or else its name, or else most of its code.
    fn old_files(
        &self,
        files: &[Vec<&str>; 2],
        places: &[Vec<Option<SourceLine>>; 2],
    ) -> Vec<Option<u32>> {
        let mut shared = BTreeMap::<_, u32>::new();
        for row in &self.alignment.rows {
            if let [Some(old), Some(new)] = row.sides()
                && let (Some(old), Some(new)) = (places[0][old], places[1][new])
            {
                *shared.entry((old.0, new.0)).or_default() += 1;
            }
        }
        let spellings: [fn(&str) -> &str; 2] = [|path| path, file_name];
        let mut candidates = Vec::new();
        for spell in spellings {
            let old: HashMap<_, _> = files[0].iter().map(|path| spell(path)).zip(0..).collect();
            let found = |(path, new): (&&str, u32)| Some((*old.get(spell(path))?, new));
            candidates.extend(files[1].iter().zip(0..).filter_map(found));
        }
        let mut shared = Vec::from_iter(shared);
        shared.sort_by_key(|&(_, rows)| Reverse(rows));
        let (mut old_files, mut is_taken) =
            (vec![None; files[1].len()], vec![false; files[0].len()]);
        for (old, new) in candidates.into_iter().chain(shared.into_iter().map(|pair| pair.0)) {
            if old_files[new as usize].is_none() && !is_taken[old as usize] {
                (old_files[new as usize], is_taken[old as usize]) = (Some(old), true);
            }
        }
        old_files
    }

    fn describe(&self, line: &Line, has_location: bool) -> LineChange {
        let opcodes = |side: usize, rows: &[usize]| {
            let mut counts = BTreeMap::<_, u32>::new();
            let opcodes = rows.iter().filter_map(|&row| self.texts[side].opcode(row));
            opcodes.for_each(|opcode| *counts.entry(opcode).or_default() += 1);
            counts
        };
        let [old, new] = [0, 1].map(|side| opcodes(side, &line.rows[side]));
        // An instruction that only changed its line is no change of code.
        let [lost, gained] = match line.first_change {
            Some(_) => [excess(&old, &new), excess(&new, &old)],
            None => Default::default(),
        };
        let edited = excess(&opcodes(1, &line.edited), &BTreeMap::new());
        let [before, after] = [0, 1].map(|side| {
            self.texts[side].location(*line.rows[side].first().filter(|_| has_location)?)
        });
        let [old_samples, new_samples] =
            [0, 1].map(|side| self.texts[side].samples(line.rows[side].iter().copied()));
        LineChange {
            before,
            after,
            instructions: [old, new].map(|counts| counts.values().sum()).into(),
            message: message([&lost, &gained, &edited], line.rewritten == [true; 2]),
            lost,
            gained,
            edited,
            samples: old_samples.zip(new_samples).map(|both| <[_; 2]>::from(both).into()),
        }
    }
}

#[derive(Clone, Default)]
struct Line {
    rows: [Vec<usize>; 2],
    /// New rows.
    edited: Vec<usize>,
    /// Whether each build has a row on this line that the other has nowhere.
    rewritten: [bool; 2],
    /// A row of the alignment.
    first_change: Option<usize>,
}

/// What one tally has more of than another, the most first.
fn excess(more: &BTreeMap<&str, u32>, less: &BTreeMap<&str, u32>) -> Vec<OpcodeCount> {
    let over = |(&opcode, &count): (&&str, &u32)| {
        let count = count.checked_sub(less.get(opcode).copied().unwrap_or(0))?;
        (count > 0).then(|| OpcodeCount { opcode: opcode.to_owned(), count })
    };
    let mut counts: Vec<_> = more.iter().filter_map(over).collect();
    counts.sort_by_key(|counted| Reverse(counted.count));
    counts
}

fn message(lists: [&[OpcodeCount]; 3], is_rewritten: bool) -> String {
    let [lost, gained, edited] = lists.map(|counts| {
        let shown = if counts.len() > MOST_OPCODES { MOST_OPCODES - 1 } else { counts.len() };
        let named = counts[..shown].iter().map(|at| format!("{} {}", count(at.count), at.opcode));
        let others: u32 = counts[shown..].iter().map(|at| at.count).sum();
        listed(named.chain((others > 0).then(|| format!("{} others", count(others)))), MOST_OPCODES)
    });
    let swap = match (&*lost, &*gained) {
        ("", "") if is_rewritten && edited.is_empty() => {
            "the same opcodes, with other operands or in another order".to_owned()
        }
        ("", "") => String::new(),
        (_, "") => format!("lost {lost}"),
        ("", _) => format!("gained {gained}"),
        _ => format!("{lost} became {gained}"),
    };
    match (&*swap, &*edited) {
        (_, "") => swap,
        ("", _) => format!("{edited} changed"),
        _ => format!("{swap}; {edited} changed"),
    }
}
