//! A whole launch on given memory, as a GPU would run it.

use std::sync::Arc;

use crate::machine::{Block, Machine};
use crate::{Launch, Program};

/// What a [`Program::with_stand_ins`] stores for a value that is unknown.
pub const UNDEFINED: u32 = 0x0bad_0bad;

/// Why a launch has no outputs. A row is the index of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("instruction {row} needs a value that is unknown, or has no semantics")]
    Unknown { row: usize },
    #[error("instruction {row} reaches outside every buffer")]
    OutOfBounds { row: usize },
    #[error("instruction {row} traps")]
    Trap { row: usize },
    #[error("the launch did not end within its budget of steps")]
    Stopped,
}

/// Runs every block in turn. [`Argument::Pointer`](crate::Argument::Pointer) names one of `buffers`.
///
/// Variables start with the values that the cubin has for them. Atomics take effect lane by lane,
/// warp by warp. After a fault, the buffers hold what was written until then.
pub fn run(
    program: &Arc<Program>,
    launch: &Launch,
    buffers: &mut [Vec<u8>],
    budget: u64,
) -> Result<(), Fault> {
    let allocations = buffers.iter_mut().map(std::mem::take).collect();
    let mut machine = Machine::new(Arc::clone(program), launch.clone(), Some(allocations));
    let mut block = Block::new(&machine);
    let has_ended = launch.every_block().all(|sample| {
        machine.start(&mut block, sample);
        machine.resume(&mut block, budget)
    });
    for (buffer, allocation) in buffers.iter_mut().zip(machine.global.unwrap_or_default()) {
        *buffer = allocation;
    }
    match machine.fault {
        Some(fault) => Err(fault),
        None if has_ended => Ok(()),
        None => Err(Fault::Stopped),
    }
}
