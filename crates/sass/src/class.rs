//! The kinds of work that instructions do.

/// What kind of work an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    /// Half and bfloat16 arithmetic.
    Fp16,
    /// Single-precision arithmetic.
    Fp32,
    /// Double-precision arithmetic.
    Fp64,
    /// Reciprocals, roots and transcendental functions.
    SpecialFunction,
    /// Integer arithmetic and bit operations.
    Integer,
    /// From one number format to another.
    Conversion,
    /// Between registers.
    Move,
    /// Logic on predicates.
    Predicate,
    /// Tensor cores and their memory.
    Tensor,
    /// Loads, stores and atomics on global memory.
    GlobalMemory,
    /// The same on shared memory.
    SharedMemory,
    /// Loads and stores on the thread's stack.
    LocalMemory,
    /// Loads from the constant banks.
    ConstantMemory,
    /// Accesses whose space is known only at run time.
    GenericMemory,
    /// Copies between memories that go on in the background.
    AsyncCopy,
    /// Textures and surfaces.
    Texture,
    /// Arithmetic that is done once for the whole warp.
    Uniform,
    /// Exchanges between the threads of a warp.
    Warp,
    /// Barriers, fences and waits.
    Synchronization,
    /// Branches, calls and reconvergence.
    Control,
    /// The rest.
    Other,
}

impl Class {
    /// Every class, with the name that the front ends use for it, and its title.
    pub const ALL: [(Self, &str, &str); 21] = [
        (Self::Fp16, "fp16", "FP16"),
        (Self::Fp32, "fp32", "FP32"),
        (Self::Fp64, "fp64", "FP64"),
        (Self::SpecialFunction, "special-function", "Special function"),
        (Self::Integer, "integer", "Integer"),
        (Self::Conversion, "conversion", "Conversion"),
        (Self::Move, "move", "Move"),
        (Self::Predicate, "predicate", "Predicate"),
        (Self::Tensor, "tensor", "Tensor core"),
        (Self::GlobalMemory, "global-memory", "Global memory"),
        (Self::SharedMemory, "shared-memory", "Shared memory"),
        (Self::LocalMemory, "local-memory", "Local memory"),
        (Self::ConstantMemory, "constant-memory", "Constant memory"),
        (Self::GenericMemory, "generic-memory", "Generic memory"),
        (Self::AsyncCopy, "async-copy", "Asynchronous copy"),
        (Self::Texture, "texture", "Texture"),
        (Self::Uniform, "uniform", "Uniform"),
        (Self::Warp, "warp", "Warp exchange"),
        (Self::Synchronization, "synchronization", "Synchronisation"),
        (Self::Control, "control", "Control flow"),
        (Self::Other, "other", "Other"),
    ];

    /// The class that has this [`name`](Self::name).
    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// A name such as `global-memory`.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// A title such as "Global memory".
    pub fn title(self) -> &'static str {
        Self::ALL[self as usize].2
    }
}
