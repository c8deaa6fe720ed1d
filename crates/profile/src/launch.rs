//! One result of a profiler, whatever file it came from.

use crate::{Counts, Measured, Metric, Value};

/// What was measured as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Kernel,
    /// Everything between two calls of the program.
    Range,
    CommandList,
    Graph,
}

impl Kind {
    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel => "kernel",
            Self::Range => "range",
            Self::CommandList => "command-list",
            Self::Graph => "graph",
        }
    }
}

/// What a list of launches shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    pub kind: Kind,
    /// Mangled in a report. In a table, as the profiler printed it.
    pub name: String,
    pub grid: Option<[u64; 3]>,
    pub block: Option<[u64; 3]>,
    pub duration_ns: Option<f64>,
    /// The launches that nvprof or a summary averaged. The duration is then their mean.
    pub invocations: Option<u64>,
}

/// Everything that was recorded of one launch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurements {
    /// The architecture's number.
    pub sm: Option<u32>,
    pub metrics: Vec<Metric>,
    pub measured: Measured,
    /// The code sections that have counts, the kernel's own first.
    pub code: Vec<Code>,
}

impl Measurements {
    pub fn metric(&self, name: &str) -> Option<&Value> {
        self.metrics.iter().find(|metric| metric.name == name).map(|metric| &metric.value)
    }
}

/// The counts within one code section.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// An index into [`Report::modules`](crate::Report::modules).
    pub module: Option<usize>,
    /// Spelled as [`Launch::name`] is. A report does not name code that the driver supplies.
    pub name: Option<String>,
    /// By offset. One that is absent has no counts.
    pub instructions: Vec<Instruction>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// Bytes from the start of the section.
    pub offset: u32,
    pub counts: Counts,
    /// As the source page printed it.
    pub text: Option<Box<str>>,
}

impl Instruction {
    /// `I2F` of `@!P3 I2F.F64.U16 R2, R4`.
    pub fn printed_mnemonic(&self) -> Option<&str> {
        let opcode = self.text.as_ref()?.split_whitespace().find(|word| !word.contains('@'))?;
        opcode.split('.').next()
    }
}
