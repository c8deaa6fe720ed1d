//! What pseudo-code needs to know of a cubin's constant banks and variables.

use cubinscope_cubin::{self as cubin, Cubin, Variable};
use cubinscope_pseudo::{Constant, Datum, HalfAddress};
use cubinscope_sass::Space;

use super::plain_name;

const ADDRESS_BYTES: u64 = 8;
/// The relocations that `cuobjdump -elf` calls `R_CUDA_ABS32_LO_32` and `R_CUDA_ABS32_HI_32`.
const LOW_WORD: u32 = 56;
const HIGH_WORD: u32 = 57;

pub(super) struct Banks<'a> {
    pub cubin: Option<&'a Cubin>,
    pub function: usize,
}

fn datum<'a>(cubin: &'a Cubin, variable: &Variable, space: Space) -> Datum<'a> {
    let data = cubin.data();
    let symbol = data.name(variable.symbol);
    // What holds addresses needs the loader, and what is not defined here needs the linker.
    let is_plain = variable.section != 0
        && !data.is_code(variable.section)
        && data.pointers(variable.section, variable.bytes.clone()).is_empty();
    Datum {
        name: plain_name(&symbol),
        symbol,
        space,
        size: (variable.bytes.end - variable.bytes.start).try_into().unwrap_or(u32::MAX),
        is_alone: data.variables(variable.section).len() == 1,
        bytes: Some(data.bytes(variable.section, variable.bytes.clone())).filter(|_| is_plain),
    }
}

impl cubinscope_pseudo::Banks for Banks<'_> {
    fn at(&self, bank: u8, offset: u32) -> Option<Constant<'_>> {
        let (cubin, offset) = (self.cubin?, u64::from(offset));
        let (section, _) = cubin.data().bank(self.function, bank)?;
        let data = cubin.data();
        Some(match cubin.constant(self.function, bank, offset)? {
            cubin::Constant::Literal { bytes } => Constant::Literal(bytes),
            cubin::Constant::Variable { within, .. } => {
                let variable = data.variable_at(section, offset)?;
                Constant::Variable(datum(cubin, variable, Space::Constant), within as u32)
            }
            cubin::Constant::Address { within, .. } => {
                let start = offset - within;
                let pointer = data.pointers(section, start..start + ADDRESS_BYTES).first()?;
                let variable = data.variable(pointer.symbol).filter(|_| pointer.addend == 0)?;
                Constant::Address(datum(cubin, &variable, Space::Global), within as u32)
            }
            cubin::Constant::Parameter { .. } => return None,
        })
    }

    fn address_in(&self, offset: u32) -> Option<HalfAddress<'_>> {
        let (cubin, offset) = (self.cubin?, u64::from(offset));
        let data = cubin.data();
        let [pointer] = data.pointers(data.code_section(self.function)?, offset..offset + 1) else {
            return None;
        };
        if pointer.kind != LOW_WORD && pointer.kind != HIGH_WORD {
            return None;
        }
        let datum = datum(cubin, &data.variable(pointer.symbol)?, Space::Global);
        Some(HalfAddress { datum, addend: pointer.addend, is_high: pointer.kind == HIGH_WORD })
    }

    fn whole(&self, bank: u8) -> Option<Datum<'_>> {
        let data = self.cubin?.data();
        let (section, is_own) = data.bank(self.function, bank)?;
        let bytes = data.bytes(section, 0..u64::MAX);
        let name = format!("bank{bank}");
        Some(Datum {
            symbol: if is_own { format!("{name}_{}", self.function) } else { name.clone() },
            name,
            space: Space::Constant,
            size: bytes.len() as u32,
            is_alone: true,
            bytes: Some(bytes).filter(|_| data.pointers(section, 0..u64::MAX).is_empty()),
        })
    }
}
