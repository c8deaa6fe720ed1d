//! Pairs the functions of two builds by name.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::Plan;
use crate::names::stable_name;
use crate::{Error, Workspace, short_name};

/// A batch is about this much work, so that threads share a large image and the page stays quick.
const BATCH_PAIRS: usize = 64;
const BATCH_BYTES: u64 = 1 << 20;

/// A function of one build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub image: usize,
    pub index: usize,
    /// Mangled.
    pub name: String,
    code_bytes: usize,
}

/// A function of the old build and what it became. One may be missing.
pub type Pair = [Option<Member>; 2];

impl Member {
    pub fn new(image: usize, index: usize, name: &str) -> Self {
        Self { image, index, name: name.to_owned(), code_bytes: 0 }
    }

    /// The functions of one image.
    pub fn all(workspace: &Workspace, image: usize) -> Result<Vec<Self>, Error> {
        let module = workspace.module(image)?;
        let member = |(index, (name, _)): (usize, (&str, bool))| Self {
            code_bytes: module.code_bytes(index).len(),
            ..Self::new(image, index, name)
        };
        Ok(module.names().enumerate().map(member).collect())
    }
}

impl Plan {
    /// Pairs the members of its [`images`](Self::images). The result is ready for [`batches`].
    pub fn pair(&self, workspaces: [&Workspace; 2], members: &[Vec<Member>; 2]) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for shelves in &self.pairings {
            let left = [0, 1].map(|side| {
                let images: HashSet<_> = shelves[side].images.iter().collect();
                members[side].iter().filter(|member| images.contains(&member.image)).collect()
            });
            pairs.extend(Matcher { left, pairs: Vec::new() }.finish(workspaces));
        }
        pairs.sort_by_key(images);
        pairs
    }
}

fn images(pair: &Pair) -> [Option<usize>; 2] {
    pair.each_ref().map(|member| member.as_ref().map(|member| member.image))
}

/// The bytes of code that comparing some pairs reads, and a little for each pair.
pub fn cost(pairs: &[Pair]) -> u64 {
    pairs.iter().flatten().flatten().map(|member| member.code_bytes as u64 + 256).sum()
}

/// Runs of pairs that lie in the same two images.
pub fn batches(mut pairs: &[Pair]) -> impl Iterator<Item = &[Pair]> {
    std::iter::from_fn(move || {
        let (first, mut bytes) = (images(pairs.first()?), 0);
        let fits = |pair: &&Pair| {
            let has_room = bytes < BATCH_BYTES;
            bytes += cost(std::slice::from_ref(pair));
            has_room && images(pair) == first
        };
        let batch;
        (batch, pairs) = pairs.split_at(pairs.iter().take(BATCH_PAIRS).take_while(fits).count());
        Some(batch)
    })
}

struct Matcher<'a> {
    left: [Vec<&'a Member>; 2],
    pairs: Vec<[&'a Member; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Repeats {
    Wait,
    InOrder,
}

impl<'a> Matcher<'a> {
    fn finish(mut self, workspaces: [&Workspace; 2]) -> Vec<Pair> {
        let path = |side: usize, member: &Member| &workspaces[side].images()[member.image].member;
        self.by(Repeats::Wait, |_, member| Some(stable_name(&member.name)));
        // Several images can hold one name. Each is then taken to stay with its neighbours.
        let successors: HashMap<_, _> =
            self.pairs.iter().map(|[old, new]| (old.image, new.image)).collect();
        self.by(Repeats::InOrder, |side, member| {
            let image = if side == 0 { *successors.get(&member.image)? } else { member.image };
            Some((image, stable_name(&member.name)))
        });
        self.by(Repeats::InOrder, |side, member| Some((path(side, member), &member.name)));
        self.by(Repeats::InOrder, |side, at| Some((path(side, at), stable_name(&at.name))));
        self.by(Repeats::InOrder, |_, member| Some(stable_name(&member.name)));
        // A function whose parameters changed is still the same function.
        self.by(Repeats::Wait, |_, member| Some(short_name(&stable_name(&member.name))));

        let both = self.pairs.iter().map(|pair| pair.map(Some));
        let removed = self.left[0].iter().map(|&old| [Some(old), None]);
        let added = self.left[1].iter().map(|&new| [None, Some(new)]);
        both.chain(removed).chain(added).map(|pair| pair.map(Option::<&Member>::cloned)).collect()
    }

    /// Pairs those that are left and have the same key.
    fn by<K: Hash + Eq>(&mut self, repeats: Repeats, key: impl Fn(usize, &'a Member) -> Option<K>) {
        if self.left.iter().any(Vec::is_empty) {
            return;
        }
        let mut groups = HashMap::<K, [VecDeque<usize>; 2]>::new();
        for (side, members) in self.left.iter().enumerate() {
            for (position, member) in members.iter().enumerate() {
                if let Some(key) = key(side, member) {
                    groups.entry(key).or_default()[side].push_back(position);
                }
            }
        }
        let is_clear = |[old, new]: &[VecDeque<usize>; 2]| {
            repeats == Repeats::InOrder || (old.len() == 1 && new.len() == 1)
        };
        let groups = groups.into_values().filter(is_clear);
        let mut found: Vec<_> = groups.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
        found.sort_unstable();
        let mut left =
            std::mem::take(&mut self.left).map(|all| Vec::from_iter(all.into_iter().map(Some)));
        for (old, new) in found {
            self.pairs.extend(left[0][old].take().zip(left[1][new].take()).map(<[_; 2]>::from));
        }
        self.left = left.map(|members| members.into_iter().flatten().collect());
    }
}
