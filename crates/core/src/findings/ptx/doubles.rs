//! Stray FP64 in PTX, by the rule of the search in machine code: a web of doubles into which only
//! floats, integers and constants go, and out of which no double comes.

use std::collections::{BTreeSet, HashSet};

use cubinscope_analysis::findings::{QUARTER_TURN_PER_2_64, StrayFp64};
use cubinscope_cubin::ptx::Statement;

use super::body::{Body, is_number, results_and_sources};

const NARROW_FLOATS: [&str; 3] = ["f32", "f16", "bf16"];
const ROWS_WITH_LITERALS: usize = 16;

pub(super) fn stray_fp64(body: &Body) -> Option<StrayFp64> {
    let (mut stray, mut seen) = (StrayFp64::default(), HashSet::new());
    for (row, statement) in body.statements.iter().enumerate() {
        if !matches!(conversion(statement), Some(("f64", from)) if from != "f64")
            || seen.contains(&row)
        {
            continue;
        }
        let web = Web::around(body, row);
        seen.extend(web.rows.iter().copied());
        let statements = || web.rows.iter().map(|&row| &body.statements[row]);
        let is_narrow = |kind| NARROW_FLOATS.contains(&kind);
        let widens = statements().filter_map(conversion).any(|(_, from)| is_narrow(from));
        let narrows = statements().filter_map(conversion).any(|(to, _)| is_narrow(to));
        let arithmetic = || statements().filter(|statement| is_arithmetic(statement));
        let is_library = web.has_function
            || arithmetic().flat_map(literals).any(|it| it == QUARTER_TURN_PER_2_64);
        if web.is_deliberate || arithmetic().next().is_none() || !widens && (!narrows || is_library)
        {
            continue;
        }
        let in_fp64 = |row: &&usize| {
            is_arithmetic(&body.statements[**row]) || conversion(&body.statements[**row]).is_some()
        };
        stray.rows.extend(web.rows.iter().filter(in_fp64));
        stray.widens |= widens;
        stray.narrows |= narrows;
        stray.has_parameter |= web.has_parameter;
        stray.has_function |= web.has_function;
    }
    stray.rows.sort_unstable();
    if !stray.has_function {
        let first = stray.rows.iter().take(ROWS_WITH_LITERALS);
        stray.literals = first.flat_map(|&row| literals(&body.statements[row])).collect();
    }
    (!stray.rows.is_empty()).then_some(stray)
}

#[derive(Default)]
struct Web {
    rows: BTreeSet<usize>,
    is_deliberate: bool,
    has_parameter: bool,
    /// Whether a double is taken apart, as the maths library does.
    has_function: bool,
}

impl Web {
    fn around(body: &Body, start: usize) -> Self {
        let (mut web, mut pending, mut followed) = (Self::default(), vec![start], HashSet::new());
        while let Some(row) = pending.pop() {
            if !web.rows.insert(row) {
                continue;
            }
            for register in web.doubles_of(body, row) {
                if !followed.insert(register) {
                    continue;
                }
                let (writers, readers) = (body.writers(register), body.readers(register));
                // A value from further down comes from the round before.
                web.is_deliberate |= writers.last().is_some_and(|&writer| {
                    readers
                        .first()
                        .is_some_and(|&reader| reader <= writer && body.is_in_loop(writer))
                });
                pending.extend(writers.iter().chain(readers));
            }
        }
        web
    }

    /// The registers through which the web goes on from a row.
    fn doubles_of<'b>(&mut self, body: &'b Body, row: usize) -> Vec<&'b str> {
        let statement = &body.statements[row];
        let (results, sources) = results_and_sources(statement);
        let (from_results, from_sources) = match (&*statement.mnemonic, conversion(statement)) {
            (_, Some((to, from))) => (to == "f64", from == "f64"),
            ("setp" | "set", _) => (false, true),
            ("mov", _) if statement.operands.iter().any(|operand| operand.len() > 1) => {
                self.has_function = true;
                let moves_halves =
                    |row: usize| matches!(&*body.statements[row].mnemonic, "shfl" | "st");
                self.is_deliberate |= body.users(row).into_iter().any(moves_halves);
                // The halves are integers, whose own arithmetic is not followed.
                (results.iter().all(|it| it.len() == 1), sources.iter().all(|it| it.len() == 1))
            }
            ("mov" | "selp", _) => (true, true),
            ("ld", _) if statement.has("param") && !names_call_slot(statement) => {
                self.has_parameter = true;
                (true, false)
            }
            _ if is_arithmetic(statement) => (true, true),
            _ => {
                self.is_deliberate = true;
                (false, false)
            }
        };
        // The last source of these is a predicate.
        let data = if matches!(&*statement.mnemonic, "selp" | "setp") { 2 } else { sources.len() };
        let results = results.iter().filter(|_| from_results);
        let operands = results.chain(sources.iter().take(data).filter(|_| from_sources));
        operands.flatten().map(String::as_str).filter(|word| !is_number(word)).collect()
    }
}

/// The result of a call is read like a parameter.
fn names_call_slot(load: &Statement) -> bool {
    load.operands.iter().flatten().any(|word| word.starts_with("retval"))
}

/// The types of a conversion's result and operand.
fn conversion(statement: &Statement) -> Option<(&str, &str)> {
    let [.., to, from] = &statement.modifiers[..] else { return None };
    (statement.mnemonic == "cvt").then_some((to, from))
}

fn is_arithmetic(statement: &Statement) -> bool {
    const ARITHMETIC: [&str; 16] = [
        "add", "sub", "mul", "fma", "mad", "div", "rcp", "sqrt", "rsqrt", "abs", "neg", "min",
        "max", "setp", "set", "copysign",
    ];
    statement.has("f64") && ARITHMETIC.contains(&&*statement.mnemonic)
}

/// PTX writes a double as `0d` and its bits.
pub(super) fn literals(statement: &Statement) -> impl Iterator<Item = f64> {
    let digits = statement.operands.iter().flatten().filter_map(|word| word.strip_prefix("0d"));
    digits.filter_map(|digits| u64::from_str_radix(digits, 16).ok()).map(f64::from_bits)
}
