//! Which limit forced a spill. A cause is named only where the cubin shows it.

use std::collections::BTreeMap;

use cubinscope_analysis::findings::register_budgets;
use cubinscope_analysis::flow::Transfer;
use cubinscope_analysis::gpu::Limits;
use cubinscope_analysis::occupancy::Launch;
use cubinscope_api::words::{counted, percent};

use crate::Function;
use crate::findings::Language;
use crate::findings::cost::Words;

/// Registers are handed out in eights, so a count this near a limit is at it.
const NEAR: u32 = 8;
const MOST_REGISTERS: u32 = 255;
/// ptxas raises a lower cap to this.
const LEAST_CAP: u32 = 24;
const WARP_SIZE: u32 = 32;
/// A block of more warps than this cannot give each thread all the registers.
const ROOMIEST_WARPS: u32 = 8;

enum Cause {
    /// A called function saves what its caller holds.
    CallingConvention,
    Hardware,
    SetMaxNReg {
        budget: u32,
    },
    /// The cubin does not record how many blocks they ask for, so this is the fewest that explain the cap.
    LaunchBounds {
        threads: u32,
        blocks: u32,
        limits: &'static Limits,
    },
    /// `-maxrregcount`
    Flag {
        value: u32,
    },
    /// `__maxnreg__`
    Attribute,
    /// One of those two, in a cubin that does not record its options.
    FlagOrAttribute,
    /// A fixed block size can go with `__maxnreg__`, so the cap need not come from a number of blocks.
    AttributeOrBlocks {
        blocks: u32,
    },
    /// Nothing held ptxas back but its own wish for occupancy.
    Choice,
    Unknown,
}

/// What a cubin records of one function's registers.
struct Registers {
    used: u32,
    /// The lowest limit that is known.
    cap: u32,
    /// What the hardware allows.
    most: u32,
    threads: Option<u32>,
    /// Whether that is the only block size, and not the largest.
    has_fixed_block: bool,
    /// The values of `-maxrregcount`, where options are recorded.
    flags: Option<Vec<u32>>,
    limits: Option<&'static Limits>,
}

impl Registers {
    fn of(function: &Function) -> Self {
        let module = function.module();
        let resources = module.unmeasured_resources(function.index());
        let limits = Limits::of(module.sm());
        let most = limits.map_or(MOST_REGISTERS, |limits| limits.registers_per_thread);
        let used = resources.registers.unwrap_or(0);
        let sides = resources.max_threads.or(resources.required_threads);
        let threads = sides.map(|sides| sides.into_iter().fold(1, u32::saturating_mul).max(1));
        let by_block =
            threads.zip(limits).map(|(threads, limits)| register_cap(limits, threads, 1));
        let flags = module.cubin().and_then(|cubin| cubin.toolkit().register_caps());
        // Only a kernel has its cap recorded.
        let mut by_flag = None;
        if !function.is_kernel() {
            by_flag = flags
                .iter()
                .flatten()
                .map(|&cap| cap.max(LEAST_CAP))
                .filter(|&cap| cap >= used)
                .min();
        }
        let cap =
            [resources.max_registers, by_block, by_flag].into_iter().flatten().fold(most, u32::min);
        let has_fixed_block = resources.max_threads.is_none() && threads.is_some();
        Self { used, cap, most, threads, has_fixed_block, flags, limits }
    }

    /// The `-maxrregcount` that gives this cap.
    fn flag(&self) -> Option<u32> {
        self.flags
            .iter()
            .flatten()
            .copied()
            .find(|&flag| flag == self.cap || flag.max(LEAST_CAP) == self.cap)
    }

    fn is_at_cap(&self) -> bool {
        self.used.saturating_add(NEAR) > self.cap
    }
}

impl Function {
    pub(in crate::findings) fn is_at_register_limit(&self) -> bool {
        Registers::of(self).is_at_cap()
    }

    /// `forced` are the spills that do more than save a caller's registers.
    pub(super) fn spill_cause(&self, forced: &[usize]) -> Words {
        let (registers, language) = (Registers::of(self), Language::of(self));
        let (message, fix) =
            explain(self.cause(forced, &registers, language), &registers, language);
        Words { message, fix }
    }

    fn cause(&self, forced: &[usize], registers: &Registers, language: Language) -> Cause {
        let &Registers { cap, most, .. } = registers;
        if forced.is_empty() {
            return Cause::CallingConvention;
        }
        if let Some(budget) = self.commonest_budget(forced) {
            return if budget + NEAR > most {
                Cause::Hardware
            } else {
                Cause::SetMaxNReg { budget }
            };
        }
        if !registers.is_at_cap() {
            // What lives across a call may be spilled whatever the limit.
            let calls =
                (0..self.len()).any(|row| self.flow().transfer(row) == Transfer::CallOutside);
            let is_plain = self.is_kernel() && !calls && registers.used > 0;
            return if is_plain { Cause::Choice } else { Cause::Unknown };
        }
        if cap + NEAR > most {
            return Cause::Hardware;
        }
        let options = self.module().toolkit_options().unwrap_or_default();
        if let Some(value) = registers.flag()
            && options.contains("-override-directive-values")
        {
            return Cause::Flag { value };
        }
        if let Some((threads, limits)) = registers.threads.zip(registers.limits) {
            // Triton asks for no number of blocks.
            let most_blocks = if language == Language::Triton { 1 } else { limits.blocks };
            if let Some(blocks) =
                (1..=most_blocks).find(|&it| register_cap(limits, threads, it) == cap)
            {
                if blocks > 1 && registers.has_fixed_block {
                    return Cause::AttributeOrBlocks { blocks };
                }
                return Cause::LaunchBounds { threads, blocks, limits };
            }
        }
        match registers.flag() {
            Some(value) => Cause::Flag { value },
            None if registers.flags.is_some() => Cause::Attribute,
            None => Cause::FlagOrAttribute,
        }
    }

    /// The `setmaxnreg` under which most of the spills lie.
    fn commonest_budget(&self, rows: &[usize]) -> Option<u32> {
        let mut counts = BTreeMap::<_, usize>::new();
        for budget in register_budgets(self.code(), self.flow(), rows) {
            *counts.entry(budget).or_default() += 1;
        }
        counts.into_iter().max_by_key(|&(_, spills)| spills)?.0
    }
}

/// The cause in a sentence, and the fix.
fn explain(cause: Cause, registers: &Registers, language: Language) -> (String, String) {
    let &Registers { used, cap, most, threads, .. } = registers;
    let fewer = language.fewer_live_values();
    let capped_by = |what: String| {
        (
            format!("{what} caps this at {cap} registers."),
            format!("Raise or remove the cap, or {fewer}."),
        )
    };
    let flag = |value| format!("`-maxrregcount={value}`");
    match cause {
        Cause::CallingConvention => (
            "A function that is called, not inlined, must save its caller's registers.".to_owned(),
            format!(
                "{} A recursive or virtual call, or one through a pointer, must first become a loop or \
                 a direct call.",
                language.inlining()
            ),
        ),
        Cause::Hardware => {
            let mut fix = format!("No flag can raise that, so {fewer}.");
            let warps = threads.unwrap_or(u32::MAX) / WARP_SIZE;
            if language == Language::Triton && warps < ROOMIEST_WARPS {
                fix += &format!(
                    " Or share the work among more threads, with `num_warps={}`.",
                    2 * warps
                );
            }
            (format!("It needs more than the {most} registers that a thread can have."), fix)
        }
        Cause::SetMaxNReg { budget } => (
            format!("`setmaxnreg` caps these warps at {budget} registers."),
            format!(
                "Ask for more in that `setmaxnreg`, and give up as many in the other warps, since the \
                 block has {used} for each thread in all. Or {fewer}."
            ),
        ),
        Cause::LaunchBounds { threads, blocks, limits } => {
            launch_bounds(limits, threads, blocks, language)
        }
        Cause::Flag { .. } | Cause::FlagOrAttribute if language != Language::Cuda => {
            capped_by(language.register_cap(cap))
        }
        Cause::Flag { value } => capped_by(flag(value)),
        Cause::Attribute => capped_by(language.register_cap(cap)),
        Cause::FlagOrAttribute => {
            capped_by(format!("{} or {}", flag(cap), language.register_cap(cap)))
        }
        Cause::AttributeOrBlocks { blocks } => capped_by(format!(
            "{}, or a request for {blocks} blocks on an SM,",
            language.register_cap(cap)
        )),
        Cause::Choice => {
            let threads = threads.map_or("THREADS".to_owned(), |threads| threads.to_string());
            let request =
                language.launch_bounds(threads, 1).unwrap_or_else(|| language.register_cap(cap));
            (
                format!(
                    "ptxas chose to stop at {used} registers, below the limit of {cap}, to keep occupancy up."
                ),
                format!("{request} tells it that one block on an SM will do. Measure both."),
            )
        }
        Cause::Unknown => (
            "The binary does not show what limited its registers.".to_owned(),
            format!(
                "Look for values that live across a call, and for a cap on this file or on the kernels \
                 that call it. Or {fewer}."
            ),
        ),
    }
}

fn launch_bounds(
    limits: &Limits,
    threads: u32,
    fewest: u32,
    language: Language,
) -> (String, String) {
    let (cap, fewer) = (register_cap(limits, threads, fewest), language.fewer_live_values());
    let occupancy = |registers| {
        Launch { block_size: threads, registers, ..Launch::default() }.occupancy(limits)
    };
    let Some(relaxed_bounds) = language.launch_bounds(threads, fewest - 1) else {
        let warps = threads / WARP_SIZE;
        return (
            format!(
                "`num_warps={warps}` makes a block of {threads} threads, which caps this at {cap} registers."
            ),
            format!("The block already has all the registers of an SM, so {fewer}."),
        );
    };
    let blocks = match occupancy(cap).blocks {
        most if most == fewest => counted(most, "block"),
        most => format!("{fewest} to {most} blocks"),
    };
    let cause =
        format!("Launch bounds of {threads} threads × {blocks} cap this at {cap} registers.");
    if fewest == 1 {
        return (
            cause,
            format!(
                "Use smaller blocks, since one of {threads} threads leaves no more, or {fewer}."
            ),
        );
    }
    let relaxed = register_cap(limits, threads, fewest - 1);
    let share = |registers| percent(occupancy(registers).warps.into(), limits.warps.into());
    let fix = format!(
        "{relaxed_bounds} allows {relaxed} registers, at {} occupancy instead of {}. Or {fewer}.",
        share(relaxed),
        share(cap)
    );
    (cause, fix)
}

/// The most registers with which this many blocks fit on an SM.
fn register_cap(limits: &Limits, block_size: u32, blocks: u32) -> u32 {
    let fits = |&registers: &u32| {
        Launch { block_size, registers, ..Launch::default() }.occupancy(limits).blocks >= blocks
    };
    (1..=limits.registers_per_thread).rfind(fits).unwrap_or(0)
}
