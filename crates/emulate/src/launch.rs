//! A launch, and which of its blocks are run.

/// A grid of up to so many blocks is run whole.
const WHOLE_GRID: u64 = 64;
/// Into how many runs each side of a larger grid is cut, by how many of its sides are longer than 1.
const RUNS: [u32; 4] = [1, 12, 4, 3];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub grid: [u32; 3],
    /// At most 1024 threads.
    pub block: [u32; 3],
    pub dynamic_shared: Option<u32>,
    /// Those left out at the end are unknown.
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Argument {
    #[default]
    Unknown,
    /// Cut or padded with zeros to the parameter's size.
    Bytes(Vec<u8>),
    /// The start of the allocation with this number. For [`run`](crate::run), an index of its buffers.
    Pointer(usize),
}

/// A block that is run, and how many blocks it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sample {
    pub index: [u32; 3],
    pub weight: u64,
}

impl Launch {
    pub fn blocks(&self) -> u64 {
        self.grid.iter().fold(1, |product, &side| product.saturating_mul(side.into()))
    }

    pub(crate) fn threads(&self) -> u32 {
        const MOST: u32 = 1024;
        self.block.iter().fold(1u32, |product, &side| product.saturating_mul(side)).min(MOST)
    }

    pub(crate) fn every_block(&self) -> impl Iterator<Item = Sample> + use<> {
        let [x, y, _] = self.grid.map(u64::from);
        let index = move |at: u64| [at % x, at / x % y, at / x / y].map(|side| side as u32);
        (0..self.blocks()).map(move |at| Sample { index: index(at), weight: 1 })
    }

    /// Every block of a small grid, or else one of each part of it.
    pub(crate) fn samples(&self) -> Vec<Sample> {
        if self.blocks() <= WHOLE_GRID {
            return self.every_block().collect();
        }
        let count = RUNS[self.grid.iter().filter(|&&side| side > 1).count()];
        let [xs, ys, zs] = self.grid.map(|side| runs(side, count));
        let mut samples = Vec::new();
        for (z, depth) in zs {
            for &(y, height) in &ys {
                for &(x, width) in &xs {
                    samples.push(Sample {
                        index: [x, y, z],
                        weight: (width * height).saturating_mul(depth),
                    });
                }
            }
        }
        samples
    }
}

/// The middle and the length of each run of a side. Edges often differ, so each end is a run of its own.
fn runs(side: u32, count: u32) -> Vec<(u32, u64)> {
    if side <= count {
        return (0..side).map(|index| (index, 1)).collect();
    }
    let (inner, parts) = (u64::from(side - 2), u64::from(count - 2));
    let mut runs = vec![(0, 1)];
    for part in 0..parts {
        let (start, end) = (1 + inner * part / parts, 1 + inner * (part + 1) / parts);
        runs.push((start.midpoint(end) as u32, end - start));
    }
    runs.push((side - 1, 1));
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_stand_for_every_block_once_and_include_both_ends() {
        for grid in [
            [64, 1, 1],
            [65, 1, 1],
            [1, 1000, 1],
            [33, 2, 1],
            [9, 9, 9],
            [i32::MAX as u32, 65535, 3],
        ] {
            let launch =
                Launch { grid, block: [1; 3], dynamic_shared: None, arguments: Vec::new() };
            let samples = launch.samples();
            assert_eq!(samples.iter().map(|sample| sample.weight).sum::<u64>(), launch.blocks());
            assert_eq!(samples[0].index, [0; 3]);
            assert_eq!(samples.last().unwrap().index, grid.map(|side| side - 1));
            assert!(samples.len() as u64 <= WHOLE_GRID);
        }
    }
}
