//! Turns what a cubin records about a function into the figures that `ptxas -v` prints.

use std::collections::BTreeSet;

use cubinscope_analysis::findings::is_builtin;
use cubinscope_analysis::flow::saves_and_restores;
use cubinscope_api as api;
use cubinscope_sass::{MemoryAccess, MemoryOperation, Space};

use crate::Module;

/// A store or load that ptxas counts as a spill.
#[derive(Clone, Copy)]
pub(crate) struct Spill {
    pub row: usize,
    pub access: MemoryAccess,
    /// Whether it only saves or restores a register of the function's caller.
    pub is_save: bool,
}

/// The spills of a section's own function, or of one that was placed inside it.
pub(crate) struct RoutineSpills {
    /// Mangled. `None` for the section's own function.
    pub callee: Option<String>,
    /// In the order of the code. `None` where the cubin does not tell.
    pub spills: Option<Vec<Spill>>,
}

impl RoutineSpills {
    /// The bytes stored to local memory and those loaded from it. ptxas does not count shared memory.
    pub fn bytes(&self) -> Option<(u32, u32)> {
        let (mut stores, mut loads) = (0u32, 0u32);
        for Spill { access, .. } in self.spills.as_ref()? {
            match (access.space, access.operation) {
                (Space::Local, MemoryOperation::Store) => {
                    stores = stores.saturating_add(access.bytes)
                }
                (Space::Local, _) => loads = loads.saturating_add(access.bytes),
                _ => {}
            }
        }
        Some((stores, loads))
    }
}

impl Module {
    /// A function's resources.
    pub fn resources(&self, index: usize) -> api::Resources {
        self.resources_and_callees(index).0
    }

    /// The same, with the functions inside its section.
    pub(crate) fn resources_and_callees(
        &self,
        index: usize,
    ) -> (api::Resources, Vec<api::CalleeSpills>) {
        let mut resources = self.unmeasured_resources(index);
        resources.spilled_in_callees = Some(0);
        let mut callees = Vec::new();
        for routine in self.spills(index) {
            let (spill_stores, spill_loads) = routine.bytes().unzip();
            let Some(name) = routine.callee else {
                (resources.spill_stores, resources.spill_loads) = (spill_stores, spill_loads);
                continue;
            };
            let parts = [resources.spilled_in_callees, spill_stores, spill_loads];
            resources.spilled_in_callees =
                parts.into_iter().try_fold(0u32, |sum, part| Some(sum.saturating_add(part?)));
            callees.push(api::CalleeSpills { name, spill_stores, spill_loads });
        }
        resources.spilled_in_callees = resources.spill_stores.and(resources.spilled_in_callees);
        (resources, callees)
    }

    /// The same without the spills, which saves decoding them.
    pub(crate) fn unmeasured_resources(&self, index: usize) -> api::Resources {
        let Some(recorded) = self.recorded_resources(index) else {
            return api::Resources::default();
        };
        let measured_apart = api::Resources {
            registers: recorded.registers,
            stack: recorded.stack,
            code_size: Some(self.code_bytes(index).len() as u64),
            ..api::Resources::default()
        };
        if recorded.is_damaged {
            return measured_apart;
        }
        api::Resources {
            shared: Some(recorded.shared),
            shared_for_spills: Some(recorded.shared_for_spills),
            local: Some(recorded.local),
            parameters: recorded.parameters,
            barriers: Some(recorded.barriers),
            max_registers: recorded.max_registers,
            max_threads: recorded.max_threads,
            required_threads: recorded.required_threads,
            cluster: recorded.cluster,
            ..measured_apart
        }
    }

    /// What is wrong with a cubin that could still be opened. Some of its resources are then unknown.
    pub fn damage(&self) -> Option<&'static str> {
        self.cubin()?.damage()
    }

    /// The section's own function, then each one inside it. Empty for PTX.
    pub(crate) fn spills(&self, index: usize) -> Vec<RoutineSpills> {
        let Some(recorded) = self.recorded_resources(index) else { return Vec::new() };
        let code = self.code(index);
        let cannot_spill = recorded.stack == Some(0) && recorded.local == 0;
        let is_knowable = !recorded.is_damaged
            && (self.marks_spills() || cannot_spill || !recorded.spill_offsets.is_empty());
        let marked: Option<BTreeSet<usize>> =
            recorded.spill_offsets.iter().map(|&offset| code.index_at(offset)).collect();
        let marked = marked.filter(|_| is_knowable);

        let mut starts = vec![(0, None)];
        for callee in self.callees(index) {
            starts.extend(code.index_at(callee.offset).map(|row| (row, Some(callee.name))));
        }
        let ends: Vec<_> = starts[1..].iter().map(|start| start.0).chain([code.len()]).collect();
        let is_kernel = self.name(index).is_some_and(|(_, is_kernel)| is_kernel);
        let routine = |((start, callee), end): ((usize, Option<String>), usize)| {
            let may_save = match &callee {
                Some(name) => !is_builtin(name),
                None => !is_kernel && recorded.frame != Some(0),
            };
            let spills = marked.as_ref().and_then(|marked| {
                let mut rows =
                    if may_save { saves_and_restores(code, start..end)? } else { BTreeSet::new() };
                rows.extend(marked.range(start..end));
                let mut spills = Vec::new();
                for row in rows {
                    // ptxas also marks the moves that put a uniform register aside.
                    let instruction = code.get(row).filter(|found| found.is_known())?;
                    let is_save = !marked.contains(&row);
                    spills.extend(instruction.memory_access().map(|access| Spill {
                        row,
                        access,
                        is_save,
                    }));
                }
                Some(spills)
            });
            RoutineSpills { callee, spills }
        };
        starts.into_iter().zip(ends).map(routine).collect()
    }
}
