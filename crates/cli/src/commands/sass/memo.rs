//! Writes an instruction as the same word was last written, without decoding it again.

use std::cell::RefCell;

use arrayvec::ArrayVec;
use cubinscope_sass::{Code, Instruction, WordCache};

use crate::text::Text;

/// The ways to write an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Look {
    Plain,
    Coloured,
    Json,
}

/// What writing an instruction showed about it.
#[derive(Clone, Copy, Default)]
pub struct Written {
    pub columns: u16,
    pub is_known: bool,
    pub has_constant: bool,
    /// How many bytes away the label lies that must still follow.
    pub jump: Option<i32>,
}

struct Spelling {
    look: Look,
    written: Written,
    bytes: ArrayVec<u8, 80>,
}

thread_local! {
    static SPELLINGS: RefCell<WordCache<Spelling>> = RefCell::default();
}

/// Appends what `write` would, which must depend on nothing but the instruction's text and `look`.
#[inline]
pub fn write(
    (code, row): (Code, usize),
    look: Look,
    text: &mut Text,
    write: impl FnOnce(&Instruction, &mut Text) -> Written,
) -> Written {
    SPELLINGS.with_borrow_mut(|spellings| {
        if let Some(spelling) = spellings.get(code, row).filter(|found| found.look == look) {
            text.repeat(&spelling.bytes);
            return spelling.written;
        }
        let Some(instruction) = code.get(row) else { return Written::default() };
        let start = text.as_bytes().len();
        let written = write(&instruction, text);
        // An address depends on where the word lies, and an unknown word shows all of its bits.
        if let Ok(bytes) = text.as_bytes()[start..].try_into()
            && instruction.is_known()
            && (written.jump.is_some() || instruction.target().is_none())
        {
            spellings.insert(code, row, Spelling { look, written, bytes });
        }
        written
    })
}
