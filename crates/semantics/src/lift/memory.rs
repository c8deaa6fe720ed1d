//! Loads, stores and atomics. Their modifiers for caching and ordering change no value.

use cubinscope_sass::Modifier::*;
use cubinscope_sass::{Register, Space};

use super::operands::{Lifter, read, read_constant, require};
use crate::Operator::*;
use crate::{Access, AtomicOperator, Effect, Expr, Place, Type, WarpOperator};

const WORD: u32 = 4;
/// One operand names at most four registers. An access of 256 bits has two such.
const VECTOR: u32 = 4;
const MATRIX_ROW: u32 = 16;

impl Lifter<'_> {
    pub fn load_constant(&mut self) -> Option<()> {
        self.allow(&[&[U8, S8, U16, S16, Bits32, Bits64, Bits128]])?;
        let (first, constant) = (self.next()?.register()?, self.next()?.constant()?);
        let ty = self.type_or(self.width());
        for word in 0..if self.has(Bits128) { VECTOR } else { 1 } {
            self.assign(
                Place::register(first, word as u8),
                read_constant(constant, ty, word * WORD),
            )?;
        }
        Some(())
    }

    pub fn load(&mut self) -> Option<()> {
        let Some(kind) = self.instruction.memory_access() else { return self.nothing() };
        let to =
            self.vector(kind.bytes)?.map(|(first, after)| Place::register(first, after)).collect();
        let access = self.access(kind.space, kind.bytes)?;
        self.emit(Effect::Load { access, is_signed: self.type_or(Type::U32).is_signed(), to })
    }

    pub fn store(&mut self) -> Option<()> {
        let Some(kind) = self.instruction.memory_access() else { return self.nothing() };
        let (access, words) = (self.access(kind.space, kind.bytes)?, self.words(kind.bytes)?);
        self.emit(Effect::Store { access, words })
    }

    pub fn atomic(&mut self, returns: bool) -> Option<()> {
        use AtomicOperator::*;
        let Some(kind) = self.instruction.memory_access() else { return self.nothing() };
        let ty = self.type_or(self.width());
        let sum = if ty.is_float() { FloatAdd(self.mode()) } else { Add };
        let operators = [
            (ADD, Apply(sum)),
            (MIN, Apply(Min)),
            (MAX, Apply(Max)),
            (AND, Apply(And)),
            (OR, Apply(Or)),
            (XOR, Apply(Xor)),
            (POPC, Count),
            (INC, Increment),
            (DEC, Decrement),
            (EXCH, Exchange),
            (CAS, CompareAndSwap),
            (CAST, TryCompareAndSwap),
        ];
        let is_vector = ty.bits() != kind.bytes * u8::BITS || self.has(F16x2) || self.has(BF16x2);
        let operator =
            self.choose(&operators).filter(|_| !is_vector).unwrap_or(AtomicOperator::Other);
        let (mut to, mut has_acted) = (None, None);
        if returns && operator == AtomicOperator::Other && kind.space == Space::Generic {
            has_acted = self.optional_target();
        }
        while returns && self.peek()?.register().is_some() {
            // The result of `.CAST` may be a predicate. Any other says whether the page was resident.
            require(to.is_none())?;
            let is_predicate = self.at_predicate();
            to = self.target()?;
            require(!is_predicate || to.is_none() || operator == TryCompareAndSwap)?;
        }
        let access = self.access(kind.space, kind.bytes)?;
        let is_global = WarpOperator::InSpace(Space::Global);
        self.assign(has_acted, Expr::Warp(is_global, Type::U64, vec![access.address.clone()]))?;
        let mut operands = Vec::new();
        while self.peek().is_some() {
            operands.push(self.source(ty)?);
        }
        self.emit(Effect::Atomic { access, operator, ty, operands, to })
    }

    /// With `.ZFILL`, the low bits of the source's address say how many bytes are zeros instead.
    pub fn copy_async(&mut self) -> Option<()> {
        let Some(kind) = self.instruction.memory_access() else { return self.nothing() };
        let to = self.access(Space::Shared, kind.bytes)?;
        let from = self.access(Space::Global, kind.bytes)?;
        let reads = self.predicate_or(Expr::TRUE)?;
        self.emit(Effect::Copy {
            from,
            to,
            reads,
            bypasses_l1: self.has(BYPASS),
            is_partial: self.has(ZFILL),
        })
    }

    pub fn load_matrices(&mut self) -> Option<()> {
        let bytes = self.matrix_bytes()?;
        let to = self.vector(bytes)?.map(|(first, after)| Place::register(first, after)).collect();
        let rows = self.access(Space::Shared, MATRIX_ROW)?;
        self.emit(Effect::LoadMatrices { rows, is_transposed: self.has(MT88), to })
    }

    pub fn store_matrices(&mut self) -> Option<()> {
        let bytes = self.matrix_bytes()?;
        let (rows, words) = (self.access(Space::Shared, MATRIX_ROW)?, self.words(bytes)?);
        self.emit(Effect::StoreMatrices { rows, is_transposed: self.has(MT88), words })
    }

    pub fn query_space(&mut self) -> Option<()> {
        self.allow(&[&[E, G, S, L]])?;
        let space = self.choose(&[(G, Space::Global), (S, Space::Shared), (L, Space::Local)])?;
        let to = self.optional_target();
        require(self.target()?.is_none())?;
        let address = self.access(Space::Generic, 0)?.address;
        self.assign(to, Expr::Warp(WarpOperator::InSpace(space), Type::U64, vec![address]))
    }

    /// What each lane holds of the matrices.
    fn matrix_bytes(&self) -> Option<u32> {
        self.allow(&[&[Bits16, M88, MT88, Two, Four]])?;
        Some(self.choose(&[(Two, 2), (Four, 4)]).unwrap_or(1) * WORD)
    }

    /// The registers that hold so many bytes, each as the first of its operand and a distance.
    fn vector(&mut self, bytes: u32) -> Option<impl Iterator<Item = (Register, u8)> + use<>> {
        let words = bytes.div_ceil(WORD);
        let mut firsts = Vec::new();
        for _ in 0..words.div_ceil(VECTOR) {
            require(!self.at_predicate())?;
            firsts.push(self.next()?.register()?);
        }
        Some((0..words).map(move |word| (firsts[(word / VECTOR) as usize], (word % VECTOR) as u8)))
    }

    fn words(&mut self, bytes: u32) -> Option<Vec<Expr>> {
        let word = |(first, after)| {
            Place::register(first, after)
                .map_or(Expr::word(0), |place| Expr::Read(Type::U32, place))
        };
        Some(self.vector(bytes)?.map(word).collect())
    }

    fn access(&mut self, space: Space, bytes: u32) -> Option<Access> {
        let parts = self.next()?.address()?;
        let ty =
            if matches!(space, Space::Global | Space::Generic) { Type::U64 } else { Type::U32 };
        let term = |register: Option<Register>, is_wide: bool| match register {
            Some(register) if is_wide => read(register, ty),
            Some(register) => read(register, Type::U32).convert(Type::U32, ty),
            None => Expr::Literal(ty, 0),
        };
        let address = term(parts.base, parts.base_is_wide)
            .with(Multiply, Expr::Literal(ty, parts.scale.into()))
            .with(Add, term(parts.uniform, parts.uniform_is_wide))
            .with(Add, Expr::literal(ty, parts.offset as u64));
        Some(Access { space, address, bytes })
    }
}
