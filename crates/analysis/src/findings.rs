//! Finds costly idioms in machine code: stray FP64, integer division, local memory and waits for `wgmma`.
//!
//! Each search returns rows and says nothing where it is unsure. The core puts the rows into words.

mod data_flow;
mod division;
mod fp64;
mod literals;
mod local;
mod warpgroup;

use cubinscope_sass::Code;
use cubinscope_sass::Mnemonic::*;

pub use data_flow::{DataFlow, is_builtin};
pub use division::{Division, divides_wide, divisions};
pub use fp64::{QUARTER_TURN_PER_2_64, StrayFp64, stray_fp64};
pub use local::{LocalUse, local_use};
pub use warpgroup::{AwaitedProducts, awaited_products, register_budgets};

/// Which searches could find anything. Most functions need none, and so no data flow.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Suspects {
    pub fp64: bool,
    pub division: bool,
    pub local_memory: bool,
    pub wgmma: bool,
    pub setmaxnreg: bool,
    pub unknown_words: bool,
    /// The conversions and the accesses to local memory, at which the searches start.
    starts: Vec<usize>,
}

impl Suspects {
    pub fn of(code: Code) -> Self {
        let mut suspects = Self::default();
        for (row, instruction) in code.iter().enumerate() {
            let Some(mnemonic) = instruction.mnemonic() else {
                suspects.unknown_words = true;
                continue;
            };
            match mnemonic {
                F2F => suspects.fp64 |= fp64::changes_width(&instruction),
                I2F | UI2F => suspects.division |= division::starts_reciprocal(&instruction),
                LDL => suspects.local_memory = true,
                USETMAXREG => suspects.setmaxnreg = true,
                _ => suspects.wgmma |= warpgroup::is_product(mnemonic),
            }
            if matches!(mnemonic, F2F | I2F | UI2F | LDL | STL) {
                suspects.starts.push(row);
            }
        }
        suspects
    }
}
