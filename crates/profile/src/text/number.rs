//! Numbers as a profiler prints them in any locale, and as a spreadsheet saves them again.

use super::rows::Row;
use crate::{Error, Value};

/// Marks that only ever separate thousands.
const SPACERS: [char; 5] = [' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}'];

/// A count of events. It has no fraction, so any mark before three digits separates thousands.
pub fn count(row: &Row, column: usize) -> Result<u64, Error> {
    let cell = row.cell(column);
    if matches!(cell, "" | "-" | "...") {
        return Ok(0);
    }
    let whole = [".00", ",00", ".0", ",0"].iter().find_map(|zeros| cell.strip_suffix(zeros));
    let digits = ['.', ','].into_iter().find_map(|mark| ungroup(whole.unwrap_or(cell), mark));
    digits.and_then(|digits| digits.parse().ok()).ok_or_else(|| {
        let is_rounded = cell.contains(['E', 'e']) && read(cell, '.', 0).or(read(cell, ',', 0)).is_some();
        row.error(if is_rounded {
            format!(
                "a spreadsheet has rounded a count to `{cell}`. Open the file as the profiler wrote it"
            )
        } else {
            format!("`{cell}` in column {} is not a count", column + 1)
        })
    })
}

/// The digits of `1,234,567`, if `mark` or a spacer stands before every third one or nowhere.
fn ungroup(text: &str, mark: char) -> Option<String> {
    let groups: Vec<_> = text.split(|letter| letter == mark || SPACERS.contains(&letter)).collect();
    let is_regular = match groups[..] {
        [only] => !only.is_empty(),
        [first, ref rest @ ..] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        [] => false,
    };
    let digits = groups.concat();
    if is_regular && digits.bytes().all(|byte| byte.is_ascii_digit()) { Some(digits) } else { None }
}

/// The number times ten to the `power`, if `point` is its decimal mark.
fn read(text: &str, point: char, power: i32) -> Option<Value> {
    let (sign, text) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let whole = ungroup(whole, if point == '.' { ',' } else { '.' })?;
    let exponent = i32::from(exponent.parse::<i16>().ok()?) + power;
    if let ("", "", 0, Ok(integer)) = (sign, fraction, exponent, whole.parse()) {
        return Some(Value::Integer(integer));
    }
    // Scaling the text keeps 14.98 us from becoming 14980.000000000002 ns.
    format!("{sign}{whole}.{fraction}e{exponent}").parse().ok().map(Value::from_number)
}

/// Which mark a file uses for decimals. `1,234` alone does not say, but its neighbours do.
#[derive(Default)]
pub struct Notation {
    /// A number that can only be read with a point, and its line.
    point: Option<(usize, String)>,
    comma: Option<(usize, String)>,
    /// What to take where nothing says.
    is_point_usual: bool,
}

impl Notation {
    pub fn new(is_point_usual: bool) -> Self {
        Self { is_point_usual, ..Self::default() }
    }

    pub fn observe(&mut self, line: usize, cell: &str) {
        if !cell.contains(['.', ',']) {
            return;
        }
        let evidence = match (read(cell, '.', 0), read(cell, ',', 0)) {
            (Some(_), None) => &mut self.point,
            (None, Some(_)) => &mut self.comma,
            _ => return,
        };
        evidence.get_or_insert_with(|| (line, cell.to_owned()));
    }

    /// The number times ten to the `power`, or else the text.
    pub fn value(&self, line: usize, cell: &str, power: i32) -> Result<Value, Error> {
        let (by_point, by_comma) = match (read(cell, '.', power), read(cell, ',', power)) {
            (Some(by_point), Some(by_comma)) if by_point != by_comma => (by_point, by_comma),
            (by_point, by_comma) => {
                return Ok(by_point.or(by_comma).unwrap_or_else(|| Value::Text(cell.into())));
            }
        };
        let why = match (&self.point, &self.comma) {
            (Some(_), None) => return Ok(by_point),
            (None, Some(_)) => return Ok(by_comma),
            (None, None) if self.is_point_usual => return Ok(by_point),
            (None, None) => "no other number shows which mark is for decimals".into(),
            (Some(point), Some(comma)) => format!(
                "the file has both `{}` (line {}) and `{}` (line {})",
                point.1, point.0, comma.1, comma.0
            ),
        };
        let reason = format!(
            "`{cell}` can be read in two ways, since {why}. Open the file as the profiler wrote it"
        );
        Err(Error::Line { line, reason })
    }
}

/// A unit without its prefixes, and the power of ten that they stood for: `Kbyte/us` is `byte/s` and 9.
pub fn base_unit(unit: &str) -> (String, i32) {
    let seconds = |unit: &str| match unit.strip_suffix("second").or(unit.strip_suffix('s'))? {
        "" => Some(0),
        "m" => Some(-3),
        "u" | "µ" => Some(-6),
        "n" => Some(-9),
        _ => None,
    };
    let unprefixed = |unit: &'_ str| -> (String, i32) {
        let prefix = "KMGTP".find(unit.chars().next().unwrap_or(' '));
        match (prefix, unit.get(1..)) {
            (Some(index), Some(base @ ("byte" | "hz" | "Hz"))) => {
                (base.to_ascii_lowercase(), 3 * (index as i32 + 1))
            }
            _ => (unit.to_owned(), 0),
        }
    };
    let Some((over, under)) = unit.split_once('/') else {
        return seconds(unit).map_or_else(|| unprefixed(unit), |power| ("ns".into(), power + 9));
    };
    let (over, up) = unprefixed(over);
    let (under, down) =
        seconds(under).map_or_else(|| unprefixed(under), |power| ("s".into(), power));
    (format!("{over}/{under}"), up - down)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(neighbours: &[&str], cell: &str) -> Result<Value, String> {
        let mut notation = Notation::new(false);
        neighbours.iter().for_each(|cell| notation.observe(1, cell));
        notation.value(2, cell, 0).map_err(|error| error.to_string())
    }

    #[test]
    fn neighbours_settle_what_a_mark_means() {
        assert_eq!(value(&["3,894.20"], "23,749"), Ok(Value::Integer(23749)));
        assert_eq!(value(&["3.894,20"], "23,749"), Ok(Value::Real(23.749)));
        assert_eq!(value(&["0,125"], "23.749"), Ok(Value::Integer(23749)));
        assert_eq!(value(&[], "1 234,5"), Ok(Value::Real(1234.5)));
        assert_eq!(value(&[], "1.3458e+03"), Ok(Value::Real(1345.8)));
        assert_eq!(value(&[], "No-CC"), Ok(Value::Text("No-CC".into())));
        assert!(value(&[], "23,749").unwrap_err().contains("two ways"));
        assert!(value(&["2.61", "2,61"], "23,749").unwrap_err().contains("both `2.61`"));
    }

    #[test]
    fn prefixes_become_powers_of_ten() {
        for (unit, base, power) in [
            ("us", "ns", 3),
            ("msecond", "ns", 6),
            ("s", "ns", 9),
            ("Ghz", "hz", 9),
            ("Kbyte/block", "byte/block", 3),
            ("Gbyte/second", "byte/s", 9),
            ("sector/ns", "sector/s", 9),
            ("%/Kbyte", "%/byte", -3),
            ("sectors", "sectors", 0),
            ("", "", 0),
        ] {
            assert_eq!(base_unit(unit), (base.to_owned(), power));
        }
    }
}
