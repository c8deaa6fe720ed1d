//! What Hopper's groups of four warps do: `wgmma` and `setmaxnreg`.

use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{Code, Modifier, Name, Operand};

use crate::flow::{Flow, Transfer};

/// Matrix products that cannot overlap, since each is waited for before anything else is decided.
///
/// ptxas leaves this shape when it gives up on a pipeline. So does a source that waits after each.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct AwaitedProducts {
    pub products: Vec<usize>,
    /// Every `WARPGROUP.ARRIVE` and `WARPGROUP.DEPBAR`.
    pub fences_and_waits: Vec<usize>,
}

/// `None` if there is no product, or if any is left running.
pub fn awaited_products(code: Code, flow: &Flow) -> Option<AwaitedProducts> {
    let (mut found, mut is_running) = (AwaitedProducts::default(), false);
    for (row, instruction) in code.iter().enumerate() {
        if instruction.mnemonic().is_some_and(is_product) {
            let closes_group = |operand: Operand| operand.name() == Some(Name::WarpgroupScoreboard);
            if is_running || !instruction.operands().any(closes_group) {
                return None;
            }
            is_running = true;
            // A `commit_group` on its own is a product with no result.
            if !instruction.operands().next()?.is_zero() {
                found.products.push(row);
            }
        } else if instruction.is(WARPGROUP) {
            found.fences_and_waits.push(row);
            if instruction.has(Modifier::DEPBAR) {
                if instruction.operands().find_map(Operand::integer) != Some(0) {
                    return None;
                }
                is_running = false;
            }
        } else if is_running && flow.transfer(row) != Transfer::None {
            return None;
        }
    }
    (!found.products.is_empty()).then_some(found)
}

pub(super) fn is_product(mnemonic: Mnemonic) -> bool {
    matches!(mnemonic, HGMMA | IGMMA | QGMMA | BGMMA)
}

/// For each of `rows`, the count of the `setmaxnreg` that runs last before it, where all paths agree.
pub fn register_budgets(code: Code, flow: &Flow, rows: &[usize]) -> Vec<Option<u32>> {
    let budget_of = |row| {
        let instruction = code.get(row).filter(|found| found.is(USETMAXREG))?;
        u32::try_from(instruction.operands().find_map(Operand::integer)?).ok()
    };
    let changes: Vec<_> = (0..code.len()).filter_map(|row| Some((row, budget_of(row)?))).collect();
    let graph = flow.graph();
    let last_change = |block: usize, before: usize| {
        let &(row, budget) = changes[..changes.partition_point(|it| it.0 < before)].last()?;
        (row >= graph.blocks()[block].rows.start).then_some(budget)
    };
    // The outer `None` is a block that no path has come to yet.
    let mut entering: Vec<Option<Option<u32>>> = vec![None; graph.blocks().len()];
    let mut pending = Vec::new();
    if !changes.is_empty() {
        pending.push((0, None));
    }
    while let Some((index, arriving)) = pending.pop() {
        let joined = match entering[index] {
            Some(earlier) if earlier != arriving => None,
            _ => arriving,
        };
        if entering[index].replace(joined) == Some(joined) {
            continue;
        }
        let block = &graph.blocks()[index];
        let leaving = last_change(index, block.rows.end).or(joined);
        let entry = block.callee.map(|callee| graph.routines()[callee].blocks.start);
        pending.extend(block.successors.iter().copied().chain(entry).map(|next| (next, leaving)));
    }
    let at = |&row: &usize| {
        let block = graph.block_of(row);
        last_change(block, row).or(entering[block].flatten())
    };
    rows.iter().map(at).collect()
}
