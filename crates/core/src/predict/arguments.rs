//! From the values that a user gives to the bytes of a kernel's parameters.

use cubinscope_api::prediction::{Argument, ArgumentValue, Parameter, ParameterStatus, Unknown};
use cubinscope_emulate::{self as emulate, Program};
use cubinscope_semantics::Type;

use super::{Counted, PredictError};
use crate::{Function, short_name};

const POINTER_BYTES: usize = 8;

pub(super) fn encode(
    kernel: &Function,
    program: &Program,
    given: &[Argument],
) -> Result<Vec<emulate::Argument>, PredictError> {
    let sizes: Vec<_> = program.parameter_sizes().collect();
    let mut arguments = vec![emulate::Argument::Unknown; sizes.len()];
    for &Argument { index, ref value } in given {
        let kernel = short_name(kernel.name());
        let Some(&size) = sizes.get(index) else {
            return Err(PredictError::NoSuchArgument { kernel, index, count: sizes.len() as u32 });
        };
        let misfit = |reason| PredictError::Misfit { kernel, index, bytes: size as u32, reason };
        arguments[index] = encode_value(index, value, size).map_err(misfit)?;
    }
    Ok(arguments)
}

/// An error ends the sentence that gives the parameter's size.
fn encode_value(
    index: usize,
    value: &ArgumentValue,
    size: usize,
) -> Result<emulate::Argument, String> {
    let bytes = match *value {
        ArgumentValue::Pointer if size == POINTER_BYTES => {
            return Ok(emulate::Argument::Pointer(index));
        }
        ArgumentValue::Pointer => return Err("so it is no pointer".to_owned()),
        ArgumentValue::Bytes(ref bytes) if bytes.len() == size => bytes.clone(),
        ArgumentValue::Bytes(ref bytes) => return Err(format!("not {}", bytes.len())),
        ArgumentValue::Float(number) => {
            let mut floats = [Type::F16, Type::F32, Type::F64].into_iter();
            let ty = floats.find(|ty| ty.bits() as usize == 8 * size);
            ty.ok_or("so it is no float")?.float_bits(number).to_le_bytes().to_vec()
        }
        ArgumentValue::Integer(_) if size > size_of::<i128>() => {
            return Err("so it is a struct: give it as `bytes:HEX`".to_owned());
        }
        ArgumentValue::Integer(number) => {
            let bits = 8 * size as u32;
            // Whether the parameter is signed is not recorded, so either reading may fit.
            if number.unbounded_shr(bits) != 0 && number.unbounded_shr(bits.saturating_sub(1)) != -1
            {
                return Err(format!("which cannot hold {number}"));
            }
            number.to_le_bytes().to_vec()
        }
    };
    Ok(emulate::Argument::Bytes(bytes))
}

impl Counted {
    pub(super) fn parameters(&self, unknowns: &[Unknown]) -> Vec<Parameter> {
        let assumed = self.assumed_arguments(|it| it.large.union(it.ending_loop));
        let mut parameters = Vec::new();
        for (index, size) in self.setup.program.parameter_sizes().enumerate() {
            let is_awaited = unknowns.iter().any(|unknown| unknown.arguments.contains(&index));
            let status = if self.setup.emulated.arguments[index] != emulate::Argument::Unknown {
                ParameterStatus::Given
            } else if is_awaited || assumed.iter().any(|other| other == index) {
                ParameterStatus::Wanted
            } else if self.outcome.assumed_pointers.contains(&index) {
                ParameterStatus::Pointer
            } else {
                ParameterStatus::Unused
            };
            parameters.push(Parameter { bytes: size as u32, status });
        }
        parameters
    }
}
