//! A function's control flow and live registers, worked out when they are first asked for.

use std::sync::OnceLock;

use cubinscope_analysis::flow::{self, Flow, Liveness, Recorded};

use crate::Function;

#[derive(Default)]
pub(crate) struct FlowCache {
    flow: OnceLock<Flow>,
    liveness: OnceLock<Liveness>,
    spill_slots: OnceLock<Option<Vec<u16>>>,
}

impl Function {
    /// Blocks, loops, and the links between instructions. The first call decodes the whole function.
    pub fn flow(&self) -> &Flow {
        self.flow.flow.get_or_init(|| {
            let code = self.code();
            let row = |offset| code.index_at(offset);
            let callees: Vec<_> = self.callees().iter().filter_map(|at| row(at.offset)).collect();
            let relocated: Vec<_> =
                self.references().iter().filter_map(|at| row(at.offset)).collect();
            let recorded = Recorded {
                sm: self.module().sm(),
                is_kernel: self.is_kernel(),
                callees: &callees,
                relocated: &relocated,
                indirect_branches: self.indirect_branches(),
            };
            Flow::of(code, &recorded)
        })
    }

    pub fn liveness(&self) -> &Liveness {
        self.flow.liveness.get_or_init(|| Liveness::of(self.flow()))
    }

    /// For each row, how many spilled registers wait on the stack. `None` if the cubin marks no spills.
    pub fn live_spill_slots(&self) -> Option<&[u16]> {
        let count = || flow::live_spill_slots(self.flow(), self.code(), self.spill_offsets());
        self.flow.spill_slots.get_or_init(count).as_deref()
    }
}
