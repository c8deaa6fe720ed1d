//! What the driver puts in constant bank 0, ahead of a kernel's parameters.
//!
//! Found by compiling kernels that each read one thing, and seeing which offset they load.

use std::ops::RangeInclusive;

/// The architectures of each column below. From sm_100 on, the sizes of dynamic shared memory and
/// of clusters are reached through a register, so they have no fixed offset.
const FAMILIES: [RangeInclusive<u32>; 6] = [50..=53, 60..=62, 70..=75, 80..=89, 90..=90, 100..=121];

const NONE: u32 = u32::MAX;

#[rustfmt::skip]
const CONSTANTS: [(&str, [u32; 6]); 24] = [
    ("blockDim.x",                      [0x8,  0x8,   0x0,  0x0,   0x0,   0x360]),
    ("blockDim.y",                      [0xc,  0xc,   0x4,  0x4,   0x4,   0x364]),
    ("blockDim.z",                      [0x10, 0x10,  0x8,  0x8,   0x8,   0x368]),
    ("gridDim.x",                       [0x14, 0x14,  0xc,  0xc,   0xc,   0x370]),
    ("gridDim.y",                       [0x18, 0x18,  0x10, 0x10,  0x10,  0x374]),
    ("gridDim.z",                       [0x1c, 0x1c,  0x14, 0x14,  0x14,  0x378]),
    ("stack pointer",                   [0x20, 0x20,  0x28, 0x28,  0x28,  0x37c]),
    ("global memory descriptor",        [NONE, NONE,  NONE, 0x118, 0x208, 0x358]),
    ("shared memory window",            [0x0,  0x0,   0x18, 0x18,  NONE,  NONE]),
    ("shared memory window, high half", [NONE, 0x100, 0x1c, 0x1c,  NONE,  NONE]),
    ("local memory window",             [0x4,  0x4,   0x20, 0x20,  0x20,  0x2f8]),
    ("local memory window, high half",  [NONE, 0x104, 0x24, 0x24,  0x24,  0x2fc]),
    ("constant memory window",          [0xd0, 0xd0,  0x50, 0x50,  0xd0,  0x120]),
    ("dynamic shared memory size",      [0xfc, 0xfc,  0x2c, 0x2c,  0x2c,  NONE]),
    ("grid ID",                         [0x28, 0x28,  0x30, 0x30,  0x30,  0x140]),
    ("grid ID, high half",              [0x2c, 0x2c,  0x34, 0x34,  0x34,  0x144]),
    ("number of SM IDs",                [NONE, NONE,  0x10c, 0x10c, 0x10c, 0x2d0]),
    ("blocks in the cluster, x",        [NONE, NONE,  NONE, NONE,  0x144, NONE]),
    ("blocks in the cluster, y",        [NONE, NONE,  NONE, NONE,  0x148, NONE]),
    ("blocks in the cluster, z",        [NONE, NONE,  NONE, NONE,  0x14c, NONE]),
    ("blocks in the cluster",           [NONE, NONE,  NONE, NONE,  0x188, NONE]),
    ("clusters in the grid, x",         [NONE, NONE,  NONE, NONE,  0x15c, NONE]),
    ("clusters in the grid, y",         [NONE, NONE,  NONE, NONE,  0x160, NONE]),
    ("clusters in the grid, z",         [NONE, NONE,  NONE, NONE,  0x164, NONE]),
];

fn column(sm: u32) -> Option<usize> {
    FAMILIES.iter().position(|family| family.contains(&sm))
}

/// Names `c[0x0][offset]`, such as `blockDim.x`, where it lies ahead of the parameters.
pub fn driver_constant(sm: u32, offset: u32) -> Option<&'static str> {
    let column = column(sm).filter(|_| offset != NONE)?;
    CONSTANTS.iter().find(|(_, offsets)| offsets[column] == offset).map(|(name, _)| *name)
}

/// The reverse: where the constant of this name lies, if it has a fixed place.
pub fn driver_offset(sm: u32, name: &str) -> Option<u32> {
    let (_, offsets) = CONSTANTS.iter().find(|(known, _)| *known == name)?;
    Some(offsets[column(sm)?]).filter(|&offset| offset != NONE)
}
