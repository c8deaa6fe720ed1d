//! Suggests names when a search finds none.

/// Up to `most` of the names, those that contain something closest to `wanted` first.
pub fn near_matches<'a>(
    wanted: &str,
    names: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Vec<&'a str> {
    let wanted = &wanted.as_bytes()[..wanted.len().min(64)];
    let mut ranked: Vec<_> =
        names.into_iter().map(|name| (edits_to_occur(wanted, name), name.len(), name)).collect();
    ranked.sort_unstable();
    ranked.dedup();
    ranked.into_iter().take(most).map(|(_, _, name)| name).collect()
}

/// The fewest edits that make `wanted` a part of `name`, ignoring case.
fn edits_to_occur(wanted: &[u8], name: &str) -> usize {
    let mut column: Vec<usize> = (0..=wanted.len()).collect();
    let mut best = wanted.len();
    for letter in name.bytes().take(512) {
        let mut diagonal = 0;
        for (row, other) in wanted.iter().enumerate() {
            let replace = diagonal + usize::from(!letter.eq_ignore_ascii_case(other));
            diagonal = column[row + 1];
            column[row + 1] = replace.min(diagonal + 1).min(column[row] + 1);
        }
        best = best.min(column[wanted.len()]);
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misspelt_name_comes_first() {
        assert_eq!(
            near_matches("Tranpsose", ["saxpy", "reduce", "ns::transpose<float>"], 1),
            ["ns::transpose<float>"]
        );
    }
}
