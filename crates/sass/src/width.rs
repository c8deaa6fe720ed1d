//! A mnemonic that keeps the width of its access.

use crate::{Instruction, Mnemonic, Modifier};

/// The width that an access has if no modifier names one.
const USUAL_BYTES: u32 = 4;

impl Instruction {
    /// Whether it moves data or multiplies matrices, in an amount that a descriptor or a register holds.
    pub fn has_unstated_size(&self) -> bool {
        use Mnemonic::*;
        self.mnemonic().is_some_and(|mnemonic| {
            matches!(mnemonic, UBLKCP | UBLKRED | UTMALDG | UTMASTG | UTMAREDG)
                || matches!(mnemonic, TEX | TEXS | TLD | TLDS | TLD4 | TLD4S | TXD | SULD | SUST)
                || matches!(mnemonic, UTCHMMA | UTCIMMA | UTCQMMA | UTCOMMA)
        })
    }

    /// The mnemonic, and the one modifier that makes its access other than 32 bits wide: `LDG.128`,
    /// `STS.U16`, `LDSM.4`, `FFMA`. `None` for an unknown word.
    pub fn mnemonic_with_width(&self) -> Option<String> {
        let mnemonic = self.opcode()?.mnemonic;
        let Some(access) = self.memory_access().filter(|access| access.bytes != USUAL_BYTES) else {
            return Some(mnemonic.name().to_owned());
        };
        let names_width = |word: &&str| match Modifier::parse(word) {
            modifier if matches!(mnemonic, Mnemonic::LDSM | Mnemonic::STSM) => {
                matches!(modifier, Modifier::Two | Modifier::Four)
            }
            modifier => modifier.bytes().map(u32::from) == Some(access.bytes),
        };
        Some(match self.opcode_text()?.split('.').find(names_width) {
            Some(width) => format!("{mnemonic}.{width}"),
            None => mnemonic.name().to_owned(),
        })
    }
}
