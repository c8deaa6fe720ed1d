//! Blocks and edges. Unlike in `Flow`, a call, a return and an exit each have a block of their own.

use std::ops::Range;
use std::rc::Rc;

use cubinscope_analysis::flow::Transfer;
use cubinscope_semantics::{Effect, Expr, Meaning, Operator, WarpOperator};
use smallvec::{SmallVec, smallvec};

use crate::Section;
use crate::meanings::meaning_at;
use crate::value::Id;

#[derive(Default)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub routine: usize,
    /// The row that the end stands for.
    pub last_row: usize,
    /// The block consists of the call in `last_row`.
    pub call: Option<Callee>,
    pub end: End,
    /// What the jump, call or exit that ends `rows` means.
    pub transfer: Option<Rc<Meaning>>,
    pub edges: SmallVec<[Edge; 2]>,
    /// What the end reads: a condition, the value of a switch, or what is returned.
    pub operands: SmallVec<[Id; 1]>,
    /// The live values that are computed here, in order.
    pub nodes: Vec<Id>,
    /// The live values that the edges into this block set.
    pub phis: Vec<Id>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Callee {
    Routine(usize),
    Outside,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum End {
    Jump,
    /// Takes the first edge if its operand holds, and else the second.
    Branch,
    /// For each edge, the values that lead there.
    Switch(Vec<Vec<u64>>),
    Return,
    Exit,
    /// After a trap, or a call that does not return.
    Trap,
    /// After a jump to an unknown place, or the end of the code.
    #[default]
    Nowhere,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Edge {
    pub to: usize,
    /// Each phi of the target, with the value that it gets. They are all set at once.
    pub copies: Vec<(Id, Id)>,
}

impl Edge {
    pub fn to(to: usize) -> Self {
        Self { to, copies: Vec::new() }
    }
}

/// The first blocks have the numbers of those in the section's `Flow`. Each routine also gets
/// an entry that nothing jumps to, and these are listed too.
pub(crate) fn blocks(section: &Section) -> (Vec<Block>, Vec<usize>) {
    let graph = section.flow.graph();
    let mut blocks = Vec::with_capacity(graph.blocks().len());
    let mut added = Vec::new();
    for (index, found) in graph.blocks().iter().enumerate() {
        let (routine, last_row) = (found.routine, found.rows.end - 1);
        let mut add = |block: Block| {
            added.push(Block { routine, last_row, ..block });
            graph.blocks().len() + added.len() - 1
        };
        let has_next = index + 1 < graph.routines()[routine].blocks.end;
        let next = if has_next { index + 1 } else { add(Block::default()) };
        let call = |callee| Block {
            call: Some(callee),
            end: End::Jump,
            edges: smallvec![Edge::to(next)],
            ..Block::default()
        };
        let within = |block: &usize| graph.blocks()[*block].routine == routine;
        let target = match section.flow.transfer(last_row) {
            Transfer::None => next,
            Transfer::Jump(row) => Some(graph.block_of(row as usize))
                .filter(within)
                .unwrap_or_else(|| add(Block::default())),
            Transfer::Call(_) => add(call(found.callee.map_or(Callee::Outside, Callee::Routine))),
            Transfer::CallOutside => add(call(Callee::Outside)),
            Transfer::Return => add(Block { end: End::Return, ..Block::default() }),
            Transfer::Exit => add(Block { end: End::Exit, ..Block::default() }),
            Transfer::Switch => add(switch(section, last_row, within)),
            Transfer::Unknown => add(Block::default()),
        };
        let (transfer, outcome) = if section.flow.transfer(last_row) == Transfer::None {
            (None, Some(1))
        } else {
            let meaning = meaning_at(&section.code, last_row);
            let outcome = meaning.as_ref().and_then(|it| condition(it).bits());
            (meaning, outcome)
        };
        let (end, edges) = match outcome.map(|bits| bits != 0) {
            Some(true) => (End::Jump, smallvec![Edge::to(target)]),
            None if target != next => (End::Branch, smallvec![Edge::to(target), Edge::to(next)]),
            _ => (End::Jump, smallvec![Edge::to(next)]),
        };
        let rows = found.rows.clone();
        blocks.push(Block { rows, routine, last_row, end, transfer, edges, ..Block::default() });
    }
    blocks.extend(added);
    let mut entries = Vec::new();
    for (routine, found) in graph.routines().iter().enumerate() {
        let (last_row, edges) =
            (blocks[found.blocks.start].rows.start, smallvec![Edge::to(found.blocks.start)]);
        entries.push(blocks.len());
        blocks.push(Block { routine, last_row, end: End::Jump, edges, ..Block::default() });
    }
    (blocks, entries)
}

/// Its cases are the offsets of its targets.
fn switch(section: &Section, row: usize, is_within: impl Fn(&usize) -> bool) -> Block {
    let offset = section.code.offset_of(row);
    let listed = section.indirect_branches.iter().find(|branch| branch.0 == offset);
    let mut targets = listed.map_or(Vec::new(), |branch| branch.1.clone());
    targets.sort_unstable();
    targets.dedup();
    let (mut cases, mut edges) = (Vec::new(), SmallVec::new());
    for target in targets {
        let block = section.code.index_at(target).map(|row| section.flow.graph().block_of(row));
        if let Some(block) = block.filter(&is_within) {
            cases.push(vec![target.into()]);
            edges.push(Edge::to(block));
        }
    }
    if edges.is_empty() {
        return Block::default();
    }
    Block { end: End::Switch(cases), edges, ..Block::default() }
}

/// When an instruction's transfer happens, given that the lanes which it asks about are together.
///
/// The code for lanes that are apart does the same after waiting for them, as `__syncwarp` does.
pub(crate) fn condition(meaning: &Meaning) -> Expr {
    let guard = meaning.guard.clone();
    match meaning.effects.first() {
        Some(
            Effect::Jump { condition, .. }
            | Effect::Call { condition, .. }
            | Effect::Return { condition, .. }
            | Effect::Exit { condition },
        ) => guard.with(Operator::And, together(condition)),
        _ => guard,
    }
}

fn together(condition: &Expr) -> Expr {
    match condition {
        Expr::Warp(WarpOperator::Diverged, ..) => Expr::FALSE,
        Expr::Apply(operator, _, operands) => match &operands[..] {
            [a] => together(a).then(*operator),
            [a, b] if *operator == Operator::And => together(a).with(*operator, together(b)),
            _ => condition.clone(),
        },
        _ => condition.clone(),
    }
}

/// The mask of the lanes that a branch asks about, if it asks whether they are together.
pub(crate) fn awaited_lanes(condition: &Expr) -> Option<&Expr> {
    match condition {
        Expr::Warp(WarpOperator::Diverged, _, operands) => operands.first(),
        _ => condition.operands().iter().find_map(awaited_lanes),
    }
}
