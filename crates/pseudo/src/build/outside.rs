//! Calls that leave the section. Those of the device runtime have known arguments.

use cubinscope_sass::{Instruction, Operand, Register, RegisterFile, Space};
use cubinscope_semantics::{Place, Type};

use super::{Builder, Slots};
use crate::cfg::End;
use crate::helper::Helper;
use crate::types::Ty;
use crate::value::{Id, Op};

const POINTER: Ty = Ty::void(Space::Generic);
const TEXT: Ty = Ty::BYTE.at(Space::Generic);
const SIZE: Ty = Ty::of(Type::U64);
const FIRST_ARGUMENT: u8 = 4;
const PRINT: &str = "vprintf";
/// CUDA C++ has no way to pass a list of arguments on.
const CALL_PRINT: &str = "{ .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a); \
    .param .b64 f, a; .param .b32 r; st.param.b64 [f], %1; st.param.b64 [a], %2; \
    call (r), vprintf, (f, a); ld.param.b32 %0, [r]; }";
const ASSERT: &str = "__assertfail";

/// Each with its parameters and its result, as the PTX interoperability guide lists the system calls.
const SYSTEM_CALLS: [(&str, &[Ty], &[Ty]); 4] = [
    (ASSERT, &[TEXT, TEXT, Ty::WORD, TEXT, SIZE], &[]),
    (PRINT, &[TEXT, POINTER], &[Ty::INT]),
    ("malloc", &[SIZE], &[POINTER]),
    ("free", &[POINTER], &[]),
];

fn general(number: u8) -> Register {
    Register { file: RegisterFile::General, number: Some(number) }
}

impl Builder<'_> {
    /// A callee that we do not know may read and write any register that the convention gives it.
    pub(super) fn call_outside(&mut self) {
        let (section, row) = (self.program.section, self.program.values.row);
        let Some(call) = section.code.get(row) else { return };
        let name = section.reference(row).map(str::to_owned).or_else(|| self.callee_name(&call));
        match SYSTEM_CALLS.iter().find(|known| Some(known.0) == name.as_deref()) {
            Some(&(name, parameters, results)) => self.system_call(name, parameters, results),
            None => self.keep(&call, &Slots::conventional().collect::<Vec<_>>()),
        }
        self.commit();
    }

    fn system_call(&mut self, name: &str, parameters: &[Ty], results: &[Ty]) {
        let (mut arguments, mut next) = (Vec::new(), FIRST_ARGUMENT);
        for &ty in parameters {
            let words = (ty.bits() / u32::BITS) as u8;
            next = next.next_multiple_of(words);
            let mut value = self.register(general(next)).0;
            if words == 2 {
                let high = self.register(general(next + 1)).0;
                value = self.values().join(value, high);
            }
            arguments.push((value, ty));
            next += words;
        }
        let helper =
            if name == PRINT { Helper::Ptx(CALL_PRINT.to_owned()) } else { Helper::Builtin };
        let result = self.named(name, helper, &arguments, results)[0];
        for register in Slots::conventional() {
            self.write(Some(Place::Register(register)), Id::UNDEFINED);
        }
        if !results.is_empty() {
            self.write(Some(Place::Register(general(FIRST_ARGUMENT))), result);
        }
        if name == ASSERT {
            self.end_here();
        }
    }

    /// The thread does not go on from the current block.
    pub(super) fn end_here(&mut self) {
        let block = &mut self.program.blocks[self.program.values.block];
        block.end = End::Trap;
        block.edges.clear();
        self.has_lost_edges = true;
    }

    /// The function whose address a call goes through.
    pub(super) fn callee_name(&mut self, call: &Instruction) -> Option<String> {
        let low = self.register(call.operands().flat_map(Operand::registers).next()?).0;
        let values = &self.program.values;
        let Op::Symbol(datum) = values.op(values.key(low).args[0]) else { return None };
        Some(self.program.data[datum as usize].name.clone())
    }
}
