//! nvprof's names for metrics and events, which people still know them by.

use crate::metric;

/// One of nvprof's metrics or events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NvprofName {
    pub name: &'static str,
    /// A sum of Nsight Compute's metrics or a quotient of two, or `None` if there is no equivalent.
    pub formula: Option<&'static str>,
}

impl NvprofName {
    pub fn all() -> impl Iterator<Item = Self> {
        include_str!("nvprof_names.txt").lines().filter_map(|line| {
            let (name, formula) = line.split_once(" =")?;
            Some(Self { name, formula: Some(formula.trim()).filter(|formula| !formula.is_empty()) })
        })
    }

    /// The metrics of the formula.
    pub fn metrics(self) -> impl Iterator<Item = &'static str> {
        let sums = self.formula.into_iter().flat_map(|formula| formula.split(" / "));
        sums.flat_map(terms).map(|(_, name)| name)
    }

    /// The formula's value, if every metric of it was recorded. A quotient by zero is not finite.
    pub fn value(self, recorded: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        let total = |sum| -> Option<f64> {
            terms(sum).map(|(factor, name)| Some(factor * recorded(name)?)).sum()
        };
        match self.formula?.split_once(" / ") {
            Some((dividend, divisor)) => Some(total(dividend)? / total(divisor)?),
            None => total(self.formula?),
        }
    }

    /// The formula's unit, which need not be the one that nvprof used.
    pub fn unit(self) -> Option<String> {
        let formula = self.formula?;
        if formula.starts_with("100 * ") {
            Some("%".into())
        } else if formula.contains(" / ") {
            None
        } else if self.name.ends_with("_bytes") {
            Some("byte".into())
        } else {
            metric::unit_of(self.metrics().next()?)
        }
    }
}

/// The factors and metrics of `(a + 2 * b)`.
fn terms(sum: &'static str) -> impl Iterator<Item = (f64, &'static str)> {
    sum.trim_matches(['(', ')']).split(" + ").map(|term| match term.split_once(" * ") {
        Some((factor, name)) => (factor.parse().unwrap_or(f64::NAN), name),
        None => (1.0, term),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_formula_is_made_of_metrics() {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.".contains(letter);
        for name in NvprofName::all().filter(|name| name.formula.is_some()) {
            let is_metric = |metric: &str| {
                metric.contains("__") && metric.contains('.') && metric.chars().all(is_plain)
            };
            assert!(name.metrics().all(is_metric), "{name:?}");
            assert!(name.value(|_| Some(1.0)).is_some_and(f64::is_finite), "{name:?}");
        }
    }

    #[test]
    fn a_quotient_divides_its_sums() {
        let rate = NvprofName::all().find(|name| name.name == "global_hit_rate").unwrap();
        let recorded = |name: &str| Some(if name.contains("lookup_hit") { 1.0 } else { 4.0 });
        assert_eq!((rate.value(recorded), rate.metrics().count()), (Some(0.25), 8));
    }
}
