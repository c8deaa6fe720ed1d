//! Where values are kept: the registers, and the words of the stack that serve as more of them.

use cubinscope_analysis::flow::{Slot, Transfer};
use cubinscope_sass::{Register, RegisterFile, Space};
use cubinscope_semantics::{Place, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::Section;
use crate::cfg::{Block, Callee};
use crate::dominance::Dominance;

const BARRIER_RESULT: usize = Slot::COUNT;
const FIRST_SPILL: usize = BARRIER_RESULT + 1;
const MOST_SPILLS: usize = 2048;
const WORD: i64 = 4;
/// The general registers that carry arguments and results between sections.
const CONVENTIONAL: std::ops::RangeInclusive<u8> = 4..=15;

#[derive(Clone, Default)]
struct Set(SmallVec<[u64; 6]>);

pub(crate) struct Slots {
    pub count: usize,
    /// For a row that spills or refills, the slot of each word.
    spills: FxHashMap<usize, Vec<usize>>,
    /// What a loop may write, by its header.
    loops: FxHashMap<usize, Set>,
    /// What a routine and its callees may write.
    routines: Vec<Set>,
}

impl Set {
    fn insert(&mut self, slot: usize) {
        let word = slot / u64::BITS as usize;
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] |= 1 << (slot % u64::BITS as usize);
    }

    /// Whether it grew.
    fn add(&mut self, other: &Self) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let mut has_grown = false;
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            has_grown |= other & !*own != 0;
            *own |= other;
        }
        has_grown
    }

    fn to_vec(&self) -> Vec<usize> {
        let mut slots = Vec::new();
        for (at, mut word) in self.0.iter().copied().enumerate() {
            while word != 0 {
                slots.push(at * u64::BITS as usize + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
        slots
    }
}

impl Slots {
    pub fn of(section: &Section, blocks: &[Block], dominance: &Dominance) -> Self {
        let (spills, words) = spills(section);
        let routines = vec![Set::default(); section.flow.graph().routines().len()];
        let mut it =
            Self { count: FIRST_SPILL + words, spills, loops: FxHashMap::default(), routines };
        let written: Vec<_> = blocks.iter().map(|block| it.written_by(section, block)).collect();
        let mut calls = Vec::new();
        for &block in &dominance.order {
            it.routines[blocks[block].routine].add(&written[block]);
            if let Some(Callee::Routine(callee)) = blocks[block].call {
                calls.push((blocks[block].routine, callee));
            }
        }
        calls.sort_unstable();
        calls.dedup();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for &(caller, callee) in calls.iter().rev() {
                let written = it.routines[callee].clone();
                has_grown |= it.routines[caller].add(&written);
            }
        }
        for &block in &dominance.order {
            let written = match blocks[block].call {
                Some(Callee::Routine(callee)) => &it.routines[callee],
                _ => &written[block],
            };
            for header in dominance.loops_around(block) {
                it.loops.entry(header).or_default().add(written);
            }
        }
        it
    }

    fn written_by(&self, section: &Section, block: &Block) -> Set {
        let mut written = Set::default();
        written.insert(BARRIER_RESULT);
        for row in block.rows.clone() {
            let [_, writes] = section.flow.accesses(row);
            let spilled = self.spilled(row).filter(|_| writes.is_empty()).unwrap_or_default();
            for slot in writes.iter().map(|slot| slot.index()).chain(spilled.iter().copied()) {
                written.insert(slot);
            }
        }
        if block.call == Some(Callee::Outside) {
            Self::conventional().filter_map(Slot::of).for_each(|slot| written.insert(slot.index()));
        }
        written
    }

    pub fn conventional() -> impl Iterator<Item = Register> {
        CONVENTIONAL.map(|number| Register { file: RegisterFile::General, number: Some(number) })
    }

    /// Convergence barriers have none: the statements say where lanes meet.
    pub fn of_place(place: Place) -> Option<usize> {
        match place {
            Place::Register(register) => Slot::of(register).map(Slot::index),
            Place::BarrierResult => Some(BARRIER_RESULT),
            Place::Convergence(_) => None,
        }
    }

    pub fn ty(slot: usize) -> Type {
        if Self::predicates().contains(&slot) { Type::Bool } else { Type::U32 }
    }

    pub fn predicates() -> std::ops::Range<usize> {
        let first = Slot::of(Register { file: RegisterFile::Predicate, number: Some(0) });
        first.map_or(Slot::COUNT, Slot::index)..Slot::COUNT
    }

    pub fn spilled(&self, row: usize) -> Option<&[usize]> {
        self.spills.get(&row).map(Vec::as_slice)
    }

    pub fn written_by_loop(&self, header: usize) -> Vec<usize> {
        self.loops.get(&header).map_or(Vec::new(), Set::to_vec)
    }

    pub fn written_by_routine(&self, routine: usize) -> Vec<usize> {
        self.routines[routine].to_vec()
    }
}

/// The rows whose words of the stack nothing else can reach, and how many such words there are.
fn spills(section: &Section) -> (FxHashMap<usize, Vec<usize>>, usize) {
    let flow = section.flow;
    let pointer = Slot::of(Register::STACK_POINTER);
    let has_pointer = |slots: &[Slot]| slots.iter().any(|&slot| Some(slot) == pointer);
    let mut accesses = Vec::new();
    let mut escapes = !section.is_kernel;
    for row in 0..flow.len() {
        let [reads, writes] = flow.accesses(row).map(has_pointer);
        // An offset names one word only while the stack pointer stays where it is.
        if writes && (flow.graph().block_of(row) != 0 || !accesses.is_empty()) {
            return Default::default();
        }
        escapes |= flow.transfer(row) == Transfer::CallOutside;
        if reads && !writes {
            let access = frame_access(section, row);
            escapes |= access.is_none();
            accesses.extend(access.map(|(offset, bytes)| (row, offset, bytes)));
        }
    }
    let marked: FxHashSet<_> = section.spill_offsets.iter().copied().collect();
    let words =
        |offset: i64, bytes: i64| offset.div_euclid(WORD)..=(offset + bytes - 1).div_euclid(WORD);
    let mut in_memory = FxHashSet::default();
    loop {
        let before = accesses.len();
        accesses.retain(|&(row, offset, bytes)| {
            let is_spill = (!escapes || marked.contains(&section.code.offset_of(row)))
                && offset % WORD == 0
                && bytes % WORD == 0
                && !words(offset, bytes).any(|word| in_memory.contains(&word));
            if !is_spill {
                in_memory.extend(words(offset, bytes));
            }
            is_spill
        });
        if accesses.len() == before {
            break;
        }
    }
    let mut slots = FxHashMap::default();
    let mut rows = FxHashMap::default();
    for (row, offset, bytes) in accesses {
        let slot = |word| {
            let next = FIRST_SPILL + slots.len();
            *slots.entry(word).or_insert(next)
        };
        rows.insert(row, words(offset, bytes).map(slot).collect());
    }
    if slots.len() > MOST_SPILLS { Default::default() } else { (rows, slots.len()) }
}

/// The offset from the stack pointer and the size, if the row uses the pointer only for that.
fn frame_access(section: &Section, row: usize) -> Option<(i64, i64)> {
    let instruction = section.code.get(row)?;
    let access = instruction.memory_access().filter(|access| access.space == Space::Local)?;
    let address = instruction.operands().find_map(|operand| operand.address())?;
    let is_stored = instruction.operands().any(|it| it.register() == Some(Register::STACK_POINTER));
    let is_direct = address.base == Some(Register::STACK_POINTER) && address.uniform.is_none();
    Some((address.offset, access.bytes.into())).filter(|_| is_direct && !is_stored)
}
