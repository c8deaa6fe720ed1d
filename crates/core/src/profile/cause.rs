//! What a sampled instruction was waiting for.
//!
//! A sample names the instruction that could not start, not the slow one before it. The scoreboards
//! that the waiting instruction names lead back to that one.

use std::cmp::Reverse;

use cubinscope_api::words::file_name;
use cubinscope_sass::{self as sass, Class, MemoryOperation, Mnemonic};

use super::{Attribution, Counter, Instruction, MeasuredFunction, Measurement, Stall, words};
use crate::Function;

/// A wait with a smaller share of the launch's samples is not pointed out.
const NOTABLE_SHARE: u64 = 10;

/// A wait, and the instructions that it is inferred to be for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// A position in [`Measurement::functions`].
    pub function: usize,
    /// The offset of the instruction that waits.
    pub waiter: u32,
    pub stall: Stall,
    /// The waiter's samples with that reason.
    pub samples: u64,
    /// The offsets of those that it may be waiting for, the nearest first. Never empty.
    pub awaited: Vec<u32>,
}

impl Measurement {
    /// The waits that take at least a tenth of the samples, the longest first.
    pub fn causes(&self) -> Vec<Cause> {
        let least = (self.total.get(Counter::Samples) / NOTABLE_SHARE).max(1);
        let mut causes = Vec::new();
        for (index, function) in self.functions.iter().enumerate() {
            let hot =
                function.instructions.iter().filter(|it| it.counts.get(Counter::Samples) >= least);
            let found = hot.filter_map(|instruction| self.cause_of(index, instruction));
            causes.extend(found.filter(|cause| cause.samples >= least));
        }
        causes.sort_by_key(|cause| Reverse(cause.samples));
        causes
    }

    /// `None` unless the instruction mostly waits on a scoreboard whose holder is known.
    pub fn cause_of(&self, function: usize, instruction: &Instruction) -> Option<Cause> {
        let &(stall, samples) = instruction.counts.stalls().first()?;
        let waiter = instruction.offset;
        let awaited = self.awaited(function, waiter, stall).filter(|found| !found.is_empty())?;
        Some(Cause { function, waiter, stall, samples, awaited })
    }

    /// What holds the scoreboards of this kind that an instruction waits on, the nearest first.
    pub(super) fn awaited(&self, function: usize, waiter: u32, stall: Stall) -> Option<Vec<u32>> {
        let decoded = self.functions[function].decoded.as_ref()?;
        let is_long = match stall {
            Stall::LONG_SCOREBOARD => true,
            Stall::SHORT_SCOREBOARD => false,
            _ => return None,
        };
        let code = decoded.code();
        let mut awaited = Vec::new();
        for wait in decoded.flow().waits(code.index_at(waiter)?) {
            let offset = code.offset_of(wait.row);
            if is_slow_path(instruction_at(decoded, offset)?.mnemonic()?.class()) == is_long
                && self.has_run(function, offset)
            {
                awaited.push(offset);
            }
        }
        // Those above come first; one below is from the loop's last round.
        awaited.sort_by_key(|&offset| (offset >= waiter, Reverse(offset)));
        awaited.dedup();
        Some(awaited)
    }

    fn has_run(&self, function: usize, offset: u32) -> bool {
        let counts = self.functions[function].counts_at(offset);
        !self.measured.has(Counter::Executed)
            || counts.is_some_and(|counts| counts.get(Counter::Executed) > 0)
    }

    /// The cause in a sentence, which says that it is inferred.
    pub fn explain(&self, cause: &Cause) -> String {
        let function = &self.functions[cause.function];
        let all = self.total.get(Counter::Samples);
        let share = words::share(cause.samples, all);
        let subject = if cause.samples > all / 2 {
            format!("Most samples ({share})")
        } else {
            format!("{share} of the samples")
        };
        let (waiter, here) = function.describe(cause.waiter);
        let (awaited, there) = function.describe(cause.awaited[0]);
        let side = if cause.awaited[0] < cause.waiter { "above it" } else { "below it" };
        let others = match cause.awaited.len() - 1 {
            0 => String::new(),
            1 => ", or for one more like it".into(),
            others => format!(", or for one of {others} more like it"),
        };
        format!(
            "{subject} wait at the {waiter} ({here}) for the {awaited} {side} ({there}){others}. \
             This is inferred from the scoreboards, not measured."
        )
    }
}

impl MeasuredFunction {
    /// What an instruction is in a word or two, and where it is.
    fn describe(&self, offset: u32) -> (String, String) {
        let decoded = self.decoded.as_ref();
        let instruction = decoded.and_then(|decoded| instruction_at(decoded, offset));
        let access = match instruction.and_then(|it| Some(it.memory_access()?.operation)) {
            Some(MemoryOperation::Load) => "load",
            Some(MemoryOperation::Store) => "store",
            Some(MemoryOperation::Atomic | MemoryOperation::Reduction) => "atomic",
            Some(MemoryOperation::CopyToShared) | None => "access",
        };
        let noun = match instruction.and_then(|it| it.class()) {
            Some(Class::GlobalMemory | Class::GenericMemory) => access.to_owned(),
            Some(Class::SharedMemory) => format!("shared {access}"),
            Some(Class::LocalMemory) => format!("local {access}"),
            Some(Class::ConstantMemory) => "constant load".into(),
            Some(Class::Conversion) => "conversion".into(),
            Some(Class::SpecialFunction) => "special function".into(),
            Some(Class::AsyncCopy) => "copy".into(),
            Some(Class::Texture) => "texture access".into(),
            Some(Class::Fp64) => "FP64 instruction".into(),
            Some(Class::Tensor) => "tensor instruction".into(),
            _ => "instruction".into(),
        };
        let mut place = format!(
            "`{}` at {offset:04x}",
            instruction.and_then(|it| it.mnemonic()).map_or("?", Mnemonic::name)
        );
        if let Some((file, line)) = self.line_of(offset, Attribution::OwnLine) {
            place += &format!(", {}:{line}", file_name(file));
        }
        (noun, place)
    }
}

pub(super) fn instruction_at(function: &Function, offset: u32) -> Option<sass::Instruction> {
    let code = function.code();
    code.get(code.index_at(offset)?)
}

/// Whether a wait for it is counted as a long scoreboard: it goes through the L1 and texture unit.
fn is_slow_path(class: Class) -> bool {
    use Class::*;
    matches!(class, GlobalMemory | LocalMemory | GenericMemory | AsyncCopy | Texture)
}
