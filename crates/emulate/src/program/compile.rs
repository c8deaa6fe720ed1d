//! From meanings to steps.

use std::collections::{BTreeMap, BTreeSet};

use cubinscope_sass::{Instruction, MemoryOperation, Space};
use cubinscope_semantics::{
    Access, BarrierKind, Destination, Effect, Expr, Meaning, Operator, Place,
};

use super::{
    Action, CONVERGENCE_BARRIERS, Condition, Kernel, Location, Node, Slot, Step, Transfer, row_at,
};

pub(super) struct Compiled {
    pub steps: Vec<Step>,
    pub places: Vec<Place>,
    pub sees_shared: bool,
}

/// The meaning of each instruction. One that the loader completes has none that we can know.
pub(super) fn meanings(kernel: &Kernel) -> Vec<Meaning> {
    let relocated: BTreeSet<_> = kernel.relocated.iter().collect();
    let mut meanings = Vec::with_capacity(kernel.code.len());
    for instruction in kernel.code.iter() {
        let mut meaning = Meaning::of(&instruction);
        if relocated.contains(&instruction.offset()) {
            meaning.effects.iter_mut().for_each(hide_operands);
        }
        meanings.push(meaning);
    }
    meanings
}

fn hide_operands(effect: &mut Effect) {
    let affects_shared = effect.accesses().any(|access| access.space != Space::Global);
    match effect {
        Effect::Call { to, .. } => *to = Destination::External,
        Effect::Jump { .. } => *effect = Effect::Unknown,
        Effect::Return { .. } | Effect::Unknown => {}
        _ => {
            let (reads, writes) = (Vec::new(), effect.writes());
            *effect = Effect::Opaque { reads, writes, affects_shared, keeps_uniform: true };
        }
    }
}

pub(super) fn compile(kernel: &Kernel, meanings: &[Meaning]) -> Compiled {
    let effects = || meanings.iter().flat_map(|meaning| &meaning.effects);
    let mut places: Vec<_> = (0..CONVERGENCE_BARRIERS as u8).map(Place::Convergence).collect();
    places.push(Place::BarrierResult);
    let written: BTreeSet<_> = effects().flat_map(Effect::writes).collect();
    places.extend(written.into_iter().filter(|place| matches!(place, Place::Register(_))));
    let has_return = effects().any(|effect| matches!(effect, Effect::Return { .. }));
    let mut compiler = Compiler {
        slots: places.iter().copied().zip(0..).collect(),
        rows: meanings.len(),
        callees: kernel.callees.iter().map(|&offset| offset.into()).collect(),
        calls_anywhere: has_return && kernel.callees.is_empty(),
        nodes: Vec::new(),
    };
    let pairs = kernel.code.iter().zip(meanings);
    let steps = pairs.map(|(instruction, meaning)| compiler.step(&instruction, meaning)).collect();
    let sees_shared =
        !effects().any(|it| matches!(it, Effect::Opaque { affects_shared: true, .. }));
    Compiled { steps, places, sees_shared }
}

struct Compiler {
    slots: BTreeMap<Place, Slot>,
    rows: usize,
    callees: BTreeSet<i64>,
    /// Without symbols, a far jump cannot be told from a call.
    calls_anywhere: bool,
    nodes: Vec<Node>,
}

impl Compiler {
    fn step(&mut self, instruction: &Instruction, meaning: &Meaning) -> Step {
        let guard = self.guard(&meaning.guard);
        let mut actions = Vec::new();
        let (mut transfer, mut condition) = (Transfer::Next, Condition::Always);
        for effect in &meaning.effects {
            if let Some((to, when)) = self.transfer(effect) {
                (transfer, condition) = (to, self.condition(when));
            } else {
                self.act(effect, meaning.effects.len() > 1, &mut actions);
            }
        }
        let writes = meaning.effects.iter().flat_map(Effect::writes);
        let access = instruction.memory_access();
        let is_copy = access.is_some_and(|it| it.operation == MemoryOperation::CopyToShared);
        let touches = [Space::Global, Space::Shared, Space::Local].map(|space| {
            is_copy && space == Space::Shared
                || access.is_some_and(|it| it.space == space || it.space == Space::Generic)
        });
        let is_collective = self.nodes.iter().any(|node| matches!(node, Node::Warp(..)))
            || matches!(actions[..], [Action::LoadMatrices { .. } | Action::StoreMatrices { .. }]);
        Step {
            guard,
            actions: actions.into(),
            transfer,
            condition,
            writes: writes.filter_map(|place| self.slots.get(&place).copied()).collect(),
            touches,
            stores: access.is_some_and(|it| it.operation != MemoryOperation::Load),
            matrix_bytes: instruction.shared_matrix_bytes().unwrap_or(0),
            is_collective,
            nodes: std::mem::take(&mut self.nodes).into(),
        }
    }

    /// A guard is read before any node runs.
    fn guard(&mut self, guard: &Expr) -> Condition {
        match guard {
            Expr::Read(_, place) if !self.slots.contains_key(place) => Condition::Never,
            Expr::Apply(Operator::Not, _, inner) => match self.guard(&inner[0]) {
                Condition::Is(slot, wanted) => Condition::Is(slot, !wanted),
                Condition::Never => Condition::Always,
                Condition::Always => Condition::Never,
            },
            _ => self.condition(guard),
        }
    }

    fn condition(&mut self, condition: &Expr) -> Condition {
        match condition.bits() {
            Some(0) => Condition::Never,
            Some(_) => Condition::Always,
            None => Condition::Is(self.value(condition), true),
        }
    }

    fn transfer<'e>(&mut self, effect: &'e Effect) -> Option<(Transfer, &'e Expr)> {
        let rows = self.rows;
        let row = |offset: &i64| row_at(*offset as u64, rows);
        let barrier = |number: &u8| usize::from(*number) % CONVERGENCE_BARRIERS;
        let transfer = match effect {
            Effect::Jump { to, .. } => match to {
                Destination::Offset(offset) => Transfer::Jump(row(offset)),
                Destination::Computed(offset) => Transfer::JumpTo(self.value(offset)),
                Destination::External => Transfer::Unknown,
            },
            Effect::Call { to, .. } => match to {
                Destination::Offset(offset)
                    if self.calls_anywhere || self.callees.contains(offset) =>
                {
                    Transfer::Call(row(offset))
                }
                Destination::Offset(offset) => Transfer::Jump(row(offset)),
                Destination::Computed(offset) => Transfer::CallTo(self.value(offset)),
                Destination::External => Transfer::CallOutside,
            },
            Effect::Return { to, .. } => Transfer::Return(self.value(to)),
            Effect::Exit { .. } => Transfer::Exit,
            Effect::Trap => Transfer::Trap,
            Effect::Gather(number) => Transfer::Gather(barrier(number)),
            Effect::Converge(number) => Transfer::Converge(barrier(number)),
            Effect::Leave { barrier: number, .. } => Transfer::Leave(barrier(number)),
            Effect::SyncWarp(mask) => {
                let is_whole = mask.bits() == Some(u32::MAX.into());
                Transfer::SyncWarp { mask: self.value(mask), is_whole }
            }
            Effect::Barrier { kind, number, threads } => Transfer::Barrier {
                number: self.value(number),
                threads: threads.as_ref().map(|threads| self.value(threads)),
                waits: *kind != BarrierKind::Arrive,
                reduces: match kind {
                    BarrierKind::Reduce(operator, vote) => Some((*operator, self.value(vote))),
                    _ => None,
                },
            },
            Effect::Unknown => Transfer::Unknown,
            _ => return None,
        };
        let condition = match effect {
            Effect::Jump { condition, .. }
            | Effect::Call { condition, .. }
            | Effect::Return { condition, .. }
            | Effect::Exit { condition }
            | Effect::Leave { condition, .. } => condition,
            _ => const { &Expr::TRUE },
        };
        Some((transfer, condition))
    }

    fn act(&mut self, effect: &Effect, has_others: bool, actions: &mut Vec<Action>) {
        let action = match effect {
            Effect::Assign(_, value) => {
                let mut from = self.value(value);
                if has_others && from < self.slots.len() {
                    // Another effect may overwrite the register first.
                    from = self.push(Node::Apply(Operator::Part(0), value.ty(), [from; 3]));
                }
                let halves = effect.writes().into_iter().zip([false, true]);
                let slots =
                    halves.filter_map(|(place, is_high)| Some((*self.slots.get(&place)?, is_high)));
                return actions.extend(slots.map(|(to, is_high)| Action::Assign {
                    to,
                    from,
                    is_high,
                }));
            }
            Effect::Load { access, is_signed, to } => Action::Load {
                from: self.location(access),
                is_signed: *is_signed,
                to: self.targets(to),
            },
            Effect::Store { access, words } => {
                Action::Store { to: self.location(access), words: self.values(words) }
            }
            Effect::Atomic { access, operator, ty, operands, .. } => {
                let at = self.location(access);
                let operands = self.values(operands);
                let operands =
                    [0, 1].map(|index| operands.get(index).copied().unwrap_or(at.address));
                let to =
                    effect.writes().into_iter().filter_map(|place| self.slots.get(&place).copied());
                Action::Atomic { at, operator: *operator, ty: *ty, operands, to: to.collect() }
            }
            Effect::Copy { from, to, reads, bypasses_l1, is_partial } => Action::Copy {
                from: self.location(from),
                to: self.location(to),
                reads: self.condition(reads),
                bypasses_l1: *bypasses_l1,
                is_partial: *is_partial,
            },
            Effect::LoadMatrices { rows, is_transposed, to } => Action::LoadMatrices {
                rows: self.location(rows),
                is_transposed: *is_transposed,
                to: self.targets(to),
            },
            Effect::StoreMatrices { rows, is_transposed, words } => Action::StoreMatrices {
                rows: self.location(rows),
                is_transposed: *is_transposed,
                words: self.values(words),
            },
            Effect::Opaque { reads, keeps_uniform: true, .. } => {
                let slots = reads.iter().filter_map(|place| self.slots.get(place).copied());
                Action::Opaque { uniform_if: Some(slots.collect()) }
            }
            _ => Action::Opaque { uniform_if: None },
        };
        actions.push(action);
    }

    fn location(&mut self, access: &Access) -> Location {
        Location { space: access.space, address: self.value(&access.address), bytes: access.bytes }
    }

    fn targets(&self, places: &[Option<Place>]) -> Box<[Option<Slot>]> {
        places.iter().map(|place| self.slots.get(place.as_ref()?).copied()).collect()
    }

    fn values(&mut self, values: &[Expr]) -> Box<[Slot]> {
        values.iter().map(|value| self.value(value)).collect()
    }

    fn value(&mut self, value: &Expr) -> Slot {
        let node = match value {
            Expr::Literal(_, bits) => Node::Literal(*bits),
            Expr::Read(_, place) => match self.slots.get(place) {
                Some(&slot) => return slot,
                None => Node::Literal(0),
            },
            Expr::Constant(ty, bank, offset) => match offset.bits() {
                Some(offset) => Node::Constant(*ty, *bank, None, offset as u32),
                None => Node::Constant(*ty, *bank, Some(self.value(offset)), 0),
            },
            Expr::Special(register) => Node::Special(*register),
            Expr::Apply(operator, ty, operands) => {
                Node::Apply(*operator, *ty, self.operands(operands))
            }
            Expr::Warp(operator, ty, operands) => {
                Node::Warp(*operator, *ty, self.operands(operands))
            }
        };
        self.push(node)
    }

    fn operands(&mut self, operands: &[Expr]) -> [Slot; 3] {
        let mut slots = [0; 3];
        for (at, operand) in operands.iter().enumerate() {
            slots[at..].fill(self.value(operand));
        }
        slots
    }

    /// A node that the step already has is not computed twice.
    fn push(&mut self, node: Node) -> Slot {
        let position = self.nodes.iter().position(|other| *other == node).unwrap_or_else(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        });
        self.slots.len() + position
    }
}
