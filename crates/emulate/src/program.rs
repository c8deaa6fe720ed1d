//! A kernel's meanings, flattened into steps that are quick to run.

mod compile;
mod graph;
mod pointers;

use std::collections::BTreeSet;
use std::ops::Range;

use cubinscope_sass::{Code, Instruction, Space, SpecialRegister};
use cubinscope_semantics::{AtomicOperator, Meaning, Operator, Type, WarpOperator};

pub(crate) use graph::{Graph, Region};

/// What a cubin says of a kernel. Offsets are bytes from the start of its section.
pub struct Kernel<'a> {
    pub sm: u32,
    pub code: Code<'a>,
    /// Where each parameter lies in constant bank 0.
    pub parameters: Vec<Range<u32>>,
    /// The other banks.
    pub constants: Vec<Constant>,
    /// The first bytes of each global variable whose address is among the constants.
    pub variables: Vec<Vec<u8>>,
    /// The offsets of the functions inside the section.
    pub callees: Vec<u32>,
    /// The offsets of the instructions that the loader completes.
    pub relocated: Vec<u32>,
    /// The offset of each indirect branch, with those that it can jump to.
    pub indirect_branches: &'a [(u32, Vec<u32>)],
    pub cluster: [u32; 3],
}

#[derive(Clone)]
pub struct Constant {
    pub bank: u8,
    pub offset: u32,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// What the compiler put there.
    Literal(Vec<u8>),
    /// The first value of a `__constant__` variable, which the host may overwrite.
    Variable(Vec<u8>),
    /// The address of one of [`Kernel::variables`].
    Address(usize),
    /// Eight bytes that only the loader knows.
    Unknown,
}

pub struct Program {
    pub(crate) sm: u32,
    pub(crate) steps: Vec<Step>,
    pub(crate) graph: Graph,
    /// What each slot holds. Temporaries follow these.
    pub(crate) places: Vec<cubinscope_semantics::Place>,
    /// By slot: whether the whole warp shares the place.
    pub(crate) is_uniform: Vec<bool>,
    pub(crate) temporaries: usize,
    pub(crate) parameters: Vec<Range<u32>>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) variables: Vec<Vec<u8>>,
    pub(crate) cluster: [u32; 3],
    /// The offsets in bank 0 of the parameters' pointers.
    pub(crate) pointers: BTreeSet<u32>,
    /// Whether every write to shared memory, and every wait for one, has semantics.
    pub(crate) sees_shared: bool,
    /// Whether memory that was never written has made-up bytes, and is not unknown.
    pub(crate) fills_memory: bool,
}

/// A place in a warp's array of values. The first ones hold the convergence barriers.
pub(crate) type Slot = usize;

pub(crate) const CONVERGENCE_BARRIERS: usize = 16;
pub(crate) const BARRIER_RESULT: Slot = CONVERGENCE_BARRIERS;

/// A predicate that is read as it is, or negated.
#[derive(Clone, Copy)]
pub(crate) enum Condition {
    Always,
    Never,
    Is(Slot, bool),
}

/// One instruction.
pub(crate) struct Step {
    pub guard: Condition,
    /// Node k fills temporary k. All run before the first action.
    pub nodes: Box<[Node]>,
    pub actions: Box<[Action]>,
    pub transfer: Transfer,
    /// With the guard, it decides the transfer.
    pub condition: Condition,
    /// Every register that it may change.
    pub writes: Box<[Slot]>,
    /// Where it may load or store, in the order global, shared, local.
    pub touches: [bool; 3],
    pub stores: bool,
    /// What a `wgmma` reads from shared memory, for all four of its warps.
    pub matrix_bytes: u32,
    /// Its lanes see each other, so that one unknown guard spoils them all.
    pub is_collective: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Node {
    Literal(u64),
    /// The bank, a slot that adds to the offset, and the offset.
    Constant(Type, u8, Option<Slot>, u32),
    Special(SpecialRegister),
    /// With fewer than three operands, the last is repeated.
    Apply(Operator, Type, [Slot; 3]),
    Warp(WarpOperator, Type, [Slot; 3]),
}

#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub space: Space,
    pub address: Slot,
    pub bytes: u32,
}

pub(crate) enum Action {
    /// Writes the low or the high word of a value.
    Assign {
        to: Slot,
        from: Slot,
        is_high: bool,
    },
    Load {
        from: Location,
        is_signed: bool,
        to: Box<[Option<Slot>]>,
    },
    Store {
        to: Location,
        words: Box<[Slot]>,
    },
    Atomic {
        at: Location,
        operator: AtomicOperator,
        ty: Type,
        operands: [Slot; 2],
        to: Box<[Slot]>,
    },
    Copy {
        from: Location,
        to: Location,
        reads: Condition,
        bypasses_l1: bool,
        is_partial: bool,
    },
    LoadMatrices {
        rows: Location,
        is_transposed: bool,
        to: Box<[Option<Slot>]>,
    },
    StoreMatrices {
        rows: Location,
        is_transposed: bool,
        words: Box<[Slot]>,
    },
    /// Makes all that the step writes unknown. With `uniform_if`, the same in all lanes if those are.
    Opaque {
        uniform_if: Option<Box<[Slot]>>,
    },
}

/// Targets are indices of steps.
#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Next,
    Jump(usize),
    /// To the offset in a slot, as are `CallTo` and `Return`.
    JumpTo(Slot),
    Call(usize),
    CallTo(Slot),
    CallOutside,
    Return(Slot),
    Exit,
    Trap,
    Gather(Slot),
    Converge(Slot),
    Leave(Slot),
    SyncWarp {
        mask: Slot,
        is_whole: bool,
    },
    Barrier {
        number: Slot,
        threads: Option<Slot>,
        waits: bool,
        reduces: Option<(Operator, Slot)>,
    },
    Unknown,
}

impl Program {
    pub fn new(kernel: Kernel) -> Self {
        let meanings = compile::meanings(&kernel);
        Self::of_meanings(kernel, &meanings)
    }

    /// For comparing two builds where a GPU's outputs cannot be known. `stand_in` may give an
    /// instruction another meaning. Memory that was never written has made-up bytes, and a value
    /// that is still unknown, such as that of a lane which has left, is stored as [`UNDEFINED`](crate::UNDEFINED).
    pub fn with_stand_ins(kernel: Kernel, stand_in: impl Fn(&Instruction, &mut Meaning)) -> Self {
        let mut meanings = compile::meanings(&kernel);
        for (instruction, meaning) in kernel.code.iter().zip(&mut meanings) {
            stand_in(&instruction, meaning);
        }
        Self { fills_memory: true, ..Self::of_meanings(kernel, &meanings) }
    }

    fn of_meanings(kernel: Kernel, meanings: &[Meaning]) -> Self {
        let compiled = compile::compile(&kernel, meanings);
        Self {
            sm: kernel.sm,
            graph: Graph::new(&kernel, &compiled.steps),
            pointers: pointers::find(&kernel, meanings),
            temporaries: compiled.steps.iter().map(|step| step.nodes.len()).max().unwrap_or(0),
            steps: compiled.steps,
            is_uniform: compiled.places.iter().map(|place| place.is_uniform()).collect(),
            places: compiled.places,
            sees_shared: compiled.sees_shared && kernel.cluster == [1; 3],
            fills_memory: false,
            parameters: kernel.parameters,
            constants: kernel.constants,
            variables: kernel.variables,
            cluster: kernel.cluster,
        }
    }

    /// The bytes of each parameter.
    pub fn parameter_sizes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.parameters.iter().map(|parameter| parameter.len())
    }

    /// How many bytes into a parameter the code takes pointers from.
    pub fn pointers_in(&self, parameter: usize) -> impl Iterator<Item = usize> {
        let bytes = self.parameters.get(parameter).cloned().unwrap_or_default();
        self.pointers.range(bytes.clone()).map(move |at| (at - bytes.start) as usize)
    }

    /// Whether the code reads `threadIdx` along an axis.
    pub fn reads_thread_index(&self, axis: u8) -> bool {
        let mut nodes = self.steps.iter().flat_map(|step| &step.nodes);
        nodes.any(|node| matches!(node, Node::Special(SpecialRegister::ThreadIndex(read)) if *read == axis))
    }

    /// The step at a byte offset, or one past the last.
    pub(crate) fn row_at(&self, offset: u64) -> usize {
        row_at(offset, self.steps.len())
    }
}

fn row_at(offset: u64, rows: usize) -> usize {
    let size = u64::from(cubinscope_sass::Encoding::Wide.instruction_size());
    if offset.is_multiple_of(size) { (offset / size).min(rows as u64) as usize } else { rows }
}

impl Step {
    pub fn may_touch(&self, space: Space) -> bool {
        match space {
            Space::Global => self.touches[0],
            Space::Shared => self.touches[1],
            _ => self.touches[2],
        }
    }

    pub fn is_conditional(&self) -> bool {
        !matches!((self.guard, self.condition), (Condition::Always, Condition::Always))
    }
}
