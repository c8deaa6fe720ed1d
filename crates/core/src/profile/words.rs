//! Measurements as a reader sees them.

use cubinscope_api::words::decimal;
pub use cubinscope_api::words::{count, dimensions, duration, share};

use super::{Counts, Stall, Value};

/// `1,234.57`
pub fn value(value: &Value) -> String {
    match *value {
        Value::Integer(number) => count(number),
        Value::Real(number) => decimal(number),
        Value::Text(ref text) => text.clone(),
    }
}

/// `25.00%`, `14,208 ns`
pub fn quantity(amount: &Value, unit: Option<&str>) -> String {
    match unit {
        None => value(amount),
        Some("%") => value(amount) + "%",
        Some(unit) => format!("{} {unit}", value(amount)),
    }
}

/// `long scoreboard`
pub fn stall(stall: Stall) -> String {
    stall.name().replace('_', " ")
}

/// `long scoreboard 87%`
pub fn main_stall(counts: &Counts) -> Option<String> {
    stall_shares(counts).next()
}

/// Each reason with its share of the samples, the commonest first.
pub fn stall_shares(counts: &Counts) -> impl Iterator<Item = String> {
    let stalls = counts.stalls();
    let all: f64 = stalls.iter().map(|&(_, samples)| samples as f64).sum();
    let describe =
        move |(reason, samples)| format!("{} {:.0}%", stall(reason), 100.0 * samples as f64 / all);
    stalls.into_iter().map(describe)
}
