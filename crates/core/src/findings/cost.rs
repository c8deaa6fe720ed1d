//! How much a finding matters: its share of the innermost loop that it lies in.

use std::collections::BTreeMap;

use cubinscope_api::{Finding, FindingCode, Severity};

use crate::Function;

/// What a finding says.
pub(super) struct Words {
    pub message: String,
    pub fix: String,
}

impl Function {
    /// A finding at some rows, each of which is one instruction of its cost.
    pub(super) fn finding_at(&self, code: FindingCode, rows: &[usize], words: Words) -> Finding {
        let costs: Vec<_> = rows.iter().map(|&row| (row, 1)).collect();
        self.finding_with_costs(code, &costs, words)
    }

    /// The same, where each row stands for so many instructions.
    pub(super) fn finding_with_costs(
        &self,
        code: FindingCode,
        costs: &[(usize, u64)],
        words: Words,
    ) -> Finding {
        let (graph, machine_code) = (self.flow().graph(), self.code());
        let is_in_loop = costs.iter().any(|&(row, _)| self.is_in_loop(row));
        let mut by_loop = BTreeMap::<_, u64>::new();
        for &(row, cost) in costs.iter().filter(|cost| self.is_in_loop(cost.0) == is_in_loop) {
            *by_loop.entry(graph.innermost_loop(row)).or_default() += cost;
        }
        let share = |(around, cost): (Option<usize>, u64)| {
            let whole = around
                .map_or_else(|| machine_code.unpadded_len(), |at| graph.loops()[at].instructions);
            Finding::weight_of(cost, whole as u64)
        };
        let severity = if is_in_loop { Severity::Major } else { Severity::Minor };
        let finding = Finding {
            amount: costs.len() as u64,
            weight: by_loop.into_iter().map(share).max().unwrap_or(0),
            ..Finding::new(code, severity, words.message, words.fix)
        };
        let places =
            costs.iter().map(|&(row, _)| (machine_code.offset_of(row), self.is_in_loop(row)));
        self.locate_in_loops(finding, places)
    }

    /// A loop of a function that calls the row's own counts too.
    pub(super) fn is_in_loop(&self, row: usize) -> bool {
        self.flow().graph().loop_depth_with_callers(row) > 0
    }

    /// `, 3 of them in loops`, or nothing.
    pub(super) fn share_in_loops(&self, rows: &[usize]) -> String {
        in_loops(rows.iter().filter(|&&row| self.is_in_loop(row)).count(), rows.len())
    }
}

/// `, 3 of them in loops`, or nothing.
pub(super) fn in_loops(some: usize, all: usize) -> String {
    match some {
        0 => String::new(),
        1 if all == 1 => ", in a loop".to_owned(),
        _ if some == all => ", all in loops".to_owned(),
        _ => format!(", {some} of them in loops"),
    }
}
