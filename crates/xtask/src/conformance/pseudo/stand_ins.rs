//! Made-up meanings for instructions without semantics, so that two builds can still be compared.
//!
//! A result is a hash of the opcode and of the values of its operands. What may act on memory also
//! adds that hash to a log. So two builds agree only if they give the same instructions the same values.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use cubinscope_core::Function;
use cubinscope_emulate::{Constant, Content, Program};
use cubinscope_sass::{
    Class, Instruction, Lane, Mnemonic, Modifier, Operand, Register, RegisterFile, Space,
};
use cubinscope_semantics::Operator::{Add, And, Multiply, Or, ShiftLeft, ShiftRight, Xor};
use cubinscope_semantics::{
    Access, AtomicOperator, Comparison, Effect, Expr, Meaning, Place, Type, WarpOperator,
};

pub const LOG_BYTES: u32 = 8;
/// Registers that no small kernel has, for the two words that `RPCMOV` puts aside.
const SPARE: [u8; 2] = [253, 254];
const WITHOUT_NAN: u32 = 0xbfff_bfff;

/// `log` is the address of [`LOG_BYTES`] of global memory.
pub fn program(function: &Function, log: u64) -> Option<Program> {
    let stand_in = |instruction: &Instruction, meaning: &mut Meaning| {
        if let Some(effects) = effects(instruction, meaning, log) {
            meaning.effects = effects;
        }
    };
    let mut kernel = function.emulated_kernel()?;
    for &(offset, bits) in related_words(kernel.sm) {
        let content = Content::Literal(bits.to_le_bytes().into());
        kernel.constants.push(Constant { bank: 0, offset, content });
    }
    Some(Program::with_stand_ins(kernel, stand_in))
}

/// Words of the driver that cannot hold just anything: `%is_explicit_cluster`, and where the window
/// of the parameters starts and ends. sm_80 has only its size.
fn related_words(sm: u32) -> &'static [(u32, u32)] {
    match sm {
        ..90 => &[(0x12c, 0xfff)],
        90..100 => &[(0x140, 0), (0x198, 0), (0x19c, 0x40), (0x1a0, 0xfff), (0x1a4, 0x40)],
        _ => &[(0x36c, 0), (0x348, 0), (0x34c, 0x40), (0x350, 0xfff), (0x354, 0x40)],
    }
}

fn effects(instruction: &Instruction, meaning: &Meaning, log: u64) -> Option<Vec<Effect>> {
    use Mnemonic::*;
    let operands: Vec<_> = instruction.operands().collect();
    let is_clock = operands.last().is_some_and(|it| it.to_string().starts_with("SR_CLOCK"));
    let is_hint = matches!(instruction.mnemonic()?, CCTL | CCTLL | PMTRIG) && !operands.is_empty();
    if let [Effect::Copy { from, to, reads, .. }] = &meaning.effects[..] {
        // The low bits of the source say how many bytes are zeros.
        let source = reads.clone().select(from.address.clone(), Expr::literal(Type::U64, 0));
        let target = to.address.clone().convert(Type::U32, Type::U64);
        return Some(vec![logged(mixed(mixed(source, to.bytes).with(Add, target), ()), log)]);
    }
    if meaning.is_complete() && !is_clock && !is_hint || meaning.effects == [Effect::Unknown] {
        return None;
    }
    match instruction.mnemonic()? {
        R2UR => return first_lane(instruction, &operands),
        RPCMOV => return put_aside(&operands),
        CS2R if operands.last()?.to_string() == "SR_CgaSize" => {
            return Some(vec![Effect::Assign(
                Place::register(operands[0].register()?, 0)?,
                Expr::word(0),
            )]);
        }
        _ => {}
    }
    let hash = hash_of_call(instruction, &operands)?;
    let access = instruction.memory_access();
    let (mut effects, mut old) = (Vec::new(), Vec::new());
    for (at, place) in meaning.effects.iter().flat_map(Effect::writes).enumerate() {
        let word = mixed(hash.clone(), at).part(Type::U32, 1).with(And, Expr::word(WITHOUT_NAN));
        match place {
            // A loop may wait for a predicate, so it holds. The log still has the operands.
            Place::Register(it) if it.file.holds_predicates() => {
                effects.push(Effect::Assign(place, Expr::TRUE))
            }
            _ if matches!(instruction.mnemonic()?, ATOM | ATOMG | ATOMS) => old.push(Some(place)),
            _ => effects.push(Effect::Assign(place, merged(instruction, &operands, word)?)),
        }
    }
    // An atomic gives what is there, and leaves it so. A loop may wait for that too.
    if let Some(access) = access.filter(|_| !old.is_empty()) {
        let address = operands.iter().find(|it| it.address().is_some())?;
        let address = values(*address, 1).pop()?;
        let access = Access { space: access.space, address, bytes: access.bytes };
        effects.push(Effect::Load { access, is_signed: false, to: old });
    }
    let acts = access.is_some()
        || effects.is_empty()
        || matches!(instruction.class(), Some(Class::Synchronization | Class::AsyncCopy));
    // ptxas drops `setmaxnreg` unless the kernel has launch bounds.
    if acts && !instruction.is(USETMAXREG) {
        effects.push(logged(hash, log));
    }
    Some(effects)
}

fn logged(hash: Expr, log: u64) -> Effect {
    let address = Expr::literal(Type::U64, log);
    Effect::Atomic {
        access: Access { space: Space::Global, address, bytes: LOG_BYTES },
        operator: AtomicOperator::Apply(Add),
        ty: Type::U64,
        operands: vec![hash],
        to: None,
    }
}

/// How many bits a conversion gives, if its last operand is shifted in above them.
fn bits_below_merge(instruction: &Instruction) -> Option<u32> {
    let opcode =
        instruction.opcode_text().filter(|it| it.contains("MERGE_C") && !it.contains("S2_6"))?;
    Some(if opcode.contains("E2M1") { u8::BITS } else { u16::BITS })
}

/// ptxas may leave the merging to other instructions, so it is no part of the hash.
fn merged(instruction: &Instruction, operands: &[Operand], word: Expr) -> Option<Expr> {
    let Some(bits) = bits_below_merge(instruction) else { return Some(word) };
    let rest = values(*operands.last()?, 1).pop()?;
    let rest = rest.clone().convert(rest.ty(), Type::U32).with(ShiftLeft, Expr::word(bits));
    Some(word.with(And, Expr::word(!(u32::MAX << bits))).with(Or, rest))
}

/// `R2UR` with a predicate, which holds in the lanes whose value is not the one that it took.
fn first_lane(instruction: &Instruction, operands: &[Operand]) -> Option<Vec<Effect>> {
    let [waits, to, from] = operands else { return None };
    let (waits, value) = (waits.register()?, read(from.register()?, 0));
    let first = Expr::Warp(WarpOperator::First, Type::U32, vec![value.clone()]);
    let mut differs = value.compare(Comparison::DIFFERENT, first.clone());
    if instruction.has(Modifier::OR) {
        differs = differs.with(Or, read(waits, 0));
    }
    let results = [(waits, differs), (to.register()?, first)].into_iter();
    Some(
        results
            .filter_map(|(to, value)| Some(Effect::Assign(Place::register(to, 0)?, value)))
            .collect(),
    )
}

fn put_aside(operands: &[Operand]) -> Option<Vec<Effect>> {
    let register = |operand: &Operand| {
        let number = Some(SPARE[usize::from(operand.to_string().ends_with("HI"))]);
        operand.register().unwrap_or(Register { file: RegisterFile::General, number })
    };
    let [to, from] = operands else { return None };
    let value = from.immediate().map_or(read(register(from), 0), |it| Expr::word(it.bits() as u32));
    Some(vec![Effect::Assign(Place::register(register(to), 0)?, value)])
}

/// It is the same whether a value comes in a register, as a literal or from a bank.
fn hash_of_call(instruction: &Instruction, operands: &[Operand]) -> Option<Expr> {
    // Several instructions read a special register, and the uniform datapath has twins of others.
    let opcode = instruction.opcode_text()?;
    let is_special = matches!(
        instruction.mnemonic()?,
        Mnemonic::S2R | Mnemonic::S2UR | Mnemonic::CS2R | Mnemonic::CS2UR
    );
    let opcode = if is_special { String::new() } else { opcode };
    let opcode = opcode.strip_prefix("UF2").map_or(opcode.clone(), |rest| format!("F2{rest}"));
    let mut hash = Expr::literal(Type::U64, hash_of(&opcode));
    let accesses: Vec<_> = instruction.accesses_by_operand()?.collect();
    let first = instruction.destinations().count();
    let sources = operands.len() - usize::from(bits_below_merge(instruction).is_some());
    let commutes = ["FMNMX", "HMNMX2", "HFMA2", "CLMAD"].iter().any(|it| opcode.starts_with(it));
    let unpacked = if opcode.contains("E2M1") { Type::U8 } else { Type::U16 };
    for (position, &operand) in operands.iter().enumerate().take(sources).skip(first) {
        let own = accesses.iter().find(|it| it.0 == Some(position));
        let mut words = values(operand, own.map_or(1, |it| it.1.count));
        if opcode.ends_with("UNPACK_B") {
            words = words.into_iter().map(|word| word.part(unpacked, 0)).collect();
        }
        let position = if commutes && position == first + 1 { first } else { position };
        let signs = (operand.is_negated(), operand.is_inverted());
        for (at, word) in words.into_iter().enumerate() {
            let word = word.clone().convert(word.ty(), Type::U64);
            hash = hash.with(Add, mixed(word, (position, at, signs)));
        }
    }
    Some(hash)
}

fn values(operand: Operand, registers: u8) -> Vec<Expr> {
    if let Some(parts) = operand.address() {
        let is_wide = parts.base_is_wide || parts.uniform_is_wide;
        let term = |first: Option<Register>, is_wide| {
            let word = |after| first.map_or(Expr::word(0), |first| read(first, after));
            word(0).join(if is_wide { word(1) } else { Expr::word(0) })
        };
        let sum = term(parts.base, parts.base_is_wide)
            .with(Multiply, Expr::literal(Type::U64, parts.scale.into()))
            .with(Add, term(parts.uniform, parts.uniform_is_wide))
            .with(Add, Expr::literal(Type::U64, parts.offset as u64));
        return vec![if is_wide { sum } else { sum.part(Type::U32, 0) }];
    }
    let word = |after: u8| match (operand.register(), operand.constant(), operand.immediate()) {
        (Some(first), ..) => read(first, after),
        (_, Some(it), _) => {
            let offset = Expr::word(it.offset as u32 + u32::from(after) * 4);
            Expr::Constant(Type::U32, it.bank, Box::new(offset))
        }
        (.., Some(it)) => Expr::word(it.bits() as u32),
        _ => Expr::word(hash_of(operand.to_string()) as u32),
    };
    match operand.lane() {
        Some(Lane::Half(index)) => vec![word(0).part(Type::U16, index)],
        Some(Lane::HalfTwice(index)) => {
            let half = word(0).part(Type::U16, index);
            vec![half.clone().join(half)]
        }
        _ => (0..registers).map(word).collect(),
    }
}

fn read(first: Register, after: u8) -> Expr {
    let is_predicate = first.file.holds_predicates();
    let ty = if is_predicate { Type::Bool } else { Type::U32 };
    Place::register(first, after)
        .map_or(Expr::literal(ty, is_predicate.into()), |it| Expr::Read(ty, it))
}

fn hash_of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Zero stays zero, so `RZ` equals any number of registers that hold it.
fn mixed(value: Expr, salt: impl Hash) -> Expr {
    let factor = Expr::literal(Type::U64, hash_of(salt) | 1);
    let product = value.with(Multiply, factor.clone());
    product
        .clone()
        .with(Xor, product.with(ShiftRight, Expr::word(u32::BITS)))
        .with(Multiply, factor)
}
