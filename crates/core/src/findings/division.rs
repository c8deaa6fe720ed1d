//! `integer-division`

use cubinscope_analysis::findings::{self, DataFlow, Division};
use cubinscope_api::words::counted;
use cubinscope_api::{Finding, FindingCode};

use super::Language;
use super::cost::{Words, in_loops};
use crate::Function;

/// About how many instructions a division takes, and one of 64 bits.
const COST: u64 = 20;
const WIDE_COST: u64 = 60;

impl Function {
    pub(super) fn divisions(&self, data: &DataFlow) -> Option<Finding> {
        let divisions = findings::divisions(data);
        if divisions.is_empty() {
            return None;
        }
        let words = words(&divisions, |row| self.is_in_loop(row), Language::of(self));
        Some(self.finding_with_costs(FindingCode::IntegerDivision, &costs(&divisions), words))
    }
}

pub(super) fn costs(divisions: &[Division]) -> Vec<(usize, u64)> {
    divisions.iter().map(|it| (it.row, if it.is_wide { WIDE_COST } else { COST })).collect()
}

pub(super) fn words(
    divisions: &[Division],
    is_in_loop: impl Fn(usize) -> bool,
    language: Language,
) -> Words {
    let looped = |some: &[Division]| some.iter().filter(|it| is_in_loop(it.row)).count();
    let wide: Vec<_> = divisions.iter().copied().filter(|division| division.is_wide).collect();
    let mut message = format!(
        "An integer is divided by a value that is known only at run time, in {}{}. The GPU has no \
         divider, so `/` and `%` take about {COST} instructions",
        counted(divisions.len() as u32, "place"),
        in_loops(looped(divisions), divisions.len()),
    );
    if wide.len() == divisions.len() {
        message += &format!(", and with 64 bits, as here, a call of {WIDE_COST} or more");
    } else if !wide.is_empty() {
        let place = match looped(&wide) {
            0 if looped(divisions) > 0 => ", outside any loop".to_owned(),
            some => in_loops(some, wide.len()),
        };
        message += &format!(
            ". With 64 bits they take a call of {WIDE_COST} or more, which holds for {}{place}",
            counted(wide.len() as u32, "place")
        );
    }
    message += ".";
    let mut fix = language.constant_divisor().to_owned();
    if !wide.is_empty() {
        fix = format!("{fix} {}", language.narrow_indexes());
    }
    Words { message, fix }
}
