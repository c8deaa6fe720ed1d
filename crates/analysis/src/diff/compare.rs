//! Judges each pair of aligned rows.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::align::{Pair, align};
use super::body::Mention;
use super::{Body, Digest, Field, Fields};

/// The noise that counts as a change. By default none does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strictness {
    pub addresses: bool,
    pub labels: bool,
    pub scheduling: bool,
    pub registers: bool,
}

/// One row of a side-by-side listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// Two builds of one instruction. It is unchanged if no field is marked.
    Paired { old: u32, new: u32, marks: Fields },
    /// What was removed, beside what was added.
    Unpaired { old: Option<u32>, new: Option<u32> },
}

impl Row {
    pub fn is_change(self) -> bool {
        !matches!(self, Self::Paired { marks, .. } if marks.is_empty())
    }

    /// The old row and the new row.
    pub fn sides(self) -> [Option<usize>; 2] {
        match self {
            Self::Paired { old, new, .. } => [Some(old), Some(new)],
            Self::Unpaired { old, new } => [old, new],
        }
        .map(|row| row.map(|row| row as usize))
    }
}

/// Two bodies side by side. Every row of each is in it once, in order.
pub struct Alignment {
    pub rows: Vec<Row>,
    /// An unpaired old row and an unpaired new row that compute the same from the same.
    pub moves: Vec<(u32, u32)>,
    /// Whether renamed registers were counted because some of the data flow is unknown.
    pub distrusts_renaming: bool,
}

impl Alignment {
    pub fn changes(&self) -> usize {
        changes(&self.rows)
    }
}

fn changes(rows: &[Row]) -> usize {
    rows.iter().filter(|row| row.is_change()).count()
}

/// Tries a few alignments and keeps the one with the fewest changes. Any of them shows every change.
pub fn compare(old: &Body, new: &Body, strictness: Strictness) -> Alignment {
    let shapes = [old.shapes(), new.shapes()];
    let lineages = [old.lineages(&shapes[0]), new.lineages(&shapes[1])];
    let by_mnemonic = [old.mnemonics(), new.mnemonics()];
    let [by_shape, by_lineage] = [&shapes, &lineages].map(|[old, new]| [&old[..], &new[..]]);
    let passes = [by_lineage, by_shape, by_mnemonic];
    let mut attempts = vec![&passes[1..], &passes[..]];
    if by_mnemonic[0] == by_mnemonic[1] {
        attempts.insert(0, &passes[2..]);
    }

    let lenient = Judge { old, new, strictness: Strictness::default() };
    let unavoidable = old.len().abs_diff(new.len()).max(1);
    let mut best: Option<(usize, Vec<Pair>, Vec<Row>)> = None;
    for passes in attempts {
        let pairs = align(passes);
        let rows = lenient.rows(&pairs);
        let count = changes(&rows);
        if best.as_ref().is_none_or(|best| count < best.0) {
            best = Some((count, pairs, rows));
        }
        if count <= unavoidable {
            break;
        }
    }
    let (count, pairs, mut rows) = best.unwrap_or_default();

    let is_unproven = count == 0 && (old.is_unsure || new.is_unsure) && !strictness.registers;
    let strictness = Strictness { registers: strictness.registers || is_unproven, ..strictness };
    if strictness != lenient.strictness {
        rows = Judge { strictness, ..lenient }.rows(&pairs);
    }
    let names_differ = |&(at_old, at_new): &Pair| {
        let names = |body: &Body, row: u32| -> Vec<u32> {
            body.mentions(row as usize).iter().map(|mention| mention.name).collect()
        };
        names(old, at_old) != names(new, at_new)
    };
    let distrusts_renaming = is_unproven && pairs.iter().any(names_differ);
    Alignment { moves: moves(&rows, by_lineage), rows, distrusts_renaming }
}

fn moves(rows: &[Row], lineages: [&[Digest]; 2]) -> Vec<(u32, u32)> {
    let unpaired = || rows.iter().filter(|row| matches!(row, Row::Unpaired { .. }));
    let mut added = HashMap::<Digest, VecDeque<u32>>::new();
    for new in unpaired().filter_map(|row| row.sides()[1]) {
        added.entry(lineages[1][new]).or_default().push_back(new as u32);
    }
    let moved = |old: usize| Some((old as u32, added.get_mut(&lineages[0][old])?.pop_front()?));
    unpaired().filter_map(|row| row.sides()[0]).filter_map(moved).collect()
}

struct Judge<'a> {
    old: &'a Body,
    new: &'a Body,
    strictness: Strictness,
}

impl Judge<'_> {
    fn rows(&self, pairs: &[Pair]) -> Vec<Row> {
        let unlike: Vec<_> = pairs.iter().map(|&pair| self.unlike_fields(pair)).collect();
        let renaming = self.renaming(pairs, &unlike);
        let mut rows = Vec::with_capacity(self.old.len().max(self.new.len()));
        let mut from = (0, 0);
        for (&(old, new), &unlike) in pairs.iter().zip(&unlike) {
            push_unpaired(&mut rows, from, (old, new));
            let mut marks = unlike;
            for (before, after) in self.mentions((old, new), unlike) {
                let keeps_name = self.strictness.registers || before.is_pinned || after.is_pinned;
                if renaming[before.value as usize] != Some(after.value)
                    || (keeps_name && before.name != after.name)
                {
                    marks.insert(before.field);
                }
            }
            let targets = [(self.old, old), (self.new, new)].map(|(body, row)| {
                body.targets(row as usize).iter().filter(move |target| !unlike.has(target.0))
            });
            let [before, after] = targets;
            for (&(field, before), &(_, after)) in before.zip(after) {
                // Two places correspond if the same pairs lie before them.
                let earlier = pairs.partition_point(|pair| pair.0 < before);
                if earlier != pairs.partition_point(|pair| pair.1 < after) {
                    marks.insert(field);
                }
            }
            rows.push(Row::Paired { old, new, marks });
            from = (old + 1, new + 1);
        }
        push_unpaired(&mut rows, from, (self.old.len() as u32, self.new.len() as u32));
        rows
    }

    /// The fields that differ in more than their registers and targets.
    fn unlike_fields(&self, (old, new): Pair) -> Fields {
        let (old, new) = (self.old.fields(old as usize), self.new.fields(new as usize));
        let unlike = (0..old.len().max(new.len())).filter(|&at| old.get(at) != new.get(at));
        let Strictness { addresses, labels, scheduling, .. } = self.strictness;
        let ignored = u64::from(!addresses) << Field::ADDRESS.index()
            | u64::from(!labels) << Field::LABEL.index()
            | u64::from(!scheduling) << Field::SCHEDULE.index();
        Fields(unlike.fold(0, |fields, at| fields | 1 << at) & !ignored)
    }

    /// Fields that are alike have equally many registers, in the same roles.
    fn mentions(&self, pair: Pair, unlike: Fields) -> impl Iterator<Item = (&Mention, &Mention)> {
        let is_comparable = move |mention: &&Mention| !unlike.has(mention.field);
        let old = self.old.mentions(pair.0 as usize).iter().filter(is_comparable);
        old.zip(self.new.mentions(pair.1 as usize).iter().filter(is_comparable))
    }

    /// For each old value, the new one that it most often stands beside. No two get the same.
    fn renaming(&self, pairs: &[Pair], unlike: &[Fields]) -> Vec<Option<u32>> {
        let mut votes = Vec::with_capacity(self.old.mentions.len());
        for (&pair, &unlike) in pairs.iter().zip(unlike) {
            votes.extend(self.mentions(pair, unlike).map(|(old, new)| {
                // In a tie, blame the operand whose name changed, and else the reader.
                let weight = 2 + 2 * u32::from(old.name == new.name) + u32::from(old.writes);
                ((old.value, new.value), weight)
            }));
        }
        votes.sort_unstable_by_key(|&((old, new), _)| u64::from(old) << 32 | u64::from(new));
        votes.dedup_by(|later, first| {
            let is_same = later.0 == first.0;
            first.1 = first.1.saturating_add(if is_same { later.1 } else { 0 });
            is_same
        });
        votes.sort_by_key(|vote| Reverse(vote.1));
        let values = |body: &Body| {
            body.mentions.iter().map(|mention| mention.value as usize + 1).max().unwrap_or(0)
        };
        let (mut renaming, mut is_taken) =
            (vec![None; values(self.old)], vec![false; values(self.new)]);
        for ((old, new), _) in votes {
            if renaming[old as usize].is_none() && !is_taken[new as usize] {
                (renaming[old as usize], is_taken[new as usize]) = (Some(new), true);
            }
        }
        renaming
    }
}

fn push_unpaired(rows: &mut Vec<Row>, from: Pair, to: Pair) {
    let (mut removed, mut added) = (from.0..to.0, from.1..to.1);
    let count = removed.len().max(added.len());
    rows.extend((0..count).map(|_| Row::Unpaired { old: removed.next(), new: added.next() }));
}
