//! `fp64-in-float`

use cubinscope_analysis::findings::{self, DataFlow, StrayFp64};
use cubinscope_api::words::counted;
use cubinscope_api::{Finding, FindingCode};
use cubinscope_cubin::Constant;
use cubinscope_sass as sass;

use super::Language;
use super::cost::Words;
use crate::Function;

impl Function {
    pub(super) fn stray_fp64(&self, data: &DataFlow) -> Option<Finding> {
        let in_bank = |place: sass::Constant| match self.module().constant(
            self.index(),
            place.bank,
            place.offset.try_into().ok()?,
        )? {
            Constant::Literal { bytes } => Some(f64::from_le_bytes(*bytes.first_chunk()?)),
            _ => None,
        };
        let stray = findings::stray_fp64(data, &in_bank)?;
        let words = words(&stray, &self.share_in_loops(&stray.rows), Language::of(self));
        Some(self.finding_at(FindingCode::Fp64InFloat, &stray.rows, words))
    }
}

pub(super) fn words(stray: &StrayFp64, in_loops: &str, language: Language) -> Words {
    let journey = match (stray.widens, stray.narrows) {
        (true, true) => "A float is widened to double and back",
        (true, false) => "A float is widened to double only to be compared or rounded",
        (false, _) => "An integer is converted to double for a result that is a float",
    };
    let mut cause = format!("The usual cause is {}", language.double_literal());
    if stray.has_parameter {
        cause = "A `double` parameter takes part".to_owned();
    } else if stray.has_function {
        cause += ", or a double function such as `exp`";
    }
    let in_helpers = match stray.in_helpers {
        0 => String::new(),
        more => format!(", and {more} more in the compiler's helpers"),
    };
    let message = format!(
        "{journey}, in {}{in_loops}{in_helpers}{}. {cause}. GeForce and most workstation GPUs run FP64 at 1/32 or \
         1/64 of the FP32 rate.",
        counted(stray.rows.len() as u32, "FP64 instruction"),
        with_constants(&stray.literals),
    );
    let mut fix = language.float_literals(stray.literals.first().copied().unwrap_or(0.5));
    if stray.has_function && language == Language::Cuda {
        fix += ", and call the float functions (`expf`, `sqrtf`, `powf`)";
    }
    fix += ".";
    if !stray.widens {
        fix += &format!(" Convert the integer to a {} first.", language.float_type());
    }
    if stray.has_parameter {
        fix += &format!(" Pass the parameter as a {}.", language.float_type());
    }
    Words { message, fix }
}

/// `, with the double constants 0.97 and 0.1`, or nothing.
fn with_constants(literals: &[f64]) -> String {
    let mut texts = Vec::new();
    for text in literals.iter().map(|value| format!("{value:?}")) {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    match &texts[..] {
        [] => String::new(),
        [only] => format!(", with the double constant {only}"),
        [first, second] => format!(", with the double constants {first} and {second}"),
        [first, second, ..] => format!(", with double constants such as {first} and {second}"),
    }
}
