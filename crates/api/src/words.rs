//! Numbers and names as a reader sees them.

use std::borrow::Cow;

/// `12,345`
pub fn count(number: impl Into<u64>) -> String {
    let mut text = number.into().to_string();
    for position in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// `1 kernel`, `2 kernels`
pub fn counted(number: u32, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// `4,096 B`: exact, for sizes that are compared with limits.
pub fn exact_bytes(bytes: impl Into<u64>) -> String {
    format!("{} B", count(bytes))
}

/// `41.3 MB`: rounded, for sizes of files.
pub fn size(bytes: u64) -> String {
    let units = [(1_000_000_000, "GB"), (1_000_000, "MB"), (1_000, "kB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) => {
            let tenths = bytes.saturating_add(unit / 20) / (unit / 10);
            format!("{}.{} {name}", tenths / 10, tenths % 10)
        }
        None => exact_bytes(bytes),
    }
}

/// `63%`, rounded half up.
pub fn percent(part: u64, whole: u64) -> String {
    let (part, whole) = (u128::from(part), u128::from(whole));
    format!("{}%", (200 * part + whole) / (2 * whole).max(1))
}

/// `14.2 µs`
pub fn duration(ns: u64) -> String {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    match units.into_iter().find(|&(unit, _)| ns as f64 >= unit) {
        Some((unit, name)) => format!("{} {name}", three_digits(ns as f64 / unit)),
        None => format!("{ns} ns"),
    }
}

fn three_digits(number: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&limit| number < limit).count();
    format!("{number:.decimals$}")
}

/// `41.2%`. A part that is there never shows as none.
pub fn share(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        percent if part > 0 && percent < 0.05 => "<0.1%".into(),
        percent => format!("{percent:.1}%"),
    }
}

/// `64 × 64`, without the ones at the end.
pub fn dimensions(sizes: [u64; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    sizes[..=used].iter().map(|&size| count(size)).collect::<Vec<_>>().join(" × ")
}

/// `1,234.57`, or `0.0123` for a small one.
pub fn decimal(number: f64) -> String {
    if !number.is_finite() {
        "undefined".into()
    } else if (0.1..1e15).contains(&number) {
        let hundredths = (number * 100.0).round() as u64;
        format!("{}.{:02}", count(hundredths / 100), hundredths % 100)
    } else {
        format!("{number:.4}")
    }
}

/// `a, b and c`, or with `most` at 2, `a, b and 1 more`.
pub fn listed(mut items: impl Iterator<Item = String>, most: usize) -> String {
    let mut shown: Vec<_> = items.by_ref().take(most).collect();
    let left = items.count() as u64;
    let last = if left > 0 { Some(format!("{} more", count(left))) } else { shown.pop() };
    let last = last.unwrap_or_default();
    if shown.is_empty() { last } else { format!("{} and {last}", shown.join(", ")) }
}

/// The last component of a recorded path, which may be from Windows.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Spells out what could steer a terminal: control characters but the tab, and the marks that break a
/// line or change the direction of what follows.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |letter: char| {
        (letter.is_control() && letter != '\t')
            || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}')
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // Without an early exit this loop is vectorised.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(steers) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len());
    for letter in text.chars() {
        if steers(letter) {
            spelled.extend(letter.escape_default());
        } else {
            spelled.push(letter);
        }
    }
    spelled.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short() {
        let durations = [999, 1_000, 14_208, 99_960, 2_044_896].map(duration);
        assert_eq!(durations, ["999 ns", "1.00 µs", "14.2 µs", "100 µs", "2.04 ms"]);
        assert_eq!([share(0, 0), share(1, 10_000), share(1, 3)], ["0.0%", "<0.1%", "33.3%"]);
        assert_eq!([[1, 1, 1], [4096, 1, 1], [1, 8, 1]].map(dimensions), ["1", "4,096", "1 × 8"]);
        assert_eq!([1234.567, 0.01234, f64::NAN].map(decimal), ["1,234.57", "0.0123", "undefined"]);
    }

    #[test]
    fn digits_are_grouped_and_sizes_rounded() {
        assert_eq!([999_u32, 1000, 1_234_567].map(count), ["999", "1,000", "1,234,567"]);
        assert_eq!(
            [999, 1049, 1050, 41_260_000].map(size),
            ["999 B", "1.0 kB", "1.1 kB", "41.3 MB"]
        );
    }
}
