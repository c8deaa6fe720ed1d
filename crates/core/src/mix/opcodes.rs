//! The opcode of each row of a function, worked out once for each word that a thread meets.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use cubinscope_sass::{
    Class, Code, Instruction, MemoryAccess, MemoryOperation, Mnemonic, WordCache,
};

use super::{Pattern, Tally, UNKNOWN};
use crate::Function;

/// What all instructions of one opcode and class have in common.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpcodeFacts {
    /// With all its modifiers: `LDG.E.128.CONSTANT`.
    pub text: String,
    /// `None` for a word that is not decoded.
    pub class: Option<Class>,
    /// With only the width: `LDG.128`.
    pub mnemonic: String,
    pub access: Option<MemoryAccess>,
    pub flops: u32,
    pub is_atomic: bool,
    /// Whether it moves or computes an amount that it does not spell out, as a bulk copy does.
    pub is_unsized: bool,
}

impl OpcodeFacts {
    fn of(instruction: &Instruction) -> Self {
        use Mnemonic::{SUATOM, SURED, UBLKRED, UREDGR, UTMAREDG};
        let access = instruction.memory_access();
        let operation = access.map(|access| access.operation);
        Self {
            text: instruction.opcode_text().unwrap_or(UNKNOWN.to_owned()),
            class: instruction.class(),
            mnemonic: instruction.mnemonic_with_width().unwrap_or(UNKNOWN.to_owned()),
            access,
            flops: instruction.flops(),
            is_atomic: matches!(
                operation,
                Some(MemoryOperation::Atomic | MemoryOperation::Reduction)
            ) || [SUATOM, SURED, UBLKRED, UREDGR, UTMAREDG]
                .into_iter()
                .any(|it| instruction.is(it)),
            is_unsized: instruction.has_unstated_size(),
        }
    }

    pub fn class_name(&self) -> &'static str {
        self.class.map_or(UNKNOWN, Class::name)
    }
}

/// The opcodes of a function's rows, without its padding.
pub struct Opcodes {
    distinct: Vec<Arc<OpcodeFacts>>,
    /// For each row, its place in `distinct`.
    rows: Vec<u32>,
}

impl Function {
    /// Each call goes over the whole function.
    pub fn opcodes(&self) -> Opcodes {
        let code = self.code();
        let mut opcodes = Opcodes { distinct: Vec::new(), rows: Vec::with_capacity(code.len()) };
        KNOWN.with_borrow_mut(|known| {
            let mut places = Vec::<Option<u32>>::new();
            for row in 0..code.unpadded_len() {
                let Some(number) = known.number(code, row) else { break };
                if number >= places.len() {
                    places.resize(known.facts.len(), None);
                }
                let place = places[number].get_or_insert_with(|| {
                    opcodes.distinct.push(known.facts[number].clone());
                    opcodes.distinct.len() as u32 - 1
                });
                opcodes.rows.push(*place);
            }
        });
        opcodes
    }
}

impl Opcodes {
    /// The number of instructions.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// `None` for padding.
    pub fn at(&self, row: usize) -> Option<&OpcodeFacts> {
        Some(&self.distinct[*self.rows.get(row)? as usize])
    }

    /// Padding among the rows is left out.
    pub fn tally(&self, rows: impl IntoIterator<Item = usize>) -> Tally {
        let mut counts = vec![0; self.distinct.len()];
        for &place in rows.into_iter().filter_map(|row| self.rows.get(row)) {
            counts[place as usize] += 1;
        }
        let found = self.distinct.iter().zip(counts).filter(|&(_, count)| count > 0);
        Tally(found.map(|(facts, count)| (facts.clone(), count)).collect())
    }

    /// The rows that a pattern matches, in order.
    pub fn matching(&self, pattern: &Pattern) -> Vec<usize> {
        self.rows_where(|facts| pattern.matches(facts))
    }

    /// The rows whose words the tables do not cover.
    pub fn undecoded(&self) -> Vec<usize> {
        self.rows_where(|facts| facts.class.is_none())
    }

    fn rows_where(&self, wanted: impl Fn(&OpcodeFacts) -> bool) -> Vec<usize> {
        let is_wanted: Vec<_> = self.distinct.iter().map(|facts| wanted(facts)).collect();
        if !is_wanted.contains(&true) {
            return Vec::new();
        }
        (0..self.len()).filter(|&row| is_wanted[self.rows[row] as usize]).collect()
    }
}

thread_local! {
    static KNOWN: RefCell<Known> = RefCell::default();
}

/// The opcodes that this thread has met, numbered in that order.
#[derive(Default)]
struct Known {
    facts: Vec<Arc<OpcodeFacts>>,
    by_opcode: HashMap<(Option<String>, Option<Class>), u32>,
    by_word: WordCache<u32>,
}

impl Known {
    #[inline]
    fn number(&mut self, code: Code, row: usize) -> Option<usize> {
        if let Some(&number) = self.by_word.get(code, row) {
            return Some(number as usize);
        }
        let instruction = code.get(row)?;
        let key = (instruction.opcode_text(), instruction.class());
        let number = *self.by_opcode.entry(key).or_insert_with(|| {
            self.facts.push(Arc::new(OpcodeFacts::of(&instruction)));
            self.facts.len() as u32 - 1
        });
        // Whether a word is known can depend on the bits that the cache does not tell apart.
        if instruction.is_known() {
            self.by_word.insert(code, row, number);
        }
        Some(number as usize)
    }
}
