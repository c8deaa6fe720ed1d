//! What unknown counts wait for, in words.

use std::collections::BTreeMap;

use cubinscope_api::prediction::Unknown;
use cubinscope_api::words::{file_name, listed};
use cubinscope_emulate::{Arguments, Dependency};
use cubinscope_sass::{MemoryOperation, Space};

use crate::{Function, own_frame};

const MOST_ARGUMENTS: usize = 8;

/// Numbers dependencies in the order in which they are met.
#[derive(Default)]
pub(super) struct Unknowns(BTreeMap<Dependency, usize>);

impl Unknowns {
    pub fn position(&mut self, dependency: Dependency) -> usize {
        let next = self.0.len();
        *self.0.entry(dependency).or_insert(next)
    }

    pub fn describe(self, kernel: &Function) -> Vec<Unknown> {
        let mut all: Vec<_> = self.0.into_iter().collect();
        all.sort_by_key(|&(_, position)| position);
        let describe = |(dependency, _): (Dependency, _)| Unknown {
            arguments: dependency.arguments.iter().collect(),
            instruction: dependency.row.map(|row| kernel.code().offset_of(row as usize)),
            what: dependency_in_words(kernel, dependency),
        };
        all.into_iter().map(describe).collect()
    }
}

pub(super) fn dependency_in_words(kernel: &Function, dependency: Dependency) -> String {
    let arguments =
        (!dependency.arguments.is_empty()).then(|| arguments_in_words(dependency.arguments));
    let result = dependency.row.map(|row| result_in_words(kernel, row as usize));
    match (arguments, result) {
        (Some(arguments), Some(result)) => format!("{arguments}, and {result}"),
        (arguments, result) => {
            arguments.or(result).unwrap_or_else(|| "an unknown value".to_owned())
        }
    }
}

/// `argument 2`, `arguments 2 and 3`
pub(super) fn arguments_in_words(arguments: Arguments) -> String {
    indices_in_words(&arguments.iter().collect::<Vec<_>>())
}

pub(super) fn indices_in_words(indices: &[usize]) -> String {
    let noun = if indices.len() == 1 { "argument" } else { "arguments" };
    format!("{noun} {}", listed(indices.iter().map(usize::to_string), MOST_ARGUMENTS))
}

/// `0070 (gather.cu:12)`
pub(super) fn place_in_words(kernel: &Function, row: usize) -> String {
    let offset = kernel.code().offset_of(row);
    let chain: Vec<_> = kernel.chain(kernel.chain_id(offset)).collect();
    match own_frame(chain.iter().map(|frame| frame.file)) {
        Some(own) => format!("{offset:04x} ({}:{})", file_name(chain[own].file), chain[own].line),
        None => format!("{offset:04x}"),
    }
}

fn result_in_words(kernel: &Function, row: usize) -> String {
    let (place, instruction) = (place_in_words(kernel, row), kernel.code().get(row));
    let Some(mnemonic) = instruction.and_then(|instruction| instruction.mnemonic()) else {
        return format!("the instruction at {place}, which is not decoded");
    };
    let reads_constant =
        instruction.is_some_and(|it| it.operands().any(|it| it.constant().is_some()));
    match instruction.and_then(|it| it.memory_access()).map(|it| (it.space, it.operation)) {
        Some((space, MemoryOperation::Load | MemoryOperation::CopyToShared))
            if space != Space::Constant =>
        {
            format!("the data that `{mnemonic}` loads at {place}")
        }
        _ if reads_constant => format!("the constant that `{mnemonic}` reads at {place}"),
        _ => format!("the result of `{mnemonic}` at {place}"),
    }
}
