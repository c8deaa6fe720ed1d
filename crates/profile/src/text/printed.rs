//! Values as Nsight Compute prints them, in a CSV or in text.

use std::collections::HashSet;

use super::number::{self, Notation};
use crate::{Error, Launch, Measurements, Metric, metric};

/// A metric as it was printed. What its value means is known once all of them have been seen.
pub struct Printed {
    launch: usize,
    line: usize,
    name: String,
    unit: String,
    pub value: String,
}

impl Printed {
    pub fn new(launch: usize, line: usize, [name, unit, value]: [&str; 3]) -> Self {
        Self { launch, line, name: name.into(), unit: unit.into(), value: value.into() }
    }

    /// The value without the list that `--print-metric-instances` puts after it.
    fn total(&self) -> &str {
        match self.value.split_once(" (") {
            Some((total, _)) if total.starts_with(|letter: char| letter.is_ascii_digit()) => total,
            _ => &self.value,
        }
    }
}

/// Gives each launch its metrics, in base units. Several sections can show the same one.
pub fn read_all(
    values: &[Printed],
    mut notation: Notation,
    launches: &mut [(Launch, Measurements)],
) -> Result<(), Error> {
    for printed in values {
        notation.observe(printed.line, printed.total());
    }
    let mut seen = HashSet::new();
    for printed in values {
        let (unit, power) = number::base_unit(&printed.unit);
        let (name, label) = metric::name_and_label(&printed.name, &unit);
        let is_blank = name.is_empty() || matches!(printed.total(), "" | "no data" | "n/a");
        if is_blank || !metric::is_measurement(name) || !seen.insert((printed.launch, name)) {
            continue;
        }
        let value = notation.value(printed.line, printed.total(), power)?;
        let (launch, measurements) = &mut launches[printed.launch];
        if name == metric::DURATION && unit == "ns" {
            launch.duration_ns = value.number();
        }
        measurements.metrics.push(Metric {
            name: name.to_owned(),
            value,
            printed_unit: Some(unit),
            printed_label: label.map(str::to_owned),
        });
    }
    Ok(())
}

/// Reads `(64, 64, 1)`.
pub fn dimensions(text: &str) -> Option<[u64; 3]> {
    let sizes = text.trim_matches(['(', ')']).split(',');
    sizes.map(|size| size.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// 90 for `9.0`, which a spreadsheet saves as `9`.
pub fn sm(capability: &str) -> Option<u32> {
    let (major, minor) = capability.split_once(['.', ',']).unwrap_or((capability, "0"));
    let minor = minor.chars().next()?.to_digit(10)?;
    Some(u32::from(major.parse::<u8>().ok()?) * 10 + minor)
}
