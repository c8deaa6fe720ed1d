//! Functions and what they need in order to run.

use serde::{Deserialize, Serialize};

/// All that a search needs of a function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FunctionName {
    /// Mangled.
    pub name: String,
    pub kernel: bool,
}

/// Sizes are bytes, as `ptxas -v` prints them. PTX has none of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub registers: Option<u32>,
    /// The function's frame and those of its callees. Recursion leaves it unknown.
    pub stack: Option<u32>,
    /// Static shared memory, without the 1 KiB that the system reserves.
    pub shared: Option<u64>,
    /// Local memory outside the stack.
    pub local: Option<u64>,
    /// The function's own, without its callees'. Unknown if there is a stack and the toolkit, older than 12.6, did not mark spills.
    pub spill_stores: Option<u32>,
    pub spill_loads: Option<u32>,
    /// The stores and loads of all the functions inside its section together.
    pub spilled_in_callees: Option<u32>,
    /// The part of `shared` that ptxas took for spills.
    pub shared_for_spills: Option<u32>,
    pub code_size: Option<u64>,
    pub parameters: Option<u32>,
    pub barriers: Option<u32>,
    /// The cap from launch bounds or `-maxrregcount`.
    pub max_registers: Option<u32>,
    /// The launch bound.
    pub max_threads: Option<[u32; 3]>,
    /// The only block size that may be launched.
    pub required_threads: Option<[u32; 3]>,
    /// Blocks in a cluster.
    pub cluster: Option<[u32; 3]>,
}

impl Resources {
    /// Spill stores and loads together, those of the callees inside its section included.
    pub fn spilled(&self) -> Option<u64> {
        let own = u64::from(self.spill_stores?) + u64::from(self.spill_loads?);
        Some(own + u64::from(self.spilled_in_callees?))
    }
}
