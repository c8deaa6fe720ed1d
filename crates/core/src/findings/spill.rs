//! `spill`: how much, in which loops, and which limit forced it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubinscope_analysis::gpu::Limits;
use cubinscope_analysis::occupancy::Launch;
use cubinscope_api::words::{count, counted, exact_bytes, percent};
use cubinscope_api::{self as api, Finding, FindingCode};

use super::code::LOCAL_ACCESS_COST;
use crate::Function;

const LOOPS_NAMED: usize = 3;
/// Registers are handed out in eights, so a count this near a limit is at it.
const NEAR: u32 = 8;
const FEWER_VALUES: &str = "keep fewer values live at once: unroll less, or use smaller tiles";

impl Function {
    /// The rows that ptxas marked as spills, in order.
    pub(super) fn spill_rows(&self) -> Vec<usize> {
        let code = self.code();
        let mut rows: Vec<_> =
            self.spill_offsets().iter().filter_map(|&at| code.index_at(at)).collect();
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    pub(super) fn marked_spill(&self, rows: &[usize]) -> Option<Finding> {
        if rows.is_empty() {
            return None;
        }
        let resources = self.module().resources(self.index());
        let bytes = resources.spill_stores.zip(resources.spill_loads).map(|(stores, loads)| {
            format!("It spills: {} stored and {} loaded.", exact_bytes(stores), exact_bytes(loads))
        });
        let amount = bytes.unwrap_or_else(|| {
            format!("It spills in {}.", counted(rows.len() as u32, "instruction"))
        });
        let finding = self.spill(rows, &resources, &amount);
        Some(Finding { amount: resources.spilled().unwrap_or(4 * finding.amount), ..finding })
    }

    pub(super) fn unmarked_spill(&self, rows: &[usize]) -> Finding {
        let amount = format!(
            "It keeps values in local memory, with {} at fixed places. These are most likely spills, \
             but toolkits before CUDA 12.6 do not mark them.",
            counted(rows.len() as u32, "instruction")
        );
        let finding = self.spill(rows, &self.module().unmeasured_resources(self.index()), &amount);
        // As bytes, at least, so that a baseline from another toolkit can be compared.
        Finding { amount: 4 * finding.amount, ..finding }
    }

    fn spill(&self, rows: &[usize], resources: &api::Resources, amount: &str) -> Finding {
        let (cause, fix) = self.spill_cause(rows, resources);
        let message = format!("{cause} {amount} {}", self.spills_by_loop(rows));
        self.weigh(FindingCode::Spill, rows, LOCAL_ACCESS_COST, (message, fix))
    }

    fn spill_cause(&self, rows: &[usize], resources: &api::Resources) -> (String, String) {
        let limits = Limits::of(self.module().sm());
        let most = limits.map_or(255, |limits| limits.registers_per_thread);
        let used = resources.registers.unwrap_or(0);
        let threads = resources.max_threads.or(resources.required_threads);
        let threads = threads.map(|sides| sides.into_iter().fold(1, u32::saturating_mul).max(1));
        let by_block =
            threads.zip(limits).map(|(threads, limits)| register_cap(limits, threads, 1));
        let cap = [resources.max_registers, by_block, Some(most)]
            .into_iter()
            .flatten()
            .min()
            .unwrap_or(most);
        let first_callee = self.callees().first().map_or(u32::MAX, |callee| callee.offset);
        if used + NEAR <= cap {
            return match !self.is_kernel() || self.code().offset_of(rows[0]) >= first_callee {
                true => (
                    "A function that is called, not inlined, must save its caller's registers."
                        .into(),
                    "Let it be inlined: `__forceinline__`, or `-dlto` across files.".into(),
                ),
                false => (
                    format!(
                        "ptxas chose to stop at {used} registers, below the limit of {cap}, to keep occupancy up."
                    ),
                    format!(
                        "Tell it that one block on an SM will do, with `__launch_bounds__({}, 1)`, and measure both.",
                        threads.map_or("THREADS".to_owned(), |threads| threads.to_string())
                    ),
                ),
            };
        }
        if cap + NEAR > most {
            let cause = format!("It needs more than the {most} registers that a thread can have.");
            return (cause, format!("No flag can raise that, so {FEWER_VALUES}."));
        }
        let options = self.module().toolkit_options().unwrap_or_default();
        let bounds =
            threads.zip(limits).and_then(|(threads, limits)| bounds_behind(limits, threads, cap));
        bounds.unwrap_or_else(|| {
            let flag = match options.contains("maxrregcount") {
                true => format!("`-maxrregcount={cap}`"),
                false => format!("`-maxrregcount={cap}` or `__maxnreg__({cap})`"),
            };
            (
                format!("{flag} caps this at {cap} registers."),
                format!("Raise or remove the cap, or {FEWER_VALUES}."),
            )
        })
    }

    fn spills_by_loop(&self, rows: &[usize]) -> String {
        let graph = self.flow().graph();
        let mut in_loop = BTreeMap::<usize, usize>::new();
        for around in rows.iter().flat_map(|&row| graph.loops_around(row)) {
            *in_loop.entry(around).or_default() += 1;
        }
        let mut loops: Vec<_> =
            in_loop.into_iter().map(|(index, spills)| (&graph.loops()[index], spills)).collect();
        loops.sort_by_key(|(found, spills)| {
            Reverse((found.depth, spills * 1000 / found.instructions.max(1)))
        });
        let mut sentences: Vec<_> = (loops.iter().take(LOOPS_NAMED))
            .map(|(found, spills)| {
                format!(
                    "In the loop {}, {} of {} instructions ({}) are spill traffic.",
                    self.place_of_loop(found.header),
                    count(*spills as u64),
                    count(found.instructions as u64),
                    percent(*spills as u64, found.instructions as u64),
                )
            })
            .collect();
        match loops.len().saturating_sub(LOOPS_NAMED) {
            0 if loops.is_empty() && self.share_in_loops(rows).is_empty() => {
                sentences.push("None of it is in a loop, so it may cost little.".into());
            }
            0 if loops.is_empty() => {
                sentences.push("It is in a function that a loop calls.".into())
            }
            0 => {}
            more => sentences.push(format!("It is in {} too.", counted(more as u32, "more loop"))),
        }
        sentences.join(" ")
    }

    /// The branch back to a loop's start belongs to the line of its `for` or `while`.
    fn place_of_loop(&self, header: usize) -> String {
        let (blocks, code) = (self.flow().graph().blocks(), self.code());
        let latch = blocks[header].predecessors.iter().max().map_or(header, |&latch| latch);
        let branch = code.offset_of(blocks[latch].rows.end - 1);
        match self.chain(self.chain_id(branch)).last() {
            Some(frame) => format!("on line {}", frame.line),
            None => format!("at {:#06x}", code.offset_of(blocks[header].rows.start)),
        }
    }
}

/// The most registers with which this many blocks fit on an SM.
fn register_cap(limits: &Limits, block_size: u32, blocks: u32) -> u32 {
    let fits = |&registers: &u32| {
        Launch { block_size, registers, ..Launch::default() }.occupancy(limits).blocks >= blocks
    };
    (1..=limits.registers_per_thread).rfind(fits).unwrap_or(0)
}

/// The cause and fix, if launch bounds explain the cap. The cubin does not record their second number.
fn bounds_behind(limits: &Limits, threads: u32, cap: u32) -> Option<(String, String)> {
    let launch = |registers| Launch { block_size: threads, registers, ..Launch::default() };
    let fewest =
        (1..=limits.blocks).find(|&blocks| register_cap(limits, threads, blocks) == cap)?;
    let most = launch(cap).occupancy(limits).blocks;
    let share =
        |registers| percent(launch(registers).occupancy(limits).warps.into(), limits.warps.into());
    let blocks =
        if fewest == most { counted(most, "block") } else { format!("{fewest} to {most} blocks") };
    let cause =
        format!("Launch bounds of {threads} threads × {blocks} cap this at {cap} registers.");
    let fix = match fewest {
        1 => format!(
            "Use smaller blocks, since one of {threads} threads leaves no more, or {FEWER_VALUES}."
        ),
        _ => {
            let relaxed = register_cap(limits, threads, fewest - 1);
            format!(
                "`__launch_bounds__({threads}, {})` allows {relaxed} registers, at {} occupancy instead of {}. \
                 Or {FEWER_VALUES}.",
                fewest - 1,
                share(relaxed),
                share(cap)
            )
        }
    };
    Some((cause, fix))
}
