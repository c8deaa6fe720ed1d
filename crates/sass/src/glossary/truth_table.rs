//! Turns the table of `LOP3` and `PLOP3` into an expression.

use std::sync::LazyLock;

use crate::Instruction;
use crate::Mnemonic::{LOP3, PLOP3, ULOP3, UPLOP3};

/// The tables of the three inputs themselves, as PTX's `lop3` defines them.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// What the truth table of a `LOP3` or `PLOP3` makes of its three sources.
pub fn formula(instruction: &Instruction) -> Option<String> {
    if !matches!(instruction.mnemonic()?, LOP3 | ULOP3 | PLOP3 | UPLOP3) {
        return None;
    }
    let sources: Vec<_> = instruction.sources().collect();
    let [a, b, c, table, ..] = sources[..] else { return None };
    let texts = [a, b, c].map(|operand| operand.to_string());
    Some(boolean_expression(
        table.integer()?.try_into().ok()?,
        texts.each_ref().map(String::as_str),
    ))
}

/// A shortest C expression for `table` over the three source operands, given as text.
///
/// Constant and repeated operands are folded away: `0xc0` over `R1`, `0xff`, `RZ` is `R1 & 0xff`.
fn boolean_expression(table: u8, operands: [&str; 3]) -> String {
    let names = operands.map(|operand| operand.trim_start_matches(['!', '~']));
    let columns: [u8; 3] = std::array::from_fn(|index| {
        let column = match names[index] {
            "RZ" | "URZ" => 0,
            "PT" | "UPT" => 0xff,
            name => INPUTS[names.iter().position(|&other| other == name).unwrap_or(index)],
        };
        if names[index] == operands[index] { column } else { !column }
    });
    let folded = (0..8).fold(0, |folded, row| {
        let entry = columns.iter().fold(0, |entry, column| entry << 1 | (column >> row & 1));
        folded | (table >> entry & 1) << row
    });
    let on_predicates = names.iter().all(|name| name.trim_start_matches('U').starts_with('P'));
    match (folded, on_predicates) {
        (0, true) => "false".into(),
        (0xff, true) => "true".into(),
        (0, false) => "0".into(),
        (0xff, false) => "~0".into(),
        _ => spell(folded, &names, if on_predicates { '!' } else { '~' }, false),
    }
}

/// The last step of a formula; its operands are tables again.
#[derive(Clone, Copy)]
enum Step {
    Input(usize),
    Not(u8),
    Binary(u8, char, u8),
}

/// The cheapest formula for each table. An input costs more than all the negations together.
static FORMULAS: LazyLock<[Step; 256]> = LazyLock::new(|| {
    let mut best = [(u16::MAX, Step::Input(0)); 256];
    for (index, table) in INPUTS.into_iter().enumerate() {
        best[usize::from(table)] = (16, Step::Input(index));
    }
    let mut improved = true;
    while std::mem::take(&mut improved) {
        for left in (0..=255u8).rev() {
            for right in (0..=left).rev() {
                let (one, other) = (best[usize::from(left)].0, best[usize::from(right)].0);
                let both = one.saturating_add(other);
                for (table, cost, step) in [
                    (!left, one.saturating_add(2), Step::Not(left)),
                    (left & right, both, Step::Binary(left, '&', right)),
                    (left | right, both, Step::Binary(left, '|', right)),
                    (left ^ right, both.saturating_add(1), Step::Binary(left, '^', right)),
                ] {
                    if cost < best[usize::from(table)].0 {
                        best[usize::from(table)] = (cost, step);
                        improved = true;
                    }
                }
            }
        }
    }
    best.map(|(_, step)| step)
});

fn spell(table: u8, names: &[&str; 3], not: char, nested: bool) -> String {
    match FORMULAS[usize::from(table)] {
        Step::Input(index) => names[index].into(),
        Step::Not(inner) => format!("{not}{}", spell(inner, names, not, true)),
        Step::Binary(_, operator, _) => {
            let mut terms = terms(table, operator);
            terms.sort_by_key(|&term| first_input(term));
            let terms: Vec<_> = terms.iter().map(|&term| spell(term, names, not, true)).collect();
            let text = terms.join(&format!(" {operator} "));
            if nested { format!("({text})") } else { text }
        }
    }
}

/// The operands of a chain of one operator.
fn terms(table: u8, chained: char) -> Vec<u8> {
    match FORMULAS[usize::from(table)] {
        Step::Binary(left, operator, right) if operator == chained => {
            [terms(left, chained), terms(right, chained)].concat()
        }
        _ => vec![table],
    }
}

/// Keeps the operands in the order that they have in the instruction.
fn first_input(table: u8) -> usize {
    match FORMULAS[usize::from(table)] {
        Step::Input(index) => index,
        Step::Not(inner) => first_input(inner),
        Step::Binary(left, _, right) => first_input(left).min(first_input(right)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Evaluates left to right, which is right because unlike operators are bracketed.
    fn evaluate(text: &mut std::str::Chars) -> u8 {
        let mut value = term(text);
        loop {
            match text.find(|&c| c != ' ') {
                Some('&') => value &= term(text),
                Some('|') => value |= term(text),
                Some('^') => value ^= term(text),
                _ => return value,
            }
        }
    }

    fn term(text: &mut std::str::Chars) -> u8 {
        match text.find(|&c| c != ' ').unwrap() {
            '~' => !term(text),
            '(' => evaluate(text),
            '0' => 0,
            name => INPUTS["abc".find(name).unwrap()],
        }
    }

    #[test]
    fn every_table_evaluates_to_itself() {
        for table in 0..=255 {
            let text = boolean_expression(table, ["a", "b", "c"]);
            assert_eq!(evaluate(&mut text.chars()), table, "{text}");
            assert!(text.matches(['a', 'b', 'c']).count() <= 5, "{text}");
        }
    }

    #[test]
    fn common_tables_read_as_people_write_them() {
        assert_eq!(boolean_expression(0x96, ["a", "b", "c"]), "a ^ b ^ c");
        assert_eq!(boolean_expression(0xea, ["a", "b", "c"]), "(a & b) | c");
        assert_eq!(boolean_expression(0xc0, ["R1", "0xff", "RZ"]), "R1 & 0xff");
        assert_eq!(boolean_expression(0x33, ["RZ", "R4", "RZ"]), "~R4");
        assert_eq!(boolean_expression(0x80, ["P0", "!P1", "PT"]), "P0 & !P1");
        assert_eq!(boolean_expression(0x08, ["PT", "PT", "PT"]), "false");
        assert_eq!(boolean_expression(0x3c, ["R2", "R2", "RZ"]), "0");
    }
}
