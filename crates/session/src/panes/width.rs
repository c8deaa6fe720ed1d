//! How many characters a pane asks for. A few long rows wrap, so that they do not cramp the other panes.

use std::ops::RangeInclusive;

const MEASURED_ROWS: usize = 500;
const FITTING_PERCENT: usize = 90;

/// What nearly all of the first rows need, within bounds.
pub(super) fn usual(lengths: impl Iterator<Item = usize>, bounds: RangeInclusive<u8>) -> u8 {
    let mut rows_by_length = [0; u8::MAX as usize + 1];
    let mut rows = 0;
    for length in lengths.take(MEASURED_ROWS) {
        rows_by_length[length.clamp((*bounds.start()).into(), (*bounds.end()).into())] += 1;
        rows += 1;
    }
    let mut fitting = 0;
    for letters in bounds.clone() {
        fitting += rows_by_length[usize::from(letters)];
        if fitting * 100 >= rows * FITTING_PERCENT {
            return letters;
        }
    }
    *bounds.end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_row_in_ten_may_wrap() {
        let lengths = [20, 20, 20, 20, 20, 20, 20, 31, 35, 900];
        assert_eq!(usual(lengths.into_iter(), 30..=40), 35);
        assert_eq!(usual(lengths.into_iter(), 30..=32), 32);
        assert_eq!(usual([].into_iter(), 30..=40), 30);
    }
}
