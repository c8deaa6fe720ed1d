//! A function as the emulator runs it.

use cubinscope_cubin::{Data, Pointer};
use cubinscope_emulate::{Constant, Content, Kernel, Program};
use cubinscope_semantics::Meaning;

use crate::Function;

/// So many bytes of global variables are copied for one function. The rest are left out.
const MOST_VARIABLE_BYTES: u64 = 1 << 20;
const BANK_BYTES: u64 = 64 << 10;

impl Function {
    /// What an instruction computes, with its own operands: `R4 = R0 * R5 + 1.0f`.
    pub fn effect(&self, row: usize) -> Option<String> {
        if !cubinscope_semantics::covers(self.module().sm()) {
            return None;
        }
        Meaning::of(&self.code().get(row)?).text()
    }

    /// `None` unless it is in a cubin, for an architecture whose instructions have semantics.
    pub fn program(&self) -> Option<Program> {
        self.emulated_kernel().map(Program::new)
    }

    /// What [`Self::program`] is made of.
    #[doc(hidden)]
    pub fn emulated_kernel(&self) -> Option<Kernel<'_>> {
        let module = self.module();
        let cubin = module.cubin().filter(|_| cubinscope_semantics::covers(module.sm()))?;
        let function = &cubin.functions()[self.index()];
        let mut banks = Banks {
            data: cubin.data(),
            constants: Vec::new(),
            variables: Vec::new(),
            room: MOST_VARIABLE_BYTES,
        };
        for bank in banks.data.banks(self.index()).into_iter().filter(|&bank| bank != 0) {
            banks.add(self.index(), bank);
        }
        let parameters = cubin.parameters(self.index());
        Some(Kernel {
            sm: module.sm(),
            code: self.code(),
            parameters: parameters.map(|bytes| bytes.start as u32..bytes.end as u32).collect(),
            constants: banks.constants,
            variables: banks.variables,
            callees: self.callees().iter().map(|callee| callee.offset).collect(),
            relocated: cubin.references(function).iter().map(|found| found.offset).collect(),
            indirect_branches: self.indirect_branches(),
            cluster: function.resources.cluster.unwrap_or([1; 3]),
        })
    }
}

struct Banks<'a> {
    data: Data<'a>,
    constants: Vec<Constant>,
    variables: Vec<Vec<u8>>,
    room: u64,
}

impl Banks<'_> {
    fn add(&mut self, function: usize, bank: u8) {
        let data = self.data;
        let Some((section, is_own)) = data.bank(function, bank) else { return };
        let bytes = data.bytes(section, 0..BANK_BYTES).to_vec();
        let content = if is_own { Content::Literal(bytes) } else { Content::Variable(bytes) };
        self.constants.push(Constant { bank, offset: 0, content });
        for pointer in data.pointers(section, 0..BANK_BYTES) {
            let content = self.address(pointer).unwrap_or(Content::Unknown);
            self.constants.push(Constant { bank, offset: pointer.offset as u32, content });
        }
    }

    fn address(&mut self, pointer: &Pointer) -> Option<Content> {
        let variable = self.data.variable(pointer.symbol)?;
        if pointer.addend != 0 || variable.bytes.is_empty() || self.data.is_code(variable.section) {
            return None;
        }
        let size = (variable.bytes.end - variable.bytes.start).min(self.room);
        self.room -= size;
        let start = variable.bytes.start;
        let mut bytes = self.data.bytes(variable.section, start..start + size).to_vec();
        bytes.resize(size as usize, 0);
        self.variables.push(bytes);
        Some(Content::Address(self.variables.len() - 1))
    }
}
