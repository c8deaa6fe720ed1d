//! What one multiprocessor (SM) of each compute capability holds.

use super::Version;

pub const WARP_SIZE: u32 = 32;
const KIB: u32 = 1024;

/// The limits of one compute capability.
#[derive(Debug, PartialEq, Eq)]
pub struct Limits {
    /// 86 for compute capability 8.6.
    pub sm: u32,
    /// Such as `Ampere`.
    pub generation: &'static str,
    /// Whether it is a Tegra system on a chip.
    pub is_tegra: bool,
    /// The first PTX version with this target. From [`Source::Ptxas`].
    pub first_ptx: Version,
    /// Resident on one SM.
    pub warps: u32,
    pub blocks: u32,
    pub threads_per_block: u32,
    /// On one SM.
    pub registers: u32,
    pub registers_per_block: u32,
    pub registers_per_thread: u32,
    pub register_allocation: RegisterAllocation,
    /// The sizes in KiB that shared memory can be carved to, rising.
    pub carveouts: &'static [u32],
    /// In bytes, after opting in.
    pub shared_per_block: u32,
    pub shared_unit: u32,
    /// What the system takes from shared memory for each block.
    pub reserved_shared: u32,
    /// The named barriers of one SM, where they can run out.
    pub barriers: Option<u32>,
    /// Where the capacities come from.
    pub capacity_source: Source,
    /// Where the units of allocation, the carve-outs and the barriers come from.
    pub allocation_source: Source,
}

/// How registers are handed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterAllocation {
    /// To a whole block, counted in pairs of warps, in multiples of `unit`.
    PerBlock { unit: u32 },
    /// To each warp in multiples of `unit`, from the one of `partitions` equal files that it runs on.
    PerWarp { unit: u32, partitions: u32 },
}

/// Where a figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Spreadsheet,
    Libcudacxx,
    OccupancyHeader,
    Ptxas,
    /// No source lists this capability, so it has the capacities of its sibling.
    SameAs(u32),
}

impl std::fmt::Display for Source {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Spreadsheet => {
                "NVIDIA's occupancy calculator spreadsheet, as quoted by Haskell's `cuda` package"
            }
            Self::Libcudacxx => "`cuda::arch_traits_for` of libcu++ 13.3",
            Self::OccupancyHeader => "the answers of `cuda_occupancy.h` in CUDA 13.5",
            Self::Ptxas => "the oldest `.version` that ptxas 13.5 accepts for the target",
            Self::SameAs(sm) => return write!(formatter, "taken to be those of sm_{sm}"),
        })
    }
}

impl Limits {
    /// Every compute capability, rising.
    pub fn all() -> &'static [Self] {
        &ALL
    }

    pub fn of(sm: u32) -> Option<&'static Self> {
        ALL.iter().find(|limits| limits.sm == sm)
    }

    /// Such as `8.6`.
    pub fn capability(&self) -> Version {
        Version(self.sm / 10, self.sm % 10)
    }

    /// The CUDA version of the first driver that knows it.
    pub fn first_driver(&self) -> Version {
        self.first_ptx.cuda_for_ptx()
    }

    /// Bytes of shared memory on one SM, with the largest carve-out.
    pub fn shared(&self) -> u32 {
        self.carveouts.last().map_or(0, |size| size * KIB)
    }

    const fn named(self, sm: u32, first_ptx: Version) -> Self {
        Self { sm, first_ptx, ..self }
    }

    const fn tegra(self) -> Self {
        Self { is_tegra: true, ..self }
    }

    /// From sm_70 on, one block may opt in to all the shared memory that the system leaves.
    const fn carved(self, carveouts: &'static [u32]) -> Self {
        let shared_per_block = carveouts[carveouts.len() - 1] * KIB - self.reserved_shared;
        Self { carveouts, shared_per_block, ..self }
    }
}

const TESLA: Limits = Limits {
    sm: 10,
    generation: "Tesla",
    is_tegra: false,
    first_ptx: Version(1, 0),
    warps: 24,
    blocks: 8,
    threads_per_block: 512,
    registers: 8 * KIB,
    registers_per_block: 8 * KIB,
    registers_per_thread: 124,
    register_allocation: RegisterAllocation::PerBlock { unit: 256 },
    carveouts: &[16],
    shared_per_block: 16 * KIB,
    shared_unit: 512,
    reserved_shared: 0,
    barriers: None,
    capacity_source: Source::Spreadsheet,
    allocation_source: Source::Spreadsheet,
};

const GT200: Limits = Limits {
    warps: 32,
    registers: 16 * KIB,
    registers_per_block: 16 * KIB,
    register_allocation: RegisterAllocation::PerBlock { unit: 512 },
    ..TESLA
};

const FERMI: Limits = Limits {
    generation: "Fermi",
    warps: 48,
    threads_per_block: 1024,
    registers: 32 * KIB,
    registers_per_block: 32 * KIB,
    registers_per_thread: 63,
    register_allocation: RegisterAllocation::PerWarp { unit: 64, partitions: 2 },
    carveouts: &[48],
    shared_per_block: 48 * KIB,
    shared_unit: 128,
    ..TESLA
};

const KEPLER: Limits = Limits {
    generation: "Kepler",
    warps: 64,
    blocks: 16,
    registers: 64 * KIB,
    registers_per_block: 64 * KIB,
    registers_per_thread: 255,
    register_allocation: RegisterAllocation::PerWarp { unit: 256, partitions: 4 },
    shared_unit: 256,
    allocation_source: Source::OccupancyHeader,
    ..FERMI
};

const MAXWELL: Limits = Limits {
    generation: "Maxwell",
    blocks: 32,
    carveouts: &[64],
    capacity_source: Source::Libcudacxx,
    ..KEPLER
};

const PASCAL: Limits = Limits { generation: "Pascal", ..MAXWELL };
const GP100_REGISTERS: RegisterAllocation =
    RegisterAllocation::PerWarp { unit: 256, partitions: 2 };

const VOLTA: Limits = Limits { generation: "Volta", ..MAXWELL }.carved(&[0, 8, 16, 32, 64, 96]);

const TURING: Limits =
    Limits { generation: "Turing", warps: 32, blocks: 16, ..VOLTA }.carved(&[32, 64]);

const UP_TO_100: &[u32] = &[0, 8, 16, 32, 64, 100];
const UP_TO_164: &[u32] = &[0, 8, 16, 32, 64, 100, 132, 164];
const UP_TO_228: &[u32] = &[0, 8, 16, 32, 64, 100, 132, 164, 196, 228];

const GA100: Limits =
    Limits { generation: "Ampere", shared_unit: 128, reserved_shared: KIB, ..VOLTA }
        .carved(UP_TO_164);
const GA102: Limits = Limits { warps: 48, blocks: 16, ..GA100 }.carved(UP_TO_100);

const HOPPER: Limits =
    Limits { generation: "Hopper", barriers: Some(64), ..GA100 }.carved(UP_TO_228);

const GB100: Limits = Limits { generation: "Blackwell", ..HOPPER };
const THOR: Limits = Limits { warps: 48, blocks: 24, barriers: Some(24), ..GB100 };
const GB202: Limits = THOR.carved(UP_TO_100);

const RUBIN: Limits =
    Limits { generation: "Rubin", warps: 32, blocks: 16, barriers: Some(16), ..GB100 };

static ALL: [Limits; 32] = [
    TESLA,
    TESLA.named(11, Version(1, 0)),
    GT200.named(12, Version(1, 2)),
    GT200.named(13, Version(1, 2)),
    FERMI.named(20, Version(2, 0)),
    FERMI.named(21, Version(2, 0)),
    Limits { registers_per_thread: 63, ..KEPLER }.named(30, Version(3, 0)),
    Limits { registers_per_block: 32 * KIB, ..KEPLER }.named(32, Version(4, 0)).tegra(),
    KEPLER.named(35, Version(3, 1)),
    Limits { registers: 128 * KIB, carveouts: &[112], ..KEPLER }.named(37, Version(4, 1)),
    MAXWELL.named(50, Version(4, 0)),
    Limits { carveouts: &[96], ..MAXWELL }.named(52, Version(4, 1)),
    Limits { registers_per_block: 32 * KIB, ..MAXWELL }.named(53, Version(4, 2)).tegra(),
    Limits { register_allocation: GP100_REGISTERS, ..PASCAL }.named(60, Version(5, 0)),
    Limits { carveouts: &[96], ..PASCAL }.named(61, Version(5, 0)),
    Limits { registers_per_block: 32 * KIB, ..PASCAL }.named(62, Version(5, 0)).tegra(),
    VOLTA.named(70, Version(5, 1)),
    Limits { capacity_source: Source::SameAs(70), ..VOLTA }.named(72, Version(6, 1)).tegra(),
    TURING.named(75, Version(6, 3)),
    GA100.named(80, Version(7, 0)),
    GA102.named(86, Version(7, 1)),
    GA102.carved(UP_TO_164).named(87, Version(7, 4)).tegra(),
    GA102.named(88, Version(9, 0)),
    Limits { generation: "Ada", blocks: 24, ..GA102 }.named(89, Version(7, 8)),
    HOPPER.named(90, Version(7, 8)),
    GB100.named(100, Version(8, 6)),
    // CUDA 13 renamed sm_101 to sm_110.
    Limits { capacity_source: Source::SameAs(110), ..THOR }.named(101, Version(8, 6)).tegra(),
    Limits { barriers: Some(32), ..GB100 }.named(103, Version(8, 8)),
    RUBIN.named(107, Version(9, 4)),
    THOR.named(110, Version(9, 0)).tegra(),
    GB202.named(120, Version(8, 7)),
    GB202.named(121, Version(8, 8)),
];
