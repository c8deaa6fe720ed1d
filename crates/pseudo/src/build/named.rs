//! Instructions that become calls: barriers, fences, and matrix and asynchronous instructions.
//! What has neither semantics nor a name stays as its SASS.

use cubinscope_analysis::flow::Transfer;
use cubinscope_sass::{Class, Instruction, Mnemonic, Modifier, Name, Operand, Register, Space};
use cubinscope_semantics::Operator::{Add, And, Multiply, Select, Subtract};
use cubinscope_semantics::{BarrierKind, Effect, Expr, Place, Type, WarpOperator};

use super::Builder;
use super::effects::scope;
use crate::action::{Kind, Named, Sass};
use crate::cfg::End;
use crate::helper::{self, Helper};
use crate::types::Ty;
use crate::value::{Id, Op};

const WORD: Ty = Ty::of(Type::U32);
const SHARED: Ty = Ty::void(Space::Shared);

impl Builder<'_> {
    /// Adds a call, and gives its results.
    pub(super) fn named(
        &mut self,
        name: &str,
        helper: Helper,
        arguments: &[(Id, Ty)],
        results: &[Ty],
    ) -> Vec<Id> {
        let (arguments, parameters): (Vec<_>, _) = arguments.iter().copied().unzip();
        let named = Named { name: name.to_owned(), parameters, results: results.to_vec(), helper };
        let ty = results.first().map_or(Type::U32, |ty| ty.bits_type());
        let action = self.act(Kind::Named(Box::new(named)), ty, &arguments);
        if results.len() <= 1 {
            return vec![action];
        }
        self.outputs(action, results.iter().map(|ty| ty.bits_type()))
    }

    pub(super) fn read_special(&mut self, register: &str) -> Id {
        let helper = Helper::Ptx(format!("mov.u32 %0, %%{register};"));
        self.named(&format!("read_{register}"), helper, &[], &[WORD])[0]
    }

    pub(super) fn sync_warp(&mut self, lanes: &Expr) {
        let lanes = self.expr(lanes);
        let is_whole = self.program.values.bits(lanes) == Some(u32::MAX.into());
        let arguments = [(lanes, WORD)];
        let sync =
            self.named("__syncwarp", Helper::Builtin, if is_whole { &[] } else { &arguments }, &[]);
        self.last_sync = Some(sync[0]);
        self.masks[self.program.values.block] = Some(lanes);
    }

    /// CUDA's functions wait for their lanes, which in SASS is the instruction before.
    fn imply_sync(&mut self) {
        let values = &mut self.program.values;
        let Some(sync) = self.last_sync.filter(|&sync| values.is_available(sync)) else { return };
        let (block, own) = (values.block_of(sync), values.block);
        let is_next = block == own
            || values.dominance.predecessors(own) == [block]
                && self.program.blocks[block].end == End::Jump;
        if let (Op::Action(action), true) = (values.op(sync), is_next) {
            values.actions[action as usize].is_implied = true;
        }
    }

    pub(super) fn across_lanes(
        &mut self,
        operator: WarpOperator,
        ty: Type,
        operands: &[Expr],
        result: Type,
    ) -> Id {
        let mut arguments: Vec<_> = operands.iter().map(|it| self.expr(it)).collect();
        // The compiler moves a value into a uniform register only if all lanes have the same.
        if operator == WarpOperator::First && !matches!(operands[0], Expr::Special(_)) {
            return arguments[0];
        }
        let block = self.program.values.block;
        let asks_for_lanes = operator == WarpOperator::Ballot && arguments[0] == Id::TRUE;
        let whole = self.values().word(u32::MAX);
        arguments.push(self.masks[block].filter(|_| !asks_for_lanes).unwrap_or(whole));
        if !asks_for_lanes {
            self.imply_sync();
        }
        let action = self.act(Kind::Warp(operator, ty), result, &arguments);
        if asks_for_lanes && self.guard == Id::TRUE {
            self.masks[block].get_or_insert(action);
        }
        action
    }

    pub(super) fn cooperative(&mut self, effect: &Effect) {
        let transposed = |is_transposed| if is_transposed { ".trans" } else { "" };
        match effect {
            Effect::Trap => {
                self.named("__trap", Helper::Builtin, &[], &[]);
                if self.guard == Id::TRUE {
                    self.end_here();
                }
            }
            Effect::SyncWarp(lanes) => self.sync_warp(lanes),
            Effect::Barrier { kind, number, threads } => {
                self.barrier(kind, number, threads.as_ref())
            }
            Effect::Copy { from, to, reads, bypasses_l1, is_partial } => {
                let (level, bytes) = (if *bypasses_l1 { "cg" } else { "ca" }, to.bytes);
                let (mut start, mut whole) = (self.expr(&from.address), self.values().word(bytes));
                if *is_partial {
                    // The low bits of the address count the bytes that are zeros.
                    let (values, low) = (self.values(), u64::from(bytes - 1));
                    let word = values.part(start, Type::U32, 0);
                    let zeros = values.with_bits(And, Type::U32, word, low);
                    whole = values.binary(Subtract, whole, zeros);
                    start = values.with_bits(And, Type::U64, start, !low);
                }
                let source = (start, Ty::void(Space::Global));
                let mut arguments = vec![(self.address(to), SHARED), source];
                let (mut name, mut size) = (format!("cp_async_{level}_{bytes}"), "");
                if *reads != Expr::TRUE || *is_partial {
                    let choice = [self.expr(reads), whole, self.values().word(0)];
                    arguments.push((self.values().apply(Select, Type::U32, &choice), WORD));
                    (name, size) = (name + "_zfill", ", %2");
                }
                let ptx = format!("cp.async.{level}.shared.global [%0], [%1], {bytes}{size};");
                self.named(&name, Helper::Ptx(ptx), &arguments, &[]);
            }
            Effect::LoadMatrices { rows, is_transposed, to } => {
                let (count, form) =
                    (to.len(), format!("x{}{}", to.len(), transposed(*is_transposed)));
                let list = helper::list(0, count);
                let ptx =
                    format!("ldmatrix.sync.aligned.m8n8.{form}.shared.b16 {list}, [%{count}];");
                let (name, rows) =
                    (helper::identifier(&format!("ldmatrix.{form}")), self.address(rows));
                let words =
                    self.named(&name, Helper::Ptx(ptx), &[(rows, SHARED)], &vec![WORD; count]);
                for (&place, word) in to.iter().zip(words) {
                    self.write(place, word);
                }
            }
            Effect::StoreMatrices { rows, is_transposed, words } => {
                let form = format!("x{}{}", words.len(), transposed(*is_transposed));
                let list = helper::list(1, words.len());
                let ptx = format!("stmatrix.sync.aligned.m8n8.{form}.shared.b16 [%0], {list};");
                let mut arguments = vec![(self.address(rows), SHARED)];
                arguments.extend(words.iter().map(|word| (self.expr(word), WORD)));
                self.named(
                    &helper::identifier(&format!("stmatrix.{form}")),
                    Helper::Ptx(ptx),
                    &arguments,
                    &[],
                );
            }
            // The statements show where lanes part and meet.
            _ => {}
        }
    }

    fn barrier(&mut self, kind: &BarrierKind, number: &Expr, threads: Option<&Expr>) {
        self.imply_sync();
        let mut arguments = vec![(self.expr(number), WORD)];
        arguments.extend(threads.map(|threads| (self.expr(threads), WORD)));
        let is_plain = threads.is_none() && self.program.values.bits(arguments[0].0) == Some(0);
        let counted = if threads.is_some() { "_n" } else { "" };
        let BarrierKind::Reduce(operator, condition) = kind else {
            let verb = if *kind == BarrierKind::Wait { "sync" } else { "arrive" };
            let ptx = format!("bar.{verb} %0{};", if threads.is_some() { ", %1" } else { "" });
            if is_plain && *kind == BarrierKind::Wait {
                self.named("__syncthreads", Helper::Builtin, &[], &[]);
            } else {
                self.named(&format!("bar_{verb}{counted}"), Helper::Ptx(ptx), &arguments, &[]);
            }
            return;
        };
        arguments.push((self.expr(condition), Ty::of(Type::Bool)));
        let verb = match *operator {
            Add => "count",
            And => "and",
            _ => "or",
        };
        let result = if is_plain {
            let name = format!("__syncthreads_{verb}");
            self.named(&name, Helper::Builtin, &arguments[1..], &[Ty::of(Type::S32)])
        } else {
            let ptx = helper::reducing_barrier(verb, threads.is_some());
            self.named(&format!("bar_{verb}{counted}"), Helper::Ptx(ptx), &arguments, &[WORD])
        };
        self.write(Some(Place::BarrierResult), result[0]);
    }

    /// An instruction that changes no value, but may wait or order memory.
    pub(super) fn ordering(&mut self, instruction: &Instruction) {
        use Mnemonic::*;
        let ptx = |text: &str| Helper::Ptx(text.to_owned());
        let (name, helper) = match instruction.mnemonic() {
            Some(MEMBAR) => {
                (format!("__threadfence{}", scope(instruction).suffix()), Helper::Builtin)
            }
            Some(LDGDEPBAR) => {
                self.copy_scoreboard = instruction.control().and_then(|it| it.write_barrier);
                ("cp_async_commit".to_owned(), ptx("cp.async.commit_group;"))
            }
            Some(DEPBAR) => {
                // Any other waits for registers, as the statements do by themselves.
                let first = instruction.operands().find_map(Operand::name);
                let left = instruction.operands().find_map(Operand::integer);
                let is_for_copies =
                    first.is_some() && first == self.copy_scoreboard.map(Name::Scoreboard);
                let Some(left) = left.filter(|_| is_for_copies) else { return };
                (format!("cp_async_wait_{left}"), ptx(&format!("cp.async.wait_group {left};")))
            }
            Some(NANOSLEEP) if instruction.modifiers().is_empty() => {
                let arguments = self.arguments(instruction);
                return drop(self.named("__nanosleep", Helper::Builtin, &arguments, &[]));
            }
            Some(ACQBULK) => ("grid_dependency_wait".to_owned(), ptx("griddepcontrol.wait;")),
            Some(PREEXIT) => {
                ("grid_dependency_launch".to_owned(), ptx("griddepcontrol.launch_dependents;"))
            }
            // A fence is as strong as any way of dropping what the cache holds.
            Some(CCTL) if instruction.operands().next().is_none() => {
                (call_name(instruction), ptx("fence.acq_rel.gpu;"))
            }
            Some(CCTL | CCTLL | PMTRIG | FENCE | WARPGROUP | NANOSLEEP) => {
                return self.without_semantics(instruction);
            }
            _ => return,
        };
        self.named(&name, helper, &[], &[]);
    }

    pub(super) fn without_semantics(&mut self, instruction: &Instruction) {
        use Class::*;
        let (flow, block) =
            (self.program.section.flow, &self.program.blocks[self.program.values.block]);
        // This is the address to return to, which a call in C++ needs no statement for.
        if instruction.is(Mnemonic::LEPC) && flow.transfer(block.last_row) == Transfer::CallOutside
        {
            for register in instruction.destinations().flat_map(Operand::registers) {
                self.write(Some(Place::Register(register)), Id::UNDEFINED);
            }
            return;
        }
        let section = self.program.section;
        if cubinscope_semantics::covers(instruction.sm())
            && section.reference(self.program.values.row).is_none()
            && self.inline_ptx(instruction).is_some()
        {
            return;
        }
        let is_named = matches!(instruction.class(), Some(Tensor | AsyncCopy | Synchronization))
            && !matches!(instruction.mnemonic(), Some(Mnemonic::BAR | Mnemonic::WARPSYNC))
            && cubinscope_semantics::covers(instruction.sm());
        let Some(accesses) = instruction.accesses_by_operand().filter(|_| is_named) else {
            return self.keep(instruction, &[]);
        };
        let is_read = |access: &cubinscope_sass::Access| {
            access.first.file.holds_predicates() && instruction.is(Mnemonic::LDGSTS)
        };
        let writes = accesses.filter(|it| it.1.writes && !is_read(&it.1));
        let written: Vec<_> = writes.flat_map(|it| it.1.registers()).collect();
        let mut arguments = self.arguments(instruction);
        let mut results: Vec<_> = written.iter().map(|&register| register_type(register)).collect();
        let name = call_name(instruction);
        let mut helper = Helper::Missing;
        if instruction.matrix_product().is_some() && instruction.has(Modifier::F32) {
            // The sums come last, unless they are also the results, as for `wgmma`.
            let sums = arguments.iter_mut().rev().take(results.len());
            sums.filter(|sum| sum.1 == WORD).for_each(|sum| sum.1 = Ty::of(Type::F32));
            results.fill(Ty::of(Type::F32));
        }
        if let Some(ptx) = helper::matrix_product(&name, results.len(), arguments.len()) {
            helper = Helper::Ptx(ptx);
        }
        let values = self.named(&name, helper, &arguments, &results);
        for (register, value) in written.into_iter().zip(values) {
            self.write(Some(Place::Register(register)), value);
        }
    }

    /// What the operands give, register by register. The parts of a shared address are added up.
    fn arguments(&mut self, instruction: &Instruction) -> Vec<(Id, Ty)> {
        let accesses: Vec<_> = instruction.accesses_by_operand().into_iter().flatten().collect();
        let (mut arguments, destinations) = (Vec::new(), instruction.destinations().count());
        for (position, operand) in instruction.operands().enumerate() {
            let own = accesses.iter().filter(|it| it.0 == Some(position));
            let is_source = position >= destinations;
            let read = own.filter(|it| it.1.reads || is_source).flat_map(|it| it.1.registers());
            let mut registers: Vec<_> = read.collect();
            registers.dedup();
            let mut values: Vec<_> = registers.iter().map(|&it| self.register(it)).collect();
            if let Some(register) = operand.register().filter(|it| it.number.is_none() && is_source)
            {
                // A matrix of zeros is as large as the result.
                let is_matrix =
                    instruction.matrix_product().is_some() && !register.file.holds_predicates();
                let count = instruction
                    .destinations()
                    .find_map(Operand::register_count)
                    .filter(|_| is_matrix);
                values = vec![self.register(register); count.unwrap_or(1).into()];
            }
            if let Some(address) = operand.address() {
                if address.base_is_wide || address.uniform_is_wide || values.len() > 2 {
                    values.push((self.values().word(address.offset as u32), WORD));
                } else if registers
                    .iter()
                    .all(|&it| Some(it) == address.base || Some(it) == address.uniform)
                    && values.len()
                        <= usize::from(address.base.is_some())
                            + usize::from(address.uniform.is_some())
                {
                    let mut sum = self.values().word(address.offset as u32);
                    for (&register, (value, _)) in registers.iter().zip(values) {
                        let scale =
                            if Some(register) == address.base { address.scale.into() } else { 1 };
                        let scaled = self.values().with_bits(Multiply, Type::U32, value, scale);
                        sum = self.values().apply(Add, Type::U32, &[scaled, sum]);
                    }
                    values = vec![(sum, WORD)];
                } else if address.offset != 0 {
                    values.push((self.values().word(address.offset as u32), WORD));
                }
            } else if let Some(immediate) = operand.immediate() {
                values.push((self.values().word(immediate.bits() as u32), WORD));
            } else if let Some(constant) = operand.constant().filter(|it| it.index.is_none()) {
                let offset = self.values().word(constant.offset as u32);
                values.push((self.constant(Type::U32, constant.bank, offset), WORD));
            }
            for (value, ty) in values {
                let is_negated = operand.is_inverted() && ty.scalar == Type::Bool;
                arguments.push((if is_negated { self.values().not(value) } else { value }, ty));
            }
        }
        let unnamed = accesses.iter().filter(|it| it.0.is_none() && it.1.reads);
        arguments.extend(unnamed.flat_map(|it| it.1.registers()).map(|it| self.register(it)));
        arguments
    }

    pub(super) fn register(&mut self, register: Register) -> (Id, Ty) {
        let ty = register_type(register);
        let value = match Place::register(register, 0) {
            Some(place) => self.read(place, ty.scalar),
            None => self.values().literal(ty.scalar, register.file.holds_predicates().into()),
        };
        (value, ty)
    }

    /// A jump to a place that is not known.
    pub(super) fn keep_transfer(&mut self) {
        if let Some(instruction) = self.program.section.code.get(self.program.values.row) {
            self.keep(&instruction, &[]);
        }
    }

    pub(super) fn keep(&mut self, instruction: &Instruction, passed: &[Register]) {
        let (section, row) = (self.program.section, self.program.values.row);
        let guard = instruction.guard().map(|guard| guard.register);
        let register = |slot: &cubinscope_analysis::flow::Slot| Register {
            file: slot.file(),
            number: Some(slot.number()),
        };
        let [mut reads, writes] = section.flow.accesses(row).map(|slots| {
            let mut registers: Vec<_> =
                slots.iter().map(register).chain(passed.iter().copied()).collect();
            registers.sort_unstable();
            registers.dedup();
            registers
        });
        let is_operand = |it| instruction.operands().any(|operand| operand.register() == Some(it));
        reads.retain(|&it| Some(it) != guard || is_operand(it));
        reads.retain(|&it| self.register(it).0 != Id::UNDEFINED);
        let arguments: Vec<_> = reads.iter().map(|&it| self.register(it).0).collect();
        let mut comment = section.reference(row).map(str::to_owned);
        if !section.flow.knows_registers(row) {
            comment = Some("what it reads and writes is not known".to_owned());
        }
        if !passed.is_empty() && comment.is_none() {
            comment = self.callee_name(instruction);
        }
        let (mut text, mut has_begun) = (String::new(), !instruction.is_known());
        instruction.tokens(|kind, token| {
            has_begun |= kind == cubinscope_sass::TokenKind::Mnemonic;
            text += if has_begun && token != ".reuse" { token } else { "" };
        });
        let registers = writes.iter().chain(&reads).copied().collect();
        let action = self.act(
            Kind::Sass(Box::new(Sass { text, registers, comment })),
            Type::U32,
            &arguments,
        );
        let outputs = self.outputs(action, writes.iter().map(|&it| register_type(it).scalar));
        for (register, output) in writes.into_iter().zip(outputs) {
            self.write(Some(Place::Register(register)), output);
        }
    }
}

fn register_type(register: Register) -> Ty {
    if register.file.holds_predicates() { Ty::of(Type::Bool) } else { WORD }
}

/// `HMMA.16816.F32` is called `hmma_16816_f32`.
fn call_name(instruction: &Instruction) -> String {
    helper::identifier(&instruction.opcode_text().unwrap_or_default().to_lowercase())
}
