//! Reads an instruction's operands from left to right, as expressions.

use cubinscope_sass::{
    Constant, Immediate, Instruction, Lane, Modifier, Modifiers, Opcode, Operand, OperandKind,
    Register,
};

use crate::{Effect, Expr, Mode, Operator, Place, Rounding, Type};

/// One instruction on its way to a meaning. A method gives `None` for what it does not understand.
pub(super) struct Lifter<'a> {
    pub instruction: &'a Instruction,
    pub modifiers: Modifiers,
    /// Those not yet read, the last first.
    operands: Vec<Operand>,
    effects: Vec<Effect>,
}

impl<'a> Lifter<'a> {
    pub fn new(instruction: &'a Instruction, opcode: Opcode) -> Self {
        const USUAL_OPERANDS: usize = 8;
        let mut operands = Vec::with_capacity(USUAL_OPERANDS);
        operands.extend(instruction.operands());
        operands.reverse();
        Self { instruction, modifiers: opcode.modifiers, operands, effects: Vec::with_capacity(1) }
    }

    pub fn finish(self) -> Option<Vec<Effect>> {
        require(self.operands.is_empty())?;
        Some(self.effects)
    }

    pub fn nothing(&mut self) -> Option<()> {
        self.operands.clear();
        Some(())
    }

    pub fn has(&self, modifier: Modifier) -> bool {
        self.modifiers.has(modifier)
    }

    /// Fails if there is a modifier that is in none of the lists.
    pub fn allow(&self, lists: &[&[Modifier]]) -> Option<()> {
        require(self.modifiers.iter().all(|it| lists.iter().any(|list| list.contains(it))))
    }

    /// What the table has for the first modifier that is in it.
    pub fn choose<T: Copy>(&self, table: &[(Modifier, T)]) -> Option<T> {
        let find = |modifier| table.iter().find(|entry| entry.0 == modifier);
        self.modifiers.iter().find_map(|&modifier| Some(find(modifier)?.1))
    }

    /// The types that the modifiers name, in order.
    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.modifiers.iter().filter_map(|&modifier| named_type(modifier))
    }

    pub fn type_or(&self, default: Type) -> Type {
        self.types().next().unwrap_or(default)
    }

    /// `U64` with `.64`, and else `U32`.
    pub fn width(&self) -> Type {
        if self.has(Modifier::Bits64) { Type::U64 } else { Type::U32 }
    }

    pub fn mode(&self) -> Mode {
        use Modifier::*;
        use Rounding::*;
        let roundings = [
            (RZ, TowardZero),
            (TRUNC, TowardZero),
            (RM, Down),
            (FLOOR, Down),
            (RP, Up),
            (CEIL, Up),
        ];
        let rounding = self.choose(&roundings).unwrap_or_default();
        Mode { rounding, flushes: self.has(FTZ), stays_finite: self.has(SATFINITE) }
    }

    pub fn emit(&mut self, effect: Effect) -> Option<()> {
        self.effects.push(effect);
        Some(())
    }

    /// A value of fewer than 32 bits is extended by its type.
    pub fn assign(&mut self, to: Option<Place>, value: Expr) -> Option<()> {
        let ty = value.ty();
        let value = match ty.bits() {
            8 | 16 if !ty.is_float() => value.convert(ty, Type::U32),
            16 => value.convert(Type::U16, Type::U32),
            _ => value,
        };
        self.effects.extend(to.map(|place| Effect::Assign(place, value)));
        Some(())
    }

    pub fn peek(&self) -> Option<Operand> {
        self.operands.last().copied()
    }

    pub fn next(&mut self) -> Option<Operand> {
        self.operands.pop()
    }

    pub fn at_predicate(&self) -> bool {
        self.peek().and_then(Operand::register).is_some_and(|it| it.file.holds_predicates())
    }

    /// A register that is written. The inner `None` is `RZ` or `PT`.
    pub fn target(&mut self) -> Option<Option<Place>> {
        let operand = self.next()?;
        require(operand.suffixes().is_empty() && !operand.is_inverted())?;
        Some(Place::register(operand.register()?, 0))
    }

    /// A predicate that is written, if one is next.
    pub fn optional_target(&mut self) -> Option<Place> {
        if self.at_predicate() { self.target()? } else { None }
    }

    /// Skips predicates that are written, which must all be `PT`.
    pub fn unused_targets(&mut self) -> Option<()> {
        while self.at_predicate() {
            require(self.target()?.is_none())?;
        }
        Some(())
    }

    /// A predicate that is read, or `default` if none is next.
    pub fn predicate_or(&mut self, default: Expr) -> Option<Expr> {
        if self.at_predicate() { self.source(Type::Bool) } else { Some(default) }
    }

    pub fn integer(&mut self) -> Option<u64> {
        Some(self.next()?.integer()? as u64)
    }

    /// The next operand, with its signs.
    pub fn source(&mut self, ty: Type) -> Option<Expr> {
        let operand = self.next()?;
        Some(with_signs(operand, ty, unsigned(operand, ty)?))
    }

    pub fn sources(&mut self, ty: Type, count: usize) -> Option<Vec<Expr>> {
        let mut sources = Vec::with_capacity(count);
        for _ in 0..count {
            sources.push(self.source(ty)?);
        }
        Some(sources)
    }

    /// The low and the high half of the next operand. A literal pair is two operands.
    pub fn pair(&mut self, ty: Type) -> Option<[Expr; 2]> {
        let operand = self.next()?;
        if let Some(high) = operand.immediate() {
            let half = |immediate| match immediate {
                Immediate::Half(bits) => Some(Expr::Literal(ty, bits.into())),
                Immediate::Single(bits) => Some(Expr::Literal(ty, (bits >> u16::BITS).into())),
                _ => None,
            };
            return Some([half(self.next()?.immediate()?)?, half(high)?]);
        }
        let word = whole(operand, Type::U32)?;
        let halves = match operand.lane() {
            None if has_no_suffix(operand) => [0, 1].map(|index| word.clone().part(ty, index)),
            Some(Lane::HalfTwice(index)) => [index; 2].map(|index| word.clone().part(ty, index)),
            Some(Lane::FloatTwice) => {
                let mode = Mode { rounding: Rounding::TowardZero, ..Mode::default() };
                let half = Expr::apply(Operator::Convert(Type::F32, mode), ty, [word]);
                [half.clone(), half]
            }
            _ => return None,
        };
        Some(halves.map(|half| with_signs(operand, ty, half)))
    }
}

pub(super) fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn named_type(modifier: Modifier) -> Option<Type> {
    Some(match modifier {
        Modifier::U8 | Modifier::U8x4 => Type::U8,
        Modifier::S8 | Modifier::S8x4 => Type::S8,
        Modifier::U16 | Modifier::U16x2 | Modifier::Packed16x2 => Type::U16,
        Modifier::S16 | Modifier::S16x2 => Type::S16,
        Modifier::U32 => Type::U32,
        Modifier::S32 => Type::S32,
        Modifier::U64 => Type::U64,
        Modifier::S64 => Type::S64,
        Modifier::E4M3 => Type::E4M3,
        Modifier::E5M2 => Type::E5M2,
        Modifier::F16 => Type::F16,
        Modifier::BF16 | Modifier::BF16_V2 => Type::BF16,
        Modifier::F32 => Type::F32,
        Modifier::F64 => Type::F64,
        _ => return None,
    })
}

/// A register, or a pair if the type has 64 bits.
pub(super) fn read(register: Register, ty: Type) -> Expr {
    let word = |ty, after| match Place::register(register, after) {
        Some(place) => Expr::Read(ty, place),
        None => Expr::literal(ty, register.file.holds_predicates().into()),
    };
    if ty.bits() <= u32::BITS {
        return word(ty, 0);
    }
    Expr::apply(Operator::Join, ty, [word(Type::U32, 0), word(Type::U32, 1)])
}

/// What lies so many bytes after a constant's address.
pub(super) fn read_constant(constant: Constant, ty: Type, after: u32) -> Expr {
    let index = constant.index.map_or(Expr::word(0), |index| read(index, Type::U32));
    let offset = Expr::word((constant.offset as u32).wrapping_add(after));
    Expr::Constant(ty, constant.bank, Box::new(index.with(Operator::Add, offset)))
}

/// An operand without its signs and suffixes. The type has 32 or 64 bits, or is `Bool`.
fn whole(operand: Operand, ty: Type) -> Option<Expr> {
    match operand.kind() {
        OperandKind::Register(register) => {
            require(register.file.holds_predicates() == (ty == Type::Bool))?;
            Some(read(register, ty))
        }
        OperandKind::Constant(constant) => Some(read_constant(constant, ty, 0)),
        _ => match operand.immediate()? {
            Immediate::Double(bits) if ty.bits() == u32::BITS => {
                Some(Expr::literal(ty, bits >> u32::BITS))
            }
            immediate => Some(Expr::literal(ty, immediate.bits())),
        },
    }
}

/// An operand without its signs. A narrow type takes the part that a suffix selects, or the lowest.
pub(super) fn unsigned(operand: Operand, ty: Type) -> Option<Expr> {
    let is_narrow = matches!(ty.bits(), 8 | 16);
    let index = match (operand.lane(), ty.bits()) {
        (Some(Lane::Sign), 1) => {
            let is_negative = Operator::Compare(crate::Comparison::LESS);
            let operands = [whole(operand, Type::S32)?, Expr::word(0)];
            return Some(Expr::apply(is_negative, Type::S32, operands));
        }
        (Some(Lane::Byte(index)), 8) | (Some(Lane::Half(index)), 16) => index,
        (None, _) if has_no_suffix(operand) => 0,
        _ => return None,
    };
    if !is_narrow {
        return whole(operand, ty);
    }
    require(!matches!(operand.immediate(), Some(Immediate::Single(_))))?;
    Some(whole(operand, Type::U32)?.part(ty, index))
}

fn has_no_suffix(operand: Operand) -> bool {
    operand.suffixes().iter().all(|it| matches!(it, Modifier::Reuse | Modifier::Bits64))
}

fn with_signs(operand: Operand, ty: Type, mut value: Expr) -> Expr {
    let signs = [
        (operand.is_absolute(), Operator::Absolute),
        (operand.is_negated(), Operator::Negate),
        (operand.is_inverted(), Operator::Not),
    ];
    for (is_given, operator) in signs {
        if is_given {
            value = Expr::apply(operator, ty, [value]);
        }
    }
    value
}
