//! How much arithmetic an instruction does.

use crate::{Class, Instruction, Mnemonic, Modifier};

const WARP_SIZE: u32 = 32;
const WARPS_IN_GROUP: u32 = 4;

/// One warp's part of a product on the tensor cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixProduct {
    /// Those with the zeros of a sparse matrix are left out.
    pub multiply_adds: u32,
    /// The width of an element of the factors. TF32 takes 32 bits.
    pub input_bits: u32,
}

impl Instruction {
    /// The additions and multiplications that each thread does on floats, or on a tensor core.
    ///
    /// Blackwell's `UTC*MMA` have none: their shape is in a register.
    pub fn flops(&self) -> u32 {
        use Mnemonic::*;
        let Some(opcode) = self.opcode() else { return 0 };
        if matches!(self.class(), Some(Class::Move | Class::Other)) {
            return 0;
        }
        match opcode.mnemonic {
            FADD | FADD32I | FMUL | FMUL32I | DADD | DMUL => 1,
            // This is how a half is widened to a float.
            HADD2 if opcode.modifiers.has(Modifier::F32) => 0,
            FFMA | FFMA32I | DFMA | FADD2 | FMUL2 | HADD2 | HADD2_32I | HMUL2 | HMUL2_32I => 2,
            FFMA2 | HFMA2 | HFMA2_32I => 4,
            _ => self.matrix_product().map_or(0, |product| 2 * product.multiply_adds / WARP_SIZE),
        }
    }

    /// The product that an `mma` or a `wgmma` computes.
    pub fn matrix_product(&self) -> Option<MatrixProduct> {
        use Mnemonic::*;
        let opcode = self.opcode()?;
        let (input_bits, warps) = match opcode.mnemonic {
            DMMA => (64, 1),
            HMMA => (16, 1),
            IMMA | QMMA => (8, 1),
            OMMA => (4, 1),
            BMMA => (1, 1),
            HGMMA => (16, WARPS_IN_GROUP),
            IGMMA | QGMMA => (8, WARPS_IN_GROUP),
            BGMMA => (1, WARPS_IN_GROUP),
            _ => return None,
        };
        let text = self.opcode_text()?;
        let has = |word| text.split('.').any(|found| found == word);
        let mut multiply_adds = text.split('.').find_map(volume_of_shape)? / warps;
        if has("SP") {
            multiply_adds /= 2;
        }
        // Volta does four such products at once, in two steps for sums of halves and four for floats.
        if text.contains(".STEP") && !opcode.modifiers.has(Modifier::F32) {
            multiply_adds *= 2;
        }
        let input_bits = if has("TF32") {
            32
        } else if has("S4") || has("U4") {
            4
        } else {
            input_bits
        };
        Some(MatrixProduct { multiply_adds, input_bits })
    }

    /// The bytes of its factors that a `wgmma` reads from shared memory, for the whole warpgroup.
    pub fn shared_matrix_bytes(&self) -> Option<u32> {
        use Mnemonic::*;
        // Whatever the type, a row of the first factor has so many. A column of the second has twice
        // as many if the first is sparse.
        const ROW_BYTES: u32 = 32;
        let text = matches!(self.mnemonic()?, HGMMA | IGMMA | QGMMA | BGMMA)
            .then(|| self.opcode_text())??;
        let mut sides =
            text.split('.').find(|word| word.contains('x'))?.split('x').map(str::parse::<u32>);
        let (rows, columns) = (sides.next()?.ok()?, sides.next()?.ok()?);
        let first = if self.operands().nth(1)?.register().is_some() { 0 } else { rows };
        let second = if text.split('.').any(|word| word == "SP") { 2 * columns } else { columns };
        Some((first + second) * ROW_BYTES)
    }
}

/// M × N × K, of `64x128x16` or of `16816`.
fn volume_of_shape(shape: &str) -> Option<u32> {
    if shape.contains('x') {
        return shape.split('x').map(|side| side.parse::<u32>().ok()).product();
    }
    let depth_after = |sides| shape.strip_prefix(sides)?.parse::<u32>().ok();
    depth_after("168").map(|depth| 16 * 8 * depth).or(depth_after("88").map(|depth| 8 * 8 * depth))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_read_in_both_spellings() {
        let shapes = ["16816", "1688", "884", "168256", "64x128x16", "F32", "F16x2"];
        let volumes = [Some(2048), Some(1024), Some(256), Some(32_768), Some(131_072), None, None];
        assert_eq!(shapes.map(volume_of_shape), volumes);
    }
}
