//! A PTX function's loops, and where each register is written and read. A row is a statement's position.

use std::collections::HashMap;
use std::ops::Range;

use cubinscope_cubin::ptx::Statement;

/// How many copies and additions are followed from an address back to the frame.
const ADDRESS_REACH: usize = 8;

pub(super) struct Body {
    pub statements: Vec<Statement>,
    /// The rows of each loop, from its label to its last branch back.
    loops: Vec<Range<usize>>,
    /// For each row, a position in `loops`.
    innermost: Vec<Option<usize>>,
    writers: HashMap<String, Vec<usize>>,
    readers: HashMap<String, Vec<usize>>,
}

pub(super) fn is_number(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit())
}

/// What a statement writes, and what it reads.
pub(super) fn results_and_sources(statement: &Statement) -> (&[Vec<String>], &[Vec<String>]) {
    let has_result = !matches!(&*statement.mnemonic, "st" | "red" | "bra" | "call" | "bar" | "cp");
    statement.operands.split_at(usize::from(has_result).min(statement.operands.len()))
}

impl Body {
    pub fn of(statements: Vec<Statement>) -> Self {
        let (mut writers, mut readers) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        let (mut labels, mut ends) = (HashMap::new(), HashMap::new());
        for (row, statement) in statements.iter().enumerate() {
            labels.extend(statement.labels.iter().map(|label| (label, row)));
            let (results, sources) = results_and_sources(statement);
            for (operands, rows) in [(results, &mut writers), (sources, &mut readers)] {
                for word in operands.iter().flatten().filter(|word| !is_number(word)) {
                    rows.entry(word.clone()).or_default().push(row);
                }
            }
            if statement.mnemonic == "bra"
                && let Some(&start) = sources.iter().flatten().find_map(|label| labels.get(label))
            {
                ends.insert(start, row + 1);
            }
        }
        let mut loops: Vec<_> = ends.into_iter().map(|(start, end)| start..end).collect();
        loops.retain(|rows| comes_round(&statements, &labels, rows));
        loops.sort_by_key(|rows| rows.start);
        let (mut innermost, mut open, mut next) = (Vec::new(), Vec::new(), 0);
        for row in 0..statements.len() {
            if loops.get(next).is_some_and(|rows| rows.start == row) {
                open.push(next);
                next += 1;
            }
            while open.pop_if(|&mut last| loops[last].end <= row).is_some() {}
            innermost.push(open.last().copied());
        }
        Self { statements, loops, innermost, writers, readers }
    }

    pub fn innermost_loop(&self, row: usize) -> Option<Range<usize>> {
        Some(self.loops[self.innermost[row]?].clone())
    }

    pub fn is_in_loop(&self, row: usize) -> bool {
        self.innermost[row].is_some()
    }

    pub fn has_loop_after(&self, row: usize) -> bool {
        self.loops.last().is_some_and(|rows| rows.start > row)
    }

    pub fn has_label_between(&self, first: usize, last: usize) -> bool {
        self.statements[first + 1..=last].iter().any(|statement| !statement.labels.is_empty())
    }

    pub fn writers(&self, register: &str) -> &[usize] {
        self.writers.get(register).map_or(&[], Vec::as_slice)
    }

    pub fn readers(&self, register: &str) -> &[usize] {
        self.readers.get(register).map_or(&[], Vec::as_slice)
    }

    /// The rows that read what a row writes.
    pub fn users(&self, row: usize) -> Vec<usize> {
        let results = results_and_sources(&self.statements[row]).0.iter().flatten();
        results.flat_map(|register| self.readers(register)).copied().collect()
    }

    /// A number, or a register into which one statement moves a number.
    pub fn is_constant(&self, word: &str) -> bool {
        let [writer] = self.writers(word) else { return is_number(word) };
        let statement = &self.statements[*writer];
        let mut sources = results_and_sources(statement).1.iter().flatten();
        statement.mnemonic == "mov" && sources.all(|word| is_number(word) || word == "WARP_SZ")
    }

    /// Whether a register holds the address of a variable, plus constants.
    pub fn is_fixed_address<'a>(&'a self, mut word: &'a str) -> bool {
        for _ in 0..ADDRESS_REACH {
            let statement = match self.writers(word) {
                [] => return true,
                [writer] => &self.statements[*writer],
                _ => return false,
            };
            let sources = results_and_sources(statement).1.iter().flatten();
            let variable: Vec<_> = sources.filter(|word| !self.is_constant(word)).collect();
            match (&*statement.mnemonic, &variable[..]) {
                ("mov" | "cvta" | "add" | "or", [only]) => word = only,
                // A parameter is a caller's address, and no index of this function's.
                ("ld", _) => return statement.has("param"),
                _ => return false,
            }
        }
        false
    }
}

/// A rare path is often placed after the rest, and branches back without making a loop. In a loop, the
/// branch back can be come to from the label.
fn comes_round(
    statements: &[Statement],
    labels: &HashMap<&String, usize>,
    rows: &Range<usize>,
) -> bool {
    let mut is_reached = vec![false; rows.len() + 1];
    is_reached[0] = true;
    for (step, statement) in statements[rows.clone()].iter().enumerate() {
        if !is_reached[step] {
            continue;
        }
        let leaves = matches!(&*statement.mnemonic, "bra" | "ret" | "exit");
        is_reached[step + 1] |= !leaves || statement.is_guarded;
        if statement.mnemonic == "bra"
            && let Some(target) =
                statement.operands.iter().flatten().find_map(|label| labels.get(label))
            && rows.contains(target)
        {
            is_reached[target - rows.start] = true;
        }
    }
    is_reached[rows.len() - 1]
}
