//! Occupancy in words: what limits it, and what would raise it.

use cubinscope_analysis::occupancy::Launch as Figures;
use cubinscope_api::words::{count, counted, exact_bytes};
use cubinscope_api::{BlockSizeFrom, Finding, FindingCode, Limiter, Occupancy, Severity};

use super::Launch;
use crate::findings::Language;

/// A block must opt in to more shared memory than this.
const DEFAULT_SHARED: u64 = 48 << 10;

impl Launch {
    /// `launch-too-large`, unless the launch fits or its block size is only an assumption.
    pub(crate) fn failure(&self) -> Option<Finding> {
        let now = self.occupancy();
        let is_assumed = now.block_size_from == BlockSizeFrom::Assumed;
        if now.blocks_per_sm > 0 || (is_assumed && now.largest_block.is_some()) {
            return None;
        }
        let (message, fix) = (self.explain(&now), self.next_steps(&now).join(" "));
        let excess = self.figures.shared.saturating_sub(self.limits.shared_per_block.into());
        let too_many = now.block_size.abs_diff(now.largest_block.unwrap_or(0));
        Some(Finding {
            amount: excess.saturating_add(too_many.into()),
            ..Finding::new(FindingCode::LaunchTooLarge, Severity::Error, message, fix)
        })
    }

    pub(super) fn explain(&self, now: &Occupancy) -> String {
        if now.blocks_per_sm == 0 {
            let threads = counted(now.block_size, "thread");
            return format!(
                "A block of {threads} cannot launch on {}: {}.",
                now.gpu,
                self.obstacle(now)
            );
        }
        let blocks = format!(
            "{} of {}",
            counted(now.blocks_per_sm, "block"),
            counted(now.block_size, "thread")
        );
        let (warps, all) = (now.warps_per_sm, now.max_warps_per_sm);
        let cause = match now.limited_by {
            _ if warps == all => {
                return format!(
                    "Nothing limits it: all {all} warps of an SM are in use, as {blocks}."
                );
            }
            Limiter::Registers => {
                format!("Registers limit it: at {}, an SM holds", self.registers_in_words())
            }
            Limiter::SharedMemory => format!(
                "Shared memory limits it: at {} for each block ({} allocated), the SM's {} hold",
                exact_bytes(self.figures.shared),
                exact_bytes(self.figures.allocated_shared(self.limits)),
                exact_bytes(self.figures.carved_shared(self.limits)),
            ),
            Limiter::Barriers => format!(
                "Named barriers limit it: at {} for each block, an SM holds",
                self.figures.barriers
            ),
            Limiter::Blocks => "The blocks are too small: an SM holds no more than".to_owned(),
            Limiter::Warps | Limiter::LaunchBounds => {
                "The block size limits it: an SM has room for only".to_owned()
            }
        };
        let is_tied = |resource| {
            resource != now.limited_by
                && now
                    .room
                    .iter()
                    .any(|room| (room.resource, room.blocks) == (resource, now.blocks_per_sm))
        };
        let tie = if now.limited_by == Limiter::Registers && is_tied(Limiter::SharedMemory) {
            " Shared memory allows no more either, so both must shrink."
        } else {
            ""
        };
        format!("{cause} {blocks}, which is {warps} of its {all} warps.{tie}")
    }

    fn obstacle(&self, now: &Occupancy) -> String {
        let limits = self.limits;
        match (now.limited_by, self.required_threads, self.max_threads) {
            (Limiter::LaunchBounds, Some(only), _) => {
                format!("the kernel was compiled for blocks of exactly {}", count(only))
            }
            (Limiter::LaunchBounds, _, Some(most)) => {
                format!("the kernel's launch bounds allow at most {}", count(most))
            }
            (Limiter::SharedMemory, ..) => format!(
                "it needs {} of shared memory, and a block may have {}",
                exact_bytes(self.figures.shared),
                exact_bytes(limits.shared_per_block)
            ),
            (Limiter::Registers, ..) if now.registers > limits.registers_per_thread => {
                format!("a thread may have only {} registers", limits.registers_per_thread)
            }
            (Limiter::Registers, ..) => {
                let fitting = Figures { shared: 0, ..self.figures }.largest_block(limits);
                format!(
                    "at {}, the {} registers that a block may have are enough for {} \
                     (\"too many resources requested for launch\")",
                    self.registers_in_words(),
                    count(limits.registers_per_block),
                    counted(fitting.unwrap_or(0), "thread"),
                )
            }
            (Limiter::Barriers, ..) => "it uses more named barriers than an SM has".to_owned(),
            _ => format!("a block may have at most {}", count(limits.threads_per_block)),
        }
    }

    fn registers_in_words(&self) -> String {
        let registers = counted(self.figures.registers, "register");
        match self.figures.allocated_registers(self.limits) {
            allocated if allocated == self.figures.registers => format!("{registers} per thread"),
            allocated => format!("{registers} per thread ({allocated} allocated)"),
        }
    }

    pub(super) fn next_steps(&self, now: &Occupancy) -> Vec<String> {
        let (limits, figures) = (self.limits, self.figures);
        let warps = |figures: Figures| figures.occupancy(limits).warps;
        let share = |figures| percent(warps(figures), limits.warps);
        let mut steps = Vec::new();
        if let Some(largest) = now.largest_block.filter(|_| now.blocks_per_sm == 0) {
            let bound = if self.required_threads.is_some() { "exactly" } else { "at most" };
            steps.push(format!("Launch {bound} {} in a block.", counted(largest, "thread")));
        }
        if now.limited_by == Limiter::LaunchBounds {
            return steps;
        }
        if let Some(registers) = figures.registers_for_more(limits) {
            let fewer = Figures { registers, ..figures };
            let bounds =
                self.language.launch_bounds(figures.block_size, fewer.occupancy(limits).blocks);
            steps.push(format!(
                "{} ({registers}) gives {}. {} asks for that, but may spill.",
                counted(figures.registers - registers, "fewer register"),
                share(fewer),
                bounds.unwrap_or_else(|| self.language.register_cap(registers)),
            ));
        }
        if let Some(shared) = figures.shared_for_more(limits) {
            steps.push(format!(
                "{} less shared memory ({}) gives {}.{}",
                exact_bytes(figures.shared - shared),
                exact_bytes(shared),
                share(Figures { shared, ..figures }),
                if self.language == Language::Triton {
                    " Lower `num_stages` or the block sizes."
                } else {
                    ""
                },
            ));
        }
        let uncarved = Figures { carveout: None, ..figures };
        if warps(uncarved) > now.warps_per_sm {
            steps.push(format!("The largest carve-out gives {}.", share(uncarved)));
        }
        if now.blocks_per_sm == 0 {
            return steps;
        }
        let resized = (now.largest_block.filter(|_| self.required_threads.is_none()))
            .and_then(|largest| figures.best_block(limits, largest))
            .map(|block_size| Figures { block_size, ..figures })
            .filter(|&resized| warps(resized) > now.warps_per_sm);
        steps.extend(resized.map(|resized| {
            format!("Blocks of {} threads give {}.", count(resized.block_size), share(resized))
        }));
        let affordable = figures.registers_for_same(limits);
        if affordable > figures.registers {
            steps.push(format!("Up to {affordable} registers keep it at {}.", share(figures)));
        }
        // The other languages raise the limit themselves.
        if figures.shared > DEFAULT_SHARED && self.language == Language::Cuda {
            steps.push(
                "A block gets over 48 KiB only after `cudaFuncSetAttribute` has raised \
                 `cudaFuncAttributeMaxDynamicSharedMemorySize`."
                    .to_owned(),
            );
        }
        steps
    }
}

fn percent(warps: u32, all: u32) -> String {
    cubinscope_api::words::percent(warps.into(), all.into())
}
