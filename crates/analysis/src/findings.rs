//! Finds costly idioms in machine code: stray FP64, integer division, and local memory.
//!
//! Each search returns rows and says nothing where it is unsure. The core puts the rows into words.

mod data_flow;
mod division;
mod fp64;
mod literals;
mod local;

use cubinscope_sass::{Code, Mnemonic};

pub use data_flow::{DataFlow, is_builtin};
pub use division::{Division, divisions};
pub use fp64::{StrayFp64, stray_fp64};
pub use literals::Literal;
pub use local::{LocalUse, local_use};

/// Which searches could find anything. Most functions need none, and so no data flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Suspects {
    pub widens: bool,
    pub divides: bool,
    pub loads_local: bool,
}

impl Suspects {
    pub fn of(code: Code) -> Self {
        let mut suspects = Self::default();
        for instruction in code.iter() {
            match instruction.mnemonic() {
                Some(Mnemonic::F2F) => suspects.widens |= fp64::is_widening(&instruction),
                Some(Mnemonic::I2F | Mnemonic::UI2F) => {
                    suspects.divides |= division::starts_reciprocal(&instruction)
                }
                Some(Mnemonic::LDL) => suspects.loads_local = true,
                _ => {}
            }
        }
        suspects
    }
}
