//! What must be known about a code section, apart from its instructions.

use cubinscope_analysis::flow::Flow;
use cubinscope_sass::{Code, Space};

/// A kernel with the callees that were placed inside it, or a device function.
pub struct Section<'a> {
    pub code: Code<'a>,
    pub flow: &'a Flow,
    /// What the cubin calls it.
    pub symbol: &'a str,
    /// The same without scope, template arguments or parameters.
    pub name: String,
    pub is_kernel: bool,
    pub parameters: Vec<Parameter>,
    /// Static shared memory in bytes, without what the system reserves.
    pub shared: u32,
    /// The bytes of all its stack frames, unless recursion leaves them unknown.
    pub stack: Option<u32>,
    /// The offsets of the stores and loads that ptxas marked as spills.
    pub spill_offsets: &'a [u32],
    /// The offset of each indirect branch, with those that it can jump to.
    pub indirect_branches: &'a [(u32, Vec<u32>)],
    /// The first row and the plain name of each function inside the section.
    pub callees: Vec<(usize, String)>,
    /// The rows that the loader completes, in order, each with the symbol whose address it writes.
    pub references: Vec<(usize, String)>,
    pub banks: &'a dyn Banks,
}

/// One parameter of a kernel.
pub struct Parameter {
    /// In constant bank 0.
    pub offset: u32,
    pub size: u32,
    /// Its type as the mangled name gives it, such as `float const*`.
    pub declared: Option<String>,
}

/// The constant banks other than 0, which is the driver's.
pub trait Banks {
    /// What lies at one place.
    fn at(&self, bank: u8, offset: u32) -> Option<Constant<'_>>;
    /// All of a bank, for a read whose place is known only at run time.
    fn whole(&self, bank: u8) -> Option<Datum<'_>>;
    /// The half of an address that the loader writes into the instruction at an offset.
    fn address_in(&self, offset: u32) -> Option<HalfAddress<'_>>;
}

/// What lies at one place of a bank. The numbers count bytes from the start of the thing.
pub enum Constant<'a> {
    /// Bytes that never change, from this place on.
    Literal(&'a [u8]),
    Variable(Datum<'a>, u32),
    /// Eight bytes that the loader fills with the address of a datum.
    Address(Datum<'a>, u32),
}

pub struct HalfAddress<'a> {
    pub datum: Datum<'a>,
    pub addend: i64,
    pub is_high: bool,
}

/// A variable outside the function, or another function.
#[derive(Clone)]
pub struct Datum<'a> {
    pub symbol: String,
    /// The same without scope, template arguments or parameters.
    pub name: String,
    pub space: Space,
    pub size: u32,
    /// Nothing else lies in its bank, so any index into the bank is one into it.
    pub is_alone: bool,
    /// What it holds at first. The rest is zeros. `None` if bytes alone do not tell, or it is code.
    pub bytes: Option<&'a [u8]>,
}

impl Section<'_> {
    /// The address of the first byte of shared memory that is the kernel's own.
    pub(crate) fn shared_start(&self) -> u32 {
        const RESERVED: u32 = 1024;
        if self.code.sm() >= 90 { RESERVED } else { 0 }
    }

    /// The size of the stack. A thread gets 1 KiB unless the host asks for more.
    pub(crate) fn stack_size(&self) -> u32 {
        const DEFAULT: u32 = 1024;
        const LARGEST: u32 = 512 * 1024;
        self.stack.filter(|&size| size <= LARGEST).unwrap_or(DEFAULT).next_multiple_of(16)
    }

    pub(crate) fn reference(&self, row: usize) -> Option<&str> {
        let at = self.references.binary_search_by_key(&row, |reference| reference.0).ok()?;
        Some(&self.references[at].1)
    }
}
