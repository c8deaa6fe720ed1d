//! What ptxas gave up on: `wgmma-serialized` and `setmaxnreg-ignored`.
//!
//! It says so once, in the build log. The cubin has no flag for either, so they are told from what
//! the PTX asks for and the machine code lacks.

use cubinscope_analysis::findings::{AwaitedProducts, awaited_products};
use cubinscope_analysis::flow::Transfer;
use cubinscope_api::words::{counted, file_name};
use cubinscope_api::{Finding, FindingCode, Severity, Target};
use cubinscope_cubin::ptx::Statement;

use super::Language;
use super::cost::Words;
use crate::{Function, PtxView, Workspace};

/// The first architecture with `setmaxnreg`.
const HOPPER: u32 = 90;

impl Workspace {
    pub(super) fn serialized_wgmma(&self, function: &Function) -> Option<Finding> {
        let awaited = awaited_products(function.code(), function.flow())?;
        let verdict = match self.ptx(function) {
            Some(ptx) if ptx.is_correlated() => Some(has_lost_its_waits(function, &awaited, &ptx)),
            Some(ptx) if asks_for_overlap(&ptx.statements()) => Some(true),
            Some(_) => Some(function.outside_call().is_some()),
            None => None,
        };
        let products = counted(awaited.products.len() as u32, "`wgmma` instruction");
        let what = match verdict {
            Some(false) => return None,
            Some(true) => format!(
                "ptxas serialized its {products}: each is waited for before anything else starts"
            ),
            None if function.could_overlap(&awaited.products) => format!(
                "Each of its {products} is waited for before the next starts. Unless the source waits \
                 after each, ptxas serialized them"
            ),
            None => return None,
        };
        let Words { message: cause, fix } = function.why_serialized(&awaited);
        let message = format!("{what}, so the tensor cores idle in between. {cause}");
        let finding = function.finding_at(
            FindingCode::WgmmaSerialized,
            &awaited.products,
            Words { message, fix },
        );
        Some(Finding { severity: Severity::Major, weight: Finding::WHOLE, ..finding })
    }
}

impl Function {
    /// For a function that has no `USETMAXREG`.
    pub(super) fn ignored_setmaxnreg(&self, ptx: &PtxView) -> Option<Finding> {
        let lines = setmaxnreg_lines(ptx);
        if lines.is_empty() {
            return None;
        }
        let module = self.module();
        let (cubin, toolkit) = module.cubin().map(|cubin| (cubin, cubin.toolkit()))?;
        let was_linked_apart =
            toolkit.assembler_options.iter().any(|it| it.split(' ').any(|word| word == "-c"));
        let has_flag = toolkit.register_caps().is_some_and(|caps| !caps.is_empty());
        let words = if module.is_debug_build() {
            ignored("It does so to allow debugging, with `-G`.", "Build with `-lineinfo` instead.")
        } else if !self.is_kernel() || !cubin.is_linked() || was_linked_apart {
            ignored(
                "It does so in relocatable device code, whose callers and callees it cannot see.",
                "Build this file without `-rdc=true` (CMake's `CUDA_SEPARABLE_COMPILATION`).",
            )
        } else if lacks_register_count(ptx, self.name(), has_flag) {
            without_register_count(Language::of(self))
        } else {
            ignored(
                "The likely cause is a count below what one instruction needs at once, such as a `wgmma`, \
                 or a call to a function outside the kernel.",
                "Raise the count of `setmaxnreg.dec`, and let every callee be inlined.",
            )
        };
        Some(self.setmaxnreg_finding(ptx, &lines, words))
    }

    /// Only code for one architecture or family can have it.
    pub(super) fn could_have_setmaxnreg(&self) -> bool {
        let target = self.module().target();
        target.sm >= HOPPER && target != Target::baseline(target.sm)
    }

    /// What PTX alone shows: that ptxas will not know the count at the kernel's entry.
    pub(super) fn doomed_setmaxnreg(&self, ptx: &PtxView) -> Option<Finding> {
        let lines = setmaxnreg_lines(ptx);
        if lines.is_empty() || !self.is_kernel() || !lacks_register_count(ptx, self.name(), false) {
            return None;
        }
        let mut words = without_register_count(Language::of(self));
        words.message = words.message.replacen(
            "ptxas ignored",
            "Unless it is given `-maxrregcount`, ptxas will ignore",
            1,
        );
        Some(self.setmaxnreg_finding(ptx, &lines, words))
    }

    fn setmaxnreg_finding(&self, ptx: &PtxView, lines: &[u32], words: Words) -> Finding {
        let finding = Finding {
            amount: lines.len() as u64,
            weight: Finding::WHOLE,
            ..Finding::new(
                FindingCode::SetmaxnregIgnored,
                Severity::Major,
                words.message,
                words.fix,
            )
        };
        let located = self.locate_in_ptx(finding, ptx, lines.iter().map(|&line| (line, false)));
        if located.source.is_empty() { self.locate_entry(located) } else { located }
    }

    /// Whether two products lie in one loop, or one lies in a loop with a call.
    fn could_overlap(&self, products: &[usize]) -> bool {
        let around = |row| self.flow().graph().innermost_loop(row);
        let call = self.outside_call().map(around);
        products.windows(2).any(|pair| around(pair[0]) == around(pair[1]))
            || products.iter().any(|&row| around(row).is_some() && Some(around(row)) == call)
    }

    fn outside_call(&self) -> Option<usize> {
        (0..self.len()).find(|&row| self.flow().transfer(row) == Transfer::CallOutside)
    }

    fn why_serialized(&self, awaited: &AwaitedProducts) -> Words {
        let language = Language::of(self);
        let graph = self.flow().graph();
        let in_callee = awaited.products.iter().any(|&row| graph.routine_of(row) > 0);
        let (message, fix) = if let Some(call) = self.outside_call() {
            let frame = self.chain(self.chain_id(self.code().offset_of(call))).last();
            let place = frame
                .map_or_else(String::new, |it| format!(" at {}:{}", file_name(it.file), it.line));
            (
                format!("The likely cause is the call{place}: a pipeline cannot cross one, not even a print or an assertion that never runs."),
                "Remove prints and assertions from this kernel, and let every other callee be inlined.".to_owned(),
            )
        } else if in_callee || !self.is_kernel() {
            (
                "The likely cause is that some lie in a function that is not inlined, which a pipeline cannot cross.".to_owned(),
                language.inlining().to_owned(),
            )
        } else if self.module().is_debug_build() {
            ("The likely cause is `-G`.".to_owned(), "Build with `-lineinfo` instead.".to_owned())
        } else if !self.spill_offsets().is_empty() {
            (
                "It spills too, so the likely cause is that the accumulators in flight do not fit in its registers.".to_owned(),
                format!("Allow it more registers, or {}.", language.fewer_live_values()),
            )
        } else {
            (
                "The likely causes are an accumulator that is read or written before its `wgmma.wait_group`, \
                 a `wgmma` under a branch that may split the warps, and too few registers.".to_owned(),
                "Touch accumulators only between a wait and the next `wgmma.fence`, and branch only on \
                 values that the whole warpgroup shares. The build log has ptxas's own reason.".to_owned(),
            )
        };
        Words { message, fix }
    }
}

/// When ptxas serializes, it drops every fence and wait that was written, and makes its own.
fn has_lost_its_waits(function: &Function, awaited: &AwaitedProducts, ptx: &PtxView) -> bool {
    let is_fence_or_wait = |it: &Statement| it.is("wgmma", "fence") || it.is("wgmma", "wait_group");
    let written: Vec<_> =
        ptx.statements().into_iter().filter(is_fence_or_wait).map(|it| it.line).collect();
    let mut kept = awaited
        .fences_and_waits
        .iter()
        .filter_map(|&row| function.ptx_line(function.code().offset_of(row)));
    !written.is_empty() && !kept.any(|line| written.contains(&line))
}

/// Whether the PTX starts a product, or goes on, while another may still run.
fn asks_for_overlap(statements: &[Statement]) -> bool {
    let mut is_running = false;
    for statement in statements {
        if statement.is("wgmma", "mma_async") && std::mem::replace(&mut is_running, true) {
            return true;
        }
        if statement.is("wgmma", "wait_group") {
            if statement.operands != [["0"]] {
                return true;
            }
            is_running = false;
        }
    }
    false
}

fn setmaxnreg_lines(ptx: &PtxView) -> Vec<u32> {
    // Few functions have the word, and taking the others apart would cost more than all other searches.
    if !ptx.numbers().any(|line| ptx.line(line).contains("setmaxnreg")) {
        return Vec::new();
    }
    ptx.statements()
        .into_iter()
        .filter(|it| it.mnemonic == "setmaxnreg")
        .map(|it| it.line)
        .collect()
}

/// A bound on threads alone fixes no count, and makes ptxas disregard `-maxrregcount`.
fn lacks_register_count(ptx: &PtxView, kernel: &str, has_flag: bool) -> bool {
    let has = |directive| ptx.header_has(kernel, directive);
    let obeys_flag = has_flag && !has(".maxntid") && !has(".reqntid");
    !has(".maxnreg") && !has(".minnctapersm") && !obeys_flag
}

fn without_register_count(language: Language) -> Words {
    let request = language.launch_bounds("THREADS", 1).unwrap_or_else(|| "`maxnreg`".to_owned());
    ignored(
        "Nothing fixes how many registers the kernel starts with.",
        &format!("Add {request}; the number of blocks is needed too."),
    )
}

fn ignored(cause: &str, fix: &str) -> Words {
    let message = format!(
        "ptxas ignored `setmaxnreg`, so every warp keeps the same number of registers. {cause}"
    );
    Words { message, fix: fix.to_owned() }
}
