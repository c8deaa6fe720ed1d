//! What must stay in its place: accesses to memory, barriers, calls, and what lanes do together.

use cubinscope_sass::{Register, Space};
use cubinscope_semantics::{AtomicOperator, Type, WarpOperator};
use smallvec::SmallVec;

use crate::helper::Helper;
use crate::types::Ty;
use crate::value::Id;

pub(crate) struct Action {
    /// Its own node.
    pub id: Id,
    pub kind: Kind,
    /// The guard, and then what the kind says.
    pub operands: SmallVec<[Id; 4]>,
    /// Its results, unless its own node is the only one. A dead one is `UNDEFINED`.
    pub outputs: Vec<Id>,
    /// The literal that a load gives where its guard fails. Any other result is then undefined.
    pub otherwise: Option<Id>,
    /// A `__syncwarp` that the next action includes.
    pub is_implied: bool,
}

pub(crate) enum Kind {
    /// From an address.
    Load(Memory),
    /// To an address, of one value or of the lanes of a vector.
    Store(Memory),
    /// On an address, with its operands.
    Atomic(Memory, AtomicOperator, Type),
    /// With its operands, whose type this is, and then the mask of the lanes that take part.
    Warp(WarpOperator, Type),
    /// Of a routine, with its arguments.
    Call(usize),
    /// Of a function that CUDA has, or that is written out along with the code.
    Named(Box<Named>),
    /// An instruction that stays as it is.
    Sass(Box<Sass>),
}

#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub space: Space,
    pub bytes: u32,
    /// For a byte or a short.
    pub is_signed: bool,
    /// The threads that see it in order, if it is ordered.
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Block,
    Device,
    System,
}

impl Scope {
    /// What CUDA adds to the name of an atomic or a fence.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Block => "_block",
            Self::Device => "",
            Self::System => "_system",
        }
    }
}

pub(crate) struct Named {
    pub name: String,
    pub parameters: Vec<Ty>,
    /// The type of each output, or of the one result.
    pub results: Vec<Ty>,
    pub helper: Helper,
}

pub(crate) struct Sass {
    /// Without its guard.
    pub text: String,
    /// The register of each output, and then of each argument.
    pub registers: Vec<Register>,
    pub comment: Option<String>,
}

impl Action {
    pub fn guard(&self) -> Id {
        self.operands[0]
    }

    pub fn arguments(&self) -> &[Id] {
        &self.operands[1..]
    }

    pub fn writes_memory(&self) -> bool {
        matches!(self.kind, Kind::Store(_) | Kind::Atomic(..))
    }

    /// The memory that its first argument points to.
    pub fn memory(&self) -> Option<Memory> {
        match self.kind {
            Kind::Load(memory) | Kind::Store(memory) | Kind::Atomic(memory, ..) => Some(memory),
            _ => None,
        }
    }
}
