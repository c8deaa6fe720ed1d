//! A meaning as one line in the style of C: `R4 = R0 * R5 + 1.0f`.

use cubinscope_sass::{Space, SpecialRegister};

use crate::{
    Access, AtomicOperator, Comparison, Effect, Expr, Function, Meaning, Mode, Operator, Place,
    Rounding, Shuffle, Type, WarpOperator,
};

/// Integers up to this read better in decimal.
const SMALL: u64 = 256;

impl Meaning {
    /// What the instruction does to values. `None` if it does nothing to them, or that is not known.
    pub fn text(&self) -> Option<String> {
        if !self.is_complete() || self.effects.is_empty() || self.guard.is_zero() {
            return None;
        }
        let effects: Vec<_> = self.effects.iter().map(effect).collect::<Option<_>>()?;
        let body = effects.join("; ");
        Some(match (&self.guard, effects.len()) {
            (Expr::Literal(..), _) => body,
            (guard, 1) => format!("if ({}) {body}", value(guard).text),
            (guard, _) => format!("if ({}) {{ {body} }}", value(guard).text),
        })
    }
}

fn effect(effect: &Effect) -> Option<String> {
    let places = |to: &[Option<Place>]| {
        list(to.iter().map(|place| place.map_or_else(|| "_".to_owned(), name)).collect())
    };
    let values = |words: &[Expr]| list(words.iter().map(|word| value(word).text).collect());
    Some(match effect {
        Effect::Assign(place, expr) => {
            format!("{} = {}", target(*place, expr.ty()), value(expr).text)
        }
        Effect::Load { access, to, .. } => format!("{} = {}", places(to), memory(access)),
        Effect::Store { access, words } => format!("{} = {}", memory(access), values(words)),
        Effect::Copy { from, to, reads: Expr::Literal(_, 1), .. } => {
            format!("{} = {}", memory(to), memory(from))
        }
        Effect::Copy { from, to, reads, .. } => {
            format!("{} = {} ? {} : 0", memory(to), value(reads).text, memory(from))
        }
        Effect::Atomic { access, operator, ty, operands, to } => {
            let mut arguments = vec![format!("&{}", memory(access))];
            arguments.extend(operands.iter().map(|operand| value(operand).text));
            if *operator == AtomicOperator::Count {
                arguments.push("1".to_owned());
            }
            let call = format!("atomic{}({})", atomic_name(*operator)?, arguments.join(", "));
            to.map_or(call.clone(), |place| format!("{} = {call}", target(place, *ty)))
        }
        _ => return None,
    })
}

fn atomic_name(operator: AtomicOperator) -> Option<&'static str> {
    use AtomicOperator::*;
    Some(match operator {
        Apply(Operator::Add | Operator::FloatAdd(_)) | Count => "Add",
        Apply(Operator::Min) => "Min",
        Apply(Operator::Max) => "Max",
        Apply(Operator::And) => "And",
        Apply(Operator::Or) => "Or",
        Apply(Operator::Xor) => "Xor",
        Increment => "Inc",
        Decrement => "Dec",
        Exchange => "Exch",
        CompareAndSwap => "CAS",
        Apply(_) | TryCompareAndSwap | Other => return None,
    })
}

fn list(items: Vec<String>) -> String {
    if items.len() == 1 { items.concat() } else { format!("{{{}}}", items.join(", ")) }
}

fn memory(access: &Access) -> String {
    let space = if access.space == Space::Generic { "memory" } else { access.space.name() };
    let size = match access.bytes {
        4 => String::new(),
        bytes => (bytes * u8::BITS).to_string(),
    };
    format!("{space}{size}[{}]", value(&access.address).text)
}

fn name(place: Place) -> String {
    match place {
        Place::Register(register) => register.to_string(),
        Place::Convergence(number) => format!("B{number}"),
        Place::BarrierResult => "the barrier's result".to_owned(),
    }
}

fn target(place: Place, ty: Type) -> String {
    match place.next() {
        Some(high) if ty.bits() == u64::BITS => format!("{}:{}", name(high), name(place)),
        _ => name(place),
    }
}

/// How tightly text holds together. Shifts and logic are parenthesized more than C needs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Choice,
    Logic,
    Relation,
    Bits,
    Sum,
    Product,
    Prefix,
    Atom,
}

struct Text {
    text: String,
    binding: Binding,
}

impl Text {
    fn atom(text: String) -> Self {
        Self { text, binding: Binding::Atom }
    }

    /// As an operand of something that binds so tightly.
    fn inside(self, binding: Binding) -> String {
        if self.binding > binding { self.text } else { format!("({})", self.text) }
    }

    fn infix(self, sign: &str, right: Self, binding: Binding) -> Self {
        let chains = self.binding == binding && binding >= Binding::Sum;
        let outer = if binding == Binding::Bits { Binding::Sum } else { binding };
        let left = if chains { self.text } else { self.inside(outer) };
        Self { text: format!("{left} {sign} {}", right.inside(outer)), binding }
    }

    fn prefix(self, sign: &str) -> Self {
        Self { text: format!("{sign}{}", self.inside(Binding::Product)), binding: Binding::Prefix }
    }
}

fn value(expr: &Expr) -> Text {
    typed(expr, expr.ty())
}

/// A literal is spelled in the type that it is read as.
fn typed(expr: &Expr, read_as: Type) -> Text {
    match expr {
        Expr::Literal(ty, bits) => {
            Text::atom(literal(if ty.bits() == read_as.bits() { read_as } else { *ty }, *bits))
        }
        Expr::Read(_, place) => Text::atom(name(*place)),
        Expr::Constant(_, bank, offset) => {
            let offset = offset.bits().map_or_else(|| value(offset).text, |at| format!("{at:#x}"));
            Text::atom(format!("c[{bank:#x}][{offset}]"))
        }
        Expr::Special(register) => Text::atom(special(*register)),
        Expr::Apply(operator, ty, operands) => apply(*operator, *ty, operands),
        Expr::Warp(operator, _, operands) => call(&warp_name(*operator), operands, Type::U32),
    }
}

fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool => (bits == 1).to_string(),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        Type::F32 if f32::from_bits(bits as u32).is_finite() => {
            format!("{:?}f", f32::from_bits(bits as u32))
        }
        _ if ty.is_float() => format!("{:?}", ty.float(bits) as f32),
        _ if bits <= SMALL && ty.integer(bits) >= 0 => bits.to_string(),
        _ if ty.is_signed() && ty.integer(bits).unsigned_abs() <= SMALL.into() => {
            ty.integer(bits).to_string()
        }
        _ => format!("{bits:#x}"),
    }
}

fn call(function: &str, operands: &[Expr], ty: Type) -> Text {
    let operands: Vec<_> = operands.iter().map(|operand| typed(operand, ty).text).collect();
    Text::atom(format!("{function}({})", operands.join(", ")))
}

fn apply(operator: Operator, ty: Type, operands: &[Expr]) -> Text {
    use Operator::*;
    let operand = |at: usize| typed(&operands[at], ty);
    let infix = |sign, binding| operand(0).infix(sign, operand(1), binding);
    let call = |function: &str| call(function, operands, ty);
    let is_bool = ty == Type::Bool;
    match operator {
        Add => sum(operand(0), &operands[1], ty),
        Subtract => infix("-", Binding::Sum),
        Multiply => infix("*", Binding::Product),
        FloatAdd(mode) => rounded(sum(operand(0), &operands[1], ty), mode),
        FloatMultiply(mode) => rounded(infix("*", Binding::Product), mode),
        FusedMultiplyAdd(mode) => {
            rounded(sum(infix("*", Binding::Product), &operands[2], ty), mode)
        }
        Carry => {
            let terms = operands.iter().filter(|term| !term.is_zero()).map(value);
            let sum = terms.reduce(|sum, term| sum.infix("+", term, Binding::Sum));
            Text::atom(format!("carry({})", sum.map(|sum| sum.text).unwrap_or_default()))
        }
        Negate => operand(0).prefix("-"),
        Not => operand(0).prefix(if is_bool { "!" } else { "~" }),
        And if is_bool => infix("&&", Binding::Logic),
        Or if is_bool => infix("||", Binding::Logic),
        And => infix("&", Binding::Bits),
        Or => infix("|", Binding::Bits),
        Xor => infix("^", Binding::Bits),
        ShiftLeft => infix("<<", Binding::Bits),
        ShiftRight if ty.is_signed() => cast(operand(0), ty).infix(">>", operand(1), Binding::Bits),
        ShiftRight => infix(">>", Binding::Bits),
        Compare(comparison) => compare(comparison, ty, operands),
        Select => {
            let [test, yes, no] = [0, 1, 2].map(|at| operand(at).inside(Binding::Choice));
            Text { text: format!("{test} ? {yes} : {no}"), binding: Binding::Choice }
        }
        Part(index) => {
            let whole = value(&operands[0]).inside(Binding::Prefix);
            Text::atom(match (ty.bits(), index) {
                (8, _) => format!("{whole}.byte{index}"),
                (_, 0) => format!("{whole}.lo"),
                _ => format!("{whole}.hi"),
            })
        }
        Join => {
            let [low, high] = [0, 1].map(|at| value(&operands[at]).inside(Binding::Prefix));
            Text { text: format!("{high}:{low}"), binding: Binding::Prefix }
        }
        Convert(Type::Bool, _) => value(&operands[0]),
        Convert(from, mode) if from.is_float() && !ty.is_float() => match mode.rounding {
            Rounding::TowardZero => cast(typed(&operands[0], from), ty),
            _ => cast(self::call(rounding_name(mode), operands, from), ty),
        },
        Convert(from, mode) => {
            let is_plain = from.is_float() || from == Type::S32;
            let source = typed(&operands[0], from);
            rounded(cast(if is_plain { source } else { cast(source, from) }, ty), mode)
        }
        Round(mode) => call(rounding_name(mode)),
        Flush => operand(0),
        Min | Max if !ty.is_float() && !ty.is_signed() => {
            call(if operator == Min { "umin" } else { "umax" })
        }
        Min | MinOrNan => call("min"),
        Max | MaxOrNan => call("max"),
        Absolute => call("abs"),
        Saturate => call("saturate"),
        CountOnes => call("__popc"),
        ReverseBits => call("__brev"),
        HighestBit => call("highest_bit"),
        Permute => call("__byte_perm"),
        NeedsSlowDivision => call("needs_slow_division"),
        Approximate(function) => call(match function {
            Function::Reciprocal => "rcp",
            Function::ReciprocalRoot => "rsqrt",
            Function::Root => "sqrt",
            Function::Exp2 => "exp2",
            Function::Log2 => "log2",
            Function::Sine => "sin_2pi",
            Function::Cosine => "cos_2pi",
            Function::Tanh => "tanh",
        }),
    }
}

/// Adding a negative is written as subtracting.
fn sum(left: Text, right: &Expr, ty: Type) -> Text {
    let positive = match right {
        Expr::Apply(Operator::Negate, _, inner) => Some(inner[0].clone()),
        Expr::Literal(_, bits) if bits & ty.sign_bit() != 0 => {
            Some(Expr::apply(Operator::Negate, ty, [right.clone()]))
        }
        _ => None,
    };
    match positive {
        Some(positive) => left.infix("-", typed(&positive, ty), Binding::Sum),
        None => left.infix("+", typed(right, ty), Binding::Sum),
    }
}

fn compare(comparison: Comparison, ty: Type, operands: &[Expr]) -> Text {
    let Comparison { less, equal, greater, unordered } = comparison;
    let is_not_equal = less && greater && !equal;
    // In C, only `!=` holds for a NaN.
    if ty.is_float() && unordered && !is_not_equal && (less || equal || greater) {
        return compare(comparison.opposite(), ty, operands).prefix("!");
    }
    let sign = match (less, equal, greater) {
        (true, false, false) => "<",
        (true, true, false) => "<=",
        (false, true, false) => "==",
        (false, true, true) => ">=",
        (false, false, true) => ">",
        (true, false, true) if ty.is_float() && !unordered => {
            return call("islessgreater", operands, ty);
        }
        (true, false, true) => "!=",
        (false, false, false) if unordered => return call("isunordered", operands, ty),
        (true, true, true) if ty.is_float() => {
            return call("isunordered", operands, ty).prefix("!");
        }
        (always, ..) => return Text::atom(always.to_string()),
    };
    let mut left = typed(&operands[0], ty);
    if less != greater && !ty.is_float() && !ty.is_signed() {
        left = cast(left, ty);
    }
    left.infix(sign, typed(&operands[1], ty), Binding::Relation)
}

fn cast(value: Text, ty: Type) -> Text {
    value.prefix(match ty {
        Type::Bool => "(bool)",
        Type::U8 => "(uint8)",
        Type::S8 => "(int8)",
        Type::U16 => "(uint16)",
        Type::S16 => "(int16)",
        Type::U32 => "(unsigned)",
        Type::S32 => "(int)",
        Type::U64 | Type::S64 => "(int64)",
        Type::E4M3 => "(e4m3)",
        Type::E5M2 => "(e5m2)",
        Type::F16 => "(half)",
        Type::BF16 => "(bfloat16)",
        Type::F32 => "(float)",
        Type::F64 => "(double)",
    })
}

fn rounded(value: Text, mode: Mode) -> Text {
    let function = match mode.rounding {
        Rounding::NearestEven => return value,
        Rounding::TowardZero => "rounded_to_zero",
        Rounding::Down => "rounded_down",
        Rounding::Up => "rounded_up",
    };
    Text::atom(format!("{function}({})", value.text))
}

fn rounding_name(mode: Mode) -> &'static str {
    match mode.rounding {
        Rounding::NearestEven => "rint",
        Rounding::TowardZero => "trunc",
        Rounding::Down => "floor",
        Rounding::Up => "ceil",
    }
}

fn special(register: SpecialRegister) -> String {
    use SpecialRegister::*;
    let along = |name, axis: u8| format!("{name}.{}", char::from(b'x' + axis));
    String::from(match register {
        ThreadIndex(axis) => return along("threadIdx", axis),
        BlockIndex(axis) => return along("blockIdx", axis),
        LaneId => "%laneid",
        LanesEqual => "%lanemask_eq",
        LanesBelow => "%lanemask_lt",
        LanesUpTo => "%lanemask_le",
        LanesAbove => "%lanemask_gt",
        LanesFrom => "%lanemask_ge",
        ClockLow => "%clock",
        ClockHigh => "%clock_hi",
        ClusterRank => "%cluster_ctarank",
        SharedWindowHigh => "shared_window.hi",
        StackLimit => "stack_limit",
        Zero | Other => "?",
    })
}

fn warp_name(operator: WarpOperator) -> String {
    use WarpOperator::*;
    String::from(match operator {
        Shuffle(self::Shuffle::Index) => "shfl",
        Shuffle(self::Shuffle::Up) => "shfl_up",
        Shuffle(self::Shuffle::Down) => "shfl_down",
        Shuffle(self::Shuffle::Butterfly) => "shfl_xor",
        ShuffleInRange(_) => "lane_in_range",
        Ballot => "ballot",
        All => "all",
        Any => "any",
        Same => "same_in_all_lanes",
        Match => "match_any",
        Reduce(operator) => {
            let name = atomic_name(AtomicOperator::Apply(operator)).unwrap_or_default();
            return format!("reduce_{}", name.to_lowercase());
        }
        First => "first_lane",
        Diverged => "diverged",
        InSpace(space) => return format!("is_{}", space.name()),
    })
}
