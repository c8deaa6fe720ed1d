//! A kernel, a GPU and a block size: whether that launches, and how full it keeps the GPU.

mod advice;

use std::ops::RangeInclusive;

use cubinscope_analysis::gpu::{Gpu, Limits};
use cubinscope_analysis::occupancy::{self, Resource};
use cubinscope_api::{self as api, BlockSizeFrom, LaunchSettings, Limiter, Target};

use crate::{Error, Function, Workspace};

/// The commonest block size, for a kernel that names none.
const ASSUMED_BLOCK_SIZE: u32 = 256;

/// One launch, with every figure settled.
pub struct Launch {
    limits: &'static Limits,
    figures: occupancy::Launch,
    dynamic_shared: u64,
    block_size_from: BlockSizeFrom,
    max_threads: Option<u32>,
    required_threads: Option<u32>,
}

/// What Triton's JSON says about the launch of the cubin beside it.
#[derive(Clone, Copy, serde::Deserialize)]
struct TritonLaunch {
    num_warps: u32,
    shared: u64,
}

impl Workspace {
    /// The launch of a kernel. What `settings` leave open comes from the kernel and Triton's JSON.
    pub fn launch(&self, function: &Function, settings: &LaunchSettings) -> Result<Launch, Error> {
        let module = function.module();
        let mut resources = module.unmeasured_resources(function.index());
        let mut settings = settings.clone();
        settings.gpu.get_or_insert_with(|| Target::baseline(module.sm()).to_string());
        if let Some(triton) = self.triton_launch(module.image()) {
            resources.required_threads.get_or_insert([triton.num_warps.saturating_mul(32), 1, 1]);
            settings.dynamic_shared.get_or_insert(triton.shared);
        }
        Launch::of(&resources, &settings)
    }

    pub(crate) fn is_from_triton(&self, image: &api::Image) -> bool {
        self.triton_launch(image).is_some()
    }

    fn triton_launch(&self, image: &api::Image) -> Option<TritonLaunch> {
        serde_json::from_str(&crate::decode_text(&self.json_beside(image)?)).ok()
    }

    pub(crate) fn json_beside(&self, image: &api::Image) -> Option<Vec<u8>> {
        let (stem, _) =
            image.member.as_ref().filter(|_| image.fatbin.is_none())?.rsplit_once('.')?;
        let mut files = self.other_files().iter();
        files.find(|file| file.path.strip_suffix(".json") == Some(stem))?.read().ok()
    }
}

impl Launch {
    /// A launch that `settings` describe in full.
    pub fn new(settings: &LaunchSettings) -> Result<Self, Error> {
        Self::of(&api::Resources::default(), settings)
    }

    fn of(kernel: &api::Resources, settings: &LaunchSettings) -> Result<Self, Error> {
        let limits = settings.gpu.as_deref().unwrap_or_default().parse::<Gpu>()?.limits;
        let within = |what, value: Option<u32>, valid: RangeInclusive<u32>| match value {
            Some(value) if !valid.contains(&value) => {
                Err(Error::OutOfRange { what, value, valid, sm: limits.sm })
            }
            _ => Ok(value),
        };
        let threads = |shape: [u32; 3]| shape.into_iter().fold(1, u32::saturating_mul).max(1);
        let (max_threads, required_threads) =
            (kernel.max_threads.map(threads), kernel.required_threads.map(threads));
        let choices = [
            (
                within("The block size", settings.block_size, 1..=limits.threads_per_block)?,
                BlockSizeFrom::User,
            ),
            (required_threads, BlockSizeFrom::Required),
            (max_threads, BlockSizeFrom::LaunchBounds),
        ];
        let (block_size, block_size_from) = (choices.into_iter())
            .find_map(|(size, from)| Some((size?, from)))
            .unwrap_or((ASSUMED_BLOCK_SIZE, BlockSizeFrom::Assumed));
        let registers =
            within("Registers per thread", settings.registers, 0..=limits.registers_per_thread)?;
        let dynamic_shared = settings.dynamic_shared.unwrap_or(0);
        let figures = occupancy::Launch {
            block_size,
            registers: registers.or(kernel.registers).ok_or(Error::NoRegisterCount)?,
            shared: settings.shared.or(kernel.shared).unwrap_or(0).saturating_add(dynamic_shared),
            barriers: kernel.barriers.unwrap_or(0),
            carveout: within("The carve-out, in percent,", settings.carveout, 0..=100)?,
        };
        Ok(Self { limits, figures, dynamic_shared, block_size_from, max_threads, required_threads })
    }

    pub fn occupancy(&self) -> api::Occupancy {
        let result = self.figures.occupancy(self.limits);
        let (blocks, warps, limited_by) = match self.is_within_bounds(self.figures.block_size) {
            true => (result.blocks, result.warps, limiter(result.limited_by)),
            false => (0, 0, Limiter::LaunchBounds),
        };
        let room = result.room.into_iter().filter_map(|(resource, blocks)| {
            Some(api::Room { resource: limiter(resource), blocks: blocks? })
        });
        api::Occupancy {
            gpu: Target::baseline(self.limits.sm),
            block_size: self.figures.block_size,
            block_size_from: self.block_size_from,
            registers: self.figures.registers,
            shared: self.figures.shared - self.dynamic_shared,
            dynamic_shared: self.dynamic_shared,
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
        let warps = |figures: occupancy::Launch| match self.is_within_bounds(figures.block_size) {
            true => figures.occupancy(limits).warps,
            false => 0,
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
