//! The opcodes that each source line gained and lost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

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
        let group_of = |side: usize, row: usize| {
            places[side][row].map_or(pairs.len(), |place| groups[side][&place])
        };
        let mut lines = vec![Line::default(); pairs.len() + 1];
        let mut kept = Vec::from_iter(
            self.alignment.moves.iter().map(|&(old, new)| [old, new].map(|row| row as usize)),
        );
        for (index, row) in self.alignment.rows.iter().enumerate() {
            if let (false, [Some(old), Some(new)]) = (row.is_change(), row.sides()) {
                kept.push([old, new]);
            }
            for (side, at) in row.sides().into_iter().enumerate() {
                let Some(at) = at else { continue };
                let line = &mut lines[group_of(side, at)];
                line.rows[side].push(at);
                if let Some(opcode) = self.texts[side].opcode(at) {
                    *line.opcodes[side].entry(opcode).or_default() += 1;
                }
                if row.is_change() {
                    line.first_change.get_or_insert(index);
                    let is_edited = matches!(row, Row::Paired { .. });
                    if is_edited && side == 1 {
                        line.edited.push(at);
                    }
                    line.rewritten[side] |= !is_edited && !self.is_moved[side][at];
                }
            }
        }
        for [old, new] in kept {
            if let Some(opcode) = self.texts[1].opcode(new) {
                self.set_aside_if_moved(
                    &mut lines,
                    opcode,
                    [(group_of(0, old), old), (group_of(1, new), new)],
                );
            }
        }
        let change = |(group, line): (usize, &Line)| {
            let change = self.describe(line, group < pairs.len());
            let has_samples = change.samples.is_some_and(|at| at.before.max(at.after) > 0);
            (has_samples || !change.message.is_empty()).then_some((change, line.first_change))
        };
        lines.iter().enumerate().filter_map(change).collect()
    }

    /// An instruction that both builds have is neither lost nor gained, if it left a line that is short of
    /// its opcode for one that has more. Each end is a position in `lines` and a row.
    fn set_aside_if_moved<'a>(
        &'a self,
        lines: &mut [Line<'a>],
        opcode: &'a str,
        ends: [(usize, usize); 2],
    ) {
        let has_excess = |side: usize| {
            let [own, other] =
                [side, 1 - side].map(|at| lines[ends[side].0].opcodes[at].get(opcode).copied());
            own > other.or(Some(0))
        };
        if !has_excess(0) || !has_excess(1) {
            return;
        }
        for side in [0, 1] {
            let line = &mut lines[ends[side].0];
            *line.opcodes[side].entry(opcode).or_default() -= 1;
            *line.moved[side].entry(opcode).or_default() += 1;
            line.other_ends[side].insert(self.texts[1 - side].line(ends[1 - side].1));
        }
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
                let (file, line) = text.line(row).filter(|_| has_lines)?;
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
        let [old, new] = &line.opcodes;
        // An instruction that only changed its line is no change of code.
        let [lost, gained] = match line.first_change {
            Some(_) => [excess(old, new), excess(new, old)],
            None => Default::default(),
        };
        let mut edited = Tally::new();
        for opcode in line.edited.iter().filter_map(|&row| self.texts[1].opcode(row)) {
            *edited.entry(opcode).or_default() += 1;
        }
        let edited = excess(&edited, &Tally::new());
        let [before, after] = [0, 1].map(|side| {
            self.texts[side].location(*line.rows[side].first().filter(|_| has_location)?)
        });
        let [old_samples, new_samples] =
            [0, 1].map(|side| self.texts[side].samples(line.rows[side].iter().copied()));
        let mut message = message([&lost, &gained, &edited], line.rewritten == [true; 2]);
        if line.first_change.is_some() {
            let file = after.as_ref().or(before.as_ref()).map(|location| location.file.as_str());
            let clauses =
                [Some(message), line.moves(0, file), line.moves(1, file)].into_iter().flatten();
            message = clauses.filter(|clause| !clause.is_empty()).collect::<Vec<_>>().join("; ");
        }
        let instructions =
            |side: usize| line.opcodes[side].values().chain(line.moved[side].values()).sum();
        LineChange {
            before,
            after,
            instructions: [0, 1].map(instructions).into(),
            message,
            lost,
            gained,
            edited,
            samples: old_samples.zip(new_samples).map(|both| <[_; 2]>::from(both).into()),
        }
    }
}

/// How often each opcode occurs.
type Tally<'a> = BTreeMap<&'a str, u32>;

#[derive(Clone, Default)]
struct Line<'a> {
    rows: [Vec<usize>; 2],
    /// Of each build's rows, without those that moved.
    opcodes: [Tally<'a>; 2],
    /// What left for other lines, and what came from them.
    moved: [Tally<'a>; 2],
    /// Those other lines.
    other_ends: [BTreeSet<Option<(&'a str, u32)>>; 2],
    /// New rows.
    edited: Vec<usize>,
    /// Whether each build has a row on this line that the other has nowhere.
    rewritten: [bool; 2],
    /// A row of the alignment.
    first_change: Option<usize>,
}

impl Line<'_> {
    /// `2 LDL moved to line 6` for side 0, and `2 LDL moved here from line 4` for side 1.
    fn moves(&self, side: usize, own_file: Option<&str>) -> Option<String> {
        let place = match Vec::from_iter(&self.other_ends[side])[..] {
            [] => return None,
            [&Some((file, line))] if Some(file) == own_file => format!("line {line}"),
            [&Some((file, line))] => format!("{}:{line}", file_name(file)),
            _ => "other lines".to_owned(),
        };
        let opcodes = in_words(&excess(&self.moved[side], &Tally::new()));
        Some(format!("{opcodes} moved {} {place}", ["to", "here from"][side]))
    }
}

/// What one tally has more of than another, the most first.
fn excess(more: &Tally, less: &Tally) -> Vec<OpcodeCount> {
    let over = |(&opcode, &count): (&&str, &u32)| {
        let count = count.checked_sub(less.get(opcode).copied().unwrap_or(0))?;
        (count > 0).then(|| OpcodeCount { opcode: opcode.to_owned(), count })
    };
    let mut counts: Vec<_> = more.iter().filter_map(over).collect();
    counts.sort_by_key(|counted| Reverse(counted.count));
    counts
}

fn in_words(counts: &[OpcodeCount]) -> String {
    let shown = if counts.len() > MOST_OPCODES { MOST_OPCODES - 1 } else { counts.len() };
    let mut parts = Vec::from_iter(
        counts[..shown].iter().map(|at| format!("{} {}", count(at.count), at.opcode)),
    );
    let others: u32 = counts[shown..].iter().map(|at| at.count).sum();
    if others > 0 {
        parts.push(format!("{} others", count(others)));
    }
    listed(parts.into_iter(), MOST_OPCODES)
}

fn message(lists: [&[OpcodeCount]; 3], is_rewritten: bool) -> String {
    let [lost, gained, edited] = lists.map(in_words);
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
