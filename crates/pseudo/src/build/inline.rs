//! Instructions without semantics that become a call of the PTX that they were made from.

use cubinscope_sass::{Instruction, Lane, Mnemonic, Modifier, Operand, Space, SpecialRegister};
use cubinscope_semantics::Operator::*;
use cubinscope_semantics::{Mode, Place, Rounding, Type};

use super::Builder;
use crate::driver::Input;
use crate::helper::{self, Helper};
use crate::ptx;
use crate::types::Ty;
use crate::value::{Hardware, Id, Op};

const LONG: Ty = Ty::of(Type::U64);
/// The selector of the `PRMT` that puts a block's rank into the top byte of an address.
pub(super) const INTO_TOP_BYTE: u64 = 0x654;

impl Builder<'_> {
    /// Adds nothing if it gives `None`.
    pub(super) fn inline_ptx(&mut self, instruction: &Instruction) -> Option<()> {
        let (opcode, operands) =
            (instruction.opcode_text()?, instruction.operands().collect::<Vec<_>>());
        let last = operands.last().map(Operand::to_string).unwrap_or_default();
        if let Some((opcode, ty, count)) = ptx::atomic(&opcode) {
            return self.inline_atomic(instruction, &opcode, ty, count);
        }
        if self.without_call(instruction, &opcode, &operands, &last).is_some() {
            return Some(());
        }
        let form = ptx::form(&opcode, &last).filter(|it| it.operands.len() == operands.len())?;
        if opcode.ends_with(".TRANSCNT") && !self.is_near(".A0T1") {
            return None;
        }
        let (mut arguments, mut results, mut to) = (Vec::new(), Vec::new(), None);
        for (letter, &operand) in form.operands.bytes().zip(&operands) {
            let result =
                [(b'r', Type::U32), (b'R', Type::U64), (b'p', Type::Bool), (b'l', Type::U16)];
            match result.iter().find(|it| it.0 == letter) {
                Some(&(_, ty)) => {
                    results.push(Ty::of(ty));
                    to = Place::register(operand.register()?, 0);
                }
                None if letter == b'-' || letter == b'0' && operand.is_zero() => {}
                None => arguments.push(self.inline_argument(letter, operand)?),
            }
        }
        let name = helper::identifier(form.opcode.trim_end_matches(".shared.b64"));
        let helper = Helper::Ptx(form.text.replace('@', &form.opcode));
        let mut value = self.named(&name, helper, &arguments, &results)[0];
        if form.operands.starts_with('l') {
            value = self.values().extend(value, Type::U16, Type::U32);
        }
        self.write(to, value);
        Some(())
    }

    /// The parts of a sequence that only move values, or that another part's call includes.
    fn without_call(
        &mut self,
        instruction: &Instruction,
        opcode: &str,
        operands: &[Operand],
        last: &str,
    ) -> Option<()> {
        let place = |operand: &Operand| Some(Place::register(operand.register()?, 0));
        let (block, guard) = (self.program.values.block, self.guard);
        let half = |text: &str| ["Rpc.LO", "Rpc.HI"].iter().position(|&it| it == text);
        let (to, value) = match (opcode, operands) {
            // A loop serves the lanes value by value, and the predicate holds for those that must
            // wait. A statement takes each thread's own value, so none waits.
            ("R2UR" | "R2UR.OR", [waits, to, from]) => {
                let found = (place(to)?, self.inline_argument(b'w', *from)?.0);
                if !instruction.has(Modifier::OR) {
                    self.write(place(waits)?, Id::FALSE);
                }
                found
            }
            ("RPCMOV.32", [to, _]) if let Some(half) = half(last) => {
                let kept = self.rpc[half].filter(|it| (it.0, it.1) == (block, guard))?;
                (place(to)?, kept.2)
            }
            ("RPCMOV.32", [to, from]) => {
                let value = self.inline_argument(b'w', *from)?.0;
                self.rpc[half(&to.to_string())?] = Some((block, guard, value));
                return Some(());
            }
            ("S2R" | "S2UR" | "CS2R.32", [to, _]) => {
                let register = match last {
                    "SR_VIRTID" => Hardware::VirtualId,
                    "SR_VIRTCFG" => Hardware::VirtualConfiguration,
                    "SR_CgaSize" => Hardware::ClusterSize,
                    "SR_SMEMSZ" => Hardware::SharedSize,
                    _ => return None,
                };
                self.reads_hardware = true;
                (place(to)?, self.values().leaf(Op::Hardware(register), Type::U32))
            }
            ("SYNCS.ARRIVE.TRANS64.RED.A0T1", _) => {
                return self.is_near(".TRANSCNT").then_some(());
            }
            _ => return None,
        };
        self.write(to, value);
        Some(())
    }

    /// Whether the other half of a `cp.async.mbarrier.arrive` is there.
    fn is_near(&self, ending: &str) -> bool {
        const REACH: usize = 16;
        let (code, row) = (&self.program.section.code, self.program.values.row);
        let rows = row.saturating_sub(REACH)..code.len().min(row + REACH);
        let mut opcodes = rows.filter_map(|row| code.get(row)?.opcode_text());
        opcodes.any(|opcode| opcode.ends_with(ending))
    }

    /// The letters are those of [`ptx::Form::operands`].
    fn inline_argument(&mut self, letter: u8, operand: Operand) -> Option<(Id, Ty)> {
        const LARGEST_COUNT: u32 = 1 << 20;
        let is_positive = operand.immediate().is_some_and(|it| it.bits() as i32 >= 0);
        let has_bars = operand.is_absolute();
        let fits = if letter == b'a' { has_bars || is_positive } else { !has_bars };
        if !fits || operand.is_negated() || operand.is_inverted() {
            return None;
        }
        match letter {
            b'g' => return Some((self.sum_of(operand, Type::U64)?, Ty::void(Space::Generic))),
            b'L' => return Some((self.sum_of(operand, Type::U32)?, Ty::void(Space::Local))),
            b's' => {
                let address = self.sum_of(operand, Type::U32)?;
                return Some((
                    self.values().indexed(address, LONG.bytes()),
                    Ty::void(Space::Shared),
                ));
            }
            b'c' => {
                // An address from which `without_rank` took the rank names another block.
                let address = self.sum_of(operand, Type::U32)?;
                let values = &self.program.values;
                let base = values.with_literal(Add, address).map_or(address, |it| it.0);
                let selector = values.applied(Permute, base).and_then(|it| values.bits(it[2]));
                let is_whole = !self.drops_rank || selector == Some(INTO_TOP_BYTE);
                return is_whole.then_some((address, Ty::WORD));
            }
            b'W' => return Some((self.piece(operand, 0, LONG)?, LONG)),
            b'0' => return None,
            _ => {}
        }
        let word = self.piece(operand, 0, Ty::WORD)?;
        let values = self.values();
        let value = match (letter, operand.lane()) {
            (b'h', None) => values.part(word, Type::U16, 0),
            (b'h', Some(Lane::Half(index))) => values.part(word, Type::U16, index),
            // The low word of a new barrier holds twice what its count lacks of the largest.
            (b'n', None) => {
                let (largest, lack) =
                    (values.word(LARGEST_COUNT), values.with_bits(ShiftRight, Type::U32, word, 1));
                values.binary(Subtract, largest, lack)
            }
            (_, None) => word,
            (b'w' | b'a', Some(Lane::HalfTwice(index))) => {
                let half = values.part(word, Type::U16, index);
                values.apply(Join, Type::U32, &[half, half])
            }
            _ => return None,
        };
        Some((value, Ty::of(values.ty(value))))
    }

    /// The word or pair that lies so many words into an operand.
    fn piece(&mut self, operand: Operand, after: u8, ty: Ty) -> Option<Id> {
        let is_wide = ty.bits() == u64::BITS;
        let Some(first) = operand.register() else {
            Some(()).filter(|_| !is_wide && after == 0)?;
            if let Some(constant) = operand.constant().filter(|it| it.index.is_none()) {
                let offset = self.values().word(constant.offset as u32);
                return Some(self.constant(Type::U32, constant.bank, offset));
            }
            return Some(self.values().word(operand.immediate()?.bits() as u32));
        };
        Some(self.read_words(first, after, is_wide))
    }

    fn read_words(&mut self, first: cubinscope_sass::Register, after: u8, is_wide: bool) -> Id {
        let mut word = |after| match Place::register(first, after) {
            Some(place) => self.read(place, Type::U32),
            None => self.values().word(0),
        };
        let low = word(after);
        if !is_wide {
            return low;
        }
        let high = word(after + 1);
        self.values().join(low, high)
    }

    /// The value of an address.
    fn sum_of(&mut self, operand: Operand, ty: Type) -> Option<Id> {
        let parts = operand.address().filter(|it| it.scale == 1)?;
        let mut sum = self.values().literal(ty, parts.offset as u64 & ty.mask());
        for (first, is_wide) in
            [(parts.base, parts.base_is_wide), (parts.uniform, parts.uniform_is_wide)]
        {
            let Some(first) = first else { continue };
            let mut term = self.read_words(first, 0, is_wide && ty == Type::U64);
            if ty == Type::U64 && !is_wide {
                term = self.values().extend(term, Type::U32, ty);
            }
            sum = self.values().binary(Add, term, sum);
        }
        Some(sum)
    }

    fn inline_atomic(
        &mut self,
        instruction: &Instruction,
        opcode: &str,
        ty: &str,
        count: usize,
    ) -> Option<()> {
        // What PTX has as a vector of halves or as 128 bits is passed in other pieces.
        let (piece, pieces, inner) = match ty {
            "f16" => (Ty::vector(Type::F16, 2), 1, ".b16 a0, a1, b0, b1;"),
            "bf16" => (Ty::vector(Type::BF16, 2), 1, ".b16 a0, a1, b0, b1;"),
            "b128" => (LONG, 2, ".b128 a, b, c;"),
            "f16x2" => (Ty::vector(Type::F16, 2), count, ""),
            "bf16x2" => (Ty::vector(Type::BF16, 2), count, ""),
            "f32" => (Ty::of(Type::F32), count, ""),
            "e4m3x4" | "e5m2x4" => (Ty::WORD, count, ""),
            "f64" => (Ty::of(Type::F64), 1, ""),
            _ => (if ty.ends_with("64") { LONG } else { Ty::WORD }, 1, ""),
        };
        let step = (piece.bits() / u32::BITS) as u8;
        let space = match instruction.mnemonic()? {
            Mnemonic::ATOMS => Space::Shared,
            Mnemonic::ATOM => Space::Generic,
            _ => Space::Global,
        };
        let (mut has_acted, mut to, mut arguments) = (None, None, Vec::new());
        for operand in instruction.operands() {
            let Some(first) = operand.register() else {
                let width = if space == Space::Shared { Type::U32 } else { Type::U64 };
                arguments.push((self.sum_of(operand, width)?, Ty::void(space)));
                continue;
            };
            if first.file.holds_predicates() {
                has_acted = Place::register(first, 0);
            } else if arguments.is_empty() {
                to = Some(first);
            } else {
                for at in 0..pieces as u8 {
                    arguments.push((self.piece(operand, at * step, piece)?, piece));
                }
            }
        }
        // Elsewhere, the predicate says whether the page was resident.
        Some(()).filter(|_| has_acted.is_none() || space == Space::Generic)?;
        let results = vec![piece; if to.is_some() { pieces } else { 0 }];
        let (mut before, mut after, mut list) = (String::new(), String::new(), Vec::new());
        let address = results.len();
        let sources = (address + 1..address + arguments.len()).step_by(pieces);
        for (first, name) in to.map(|_| 0).into_iter().chain(sources).zip(["a", "b", "c"]) {
            let mut outer =
                if pieces > 1 { helper::list(first, pieces) } else { format!("%{first}") };
            if !inner.is_empty() {
                let (own, bits) = if pieces > 1 {
                    (name.into(), 128)
                } else {
                    (format!("{{{name}0, {name}1}}"), 32)
                };
                if first < address {
                    after = format!(" mov.b{bits} {outer}, {own};");
                } else {
                    before += &format!("mov.b{bits} {own}, {outer}; ");
                }
                outer = own;
            }
            list.push(outer);
        }
        list.insert(address.min(1), format!("[%{address}]"));
        let mut text = format!("{before}{opcode} {};{after}", list.join(", "));
        if !inner.is_empty() {
            text = format!("{{ .reg {inner} {text} }}");
        }
        let old = self.named(&helper::identifier(opcode), Helper::Ptx(text), &arguments, &results);
        for (at, value) in (0..).zip(old) {
            self.write(to.and_then(|first| Place::register(first, at * step)), value);
        }
        // The PTX includes the code that follows for the spaces on which the SASS does not act.
        self.write(has_acted, Id::TRUE);
        Some(())
    }

    /// Finds a register of PTX that ptxas computes from others.
    pub(super) fn computed_register(&mut self, value: Id) -> Option<Id> {
        use Hardware::*;
        if !self.reads_hardware {
            return None;
        }
        let values = &self.program.values;
        let key = values.key(value);
        let [a, b, _] = key.args;
        let sm = self.program.section.code.sm();
        let is_at = |id, input: Input| {
            values.op(id) == Op::Bank(0)
                && input
                    .offset(sm)
                    .is_some_and(|it| values.bits(values.key(id).args[0]) == Some(it.into()))
        };
        let is_size = |id| values.op(id) == Op::Hardware(SharedSize);
        let register = match key.op {
            Op::Bank(0) if sm < 90 && is_at(value, Input::AliasFence) => IsAliasFenceLocal,
            Op::Apply(And) if is_at(a, Input::AliasFence) && values.bits(b) == Some(1) => {
                IsAliasFenceLocal
            }
            Op::Apply(And) => {
                let (whole, shift) = values.with_literal(ShiftRight, a)?;
                match (values.op(whole), shift, values.bits(b)?) {
                    (Op::Hardware(VirtualId), 8, 0x7f) => Warp,
                    (Op::Hardware(VirtualConfiguration), 8, 0xff) => Warps,
                    _ => return None,
                }
            }
            Op::Apply(Subtract) if is_size(a) && is_at(b, Input::ReservedShared) => TotalShared,
            Op::Apply(Min)
                if is_size(a) && is_at(b, Input::MostShared)
                    || is_size(b) && is_at(a, Input::MostShared) =>
            {
                AggregateShared
            }
            Op::Apply(Convert(Type::F32, Mode { rounding: Rounding::TowardZero, .. })) => {
                let [x, y, _] = values.applied(FloatMultiply(Mode::default()), a)?;
                let is_along = |axis, offset| {
                    [(x, y), (y, x)].into_iter().any(|(index, scale)| {
                        let index = values.applied(Convert(Type::U32, Mode::default()), index);
                        let wanted = Op::Special(SpecialRegister::BlockIndex(axis));
                        is_at(scale, offset) && index.is_some_and(|it| values.op(it[0]) == wanted)
                    })
                };
                let mut axes =
                    [(1, Input::ClusterScaleY, ClusterY), (2, Input::ClusterScaleZ, ClusterZ)]
                        .into_iter();
                axes.find(|it| key.ty == Type::U32 && is_along(it.0, it.1))?.2
            }
            _ => return None,
        };
        Some(self.values().leaf(Op::Hardware(register), Type::U32))
    }
}
