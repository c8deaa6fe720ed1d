//! The targets of `SYNC`, `BRK` and `CONT` (sm_50 to sm_62), which an earlier instruction pushed on a stack.

use cubinscope_sass::Mnemonic;

use super::program::{Program, Transfer};

/// Each kind of entry on the stack has one instruction that pushes it and one that goes there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sync,
    Break,
    Continue,
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    Push(Kind, Option<usize>),
    Leave(Kind),
}

impl Mark {
    pub fn of(mnemonic: Mnemonic, target: impl Fn() -> Option<usize>) -> Option<Self> {
        Some(match mnemonic {
            Mnemonic::SSY => Self::Push(Kind::Sync, target()),
            Mnemonic::PBK => Self::Push(Kind::Break, target()),
            Mnemonic::PCNT => Self::Push(Kind::Continue, target()),
            Mnemonic::SYNC => Self::Leave(Kind::Sync),
            Mnemonic::BRK => Self::Leave(Kind::Break),
            Mnemonic::CONT => Self::Leave(Kind::Continue),
            _ => return None,
        })
    }

    pub fn leaves(self) -> bool {
        matches!(self, Self::Leave(_))
    }
}

/// The topmost target of each [`Kind`].
type Tops = [Option<usize>; 3];

/// Follows the code from each entry, and turns the marks that the cubin has no targets for into jumps.
///
/// Compiled code has the same stack on every path to a row, so each row is visited once.
pub(super) fn resolve(program: &mut Program, marks: &[(usize, Mark)]) {
    if marks.is_empty() {
        return;
    }
    let mut seen = vec![false; program.steps.len()];
    let mut visit = |pending: &mut Vec<(usize, Tops)>, row: usize, tops: Tops| {
        if seen.get_mut(row).is_some_and(|seen| !std::mem::replace(seen, true)) {
            pending.push((row, tops));
        }
    };
    let mut pending = Vec::new();
    for &entry in [0].iter().chain(&program.symbols) {
        visit(&mut pending, entry, Tops::default());
    }
    while let Some((row, mut tops)) = pending.pop() {
        let step = &mut program.steps[row];
        match marks.binary_search_by_key(&row, |mark| mark.0).map(|at| marks[at].1) {
            Ok(Mark::Push(kind, target)) => {
                let below = tops;
                tops[kind as usize] = target;
                // `CONT` leaves its entry on the stack for the next round. The others pop theirs.
                let there = if kind == Kind::Continue { tops } else { below };
                if let Some(target) = target {
                    visit(&mut pending, target, there);
                }
            }
            Ok(Mark::Leave(kind)) => {
                if let (Transfer::Unknown, Some(target)) = (step.transfer, tops[kind as usize]) {
                    step.transfer = Transfer::Jump(target as u32);
                }
            }
            Err(_) => {}
        }
        if let Transfer::Call(callee) = step.transfer {
            visit(&mut pending, callee as usize, Tops::default());
        }
        let may_reach_next = step.may_reach_next();
        for target in program.targets(row) {
            visit(&mut pending, target, tops);
        }
        if may_reach_next {
            visit(&mut pending, row + 1, tops);
        }
    }
}
