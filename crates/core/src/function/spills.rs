//! Turns what a cubin records about a function into the figures that `ptxas -v` prints.

use cubinscope_api as api;
use cubinscope_cubin::{Resources, Toolkit};
use cubinscope_sass::{Code, Instruction, Mnemonic, Operand, RegisterFile};

/// All but the spills, which take decoding.
pub(crate) fn as_recorded(recorded: &Resources, code_size: usize) -> api::Resources {
    api::Resources {
        registers: recorded.registers,
        stack: recorded.stack,
        shared: Some(recorded.shared),
        local: Some(recorded.local),
        spill_stores: None,
        spill_loads: None,
        code_size: Some(code_size as u64),
        parameters: recorded.parameters,
        barriers: Some(recorded.barriers),
        max_registers: recorded.max_registers,
        max_threads: recorded.max_threads,
        required_threads: recorded.required_threads,
        cluster: recorded.cluster,
    }
}

pub(crate) fn describe(
    recorded: &Resources,
    code: Code,
    code_size: usize,
    toolkit: &Toolkit,
    is_kernel: bool,
) -> api::Resources {
    let cannot_spill = recorded.stack == Some(0) && recorded.local == 0;
    let is_knowable = toolkit.marks_spills() || cannot_spill || !recorded.spill_offsets.is_empty();
    let spills = is_knowable.then_some(()).and_then(|()| {
        let may_save = !is_kernel && recorded.frame != Some(0);
        let mut offsets = if may_save { saves_and_restores(code)? } else { Vec::new() };
        offsets.extend(&recorded.spill_offsets);
        offsets.sort_unstable();
        offsets.dedup();
        spill_bytes(code, &offsets)
    });
    let (spill_stores, spill_loads) = spills.unzip();
    api::Resources { spill_stores, spill_loads, ..as_recorded(recorded, code_size) }
}

/// Where a device function keeps its caller's registers on the stack. ptxas counts these as spills,
/// but does not mark them. A save stores a register that the code has not named before, and that is
/// loaded from the same slot later.
fn saves_and_restores(code: Code) -> Option<Vec<u32>> {
    /// R4 to R15 carry arguments, and are not preserved.
    const PRESERVED_FROM: u8 = 16;
    let (mut named, mut saves, mut offsets) = ([false; 256], Vec::new(), Vec::new());
    for instruction in code.iter() {
        let general = |operand: Operand| {
            let general = operand.registers().filter(|found| found.file == RegisterFile::General);
            general.filter_map(|register| register.number)
        };
        let slot = |address: usize| {
            let mut operands = instruction.operands();
            let place = Vec::from_iter(operands.nth(address)?.values());
            Some((general(instruction.operands().nth(1 - address)?).next()?, place))
        };
        match instruction.mnemonic()? {
            Mnemonic::STL => saves.extend(slot(0).map(|slot| (slot, instruction.offset())).filter(
                |&((number, _), _)| {
                    (number == 2 || number >= PRESERVED_FROM) && !named[usize::from(number)]
                },
            )),
            Mnemonic::LDL => {
                let slot = slot(1);
                let save = saves.iter().find(|save| Some(&save.0) == slot.as_ref());
                offsets.extend(save.into_iter().flat_map(|save| [save.1, instruction.offset()]));
            }
            _ => {}
        }
        instruction
            .operands()
            .flat_map(general)
            .for_each(|number| named[usize::from(number)] = true);
    }
    Some(offsets)
}

/// The widths of the marked stores and of the marked loads. `None` if one of them does not decode.
fn spill_bytes(code: Code, offsets: &[u32]) -> Option<(u32, u32)> {
    offsets.iter().try_fold((0u32, 0u32), |(stores, loads), &offset| {
        let instruction = code.get(code.index_at(offset)?)?;
        Some(match instruction.mnemonic()? {
            Mnemonic::STL => (stores.saturating_add(access_width(&instruction)), loads),
            Mnemonic::LDL => (stores, loads.saturating_add(access_width(&instruction))),
            _ => (stores, loads),
        })
    })
}

fn access_width(instruction: &Instruction) -> u32 {
    instruction.memory_access().map_or(0, |access| access.bytes)
}
