//! Names for the places that code jumps to.

use cubinscope_cubin::{Callee, Reference};
use cubinscope_sass::{Code, Instruction, Mnemonic};

use crate::{demangle, short_name};

/// The named places of one function, and the symbols that its instructions refer to.
pub struct Labels {
    labels: Vec<Label>,
    references: Vec<(usize, String)>,
}

/// A branch target, or the start of a callee that lies inside the function's section.
pub struct Label {
    /// The index of the instruction.
    pub row: usize,
    /// `.L3`, or the callee's short name.
    pub name: String,
    pub is_callee: bool,
}

impl Labels {
    pub(crate) fn find(
        code: Code,
        callees: Vec<Callee>,
        references: Vec<Reference>,
        indirect: &[(u32, Vec<u32>)],
    ) -> Self {
        let references = references
            .into_iter()
            .filter_map(|reference| {
                Some((code.index_at(reference.offset)?, demangle(&reference.symbol)))
            })
            .collect();
        let mut found = Self { labels: Vec::new(), references };
        let direct = (0..code.len()).filter(|&row| code.may_have_target(row)).filter_map(|row| {
            let instruction = code.get(row)?;
            found.target_row(code, row, &instruction, instruction.target()?)
        });
        let indirect = indirect
            .iter()
            .flat_map(|(_, targets)| targets)
            .filter_map(|&offset| code.index_at(offset));
        let mut is_target = vec![false; code.len()];
        for row in direct.chain(indirect) {
            is_target[row] = true;
        }
        let targets = (0..code.len()).filter(|&row| is_target[row]);
        let targets = targets.map(|row| Label { row, name: String::new(), is_callee: false });
        let callees = callees.into_iter().filter_map(|callee| {
            let name = short_name(&callee.name);
            Some(Label { row: code.index_at(callee.offset)?, name, is_callee: true })
        });
        let mut labels: Vec<_> = callees.chain(targets).collect();
        // The sort is stable, so a callee's name wins over a number.
        labels.sort_by_key(|label| label.row);
        labels.dedup_by_key(|label| label.row);
        for (label, number) in labels.iter_mut().filter(|label| !label.is_callee).zip(1u32..) {
            label.name = [".L", itoa::Buffer::new().format(number)].concat();
        }
        found.labels = labels;
        found
    }

    /// In the order of the code.
    pub fn all(&self) -> &[Label] {
        &self.labels
    }

    pub fn at(&self, row: usize) -> Option<&Label> {
        Some(&self.labels[self.labels.binary_search_by_key(&row, |label| label.row).ok()?])
    }

    /// The demangled symbol whose address the loader writes into this instruction.
    pub fn reference(&self, row: usize) -> Option<&str> {
        Some(
            &self.references
                [self.references.binary_search_by_key(&row, |reference| reference.0).ok()?]
            .1,
        )
    }

    /// Where an instruction's address operand leads, if it is a place in this function.
    pub(crate) fn target_row(
        &self,
        code: Code,
        row: usize,
        instruction: &Instruction,
        target: i64,
    ) -> Option<usize> {
        // A relocated address is a placeholder, and that of a return is only the base of the address in its register.
        if self.reference(row).is_some() || instruction.is(Mnemonic::RET) {
            return None;
        }
        code.index_at(target.try_into().ok()?)
    }
}
