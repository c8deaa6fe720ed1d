//! The pairs of functions that are compared, in batches.

use std::collections::HashSet;

use cubinscope_api::Identity;

use super::Plan;
use crate::identity;

/// A batch is about this much work, so that threads share a large image and the page stays quick.
const BATCH_PAIRS: usize = 64;
const BATCH_BYTES: u64 = 1 << 20;
/// What a function costs to compare besides its code, in bytes of code.
const FUNCTION_COST: u64 = 256;

/// A function of the old build and what it became. One may be missing.
pub type Pair = [Option<Identity>; 2];

impl Plan {
    /// Pairs the functions of its [`images`](Self::images). The result is ready for [`batches`].
    pub fn pair(&self, identities: &[Vec<Identity>; 2]) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for targets in &self.pairings {
            let [old, new] = [0, 1].map(|side| {
                let images: HashSet<_> = targets[side].images.iter().collect();
                Vec::from_iter(
                    identities[side].iter().filter(|function| images.contains(&function.image)),
                )
            });
            let pairing = identity::pair([&old, &new]);
            for [before, after] in pairing.pairs {
                pairs.push([Some(old[before].clone()), Some(new[after].clone())]);
            }
            let [removed, added] = pairing.unpaired;
            pairs.extend(removed.into_iter().map(|before| [Some(old[before].clone()), None]));
            pairs.extend(added.into_iter().map(|after| [None, Some(new[after].clone())]));
        }
        pairs.sort_by_key(images);
        pairs
    }
}

fn images(pair: &Pair) -> [Option<usize>; 2] {
    pair.each_ref().map(|function| function.as_ref().map(|function| function.image))
}

/// The bytes of code that comparing some pairs reads, and a little for each pair.
pub fn cost(pairs: &[Pair]) -> u64 {
    pairs.iter().flatten().flatten().map(|function| function.size + FUNCTION_COST).sum()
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
