//! A kernel, a GPU and a block size: whether that launches, and how full it keeps the GPU.

mod advice;
mod options;
mod profiled;

use std::ops::RangeInclusive;

use cubinscope_analysis::gpu::{Gpu, Limits};
use cubinscope_analysis::occupancy::{self, Resource};
use cubinscope_api::{self as api, BlockShape, BlockSizeFrom, Limiter, Target};

pub use self::options::LaunchOptions;
use self::profiled::ProfiledLaunch;
use crate::findings::Language;
use crate::{Error, Function, Workspace};

/// One launch, with every figure settled.
pub struct Launch {
    limits: &'static Limits,
    figures: occupancy::Launch,
    grid: Option<[u32; 3]>,
    block: BlockShape,
    dynamic_shared: Option<u64>,
    block_size_from: BlockSizeFrom,
    max_threads: Option<u32>,
    required_threads: Option<u32>,
    language: Language,
}

impl Workspace {
    /// The launch that every answer about a kernel assumes. Each figure comes from the first that has it:
    /// `options`, an open profile, Triton's JSON, the kernel's launch bounds.
    pub fn launch(&self, kernel: &Function, options: &LaunchOptions) -> Result<Launch, Error> {
        let module = kernel.module();
        let mut resources = module.unmeasured_resources(kernel.index());
        let mut profiled = self.profiled_launch(kernel, options.profiled).unwrap_or_default();
        let mut options = *options;
        let own_sm = profiled.sm.unwrap_or(module.sm());
        let gpu = match options.gpu {
            Some(gpu) => gpu,
            None => Target::baseline(own_sm).to_string().parse()?,
        };
        // The driver carves shared memory anew for every other launch.
        let is_as_profiled = gpu.limits.sm == own_sm
            && LaunchOptions { gpu: None, profiled: None, ..options } == LaunchOptions::default();
        if !is_as_profiled {
            profiled.carved_shared = None;
        }
        options.dynamic_shared = options.dynamic_shared.or(profiled.dynamic_shared);
        if let Some(triton) = module.triton() {
            resources.required_threads.get_or_insert(triton.block().0);
            options.dynamic_shared.get_or_insert(triton.dynamic_shared);
        }
        let launch = Launch::of(gpu, &resources, &options, &profiled)?;
        Ok(Launch { language: Language::of(kernel), ..launch })
    }
}

impl Launch {
    /// The commonest block size, for a kernel that names none.
    pub const ASSUMED_BLOCK_SIZE: u32 = 256;

    /// A launch that `options` describe in full.
    pub fn new(options: &LaunchOptions) -> Result<Self, Error> {
        let gpu = options.gpu.ok_or(Error::NoGpu)?;
        Self::of(gpu, &api::Resources::default(), options, &ProfiledLaunch::default())
    }

    fn of(
        gpu: Gpu,
        kernel: &api::Resources,
        options: &LaunchOptions,
        profiled: &ProfiledLaunch,
    ) -> Result<Self, Error> {
        let limits = gpu.limits;
        let within = |what, value: Option<u32>, valid: RangeInclusive<u32>| match value {
            Some(value) if !valid.contains(&value) => {
                Err(Error::OutOfRange { what, value, valid, sm: limits.sm })
            }
            _ => Ok(value),
        };
        let threads = options.block.map(|block| block.0.into_iter().fold(1, u32::saturating_mul));
        within("The block size", threads, 1..=limits.threads_per_block)?;
        let (bound, required) =
            (kernel.max_threads.map(BlockShape), kernel.required_threads.map(BlockShape));
        let choices = [
            (options.block, BlockSizeFrom::User),
            (profiled.block, BlockSizeFrom::Profile),
            (required, BlockSizeFrom::Required),
            (bound, BlockSizeFrom::LaunchBounds),
        ];
        let (block, block_size_from) = (choices.into_iter())
            .find_map(|(block, from)| Some((block?, from)))
            .unwrap_or((BlockShape::flat(Self::ASSUMED_BLOCK_SIZE), BlockSizeFrom::Assumed));
        let registers =
            within("Registers per thread", options.registers, 0..=limits.registers_per_thread)?;
        let dynamic_shared = options.dynamic_shared;
        let mut figures = occupancy::Launch {
            block_size: block.threads(),
            registers: registers.or(kernel.registers).ok_or(Error::NoRegisterCount)?,
            shared: options
                .shared
                .or(kernel.shared)
                .unwrap_or(0)
                .saturating_add(dynamic_shared.unwrap_or(0)),
            barriers: kernel.barriers.unwrap_or(0),
            carveout: within("The carve-out, in percent,", options.carveout, 0..=100)?,
        };
        if let Some(bytes) = profiled.carved_shared {
            let percent = bytes.saturating_mul(100) / u64::from(limits.shared().max(1));
            let carved = occupancy::Launch { carveout: Some(percent.min(100) as u32), ..figures };
            // Unless it held the kernel back, it was the driver's choice and would follow any change.
            if carved.occupancy(limits).blocks < figures.occupancy(limits).blocks {
                figures = carved;
            }
        }
        Ok(Self {
            limits,
            figures,
            grid: profiled.grid,
            block,
            dynamic_shared,
            block_size_from,
            max_threads: bound.map(BlockShape::threads),
            required_threads: required.map(BlockShape::threads),
            language: Language::default(),
        })
    }

    /// Only a profile records it.
    pub fn grid(&self) -> Option<[u32; 3]> {
        self.grid
    }

    pub fn block(&self) -> BlockShape {
        self.block
    }

    pub fn block_size_from(&self) -> BlockSizeFrom {
        self.block_size_from
    }

    pub fn dynamic_shared(&self) -> u64 {
        self.dynamic_shared.unwrap_or(0)
    }

    /// Whether no dynamic shared memory is only an assumption.
    pub fn lacks_dynamic_shared(&self) -> bool {
        self.dynamic_shared.is_none()
    }

    pub fn occupancy(&self) -> api::Occupancy {
        let result = self.figures.occupancy(self.limits);
        let (blocks, warps, limited_by) = if self.is_within_bounds(self.figures.block_size) {
            (result.blocks, result.warps, limiter(result.limited_by))
        } else {
            (0, 0, Limiter::LaunchBounds)
        };
        let room = result.room.into_iter().filter_map(|(resource, blocks)| {
            Some(api::Room { resource: limiter(resource), blocks: blocks? })
        });
        api::Occupancy {
            gpu: Target::baseline(self.limits.sm),
            block_size: self.figures.block_size,
            block_size_from: self.block_size_from,
            registers: self.figures.registers,
            shared: self.figures.shared - self.dynamic_shared(),
            dynamic_shared: self.dynamic_shared(),
            blocks_per_sm: blocks,
            warps_per_sm: warps,
            max_warps_per_sm: self.limits.warps,
            occupancy: f64::from(warps) / f64::from(self.limits.warps),
            limited_by,
            room: room.collect(),
            largest_block: self.largest_block(),
            message: String::new(),
            next_steps: Vec::new(),
        }
    }

    /// The [`occupancy`](Self::occupancy) with its words, which take a search to find.
    pub fn explained(&self) -> api::Occupancy {
        let occupancy = self.occupancy();
        api::Occupancy {
            message: self.explain(&occupancy),
            next_steps: self.next_steps(&occupancy),
            ..occupancy
        }
    }

    pub fn curves(&self) -> api::OccupancyCurves {
        let (limits, now) = (self.limits, self.figures);
        let warps = |figures: occupancy::Launch| {
            if self.is_within_bounds(figures.block_size) {
                figures.occupancy(limits).warps
            } else {
                0
            }
        };
        let block_sizes = occupancy::block_sizes(limits);
        let registers = 1..=limits.registers_per_thread;
        let shared = occupancy::shared_sizes(limits);
        api::OccupancyCurves {
            by_block_size: steps(
                block_sizes
                    .map(|size| (size, warps(occupancy::Launch { block_size: size, ..now }))),
            ),
            by_registers: steps(
                registers
                    .map(|count| (count, warps(occupancy::Launch { registers: count, ..now }))),
            ),
            by_shared: steps(
                shared.map(|shared| (shared as u32, warps(occupancy::Launch { shared, ..now }))),
            ),
        }
    }

    fn is_within_bounds(&self, block_size: u32) -> bool {
        self.max_threads.is_none_or(|most| block_size <= most)
            && self.required_threads.is_none_or(|only| block_size == only)
    }

    fn largest_block(&self) -> Option<u32> {
        let largest = self.figures.largest_block(self.limits)?;
        let bound = self.required_threads.or(self.max_threads);
        Some(largest.min(bound.unwrap_or(largest))).filter(|&size| self.is_within_bounds(size))
    }
}

/// Every compute capability with its products, rising.
pub fn gpu_classes() -> Vec<api::GpuClass> {
    let class = |limits: &Limits| api::GpuClass {
        arch: Target::baseline(limits.sm),
        generation: limits.generation.to_owned(),
        products: Gpu::products()
            .filter(|gpu| gpu.limits.sm == limits.sm)
            .filter_map(|gpu| gpu.product.map(str::to_owned))
            .collect(),
    };
    Limits::all().iter().map(class).collect()
}

/// Keeps the last point of each level.
fn steps(points: impl Iterator<Item = (u32, u32)>) -> Vec<(u32, u32)> {
    let points: Vec<_> = points.collect();
    points.chunk_by(|a, b| a.1 == b.1).filter_map(|level| level.last().copied()).collect()
}

fn limiter(resource: Resource) -> Limiter {
    match resource {
        Resource::Warps => Limiter::Warps,
        Resource::Blocks => Limiter::Blocks,
        Resource::Registers => Limiter::Registers,
        Resource::SharedMemory => Limiter::SharedMemory,
        Resource::Barriers => Limiter::Barriers,
    }
}
