//! Pairs functions that nothing tells apart but their code, by how large that is.

use std::collections::BTreeSet;

/// Takes the sizes of the old and of the new functions, and returns pairs of positions in them.
pub fn by_size(sizes: [Vec<u64>; 2]) -> Vec<[usize; 2]> {
    let [old, new] = sizes.map(|sizes| {
        let mut sized: Vec<_> = sizes.into_iter().zip(0..).collect();
        sized.sort_unstable();
        sized
    });
    // One edit moves all variants the same way, so their order by size outlasts it.
    if old.len() == new.len() {
        return old.iter().zip(&new).map(|(old, new)| [old.1, new.1]).collect();
    }
    if old.len() < new.len() {
        nearest(&old, &new)
    } else {
        nearest(&new, &old).into_iter().map(|[new, old]| [old, new]).collect()
    }
}

/// How many times larger the larger is.
pub fn ratio(a: u64, b: u64) -> f64 {
    (a.max(b) as f64 + 1.0) / (a.min(b) as f64 + 1.0)
}

/// Gives each of `few` the nearest of `many` that is left, the closest calls first.
fn nearest(few: &[(u64, usize)], many: &[(u64, usize)]) -> Vec<[usize; 2]> {
    let mut left: BTreeSet<_> = many.iter().copied().collect();
    let closest = |left: &BTreeSet<(u64, usize)>, size: u64| {
        let neighbours = [left.range((size, 0)..).next(), left.range(..(size, 0)).next_back()];
        let neighbours = neighbours.into_iter().flatten().copied();
        neighbours.min_by(|a, b| ratio(a.0, size).total_cmp(&ratio(b.0, size)))
    };
    let distance = |size| closest(&left, size).map_or(0.0, |other| ratio(other.0, size));
    let mut order: Vec<_> = few.iter().map(|&(size, at)| (distance(size), size, at)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut pairs = Vec::new();
    for (_, size, position) in order {
        if let Some(other) = closest(&left, size) {
            left.remove(&other);
            pairs.push([position, other.1]);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_numbers_keep_their_order_by_size() {
        assert_eq!(by_size([vec![900, 100], vec![800, 7000]]), [[1, 0], [0, 1]]);
    }

    #[test]
    fn otherwise_the_nearest_pair_first() {
        assert_eq!(by_size([vec![100, 480, 900], vec![400, 500]]), [[1, 1], [2, 0]]);
        assert_eq!(by_size([vec![500], vec![100, 510]]), [[0, 1]]);
    }
}
