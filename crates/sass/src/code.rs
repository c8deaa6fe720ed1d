//! A code section, seen as a list of instructions.

use crate::table::{Form, TEXT, Tables};
use crate::{Encoding, Instruction, Mnemonic};

/// The bytes of one code section. Nothing is decoded until it is asked for.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    bytes: &'a [u8],
    sm: u32,
    encoding: Encoding,
    tables: Option<&'static Tables>,
}

impl<'a> Code<'a> {
    /// `sm` is the architecture's number: 90 for both sm_90 and sm_90a.
    pub fn new(sm: u32, bytes: &'a [u8]) -> Self {
        Self { bytes, sm, encoding: Encoding::of(sm), tables: TEXT.tables(sm) }
    }

    /// Whether there are tables for this architecture. Without them every word is unknown.
    pub fn has_tables(&self) -> bool {
        self.tables.is_some()
    }

    /// The section as it lies in the file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The number of instructions, padding included.
    pub fn len(&self) -> usize {
        self.encoding.count(self.bytes.len())
    }

    /// Whether the section holds no whole instruction.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The byte offset of an instruction. Before sm_70 offsets are not evenly spaced.
    pub fn offset_of(&self, index: usize) -> u32 {
        self.encoding.offset_of(index) as u32
    }

    /// The instruction that a jump to `offset` runs first.
    pub fn index_at(&self, offset: u32) -> Option<usize> {
        let index = self.encoding.count(offset as usize);
        (offset.is_multiple_of(self.encoding.instruction_size()) && index < self.len())
            .then_some(index)
    }

    /// The number of instructions without the `NOP`s at the end, and the endless branch before them.
    pub fn unpadded_len(&self) -> usize {
        let is_code = |&row: &usize| self.get(row).is_some_and(|found| !found.is(Mnemonic::NOP));
        let Some(last) = (0..self.len()).rfind(is_code) else { return 0 };
        let spins = self.get(last).is_some_and(|branch| {
            let target = branch.target().and_then(|target| self.index_at(target.try_into().ok()?));
            branch.is(Mnemonic::BRA) && branch.guard().is_none() && target == Some(last)
        });
        if spins { last } else { last + 1 }
    }

    /// The architecture's number.
    pub fn sm(&self) -> u32 {
        self.sm
    }

    /// The bits of one instruction, as [`Instruction::bits`] has them.
    #[inline]
    pub fn word(&self, index: usize) -> Option<u128> {
        self.encoding.read(self.bytes, index)
    }

    /// Decodes one instruction.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Instruction> {
        let word = self.word(index)?;
        let form = self.tables.and_then(|tables| tables.form(self.encoding.key(word)));
        Some(Instruction::new(self.sm, form, word, self.offset_of(index)))
    }

    /// Whether an instruction may name a code address. This is much cheaper than to decode it.
    #[inline]
    pub fn may_have_target(&self, index: usize) -> bool {
        let form = || self.tables?.form(self.encoding.key(self.word(index)?));
        form().is_some_and(Form::may_have_target)
    }

    /// Decodes every instruction in order.
    pub fn iter(&self) -> impl Iterator<Item = Instruction> + use<'a> {
        let code = *self;
        (0..code.len()).filter_map(move |index| code.get(index))
    }
}
