//! Where each block is written: at its only edge, or after a statement.

use crate::build::Program;
use crate::cfg::End;
use crate::plan::Plan;

/// How many statements before a trap may be written more than once.
const MOST_REPEATED: usize = 2;

pub(super) struct Layout {
    /// The blocks that follow each block's last statement, in order.
    pub after: Vec<Vec<usize>>,
    /// And those that follow the loop that it heads.
    pub after_loop: Vec<Vec<usize>>,
    /// Whether it is in one of those lists, or heads a loop. Only these can have labels.
    pub follows: Vec<bool>,
    is_listed: Vec<bool>,
    /// It does little but end the thread, and is written at each edge to it.
    pub is_short_end: Vec<bool>,
    /// How many statements and blocks it dominates.
    pub sizes: Vec<usize>,
    /// How many branches lead straight to it from blocks of its own loop.
    pub skips: Vec<usize>,
}

impl Layout {
    pub fn of(program: &Program, plan: &Plan) -> Self {
        let (blocks, dominance) = (&program.blocks, &program.values.dominance);
        let count = blocks.len();
        let is_bare = |block: usize| match blocks[block].end {
            End::Exit => plan.blocks[block].is_empty(),
            End::Trap => plan.blocks[block].len() <= MOST_REPEATED,
            _ => false,
        };
        let mut it = Self {
            after: vec![Vec::new(); count],
            after_loop: vec![Vec::new(); count],
            follows: vec![false; count],
            is_listed: vec![false; count],
            is_short_end: (0..count).map(is_bare).collect(),
            sizes: vec![0; count],
            skips: vec![0; count],
        };
        // The earliest block that dominates a place which the blocks under each one jump to.
        let mut reach = vec![u32::MAX; count];
        let mut exits = vec![Vec::new(); count];
        for &block in dominance.order.iter().rev() {
            for to in
                blocks[block].edges.iter().map(|edge| edge.to).filter(|&to| !it.is_short_end[to])
            {
                let above =
                    if dominance.dominates(to, block) { to } else { dominance.dominator(to) };
                reach[block] = reach[block].min(dominance.rank(above));
                let outer = dominance.loops_around(to).find(|&header| header != to);
                it.skips[to] += usize::from(
                    blocks[block].end == End::Branch && dominance.header(block) == outer,
                );
                if let Some(header) =
                    left_loop(program, block, to).filter(|&it| !exits[it].contains(&to))
                {
                    exits[header].push(to);
                }
            }
            it.sizes[block] += 1 + plan.blocks[block].len();
            let dominator = dominance.dominator(block);
            if dominator != block {
                reach[dominator] = reach[dominator].min(reach[block]);
                it.sizes[dominator] += it.sizes[block];
            }
        }
        let has_one_way_in = |block: usize| {
            let from = dominance.predecessors(block).iter();
            from.filter(|&&from| !dominance.dominates(block, from)).count() <= 1
        };
        for exits in exits.iter().filter(|exits| !exits.is_empty()) {
            // Of several ways out that meet again, none can follow the loop: the others would skip it.
            let goes_on =
                |&&exit: &&usize| !has_one_way_in(exit) || reach[exit] < dominance.rank(exit);
            let main = match exits.iter().filter(goes_on).collect::<Vec<_>>()[..] {
                [] => exits.iter().max_by_key(|&&exit| it.sizes[exit]),
                [only] => Some(only),
                _ => None,
            };
            if let Some(&main) = main.filter(|&&main| has_one_way_in(main)) {
                it.is_listed[main] = true;
            }
        }
        for &block in &dominance.order {
            it.is_listed[block] |= !has_one_way_in(block) && !it.is_short_end[block];
            it.follows[block] = it.is_listed[block] || dominance.header(block) == Some(block);
            let dominator = dominance.dominator(block);
            if it.is_listed[block] {
                match left_loop(program, dominator, block) {
                    Some(header) => it.after_loop[header].push(block),
                    None => it.after[dominator].push(block),
                }
            }
        }
        it
    }

    pub fn is_inline(&self, program: &Program, from: usize, to: usize) -> bool {
        !self.is_listed[to] && !program.values.dominance.dominates(to, from)
    }
}

/// The outermost loop that holds one block and not the other.
fn left_loop(program: &Program, from: usize, to: usize) -> Option<usize> {
    let dominance = &program.values.dominance;
    let holds_target = |header: usize| dominance.loops_around(to).any(|it| it == header);
    dominance.loops_around(from).take_while(|&header| !holds_target(header)).last()
}
