//! The constant banks and the special registers.

use cubinscope_sass::SpecialRegister;
use cubinscope_sass::glossary::driver_offset;
use cubinscope_semantics::Type;

use super::Machine;
use crate::lanes::{LANES, Lanes, Mask, Origin, each};
use crate::memory::{
    CONSTANT_WINDOW, Cells, LOCAL_WINDOW, Piece, SHARED_WINDOW, STACK_TOP, WORD, made_up_word,
    start_of,
};
use crate::{Argument, Arguments, Content};

const BANK_BYTES: u32 = 64 << 10;
/// Pointers that are not given get allocations from this number on.
const ASSUMED_ALLOCATIONS: usize = 1 << 16;

impl Machine {
    pub(super) fn fill_banks(&mut self) {
        let mut own = self.driver_constants();
        self.write_arguments(&mut own);
        self.banks.insert(0, own);
        let mut first_variable = 2 * ASSUMED_ALLOCATIONS;
        if let Some(allocations) = &mut self.global {
            first_variable = allocations.len();
            allocations.extend_from_slice(&self.program.variables);
        }
        for constant in &self.program.constants {
            let bank = self.banks.entry(constant.bank).or_insert_with(|| Cells::new(BANK_BYTES));
            let at = u64::from(constant.offset);
            match &constant.content {
                Content::Literal(bytes) => bank.write_known(at, bytes),
                Content::Variable(bytes) if self.global.is_some() => bank.write_known(at, bytes),
                Content::Variable(_) => {}
                Content::Address(variable) => {
                    bank.write_known(at, &start_of(first_variable + variable).to_le_bytes());
                }
                Content::Unknown => {
                    bank.write(at, WORD, Piece::default());
                    bank.write(at + u64::from(WORD), WORD, Piece::default());
                }
            }
        }
    }

    /// The parameter that points to the start of an allocation.
    pub fn parameter_of(&self, allocation: usize) -> Option<usize> {
        let Some(offset) = allocation.checked_sub(ASSUMED_ALLOCATIONS) else {
            return self
                .launch
                .arguments
                .iter()
                .position(|it| *it == Argument::Pointer(allocation));
        };
        self.program.parameters.iter().position(|bytes| bytes.contains(&(offset as u32)))
    }

    fn driver_constants(&self) -> Cells {
        let ([block_x, block_y, block_z], [grid_x, grid_y, grid_z]) =
            (self.launch.block, self.launch.grid);
        let cluster = self.program.cluster;
        let high = |window: u64| Some((window >> u32::BITS) as u32);
        let values = [
            ("blockDim.x", Some(block_x)),
            ("blockDim.y", Some(block_y)),
            ("blockDim.z", Some(block_z)),
            ("gridDim.x", Some(grid_x)),
            ("gridDim.y", Some(grid_y)),
            ("gridDim.z", Some(grid_z)),
            ("stack pointer", Some(STACK_TOP as u32)),
            ("shared memory window", Some(0)),
            ("shared memory window, high half", high(SHARED_WINDOW)),
            ("local memory window", Some(0)),
            ("local memory window, high half", high(LOCAL_WINDOW)),
            ("dynamic shared memory size", self.launch.dynamic_shared),
            ("blocks in the cluster, x", Some(cluster[0])),
            ("blocks in the cluster, y", Some(cluster[1])),
            ("blocks in the cluster, z", Some(cluster[2])),
            ("blocks in the cluster", Some(cluster.into_iter().fold(1, u32::saturating_mul))),
            ("clusters in the grid, x", grid_x.checked_div(cluster[0])),
            ("clusters in the grid, y", grid_y.checked_div(cluster[1])),
            ("clusters in the grid, z", grid_z.checked_div(cluster[2])),
        ];
        let mut bank = Cells::new(BANK_BYTES);
        for (name, value) in values {
            if let (Some(offset), Some(value)) = (driver_offset(self.program.sm, name), value) {
                bank.write_known(offset.into(), &value.to_le_bytes());
            }
        }
        if let Some(offset) = driver_offset(self.program.sm, "constant memory window") {
            bank.write_known(offset.into(), &CONSTANT_WINDOW.to_le_bytes());
        }
        bank
    }

    fn write_arguments(&mut self, bank: &mut Cells) {
        for (index, parameter) in self.program.parameters.iter().enumerate() {
            let bytes = parameter.start..parameter.end.min(BANK_BYTES).max(parameter.start);
            let mut given = match self.launch.arguments.get(index) {
                Some(Argument::Bytes(bytes)) => bytes.clone(),
                Some(Argument::Pointer(allocation)) => start_of(*allocation).to_le_bytes().to_vec(),
                Some(Argument::Unknown) | None => {
                    let mut unknown = Piece::default();
                    unknown.origin.dependency.arguments = Arguments::only(index);
                    for at in bytes.clone() {
                        bank.write(at.into(), 1, unknown);
                    }
                    for &at in self.program.pointers.range(bytes) {
                        let allocation = ASSUMED_ALLOCATIONS + at as usize;
                        bank.write_known(at.into(), &start_of(allocation).to_le_bytes());
                        self.assumed_pointers.push(index);
                    }
                    continue;
                }
            };
            given.resize(bytes.len(), 0);
            bank.write_known(bytes.start.into(), &given);
        }
        self.assumed_pointers.dedup();
    }

    pub(super) fn constant(
        &self,
        row: usize,
        ty: Type,
        bank: u8,
        offset: u64,
    ) -> (Option<u64>, Origin) {
        // Only the driver's words lie at the same place in every build.
        let is_drivers = |offset| {
            bank == 0 && self.program.parameters.first().is_some_and(|it| offset < it.start.into())
        };
        let read = |offset, bytes| match self.banks.get(&bank) {
            Some(bank) if self.program.fills_memory => bank.read_filled(
                offset,
                bytes,
                if is_drivers(offset) { made_up_word } else { |_| 0 },
            ),
            Some(bank) => bank.read(offset, bytes),
            None => Piece::default(),
        };
        let low = read(offset, (ty.bits() / u8::BITS).clamp(1, WORD));
        let (mut bits, mut origin) = (low.bits.map(u64::from), low.origin);
        if ty.bits() == u64::BITS {
            let high = read(offset + u64::from(WORD), WORD);
            bits = bits.zip(high.bits).map(|(low, high)| low | u64::from(high) << u32::BITS);
            origin = origin.union(high.origin);
        }
        match bits {
            Some(_) => (bits, Origin::default()),
            None if origin.dependency.arguments.is_empty() => (None, Origin::at(row, false)),
            None => (None, origin),
        }
    }

    pub(super) fn indexed_constant(
        &self,
        row: usize,
        ty: Type,
        bank: u8,
        offsets: &Lanes,
        lanes: Mask,
    ) -> Lanes {
        let mut value = Lanes::unknown(offsets.origin_in(lanes));
        for lane in each(offsets.known) {
            let (bits, origin) = self.constant(row, ty, bank, offsets.bits[lane]);
            value.bits[lane] = bits.unwrap_or(0);
            value.known |= Mask::from(bits.is_some()) << lane;
            if lanes >> lane & 1 == 1 {
                value.origin = value.origin.union(origin);
            }
        }
        value
    }

    pub(super) fn cluster_rank(&self) -> u32 {
        let sides = self.program.cluster.iter().zip(self.sample.index).rev();
        sides.fold(0, |rank, (&side, at)| rank.wrapping_mul(side).wrapping_add(at % side.max(1)))
    }

    pub(super) fn special(&self, row: usize, warp: u32, register: SpecialRegister) -> Lanes {
        use SpecialRegister::*;
        let per_lane = |value: &dyn Fn(u32) -> u32| {
            let origin = Origin { varies: true, is_index: true, ..Origin::default() };
            Lanes {
                bits: std::array::from_fn(|lane| value(lane as u32).into()),
                origin,
                ..Lanes::ZERO
            }
        };
        let (block, index) = (self.launch.block, self.sample.index);
        match register {
            ThreadIndex(axis) => {
                let axis = usize::from(axis);
                let before =
                    block[..axis].iter().fold(1u32, |product, &side| product.saturating_mul(side));
                let mut value =
                    per_lane(&|lane| (warp * LANES as u32 + lane) / before % block[axis]);
                value.origin.varies = value.bits.iter().any(|&bits| bits != value.bits[0]);
                value
            }
            BlockIndex(axis) => {
                let origin = Origin { is_index: true, ..Origin::default() };
                Lanes { origin, ..Lanes::splat(index[usize::from(axis)].into()) }
            }
            LaneId => per_lane(&|lane| lane),
            LanesEqual => per_lane(&|lane| 1 << lane),
            LanesBelow => per_lane(&|lane| !(Mask::MAX << lane)),
            LanesUpTo => per_lane(&|lane| !(Mask::MAX << lane << 1)),
            LanesAbove => per_lane(&|lane| Mask::MAX << lane << 1),
            LanesFrom => per_lane(&|lane| Mask::MAX << lane),
            ClusterRank => Lanes::splat(self.cluster_rank().into()),
            SharedWindowHigh => Lanes::splat(SHARED_WINDOW >> u32::BITS),
            Zero | StackLimit => Lanes::ZERO,
            ClockLow | ClockHigh | Other => Lanes::unknown(Origin::at(row, true)),
        }
    }
}
