//! Turns the graph of blocks into `if`, loops and `switch`, by a walk of the dominator tree.
//!
//! A block with one way in is written where that edge is. Any other follows the statement that its
//! dominator ends in. An edge that neither falls there nor is a `break` or `continue` is a `goto`.

mod guards;
mod layout;
mod polish;

use crate::build::Program;
use crate::cfg::End;
use crate::plan::Plan;
use crate::value::Id;
use crate::variables::{Move, Variables};
use layout::Layout;

/// From this depth on, the rest of a chain of tests stays flat, and jumps to its end.
const DEEPEST: usize = 24;
/// A chain of so many tests that all skip to one place is flat from the start.
const LONG_CHAIN: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub condition: Id,
    pub holds: bool,
    /// The branch that it stands for.
    pub row: Option<usize>,
}

impl Test {
    pub fn opposite(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

pub(crate) enum Statement {
    /// Computes a named value, or does an action.
    Value(Id),
    /// Gives the variable of the first value the second.
    Write(Id, Id),
    Move(Move),
    If(Test, Vec<Statement>, Vec<Statement>),
    /// With its header.
    Loop(usize, Repeat, Vec<Statement>),
    /// The block that ends in it, and the body for each of its edges.
    Switch(usize, Vec<Vec<Statement>>),
    Break,
    Continue,
    Goto(usize),
    Label(usize),
    /// The end of this block.
    Return(usize),
}

#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    Forever,
    While(Test),
    DoWhile(Test),
    /// May start with a move, tests first, and ends each round by computing this value.
    For(Option<Move>, Test, Id),
    /// Runs once, and is only there to be left by `break`.
    Once,
}

/// The blocks that control reaches in each way.
#[derive(Clone, Copy, Default)]
struct Context {
    by_falling: Option<usize>,
    by_break: Option<usize>,
    by_continue: Option<usize>,
    depth: usize,
}

struct Structurer<'p> {
    program: &'p Program<'p>,
    plan: &'p mut Plan,
    variables: &'p Variables,
    layout: Layout,
    /// How many gotos lead to each block.
    gotos: Vec<u32>,
}

/// The body of each routine.
pub(crate) fn structure(
    program: &Program,
    plan: &mut Plan,
    variables: &Variables,
) -> Vec<Vec<Statement>> {
    let layout = Layout::of(program, plan);
    let mut it =
        Structurer { program, plan, variables, layout, gotos: vec![0; program.blocks.len()] };
    let mut bodies = Vec::new();
    for routine in &program.routines {
        let mut body = Vec::new();
        if routine.is_used {
            it.sequence(vec![routine.entry], Context::default(), &mut body);
            it.polish(&mut body, true);
        }
        bodies.push(body);
    }
    bodies
}

/// Whether control can reach the end of a list.
fn falls_through(list: &[Statement]) -> bool {
    match list.last() {
        Some(
            Statement::Break | Statement::Continue | Statement::Goto(_) | Statement::Return(_),
        ) => false,
        Some(Statement::If(_, then, otherwise)) => falls_through(then) || falls_through(otherwise),
        _ => true,
    }
}

impl Structurer<'_> {
    /// Writes these blocks, the last one first, each with all that hangs from it.
    fn sequence(&mut self, mut pending: Vec<usize>, context: Context, list: &mut Vec<Statement>) {
        while let Some(block) = pending.pop() {
            if self.layout.follows[block] {
                list.push(Statement::Label(block));
            }
            if self.program.values.dominance.header(block) != Some(block) {
                self.block(block, &mut pending, context, list);
                continue;
            }
            pending.extend(self.layout.after_loop[block].iter().rev());
            let inner = Context {
                by_falling: Some(block),
                by_break: pending.last().copied().or(context.by_falling),
                by_continue: Some(block),
                depth: context.depth + 1,
            };
            let (mut body, mut rest) = (Vec::new(), Vec::new());
            self.block(block, &mut rest, inner, &mut body);
            self.sequence(rest, inner, &mut body);
            list.push(Statement::Loop(block, Repeat::Forever, body));
        }
    }

    /// Writes one block, and leaves what comes after it in the same list pending.
    fn block(
        &mut self,
        block: usize,
        pending: &mut Vec<usize>,
        outer: Context,
        list: &mut Vec<Statement>,
    ) {
        self.statements(block, list);
        list.extend(self.variables.before_branch[block].iter().copied().map(Statement::Move));
        pending.extend(self.layout.after[block].iter().rev());
        let context = Context { by_falling: pending.last().copied().or(outer.by_falling), ..outer };
        let it = &self.program.blocks[block];
        match it.end {
            End::Jump => pending.extend(self.edge(block, 0, context, list)),
            End::Branch => pending.extend(self.branch(block, context, list)),
            End::Switch(_) => {
                let inner = Context { by_falling: None, by_break: context.by_falling, ..context };
                let arms = (0..it.edges.len()).map(|side| self.arm(block, side, inner)).collect();
                list.push(Statement::Switch(block, arms));
            }
            End::Return | End::Exit | End::Trap | End::Nowhere => {
                list.push(Statement::Return(block))
            }
        }
    }

    /// Gives the target, if that is to be written next.
    fn edge(
        &mut self,
        block: usize,
        side: usize,
        context: Context,
        list: &mut Vec<Statement>,
    ) -> Option<usize> {
        list.extend(self.variables.on_edges[block][side].iter().copied().map(Statement::Move));
        let to = self.program.blocks[block].edges[side].to;
        if self.layout.is_short_end[to] {
            self.statements(to, list);
            list.push(Statement::Return(to));
        } else if self.layout.is_inline(self.program, block, to) {
            return Some(to);
        } else if Some(to) != context.by_falling {
            list.push(self.jump(to, context));
        }
        None
    }

    fn jump(&mut self, to: usize, context: Context) -> Statement {
        if Some(to) == context.by_continue {
            Statement::Continue
        } else if Some(to) == context.by_break {
            Statement::Break
        } else {
            self.gotos[to] += 1;
            Statement::Goto(to)
        }
    }

    fn arm(&mut self, block: usize, side: usize, context: Context) -> Vec<Statement> {
        let (mut list, context) = (Vec::new(), Context { depth: context.depth + 1, ..context });
        if let Some(next) = self.edge(block, side, context, &mut list) {
            self.sequence(vec![next], context, &mut list);
        }
        list
    }

    /// The shorter side comes first. If it jumps away, the other goes on in the same list.
    fn branch(
        &mut self,
        block: usize,
        context: Context,
        list: &mut Vec<Statement>,
    ) -> Option<usize> {
        let (it, dominance) = (&self.program.blocks[block], &self.program.values.dominance);
        let size = |side: usize| match it.edges[side].to {
            to if self.layout.is_short_end[to] => 0,
            to if self.layout.is_inline(self.program, block, to) => 1 + self.layout.sizes[to],
            to => usize::from(Some(to) == context.by_falling),
        };
        let short = usize::from(size(1) <= size(0));
        let test = Test { condition: it.operands[0], holds: short == 0, row: Some(it.last_row) };
        let (goes_on, is_skip) = (size(1 - short) > 1, size(short) == 1);
        let mut first = self.arm(block, short, context);
        if let Some(next) = context.by_falling.filter(|_| goes_on && falls_through(&first)) {
            let is_long = is_skip && self.layout.skips[next] >= LONG_CHAIN;
            let is_free = context.by_continue.is_none_or(|header| header == next);
            let is_loop = dominance.header(it.edges[1 - short].to) != dominance.header(block);
            if context.depth >= DEEPEST || is_long && is_free && !is_loop {
                first.push(self.jump(next, context));
            }
        }
        if !falls_through(&first) {
            list.push(Statement::If(test, first, Vec::new()));
            return self.edge(block, 1 - short, context, list);
        }
        let second = self.arm(block, 1 - short, context);
        if !falls_through(&second) {
            list.push(Statement::If(test.opposite(), second, Vec::new()));
            list.append(&mut first);
        } else if first.is_empty() {
            list.push(Statement::If(test.opposite(), second, first));
        } else {
            list.push(Statement::If(test, first, second));
        }
        None
    }
}
