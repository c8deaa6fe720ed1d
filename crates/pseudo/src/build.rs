//! Runs through the blocks once, and turns what each instruction does into values and actions.

mod constants;
mod effects;
mod facts;
mod inline;
mod merge;
mod named;
mod outside;
mod slots;

use cubinscope_analysis::flow::Transfer;
use cubinscope_sass::{Space, SpecialRegister};
use cubinscope_semantics::Operator::{self, *};
use cubinscope_semantics::{Comparison, Expr, Meaning, Place, Type};
use rustc_hash::FxHashMap;

use crate::action::{Action, Kind};
use crate::cfg::{self, Block, Callee, End};
use crate::dominance::Dominance;
use crate::helper::Helper;
use crate::meanings::meaning_at;
use crate::section::{Datum, Section};
use crate::simplify::SlowPath;
use crate::types::Ty;
use crate::value::{Id, Op, Site, Values, unsigned};
pub(crate) use constants::DIMENSIONS;
use facts::{Facts, assume, resolve};
pub(crate) use slots::Slots;

/// A section on its way to statements. Each pass reads it, and the early ones change it.
pub(crate) struct Program<'a> {
    pub section: &'a Section<'a>,
    pub values: Values,
    pub blocks: Vec<Block>,
    pub routines: Vec<Routine>,
    /// What the mangled name says of each parameter, if that fits its size.
    pub parameter_types: Vec<Option<Ty>>,
    pub data: Vec<Datum<'a>>,
    pub slots: Slots,
    /// What each slot holds at the end of each block.
    pub states: Vec<Vec<Id>>,
    /// For each row, the first that read what it wrote.
    pub readers: Vec<Option<u32>>,
}

#[derive(Default)]
pub(crate) struct Routine {
    pub name: String,
    pub entry: usize,
    pub slow_path: Option<SlowPath>,
    /// Whether it is written out.
    pub is_used: bool,
    /// The blocks that call it, and those that return from it.
    pub calls: Vec<usize>,
    pub returns: Vec<usize>,
    /// Its live parameters and results, all merges.
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

struct Builder<'a> {
    program: Program<'a>,
    state: Vec<Id>,
    /// What holds throughout each block.
    facts: Vec<Facts>,
    /// The same for the current instruction, whose guard adds to it.
    assumed: Facts,
    guard: Id,
    /// What the current instruction writes, once it has read all that it reads.
    pending: Vec<(usize, Id)>,
    /// The row that last wrote each slot.
    writers: Vec<Option<u32>>,
    /// The lanes that are known to be together at the end of each block, unless it is the whole warp.
    masks: Vec<Option<Id>>,
    /// The latest action, if it is a `__syncwarp`.
    last_sync: Option<Id>,
    /// The scoreboard that counts groups of asynchronous copies.
    copy_scoreboard: Option<u8>,
    /// The two words that `RPCMOV` has put aside, each with the block and the guard where it did.
    rpc: [Option<(usize, Id, Id)>; 2],
    /// The parameters and literals that were read from a bank, by type, bank and offset.
    constants: FxHashMap<(Type, u8, Id), Id>,
    /// Whether an address has lost the rank of its block.
    drops_rank: bool,
    /// Whether it has read a register or a word of the driver that ptxas computes others from.
    reads_hardware: bool,
    /// Whether a branch turned out to go only one way, or a block to end in a trap.
    has_lost_edges: bool,
}

pub(crate) fn build<'a>(section: &'a Section<'a>) -> Program<'a> {
    let (blocks, entries) = cfg::blocks(section);
    let routine = |&entry: &usize| {
        let row = blocks[entry].last_row;
        let callee = section.callees.iter().find(|callee| callee.0 == row);
        let name =
            callee.map_or(format!("function_{:x}", section.code.offset_of(row)), |it| it.1.clone());
        let slow_path = SlowPath::named(&name);
        Routine { name, entry, slow_path, ..Routine::default() }
    };
    let mut routines: Vec<_> = entries.iter().map(routine).collect();
    routines[0].name.clone_from(&section.name);
    let dominance = Dominance::of(&blocks, &entries);
    for &block in &dominance.order {
        if let Some(Callee::Routine(callee)) = blocks[block].call {
            routines[callee].calls.push(block);
        }
        if blocks[block].end == End::Return {
            routines[blocks[block].routine].returns.push(block);
        }
    }
    let (slots, rows) = (Slots::of(section, &blocks, &dominance), section.flow.len());
    let declared = |it: &crate::Parameter| {
        Ty::declared(it.declared.as_deref()?).filter(|ty| ty.bytes() == it.size)
    };
    let mut builder = Builder {
        masks: vec![None; blocks.len()],
        last_sync: None,
        state: Vec::new(),
        facts: vec![Facts::new(); blocks.len()],
        assumed: Facts::new(),
        guard: Id::TRUE,
        pending: Vec::new(),
        writers: vec![None; slots.count],
        copy_scoreboard: None,
        rpc: [None; 2],
        constants: FxHashMap::default(),
        drops_rank: false,
        reads_hardware: false,
        has_lost_edges: false,
        program: Program {
            section,
            states: vec![Vec::new(); blocks.len()],
            values: Values::new(dominance, rows),
            blocks,
            routines,
            parameter_types: section.parameters.iter().map(declared).collect(),
            data: Vec::new(),
            slots,
            readers: vec![None; rows],
        },
    };
    for at in 0..builder.program.values.dominance.order.len() {
        builder.block(builder.program.values.dominance.order[at]);
    }
    let mut program = builder.program;
    if builder.has_lost_edges {
        program.values.dominance = Dominance::of(&program.blocks, &entries);
        for list in program.routines.iter_mut().flat_map(|it| [&mut it.calls, &mut it.returns]) {
            list.retain(|&block| program.values.dominance.is_reachable(block));
        }
    }
    program
}

impl Builder<'_> {
    fn values(&mut self) -> &mut Values {
        &mut self.program.values
    }

    fn block(&mut self, block: usize) {
        let Block { ref rows, last_row, call, .. } = self.program.blocks[block];
        let rows = rows.clone();
        self.values().row = if rows.is_empty() { last_row } else { rows.start };
        if !self.enter(block) {
            self.program.blocks[block] =
                Block { routine: self.program.blocks[block].routine, ..Block::default() };
            return;
        }
        self.assumed.clone_from(&self.facts[block]);
        for row in rows {
            if !matches!(self.program.blocks[block].end, End::Trap) {
                self.instruction(row);
            }
        }
        self.begin(last_row);
        match call {
            Some(Callee::Routine(callee)) => self.call(callee),
            Some(Callee::Outside) => self.call_outside(),
            None => {}
        }
        if let End::Switch(_) = self.program.blocks[block].end {
            self.switch(block);
        }
        if self.program.blocks[block].end == End::Nowhere
            && self.program.section.flow.transfer(last_row) != Transfer::None
        {
            self.keep_transfer();
        }
        self.program.states[block] = std::mem::take(&mut self.state);
    }

    fn begin(&mut self, row: usize) {
        self.values().row = row;
        if std::mem::replace(&mut self.guard, Id::TRUE) != Id::TRUE {
            self.assumed.clone_from(&self.facts[self.program.values.block]);
        }
    }

    fn instruction(&mut self, row: usize) {
        let section = self.program.section;
        let block = &mut self.program.blocks[self.program.values.block];
        let known = block.transfer.take_if(|_| row == block.last_row);
        let Some(meaning) = known.or_else(|| meaning_at(&section.code, row)) else { return };
        self.begin(row);
        if section.flow.transfer(row) != Transfer::None {
            return self.transfer(&meaning);
        }
        if meaning.guard.bits() != Some(1) {
            self.guard = self.expr(&meaning.guard);
            if self.guard == Id::FALSE {
                return;
            }
            assume(&self.program.values, &mut self.assumed, self.guard, true);
        }
        self.effects(&meaning);
        self.commit();
    }

    fn transfer(&mut self, meaning: &Meaning) {
        if let Some(cubinscope_semantics::Effect::Jump { condition, .. }) = meaning.effects.first()
            && let Some(lanes) = cfg::awaited_lanes(condition)
        {
            self.guard = self.expr(&meaning.guard);
            self.sync_warp(lanes);
        }
        let block = self.program.values.block;
        if self.program.blocks[block].end == End::Branch {
            let condition = self.expr(&cfg::condition(meaning));
            let (it, outcome) =
                (&mut self.program.blocks[block], self.program.values.bits(condition));
            match outcome {
                Some(holds) => {
                    it.edges.remove(usize::from(holds != 0));
                    (it.end, self.has_lost_edges) = (End::Jump, true);
                }
                None => it.operands.push(condition),
            }
        }
    }

    fn call(&mut self, callee: usize) {
        self.act(Kind::Call(callee), Type::U32, &[]);
        for slot in self.program.slots.written_by_routine(callee) {
            let ty = Slots::ty(slot);
            self.state[slot] =
                self.values().new_merge(Site::Call(callee), (slot as u16, None), ty, Id::UNDEFINED);
        }
    }

    fn act(&mut self, kind: Kind, ty: Type, arguments: &[Id]) -> Id {
        self.last_sync = None;
        let operands = [self.guard].into_iter().chain(arguments.iter().copied()).collect();
        let values = self.values();
        let id = values.unique(Op::Action(values.actions.len() as u32), ty, &[]);
        values.actions.push(Action {
            id,
            kind,
            operands,
            outputs: Vec::new(),
            otherwise: None,
            is_implied: false,
        });
        id
    }

    /// Gives the latest action an output of each type.
    fn outputs(&mut self, action: Id, types: impl IntoIterator<Item = Type>) -> Vec<Id> {
        let values = self.values();
        let outputs: Vec<_> = types
            .into_iter()
            .map(|ty| values.unique(Op::Output, unsigned(ty), &[action]))
            .collect();
        if let Some(action) = values.actions.last_mut() {
            action.outputs.clone_from(&outputs);
        }
        outputs
    }

    fn read_slot(&mut self, slot: usize) -> Id {
        if let Some(writer) = self.writers[slot] {
            self.program.readers[writer as usize].get_or_insert(self.program.values.row as u32);
        }
        resolve(&self.program.values, &self.assumed, self.state[slot])
    }

    fn read(&mut self, place: Place, ty: Type) -> Id {
        let value = Slots::of_place(place).map_or(Id::UNDEFINED, |slot| self.read_slot(slot));
        if value == Id::UNDEFINED && ty == Type::Bool { Id::FALSE } else { value }
    }

    /// A value of 64 bits also fills the next register.
    fn write(&mut self, place: Option<Place>, value: Id) {
        let Some(place) = place else { return };
        if self.program.values.ty(value).bits() < u64::BITS {
            if let Some(slot) = Slots::of_place(place) {
                self.pending.push((slot, value));
            }
            return;
        }
        let halves = [0, 1].map(|index| self.values().part(value, Type::U32, index));
        self.write(Some(place), halves[0]);
        self.write(place.next(), halves[1]);
    }

    fn commit(&mut self) {
        let values = &mut self.program.values;
        for (slot, value) in self.pending.drain(..) {
            let mut old = self.state[slot];
            if self.guard != Id::TRUE {
                let mut otherwise = self.facts[values.block].clone();
                assume(values, &mut otherwise, self.guard, false);
                old = resolve(values, &otherwise, old);
            }
            self.state[slot] = match self.guard {
                Id::TRUE => value,
                guard => values.apply(Select, Slots::ty(slot), &[guard, value, old]),
            };
            self.writers[slot] = Some(values.row as u32);
        }
    }

    fn expr(&mut self, expr: &Expr) -> Id {
        match *expr {
            Expr::Literal(ty, bits) => self.values().literal(ty, bits),
            Expr::Read(ty, place) => self.read(place, ty),
            Expr::Constant(ty, bank, ref offset) => {
                let offset = self.expr(offset);
                let value = self.constant(unsigned(ty), bank, offset);
                self.computed_register(value).unwrap_or(value)
            }
            Expr::Special(register) => self.special(register),
            Expr::Apply(operator, ty, ref operands) => {
                if let Some(value) = self.idiom(operator, operands) {
                    return value;
                }
                let mut ids = [Id::UNDEFINED; 3];
                for (id, operand) in ids.iter_mut().zip(operands) {
                    *id = self.expr(operand);
                }
                let value = self.values().apply(operator, ty, &ids[..operands.len()]);
                let whole = self.computed_register(value).unwrap_or(value);
                let value = self.without_rank(whole);
                self.drops_rank |= value != whole;
                value
            }
            Expr::Warp(operator, ty, ref operands) => {
                self.across_lanes(operator, ty, operands, unsigned(expr.ty()))
            }
        }
    }

    /// What one instruction does as a whole, and its parts would hide.
    fn idiom(&mut self, operator: Operator, operands: &[Expr]) -> Option<Id> {
        match (operator, operands) {
            (Join, [Expr::Special(SpecialRegister::ClockLow), _]) => {
                Some(self.named("clock64", Helper::Builtin, &[], &[Ty::of(Type::S64)])[0])
            }
            (Select, [Expr::Apply(Compare(Comparison::EQUAL), _, highs), low, high]) => {
                let Expr::Apply(Compare(test), ty, compared) = high else { return None };
                Some(()).filter(|_| compared == highs)?;
                let (highs, low) = ([self.expr(&highs[0]), self.expr(&highs[1])], self.expr(low));
                self.values().compare_wide(*test, *ty, highs, low)
            }
            (Compare(Comparison::AT_LEAST), [sum, Expr::Literal(Type::U64, limit)]) => {
                let mut words = Vec::new();
                Some(()).filter(|_| limit.trailing_zeros() >= u32::BITS)?;
                self.added_words(sum, &mut words)?;
                let (sum, times) = (self.expr(sum), limit >> u32::BITS);
                let carry = self.values().with_bits(operator, Type::U64, sum, *limit);
                self.values().long_carries.insert(carry, (times, words));
                Some(carry)
            }
            _ => None,
        }
    }

    fn added_words(&mut self, sum: &Expr, words: &mut Vec<Id>) -> Option<()> {
        let word = match sum {
            Expr::Apply(Add, _, terms) => {
                return terms.iter().try_for_each(|term| self.added_words(term, words));
            }
            Expr::Apply(Convert(Type::U32, _), Type::U64, word) => self.expr(&word[0]),
            _ => self.values().word(sum.bits()?.try_into().ok()?),
        };
        words.extend(Some(word).filter(|&word| self.program.values.bits(word) != Some(0)));
        Some(())
    }

    fn special(&mut self, register: SpecialRegister) -> Id {
        match register {
            SpecialRegister::ClockLow => self.read_special("clock"),
            SpecialRegister::ClockHigh => self.read_special("clock_hi"),
            SpecialRegister::SharedWindowHigh => {
                let window = self.values().leaf(Op::Window(Space::Shared), Type::U64);
                self.values().part(window, Type::U32, 1)
            }
            _ => self.values().leaf(Op::Special(register), Type::U32),
        }
    }

    /// A block's own shared memory has its rank in the top byte of an address, or else 0.
    fn without_rank(&mut self, value: Id) -> Id {
        const TOP_BYTE: u64 = 1 << 24;
        let values = self.values();
        let key = values.key(value);
        if values.op(key.args[0]) != Op::Special(SpecialRegister::ClusterRank) {
            return value;
        }
        match key.op {
            Op::Apply(Multiply) if values.bits(key.args[1]) == Some(TOP_BYTE) => values.word(0),
            Op::Apply(Permute) if values.bits(key.args[2]) == Some(inline::INTO_TOP_BYTE) => {
                values.with_bits(And, Type::U32, key.args[1], TOP_BYTE - 1)
            }
            _ => value,
        }
    }
}

impl Program<'_> {
    /// Those that are computed, each after its operands, and all merges that are not results of calls.
    pub fn live_values(&self) -> Vec<Id> {
        let mut live = Vec::new();
        for routine in &self.routines {
            live.extend(routine.inputs.iter().chain(&routine.outputs));
        }
        for block in self.values.dominance.order.iter().map(|&block| &self.blocks[block]) {
            live.extend(block.phis.iter().chain(&block.nodes));
            if self.routines.len() > 1 {
                let outputs = block
                    .nodes
                    .iter()
                    .filter_map(|&id| self.values.action(id))
                    .flat_map(|it| &it.outputs);
                live.extend(outputs.filter(|&&output| self.values.merge(output).is_some()));
            }
        }
        live
    }

    /// The block with several edges from which a run of blocks without side entries leads here.
    pub fn fork_before(&self, mut block: usize) -> Option<usize> {
        const LONGEST_ARM: usize = 4;
        for _ in 0..=LONGEST_ARM {
            if self.blocks[block].end != End::Jump {
                return Some(block);
            }
            let &[from] = self.values.dominance.predecessors(block) else { return None };
            block = from;
        }
        None
    }
}
