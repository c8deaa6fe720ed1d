//! From machine code to a [`Body`].

use cubinscope_sass::Mnemonic::{self, *};
use cubinscope_sass::{
    Access, Class, Code, Constant, Control, Encoding, Instruction, Modifier, Operand, OperandKind,
    Register, Value,
};

use super::values::{self, name_of};
use super::{Body, Field};
use crate::flow::{Flow, Liveness, Transfer};

/// How far back the number in an index register is looked for.
const INDEX_REACH: usize = 32;

/// What the cubin holds for a function besides its code. Texts are both shown and compared.
pub trait Context {
    fn sm(&self) -> u32;
    fn is_kernel(&self) -> bool;
    /// The offset of each indirect branch, with those that it can jump to.
    fn indirect_branches(&self) -> &[(u32, Vec<u32>)];
    /// The type of the relocation of the instruction at `offset`, and what the loader writes there.
    fn relocation(&self, offset: u32) -> Option<(u32, Relocation)>;
    /// What some bytes of a bank are, wherever they lie in it. `None` if only their place tells.
    fn constant(&self, bank: u8, offset: u32, width: u32) -> Option<String>;
    /// All of a bank, or of every bank. `None` if the cubin holds no such data.
    fn banks(&self, bank: Option<u8>) -> Option<String>;
    fn bank_bytes(&self, bank: u8) -> &[u8];
}

pub enum Relocation {
    /// An offset in the function itself.
    Own(u32),
    Symbol(String),
}

impl Body {
    pub fn of_sass(code: Code, flow: &Flow, liveness: &Liveness, context: &impl Context) -> Self {
        let mut listed: Vec<u32> =
            context.indirect_branches().iter().flat_map(|branch| &branch.1).copied().collect();
        listed.sort_unstable();
        let mut reader = Reader {
            code,
            flow,
            context,
            listed,
            length: code.unpadded_len(),
            body: Body::default(),
            named: Vec::new(),
            accesses: Vec::new(),
            counter_read_at: None,
        };
        let mut guarded = Vec::with_capacity(reader.length);
        for (row, instruction) in code.iter().take(reader.length).enumerate() {
            reader.row(row, &instruction);
            guarded.push(instruction.guard().is_some());
        }
        let mut body = reader.body;
        values::find(&mut body, &guarded, (flow, liveness), context.is_kernel());
        body.is_unsure = flow.unsure_rows().next().is_some();
        body
    }
}

struct Reader<'a, S> {
    code: Code<'a>,
    flow: &'a Flow,
    context: &'a S,
    /// The targets of all indirect branches, sorted.
    listed: Vec<u32>,
    length: usize,
    body: Body,
    /// The registers in the text of the row at hand.
    named: Vec<(Field, Register)>,
    accesses: Vec<(Field, Access)>,
    /// The offset of the latest `LEPC`.
    counter_read_at: Option<u32>,
}

impl<S: Context> Reader<'_, S> {
    fn row(&mut self, row: usize, instruction: &Instruction) {
        let offset = instruction.offset();
        self.body.start_row();
        self.body.add_number(Field::ADDRESS, offset.into());
        self.body.add_number(Field::SCHEDULE, (instruction.bits() >> Control::START) as u64);
        self.named.clear();
        let relocation = self.context.relocation(offset);
        if let Some((kind, target)) = &relocation {
            self.body.add_number(Field::UNSEEN, (*kind).into());
            match target {
                Relocation::Own(target) => self.address(Field::UNSEEN, (*target).into()),
                Relocation::Symbol(symbol) => self.body.add_note(symbol),
            }
        }
        let branches = self.context.indirect_branches();
        if self.flow.transfer(row) == Transfer::Switch
            && let Some((_, targets)) = branches.iter().find(|branch| branch.0 == offset)
        {
            for &target in targets.iter() {
                self.address(Field::UNSEEN, target.into());
            }
        }
        match instruction.mnemonic() {
            Some(mnemonic) => self.known(row, mnemonic, instruction, relocation.is_some()),
            None => self.unknown(instruction),
        }
        self.registers(row, instruction);
    }

    /// Any bit of an unknown word may matter, and it may read any constant.
    fn unknown(&mut self, instruction: &Instruction) {
        self.body.add_number(Field::OPCODE, instruction.bits() as u64);
        self.body.add_number(Field::OPCODE, (instruction.bits() >> 64) as u64);
        if let Some(banks) = self.context.banks(None) {
            self.body.add_note(&banks);
        }
    }

    fn known(
        &mut self,
        row: usize,
        mnemonic: Mnemonic,
        instruction: &Instruction,
        is_relocated: bool,
    ) {
        if mnemonic == LEPC {
            self.counter_read_at = Some(instruction.offset());
        }
        if let Some(guard) = instruction.guard() {
            self.body.add_number(Field::GUARD, guard.negated.into());
            self.register(Field::GUARD, guard.register);
        }
        self.body.add_mnemonic(mnemonic.name());
        for modifier in instruction.opcode_words().skip(1) {
            self.body.add_text(Field::OPCODE, modifier);
        }
        for (position, operand) in instruction.operands().enumerate() {
            let (field, kind) = (Field::operand(position), operand.kind());
            let signs = [operand.is_negated(), operand.is_inverted(), operand.is_absolute()];
            self.body
                .add_number(field, signs.iter().fold(0, |bits, &sign| bits << 1 | u64::from(sign)));
            self.body.add_number(field, (kind == OperandKind::Address).into());
            for word in operand.words() {
                self.body.add_text(field, word);
            }
            let constant = operand.constant().filter(|_| !is_relocated);
            for value in operand.values() {
                match value {
                    Value::Register(register) => self.register(field, register),
                    // The address in a return is only the base of the one in its register.
                    Value::Target(target) if is_relocated || mnemonic == RET => {
                        self.integer(field, target.into());
                    }
                    Value::Target(target) => self.address(field, target),
                    Value::Integer(place) if constant.is_some() => {
                        self.integer(Field::ADDRESS, place)
                    }
                    Value::Integer(integer) => match self.as_code_address(row, mnemonic, integer) {
                        Some(address) => self.address(field, address),
                        None => self.integer(field, integer),
                    },
                    Value::Float(float) => self.float(field, float, operand),
                }
            }
            if let Some(constant) = constant {
                let is_last = position + 1 == instruction.operands().count();
                self.constant(row, field, constant, constant_width(instruction, is_last));
            }
        }
    }

    fn register(&mut self, field: Field, register: Register) {
        if register.number.is_none() {
            return self.body.add_text(field, register.file.constant_name());
        }
        self.body.add_text(field, register.file.prefix());
        self.named.push((field, register));
    }

    fn integer(&mut self, field: Field, integer: i128) {
        self.body.add_number(field, (integer < 0).into());
        self.body.add_number(field, integer as u64);
    }

    fn float(&mut self, field: Field, float: f64, operand: Operand) {
        self.body.add_number(field, float.to_bits());
        // The text of a NaN leaves out most of its bits.
        if let Some(immediate) = operand.immediate().filter(|_| float.is_nan()) {
            self.body.add_note(&format!("bits {:#x}", immediate.bits()));
        }
    }

    /// Some plain numbers are code addresses.
    fn as_code_address(&self, row: usize, mnemonic: Mnemonic, integer: i128) -> Option<i64> {
        let number = i64::try_from(integer).ok()?;
        match mnemonic {
            MOV => {
                let graph = self.flow.graph();
                let end = graph.blocks()[graph.block_of(row)].rows.end;
                let calls = matches!(
                    self.flow.transfer(end - 1),
                    Transfer::Call(_) | Transfer::CallOutside
                );
                let returns = [Some(self.code.offset_of(end)), self.counter_read_at];
                let is_for_return = returns.into_iter().flatten().any(|at| i64::from(at) == number);
                (calls && is_for_return).then_some(number)
            }
            // This takes the next instruction's address back out, leaving what the table holds.
            BRX | BRXU => {
                let size = Encoding::of(self.context.sm()).instruction_size();
                Some(number.saturating_add(i64::from(self.code.offset_of(row)) + i64::from(size)))
            }
            _ => None,
        }
    }

    fn address(&mut self, field: Field, offset: i64) {
        self.body.add_number(Field::ADDRESS, offset as u64);
        match u32::try_from(offset).ok().and_then(|offset| self.code.index_at(offset)) {
            Some(row) => {
                self.body.add_number(field, row.saturating_sub(self.length) as u64);
                self.body.add_target(field, row);
            }
            None => self.body.add_number(field, offset as u64),
        }
    }

    fn constant(&mut self, row: usize, field: Field, constant: Constant, width: u32) {
        let Constant { bank, index, offset } = constant;
        self.body.add_number(field, bank.into());
        let moved = index.and_then(|index| Some((index, self.number_in(row, index)?)));
        let place = index.map_or(Some(0), |_| moved.map(|(_, (_, number))| number));
        let place = place.and_then(|index| u32::try_from(index.checked_add(offset)?).ok());
        let note = match place {
            Some(place) => self.context.constant(bank, place, width),
            None if self.jump_table(field, bank, offset) => return,
            None => self.context.banks(Some(bank)),
        };
        if place.is_none() || note.is_none() {
            // Each generation has its own room for the driver before a kernel's parameters.
            let start = if bank == 0 { parameters_start(self.context.sm()) } else { 0 };
            let is_past = offset >= start;
            self.body.add_number(field, is_past.into());
            self.body.add_number(field, (offset - if is_past { start } else { 0 }) as u64);
        }
        if let Some((index, (writer, _))) = moved.filter(|_| place.is_some() && note.is_some())
            && self.flow.reads_fed(writer, index) == [row]
        {
            self.body.count_as_address(writer, 1);
        }
        if let Some(note) = note {
            self.body.add_note(&note);
        }
    }

    /// The `MOV` shortly before `row`, in its block, that put a number into a register, and that number.
    fn number_in(&self, row: usize, register: Register) -> Option<(usize, i64)> {
        let graph = self.flow.graph();
        let start = graph.blocks()[graph.block_of(row)].rows.start;
        let may_write =
            |&at: &usize| !self.flow.knows_registers(at) || self.flow.writes(at).contains(register);
        let earlier = (start..row).rev().take(INDEX_REACH).find(may_write)?;
        let writer = self.code.get(earlier)?;
        if !matches!(writer.mnemonic()?, MOV | UMOV) || writer.guard().is_some() {
            return None;
        }
        match writer.operands().map(Operand::kind).collect::<Vec<_>>()[..] {
            [OperandKind::Register(written), OperandKind::Integer(number)]
                if written == register =>
            {
                Some((earlier, number.try_into().ok()?))
            }
            _ => None,
        }
    }

    /// Adds the code addresses that a `switch` keeps in a bank, if that is what lies at `offset`.
    fn jump_table(&mut self, field: Field, bank: u8, offset: i64) -> bool {
        let bytes =
            usize::try_from(offset).ok().and_then(|at| self.context.bank_bytes(bank).get(at..));
        let words =
            bytes.unwrap_or_default().as_chunks().0.iter().map(|&at| u32::from_le_bytes(at));
        let longest = self.context.indirect_branches().iter().map(|branch| branch.1.len()).max();
        let entries: Vec<_> = (words.take(longest.unwrap_or(0)))
            .take_while(|word| self.listed.binary_search(word).is_ok())
            .collect();
        for &entry in entries.iter() {
            self.address(field, entry.into());
        }
        !entries.is_empty()
    }

    fn registers(&mut self, row: usize, instruction: &Instruction) {
        let Self { named, accesses, flow, body, .. } = self;
        accesses.clear();
        for (position, access) in instruction.accesses_by_operand().into_iter().flatten() {
            accesses.push((position.map_or(Field::UNSEEN, Field::operand), access));
        }
        let single = |first, writes: bool| Access { first, count: 1, reads: !writes, writes };
        // The guard, and what the role tables do not cover.
        for &(field, register) in named.iter() {
            if !accesses.iter().any(|(at, access)| *at == field && access.first == register) {
                accesses.push((field, single(register, false)));
            }
        }
        // `P2R` and `R2P` move predicates that only a mask names.
        if matches!(instruction.mnemonic(), Some(P2R | R2P | UP2UR | UR2UP)) {
            for (registers, writes) in [(flow.reads(row), false), (flow.writes(row), true)] {
                let predicates = registers.iter().filter(|at| at.file.holds_predicates());
                accesses.extend(predicates.map(|at| (Field::UNSEEN, single(at, writes))));
            }
        }
        accesses.sort_by_key(|(field, access)| (*field, access.first.file));
        for &(field, access) in accesses.iter() {
            for at in access.registers() {
                body.add_register(field, name_of(at), access.writes);
            }
        }
    }
}

/// The bytes that a constant operand reads. In doubt it is too many, which hides nothing.
fn constant_width(instruction: &Instruction, is_last_operand: bool) -> u32 {
    const WORD: u8 = 4;
    const PAIR: u8 = 8;
    let width = |modifier: &Modifier| match modifier {
        Modifier::WIDE | Modifier::HI if is_last_operand => PAIR,
        _ => modifier.bytes().unwrap_or(WORD),
    };
    let least = if instruction.class() == Some(Class::Fp64) { PAIR } else { WORD };
    instruction.modifiers().iter().map(width).fold(least, u8::max).into()
}

/// As `EIATTR_PARAM_CBANK` has it in every kernel of an architecture.
fn parameters_start(sm: u32) -> i64 {
    match sm {
        ..70 => 0x140,
        70..90 => 0x160,
        90..100 => 0x210,
        100.. => 0x380,
    }
}
