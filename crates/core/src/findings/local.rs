//! `local-array`, and the spills that an old toolkit did not mark.

use cubinscope_analysis::findings::{self, DataFlow, LocalUse};
use cubinscope_api::words::{counted, exact_bytes};
use cubinscope_api::{Finding, FindingCode};
use cubinscope_sass::{Mnemonic, Modifier};

use super::Language;
use super::cost::Words;
use crate::Function;

pub(super) const INDEXED: &str =
    "An array is indexed at run time, which registers cannot be, so it lives in local memory";
const ADDRESS_TAKEN: &str =
    "An array or struct lives in local memory, since its address is passed on or it is `volatile`";
const BY_VALUE: &str = "Pass it by value, or let the functions that take its address be inlined.";

impl Function {
    pub(super) fn local_memory(&self, data: &DataFlow) -> Option<Finding> {
        let resources = self.module().unmeasured_resources(self.index());
        let spills =
            self.module().spills(self.index()).into_iter().flat_map(|it| it.spills).flatten();
        let spills: Vec<_> = spills.map(|spill| spill.row).collect();
        let LocalUse { indexed, mut fixed, takes_address } = findings::local_use(data, &spills);
        let is_damaged = self.module().recorded_resources(self.index())?.is_damaged;
        let marks_spills = self.module().marks_spills() && !is_damaged;
        let mut ending = "This is not a spill, and more registers would not help.".to_owned();
        let (cause, fix) = if !indexed.is_empty() {
            if !marks_spills && !fixed.is_empty() && self.may_be_spills(&fixed) {
                ending = format!(
                    "Another {} at fixed places may be part of it, or spills, which this binary does not mark.",
                    self.loads_and_stores(&std::mem::take(&mut fixed))
                );
            }
            (INDEXED, Language::of(self).known_indexes())
        } else if fixed.is_empty() || !self.is_kernel() || is_damaged {
            // A device function saves its caller's registers in the same way.
            return None;
        } else if marks_spills {
            (ADDRESS_TAKEN, BY_VALUE)
        } else if takes_address {
            return None;
        } else {
            return Some(self.unmarked_spills(&fixed));
        };
        let mut rows = [indexed, fixed].concat();
        rows.sort_unstable();
        let stack = resources.stack.filter(|&bytes| bytes > 0);
        let message = format!(
            "{cause}: {}{}{}. {ending}",
            self.loads_and_stores(&rows),
            self.share_in_loops(&rows),
            stack.map_or_else(String::new, |bytes| format!(
                ", with a stack of {}",
                exact_bytes(bytes)
            )),
        );
        Some(self.finding_at(
            FindingCode::LocalArray,
            &rows,
            Words { message, fix: fix.to_owned() },
        ))
    }

    /// ptxas spills when registers are short, and says of most reloads that they are the last use.
    /// A called function also saves registers.
    fn may_be_spills(&self, rows: &[usize]) -> bool {
        let is_last_use =
            |&row: &usize| self.code().get(row).is_some_and(|it| it.has(Modifier::LU));
        let may_save = |&row: &usize| !self.is_kernel() || self.flow().graph().routine_of(row) > 0;
        self.is_at_register_limit() || rows.iter().any(|row| may_save(row) || is_last_use(row))
    }

    fn loads_and_stores(&self, rows: &[usize]) -> String {
        let is_load = |row: &&usize| self.code().get(**row).is_some_and(|it| it.is(Mnemonic::LDL));
        let loads = rows.iter().filter(is_load).count();
        loads_and_stores(loads, rows.len() - loads)
    }
}

pub(super) fn loads_and_stores(loads: usize, stores: usize) -> String {
    let (of_loads, of_stores) = (counted(loads as u32, "load"), counted(stores as u32, "store"));
    match (loads, stores) {
        (_, 0) => of_loads,
        (0, _) => of_stores,
        _ => format!("{of_loads} and {of_stores}"),
    }
}
