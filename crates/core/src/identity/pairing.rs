//! Pairs the functions of two builds: by name, then equal code, configuration, place and likeness.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use cubinscope_api::Identity;

use super::likeness;
use crate::names::{short_name, stable_name};

/// Code that grew or shrank by more than this may as well be another variant's.
const CLOSE_RATIO: f64 = 1.25;

/// Positions in the old and the new functions.
#[derive(Debug, Default, PartialEq)]
pub struct Pairing {
    pub pairs: Vec<[usize; 2]>,
    /// The old functions that are gone, and the new ones that were added.
    pub unpaired: [Vec<usize>; 2],
    /// For a new function whose pair is a guess, the other old ones that it may be.
    pub rivals: HashMap<usize, Vec<usize>>,
}

/// Takes the functions of one architecture of each build. Their order plays no part.
pub fn pair(functions: [&[&Identity]; 2]) -> Pairing {
    let names = functions.map(|all| all.iter().map(|it| stable_name(&it.name)).collect::<Vec<_>>());
    let unpaired = functions.map(|all| (0..all.len()).collect());
    let mut matcher =
        Matcher { functions, names: &names, pairing: Pairing { unpaired, ..Pairing::default() } };
    matcher.by(Repeats::Wait, |it| Some(it.name));

    let build = |it: &Candidate| (it.identity.options.clone(), it.identity.dynamic_shared);
    matcher.by(Repeats::Alike, |it| Some((it.name, it.identity.digest?, build(&it), it.place())));
    matcher.by(Repeats::Alike, |it| Some((it.name, it.identity.digest?, build(&it))));
    matcher.by(Repeats::Alike, |it| Some((it.name, it.identity.digest?)));
    matcher.by(Repeats::Wait, |it| Some((it.name, it.identity.options.as_ref()?, build(&it).1)));
    matcher.by(Repeats::Alike, |it| Some((it.name, it.identity.options.as_ref()?)));

    // A static kernel is in many images under one name. Each stays with its neighbours.
    let mut successors = HashMap::new();
    for &[old, new] in &matcher.pairing.pairs {
        successors.entry(functions[0][old].image).or_insert(functions[1][new].image);
    }
    matcher.by(Repeats::Wait, |it| {
        let image = it.identity.image;
        Some((it.name, if it.is_old { *successors.get(&image)? } else { image }))
    });
    matcher.by(Repeats::Wait, |it| Some((it.name, it.place())));
    matcher.by(Repeats::Wait, |it| Some((it.name, it.identity.source_name.as_ref()?)));
    matcher.by(Repeats::Wait, |it| Some((&it.identity.name, &it.identity.member)));
    matcher.by(Repeats::Alike, |it| Some((it.name, &it.identity.member)));
    matcher.by(Repeats::Alike, |it| Some(it.name));
    // A function whose parameters changed is still the same function.
    matcher.by(Repeats::Wait, |it| Some(short_name(it.name)));
    matcher.pairing
}

struct Matcher<'a> {
    functions: [&'a [&'a Identity]; 2],
    names: &'a [Vec<Cow<'a, str>>; 2],
    pairing: Pairing,
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    identity: &'a Identity,
    /// Without what changes from build to build.
    name: &'a str,
    is_old: bool,
}

impl<'a> Candidate<'a> {
    fn place(self) -> [Option<&'a str>; 2] {
        [self.identity.member.as_deref(), self.identity.source_name.as_deref()]
    }
}

/// What to do when several functions of a build have one key.
#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    /// Leave them to a later key.
    Wait,
    /// Pair them by likeness.
    Alike,
}

impl<'a> Matcher<'a> {
    /// Pairs those that are left and have the same key.
    fn by<K: Hash + Eq>(&mut self, repeats: Repeats, key: impl Fn(Candidate<'a>) -> Option<K>) {
        if self.pairing.unpaired.iter().any(Vec::is_empty) {
            return;
        }
        let mut groups = HashMap::<K, [Vec<usize>; 2]>::new();
        for (side, positions) in self.pairing.unpaired.iter().enumerate() {
            for &position in positions {
                let (identity, name) =
                    (self.functions[side][position], &self.names[side][position]);
                if let Some(key) = key(Candidate { identity, name, is_old: side == 0 }) {
                    groups.entry(key).or_default()[side].push(position);
                }
            }
        }
        let mut found = Vec::new();
        for group in groups.into_values() {
            match (&group[0][..], &group[1][..]) {
                (&[old], &[new]) => found.push([old, new]),
                _ if repeats == Repeats::Alike => found.extend(self.pair_alike(&group)),
                _ => {}
            }
        }
        found.sort_unstable();
        for (side, positions) in self.pairing.unpaired.iter_mut().enumerate() {
            let mut is_paired = vec![false; self.functions[side].len()];
            for pair in &found {
                is_paired[pair[side]] = true;
            }
            positions.retain(|&position| !is_paired[position]);
        }
        self.pairing.pairs.extend(found);
    }

    fn pair_alike(&mut self, group: &[Vec<usize>; 2]) -> Vec<[usize; 2]> {
        let size = |side: usize, position: usize| self.functions[side][position].size;
        let sizes = [0, 1].map(|side| group[side].iter().map(|&at| size(side, at)).collect());
        let pairs = likeness::by_size(sizes).into_iter();
        let pairs: Vec<_> = pairs.map(|[old, new]| [group[0][old], group[1][new]]).collect();
        if group[0].len() != group[1].len() {
            for &[old, new] in &pairs {
                if likeness::ratio(size(0, old), size(1, new)) > CLOSE_RATIO {
                    self.pairing.rivals.insert(new, group[0].clone());
                }
            }
        }
        pairs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is `NAME DIGEST SIZE [OPTIONS]`, in an image of its own.
    fn build(functions: &[&str]) -> Vec<Identity> {
        let identity = |(image, text): (usize, &&str)| {
            let words: Vec<_> = text.split(' ').collect();
            Identity {
                image,
                name: words[0].into(),
                digest: words[1].parse().ok(),
                size: words[2].parse().unwrap(),
                options: words.get(3).map(|&options| options.into()),
                ..Identity::default()
            }
        };
        functions.iter().enumerate().map(identity).collect()
    }

    fn pairs(old: &[&str], new: &[&str]) -> Vec<[usize; 2]> {
        let (old, new) = (build(old), build(new));
        let mut pairs = pair([&Vec::from_iter(&old), &Vec::from_iter(&new)]).pairs;
        pairs.sort_unstable();
        pairs
    }

    #[test]
    fn equal_code_comes_before_likeness() {
        assert_eq!(pairs(&["k 1 100", "k 2 110"], &["k 3 90", "k 1 100"]), [[0, 1], [1, 0]]);
    }

    #[test]
    fn configuration_comes_before_likeness() {
        let (old, new) = (["k 1 100 w4", "k 2 200 w8"], ["k 3 100 w8", "k 4 200 w4"]);
        assert_eq!(pairs(&old, &new), [[0, 1], [1, 0]]);
    }

    #[test]
    fn order_plays_no_part() {
        assert_eq!(pairs(&["k 1 100", "k 2 900"], &["k 3 950", "k 4 120"]), [[0, 1], [1, 0]]);
    }

    #[test]
    fn versions_of_cub_and_changed_parameters_do_not_count() {
        let old = ["_ZN3cub25CUB_200400_750_800_900_NS11EmptyKernelIvEEvv 1 9", "_Z1ki 2 9"];
        let new = ["_Z1kf 3 9", "_ZN3cub17CUB_200800_900_NS11EmptyKernelIvEEvv 4 9"];
        assert_eq!(pairs(&old, &new), [[0, 1], [1, 0]]);
    }
}
