//! Runs the searches of a function's instructions.

use cubinscope_analysis::findings::{self, DataFlow, Suspects};
use cubinscope_api::Finding;

use crate::{Function, Workspace};

/// What the searches of one function found, and what they could not see.
#[derive(Default)]
pub(crate) struct CodeSearch {
    /// The weightiest first.
    pub findings: Vec<Finding>,
    pub has_unknown_words: bool,
    /// Whether a search gave up, since following the values would have taken too long.
    pub was_cut_short: bool,
    /// Whether only the PTX, which is not there, could show an ignored `setmaxnreg`.
    pub lacks_ptx: bool,
}

impl Workspace {
    pub(crate) fn search_code(&self, function: &Function) -> CodeSearch {
        let mut search = CodeSearch::default();
        if findings::is_builtin(function.name()) && !function.is_kernel() {
            return search;
        }
        if let Some(ptx) = function.own_ptx() {
            search.findings = function.ptx_findings(&ptx);
        } else {
            let mut suspects = Suspects::of(function.code());
            search.has_unknown_words = suspects.unknown_words;
            search.findings.extend(function.counted_spills());
            function.follow_values(&mut suspects, &mut search);
            if suspects.wgmma {
                search.findings.extend(self.serialized_wgmma(function));
            }
            if !suspects.setmaxnreg && !suspects.unknown_words && function.could_have_setmaxnreg() {
                match self.ptx(function) {
                    Some(ptx) => search.findings.extend(function.ignored_setmaxnreg(&ptx)),
                    None => search.lacks_ptx = true,
                }
            }
        }
        search.findings.sort_by_key(Finding::rank);
        search
    }
}

impl Function {
    fn follow_values(&self, suspects: &mut Suspects, search: &mut CodeSearch) {
        let (code, callees, references) = (self.code(), self.callees(), self.references());
        let callees: Vec<_> =
            callees.iter().filter_map(|it| Some((code.index_at(it.offset)?, &*it.name))).collect();
        let references: Vec<_> = (references.iter())
            .filter_map(|it| Some((code.index_at(it.offset)?, &*it.symbol)))
            .collect();
        let mut names = callees.iter().chain(&references).map(|&(_, name)| name);
        suspects.division |= names.any(|name| findings::divides_wide(name).is_some());
        // Such a build keeps every variable in memory, and divides even by constants the long way.
        if self.module().is_unoptimised() {
            (suspects.division, suspects.local_memory) = (false, false);
        }
        if !suspects.fp64 && !suspects.division && !suspects.local_memory {
            return;
        }
        let data = DataFlow::new(code, self.flow(), suspects, &callees, &references);
        let searches = [
            (suspects.fp64, Self::stray_fp64 as fn(&Self, &DataFlow) -> Option<Finding>),
            (suspects.division, Self::divisions),
            (suspects.local_memory, Self::local_memory),
        ];
        for (_, find) in searches.into_iter().filter(|&(is_suspected, _)| is_suspected) {
            search.findings.extend(find(self, &data));
            search.was_cut_short |= data.is_exhausted();
        }
    }
}
