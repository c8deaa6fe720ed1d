//! The gates on instructions: `--require` and `--forbid`.

use cubinscope_api::{Finding, FindingCode, MnemonicCount, Severity};

use crate::Function;
use crate::mix::{Opcodes, Pattern};

const MOST_OPCODES: usize = 4;

impl Function {
    /// What breaks the patterns, and whether the words that are not decoded leave no doubt about the rest.
    pub(super) fn search_patterns(
        &self,
        require: &[Pattern],
        forbid: &[Pattern],
    ) -> (Vec<Finding>, bool) {
        let opcodes = self.opcodes();
        let is_decoded = opcodes.undecoded().is_empty();
        let (mut findings, mut is_settled) = (Vec::new(), is_decoded || forbid.is_empty());
        for pattern in require.iter().filter(|pattern| opcodes.matching(pattern).is_empty()) {
            if is_decoded {
                findings.push(self.missing(pattern));
            } else {
                is_settled = false;
            }
        }
        findings.extend(forbid.iter().filter_map(|pattern| self.forbidden(pattern, &opcodes)));
        (findings, is_settled)
    }

    fn missing(&self, pattern: &Pattern) -> Finding {
        let message = format!("No instruction matches `{pattern}`, which `--require` asks for.");
        let fix = "See what it has instead with `count`. If the rule is not meant for this function, narrow \
                   the check with `--kernel` or `--arch`.";
        let finding =
            Finding::new(FindingCode::MissingInstruction, Severity::Error, message, fix.into());
        self.locate_entry(Finding { pattern: Some(pattern.to_string()), ..finding })
    }

    fn forbidden(&self, pattern: &Pattern, opcodes: &Opcodes) -> Option<Finding> {
        let rows = Some(opcodes.matching(pattern)).filter(|rows| !rows.is_empty())?;
        let counts = opcodes.tally(rows.iter().copied()).by_opcode();
        let found = MnemonicCount::in_words(
            counts.iter().map(|(name, &count)| (&**name, count)),
            MOST_OPCODES,
        );
        let message = format!("It has {found}, and `--forbid` rules out `{pattern}`.");
        let fix = "Change the code that they come from. To accept those that are there today, give a \
                   `--baseline`.";
        let finding = Finding {
            pattern: Some(pattern.to_string()),
            amount: rows.len() as u64,
            ..Finding::new(FindingCode::ForbiddenInstruction, Severity::Error, message, fix.into())
        };
        let graph = self.flow().graph();
        let places =
            rows.iter().map(|&row| (self.code().offset_of(row), graph.loop_depth(row) > 0));
        Some(self.locate_in_loops(finding, places))
    }
}
